// SPDX-License-Identifier: MIT
/* Finding a routine's cells, and choosing those that it holds in registers. */
#include "engines/routine/cells.h"

#include "engines/count.h"
#include "engines/routine/action.h"

#define LARGEST_HELD (8 << 10)
#define ALL_HELD ((int64_t)TSR_ROUTINE_REGISTERS / 4)

static void reach(struct tsr_cell *cell, int64_t bytes)
{
	*(bytes < 0 ? &cell->start : &cell->end) += bytes;
}

struct tsr_cell tsr_cell_of(const struct tsr_task *task, const struct tsr_isa_view *view)
{
	const struct tsr_isa_dim *dims = tsr_task_dims(task, view);
	int64_t size = tsr_elements[view->type].size, used = size;
	struct tsr_cell cell = { view->offset * size, (view->offset + 1) * size,
				 .binding = view->binding };

	for (uint32_t i = 0; i < view->rank; i++) {
		reach(&cell, (dims[i].size - 1) * dims[i].stride * size);
		used *= dims[i].stride ? dims[i].size : 1;
	}
	for (uint32_t i = 0; i < view->num_indices; i++) {
		const struct tsr_isa_index *index = &task->indices[view->first_index + i];

		reach(&cell, index->limit * index->stride * size);
	}
	cell.used = view->num_indices ? 0 : tsr_least(used, LARGEST_HELD);
	cell.vectors = used > size;
	return cell;
}

static void add(struct tsr_cells *cells, struct tsr_cell cell, bool written, bool exposed)
{
	cell.written = written;
	cell.exposed = exposed;
	cell.used = exposed ? 0 : cell.used;
	cells->list[cells->count++] = cell;
}

void tsr_cells_add(struct tsr_cells *cells, const struct tsr_task *task, bool exposed)
{
	int64_t further[TSR_ISA_MAX_OPERANDS] = { 0 }; /* elements that a table has past its view */

	for (uint32_t i = 0; i < task->instr->num_vops; i++) {
		const struct tsr_isa_vop *vop = &task->kernel[i];

		if (vop->code == TSR_VOP_LOOKUP) {
			int64_t *most = &further[task->kernel[vop->a].imm];

			*most = tsr_most(*most, TSR_TABLE_REACH(vop->imm));
		} else if (vop->code == TSR_VOP_OUTPUT &&
			   task->kernel[vop->a].code == TSR_VOP_DEPOSIT) {
			further[task->instr->num_inputs + vop->imm] =
				TSR_TABLE_REACH(task->kernel[vop->a].imm);
		}
	}
	for (int i = 0; i < task->instr->num_inputs + task->instr->num_outputs; i++) {
		const struct tsr_isa_view *view = &task->operands[i];

		if (view->binding != TSR_ISA_IOTA) {
			struct tsr_cell cell = tsr_cell_of(task, view);

			cell.end += further[i] * tsr_elements[view->type].size;
			add(cells, cell, i >= task->instr->num_inputs, exposed);
		}
		for (uint32_t j = 0; j < view->num_indices; j++) {
			uint32_t index = task->indices[view->first_index + j].view;

			add(cells, tsr_cell_of(task, &task->views[index]), false, exposed);
		}
	}
}

static bool is_before(const struct tsr_cell *a, const struct tsr_cell *b)
{
	return a->binding != b->binding ? a->binding < b->binding : a->start < b->start;
}

/* Puts @cell in a heap of @count, at the hole @at or below it. */
static void sift(struct tsr_cell *heap, uint32_t count, uint32_t at, struct tsr_cell cell)
{
	for (uint32_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && is_before(&heap[child], &heap[child + 1]);
		if (!is_before(&cell, &heap[child]))
			break;
		heap[at] = heap[child];
	}
	heap[at] = cell;
}

static void sort(struct tsr_cell *list, uint32_t count)
{
	for (uint32_t i = count / 2; i--;)
		sift(list, count, i, list[i]);
	while (count-- > 1) {
		struct tsr_cell last = list[count];

		list[count] = list[0];
		sift(list, count, 0, last);
	}
}

static void join(struct tsr_cells *cells)
{
	uint32_t kept = 0;

	for (uint32_t i = 1; i < cells->count; i++) {
		struct tsr_cell *cell = &cells->list[kept], *next = &cells->list[i];

		if (next->binding != cell->binding || next->start >= cell->end) {
			cells->list[++kept] = *next;
			continue;
		}
		cell->end = tsr_most(cell->end, next->end);
		cell->used = tsr_most(cell->used, next->used);
		cell->vectors |= next->vectors;
		cell->written |= next->written;
		cell->exposed |= next->exposed;
	}
	cells->count = tsr_least(cells->count, kept + 1);
}

/* Holding a cell means copying all of it, which a view of a small part would not repay. */
static bool is_worth_holding(const struct tsr_cell *cell)
{
	int64_t size = cell->end - cell->start;

	return cell->used && !(cell->exposed && cell->written) && size <= LARGEST_HELD &&
	       size <= 4 * (int64_t)cell->used + TSR_WIDEST_VECTOR;
}

uint32_t tsr_cells_settle(struct tsr_cells *cells, uint32_t first)
{
	int64_t next = first;

	sort(cells->list, cells->count);
	join(cells);
	for (uint32_t i = 0; i < cells->count && next - first < ALL_HELD; i++) {
		struct tsr_cell *cell = &cells->list[i];
		int64_t size = cell->end - cell->start;
		bool scalar = !cell->vectors && size <= 8 && !(size & (size - 1));

		if (!is_worth_holding(cell))
			continue;
		/* Elements stay aligned, and a chunk that starts at the last one stays in the room. */
		cell->at = tsr_whole(next, scalar ? 8 : TSR_WIDEST_VECTOR) + cell->start % 8;
		cell->room = scalar ? 0 : tsr_whole(size, TSR_WIDEST_VECTOR) + TSR_CHUNK * 8L;
		next = cell->at + (scalar ? 8 : cell->room);
	}
	return next;
}

const struct tsr_cell *tsr_cells_find(const struct tsr_cells *cells, const struct tsr_cell *part)
{
	uint32_t low = 0, high = cells->count;

	while (high - low > 1) {
		uint32_t middle = (low + high) / 2;

		*(is_before(part, &cells->list[middle]) ? &high : &low) = middle;
	}
	return &cells->list[low];
}
