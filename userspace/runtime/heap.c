// SPDX-License-Identifier: MIT
/* Heaps: segregated free lists with coalescing, so that taking and giving are constant in time. */
#include "runtime/heap.h"

#include <inttypes.h>
#include <stdio.h>

#include <tessera/isa.h>

#define SHARED_REGION_SIZE ((uint64_t)4 << 20)
#define LARGE_SIZE ((uint64_t)1 << 20)
#define REGION_GRAIN ((uint64_t)4096)

const char *tsr_size_text(uint64_t size, char text[TSR_SIZE_TEXT_SIZE])
{
	static const char *const units[] = { "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
	double value = (double)size / 1024;
	int unit = 0;

	while (value >= 1024) {
		value /= 1024;
		unit++;
	}
	if (size < 1024)
		snprintf(text, TSR_SIZE_TEXT_SIZE, "%" PRIu64 " bytes", size);
	else
		snprintf(text, TSR_SIZE_TEXT_SIZE, "%.4g %s", value, units[unit]);
	return text;
}

static uint64_t round_up(uint64_t size, uint64_t grain)
{
	return (size + grain - 1) & ~(grain - 1);
}

/* Four bins to each doubling. An extent is in the last bin whose least size it has. */
static unsigned int bin_of(const struct tsr_heap *heap, uint64_t size)
{
	uint64_t grains = size >> heap->grain_bits;
	unsigned int log;

	if (grains < 4)
		return grains;
	log = 63 - __builtin_clzll(grains);
	return (log - 1) * 4 + ((grains >> (log - 2)) & 3);
}

static void list(struct tsr_heap *heap, struct tsr_extent *extent)
{
	struct tsr_extents *head = &heap->large;

	if (!extent->large) {
		unsigned int bin = bin_of(heap, extent->size);

		head = &heap->bins[bin];
		heap->filled_bins |= (uint64_t)1 << bin;
	}
	LIST_INSERT_HEAD(head, extent, link);
	extent->free = true;
}

static void unlist(struct tsr_heap *heap, struct tsr_extent *extent)
{
	LIST_REMOVE(extent, link);
	extent->free = false;
	if (!extent->large) {
		unsigned int bin = bin_of(heap, extent->size);

		if (LIST_EMPTY(&heap->bins[bin]))
			heap->filled_bins &= ~((uint64_t)1 << bin);
	}
}

/* Hands out the first @size bytes of an unlisted extent, or all of it if it cannot be split. */
static struct tsr_extent *carve(struct tsr_heap *heap, struct tsr_extent *extent, uint64_t size)
{
	struct tsr_extent *rest = NULL;

	if (!extent->large && extent->size > size)
		rest = tsr_stock_get(&heap->nodes, sizeof(*rest));
	if (rest) {
		*rest = (struct tsr_extent){ .region = extent->region,
					     .offset = extent->offset + size,
					     .size = extent->size - size,
					     .before = extent,
					     .after = extent->after };
		if (rest->after)
			rest->after->before = rest;
		extent->after = rest;
		extent->size = size;
		list(heap, rest);
	}
	heap->used += extent->size;
	if (heap->used > heap->peak)
		heap->peak = heap->used;
	return extent;
}

static struct tsr_extent *find_small(const struct tsr_heap *heap, uint64_t size)
{
	unsigned int bin = bin_of(heap, size);
	struct tsr_extent *extent = LIST_FIRST(&heap->bins[bin]);
	uint64_t above = heap->filled_bins >> (bin + 1);

	if (extent && extent->size >= size)
		return extent;
	return above ? LIST_FIRST(&heap->bins[bin + 1 + __builtin_ctzll(above)]) : NULL;
}

static struct tsr_extent *find_large(const struct tsr_heap *heap, uint64_t size)
{
	struct tsr_extent *extent, *best = NULL;

	LIST_FOREACH(extent, &heap->large, link) {
		if (extent->size < size || extent->size > size + size / 4)
			continue;
		if (!best || extent->size < best->size)
			best = extent;
		if (best->size - size < REGION_GRAIN)
			break;
	}
	return best;
}

struct tsr_extent *tsr_heap_take(struct tsr_heap *heap, uint64_t size)
{
	struct tsr_extent *extent;

	size = round_up(size, (uint64_t)1 << heap->grain_bits);
	extent = size >= LARGE_SIZE ? find_large(heap, size) : find_small(heap, size);
	if (!extent)
		return NULL;
	unlist(heap, extent);
	return carve(heap, extent, size);
}

static void release_from(struct tsr_heap *heap, struct tsr_extents *head, uint64_t keep)
{
	struct tsr_extent *extent = LIST_FIRST(head), *next;

	for (; extent; extent = next) {
		next = LIST_NEXT(extent, link);
		if (extent->size != extent->region->size)
			continue;
		if (extent->size <= keep) {
			keep -= extent->size;
			continue;
		}
		unlist(heap, extent);
		heap->reserved -= extent->size;
		heap->backend->ops->destroy_region(heap->backend, extent->region);
		free(extent->region);
		tsr_stock_put(&heap->nodes, extent);
	}
}

static void release_all(struct tsr_heap *heap)
{
	release_from(heap, &heap->large, 0);
	for (int bin = 0; bin < TSR_HEAP_BINS; bin++)
		release_from(heap, &heap->bins[bin], 0);
}

static struct tsr_error *add_region(struct tsr_heap *heap, uint64_t size,
				    struct tsr_extent **extent)
{
	struct tsr_region *region;
	struct tsr_error *error;

	if (size > heap->limit - heap->reserved)
		return tsr_error_create(TSR_NO_MEMORY, "destroy buffers, or use smaller tensors");
	region = calloc(1, sizeof(*region));
	*extent = region ? tsr_stock_get(&heap->nodes, sizeof(**extent)) : NULL;
	if (!*extent) {
		free(region);
		return tsr_error_no_memory();
	}
	region->size = size;
	region->on_device = heap->on_device;
	error = heap->backend->ops->create_region(heap->backend, region);
	if (error) {
		tsr_stock_put(&heap->nodes, *extent);
		free(region);
		return error;
	}
	**extent = (struct tsr_extent){ .region = region, .size = size };
	heap->reserved += size;
	heap->allocations++;
	return NULL;
}

static struct tsr_error *explain(const struct tsr_heap *heap, uint64_t size,
				 struct tsr_error *error)
{
	if (tsr_error_code(error) != TSR_NO_MEMORY)
		return error;
	if (!heap->on_device)
		return tsr_error_wrap(error, "cannot allocate %s of host memory",
				      TSR_SIZE_TEXT(size));
	return tsr_error_wrap(
		error,
		"out of memory on %s: %s (%" PRIu64
		" bytes) asked for, with %s held and %s free of %s",
		heap->backend->info.name, TSR_SIZE_TEXT(size), size, TSR_SIZE_TEXT(heap->used),
		TSR_SIZE_TEXT(heap->limit - heap->reserved), TSR_SIZE_TEXT(heap->limit));
}

struct tsr_error *tsr_heap_grow(struct tsr_heap *heap, uint64_t size, struct tsr_extent **extent)
{
	uint64_t rounded = round_up(size, (uint64_t)1 << heap->grain_bits);
	uint64_t least = round_up(size, REGION_GRAIN);
	uint64_t shared = round_up(heap->limit / 16, REGION_GRAIN);
	bool large = rounded >= LARGE_SIZE;
	struct tsr_error *error;

	if (shared > SHARED_REGION_SIZE)
		shared = SHARED_REGION_SIZE;
	/* Sizes that are no longer asked for must not pile up. */
	release_from(heap, &heap->large, heap->peak);
	error = add_region(heap, large || shared < least ? least : shared, extent);
	if (tsr_error_code(error) == TSR_NO_MEMORY) {
		tsr_error_destroy(error);
		release_all(heap);
		error = add_region(heap, least, extent);
	}
	if (error) {
		heap->refused = size;
		return explain(heap, size, error);
	}
	(*extent)->large = large;
	carve(heap, *extent, rounded);
	return NULL;
}

static void absorb_next(struct tsr_heap *heap, struct tsr_extent *extent)
{
	struct tsr_extent *next = extent->after;

	extent->size += next->size;
	extent->after = next->after;
	if (extent->after)
		extent->after->before = extent;
	tsr_stock_put(&heap->nodes, next);
}

void tsr_heap_give(struct tsr_heap *heap, struct tsr_extent *extent)
{
	if (!extent)
		return;
	heap->used -= extent->size;
	if (extent->after && extent->after->free) {
		unlist(heap, extent->after);
		absorb_next(heap, extent);
	}
	if (extent->before && extent->before->free) {
		extent = extent->before;
		unlist(heap, extent);
		absorb_next(heap, extent);
	}
	list(heap, extent);
	/* Others may need the device: never sit on more than a quarter of it. */
	if (extent->large && heap->reserved - heap->used > heap->backend->info.memory_size / 4)
		release_from(heap, &heap->large, heap->backend->info.memory_size / 4);
}

void tsr_heap_init(struct tsr_heap *heap, struct tsr_backend *backend, bool on_device,
		   uint64_t limit)
{
	*heap = (struct tsr_heap){
		.backend = backend,
		.on_device = on_device,
		.grain_bits = __builtin_ctz(on_device ? TSR_ISA_BINDING_ALIGN :
							sizeof(struct tsr_hw_channel)),
		.limit = limit,
	};
}

void tsr_heap_fini(struct tsr_heap *heap)
{
	release_all(heap);
	tsr_stock_fini(&heap->nodes);
}
