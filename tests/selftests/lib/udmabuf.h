/* SPDX-License-Identifier: MIT */
/* Another driver's dma-bufs. */
#ifndef SELFTESTS_UDMABUF_H
#define SELFTESTS_UDMABUF_H

#include <stddef.h>

/* Returns a dma-buf of @size bytes, and maps its pages at @memory unless that is NULL. */
int udmabuf_create(size_t size, void **memory);

#endif
