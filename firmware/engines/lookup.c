// SPDX-License-Identifier: MIT
/* A kernel's lookups: cutting a tile into rectangles in which the table is evenly spaced. */
#include "engines/lookup.h"

struct walk {
	tsr_lookup_fn *look_up;
	const struct tsr_axis *lanes; /* of the table */
	int32_t limit;
	bool repeats; /* a position holds for a whole run of those lanes */
};

struct grids {
	struct tsr_grid to;
	struct tsr_grid table;
	struct tsr_grid positions;
};

static inline void advance(struct grids *grids, int64_t lines, int64_t lanes)
{
	grids->to.at += lines * grids->to.line + lanes * grids->to.lane;
	grids->positions.at += lines * grids->positions.line + lanes * grids->positions.lane;
}

static inline void look_up_even(const struct walk *walk, struct grids *grids, int64_t lines,
				int64_t lanes)
{
	struct tsr_grid positions = { grids->positions.at, grids->positions.line,
				      walk->repeats ? 0 : grids->positions.lane };

	walk->look_up(&grids->to, &grids->table, &positions, lines, lanes, walk->limit);
}

/* Takes each line by itself, with its @runs of lanes as the lines. */
static void look_up_runs(const struct walk *walk, struct grids grids, int64_t lines, int64_t runs)
{
	int64_t run = walk->lanes->size;

	for (; lines; lines--, grids.table.at += grids.table.line, advance(&grids, 1, 0)) {
		struct grids folded = grids;

		folded.to.line = run * grids.to.lane;
		folded.table.line = walk->lanes->outer->stride;
		folded.positions.line = run * grids.positions.lane;
		look_up_even(walk, &folded, runs, run);
	}
}

static void look_up_lines(const struct walk *walk, struct grids grids, int64_t lines, int64_t lane,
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
			look_up_runs(walk, grids, lines, runs);
			run *= runs;
		} else {
			look_up_even(walk, &grids, lines, run);
		}
		lane += run;
		advance(&grids, 0, run);
	}
}

void tsr_look_up(const struct tsr_frame *frame, const struct tsr_step *step,
		 const struct tsr_tile *tile, const struct tsr_grid *positions,
		 const struct tsr_grid *value)
{
	static const uint64_t zero;
	const struct tsr_simd *simd = frame->kernel->simd;
	const struct tsr_step *source = &frame->kernel->steps[step->from[0]];
	const struct tsr_matrix *table = &frame->matrices[step->operand];
	int shift = __builtin_ctz(step->size);
	struct walk walk = { simd->lookups[shift], &table->lanes, (int32_t)step->bits, false };
	struct grids grids = { { value->at, value->line, step->size },
			       { NULL, table->lines.stride, table->lanes.stride },
			       *positions };
	const struct tsr_grid whole = grids.to;

	walk.repeats = source->kind == TSR_STEP_LOAD && source->may_repeat &&
		       table->lanes.num_outer &&
		       frame->matrices[source->operand].lanes.size >= table->lanes.size;
	/* Stale bits can look like subnormals, which are slow. */
	if (value->lane && tile->lanes < TSR_CHUNK)
		simd->moves->to_chunk[shift](&whole, &(struct tsr_grid){ (char *)&zero, 0, 0 },
					     tile->lines, 1);
	for (int64_t done = 0, run; done < tile->lines; done += run) {
		run = tile->lines - done;
		grids.table.at = frame->bases[step->operand] +
				 tsr_axis_offset(&table->lines, tile->line + done, &run);
		look_up_lines(&walk, grids, run, tile->lane, tile->lane + tile->lanes);
		advance(&grids, run, 0);
	}
	if (!value->lane)
		simd->moves->to_chunk[shift](&whole, value, tile->lines, 1);
}
