// SPDX-License-Identifier: MIT
/* A view seen as a matrix: grouping its dimensions, and copying tiles of it. */
#include "engines/matrix.h"

#include <string.h>

struct tsr_group tsr_group_range(unsigned int first, unsigned int count)
{
	struct tsr_group group = { .rank = count };

	for (unsigned int i = 0; i < count; i++)
		group.dims[i] = first + count - 1 - i;
	return group;
}

struct tsr_group tsr_group_join(struct tsr_group inner, const struct tsr_group *outer)
{
	for (unsigned int i = 0; i < outer->rank; i++)
		inner.dims[inner.rank++] = outer->dims[i];
	return inner;
}

/* A broadcast dimension says nothing of the order in memory, and goes last. */
static uint64_t sort_key(const struct tsr_isa_dim *dim)
{
	return (uint64_t)tsr_magnitude(dim->stride) - 1;
}

void tsr_group_sort(struct tsr_group *group, const struct tsr_isa_dim *dims)
{
	unsigned int kept = 0;

	for (unsigned int i = 0; i < group->rank; i++) {
		uint8_t dim = group->dims[i];
		unsigned int at = kept;

		if (dims[dim].size == 1)
			continue;
		for (; at && sort_key(&dims[group->dims[at - 1]]) > sort_key(&dims[dim]); at--)
			group->dims[at] = group->dims[at - 1];
		group->dims[at] = dim;
		kept++;
	}
	group->rank = kept;
}

int64_t tsr_group_size(const struct tsr_group *group, const struct tsr_isa_dim *dims)
{
	int64_t size = 1;

	for (unsigned int i = 0; i < group->rank; i++)
		size *= dims[group->dims[i]].size;
	return size;
}

static bool all_merge(const struct tsr_task *task, const struct tsr_isa_view *views,
		      unsigned int count, unsigned int inner, unsigned int outer)
{
	for (unsigned int i = 0; i < count; i++) {
		const struct tsr_isa_dim *dims = tsr_task_dims(task, &views[i]);

		if (dims[inner].stride * dims[inner].size != dims[outer].stride)
			return false;
	}
	return true;
}

/* If @view is contiguous along one of @lines and not along @lane, makes that the innermost. */
static bool follow_transpose(const struct tsr_task *task, const struct tsr_isa_view *view,
			     unsigned int lane, struct tsr_group *lines)
{
	const struct tsr_isa_dim *dims = tsr_task_dims(task, view);

	if (view->binding == TSR_ISA_IOTA || tsr_magnitude(dims[lane].stride) <= 1)
		return false;
	for (unsigned int i = 0; i < lines->rank; i++) {
		uint8_t dim = lines->dims[i];

		if (dims[dim].stride == 1) {
			memmove(lines->dims + 1, lines->dims, i);
			lines->dims[0] = dim;
			return true;
		}
	}
	return false;
}

bool tsr_group_split(const struct tsr_task *task, const struct tsr_isa_view *views,
		     unsigned int count, int64_t least_lanes, struct tsr_group *lines,
		     struct tsr_group *lanes)
{
	const struct tsr_isa_dim *dims = tsr_task_dims(task, &views[count - 1]);
	struct tsr_group all = tsr_group_range(0, views->rank);
	unsigned int taken = 0;

	tsr_group_sort(&all, dims);
	for (int64_t size = 1; taken < all.rank; size *= dims[all.dims[taken++]].size) {
		if (taken && size >= least_lanes &&
		    !all_merge(task, views, count, all.dims[taken - 1], all.dims[taken]))
			break;
	}
	*lanes = all;
	lanes->rank = taken;
	lines->rank = all.rank - taken;
	memcpy(lines->dims, all.dims + taken, lines->rank);
	for (unsigned int i = 0; i < count && taken; i++) {
		if (follow_transpose(task, &views[i], all.dims[0], lines))
			return true;
	}
	return false;
}

bool tsr_axis_init(struct tsr_axis *axis, struct tsr_fw_arena *arena,
		   const struct tsr_isa_dim *dims, const struct tsr_group *group, int64_t unit)
{
	struct tsr_isa_dim merged[TSR_ISA_MAX_RANK] = { { 1, 0 } }, *last = merged, *outer = NULL;

	for (unsigned int i = 0; i < group->rank; i++) {
		const struct tsr_isa_dim *dim = &dims[group->dims[i]];

		if (dim->size == 1)
			continue;
		if (last->size == 1)
			*last = (struct tsr_isa_dim){ dim->size, dim->stride * unit };
		else if (last->size * last->stride == dim->stride * unit)
			last->size *= dim->size;
		else
			*++last = (struct tsr_isa_dim){ dim->size, dim->stride * unit };
	}
	if (last != merged) {
		outer = tsr_fw_arena_alloc(arena, (last - merged) * sizeof(*outer));
		if (!outer)
			return false;
		memcpy(outer, merged + 1, (last - merged) * sizeof(*outer));
	}
	*axis = (struct tsr_axis){ merged->size, merged->stride, outer, last - merged };
	return true;
}

