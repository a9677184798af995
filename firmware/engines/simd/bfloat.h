/* SPDX-License-Identifier: MIT */
/* Rounding to BF16, which is both a conversion and a link of a chain. */
#ifndef TSR_ENGINES_SIMD_BFLOAT_H
#define TSR_ENGINES_SIMD_BFLOAT_H

#include "engines/simd/vector.h"

/* As the bits of an F32. A NaN keeps the top of its payload, if that is not zero. */
INLINE vu32 nearest_bf16(vu32 bits)
{
	vu32 nan = bits | ((vu32)((bits & 0x7f0000) == 0) & 0x400000);

	return CHOOSE((vf32)bits != (vf32)bits, nan, bits + 0x7fff + (bits >> 16 & 1)) & 0xffff0000;
}

#endif
