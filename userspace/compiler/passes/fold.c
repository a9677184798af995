// SPDX-License-Identifier: MIT
/*
 * Folding: computes operations on splats and on small constants. It folds only what has one right
 * answer, so never a transcendental function or a NaN, and the device would give the same bits.
 */
#include <fenv.h>
#include <math.h>

#include "compiler/ir/element.h"
#include "compiler/ir/make.h"
#include "compiler/passes/composite.h"
#include "compiler/passes/rewrites.h"

/* Elements in a folded result that is not a splat, so that each operation costs a bounded time. */
#define MAX_FOLDED 64

static bool is_real(enum tsr_type type)
{
	return tsr_types[type].kind == TSR_KIND_FLOAT;
}

/* The host may be set to flush subnormals, and which NaN comes out depends on the processor. */
static bool is_ordinary(enum tsr_type type, uint64_t bits)
{
	uint64_t magnitude = bits & (tsr_element_mask(type) >> 1);

	return !magnitude || (magnitude >> tsr_types[type].mantissa_bits &&
			      !isnan(tsr_element_to_real(type, bits)));
}

/* Below zero, zero or above. */
static int order(enum tsr_type type, uint64_t x, uint64_t y)
{
	double real_x, real_y;

	if (tsr_types[type].kind == TSR_KIND_SIGNED) {
		uint64_t sign = UINT64_C(1) << (tsr_types[type].bits - 1);

		return ((x ^ sign) > (y ^ sign)) - ((x ^ sign) < (y ^ sign));
	}
	if (!is_real(type))
		return (x > y) - (x < y);
	real_x = tsr_element_to_real(type, x);
	real_y = tsr_element_to_real(type, y);
	return (real_x > real_y) - (real_x < real_y);
}

static bool fold_compare(const struct tsr_op *op, enum tsr_type type, const uint64_t *in,
			 uint64_t *out)
{
	int sign = order(type, in[0], in[1]);
	const bool holds[] = {
		[TSR_DIR_EQ] = sign == 0, [TSR_DIR_NE] = sign != 0, [TSR_DIR_GE] = sign >= 0,
		[TSR_DIR_GT] = sign > 0,  [TSR_DIR_LE] = sign <= 0, [TSR_DIR_LT] = sign < 0,
	};

	*out = holds[tsr_attr_int(op, TSR_ATTR_COMPARISON_DIRECTION)];
	return tsr_attr_int(op, TSR_ATTR_COMPARE_TYPE) != TSR_ORDER_TOTAL;
}

static bool fold_convert(enum tsr_type from, enum tsr_type to, uint64_t in, uint64_t *out)
{
	const int64_t exact = INT64_C(1) << 53;
	int64_t integer = tsr_element_to_int(from, in);
	double real = is_real(from) ? tsr_element_to_real(from, in) : (double)integer;

	if (to == TSR_PRED) {
		*out = real != 0;
		return true;
	}
	if (!is_real(from) && !is_real(to)) {
		*out = integer;
		return true;
	}
	if (is_real(to)) {
		*out = tsr_element_from_real(to, real);
		return is_ordinary(to, *out) &&
		       (is_real(from) ||
			(integer < exact && integer > (from == TSR_U64 ? -1 : -exact)));
	}
	if (fabs(real) >= (double)exact || (real < 0 && tsr_types[to].kind == TSR_KIND_UNSIGNED))
		return false;
	*out = (uint64_t)(int64_t)real & tsr_element_mask(to);
	return tsr_element_to_int(to, *out) == (int64_t)real;
}

static uint64_t divide(enum tsr_type type, uint64_t x, uint64_t y, bool remainder)
{
	int64_t top = tsr_element_to_int(type, x), bottom = tsr_element_to_int(type, y);

	if (!y)
		return remainder ? x : UINT64_MAX;
	if (tsr_types[type].kind != TSR_KIND_SIGNED)
		return remainder ? x % y : x / y;
	if (bottom == -1)
		return remainder ? 0 : -x;
	return remainder ? top % bottom : top / bottom;
}

