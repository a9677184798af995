// SPDX-License-Identifier: MIT
/* Element-wise operations on every element type, in terms of the six vector types. */
#include "compiler/lower/scalar.h"

#include <math.h>
#include <string.h>

#include "layout/type.h"

/* One operation being lowered. @type is that of its first operand. */
struct scalar {
	struct tsr_plan *plan;
	const struct tsr_op *op;
	struct tsr_node *const *args;
	enum tsr_type type;
	int code;
};

struct rule {
	struct tsr_node *(*lower)(const struct scalar *s);
	int code;
};

static const uint8_t memory_types[TSR_LAST_TYPE + 1] = {
	[TSR_PRED] = TSR_ISA_PRED,     [TSR_S4] = TSR_ISA_S8,	[TSR_S8] = TSR_ISA_S8,
	[TSR_S16] = TSR_ISA_S16,       [TSR_S32] = TSR_ISA_S32, [TSR_S64] = TSR_ISA_S64,
	[TSR_U4] = TSR_ISA_U8,	       [TSR_U8] = TSR_ISA_U8,	[TSR_U16] = TSR_ISA_U16,
	[TSR_U32] = TSR_ISA_U32,       [TSR_U64] = TSR_ISA_U64, [TSR_F8E4M3FN] = TSR_ISA_F8E4M3FN,
	[TSR_F8E5M2] = TSR_ISA_F8E5M2, [TSR_F16] = TSR_ISA_F16, [TSR_BF16] = TSR_ISA_BF16,
	[TSR_F32] = TSR_ISA_F32,       [TSR_F64] = TSR_ISA_F64, [TSR_C64] = TSR_ISA_F32,
	[TSR_C128] = TSR_ISA_F64,
};

enum tsr_isa_type tsr_memory_type(enum tsr_type element)
{
	return memory_types[element];
}

static bool is_small(enum tsr_type type)
{
	return tsr_types[type].bits < 32;
}

static bool is_float(enum tsr_type type)
{
	return tsr_types[type].kind == TSR_KIND_FLOAT;
}

static bool is_signed(enum tsr_type type)
{
	return tsr_types[type].kind == TSR_KIND_SIGNED;
}

static bool holds_floats(const struct tsr_node *node)
{
	return node->type == TSR_ISA_F32 || node->type == TSR_ISA_F64;
}

static bool is_wide(const struct tsr_node *node)
{
	return tsr_isa_type_table[node->type].size == 8;
}

static uint64_t low_bits(int count)
{
	return count ? UINT64_MAX >> (64 - count) : 0;
}

static struct tsr_node *unary(struct tsr_plan *plan, int code, struct tsr_node *a)
{
	return tsr_plan_node(plan, code, a->type, a, NULL, 0);
}

static struct tsr_node *cast(struct tsr_plan *plan, int code, enum tsr_isa_type to,
			     struct tsr_node *a)
{
	return a->type == to ? a : tsr_plan_node(plan, code, to, a, NULL, 0);
}

static struct tsr_node *choose(struct tsr_plan *plan, struct tsr_node *test, struct tsr_node *yes,
			       struct tsr_node *no)
{
	struct tsr_node *node = tsr_plan_node(plan, TSR_VOP_SELECT, yes->type, test, yes, 0);

	node->args[2] = no;
	return node;
}

struct tsr_node *tsr_scalar_binary(struct tsr_plan *plan, int code, struct tsr_node *a,
				   struct tsr_node *b)
{
	bool compares = code >= TSR_VOP_EQ && code <= TSR_VOP_LE;

	return tsr_plan_node(plan, code, compares ? TSR_ISA_U32 : a->type, a, b, 0);
}

struct tsr_node *tsr_scalar_with(struct tsr_plan *plan, int code, struct tsr_node *a, uint64_t b)
{
	return tsr_scalar_binary(plan, code, a, tsr_plan_constant(plan, a->type, b));
}

struct tsr_node *tsr_scalar_real(struct tsr_plan *plan, enum tsr_isa_type type, double value)
{
	float single = (float)value;
	uint64_t bits = 0;

