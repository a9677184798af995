// SPDX-License-Identifier: MIT
/* What the driver does for a card, done for the firmware in this process: ids, memory and queues. */
#include "runtime/embedded.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/workers.h"

#define HUGE_PAGE_SIZE ((uint64_t)2 << 20)
#define CACHE_LINE 64

struct embedded {
	struct tsr_backend backend;
	struct tsr_workers *workers;
	struct tsr_embedded *device; /* their firmware */
	uint16_t context;
	struct tsr_ids buffers, programs;
	struct tsr_node node;
};

/*
 * The timeline's count ends one cache line, and its failure begins the next. So a submitter can
 * ask whether the queue has failed without taking the line that the worker keeps writing.
 */
struct queue {
	struct tsr_backend_queue base;
	uint32_t timeline_id;
	_Alignas(CACHE_LINE) char before[CACHE_LINE - sizeof(uint64_t)];
	struct tsr_hw_timeline timeline;
	char after[TSR_HW_TIMELINE_SIZE]; /* and then the times, if it is timed */
};

static const uint32_t never_lost;

static struct embedded *embedded_of(struct tsr_backend *backend)
{
	return TSR_CONTAINER_OF(backend, struct embedded, backend);
}

static struct tsr_hw_fault ask(struct embedded *embedded, struct tsr_hw_command *command)
{
	command->context = embedded->context;
	return tsr_embedded_request(embedded->device, command);
}

static struct tsr_error *request(struct embedded *embedded, struct tsr_hw_command *command)
{
	struct tsr_hw_fault fault = ask(embedded, command);

	return fault.status ? tsr_fault_error(&fault) : NULL;
}

static void revoke_id(struct embedded *embedded, struct tsr_ids *ids, uint8_t op, uint32_t id)
{
	struct tsr_hw_command command = { .op = op, .revoke.id = id };

	ask(embedded, &command);
	tsr_ids_give(ids, id);
}

static struct tsr_error *bind_memory(struct embedded *embedded, void *data, uint64_t size,
				     bool on_device, uint32_t *id)
{
	struct tsr_hw_segment segment = { (uintptr_t)data, size };
	struct tsr_hw_command command = { .op = TSR_HW_OP_BIND };
	struct tsr_error *error;

	TSR_TRY(tsr_ids_take(&embedded->buffers, id));
	command.flags = on_device ? TSR_HW_BIND_DEVICE : 0;
	command.bind.id = *id;
	command.bind.num_segments = !on_device;
	command.bind.address = on_device ? (uintptr_t)data : (uintptr_t)&segment;
	command.bind.size = size;
	error = request(embedded, &command);
	if (error) {
		tsr_ids_give(&embedded->buffers, *id);
		*id = 0;
	}
	return error;
}

/* Maps zeroed pages, in line with huge pages if they can be of use. Returns NULL on failure. */
static char *map_pages(uint64_t size)
{
	uint64_t slack = size >= HUGE_PAGE_SIZE ? HUGE_PAGE_SIZE : 0, lead;
	char *data = mmap(NULL, size + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			  -1, 0);

	if (data == MAP_FAILED)
		return NULL;
	if (!slack)
		return data;
	lead = -(uintptr_t)data % HUGE_PAGE_SIZE;
	if (lead)
		munmap(data, lead);
	munmap(data + lead + size, slack - lead);
	madvise(data + lead, size, MADV_HUGEPAGE);
	return data + lead;
}

static uint64_t whole_pages(uint64_t size)
{
	uint64_t page = sysconf(_SC_PAGESIZE);

	return (size + page - 1) / page * page;
}

static struct tsr_error *create_region(struct tsr_backend *backend, struct tsr_region *region)
{
	uint64_t size = whole_pages(region->size);
	struct tsr_error *error;

	region->data = map_pages(size);
	if (!region->data)
		return tsr_error_from_errno(errno, "mmap");
	/* Otherwise a fork() would have the device copy every page that it next writes. */
	if (region->on_device)
		madvise(region->data, size, MADV_DONTFORK);
	error = bind_memory(embedded_of(backend), region->data, size, region->on_device,
			    &region->id);
	if (error)
		munmap(region->data, size);
	return error;
}

/* Copies reach any memory of the process, so there is nothing to pin or to bind. */
static struct tsr_error *pin_region(struct tsr_backend *backend, struct tsr_region *region)
{
	return NULL;
}

