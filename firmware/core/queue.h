/* SPDX-License-Identifier: MIT */
/*
 * A queue: its commands, its timeline, and whether a thread should be running it.
 *
 *	IDLE ---> READY <--> TAKEN ---> IDLE, BLOCKED or RETIRED
 *	BLOCKED ---^
 *
 * A taken queue has one owner, or else has forked into slices that any thread may claim; whoever
 * ends the last of them is its next owner. Functions need the lock unless they say otherwise.
 */
#ifndef TSR_CORE_QUEUE_H
#define TSR_CORE_QUEUE_H

#include "core/run.h"

enum tsr_fw_queue_state {
	TSR_FW_QUEUE_IDLE,
	TSR_FW_QUEUE_READY,
	TSR_FW_QUEUE_TAKEN,
	TSR_FW_QUEUE_BLOCKED,
	TSR_FW_QUEUE_RETIRED,
};

/* The fields are grouped by who writes them, each group on its own cache line. */
struct tsr_fw_queue { /* NOLINT(clang-analyzer-optin.performance.Padding) */
	/* Fixed. In a stored command, timeout_ns is a time of the port's clock. */
	struct tsr_fw *fw;
	struct tsr_hw_command *commands;
	struct tsr_fw_queue **targets; /* of each WAIT among them, with a reference; or NULL */
	uint32_t depth;
	uint32_t priority;
	bool bounded;
	bool serves_request; /* its one command is a BIND or a LOAD */
	/* Written under the lock, and seldom. */
	atomic_bool closing;
	_Atomic uint64_t stop_at; /* the first cancelled point */

	/* The submitter's, but for @idle, which is written under the lock. */
	_Atomic uint64_t submitted TSR_FW_OWN_LINE;
	atomic_uint idle;
	uint64_t finished_seen TSR_FW_OWN_LINE;

	/* A forked phase. Slices are claimed from both ends: the first is in the low half. */
	_Atomic uint64_t unclaimed TSR_FW_OWN_LINE;
	atomic_uint unfinished;

	/* The owner's. It writes @finished under the lock. */
	_Atomic uint64_t finished TSR_FW_OWN_LINE;
	uint64_t submitted_seen;
	uint64_t forks;
	uint64_t poll_interval;
	bool stalled;
	struct tsr_fw_run run;
	struct tsr_fw_range
		times; /* the timeline and what follows it; no buffer unless it is timed */
	uint64_t started; /* when the first command did, if it is timed */

	/* Under the lock. */
	enum tsr_fw_queue_state state;
	uint32_t references; /* its life until retired, each worker, each WAIT that names it */
	uint32_t stop_status;
	struct tsr_hw_timeline timeline;
	struct tsr_hw_timeline *shown; /* in host memory, or NULL */
	/* The timeline's buffer; or for a queue that serves one request, what that is making. */
	struct tsr_fw_object *held;
	struct tsr_fw_notice *progress; /* NULL if it serves a request */
	struct tsr_fw_notice *reply; /* posted as it retires */
	struct tsr_fw_share share;
	struct tsr_list context_link;
	struct tsr_list waiters; /* queues that are blocked on this timeline */
	struct tsr_list blocked_link;
	struct tsr_list ending_link;
	struct tsr_list timer_link;
	uint64_t timer;
};

/* An idle queue of normal priority, or NULL. */
struct tsr_fw_queue *tsr_fw_queue_create(struct tsr_fw_context *context, uint32_t depth);
void tsr_fw_queue_release(struct tsr_fw_queue *queue);

/* No more commands will come. It retires when those that it has are finished. */
void tsr_fw_queue_close(struct tsr_fw_queue *queue);
void tsr_fw_queue_cancel(struct tsr_fw_queue *queue, uint64_t point, uint32_t status);

/* Without the lock: returns how many it took. The caller must then look at @idle. */
uint32_t tsr_fw_queue_push(struct tsr_fw_queue *queue, const struct tsr_hw_command *commands,
			   uint32_t count);

/* IDLE or BLOCKED to READY; nothing in other states. */
void tsr_fw_queue_wake(struct tsr_fw_queue *queue);
/* IDLE or READY to TAKEN. */
void tsr_fw_queue_take(struct tsr_fw_queue *queue);
/* The owner gives it up. Returns whether it is READY, in which case no thread has been asked for. */
bool tsr_fw_queue_park(struct tsr_fw_queue *queue, uint64_t now);

/* Without the lock, for the owner: the first unfinished command, or NULL. */
const struct tsr_hw_command *tsr_fw_queue_head(struct tsr_fw_queue *queue);
/* The same: the queue that the first command waits for. */
struct tsr_fw_queue *tsr_fw_queue_target(const struct tsr_fw_queue *queue);
/* The same: whether advancing it would get anywhere. */
bool tsr_fw_queue_can_run(struct tsr_fw_queue *queue, uint64_t now);

/* Without the lock: whether @point has finished, or never will. */
bool tsr_fw_queue_settled(const struct tsr_fw_queue *queue, uint64_t point);

/* The owner ends the first command. A cancellation overrides success. */
void tsr_fw_queue_finish(struct tsr_fw_queue *queue, struct tsr_hw_fault fault);

void tsr_fw_queue_run_timers(struct tsr_fw *fw, uint64_t now);

#endif
