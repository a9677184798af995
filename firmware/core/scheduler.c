// SPDX-License-Identifier: MIT
/* The scheduler: which queue a thread works on, and how threads share the slices of a phase. */
#include "core/command.h"

/* How long a thread stays with a queue before the shares are looked at again. */
#define TURN_NS 500000
/* How much small work one step does, and how much a submitting thread takes on. */
#define STEP_NS 50000
#define SHORT_NS 10000

static uint32_t first_of(uint64_t unclaimed)
{
	return (uint32_t)unclaimed;
}

static uint32_t end_of(uint64_t unclaimed)
{
	return (uint32_t)(unclaimed >> 32);
}

static bool has_slices(const struct tsr_fw_queue *queue)
{
	uint64_t unclaimed = atomic_load(&queue->unclaimed);

	return first_of(unclaimed) != end_of(unclaimed);
}

static void fork_phase(struct tsr_fw_worker *worker)
{
	struct tsr_fw_queue *queue = worker->queue;
	uint32_t count = tsr_job_slices(queue->run.job, queue->run.phase);

	worker->owner = false;
	queue->forks++;
	atomic_store_explicit(&queue->unfinished, count, memory_order_relaxed);
	atomic_fetch_add(&worker->fw->offers, 1);
	/* Publishes the run to claim(). */
	atomic_store(&queue->unclaimed, (uint64_t)count << 32);
	worker->fw->port->wake(worker->fw->port, count - 1);
}

/*
 * Workers claim from opposite ends, so that each tends to see the same part of a tensor in one
 * instruction after another, and finds it in its own cache.
 */
static bool claim(struct tsr_fw_worker *worker, uint32_t *index)
{
	struct tsr_fw_queue *queue = worker->queue;
	uint64_t step = worker->from_end ? -((uint64_t)1 << 32) : 1;
	uint64_t unclaimed = atomic_load(&queue->unclaimed);

	do {
		if (first_of(unclaimed) == end_of(unclaimed))
			return false;
	} while (!atomic_compare_exchange_weak(&queue->unclaimed, &unclaimed, unclaimed + step));
	if (end_of(unclaimed) - first_of(unclaimed) == 1)
		atomic_fetch_sub(&worker->fw->offers, 1);
	*index = worker->from_end ? end_of(unclaimed) - 1 : first_of(unclaimed);
	return true;
}

static uint32_t claim_the_rest(struct tsr_fw_queue *queue)
{
	uint64_t unclaimed = atomic_exchange(&queue->unclaimed, 0);
	uint32_t count = end_of(unclaimed) - first_of(unclaimed);

	if (count)
		atomic_fetch_sub(&queue->fw->offers, 1);
	return count;
}

static bool run_a_slice(struct tsr_fw_worker *worker)
{
	struct tsr_fw_queue *queue = worker->queue;
	uint32_t index, ended = 1;

	if (!claim(worker, &index))
		return false;
	/* The phase cannot end while we have a slice of it, so the run holds still. */
	if (tsr_fw_command_must_stop(queue, worker->now)) {
		ended += claim_the_rest(queue);
	} else {
		tsr_fw_run_slice(&queue->run, index, worker->scratch,
				 worker->warm_phase == queue->forks);
		worker->warm_phase = queue->forks;
	}
	/* Passes every slice's writes on to the next owner. */
	if (atomic_fetch_sub(&queue->unfinished, ended) == ended) {
		queue->run.phase++;
		worker->owner = true;
	}
	return true;
}

static bool drive(struct tsr_fw_worker *worker, struct tsr_fw_budget *budget)
{
	enum tsr_fw_outcome outcome = TSR_FW_DONE;
	bool worked = false;

	while (outcome == TSR_FW_DONE && tsr_fw_queue_can_run(worker->queue, worker->now)) {
		outcome = tsr_fw_command_advance(worker->queue, budget, worker->now);
		worked = true;
	}
	if (outcome == TSR_FW_FORKED)
		fork_phase(worker);
	return worked;
}

static bool work(struct tsr_fw_worker *worker)
{
	struct tsr_fw_budget budget = { .left = STEP_NS, .scratch = worker->scratch };

	if (!worker->queue)
		return false;
	return worker->owner ? drive(worker, &budget) : run_a_slice(worker);
}

/* The next five need the lock. */

static void charge(struct tsr_fw_worker *worker)
{
	struct tsr_fw_queue *queue = worker->queue;

	if (worker->used && queue->state != TSR_FW_QUEUE_RETIRED) {
		tsr_fw_share_charge(&queue->share, worker->used, queue->priority);
		tsr_fw_context_add_usage(queue->run.context, worker->used);
	}
	worker->used = 0;
}

static bool give_up(struct tsr_fw_worker *worker)
{
	bool ready = worker->owner && tsr_fw_queue_park(worker->queue, worker->now);

	worker->owner = false;
	return ready;
}

static void attach(struct tsr_fw_worker *worker, struct tsr_fw_queue *queue)
{
	if (worker->queue == queue)
		return;
	if (worker->queue)
		tsr_fw_queue_release(worker->queue);
	if (queue)
		queue->references++;
	worker->queue = queue;
	worker->warm_phase = 0;
}

