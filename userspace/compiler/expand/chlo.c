// SPDX-License-Identifier: MIT
/* CHLO's functions of real numbers and integers. The complex pass has those of complex numbers. */
#include "compiler/expand/expand.h"
#include "compiler/expand/formula.h"
#include "compiler/ir/element.h"

/* These subtract large terms from one another, and f32 would keep few digits of the difference. */
static bool needs_f64(enum tsr_opcode code)
{
	return code == TSR_OP_LGAMMA || code == TSR_OP_DIGAMMA || code == TSR_OP_POLYGAMMA ||
	       code == TSR_OP_ZETA;
}

/* The formula has the operation's own name. */
static struct tsr_value *by_formula(struct tsr_builder *b, const struct tsr_op *op)
{
	bool wide = op->operands[0]->type->element == TSR_F64 || needs_f64(op->code);
	struct tsr_value *args[2] = { NULL }, *result;

	for (int i = 0; i < op->operand_count; i++)
		args[i] = tsr_make_convert(b, op->operands[i], wide ? TSR_F64 : TSR_F32);
	tsr_formula_build(b, tsr_op_name(op) + strlen("chlo."), op->operand_count, args, &result);
	return tsr_make_convert(b, result, op->results->type->element);
}

/* Neighbouring magnitudes have neighbouring bits, and the signs are settled apart from that. */
static struct tsr_value *next_after(struct tsr_builder *b, struct tsr_value *x, struct tsr_value *y)
{
	enum tsr_type real = x->type->element, word = tsr_unsigned_of(tsr_types[real].bits);
	uint64_t sign = UINT64_C(1) << (tsr_types[real].bits - 1);
	struct tsr_value *from = tsr_make_bitcast(b, x, word), *to = tsr_make_bitcast(b, y, word);
	struct tsr_value *size = tsr_make_with(b, TSR_OP_AND, from, sign - 1);
	struct tsr_value *zero = tsr_make_bits(b, from->type, 0);
	struct tsr_value *crosses =
		tsr_make_with(b, TSR_OP_AND, tsr_make_binary(b, TSR_OP_XOR, from, to), sign);
	struct tsr_value *inward = tsr_make_compare(b, TSR_DIR_NE, crosses, zero);
	struct tsr_value *away, *next, *same;

	inward = tsr_make_binary(b, TSR_OP_OR, inward, tsr_make_compare(b, TSR_DIR_GT, from, to));
	away = tsr_make_with(b, TSR_OP_ADD, from, 1);
	next = tsr_make_select(b, inward, tsr_make_with(b, TSR_OP_SUB, from, 1), away);
	away = tsr_make_with(b, TSR_OP_OR, tsr_make_with(b, TSR_OP_AND, to, sign), 1);
	next = tsr_make_select(b, tsr_make_compare(b, TSR_DIR_EQ, size, zero), away, next);
	same = tsr_make_compare(b, TSR_DIR_EQ, x, y);
	next = tsr_make_select(b, same, y, tsr_make_bitcast(b, next, real));
	next = tsr_make_select(b, tsr_make_compare(b, TSR_DIR_NE, y, y), y, next);
	return tsr_make_select(b, tsr_make_compare(b, TSR_DIR_NE, x, x), x, next);
}

/* Long multiplication in halves. Shifts of the type's own kind carry the signs through. */
static struct tsr_value *high_product(struct tsr_builder *b, struct tsr_value *x,
				      struct tsr_value *y)
{
	enum tsr_type type = x->type->element;
	enum tsr_opcode shift = tsr_types[type].kind == TSR_KIND_SIGNED ? TSR_OP_SHR_ARITHMETIC :
									  TSR_OP_SHR_LOGICAL;
	int half = tsr_types[type].bits / 2;
	uint64_t mask = tsr_element_mask(type) >> half;
	struct tsr_value *x0 = tsr_make_with(b, TSR_OP_AND, x, mask),
			 *x1 = tsr_make_with(b, shift, x, half);
	struct tsr_value *y0 = tsr_make_with(b, TSR_OP_AND, y, mask),
			 *y1 = tsr_make_with(b, shift, y, half);
	struct tsr_value *low, *middle, *high;

	low = tsr_make_with(b, TSR_OP_SHR_LOGICAL, tsr_make_binary(b, TSR_OP_MUL, x0, y0), half);
	middle = tsr_make_binary(b, TSR_OP_ADD, tsr_make_binary(b, TSR_OP_MUL, x1, y0), low);
	low = tsr_make_with(b, TSR_OP_AND, middle, mask);
	low = tsr_make_binary(b, TSR_OP_ADD, tsr_make_binary(b, TSR_OP_MUL, x0, y1), low);
	high = tsr_make_binary(b, TSR_OP_MUL, x1, y1);
	high = tsr_make_binary(b, TSR_OP_ADD, high, tsr_make_with(b, shift, middle, half));
	return tsr_make_binary(b, TSR_OP_ADD, high, tsr_make_with(b, shift, low, half));
}

static bool visit(struct tsr_builder *b, struct tsr_op *op, void *context)
{
	struct tsr_value **in = op->operands;

	if (!tsr_op_is(op, TSR_TRAIT_EXPANDED) || !tsr_op_is(op, TSR_TRAIT_EACH) ||
	    tsr_is_complex(in[0]->type))
		return false;
	switch (op->code) {
	case TSR_OP_CONJ:
		return tsr_become(op, in[0]);
	case TSR_OP_MULHI:
		return tsr_become(op, high_product(b, in[0], in[1]));
	case TSR_OP_NEXT_AFTER:
		return tsr_become(op, next_after(b, in[0], in[1]));
	case TSR_OP_SQUARE:
		return tsr_become(op, tsr_make_binary(b, TSR_OP_MUL, in[0], in[0]));
	default:
		return tsr_become(op, by_formula(b, op));
	}
}

void tsr_expand_chlo(struct tsr_module *module)
{
	tsr_rewrite(module, &module->entry->body, visit, NULL);
}
