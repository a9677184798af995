// SPDX-License-Identifier: MIT
/* The table of stock engines for one instruction set. */
#include "engines/simd/vector.h"
#include "engines/stock.h"

static const struct tsr_simd simd = {
	.moves = &VARIANT(tsr_simd_moves),
	.arithmetic = &VARIANT(tsr_simd_arithmetic),
	.functions = &VARIANT(tsr_simd_functions),
	.reductions = &VARIANT(tsr_simd_reductions),
	.converts = &VARIANT(tsr_simd_converts),
	.fusions = &VARIANT(tsr_simd_fusions),
	.multipliers = &VARIANT(tsr_simd_multipliers),
	.butterflies = VARIANT(tsr_simd_butterflies),
};

const struct tsr_engines VARIANT(tsr_engines) = {
	.plan = {
		[TSR_ISA_COPY] = tsr_engine_copy,
		[TSR_ISA_LOOP] = tsr_engine_loop,
		[TSR_ISA_REDUCE] = tsr_engine_reduce,
		[TSR_ISA_SCAN] = tsr_engine_scan,
		[TSR_ISA_MATMUL] = tsr_engine_matmul,
		[TSR_ISA_GATHER] = tsr_engine_gather,
		[TSR_ISA_SCATTER] = tsr_engine_scatter,
		[TSR_ISA_SORT] = tsr_engine_sort,
		[TSR_ISA_FFT] = tsr_engine_fft,
	},
	.data = &simd,
};
