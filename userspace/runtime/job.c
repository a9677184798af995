// SPDX-License-Identifier: MIT
/* Building, recording and reaping jobs, and the life of the blocks that they hold. */
#include "runtime/job.h"

#include "runtime/peers.h"

/* A block this large is worth using again before its last job has ended. */
#define SPARE_SIZE ((uint64_t)64 << 10)
#define SPARES_SEARCHED 256

/* How long to wait for one job to give memory back. It may be waiting for this very thread. */
#define MEMORY_PATIENCE_NS ((int64_t)5 * TSR_NS_PER_SECOND)

struct tsr_error *tsr_allocate(struct tsr_device *device, struct tsr_heap *heap, uint64_t size,
			       struct tsr_extent **extent)
{
	*extent = size ? tsr_heap_take(heap, size) : NULL;
	if (*extent || !size)
		return NULL;
	tsr_device_reap(device);
	*extent = tsr_heap_take(heap, size);
	if (*extent)
		return NULL;
	return tsr_heap_grow(heap, size, extent);
}

static void unlist_spare(struct tsr_block *block)
{
	if (block->spare)
		LIST_REMOVE(block, spare_link);
	block->spare = false;
}

static struct tsr_block *take_spare(struct tsr_lane *lane, uint64_t size)
{
	struct tsr_block *block;
	int searched = 0;

	LIST_FOREACH(block, &lane->spares, spare_link) {
		if (block->size == size) {
			unlist_spare(block);
			block->refs++;
			block->disowned = false;
			return block;
		}
		if (++searched == SPARES_SEARCHED)
			break;
	}
	return NULL;
}

struct tsr_error *tsr_block_create(struct tsr_device *device, struct tsr_lane *lane, uint64_t size,
				   struct tsr_block **block)
{
	struct tsr_extent *extent;

	*block = lane && size >= SPARE_SIZE ? take_spare(lane, size) : NULL;
	if (*block)
		return NULL;
	TSR_TRY(tsr_allocate(device, &device->memory, size, &extent));
	*block = tsr_stock_get(&device->blocks, sizeof(**block));
	if (!*block) {
		tsr_heap_give(&device->memory, extent);
		return tsr_error_no_memory();
	}
	**block = (struct tsr_block){ .extent = extent, .size = size, .refs = 1 };
	return NULL;
}

static void put_block(struct tsr_device *device, struct tsr_block *block)
{
	if (--block->refs)
		return;
	if (block->error)
		tsr_error_destroy(block->error);
	tsr_heap_give(&device->memory, block->extent);
	tsr_stock_put(&device->blocks, block);
}

void tsr_block_disown(struct tsr_device *device, struct tsr_block *block)
{
	if (!block)
		return;
	block->disowned = true;
	if (block->size >= SPARE_SIZE && block->only_lane) {
		LIST_INSERT_HEAD(&block->only_lane->spares, block, spare_link);
		block->spare = true;
	}
	put_block(device, block);
}

static void release_keeps(struct tsr_job *job)
{
	while (job->keeps.count) {
		struct tsr_keep *keep = &job->keeps.items[--job->keeps.count];

		keep->release(job, keep->object);
	}
}

static void drop_dependencies(struct tsr_job *job)
{
	while (job->dependencies.count)
		tsr_job_put(job->dependencies.items[--job->dependencies.count].job);
}

void tsr_job_put(struct tsr_job *job)
{
	struct tsr_device *device = job->device;

	if (--job->refs)
		return;
	/* Only a job that was never recorded still has these. */
	while (job->holds.count)
		put_block(device, job->holds.items[--job->holds.count].block);
	drop_dependencies(job);
	release_keeps(job);

	if (job->lane)
		tsr_lane_put(job->lane);
	if (job->error || job->host_error || job->profile) {
		tsr_error_destroy(job->error);
		tsr_error_destroy(job->host_error);
		free(job->profile);
		job->error = NULL;
		job->host_error = NULL;
		job->profile = NULL;
	}
	tsr_stock_put(&device->jobs, job);
}

void tsr_jobs_fini(struct tsr_device *device)
{
	while (device->jobs.first) {
		struct tsr_job *job = tsr_stock_get(&device->jobs, sizeof(*job));

		tsr_heap_give(&device->host_memory, job->table);
		free(job->commands.items);
		free(job->holds.items);
		free(job->dependencies.items);
		free(job->keeps.items);
		free(job);
	}
}

void tsr_job_spoil(struct tsr_job *job, struct tsr_error *error)
{
	if (job->error)
		tsr_error_destroy(error);
	else
		job->error = error;
}

