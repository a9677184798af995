/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A context: what one open file is to the card. */
#ifndef TESSERA_CONTEXT_H
#define TESSERA_CONTEXT_H

#include <linux/kref.h>
#include <linux/sched.h>
#include <linux/wait.h>
#include <linux/xarray.h>

#include "tessera_link.h"

/**
 * struct tessera_context - One open file.
 * @ref: Held by the file, and by each queue, binding and program until the card lets go of it.
 * @tdev: The card.
 * @user: Who pays.
 * @number: Its name on the card.
 * @pid: The process that opened it, for core dumps.
 * @comm: That process's name at the time.
 * @error: Zero, or why it is lost. Changes under &tessera_device.lock, as do the next eight.
 * @events: The event count.
 * @status: A page that shows userspace @events and @error.
 * @waiters: Threads that wait for either to change.
 * @kick: Sends TSR_HW_OP_KICK. One that waits in the backlog stands for any number.
 * @releases: Each &struct tessera_release that the card has not answered.
 * @last_queue: NULL, or the queue last submitted to, which saves most commands a look-up.
 * @last_queue_id: Its id.
 * @busy_ns: The most busy time that the card has reported.
 * @queues: Each &struct tessera_queue by id. An entry is valid while &tessera_device.lock is held.
 * @next_queue_id: Makes queue ids go round, so that a stale one names nothing.
 * @programs: Each loaded program by id.
 * @buffer_slots: Allocates slots in the card's table of buffers.
 * @program_slots: Likewise for programs.
 * @generation: The upper half of the newest buffer or program id.
 */
struct tessera_context {
	struct kref ref;
	struct tessera_device *tdev;
	struct tessera_user *user;
	u16 number;
	pid_t pid;
	char comm[TASK_COMM_LEN];

	int error;
	u64 events;
	struct drm_tessera_status *status;
	wait_queue_head_t waiters;
	struct tessera_sender kick;
	struct list_head releases;
	struct tessera_queue *last_queue;
	u32 last_queue_id;
	u64 busy_ns;

	struct xarray queues;
	u32 next_queue_id;
	struct xarray programs;
	struct ida buffer_slots;
	struct ida program_slots;
	atomic_t generation;
};

struct tessera_context *tessera_context_create(struct tessera_device *tdev);
void tessera_context_put(struct tessera_context *ctx);
int tessera_context_new_id(struct tessera_context *ctx, struct ida *slots, u32 *id);
u64 tessera_context_busy_ns(struct tessera_context *ctx);
int tessera_context_mmap_status(struct tessera_context *ctx, struct vm_area_struct *vma);

/* These need &tessera_device.lock. */
void tessera_context_account(struct tessera_context *ctx);
void tessera_context_notify(struct tessera_context *ctx);
void tessera_context_lose(struct tessera_context *ctx, int error);

static inline struct tessera_context *tessera_context_get(struct tessera_context *ctx)
{
	kref_get(&ctx->ref);
	return ctx;
}

static inline void tessera_context_free_id(struct ida *slots, u32 id)
{
	ida_free(slots, id & TSR_HW_ID_SLOT_MASK);
}

#endif
