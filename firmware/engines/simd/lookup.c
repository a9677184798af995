// SPDX-License-Identifier: MIT
/*
 * Looking elements up in a table. The processors' gather instructions are no quicker than one load
 * after another, and under some microcode they are far slower, so none is used.
 */
#include "engines/count.h"
#include "engines/simd/map.h"
#include "engines/simd/order.h"

#define BLOCK 256 /* positions that are clamped before any is used */

typedef uint32_t q32 VECTOR(16);
typedef long long vll VECTOR(TSR_VECTOR_SIZE); /* as the intrinsics take it */

INLINE int64_t one_position(const char *at, int32_t limit)
{
	return tsr_within(*(const volatile int32_t *)at, 0, limit);
}

INLINE vu32 some_positions(const char *at, int32_t limit)
{
	vs32 positions = *(const volatile vs32 *)at;

#ifdef X86
	return (vu32)X86(min_epi32)(X86(max_epi32)((vll)positions, (vll){ 0 }),
				    X86(set1_epi32)(limit));
#else
	return (vu32)least_s32(most_s32(positions, (vs32){ 0 }), SPLAT(vs32, limit));
#endif
}

/* Each line is a run of the table. */
static void look_up_rows(struct tsr_grid to, struct tsr_grid table, struct tsr_grid positions,
			 int64_t lines, int64_t lanes, int32_t limit)
{
	int64_t offsets[BLOCK];

	for (int64_t first = 0; first < lines; first += BLOCK) {
		int64_t count = tsr_least(BLOCK, lines - first);
		struct tsr_grid part = { to.at + first * to.line, to.line, to.lane };

		for (int64_t i = first; i < first + count; i++)
			offsets[i - first] =
				i * table.line +
				one_position(positions.at + i * positions.line, limit) * to.lane;
		VARIANT(tsr_simd_moves).pick(&part, table.at, offsets, count, lanes * to.lane);
	}
}

INLINE void look_up_singly(struct tsr_grid to, struct tsr_grid table, struct tsr_grid positions,
			   int64_t lines, int64_t lanes, int32_t limit, int64_t size)
{
	for (int64_t i = 0; i < lines; i++) {
		const char *from = table.at + i * table.line,
			   *at = positions.at + i * positions.line;
		char *line = to.at + i * to.line;

		for (int64_t j = 0; j < lanes; j++)
			memcpy(line + j * size,
			       from + j * table.lane +
				       one_position(at + j * positions.lane, limit) * size,
			       size);
	}
}

/* Loads are what there are least of, so each takes two positions, and stores are shared too. */
INLINE void fetch_four(char *to, const char *table, int64_t stride, const uint32_t *positions,
		       int64_t size)
{
	uint64_t low = ((const volatile uint64_t *)positions)[0];
	uint64_t high = ((const volatile uint64_t *)positions)[1];
	const char *from[4] = { table + (uint32_t)low * size, table + stride + (low >> 32) * size,
				table + 2 * stride + (uint32_t)high * size,
				table + 3 * stride + (high >> 32) * size };

	if (size == 4) {
		*(q32 *)to = (q32){ *(const uint32_t *)from[0], *(const uint32_t *)from[1],
				    *(const uint32_t *)from[2], *(const uint32_t *)from[3] };
		return;
	}
	UNROLL
	for (int i = 0; i < 4; i++)
		memcpy(to + i * size, from[i], size);
}

/* A line of at least a chunk. The last chunk overlaps the one before. */
INLINE void look_up_line(char *to, const char *table, int64_t stride, const char *positions,
			 int64_t lanes, int32_t limit, int64_t size)
{
	_Alignas(64) uint32_t clamped[BLOCK];

	for (int64_t done = 0, count; done < lanes; done += count) {
		done = tsr_least(done, lanes - TSR_CHUNK);
		count = tsr_least(BLOCK, (lanes - done) & -TSR_CHUNK);
		for (int64_t i = 0; i < count; i += LANES32)
			*(vu32 *)(clamped + i) = some_positions(positions + (done + i) * 4, limit);
		for (int64_t i = 0; i < count; i += 8) {
			int64_t at = done + i;

			fetch_four(to + at * size, table + at * stride, stride, clamped + i, size);
			fetch_four(to + (at + 4) * size, table + (at + 4) * stride, stride,
				   clamped + i + 4, size);
		}
	}
}

#ifdef HAS_MASKS
#define MOST_PAIRS 8
#define PAIR_BYTES (2 * TSR_VECTOR_SIZE)