	if (type == TSR_ISA_F64)
		memcpy(&bits, &value, sizeof(value));
	else
		memcpy(&bits, &single, sizeof(single));
	return tsr_plan_constant(plan, type, bits);
}

/* For a small type, whose vector values have 32 bits. */
static struct tsr_node *extend_sign(struct tsr_plan *plan, struct tsr_node *node,
				    enum tsr_type type)
{
	int spare = 32 - tsr_types[type].bits;

	return tsr_scalar_with(plan, TSR_VOP_SAR, tsr_scalar_with(plan, TSR_VOP_SHL, node, spare),
			       spare);
}

static struct tsr_node *drop_sign(struct tsr_plan *plan, struct tsr_node *node, enum tsr_type type)
{
	if (!is_small(type) || !is_signed(type))
		return node;
	return tsr_scalar_with(plan, TSR_VOP_AND, node, low_bits(tsr_types[type].bits));
}

/* Wraps or rounds the result of a vector operation to what @type can hold. */
static struct tsr_node *narrow(struct tsr_plan *plan, struct tsr_node *node, enum tsr_type type)
{
	if (!is_small(type))
		return node;
	if (type == TSR_S4)
		return extend_sign(plan, node, type);
	if (type == TSR_U4)
		return tsr_scalar_with(plan, TSR_VOP_AND, node, 15);
	return tsr_plan_node(plan, TSR_VOP_NARROW, tsr_vector_type(type), node, NULL,
			     tsr_memory_type(type));
}

struct tsr_node *tsr_scalar_loaded(struct tsr_plan *plan, struct tsr_node *node,
				   enum tsr_type element)
{
	return tsr_types[element].bits == 4 ? narrow(plan, node, element) : node;
}

struct tsr_node *tsr_scalar_stored(struct tsr_plan *plan, struct tsr_node *node,
				   enum tsr_type element)
{
	return element == TSR_S4 ? drop_sign(plan, node, element) : node;
}

/* A float saturates at the ends of the small type's range, and not of the vector type's. */
static struct tsr_node *saturate(struct tsr_plan *plan, struct tsr_node *node, enum tsr_type to)
{
	uint64_t most = low_bits(tsr_types[to].bits - is_signed(to));

	node = tsr_scalar_with(plan, TSR_VOP_MIN, node, most);
	return is_signed(to) ? tsr_scalar_with(plan, TSR_VOP_MAX, node, ~most) : node;
}

struct tsr_node *tsr_scalar_convert(struct tsr_plan *plan, struct tsr_node *node, enum tsr_type to)
{
	struct tsr_node *converted;

	if (to == TSR_PRED)
		return tsr_scalar_with(plan, TSR_VOP_NE, node, 0);
	if (is_float(to) && is_small(to))
		return narrow(plan, node, to);
	converted = cast(plan, TSR_VOP_CONVERT, tsr_vector_type(to), node);
	if (is_small(to) && holds_floats(node))
		return saturate(plan, converted, to);
	return narrow(plan, converted, to);
}

struct tsr_node *tsr_scalar_to_bits(struct tsr_plan *plan, struct tsr_node *node,
				    enum tsr_type from)
{
	if (is_float(from) && is_small(from))
		return tsr_plan_node(plan, TSR_VOP_TO_BITS, TSR_ISA_U32, node, NULL,
				     tsr_memory_type(from));
	return cast(plan, TSR_VOP_BITCAST, is_wide(node) ? TSR_ISA_U64 : TSR_ISA_U32,
		    drop_sign(plan, node, from));
}

struct tsr_node *tsr_scalar_from_bits(struct tsr_plan *plan, struct tsr_node *bits,
				      enum tsr_type to)
{
	if (is_float(to) && is_small(to))
		return tsr_plan_node(plan, TSR_VOP_FROM_BITS, TSR_ISA_F32, bits, NULL,
				     tsr_memory_type(to));
	bits = cast(plan, TSR_VOP_BITCAST, tsr_vector_type(to), bits);
	return is_signed(to) ? narrow(plan, bits, to) : bits;
}

/* Negative floats sort backwards as integers, so all their bits but the sign are flipped. */
struct tsr_node *tsr_scalar_order_key(struct tsr_plan *plan, struct tsr_node *node)
{
	struct tsr_node *bits, *sign;

