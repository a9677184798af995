// SPDX-License-Identifier: MIT
/* The table of stock engines for one instruction set. */
#include "engines/simd/vector.h"
#include "engines/stock.h"

static const struct tsr_simd simd = {
	.moves = &VARIANT(tsr_simd_moves),
};

const struct tsr_engines VARIANT(tsr_engines) = {
	.plan = {
		[TSR_ISA_COPY] = tsr_copy_plan,
	},
	.data = &simd,
};
