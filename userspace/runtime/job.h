/* SPDX-License-Identifier: MIT */
/*
 * Jobs and blocks. A job is the commands of one launch or copy, with all that they hold until they
 * end. A block is the memory of a buffer, and knows the jobs that use it, from which a new job
 * learns what it must wait for. Everything here needs the device's lock unless it says otherwise.
 */
#ifndef TSR_RUNTIME_JOB_H
#define TSR_RUNTIME_JOB_H

#include "runtime/job_trace.h"
#include "runtime/lane.h"

enum tsr_access {
	TSR_READS = 1 << 0, /* it needs what is there, and fails if that is missing */
	TSR_WRITES = 1 << 1,
};

struct tsr_hold {
	struct tsr_block *block;
	struct tsr_job *job;
	unsigned int access;
	LIST_ENTRY(tsr_hold) link;
};

struct tsr_block {
	struct tsr_extent *extent; /* NULL if it is empty */
	uint64_t size;
	size_t refs;
	LIST_HEAD(, tsr_hold) holds; /* the latest first */
	struct tsr_lane *only_lane; /* of all its holds, if there are any and they have one */
	struct tsr_job *writer; /* the latest, until that is reaped */
	struct tsr_error *error; /* of the latest writer, once it is */
	bool blank; /* it stands for zeros, but has not been filled */
	bool disowned; /* it is freed when its jobs end */
	bool spare;
	LIST_ENTRY(tsr_block) spare_link;
	uint64_t stamp;
	size_t stamp_count; /* how many arguments of that launch it is */
};

struct tsr_dependency {
	struct tsr_job *job;
	bool needs_success;
};

typedef void tsr_release_fn(struct tsr_job *job, void *object);

struct tsr_keep {
	tsr_release_fn *release;
	void *object;
};

struct tsr_event {
	struct tsr_job *job;
	struct tsr_event_signal *signal; /* its descriptor, if it has been asked for */
};

struct tsr_job {
	struct tsr_event event; /* the submitter's */
	struct tsr_device *device;
	size_t refs;

	/* Fixed once it is recorded, and then read with no lock. With no lane it ended at birth. */
	struct tsr_lane *lane;
	uint64_t first, last; /* its points */
	bool has_host_part; /* or at the latest when its submitter gets the event */

	TAILQ_ENTRY(tsr_job) link;
	bool reaped;
	bool unwanted; /* it is to be cancelled once that harms no other copy */
	atomic_bool host_busy; /* a thread of ours is still serving it */
	struct tsr_error *error; /* while it is built, why it cannot be; once reaped, its outcome */
	_Atomic(struct tsr_error *) host_error; /* set once, and comes before any other */
	struct tsr_error *(*describe)(const struct tsr_job *job, const struct tsr_hw_fault *fault);
	void *subject; /* for @describe */
	struct tsr_peers *peers; /* or NULL; they last until it is reaped */
	TAILQ_ENTRY(tsr_job) peer_link;
	void *profile; /* passed to free() with the job */
	struct tsr_job_trace trace;

	/* These outlive it, for the next job in the same memory. */
	struct tsr_extent *table;
	TSR_ARRAY(struct tsr_hw_command) commands;
	TSR_ARRAY(struct tsr_hold) holds;
	TSR_ARRAY(struct tsr_dependency) dependencies;
	TSR_ARRAY(struct tsr_keep) keeps;
};

/* Takes memory from a heap of @device, and reaps before it lets the heap grow. */
struct tsr_error *tsr_allocate(struct tsr_device *device, struct tsr_heap *heap, uint64_t size,
			       struct tsr_extent **extent);

/*
 * After device memory has run out: if work in flight is about to free enough, drops the lock to
 * wait for some of it. Returns whether to try again.
 */
bool tsr_await_memory(struct tsr_device *device);

/* With a @lane, the block is for that lane to write first, and may still be in use there. */
struct tsr_error *tsr_block_create(struct tsr_device *device, struct tsr_lane *lane, uint64_t size,
				   struct tsr_block **block);

/* Drops the reference of a block's owner, after which no new job reads it. Accepts NULL. */
void tsr_block_disown(struct tsr_device *device, struct tsr_block *block);

static inline struct tsr_hw_binding tsr_extent_binding(const struct tsr_extent *extent)
{
	if (!extent)
		return (struct tsr_hw_binding){ 0 };
	return (struct tsr_hw_binding){ .buffer = extent->region->id,
					.offset = extent->offset,
					.length = extent->size };
}