/* One dependency of each kind on a lane is enough: the latest. */
static void depend(struct tsr_job *job, struct tsr_job *earlier, bool needs_success)
{
	for (size_t i = 0; i < job->dependencies.count; i++) {
		struct tsr_dependency *known = &job->dependencies.items[i];

		if (known->job->lane != earlier->lane)
			continue;
		if (known->job->last >= earlier->last && (known->needs_success || !needs_success))
			return;
		if (known->needs_success == needs_success) {
			earlier->refs++;
			tsr_job_put(known->job);
			known->job = earlier;
			return;
		}
	}
	if (!TSR_ARRAY_RESERVE(&job->dependencies, 1)) {
		tsr_job_spoil(job, tsr_error_no_memory());
		return;
	}
	earlier->refs++;
	job->dependencies.items[job->dependencies.count++] =
		(struct tsr_dependency){ earlier, needs_success };
}

void tsr_job_follow(struct tsr_job *job, struct tsr_job *earlier, bool needs_success)
{
	if (earlier->lane && earlier->lane == job->lane)
		return;
	if (!tsr_job_is_reached(earlier))
		depend(job, earlier, needs_success);
	else if (needs_success && !tsr_job_went_well(earlier))
		tsr_job_spoil(job, tsr_job_outcome(earlier));
}

void tsr_job_use(struct tsr_job *job, struct tsr_block *block, unsigned int access)
{
	struct tsr_hold *hold;

	if (!TSR_ARRAY_RESERVE(&job->holds, 1)) {
		tsr_job_spoil(job, tsr_error_no_memory());
		return;
	}
	block->refs++;
	job->holds.items[job->holds.count++] =
		(struct tsr_hold){ .block = block, .job = job, .access = access };
	if (access & TSR_READS) {
		if (block->writer)
			tsr_job_follow(job, block->writer, true);
		else if (block->error)
			tsr_job_spoil(job, tsr_error_clone(block->error));
	}
	if (!(access & TSR_WRITES) || (job->lane && block->only_lane == job->lane))
		return;
	/* A writer that failed may have ended before the jobs that it followed, so ask them all. */
	LIST_FOREACH(hold, &block->holds, link) {
		tsr_job_follow(job, hold->job, false);
		if (block->only_lane)
			break;
	}
}

void tsr_job_add_copy(struct tsr_job *job, struct tsr_hw_binding to, struct tsr_hw_binding from,
		      uint64_t length)
{
	struct tsr_hw_command command = { .op = TSR_HW_OP_COPY };

	if (!length)
		return;
	command.copy.src = from.buffer;
	command.copy.src_offset = from.offset;
	command.copy.dst = to.buffer;
	command.copy.dst_offset = to.offset;
	command.copy.length = length;
	tsr_job_add(job, &command);
}

static inline void append(struct tsr_lane *lane, const struct tsr_hw_command *command,
			  uint64_t deadline)
{
	struct tsr_hw_command *slot = &lane->pending.items[lane->pending.count++];

	*slot = *command;
	slot->queue = lane->queue->id;
	slot->point = ++lane->recorded;
	slot->timeout_ns = deadline;
}

static void append_wait(struct tsr_lane *lane, const struct tsr_dependency *dependency,
			uint64_t deadline)
{
	const struct tsr_job *earlier = dependency->job;
	struct tsr_hw_command command = { .op = TSR_HW_OP_WAIT };

	command.flags = dependency->needs_success ? 0 : TSR_HW_WAIT_ANY_OUTCOME;
	command.wait.queue = earlier->lane->queue->id;
	command.wait.point = earlier->last;
	append(lane, &command, deadline);

	if (tsr_lane_reached(lane, lane->gate.until)) {
		lane->gate.lane = earlier->lane;
		lane->gate.point = 0;
		lane->gate.may_fail = false;
	} else if (lane->gate.lane != earlier->lane) {
		lane->gate.lane = NULL;
	}
	lane->gate.until = lane->recorded;
	lane->gate.may_fail |= dependency->needs_success;
	if (earlier->last > lane->gate.point)
		lane->gate.point = earlier->last;
}

static void link_hold(struct tsr_hold *hold)
{
	struct tsr_block *block = hold->block;

	if (LIST_EMPTY(&block->holds))
		block->only_lane = hold->job->lane;
	else if (block->only_lane != hold->job->lane)
		block->only_lane = NULL;
	LIST_INSERT_HEAD(&block->holds, hold, link);
	if (!(hold->access & TSR_WRITES))
		return;
	block->writer = hold->job;
	block->blank = false;
	if (block->error) {
		tsr_error_destroy(block->error);
		block->error = NULL;
	}
}

