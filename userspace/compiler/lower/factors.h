/* SPDX-License-Identifier: MIT */
/* Two factors, as strides over one domain, and the step that multiplies them. */
#ifndef TSR_COMPILER_LOWER_FACTORS_H
#define TSR_COMPILER_LOWER_FACTORS_H

#include "compiler/lower/values.h"

struct tsr_factors {
	struct tsr_view views[2];
	enum tsr_type element;
	int rank;
	uint8_t roles[TSR_VIEW_MAX_RANK];
	struct tsr_isa_dim dims[2][TSR_VIEW_MAX_RANK];
};

/*
 * Takes the operands of @op, with no dimension yet. If one of them is empty, this binds the result
 * to zeros instead, and returns false.
 */
bool tsr_factors_start(struct tsr_lowering *l, const struct tsr_op *op, struct tsr_factors *p);

/* Those of the sum come last. */
void tsr_factors_add_dim(struct tsr_factors *p, enum tsr_role role, int64_t size, int64_t left,
			 int64_t right);

/* As a double, since the domain of a product can have more than 2^63 points. */
double tsr_factors_extent(const struct tsr_factors *p, enum tsr_role role);

/* Whether there is no sum, or too little of anything else, to be worth a MATMUL. */
bool tsr_factors_suit_a_loop(const struct tsr_factors *p);

/* Adds a LOOP or a MATMUL. @result has the dimensions that are not those of the sum. */
void tsr_factors_multiply(struct tsr_lowering *l, const struct tsr_factors *p,
			  struct tsr_view result, enum tsr_type to, bool loop);

#endif
