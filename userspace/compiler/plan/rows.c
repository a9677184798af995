// SPDX-License-Identifier: MIT
/*
 * A lookup of rows that fusion has joined nothing to only copies them. A GATHER does that with no
 * kernel's registers in between.
 */
#include "compiler/plan/passes.h"

static const struct tsr_view *view_read_by(const struct tsr_step *step, struct tsr_node *node)
{
	for (int i = 0; i < step->input_count; i++)
		if (step->inputs[i].node == tsr_node_resolve(node))
			return &step->inputs[i].view;
	return NULL;
}

static bool copies_rows(const struct tsr_view *table, const struct tsr_view *positions,
			const struct tsr_view *output)
{
	if (!positions || positions->array->kind == TSR_ARRAY_IOTA || positions->indices ||
	    table->indices || table->type != output->type)
		return false;
	for (int d = 0; d < output->rank; d++)
		if (output->dims[d].size > 1 && output->dims[d].stride == 1)
			return table->dims[d].stride == 1 && !positions->dims[d].stride;
	return false;
}

static void copy_rows(struct tsr_plan *plan, struct tsr_step *step)
{
	struct tsr_node *node = tsr_node_resolve(step->outputs[0].node);
	const struct tsr_view *positions;
	struct tsr_view table;

	if (node->code != TSR_VOP_LOOKUP)
		return;
	table = *view_read_by(step, node->args[0]);
	positions = view_read_by(step, node->args[1]);
	if (!copies_rows(&table, positions, &step->outputs[0].view))
		return;
	for (int d = 0; d < table.rank; d++)
		step->roles[d] = positions->dims[d].stride ? TSR_ROLE_OUTER : TSR_ROLE_ROW;
	table.reach = 0;
	tsr_view_add_index(plan->module, &table, *positions, TSR_TABLE_LIMIT(node->imm),
			   TSR_TABLE_STRIDE(node->imm));
	step->op = TSR_ISA_GATHER;
	step->inputs[0] = (struct tsr_operand){ table, NULL };
	step->input_count = 1;
	step->outputs[0].node = NULL;
}

void tsr_plan_copy_rows(struct tsr_plan *plan)
{
	tsr_for_each_step(step, plan)
		if (step->op == TSR_ISA_LOOP && step->output_count == 1 && !step->reductions)
			copy_rows(plan, step);
}
