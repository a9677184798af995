// SPDX-License-Identifier: MIT
/*
 * Running a compiled kernel on a tile.
 *
 * A line shorter than a chunk is padded to one, in a register, and the padding is computed on. It
 * never leaves the scratch memory. Longer lines are used where they lie.
 */
#include "engines/kernel.h"
#include "engines/lookup.h"

#define CACHE_LINE 64
#define PREFETCH_AHEAD 2048 /* bytes */

static inline struct tsr_grid *values_of(const struct tsr_frame *frame)
{
	return (struct tsr_grid *)frame->memory;
}

static inline struct tsr_grid register_of(const struct tsr_frame *frame,
					  const struct tsr_step *step)
{
	ptrdiff_t size = step->size;
	bool lanes = step->varies & TSR_ALONG_LANES;
	ptrdiff_t line = (lanes ? frame->pitch : TSR_CHUNK) * size;

	return (struct tsr_grid){ frame->memory + step->offset,
				  step->varies & TSR_ALONG_LINES ? line : 0, lanes ? size : 0 };
}

struct tsr_grid *tsr_frame_register(const struct tsr_frame *frame, uint32_t index)
{
	values_of(frame)[index] = register_of(frame, &frame->kernel->steps[index]);
	return &values_of(frame)[index];
}

/* The part of @tile in which a step's value has distinct elements. */
static inline struct tsr_tile extent_of(const struct tsr_step *step, const struct tsr_tile *tile)
{
	return (struct tsr_tile){ tile->line, tile->lane,
				  step->varies & TSR_ALONG_LINES ? tile->lines : 1,
				  step->varies & TSR_ALONG_LANES ? tile->lanes : 1 };
}

static void prefetch(const struct tsr_grid *grid, const struct tsr_tile *tile)
{
	int64_t bytes = tile->lanes * grid->lane, ahead = PREFETCH_AHEAD;

	if (tile->lines > 1)
		ahead = tile->lines * grid->line;
	for (int64_t i = 0; i < tile->lines; i++) {
		uintptr_t next = (uintptr_t)grid->at + i * grid->line + ahead;

		for (int64_t j = 0; j < bytes; j += CACHE_LINE)
			/* NOLINTNEXTLINE(performance-no-int-to-ptr): it may be past the binding */
			__builtin_prefetch((const void *)(next + j));
	}
}

/* Points @value at the step's operand, if arithmetic can work on it there. */
static inline bool find_in_place(const struct tsr_frame *frame, const struct tsr_step *step,
				 const struct tsr_tile *tile, struct tsr_grid *value)
{
	const struct tsr_matrix *matrix = &frame->matrices[step->operand];

	if (matrix->lanes.stride != step->size || tile->lanes < TSR_CHUNK ||
	    !tsr_matrix_find(matrix, frame->bases[step->operand], tile, value))
		return false;
	if (frame->kernel->prefetch)
		prefetch(value, tile);
	return true;
}

/* An evenly spaced tile of an iota, in whole chunks. */
static void count(const struct tsr_frame *frame, const struct tsr_step *step,
		  const struct tsr_tile *tile, const struct tsr_grid *to, int64_t first)
{
	const struct tsr_matrix *matrix = &frame->matrices[step->operand];

	for (int64_t i = 0; i < tile->lines; i++, first += matrix->lines.stride)
		frame->kernel->simd->indexing->count(to->at + i * to->line, first,
						     matrix->lanes.stride, tile->lanes, step->size);
}

static void load(const struct tsr_frame *frame, const struct tsr_step *step,
		 const struct tsr_tile *tile, struct tsr_grid *value)
{
	static const uint64_t zero;
	const struct tsr_simd *simd = frame->kernel->simd;
	const struct tsr_matrix *matrix = &frame->matrices[step->operand];
	int64_t lines = tile->lines, lanes = tile->lanes;
	int64_t offset = tsr_axis_offset(&matrix->lines, tile->line, &lines) +
			 tsr_axis_offset(&matrix->lanes, tile->lane, &lanes);
	bool even = lines == tile->lines && lanes == tile->lanes;
	struct tsr_grid to, from = { (char *)&zero, 0, 0 };
	int shift = __builtin_ctz(step->size);

	*value = register_of(frame, step);
	to = (struct tsr_grid){ value->at, value->line, step->size };
	if (!even) {
		/* Stale bits can look like subnormals, which are slow. */
		if (tile->lanes < TSR_CHUNK)
			simd->moves->to_chunk[shift](&to, &from, tile->lines, 1);
		tsr_matrix_read(simd, matrix, frame->bases[step->operand],
				&(struct tsr_tile){ tile->line, tile->lane, tile->lines,
						    value->lane ? tile->lanes : TSR_CHUNK },
				&to);
		return;
	}
	if (matrix->iota) {
		count(frame, step, tile, &to, matrix->origin + offset);
		return;
	}
	from = (struct tsr_grid){ frame->bases[step->operand] + offset, matrix->lines.stride,
				  matrix->lanes.stride };
	if (step->may_repeat)
		value->lane = 0;
	if (step->bare && !step->copy && from.lane == value->lane) {
		value->at = frame->bases[step->operand] + offset;
		value->line = matrix->lines.stride;
	} else if (lanes < TSR_CHUNK || !value->lane) {
		simd->moves->to_chunk[shift](&to, &from, lines, lanes);
	} else if (from.lane != step->size || step->copy) {
		simd->moves->by_shift[shift](&to, &from, lines, lanes);
	} else {
		/* Copying @from whole would wait for it, and so for every store of the last tile. */
		value->at = frame->bases[step->operand] + offset;
		value->line = matrix->lines.stride;
		if (frame->kernel->prefetch)
			prefetch(value, tile);
	}
}

