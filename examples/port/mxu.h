/* SPDX-License-Identifier: MIT */
/* Products of any size on the MXU, a tile at a time, and the two engines that are made of them. */
#ifndef MXU_H
#define MXU_H

#include "engines/table.h"
#include "registers.h"

/* Bytes from one matrix of a batch, row and column to the next. */
struct mxu_strides {
	int64_t batch, row, column;
};

/* C = A B. The columns of A and of C are adjacent, and @k is at most MXU_MAX_DEPTH. */
struct mxu_product {
	int64_t batch, m, n, k;
	struct mxu_strides a, b, c;
	enum mxu_command store;
	uint32_t shift;
};

int64_t mxu_count_tiles(const struct mxu_product *product);

/* Nanoseconds, roughly. */
int64_t mxu_tile_cost(const struct mxu_product *product);

/* Any thread may call it. */
void mxu_run_tile(const struct mxu_product *product, int64_t tile, const char *a, const char *b,
		  char *c);

/* A job of one phase that runs @product on an instruction's three operands. */
enum tsr_verdict mxu_plan_product(const struct mxu_product *product, struct tsr_task *task,
				  struct tsr_job *job);

tsr_planner mxu_plan_matmul;
tsr_planner mxu_plan_dense;

#endif
