/* SPDX-License-Identifier: MIT */
/* The state of the whole device, its lock, and the completions that wait to be collected. */
#ifndef TSR_CORE_DEVICE_H
#define TSR_CORE_DEVICE_H

#include <stdatomic.h>

#include "core/account.h"
#include "core/firmware.h"
#include "core/share.h"

#define TSR_FW_OWN_LINE __attribute__((aligned(TSR_FW_CACHE_LINE)))

/*
 * A completion to be. Each is allocated with the request, queue or context that it speaks of, so
 * posting one cannot fail, and a host that is slow to collect costs no memory.
 */
struct tsr_fw_notice {
	struct tsr_list link;
	bool released;
	struct tsr_hw_completion completion;
};

struct tsr_fw_user {
	struct tsr_fw_share share;
	struct tsr_fw_account account;
};

struct tsr_fw {
	struct tsr_fw_port *port;
	/* By number. Written under the lock; submission reads it without. */
	struct tsr_fw_queue *_Atomic *queues;

	/* Idle threads spin on these. */
	atomic_uint offers TSR_FW_OWN_LINE; /* queues that are ready, or have unclaimed slices */
	_Atomic uint64_t next_timer;
	atomic_bool has_notices;

	/* The port's lock protects the rest, and all that it leads to unless that says otherwise. */
	struct tsr_fw_share root TSR_FW_OWN_LINE;
	struct tsr_fw_user *users;
	struct tsr_fw_context **contexts;
	struct tsr_list timers; /* blocked queues with a time to be looked at again */
	struct tsr_list ending; /* active queues whose commands have only to fail */
	struct tsr_list notices;
	/* What to tell the port once the lock is dropped. */
	uint32_t wakes;
	bool signal;

	struct tsr_fw_account own, all_users;
};

/* Charges no user, so it is for what is small and few. See tsr_fw_context_alloc(). */
static inline void *tsr_fw_alloc(struct tsr_fw *fw, size_t size)
{
	return fw->own.heap.alloc(&fw->own.heap, size);
}

/* Accepts NULL. */
static inline void tsr_fw_free(struct tsr_fw *fw, void *memory)
{
	if (memory)
		fw->own.heap.free(&fw->own.heap, memory);
}

static inline uint64_t tsr_fw_now(struct tsr_fw *fw)
{
	return fw->port->now(fw->port);
}

static inline void tsr_fw_lock(struct tsr_fw *fw)
{
	fw->port->lock(fw->port);
}

void tsr_fw_unlock(struct tsr_fw *fw);

/* Under the lock. A notice that is already waiting keeps its place. */
void tsr_fw_post(struct tsr_fw *fw, struct tsr_fw_notice *notice);

/* A notice that is freed when both its owner and the collector are done with it; or NULL. */
struct tsr_fw_notice *tsr_fw_notice_create(struct tsr_fw *fw, uint8_t type);

/* Under the lock: its owner is done with it. Accepts NULL. */
void tsr_fw_notice_release(struct tsr_fw *fw, struct tsr_fw_notice *notice);

/* Under the lock: posts and releases the reply to a request, which is NULL if it had no tag. */
void tsr_fw_reply(struct tsr_fw *fw, struct tsr_fw_notice *reply, struct tsr_hw_fault outcome);

static inline struct tsr_hw_fault tsr_fw_fault(uint32_t status, uint64_t detail)
{
	return (struct tsr_hw_fault){ .status = status, .where = TSR_HW_NOWHERE, .detail = detail };
}

#define TSR_FW_OK tsr_fw_fault(TSR_HW_OK, 0)

/* Returns from the calling function if @call gives a fault. */
#define TSR_FW_TRY(call)                                 \
	do {                                             \
		struct tsr_hw_fault try_fault_ = (call); \
		if (try_fault_.status)                   \
			return try_fault_;               \
	} while (0)

#endif
