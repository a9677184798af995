// SPDX-License-Identifier: MIT
/* When two steps can be one, when that pays, and how it is done. */
#include "compiler/plan/merge.h"

#include <string.h>

#include "compiler/plan/domain.h"

#define MAX_REDUCTIONS 12

#define CACHED_ROW 32768 /* elements: a longer row is not worth a second pass */
#define SHORT_ROW 32 /* elements: many such rows fit in the cache, however they lie */
#define SMALL_DOMAIN 1024 /* elements: below this, the order of memory does not matter */
#define ONE_THREAD 4096 /* elements: a loop over no more gains little from a second thread */
#define WEIGHT_OF_PART 64 /* of a kernel with deposits, for each thread that can share them */

enum {
	EARLIER,
	LATER
};

struct pairing {
	struct tsr_step *steps[2];
	int anchor; /* the side that changes least */
	bool dependent; /* the later step reads what the earlier one writes */
	struct tsr_domain domain;
	uint8_t roles[TSR_VIEW_MAX_RANK];
};

static void count_read(void *context, struct tsr_step *step, const struct tsr_view *view,
		       enum tsr_access access)
{
	uint32_t *reads = context;

	if (access != TSR_ACCESS_WRITE)
		reads[view->array->id]++;
}

void tsr_merger_init(struct tsr_merger *merger, struct tsr_plan *plan)
{
	merger->plan = plan;
	merger->reads = TSR_SCRATCH(plan->module, uint32_t, plan->array_count);
	tsr_for_each_step(step, plan)
		tsr_step_visit(step, count_read, merger->reads);
}

struct tsr_step *tsr_step_current(struct tsr_step *step)
{
	while (step->merged) {
		if (step->merged->merged)
			step->merged = step->merged->merged;
		step = step->merged;
	}
	return step;
}

static const struct tsr_view *domain_of(const struct tsr_step *step)
{
	return &step->outputs[0].view;
}

static struct tsr_operand *find_output(const struct tsr_step *step, const struct tsr_array *array)
{
	for (int i = 0; i < step->output_count; i++)
		if (step->outputs[i].view.array == array)
			return &step->outputs[i];
	return NULL;
}

/* Whether the step's dimensions have roles that the other step must respect. */
static bool is_shaped(const struct tsr_step *step)
{
	return step->op == TSR_ISA_MATMUL || step->reductions;
}

static bool has_table(const struct tsr_operand *operands, int count)
{
	for (int i = 0; i < count; i++)
		if (operands[i].view.reach)
			return true;
	return false;
}

static bool looks_up(const struct tsr_step *step)
{
	return has_table(step->inputs, step->input_count);
}

static bool deposits(const struct tsr_step *step)
{
	return has_table(step->outputs, step->output_count);
}

static int64_t row_length(const struct tsr_step *step)
{
	const struct tsr_view *domain = domain_of(step);
	int64_t length = 1;

	for (int d = 0; d < domain->rank && length <= CACHED_ROW; d++)
		if (step->roles[d] == TSR_ROLE_ROW)
			length *= domain->dims[d].size > CACHED_ROW ? CACHED_ROW + 1 :
								      domain->dims[d].size;
	return length;
}

static bool has_scattered_rows(const struct tsr_step *step)
{
	return step->scattered_rows && row_length(step) > SHORT_ROW &&
	       tsr_view_count(domain_of(step)) > SMALL_DOMAIN;
}

static bool lay_over(struct pairing *p)
{
	const struct tsr_step *earlier = p->steps[EARLIER], *later = p->steps[LATER];
	const struct tsr_view *views[2] = { domain_of(earlier), domain_of(later) };

	for (int i = 0; i < later->input_count && !p->dependent; i++) {
		const struct tsr_operand *output =
			find_output(earlier, later->inputs[i].view.array);

		if (output) {
			views[EARLIER] = &output->view;
			views[LATER] = &later->inputs[i].view;
			p->dependent = true;
		}
	}
	return tsr_domain_unify(&p->domain, views, p->dependent, p->anchor);
}

/* A step is broadcast only along the other's row, where the firmware computes it just once. */
static bool assign_roles(struct pairing *p)
{
	bool shaped[2] = { is_shaped(p->steps[EARLIER]), is_shaped(p->steps[LATER]) };
	bool present[2] = { false, false }, absent[2] = { false, false };

	for (int i = 0; i < p->domain.rank; i++) {
		const int *dim = p->domain.axes[i].dim;
		int roles[2] = { TSR_ROLE_OUTER, TSR_ROLE_OUTER };

		for (int side = 0; side < 2; side++)
			if (dim[side] != TSR_NEW_DIM)
				roles[side] = p->steps[side]->roles[dim[side]];
		if (shaped[EARLIER] && shaped[LATER] && roles[EARLIER] != roles[LATER])
			return false;
		p->roles[i] = roles[shaped[LATER]];
		for (int side = 0; side < 2; side++) {
			if (p->roles[i] == TSR_ROLE_ROW)
				(dim[side] == TSR_NEW_DIM ? absent : present)[side] = true;
			else if (dim[side] == TSR_NEW_DIM)
				return false;
		}
	}
	for (int side = 0; side < 2; side++) {
		/* An epilogue does not run along k. */
		if (present[side] && (absent[side] || p->steps[!side]->op == TSR_ISA_MATMUL))
			return false;
	}
	return true;
}