	if (!holds_floats(node))
		return node;
	bits = cast(plan, TSR_VOP_BITCAST, is_wide(node) ? TSR_ISA_S64 : TSR_ISA_S32, node);
	sign = tsr_scalar_with(plan, TSR_VOP_SAR, bits, is_wide(node) ? 63 : 31);
	return tsr_scalar_binary(plan, TSR_VOP_XOR, bits,
				 tsr_scalar_with(plan, TSR_VOP_SHR, sign, 1));
}

/* An operation whose result the element type can always hold. */
static struct tsr_node *exact(const struct scalar *s)
{
	if (s->op->operand_count == 1)
		return unary(s->plan, s->code, s->args[0]);
	return tsr_scalar_binary(s->plan, s->code, s->args[0], s->args[1]);
}

static struct tsr_node *rounded(const struct scalar *s)
{
	return narrow(s->plan, exact(s), s->type);
}

/* Only an integer can overflow by a change of sign. */
static struct tsr_node *signed_op(const struct scalar *s)
{
	return is_float(s->type) ? exact(s) : rounded(s);
}

static struct tsr_node *lower_not(const struct scalar *s)
{
	return tsr_scalar_with(s->plan, TSR_VOP_XOR, s->args[0],
			       is_signed(s->type) ? UINT64_MAX : low_bits(tsr_types[s->type].bits));
}

static struct tsr_node *count_bits(const struct scalar *s)
{
	struct tsr_node *count = unary(s->plan, s->code, drop_sign(s->plan, s->args[0], s->type));

	if (s->code == TSR_VOP_CLZ && is_small(s->type))
		return tsr_scalar_with(s->plan, TSR_VOP_SUB, count, 32 - tsr_types[s->type].bits);
	return count;
}

static struct tsr_node *shift_right(const struct scalar *s)
{
	struct tsr_node *value = s->args[0];

	if (s->code == TSR_VOP_SHR)
		value = drop_sign(s->plan, value, s->type);
	else if (is_small(s->type) && !is_signed(s->type))
		value = extend_sign(s->plan, value, s->type);
	return narrow(s->plan, tsr_scalar_binary(s->plan, s->code, value, s->args[1]), s->type);
}

static struct tsr_node *lower_is_finite(const struct scalar *s)
{
	return tsr_scalar_binary(s->plan, TSR_VOP_LT, unary(s->plan, TSR_VOP_ABS, s->args[0]),
				 tsr_scalar_real(s->plan, s->args[0]->type, INFINITY));
}

static struct tsr_node *lower_clamp(const struct scalar *s)
{
	return tsr_scalar_binary(s->plan, TSR_VOP_MIN,
				 tsr_scalar_binary(s->plan, TSR_VOP_MAX, s->args[1], s->args[0]),
				 s->args[2]);
}

static struct tsr_node *lower_select(const struct scalar *s)
{
	return choose(s->plan, s->args[0], s->args[1], s->args[2]);
}

static struct tsr_node *lower_compare(const struct scalar *s)
{
	static const struct {
		uint8_t code, first;
	} directions[] = {
		[TSR_DIR_EQ] = { TSR_VOP_EQ, 0 }, [TSR_DIR_NE] = { TSR_VOP_NE, 0 },
		[TSR_DIR_GE] = { TSR_VOP_LE, 1 }, [TSR_DIR_GT] = { TSR_VOP_LT, 1 },
		[TSR_DIR_LE] = { TSR_VOP_LE, 0 }, [TSR_DIR_LT] = { TSR_VOP_LT, 0 },
	};
	int64_t direction = tsr_attr_int(s->op, TSR_ATTR_COMPARISON_DIRECTION);
	struct tsr_node *a = s->args[directions[direction].first];
	struct tsr_node *b = s->args[!directions[direction].first];

	if (tsr_attr_int(s->op, TSR_ATTR_COMPARE_TYPE) == TSR_ORDER_TOTAL) {
		a = tsr_scalar_order_key(s->plan, a);
		b = tsr_scalar_order_key(s->plan, b);
	}
	return tsr_scalar_binary(s->plan, directions[direction].code, a, b);
}

