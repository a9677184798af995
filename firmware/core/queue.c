// SPDX-License-Identifier: MIT
/* A queue's life, and its changes of state. */
#include "core/queue.h"

#define FIRST_POLL_NS 10000
#define LAST_POLL_NS 1000000

struct tsr_fw_queue *tsr_fw_queue_create(struct tsr_fw_context *context, uint32_t depth)
{
	size_t each = sizeof(struct tsr_hw_command) + sizeof(void *);
	struct tsr_fw_queue *queue = tsr_fw_context_alloc(context, sizeof(*queue) + depth * each);

	if (!queue)
		return NULL;
	queue->fw = context->fw;
	queue->commands = (struct tsr_hw_command *)(queue + 1);
	queue->targets = (struct tsr_fw_queue **)(queue->commands + depth);
	queue->depth = depth;
	queue->priority = TSR_HW_PRIORITY_NORMAL;
	atomic_init(&queue->stop_at, UINT64_MAX);
	atomic_init(&queue->idle, true);
	queue->run.context = context;
	queue->references = 1;
	tsr_fw_share_init(&queue->share, &context->share);
	tsr_list_init(&queue->waiters);
	tsr_list_init(&queue->blocked_link);
	tsr_list_init(&queue->ending_link);
	tsr_list_init(&queue->timer_link);
	tsr_list_append(&context->queues, &queue->context_link);
	context->holds++;
	return queue;
}

void tsr_fw_queue_release(struct tsr_fw_queue *queue)
{
	if (!--queue->references)
		tsr_fw_free(queue->fw, queue);
}

static uint32_t slot_of(const struct tsr_fw_queue *queue, uint64_t point)
{
	return (uint32_t)point & (queue->depth - 1);
}

static uint64_t head_point(const struct tsr_fw_queue *queue)
{
	return atomic_load_explicit(&queue->finished, memory_order_relaxed) + 1;
}

const struct tsr_hw_command *tsr_fw_queue_head(struct tsr_fw_queue *queue)
{
	uint64_t point = head_point(queue);

	if (queue->submitted_seen < point)
		queue->submitted_seen = atomic_load(&queue->submitted);
	return queue->submitted_seen < point ? NULL : &queue->commands[slot_of(queue, point)];
}

struct tsr_fw_queue *tsr_fw_queue_target(const struct tsr_fw_queue *queue)
{
	return queue->targets[slot_of(queue, head_point(queue))];
}

bool tsr_fw_queue_settled(const struct tsr_fw_queue *queue, uint64_t point)
{
	return atomic_load(&queue->finished) >= point ||
	       (atomic_load(&queue->closing) && atomic_load(&queue->submitted) < point);
}

static void ask_for_no_signal(struct tsr_fw_run *run)
{
	for (uint32_t i = 0; i < run->num_stalls; i++)
		tsr_fw_channel_awake(run->stalled_on[i]);
}

/* When a stalled command ends in any case. */
static uint64_t deadline_of(const struct tsr_fw_run *run)
{
	return run->peer_deadline < run->command->timeout_ns ? run->peer_deadline :
							       run->command->timeout_ns;
}

bool tsr_fw_queue_can_run(struct tsr_fw_queue *queue, uint64_t now)
{
	const struct tsr_hw_command *command = queue->run.command;

	if (!command)
		return tsr_fw_queue_head(queue);
	if (!queue->stalled || now >= deadline_of(&queue->run) ||
	    atomic_load(&queue->stop_at) <= command->point)
		return true;
	if (queue->run.num_stalls)
		return tsr_fw_run_can_go_on(&queue->run);
	return tsr_fw_queue_settled(tsr_fw_queue_target(queue), command->wait.point);
}

static bool store(struct tsr_fw_queue *queue, const struct tsr_hw_command *command, uint64_t point)
{
	struct tsr_hw_command *stored = &queue->commands[slot_of(queue, point)];
	uint64_t deadline = TSR_FW_NEVER;
	struct tsr_fw *fw = queue->fw;

	if (point - queue->finished_seen > queue->depth)
		queue->finished_seen = atomic_load(&queue->finished);
	if (TSR_HW_OP_IS_REQUEST(command->op) && !queue->serves_request)
		return false;
	if (command->point != point || point - queue->finished_seen > queue->depth)
		return false;
	if (command->timeout_ns &&
	    __builtin_add_overflow(tsr_fw_now(fw), command->timeout_ns, &deadline))
		deadline = TSR_FW_NEVER;
	*stored = *command;
	stored->timeout_ns = deadline;

	/* A queue's number can be used again, so a WAIT takes hold of the queue itself. */
	if (command->op == TSR_HW_OP_WAIT && command->wait.queue < fw->port->max_queues) {
		struct tsr_fw_queue *target;

		tsr_fw_lock(fw);
		target = atomic_load(&fw->queues[command->wait.queue]);
		if (target)
			target->references++;
		queue->targets[slot_of(queue, point)] = target;
		tsr_fw_unlock(fw);
	}
	return true;
}

