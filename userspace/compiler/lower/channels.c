// SPDX-License-Identifier: MIT
/* infeed, outfeed, send, recv and tessera.infeed_ready. */
#include "compiler/lower/channels.h"

#include "compiler/lower/packing.h"

/* A channel is a stream of bytes, so an item with very many tensors takes several steps. */
static void transfer(struct tsr_lowering *l, const struct tsr_signature_channel *channel, int count,
		     struct tsr_array *const *arrays)
{
	bool sends = tsr_channel_is_to_host(channel->kind);
	struct tsr_step *step = NULL;

	for (int i = 0; i < count; i++) {
		if (i % TSR_ISA_MAX_OPERANDS == 0) {
			step = tsr_plan_add(l->plan, sends ? TSR_ISA_SEND : TSR_ISA_RECEIVE);
			step->channel = channel->binding;
		}
		(sends ? tsr_step_add_input : tsr_step_add_output)(
			l->plan, step, tsr_plan_bytes(l->plan, arrays[i]), NULL);
	}
}

void tsr_lower_receive(struct tsr_lowering *l, const struct tsr_op *op)
{
	const struct tsr_signature_channel *channel = l->signature->channel_of[op->results[0].id];
	struct tsr_array **arrays =
		TSR_SCRATCH(l->module, struct tsr_array *, op->result_count + 1);
	const struct tsr_boundary *tensor = channel->tensors;
	int count = 0;

	for (int i = 0; i < channel->tensor_count; i++) {
		uint64_t size = tsr_shape_size(&channel->tensors[i].shape);

		if (size)
			arrays[count++] = tsr_plan_array(l->plan, TSR_ARRAY_SCRATCH, size);
	}
	if (!count)
		arrays[count++] = tsr_plan_array(l->plan, TSR_ARRAY_SCRATCH, TSR_ISA_CHANNEL_ALIGN);
	transfer(l, channel, count, arrays);

	for (int i = 0; i < op->result_count; i++) {
		const struct tsr_value *value = &op->results[i];

		if (value->type->kind == TSR_IR_TENSOR)
			tsr_lower_unpack(l, value, value->type->count ? *arrays++ : NULL,
					 &tensor++->shape);
	}
}

void tsr_lower_send(struct tsr_lowering *l, const struct tsr_op *op)
{
	const struct tsr_signature_channel *channel = l->signature->channel_of[op->results[0].id];
	struct tsr_array **arrays =
		TSR_SCRATCH(l->module, struct tsr_array *, op->operand_count + 1);
	struct tsr_boundary *tensor = channel->tensors;
	int count = 0;

	for (int i = 0; i < op->operand_count; i++) {
		if (tsr_has_elements(op->operands[i]->type))
			arrays[count++] = tsr_lower_pack(l, op->operands[i], tensor);
		tensor += op->operands[i]->type->kind == TSR_IR_TENSOR;
	}
	if (!count)
		arrays[count++] = tsr_lower_zeros(l, TSR_ISA_U64, 0, NULL).array;
	transfer(l, channel, count, arrays);
}

void tsr_lower_await(struct tsr_lowering *l, const struct tsr_op *op)
{
	struct tsr_view ready = tsr_plan_tensor(l->plan, TSR_ISA_PRED, 0, NULL, NULL);
	struct tsr_step *step = tsr_plan_add(l->plan, TSR_ISA_AWAIT);

	step->channel = l->signature->channel_of[op->results[0].id]->binding;
	tsr_step_add_output(l->plan, step, ready, NULL);
	tsr_lower_bind(l, &op->results[0], ready);
}
