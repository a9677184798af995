// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A buffer's memory: getting it, mapping it into processes, and giving it back. */

#include <linux/dma-buf.h>
#include <linux/mm.h>
#include <linux/pagemap.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/user.h>

#include <drm/drm_prime.h>

#include "tessera_bo.h"

#define PIN_BATCH 4096 /* pages between chances to reschedule */
#define FAULT_BATCH 16 /* pages mapped by one fault */

static unsigned long num_pages(struct tessera_bo *bo)
{
	return bo->base.size >> PAGE_SHIFT;
}

struct tessera_cost tessera_bo_cost(enum drm_tessera_buffer_kind kind, u64 size)
{
	struct tessera_cost cost = { .of[TESSERA_BUFFERS] = 1 };
	bool device = kind == DRM_TESSERA_BUFFER_DEVICE;

	cost.of[device ? TESSERA_DEVICE_MEMORY : TESSERA_HOST_MEMORY] = size;
	return cost;
}

static int get_host_pages(struct tessera_bo *bo)
{
	struct page **pages;

	/*
	 * shmem charges the caller's memory cgroup. The pages cannot move while the card has them,
	 * and a buffer that does not fit is an error rather than a job for the OOM killer.
	 */
	mapping_set_gfp_mask(bo->base.filp->f_mapping,
			     GFP_HIGHUSER | __GFP_RETRY_MAYFAIL | __GFP_NOWARN);
	pages = drm_gem_get_pages(&bo->base);
	if (IS_ERR(pages))
		return -ENOMEM;
	bo->pages = pages;
	return 0;
}

static int get_device_range(struct tessera_bo *bo)
{
	struct tessera_device *tdev = to_tessera_device(bo->base.dev);
	int ret;

	guard(mutex)(&tdev->account_lock);
	ret = drm_mm_insert_node_generic(&tdev->memory, &bo->range, bo->base.size, PAGE_SIZE, 0,
					 DRM_MM_INSERT_BEST);
	if (!ret)
		tdev->memory_free -= bo->base.size;
	return ret;
}

static void put_device_range(struct tessera_bo *bo)
{
	struct tessera_device *tdev = to_tessera_device(bo->base.dev);

	guard(mutex)(&tdev->account_lock);
	drm_mm_remove_node(&bo->range);
	tdev->memory_free += bo->base.size;
}

/* The count is the user's, as for io_uring's buffers, so more processes do not get more. */
static int charge_memlock(struct tessera_bo *bo)
{
	unsigned long limit = rlimit(RLIMIT_MEMLOCK) >> PAGE_SHIFT;
	struct user_struct *user = current_user();
	long locked = atomic_long_read(&user->locked_vm);

	if (capable(CAP_IPC_LOCK))
		return 0;

	do {
		if (locked + num_pages(bo) > limit)
			return -EPERM;
	} while (!atomic_long_try_cmpxchg(&user->locked_vm, &locked, locked + num_pages(bo)));
	bo->pinner = get_uid(user);
	return 0;
}

static void uncharge_memlock(struct tessera_bo *bo)
{
	if (!bo->pinner)
		return;
	atomic_long_sub(num_pages(bo), &bo->pinner->locked_vm);
	free_uid(bo->pinner);
	bo->pinner = NULL;
}

