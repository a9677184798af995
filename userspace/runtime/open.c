// SPDX-License-Identifier: MIT
/* Opening a device, setting it up, and taking it down when its last object has gone. */
#include <string.h>

#include "runtime/card/card.h"
#include "runtime/converter.h"
#include "runtime/embedded.h"
#include "runtime/mesh.h"
#include "runtime/queue.h"
#include "runtime/recorder.h"
#include "runtime/service.h"

/* For threads that only wait. Those that the embedded device puts to work have their own. */
/* About what it costs to sleep instead, and be woken by a thread or by an interrupt. */
#define THREAD_SPIN_NS 30000
#define CARD_SPIN_NS 150000

static uint64_t choose_spin_ns(const struct tsr_backend *backend,
			       const struct tsr_device_options *options)
{
	cpu_set_t allowed;

	if (options->spin_ns)
		return options->spin_ns < 0 ? 0 : options->spin_ns;
	/* On one CPU, spinning only holds up what the thread is waiting for. */
	if (!sched_getaffinity(0, sizeof(allowed), &allowed) && CPU_COUNT(&allowed) == 1)
		return 0;
	return backend->borrows_threads ? THREAD_SPIN_NS : CARD_SPIN_NS;
}

static struct tsr_error *open_backend(const char *name, const struct tsr_device_options *options,
				      cpu_set_t cpus, struct tsr_backend **backend)
{
	struct tsr_named named;

	TSR_TRY(tsr_name_resolve(name, &named));
	if (named.kind == TSR_KIND_CARD)
		return tsr_card_backend_open(&named.node, backend);
	return tsr_embedded_backend_open(&named, options, &cpus, backend);
}

static struct tsr_error *choose_cpus(const struct tsr_device_options *options, cpu_set_t *cpus)
{
	CPU_ZERO(cpus);
	if (options->cpu_count && !options->cpus)
		return tsr_error_create(TSR_INVALID,
					"tsr_device_options has cpu_count %u, but cpus is NULL",
					options->cpu_count);
	for (uint32_t i = 0; i < options->cpu_count; i++) {
		if (options->cpus[i] < 0 || options->cpus[i] >= CPU_SETSIZE)
			return tsr_error_create(TSR_INVALID,
						"tsr_device_options.cpus has %d: give 0 to %d",
						options->cpus[i], CPU_SETSIZE - 1);
		CPU_SET(options->cpus[i], cpus);
	}
	if (!options->cpu_count && sched_getaffinity(0, sizeof(*cpus), cpus))
		memset(cpus, 0xff, sizeof(*cpus));
	return NULL;
}

static struct tsr_lane *find_busy_lane(struct tsr_device *device)
{
	struct tsr_lane *lane;

	LIST_FOREACH(lane, &device->lanes, link) {
		if (!tsr_lane_reached(lane, lane->recorded))
			break;
	}
	return lane;
}

/* With the lock, which it drops to wait. */
static void stop_work(struct tsr_device *device)
{
	struct tsr_lane *lane;

	LIST_FOREACH(lane, &device->lanes, link) {
		if (!tsr_lane_reached(lane, lane->recorded))
			tsr_lane_cancel(lane, 1);
	}
	while ((lane = find_busy_lane(device))) {
		uint64_t last = lane->recorded;

		lane->refs++;
		tsr_device_unlock(device);
		tsr_lane_wait(lane, last, TSR_NEVER);
		tsr_device_lock(device);
		tsr_lane_put(lane);
	}
	while (device->host_threads)
		pthread_cond_wait(&device->host_threads_ended, &device->lock);
}

static void destroy(struct tsr_device *device)
{
	struct tsr_lane *lane;

	tsr_device_lock(device);
	stop_work(device);
	tsr_device_unlock(device);
	tsr_meshes_forget(device);
	tsr_service_destroy(device->watcher);
	tsr_service_destroy(device->notifier);
	tsr_recorder_stop(device);

	tsr_device_reap(device);
	tsr_converters_trim(device, 0);
	if (device->queue)
		tsr_queue_free(device->queue);
	while ((lane = LIST_FIRST(&device->copy_lanes))) {
		LIST_REMOVE(lane, copy_link);
		tsr_lane_put(lane);
	}
	tsr_jobs_fini(device);
	tsr_stock_fini(&device->blocks);
	tsr_stock_fini(&device->buffers);
	tsr_heap_fini(&device->memory);
	tsr_heap_fini(&device->host_memory);
	device->backend->ops->close(device->backend);
	pthread_cond_destroy(&device->host_threads_ended);
	pthread_mutex_destroy(&device->lock);
	free(device);
}

