// SPDX-License-Identifier: MIT
/* The tables of stock engines for one instruction set. */
#include "engines/simd/plain.h"
#include "engines/stock.h"

#define ENGINES(name, with)                                          \
	static const struct tsr_simd PASTE(simd, name) = {           \
		.moves = &VARIANT(tsr_simd_moves),                   \
		.arithmetic = &VARIANT(tsr_simd_arithmetic),         \
		.functions = &VARIANT(tsr_simd_functions),           \
		.wide_functions = &VARIANT(tsr_simd_wide_functions), \
		.indexing = &VARIANT(tsr_simd_indexing),             \
		.lookups = VARIANT(tsr_simd_lookups),                \
		.deposits = &VARIANT(tsr_simd_deposits),             \
		.index_maps = &VARIANT(tsr_simd_index_maps),         \
		.prefixes = &VARIANT(tsr_simd_prefixes),             \
		.reductions = &VARIANT(tsr_simd_reductions),         \
		.columns = &VARIANT(tsr_simd_columns),               \
		.converts = &VARIANT(tsr_simd_converts),             \
		.shifts = VARIANT(tsr_simd_shifts),                  \
		.chain = VARIANT(tsr_simd_chain),                    \
		.act = VARIANT(tsr_simd_act),                        \
		.links = VARIANT(tsr_simd_link_operations),          \
		.multipliers = &VARIANT(tsr_simd_multipliers),       \
		.butterflies = VARIANT(tsr_simd_butterflies),        \
		.factorings = { &VARIANT(tsr_simd_factorings_f32),   \
				&VARIANT(tsr_simd_factorings_f64) }, \
		.extensions = (with),                                \
	};                                                           \
	const struct tsr_engines PASTE(tsr_engines, name) = { \
		.plan = { \
			[TSR_ISA_COPY] = tsr_engine_copy, \
			[TSR_ISA_LOOP] = tsr_engine_loop, \
			[TSR_ISA_REDUCE] = tsr_engine_reduce, \
			[TSR_ISA_SCAN] = tsr_engine_scan, \
			[TSR_ISA_MATMUL] = tsr_engine_matmul, \
			[TSR_ISA_GATHER] = tsr_engine_gather, \
			[TSR_ISA_SCATTER] = tsr_engine_scatter, \
			[TSR_ISA_SORT] = tsr_engine_sort, \
			[TSR_ISA_FFT] = tsr_engine_fft, \
			[TSR_ISA_FACTOR] = tsr_engine_factor, \
		}, \
		.data = &PASTE(simd, name), \
	}

ENGINES(TSR_VARIANT, 0);
#ifdef __AVX512F__
ENGINES(avx512vnni, TSR_SIMD_VNNI);
ENGINES(avx512bf16, TSR_SIMD_VNNI | TSR_SIMD_BF16);
#endif
