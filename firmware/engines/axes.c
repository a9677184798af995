// SPDX-License-Identifier: MIT
/* Choosing which dimensions of a LOOP are the lines of its tiles, and which are the lanes. */
#include "engines/axes.h"

#define TURNED_BYTES 128 /* of a row, which cost as much to transpose as its lanes do to combine */
#define LONG_LINE 256 /* lanes, to which short dimensions are joined */

/* The elements of @group that are at different places. */
static int64_t distinct(const struct tsr_group *group, const struct tsr_isa_dim *dims)
{
	int64_t count = 1;

	for (unsigned int i = 0; i < group->rank; i++)
		count *= dims[group->dims[i]].stride ? dims[group->dims[i]].size : 1;
	return count;
}

static bool has_row_output(const struct tsr_task *task, const struct tsr_group *row)
{
	for (int i = 0; i < task->instr->num_outputs; i++) {
		const struct tsr_isa_dim *dims =
			tsr_task_dims(task, &task->operands[task->instr->num_inputs + i]);

		if (distinct(row, dims) == 1 && tsr_group_size(row, dims) > 1)
			return true;
	}
	return false;
}

static int64_t count_reductions(const struct tsr_task *task)
{
	int64_t count = 0;

	for (uint32_t i = 0; i < task->instr->num_vops; i++)
		count += task->kernel[i].code == TSR_VOP_REDUCE;
	return count;
}

/* The operand with the most elements in memory. */
static const struct tsr_isa_view *largest(const struct tsr_task *task)
{
	struct tsr_group all = tsr_group_range(0, task->operands->rank);
	const struct tsr_isa_view *best = task->operands;
	int64_t most = 0;

	for (int i = 0; i < task->instr->num_inputs + task->instr->num_outputs; i++) {
		const struct tsr_isa_view *view = &task->operands[i];
		int64_t count = distinct(&all, tsr_task_dims(task, view));

		if (view->binding != TSR_ISA_IOTA && count > most) {
			best = view;
			most = count;
		}
	}
	return best;
}

/* Views that start near each other, such as those of a stencil, count once. */
static int64_t bytes_covered(const struct tsr_task *task)
{
	struct tsr_group all = tsr_group_range(0, task->operands->rank);
	int64_t bytes = 0;

	for (int i = 0; i < task->instr->num_inputs + task->instr->num_outputs; i++) {
		const struct tsr_isa_view *view = &task->operands[i], *other = task->operands;
		int64_t count = distinct(&all, tsr_task_dims(task, view));

		if (view->binding == TSR_ISA_IOTA)
			continue;
		while (other < view &&
		       (other->binding != view->binding || other->type != view->type ||
			tsr_magnitude(other->offset - view->offset) > count / 2))
			other++;
		if (other == view)
			bytes += tsr_least(count, INT32_MAX) * tsr_elements[view->type].size;
	}
	return bytes;
}

/* How many elements of a sorted group are adjacent in memory. */
static int64_t run_of(const struct tsr_group *group, const struct tsr_isa_dim *dims)
{
	int64_t run = 1;

	for (unsigned int i = 0; i < group->rank && dims[group->dims[i]].stride == run; i++)
		run *= dims[group->dims[i]].size;
	return run;
}

/* A table of which rows of at least @length are looked up, if there is one. */
static const struct tsr_isa_view *table_of_rows(const struct tsr_task *task, int64_t length)
{
	for (uint32_t i = 0; i < task->instr->num_vops; i++) {
		const struct tsr_isa_view *table;
		struct tsr_group all;

		if (task->kernel[i].code != TSR_VOP_LOOKUP)
			continue;
		table = &task->operands[task->kernel[task->kernel[i].a].imm];
		all = tsr_group_range(0, table->rank);
		tsr_group_sort(&all, tsr_task_dims(task, table));
		if (run_of(&all, tsr_task_dims(task, table)) >= length)
			return table;
	}
	return NULL;
}

/* Whether transposing short rows costs less than combining the lanes of each. Groups are sorted. */
static bool pays_to_turn(const struct tsr_task *task, const struct tsr_group *outer,
			 const struct tsr_group *row)
{
	int64_t length = tsr_group_size(row, tsr_task_dims(task, task->operands));
	int64_t reductions = count_reductions(task), bytes = 0;

	if (reductions < 2 || length > 4 * (int64_t)TSR_CHUNK || !outer->rank ||
	    table_of_rows(task, TSR_CHUNK) ||
	    tsr_task_dims(task, task->operands)[outer->dims[0]].size < 2 * (int64_t)TSR_CHUNK)
		return false;
	for (int i = 0; i < task->instr->num_inputs + task->instr->num_outputs; i++) {
		const struct tsr_isa_view *view = &task->operands[i];
		const struct tsr_isa_dim *dims = tsr_task_dims(task, view);

		if (view->binding != TSR_ISA_IOTA && tsr_magnitude(dims[outer->dims[0]].stride) > 1)
			bytes += distinct(row, dims) * tsr_most(tsr_elements[view->type].size, 4);
	}
	return bytes <= reductions * TURNED_BYTES;
}

