// SPDX-License-Identifier: MIT
/* Creating, pinning and sharing GEM buffers. */
#include "runtime/card/region.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "runtime/heap.h"

/* Importing a buffer that the file already has gives the same handle, which one close would end. */
static void drop_handle(struct tsr_card *card, uint32_t handle)
{
	size_t others = 0, found = SIZE_MAX;

	for (size_t i = 0; i < card->handles.count; i++) {
		if (card->handles.items[i] != handle)
			continue;
		others += found != SIZE_MAX;
		found = i;
	}
	if (found != SIZE_MAX)
		card->handles.items[found] = card->handles.items[--card->handles.count];
	if (!others)
		drmCloseBufferHandle(card->fd, handle);
}

static struct tsr_error *full_error(const struct tsr_card *card)
{
	struct drm_tessera_usage usage = { 0 };

	tsr_card_query(card, DRM_TESSERA_QUERY_USAGE, &usage, sizeof(usage));
	return tsr_error_create(
		TSR_NO_MEMORY,
		"the card, which other programs share, has %s free, and a buffer needs it in one piece",
		TSR_SIZE_TEXT(usage.memory_free));
}

static struct tsr_error *create_on_device(struct tsr_card *card, struct tsr_region *region)
{
	struct drm_tessera_buffer_create create = { .kind = DRM_TESSERA_BUFFER_DEVICE,
						    .size = region->size };
	struct drm_tessera_usage adds = { .device_memory.held = region->size, .buffers.held = 1 };
	int status = tsr_card_ioctl(card, DRM_IOCTL_TESSERA_BUFFER_CREATE, &create);

	if (status == ENOSPC)
		return full_error(card);
	if (status)
		return tsr_card_error(card, status, "allocate device memory", &adds);
	region->id = create.id;
	region->handle = create.handle;
	return NULL;
}

static struct tsr_error *create_on_host(struct tsr_card *card, struct tsr_region *region)
{
	struct drm_tessera_buffer_create create = { .kind = DRM_TESSERA_BUFFER_HOST,
						    .size = region->size };
	struct drm_tessera_usage adds = { .host_memory.held = region->size, .buffers.held = 1 };
	int status;

	if (!TSR_ARRAY_RESERVE(&card->handles, 1))
		return tsr_error_no_memory();
	status = tsr_card_ioctl(card, DRM_IOCTL_TESSERA_BUFFER_CREATE, &create);
	if (status)
		return tsr_card_error(card, status, "allocate host memory", &adds);
	region->data = mmap(NULL, region->size, PROT_READ | PROT_WRITE, MAP_SHARED, card->fd,
			    (off_t)create.mmap_offset);
	if (region->data == MAP_FAILED) {
		status = errno;
		drmCloseBufferHandle(card->fd, create.handle);
		return tsr_card_error(card, status, "map host memory", NULL);
	}
	region->id = create.id;
	region->handle = create.handle;
	card->handles.items[card->handles.count++] = create.handle;
	return NULL;
}

struct tsr_error *tsr_card_create_region(struct tsr_backend *backend, struct tsr_region *region)
{
	return (region->on_device ? create_on_device : create_on_host)(tsr_card_of(backend),
								       region);
}

struct tsr_error *tsr_card_pin_region(struct tsr_backend *backend, struct tsr_region *region)
{
	struct drm_tessera_buffer_create create = { .kind = DRM_TESSERA_BUFFER_PINNED,
						    .size = region->size,
						    .address = (uintptr_t)region->data };
	struct drm_tessera_usage adds = { .host_memory.held = region->size, .buffers.held = 1 };
	int status = tsr_card_ioctl(tsr_card_of(backend), DRM_IOCTL_TESSERA_BUFFER_CREATE, &create);
	struct rlimit limit;

	if (status == EPERM && !getrlimit(RLIMIT_MEMLOCK, &limit))
		return tsr_error_create(
			TSR_LIMIT,
			"cannot pin %s: the locked-memory limit is %s (raise it with ulimit -l, or use tsr_memory_create(), which needs none)",
			TSR_SIZE_TEXT(region->size), TSR_SIZE_TEXT(limit.rlim_cur));
	if (status == EFAULT)
		return tsr_error_create(
			TSR_INVALID,
			"cannot pin %s at %p: not all of it is ordinary, writable memory",
			TSR_SIZE_TEXT(region->size), (void *)region->data);
	if (status)
		return tsr_card_error(tsr_card_of(backend), status, "pin memory", &adds);
	region->id = create.id;
	region->handle = create.handle;
	return NULL;
}

struct tsr_error *tsr_card_import_region(struct tsr_backend *backend, int fd,
					 struct tsr_region *region)
{
	struct tsr_card *card = tsr_card_of(backend);
	struct drm_tessera_buffer_info info = { 0 };
	struct tsr_error *error;
	int status;

	if (!TSR_ARRAY_RESERVE(&card->handles, 1))
		return tsr_error_no_memory();
	if (drmPrimeFDToHandle(card->fd, fd, &info.handle))
		return tsr_card_error(card, errno, "get a handle for it", NULL);
	card->handles.items[card->handles.count++] = info.handle;
	status = tsr_card_ioctl(card, DRM_IOCTL_TESSERA_BUFFER_INFO, &info);
	error = status ? tsr_card_error(card, status, "get an id for it", NULL) :
			 tsr_region_map_dmabuf(region, fd);
	if (error)
		drop_handle(card, info.handle);
	region->id = info.id;
	region->handle = info.handle;
	return error;
}

struct tsr_error *tsr_card_export_region(struct tsr_backend *backend,
					 const struct tsr_region *region, int *fd)
{
	struct tsr_card *card = tsr_card_of(backend);

	if (region->borrowed)
		return tsr_error_create(TSR_UNSUPPORTED,
					"pinned memory is not exported: use tsr_memory_create()");
	if (drmPrimeHandleToFD(card->fd, region->handle, DRM_CLOEXEC | DRM_RDWR, fd))
		return tsr_card_error(card, errno, "export a dma-buf", NULL);
	return NULL;
}

void tsr_card_destroy_region(struct tsr_backend *backend, struct tsr_region *region)
{
	struct tsr_card *card = tsr_card_of(backend);
	struct drm_tessera_usage usage;

	if (region->data && !region->borrowed)
		munmap(region->data, region->size);
	drop_handle(card, region->handle);
	/* The driver frees later, unless it is asked what is free. The next request may need it. */
	if (region->on_device || region->borrowed)
		tsr_card_query(card, DRM_TESSERA_QUERY_USAGE, &usage, sizeof(usage));
}
