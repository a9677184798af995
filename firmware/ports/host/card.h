/* SPDX-License-Identifier: MIT */
/* The firmware as a card's: it serves the control page and the link, in a process of its own. */
#ifndef TSR_PORTS_HOST_CARD_H
#define TSR_PORTS_HOST_CARD_H

#include <stdint.h>

#include <tessera/hw.h>

#include "ports/host/options.h"

struct tsr_engines;

/* The board that the firmware runs on. */
struct tsr_card_board {
	/* The board has filled in what is valid from power-on, and answers resets itself. */
	struct tsr_hw_control *control;
	void *memory; /* device memory, aligned to a page */
	uint64_t memory_size;
	int doorbell; /* an eventfd that the host's doorbell signals */

	/* Where @length bytes at a DMA address are mapped, or NULL if any is out of reach. */
	void *(*map_host)(const struct tsr_card_board *board, uint64_t address, uint64_t length);
	void (*interrupt)(const struct tsr_card_board *board);
	/* Optional: sees, and may change, each command before the core does. */
	void (*fetched)(const struct tsr_card_board *board, struct tsr_hw_command *command);
	/* Optional: sees, and may change, each completion before the host does. */
	void (*posting)(const struct tsr_card_board *board, struct tsr_hw_completion *completion);
	/* Optional: a table of engines to put in front of the firmware's own, which are @next. */
	const struct tsr_engines *(*engines)(const struct tsr_card_board *board,
					     const struct tsr_engines *next);
};

/*
 * Boots, and serves the host until the process is killed. Returns only if it cannot boot, with an
 * errno value as tsr_embedded_create() does.
 */
int tsr_card_run(const struct tsr_card_board *board, const struct tsr_host_options *options);

#endif
