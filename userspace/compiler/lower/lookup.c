// SPDX-License-Identifier: MIT
/*
 * Indexing by data in a LOOP. Ordinary steps make one position of all the coordinates, and so fuse
 * with whatever computes those.
 */
#include "compiler/lower/lookup.h"

#define LONGEST_ROW 256 /* elements: a GATHER copies longer runs of memory */

int64_t tsr_windows_reach(const struct tsr_view *windows)
{
	int64_t reach = 0;

	tsr_for_each_index(index, windows) {
		if (index->stride < 0)
			return -1;
		reach += index->limit * index->stride;
	}
	return reach <= INT32_MAX ? reach : -1;
}

static bool in_window(const struct tsr_view *windows, int dim)
{
	tsr_for_each_index(index, windows)
		if (index->view.dims[dim].stride)
			return false;
	return true;
}

static int64_t count_windows(const struct tsr_view *windows)
{
	int64_t count = 1;

	for (int d = 0; d < windows->rank; d++)
		count *= in_window(windows, d) ? 1 : windows->dims[d].size;
	return count;
}

/* How many elements of a window are adjacent in memory. */
static int64_t row_length(const struct tsr_view *windows)
{
	int order[TSR_VIEW_MAX_RANK] = { 0 };
	int64_t length = 1;

	tsr_view_order(windows, order);
	for (int i = windows->rank; i-- > 0;)
		if (windows->dims[order[i]].stride == length && in_window(windows, order[i]))
			length *= windows->dims[order[i]].size;
	return length;
}

bool tsr_lookup_suits(const struct tsr_view *windows)
{
	return tsr_windows_reach(windows) >= 0 &&
	       (row_length(windows) <= LONGEST_ROW || count_windows(windows) == 1);
}

static struct tsr_node *clamped(struct tsr_plan *plan, struct tsr_node *node, int64_t limit)
{
	if (node->type == TSR_ISA_S32 || node->type == TSR_ISA_S64)
		node = tsr_scalar_with(plan, TSR_VOP_MAX, node, 0);
	return tsr_scalar_with(plan, TSR_VOP_MIN, node, limit);
}

static struct tsr_node *is_within(struct tsr_plan *plan, struct tsr_node *node, int64_t limit)
{
	bool wide = tsr_isa_type_table[node->type].size == 8;

	return tsr_scalar_with(plan, TSR_VOP_LE,
			       tsr_scalar_convert(plan, node, wide ? TSR_U64 : TSR_U32), limit);
}

/*
 * Adds @index to @position, which has no array at first. Unless it @clamps, an index that is outside
 * makes the position negative, whatever is added afterwards.
 */
static struct tsr_view add_to_position(struct tsr_lowering *l, struct tsr_view position,
				       const struct tsr_index *index, bool clamps)
{
	struct tsr_view views[2] = { index->view, position }, output;
	struct tsr_node *nodes[2], *sum;
	struct tsr_plan *plan = l->plan;
	struct tsr_step *step =
		tsr_lower_start_loop(l, position.array ? 2 : 1, views, nodes, TSR_ISA_S32, &output);

	sum = clamps ? clamped(plan, nodes[0], index->limit) : nodes[0];
	sum = tsr_scalar_convert(plan, sum, TSR_S32);
	if (index->stride != 1)
		sum = tsr_scalar_with(plan, TSR_VOP_MUL, sum, index->stride);
	if (position.array)
		sum = tsr_scalar_binary(plan, TSR_VOP_ADD, sum, nodes[1]);
	if (!clamps) {
		sum = tsr_plan_node(plan, TSR_VOP_SELECT, TSR_ISA_S32,
				    is_within(plan, nodes[0], index->limit), sum, 0);
		sum->args[2] = tsr_plan_constant(plan, TSR_ISA_S32, (uint32_t)INT32_MIN);
	}
	tsr_step_add_output(plan, step, output, sum);
	return tsr_lower_spread(l, output, &index->view);
}

/* The least stride, if it divides the others. */
static int64_t common_stride(const struct tsr_view *windows)
{
	int64_t least = TSR_TABLE_MAX_STRIDE;

	tsr_for_each_index(index, windows)
		if (index->stride && index->stride < least)
			least = index->stride;
	tsr_for_each_index(index, windows)
		if (index->stride % least)
			return 1;
	return least;
}

/* The kernel minds the limit by itself, so an index that is the whole position is used as it is. */
struct tsr_positions tsr_lower_positions(struct tsr_lowering *l, const struct tsr_view *windows,
					 bool clamps)
{
	struct tsr_positions positions = { .stride = common_stride(windows) };
	const struct tsr_index *first = windows->indices;

	positions.limit = tsr_windows_reach(windows) / positions.stride;
	if (!first->next && first->stride == positions.stride &&
	    tsr_isa_type_table[first->view.type].vector == TSR_ISA_S32) {
		positions.view = first->view;
		return positions;
	}
	tsr_for_each_index(index, windows) {
		struct tsr_index scaled = *index;

		scaled.stride /= positions.stride;
		if (!clamps || (index->limit && index->stride))
			positions.view = add_to_position(l, positions.view, &scaled, clamps);
	}
	return positions;
}

/*
 * Vectors run along the windows if those are rows of the table, or if there are few of them.
 * Otherwise they run along the positions, in the order that those have.
 */
static struct tsr_view make_result(struct tsr_lowering *l, const struct tsr_view *windows,
				   const struct tsr_view *position)
{
	bool rows = row_length(windows) >= TSR_NARROW || tsr_view_distinct(position) < TSR_NARROW;
	int by_position[TSR_VIEW_MAX_RANK], by_table[TSR_VIEW_MAX_RANK];
	int order[TSR_VIEW_MAX_RANK], count = 0;
	int64_t sizes[TSR_VIEW_MAX_RANK];

	tsr_view_order(position, by_position);
	tsr_view_order(windows, by_table);
	for (int inner = 0; inner < 2; inner++) {
		bool window = inner == rows;

		for (int i = 0; i < windows->rank; i++) {
			int d = window ? by_table[i] : by_position[i];

			/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): some index moves */
			if (!position->dims[d].stride == window)
				order[count++] = d;
		}
	}
	tsr_view_sizes(windows, sizes);
	return tsr_plan_tensor(l->plan, windows->type, windows->rank, sizes, order);
}

struct tsr_view tsr_lower_lookup(struct tsr_lowering *l, struct tsr_view windows,
				 const struct tsr_index *shifts)
{
	struct tsr_view table = windows, result;
	struct tsr_positions positions;
	struct tsr_node *node;
	struct tsr_step *step;

	table.indices = shifts;
	table.reach = tsr_windows_reach(&windows);
	if (!table.reach)
		return table;
	if (count_windows(&windows) == 1) {
		tsr_for_each_index(index, &windows)
			tsr_view_add_index(l->module, &table,
					   tsr_view_splat(l->module, index->view, 0, NULL),
					   index->limit, index->stride);
		table.reach = 0;
		return table;
	}
	positions = tsr_lower_positions(l, &windows, true);
	result = make_result(l, &windows, &positions.view);
	step = tsr_plan_add(l->plan, TSR_ISA_LOOP);
	node = tsr_step_read(l->plan, step, table);
	node = tsr_plan_node(l->plan, TSR_VOP_LOOKUP, node->type, node,
			     tsr_step_read(l->plan, step, positions.view),
			     TSR_TABLE(positions.limit, positions.stride, 0));
	tsr_step_add_output(l->plan, step, result, node);
	return result;
}
