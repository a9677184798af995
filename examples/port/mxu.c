// SPDX-License-Identifier: MIT
/* Driving the MXU through its registers. */
#include "mxu.h"

#include "engines/count.h"

int64_t mxu_count_tiles(const struct mxu_product *product)
{
	return product->batch * tsr_pieces(product->m, MXU_TILE) * tsr_pieces(product->n, MXU_TILE);
}

int64_t mxu_tile_cost(const struct mxu_product *product)
{
	return 200 + tsr_least(product->m, MXU_TILE) * tsr_least(product->n, MXU_TILE) * product->k;
}

static void run_command(enum mxu_command command)
{
	mxu_write(MXU_COMMAND, command);
	while (mxu_read(MXU_STATUS) & MXU_STATUS_BUSY)
		continue;
}

static uint64_t address_of(const char *matrices, const struct mxu_strides *strides, int64_t batch,
			   int64_t row, int64_t column)
{
	return (uintptr_t)(matrices + batch * strides->batch + row * strides->row +
			   column * strides->column);
}

/* The unit is given up after each tile, since the next slice may be another program's. */
void mxu_run_tile(const struct mxu_product *product, int64_t tile, const char *a, const char *b,
		  char *c)
{
	int64_t across = tsr_pieces(product->n, MXU_TILE), down = tsr_pieces(product->m, MXU_TILE);
	int64_t column = tile % across * MXU_TILE, row = tile / across % down * MXU_TILE;
	int64_t batch = tile / across / down;

	while (!mxu_read(MXU_OWNER))
		continue;
	mxu_write(MXU_ROWS, tsr_least(product->m - row, MXU_TILE));
	mxu_write(MXU_COLUMNS, tsr_least(product->n - column, MXU_TILE));
	mxu_write(MXU_DEPTH, product->k);
	mxu_write(MXU_A, address_of(a, &product->a, batch, row, 0));
	mxu_write(MXU_A_PITCH, product->a.row);
	mxu_write(MXU_B, address_of(b, &product->b, batch, 0, column));
	mxu_write(MXU_B_PITCH, product->b.row);
	mxu_write(MXU_B_COLUMN_PITCH, product->b.column);
	run_command(MXU_MULTIPLY);
	mxu_write(MXU_C, address_of(c, &product->c, batch, row, column));
	mxu_write(MXU_C_PITCH, product->c.row);
	mxu_write(MXU_SHIFT, product->shift);
	run_command(product->store);
	mxu_write(MXU_OWNER, 0);
}

static void run_slice(const void *plan, const struct tsr_slice *slice)
{
	mxu_run_tile(plan, slice->index, slice->operands[0], slice->operands[1],
		     slice->operands[2]);
}

enum tsr_verdict mxu_plan_product(const struct mxu_product *product, struct tsr_task *task,
				  struct tsr_job *job)
{
	struct mxu_product *plan = tsr_fw_arena_alloc(task->arena, sizeof(*plan));

	if (!plan)
		return TSR_PLAN_NO_MEMORY;
	*plan = *product;
	job->run = run_slice;
	job->plan = plan;
	return tsr_job_size(job, 1, mxu_count_tiles(plan), mxu_tile_cost(plan));
}
