// SPDX-License-Identifier: MIT
/*
 * Computing a value again where that is cheaper than storing it. Fusion stores whatever has readers
 * in several steps, such as the parts of an activation that its gradient needs. Where one output of
 * a step follows cheaply from its others, or from small inputs, each reader gets a copy of that
 * part of the kernel instead.
 */
#include <string.h>

#include "compiler/plan/domain.h"
#include "compiler/plan/passes.h"

#define LEAST_ELEMENTS 16384 /* a smaller tensor stays in the cache */
#define MAX_READERS 4
#define MAX_NODES 32

/* For each element, with a plain operation as one. */
enum {
	COST_DIVIDE = 3,
	COST_FUNCTION = 8,
	COST_READ = 5,
	COST_WRITE = 12,
};

struct usage {
	int reads, writes;
	uint32_t taken; /* the position of the next MOVE from it, or 0 */
	struct tsr_step *readers[MAX_READERS]; /* of each read, if they are that few */
};

/* The part of a kernel that gives one output, operands first. A leaf has the view to read. */
struct formula {
	int count;
	int cost; /* of its operations */
	struct term {
		struct tsr_node *node;
		const struct tsr_view *leaf;
	} terms[MAX_NODES];
};

struct recomputing {
	struct tsr_plan *plan;
	struct usage *usage; /* by array */
	uint32_t block_end; /* the position of the next jump or label */
	struct tsr_step *step;
	const struct tsr_view *output; /* of that step */
	struct formula formula;
};

static void note_access(void *context, struct tsr_step *step, const struct tsr_view *view,
			enum tsr_access access)
{
	struct usage *usage = &((struct usage *)context)[view->array->id];

	if (access == TSR_ACCESS_WRITE)
		usage->writes++;
	else if (access != TSR_ACCESS_READ || !tsr_step_is_fusible(step))
		usage->reads += MAX_READERS + 1;
	else if (usage->reads++ < MAX_READERS)
		usage->readers[usage->reads - 1] = step;
}

static bool is_plain_array(const struct recomputing *r, const struct tsr_view *view)
{
	const struct tsr_array *array = view->array;

	return array->kind == TSR_ARRAY_SCRATCH && !array->layered && !view->indices &&
	       r->usage[array->id].writes == 1;
}

static bool is_large(const struct recomputing *r, const struct tsr_view *view)
{
	return view->array->kind != TSR_ARRAY_IOTA &&
	       tsr_view_distinct(view) * 4 > tsr_view_distinct(r->output);
}

/* Where a later step can find the value of @node, without keeping anything large alive. */
static const struct tsr_view *find_leaf(const struct recomputing *r, const struct tsr_node *node)
{
	for (int i = 0; i < tsr_step_operand_count(r->step); i++) {
		const struct tsr_operand *operand = tsr_step_operand(r->step, i);
		const struct tsr_view *view = &operand->view;
		bool exact = view->type == node->type || view->type == TSR_ISA_PRED ||
			     (node->code == TSR_VOP_NARROW && node->imm == view->type);

		if (view == r->output || !operand->node || tsr_node_resolve(operand->node) != node)
			continue;
		if (i < r->step->input_count ?
			    !is_large(r, view) || view->array->kind == TSR_ARRAY_ARGUMENT :
			    exact && is_plain_array(r, view))
			return view;
	}
	return NULL;
}

static int find_term(const struct formula *formula, const struct tsr_node *node)
{
	for (int i = 0; i < formula->count; i++)
		if (formula->terms[i].node == node)
			return i;
	return -1;
}

static int cost_of(const struct tsr_node *node)
{
	if (node->code > TSR_VOP_RSQRT || node->code == TSR_VOP_POW || node->code == TSR_VOP_REM)
		return node->code == TSR_VOP_POW ? 4 * COST_FUNCTION : COST_FUNCTION;
	if (node->code == TSR_VOP_DIV || node->code >= TSR_VOP_SQRT || node->code == TSR_VOP_NARROW)
		return COST_DIVIDE;
	return node->code != TSR_VOP_CONSTANT;
}