/* Sends what the job waits for, so that it cannot wait for ever, and drops needless waits. */
static void settle_dependencies(struct tsr_job *job)
{
	size_t kept = 0;

	for (size_t i = 0; i < job->dependencies.count; i++) {
		struct tsr_dependency dependency = job->dependencies.items[i];
		struct tsr_lane *lane = dependency.job->lane;
		uint64_t refused;

		if (lane != job->lane)
			tsr_lane_flush(lane, dependency.job->last);
		refused = atomic_load(&lane->refused);
		if (refused && refused <= dependency.job->last)
			tsr_job_spoil(job, tsr_error_clone(lane->refusal));
		if (lane == job->lane)
			tsr_job_put(dependency.job);
		else
			job->dependencies.items[kept++] = dependency;
	}
	job->dependencies.count = kept;
}

/* On success the lane is locked. */
static inline struct tsr_error *make_room(struct tsr_job *job)
{
	struct tsr_lane *lane = job->lane;
	struct tsr_error *error;

	settle_dependencies(job);
	if (!job->commands.count)
		tsr_job_add(job, &(struct tsr_hw_command){ .op = TSR_HW_OP_NOP });
	pthread_mutex_lock(&lane->lock);
	if (!TSR_ARRAY_RESERVE(&lane->pending, job->dependencies.count + job->commands.count))
		tsr_job_spoil(job, tsr_error_no_memory());
	if (job->error) {
		pthread_mutex_unlock(&lane->lock);
		error = job->error;
		job->error = NULL;
		return error;
	}
	return NULL;
}

static inline void record(struct tsr_job *job, uint64_t deadline)
{
	struct tsr_lane *lane = job->lane;

	job->first = lane->recorded + 1;
	for (size_t i = 0; i < job->dependencies.count; i++)
		append_wait(lane, &job->dependencies.items[i], deadline);
	for (size_t i = 0; i < job->commands.count; i++)
		append(lane, &job->commands.items[i], deadline);
	job->last = lane->recorded;
	job->device->commands += job->last - job->first + 1;
	for (size_t i = 0; i < job->holds.count; i++)
		link_hold(&job->holds.items[i]);
	job->refs++;
	TAILQ_INSERT_TAIL(&lane->jobs, job, link);
	if (job->peers)
		tsr_peers_join(job);
	if (tsr_device_is_traced(job->device))
		tsr_job_trace_submitted(job);
}

struct tsr_error *tsr_job_record(struct tsr_job *job, uint64_t deadline)
{
	TSR_TRY(make_room(job));
	record(job, deadline);
	return NULL;
}

struct tsr_error *tsr_job_reserve(struct tsr_job *job)
{
	TSR_TRY(make_room(job));
	pthread_mutex_unlock(&job->lane->lock);
	return NULL;
}

void tsr_job_record_reserved(struct tsr_job *job, uint64_t deadline)
{
	pthread_mutex_lock(&job->lane->lock);
	record(job, deadline);
}

/* Why @job, which has the first failed command of its lane, failed. */
static struct tsr_error *find_cause(struct tsr_job *job, uint64_t point)
{
	const struct tsr_hw_timeline *timeline = job->lane->queue->timeline;
	struct tsr_backend *backend = job->device->backend;
	struct tsr_error *error;

	if (job->host_error)
		return tsr_error_clone(job->host_error);
	if (!__atomic_load_n(&timeline->failed, __ATOMIC_ACQUIRE))
		return tsr_backend_is_lost(backend) ? tsr_backend_lost_error(backend) :
						      tsr_error_clone(job->lane->refusal);
	if (point - job->first < job->dependencies.count) {
		const struct tsr_dependency *awaited = &job->dependencies.items[point - job->first];

		if (awaited->needs_success && tsr_job_is_reached(awaited->job) &&
		    !tsr_job_went_well(awaited->job))
			return tsr_job_outcome(awaited->job);
	}
	/* An external queue is abandoned by means of commands that are bound to fail. */
	if (job->lane->doomed && job->lane->flags & TSR_QUEUE_EXTERNAL)
		return tsr_error_create(TSR_CANCELLED, "cancelled");
	error = tsr_job_describe(job, &timeline->fault);
	if (job->peers && timeline->fault.status == job->peers->echo)
		return job->peers->explain(job->peers, error);
	return error;
}

static void note_failure(struct tsr_job *job, uint64_t point)
{
	struct tsr_lane *lane = job->lane;

	if (!lane->error) {
		lane->error = find_cause(job, point);
		job->error = tsr_error_clone(lane->error);
	} else if (tsr_error_code(lane->error) == TSR_DEVICE_LOST) {
		job->error = tsr_error_clone(lane->error);
	} else {
		job->error = tsr_error_wrap(tsr_error_clone(lane->error),
					    "earlier work of the same queue failed");
	}
}

