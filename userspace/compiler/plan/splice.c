// SPDX-License-Identifier: MIT
/*
 * Reading a concatenation from its parts. A periodic stencil is a loop over several rolled copies
 * of a tensor, each put together from slices. The loop is cut where those parts meet, and each
 * piece of it reads the tensor itself, so that the copies are never made.
 */
#include <sys/param.h>

#include "compiler/plan/passes.h"

#define LEAST_ELEMENTS 8192 /* in a loop: the pieces at the edges of a smaller one cost too much */
#define LEAST_SPARED 2 /* copies: reading the tensor itself may cost one, to update it in place */
#define MAX_PARTS 4
#define MAX_PIECES 32
#define MAX_WEIGHT 8192 /* of all the pieces */

/* The steps that write an array. It is an assembly if they only copy, each to a part of its own. */
struct assembly {
	int count;
	const struct tsr_step *parts[MAX_PARTS];
	uint32_t taken; /* the position of the last MOVE from it */
};

/* Where a view lies in its array. */
struct box {
	int64_t start[TSR_VIEW_MAX_RANK], size[TSR_VIEW_MAX_RANK]; /* by the array's dimension */
	int dim[TSR_VIEW_MAX_RANK]; /* of the view that walks it, or TSR_NEW_DIM */
};

struct splicing {
	struct tsr_plan *plan;
	struct assembly *assemblies; /* by array */
	uint32_t block_start; /* the position of the last step after which an array may differ */
	int count;
	struct tsr_view *pieces[MAX_PIECES]; /* each has a view for every operand of the loop */
};

static bool find_box(const struct tsr_view *view, struct box *box)
{
	const struct tsr_view *whole = view->array->whole;
	int64_t walked = 1, offset = 0;

	if (!whole || view->indices || view->reach || view->type != whole->type)
		return false;
	for (int d = 0; d < whole->rank; d++) {
		const struct tsr_isa_dim *dim = &whole->dims[d];

		box->start[d] = dim->stride ? view->offset / dim->stride % dim->size : 0;
		box->size[d] = 1;
		box->dim[d] = TSR_NEW_DIM;
		for (int i = 0; dim->stride && i < view->rank; i++) {
			if (view->dims[i].stride == dim->stride && view->dims[i].size > 1) {
				box->size[d] = view->dims[i].size;
				box->dim[d] = i;
			}
		}
		if (box->start[d] + box->size[d] > dim->size)
			return false;
		walked *= box->size[d];
		offset += box->start[d] * dim->stride;
	}
	return walked == tsr_view_count(view) && offset == view->offset;
}

static bool is_copy(const struct tsr_step *step)
{
	return step->op == TSR_ISA_LOOP && step->input_count == 1 && step->output_count == 1 &&
	       tsr_node_resolve(step->outputs[0].node) == step->inputs[0].node &&
	       step->inputs[0].view.type == step->outputs[0].view.type;
}

static bool is_assembled(const struct splicing *s, const struct tsr_view *view)
{
	const struct assembly *assembly = &s->assemblies[view->array->id];
	struct box box;

	if (assembly->count < 2 || assembly->count > MAX_PARTS || view->array->layered ||
	    assembly->parts[0]->position <= s->block_start)
		return false;
	/* Reading a source after a MOVE from it would keep the two from sharing memory. */
	for (int i = 0; i < assembly->count; i++) {
		const struct tsr_step *part = assembly->parts[i];

		if (s->assemblies[part->inputs[0].view.array->id].taken > part->position)
			return false;
	}
	return find_box(view, &box);
}

static void note_write(void *context, struct tsr_step *step, const struct tsr_view *view,
		       enum tsr_access access)
{
	struct assembly *assembly = &((struct splicing *)context)->assemblies[view->array->id];
	struct box box;

	if (step->op == TSR_STEP_MOVE && access != TSR_ACCESS_WRITE)
		assembly->taken = step->position;
	if (access != TSR_ACCESS_WRITE)
		return;
	if (assembly->count < MAX_PARTS && is_copy(step) && find_box(view, &box))
		assembly->parts[assembly->count++] = step;
	else
		assembly->count = MAX_PARTS + 1;
}