/* The words at @words in a table that is held in @pairs of registers. */
INLINE vu32 permute(const __m512i *held, __m512i words, int pairs)
{
	__m512i found[MOST_PAIRS];

	UNROLL
	for (ptrdiff_t i = 0; i < pairs; i++)
		found[i] = _mm512_permutex2var_epi32(held[2 * i], words, held[2 * i + 1]);
	UNROLL
	for (int round = 0; round < __builtin_ctz(pairs); round++) {
		__mmask16 upper = _mm512_test_epi32_mask(words, _mm512_set1_epi32(32 << round));

		UNROLL
		for (ptrdiff_t i = 0; i < pairs >> (round + 1); i++)
			found[i] = _mm512_mask_blend_epi32(upper, found[2 * i], found[2 * i + 1]);
	}
	return (vu32)found[0];
}

INLINE void permute_line(char *to, const char *table, const char *positions, int64_t lanes,
			 int32_t limit, int64_t size, int pairs)
{
	__m512i held[2 * MOST_PAIRS];

	UNROLL
	for (int64_t i = 0; i < 2L * pairs; i++) {
		int64_t left = (limit + 1) * size - i * TSR_VECTOR_SIZE;

		held[i] = _mm512_setzero_si512();
		if (left > 0)
			held[i] = _mm512_maskz_loadu_epi8(~0ull >> tsr_most(64 - left, 0),
							  table + i * TSR_VECTOR_SIZE);
	}
	for (int64_t i = 0; i < lanes; i += TSR_CHUNK) {
		int64_t at = tsr_least(i, lanes - TSR_CHUNK);
		vu32 clamped = some_positions(positions + at * 4, limit);
		vu32 found = permute(held, (__m512i)(clamped / (uint32_t)(4 / size)), pairs);

		found >>= clamped % (uint32_t)(4 / size) * (uint32_t)(8 * size);
		if (size == 1)
			_mm_storeu_si128((void *)(to + at), _mm512_cvtepi32_epi8((__m512i)found));
		else if (size == 2)
			_mm256_storeu_si256((void *)(to + 2 * at),
					    _mm512_cvtepi32_epi16((__m512i)found));
		else
			*(vu32 *)(to + 4 * at) = found;
	}
}

/* False unless the table fits in registers, and the line is long enough to repay loading them. */
INLINE bool look_up_in_registers(char *to, const char *table, const char *positions, int64_t lanes,
				 int32_t limit, int64_t size)
{
	int64_t pairs = tsr_pieces((limit + 1L) * size, PAIR_BYTES);

	if (size > 4 || pairs > MOST_PAIRS || pairs * 8 > lanes)
		return false;
	if (pairs == 1)
		permute_line(to, table, positions, lanes, limit, size, 1);
	else if (pairs == 2)
		permute_line(to, table, positions, lanes, limit, size, 2);
	else if (pairs <= 4)
		permute_line(to, table, positions, lanes, limit, size, 4);
	else
		permute_line(to, table, positions, lanes, limit, size, MOST_PAIRS);
	return true;
}
#else
#define look_up_in_registers(...) false
#endif

INLINE void look_up(struct tsr_grid to, struct tsr_grid table, struct tsr_grid positions,
		    int64_t lines, int64_t lanes, int32_t limit, int64_t size)
{
	if (!positions.lane && (table.lane == size || lanes == 1)) {
		look_up_rows(to, table, positions, lines, lanes, limit);
		return;
	}
	if (!positions.lane || lanes < TSR_CHUNK) {
		look_up_singly(to, table, positions, lines, lanes, limit, size);
		return;
	}
	for (int64_t i = 0; i < lines; i++) {
		const char *from = table.at + i * table.line,
			   *at = positions.at + i * positions.line;
		char *line = to.at + i * to.line;

		if (table.lane)
			look_up_line(line, from, table.lane, at, lanes, limit, size);
		else if (!look_up_in_registers(line, from, at, lanes, limit, size))
			look_up_line(line, from, 0, at, lanes, limit, size);
	}
}

#define LOOK_UP(size)                                                                              \
	static void look_up_##size(const struct tsr_grid *to, const struct tsr_grid *table,        \
				   const struct tsr_grid *positions, int64_t lines, int64_t lanes, \
				   int32_t limit)                                                  \
	{                                                                                          \
		look_up(*to, *table, *positions, lines, lanes, limit, size);                       \
	}

LOOK_UP(1)
LOOK_UP(2)
LOOK_UP(4)
LOOK_UP(8)

tsr_lookup_fn *const VARIANT(tsr_simd_lookups)[4] = { look_up_1, look_up_2, look_up_4, look_up_8 };
