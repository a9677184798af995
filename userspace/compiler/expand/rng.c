// SPDX-License-Identifier: MIT
/*
 * stablehlo.rng, whose state is hidden. This threads a state through the function, its loops and
 * its branches, so that each use draws new numbers. Every launch starts from the same state.
 */
#include <math.h>

#include "compiler/expand/expand.h"
#include "compiler/expand/formula.h"

#define SEED UINT64_C(0x243f6a8885a308d3)

static struct tsr_value *draw(struct tsr_builder *b, const struct tsr_ir_type *like,
			      enum tsr_type word, struct tsr_value **state)
{
	struct tsr_op *op = tsr_build_op(b, TSR_OP_RNG_BIT_GENERATOR, 1, 2, 0);

	op->operands[0] = *state;
	op->results[0].type = (*state)->type;
	op->results[1].type = tsr_retype(b->module, like, word);
	tsr_attr_set_int(b->module, op, TSR_ATTR_RNG_ALGORITHM, TSR_RNG_THREE_FRY);
	*state = &op->results[0];
	return &op->results[1];
}

/* From 0 to below 1, with as many bits as @precision holds exactly. */
static struct tsr_value *fraction(struct tsr_builder *b, const struct tsr_ir_type *type,
				  enum tsr_type precision, struct tsr_value **state)
{
	int width = tsr_types[type->element].bits, kept = tsr_types[precision].mantissa_bits + 1;
	struct tsr_value *bits = draw(b, type, tsr_unsigned_of(width), state);

	bits = tsr_make_binary(b, TSR_OP_SHR_LOGICAL, bits,
			       tsr_make_bits(b, bits->type, width - kept));
	bits = tsr_make_convert(b, bits, type->element);
	return tsr_make_binary(b, TSR_OP_MUL, bits, tsr_make_number(b, type, ldexp(1, -kept)));
}

static struct tsr_value *sample(struct tsr_builder *b, const struct tsr_op *op,
				struct tsr_value **state)
{
	enum tsr_type element = op->results->type->element;
	bool real = tsr_types[element].kind == TSR_KIND_FLOAT;
	const struct tsr_ir_type *type = tsr_retype(b->module, op->results->type,
						    real ? tsr_at_least_f32(element) : TSR_U64);
	struct tsr_value *in[4], **low = &in[2], **high = &in[3], *x, *width;

	for (int i = 0; i < 2; i++)
		in[2 + i] = tsr_make_broadcast(
			b, tsr_make_convert(b, op->operands[i], type->element), type, 0);
	if (tsr_attr_int(op, TSR_ATTR_RNG_DISTRIBUTION) == TSR_RNG_NORMAL) {
		in[0] = fraction(b, type, type->element, state);
		in[1] = fraction(b, type, type->element, state);
		tsr_formula_build(b, "normal", 4, in, &x);
		return tsr_make_convert(b, x, element);
	}
	width = tsr_make_binary(b, TSR_OP_SUB, *high, *low);
	x = real ? tsr_make_binary(b, TSR_OP_MUL, fraction(b, type, element, state), width) :
		   tsr_make_binary(b, TSR_OP_REM, draw(b, type, TSR_U64, state), width);
	x = tsr_make_convert(b, tsr_make_binary(b, TSR_OP_ADD, *low, x), element);

	/* Rounding can reach the upper bound, which is excluded. */
	width = tsr_make_compare(b, TSR_DIR_LT, x, tsr_make_broadcast(b, op->operands[1], type, 0));
	return tsr_make_select(b, width, x, tsr_make_broadcast(b, op->operands[0], type, 0));
}

static bool draws(const struct tsr_region *region)
{
	tsr_for_each_op(op, region) {
		if (op->code == TSR_OP_RNG)
			return true;
		for (int i = 0; i < op->region_count; i++)
			if (draws(&op->regions[i]))
				return true;
	}
	return false;
}

/* Replaces @op with one that also has @operand, and a result of type @result. Either may be NULL. */
static struct tsr_op *extend(struct tsr_module *module, struct tsr_op *op,
			     struct tsr_value *operand, const struct tsr_ir_type *result)
{
	struct tsr_builder b = { module, op->parent, op, op->location };
	struct tsr_op *wide = tsr_build_op(&b, op->code, op->operand_count + !!operand,
					   op->result_count + !!result, op->region_count);