static bool fold_integer(enum tsr_opcode code, enum tsr_type type, const uint64_t *in,
			 uint64_t *out)
{
	const uint64_t x = in[0], y = in[1], bits = tsr_types[type].bits;
	const uint64_t top = x >> (bits - 1) ? tsr_element_mask(type) : 0;

	switch (code) {
	case TSR_OP_ABS:
		*out = top ? -x : x;
		return true;
	case TSR_OP_ADD:
		*out = type == TSR_PRED ? x | y : x + y;
		return true;
	case TSR_OP_AND:
		*out = x & y;
		return true;
	case TSR_OP_DIV:
	case TSR_OP_REM:
		*out = divide(type, x, y, code == TSR_OP_REM);
		return true;
	case TSR_OP_MAX:
	case TSR_OP_MIN:
		*out = (order(type, x, y) > 0) == (code == TSR_OP_MAX) ? x : y;
		return true;
	case TSR_OP_MUL:
		*out = x * y;
		return true;
	case TSR_OP_NEG:
		*out = -x;
		return true;
	case TSR_OP_NOT:
		*out = ~x;
		return true;
	case TSR_OP_OR:
		*out = x | y;
		return true;
	case TSR_OP_SHL:
		*out = y < bits ? x << y : 0;
		return true;
	case TSR_OP_SHR_ARITHMETIC:
		*out = y < bits ? ((x ^ top) >> y) ^ top : top;
		return true;
	case TSR_OP_SHR_LOGICAL:
		*out = y < bits ? x >> y : 0;
		return true;
	case TSR_OP_SIGN:
		*out = top ? top : x != 0;
		return true;
	case TSR_OP_SUB:
		*out = x - y;
		return true;
	case TSR_OP_XOR:
		*out = x ^ y;
		return true;
	default:
		return false;
	}
}

/* NaN for what is not folded. A double has room to round these once more, to f32, without harm. */
static double real_result(enum tsr_opcode code, double x, double y)
{
	switch (code) {
	case TSR_OP_ABS:
		return fabs(x);
	case TSR_OP_ADD:
		return x + y;
	case TSR_OP_CEIL:
		return ceil(x);
	case TSR_OP_DIV:
		return y != 0 ? x / y : NAN;
	case TSR_OP_FLOOR:
		return floor(x);
	case TSR_OP_MAX:
		return x > y ? x : x < y ? y : NAN;
	case TSR_OP_MIN:
		return x < y ? x : x > y ? y : NAN;
	case TSR_OP_MUL:
		return x * y;
	case TSR_OP_NEG:
		return -x;
	case TSR_OP_SQRT:
		return x >= 0 ? sqrt(x) : NAN;
	case TSR_OP_SUB:
		return x - y;
	default:
		return NAN;
	}
}

static bool fold_real(enum tsr_opcode code, enum tsr_type type, const uint64_t *in, uint64_t *out)
{
	double x = tsr_element_to_real(type, in[0]), y = tsr_element_to_real(type, in[1]);
	double result = real_result(code, x, y);
	bool underflowed =
		result == 0 && x != 0 && y != 0 && (fabs(x) != fabs(y) || code == TSR_OP_MUL);

	*out = tsr_element_from_real(type, result);
	return tsr_types[type].bits >= 32 && is_ordinary(type, *out) && !underflowed &&
	       fegetround() == FE_TONEAREST;
}

static bool fold_element(const struct tsr_op *op, const uint64_t *in, uint64_t *out)
{
	enum tsr_type type = op->operands[0]->type->element;

	if (op->code == TSR_OP_SELECT || op->code == TSR_OP_BITCAST) {
		*out = op->code == TSR_OP_BITCAST ? in[0] : in[0] ? in[1] : in[2];
		return true;
	}
	for (int i = 0; is_real(type) && i < op->operand_count; i++)
		if (!is_ordinary(type, in[i]))
			return false;
	if (op->code == TSR_OP_COMPARE)
		return fold_compare(op, type, in, out);
	if (op->code == TSR_OP_CONVERT)
		return fold_convert(type, op->results->type->element, in[0], out);
	if (op->code == TSR_OP_CLAMP && !is_real(type)) {
		*out = order(type, in[1], in[0]) < 0 ? in[0] : in[1];
		*out = order(type, *out, in[2]) > 0 ? in[2] : *out;
		return true;
	}
	return (is_real(type) ? fold_real : fold_integer)(op->code, type, in, out);
}

static struct tsr_value *fold_each(struct tsr_builder *b, const struct tsr_op *op, bool splat)
{
	const struct tsr_ir_type *type = op->results->type;
	uint64_t results[MAX_FOLDED];
	int64_t count = splat ? 1 : type->count;
	bool uniform = true;
	void *data;

