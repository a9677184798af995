/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A buffer's memory: getting it, mapping it into processes, and giving it back. */
#ifndef TESSERA_BO_H
#define TESSERA_BO_H

#include <drm/drm_gem.h>

#include "tessera_user.h"

/**
 * struct tessera_bo - A buffer. It has its memory from creation until it is freed.
 * @base: The GEM object.
 * @kind: Where the memory comes from.
 * @read_only: Whether it was pinned for reading only.
 * @pages: Of a host or pinned buffer.
 * @range: Of a device buffer.
 * @import: Of an imported buffer.
 * @payer: Whose limits the pages of a host buffer count against.
 * @pinner: Whose RLIMIT_MEMLOCK a pinned buffer counts against; NULL if nobody's.
 * @mm: The address space whose VmPin shows it.
 * @lock: Protects @bindings.
 * @bindings: One for each context that has a handle to it.
 */
struct tessera_bo {
	struct drm_gem_object base;
	enum drm_tessera_buffer_kind kind;
	bool read_only;

	struct page **pages;
	struct drm_mm_node range;
	struct dma_buf *import;
	struct tessera_user *payer;
	struct user_struct *pinner;
	struct mm_struct *mm;

	struct mutex lock; /* bindings */
	struct list_head bindings;
};

extern const struct vm_operations_struct tessera_bo_vm_ops;

struct tessera_cost tessera_bo_cost(enum drm_tessera_buffer_kind kind, u64 size);
int tessera_bo_get_memory(struct tessera_bo *bo, u64 address);
void tessera_bo_put_memory(struct tessera_bo *bo);
int tessera_bo_mmap(struct drm_gem_object *obj, struct vm_area_struct *vma);
struct sg_table *tessera_bo_get_sg_table(struct drm_gem_object *obj);

static inline struct tessera_bo *to_tessera_bo(struct drm_gem_object *obj)
{
	return container_of(obj, struct tessera_bo, base);
}

#endif
