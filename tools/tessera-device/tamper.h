/* SPDX-License-Identifier: MIT */
/* Faults that strike inside the firmware's process, on what it sends to the host. */
#ifndef TSR_DEVICE_TAMPER_H
#define TSR_DEVICE_TAMPER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <tessera/hw.h>

/*
 * Shared by the supervisor, which arms a fault by writing its count last, and the firmware's
 * threads, which spend it. There is no lock, as the firmware may be killed at any instruction.
 */
struct tsr_tamper {
	_Atomic uint64_t interrupts_to_lose;

	_Atomic uint64_t statuses_to_change;
	_Atomic uint32_t old_status;
	_Atomic uint32_t new_status;

	_Atomic uint64_t completions_to_forge;
	_Atomic uint32_t forged_field;
	_Atomic uint64_t forged_value;

	_Atomic uint64_t completions_to_garble;
	_Atomic uint64_t garble_seed;

	_Atomic uint64_t strikes; /* how many of all those have been spent */
};

/* The number of the completion's field with this name, or -1. */
int tsr_tamper_find_field(const char *name);

void tsr_tamper_disarm(struct tsr_tamper *tamper);
bool tsr_tamper_loses_interrupt(struct tsr_tamper *tamper);
bool tsr_tamper_awaits_completion(const struct tsr_tamper *tamper);
void tsr_tamper_with_completion(struct tsr_tamper *tamper, struct tsr_hw_completion *completion);

/* Overwrites @size bytes with noise that depends only on @seed. */
void tsr_tamper_scribble(void *memory, size_t size, uint64_t seed);

#endif
