// SPDX-License-Identifier: MIT
/* Applying a region that computes on scalars to whole tensors, which is all that map does. */
#include "compiler/expand/expand.h"

struct tsr_value *tsr_apply_region(struct tsr_builder *b, struct tsr_region *region,
				   struct tsr_value *const *args)
{
	const struct tsr_ir_type *shape = args[0]->type;
	uint32_t first = b->module->value_count, end;
	struct tsr_value **copies, *operands[3] = { NULL };

	/* Fresh and consecutive ids tell the region's own values from those around it. */
	for (int i = 0; i < region->arg_count; i++)
		region->args[i].id = b->module->value_count++;
	for (struct tsr_op *op = region->first; op != region->last; op = op->next)
		op->results->id = b->module->value_count++;
	end = b->module->value_count;
	copies = TSR_SCRATCH(b->module, struct tsr_value *, end - first);
	for (int i = 0; i < region->arg_count; i++)
		copies[i] = args[i];

	for (struct tsr_op *op = region->first;; op = op->next) {
		const struct tsr_ir_type *type;
		struct tsr_value **copy;

		for (int i = 0; i < op->operand_count; i++) {
			struct tsr_value *value = op->operands[i];

			operands[i] = value->id >= first && value->id < end ?
					      copies[value->id - first] :
					      tsr_make_broadcast(b, value, shape, 0);
		}
		if (op == region->last)
			return operands[0];
		type = tsr_retype(b->module, shape, op->results->type->element);
		copy = &copies[op->results->id - first];
		if (op->code == TSR_OP_CONSTANT) {
			*copy = tsr_build_constant(b, type, tsr_value_literal(op->results)->data,
						   true);
		} else {
			*copy = tsr_build(b, op->code, type, op->operand_count, operands);
			(*copy)->op->attrs = op->attrs;
		}
	}
}

static bool visit(struct tsr_builder *b, struct tsr_op *op, void *context)
{
	return op->code == TSR_OP_MAP &&
	       tsr_become(op, tsr_apply_region(b, op->regions, op->operands));
}

void tsr_expand_map(struct tsr_module *module)
{
	tsr_rewrite(module, &module->entry->body, visit, NULL);
}