static bool add_terms(struct recomputing *r, struct tsr_node *node, int depth)
{
	struct formula *formula = &r->formula;
	const struct tsr_view *leaf;

	node = tsr_node_resolve(node);
	if (find_term(formula, node) >= 0)
		return true;
	leaf = node->code == TSR_VOP_CONSTANT ? NULL : find_leaf(r, node);
	if (!leaf && (node->code == TSR_VOP_INPUT || node->code == TSR_VOP_REDUCE ||
		      node->code == TSR_VOP_LOOKUP || depth == MAX_NODES))
		return false;
	for (int i = 0; !leaf && i < 3 && node->args[i]; i++)
		if (!add_terms(r, node->args[i], depth + 1))
			return false;
	if (formula->count == MAX_NODES)
		return false;
	formula->terms[formula->count++] = (struct term){ node, leaf };
	formula->cost += leaf ? 0 : cost_of(node);
	return true;
}

static struct tsr_operand *find_read(const struct tsr_step *reader, const struct tsr_array *array)
{
	for (int i = 0; i < reader->input_count; i++)
		if (reader->inputs[i].view.array == array)
			return &reader->inputs[i];
	return NULL;
}

/* Lays the output over what @reader takes of it, which must be each element once. */
static bool lay_over(const struct recomputing *r, const struct tsr_step *reader,
		     struct tsr_domain *domain)
{
	const struct tsr_operand *input = find_read(reader, r->output->array);
	struct tsr_view written = *r->output;
	struct tsr_isa_dim *dims = tsr_view_edit(r->plan->module, &written);

	for (int d = 0; d < written.rank; d++)
		if (!dims[d].stride)
			dims[d].size = 1;
	for (int d = 0; d < input->view.rank; d++)
		if (!input->view.dims[d].stride && input->view.dims[d].size > 1 &&
		    reader->roles[d] != TSR_ROLE_ROW)
			return false;
	return tsr_domain_unify(domain, (const struct tsr_view *[]){ &written, &input->view }, true,
				1);
}

/* What @reader would spend, or -1 if it cannot do the work. */
static int cost_in(const struct recomputing *r, const struct tsr_step *reader)
{
	const struct formula *formula = &r->formula;
	int cost = formula->cost, leaves = 0;
	struct tsr_domain domain;

	for (int i = 0; i < formula->count; i++) {
		const struct tsr_view *leaf = formula->terms[i].leaf;
		uint32_t taken = leaf ? r->usage[leaf->array->id].taken : 0;

		/* Reading it after that would keep the MOVE's two sides from sharing memory. */
		if (taken && reader->position > taken)
			return -1;
		leaves += leaf != NULL;
		if (leaf && is_large(r, leaf) && !find_read(reader, leaf->array))
			cost += COST_READ;
	}
	if (reader->position > r->block_end ||
	    tsr_step_operand_count(reader) + leaves > TSR_STEP_MAX_OPERANDS ||
	    reader->weight + formula->count > TSR_STEP_MAX_WEIGHT || !lay_over(r, reader, &domain))
		return -1;
	return cost;
}

static bool pays(struct recomputing *r, struct tsr_operand *output)
{
	const struct usage *usage = &r->usage[output->view.array->id];
	struct tsr_node *node = tsr_node_resolve(output->node);
	int budget = COST_WRITE + usage->reads * COST_READ;

	r->output = &output->view;
	r->formula.count = r->formula.cost = 0;
	if (!is_plain_array(r, r->output) || r->output->type != node->type ||
	    tsr_view_distinct(r->output) < LEAST_ELEMENTS || usage->reads > MAX_READERS ||
	    !add_terms(r, node, 0))
		return false;
	for (int i = 0; i < usage->reads; i++) {
		int cost = cost_in(r, usage->readers[i]);

		for (int j = 0; j < i; j++)
			if (usage->readers[j] == usage->readers[i])
				return false;
		if (cost < 0)
			return false;
		budget -= cost;
	}
	return budget > 0;
}

