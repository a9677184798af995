/* SPDX-License-Identifier: MIT */
/*
 * A view seen as a matrix. Its dimensions are put in two groups, each numbered as if flattened, so
 * that an engine works on lines and lanes whatever the rank and the strides.
 */
#ifndef TSR_ENGINES_MATRIX_H
#define TSR_ENGINES_MATRIX_H

#include "engines/count.h"
#include "engines/simd.h"
#include "engines/table.h"

/* Some of a view's dimensions, by number, innermost first. */
struct tsr_group {
	uint8_t rank;
	uint8_t dims[TSR_ISA_MAX_RANK];
};

/* A group in one view, merged where the strides allow. They count bytes, or an iota's values. */
struct tsr_axis {
	int64_t size; /* of the innermost dimension */
	int64_t stride;
	const struct tsr_isa_dim *outer; /* innermost first */
	uint32_t num_outer;
};

struct tsr_matrix {
	struct tsr_axis lines;
	struct tsr_axis lanes;
	int64_t origin; /* an iota's first value */
	uint8_t type;
	bool iota;
};

/* A rectangle in a matrix. */
struct tsr_tile {
	int64_t line;
	int64_t lane;
	int64_t lines;
	int64_t lanes;
};

/* The @count dimensions from @first, in row-major order. */
struct tsr_group tsr_group_range(unsigned int first, unsigned int count);
/* Appends @outer to @inner. */
struct tsr_group tsr_group_join(struct tsr_group inner, const struct tsr_group *outer);
/* Puts small strides of @dims first, and drops the dimensions of size one. */
void tsr_group_sort(struct tsr_group *group, const struct tsr_isa_dim *dims);
int64_t tsr_group_size(const struct tsr_group *group, const struct tsr_isa_dim *dims);

/*
 * Chooses the groups for work on each element of the @count @views, the last of which leads. Lanes
 * take in more dimensions until there are @least_lanes, even if some view cannot merge them.
 * Returns whether a view is contiguous along lines instead, so that tiles should be square.
 */
bool tsr_group_split(const struct tsr_task *task, const struct tsr_isa_view *views,
		     unsigned int count, int64_t least_lanes, struct tsr_group *lines,
		     struct tsr_group *lanes);

/* Strides are multiplied by @unit. These are false if the arena is out of memory. */
bool tsr_axis_init(struct tsr_axis *axis, struct tsr_fw_arena *arena,
		   const struct tsr_isa_dim *dims, const struct tsr_group *group, int64_t unit);
bool tsr_matrix_init(struct tsr_matrix *matrix, const struct tsr_task *task,
		     const struct tsr_isa_view *view, const struct tsr_group *lines,
		     const struct tsr_group *lanes);

/* The same, where the groups number @dims and not the view's own. */
bool tsr_matrix_init_dims(struct tsr_matrix *matrix, struct tsr_fw_arena *arena,
			  const struct tsr_isa_view *view, const struct tsr_isa_dim *dims,
			  const struct tsr_group *lines, const struct tsr_group *lanes);

/* The same, for each of @count views, in the arena. NULL if that is out of memory. */
struct tsr_matrix *tsr_matrices(const struct tsr_task *task, const struct tsr_isa_view *views,
				unsigned int count, const struct tsr_group *lines,
				const struct tsr_group *lanes);

/* A matrix that is evenly spaced. */
static inline struct tsr_matrix tsr_matrix_even(uint8_t type, int64_t line, int64_t lane)
{
	return (struct tsr_matrix){ .lines.stride = line, .lanes.stride = lane, .type = type };
}

static inline bool tsr_axis_varies(const struct tsr_axis *axis)
{
	return axis->stride || axis->num_outer;
}

/* The offset of position @at. Shortens @run to the positions from there that are evenly spaced. */
static inline int64_t tsr_axis_offset(const struct tsr_axis *axis, int64_t at, int64_t *run)
{
	uint64_t rest;
	int64_t offset;

	if (!axis->num_outer)
		return at * axis->stride;
	rest = (uint64_t)at / axis->size;
	at -= (int64_t)rest * axis->size;
	*run = tsr_least(*run, axis->size - at);
	offset = at * axis->stride;
	for (uint32_t i = 0; i + 1 < axis->num_outer; i++) {
		offset += (int64_t)(rest % axis->outer[i].size) * axis->outer[i].stride;
		rest /= axis->outer[i].size;
	}
	return offset + (int64_t)rest * axis->outer[axis->num_outer - 1].stride;
}

/* How many whole runs of the innermost dimension are evenly spaced from @at, within @count. */
static inline int64_t tsr_axis_whole_runs(const struct tsr_axis *axis, int64_t at, int64_t count)
{
	return tsr_least(count / axis->size,
			 axis->outer->size - at / axis->size % axis->outer->size);
}

/* Points @grid at @tile where it lies, and tells whether the whole of it is evenly spaced. */
static inline bool tsr_matrix_find(const struct tsr_matrix *matrix, char *base,
				   const struct tsr_tile *tile, struct tsr_grid *grid)
{
	int64_t lines = tile->lines, lanes = tile->lanes;

	if (matrix->iota)
		return false;
	grid->at = base + tsr_axis_offset(&matrix->lines, tile->line, &lines) +
		   tsr_axis_offset(&matrix->lanes, tile->lane, &lanes);
	grid->line = matrix->lines.stride;
	grid->lane = matrix->lanes.stride;
	return lines == tile->lines && lanes == tile->lanes;
}

/* These copy @tile between a grid and the matrix whose first element is at @base. */
void tsr_matrix_read(const struct tsr_simd *simd, const struct tsr_matrix *matrix, char *base,
		     const struct tsr_tile *tile, const struct tsr_grid *to);
void tsr_matrix_write(const struct tsr_simd *simd, const struct tsr_matrix *matrix, char *base,
		      const struct tsr_tile *tile, const struct tsr_grid *from);

/* Tile number @index, in row-major order, of @all cut into pieces of @lines by @lanes. */
static inline struct tsr_tile tsr_tile_piece(const struct tsr_tile *all, int64_t lines,
					     int64_t lanes, int64_t index)
{
	int64_t line = 0, lane = 0;

	if (index) {
		int64_t across = tsr_pieces(all->lanes, lanes);

		line = index / across * lines;
		lane = index % across * lanes;
	}
	return (struct tsr_tile){ all->line + line, all->lane + lane,
				  tsr_least(lines, all->lines - line),
				  tsr_least(lanes, all->lanes - lane) };
}

static inline int64_t tsr_tile_count(const struct tsr_tile *all, int64_t lines, int64_t lanes)
{
	return tsr_times(tsr_pieces(all->lines, lines), tsr_pieces(all->lanes, lanes));
}

#endif
