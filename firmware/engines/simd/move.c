// SPDX-License-Identifier: MIT
/* Copies between grids: runs, fills, transposes and single elements. */
#include <string.h>

#include "engines/simd/map.h"
#include "engines/windows.h"

#define LONG_RUN 2048 /* bytes, from which the C library is quicker */

typedef uint8_t q8 VECTOR(16);
typedef uint16_t q16 VECTOR(16);
typedef uint32_t q32 VECTOR(16);
typedef uint64_t q64 VECTOR(16);
typedef uint32_t half VECTOR(TSR_VECTOR_SIZE / 2);

/* The two sides may overlap, which memcpy() does not allow. */
INLINE void copy_fixed(char *to, const char *from, size_t size)
{
	if (size == sizeof(vu32))
		*(vu32 *)to = *(const vu32 *)from;
	else if (size == sizeof(half))
		*(half *)to = *(const half *)from;
	else
		memmove(to, from, size);
}

/* Lines of at least @piece bytes. The last piece of each overlaps the one before. */
INLINE void copy_pieces(struct tsr_grid to, struct tsr_grid from, int64_t lines, int64_t bytes,
			int64_t piece)
{
	for (; lines; lines--, to.at += to.line, from.at += from.line) {
		for (int64_t i = 0; i < bytes - piece; i += piece)
			copy_fixed(to.at + i, from.at + i, piece);
		copy_fixed(to.at + bytes - piece, from.at + bytes - piece, piece);
	}
}

static void copy_runs(struct tsr_grid to, struct tsr_grid from, int64_t lines, int64_t bytes)
{
	if (bytes >= LONG_RUN) {
		for (int64_t i = 0; i < lines; i++)
			memmove(to.at + i * to.line, from.at + i * from.line, bytes);
	} else if (bytes >= TSR_VECTOR_SIZE) {
		copy_pieces(to, from, lines, bytes, TSR_VECTOR_SIZE);
	} else if (bytes >= 16) {
		copy_pieces(to, from, lines, bytes, 16);
	} else if (bytes >= 8) {
		copy_pieces(to, from, lines, bytes, 8);
	} else if (bytes >= 4) {
		copy_pieces(to, from, lines, bytes, 4);
	} else {
		copy_pieces(to, from, lines, bytes, 1);
	}
}

/* Lines of at least one vector. */
INLINE void fill(struct tsr_grid to, struct tsr_grid from, int64_t lines, int64_t bytes,
		 int64_t size)
{
	for (; lines; lines--, to.at += to.line, from.at += from.line) {
		vu64 value = splat(from.at, size);

		for (int64_t i = 0; i < bytes - TSR_VECTOR_SIZE; i += TSR_VECTOR_SIZE)
			*(vu64 *)(to.at + i) = value;
		*(vu64 *)(to.at + bytes - TSR_VECTOR_SIZE) = value;
	}
}

INLINE void zip(q8 a, q8 b, q8 *low, q8 *high, int64_t size)
{
	if (size == 1) {
		*low = __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6,
					       22, 7, 23);
		*high = __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29,
						14, 30, 15, 31);
	} else if (size == 2) {
		*low = (q8)__builtin_shufflevector((q16)a, (q16)b, 0, 8, 1, 9, 2, 10, 3, 11);
		*high = (q8)__builtin_shufflevector((q16)a, (q16)b, 4, 12, 5, 13, 6, 14, 7, 15);
	} else if (size == 4) {
		*low = (q8)__builtin_shufflevector((q32)a, (q32)b, 0, 4, 1, 5);
		*high = (q8)__builtin_shufflevector((q32)a, (q32)b, 2, 6, 3, 7);
	} else {
		*low = (q8)__builtin_shufflevector((q64)a, (q64)b, 0, 2);
		*high = (q8)__builtin_shufflevector((q64)a, (q64)b, 1, 3);
	}
}

