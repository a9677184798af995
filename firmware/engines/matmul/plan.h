/* SPDX-License-Identifier: MIT */
/*
 * The plan of a MATMUL. A slice makes one block of the result, in scratch memory, and puts it
 * through the epilogue. The factors are called a and b, and are exchanged where that is quicker.
 *
 * A long sum is cut into segments. A phase then adds one segment to each of a few partial results
 * in the workspace, and a last phase adds those up.
 */
#ifndef TSR_ENGINES_MATMUL_H
#define TSR_ENGINES_MATMUL_H

#include "engines/kernel.h"
#include "engines/matmul/multiplier.h"

/* What the scratch memory has room for, in elements unless it says otherwise. */
#define TSR_MATMUL_BLOCK 32768
#define TSR_MATMUL_STRIP 48 /* rows of a that are packed at a time */
#define TSR_MATMUL_STEP 512 /* of the sum */
#define TSR_MATMUL_STAGE 2048 /* and so the most columns in a block */
#define TSR_MATMUL_PANEL_BYTES (2 << 20)

enum tsr_matmul_method {
	TSR_MATMUL_PANELS, /* b is packed, and kept for the next slice */
	TSR_MATMUL_STREAM, /* b is used too little to pack: a few lines at a time, where they lie */
	TSR_MATMUL_DOTS, /* the same, where b is contiguous along the sum */
};

/* Its lines are [batch, m or n] if its lanes are k, and otherwise [batch, k]. */
struct tsr_factor {
	struct tsr_matrix matrix;
	tsr_map_fn *widen; /* either may be NULL */
	tsr_map_fn *convert;
	uint8_t operand;
	bool along_k;
};

struct tsr_matmul {
	const struct tsr_simd *simd;
	const struct tsr_multiplier *multiplier;
	const struct tsr_multiplier *unwidened; /* for a b that is used where it lies; or NULL */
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
	int64_t slice_batches; /* more than one only if a block is a whole matrix */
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
	uint8_t type;
	uint8_t size; /* of an element */
	bool paired; /* the factors are packed as pairs of S16 */
	bool plain; /* the sum is the output, as it is */
};

void tsr_matmul_run(const void *data, const struct tsr_slice *slice);

#endif