static struct tsr_error *bind_region(struct tsr_backend *backend, struct tsr_region *region)
{
	return bind_memory(embedded_of(backend), region->data, region->size, false, &region->id);
}

static void destroy_region(struct tsr_backend *backend, struct tsr_region *region)
{
	struct embedded *embedded = embedded_of(backend);

	if (region->id)
		revoke_id(embedded, &embedded->buffers, TSR_HW_OP_UNBIND, region->id);
	if (!region->borrowed)
		munmap(region->data, whole_pages(region->size));
}

static struct tsr_error *import_region(struct tsr_backend *backend, int fd,
				       struct tsr_region *region)
{
	return tsr_region_map_dmabuf(region, fd);
}

static struct tsr_error *start_queue(struct embedded *embedded, struct queue *queue,
				     const struct tsr_queue_options *options)
{
	struct tsr_hw_command command = { .op = TSR_HW_OP_CREATE_QUEUE };
	struct tsr_error *error;

	TSR_TRY(tsr_workers_take_queue(embedded->workers, &queue->base.id));
	queue->base.timeline = &queue->timeline;
	command.flags = options->flags & TSR_QUEUE_BOUNDED ? TSR_HW_QUEUE_BOUNDED : 0;
	command.flags |= embedded->backend.timed ? TSR_HW_QUEUE_TIMED : 0;
	command.queue = queue->base.id;
	command.create_queue.depth = TSR_QUEUE_DEPTH;
	command.create_queue.priority = TSR_HW_PRIORITY_NORMAL + options->priority;
	command.create_queue.timeline = queue->timeline_id;
	command.create_queue.offset = offsetof(struct queue, timeline);
	error = request(embedded, &command);
	if (error)
		tsr_workers_give_queue(embedded->workers, queue->base.id);
	return error;
}

static struct tsr_error *create_queue(struct tsr_backend *backend,
				      const struct tsr_queue_options *options,
				      struct tsr_backend_queue **created)
{
	size_t size = sizeof(struct queue) + (backend->timed ? TSR_TIMES_SIZE : 0);
	struct queue *queue = aligned_alloc(_Alignof(struct queue), size);
	struct embedded *embedded = embedded_of(backend);
	struct tsr_error *error;

	if (!queue)
		return tsr_error_no_memory();
	memset(queue, 0, size);
	error = bind_memory(embedded, queue, size, false, &queue->timeline_id);
	if (!error) {
		error = start_queue(embedded, queue, options);
		if (error)
			revoke_id(embedded, &embedded->buffers, TSR_HW_OP_UNBIND,
				  queue->timeline_id);
	}
	if (error)
		free(queue);
	else
		*created = &queue->base;
	return error;
}

static void destroy_queue(struct tsr_backend *backend, struct tsr_backend_queue *base)
{
	struct tsr_hw_command command = { .op = TSR_HW_OP_DESTROY_QUEUE, .queue = base->id };
	struct queue *queue = TSR_CONTAINER_OF(base, struct queue, base);
	struct embedded *embedded = embedded_of(backend);

	ask(embedded, &command);
	tsr_workers_give_queue(embedded->workers, base->id);
	revoke_id(embedded, &embedded->buffers, TSR_HW_OP_UNBIND, queue->timeline_id);
	free(queue);
}

static struct tsr_error *load(struct tsr_backend *backend, const struct tsr_region *region,
			      uint64_t offset, uint64_t length, uint32_t *id,
			      struct tsr_hw_fault *fault)
{
	struct tsr_hw_command command = { .op = TSR_HW_OP_LOAD };
	struct embedded *embedded = embedded_of(backend);

	TSR_TRY(tsr_ids_take(&embedded->programs, &command.load.id));
	command.load.buffer = region->id;
	command.load.offset = offset;
	command.load.length = length;
	*fault = ask(embedded, &command);
	if (fault->status)
		tsr_ids_give(&embedded->programs, command.load.id);
	else
		*id = command.load.id;
	return NULL;
}

static void unload(struct tsr_backend *backend, uint32_t id)
{
	struct embedded *embedded = embedded_of(backend);

	revoke_id(embedded, &embedded->programs, TSR_HW_OP_UNLOAD, id);
}