/* Zipping the first half of n rows with the second, log n times over, transposes them. */
INLINE void transpose_square(char *to, ptrdiff_t to_step, const char *from, ptrdiff_t from_step,
			     int64_t size)
{
	const int64_t side = 16 / size;
	q8 rows[16], zipped[16];

	UNROLL
	for (int64_t i = 0; i < side; i++)
		rows[i] = *(const q8 *)(from + i * from_step);
	UNROLL
	for (int round = 0; round < __builtin_ctzll(side); round++) {
		UNROLL
		for (int64_t i = 0; i < side / 2; i++)
			zip(rows[i], rows[i + side / 2], &zipped[2 * i], &zipped[2 * i + 1], size);
		UNROLL
		for (int64_t i = 0; i < side; i++)
			rows[i] = zipped[i];
	}
	UNROLL
	for (int64_t i = 0; i < side; i++)
		*(q8 *)(to + i * to_step) = rows[i];
}

#ifdef X86
/* Sixteen bytes from each of as many places, @step apart, as fill a vector. */
INLINE vf32 load_quarters(const char *at, ptrdiff_t step)
{
#ifdef HAS_MASKS
	__m512 all = _mm512_castps128_ps512(_mm_loadu_ps((const float *)at));

	all = _mm512_mask_broadcast_f32x4(all, 0x00f0, _mm_loadu_ps((const float *)(at + step)));
	all = _mm512_mask_broadcast_f32x4(all, 0x0f00,
					  _mm_loadu_ps((const float *)(at + 2 * step)));
	return _mm512_mask_broadcast_f32x4(all, 0xf000,
					   _mm_loadu_ps((const float *)(at + 3 * step)));
#else
	return _mm256_loadu2_m128((const float *)(at + step), (const float *)at);
#endif
}

/* A row of squares, as wide as a vector, of elements of 4 or 8 bytes. */
INLINE void transpose_squares(char *to, ptrdiff_t to_step, const char *from, ptrdiff_t from_step,
			      int64_t size)
{
	const int64_t side = 16 / size;
	vf32 rows[4];
	vf64 pairs[4];

	UNROLL
	for (int64_t i = 0; i < side; i++)
		rows[i] = load_quarters(from + i * from_step, side * from_step);
	UNROLL
	for (int64_t i = 0; i < side; i++) {
		if (size == 8)
			pairs[i] = (vf64)rows[i];
		else if (i < 2)
			pairs[i] = (vf64)X86(unpacklo_ps)(rows[2 * i], rows[2 * i + 1]);
		else
			pairs[i] = (vf64)X86(unpackhi_ps)(rows[2 * i - 4], rows[2 * i - 3]);
	}
	UNROLL
	for (int64_t i = 0; i < side; i += 2) {
		*(vf64 *)(to + i * to_step) = X86(unpacklo_pd)(pairs[i], pairs[i + 1]);
		*(vf64 *)(to + (i + 1) * to_step) = X86(unpackhi_pd)(pairs[i], pairs[i + 1]);
	}
}
#define HAS_WIDE_SQUARES true
#else
#define HAS_WIDE_SQUARES false
#define transpose_squares transpose_square
#endif

/*
 * Both counts are at least a square's side; squares at the edges overlap their neighbours. Bands of
 * 64 bytes use up each cache line of the source at once, since its rows may all share one set.
 */
INLINE void transpose(struct tsr_grid to, struct tsr_grid from, int64_t lines, int64_t lanes,
		      int64_t size, bool wide)
{
	const int64_t side = 16 / size, band = 64 / size;
	const int64_t width = wide ? TSR_VECTOR_SIZE / size : side;

	for (int64_t top = 0; top < lines; top += band) {
		for (int64_t j = 0; j < lanes; j += width) {
			int64_t lane = j < lanes - width ? j : lanes - width;

			for (int64_t i = top; i < top + band && i < lines; i += side) {
				int64_t line = i < lines - side ? i : lines - side;
				char *target = to.at + line * to.line + lane * size;
				const char *source = from.at + line * size + lane * from.lane;

				if (wide)
					transpose_squares(target, to.line, source, from.lane, size);
				else
					transpose_square(target, to.line, source, from.lane, size);
			}
		}
	}
}

/*
 * Lines that are shorter than a vector and adjacent in @to, each of which repeats one element, or
 * all of which are the same. A whole vector is stored for each, and the next covers its excess.
 * Returns how many were done: the last few have no room for that.
 */
