// SPDX-License-Identifier: MIT
/*
 * Splits every complex value into two real ones. A value that has been split is replaced with
 * "complex" of its parts, where its users find them; pruning then leaves only those that the
 * function's results, the host or an FFT take.
 */
#include "compiler/expand/expand.h"
#include "compiler/expand/formula.h"
#include "compiler/ir/element.h"

#define MAX_SPLIT_CONSTANT 64 /* elements */

enum part {
	RE,
	IM
};

static const char *const formulas[TSR_OP_COUNT] = {
	[TSR_OP_ABS] = "c_abs",		  [TSR_OP_ACOS] = "c_acos",	[TSR_OP_ACOSH] = "c_acosh",
	[TSR_OP_ASIN] = "c_asin",	  [TSR_OP_ASINH] = "c_asinh",	[TSR_OP_ATAN] = "c_atan",
	[TSR_OP_ATAN2] = "c_atan2",	  [TSR_OP_ATANH] = "c_atanh",	[TSR_OP_CBRT] = "c_cbrt",
	[TSR_OP_CLAMP] = "c_clamp",	  [TSR_OP_CONJ] = "c_conj",	[TSR_OP_COS] = "c_cos",
	[TSR_OP_COSH] = "c_cosh",	  [TSR_OP_DIV] = "c_div",	[TSR_OP_EXP] = "c_exp",
	[TSR_OP_EXPM1] = "c_expm1",	  [TSR_OP_LOG] = "c_log",	[TSR_OP_LOG1P] = "c_log1p",
	[TSR_OP_LOGISTIC] = "c_logistic", [TSR_OP_MAX] = "c_max",	[TSR_OP_MIN] = "c_min",
	[TSR_OP_MUL] = "c_mul",		  [TSR_OP_POW] = "c_pow",	[TSR_OP_RSQRT] = "c_rsqrt",
	[TSR_OP_SIGN] = "c_sign",	  [TSR_OP_SIN] = "c_sin",	[TSR_OP_SINH] = "c_sinh",
	[TSR_OP_SQRT] = "c_sqrt",	  [TSR_OP_SQUARE] = "c_square", [TSR_OP_TAN] = "c_tan",
	[TSR_OP_TANH] = "c_tanh",
};

static const char *const comparisons[] = {
	[TSR_DIR_EQ] = "c_eq", [TSR_DIR_NE] = "c_ne", [TSR_DIR_GE] = "c_ge",
	[TSR_DIR_GT] = "c_gt", [TSR_DIR_LE] = "c_le", [TSR_DIR_LT] = "c_lt",
};

static const struct tsr_ir_type *part_type(struct tsr_builder *b, const struct tsr_ir_type *type)
{
	return tsr_retype(b->module, type, tsr_types[type->element].real);
}

static bool is_split(const struct tsr_value *value)
{
	return value->op && value->op->code == TSR_OP_COMPLEX;
}

static struct tsr_value *part_of(struct tsr_builder *b, struct tsr_value *value, enum part part)
{
	if (is_split(value))
		return value->op->operands[part];
	if (!tsr_is_complex(value->type))
		return part == RE ? value : tsr_make_bits(b, value->type, 0);
	return tsr_build(b, part == RE ? TSR_OP_REAL : TSR_OP_IMAG, part_type(b, value->type), 1,
			 &value);
}

static struct tsr_value *join(struct tsr_builder *b, struct tsr_value *re, struct tsr_value *im)
{
	enum tsr_type element = re->type->element == TSR_F64 ? TSR_C128 : TSR_C64;

	return tsr_build(b, TSR_OP_COMPLEX, tsr_retype(b->module, re->type, element), 2,
			 (struct tsr_value *[]){ re, im });
}

static int count_parts(const struct tsr_value *values, int count)
{
	int parts = count;

	for (int i = 0; i < count; i++)
		parts += tsr_is_complex(values[i].type);
	return parts;
}

/* The operands of @op, with two in the place of each complex one. */
static struct tsr_value **split_operands(struct tsr_builder *b, const struct tsr_op *op, int *count)
{
	struct tsr_value **parts =
		TSR_SCRATCH(b->module, struct tsr_value *, (size_t)2 * op->operand_count);

	*count = 0;
	for (int i = 0; i < op->operand_count; i++) {
		parts[(*count)++] = part_of(b, op->operands[i], RE);
		if (tsr_is_complex(op->operands[i]->type))
			parts[(*count)++] = part_of(b, op->operands[i], IM);
	}
	return parts;
}

/*
 * Makes the new values at @to stand for the @count at @from. They come in runs of @run of one type;
 * a comparator's are pairs, and there both real parts go before both imaginary ones.
 */
