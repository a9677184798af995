/* SPDX-License-Identifier: MIT */
/* The commands that inject faults, as docs/card.md describes them. */
#ifndef TSR_DEVICE_FAULTS_H
#define TSR_DEVICE_FAULTS_H

#include "board.h"

#define TSR_FAULT_REPLY_SIZE 160

/* Carries out @line, which it changes. The reply is a line that starts with "ok" or "error:". */
void tsr_fault_run(struct tsr_board *board, char *line, char reply[TSR_FAULT_REPLY_SIZE]);

#endif
