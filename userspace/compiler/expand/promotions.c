// SPDX-License-Identifier: MIT
/* Writes out the broadcasts and conversions that the specification lets an operation imply. */
#include "compiler/expand/expand.h"

static void broadcast_scalars(struct tsr_builder *b, struct tsr_op *op)
{
	for (int i = 0; i < op->operand_count; i++)
		if (!op->operands[i]->type->rank)
			op->operands[i] =
				tsr_make_broadcast(b, op->operands[i], op->results->type, 0);
}

/* Like XLA, this brings operands that differ to the type of the result. */
static void unify_factors(struct tsr_builder *b, struct tsr_op *op)
{
	const struct tsr_ir_type *x = op->operands[0]->type, *to = op->results->type;

	if (x->element == op->operands[1]->type->element && tsr_is_complex(x) == tsr_is_complex(to))
		return;
	for (int i = 0; i < 2; i++)
		op->operands[i] = tsr_make_convert(b, op->operands[i], to->element);
}

/* The inputs come first, and as many starting values or updates come last. */
static void widen_to_reducer(struct tsr_builder *b, struct tsr_op *op)
{
	for (int i = 0; i < op->result_count; i++) {
		struct tsr_value **partner =
			&op->operands[op->operand_count - op->result_count + i];
		enum tsr_type to = op->results[i].type->element;

		op->operands[i] = tsr_make_convert(b, op->operands[i], to);
		*partner = tsr_make_convert(b, *partner, to);
	}
}

static bool visit(struct tsr_builder *b, struct tsr_op *op, void *context)
{
	if (op->code == TSR_OP_CLAMP || op->code == TSR_OP_SELECT)
		broadcast_scalars(b, op);
	else if (op->code == TSR_OP_DOT_GENERAL || op->code == TSR_OP_CONVOLUTION)
		unify_factors(b, op);
	else if (op->code == TSR_OP_REDUCE || op->code == TSR_OP_REDUCE_WINDOW ||
		 op->code == TSR_OP_SCATTER)
		widen_to_reducer(b, op);
	return false;
}

void tsr_expand_promotions(struct tsr_module *module)
{
	tsr_rewrite(module, &module->entry->body, visit, NULL);
}
