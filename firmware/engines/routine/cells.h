/* SPDX-License-Identifier: MIT */
/*
 * The memory that a routine touches, in cells: runs of bytes that are each the union of overlapping
 * views. While the routine runs, a small cell is held in registers.
 */
#ifndef TSR_ENGINES_ROUTINE_CELLS_H
#define TSR_ENGINES_ROUTINE_CELLS_H

#include "engines/table.h"

struct tsr_cell {
	int64_t start;
	int64_t end;
	uint32_t binding;
	uint32_t used; /* the most bytes that one view takes at a place that is known */
	uint32_t at; /* the register that holds it, or zero */
	uint32_t room; /* its size with the padding that vectors need; zero for a scalar */
	bool vectors; /* a view has several elements */
	bool written;
	bool exposed; /* to an engine, which looks for it in the binding */
};

struct tsr_cells {
	struct tsr_cell *list;
	uint32_t count;
};

/* The bytes that @view can reach, as a cell. */
struct tsr_cell tsr_cell_of(const struct tsr_task *task, const struct tsr_isa_view *view);

/* Lists a cell for each operand and each index of @task. */
void tsr_cells_add(struct tsr_cells *cells, const struct tsr_task *task, bool exposed);

/* Joins those that overlap, and gives out registers from @first. Returns the next free one. */
uint32_t tsr_cells_settle(struct tsr_cells *cells, uint32_t first);

/* The settled cell of which @part is a part. */
const struct tsr_cell *tsr_cells_find(const struct tsr_cells *cells, const struct tsr_cell *part);

#endif
