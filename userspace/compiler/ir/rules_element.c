// SPDX-License-Identifier: MIT
/* Type rules of the element-wise operations. */
#include "compiler/ir/rules.h"

static void expect_elements(struct tsr_check *c, enum tsr_type element)
{
	for (int i = 1; i < c->op->operand_count; i++)
		tsr_expect_operand(c, i, operand_type(c, 0));
	tsr_expect_result(c, 0, tsr_retype(c->module, operand_type(c, 0), element));
}

void tsr_check_same(struct tsr_check *c)
{
	expect_elements(c, operand_type(c, 0)->element);
}

void tsr_check_to_real(struct tsr_check *c)
{
	expect_elements(c, tsr_types[operand_type(c, 0)->element].real);
}

void tsr_check_to_pred(struct tsr_check *c)
{
	expect_elements(c, TSR_PRED);
}

void tsr_check_convert(struct tsr_check *c)
{
	expect_elements(c, result_type(c, 0)->element);
}

void tsr_check_complex(struct tsr_check *c)
{
	enum tsr_type part = operand_type(c, 0)->element;

	REQUIRE(c, part == TSR_F32 || part == TSR_F64, "the parts are %s, but should be f32 or f64",
		tsr_types[part].mlir_name);
	expect_elements(c, part == TSR_F32 ? TSR_C64 : TSR_C128);
}

void tsr_check_compare(struct tsr_check *c)
{
	static const unsigned int classes[] = {
		[TSR_ORDER_NOTYPE] = TSR_TRAIT_TENSOR,
		[TSR_ORDER_FLOAT] = TSR_TRAIT_REAL | TSR_TRAIT_COMPLEX,
		[TSR_ORDER_TOTAL] = TSR_TRAIT_REAL,
		[TSR_ORDER_SIGNED] = TSR_TRAIT_SINT,
		[TSR_ORDER_UNSIGNED] = TSR_TRAIT_UINT | TSR_TRAIT_PRED,
	};

	tsr_expect_attr(c, TSR_ATTR_COMPARISON_DIRECTION);
	tsr_expect_class(c, 0, classes[tsr_attr_int(c->op, TSR_ATTR_COMPARE_TYPE)]);
	expect_elements(c, TSR_PRED);
}

static void expect_same_or_scalar(struct tsr_check *c, int index, enum tsr_type element)
{
	tsr_expect_operand(c, index,
			   operand_type(c, index)->rank ?
				   tsr_retype(c->module, operand_type(c, 1), element) :
				   scalar_type(c, element));
}

void tsr_check_clamp(struct tsr_check *c)
{
	expect_same_or_scalar(c, 0, operand_type(c, 1)->element);
	expect_same_or_scalar(c, 2, operand_type(c, 1)->element);
	tsr_expect_result(c, 0, operand_type(c, 1));
}

void tsr_check_select(struct tsr_check *c)
{
	expect_same_or_scalar(c, 0, TSR_PRED);
	tsr_expect_operand(c, 2, operand_type(c, 1));
	tsr_expect_result(c, 0, operand_type(c, 1));
}

void tsr_check_reduce_precision(struct tsr_check *c)
{
	int64_t exponent = tsr_expect_attr(c, TSR_ATTR_EXPONENT_BITS)->integer;
	int64_t mantissa = tsr_expect_attr(c, TSR_ATTR_MANTISSA_BITS)->integer;

	REQUIRE(c, exponent >= 1 && exponent <= INT32_MAX && mantissa >= 0 && mantissa <= INT32_MAX,
		"e%" PRId64 "m%" PRId64 " is not a format: it needs at least one bit of exponent",
		exponent, mantissa);
	tsr_check_same(c);
}
