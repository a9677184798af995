// SPDX-License-Identifier: MIT
/*
 * MATMUL on the MXU, for int8 factors with int32 sums. The unit has no vector operations, so with
 * an epilogue the sums go to the workspace, and the stock LOOP engine takes them from there.
 */
#include <string.h>

#include "engines/count.h"
#include "mxu.h"

/* The groups of dimensions, in the order of an instruction's ranks. */
enum {
	BATCH,
	M,
	N,
	K
};

struct fused {
	struct mxu_product product;
	struct tsr_job epilogue;
	int64_t sums_size; /* at the start of the workspace */
	int operand_count;
};

/* Steps past a group of one dimension, or of none. The stride of a size of 1 may be anything. */
static struct tsr_isa_dim take(const struct tsr_isa_dim **dims, int rank)
{
	struct tsr_isa_dim dim = rank ? *(*dims)++ : (struct tsr_isa_dim){ 1, 1 };

	return dim.size > 1 ? dim : (struct tsr_isa_dim){ 1, 1 };
}

static struct mxu_strides strides_of(const struct tsr_task *task, int operand, int rows,
				     int columns, int64_t element_size)
{
	const struct tsr_isa_dim *dims = tsr_task_dims(task, &task->operands[operand]);
	const uint8_t *ranks = task->instr->ranks;
	struct mxu_strides strides;

	strides.batch = take(&dims, ranks[BATCH]).stride * element_size;
	strides.row = take(&dims, ranks[rows]).stride * element_size;
	strides.column = take(&dims, ranks[columns]).stride * element_size;
	return strides;
}

/* Fills in all but C, and returns whether the unit can do it. */
static bool read_factors(const struct tsr_task *task, struct mxu_product *product)
{
	const struct tsr_isa_dim *a = tsr_task_dims(task, &task->operands[0]);
	const struct tsr_isa_dim *b = tsr_task_dims(task, &task->operands[1]);
	const uint8_t *ranks = task->instr->ranks;

	if (task->instr->type != TSR_ISA_S32 || task->operands[0].type != TSR_ISA_S8 ||
	    task->operands[1].type != TSR_ISA_S8 ||
	    (ranks[BATCH] | ranks[M] | ranks[N] | ranks[K]) > 1)
		return false;
	product->batch = take(&a, ranks[BATCH]).size;
	product->m = take(&a, ranks[M]).size;
	product->k = take(&a, ranks[K]).size;
	b += ranks[BATCH] + ranks[K];
	product->n = take(&b, ranks[N]).size;
	product->a = strides_of(task, 0, M, K, 1);
	product->b = strides_of(task, 1, K, N, 1);
	return product->a.column == 1 && product->k <= MXU_MAX_DEPTH &&
	       mxu_count_tiles(product) <= INT32_MAX;
}

static uint32_t count_fused(const void *plan, uint32_t phase)
{
	const struct fused *fused = plan;

	return phase ? tsr_job_slices(&fused->epilogue, phase - 1) :
		       (uint32_t)mxu_count_tiles(&fused->product);
}

static void run_fused(const void *plan, const struct tsr_slice *slice)
{
	const struct fused *fused = plan;
	char *operands[TSR_ISA_MAX_OPERANDS] = { slice->workspace };
	struct tsr_slice inner = *slice;

	if (!slice->phase) {
		mxu_run_tile(&fused->product, slice->index, slice->operands[0], slice->operands[1],
			     slice->workspace);
		return;
	}
	memcpy(operands + 1, slice->operands + 2, (fused->operand_count - 2) * sizeof(*operands));
	inner.operands = operands;
	inner.workspace += fused->sums_size;
	inner.phase--;
	fused->epilogue.run(fused->epilogue.plan, &inner);
}

/* The epilogue as an instruction of its own, whose first input is the sums, row-major. */
static bool make_loop(const struct tsr_task *task, int count, struct tsr_task *loop)
{
	int rank = task->operands[count].rank;
	struct tsr_isa_instr *instr = tsr_fw_arena_alloc(task->arena, sizeof(*instr));
	struct tsr_isa_view *views = tsr_fw_arena_alloc(task->arena, count * sizeof(*views));
	struct tsr_isa_dim *dims = tsr_fw_arena_alloc(task->arena, sizeof(*dims) * count * rank);
	int64_t stride = 1;

	if (!instr || !views || !dims)
		return false;
	*instr = (struct tsr_isa_instr){ .op = TSR_ISA_LOOP,
					 .num_inputs = task->instr->num_inputs - 1,
					 .num_outputs = task->instr->num_outputs,
					 .num_vops = task->instr->num_vops };
	for (int i = 0; i < count; i++) {
		views[i] = task->operands[i ? i + 1 : count];
		memcpy(dims + (size_t)i * rank, tsr_task_dims(task, &views[i]),
		       rank * sizeof(*dims));
		views[i].first_dim = i * rank;
	}
	views[0] = (struct tsr_isa_view){ TSR_ISA_MAX_BINDINGS, TSR_ISA_S32, .rank = rank };
	for (int d = rank; d--; stride *= dims[d].size)
		dims[d].stride = stride;
	*loop = *task;
	loop->instr = instr;
	loop->operands = views;
	loop->dims = dims;
	return true;
}

static enum tsr_verdict plan_fused(const struct tsr_engines *stock, struct mxu_product product,
				   struct tsr_task *task, struct tsr_job *job)
{
	struct fused *fused = tsr_fw_arena_alloc(task->arena, sizeof(*fused));
	int count = task->instr->num_inputs + task->instr->num_outputs;
	const int64_t wide = sizeof(int32_t);
	enum tsr_verdict verdict;
	struct tsr_task loop;

	if (!fused || !make_loop(task, count - 1, &loop))
		return TSR_PLAN_NO_MEMORY;
	product.c = (struct mxu_strides){ product.m * product.n * wide, product.n * wide, wide };
	fused->product = product;
	fused->sums_size = tsr_whole(product.batch * product.c.batch, TSR_ISA_BINDING_ALIGN);
	fused->operand_count = count;
	verdict = stock->plan[TSR_ISA_LOOP](stock, &loop, &fused->epilogue);
	if (verdict != TSR_PLANNED)
		return verdict;
	task->workspace_size = fused->sums_size + loop.workspace_size;
	job->run = run_fused;
	job->count = count_fused;
	job->plan = fused;
	return tsr_job_size(job, 1 + (int64_t)fused->epilogue.num_phases, 0,
			    tsr_most(mxu_tile_cost(&product), fused->epilogue.cost));
}

enum tsr_verdict mxu_plan_matmul(const struct tsr_engines *engines, struct tsr_task *task,
				 struct tsr_job *job)
{
	struct mxu_product product = { .store = MXU_STORE_WIDE };

	if (!read_factors(task, &product))
		return TSR_DECLINED;
	if (task->instr->num_vops)
		return plan_fused(engines->next, product, task, job);
	if (task->operands[2].type != TSR_ISA_S32)
		return TSR_DECLINED;
	product.c = strides_of(task, 2, M, N, sizeof(int32_t));
	if (product.n > 1 && product.c.column != sizeof(int32_t))
		return TSR_DECLINED;
	return mxu_plan_product(&product, task, job);
}
