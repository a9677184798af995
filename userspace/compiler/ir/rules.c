// SPDX-License-Identifier: MIT
/* The expectations from which type rules are made, and their messages. */
#include "compiler/ir/rules.h"

#include <stdio.h>

#include "compiler/ir/build.h"

void tsr_check_fail(struct tsr_check *c, const char *format, ...)
{
	char message[768];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	tsr_raise_at(c->module, &c->op->location, TSR_INVALID, "%s: %s", tsr_op_name(c->op),
		     message);
}

void tsr_expect_type(struct tsr_check *c, const char *what, int index,
		     const struct tsr_ir_type *found, const struct tsr_ir_type *wanted)
{
	REQUIRE(c, found == wanted, "%s %d is %s, but should be %s", what, index,
		type_text(c, found), type_text(c, wanted));
}

void tsr_expect_operand(struct tsr_check *c, int index, const struct tsr_ir_type *wanted)
{
	tsr_expect_type(c, "operand", index, operand_type(c, index), wanted);
}

void tsr_expect_result(struct tsr_check *c, int index, const struct tsr_ir_type *wanted)
{
	tsr_expect_type(c, "result", index, result_type(c, index), wanted);
}

void tsr_expect_shape(struct tsr_check *c, int result, enum tsr_type element, int rank,
		      const int64_t *dims)
{
	tsr_expect_result(c, result, tsr_tensor_type(c->module, element, rank, dims));
}

void tsr_expect_count(struct tsr_check *c, const char *what, int found, int wanted)
{
	REQUIRE(c, found == wanted, "the number of %s is %d, but should be %d", what, found,
		wanted);
}

void tsr_expect_class(struct tsr_check *c, int operand, unsigned int classes)
{
	static const char *const names[] = { "booleans", "signed integers", "unsigned integers",
					     "floating-point numbers", "complex numbers" };
	const struct tsr_ir_type *type = operand_type(c, operand);
	char wanted[128] = "";
	size_t length = 0;

	if (tsr_element_class(type->element) & classes)
		return;
	for (int i = 0; classes != TSR_TRAIT_TENSOR && classes >> i; i++)
		if (classes >> i & 1)
			length += snprintf(wanted + length, sizeof(wanted) - length, " %s %s",
					   length ? "or" : "of", names[i]);
	tsr_check_fail(c, "operand %d is %s, but should be a tensor%s", operand, type_text(c, type),
		       wanted);
}

const struct tsr_attr *tsr_expect_attr(struct tsr_check *c, enum tsr_attr_key key)
{
	const struct tsr_attr *attr = tsr_attr_find(c->op, key);

	REQUIRE(c, attr, "the attribute %s is missing", tsr_attr_table[key].name);
	return attr;
}

int tsr_expect_axis(struct tsr_check *c, enum tsr_attr_key key, int limit)
{
	int64_t axis = tsr_attr_int(c->op, key);

	REQUIRE(c, axis >= 0 && axis < limit, "%s is %" PRId64 ", but should be from 0 to below %d",
		tsr_attr_table[key].name, axis, limit);
	return (int)axis;
}

struct tsr_ints tsr_expect_axes(struct tsr_check *c, enum tsr_attr_key key, int rank,
				uint32_t *seen)
{
	struct tsr_ints axes = tsr_attr_ints(c->op, key);

	for (int i = 0; i < axes.count; i++) {
		int64_t axis = axes.at[i];

		REQUIRE(c, axis >= 0 && axis < rank, "%s has %" PRId64 ", but the rank is %d",
			tsr_attr_table[key].name, axis, rank);
		REQUIRE(c, !(*seen >> axis & 1), "%s has %" PRId64 ", which is already in use",
			tsr_attr_table[key].name, axis);
		*seen |= 1U << axis;
	}
	return axes;
}

const int64_t *tsr_expect_list(struct tsr_check *c, enum tsr_attr_key key, int count, int64_t least)
{
	struct tsr_ints list = tsr_attr_ints(c->op, key);
	const char *name = tsr_attr_table[key].name;

	REQUIRE(c, list.count == count, "%s has %d numbers, but should have %d", name, list.count,
		count);
	for (int i = 0; i < count; i++)
		REQUIRE(c, list.at[i] >= least && list.at[i] <= TSR_IR_MAX_ELEMENTS,
			"%s has %" PRId64 ", but should be from %" PRId64 " to 2^48", name,
			list.at[i], least);
	return list.at;
}

const int64_t *tsr_default_list(struct tsr_check *c, enum tsr_attr_key key, int count,
				int64_t least, int64_t fill)
{
	if (count && !tsr_attr_ints(c->op, key).count) {
		int64_t list[2 * TSR_IR_MAX_RANK];

		for (int i = 0; i < count; i++)
			list[i] = fill;
		tsr_attr_set_ints(c->module, c->op, key, count, list);
	}
	return tsr_expect_list(c, key, count, least);
}

int64_t tsr_padded_size(struct tsr_check *c, int64_t size, int64_t gap, int64_t low, int64_t high)
{
	int64_t gaps;

	REQUIRE(c,
		!__builtin_mul_overflow(size ? size - 1 : 0, gap, &gaps) &&
			gaps <= TSR_IR_MAX_ELEMENTS,
		"a dilated dimension has more than 2^48 elements");
	return low + size + gaps + high;
}