/* @views, where number @index lies in what @part writes, and now reads its source. Or NULL. */
static struct tsr_view *restrict_to(struct splicing *s, const struct tsr_view *views, int count,
				    int index, const struct tsr_step *part)
{
	struct tsr_module *module = s->plan->module;
	struct tsr_view *piece = TSR_SCRATCH(module, struct tsr_view, count);
	struct tsr_view source = part->inputs[0].view;
	int rank = views[index].array->whole->rank, from[TSR_VIEW_MAX_RANK];
	int64_t sizes[TSR_VIEW_MAX_RANK];
	struct box read, written;

	if (!find_box(&views[index], &read) || !find_box(&part->outputs[0].view, &written))
		return NULL;
	for (int i = 0; i < count; i++)
		piece[i] = views[i];
	for (int d = 0; d < views[index].rank; d++)
		from[d] = TSR_NEW_DIM;
	for (int d = 0; d < rank; d++) {
		int64_t first = MAX(read.start[d], written.start[d]);
		int64_t size =
			MIN(read.start[d] + read.size[d], written.start[d] + written.size[d]) -
			first;

		if (size <= 0)
			return NULL;
		if (written.dim[d] != TSR_NEW_DIM)
			source = tsr_view_slice(module, source, written.dim[d],
						first - written.start[d], size, 1);
		if (read.dim[d] == TSR_NEW_DIM)
			continue;
		from[read.dim[d]] = written.dim[d];
		for (int i = 0; i < count; i++)
			piece[i] = tsr_view_slice(module, piece[i], read.dim[d],
						  first - read.start[d], size, 1);
	}
	tsr_view_sizes(&piece[index], sizes);
	piece[index] = tsr_view_arrange(module, source, piece[index].rank, from, sizes);
	return piece;
}

/* Lists the pieces of @views, whose inputs before @index are settled. False if they are too many. */
static bool cut(struct splicing *s, const struct tsr_step *step, struct tsr_view *views, int index,
		int depth)
{
	const struct assembly *assembly;

	while (index < step->input_count && !is_assembled(s, &views[index]))
		index++;
	if (depth > 2 * TSR_STEP_MAX_OPERANDS || s->count == MAX_PIECES ||
	    s->count * step->weight > MAX_WEIGHT)
		return false;
	if (index == step->input_count) {
		s->pieces[s->count++] = views;
		return true;
	}
	assembly = &s->assemblies[views[index].array->id];
	for (int i = 0; i < assembly->count; i++) {
		struct tsr_view *piece = restrict_to(s, views, tsr_step_operand_count(step), index,
						     assembly->parts[i]);

		if (piece && !cut(s, step, piece, index, depth + 1))
			return false;
	}
	return true;
}

/* Each node of the old kernel points to its latest copy, which is marked with the piece's @number. */
static struct tsr_node *copy_node(struct tsr_plan *plan, struct tsr_node *node, int number)
{
	struct tsr_node *copy;

	node = tsr_node_resolve(node);
	if (node->copy && node->copy->number == number)
		return node->copy;
	copy = tsr_plan_node(plan, node->code, node->type, NULL, NULL, node->imm);
	for (int i = 0; i < 3 && node->args[i]; i++)
		copy->args[i] = copy_node(plan, node->args[i], number);
	copy->number = number;
	node->copy = copy;
	return copy;
}

static void replace_with_pieces(struct splicing *s, struct tsr_step *step)
{
	for (int i = 0; i < s->count; i++) {
		struct tsr_step *piece = tsr_step_create(s->plan, TSR_ISA_LOOP);

		for (int j = 0; j < tsr_step_operand_count(step); j++)
			(j < step->input_count ? tsr_step_add_input : tsr_step_add_output)(
				s->plan, piece, s->pieces[i][j],
				copy_node(s->plan, tsr_step_operand(step, j)->node, i));
		piece->weight = step->weight;
		piece->location = step->location;
		tsr_plan_insert(s->plan, piece, step);
	}
	tsr_plan_remove(s->plan, step);
}

static bool splice(struct splicing *s, struct tsr_step *step)
{
	int count = tsr_step_operand_count(step), spared = 0;
	int64_t covered = 0;
	struct tsr_view *views;

	if (step->op != TSR_ISA_LOOP || step->reductions ||
	    tsr_view_count(&step->outputs[0].view) < LEAST_ELEMENTS)
		return false;
	for (int i = 0; i < step->input_count; i++)
		spared += is_assembled(s, &step->inputs[i].view);
	if (spared < LEAST_SPARED)
		return false;
	views = TSR_SCRATCH(s->plan->module, struct tsr_view, count);
	for (int i = 0; i < count; i++)
		views[i] = tsr_step_operand(step, i)->view;
	s->count = 0;
	if (!cut(s, step, views, 0, 0))
		return false;
	for (int i = 0; i < s->count; i++)
		covered += tsr_view_count(&s->pieces[i][0]);
	if (covered != tsr_view_count(&views[0]))
		return false;
	replace_with_pieces(s, step);
	return true;
}

void tsr_plan_splice(struct tsr_plan *plan)
{
	struct splicing s = {
		.plan = plan,
		.assemblies = TSR_SCRATCH(plan->module, struct assembly, plan->array_count),
	};
	bool spliced = false;

	tsr_plan_number(plan);
	tsr_for_each_step(step, plan) {
		if (tsr_step_ends_block(step))
			s.block_start = step->position;
		spliced |= splice(&s, step);
		tsr_step_visit(step, note_write, &s);
	}
	if (spliced)
		tsr_plan_sweep(plan);
}