static enum tsr_along choose_row(const struct tsr_task *task, const struct tsr_isa_dim *dims,
				 struct tsr_group *outer, struct tsr_group *row)
{
	int64_t rows = tsr_group_size(outer, dims), length = tsr_group_size(row, dims);

	tsr_group_sort(outer, dims);
	tsr_group_sort(row, dims);
	if (length < TSR_CHUNK)
		return rows > length ? TSR_ALONG_LINES : TSR_ALONG_LANES;
	if (pays_to_turn(task, outer, row))
		return TSR_ALONG_LINES;
	/* No operand walks a row that is computed, so memory has no say. */
	if (distinct(row, dims) == 1 && length >= rows)
		return TSR_ALONG_LANES;
	return rows >= TSR_CHUNK / 2 && run_of(outer, dims) > run_of(row, dims) ? TSR_ALONG_LINES :
										  TSR_ALONG_LANES;
}

/* How many operands would be copied piecemeal, were lanes to run along @inner and then @outer. */
static int count_awkward(const struct tsr_task *task, unsigned int inner, int outer)
{
	int count = 0;

	for (int i = 0; i < task->instr->num_inputs + task->instr->num_outputs; i++) {
		const struct tsr_isa_dim *dims = tsr_task_dims(task, &task->operands[i]);

		if (outer >= 0 && dims[inner].stride * dims[inner].size != dims[outer].stride)
			count++;
		else if (task->operands[i].binding != TSR_ISA_IOTA)
			count += dims[inner].stride != 0 && dims[inner].stride != 1;
	}
	return count;
}

/*
 * Lanes follow the last output. Where its innermost dimension is short, that is joined to the next
 * ones; unless a long dimension suits more of the operands.
 */
static void split_elementwise(const struct tsr_task *task, struct tsr_axes *axes)
{
	unsigned int count = task->instr->num_inputs + task->instr->num_outputs, best = 0;
	const struct tsr_isa_dim *dims = tsr_task_dims(task, &task->operands[count - 1]);
	struct tsr_group all;
	int least;

	axes->square = tsr_group_split(task, task->operands, count, 1, &axes->lines, &axes->lanes);
	if (!axes->lines.rank || tsr_group_size(&axes->lanes, dims) >= TSR_CHUNK)
		return;
	all = tsr_group_range(0, task->operands->rank);
	tsr_group_sort(&all, dims);
	least = count_awkward(task, all.dims[0], all.dims[axes->lanes.rank]) + 1;
	for (unsigned int i = 1; i < all.rank; i++) {
		int awkward = count_awkward(task, all.dims[i], -1);

		if (dims[all.dims[i]].size >= 2 * (int64_t)TSR_CHUNK && awkward < least) {
			least = awkward;
			best = i;
		}
	}
	if (!best) {
		axes->square = tsr_group_split(task, task->operands, count, LONG_LINE, &axes->lines,
					       &axes->lanes);
		return;
	}
	axes->lanes = (struct tsr_group){ 1, { all.dims[best] } };
	axes->lines.rank = 0;
	for (unsigned int i = 0; i < all.rank; i++) {
		if (i != best)
			axes->lines.dims[axes->lines.rank++] = all.dims[i];
	}
	axes->square = true;
}

/* Rows of a table that do not run along the lanes should run down the lines of one tile. */
static void follow_short_rows(const struct tsr_task *task, struct tsr_axes *axes)
{
	const struct tsr_isa_view *table = table_of_rows(task, 2);

	for (unsigned int i = 0; table && i < axes->lines.rank; i++) {
		uint8_t dim = axes->lines.dims[i];

		if (tsr_task_dims(task, table)[dim].stride == 1) {
			axes->lines.dims[i] = axes->lines.dims[0];
			axes->lines.dims[0] = dim;
			axes->square = true;
		}
	}
}

struct tsr_axes tsr_axes_choose(const struct tsr_task *task)
{
	unsigned int rank = task->operands->rank, row_rank = task->instr->ranks[0];
	struct tsr_group outer = tsr_group_range(0, rank - row_rank);
	struct tsr_group row = tsr_group_range(rank - row_rank, row_rank);
	struct tsr_axes axes = { .bytes = bytes_covered(task) };
	const struct tsr_isa_view *leader = table_of_rows(task, TSR_CHUNK) ?: largest(task);

	if (!count_reductions(task) && !has_row_output(task, &row)) {
		split_elementwise(task, &axes);
		follow_short_rows(task, &axes);
		return axes;
	}
	axes.row = choose_row(task, tsr_task_dims(task, leader), &outer, &row);
	axes.lines = axes.row == TSR_ALONG_LINES ? row : outer;
	axes.lanes = axes.row == TSR_ALONG_LINES ? outer : row;
	return axes;
}
