/* SPDX-License-Identifier: MIT */
/* Starting a launch: checking its table against what the program declares. */
#ifndef TSR_CORE_LAUNCH_H
#define TSR_CORE_LAUNCH_H

#include "core/run.h"

/* Under the lock. Afterwards a channel's entry in @run->bindings is its struct tsr_fw_channel. */
struct tsr_hw_fault tsr_fw_launch_start(struct tsr_fw_run *run, bool bounded);

#endif
