// SPDX-License-Identifier: MIT
/*
 * Writing out tiny loops element by element. Inside a while loop, moving a few elements in and out
 * of vectors costs more than their arithmetic. So a run of such steps, whatever their domains,
 * becomes one step on scalars, in which values pass from one to the next without being stored.
 */
#include <string.h>

#include "compiler/plan/passes.h"

#define MAX_ELEMENTS 6
#define MAX_OPERANDS 120
#define MAX_WEIGHT 1800
/* Moving an operand in or out of vectors costs about as much as this many operations. */
#define MOVE_WEIGHT 4

struct unrolling {
	struct tsr_plan *plan;
	struct tsr_step *run; /* the step on scalars that may still grow, or NULL */
	const struct tsr_step *ended; /* the one just before it, or NULL */

	/* The kernel of the step in hand, operands first. */
	struct tsr_node *nodes[MAX_WEIGHT];
	int node_count;
	struct tsr_node *values[MAX_WEIGHT][MAX_ELEMENTS];
};

/* Lists @node, and returns whether the device has a quick way to do all of it on scalars. */
static bool list_nodes(struct unrolling *u, struct tsr_node *node)
{
	node = tsr_node_resolve(node);
	if (node->number < u->node_count && u->nodes[node->number] == node)
		return true;
	for (int i = 0; i < 3 && node->args[i]; i++)
		if (!list_nodes(u, node->args[i]))
			return false;
	node->number = u->node_count;
	u->nodes[u->node_count++] = node;
	return node->code != TSR_VOP_TO_BITS && node->code != TSR_VOP_FROM_BITS &&
	       node->code < TSR_VOP_LOOKUP &&
	       (node->code != TSR_VOP_NARROW || node->imm == TSR_ISA_PRED);
}

/* The operations that each element would repeat. */
static int count_varying(const struct unrolling *u, const struct tsr_step *step)
{
	bool varies[MAX_WEIGHT];
	int count = 0;

	for (int i = 0; i < u->node_count; i++) {
		const struct tsr_node *node = u->nodes[i];

		varies[i] = false;
		for (int j = 0; j < 3 && node->args[j] && node->code != TSR_VOP_REDUCE; j++)
			varies[i] |= varies[tsr_node_resolve(node->args[j])->number];
		count += varies[i];
		for (int j = 0; node->code == TSR_VOP_INPUT && j < step->input_count; j++)
			varies[i] |= step->inputs[j].node == node &&
				     tsr_view_distinct(&step->inputs[j].view) > 1;
	}
	return count;
}

static bool is_tiny(struct unrolling *u, const struct tsr_step *step)
{
	int64_t count = step->op == TSR_ISA_LOOP ? tsr_view_count(&step->outputs[0].view) : 0;

	if (!count || count > MAX_ELEMENTS || count * step->weight > MAX_WEIGHT ||
	    count * tsr_step_operand_count(step) > MAX_OPERANDS)
		return false;
	for (int i = 0; i < tsr_step_operand_count(step); i++)
		if (tsr_step_operand(step, i)->view.type > TSR_ISA_PRED)
			return false;
	u->node_count = 0;
	for (int i = 0; i < step->output_count; i++)
		if (!list_nodes(u, step->outputs[i].node))
			return false;
	/* An operation on a vector takes about as long as two on scalars. */
	return (count - 2) * count_varying(u, step) <=
	       (int64_t)MOVE_WEIGHT * tsr_step_operand_count(step);
}

struct hazard {
	const struct tsr_step *run;
	bool found;
};

/* What the run writes can be passed on only if its place is known, and not to an index. */
static void find_hazard(void *context, struct tsr_step *step, const struct tsr_view *view,
			enum tsr_access access)
{
	struct hazard *hazard = context;

	for (int i = 0; i < hazard->run->output_count; i++) {
		const struct tsr_view *written = &hazard->run->outputs[i].view;

		if (written->array == view->array)
			hazard->found |= access == TSR_ACCESS_INDEX || written->indices ||
					 view->indices || written->type != view->type;
	}
}

static bool can_join(const struct tsr_step *run, struct tsr_step *step, int count)
{
	struct hazard hazard = { run, false };

	tsr_step_visit(step, find_hazard, &hazard);
	return !hazard.found && run->weight + count * step->weight <= MAX_WEIGHT &&
	       tsr_step_operand_count(run) + count * tsr_step_operand_count(step) <= MAX_OPERANDS;
}

static struct tsr_view element_of(struct tsr_view view, int64_t index)
{
	for (; view.rank; view.rank--) {
		const struct tsr_isa_dim *dim = &view.dims[view.rank - 1];

		view.offset += index % dim->size * dim->stride;
		index /= dim->size;
	}
	return view;
}

static bool in_same_row(const struct tsr_step *step, int64_t a, int64_t b)
{
	const struct tsr_view *domain = &step->outputs[0].view;

	for (int d = domain->rank; d-- > 0; a /= domain->dims[d].size, b /= domain->dims[d].size)
		if (step->roles[d] != TSR_ROLE_ROW && (a - b) % domain->dims[d].size)
			return false;
	return true;
}

