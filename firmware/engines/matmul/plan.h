/* SPDX-License-Identifier: MIT */
/*
 * The plan of a MATMUL. A slice makes blocks of the result, in scratch memory, and puts each through
 * the epilogue. The factors are called a and b, and are exchanged where that is quicker.
 *
 * A long sum is cut into segments. A phase then adds one segment to each of a few partial results
 * in the workspace, and a last phase adds those up.
 */
#ifndef TSR_ENGINES_MATMUL_PLAN_H
#define TSR_ENGINES_MATMUL_PLAN_H

#include "engines/kernel.h"
#include "engines/matmul/multiplier.h"

/* What the scratch memory has room for, in elements or words unless it says otherwise. */
#define TSR_MATMUL_BLOCK 32768
#define TSR_MATMUL_STRIP 48 /* rows of a that are packed at a time */
#define TSR_MATMUL_STEP 512 /* of the sum; for dots, in runs */
#define TSR_MATMUL_PACKED_A (TSR_MATMUL_STRIP * TSR_MATMUL_STEP)
#define TSR_MATMUL_COLUMNS 4096
#define TSR_MATMUL_PANEL_BYTES (3 << 19)

enum tsr_matmul_method {
	TSR_MATMUL_PANELS, /* b is packed */
	TSR_MATMUL_STREAM, /* b is used where it lies, being small or shared by few rows */
	TSR_MATMUL_DOTS, /* vectors go along the sum */
	TSR_MATMUL_LANES, /* vectors go along a batch, which stands for the columns */
};

struct tsr_factor {
	/* For packing. Its lines are [batch, m or n] if its lanes are k, and otherwise [batch, k]. */
	struct tsr_matrix matrix;
	tsr_map_fn *widen; /* either may be NULL */
	tsr_map_fn *convert;
	/* For use in place. */
	struct tsr_axis batch;
	struct tsr_axis own;
	struct tsr_axis k;
	int64_t end; /* bytes from its first element to the end of its highest */
	int64_t k_reach; /* the highest offset along k */
	uint8_t operand;
	bool along_k;
	bool in_place;
	bool far; /* it is too large to be in a near cache */
};

struct tsr_matmul {
	const struct tsr_simd *simd;
	const struct tsr_multiplier *multiplier; /* for a b that is packed */
	const struct tsr_multiplier *direct; /* for one that is used in place */
	struct tsr_factor a;
	struct tsr_factor b;
	struct tsr_kernel epilogue;
	struct tsr_matrix *matrices; /* of the epilogue, as [batch, m] by [n] */
	uint32_t num_matrices;
	tsr_map_fn *add;
	int64_t width; /* of a panel */
	int64_t batches;
	int64_t m;
	int64_t n;
	int64_t k;
	int64_t run; /* for dots: terms that are adjacent in each factor that is used in place */
	int64_t slice_batches; /* more than one only if a block is a whole matrix */
	int64_t entries; /* of the batch in a block; more than one only if the sum is one step */
	int64_t rows; /* of a block */
	int64_t columns; /* whole chunks */
	int64_t blocks; /* slices for one segment */
	int64_t step; /* of the sum, between visits to the block */
	int64_t segment;
	int64_t ways; /* partial results */
	int64_t rounds; /* phases that multiply */
	int64_t tile_lines; /* of the epilogue */
	int64_t tile_lanes;
	enum tsr_matmul_method method;
	enum tsr_word word;
	uint8_t terms; /* in a word; one if the factors are packed in the type of the sum */
	uint8_t type;
	uint8_t size; /* of an element */
	bool flip; /* bytes of a are made signed or unsigned, by 128, to suit the word */
	bool keeps; /* the panels of a whole segment, for the next slice */
	bool prefetch; /* each step asks for the memory of the next */
	bool far_result; /* and so are the other operands of the epilogue */
	bool plain; /* the sum is the output, as it is */
};

/* The result's dimensions as the method takes them, and the cycles for each entry of the batch. */
struct tsr_matmul_shape {
	struct tsr_group lines;
	struct tsr_group lanes;
	double summing;
};

/* Chooses the method, and fills in the factors and the sizes. False if memory ran out. */
bool tsr_matmul_choose(struct tsr_matmul *plan, const struct tsr_task *task,
		       struct tsr_matmul_shape *shape);

void tsr_matmul_run(const void *data, const struct tsr_slice *slice);

#endif