static void split_values(struct tsr_builder *b, struct tsr_value *from, int count, int run,
			 struct tsr_value *to)
{
	for (int i = 0; i < count; i++, to++) {
		if (!tsr_is_complex(from[i].type)) {
			to->type = from[i].type;
			tsr_value_replace(&from[i], to);
			continue;
		}
		to[0].type = part_type(b, from[i].type);
		to[run].type = to[0].type;
		tsr_value_replace(&from[i], join(b, &to[0], &to[run]));
		if (i % run == run - 1)
			to += run;
	}
}

static bool split_arguments(struct tsr_builder *b, struct tsr_op *op, void *context)
{
	for (int i = 0; i < op->region_count; i++) {
		struct tsr_region *region = &op->regions[i];
		struct tsr_value *args = region->args;
		int count = region->arg_count, parts = count_parts(args, count);
		struct tsr_builder inner;

		if (parts == count)
			continue;
		inner = tsr_build_region(b, region, parts);
		split_values(&inner, args, count, op->code == TSR_OP_SORT ? 2 : 1, region->args);
	}
	return false;
}

/* For an operation with regions, and for a region's return: each takes as many values as it likes. */
static bool widen(struct tsr_builder *b, struct tsr_op *op)
{
	int count;
	struct tsr_value **operands = split_operands(b, op, &count);
	struct tsr_op *wide = tsr_build_op(
		b, op->code, count, count_parts(op->results, op->result_count), op->region_count);

	wide->attrs = op->attrs;
	for (int i = 0; i < count; i++)
		wide->operands[i] = operands[i];
	for (int i = 0; i < op->region_count; i++)
		tsr_region_move(&wide->regions[i], &op->regions[i]);
	split_values(b, op->results, op->result_count, 1, wide->results);
	return true;
}

/* A copy of @op on real operands: part @first of its first, and part @rest of the others. */
static struct tsr_value *on_parts(struct tsr_builder *b, const struct tsr_op *op, enum part first,
				  enum part rest)
{
	struct tsr_op *copy = tsr_build_copy(b, op);
	struct tsr_builder before = { b->module, b->region, copy, b->location };

	for (int i = 0; i < op->operand_count; i++)
		if (tsr_is_complex(op->operands[i]->type))
			copy->operands[i] = part_of(&before, op->operands[i], i ? rest : first);
	copy->results->type = part_type(b, op->results->type);
	return copy->results;
}

static struct tsr_value *linear(struct tsr_builder *b, const struct tsr_op *op)
{
	struct tsr_value *re = on_parts(b, op, RE, RE);

	return join(b, re, on_parts(b, op, IM, IM));
}

/*
 * XLA rounds each term of a complex contraction, where the matrix multiply may fuse it into the sum.
 * That shows most where a short sum cancels, so those are written out, however many there are.
 */
static struct tsr_value *product(struct tsr_builder *b, const struct tsr_op *op, enum part left,
				 enum part right)
{
	struct tsr_value *whole = on_parts(b, op, left, right);
	struct tsr_value *terms =
		op->code == TSR_OP_DOT_GENERAL ? tsr_write_out_dot(b, whole->op) : NULL;

	return terms ? terms : whole;
}

static struct tsr_value *bilinear(struct tsr_builder *b, const struct tsr_op *op)
{
	struct tsr_value *re = product(b, op, RE, RE), *im;

	re = tsr_make_binary(b, TSR_OP_SUB, re, product(b, op, IM, IM));
	im = product(b, op, RE, IM);
	return join(b, re, tsr_make_binary(b, TSR_OP_ADD, im, product(b, op, IM, RE)));
}

static struct tsr_value *by_formula(struct tsr_builder *b, const struct tsr_op *op,
				    const char *name)
{
	struct tsr_value *results[2], **args;
	int count;

	args = split_operands(b, op, &count);
	tsr_formula_build(b, name, count, args, results);
	return tsr_is_complex(op->results->type) ? join(b, results[RE], results[IM]) : results[0];
}

static struct tsr_value *constant_part(struct tsr_builder *b, const struct tsr_literal *literal,
				       enum part part)
{
	const struct tsr_ir_type *type = part_type(b, literal->type);
	int64_t count = literal->splat ? 1 : type->count;
	void *data = tsr_alloc(b->module, count, tsr_types[type->element].size);

	for (int64_t i = 0; i < count; i++)
		tsr_element_store(type->element, data, i,
				  tsr_element_load(type->element, literal->data, 2 * i + part));
	return tsr_build_constant(b, type, data, literal->splat);
}

static struct tsr_value *constant(struct tsr_builder *b, const struct tsr_op *op)
{
	const struct tsr_literal *whole = tsr_value_literal(op->results);
	struct tsr_value *re = constant_part(b, whole, RE);

	return join(b, re, constant_part(b, whole, IM));
}

