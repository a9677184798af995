/* SPDX-License-Identifier: MIT */
/* DRM's syncobjs, and the fences in them. */
#ifndef SELFTESTS_SYNCOBJ_H
#define SELFTESTS_SYNCOBJ_H

#include "card.h"

uint32_t syncobj_create(int fd);
/* The handle in context @to of a syncobj of context @from. */
uint32_t syncobj_share(int from, uint32_t syncobj, int to);
int try_syncobj_wait(int fd, uint32_t syncobj, uint64_t point, int64_t deadline);
/* Returns a sync file with the fence of a binary syncobj. */
int syncobj_export_fence(int fd, uint32_t syncobj);
/* Waits for a sync file, and returns 1 or its fence's negative errno value. */
int fence_status(int sync_file);

static inline struct drm_tessera_command signal_syncobj(uint32_t syncobj, uint64_t point)
{
	return at_point(DRM_TESSERA_OP_SIGNAL_SYNCOBJ, syncobj, point);
}

static inline struct drm_tessera_command after_syncobj(uint32_t syncobj, uint64_t point)
{
	return at_point(DRM_TESSERA_OP_WAIT_SYNCOBJ, syncobj, point);
}

#endif
