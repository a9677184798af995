// SPDX-License-Identifier: MIT
/* tessera.exchange, tessera.participant and tessera.undefined. */
#include "compiler/lower/peers.h"

#include "compiler/lower/movement.h"

/* The field of struct tsr_participant at @offset. */
static struct tsr_view own_field(struct tsr_lowering *l, enum tsr_isa_type type, size_t offset)
{
	struct tsr_array *array =
		tsr_plan_array(l->plan, TSR_ARRAY_ARGUMENT, sizeof(struct tsr_participant));

	array->binding = tsr_signature_participant_binding(l->signature);
	return (struct tsr_view){ .array = array,
				  .type = type,
				  .offset = (int64_t)offset / tsr_isa_type_table[type].size };
}

void tsr_lower_participant(struct tsr_lowering *l, const struct tsr_op *op)
{
	tsr_lower_bind(l, op->results,
		       own_field(l, TSR_ISA_U32, offsetof(struct tsr_participant, number)));
}

void tsr_lower_undefined(struct tsr_lowering *l, const struct tsr_op *op)
{
	struct tsr_view view;

	if (!op->results->type->count)
		return;
	view = tsr_lower_tensor(l, op->results->type, NULL);
	tsr_step_add_output(l->plan, tsr_plan_add(l->plan, TSR_STEP_KEEP), view, NULL);
	tsr_lower_bind(l, op->results, view);
}

static struct tsr_view tag_of(struct tsr_lowering *l, const struct tsr_op *op)
{
	struct tsr_literal literal = { tsr_tensor_type(l->module, TSR_U64, 0, NULL), NULL, true };
	int64_t *tag = TSR_NEW(l->module, int64_t, 1);

	*tag = tsr_attr_int(op, TSR_ATTR_TAG);
	literal.data = tag;
	return tsr_lower_literal(l, &literal);
}

/* If it sends a part of what it updates, it reads that from the result, so that nothing is copied. */
void tsr_lower_exchange(struct tsr_lowering *l, const struct tsr_op *op)
{
	struct tsr_value *const *operands = op->operands;
	const int64_t *size = tsr_attr_ints(op, TSR_ATTR_SLICE_SIZES).at;
	struct tsr_view result = tsr_lower_take(l, operands[TSR_EXCHANGE_INTO]);
	struct tsr_view views[TSR_ISA_EXCHANGE_RECEIVED + 1], sent = result;
	struct tsr_step *step;

	if (operands[TSR_EXCHANGE_SOURCE] != operands[TSR_EXCHANGE_INTO])
		sent = tsr_operand_view(l, op, TSR_EXCHANGE_SOURCE);
	sent = tsr_lower_window(l, sent, operands + TSR_EXCHANGE_SOURCE_START, size,
				op->results->type->element);
	views[TSR_ISA_EXCHANGE_SENT] = tsr_lower_plain(l, sent, op->results->type->element);
	views[TSR_ISA_EXCHANGE_TO] = tsr_lower_plain_operand(l, op, TSR_EXCHANGE_TO);
	views[TSR_ISA_EXCHANGE_FROM] = tsr_lower_plain_operand(l, op, TSR_EXCHANGE_FROM);
	views[TSR_ISA_EXCHANGE_TAG] = tag_of(l, op);
	views[TSR_ISA_EXCHANGE_TIMEOUT] =
		own_field(l, TSR_ISA_U64, offsetof(struct tsr_participant, timeout_ns));
	views[TSR_ISA_EXCHANGE_RECEIVED] = tsr_lower_window(
		l, result, operands + TSR_EXCHANGE_INTO_START, size, op->results->type->element);

	step = tsr_plan_add(l->plan, TSR_ISA_EXCHANGE);
	step->channel = tsr_signature_participant_binding(l->signature) + 1;
	for (int i = 0; i < TSR_ISA_EXCHANGE_RECEIVED; i++)
		tsr_step_add_input(l->plan, step, views[i], NULL);
	tsr_step_add_output(l->plan, step, views[TSR_ISA_EXCHANGE_RECEIVED], NULL);
	tsr_lower_bind(l, op->results, result);
}
