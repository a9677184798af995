// SPDX-License-Identifier: MIT
/* A kernel's lookups and deposits: cutting a tile where the table is not evenly spaced. */
#include "engines/lookup.h"

struct walk {
	tsr_table_fn *access;
	const struct tsr_axis *lanes; /* of the table */
	struct tsr_reach reach;
	bool repeats; /* a position holds for a whole run of those lanes */
};

struct grids {
	struct tsr_grid values;
	struct tsr_grid table;
	struct tsr_grid positions;
};

static inline void advance(struct grids *grids, int64_t lines, int64_t lanes)
{
	grids->values.at += lines * grids->values.line + lanes * grids->values.lane;
	grids->positions.at += lines * grids->positions.line + lanes * grids->positions.lane;
}

static inline void walk_even(const struct walk *walk, struct grids *grids, int64_t lines,
			     int64_t lanes)
{
	struct tsr_grid positions = { grids->positions.at, grids->positions.line,
				      walk->repeats ? 0 : grids->positions.lane };

	walk->access(&grids->values, &grids->table, &positions, lines, lanes, walk->reach);
}

/* Takes each line by itself, with its @runs of lanes as the lines. */
static void walk_runs(const struct walk *walk, struct grids grids, int64_t lines, int64_t runs)
{
	int64_t run = walk->lanes->size;

	for (; lines; lines--, grids.table.at += grids.table.line, advance(&grids, 1, 0)) {
		struct grids folded = grids;

		folded.values.line = run * grids.values.lane;
		folded.table.line = walk->lanes->outer->stride;
		folded.positions.line = run * grids.positions.lane;
		walk_even(walk, &folded, runs, run);
	}
}

static void walk_lines(const struct walk *walk, struct grids grids, int64_t lines, int64_t lane,
		       int64_t end)
{
	const struct tsr_axis *axis = walk->lanes;
	char *start = grids.table.at;

	while (lane < end) {
		int64_t run = end - lane, runs = 1;

		grids.table.at = start + tsr_axis_offset(axis, lane, &run);
		if (axis->num_outer && run == axis->size && end - lane > lines * run)
			runs = tsr_axis_whole_runs(axis, lane, end - lane);
		if (runs > lines) {
			walk_runs(walk, grids, lines, runs);
			run *= runs;
		} else {
			walk_even(walk, &grids, lines, run);
		}
		lane += run;
		advance(&grids, 0, run);
	}
}

static inline struct tsr_reach reach_of(const struct tsr_step *step)
{
	return (struct tsr_reach){ TSR_TABLE_LIMIT(step->bits), TSR_TABLE_STRIDE(step->bits) };
}

static void walk_uneven(const struct tsr_frame *frame, const struct tsr_step *step,
			tsr_table_fn *access, const struct tsr_tile *tile, struct grids grids)
{
	const struct tsr_step *source = &frame->kernel->steps[step->from[1]];
	const struct tsr_matrix *table = &frame->matrices[step->operand];
	struct walk walk = { .access = access, .lanes = &table->lanes, .reach = reach_of(step) };

	walk.repeats = table->lanes.num_outer && source->kind == TSR_STEP_LOAD &&
		       source->may_repeat &&
		       frame->matrices[source->operand].lanes.size >= table->lanes.size;
	grids.table.line = table->lines.stride;
	grids.table.lane = table->lanes.stride;
	for (int64_t done = 0, run; done < tile->lines; done += run) {
		run = tile->lines - done;
		grids.table.at = frame->bases[step->operand] +
				 tsr_axis_offset(&table->lines, tile->line + done, &run);
		walk_lines(&walk, grids, run, tile->lane, tile->lane + tile->lanes);
		advance(&grids, run, 0);
	}
}

static inline void walk_tile(const struct tsr_frame *frame, const struct tsr_step *step,
			     tsr_table_fn *access, const struct tsr_tile *tile,
			     const struct tsr_grid *values, const struct tsr_grid *positions)
{
	struct tsr_grid table;

	if (tsr_matrix_find(&frame->matrices[step->operand], frame->bases[step->operand], tile,
			    &table))
		access(values, &table, positions, tile->lines, tile->lanes, reach_of(step));
	else
		walk_uneven(frame, step, access, tile,
			    (struct grids){ .values = *values, .positions = *positions });
}

void tsr_look_up(const struct tsr_frame *frame, const struct tsr_step *step,
		 const struct tsr_tile *tile, const struct tsr_grid *positions,
		 const struct tsr_grid *value)
{
	static const uint64_t zero;
	const struct tsr_simd *simd = frame->kernel->simd;
	const struct tsr_grid to = { value->at, value->line, step->size };
	int shift = __builtin_ctz(step->size);

	/* Stale bits can look like subnormals, which are slow. */
	if (value->lane && tile->lanes < TSR_CHUNK)
		simd->moves->to_chunk[shift](&to, &(struct tsr_grid){ (char *)&zero, 0, 0 },
					     tile->lines, 1);
	walk_tile(frame, step, simd->lookups[shift], tile, &to, positions);
	if (!value->lane)
		simd->moves->to_chunk[shift](&to, value, tile->lines, 1);
}

void tsr_deposit(const struct tsr_frame *frame, const struct tsr_step *step,
		 const struct tsr_tile *tile, const struct tsr_grid *positions,
		 const struct tsr_grid *value)
{
	walk_tile(frame, step, step->deposit, tile, value, positions);
}