static bool walks_row(const struct pairing *p, int side)
{
	for (int i = 0; i < p->domain.rank; i++)
		if (p->roles[i] == TSR_ROLE_ROW && p->domain.axes[i].dim[side] != TSR_NEW_DIM)
			return true;
	return false;
}

/* The later step may read what the earlier one writes only at the element being computed. */
static bool respects_order(const struct pairing *p)
{
	const struct tsr_step *earlier = p->steps[EARLIER], *later = p->steps[LATER];

	for (int i = 0; i < tsr_step_operand_count(later); i++) {
		const struct tsr_operand *operand = tsr_step_operand(later, i);
		const struct tsr_operand *output = find_output(earlier, operand->view.array);

		tsr_for_each_index(index, &operand->view)
			if (find_output(earlier, index->view.array))
				return false;
		if (!output)
			continue;
		if (operand->view.array->layered)
			return false;
		if (i < later->input_count &&
		    !(operand->node &&
		      tsr_domain_same_view(&p->domain, &output->view, &operand->view)))
			return false;
	}
	return true;
}

static bool shares_input(const struct pairing *p)
{
	const struct tsr_step *earlier = p->steps[EARLIER], *later = p->steps[LATER];
	int64_t count = tsr_view_count(domain_of(later));

	for (int i = 0; i < later->input_count; i++) {
		const struct tsr_view *view = &later->inputs[i].view;

		if (tsr_view_distinct(view) != count)
			continue;
		for (int j = 0; j < earlier->input_count; j++)
			if (tsr_domain_same_view(&p->domain, &earlier->inputs[j].view, view))
				return true;
	}
	return false;
}

/* Whether merging would leave the earlier step nothing to write. */
static bool feeds_only_later(const struct tsr_merger *merger, const struct pairing *p)
{
	const struct tsr_step *earlier = p->steps[EARLIER], *later = p->steps[LATER];

	for (int i = 0; i < earlier->output_count; i++) {
		const struct tsr_array *array = earlier->outputs[i].view.array;
		uint32_t reads = 0;

		for (int j = 0; j < later->input_count; j++)
			reads += later->inputs[j].view.array == array;
		if (reads != merger->reads[array->id])
			return false;
	}
	return true;
}

/* Whether the later step reads more of the earlier one's results than one for each row. */
static bool takes_whole_rows(const struct pairing *p)
{
	const struct tsr_step *earlier = p->steps[EARLIER], *later = p->steps[LATER];

	for (int i = 0; i < later->input_count; i++) {
		const struct tsr_operand *output =
			find_output(earlier, later->inputs[i].view.array);

		if (output && tsr_view_distinct(&output->view) == tsr_view_count(&output->view))
			return true;
	}
	return false;
}

/* Work that joins a step with deposits is held to as few threads as those are. */
static bool suits_deposits(const struct tsr_step *earlier, const struct tsr_step *later)
{
	size_t weight = earlier->weight + later->weight;

	if (deposits(earlier) == deposits(later))
		return earlier->parts == later->parts;
	/* A lookup costs more than its weight, and any work is much beside depositing a row. */
	if (looks_up(earlier) || looks_up(later) ||
	    (later->parts == 1 && tsr_view_distinct(domain_of(later)) >= SHORT_ROW))
		weight += WEIGHT_OF_PART;
	return tsr_view_count(domain_of(later)) <= ONE_THREAD ||
	       (int64_t)(weight / WEIGHT_OF_PART) < earlier->parts + later->parts;
}

static bool pays(const struct tsr_merger *merger, const struct pairing *p, bool downwards)
{
	const struct tsr_step *earlier = p->steps[EARLIER], *later = p->steps[LATER];

	if (!suits_deposits(earlier, later))
		return false;
	/* Beside rows of a table, a value that is the same along the row takes a whole vector. */
	if (later->reductions && looks_up(later) && !earlier->reductions &&
	    !walks_row(p, EARLIER) && row_length(later) >= SHORT_ROW / 2 &&
	    tsr_view_count(domain_of(earlier)) > SMALL_DOMAIN)
		return false;
	if (!p->dependent && tsr_view_count(domain_of(later)) > SMALL_DOMAIN && !shares_input(p))
		return false;
	/* Little is saved by this, and the later step may do better to join its own consumer. */
	if (downwards && earlier->reductions && walks_row(p, LATER) && !later->reductions &&
	    tsr_view_count(domain_of(later)) > SMALL_DOMAIN && !takes_whole_rows(p) &&
	    !shares_input(p))
		return false;
	if (earlier->reductions && walks_row(p, LATER))
		return !has_scattered_rows(earlier) && !has_scattered_rows(later) &&
		       (!p->dependent || row_length(earlier) <= CACHED_ROW);
	if (later->reductions && has_scattered_rows(later) && walks_row(p, EARLIER))
		return feeds_only_later(merger, p);
	return true;
}

