/* SPDX-License-Identifier: MIT */
/* An open device: the state that all of its objects share, and the lock over it. */
#ifndef TSR_RUNTIME_DEVICE_H
#define TSR_RUNTIME_DEVICE_H

#include "runtime/heap.h"
#include "runtime/thread.h"
#include "trace/trace.h"

struct tsr_recorder;
struct tsr_service;

struct tsr_device {
	struct tsr_backend *backend;
	unsigned int forks; /* tsr_forks when it was opened */
	cpu_set_t cpus;
	struct tsr_queue *queue; /* the default one */
	atomic_bool meshed; /* it has been in a mesh */
	void (*destroy)(struct tsr_device *device);

	/*
	 * Protects what follows, and the bookkeeping of every object of the device, so that work on
	 * any buffers and queues has one order. It is taken before a lane's lock, and is never held
	 * while waiting for work or calling the user.
	 */
	pthread_mutex_t lock;
	size_t users; /* objects that the caller has yet to destroy, this one included */
	uint64_t commands, staged_bytes;
	uint64_t past_traffic[2]; /* through links that are gone, by enum tsr_side */
	uint64_t stamp; /* a new value marks the objects of one launch */
	struct tsr_heap memory, host_memory;
	struct tsr_stock buffers, blocks, jobs;
	LIST_HEAD(, tsr_lane) lanes, copy_lanes;
	LIST_HEAD(, tsr_memory) registered;
	LIST_HEAD(, tsr_link_end) link_ends;
	LIST_HEAD(, tsr_converter) converters;
	struct tsr_service *watcher; /* for tasks that never block */
	struct tsr_service *notifier; /* for the caller's callbacks */
	size_t host_threads; /* that serve sends and recvs */
	pthread_cond_t host_threads_ended;
	struct tsr_recorder *recorder;
	uint64_t clock_offset; /* add it to a time of the device's to get the host's */
};

static inline bool tsr_device_is_traced(const struct tsr_device *device)
{
	return tsr_tracing() && device->backend->timed;
}

/* In the child of a fork() no lock can be trusted and no thread exists, so nothing is touched. */
static inline bool tsr_device_is_inherited(const struct tsr_device *device)
{
	return device->forks != tsr_forks;
}

struct tsr_error *tsr_inherited_error(void) TSR_NONNULL_RESULT;

static inline struct tsr_error *tsr_device_check(const struct tsr_device *device)
{
	return tsr_device_is_inherited(device) ? tsr_inherited_error() : NULL;
}

/* An error for an object, named by @what, that belongs to another device. */
struct tsr_error *tsr_foreign_error(const char *what) TSR_NONNULL_RESULT;

struct tsr_error *tsr_needs_card_error(const struct tsr_device *device,
				       const char *what) TSR_NONNULL_RESULT;

/* For the flags of the options struct called @name. */
static inline struct tsr_error *tsr_check_flags(uint64_t flags, uint64_t known, const char *name)
{
	if (!(flags & ~known))
		return NULL;
	return tsr_error_create(TSR_UNSUPPORTED,
				"%s.flags has %#llx, which means nothing there to this libtessera",
				name, (unsigned long long)(flags & ~known));
}

static inline void tsr_device_lock(struct tsr_device *device)
{
	pthread_mutex_lock(&device->lock);
}

static inline void tsr_device_unlock(struct tsr_device *device)
{
	pthread_mutex_unlock(&device->lock);
}

/* Unlocks, with one user fewer. The last takes the device with it. */
void tsr_device_leave(struct tsr_device *device);

#endif
