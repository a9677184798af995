// SPDX-License-Identifier: MIT
/* Feeds: a channel that holds a whole number of items, so that no item wraps. */
#include "runtime/feed.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "layout/copy.h"
#include "runtime/channel.h"
#include "runtime/service.h"

#define SMALL_RING_SIZE ((uint64_t)256 << 10)
#define LARGE_RING_SIZE ((uint64_t)256 << 20)
#define USUAL_DEPTH 4

/* A tensor this large would only push the program's own data out of the cache. */
#define STREAM_SIZE ((uint64_t)512 << 10)

/*
 * Watching a full ring takes the reader's cache line away at every item. So where many items are
 * waiting, the writer looks away for a while, and then fills the room in one burst.
 */
#define DEEP_RING 256 /* items */
#define LOOK_AWAY_NS 10000

/* The bits of a feed's state. The thread that sets BUSY has its turn to move the channel. */
#define BUSY 1u
#define CONTENDED 2u
#define CLOSED 4u

/* What a thread, or a descriptor, waits for. */
struct outlook {
	struct tsr_feed *feed;
	uint64_t goal;
	uint64_t launches; /* as many as there had been */
	struct tsr_job *launch; /* held, if its end matters */
};

struct tsr_feed {
	struct tsr_device *device;
	struct tsr_program *program;
	const struct tsr_program_channel *item;
	struct tsr_channel *channel;
	bool persistent;
	atomic_uint state;
	_Atomic uint64_t launches;

	/* Under the device's lock. */
	size_t refs;
	struct tsr_job *launch; /* the latest */
	int fd;
	bool watched; /* @task is with the device's watcher, which will make @fd readable */
	struct tsr_task task;
	struct outlook outlook;

	uint64_t plain_sizes[]; /* the bytes of each tensor that is row-major, or else 0 */
};

static const char *name_of(const struct tsr_feed *feed)
{
	return feed->channel->to_host ? "outfeed" : "infeed";
}

static struct tsr_error *find_item(const struct tsr_program *program, enum tsr_direction direction,
				   size_t index, const struct tsr_program_channel **item)
{
	enum tsr_channel_kind kind =
		direction == TSR_INFEED ? TSR_CHANNEL_INFEED : TSR_CHANNEL_OUTFEED;
	const char *name = direction == TSR_INFEED ? "infeed" : "outfeed";
	size_t count = 0;

	if (direction != TSR_INFEED && direction != TSR_OUTFEED)
		return tsr_error_create(
			TSR_INVALID, "the direction is %d: use an enum tsr_direction", direction);
	for (size_t i = 0; i < program->info.channel_count; i++) {
		*item = &program->channels[i];
		if ((*item)->info.kind == kind && count++ == index)
			return NULL;
	}
	if (!count)
		return tsr_error_create(TSR_NOT_FOUND, "%s has no %s", program->info.name, name);
	return tsr_error_create(TSR_NOT_FOUND, "%s has no %s of index %zu: it has %zu",
				program->info.name, name, index, count);
}

static uint64_t default_depth(uint64_t item_size)
{
	if (item_size * USUAL_DEPTH < SMALL_RING_SIZE)
		return SMALL_RING_SIZE / item_size;
	if (item_size * USUAL_DEPTH <= LARGE_RING_SIZE)
		return USUAL_DEPTH;
	return item_size < LARGE_RING_SIZE ? LARGE_RING_SIZE / item_size : 1;
}

struct tsr_error *tsr_feed_create(struct tsr_executable *executable, enum tsr_direction direction,
				  const struct tsr_feed_options *caller_options,
				  struct tsr_feed **new_feed)
{
	struct tsr_device *device = executable->device;
	const struct tsr_program_channel *item;
	struct tsr_feed_options options;
	struct tsr_error *error;
	struct tsr_feed *feed;
	uint64_t depth;

