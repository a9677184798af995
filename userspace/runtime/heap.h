/* SPDX-License-Identifier: MIT */
/*
 * Heaps of device or host memory. Small requests are carved from shared regions, and a large one
 * has a region to itself. Regions are kept for reuse. The caller serialises the use of a heap.
 */
#ifndef TSR_RUNTIME_HEAP_H
#define TSR_RUNTIME_HEAP_H

#include <sys/queue.h>

#include "runtime/backend.h"
#include "runtime/stock.h"

#define TSR_HEAP_BINS 64

struct tsr_extent {
	struct tsr_region *region;
	uint64_t offset, size;
	struct tsr_extent *before, *after; /* its neighbours in the region */
	LIST_ENTRY(tsr_extent) link; /* while it is free */
	bool free;
	bool large;
};

LIST_HEAD(tsr_extents, tsr_extent);

struct tsr_heap {
	struct tsr_backend *backend;
	bool on_device;
	unsigned int grain_bits; /* every extent is aligned to this power of two */
	uint64_t limit, reserved, used, peak, allocations;
	uint64_t refused; /* the size of the last request that failed, until someone clears it */
	uint64_t filled_bins; /* a bit for each */
	struct tsr_extents bins[TSR_HEAP_BINS]; /* free small extents, by size */
	struct tsr_extents large; /* free large ones, the latest first */
	struct tsr_stock nodes;
};

void tsr_heap_init(struct tsr_heap *heap, struct tsr_backend *backend, bool on_device,
		   uint64_t limit);
void tsr_heap_fini(struct tsr_heap *heap);

/* From what the heap has already, or else NULL. @size is not zero. */
struct tsr_extent *tsr_heap_take(struct tsr_heap *heap, uint64_t size);

/* From a new region. */
struct tsr_error *tsr_heap_grow(struct tsr_heap *heap, uint64_t size, struct tsr_extent **extent);

/* Accepts NULL. */
void tsr_heap_give(struct tsr_heap *heap, struct tsr_extent *extent);

static inline char *tsr_extent_data(const struct tsr_extent *extent)
{
	return extent->region->data + extent->offset;
}

/* For messages: "1.5 GiB". */
#define TSR_SIZE_TEXT_SIZE 32
#define TSR_SIZE_TEXT(size) tsr_size_text(size, (char[TSR_SIZE_TEXT_SIZE]){ 0 })
const char *tsr_size_text(uint64_t size, char text[TSR_SIZE_TEXT_SIZE]);

#endif