static void store(const struct tsr_frame *frame, const struct tsr_step *step,
		  const struct tsr_tile *tile)
{
	const struct tsr_step *source = &frame->kernel->steps[step->from[0]];
	const struct tsr_matrix *matrix = &frame->matrices[step->operand];
	const struct tsr_grid *value = &values_of(frame)[step->from[0]];
	const struct tsr_simd *simd = frame->kernel->simd;
	char *base = frame->bases[step->operand];
	struct tsr_grid to;

	if (source->kind == TSR_STEP_MAP && source->operand == step->operand &&
	    value->at != frame->memory + source->offset)
		return;
	if (tsr_matrix_find(matrix, base, tile, &to))
		tsr_simd_move(simd, matrix->type)(&to, value, tile->lines, tile->lanes);
	else
		tsr_matrix_write(simd, matrix, base, tile, value);
}

static void fill(const struct tsr_grid *value, const struct tsr_step *step)
{
	uint64_t word = step->size == 4 ? (uint32_t)step->bits * 0x100000001ull : step->bits;
	uint64_t *words = (uint64_t *)value->at;

	for (int i = 0; i < TSR_CHUNK / 2; i++)
		words[i] = word;
	for (int i = TSR_CHUNK / 2; step->size == 8 && i < TSR_CHUNK; i++)
		words[i] = word;
}

/* Each tile is reduced by itself and then joined to the rest, which keeps long sums accurate. */
static void reduce(const struct tsr_frame *frame, const struct tsr_step *step,
		   const struct tsr_tile *tile, const struct tsr_grid *total)
{
	const struct tsr_kernel *kernel = frame->kernel;
	const struct tsr_grid *from = &values_of(frame)[step->from[0]];
	struct tsr_grid part = { frame->memory + kernel->slots_offset, total->line, total->lane };
	bool along_lanes = kernel->row == TSR_ALONG_LANES;

	step->across(frame->again ? &part : total, from, from, from, tile->lines, tile->lanes);
	if (frame->again)
		step->map(total, total, &part, total, along_lanes ? tile->lines : 1,
			  along_lanes ? 1 : tile->lanes);
}

static inline void place_result(const struct tsr_frame *frame, const struct tsr_step *step,
				const struct tsr_tile *tile, struct tsr_grid *value)
{
	if (step->operand == TSR_NO_OPERAND || !find_in_place(frame, step, tile, value))
		*value = register_of(frame, step);
}

static void run_chain(const struct tsr_frame *frame, const struct tsr_step *step,
		      const struct tsr_tile *tile)
{
	const struct tsr_kernel *kernel = frame->kernel;
	const struct tsr_chain *chain = step->chain;
	int64_t bytes = tsr_most(tile->lanes, TSR_CHUNK) * step->size;
	struct tsr_grid *values = values_of(frame);

	for (const struct tsr_link *link = chain->links; link < chain->links + chain->length;
	     link++) {
		if (link->flags & TSR_LINK_STORE && link->result < TSR_SPILLED)
			place_result(frame, &kernel->steps[link->result], tile,
				     &values[link->result]);
	}
	kernel->simd->chain(chain, values, frame->memory + kernel->slots_offset - TSR_FRAME_SPILLS,
			    tile->lines, bytes);
}

void tsr_frame_run(const struct tsr_frame *frame, const struct tsr_tile *tile, uint32_t when)
{
	const struct tsr_step *step = frame->kernel->steps, *end = step + frame->kernel->num_steps;
	struct tsr_grid *values = values_of(frame), *value = values;

	for (; step < end; step++, value++) {
		struct tsr_tile part;

		if (!(step->when & when))
			continue;
		part = extent_of(step, tile);
		if (step->kind == TSR_STEP_MAP && step->chain) {
			run_chain(frame, step, &part);
			value += step->chain->steps - 1;
			step += step->chain->steps - 1;
		} else if (step->kind == TSR_STEP_MAP) {
			place_result(frame, step, &part, value);
			step->map(value, &values[step->from[0]], &values[step->from[1]],
				  &values[step->from[2]], part.lines, part.lanes);
		} else if (step->kind == TSR_STEP_LOAD) {
			load(frame, step, &part, value);
		} else if (step->kind == TSR_STEP_STORE && step->deposit) {
			tsr_deposit(frame, step, &part, &values[step->from[1]],
				    &values[step->from[0]]);
		} else if (step->kind == TSR_STEP_STORE) {
			store(frame, step, &part);
		} else if (step->kind == TSR_STEP_GIVEN) {
			*value = frame->given;
		} else {
			*value = register_of(frame, step);
			if (step->kind == TSR_STEP_REDUCE)
				reduce(frame, step, tile, value);
			else if (step->kind == TSR_STEP_LOOKUP)
				tsr_look_up(frame, step, &part, &values[step->from[0]], value);
			else
				fill(value, step);
		}
	}
}