bool tsr_matrix_init_dims(struct tsr_matrix *matrix, struct tsr_fw_arena *arena,
			  const struct tsr_isa_view *view, const struct tsr_isa_dim *dims,
			  const struct tsr_group *lines, const struct tsr_group *lanes)
{
	bool iota = view->binding == TSR_ISA_IOTA;
	int64_t unit = iota ? 1 : tsr_elements[view->type].size;

	*matrix = (struct tsr_matrix){ .origin = view->offset, .type = view->type, .iota = iota };
	return tsr_axis_init(&matrix->lines, arena, dims, lines, unit) &&
	       tsr_axis_init(&matrix->lanes, arena, dims, lanes, unit);
}

bool tsr_matrix_init(struct tsr_matrix *matrix, const struct tsr_task *task,
		     const struct tsr_isa_view *view, const struct tsr_group *lines,
		     const struct tsr_group *lanes)
{
	return tsr_matrix_init_dims(matrix, task->arena, view, tsr_task_dims(task, view), lines,
				    lanes);
}

struct tsr_matrix *tsr_matrices(const struct tsr_task *task, const struct tsr_isa_view *views,
				unsigned int count, const struct tsr_group *lines,
				const struct tsr_group *lanes)
{
	struct tsr_matrix *matrices = tsr_fw_arena_alloc(task->arena, count * sizeof(*matrices));

	for (unsigned int i = 0; matrices && i < count; i++) {
		if (!tsr_matrix_init(&matrices[i], task, &views[i], lines, lanes))
			return NULL;
	}
	return matrices;
}

struct transfer {
	const struct tsr_matrix *matrix;
	char *base;
	tsr_move_fn *move;
	bool write;
	const struct tsr_simd *simd;
};

static void count_into(const struct tsr_simd *simd, const struct tsr_grid *to, size_t size,
		       int64_t first, int64_t line_step, int64_t lane_step, int64_t lines,
		       int64_t lanes)
{
	int64_t whole = to->lane == (ptrdiff_t)size ? lanes & -TSR_CHUNK : 0;

	for (int64_t i = 0; i < lines; i++) {
		char *at = to->at + i * to->line;
		int64_t value = first + i * line_step;

		if (whole)
			simd->indexing->count(at, value, lane_step, whole, (int)size);
		value += whole * lane_step;
		for (int64_t j = whole; j < lanes; j++, value += lane_step) {
			if (size == sizeof(uint32_t))
				*(uint32_t *)(at + j * to->lane) = value;
			else
				*(uint64_t *)(at + j * to->lane) = value;
		}
	}
}

/* Copies a rectangle that is evenly spaced on both sides. */
static inline void transfer_even(const struct transfer *transfer, const struct tsr_grid *grid,
				 int64_t offset, int64_t line_stride, int64_t lines, int64_t lanes)
{
	const struct tsr_matrix *matrix = transfer->matrix;
	struct tsr_grid memory = { NULL, line_stride, matrix->lanes.stride };

	if (matrix->iota) {
		count_into(transfer->simd, grid, tsr_elements[matrix->type].size,
			   matrix->origin + offset, memory.line, memory.lane, lines, lanes);
		return;
	}
	memory.at = transfer->base + offset;
	if (transfer->write)
		transfer->move(&memory, grid, lines, lanes);
	else
		transfer->move(grid, &memory, lines, lanes);
}

/* Copies @lines evenly spaced lines. Where runs of lanes outnumber them, runs stand for lines. */
static void transfer_lines(const struct transfer *transfer, struct tsr_grid grid, int64_t offset,
			   int64_t lines, int64_t lane, int64_t end)
{
	const struct tsr_axis *axis = &transfer->matrix->lanes;
	int64_t stride = transfer->matrix->lines.stride;

	while (lane < end) {
		int64_t run = end - lane, runs = 1;
		int64_t start = offset + tsr_axis_offset(axis, lane, &run);

		if (axis->num_outer && run == axis->size && end - lane > lines * run)
			runs = tsr_axis_whole_runs(axis, lane, end - lane);
		if (runs > lines) {
			for (int64_t i = 0; i < lines; i++) {
				struct tsr_grid folded = { grid.at + i * grid.line, run * grid.lane,
							   grid.lane };

				transfer_even(transfer, &folded, start + i * stride,
					      axis->outer->stride, runs, run);
			}
			run *= runs;
		} else {
			transfer_even(transfer, &grid, start, stride, lines, run);
		}
		lane += run;
		grid.at += run * grid.lane;
	}
}

static void transfer_tile(const struct transfer *transfer, const struct tsr_tile *tile,
			  struct tsr_grid grid)
{
	for (int64_t done = 0, run; done < tile->lines; done += run) {
		int64_t offset;

		run = tile->lines - done;
		offset = tsr_axis_offset(&transfer->matrix->lines, tile->line + done, &run);
		transfer_lines(transfer, grid, offset, run, tile->lane, tile->lane + tile->lanes);
		grid.at += run * grid.line;
	}
}

void tsr_matrix_read(const struct tsr_simd *simd, const struct tsr_matrix *matrix, char *base,
		     const struct tsr_tile *tile, const struct tsr_grid *to)
{
	struct transfer transfer = { matrix, base, tsr_simd_move(simd, matrix->type), false, simd };

	transfer_tile(&transfer, tile, *to);
}

void tsr_matrix_write(const struct tsr_simd *simd, const struct tsr_matrix *matrix, char *base,
		      const struct tsr_tile *tile, const struct tsr_grid *from)
{
	struct transfer transfer = { matrix, base, tsr_simd_move(simd, matrix->type), true, simd };

	transfer_tile(&transfer, tile, *from);
}