/* Holds no lock: it may wait for a disk, or for a userfaultfd that never answers. */
static int pin_range(struct tessera_bo *bo, unsigned long address)
{
	struct page **pages __free(kvfree) =
		kvmalloc_array(num_pages(bo), sizeof(*pages), GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	unsigned int flags = FOLL_LONGTERM | (bo->read_only ? 0 : FOLL_WRITE);
	unsigned long done = 0;

	if (!pages)
		return -ENOMEM;

	while (done < num_pages(bo)) {
		int ret = pin_user_pages_fast(address + (done << PAGE_SHIFT),
					      min_t(unsigned long, num_pages(bo) - done, PIN_BATCH),
					      flags, pages + done);

		if (ret <= 0) {
			unpin_user_pages(pages, done);
			return ret == -ENOMEM ? ret : -EFAULT;
		}
		done += ret;
		cond_resched();
	}
	bo->pages = no_free_ptr(pages);
	return 0;
}

static int get_user_range(struct tessera_bo *bo, unsigned long address)
{
	int ret;

	ret = charge_memlock(bo);
	if (ret)
		return ret;
	ret = pin_range(bo, address);
	if (ret) {
		uncharge_memlock(bo);
		return ret;
	}

	bo->mm = current->mm;
	mmgrab(bo->mm);
	atomic64_add(num_pages(bo), &bo->mm->pinned_vm);
	return 0;
}

static void put_user_range(struct tessera_bo *bo)
{
	unpin_user_pages_dirty_lock(bo->pages, num_pages(bo), !bo->read_only);
	kvfree(bo->pages);
	atomic64_sub(num_pages(bo), &bo->mm->pinned_vm);
	mmdrop(bo->mm);
	uncharge_memlock(bo);
}

/* @address is that of a pinned buffer. After a failure it may be called again. */
int tessera_bo_get_memory(struct tessera_bo *bo, u64 address)
{
	if (bo->kind == DRM_TESSERA_BUFFER_DEVICE)
		return get_device_range(bo);

	/* kvmalloc() warns of a larger array. */
	if (num_pages(bo) > INT_MAX / sizeof(*bo->pages))
		return -ENOMEM;
	if (bo->kind == DRM_TESSERA_BUFFER_PINNED)
		return get_user_range(bo, address);
	return num_pages(bo) > totalram_pages() ? -ENOMEM : get_host_pages(bo);
}

void tessera_bo_put_memory(struct tessera_bo *bo)
{
	if (bo->import)
		dma_buf_put(bo->import);
	else if (drm_mm_node_allocated(&bo->range))
		put_device_range(bo);
	else if (bo->mm)
		put_user_range(bo);
	else if (bo->pages)
		drm_gem_put_pages(&bo->base, bo->pages, false, false);

	if (bo->payer)
		tessera_user_uncharge(to_tessera_device(bo->base.dev), bo->payer,
				      tessera_bo_cost(bo->kind, bo->base.size));
}

/* Needs nothing of the card, so a mapping works on after a reset or a removal. */
static vm_fault_t bo_fault(struct vm_fault *vmf)
{
	struct vm_area_struct *vma = vmf->vma;
	struct tessera_bo *bo = to_tessera_bo(vma->vm_private_data);
	pgoff_t first = vmf->pgoff - drm_vma_node_start(&bo->base.vma_node);
	unsigned long count =
		min_t(unsigned long, PFN_DOWN(vma->vm_end - vmf->address), FAULT_BATCH);
	vm_fault_t ret;

	if (first >= num_pages(bo) || count > num_pages(bo) - first)
		return VM_FAULT_SIGBUS;

	ret = vmf_insert_pfn(vma, vmf->address, page_to_pfn(bo->pages[first]));
	for (unsigned long i = 1; i < count && ret == VM_FAULT_NOPAGE; i++)
		if (vmf_insert_pfn(vma, vmf->address + (i << PAGE_SHIFT),
				   page_to_pfn(bo->pages[first + i])) != VM_FAULT_NOPAGE)
			break;
	return ret;
}

const struct vm_operations_struct tessera_bo_vm_ops = {
	.fault = bo_fault,
	.open = drm_gem_vm_open,
	.close = drm_gem_vm_close,
};

static int mmap_import(struct tessera_bo *bo, struct vm_area_struct *vma)
{
	int ret;

	/* The mapping becomes the exporter's, and holds the dma-buf in place of this object. */
	vma->vm_private_data = NULL;
	vma->vm_ops = NULL;
	/* The GEM core insists on it, and not every exporter sets it. */
	vm_flags_set(vma, VM_DONTEXPAND);
	ret = dma_buf_mmap(bo->import, vma, 0);
	if (!ret)
		drm_gem_object_put(&bo->base);
	return ret;
}

int tessera_bo_mmap(struct drm_gem_object *obj, struct vm_area_struct *vma)
{
	struct tessera_bo *bo = to_tessera_bo(obj);

	if (!(vma->vm_flags & VM_MAYSHARE))
		return -EINVAL;
	if (bo->import)
		return mmap_import(bo, vma);

	if (bo->read_only) {
		if (vma->vm_flags & VM_WRITE)
			return -EACCES;
		vm_flags_clear(vma, VM_MAYWRITE);
	}
	vm_flags_set(vma, VM_PFNMAP | VM_DONTEXPAND | VM_DONTDUMP);
	return 0;
}

struct sg_table *tessera_bo_get_sg_table(struct drm_gem_object *obj)
{
	struct tessera_bo *bo = to_tessera_bo(obj);

	return drm_prime_pages_to_sg(obj->dev, bo->pages, num_pages(bo));
}