static void unlink_hold(struct tsr_hold *hold)
{
	struct tsr_block *block = hold->block;

	LIST_REMOVE(hold, link);
	if (LIST_EMPTY(&block->holds)) {
		block->only_lane = NULL;
		unlist_spare(block);
	}
	if (block->writer == hold->job) {
		block->writer = NULL;
		if (hold->job->error)
			block->error = tsr_error_clone(hold->job->error);
	}
	put_block(hold->job->device, block);
}

void tsr_lane_reap(struct tsr_lane *lane, uint64_t point)
{
	struct tsr_job *job = TAILQ_FIRST(&lane->jobs);
	uint64_t failure;

	if (!job || job->last > point)
		return;
	failure = tsr_lane_failure(lane);
	lane->refs++;
	while (job && job->last <= point) {
		TAILQ_REMOVE(&lane->jobs, job, link);
		if (failure <= job->last)
			note_failure(job, failure);
		if (job->peers)
			tsr_peers_leave(job);
		if (tsr_device_is_traced(job->device))
			tsr_job_trace_ended(job);
		while (job->holds.count)
			unlink_hold(&job->holds.items[--job->holds.count]);
		drop_dependencies(job);
		job->reaped = true;
		if (!atomic_load_explicit(&job->host_busy, memory_order_relaxed))
			release_keeps(job);
		tsr_job_put(job);
		job = TAILQ_FIRST(&lane->jobs);
	}
	tsr_lane_put(lane);
}

void tsr_device_reap(struct tsr_device *device)
{
	struct tsr_lane *lane = LIST_FIRST(&device->lanes), *next;

	/* Reaping one lane can destroy any other that is not held. */
	if (lane)
		lane->refs++;
	for (; lane; lane = next) {
		tsr_lane_reap(lane, tsr_lane_poll(lane));
		next = LIST_NEXT(lane, link);
		if (next)
			next->refs++;
		tsr_lane_put(lane);
	}
}

struct tsr_error *tsr_job_outcome(struct tsr_job *job)
{
	struct tsr_error *error;

	job->refs++;
	if (job->lane)
		tsr_lane_reap(job->lane, job->last);
	error = tsr_error_clone(job->host_error ? job->host_error : job->error);
	tsr_job_put(job);
	return error;
}

void tsr_job_begin_host_part(struct tsr_job *job)
{
	job->has_host_part = true;
	job->refs++;
	atomic_store(&job->host_busy, true);
}

void tsr_job_end_host_part(struct tsr_job *job)
{
	struct tsr_backend *backend = job->device->backend;

	atomic_store(&job->host_busy, false);
	if (job->reaped)
		release_keeps(job);
	/* A waiter asks about the host's part only once it has seen the commands end. */
	if (tsr_job_is_reached(job))
		backend->ops->wake(backend);
	tsr_job_put(job);
}

static bool has_ended(void *job)
{
	return tsr_job_has_ended(job);
}

bool tsr_job_wait(struct tsr_job *job, uint64_t deadline)
{
	struct tsr_wait wait = { .done = has_ended, .arg = job, .deadline = deadline };

	if (!tsr_job_is_reached(job) && !tsr_lane_wait(job->lane, job->last, deadline))
		return false;
	return !job->has_host_part || tsr_backend_sleep(job->device->backend, &wait);
}

/* The bytes that are freed once this job, and others before it, have ended. */
static uint64_t bytes_freed_by(const struct tsr_job *job)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < job->holds.count; i++) {
		const struct tsr_hold *hold = &job->holds.items[i];

		if (hold->block->disowned && hold == LIST_FIRST(&hold->block->holds))
			bytes += hold->block->size;
	}
	return bytes;
}

bool tsr_await_memory(struct tsr_device *device)
{
	uint64_t wanted = device->memory.refused, coming = 0;
	struct tsr_job *job, *soonest = NULL;
	struct tsr_lane *lane;
	bool ended;

	device->memory.refused = 0;
	LIST_FOREACH(lane, &device->lanes, link) {
		TAILQ_FOREACH(job, &lane->jobs, link) {
			uint64_t bytes = lane->flags & TSR_QUEUE_EXTERNAL ? 0 : bytes_freed_by(job);

			coming += bytes;
			if (bytes && !soonest)
				soonest = job;
		}
	}
	if (!wanted || !soonest || wanted > device->memory.limit - device->memory.used + coming)
		return false;
	soonest->refs++;
	tsr_device_unlock(device);
	ended = tsr_lane_wait(soonest->lane, soonest->last, tsr_deadline(MEMORY_PATIENCE_NS));
	tsr_device_lock(device);
	tsr_job_put(soonest);
	return ended;
}
