// SPDX-License-Identifier: MIT
/* Making, checking, measuring and comparing shapes. */
#include "layout/shape.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "error/error.h"
#include "layout/tiling.h"

static struct tsr_error *check_type_and_rank(enum tsr_type type, int rank)
{
	if (!tsr_type_is_valid(type))
		return tsr_error_create(TSR_INVALID, "%d is not an element type: see enum tsr_type",
					(int)type);
	if (rank < 0 || rank > TSR_MAX_RANK)
		return tsr_error_create(rank < 0 ? TSR_INVALID : TSR_LIMIT,
					"a tensor has rank %d, but ranks go from 0 to %d", rank,
					TSR_MAX_RANK);
	return NULL;
}

static struct tsr_error *check_dims(const struct tsr_shape *shape)
{
	unsigned int seen = 0;

	for (int d = 0; d < shape->rank; d++) {
		unsigned int dim = shape->minor_to_major[d];

		if (shape->dims[d] < 0)
			return tsr_error_create(TSR_INVALID,
						"dimension %d has the negative size %" PRId64, d,
						shape->dims[d]);
		if (dim >= (unsigned int)shape->rank || (seen & (1U << dim)))
			return tsr_error_create(
				TSR_INVALID,
				"a layout must list each dimension from 0 to %d once, but it %s %u",
				shape->rank - 1,
				dim < (unsigned int)shape->rank ? "repeats" : "has", dim);
		seen |= 1U << dim;
	}
	return NULL;
}

static struct tsr_error *check_tile(const struct tsr_tile *tile)
{
	if (tile->rank < 1 || tile->rank > TSR_MAX_RANK)
		return tsr_error_create(TSR_INVALID, "a tile has rank %d, not 1 to %d", tile->rank,
					TSR_MAX_RANK);
	for (int i = 0; i < tile->rank; i++) {
		if (tile->dims[i] < 1 && tile->dims[i] != TSR_TILE_MERGE)
			return tsr_error_create(TSR_INVALID,
						"a tile's sizes must be at least 1, but one is %d",
						tile->dims[i]);
	}
	if (tile->dims[tile->rank - 1] == TSR_TILE_MERGE)
		return tsr_error_create(
			TSR_INVALID,
			"a tile cannot end in *, which merges into the next dimension");
	return NULL;
}

static struct tsr_error *check_tiles(const struct tsr_shape *shape)
{
	int total = 0;

	if (shape->tile_count < 0 || shape->tile_count > TSR_MAX_TILES)
		return tsr_error_create(TSR_LIMIT, "a layout has %d tiles, but the limit is %d",
					shape->tile_count, TSR_MAX_TILES);
	for (int i = 0; i < shape->tile_count; i++) {
		TSR_TRY(check_tile(&shape->tiles[i]));
		total += shape->tiles[i].rank;
	}
	if (total > TSR_MAX_TILE_DIMS)
		return tsr_error_create(
			TSR_LIMIT,
			"a layout's tiles have %d dimensions in all, but the limit is %d", total,
			TSR_MAX_TILE_DIMS);
	return NULL;
}

static struct tsr_error *check_attributes(const struct tsr_shape *shape)
{
	const struct tsr_type_info *type = &tsr_types[shape->type];
	int bits = shape->element_bits;

	if (shape->tail_multiple < 0 || shape->memory_space < 0)
		return tsr_error_create(TSR_INVALID, "L(%d) and S(%d) must not be negative",
					shape->tail_multiple, shape->memory_space);
	if (bits && bits != 8 * type->size && (bits != 4 || type->bits != 4))
		return tsr_error_create(TSR_UNSUPPORTED,
					"%s cannot be stored as E(%d): use E(%d), or leave it out",
					type->name, bits, type->bits == 4 ? 4 : 8 * type->size);
	return NULL;
}

struct tsr_error *tsr_shape_validate(const struct tsr_shape *shape)
{
	struct tsr_tiling tiling;

	TSR_TRY(check_type_and_rank(shape->type, shape->rank));
	TSR_TRY(check_dims(shape));
	TSR_TRY(check_tiles(shape));
	TSR_TRY(check_attributes(shape));
	if (!tsr_tiling_init(&tiling, shape))
		return tsr_error_create(TSR_LIMIT,
					"%s is too large: the limit is %" PRId64 " bytes (2^56)",
					TSR_SHAPE_TEXT(shape), TSR_MAX_SHAPE_SIZE);
	return NULL;
}

struct tsr_error *tsr_shape_init(struct tsr_shape *shape, enum tsr_type type, int rank,
				 const int64_t *dims)
{
	struct tsr_shape made = { .type = type, .rank = rank };

	TSR_TRY(check_type_and_rank(type, rank));
	if (rank && !dims)
		return tsr_error_create(TSR_INVALID, "a tensor of rank %d has NULL for its dims",
					rank);
	for (int d = 0; d < rank; d++)
		made.dims[d] = dims[d];
	tsr_shape_set_row_major(&made);
	*shape = made;
	return tsr_shape_validate(shape);
}

void tsr_shape_set_row_major(struct tsr_shape *shape)
{
	for (int d = 0; d < shape->rank; d++)
		shape->minor_to_major[d] = shape->rank - 1 - d;
	memset(shape->tiles, 0, sizeof(shape->tiles));
	shape->tile_count = 0;
	shape->tail_multiple = 0;
	shape->element_bits = 0;
	shape->memory_space = 0;
}

