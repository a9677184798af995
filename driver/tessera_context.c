// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A context: what one open file is to the card. */

#include <linux/mm.h>
#include <linux/slab.h>

#include "tessera_context.h"
#include "tessera_user.h"

static bool send_kick(struct tessera_device *tdev, struct tessera_sender *sender)
{
	struct tessera_context *ctx = container_of(sender, struct tessera_context, kick);
	struct tsr_hw_command kick = { .op = TSR_HW_OP_KICK, .context = cpu_to_le16(ctx->number) };

	return tessera_link_put(tdev, &kick);
}

static struct tessera_context *context_alloc(struct tessera_device *tdev)
{
	struct tessera_context *ctx = kzalloc(sizeof(*ctx), GFP_KERNEL_ACCOUNT);
	int number = -ENOMEM;

	if (!ctx)
		return ERR_PTR(-ENOMEM);
	ctx->status = (void *)get_zeroed_page(GFP_KERNEL_ACCOUNT);
	if (ctx->status)
		number = ida_alloc_max(&tdev->context_numbers, tdev->card.max_contexts - 1,
				       GFP_KERNEL);
	if (number < 0) {
		free_page((unsigned long)ctx->status);
		kfree(ctx);
		return ERR_PTR(number);
	}

	kref_init(&ctx->ref);
	ctx->tdev = tdev;
	ctx->number = number;
	ctx->pid = task_tgid_nr(current);
	get_task_comm(ctx->comm, current->group_leader);
	init_waitqueue_head(&ctx->waiters);
	INIT_LIST_HEAD(&ctx->kick.node);
	ctx->kick.send = send_kick;
	INIT_LIST_HEAD(&ctx->releases);
	xa_init_flags(&ctx->queues, XA_FLAGS_ALLOC1 | XA_FLAGS_ACCOUNT);
	xa_init_flags(&ctx->programs, XA_FLAGS_ACCOUNT);
	ida_init(&ctx->buffer_slots);
	ida_init(&ctx->program_slots);
	return ctx;
}

/* A context is entered only while the card runs, so that a reset finds all that it must lose. */
static int context_enter(struct tessera_context *ctx)
{
	struct tessera_device *tdev = ctx->tdev;

	guard(tessera)(tdev);
	if (READ_ONCE(tdev->state) != TESSERA_RUNNING || !tessera_link_up(tdev))
		return -EIO;

	WRITE_ONCE(tdev->link.shared->usage[ctx->number], 0);
	tdev->contexts[ctx->number] = ctx;
	return 0;
}

/* Makes the driver's side of a context for the calling user. The card is not told. */
struct tessera_context *tessera_context_create(struct tessera_device *tdev)
{
	struct tessera_user *user = tessera_user_enter(tdev);
	struct tessera_context *ctx;
	int ret;

	if (IS_ERR(user))
		return ERR_CAST(user);

	ctx = context_alloc(tdev);
	if (IS_ERR(ctx)) {
		tessera_user_leave(tdev, user);
		return ctx;
	}
	ctx->user = user;

	ret = context_enter(ctx);
	if (ret) {
		tessera_context_put(ctx);
		return ERR_PTR(ret);
	}
	return ctx;
}

/* Takes in the card's time on the context. That never goes back, whatever the card writes. */
void tessera_context_account(struct tessera_context *ctx)
{
	struct tessera_device *tdev = ctx->tdev;
	u64 busy_ns;

	lockdep_assert_held(&tdev->lock);
	if (ctx->error || tdev->contexts[ctx->number] != ctx)
		return;
	busy_ns = max(ctx->busy_ns, le64_to_cpu(READ_ONCE(tdev->link.shared->usage[ctx->number])));
	tdev->counters[TESSERA_COUNT_BUSY_NS] += busy_ns - ctx->busy_ns;
	ctx->busy_ns = busy_ns;
}

static void context_free(struct kref *ref)
{
	struct tessera_context *ctx = container_of(ref, struct tessera_context, ref);
	struct tessera_device *tdev = ctx->tdev;

	scoped_guard(tessera, tdev) {
		tessera_context_account(ctx);
		tdev->contexts[ctx->number] = NULL;
		list_del(&ctx->kick.node);
	}
	ida_free(&tdev->context_numbers, ctx->number);
	tessera_user_leave(tdev, ctx->user);

	xa_destroy(&ctx->queues);
	xa_destroy(&ctx->programs);
	ida_destroy(&ctx->buffer_slots);
	ida_destroy(&ctx->program_slots);
	free_page((unsigned long)ctx->status);
	kfree(ctx);
}

void tessera_context_put(struct tessera_context *ctx)
{
	might_sleep();
	kref_put(&ctx->ref, context_free);
}

/* Takes the lowest free slot, which keeps the card's tables small. */
int tessera_context_new_id(struct tessera_context *ctx, struct ida *slots, u32 *id)
{
	int slot = ida_alloc_max(slots, TSR_HW_ID_SLOT_MASK, GFP_KERNEL_ACCOUNT);
	u32 generation = (u32)atomic_inc_return(&ctx->generation) % U16_MAX + 1;

	if (slot < 0)
		return slot;
	*id = generation << TSR_HW_ID_SLOT_BITS | slot;
	return 0;
}

u64 tessera_context_busy_ns(struct tessera_context *ctx)
{
	guard(tessera)(ctx->tdev);
	tessera_context_account(ctx);
	return ctx->busy_ns;
}

void tessera_context_notify(struct tessera_context *ctx)
{
	lockdep_assert_held(&ctx->tdev->lock);
	/* Pairs with userspace's acquire, after which it looks at timelines and channels. */
	smp_store_release(&ctx->status->events, ++ctx->events);
	/* A waiter joins the queue under the same lock. */
	if (waitqueue_active(&ctx->waiters))
		wake_up_all(&ctx->waiters);
}

void tessera_context_lose(struct tessera_context *ctx, int error)
{
	tessera_context_account(ctx);
	WRITE_ONCE(ctx->error, error);
	WRITE_ONCE(ctx->status->error, -error);
	list_del_init(&ctx->kick.node);
	tessera_context_notify(ctx);
}

/* The mapping holds the file, and so the context. Removal unmaps the page, and this restores it. */
static vm_fault_t status_fault(struct vm_fault *vmf)
{
	struct tessera_context *ctx = vmf->vma->vm_private_data;

	return vmf_insert_pfn(vmf->vma, vmf->address, page_to_pfn(virt_to_page(ctx->status)));
}

static const struct vm_operations_struct status_vm_ops = {
	.fault = status_fault,
};

int tessera_context_mmap_status(struct tessera_context *ctx, struct vm_area_struct *vma)
{
	if (vma_pages(vma) != 1)
		return -EINVAL;
	if (vma->vm_flags & VM_WRITE)
		return -EACCES;

	vm_flags_mod(vma, VM_PFNMAP | VM_DONTEXPAND | VM_DONTDUMP, VM_MAYWRITE);
	vma->vm_private_data = ctx;
	vma->vm_ops = &status_vm_ops;
	return 0;
}
