// SPDX-License-Identifier: MIT
/* Registered host memory: allocated, pinned or imported. */
#include "runtime/memory.h"

#include <unistd.h>

#include <tessera/memory.h>

struct tsr_memory {
	struct tsr_device *device;
	struct tsr_region region;
	char *data;
	size_t size;

	/* Under the device's lock. */
	size_t refs;
	LIST_ENTRY(tsr_memory) link;
};

/* Registers a copy of @model, whose region has been made. */
static struct tsr_error *enlist(const struct tsr_memory *model, struct tsr_memory **memory)
{
	struct tsr_memory *made = malloc(sizeof(*made));
	struct tsr_device *device = model->device;
	struct tsr_region region = model->region;

	tsr_device_lock(device);
	if (made) {
		*made = *model;
		made->refs = 1;
		LIST_INSERT_HEAD(&device->registered, made, link);
		device->users++;
		*memory = made;
	} else {
		device->backend->ops->destroy_region(device->backend, &region);
	}
	tsr_device_unlock(device);
	return made ? NULL : tsr_error_no_memory();
}

static struct tsr_error *check_size(const void *data, size_t size)
{
	if (size && size <= PTRDIFF_MAX && (uintptr_t)data <= UINTPTR_MAX / 2)
		return NULL;
	return tsr_error_create(TSR_INVALID, "cannot register %zu bytes of host memory at %p", size,
				data);
}

struct tsr_error *tsr_memory_create(struct tsr_device *device, size_t size,
				    struct tsr_memory **memory)
{
	TSR_TRACE_CALL();
	struct tsr_memory model = { .device = device, .region.size = size, .size = size };
	struct tsr_error *error;

	TSR_TRY(tsr_device_check(device));
	TSR_TRY(check_size(NULL, size));
	tsr_device_lock(device);
	error = device->backend->ops->create_region(device->backend, &model.region);
	tsr_device_unlock(device);
	if (error)
		return tsr_error_wrap(error, "cannot allocate %s of host memory",
				      TSR_SIZE_TEXT(size));
	model.data = model.region.data;
	return enlist(&model, memory);
}

struct tsr_error *tsr_memory_pin(struct tsr_device *device, void *data, size_t size,
				 struct tsr_memory **memory)
{
	TSR_TRACE_CALL();
	struct tsr_memory model = { .device = device, .data = data, .size = size };
	size_t page = sysconf(_SC_PAGESIZE), lead = (uintptr_t)data % page;

	TSR_TRY(tsr_device_check(device));
	TSR_TRY(check_size(data, size));
	model.region.data = model.data - lead;
	model.region.size = (lead + size + page - 1) / page * page;
	model.region.borrowed = true;
	TSR_TRY(device->backend->ops->pin_region(device->backend, &model.region));
	return enlist(&model, memory);
}

struct tsr_error *tsr_memory_import(struct tsr_device *device, int dmabuf_fd,
				    struct tsr_memory **memory)
{
	TSR_TRACE_CALL();
	struct tsr_memory model = { .device = device };
	struct tsr_error *error;

	TSR_TRY(tsr_device_check(device));
	tsr_device_lock(device);
	error = device->backend->ops->import_region(device->backend, dmabuf_fd, &model.region);
	tsr_device_unlock(device);
	if (error)
		return tsr_error_wrap(error, "cannot import descriptor %d as a dma-buf", dmabuf_fd);
	model.data = model.region.data;
	model.size = model.region.size;
	return enlist(&model, memory);
}

struct tsr_error *tsr_memory_export(struct tsr_memory *memory, int *dmabuf_fd)
{
	struct tsr_backend *backend = memory->device->backend;

	TSR_TRY(tsr_device_check(memory->device));
	if (!backend->ops->export_region)
		return tsr_needs_card_error(memory->device, "exporting a dma-buf");
	return backend->ops->export_region(backend, &memory->region, dmabuf_fd);
}

static void put(struct tsr_job *job, void *object)
{
	struct tsr_memory *memory = object;
	struct tsr_backend *backend = memory->device->backend;

	if (--memory->refs)
		return;
	backend->ops->destroy_region(backend, &memory->region);
	free(memory);
}

void tsr_memory_destroy(struct tsr_memory *memory)
{
	struct tsr_device *device;

	if (!memory || tsr_device_is_inherited(memory->device))
		return;
	device = memory->device;
	tsr_device_lock(device);
	tsr_device_reap(device);
	LIST_REMOVE(memory, link);
	put(NULL, memory);
	tsr_device_leave(device);
}

void *tsr_memory_data(const struct tsr_memory *memory)
{
	return memory->data;
}

size_t tsr_memory_size(const struct tsr_memory *memory)
{
	return memory->size;
}

bool tsr_memory_bind(struct tsr_job *job, const char *data, uint64_t length,
		     struct tsr_hw_binding *place)
{
	struct tsr_memory *memory;

	LIST_FOREACH(memory, &job->device->registered, link) {
		uint64_t offset = (uintptr_t)data - (uintptr_t)memory->data;

		if (offset >= memory->size || length > memory->size - offset)
			continue;
		*place = (struct tsr_hw_binding){ .buffer = memory->region.id,
						  .offset = data - memory->region.data };
		memory->refs++;
		tsr_job_keep(job, put, memory);
		return true;
	}
	return false;
}
