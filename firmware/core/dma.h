/* SPDX-License-Identifier: MIT */
/* The commands that move bytes. Each start function needs the lock. */
#ifndef TSR_CORE_DMA_H
#define TSR_CORE_DMA_H

#include "core/run.h"

/* These leave a job in @run. */
struct tsr_hw_fault tsr_fw_copy_start(struct tsr_fw_run *run);
struct tsr_hw_fault tsr_fw_fill_start(struct tsr_fw_run *run);
struct tsr_hw_fault tsr_fw_clear_start(struct tsr_fw_run *run, struct tsr_fw_buffer *buffer);

/* RECEIVE and SEND. */
struct tsr_hw_fault tsr_fw_stream_start(struct tsr_fw_run *run);
enum tsr_fw_outcome tsr_fw_stream_advance(struct tsr_fw_run *run, struct tsr_fw_budget *budget);

#endif
