/* SPDX-License-Identifier: MIT */
/* The table of element types. */
#ifndef TSR_LAYOUT_TYPE_H
#define TSR_LAYOUT_TYPE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <tessera/shape.h>

#define TSR_FIRST_TYPE TSR_PRED
#define TSR_LAST_TYPE TSR_C128

enum tsr_kind {
	TSR_KIND_PRED,
	TSR_KIND_SIGNED,
	TSR_KIND_UNSIGNED,
	TSR_KIND_FLOAT,
	TSR_KIND_COMPLEX,
};

struct tsr_type_info {
	const char *name; /* XLA's: "pred", "u8", "c64" */
	const char *mlir_name; /* "i1", "ui8", "complex<f32>" */
	enum tsr_kind kind;
	uint8_t bits; /* of the value: 1 for pred, 4 for s4, 64 for c64 */
	uint8_t size; /* bytes in host memory, and in any layout without E(4) */
	uint8_t exponent_bits; /* of a float, or of each part of a complex number */
	uint8_t mantissa_bits; /* the same, without the implicit one */
	enum tsr_type real; /* the type of a complex number's parts; otherwise the type itself */
};

/* Indexed by a type that is known to be valid. */
extern const struct tsr_type_info tsr_types[TSR_LAST_TYPE + 1];

static inline bool tsr_type_is_valid(enum tsr_type type)
{
	return type >= TSR_FIRST_TYPE && type <= TSR_LAST_TYPE;
}

/* These return 0 for an unknown name. @name need not end in a NUL. */
enum tsr_type tsr_type_from_name(const char *name, size_t length);
enum tsr_type tsr_type_from_mlir_name(const char *name, size_t length);

#endif
