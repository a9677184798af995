/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The dma_fences of bounded queues. */
#ifndef TESSERA_FENCE_H
#define TESSERA_FENCE_H

#include <linux/dma-fence.h>

struct dma_fence *tessera_fence_alloc(void);
void tessera_fence_discard(struct dma_fence *fence);
void tessera_fence_init(struct dma_fence *fence, u64 context, u64 point);
void tessera_fence_end(struct dma_fence *fence, int error);

#endif