static bool has_offer(struct tsr_fw_share *share)
{
	struct tsr_fw_queue *queue = TSR_CONTAINER(share, struct tsr_fw_queue, share);

	return queue->state == TSR_FW_QUEUE_READY || has_slices(queue);
}

static struct tsr_fw_share *pick(struct tsr_fw *fw)
{
	tsr_list_for_each(link, &fw->ending) {
		struct tsr_fw_queue *queue = TSR_CONTAINER(link, struct tsr_fw_queue, ending_link);

		if (has_offer(&queue->share))
			return &queue->share;
	}
	return tsr_fw_share_pick(&fw->root, has_offer);
}

/* Whether the worker's own queue needs a step: to run, or to retire. */
static bool owes_a_step(const struct tsr_fw_worker *worker, uint64_t now)
{
	return worker->owner &&
	       (tsr_fw_queue_can_run(worker->queue, now) || atomic_load(&worker->queue->closing));
}

bool tsr_fw_ready(const struct tsr_fw_worker *worker, uint64_t now)
{
	return tsr_fw_has_work(worker->fw) || owes_a_step(worker, now) ||
	       now >= tsr_fw_next_timer(worker->fw);
}

/* A stalled queue is kept, and watched, unless there is another to turn to. */
static void reschedule(struct tsr_fw_worker *worker)
{
	struct tsr_fw *fw = worker->fw;
	struct tsr_fw_share *next;

	tsr_fw_lock(fw);
	charge(worker);
	if (worker->now >= tsr_fw_next_timer(fw))
		tsr_fw_queue_run_timers(fw, worker->now);
	if (tsr_fw_has_work(fw) || owes_a_step(worker, worker->now))
		give_up(worker);
	next = worker->owner ? NULL : pick(fw);
	if (next) {
		attach(worker, TSR_CONTAINER(next, struct tsr_fw_queue, share));
		worker->owner = worker->queue->state == TSR_FW_QUEUE_READY;
		if (worker->owner)
			tsr_fw_queue_take(worker->queue);
		/* This thread is one of those that were asked for. */
		fw->wakes -= !!fw->wakes;
		if (!fw->wakes && tsr_fw_has_work(fw))
			fw->wakes = 1;
	}
	worker->turn_end = worker->now + TURN_NS;
	tsr_fw_unlock(fw);
}

bool tsr_fw_step(struct tsr_fw_worker *worker)
{
	uint64_t start = worker->busy ? worker->now : tsr_fw_now(worker->fw);

	worker->now = start;
	worker->busy = start < worker->turn_end && work(worker);
	if (!worker->busy && tsr_fw_ready(worker, start)) {
		reschedule(worker);
		worker->busy = work(worker);
	}
	if (worker->busy) {
		worker->now = tsr_fw_now(worker->fw);
		worker->used += worker->now - start;
	}
	return worker->busy;
}

void tsr_fw_leave(struct tsr_fw_worker *worker)
{
	struct tsr_fw *fw = worker->fw;

	worker->busy = false;
	if (!worker->queue)
		return;
	tsr_fw_lock(fw);
	charge(worker);
	if (give_up(worker))
		fw->wakes++;
	attach(worker, NULL);
	tsr_fw_unlock(fw);
}

/* Returns the queue if it is idle, with the lock held; or else NULL. */
static struct tsr_fw_queue *push(struct tsr_fw *fw, const struct tsr_hw_command *commands,
				 uint32_t count, bool *accepted)
{
	struct tsr_fw_queue *queue = NULL;

	if (commands->queue < fw->port->max_queues)
		queue = atomic_load(&fw->queues[commands->queue]);
	*accepted = queue && tsr_fw_queue_push(queue, commands, count) == count;
	if (!queue || !atomic_load(&queue->idle))
		return NULL;
	tsr_fw_lock(fw);
	if (queue->state == TSR_FW_QUEUE_IDLE)
		return queue;
	tsr_fw_unlock(fw);
	return NULL;
}

bool tsr_fw_submit(struct tsr_fw *fw, const struct tsr_hw_command *commands, uint32_t count)
{
	bool accepted;
	struct tsr_fw_queue *idle = push(fw, commands, count, &accepted);

	if (idle) {
		tsr_fw_queue_wake(idle);
		tsr_fw_unlock(fw);
	}
	return accepted;
}

bool tsr_fw_submit_and_run(struct tsr_fw_worker *worker, const struct tsr_hw_command *commands,
			   uint32_t count)
{
	struct tsr_fw_budget budget = { SHORT_NS, true, worker->scratch };
	bool accepted;
	struct tsr_fw_queue *idle = push(worker->fw, commands, count, &accepted);

	if (!idle)
		return accepted;
	tsr_fw_queue_take(idle);
	attach(worker, idle);
	worker->owner = true;
	tsr_fw_unlock(worker->fw);

	/* Reading the clock would cost as much as a command, so charge the estimate. */
	worker->now = 0;
	drive(worker, &budget);
	worker->used = (uint64_t)(SHORT_NS - budget.left);
	tsr_fw_leave(worker);
	return accepted;
}
