/* SPDX-License-Identifier: MIT */
/*
 * What the RISC-V processor and the board around it agree on. The processor is QEMU's "virt"
 * machine, and reaches the board through three ivshmem functions on its own PCI bus.
 */
#ifndef TSR_PORTS_RISCV_BOARD_H
#define TSR_PORTS_RISCV_BOARD_H

#include <stdint.h>

#include <tessera/hw.h>

/* The processor's own memory. memory.ld divides it. */
#define TSR_RISCV_RAM_SIZE (1056ULL << 20)
/* The most that each of the two windows can show. The machine has room for no more. */
#define TSR_RISCV_WINDOW_SIZE (8ULL << 30)

enum tsr_riscv_slot {
	TSR_RISCV_SLOT_BOARD = 1, /* struct tsr_riscv_board, and a doorbell each way */
	TSR_RISCV_SLOT_CARD = 2, /* a window on the control page and device memory */
	TSR_RISCV_SLOT_HOST = 3, /* a window on the host's memory */
};

/* What the processor writes to its doorbell register to have the board look at this page. */
#define TSR_RISCV_CALL_BOARD (1 << 16)

/* DMA addresses from @address on are at @offset in the host's window. */
struct tsr_riscv_range {
	uint64_t address;
	uint64_t offset;
	uint64_t size;
};

/* The board's registers. The host cannot reach them. */
struct tsr_riscv_board {
	struct tsr_riscv_range host[2];
	uint64_t memory_size; /* of device memory */

	/* The processor sets this and calls. The board clears it, and interrupts the host. */
	_Atomic uint32_t interrupt;

	/*
	 * A tap, for injecting faults. While @tapping, the processor puts each completion in @tapped,
	 * sets @holding and calls. The board may change it, then clears @holding and rings.
	 */
	_Atomic uint32_t tapping;
	_Atomic uint32_t holding;
	struct tsr_hw_completion tapped;
};

#endif