	if (count > MAX_FOLDED || tsr_element_class(type->element) == TSR_TRAIT_COMPLEX)
		return NULL;
	for (int64_t i = 0; i < count; i++) {
		uint64_t in[3] = { 0 };

		for (int j = 0; j < op->operand_count; j++) {
			const struct tsr_literal *literal = tsr_value_literal(op->operands[j]);

			if (tsr_element_class(literal->type->element) == TSR_TRAIT_COMPLEX)
				return NULL;
			in[j] = tsr_literal_bits(literal, i);
		}
		if (!fold_element(op, in, &results[i]))
			return NULL;
		uniform &= results[i] == results[0];
	}
	count = uniform ? 1 : count;
	data = tsr_alloc(b->module, count, tsr_types[type->element].size);
	for (int64_t i = 0; i < count; i++)
		tsr_element_store(type->element, data, i, results[i]);
	return tsr_build_constant(b, type, data, uniform);
}

/* Turns the index @at of a result's element into that of its source, and returns which operand. */
static int trace_index(const struct tsr_op *op, const int64_t *at, int64_t *from)
{
	const struct tsr_ir_type *source = op->operands[0]->type;
	int64_t axis = tsr_attr_int(op, TSR_ATTR_DIMENSION);
	int operand = 0;

	for (int i = 0; i < source->rank; i++) {
		if (op->code == TSR_OP_TRANSPOSE)
			from[tsr_attr_ints(op, TSR_ATTR_PERMUTATION).at[i]] = at[i];
		else if (op->code == TSR_OP_SLICE)
			from[i] = tsr_attr_ints(op, TSR_ATTR_START_INDICES).at[i] +
				  at[i] * tsr_attr_ints(op, TSR_ATTR_STRIDES).at[i];
		else if (op->code == TSR_OP_BROADCAST_IN_DIM)
			from[i] = at[tsr_attr_ints(op, TSR_ATTR_BROADCAST_DIMENSIONS).at[i]] %
				  source->dims[i];
		else
			from[i] = at[i];
	}
	while (op->code == TSR_OP_CONCATENATE &&
	       from[axis] >= op->operands[operand]->type->dims[axis])
		from[axis] -= op->operands[operand++]->type->dims[axis];
	return operand;
}

static struct tsr_value *fold_movement(struct tsr_builder *b, const struct tsr_op *op)
{
	const struct tsr_ir_type *type = op->results->type;
	size_t size = tsr_types[type->element].size;
	int64_t at[TSR_IR_MAX_RANK] = { 0 }, from[TSR_IR_MAX_RANK] = { 0 };
	char *data;

	if (type->count > MAX_FOLDED)
		return NULL;
	data = tsr_alloc(b->module, type->count, size);
	for (int64_t i = 0; i < type->count; i++) {
		const struct tsr_literal *source =
			tsr_value_literal(op->operands[trace_index(op, at, from)]);
		int64_t index = 0;

		for (int j = 0; !source->splat && j < source->type->rank; j++)
			index = index * source->type->dims[j] + from[j];
		memcpy(data + i * size, (const char *)source->data + index * size, size);
		for (int j = type->rank; j-- && ++at[j] == type->dims[j];)
			at[j] = 0;
	}
	return tsr_build_constant(b, type, data, false);
}

static struct tsr_value *folded(struct tsr_builder *b, const struct tsr_op *op)
{
	const struct tsr_ir_type *type = op->results->type;
	const struct tsr_literal *first = tsr_value_literal(op->operands[0]);
	bool splat = true;

	for (int i = 0; i < op->operand_count; i++) {
		if (!tsr_value_literal(op->operands[i]))
			return NULL;
		splat &= tsr_value_literal(op->operands[i])->splat;
	}
	if (tsr_op_is(op, TSR_TRAIT_EACH) ||
	    (op->code == TSR_OP_BITCAST && type->rank == first->type->rank))
		return fold_each(b, op, splat);

	switch (op->code) {
	case TSR_OP_RESHAPE:
		return tsr_build_constant(b, type, first->data, splat);
	case TSR_OP_REVERSE:
		return splat ? op->operands[0] : NULL;
	case TSR_OP_BROADCAST_IN_DIM:
	case TSR_OP_SLICE:
	case TSR_OP_TRANSPOSE:
		return splat ? tsr_build_constant(b, type, first->data, true) :
			       fold_movement(b, op);
	case TSR_OP_CONCATENATE:
		return fold_movement(b, op);
	default:
		return NULL;
	}
}

bool tsr_fold(struct tsr_builder *b, struct tsr_op *op, void *context)
{
	struct tsr_value *value;

	if (op->code == TSR_OP_COMPOSITE)
		return tsr_composite_fold(b, op);
	if (op->result_count != 1 || !op->operand_count || op->results->type->count < 1)
		return false;
	value = folded(b, op);
	return value && tsr_become(op, value);
}

void tsr_pass_fold(struct tsr_module *module)
{
	tsr_rewrite(module, &module->entry->body, tsr_fold, NULL);
}
