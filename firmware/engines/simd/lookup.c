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
typedef uint64_t q64 VECTOR(16);

INLINE int64_t table_bytes(struct tsr_reach reach, int64_t size)
{
	return ((int64_t)reach.limit * reach.stride + 1) * size;
}

/* These give elements. */
INLINE int64_t one_position(const char *at, struct tsr_reach reach)
{
	return tsr_within(*(const volatile int32_t *)at, 0, reach.limit) * reach.stride;
}

INLINE vu32 some_positions(const char *at, struct tsr_reach reach)
{
	vs32 positions = *(const volatile vs32 *)at;

	positions = least_s32(most_s32(positions, (vs32){ 0 }), SPLAT(vs32, reach.limit));
	if (reach.stride > 1)
		positions *= reach.stride;
	return (vu32)positions;
}

/* Each line is a run of the table. */
static void look_up_rows(struct tsr_grid to, struct tsr_grid table, struct tsr_grid positions,
			 int64_t lines, int64_t lanes, struct tsr_reach reach)
{
	int64_t offsets[BLOCK];

	for (int64_t first = 0; first < lines; first += BLOCK) {
		int64_t count = tsr_least(BLOCK, lines - first);
		struct tsr_grid part = { to.at + first * to.line, to.line, to.lane };

		for (int64_t i = first; i < first + count; i++)
			offsets[i - first] =
				i * table.line +
				one_position(positions.at + i * positions.line, reach) * to.lane;
		VARIANT(tsr_simd_moves).pick(&part, table.at, offsets, count, lanes * to.lane);
	}
}

