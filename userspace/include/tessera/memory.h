/* SPDX-License-Identifier: MIT */
/*
 * Registered host memory, which a card reaches directly. A copy is not staged if its tensor lies
 * within such memory and its bytes are already in the order of the buffer's layout.
 */
#ifndef TESSERA_MEMORY_H
#define TESSERA_MEMORY_H

#include <tessera/device.h>

#ifdef __cplusplus
extern "C" {
#endif

struct tsr_memory;

/* Allocates zeroed, page-aligned memory, which does not count as locked. */
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_memory_create(struct tsr_device *device, size_t size,
							   struct tsr_memory **memory);

/* Registers the caller's writable memory. On a card its pages count against RLIMIT_MEMLOCK. */
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_memory_pin(struct tsr_device *device, void *data,
							size_t size, struct tsr_memory **memory);

/* Maps and registers a dma-buf. @dmabuf_fd stays the caller's. */
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_memory_import(struct tsr_device *device, int dmabuf_fd,
							   struct tsr_memory **memory);

/* A dma-buf, which the caller closes, for what tsr_memory_create() made on a card. */
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_memory_export(struct tsr_memory *memory,
							   int *dmabuf_fd);

/* Copies in flight keep the memory for as long as they need it. */
TSR_API void tsr_memory_destroy(struct tsr_memory *memory);

TSR_API void *tsr_memory_data(const struct tsr_memory *memory);
TSR_API size_t tsr_memory_size(const struct tsr_memory *memory);

#ifdef __cplusplus
}
#endif

#endif
