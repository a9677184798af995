/* SPDX-License-Identifier: MIT */
/* A RISC-V processor for the board, in place of firmware that runs on the host. */
#ifndef TSR_DEVICE_RISCV_H
#define TSR_DEVICE_RISCV_H

#include <stdbool.h>

#include "ports/host/card.h"

#include "dma.h"

#define TSR_RISCV_MAX_QEMU_ARGS 32

struct tsr_riscv_options {
	const char *rom;
	const char *qemu_args[TSR_RISCV_MAX_QEMU_ARGS]; /* up to the first NULL */
};

struct tsr_riscv {
	const struct tsr_riscv_options *options;
	const struct tsr_card_board *card;
	struct tsr_riscv_board *page;
	int page_file;
	int card_file; /* the board's, which closes it */
	int ram_file;
	int calls; /* an eventfd by which the processor calls the board */
};

/* Takes the files behind BAR2 and the guest's RAM. Prints why not, if it cannot. */
bool tsr_riscv_open(struct tsr_riscv *riscv, const struct tsr_riscv_options *options,
		    const struct tsr_card_board *card, int bar, const struct tsr_dma *dma,
		    const char *guest_ram);
void tsr_riscv_close(struct tsr_riscv *riscv);

/* Turns the calling process into the processor, just reset. */
_Noreturn void tsr_riscv_run(const struct tsr_riscv *riscv);

/* To be called when @calls is readable. */
void tsr_riscv_serve(const struct tsr_riscv *riscv);
/* Says whether the board must see each completion, which costs a round trip to it. */
void tsr_riscv_tap(const struct tsr_riscv *riscv, bool tapping);

#endif
