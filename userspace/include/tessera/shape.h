/* SPDX-License-Identifier: MIT */
/*
 * Element types, tensors in host memory, and shapes: a type, dimensions and a layout, written in
 * XLA's notation, as in "f32[128,784]{1,0:T(8,128)}".
 */
#ifndef TESSERA_SHAPE_H
#define TESSERA_SHAPE_H

#include <stddef.h>
#include <stdint.h>

#include <tessera/error.h>

#ifdef __cplusplus
extern "C" {
#endif

/* In host memory a 4-bit integer takes a byte, in its low bits, and a pred is a byte of 0 or 1. */
enum tsr_type {
	TSR_PRED = 1,
	TSR_S4 = 2,
	TSR_S8 = 3,
	TSR_S16 = 4,
	TSR_S32 = 5,
	TSR_S64 = 6,
	TSR_U4 = 7,
	TSR_U8 = 8,
	TSR_U16 = 9,
	TSR_U32 = 10,
	TSR_U64 = 11,
	TSR_F8E4M3FN = 12,
	TSR_F8E5M2 = 13,
	TSR_F16 = 14,
	TSR_BF16 = 15,
	TSR_F32 = 16,
	TSR_F64 = 17,
	TSR_C64 = 18,
	TSR_C128 = 19,
};

/* Any strided view of host memory. It owns nothing, and will never gain a field. */
struct tsr_tensor {
	void *data; /* the element whose indices are all zero */
	enum tsr_type type;
	int rank;
	const int64_t *dims;
	const int64_t *strides; /* in bytes, of any sign; NULL for row-major */
};

/* Immutable. */
struct tsr_shape;

/* "f32", "bf16", ...; NULL for an unknown type. */
TSR_API const char *tsr_type_name(enum tsr_type type);

/* Bytes for one element in host memory; 0 for an unknown type. */
TSR_API size_t tsr_type_size(enum tsr_type type);

/* A row-major shape, which the caller destroys. */
TSR_API TSR_MUST_CHECK struct tsr_error *
tsr_shape_create(enum tsr_type type, int rank, const int64_t *dims, struct tsr_shape **shape);

/* With no layout in @text, the shape is row-major. The caller destroys it. */
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_shape_parse(const char *text,
							 struct tsr_shape **shape);

TSR_API void tsr_shape_destroy(struct tsr_shape *shape);

/* Writes the notation, with the layout unless it is row-major. Returns as snprintf() does. */
TSR_API size_t tsr_shape_format(const struct tsr_shape *shape, char *text, size_t size);

TSR_API enum tsr_type tsr_shape_type(const struct tsr_shape *shape);
TSR_API int tsr_shape_rank(const struct tsr_shape *shape);
TSR_API const int64_t *tsr_shape_dims(const struct tsr_shape *shape);

/* Bytes in the layout, padding included. */
TSR_API uint64_t tsr_shape_size(const struct tsr_shape *shape);

/* A slot is the room for one element, or for as much padding. This counts them all. */
TSR_API uint64_t tsr_shape_slots(const struct tsr_shape *shape);

/* Which slot holds the element at @index; -1 if there is no such element. */
TSR_API int64_t tsr_shape_slot(const struct tsr_shape *shape, const int64_t *index);

/* Copy between a view and tsr_shape_size() bytes in the shape's layout. Padding becomes zero. */
TSR_API TSR_MUST_CHECK struct tsr_error *
tsr_shape_pack(const struct tsr_shape *shape, const struct tsr_tensor *from, void *packed);
TSR_API TSR_MUST_CHECK struct tsr_error *
tsr_shape_unpack(const struct tsr_shape *shape, const void *packed, const struct tsr_tensor *to);

#ifdef __cplusplus
}
#endif

#endif
