/* SPDX-License-Identifier: MIT */
/* Expectations of regions that compute on scalars, and of windows. */
#ifndef TSR_COMPILER_IR_RULES_BODY_H
#define TSR_COMPILER_IR_RULES_BODY_H

#include "compiler/ir/rules.h"

/* @count operands from @first have the same dimensions. */
void tsr_expect_same_dims(struct tsr_check *c, int first, int count);

/*
 * @region combines two sets of @count scalars into one. Their types are those of the first
 * operands, or wider. Result i has the body's element type i, and these dimensions.
 */
void tsr_expect_reducer(struct tsr_check *c, const struct tsr_region *region, int count, int rank,
			const int64_t *dims);

/* How many dilated windows fit in a padded dimension. */
int64_t tsr_window_count(struct tsr_check *c, int64_t padded, int64_t window, int64_t dilation,
			 int64_t stride);

/* Whether a reducer of @to may take elements of @from. */
bool tsr_is_promotable(enum tsr_type from, enum tsr_type to);

#endif
