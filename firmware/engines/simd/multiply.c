// SPDX-License-Identifier: MIT
/* The table of a MATMUL's inner loops, and the small ones that make its factors ready. */
#include "engines/simd/multiply.h"

#include "engines/simd/map.h"

#define BF16_MANTISSA 7

INLINE void interleave(struct tsr_grid to, struct tsr_grid from, int64_t lines, int64_t lanes,
		       int terms)
{
	for (; lines; lines--, to.at += to.line, from.at += terms * from.line) {
		for (int64_t j = 0; j < lanes; j += LANES32) {
			vu32 words = { 0 };

			UNROLL
			for (int i = 0; i < terms; i++) {
				const char *at = from.at + i * from.line + j * (4 / terms);

				words |= (terms == 2 ? load_u16(at, 0) : load_u8(at, 0))
					 << 32 / terms * i;
			}
			*(vu32 *)(to.at + 4 * j) = words;
		}
	}
}

static void interleave_2(const struct tsr_grid *to, const struct tsr_grid *from, int64_t lines,
			 int64_t lanes)
{
	interleave(*to, *from, lines, lanes, 2);
}

static void interleave_4(const struct tsr_grid *to, const struct tsr_grid *from, int64_t lines,
			 int64_t lanes)
{
	interleave(*to, *from, lines, lanes, 4);
}

MAP_ELEMENTS(pred_to_s16, int16_t, A(uint8_t) != 0)
MAP_ELEMENTS(s8_to_s16, int16_t, A(int8_t))
MAP_ELEMENTS(u8_to_s16, int16_t, A(uint8_t))
MAP_VECTORS(flip, vu32, A(vu32) ^ 0x80808080)

typedef int16_t vs16 VECTOR(TSR_VECTOR_SIZE);
typedef uint16_t vu16 VECTOR(TSR_VECTOR_SIZE);

static int least_exponent(const struct tsr_grid *words, int64_t lines, int64_t lanes)
{
	/* Each is one less than a magnitude, so that zero counts as the greatest. */
	vs16 least = SPLAT(vs16, (int16_t)INT16_MAX);

	for (int64_t i = 0; i < lines; i++) {
		const vu16 *line = (const vu16 *)(words->at + i * words->line);

		for (int64_t j = 0; j * LANES32 < lanes; j++) {
			vs16 below = (vs16)(line[j] - 1) & INT16_MAX;

			least = CHOOSE(below < least, below, least);
		}
	}
	UNROLL
	for (int apart = LANES32 / 2; apart; apart /= 2) {
		vs16 other = (vs16)exchange((vu32)least, apart);

		least = CHOOSE(other < least, other, least);
	}
	return ((least[0] < least[1] ? least[0] : least[1]) + 1) >> BF16_MANTISSA;
}

static void list(ptrdiff_t *to, ptrdiff_t first, ptrdiff_t stride, int64_t count)
{
	typedef size_t offsets VECTOR(TSR_VECTOR_SIZE);
	const int lanes = sizeof(offsets) / sizeof(*to);
	offsets next = { 0 };

	UNROLL
	for (int i = 0; i < lanes; i++)
		next[i] = i;
	next = next * (size_t)stride + (size_t)first;
	for (int64_t i = 0; i < count; i += lanes, next += lanes * (size_t)stride)
		*(offsets *)(to + i) = next;
}

#define PLAIN(t) static const struct tsr_multiplier t = { TILES(t), DOTS(t), LANEWISE(t) };
#define WIDENING(t) static const struct tsr_multiplier t = { TILES(t), DOTS(t), NULL };
FOR_PLAIN_KINDS(PLAIN)
FOR_WIDENING_KINDS(WIDENING)

const struct tsr_simd_multipliers VARIANT(tsr_simd_multipliers) = {
	.of = {
		[TSR_ISA_S32] = { &u32, &u32, [TSR_ISA_S8] = &u32_s8 },
		[TSR_ISA_U32] = { &u32, &u32, [TSR_ISA_S8] = &u32_s8 },
		[TSR_ISA_S64] = { [TSR_ISA_S64] = &u64, &u64 },
		[TSR_ISA_U64] = { [TSR_ISA_S64] = &u64, &u64 },
		[TSR_ISA_F32] = { [TSR_ISA_F32] = &f32, [TSR_ISA_S8] = &f32_s8,
				  [TSR_ISA_BF16] = &f32_bf16, IF_F16([TSR_ISA_F16] = &f32_f16) },
		[TSR_ISA_F64] = { [TSR_ISA_F64] = &f64 },
	},
	.words = {
		[TSR_WORD_S16] = TILES(s16),
#if TSR_VECTOR_SIZE == 64
		[TSR_WORD_S16_VNNI] = TILES(s16_vnni),
		[TSR_WORD_U8_S8] = TILES(u8_s8),
		[TSR_WORD_S8_U8] = TILES(s8_u8),
		[TSR_WORD_BF16] = TILES(bf16),
		[TSR_WORD_BF16_EXACT] = TILES(bf16_exact),
#endif
	},
	.interleave = { interleave_2, interleave_4 },
	.to_s16 = { [TSR_ISA_PRED] = pred_to_s16, s8_to_s16, u8_to_s16 },
	.flip = flip,
	.least_exponent = least_exponent,
	.list = list,
	.vector = TSR_VECTOR_SIZE,
	.columns = { PANEL(LANES32), PANEL(LANES64) },
};