static struct tsr_error *set_up(struct tsr_device *device, const struct tsr_device_options *options)
{
	static const struct tsr_queue_options defaults;
	uint64_t limit = device->backend->info.memory_size;

	if (options->memory_limit && options->memory_limit < limit)
		limit = options->memory_limit;
	device->backend->spin_ns = choose_spin_ns(device->backend, options);
	device->backend->timed = tsr_tracing();
	tsr_forks_watch();
	device->forks = tsr_forks;
	device->destroy = destroy;
	device->users = 1;
	pthread_mutex_init(&device->lock, NULL);
	pthread_cond_init(&device->host_threads_ended, NULL);
	tsr_heap_init(&device->memory, device->backend, true, limit);
	tsr_heap_init(&device->host_memory, device->backend, false, INT64_MAX);
	TSR_TRY(tsr_queue_make(device, &defaults, &device->queue));
	return device->backend->timed ? tsr_recorder_start(device) : NULL;
}

static struct tsr_error *open_device(const char *name,
				     const struct tsr_device_options *caller_options,
				     struct tsr_device **new_device)
{
	TSR_TRACE_SPAN("tsr_device_open");
	struct tsr_device_options options;
	struct tsr_device *device;
	struct tsr_error *error;

	TSR_TRY(tsr_options_copy(&options, sizeof(options), caller_options, "tsr_device_options"));
	device = calloc(1, sizeof(*device));
	if (!device)
		return tsr_error_no_memory();
	error = choose_cpus(&options, &device->cpus);
	if (!error)
		error = open_backend(name, &options, device->cpus, &device->backend);
	if (error) {
		free(device);
		return error;
	}
	error = set_up(device, &options);
	if (error)
		destroy(device);
	else
		*new_device = device;
	return error;
}

struct tsr_error *tsr_device_open(const char *name, const struct tsr_device_options *options,
				  struct tsr_device **device)
{
	TSR_TRY(tsr_trace_start());
	return open_device(name, options, device);
}

void tsr_device_close(struct tsr_device *device)
{
	if (!device || tsr_device_is_inherited(device))
		return;
	tsr_device_lock(device);
	tsr_device_leave(device);
}

struct tsr_error *tsr_device_stats(struct tsr_device *device, struct tsr_device_stats *caller_stats)
{
	struct tsr_device_stats stats;

	TSR_TRY(tsr_device_check(device));
	if (caller_stats->size < sizeof(caller_stats->size))
		return tsr_error_create(
			TSR_INVALID,
			"tsr_device_stats.size is %zu: set it to sizeof(struct tsr_device_stats)",
			caller_stats->size);
	tsr_device_lock(device);
	tsr_device_reap(device);
	stats = (struct tsr_device_stats){
		.size = caller_stats->size < sizeof(stats) ? caller_stats->size : sizeof(stats),
		.memory_limit = device->memory.limit,
		.memory_used = device->memory.used,
		.memory_peak = device->memory.peak,
		.memory_reserved = device->memory.reserved,
		.allocations = device->memory.allocations + device->host_memory.allocations,
		.commands = device->commands,
		.submit_calls = device->backend->submit_calls,
		.staged_bytes = device->staged_bytes,
		.peer_bytes_sent = tsr_links_traffic(device, TSR_WRITER),
		.peer_bytes_received = tsr_links_traffic(device, TSR_READER),
	};
	tsr_device_unlock(device);
	memcpy(caller_stats, &stats, stats.size);
	return NULL;
}

struct tsr_error *tsr_device_reset(struct tsr_device *device)
{
	TSR_TRY(tsr_device_check(device));
	if (!device->backend->ops->reset)
		return tsr_needs_card_error(device, "a reset");
	return device->backend->ops->reset(device->backend);
}