	TSR_TRY(tsr_device_check(device));
	TSR_TRY(tsr_options_copy(&options, sizeof(options), caller_options, "tsr_feed_options"));
	TSR_TRY(tsr_check_flags(options.flags, TSR_FEED_PERSISTENT, "tsr_feed_options"));
	TSR_TRY(find_item(executable->program, direction, options.index, &item));
	depth = options.depth ? options.depth : default_depth(item->item_size);
	if (depth > TSR_MAX_SHAPE_SIZE / item->item_size)
		return tsr_error_create(TSR_LIMIT,
					"no feed holds %llu items of %s: lower its depth",
					(unsigned long long)depth, TSR_SIZE_TEXT(item->item_size));
	feed = calloc(1, sizeof(*feed) + item->info.tensor_count * sizeof(feed->plain_sizes[0]));
	if (!feed)
		return tsr_error_no_memory();
	tsr_device_lock(device);
	error = tsr_channel_create(device, depth * item->item_size, direction == TSR_OUTFEED,
				   &feed->channel);
	if (!error)
		device->users++;
	tsr_device_unlock(device);
	if (error) {
		free(feed);
		return tsr_error_wrap(error, "cannot create a feed");
	}
	feed->device = device;
	feed->program = tsr_program_retain(executable->program);
	feed->item = item;
	feed->persistent = options.flags & TSR_FEED_PERSISTENT;
	feed->refs = 1;
	feed->fd = -1;
	for (size_t i = 0; i < item->info.tensor_count; i++) {
		if (tsr_shape_is_row_major(item->info.shapes[i]))
			feed->plain_sizes[i] = tsr_shape_size(item->info.shapes[i]);
	}
	*new_feed = feed;
	return NULL;
}

static void put(struct tsr_feed *feed)
{
	if (--feed->refs)
		return;
	if (feed->launch)
		tsr_job_put(feed->launch);
	tsr_channel_put(feed->channel);
	tsr_program_release(feed->program);
	free(feed);
}

void tsr_feed_retain(struct tsr_feed *feed)
{
	tsr_device_lock(feed->device);
	feed->refs++;
	feed->device->users++;
	tsr_device_unlock(feed->device);
}

void tsr_feed_drop(struct tsr_feed *feed)
{
	struct tsr_device *device = feed->device;

	tsr_device_lock(device);
	put(feed);
	tsr_device_leave(device);
}

void tsr_feed_destroy(struct tsr_feed *feed)
{
	struct tsr_device *device;

	if (!feed || tsr_device_is_inherited(feed->device))
		return;
	device = feed->device;
	tsr_feed_close(feed);
	tsr_device_lock(device);
	if (feed->fd >= 0)
		close(feed->fd);
	feed->fd = -1;
	put(feed);
	tsr_device_leave(device);
}

struct tsr_device *tsr_feed_device(const struct tsr_feed *feed)
{
	return feed->device;
}

const struct tsr_channel_info *tsr_feed_info(const struct tsr_feed *feed)
{
	return &feed->item->info;
}

size_t tsr_feed_tensor_count(const struct tsr_feed *feed)
{
	return feed->item->info.tensor_count;
}

const struct tsr_shape *tsr_feed_shape(const struct tsr_feed *feed, size_t index)
{
	return index < tsr_feed_tensor_count(feed) ? feed->item->info.shapes[index] : NULL;
}

bool tsr_feed_suits(const struct tsr_feed *feed, const struct tsr_program_channel *wanted)
{
	const struct tsr_channel_info *ours = &feed->item->info;

	if (feed->item == wanted)
		return true;
	if (ours->kind != wanted->info.kind || ours->tensor_count != wanted->info.tensor_count)
		return false;
	for (size_t i = 0; i < ours->tensor_count; i++) {
		if (!tsr_shape_equal(ours->shapes[i], wanted->info.shapes[i]))
			return false;
	}
	return true;
}

struct tsr_error *tsr_feed_bind(struct tsr_feed *feed, struct tsr_job *job,
				struct tsr_hw_binding *binding)
{
	struct tsr_job *earlier = feed->launch;

	if (feed->device != job->device)
		return tsr_foreign_error("the feed");
	if (earlier && tsr_job_is_reached(earlier) && !tsr_job_went_well(earlier)) {
		tsr_device_reap(feed->device);
		if (feed->channel->refs > 1)
			return tsr_error_create(
				TSR_INVALID,
				"the %s's last launch has failed, and one is still using it: wait for that",
				name_of(feed));
		tsr_channel_repair(feed->channel, feed->item->item_size);
	} else if (earlier) {
		tsr_job_follow(job, earlier, true);
	}
	tsr_job_keep_channel(job, feed->channel);
	*binding = tsr_channel_binding(feed->channel);
	return NULL;
}