uint32_t tsr_fw_queue_push(struct tsr_fw_queue *queue, const struct tsr_hw_command *commands,
			   uint32_t count)
{
	uint64_t last = atomic_load_explicit(&queue->submitted, memory_order_relaxed);
	uint32_t taken = 0;

	while (taken < count && store(queue, &commands[taken], last + taken + 1))
		taken++;
	/*
	 * With the caller's load of @idle, the partner of the pair in go_idle(). Both exchange, since
	 * QEMU on x86 lets arm64's LDAR pass an earlier STLR, which the architecture forbids.
	 */
	atomic_exchange(&queue->submitted, last + taken);
	return taken;
}

/* Stopping must not wait for a fair turn: with many queues, that can be minutes away. */
static void hurry_if_ending(struct tsr_fw_queue *queue)
{
	if ((queue->timeline.failed || atomic_load(&queue->stop_at) <= head_point(queue)) &&
	    !tsr_list_linked(&queue->ending_link))
		tsr_list_append(&queue->fw->ending, &queue->ending_link);
}

/* Makes it one of those that share the time. */
static void activate(struct tsr_fw_queue *queue)
{
	if (queue->state == TSR_FW_QUEUE_IDLE)
		atomic_store_explicit(&queue->idle, false, memory_order_relaxed);
	ask_for_no_signal(&queue->run);
	tsr_list_remove(&queue->blocked_link);
	tsr_list_remove(&queue->timer_link);
	tsr_fw_share_activate(&queue->share);
	hurry_if_ending(queue);
}

static void offer(struct tsr_fw_queue *queue)
{
	queue->state = TSR_FW_QUEUE_READY;
	atomic_fetch_add(&queue->fw->offers, 1);
}

void tsr_fw_queue_wake(struct tsr_fw_queue *queue)
{
	if (queue->state != TSR_FW_QUEUE_IDLE && queue->state != TSR_FW_QUEUE_BLOCKED)
		return;
	activate(queue);
	offer(queue);
	queue->fw->wakes++;
}

void tsr_fw_queue_take(struct tsr_fw_queue *queue)
{
	if (queue->state == TSR_FW_QUEUE_READY)
		atomic_fetch_sub(&queue->fw->offers, 1);
	else
		activate(queue);
	queue->state = TSR_FW_QUEUE_TAKEN;
}

static void wake_waiters(struct tsr_fw_queue *queue)
{
	tsr_list_for_each(link, &queue->waiters) {
		struct tsr_fw_queue *waiter =
			TSR_CONTAINER(link, struct tsr_fw_queue, blocked_link);

		if (tsr_fw_queue_settled(queue, waiter->run.command->wait.point))
			tsr_fw_queue_wake(waiter);
	}
}

static void retire(struct tsr_fw_queue *queue)
{
	struct tsr_fw_context *context = queue->run.context;

	queue->state = TSR_FW_QUEUE_RETIRED;
	tsr_list_remove(&queue->context_link);
	tsr_fw_run_free(&queue->run);
	tsr_fw_reply(queue->fw, queue->reply,
		     queue->serves_request ? queue->timeline.fault : TSR_FW_OK);
	tsr_fw_notice_release(queue->fw, queue->progress);
	if (queue->held)
		tsr_fw_object_release(queue->held);
	tsr_fw_context_release(context);
	tsr_fw_queue_release(queue);
}

void tsr_fw_queue_close(struct tsr_fw_queue *queue)
{
	atomic_store(&queue->closing, true);
	wake_waiters(queue);
	if (queue->state == TSR_FW_QUEUE_IDLE)
		retire(queue);
}

void tsr_fw_queue_cancel(struct tsr_fw_queue *queue, uint64_t point, uint32_t status)
{
	uint64_t head = head_point(queue);

	if (point < head)
		point = head;
	if (point > atomic_load(&queue->submitted) || point >= atomic_load(&queue->stop_at))
		return;
	queue->stop_status = status;
	atomic_store(&queue->stop_at, point);
	if (point == head) {
		tsr_fw_queue_wake(queue);
		hurry_if_ending(queue);
	}
}

static bool go_idle(struct tsr_fw_queue *queue)
{
	/* Either we see a new command, or its submitter sees this: see tsr_fw_queue_push(). */
	atomic_exchange(&queue->idle, true);
	if (tsr_fw_queue_head(queue)) {
		atomic_store(&queue->idle, false);
		return false;
	}
	queue->state = TSR_FW_QUEUE_IDLE;
	return true;
}

static void set_timer(struct tsr_fw_queue *queue, uint64_t time)
{
	struct tsr_fw *fw = queue->fw;

	queue->timer = time;
	tsr_list_append(&fw->timers, &queue->timer_link);
	if (time < atomic_load(&fw->next_timer))
		atomic_store(&fw->next_timer, time);
}

static uint64_t next_poll(struct tsr_fw_queue *queue)
{
	uint64_t interval = queue->poll_interval ? 2 * queue->poll_interval : FIRST_POLL_NS;
	uint64_t deadline = deadline_of(&queue->run), poll;

	queue->poll_interval = interval < LAST_POLL_NS ? interval : LAST_POLL_NS;
	poll = tsr_fw_now(queue->fw) + queue->poll_interval;
	return poll < deadline ? poll : deadline;
}

