/* SPDX-License-Identifier: MIT */
/* The card's board: its memory, its doorbells, and the life of the firmware's process. */
#ifndef TSR_DEVICE_BOARD_H
#define TSR_DEVICE_BOARD_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "ports/host/card.h"

#include "dma.h"
#include "ivshmem.h"
#include "riscv.h"
#include "tamper.h"

struct tsr_board {
	struct tsr_card_board card;
	struct tsr_host_options options;
	const struct tsr_dma *dma;
	const struct tsr_riscv *riscv; /* the processor, or NULL if the firmware runs on the host */
	struct tsr_tamper *tamper;
	int bar; /* the file behind BAR2 */
	uint64_t bar_size;
	int events[TSR_IVSHMEM_NUM_PEERS];
	pid_t firmware; /* zero while there is none */
	uint64_t resets; /* how many it has answered */

	/* Injected faults. */
	bool ignores_resets;
	uint32_t stuck_state; /* if not zero, what a reset leaves in place of booting */
};

/* Makes a board whose firmware has not started. Prints why not, if it cannot. */
bool tsr_board_open(struct tsr_board *board, const struct tsr_dma *dma, uint64_t memory_size,
		    const struct tsr_host_options *options);
void tsr_board_close(struct tsr_board *board);

/* Writes the fields of the control page that say what the card is and how to ring it. */
void tsr_board_identify(struct tsr_board *board);
void tsr_board_interrupt(const struct tsr_board *board);

/* Starts the firmware afresh. There must be none. */
void tsr_board_boot(struct tsr_board *board);
/* Kills the firmware, and tells the host nothing. On return the card makes no DMA. */
void tsr_board_halt(struct tsr_board *board);
/* Halts, and tells the host that the firmware has crashed. */
void tsr_board_fail(struct tsr_board *board);

/* To be called on SIGCHLD. */
void tsr_board_check_firmware(struct tsr_board *board);
/* To be called when the board's doorbell rings. */
void tsr_board_answer_reset(struct tsr_board *board);

#endif
