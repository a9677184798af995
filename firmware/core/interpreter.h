/* SPDX-License-Identifier: MIT */
/* The interpreter: control flow and channels by itself, and the rest as the engines' jobs. */
#ifndef TSR_CORE_INTERPRETER_H
#define TSR_CORE_INTERPRETER_H

#include "core/run.h"

/* Goes on with a launch from wherever it stopped. */
enum tsr_fw_outcome tsr_fw_interpret(struct tsr_fw_run *run, struct tsr_fw_budget *budget);

#endif