INLINE int64_t repeat_short(struct tsr_grid to, struct tsr_grid from, int64_t lines, int64_t size)
{
	int64_t count = lines - TSR_VECTOR_SIZE / to.line, step = TSR_VECTOR_SIZE / to.line;
	char pattern[2 * TSR_VECTOR_SIZE];

	if (!from.lane) {
		for (int64_t i = 0; i < count; i++)
			*(vu64 *)(to.at + i * to.line) = splat(from.at + i * from.line, size);
		return count;
	}
	for (int64_t i = 0; i < to.line; i += size)
		memcpy(pattern + i, from.at + i / size * from.lane, size);
	for (int64_t i = to.line; i < TSR_VECTOR_SIZE; i += size)
		memcpy(pattern + i, pattern + i - to.line, size);
	for (int64_t i = 0; i < count; i += step)
		*(vu64 *)(to.at + i * to.line) = *(const vu64 *)pattern;
	return count;
}

/* With a constant @step, the compiler picks elements by shuffles, and so reads between them. */
#define PICK_EVERY(type)                                                                         \
	INLINE void every_##type(char *to, const char *from, int64_t lanes, int step)            \
	{                                                                                        \
		for (int64_t at = 0; at < lanes - 1; at += TSR_CHUNK) {                          \
			int64_t first = at < lanes - 1 - TSR_CHUNK ? at : lanes - 1 - TSR_CHUNK; \
			const type *source = (const type *)from + first * step;                  \
			type all[4 * TSR_CHUNK], picked[TSR_CHUNK];                              \
                                                                                                 \
			store_chunk((char *)all, step < 0 ? source + 1 - TSR_CHUNK : source,     \
				    sizeof(picked) * (step < 0 ? 1 : step));                     \
			for (int i = 0; i < TSR_CHUNK; i++)                                      \
				picked[i] = all[step < 0 ? TSR_CHUNK - 1 - i : i * step];        \
			store_chunk(to + first * sizeof(type), picked, sizeof(picked));          \
		}                                                                                \
		((type *)to)[lanes - 1] = ((const type *)from)[(lanes - 1) * step];              \
	}

PICK_EVERY(uint32_t)
PICK_EVERY(uint64_t)

INLINE void every(struct tsr_grid to, struct tsr_grid from, int64_t lines, int64_t lanes, int step,
		  int64_t size)
{
	for (; lines; lines--, to.at += to.line, from.at += from.line) {
		if (size == 4)
			every_uint32_t(to.at, from.at, lanes, step);
		else
			every_uint64_t(to.at, from.at, lanes, step);
	}
}

/* Reversals, and the parts of complex numbers and of points. False for any other stride. */
INLINE bool copy_spaced(struct tsr_grid to, struct tsr_grid from, int64_t lines, int64_t lanes,
			int64_t size)
{
	if (size < 4 || to.lane != size || lanes <= TSR_CHUNK)
		return false;
	if (from.lane == -size)
		every(to, from, lines, lanes, -1, size);
	else if (from.lane == 2 * size)
		every(to, from, lines, lanes, 2, size);
	else if (from.lane == 3 * size)
		every(to, from, lines, lanes, 3, size);
	else if (from.lane == 4 * size)
		every(to, from, lines, lanes, 4, size);
	else
		return false;
	return true;
}

#ifdef HAS_MASKS
#define HAS_SPREAD true

/* A vector of @from goes to @step vectors of @to, in which all other elements stay as they are. */
INLINE void spread_vector(char *to, const char *from, int step, int64_t size)
{
	const int words = (int)size / 4;
	__m512i source = _mm512_loadu_si512(from);

	UNROLL
	for (int i = 0; i < step; i++) {
		vs32 word = (vs32){ EXCHANGED(0) } + i * LANES32, place = word / words;
		__mmask16 taken = _mm512_movepi32_mask((__m512i)(place % step == 0));
		vs32 index = place / step * words + word % words;

		_mm512_mask_storeu_epi32(to + (ptrdiff_t)i * TSR_VECTOR_SIZE, taken,
					 _mm512_permutexvar_epi32((__m512i)index, source));
	}
}

