/* SPDX-License-Identifier: MIT */
/* The devices around the processor: all that a port to another RV64 chip changes, with memory.ld. */
#ifndef TSR_PORTS_RISCV_MACHINE_H
#define TSR_PORTS_RISCV_MACHINE_H

#include <stdint.h>

#include <tessera/hw.h>

#define TSR_CSR_READ(name)                                       \
	({                                                       \
		uint64_t word;                                   \
                                                                 \
		__asm__ volatile("csrr %0, " name : "=r"(word)); \
		word;                                            \
	})
#define TSR_CSR_WRITE(name, value) \
	__asm__ volatile("csrw " name ", %0" : : "r"((uint64_t)(value)) : "memory")

/* For the boot ROM, before anything else here. The firmware finds it done. */
void tsr_machine_init(void);

struct tsr_hw_control *tsr_machine_control(void);
uint64_t tsr_machine_memory_size(void);

/* Where @length bytes at a DMA or a device address are, or NULL if any is out of reach. */
void *tsr_machine_map_host(uint64_t address, uint64_t length);
void *tsr_machine_map_device(uint64_t address, uint64_t length);

/* Nanoseconds since the last reset. */
uint64_t tsr_machine_now(void);
/* Returns at that time, or if the doorbell has rung since the last return; or sooner. */
void tsr_machine_sleep(uint64_t until);
void tsr_machine_interrupt(void);
/* Lets the board see and change a completion, if it has asked to. */
void tsr_machine_tap(struct tsr_hw_completion *completion);
/* Writes to the serial port. */
void tsr_machine_put(char c);

#endif
