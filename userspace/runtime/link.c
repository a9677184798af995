// SPDX-License-Identifier: MIT
/* Sharing the memory of a link: as a dma-buf if either end is a card, and else by its address. */
#include "runtime/link.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

static uint64_t size_of(const struct tsr_link *link)
{
	uint64_t page = sysconf(_SC_PAGESIZE);

	return (sizeof(struct tsr_hw_channel) + link->capacity + page - 1) / page * page;
}

static struct tsr_hw_channel_end *state_of(const struct tsr_link_end *end, enum tsr_side side)
{
	struct tsr_hw_channel *channel = (void *)end->region.data;

	return side == TSR_WRITER ? &channel->writer : &channel->reader;
}

static uint64_t count_of(const struct tsr_link_end *end)
{
	return __atomic_load_n(&state_of(end, end->side)->count, __ATOMIC_RELAXED);
}

static bool is_card(const struct tsr_device *device)
{
	return device && device->backend->ops->export_region;
}

/* With the device's lock. A card that finds no memory makes it, and sets @fd if that is not NULL. */
static struct tsr_error *reach(struct tsr_link *link, struct tsr_backend *backend,
			       struct tsr_region *region, int *fd)
{
	struct tsr_error *error = NULL;

	*region = (struct tsr_region){ .size = size_of(link) };
	if (link->pages) {
		region->data = link->pages;
		region->borrowed = true;
	} else if (fd && *fd >= 0) {
		TSR_TRY(backend->ops->import_region(backend, *fd, region));
	} else {
		TSR_TRY(backend->ops->create_region(backend, region));
		error = fd ? backend->ops->export_region(backend, region, fd) : NULL;
	}
	if (!error && backend->ops->bind_region)
		error = backend->ops->bind_region(backend, region);
	if (error)
		backend->ops->destroy_region(backend, region);
	return error;
}

static struct tsr_error *attach(struct tsr_link *link, enum tsr_side side,
				struct tsr_device *device, int *fd)
{
	struct tsr_link_end *end = &link->ends[side];
	struct tsr_error *error;

	if (!device)
		return NULL;
	tsr_device_lock(device);
	error = reach(link, device->backend, &end->region, fd);
	if (!error) {
		end->device = device;
		end->side = side;
		LIST_INSERT_HEAD(&device->link_ends, end, link);
	}
	tsr_device_unlock(device);
	return error;
}

static void detach(struct tsr_link_end *end)
{
	struct tsr_device *device = end->device;

	if (!device)
		return;
	tsr_device_lock(device);
	device->past_traffic[end->side] += count_of(end);
	LIST_REMOVE(end, link);
	device->backend->ops->destroy_region(device->backend, &end->region);
	tsr_device_unlock(device);
	end->device = NULL;
}

void tsr_link_leave(struct tsr_link *link, enum tsr_side side)
{
	detach(&link->ends[side]);
	if (link->ends[!side].device)
		return;
	if (link->pages)
		munmap(link->pages, size_of(link));
	free(link);
}

static struct tsr_error *share(struct tsr_link *link, struct tsr_device *const devices[2])
{
	enum tsr_side first = is_card(devices[TSR_WRITER]) ? TSR_WRITER : TSR_READER;
	struct tsr_error *error;
	int fd = -1;

	if (!is_card(devices[first])) {
		void *pages = mmap(NULL, size_of(link), PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		if (pages == MAP_FAILED)
			return tsr_error_from_errno(errno, "mmap");
		link->pages = pages;
	}
	error = attach(link, first, devices[first], devices[!first] ? &fd : NULL);
	if (!error)
		error = attach(link, !first, devices[!first], &fd);
	if (fd >= 0)
		close(fd);
	return error;
}

struct tsr_error *tsr_link_create(struct tsr_device *from, struct tsr_device *to, uint64_t capacity,
				  struct tsr_link **new_link)
{
	struct tsr_link *link = calloc(1, sizeof(*link));
	struct tsr_error *error;

	if (!link)
		return tsr_error_no_memory();
	link->capacity = capacity;
	error = share(link, (struct tsr_device *[]){ from, to });
	if (error) {
		detach(&link->ends[TSR_WRITER]);
		tsr_link_leave(link, TSR_READER);
		return tsr_error_wrap(error, "cannot make a channel from %s to %s",
				      from ? from->backend->info.name : "another host",
				      to ? to->backend->info.name : "another host");
	}
	if (from && to) {
		struct tsr_hw_channel *channel = tsr_link_channel(link, TSR_WRITER);
		const void *firmware = from->backend->firmware;

		channel->writer.flags = firmware && firmware == to->backend->firmware ?
						TSR_HW_CHANNEL_NEIGHBOUR :
						TSR_HW_CHANNEL_SILENT;
		channel->reader.flags = channel->writer.flags;
	}
	*new_link = link;
	return NULL;
}

void tsr_link_fail(struct tsr_link *link, enum tsr_side side)
{
	const struct tsr_link_end *end = &link->ends[side];
	const struct tsr_device *other = link->ends[!side].device;

	/* Pairs with the barrier that the other end makes before it sleeps. */
	__atomic_store_n(&state_of(end, side)->state, TSR_HW_CHANNEL_STATE_FAILED,
			 __ATOMIC_SEQ_CST);
	if (other && __atomic_load_n(&state_of(end, !side)->wake_at, __ATOMIC_SEQ_CST))
		other->backend->ops->kick(other->backend);
}

uint64_t tsr_links_traffic(const struct tsr_device *device, enum tsr_side side)
{
	uint64_t bytes = device->past_traffic[side];
	const struct tsr_link_end *end;

	LIST_FOREACH(end, &device->link_ends, link)
		bytes += end->side == side ? count_of(end) : 0;
	return bytes;
}
