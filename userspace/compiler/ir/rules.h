/* SPDX-License-Identifier: MIT */
/* What the files of type rules share. Each rule is named in ops.def. */
#ifndef TSR_COMPILER_IR_RULES_H
#define TSR_COMPILER_IR_RULES_H

#include <inttypes.h>

#include "compiler/ir/ir.h"
#include "layout/type.h"

/* When a rule runs, counts are right, and an operation with a type class has only tensors. */
struct tsr_check {
	struct tsr_module *module;
	struct tsr_op *op;
};

/* Rules are shared between rows, so most are declared many times. */
#define OP(id, name, operands, results, regions, traits, rule, ...) \
	void tsr_check_##rule(struct tsr_check *c);
#include "compiler/ir/ops.def"
#undef OP

_Noreturn void tsr_check_fail(struct tsr_check *c, const char *format, ...) TSR_PRINTF(2, 3);

#define REQUIRE(c, condition, ...) ((condition) ? (void)0 : tsr_check_fail(c, __VA_ARGS__))

static inline const struct tsr_ir_type *operand_type(const struct tsr_check *c, int index)
{
	return c->op->operands[index]->type;
}

static inline const struct tsr_ir_type *result_type(const struct tsr_check *c, int index)
{
	return c->op->results[index].type;
}

static inline const char *type_text(struct tsr_check *c, const struct tsr_ir_type *type)
{
	return tsr_ir_type_text(c->module, type);
}

static inline const struct tsr_ir_type *scalar_type(struct tsr_check *c, enum tsr_type element)
{
	return tsr_tensor_type(c->module, element, 0, NULL);
}

/* @what is "operand", "result" and so on. */
void tsr_expect_type(struct tsr_check *c, const char *what, int index,
		     const struct tsr_ir_type *found, const struct tsr_ir_type *wanted);
void tsr_expect_operand(struct tsr_check *c, int index, const struct tsr_ir_type *wanted);
void tsr_expect_result(struct tsr_check *c, int index, const struct tsr_ir_type *wanted);
void tsr_expect_shape(struct tsr_check *c, int result, enum tsr_type element, int rank,
		      const int64_t *dims);
void tsr_expect_count(struct tsr_check *c, const char *what, int found, int wanted);
void tsr_expect_class(struct tsr_check *c, int operand, unsigned int classes);

const struct tsr_attr *tsr_expect_attr(struct tsr_check *c, enum tsr_attr_key key);

/* An integer attribute, from 0 to below @limit. Absent, it is 0. */
int tsr_expect_axis(struct tsr_check *c, enum tsr_attr_key key, int limit);

/* A list of dimensions below @rank that are not yet in @seen, to which they are added. */
struct tsr_ints tsr_expect_axes(struct tsr_check *c, enum tsr_attr_key key, int rank,
				uint32_t *seen);

/* A list of @count numbers, from @least to the limit on sizes. */
const int64_t *tsr_expect_list(struct tsr_check *c, enum tsr_attr_key key, int count,
			       int64_t least);

/* The same, but an absent or empty list is filled with @fill. */
const int64_t *tsr_default_list(struct tsr_check *c, enum tsr_attr_key key, int count,
				int64_t least, int64_t fill);

/* The size of a dimension with @gap elements between neighbours, and padding at the ends. */
int64_t tsr_padded_size(struct tsr_check *c, int64_t size, int64_t gap, int64_t low, int64_t high);

#endif