static bool fit(const struct tsr_step *a, const struct tsr_step *b)
{
	if (!tsr_step_is_fusible(a) || !tsr_step_is_fusible(b))
		return false;
	if ((a->op == TSR_ISA_MATMUL || b->op == TSR_ISA_MATMUL) &&
	    ((is_shaped(a) && is_shaped(b)) || looks_up(a) || looks_up(b)))
		return false;
	if ((is_shaped(a) && deposits(b)) || (is_shaped(b) && deposits(a)))
		return false;
	return tsr_step_operand_count(a) + tsr_step_operand_count(b) <= TSR_STEP_MAX_OPERANDS &&
	       a->weight + b->weight <= TSR_STEP_MAX_WEIGHT &&
	       a->reductions + b->reductions <= MAX_REDUCTIONS;
}

static void replace_input(struct tsr_merger *merger, const struct tsr_operand *input,
			  struct tsr_node *with)
{
	input->node->code = TSR_NODE_SAME;
	input->node->args[0] = tsr_node_resolve(with);
	merger->reads[input->view.array->id]--;
}

/* Joins the later step's inputs to their producers, and drops what then has no reader. */
static void forward(struct tsr_merger *merger, struct tsr_step *earlier, struct tsr_step *later)
{
	int kept = 0;

	for (int i = 0; i < later->input_count; i++) {
		const struct tsr_operand *output =
			find_output(earlier, later->inputs[i].view.array);

		if (output)
			replace_input(merger, &later->inputs[i], output->node);
		else
			later->inputs[kept++] = later->inputs[i];
	}
	later->input_count = kept;

	kept = 0;
	for (int i = 0; i < earlier->output_count; i++)
		if (merger->reads[earlier->outputs[i].view.array->id])
			earlier->outputs[kept++] = earlier->outputs[i];
	earlier->output_count = kept;
}

static void take_input(struct tsr_merger *merger, struct tsr_step *step,
		       const struct tsr_operand *input)
{
	for (int i = 0; i < step->input_count; i++) {
		if (step->inputs[i].node && tsr_view_equal(&step->inputs[i].view, &input->view)) {
			replace_input(merger, input, step->inputs[i].node);
			return;
		}
	}
	tsr_step_add_input(merger->plan, step, input->view, input->node);
}

static void combine(struct tsr_merger *merger, const struct pairing *p, struct tsr_step *into)
{
	struct tsr_step *earlier = p->steps[EARLIER], *later = p->steps[LATER];
	const struct tsr_step *other = p->steps[!p->anchor];
	struct tsr_step *gone = into == earlier ? later : earlier, both;
	struct tsr_plan *plan = merger->plan;

	forward(merger, earlier, later);
	for (int side = 0; side < 2; side++)
		for (int i = 0; i < tsr_step_operand_count(p->steps[side]); i++)
			tsr_domain_apply(plan->module, &p->domain, side,
					 &tsr_step_operand(p->steps[side], i)->view);

	both = *p->steps[p->anchor];
	for (int i = 0; i < other->input_count; i++)
		take_input(merger, &both, &other->inputs[i]);
	for (int i = 0; i < other->output_count; i++)
		tsr_step_add_output(plan, &both, other->outputs[i].view, other->outputs[i].node);
	memcpy(both.roles, p->roles, sizeof(both.roles));
	both.weight = earlier->weight + later->weight;
	both.reductions += other->reductions;
	both.parts = both.parts ?: other->parts;
	both.scattered_rows |= other->scattered_rows;
	both.location =
		is_shaped(later) && !is_shaped(earlier) ? later->location : earlier->location;

	tsr_plan_remove(plan, gone);
	both.prev = into->prev;
	both.next = into->next;
	both.position = into->position;
	*into = both;
	gone->merged = into;
}

bool tsr_merge(struct tsr_merger *merger, struct tsr_step *earlier, struct tsr_step *later,
	       struct tsr_step *into)
{
	struct pairing p;

	if (!fit(earlier, later))
		return false;
	p = (struct pairing){ .steps = { earlier, later } };

	/* The factors of a product must stay its first inputs. */
	if (earlier->op != later->op)
		p.anchor = later->op == TSR_ISA_MATMUL;
	else
		p.anchor = tsr_step_operand_count(later) > tsr_step_operand_count(earlier);
	if (!lay_over(&p) || !assign_roles(&p) || !respects_order(&p) ||
	    !pays(merger, &p, into == later))
		return false;
	combine(merger, &p, into);
	return true;
}
