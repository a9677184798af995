// SPDX-License-Identifier: MIT
/* What every command in progress does: hold objects, run jobs, and move data through channels. */
#include "core/run.h"

/* A queue keeps room for this many objects from one command to the next. */
#define KEPT_ROOM 1024
#define LEAST_ROOM 16

/* Small enough that the other end of a channel works on one piece while we copy the next. */
#define TRANSFER_PIECE ((uint64_t)64 << 10)
#define TRANSFER_OVERHEAD 30

void tsr_fw_run_free(struct tsr_fw_run *run)
{
	tsr_fw_free(run->context->fw, run->held);
	run->held = NULL;
	run->room = 0;
}

struct tsr_hw_fault tsr_fw_run_reserve(struct tsr_fw_run *run, uint32_t objects, uint32_t channels)
{
	if (objects > run->room) {
		uint32_t room = objects > LEAST_ROOM ? objects : LEAST_ROOM;

		tsr_fw_run_free(run);
		run->held = tsr_fw_context_alloc(run->context, 2 * sizeof(void *) * room);
		if (!run->held)
			return tsr_fw_fault(TSR_HW_NO_MEMORY, 0);
		run->bindings = (char **)(run->held + room);
		run->room = room;
	}
	if (channels) {
		run->channels =
			tsr_fw_context_alloc(run->context, channels * sizeof(*run->channels));
		if (!run->channels)
			return tsr_fw_fault(TSR_HW_NO_MEMORY, 0);
	}
	return TSR_FW_OK;
}

struct tsr_hw_fault tsr_fw_run_hold_range(struct tsr_fw_run *run, uint32_t id, uint64_t offset,
					  uint64_t length, uint32_t access,
					  struct tsr_fw_range *range)
{
	TSR_FW_TRY(tsr_fw_range_find(run->context, id, offset, length, access, range));
	tsr_fw_run_hold(run, &range->buffer->object);
	return TSR_FW_OK;
}

struct tsr_hw_fault tsr_fw_run_open_channel(struct tsr_fw_run *run, uint32_t id, uint64_t offset,
					    uint64_t length, bool sends)
{
	struct tsr_fw_range range;

	TSR_FW_TRY(tsr_fw_run_hold_range(run, id, offset, length, TSR_FW_HOST | TSR_FW_WRITABLE,
					 &range));
	TSR_FW_TRY(tsr_fw_channel_open(&run->channels[run->num_channels], &range, sends));
	run->num_channels++;
	return TSR_FW_OK;
}

bool tsr_fw_run_can_go_on(const struct tsr_fw_run *run)
{
	for (uint32_t i = 0; i < run->num_stalls; i++) {
		if (tsr_fw_channel_ready(run->stalled_on[i]))
			return true;
	}
	return false;
}

void tsr_fw_run_notify(struct tsr_fw_run *run, struct tsr_fw_channel *channel)
{
	struct tsr_fw *fw = run->context->fw;

	if (channel->must_notify && tsr_fw_channel_is_local(channel)) {
		/* A queue that waits for a neighbour is among the timers: see block(). */
		atomic_store(&fw->next_timer, 0);
		fw->wakes++;
	} else if (channel->must_notify) {
		tsr_fw_post(fw, run->context->notify);
	}
	channel->must_notify = false;
}

void tsr_fw_run_end(struct tsr_fw_run *run, bool failed)
{
	struct tsr_fw *fw = run->context->fw;

	if (run->timed && !failed)
		tsr_fw_teamwork_learn(run->teamwork, run->way, tsr_fw_now(fw) - run->began);
	run->timed = false;
	run->teamwork = NULL;

	for (uint32_t i = 0; failed && i < run->num_channels; i++) {
		tsr_fw_channel_fail(&run->channels[i]);
		tsr_fw_run_notify(run, &run->channels[i]);
	}
	tsr_fw_free(fw, run->channels);
	run->channels = NULL;
	tsr_fw_free(fw, run->code);
	run->code = NULL;
	run->num_channels = 0;
	run->num_stalls = 0;

	while (run->num_held)
		tsr_fw_object_release(run->held[--run->num_held]);
	if (run->room > KEPT_ROOM)
		tsr_fw_run_free(run);
	run->command = NULL;
}