static struct tsr_error *submit(struct tsr_backend *backend, struct tsr_backend_queue *queue,
				struct tsr_hw_command *commands, size_t *count, bool run_here)
{
	for (size_t i = 0; i < *count; i++) {
		uint64_t deadline = commands[i].timeout_ns, now;

		if (!deadline)
			continue;
		now = tsr_now();
		commands[i].timeout_ns = deadline - now;
		if (deadline <= now)
			commands[i] = (struct tsr_hw_command){ .op = TSR_HW_OP_FAIL,
							       .queue = queue->id,
							       .point = commands[i].point,
							       .cancel.status = TSR_HW_TIMED_OUT };
	}
	tsr_embedded_submit(embedded_of(backend)->device, commands, *count, run_here);
	return NULL;
}

static void cancel(struct tsr_backend *backend, struct tsr_point from)
{
	struct tsr_hw_command command = { .op = TSR_HW_OP_CANCEL,
					  .queue = from.queue->id,
					  .cancel = { from.value, TSR_HW_CANCELLED } };

	tsr_embedded_submit(embedded_of(backend)->device, &command, 1, false);
}

static void wait_for(struct tsr_backend *backend, const struct tsr_wait *wait)
{
	tsr_embedded_wait(embedded_of(backend)->device, wait->done, wait->arg, wait->deadline,
			  wait->work);
}

static void wake(struct tsr_backend *backend)
{
	tsr_embedded_wake(embedded_of(backend)->device);
}

static void kick(struct tsr_backend *backend)
{
	struct tsr_hw_command command = { .op = TSR_HW_OP_KICK,
					  .context = embedded_of(backend)->context };

	tsr_embedded_submit(embedded_of(backend)->device, &command, 1, false);
}

static void close_backend(struct tsr_backend *backend)
{
	struct embedded *embedded = embedded_of(backend);

	ask(embedded, &(struct tsr_hw_command){ .op = TSR_HW_OP_DESTROY_CONTEXT });
	tsr_workers_leave(embedded->workers, embedded->context);
	free(embedded->buffers.spare.items);
	free(embedded->programs.spare.items);
	free(embedded);
}

static const struct tsr_backend_ops ops = {
	.close = close_backend,
	.create_region = create_region,
	.pin_region = pin_region,
	.import_region = import_region,
	.destroy_region = destroy_region,
	.create_queue = create_queue,
	.destroy_queue = destroy_queue,
	.load = load,
	.unload = unload,
	.submit = submit,
	.cancel = cancel,
	.wait = wait_for,
	.wake = wake,
	.kick = kick,
	.bind_region = bind_region,
	.set_hook = tsr_embedded_set_hook,
};

struct tsr_error *tsr_embedded_backend_open(const struct tsr_named *named,
					    const struct tsr_device_options *options,
					    const cpu_set_t *cpus, struct tsr_backend **backend)
{
	struct tsr_hw_command create = { .op = TSR_HW_OP_CREATE_CONTEXT };
	struct embedded *embedded = calloc(1, sizeof(*embedded));
	struct tsr_error *error;

	if (!embedded)
		return tsr_error_no_memory();
	error = tsr_workers_join(options, cpus, named->kind == TSR_KIND_STOCK, &embedded->workers,
				 &embedded->context);
	if (!error) {
		embedded->device = tsr_workers_firmware(embedded->workers);
		error = request(embedded, &create);
		if (error)
			tsr_workers_leave(embedded->workers, embedded->context);
	}
	if (error) {
		free(embedded);
		return error;
	}
	embedded->node = named->node;
	embedded->buffers =
		(struct tsr_ids){ .limit = TSR_HW_ID_SLOT_MASK, .what = "memory regions" };
	embedded->programs =
		(struct tsr_ids){ .limit = TSR_HW_ID_SLOT_MASK, .what = "executables" };
	embedded->backend.firmware = embedded->device;
	embedded->backend.ops = &ops;
	embedded->backend.borrows_threads = true;
	embedded->backend.lost = &never_lost;
	embedded->backend.info = (struct tsr_device_info){
		.name = embedded->node.name,
		.kind = "embedded",
		.submit = "call",
		.location = "",
		.memory_size = (uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
		.threads = tsr_embedded_threads(embedded->device),
		.interface_major = TSR_HW_MAJOR,
		.interface_minor = TSR_HW_MINOR,
	};
	*backend = &embedded->backend;
	return NULL;
}