INLINE void look_up_singly(struct tsr_grid to, struct tsr_grid table, struct tsr_grid positions,
			   int64_t lines, int64_t lanes, struct tsr_reach reach, int64_t size)
{
	for (int64_t i = 0; i < lines; i++) {
		const char *from = table.at + i * table.line,
			   *at = positions.at + i * positions.line;
		char *line = to.at + i * to.line;

		for (int64_t j = 0; j < lanes; j++)
			memcpy(line + j * size,
			       from + j * table.lane +
				       one_position(at + j * positions.lane, reach) * size,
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

/*
 * Takes the next positions of a line of at least a chunk, from @done, and returns how many,
 * in whole chunks. So at the end of the line @done may go back.
 */
INLINE int64_t clamp_block(uint32_t *clamped, const char *positions, int64_t *done, int64_t lanes,
			   struct tsr_reach reach)
{
	int64_t count = tsr_least(BLOCK, (lanes - *done) & -TSR_CHUNK);
	int64_t first = count ? *done : lanes - TSR_CHUNK;

	for (int64_t i = 0; i < tsr_most(count, TSR_CHUNK); i += LANES32)
		*(vu32 *)(clamped + i) = some_positions(positions + (first + i) * 4, reach);
	*done = first;
	return count ?: TSR_CHUNK;
}

INLINE void look_up_line(char *to, const char *table, int64_t stride, const char *positions,
			 int64_t lanes, struct tsr_reach reach, int64_t size)
{
	_Alignas(64) uint32_t clamped[BLOCK];

	for (int64_t done = 0, count; done < lanes; done += count) {
		int64_t wanted = done;

		count = clamp_block(clamped, positions, &done, lanes, reach);
		_Pragma("GCC unroll 2") for (int64_t i = (wanted - done) & -4; i < count; i += 4)
			fetch_four(to + (done + i) * size, table + (done + i) * stride, stride,
				   clamped + i, size);
	}
}

/* Up to four adjacent words, and nothing past them. */
INLINE q32 load_words(const char *at, int count)
{
	uint64_t first;

	if (count == 4)
		return *(const q32 *)at;
	memcpy(&first, at, sizeof(first));
	return (q32)(q64){ first, count == 3 ? ((const uint32_t *)at)[2] : 0 };
}

/* Reads @count adjacent words at each of @lanes positions, and turns them into as many lines. */
INLINE void fetch_words(char *to, ptrdiff_t line, const char *table, const uint32_t *positions,
			int64_t lanes, int count)
{
	for (int64_t i = 0; i < lanes; i += 4) {
		q32 rows[4], pairs[4];

		UNROLL
		for (int j = 0; j < 4; j++)
			rows[j] = load_words(table + (size_t)positions[i + j] * 4, count);
		UNROLL
		for (int j = 0; j < 4; j += 2) {
			pairs[j] = __builtin_shufflevector(rows[j], rows[j + 1], 0, 4, 1, 5);
			pairs[j + 1] = __builtin_shufflevector(rows[j], rows[j + 1], 2, 6, 3, 7);
		}
		UNROLL
		for (int j = 0; j < count; j++)
			*(q32 *)(to + j * line + i * 4) =
				j % 2 ? __builtin_shufflevector(pairs[j / 2], pairs[j / 2 + 2], 2,
								3, 6, 7) :
					__builtin_shufflevector(pairs[j / 2], pairs[j / 2 + 2], 0,
								1, 4, 5);
	}
}

/* Each lane is a short row of words, which runs down two or more lines. */
static void look_up_columns(struct tsr_grid to, const char *table, const char *positions,
			    int64_t lines, int64_t lanes, struct tsr_reach reach)
{
	_Alignas(64) uint32_t clamped[BLOCK];

	for (int64_t done = 0, count; done < lanes; done += count) {
		count = clamp_block(clamped, positions, &done, lanes, reach);
		if (lines == 2)
			fetch_words(to.at + done * 4, to.line, table, clamped, count, 2);
		if (lines == 3)
			fetch_words(to.at + done * 4, to.line, table, clamped, count, 3);
		for (int64_t i = 0; lines > 3 && i < lines; i += 4) {
			int64_t line = tsr_least(i, lines - 4);

			fetch_words(to.at + line * to.line + done * 4, to.line, table + line * 4,
				    clamped, count, 4);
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
			 struct tsr_reach reach, int64_t size, int pairs)
{
	__m512i held[2 * MOST_PAIRS];

	UNROLL
	for (int64_t i = 0; i < 2L * pairs; i++) {
		int64_t left = table_bytes(reach, size) - i * TSR_VECTOR_SIZE;

		held[i] = _mm512_setzero_si512();
		if (left > 0)
			held[i] = _mm512_maskz_loadu_epi8(~0ull >> tsr_most(64 - left, 0),
							  table + i * TSR_VECTOR_SIZE);
	}
	for (int64_t i = 0; i < lanes; i += TSR_CHUNK) {
		int64_t at = tsr_least(i, lanes - TSR_CHUNK);
		vu32 clamped = some_positions(positions + at * 4, reach);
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
				 struct tsr_reach reach, int64_t size)
{
	int64_t pairs = tsr_pieces(table_bytes(reach, size), PAIR_BYTES);

	if (size > 4 || pairs > MOST_PAIRS || pairs * 8 > lanes)
		return false;
	if (pairs == 1)
		permute_line(to, table, positions, lanes, reach, size, 1);
	else if (pairs == 2)
		permute_line(to, table, positions, lanes, reach, size, 2);
	else if (pairs <= 4)
		permute_line(to, table, positions, lanes, reach, size, 4);
	else
		permute_line(to, table, positions, lanes, reach, size, MOST_PAIRS);
	return true;
}
#else
#define look_up_in_registers(...) false
#endif

/* Where each line has a small table of its own, reading it in any order defeats the processor. */
INLINE void prefetch(const char *table, int64_t bytes)
{
	for (int64_t i = 0; i < bytes; i += 64)
		__builtin_prefetch(table + i);
}

INLINE void look_up(struct tsr_grid to, struct tsr_grid table, struct tsr_grid positions,
		    int64_t lines, int64_t lanes, struct tsr_reach reach, int64_t size)
{
	int64_t span = table_bytes(reach, size);

	if (!positions.lane && (table.lane == size || lanes == 1)) {
		look_up_rows(to, table, positions, lines, lanes, reach);
		return;
	}
	if (lanes < (positions.lane ? TSR_CHUNK : TSR_CHUNK / 2)) {
		look_up_singly(to, table, positions, lines, lanes, reach, size);
		return;
	}
	if (size == 4 && lines > 1 && table.line == size && !table.lane && positions.lane &&
	    !positions.line) {
		look_up_columns(to, table.at, positions.at, lines, lanes, reach);
		return;
	}
	for (int64_t i = 0; i < lines; i++) {
		const char *from = table.at + i * table.line;
		const char *at = positions.at + i * positions.line;
		char *line = to.at + i * to.line;

		if (!positions.lane) {
			struct tsr_grid column = { (char *)from + one_position(at, reach) * size, 0,
						   table.lane };

			VARIANT(tsr_simd_moves)
				.by_shift[__builtin_ctzll(size)](
					&(struct tsr_grid){ line, 0, size }, &column, 1, lanes);
			continue;
		}
		if (table.line && span <= lanes * 2 * size && i + 1 < lines)
			prefetch(from + table.line, span);
		if (table.lane)
			look_up_line(line, from, table.lane, at, lanes, reach, size);
		else if (!look_up_in_registers(line, from, at, lanes, reach, size))
			look_up_line(line, from, 0, at, lanes, reach, size);
	}
}

#define LOOK_UP(size)                                                                              \
	static void look_up_##size(const struct tsr_grid *to, const struct tsr_grid *table,        \
				   const struct tsr_grid *positions, int64_t lines, int64_t lanes, \
				   struct tsr_reach reach)                                         \
	{                                                                                          \
		look_up(*to, *table, *positions, lines, lanes, reach, size);                       \
	}

LOOK_UP(1)
LOOK_UP(2)
LOOK_UP(4)
LOOK_UP(8)

tsr_table_fn *const VARIANT(tsr_simd_lookups)[4] = { look_up_1, look_up_2, look_up_4, look_up_8 };
