/* SPDX-License-Identifier: MIT */
/* Row-major host tensors for one item of a channel, as callbacks see it. */
#ifndef TSR_RUNTIME_ITEM_H
#define TSR_RUNTIME_ITEM_H

#include <tessera/program.h>

/* Zeroed, in one allocation, for free(). They point to the shapes' dimensions. NULL on failure. */
struct tsr_tensor *tsr_item_create(const struct tsr_channel_info *info);

#endif
