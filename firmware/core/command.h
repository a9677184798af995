/* SPDX-License-Identifier: MIT */
/* Taking a queue's first command from its start to its end. */
#ifndef TSR_CORE_COMMAND_H
#define TSR_CORE_COMMAND_H

#include "core/queue.h"

/*
 * For the owner of a queue that has a command, without the lock. TSR_FW_DONE means that the command
 * has ended, in whatever way.
 */
enum tsr_fw_outcome tsr_fw_command_advance(struct tsr_fw_queue *queue, struct tsr_fw_budget *budget,
					   uint64_t now);

/* For any thread that is working on the command: whether it is cancelled or out of time. */
bool tsr_fw_command_must_stop(struct tsr_fw_queue *queue, uint64_t now);

#endif
