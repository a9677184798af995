// SPDX-License-Identifier: MIT
/* Where the windows of a gather or a scatter start. */
#include "engines/windows.h"

#include <string.h>

bool tsr_windows_init(struct tsr_windows *windows, const struct tsr_simd *simd,
		      const struct tsr_task *task, const struct tsr_isa_view *view,
		      int64_t elements)
{
	const struct tsr_isa_dim *dims = tsr_task_dims(task, view);
	struct tsr_matrix *sources =
		tsr_fw_arena_alloc(task->arena, view->num_indices * sizeof(*sources));
	unsigned int batch = task->instr->ranks[0];
	struct tsr_group none = { 0 };

	*windows = (struct tsr_windows){
		.simd = simd,
		.views = task->views,
		.indices = task->indices + view->first_index,
		.sources = sources,
		.num_indices = view->num_indices,
		.batch = tsr_group_range(0, batch),
		.window = tsr_group_range(batch, view->rank - batch),
	};
	tsr_group_sort(&windows->window, dims);
	windows->all.lines = tsr_group_size(&windows->batch, dims);
	windows->all.lanes = tsr_group_size(&windows->window, dims);
	windows->lanes = tsr_least(windows->all.lanes, elements);
	windows->lines = tsr_least(elements / windows->lanes, TSR_WINDOWS_IN_BLOCK);
	for (uint32_t i = 0; sources && i < view->num_indices; i++) {
		if (!tsr_matrix_init(&sources[i], task, &task->views[windows->indices[i].view],
				     &none, &windows->batch))
			return false;
	}
	return sources;
}

static inline void clamp_all(struct tsr_window_block *block, int64_t *values, int64_t count,
			     enum tsr_isa_type type, int64_t size, int64_t limit)
{
	for (int64_t i = 0; i < count; i++) {
		int64_t value = tsr_element_read_index((char *)block->raw + i * size, type);

		values[i] = tsr_within(value, 0, limit);
		block->outside[i] |= values[i] != value;
		block->any_outside |= values[i] != value;
	}
}

void tsr_windows_read(const struct tsr_windows *windows, char *const *bindings,
		      const struct tsr_tile *tile, struct tsr_window_block *block)
{
	struct tsr_tile part = { 0, tile->line, 1, tile->lines };

	memset(block->outside, 0, tile->lines);
	block->any_outside = false;
	for (uint32_t i = 0; i < windows->num_indices; i++) {
		const struct tsr_isa_view *view = &windows->views[windows->indices[i].view];
		int64_t size = tsr_elements[view->type].size, limit = windows->indices[i].limit;

		tsr_matrix_read(windows->simd, &windows->sources[i],
				bindings[view->binding] + view->offset * size, &part,
				&(struct tsr_grid){ (char *)block->raw, 0, size });
		if (view->type <= TSR_ISA_U32 && limit <= INT32_MAX)
			block->any_outside |= windows->simd->indexing->clamp(
				block->values[i], block->outside, (const uint32_t *)block->raw,
				tile->lines, (int32_t)limit, view->type == TSR_ISA_S32);
		else if (view->type == TSR_ISA_S64)
			clamp_all(block, block->values[i], tile->lines, TSR_ISA_S64, 8, limit);
		else
			clamp_all(block, block->values[i], tile->lines, view->type, size, limit);
	}
}

void tsr_windows_place(const struct tsr_windows *windows, const struct tsr_window_block *block,
		       const struct tsr_isa_index *indices, int64_t size, int64_t count,
		       int64_t *offsets)
{
	if (!windows->num_indices)
		memset(offsets, 0, count * sizeof(*offsets));
	for (uint32_t i = 0; i < windows->num_indices; i++) {
		/* With no room to move, an index may have any stride at all. */
		int64_t stride = indices[i].limit ? indices[i].stride * size : 0;

		windows->simd->indexing->scale(offsets, block->values[i], count, stride, i);
	}
}

bool tsr_windows_place_quickly(const struct tsr_windows *windows, char *const *bindings,
			       const struct tsr_tile *tile, int64_t size, bool may_clamp,
			       int64_t *offsets)
{
	struct tsr_tile part = { 0, tile->line, 1, tile->lines };

	if (!windows->num_indices || tile->lines % TSR_CHUNK)
		return false;
	for (uint32_t i = 0; i < windows->num_indices; i++) {
		const struct tsr_isa_index *index = &windows->indices[i];
		const struct tsr_isa_view *view = &windows->views[index->view];
		int64_t width = tsr_elements[view->type].size;
		int64_t stride = index->limit ? index->stride * size : 0;
		struct tsr_grid from;

		if (view->type > TSR_ISA_U64 || index->limit > INT32_MAX ||
		    index->limit * tsr_magnitude(stride) > INT32_MAX ||
		    !tsr_matrix_find(&windows->sources[i],
				     bindings[view->binding] + view->offset * width, &part,
				     &from) ||
		    from.lane != width)
			return false;
		if (windows->simd->indexing->place(offsets, from.at, view->type, tile->lines,
						   (int32_t)index->limit, (int32_t)stride, i) &&
		    !may_clamp)
			return false;
	}
	return true;
}

void tsr_windows_add_lines(const struct tsr_windows *windows, struct tsr_window_block *block,
			   struct tsr_matrix *matrix, const struct tsr_tile *tile, int64_t *offsets)
{
	const struct tsr_simd_indexing *indexing = windows->simd->indexing;
	int64_t *starts = (int64_t *)block->raw;

	if (tsr_axis_varies(&matrix->lines)) {
		for (int64_t i = 0, run; i < tile->lines; i += run) {
			int64_t offset;

			run = tile->lines - i;
			offset = tsr_axis_offset(&matrix->lines, tile->line + i, &run);
			indexing->count((char *)(starts + i), offset, matrix->lines.stride, run,
					sizeof(*starts));
		}
		indexing->scale(offsets, starts, tile->lines, 1, true);
	}
	matrix->lines = (struct tsr_axis){ 0 };
}
