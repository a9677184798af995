/* SPDX-License-Identifier: MIT */
/* Shapes as plain values: making, checking, comparing, and XLA's notation for them. */
#ifndef TSR_LAYOUT_SHAPE_H
#define TSR_LAYOUT_SHAPE_H

#include "layout/type.h"

#define TSR_MAX_RANK 16
#define TSR_MAX_TILES 4
#define TSR_MAX_TILE_DIMS 24 /* in all tiles together */
#define TSR_MAX_SHAPE_SIZE ((int64_t)1 << 56) /* bytes; an empty dimension counts as 1 */
#define TSR_TILE_MERGE (-1) /* the "*" in a tile */

struct tsr_tile {
	int32_t rank;
	int32_t dims[TSR_MAX_RANK];
};

/*
 * It holds no pointer, so copy it by assignment. After changing a field, or reading the struct
 * from a file, call tsr_shape_validate(). Every other function takes only a valid shape.
 */
struct tsr_shape {
	enum tsr_type type;
	int rank;
	int64_t dims[TSR_MAX_RANK];
	uint8_t minor_to_major[TSR_MAX_RANK];
	int32_t tile_count;
	struct tsr_tile tiles[TSR_MAX_TILES];
	int32_t tail_multiple; /* L(n), or 0 */
	int32_t element_bits; /* E(n), or 0: 4 for a 4-bit type, or else the type's own size */
	int32_t memory_space; /* S(n): recorded and printed, with no effect on the bytes */
};

/* Makes a valid row-major shape. */
struct tsr_error *tsr_shape_init(struct tsr_shape *shape, enum tsr_type type, int rank,
				 const int64_t *dims);

/* tsr_shape_parse() into a value. @text need not end in a NUL. */
struct tsr_error *tsr_shape_init_text(struct tsr_shape *shape, const char *text, size_t length);

/* Replaces the layout with one such as "{1,0:T(8,128)}", and leaves @shape alone on failure. */
struct tsr_error *tsr_shape_set_layout(struct tsr_shape *shape, const char *text, size_t length);

void tsr_shape_set_row_major(struct tsr_shape *shape);

/*
 * The layout of a feed that nothing else decides: untiled, with the largest dimension the most
 * minor, and so on down. Equal dimensions keep their row-major order.
 */
void tsr_shape_set_largest_minor(struct tsr_shape *shape);

/* Safe on any bytes. Once it has passed, no product of dimensions or strides overflows. */
struct tsr_error *tsr_shape_validate(const struct tsr_shape *shape);

/* Elements, without padding. */
uint64_t tsr_shape_elements(const struct tsr_shape *shape);

/* Whether the bytes are just those of a row-major array, as they are for f32[1,8]{0,1} too. */
bool tsr_shape_is_row_major(const struct tsr_shape *shape);

/* Whether two elements share a byte: E(4). */
static inline bool tsr_shape_has_nibbles(const struct tsr_shape *shape)
{
	return shape->element_bits == 4;
}

/* Gives each dimension's stride, in elements. Returns false, with none, if there are tiles. */
bool tsr_shape_strides(const struct tsr_shape *shape, int64_t *strides);

/* The same type, dimensions and layout. */
bool tsr_shape_equal(const struct tsr_shape *a, const struct tsr_shape *b);

/* The same type and dimensions. */
bool tsr_shape_compatible(const struct tsr_shape *a, const struct tsr_shape *b);

/* Whether a caller's @tensor, valid or not, has the type and dimensions of @shape. */
bool tsr_shape_matches(const struct tsr_shape *shape, const struct tsr_tensor *tensor);

/* For messages: tsr_error_create(..., "expected %s", TSR_SHAPE_TEXT(shape)). */
#define TSR_SHAPE_TEXT_SIZE 768 /* holds any shape */
#define TSR_SHAPE_TEXT(shape) tsr_shape_text(shape, (char[TSR_SHAPE_TEXT_SIZE]){ 0 })
#define TSR_TENSOR_TEXT(tensor) tsr_tensor_text(tensor, (char[TSR_SHAPE_TEXT_SIZE]){ 0 })

/* These return @text. A tensor is written as "f32[2,3]", and need not be valid. */
const char *tsr_shape_text(const struct tsr_shape *shape, char text[TSR_SHAPE_TEXT_SIZE]);
const char *tsr_tensor_text(const struct tsr_tensor *tensor, char text[TSR_SHAPE_TEXT_SIZE]);

#endif
