/* SPDX-License-Identifier: MIT */
/* How the engine for FACTOR sees an algorithm, which is built for each type and instruction set. */
#ifndef TSR_ENGINES_FACTOR_METHOD_H
#define TSR_ENGINES_FACTOR_METHOD_H

#include <tessera/isa_factor.h>

#include "engines/simd.h"

#define TSR_MAX_STAGES 6
#define TSR_IMAGINARY (TSR_ISA_MAX_FACTOR_OPERANDS / 2)
#define TSR_MAX_LANES_SIDE 32 /* of matrices that may be taken side by side */

struct tsr_problem {
	int64_t rows; /* of the first operand */
	int64_t columns;
	int64_t width; /* the columns of the second */
	int64_t pitch; /* elements from one line of the working memory to the next */
	int64_t plane; /* from the real parts in a line to the imaginary; zero if there are none */
	int planes; /* two for complex matrices, or else one */
	/*
	 * The stride, 1 or -1, of the first operand's rows or else of its columns, if all its parts
	 * have the same strides; or else zero. A method that will not use it clears it.
	 */
	int way;
	bool unit; /* UNIT_SOLVE */
	bool vectors; /* it has all its outputs */
};

/* One matrix of a batch; or @count of them, each @next bytes after the one before. */
struct tsr_work {
	struct tsr_problem problem;
	/* Numbered as for real matrices. Imaginary parts are TSR_IMAGINARY further on. */
	struct tsr_grid operands[2 * TSR_IMAGINARY];
	const ptrdiff_t *next;
	int64_t count;
	const struct tsr_simd_moves *moves;
	char *memory; /* may be the workspace, so an index from it is read once and clamped */
};

struct tsr_stage_size {
	int64_t steps; /* in the stage; perhaps none */
	int64_t pieces; /* in the step that was asked about; at least one */
	int64_t cost; /* of them all, in nanoseconds */
};

/* Steps run one after another, and the pieces of a step in any order. */
struct tsr_stage {
	struct tsr_stage_size (*size)(const struct tsr_problem *problem, int64_t step);
	void (*run)(const struct tsr_work *work, int64_t step, int64_t piece);
};

/* For one matrix, or one part of one. */
struct tsr_needs {
	int64_t memory; /* bytes */
	int64_t cost;
	int64_t lanes_cost; /* for as many as there are lanes */
};

struct tsr_method {
	/* Sets the pitch. Where columns are independent, it may reduce the width to that of a part. */
	struct tsr_needs (*measure)(struct tsr_problem *problem);
	/* Does small real matrices, one in each lane of a vector, in scratch memory. May be NULL. */
	void (*in_lanes)(const struct tsr_work *work);
	struct tsr_stage stages[TSR_MAX_STAGES];
};

struct tsr_methods {
	const struct tsr_method *of[TSR_ISA_NUM_FACTORINGS];
	int64_t lanes;
};

#endif