INLINE void spread(struct tsr_grid to, struct tsr_grid from, int64_t lines, int64_t lanes, int step,
		   int64_t size)
{
	const int64_t last = lanes * size - TSR_VECTOR_SIZE;

	for (; lines; lines--, to.at += to.line, from.at += from.line) {
		for (int64_t at = 0; at < last; at += TSR_VECTOR_SIZE)
			spread_vector(to.at + at * step, from.at + at, step, size);
		spread_vector(to.at + last * step, from.at + last, step, size);
	}
}
#else
#define HAS_SPREAD false
#endif

/* The other way: to the parts of complex numbers and of points. */
INLINE bool copy_to_spaced(struct tsr_grid to, struct tsr_grid from, int64_t lines, int64_t lanes,
			   int64_t size)
{
#ifdef HAS_MASKS
	if (size < 4 || from.lane != size || lanes < TSR_CHUNK)
		return false;
	if (to.lane == 2 * size)
		spread(to, from, lines, lanes, 2, size);
	else if (to.lane == 3 * size)
		spread(to, from, lines, lanes, 3, size);
	else if (to.lane == 4 * size)
		spread(to, from, lines, lanes, 4, size);
	return to.lane == 2 * size || to.lane == 3 * size || to.lane == 4 * size;
#else
	return false;
#endif
}

INLINE void copy_singly(struct tsr_grid to, struct tsr_grid from, int64_t lines, int64_t lanes,
			int64_t size)
{
	for (; lines; lines--, to.at += to.line, from.at += from.line) {
		_Pragma("GCC unroll 4") for (int64_t j = 0; j < lanes; j++)
			copy_fixed(to.at + j * to.lane, from.at + j * from.lane, size);
	}
}

INLINE void swap_axes(struct tsr_grid *to, struct tsr_grid *from, int64_t *lines, int64_t *lanes)
{
	int64_t count = *lines;

	*to = (struct tsr_grid){ to->at, to->lane, to->line };
	*from = (struct tsr_grid){ from->at, from->lane, from->line };
	*lines = *lanes;
	*lanes = count;
}

INLINE void move(struct tsr_grid to, struct tsr_grid from, int64_t lines, int64_t lanes,
		 int64_t size)
{
	if (lanes == 1 || (to.lane != size && to.line == size && lines > 1))
		swap_axes(&to, &from, &lines, &lanes);
	if (to.lane == size && to.line == lanes * size && to.line < TSR_VECTOR_SIZE &&
	    lines * to.line >= 4 * TSR_VECTOR_SIZE && !(from.lane && from.line) &&
	    !(HAS_SPREAD && size >= 4 && lanes <= 3 && from.line == size)) {
		int64_t done = repeat_short(to, from, lines, size);

		to.at += done * to.line;
		from.at += done * from.line;
		lines -= done;
	}
	if (to.lane == size && from.lane == size) {
		copy_runs(to, from, lines, lanes * size);
	} else if (to.lane == size && from.lane == 0 && lanes * size >= TSR_VECTOR_SIZE) {
		fill(to, from, lines, lanes * size, size);
	} else if (to.lane == size && from.line == size && lines * size >= 16 &&
		   lanes * size >= 16) {
		if (HAS_WIDE_SQUARES && size >= 4 && lanes * size >= TSR_VECTOR_SIZE)
			transpose(to, from, lines, lanes, size, true);
		else
			transpose(to, from, lines, lanes, size, false);
	} else {
		if (lanes < 8 && lines > lanes)
			swap_axes(&to, &from, &lines, &lanes);
		if (!copy_spaced(to, from, lines, lanes, size) &&
		    !copy_to_spaced(to, from, lines, lanes, size))
			copy_singly(to, from, lines, lanes, size);
	}
}

