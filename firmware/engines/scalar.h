/* SPDX-License-Identifier: MIT */
/* The operations of a kernel that are done one element at a time, on every instruction set. */
#ifndef TSR_ENGINES_SCALAR_H
#define TSR_ENGINES_SCALAR_H

#include "engines/simd.h"

/* Each table has what struct tsr_simd lacks. */
extern const struct tsr_simd_maps tsr_scalar_maps;
extern tsr_map_fn *const tsr_scalar_converts[TSR_NUM_VECTOR_TYPES][TSR_NUM_VECTOR_TYPES];

/* To F32, rounding to odd, so that a further rounding to a smaller float counts as the only one. */
extern tsr_map_fn *const tsr_scalar_to_odd[TSR_NUM_VECTOR_TYPES];

/* What does @code on operands of type @of. */
static inline tsr_map_fn *tsr_operation(const struct tsr_simd *simd, enum tsr_isa_vop_code code,
					enum tsr_isa_type of)
{
	const struct tsr_simd_maps *tables[] = { simd->arithmetic, simd->functions,
						 simd->wide_functions, &tsr_scalar_maps };
	tsr_map_fn *map = NULL;

	for (size_t i = 0; !map && i < sizeof(tables) / sizeof(tables[0]); i++)
		map = tables[i]->of[code][of];
	return map;
}

/* NULL where the bits stay the same. */
static inline tsr_map_fn *tsr_converter(const struct tsr_simd *simd, enum tsr_isa_type from,
					enum tsr_isa_type to)
{
	return simd->converts->between[from][to] ?: tsr_scalar_converts[from][to];
}

#endif