void tsr_fw_run_slice(const struct tsr_fw_run *run, uint32_t index, char *scratch, bool warm)
{
	struct tsr_slice slice = {
		.operands = run->operands,
		.bindings = run->bindings,
		.workspace = run->workspace,
		.warm = warm,
		.phase = run->phase,
		.index = index,
	};

	slice.scratch = scratch;
	run->job->run(run->job->plan, &slice);
}

/* Whether this thread does all of a phase of several slices that is estimated at @cost. */
static bool goes_alone(struct tsr_fw_run *run, uint64_t cost)
{
	if (!run->teamwork || cost >= TSR_FW_SHORT_PHASE)
		return false;
	if (!run->timed) {
		run->timed = true;
		run->way = tsr_fw_teamwork_choose(run->teamwork);
		run->began = tsr_fw_now(run->context->fw);
	}
	return run->way == TSR_FW_ALONE;
}

enum tsr_fw_outcome tsr_fw_run_job(struct tsr_fw_run *run, struct tsr_fw_budget *budget)
{
	const struct tsr_job *job = run->job;

	for (; run->phase < job->num_phases; run->phase++) {
		uint32_t count = tsr_job_slices(job, run->phase);
		uint64_t cost = (uint64_t)count * job->cost;

		/* A borrowed thread does what it can afford, sooner than another could wake. */
		if (count > 1 && !budget->strict && !goes_alone(run, cost))
			return TSR_FW_FORKED;
		if (!tsr_fw_spend(budget, cost))
			return TSR_FW_YIELDED;
		for (uint32_t i = 0; i < count; i++)
			tsr_fw_run_slice(run, i, budget->scratch, i > 0);
	}
	return TSR_FW_DONE;
}

enum tsr_fw_outcome tsr_fw_run_move(struct tsr_fw_run *run, struct tsr_fw_budget *budget,
				    struct tsr_fw_channel *channel, char *data, uint64_t length,
				    uint64_t *moved)
{
	uint64_t piece = length < TRANSFER_PIECE ? length : TRANSFER_PIECE;
	enum tsr_hw_status status;

	if (!tsr_fw_spend(budget, TRANSFER_OVERHEAD + piece / TSR_FW_COPY_RATE))
		return TSR_FW_YIELDED;
	status = tsr_fw_channel_move(channel, data, piece, moved);
	if (status)
		return tsr_fw_run_fail(run, tsr_fw_fault(status, 0));
	/* Looking at a channel that is full, or empty, costs little. */
	budget->left += (int64_t)((piece - *moved) / TSR_FW_COPY_RATE);
	if (channel->must_notify) {
		tsr_fw_lock(run->context->fw);
		tsr_fw_run_notify(run, channel);
		tsr_fw_unlock(run->context->fw);
	}
	return *moved ? TSR_FW_DONE : TSR_FW_STALLED;
}

enum tsr_fw_outcome tsr_fw_run_transfer(struct tsr_fw_run *run, struct tsr_fw_budget *budget,
					struct tsr_fw_channel *channel, char *data, uint64_t end)
{
	while (run->moved < end) {
		uint64_t moved;
		enum tsr_fw_outcome outcome =
			tsr_fw_run_move(run, budget, channel, data, end - run->moved, &moved);

		if (outcome == TSR_FW_STALLED)
			tsr_fw_run_stall(run, channel);
		if (outcome != TSR_FW_DONE)
			return outcome;
		run->moved += moved;
		if (data)
			data += moved;
	}
	return TSR_FW_DONE;
}