static bool block(struct tsr_fw_queue *queue, uint64_t now)
{
	struct tsr_fw_run *run = &queue->run;
	uint32_t signalling = 0;
	bool local = false;
	uint64_t timer;

	if (tsr_fw_queue_can_run(queue, now))
		return false;
	for (uint32_t i = 0; i < run->num_stalls; i++)
		signalling += tsr_fw_channel_sleep(run->stalled_on[i]);
	if (signalling && tsr_fw_run_can_go_on(run)) {
		ask_for_no_signal(run);
		return false;
	}
	if (!run->num_stalls)
		tsr_list_append(&tsr_fw_queue_target(queue)->waiters, &queue->blocked_link);
	else if (signalling)
		tsr_list_append(&run->context->blocked, &queue->blocked_link);
	for (uint32_t i = 0; i < run->num_stalls; i++) {
		local |= tsr_fw_channel_is_local(run->stalled_on[i]);
		tsr_fw_run_notify(run, run->stalled_on[i]);
	}
	/* A neighbour signals by having the timers run, which wakes all of them that can go on. */
	timer = signalling < run->num_stalls ? next_poll(queue) : deadline_of(run);
	if (local || timer != TSR_FW_NEVER)
		set_timer(queue, timer);
	queue->state = TSR_FW_QUEUE_BLOCKED;
	return true;
}

bool tsr_fw_queue_park(struct tsr_fw_queue *queue, uint64_t now)
{
	if (!(queue->run.command ? block(queue, now) : go_idle(queue))) {
		offer(queue);
		return true;
	}
	tsr_fw_share_deactivate(&queue->share);
	tsr_list_remove(&queue->ending_link);
	if (queue->state == TSR_FW_QUEUE_IDLE && atomic_load(&queue->closing))
		retire(queue);
	return false;
}

void tsr_fw_queue_run_timers(struct tsr_fw *fw, uint64_t now)
{
	uint64_t next = TSR_FW_NEVER;

	tsr_list_for_each(link, &fw->timers) {
		struct tsr_fw_queue *queue = TSR_CONTAINER(link, struct tsr_fw_queue, timer_link);

		if (tsr_fw_queue_can_run(queue, now)) {
			tsr_fw_queue_wake(queue);
			continue;
		}
		/* A poll that finds nothing is not work, and so calls no thread. */
		if (queue->timer <= now)
			queue->timer = next_poll(queue);
		if (queue->timer < next)
			next = queue->timer;
	}
	atomic_store(&fw->next_timer, next);
}

static void show_times(struct tsr_fw_queue *queue, uint64_t point)
{
	struct tsr_hw_times times = { queue->started, tsr_fw_now(queue->fw) };
	uint64_t at = TSR_HW_TIMELINE_SIZE + slot_of(queue, point) * sizeof(times);

	tsr_fw_range_write(&queue->times, at, &times, sizeof(times));
}

/* This release, and that of the count, pair with the acquires of whoever reads the timeline page. */
static void show_failure(struct tsr_fw_queue *queue, uint64_t point, struct tsr_hw_fault fault)
{
	queue->shown->fault = fault;
	__atomic_store_n(&queue->shown->failed, point, __ATOMIC_RELEASE);
}

void tsr_fw_queue_finish(struct tsr_fw_queue *queue, struct tsr_hw_fault fault)
{
	struct tsr_hw_timeline *timeline = &queue->timeline;
	uint64_t point = timeline->finished + 1;
	struct tsr_fw_queue **target = &queue->targets[slot_of(queue, point)];

	if (!fault.status && atomic_load(&queue->stop_at) <= point)
		fault = tsr_fw_fault(queue->stop_status, 0);
	/* Whoever hears of a failure through a channel must be able to look up its cause. */
	if (fault.status && !timeline->failed && queue->shown)
		show_failure(queue, point, fault);
	tsr_fw_run_end(&queue->run, fault.status);
	if (*target) {
		tsr_fw_queue_release(*target);
		*target = NULL;
	}

	if (queue->times.buffer)
		show_times(queue, point);
	timeline->finished = point;
	if (!timeline->failed && (fault.status || queue->serves_request)) {
		timeline->failed = fault.status ? point : 0;
		timeline->fault = fault;
	}
	/* This frees the slot, so it must come before anything that tells the submitter. */
	atomic_store_explicit(&queue->finished, point, memory_order_release);
	hurry_if_ending(queue);
	wake_waiters(queue);

	if (!queue->serves_request) {
		if (queue->shown)
			__atomic_store_n(&queue->shown->finished, point, __ATOMIC_RELEASE);
		queue->progress->completion.timeline = *timeline;
		tsr_fw_post(queue->fw, queue->progress);
	} else if (fault.status) {
		tsr_fw_object_revoke(queue->held);
	} else {
		queue->held->ready = true;
	}
}