void tsr_shape_set_largest_minor(struct tsr_shape *shape)
{
	uint8_t *order = shape->minor_to_major;

	tsr_shape_set_row_major(shape);
	for (int i = 1; i < shape->rank; i++) {
		uint8_t dim = order[i];
		int j;

		for (j = i; j > 0 && shape->dims[order[j - 1]] < shape->dims[dim]; j--)
			order[j] = order[j - 1];
		order[j] = dim;
	}
}

uint64_t tsr_shape_elements(const struct tsr_shape *shape)
{
	uint64_t count = 1;

	for (int d = 0; d < shape->rank; d++)
		count *= shape->dims[d];
	return count;
}

uint64_t tsr_shape_slots(const struct tsr_shape *shape)
{
	struct tsr_tiling tiling;

	if (!shape->tile_count && !shape->tail_multiple)
		return tsr_shape_elements(shape);
	return tsr_tiling_init(&tiling, shape) ? tiling.slots : 0;
}

uint64_t tsr_shape_size(const struct tsr_shape *shape)
{
	uint64_t slots = tsr_shape_slots(shape);

	return tsr_shape_has_nibbles(shape) ? (slots + 1) / 2 : slots * tsr_types[shape->type].size;
}

int64_t tsr_shape_slot(const struct tsr_shape *shape, const int64_t *index)
{
	struct tsr_tiling tiling;

	for (int d = 0; d < shape->rank; d++) {
		if (index[d] < 0 || index[d] >= shape->dims[d])
			return -1;
	}
	return tsr_tiling_init(&tiling, shape) ? tsr_tiling_slot(&tiling, shape->rank, index) : -1;
}

bool tsr_shape_is_row_major(const struct tsr_shape *shape)
{
	int previous = TSR_MAX_RANK;

	if (shape->tile_count || tsr_shape_has_nibbles(shape))
		return false;
	if (shape->tail_multiple && tsr_shape_elements(shape) % shape->tail_multiple)
		return false;
	for (int i = 0; i < shape->rank; i++) {
		int dim = shape->minor_to_major[i];

		if (shape->dims[dim] == 1)
			continue;
		if (dim > previous)
			return !tsr_shape_elements(shape);
		previous = dim;
	}
	return true;
}

bool tsr_shape_strides(const struct tsr_shape *shape, int64_t *strides)
{
	int64_t stride = 1;

	if (shape->tile_count)
		return false;
	for (int i = 0; i < shape->rank; i++) {
		strides[shape->minor_to_major[i]] = stride;
		stride *= shape->dims[shape->minor_to_major[i]];
	}
	return true;
}

bool tsr_shape_matches(const struct tsr_shape *shape, const struct tsr_tensor *tensor)
{
	if (shape->type != tensor->type || shape->rank != tensor->rank)
		return false;
	for (int d = 0; d < shape->rank; d++) {
		if (!tensor->dims || shape->dims[d] != tensor->dims[d])
			return false;
	}
	return true;
}

bool tsr_shape_compatible(const struct tsr_shape *a, const struct tsr_shape *b)
{
	return a->type == b->type && a->rank == b->rank &&
	       memcmp(a->dims, b->dims, a->rank * sizeof(*a->dims)) == 0;
}

bool tsr_shape_equal(const struct tsr_shape *a, const struct tsr_shape *b)
{
	if (!tsr_shape_compatible(a, b) || a->tile_count != b->tile_count ||
	    a->tail_multiple != b->tail_multiple || a->element_bits != b->element_bits ||
	    a->memory_space != b->memory_space ||
	    memcmp(a->minor_to_major, b->minor_to_major, a->rank) != 0)
		return false;
	for (int i = 0; i < a->tile_count; i++) {
		const struct tsr_tile *x = &a->tiles[i], *y = &b->tiles[i];

		if (x->rank != y->rank || memcmp(x->dims, y->dims, x->rank * sizeof(*x->dims)) != 0)
			return false;
	}
	return true;
}

static struct tsr_error *move_to_heap(const struct tsr_shape *value, struct tsr_shape **shape)
{
	*shape = malloc(sizeof(**shape));
	if (!*shape)
		return tsr_error_no_memory();
	**shape = *value;
	return NULL;
}

struct tsr_error *tsr_shape_create(enum tsr_type type, int rank, const int64_t *dims,
				   struct tsr_shape **shape)
{
	struct tsr_shape value;

	*shape = NULL;
	TSR_TRY(tsr_shape_init(&value, type, rank, dims));
	return move_to_heap(&value, shape);
}

struct tsr_error *tsr_shape_parse(const char *text, struct tsr_shape **shape)
{
	struct tsr_shape value;

	*shape = NULL;
	TSR_TRY(tsr_shape_init_text(&value, text, strlen(text)));
	return move_to_heap(&value, shape);
}

void tsr_shape_destroy(struct tsr_shape *shape)
{
	free(shape);
}

enum tsr_type tsr_shape_type(const struct tsr_shape *shape)
{
	return shape->type;
}

int tsr_shape_rank(const struct tsr_shape *shape)
{
	return shape->rank;
}

const int64_t *tsr_shape_dims(const struct tsr_shape *shape)
{
	return shape->dims;
}