/* A chunk that is stored in whole vectors can be loaded again at once. */
INLINE void to_chunk(struct tsr_grid to, struct tsr_grid from, int64_t lines, int64_t lanes,
		     int64_t size)
{
	vu64 chunk[TSR_CHUNK / LANES64];

	for (int64_t i = 0; i < lines; i++) {
		const char *line = from.at + i * from.line;

		UNROLL
		for (int64_t j = 0; j * TSR_VECTOR_SIZE < TSR_CHUNK * size; j++) {
			chunk[j] = from.lane ? (vu64){ 0 } : splat(line, size);
#ifdef HAS_MASKS
			if (from.lane == size && lanes * size > j * TSR_VECTOR_SIZE) {
				int64_t bytes = lanes * size - j * TSR_VECTOR_SIZE;

				chunk[j] = (vu64)_mm512_maskz_loadu_epi8(
					bytes < 64 ? (1ull << bytes) - 1 : ~0ull,
					line + j * TSR_VECTOR_SIZE);
			}
#endif
		}
		store_chunk(to.at + i * to.line, chunk, TSR_CHUNK * size);
	}
#ifdef HAS_MASKS
	if (from.lane == size)
		return;
#endif
	if (from.lane)
		VARIANT(tsr_simd_moves).by_shift[__builtin_ctzll(size)](&to, &from, lines, lanes);
}

#define MOVE(size)                                                                          \
	static void move_##size(const struct tsr_grid *to, const struct tsr_grid *from,     \
				int64_t lines, int64_t lanes)                               \
	{                                                                                   \
		move(*to, *from, lines, lanes, size);                                       \
	}                                                                                   \
	static void to_chunk_##size(const struct tsr_grid *to, const struct tsr_grid *from, \
				    int64_t lines, int64_t lanes)                           \
	{                                                                                   \
		to_chunk(*to, *from, lines, lanes, size);                                   \
	}

MOVE(1)
MOVE(2)
MOVE(4)
MOVE(8)

INLINE void pick_pieces(struct tsr_grid even, char *base, const int64_t *offsets, int64_t lines,
			int64_t bytes, int64_t piece, bool back)
{
	for (int64_t i = 0; i < lines; i++, even.at += even.line) {
		struct tsr_grid window = { .at = base + offsets[i] };

		if (piece >= 16 && i + TSR_WINDOWS_AHEAD < lines)
			tsr_window_prefetch(base + offsets[i + TSR_WINDOWS_AHEAD], bytes);
		copy_pieces(back ? window : even, back ? even : window, 1, bytes, piece);
	}
}

/* Copies between the lines of @even and the windows at @offsets, or @back. */
INLINE void pick_windows(struct tsr_grid even, char *base, const int64_t *offsets, int64_t lines,
			 int64_t bytes, bool back)
{
	if (bytes == 1)
		pick_pieces(even, base, offsets, lines, 1, 1, back);
	else if (bytes < 4)
		pick_pieces(even, base, offsets, lines, bytes == 2 ? 2 : 3, 2, back);
	else if (bytes == 4)
		pick_pieces(even, base, offsets, lines, 4, 4, back);
	else if (bytes == 8)
		pick_pieces(even, base, offsets, lines, 8, 8, back);
	else if (bytes < 8)
		pick_pieces(even, base, offsets, lines, bytes, 4, back);
	else if (bytes <= 16)
		pick_pieces(even, base, offsets, lines, bytes, 8, back);
	else if (bytes <= 32)
		pick_pieces(even, base, offsets, lines, bytes, 16, back);
	else if (bytes < TSR_VECTOR_SIZE)
		pick_pieces(even, base, offsets, lines, bytes, 32, back);
	else
		pick_pieces(even, base, offsets, lines, bytes, TSR_VECTOR_SIZE, back);
}

static void pick(const struct tsr_grid *to, const char *base, const int64_t *offsets, int64_t lines,
		 int64_t bytes)
{
	pick_windows(*to, (char *)base, offsets, lines, bytes, false);
}

static void put(const struct tsr_grid *from, char *base, const int64_t *offsets, int64_t lines,
		int64_t bytes)
{
	pick_windows(*from, base, offsets, lines, bytes, true);
}

const struct tsr_simd_moves VARIANT(tsr_simd_moves) = {
	.by_shift = { move_1, move_2, move_4, move_8 },
	.to_chunk = { to_chunk_1, to_chunk_2, to_chunk_4, to_chunk_8 },
	.pick = pick,
	.put = put,
};