static struct tsr_node *read_leaf(struct recomputing *r, struct tsr_step *reader,
				  const struct tsr_domain *domain, struct tsr_view view)
{
	/* tsr_domain_apply() would keep dimensions that the output repeats along. */
	struct tsr_isa_dim *dims = TSR_SCRATCH(r->plan->module, struct tsr_isa_dim, domain->rank);

	for (int i = 0; i < domain->rank; i++)
		dims[i] = (struct tsr_isa_dim){ domain->axes[i].size,
						tsr_axis_stride(&domain->axes[i], 0, &view) };
	view.rank = domain->rank;
	view.dims = dims;
	for (int i = 0; i < reader->input_count; i++)
		if (reader->inputs[i].node && tsr_view_equal(&reader->inputs[i].view, &view))
			return reader->inputs[i].node;
	note_access(r->usage, reader, &view, TSR_ACCESS_READ);
	return tsr_step_read(r->plan, reader, view);
}

static void copy_formula(struct recomputing *r, struct tsr_step *reader)
{
	const struct formula *formula = &r->formula;
	struct tsr_node *copies[MAX_NODES], *copy = NULL;
	uint8_t roles[TSR_VIEW_MAX_RANK] = { 0 };
	struct tsr_operand *input;
	struct tsr_domain domain;

	lay_over(r, reader, &domain);
	for (int i = 0; i < tsr_step_operand_count(reader); i++)
		tsr_domain_apply(r->plan->module, &domain, 1, &tsr_step_operand(reader, i)->view);
	for (int i = 0; i < domain.rank; i++)
		roles[i] = reader->roles[domain.axes[i].dim[1]];
	memcpy(reader->roles, roles, sizeof(roles));

	for (int i = 0; i < formula->count; copies[i++] = copy) {
		const struct tsr_node *node = formula->terms[i].node;

		if (formula->terms[i].leaf) {
			copy = read_leaf(r, reader, &domain, *formula->terms[i].leaf);
			continue;
		}
		copy = tsr_plan_node(r->plan, node->code, node->type, NULL, NULL, node->imm);
		for (int j = 0; j < 3 && node->args[j]; j++)
			copy->args[j] = copies[find_term(formula, tsr_node_resolve(node->args[j]))];
	}
	reader->weight += formula->count;
	input = find_read(reader, r->output->array);
	input->node->code = TSR_NODE_SAME;
	input->node->args[0] = copy;
	*input = reader->inputs[--reader->input_count];
}

/* The last outputs go first, since they tend to be made from the earlier ones. */
static void thin_outputs(struct recomputing *r, struct tsr_step *step)
{
	r->step = step;
	for (int i = step->output_count; i-- > 0 && step->output_count > 1;) {
		const struct usage *usage = &r->usage[step->outputs[i].view.array->id];

		if (!pays(r, &step->outputs[i]))
			continue;
		for (int j = 0; j < usage->reads; j++)
			copy_formula(r, usage->readers[j]);
		step->outputs[i] = step->outputs[--step->output_count];
	}
}

/* Backwards, so that a step has done with its own outputs before it takes on more work. */
void tsr_plan_recompute(struct tsr_plan *plan)
{
	struct recomputing r = {
		.plan = plan,
		.usage = TSR_SCRATCH(plan->module, struct usage, plan->array_count),
		.block_end = tsr_plan_number(plan),
	};

	tsr_for_each_step(step, plan)
		tsr_step_visit(step, note_access, r.usage);
	for (struct tsr_step *step = plan->last; step; step = step->prev) {
		if (tsr_step_ends_block(step))
			r.block_end = step->position;
		if (step->op == TSR_STEP_MOVE)
			r.usage[step->inputs[0].view.array->id].taken = step->position;
		if (tsr_step_is_fusible(step))
			thin_outputs(&r, step);
	}
}