/* Returns NULL for want of memory. */
static inline struct tsr_job *tsr_job_create(struct tsr_device *device)
{
	struct tsr_job *job = tsr_stock_get(&device->jobs, sizeof(*job));

	if (!job)
		return NULL;
	job->event = (struct tsr_event){ .job = job };
	job->device = device;
	job->refs = 1;
	job->lane = NULL;
	job->first = 0;
	job->last = 0;
	job->has_host_part = false;
	job->reaped = false;
	job->unwanted = false;
	job->describe = NULL;
	job->peers = NULL;
	job->trace.name = NULL;
	job->commands.count = 0;
	return job;
}

void tsr_job_put(struct tsr_job *job);

/* These build a job. They leave their first failure in job->error. */
void tsr_job_spoil(struct tsr_job *job, struct tsr_error *error);
static inline void tsr_job_set_lane(struct tsr_job *job, struct tsr_lane *lane)
{
	job->lane = lane;
	lane->refs++;
}

void tsr_job_use(struct tsr_job *job, struct tsr_block *block, unsigned int access);
void tsr_job_follow(struct tsr_job *job, struct tsr_job *earlier, bool needs_success);

static inline void tsr_job_add(struct tsr_job *job, const struct tsr_hw_command *command)
{
	if (TSR_ARRAY_RESERVE(&job->commands, 1))
		job->commands.items[job->commands.count++] = *command;
	else
		tsr_job_spoil(job, tsr_error_no_memory());
}

void tsr_job_add_copy(struct tsr_job *job, struct tsr_hw_binding to, struct tsr_hw_binding from,
		      uint64_t length);

/* How a trace shows the job. The strings must last until it is reaped. */
static inline void tsr_job_label(struct tsr_job *job, const char *category, const char *name,
				 uint64_t bytes)
{
	job->trace.category = category;
	job->trace.name = name;
	job->trace.bytes = bytes;
}

/* Has @release called once the job needs @object no more: at once, if this returns false. */
static inline bool tsr_job_keep(struct tsr_job *job, tsr_release_fn *release, void *object)
{
	if (!TSR_ARRAY_RESERVE(&job->keeps, 1)) {
		tsr_job_spoil(job, tsr_error_no_memory());
		release(job, object);
		return false;
	}
	job->keeps.items[job->keeps.count++] = (struct tsr_keep){ release, object };
	return true;
}

/* Appends a job to its lane's pending commands, and on success returns with the lane locked. */
struct tsr_error *tsr_job_record(struct tsr_job *job, uint64_t deadline);

/* The same in two steps, of which the second cannot fail if the device has stayed locked. */
struct tsr_error *tsr_job_reserve(struct tsr_job *job);
void tsr_job_record_reserved(struct tsr_job *job, uint64_t deadline);

/* Lets go of what finished jobs hold, as far as @point, which has been reached. */
void tsr_lane_reap(struct tsr_lane *lane, uint64_t point);
void tsr_device_reap(struct tsr_device *device);

/* A copy of the outcome of a job whose commands have ended. */
struct tsr_error *tsr_job_outcome(struct tsr_job *job);

/* Between these a thread of ours serves the job, and has a reference to it. */
void tsr_job_begin_host_part(struct tsr_job *job);
void tsr_job_end_host_part(struct tsr_job *job);

/* The rest need no lock. This one speaks of the commands alone. */
static inline bool tsr_job_is_reached(const struct tsr_job *job)
{
	return !job->lane || tsr_lane_reached(job->lane, job->last);
}

static inline bool tsr_job_has_ended(const struct tsr_job *job)
{
	return tsr_job_is_reached(job) && !atomic_load(&job->host_busy);
}

/* Whether the commands of a job, which have ended, did so well. */
static inline bool tsr_job_went_well(const struct tsr_job *job)
{
	return job->lane ? tsr_lane_failure(job->lane) > job->last : !job->error;
}

/* The error for a @fault of a job that has not been reaped. */
static inline struct tsr_error *tsr_job_describe(const struct tsr_job *job,
						 const struct tsr_hw_fault *fault)
{
	const struct tsr_error *host_error = job->host_error;

	if (host_error)
		return tsr_error_clone(host_error);
	return job->describe ? job->describe(job, fault) : tsr_fault_error(fault);
}

/* Returns whether the job ended before the deadline. The device's lock must not be held. */
bool tsr_job_wait(struct tsr_job *job, uint64_t deadline);

/* Frees the jobs that the device keeps for reuse. */
void tsr_jobs_fini(struct tsr_device *device);

#endif