static struct tsr_node *lower_convert(const struct scalar *s)
{
	enum tsr_type to = s->op->results[0].type->element;

	return to == s->type ? s->args[0] : tsr_scalar_convert(s->plan, s->args[0], to);
}

static struct tsr_node *lower_bitcast(const struct scalar *s)
{
	return tsr_scalar_from_bits(s->plan, tsr_scalar_to_bits(s->plan, s->args[0], s->type),
				    s->op->results[0].type->element);
}

/* To the nearest, with ties to even. A carry into the exponent is right as it is. */
static struct tsr_node *round_mantissa(struct tsr_plan *plan, struct tsr_node *bits, int dropped)
{
	struct tsr_node *odd = tsr_scalar_with(
		plan, TSR_VOP_AND, tsr_scalar_with(plan, TSR_VOP_SHR, bits, dropped), 1);

	bits = tsr_scalar_with(plan, TSR_VOP_ADD, bits, low_bits(dropped - 1));
	return tsr_scalar_with(plan, TSR_VOP_AND, tsr_scalar_binary(plan, TSR_VOP_ADD, bits, odd),
			       ~low_bits(dropped));
}

/* What overflows becomes infinite, and what would be subnormal becomes zero. */
static struct tsr_node *limit_exponent(struct tsr_plan *plan, struct tsr_node *bits,
				       const struct tsr_type_info *format, int kept)
{
	uint64_t bias = low_bits(format->exponent_bits - 1), reach = low_bits(kept - 1);
	uint64_t mask = low_bits(format->exponent_bits) << format->mantissa_bits;
	struct tsr_node *exponent = tsr_scalar_with(plan, TSR_VOP_AND, bits, mask);
	struct tsr_node *zero =
		tsr_scalar_with(plan, TSR_VOP_AND, bits, ~low_bits(format->bits - 1));
	struct tsr_node *fits = tsr_scalar_with(plan, TSR_VOP_LE, exponent,
						(bias + reach) << format->mantissa_bits);
	struct tsr_node *vanishes = tsr_scalar_with(plan, TSR_VOP_LE, exponent,
						    (bias - reach) << format->mantissa_bits);

	bits = choose(plan, fits, bits, tsr_scalar_with(plan, TSR_VOP_OR, zero, mask));
	return choose(plan, vanishes, zero, bits);
}

static struct tsr_node *lower_reduce_precision(const struct scalar *s)
{
	/* This type has no infinity, so the work is done in one that has. */
	enum tsr_type type = s->type == TSR_F8E4M3FN ? TSR_F16 : s->type;
	const struct tsr_type_info *format = &tsr_types[type];
	int64_t exponent = tsr_attr_int(s->op, TSR_ATTR_EXPONENT_BITS);
	int64_t mantissa = tsr_attr_int(s->op, TSR_ATTR_MANTISSA_BITS);
	struct tsr_node *x = s->args[0], *bits = tsr_scalar_to_bits(s->plan, x, type), *nan,
			*result;

	if (mantissa < format->mantissa_bits)
		bits = round_mantissa(s->plan, bits, format->mantissa_bits - mantissa);
	if (exponent < tsr_types[s->type].exponent_bits)
		bits = limit_exponent(s->plan, bits, format, exponent);

	/* A format with no mantissa has no NaN. */
	nan = mantissa ? x : tsr_scalar_real(s->plan, x->type, INFINITY);
	result = choose(s->plan, tsr_scalar_binary(s->plan, TSR_VOP_EQ, x, x),
			tsr_scalar_from_bits(s->plan, bits, type), nan);
	return type == s->type ? result : narrow(s->plan, result, s->type);
}