	for (int i = 0; i < wide->operand_count; i++)
		wide->operands[i] = i < op->operand_count ? op->operands[i] : operand;
	for (int i = 0; i < wide->result_count; i++)
		wide->results[i].type = i < op->result_count ? op->results[i].type : result;
	for (int i = 0; i < op->result_count; i++)
		tsr_value_replace(&op->results[i], &wide->results[i]);
	for (int i = 0; i < op->region_count; i++)
		tsr_region_move(&wide->regions[i], &op->regions[i]);
	tsr_op_remove(op);
	return wide;
}

static struct tsr_value *add_argument(struct tsr_builder *b, struct tsr_region *region,
				      const struct tsr_ir_type *type)
{
	struct tsr_value *old = region->args;
	int count = region->arg_count;

	tsr_build_region(b, region, count + 1);
	for (int i = 0; i < count; i++) {
		region->args[i].type = old[i].type;
		tsr_value_replace(&old[i], &region->args[i]);
	}
	region->args[count].type = type;
	return &region->args[count];
}

static struct tsr_value *thread(struct tsr_module *module, struct tsr_region *region,
				struct tsr_value *state);

/* A loop's condition cannot hand a state on, so it draws under a key of its own. */
static struct tsr_value *thread_loop(struct tsr_builder *b, struct tsr_op *op,
				     struct tsr_value *state)
{
	static const uint64_t other_key[] = { 1, 0 }, leap[] = { 0, UINT64_C(1) << 32 };
	struct tsr_op *loop = extend(b->module, op, state, state->type);
	struct tsr_region *test = &loop->regions[0], *body = &loop->regions[1];
	struct tsr_value *inner = add_argument(b, test, state->type);
	struct tsr_builder at = { b->module, test, test->first, b->location };

	thread(b->module, test,
	       tsr_make_binary(&at, TSR_OP_ADD, inner,
			       tsr_build_constant(&at, state->type, other_key, false)));

	/* Each trip moves the state on, even if only the condition draws. */
	inner = thread(b->module, body, add_argument(b, body, state->type));
	at = (struct tsr_builder){ b->module, body, body->last, b->location };
	inner = tsr_make_binary(&at, TSR_OP_ADD, inner,
				tsr_build_constant(&at, state->type, leap, false));
	extend(b->module, body->last, inner, NULL);
	return &loop->results[loop->result_count - 1];
}

static struct tsr_value *thread_case(struct tsr_module *module, struct tsr_op *op,
				     struct tsr_value *state)
{
	op = extend(module, op, NULL, state->type);
	for (int i = 0; i < op->region_count; i++) {
		struct tsr_value *after = thread(module, &op->regions[i], state);

		extend(module, op->regions[i].last, after, NULL);
	}
	return &op->results[op->result_count - 1];
}

/* Returns the state at the end of @region. */
static struct tsr_value *thread(struct tsr_module *module, struct tsr_region *region,
				struct tsr_value *state)
{
	for (struct tsr_op *op = region->first, *next; op; op = next) {
		struct tsr_builder b = { module, region, op, op->location };
		bool inside = false;

		next = op->next;
		for (int i = 0; i < op->region_count; i++)
			inside |= draws(&op->regions[i]);
		if (op->code == TSR_OP_RNG) {
			tsr_become(op, sample(&b, op, &state));
			tsr_op_remove(op);
		} else if (inside) {
			state = op->code == TSR_OP_WHILE ? thread_loop(&b, op, state) :
							   thread_case(module, op, state);
		}
	}
	return state;
}

void tsr_expand_rng(struct tsr_module *module)
{
	static const uint64_t first[] = { SEED, 0 };
	struct tsr_region *body = &module->entry->body;
	struct tsr_builder b = { module, body, body->first, module->entry->location };
	const struct tsr_ir_type *type = tsr_tensor_type(module, TSR_U64, 1, &(int64_t){ 2 });

	if (draws(body))
		thread(module, body, tsr_build_constant(&b, type, first, false));
}
