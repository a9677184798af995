// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Loading and unloading programs. The card copies and verifies the code; the driver only counts. */

#include <linux/slab.h>

#include <drm/drm_file.h>

#include "tessera_program.h"
#include "tessera_request.h"
#include "tessera_user.h"

static struct tessera_cost program_cost(u64 size)
{
	struct tessera_cost cost = { .of[TESSERA_PROGRAMS] = 1,
				     .of[TESSERA_PROGRAM_MEMORY] = size };

	return cost;
}

struct tessera_program {
	struct tessera_context *ctx;
	u32 id;
	u64 size;
	struct tessera_release release;
};

static struct tessera_program *program_alloc(struct tessera_context *ctx, u64 size)
{
	struct tessera_program *program __free(kfree) =
		kzalloc(sizeof(*program), GFP_KERNEL_ACCOUNT);
	int ret;

	if (!program)
		return ERR_PTR(-ENOMEM);
	ret = tessera_charge(ctx, program_cost(size));
	if (ret)
		return ERR_PTR(ret);
	ret = tessera_context_new_id(ctx, &ctx->program_slots, &program->id);
	if (ret) {
		tessera_user_uncharge(ctx->tdev, ctx->user, program_cost(size));
		return ERR_PTR(ret);
	}

	program->ctx = tessera_context_get(ctx);
	program->size = size;
	return_ptr(program);
}

static void program_free(struct tessera_release *release)
{
	struct tessera_program *program = container_of(release, struct tessera_program, release);
	struct tessera_context *ctx = program->ctx;

	tessera_context_free_id(&ctx->program_slots, program->id);
	tessera_user_uncharge(ctx->tdev, ctx->user, program_cost(program->size));
	kfree(program);
	tessera_context_put(ctx);
}

static void program_unload(struct tessera_program *program)
{
	tessera_release(program->ctx, &program->release, TSR_HW_OP_UNLOAD, program->id,
			program_free);
}

void tessera_program_unload_all(struct tessera_context *ctx)
{
	struct tessera_program *program;
	unsigned long id;

	xa_for_each(&ctx->programs, id, program)
		program_unload(xa_erase(&ctx->programs, id));
}

int tessera_program_load_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct tessera_context *ctx = file->driver_priv;
	struct drm_tessera_program_load *args = data;
	struct tsr_hw_command load = {
		.op = TSR_HW_OP_LOAD,
		.load.buffer = cpu_to_le32(args->buffer),
		.load.offset = cpu_to_le64(args->offset),
		.load.length = cpu_to_le64(args->length),
	};
	struct drm_tessera_fault reply = {};
	struct tessera_program *program;
	u32 id;
	int ret;

	args->fault = reply;
	if (args->flags || args->pad || !args->length)
		return -EINVAL;

	program = program_alloc(ctx, args->length);
	if (IS_ERR(program))
		return PTR_ERR(program);

	id = program->id;
	load.load.id = cpu_to_le32(id);
	ret = tessera_call_sliced(ctx, &load, &reply);
	if (ret)
		args->fault = reply;
	else
		ret = xa_insert(&ctx->programs, id, program, GFP_KERNEL);
	if (ret) {
		program_unload(program);
		return ret;
	}

	args->id = id;
	args->workspace_size = reply.detail;
	return 0;
}

int tessera_program_unload_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct tessera_context *ctx = file->driver_priv;
	struct drm_tessera_program_unload *args = data;
	struct tessera_program *program;

	if (args->flags)
		return -EINVAL;

	program = xa_erase(&ctx->programs, args->id);
	if (!program)
		return -ENOENT;
	program_unload(program);
	return 0;
}