static const struct rule rules[TSR_OP_COUNT] = {
	[TSR_OP_ABS] = { signed_op, TSR_VOP_ABS },
	[TSR_OP_ADD] = { rounded, TSR_VOP_ADD },
	[TSR_OP_AND] = { exact, TSR_VOP_AND },
	[TSR_OP_ATAN2] = { rounded, TSR_VOP_ATAN2 },
	[TSR_OP_BITCAST] = { .lower = lower_bitcast },
	[TSR_OP_CBRT] = { rounded, TSR_VOP_CBRT },
	[TSR_OP_CEIL] = { exact, TSR_VOP_CEIL },
	[TSR_OP_CLAMP] = { .lower = lower_clamp },
	[TSR_OP_CLZ] = { count_bits, TSR_VOP_CLZ },
	[TSR_OP_COMPARE] = { .lower = lower_compare },
	[TSR_OP_CONVERT] = { .lower = lower_convert },
	[TSR_OP_COS] = { rounded, TSR_VOP_COS },
	[TSR_OP_DIV] = { rounded, TSR_VOP_DIV },
	[TSR_OP_ERF] = { rounded, TSR_VOP_ERF },
	[TSR_OP_EXP] = { rounded, TSR_VOP_EXP },
	[TSR_OP_EXPM1] = { rounded, TSR_VOP_EXPM1 },
	[TSR_OP_FLOOR] = { exact, TSR_VOP_FLOOR },
	[TSR_OP_IS_FINITE] = { .lower = lower_is_finite },
	[TSR_OP_LOG] = { rounded, TSR_VOP_LOG },
	[TSR_OP_LOG1P] = { rounded, TSR_VOP_LOG1P },
	[TSR_OP_LOGISTIC] = { rounded, TSR_VOP_LOGISTIC },
	[TSR_OP_MAX] = { exact, TSR_VOP_MAX },
	[TSR_OP_MIN] = { exact, TSR_VOP_MIN },
	[TSR_OP_MUL] = { rounded, TSR_VOP_MUL },
	[TSR_OP_NEG] = { signed_op, TSR_VOP_NEG },
	[TSR_OP_NOT] = { .lower = lower_not },
	[TSR_OP_OR] = { exact, TSR_VOP_OR },
	[TSR_OP_POPCNT] = { count_bits, TSR_VOP_POPCOUNT },
	[TSR_OP_POW] = { rounded, TSR_VOP_POW },
	[TSR_OP_REDUCE_PRECISION] = { .lower = lower_reduce_precision },
	[TSR_OP_REM] = { exact, TSR_VOP_REM },
	[TSR_OP_ROUND_AFZ] = { exact, TSR_VOP_ROUND_AWAY },
	[TSR_OP_ROUND_EVEN] = { exact, TSR_VOP_ROUND_EVEN },
	[TSR_OP_RSQRT] = { rounded, TSR_VOP_RSQRT },
	[TSR_OP_SELECT] = { .lower = lower_select },
	[TSR_OP_SHL] = { rounded, TSR_VOP_SHL },
	[TSR_OP_SHR_ARITHMETIC] = { shift_right, TSR_VOP_SAR },
	[TSR_OP_SHR_LOGICAL] = { shift_right, TSR_VOP_SHR },
	[TSR_OP_SIGN] = { exact, TSR_VOP_SIGN },
	[TSR_OP_SIN] = { rounded, TSR_VOP_SIN },
	[TSR_OP_SQRT] = { rounded, TSR_VOP_SQRT },
	[TSR_OP_SUB] = { rounded, TSR_VOP_SUB },
	[TSR_OP_TAN] = { rounded, TSR_VOP_TAN },
	[TSR_OP_TANH] = { rounded, TSR_VOP_TANH },
	[TSR_OP_XOR] = { exact, TSR_VOP_XOR },
};

int tsr_scalar_reducer(enum tsr_opcode code, enum tsr_type element)
{
	if (!(tsr_op_table[code].traits & TSR_TRAIT_COMMUTES) || !rules[code].lower)
		return -1;
	if (element == TSR_PRED && code == TSR_OP_ADD)
		return TSR_VOP_OR;
	return rules[code].code;
}

struct tsr_node *tsr_scalar_lower(struct tsr_plan *plan, const struct tsr_op *op,
				  struct tsr_node *const *args)
{
	const struct rule *rule = &rules[op->code];

	if (!rule->lower)
		tsr_raise_at(plan->module, &op->location, TSR_UNSUPPORTED,
			     "the device has no way to compute %s here", tsr_op_name(op));
	return rule->lower(
		&(struct scalar){ plan, op, args, op->operands[0]->type->element, rule->code });
}