void tsr_feed_attach(struct tsr_feed *feed, struct tsr_job *job)
{
	struct tsr_backend *backend = feed->device->backend;

	job->refs++;
	if (feed->launch)
		tsr_job_put(feed->launch);
	feed->launch = job;
	atomic_fetch_add(&feed->launches, 1);
	if (feed->watched || atomic_load(&feed->state) & BUSY)
		backend->ops->wake(backend);
}

static void wake_contenders(struct tsr_feed *feed)
{
	syscall(SYS_futex, &feed->state, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

/* If a thread has its turn, the channel is closed after its item, by end_turn(). */
void tsr_feed_close(struct tsr_feed *feed)
{
	struct tsr_backend *backend = feed->device->backend;
	unsigned int state;

	if (tsr_device_is_inherited(feed->device))
		return;
	state = atomic_fetch_or(&feed->state, CLOSED);
	if (state & CLOSED)
		return;
	if (!(state & BUSY))
		tsr_channel_close(feed->channel);
	if (state & CONTENDED)
		wake_contenders(feed);
	backend->ops->wake(backend);
}

static struct tsr_error *closed_error(const struct tsr_feed *feed)
{
	return tsr_error_create(TSR_END_OF_STREAM, "the %s has been closed", name_of(feed));
}

static struct tsr_error *timeout_error(const struct tsr_feed *feed)
{
	return tsr_error_create(TSR_TIMED_OUT, "the %s is still %s", name_of(feed),
				feed->channel->to_host ? "empty" : "full");
}

static struct tsr_error *contend_for_turn(struct tsr_feed *feed, uint64_t deadline)
{
	struct timespec until = tsr_deadline_timespec(deadline);

	for (;;) {
		unsigned int state = atomic_load(&feed->state);

		if (state & CLOSED)
			return closed_error(feed);
		if (!state && atomic_compare_exchange_strong(&feed->state, &state, BUSY))
			return NULL;
		if (state != BUSY && state != (BUSY | CONTENDED))
			continue;
		if (tsr_deadline_passed(deadline))
			return tsr_error_create(TSR_TIMED_OUT,
						"another call still has its turn at the %s",
						name_of(feed));
		if (atomic_compare_exchange_strong(&feed->state, &state, BUSY | CONTENDED))
			syscall(SYS_futex, &feed->state, FUTEX_WAIT_BITSET_PRIVATE,
				BUSY | CONTENDED, deadline == TSR_NEVER ? NULL : &until, NULL,
				FUTEX_BITSET_MATCH_ANY);
	}
}

static void end_turn(struct tsr_feed *feed)
{
	unsigned int state = BUSY;

	if (atomic_compare_exchange_strong(&feed->state, &state, 0))
		return;
	state = atomic_fetch_and(&feed->state, CLOSED);
	if (state & CLOSED)
		tsr_channel_close(feed->channel);
	if (state & CONTENDED)
		wake_contenders(feed);
}

static bool has_news(void *arg)
{
	const struct outlook *outlook = arg;
	struct tsr_feed *feed = outlook->feed;

	return tsr_channel_reached(feed->channel, outlook->goal) ||
	       atomic_load(&feed->state) & CLOSED || tsr_backend_is_lost(feed->device->backend) ||
	       atomic_load(&feed->launches) != outlook->launches ||
	       (outlook->launch && tsr_job_is_reached(outlook->launch));
}

/*
 * With the device's lock. Returns why waiting is pointless, or else sets what to wait for. The
 * channel is to be asked afterwards, since a launch moves it before it ends.
 */
static struct tsr_error *look_ahead(struct tsr_feed *feed, struct outlook *outlook)
{
	struct tsr_job *launch = feed->launch;

	*outlook = (struct outlook){
		.feed = feed,
		.goal = tsr_channel_goal(feed->channel, feed->item->item_size),
		.launches = feed->launches,
	};
	if (atomic_load(&feed->state) & CLOSED)
		return closed_error(feed);
	if (!launch)
		return NULL;
	if (!tsr_job_is_reached(launch)) {
		launch->refs++;
		outlook->launch = launch;
		return NULL;
	}
	if (!tsr_job_went_well(launch))
		return tsr_job_outcome(launch);
	if (feed->persistent)
		return NULL;
	return tsr_error_create(TSR_END_OF_STREAM, "the %s is %s, and its launch has ended",
				name_of(feed), feed->channel->to_host ? "empty" : "full");
}

static bool is_ready(struct tsr_task *task)
{
	return has_news(&TSR_CONTAINER_OF(task, struct tsr_feed, task)->outlook);
}

static bool make_readable(struct tsr_task *task)
{
	struct tsr_feed *feed = TSR_CONTAINER_OF(task, struct tsr_feed, task);
	struct tsr_device *device = feed->device;

	tsr_device_lock(device);
	if (feed->fd >= 0)
		eventfd_write(feed->fd, 1);
	if (feed->outlook.launch)
		tsr_job_put(feed->outlook.launch);
	feed->watched = false;
	put(feed);
	tsr_device_unlock(device);
	return true;
}

/* With the device's lock. An earlier outlook will do: it comes true no later than this one. */
static void watch(struct tsr_feed *feed, const struct outlook *outlook)
{
	eventfd_t ignored;

	eventfd_read(feed->fd, &ignored);
	tsr_channel_arm(feed->channel, outlook->goal);
	if (feed->watched)
		return;
	feed->watched = true;
	feed->refs++;
	feed->outlook = *outlook;
	if (outlook->launch)
		outlook->launch->refs++;
	feed->task = (struct tsr_task){ .ready = is_ready, .step = make_readable };
	tsr_service_add(feed->device->watcher, &feed->task);
}

struct tsr_error *tsr_feed_fd(struct tsr_feed *feed, int *fd)
{
	struct tsr_error *error;

	TSR_TRY(tsr_device_check(feed->device));
	tsr_device_lock(feed->device);
	error = tsr_service_start(feed->device, &feed->device->watcher);
	if (!error && feed->fd < 0)
		feed->fd = eventfd(1, EFD_CLOEXEC | EFD_NONBLOCK);
	if (!error && feed->fd < 0)
		error = tsr_error_from_errno(errno, "cannot make a descriptor for a feed");
	if (!error)
		*fd = feed->fd;
	tsr_device_unlock(feed->device);
	return error;
}

/* Returns whether news came before the deadline. */
static bool await_news(struct outlook *outlook, uint64_t deadline)
{
	struct tsr_backend *backend = outlook->feed->device->backend;
	struct tsr_wait wait = { .done = has_news, .arg = outlook, .deadline = deadline };

	if (outlook->launch) {
		tsr_lane_flush(outlook->launch->lane, outlook->launch->last);
		wait.work = !(outlook->launch->lane->flags & TSR_QUEUE_WORKERS_ONLY);
	}
	if (tsr_backend_spin(backend, &wait))
		return true;
	tsr_channel_arm(outlook->feed->channel, outlook->goal);
	return tsr_backend_sleep(backend, &wait);
}

static struct tsr_error *await_item(struct tsr_feed *feed, uint64_t deadline)
{
	struct tsr_error *error = NULL;

	if (deadline && !feed->channel->to_host &&
	    feed->channel->capacity / DEEP_RING >= feed->item->item_size &&
	    !tsr_channel_has(feed->channel, feed->item->item_size))
		tsr_backend_pause(feed->device->backend, LOOK_AWAY_NS);
	while (!error && !tsr_channel_has(feed->channel, feed->item->item_size)) {
		struct outlook outlook;

		if (tsr_backend_is_lost(feed->device->backend))
			return tsr_backend_lost_error(feed->device->backend);
		tsr_device_lock(feed->device);
		error = look_ahead(feed, &outlook);
		tsr_device_unlock(feed->device);
		if (error) {
			if (!tsr_channel_has(feed->channel, feed->item->item_size))
				return error;
			tsr_error_destroy(error);
			return NULL;
		}
		if (!await_news(&outlook, deadline))
			error = timeout_error(feed);
		tsr_device_lock(feed->device);
		if (error && feed->fd >= 0)
			watch(feed, &outlook);
		if (outlook.launch)
			tsr_job_put(outlook.launch);
		tsr_device_unlock(feed->device);
	}
	return error;
}

/* On success the thread has its turn, and an item or the room for one is at the cursor. */
static struct tsr_error *begin_turn(struct tsr_feed *feed, int64_t timeout_ns)
{
	unsigned int idle = 0;
	struct tsr_error *error;
	uint64_t deadline;
	bool ours;

	TSR_TRY(tsr_device_check(feed->device));
	ours = atomic_compare_exchange_strong(&feed->state, &idle, BUSY);
	if (ours && tsr_channel_has(feed->channel, feed->item->item_size))
		return NULL;
	deadline = tsr_deadline(timeout_ns);
	if (!ours)
		TSR_TRY(contend_for_turn(feed, deadline));
	error = await_item(feed, deadline);
	if (error)
		end_turn(feed);
	return error;
}

static struct tsr_error *check_count(const struct tsr_feed *feed, size_t count)
{
	if (count == tsr_feed_tensor_count(feed))
		return NULL;
	return tsr_error_create(TSR_INVALID, "an item of the %s has %zu tensors, not %zu",
				name_of(feed), tsr_feed_tensor_count(feed), count);
}

static struct tsr_error *copy_tensor(const struct tsr_feed *feed, size_t index,
				     const struct tsr_tensor *tensor)
{
	char *slot = tsr_channel_cursor(feed->channel) + feed->item->offsets[index];
	uint64_t size = feed->plain_sizes[index];
	bool to_host = feed->channel->to_host;

	if (size && !tensor->strides && tensor->data) {
		if (to_host)
			memcpy(tensor->data, slot, size);
		else
			tsr_copy_bytes(slot, tensor->data, size,
				       size >= STREAM_SIZE ? TSR_COPY_STREAM : 0);
		return NULL;
	}
	if (to_host)
		return tsr_shape_unpack(feed->item->info.shapes[index], slot, tensor);
	return tsr_shape_pack(feed->item->info.shapes[index], tensor, slot);
}

static struct tsr_error *copy_item(struct tsr_feed *feed, const struct tsr_tensor *item,
				   size_t count, int64_t timeout_ns)
{
	const struct tsr_shape *const *shapes = feed->item->info.shapes;
	struct tsr_error *error = NULL;

	TSR_TRY(check_count(feed, count));
	for (size_t i = 0; i < count; i++) {
		if (!tsr_shape_matches(shapes[i], &item[i]))
			return tsr_error_create(TSR_INVALID,
						"tensor %zu of the item is %s, but the %s's is %s",
						i, TSR_TENSOR_TEXT(&item[i]), name_of(feed),
						TSR_SHAPE_TEXT(shapes[i]));
	}
	TSR_TRY(begin_turn(feed, timeout_ns));
	for (size_t i = 0; i < count && !error; i++)
		error = copy_tensor(feed, i, &item[i]);
	if (!error)
		tsr_channel_advance(feed->channel, feed->item->item_size);
	end_turn(feed);
	return error;
}

struct tsr_error *tsr_feed_push(struct tsr_feed *feed, const struct tsr_tensor *item, size_t count,
				int64_t timeout_ns)
{
	TSR_TRACE_CALL();

	if (feed->channel->to_host)
		return tsr_error_create(TSR_INVALID, "cannot push to an outfeed: pop from it");
	return copy_item(feed, item, count, timeout_ns);
}

struct tsr_error *tsr_feed_pop(struct tsr_feed *feed, const struct tsr_tensor *item, size_t count,
			       int64_t timeout_ns)
{
	TSR_TRACE_CALL();

	if (!feed->channel->to_host)
		return tsr_error_create(TSR_INVALID, "cannot pop from an infeed: push to it");
	return copy_item(feed, item, count, timeout_ns);
}

struct tsr_error *tsr_feed_acquire(struct tsr_feed *feed, void **slots, size_t count,
				   int64_t timeout_ns)
{
	TSR_TRACE_CALL();

	TSR_TRY(check_count(feed, count));
	TSR_TRY(begin_turn(feed, timeout_ns));
	for (size_t i = 0; i < count; i++)
		slots[i] = tsr_channel_cursor(feed->channel) + feed->item->offsets[i];
	return NULL;
}

void tsr_feed_commit(struct tsr_feed *feed)
{
	if (tsr_device_is_inherited(feed->device) || !(atomic_load(&feed->state) & BUSY))
		return;
	tsr_channel_advance(feed->channel, feed->item->item_size);
	end_turn(feed);
}
