/* SPDX-License-Identifier: MIT */
/*
 * Whether threads share the short phases of a program. That pays if the cores are near each other, or
 * each keeps to its own part of the data, and otherwise can double the time. Nothing tells which
 * holds, and on a virtual machine it changes, so launches are timed both ways. No result depends on it.
 */
#ifndef TSR_CORE_TEAMWORK_H
#define TSR_CORE_TEAMWORK_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* A phase that is estimated at fewer nanoseconds than this is short. */
#define TSR_FW_SHORT_PHASE 100000

enum tsr_fw_way {
	TSR_FW_TOGETHER,
	TSR_FW_ALONE,
};

/* Starts as zeros. Launches that race over it can do no more than pick the slower way. */
struct tsr_fw_teamwork {
	_Atomic uint32_t ns[2]; /* of a launch, by way; zero if unknown */
	_Atomic uint32_t since_trial; /* launches since the slower way was last taken */
};

enum tsr_fw_way tsr_fw_teamwork_choose(struct tsr_fw_teamwork *teamwork);
void tsr_fw_teamwork_learn(struct tsr_fw_teamwork *teamwork, enum tsr_fw_way way, uint64_t ns);

#endif