/* Its parts are read where they lie, like those of an argument, so that it is not copied. */
static bool is_large_constant(const struct tsr_op *op)
{
	return op->code == TSR_OP_CONSTANT && !tsr_value_literal(op->results)->splat &&
	       op->results->type->count > MAX_SPLIT_CONSTANT;
}

static struct tsr_value *convert(struct tsr_builder *b, const struct tsr_op *op)
{
	enum tsr_type to = tsr_types[op->results->type->element].real;
	struct tsr_value *re = tsr_make_convert(b, part_of(b, op->operands[0], RE), to);

	if (!tsr_is_complex(op->results->type))
		return re;
	return join(b, re, tsr_make_convert(b, part_of(b, op->operands[0], IM), to));
}

/* One c128 is two c64: its real part is the first of them, and its imaginary part the second. */
static struct tsr_value *bitcast(struct tsr_builder *b, const struct tsr_op *op)
{
	const struct tsr_ir_type *from = op->operands[0]->type, *to = op->results->type;
	const struct tsr_ir_type *pairs = part_type(b, from->rank > to->rank ? from : to);
	struct tsr_value *in[2], *out[2], *column[2];
	int last = pairs->rank - 1;

	if (from == to)
		return op->operands[0];
	for (int i = RE; i <= IM; i++) {
		in[i] = part_of(b, op->operands[0], i);
		if (to->rank > from->rank)
			in[i] = tsr_build(b, TSR_OP_BITCAST, pairs, 1, &in[i]);
	}
	for (int i = RE; i <= IM; i++) {
		for (int j = RE; j <= IM; j++)
			column[j] = tsr_make_range(b, in[j], last, i, i + 1);
		out[i] = tsr_make_concatenate(b, last, 2, column);
		if (to->rank < from->rank)
			out[i] = tsr_build(b, TSR_OP_BITCAST, part_type(b, to), 1, &out[i]);
	}
	return join(b, out[RE], out[IM]);
}

/* What leaves the program, or goes into an FFT, is always "complex" of two parts. */
static bool join_operands(struct tsr_builder *b, struct tsr_op *op)
{
	for (int i = 0; i < op->operand_count; i++) {
		struct tsr_value *value = op->operands[i], *re;

		if (!tsr_is_complex(value->type) || is_split(value))
			continue;
		re = part_of(b, value, RE);
		op->operands[i] = join(b, re, part_of(b, value, IM));
	}
	return false;
}

static bool touches_complex(const struct tsr_op *op)
{
	for (int i = 0; i < op->operand_count; i++)
		if (tsr_is_complex(op->operands[i]->type))
			return true;
	return count_parts(op->results, op->result_count) > op->result_count;
}

static struct tsr_value *split_result(struct tsr_builder *b, const struct tsr_op *op)
{
	struct tsr_value *re;

	switch (op->code) {
	case TSR_OP_BITCAST:
		return bitcast(b, op);
	case TSR_OP_COMPARE:
		return by_formula(b, op,
				  comparisons[tsr_attr_int(op, TSR_ATTR_COMPARISON_DIRECTION)]);
	case TSR_OP_CONSTANT:
		return constant(b, op);
	case TSR_OP_CONVERT:
		return convert(b, op);
	case TSR_OP_CONVOLUTION:
	case TSR_OP_DOT_GENERAL:
		return bilinear(b, op);
	case TSR_OP_IOTA:
		re = on_parts(b, op, RE, RE);
		return join(b, re, part_of(b, re, IM));
	default:
		return formulas[op->code] ? by_formula(b, op, formulas[op->code]) : linear(b, op);
	}
}

static bool visit(struct tsr_builder *b, struct tsr_op *op, void *context)
{
	if (op->code == TSR_OP_REAL || op->code == TSR_OP_IMAG)
		return tsr_become(op,
				  part_of(b, op->operands[0], op->code == TSR_OP_REAL ? RE : IM));
	if (op->code == TSR_OP_COMPLEX || !touches_complex(op) || is_large_constant(op))
		return false;
	if (op->region_count || (op->code == TSR_OP_RETURN && op->parent->owner))
		return widen(b, op);
	if (op->code == TSR_OP_EXCHANGE || op->code == TSR_OP_UNDEFINED)
		return tsr_become(op, linear(b, op));
	if (op->code == TSR_OP_RETURN || op->code == TSR_OP_FFT || tsr_op_is(op, TSR_TRAIT_EFFECT))
		return join_operands(b, op);
	return tsr_become(op, split_result(b, op));
}

void tsr_expand_complex(struct tsr_module *module)
{
	tsr_rewrite(module, &module->entry->body, split_arguments, NULL);
	tsr_rewrite(module, &module->entry->body, visit, NULL);
}