static struct tsr_node *read_element(struct unrolling *u, struct tsr_view view)
{
	if (view.array->kind == TSR_ARRAY_IOTA)
		return tsr_plan_constant(u->plan, view.type, view.offset);
	for (int i = tsr_step_operand_count(u->run); i-- > 0;)
		if (tsr_view_equal(&tsr_step_operand(u->run, i)->view, &view))
			return tsr_step_operand(u->run, i)->node;
	for (int i = 0; u->ended && !view.indices && i < u->ended->output_count; i++) {
		const struct tsr_operand *output = &u->ended->outputs[i];

		if (output->node->code == TSR_VOP_CONSTANT && view.type != TSR_ISA_PRED &&
		    tsr_view_equal(&output->view, &view))
			return tsr_plan_constant(u->plan, output->node->type, output->node->imm);
	}
	return tsr_step_read(u->plan, u->run, view);
}

static void write_element(struct unrolling *u, struct tsr_view view, struct tsr_node *node)
{
	for (int i = 0; i < u->run->output_count; i++) {
		if (tsr_view_equal(&u->run->outputs[i].view, &view)) {
			u->run->outputs[i].node = node;
			return;
		}
	}
	tsr_step_add_output(u->plan, u->run, view, node);
}

static struct tsr_node **values_of(struct unrolling *u, struct tsr_node *node)
{
	return u->values[tsr_node_resolve(node)->number];
}

static struct tsr_node *reduce_row(struct unrolling *u, const struct tsr_step *step,
				   struct tsr_node *node, int element, int count)
{
	struct tsr_node *total = NULL, **terms = values_of(u, node->args[0]);

	for (int i = 0; i < count; i++) {
		if (!in_same_row(step, i, element))
			continue;
		if (i < element)
			return values_of(u, node)[i];
		total = total ? tsr_plan_node(u->plan, (int)node->imm, node->type, total, terms[i],
					      0) :
				terms[i];
	}
	return total;
}

static struct tsr_node *compute(struct unrolling *u, const struct tsr_step *step,
				struct tsr_node *node, int element, int count)
{
	struct tsr_node *args[3] = { NULL }, *copy;

	for (int i = 0; i < step->input_count; i++)
		if (step->inputs[i].node == node)
			return read_element(u, element_of(step->inputs[i].view, element));
	if (node->code == TSR_VOP_REDUCE)
		return reduce_row(u, step, node, element, count);
	for (int i = 0; i < 3 && node->args[i]; i++)
		args[i] = values_of(u, node->args[i])[element];

	/* What does not vary is computed once. */
	for (int i = 0; i < element; i++) {
		copy = values_of(u, node)[i];
		if (!memcmp((void *)copy->args, (void *)args, sizeof(args)))
			return copy;
	}
	copy = tsr_plan_node(u->plan, node->code, node->type, args[0], args[1], node->imm);
	copy->args[2] = args[2];
	return copy;
}

/* Returns the step that now stands where @step did. */
static struct tsr_step *absorb(struct unrolling *u, struct tsr_step *step)
{
	int count = (int)tsr_view_count(&step->outputs[0].view);
	const struct tsr_step old = *step;
	size_t weight;

	if (u->run && can_join(u->run, step, count)) {
		tsr_plan_remove(u->plan, step);
	} else {
		*step = (struct tsr_step){ old.prev, old.next, old.op, .location = old.location };
		u->ended = u->run;
		u->run = step;
	}
	weight = u->run->weight + count * old.weight;
	for (int i = 0; i < u->node_count; i++)
		for (int element = 0; element < count; element++)
			u->values[i][element] = compute(u, &old, u->nodes[i], element, count);
	for (int i = 0; i < old.output_count; i++)
		for (int element = 0; element < count; element++)
			write_element(u, element_of(old.outputs[i].view, element),
				      values_of(u, old.outputs[i].node)[element]);
	u->run->weight = weight;
	return u->run;
}

/* A MOVE that has nothing to do with the run goes before it, and so does not end it. */
static bool pass_move(struct unrolling *u, struct tsr_step *move)
{
	struct tsr_step *run = u->run;

	if (!run || move->op != TSR_STEP_MOVE || !move->outputs[0].view.array->layered)
		return false;
	for (int i = 0; i < tsr_step_operand_count(run); i++) {
		const struct tsr_view *view = &tsr_step_operand(run, i)->view;

		if (view->array == move->inputs[0].view.array)
			return false;
		tsr_for_each_index(index, view)
			if (index->view.array == move->inputs[0].view.array)
				return false;
	}
	tsr_plan_remove(u->plan, move);
	tsr_plan_insert(u->plan, move, run);
	return true;
}

void tsr_plan_unroll(struct tsr_plan *plan)
{
	struct unrolling *u = NULL;
	int depth = 0;

	tsr_for_each_step(step, plan) {
		depth += step->loop_end != NULL;
		depth -= step->op == TSR_ISA_JUMP && step->target->loop_end;
		if (!depth)
			continue;
		if (!u) {
			u = TSR_SCRATCH(plan->module, struct unrolling, 1);
			u->plan = plan;
		}
		if (is_tiny(u, step))
			step = absorb(u, step);
		else if (pass_move(u, step))
			step = u->run;
		else
			u->run = NULL;
	}
	if (u)
		tsr_plan_sweep(plan);
}
