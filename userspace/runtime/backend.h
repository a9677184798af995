/* SPDX-License-Identifier: MIT */
/* What the runtime asks of a device. The embedded device and a card each supply one table. */
#ifndef TSR_RUNTIME_BACKEND_H
#define TSR_RUNTIME_BACKEND_H

#include <sched.h>
#include <stdatomic.h>

#include <tessera/hw.h>
#include <tessera/queue.h>

#include "error/error.h"
#include "runtime/clock.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Tessera needs a little-endian host"
#endif

/* The most unfinished commands of one queue. */
#define TSR_QUEUE_DEPTH 1024

/* A buffer in the device's own sense: memory that commands can name. */
struct tsr_region {
	uint32_t id;
	uint32_t handle; /* the back end's own */
	uint64_t size;
	char *data; /* NULL for the memory of a card */
	bool on_device;
	bool borrowed; /* @data is the caller's */
};

struct tsr_backend_queue {
	uint32_t id; /* as TSR_HW_OP_WAIT names it */
	const struct tsr_hw_timeline *timeline;
};

/* What follows the timeline of a queue whose back end is timed. */
#define TSR_TIMES_SIZE (TSR_QUEUE_DEPTH * sizeof(struct tsr_hw_times))

struct tsr_point {
	struct tsr_backend_queue *queue;
	uint64_t value;
};

/* @done may turn true only when a command ends, when a channel signals, or with a wake. */
struct tsr_wait {
	bool (*done)(void *arg); /* quick, and takes no lock */
	void *arg;
	const struct tsr_point *only; /* if not NULL, nothing but this point matters */
	uint64_t deadline;
	bool work; /* the thread may compute meanwhile */
};

struct tsr_backend {
	const struct tsr_backend_ops *ops;
	struct tsr_device_info info;
	uint64_t spin_ns; /* how long to poll before calling wait() */
	bool borrows_threads; /* wait() has work for a thread that offers, and does the polling */
	bool timed; /* queues made from now on are; see TSR_HW_QUEUE_TIMED */
	const uint32_t *lost; /* turns non-zero, for good, when the device stops answering */
	const void *firmware; /* the same for embedded devices that are contexts of one; or NULL */
	_Atomic uint64_t submit_calls;
};

struct tsr_embedded_hook;

/*
 * The caller serialises all that create or destroy something, except pin_region(), and submit()
 * for each queue. Those after the blank line are NULL where a device has no such thing.
 */
struct tsr_backend_ops {
	void (*close)(struct tsr_backend *backend);
	/* The caller sets size and on_device. Host memory is zeroed. */
	struct tsr_error *(*create_region)(struct tsr_backend *backend, struct tsr_region *region);
	/* The caller sets data and size. */
	struct tsr_error *(*pin_region)(struct tsr_backend *backend, struct tsr_region *region);
	struct tsr_error *(*import_region)(struct tsr_backend *backend, int fd,
					   struct tsr_region *region);
	void (*destroy_region)(struct tsr_backend *backend, struct tsr_region *region);
	struct tsr_error *(*create_queue)(struct tsr_backend *backend,
					  const struct tsr_queue_options *options,
					  struct tsr_backend_queue **queue);
	void (*destroy_queue)(struct tsr_backend *backend, struct tsr_backend_queue *queue);
	/* A refusal is in @fault, with no error. Otherwise its detail is the workspace's size. */
	struct tsr_error *(*load)(struct tsr_backend *backend, const struct tsr_region *region,
				  uint64_t offset, uint64_t length, uint32_t *id,
				  struct tsr_hw_fault *fault);
	void (*unload)(struct tsr_backend *backend, uint32_t id);
	/*
	 * Each command's timeout_ns is a deadline or zero, and submit() may overwrite them. It sets
	 * @count to the number that the device took. With @run_here it may run the last one itself.
	 */
	struct tsr_error *(*submit)(struct tsr_backend *backend, struct tsr_backend_queue *queue,
				    struct tsr_hw_command *commands, size_t *count, bool run_here);
	void (*cancel)(struct tsr_backend *backend, struct tsr_point from);
	/* Sleeps once. It may return with neither @done true nor the deadline passed. */
	void (*wait)(struct tsr_backend *backend, const struct tsr_wait *wait);
	void (*wake)(struct tsr_backend *backend);
	void (*kick)(struct tsr_backend *backend);

	/* Gives an id to a region that is borrowed or imported, and so has none yet. */
	struct tsr_error *(*bind_region)(struct tsr_backend *backend, struct tsr_region *region);
	void (*set_hook)(struct tsr_hw_command *command, const struct tsr_embedded_hook *hook);
	struct tsr_error *(*export_region)(struct tsr_backend *backend,
					   const struct tsr_region *region, int *fd);
	struct tsr_error *(*reset)(struct tsr_backend *backend);
	void (*fill_sqe)(struct tsr_backend *backend, const struct tsr_hw_command *command,
			 struct io_uring_sqe *sqe);
	/* Fails all up to @last of an external queue, whether or not the caller has issued it. */
	void (*abandon)(struct tsr_backend *backend, struct tsr_point last);
	/* Makes a command that signals, or waits for, a point of a syncobj. */
	struct tsr_error *(*open_fence)(struct tsr_backend *backend, int fd, uint64_t value,
					bool signal, struct tsr_hw_command *command);
	void (*close_fence)(struct tsr_backend *backend, const struct tsr_hw_command *command);
};

static inline bool tsr_backend_is_lost(const struct tsr_backend *backend)
{
	return __atomic_load_n(backend->lost, __ATOMIC_ACQUIRE);
}

/* Polls for a short while. Returns whether wait->done came true. */
bool tsr_backend_spin(const struct tsr_backend *backend, const struct tsr_wait *wait);

/* Lets @ns pass, or the spin time if that is less, and touches no memory that the device does. */
void tsr_backend_pause(const struct tsr_backend *backend, uint64_t ns);

/* Returns whether wait->done came true before the deadline. */
bool tsr_backend_sleep(struct tsr_backend *backend, const struct tsr_wait *wait);

struct tsr_error *tsr_backend_lost_error(const struct tsr_backend *backend) TSR_NONNULL_RESULT;

/* Sets the data and size of a region to a shared mapping of all of a dma-buf. */
struct tsr_error *tsr_region_map_dmabuf(struct tsr_region *region, int fd);

/* What a status means, for a caller that knows no more about the command. */
struct tsr_error *tsr_fault_error(const struct tsr_hw_fault *fault) TSR_NONNULL_RESULT;

#endif
