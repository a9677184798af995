/* SPDX-License-Identifier: MIT */
/* Faults that strike inside the firmware's process, on what it takes, keeps and sends. */
#ifndef TSR_DEVICE_TAMPER_H
#define TSR_DEVICE_TAMPER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <tessera/hw.h>

enum tsr_tamper_way {
	TSR_TAMPER_WRITE,
	TSR_TAMPER_READ,
	TSR_TAMPER_STREAM,
	TSR_TAMPER_NUM_WAYS,
};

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

	/* These last until they are disarmed. */
	_Atomic uint64_t misdirections[TSR_TAMPER_NUM_WAYS]; /* added to a command's offset */
	_Atomic uint32_t engines_to_spoil; /* a bit for each enum tsr_isa_op */

	_Atomic uint8_t stuck_mask; /* zero, or the bit of the byte at @stuck_address */
	_Atomic bool stuck_high;
	_Atomic uint64_t stuck_address;

	_Atomic uint64_t strikes; /* how often any of those has changed something */
};

/* The number of the completion's field with this name, or -1. */
int tsr_tamper_find_field(const char *name);
/* The enum tsr_tamper_way with this name, or -1. */
int tsr_tamper_find_way(const char *name);

void tsr_tamper_disarm(struct tsr_tamper *tamper);
bool tsr_tamper_loses_interrupt(struct tsr_tamper *tamper);
bool tsr_tamper_awaits_completion(const struct tsr_tamper *tamper);
void tsr_tamper_with_command(struct tsr_tamper *tamper, struct tsr_hw_command *command);
/* Puts the stuck bit of device memory, if there is one, back to its value. */
void tsr_tamper_with_memory(struct tsr_tamper *tamper, void *memory);
void tsr_tamper_with_completion(struct tsr_tamper *tamper, struct tsr_hw_completion *completion);

/* Overwrites @size bytes with noise that depends only on @seed. */
void tsr_tamper_scribble(void *memory, size_t size, uint64_t seed);

#endif
