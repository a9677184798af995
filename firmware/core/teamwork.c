// SPDX-License-Identifier: MIT
/* Choosing how a launch runs its short phases, from the times of earlier launches. */
#include "core/teamwork.h"

/* Launches between trials. They grow with what a trial would lose, so that it loses about 2%. */
#define LEAST_WAIT 3
#define MOST_WAIT 48
#define LONGEST_TRIED 1000000000 /* nanoseconds: a slow trial of more would be noticed */

#define PEEK(word) atomic_load_explicit(&(word), memory_order_relaxed)
#define POKE(word, value) atomic_store_explicit(&(word), value, memory_order_relaxed)

static enum tsr_fw_way quicker_way(uint32_t together, uint32_t alone)
{
	return alone && alone < together ? TSR_FW_ALONE : TSR_FW_TOGETHER;
}

enum tsr_fw_way tsr_fw_teamwork_choose(struct tsr_fw_teamwork *teamwork)
{
	uint32_t ns[] = { PEEK(teamwork->ns[TSR_FW_TOGETHER]), PEEK(teamwork->ns[TSR_FW_ALONE]) };
	enum tsr_fw_way best = quicker_way(ns[TSR_FW_TOGETHER], ns[TSR_FW_ALONE]);
	uint64_t wait = 0;

	if (ns[best] > LONGEST_TRIED)
		return best;
	if (ns[best] && ns[!best])
		wait = (uint64_t)(ns[!best] - ns[best]) * MOST_WAIT / ns[best];
	wait = wait < LEAST_WAIT ? LEAST_WAIT : wait > MOST_WAIT ? MOST_WAIT : wait;
	return PEEK(teamwork->since_trial) >= wait ? !best : best;
}

void tsr_fw_teamwork_learn(struct tsr_fw_teamwork *teamwork, enum tsr_fw_way way, uint64_t ns)
{
	uint64_t old = PEEK(teamwork->ns[way]);
	bool trial = way != quicker_way(PEEK(teamwork->ns[TSR_FW_TOGETHER]),
					PEEK(teamwork->ns[TSR_FW_ALONE]));

	/* A launch can be held up by anything, but is never quick by accident. */
	if (!trial && old && ns > old + old / 8)
		ns = old + old / 8;
	POKE(teamwork->ns[way], ns < UINT32_MAX ? (uint32_t)ns + 1 : UINT32_MAX);
	POKE(teamwork->since_trial, trial ? 0 : PEEK(teamwork->since_trial) + 1);
}
