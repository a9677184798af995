// SPDX-License-Identifier: MIT
/* The innermost loops of copies. The build sets VECTOR_SIZE, KERNELS and KERNELS_NAME. */
#include "layout/kernels.h"

#include <string.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#define INLINE static inline __attribute__((always_inline))
#ifndef UNROLL
#define UNROLL _Pragma("GCC unroll 16")
#endif
#define LINE_ALIGNED __attribute__((aligned(TSR_CACHE_LINE)))

#define ZIP_BYTES 512 /* of each row, at a time */
#define MAX_ZIP_ROWS 8
#define PREFETCH_BYTES 2048
#define SHORT_RUN 2048 /* bytes that a loop copies faster than a call to memcpy() */

typedef uint8_t vector __attribute__((vector_size(VECTOR_SIZE)));
typedef uint16_t vector16 __attribute__((vector_size(VECTOR_SIZE)));
typedef uint32_t vector32 __attribute__((vector_size(VECTOR_SIZE)));
typedef uint64_t vector64 __attribute__((vector_size(VECTOR_SIZE)));
typedef uint64_t lane __attribute__((vector_size(TSR_LANE)));

INLINE int64_t min(int64_t a, int64_t b)
{
	return a < b ? a : b;
}

INLINE vector load(const void *from)
{
	vector value;

	memcpy(&value, from, sizeof(value));
	return value;
}

INLINE void store(void *to, vector value)
{
	memcpy(to, &value, sizeof(value));
}

INLINE void stream_vector(void *to, vector value)
{
#if VECTOR_SIZE == 64 && defined(__AVX512F__)
	_mm512_stream_si512(to, (__m512i)value);
#elif VECTOR_SIZE == 32 && defined(__AVX2__)
	_mm256_stream_si256(to, (__m256i)value);
#elif VECTOR_SIZE == 16 && defined(__x86_64__)
	_mm_stream_si128(to, (__m128i)value);
#else
	store(to, value);
#endif
}

INLINE void stream_lane(void *to, const void *from)
{
#ifdef __x86_64__
	_mm_stream_si128(to, _mm_loadu_si128(from));
#else
	memcpy(to, from, TSR_LANE);
#endif
}

/* Copies from @size to twice @size bytes, as two pieces that may overlap. */
INLINE void copy_ends(char *to, const char *from, int64_t length, int size)
{
	memcpy(to, from, size);
	memcpy(to + length - size, from + length - size, size);
}

/* Takes a vector's length or more. */
INLINE void copy_vectors(char *to, const char *from, int64_t length)
{
	for (int64_t i = 0; i < length - VECTOR_SIZE; i += VECTOR_SIZE)
		store(to + i, load(from + i));
	store(to + length - VECTOR_SIZE, load(from + length - VECTOR_SIZE));
}

INLINE void copy_run(char *to, const char *from, int64_t length)
{
	if (length >= VECTOR_SIZE) {
		copy_vectors(to, from, length);
	} else if (length >= 32) {
		copy_ends(to, from, length, 32);
	} else if (length >= 16) {
		copy_ends(to, from, length, 16);
	} else if (length >= 8) {
		copy_ends(to, from, length, 8);
	} else if (length >= 4) {
		copy_ends(to, from, length, 4);
	} else if (length >= 2) {
		copy_ends(to, from, length, 2);
	} else if (length > 0) {
		memcpy(to, from, 1);
	}
}

/* Streaming part of a line is slow, unless the rest of it follows at once: it is @joined. */
INLINE void stream_edge(char *to, const char *from, int64_t length, bool joined)
{
	if (!joined) {
		copy_run(to, from, length);
		return;
	}
	for (int64_t i = 0; i < length; i += TSR_LANE)
		stream_lane(to + i, from + i);
}

INLINE void stream_run(char *to, const char *from, int64_t length, bool joined)
{
	int64_t done = min(length, (int64_t)(-(uintptr_t)to % TSR_CACHE_LINE));

	if (done)
		stream_edge(to, from, done, joined);
	for (; done + TSR_CACHE_LINE <= length; done += TSR_CACHE_LINE) {
		UNROLL
		for (int i = 0; i < TSR_CACHE_LINE; i += VECTOR_SIZE)
			stream_vector(to + done + i, load(from + done + i));
	}
	if (done < length)
		stream_edge(to + done, from + done, length - done, joined);
}

INLINE void write_vectors(char *to, const char *from, int64_t length, bool stream)
{
	if (stream)
		stream_run(to, from, length, false);
	else
		copy_vectors(to, from, length);
}

/* The address need not be valid, so it is not formed as a pointer into anything. */
INLINE void prefetch(const char *base, int64_t offset, int64_t length)
{
	uintptr_t start = (uintptr_t)base + offset;

	for (uintptr_t line = start & -TSR_CACHE_LINE; line < start + length;
	     line += TSR_CACHE_LINE)
		__builtin_prefetch((void *)line, 0, 3);
}

static void stream(char *to, const char *from, int64_t length)
{
	stream_run(to, from, length, false);
}

INLINE void copy_elements(char *to, const char *from, const struct tsr_plane *plane, int size)
{
	const struct tsr_loop outer = plane->outer, inner = plane->inner;

	for (int64_t i = 0; i < outer.count; i++) {
		const char *source = from + i * outer.from;
		char *target = to + i * outer.to;

		if (inner.to == size && inner.from == 0) {
			char value[TSR_LANE];

			memcpy(value, source, size);
			for (int64_t j = 0; j < inner.count; j++)
				memcpy(target + j * size, value, size);
			continue;
		}
#pragma GCC unroll 4
		for (int64_t j = 0; j < inner.count; j++)
			memcpy(target + j * inner.to, source + j * inner.from, size);
	}
}

static void copy_runs(char *to, const char *from, const struct tsr_plane *plane)
{
	const struct tsr_loop outer = plane->outer, inner = plane->inner;
	const int64_t size = plane->size;
	bool joined = inner.to == size && inner.count * size >= 4L * TSR_CACHE_LINE &&
		      ((uintptr_t)to | size | outer.to) % TSR_LANE == 0;
	bool streaming = plane->stream && (joined || size >= TSR_CACHE_LINE);
	int64_t ahead = plane->stream && size < PREFETCH_BYTES ? PREFETCH_BYTES / size : 0;

	for (int64_t i = 0; i < outer.count; i++) {
		for (int64_t j = 0; j < inner.count; j++) {
			const char *source = from + i * outer.from + j * inner.from;
			char *target = to + i * outer.to + j * inner.to;

			if (ahead && inner.from != size)
				prefetch(source,
					 inner.count > 2 * ahead ? ahead * inner.from : outer.from,
					 size);
			if (streaming)
				stream_run(target, source, size, joined);
			else if (size > SHORT_RUN)
				memcpy(target, source, size);
			else
				copy_run(target, source, size);
		}
	}
}

static void copy_plane(char *to, const char *from, const struct tsr_plane *plane)
{
	switch (plane->size) {
	case 1:
		return copy_elements(to, from, plane, 1);
	case 2:
		return copy_elements(to, from, plane, 2);
	case 4:
		return copy_elements(to, from, plane, 4);
	case 8:
		return copy_elements(to, from, plane, 8);
	case 16:
		return copy_elements(to, from, plane, 16);
	default:
		return copy_runs(to, from, plane);
	}
}

/* Indices that take @k elements in turn from each of two vectors of @n, starting at @i. */
#define TURNS_1(i, n) (i), (n) + (i)
#define TURNS_2(i, n) TURNS_1(i, n), TURNS_1((i) + 1, n)
#define TURNS_4(i, n) TURNS_2(i, n), TURNS_2((i) + 2, n)
#define TURNS_8(i, n) TURNS_4(i, n), TURNS_4((i) + 4, n)
#define LANES_16(k, i, n) TURNS_##k(i, n)
#define LANES_32(k, i, n) LANES_16(k, i, n), LANES_16(k, (i) + 2 * (k), n)
#define LANES_64(k, i, n) LANES_32(k, i, n), LANES_32(k, (i) + 4 * (k), n)
#define PASTE(a, b) a##b
#define LANES(size) PASTE(LANES_, size)
#define INTERLEAVE(type, k, a, b, i)      \
	((vector)__builtin_shufflevector( \
		(type)(a), (type)(b), LANES(VECTOR_SIZE)(k, i, 2 * (k)*VECTOR_SIZE / TSR_LANE)))

/* Within each lane, interleaves the elements of the low halves, and those of the high halves. */
INLINE void interleave(vector *out, vector a, vector b, int size)
{
	if (size == 1) {
		out[0] = INTERLEAVE(vector, 8, a, b, 0);
		out[1] = INTERLEAVE(vector, 8, a, b, 8);
	} else if (size == 2) {
		out[0] = INTERLEAVE(vector16, 4, a, b, 0);
		out[1] = INTERLEAVE(vector16, 4, a, b, 4);
	} else if (size == 4) {
		out[0] = INTERLEAVE(vector32, 2, a, b, 0);
		out[1] = INTERLEAVE(vector32, 2, a, b, 2);
	} else {
		out[0] = INTERLEAVE(vector64, 1, a, b, 0);
		out[1] = INTERLEAVE(vector64, 1, a, b, 1);
	}
}

/*
 * Interleaves @count vectors within each lane, in rounds that each move one bit of an element's
 * position from the top to the bottom. With @ways = @count that is a zip, and with as many ways as
 * a lane has elements it is an unzip. Where those are equal, both are a transpose.
 */
INLINE void shuffle(vector *rows, int count, int ways, int size)
{
	vector next[TSR_LANE];

	UNROLL
	for (int round = 0; round < __builtin_ctz(ways); round++) {
		UNROLL
		for (int64_t i = 0; i < count / 2; i++)
			interleave(next + 2 * i, rows[i], rows[i + count / 2], size);
		UNROLL
		for (int i = 0; i < count; i++)
			rows[i] = next[i];
	}
}

/* Stores lane 0 of every vector, then lane 1 and so on, @pitch bytes apart. */
INLINE void store_lanes(char *to, int64_t pitch, const vector *rows, int count)
{
	UNROLL
	for (int i = 0; i < count; i++) {
		vector64 row = (vector64)rows[i];
		const lane lanes[] = {
			__builtin_shufflevector(row, row, 0, 1),
#if VECTOR_SIZE >= 32
			__builtin_shufflevector(row, row, 2, 3),
#endif
#if VECTOR_SIZE >= 64
			__builtin_shufflevector(row, row, 4, 5),
			__builtin_shufflevector(row, row, 6, 7),
#endif
		};

		UNROLL
		for (int l = 0; l < VECTOR_SIZE / TSR_LANE; l++)
			memcpy(to + (l * count + i) * pitch, &lanes[l], TSR_LANE);
	}
}

/* A vector whose lanes are @pitch bytes apart. */
INLINE vector load_lanes(const char *from, int64_t pitch)
{
	lane lanes[VECTOR_SIZE / TSR_LANE];

	UNROLL
	for (int l = 0; l < VECTOR_SIZE / TSR_LANE; l++)
		memcpy(&lanes[l], from + l * pitch, TSR_LANE);
#if VECTOR_SIZE == 64
	return (vector)__builtin_shufflevector(
		__builtin_shufflevector(lanes[0], lanes[1], 0, 1, 2, 3),
		__builtin_shufflevector(lanes[2], lanes[3], 0, 1, 2, 3), 0, 1, 2, 3, 4, 5, 6, 7);
#elif VECTOR_SIZE == 32
	return (vector)__builtin_shufflevector(lanes[0], lanes[1], 0, 1, 2, 3);
#else
	return (vector)lanes[0];
#endif
}

/*
 * Going through a buffer lets both sides be touched in runs of whole lines, a few rows at a time,
 * so rows whose distance is a power of two do not fight over one set of the cache.
 */
INLINE void transpose_sized(char *to, const char *from, const struct tsr_block *block, int size)
{
	char buffer[TSR_BLOCK_ROWS][TSR_BLOCK_BYTES] LINE_ALIGNED;
	const struct tsr_block b = *block;
	const int group = TSR_LANE / size, width = VECTOR_SIZE / size;

	for (int64_t i = 0; i < b.from_count; i += group) {
		const char *sources[TSR_LANE];

		UNROLL
		for (int k = 0; k < group; k++)
			sources[k] = from + b.from_rows[min(i + k, b.from_count - 1)];
		for (int next = 0; next < b.to_count; next += width) {
			int64_t j = min(next, b.to_count - width);
			vector rows[TSR_LANE];

			UNROLL
			for (int k = 0; k < group; k++)
				rows[k] = load(sources[k] + j * size);
			shuffle(rows, group, group, size);
			store_lanes(&buffer[j][i * size], TSR_BLOCK_BYTES, rows, group);
		}
	}
	/* Prefetching among the stores keeps reads and writes of memory going at once. */
	for (int j = 0, row = 0; j < b.to_count; j++) {
		char *target = to + b.to_rows[j];
		int64_t start = b.trim_start ? (int64_t)(-(uintptr_t)target % TSR_CACHE_LINE) : 0;
		int64_t end = (int64_t)b.from_count * size;

		if (b.trim_end)
			end -= (int64_t)((uintptr_t)(target + end) % TSR_CACHE_LINE);
		for (; row * b.to_count < (j + 1) * b.next_count; row++)
			prefetch(b.next, b.next_rows[row], b.next_bytes);
		if (b.stream)
			stream_run(target + start, buffer[j] + start, end - start, false);
		else
			copy_run(target, buffer[j], end);
	}
}

static void transpose(char *to, const char *from, const struct tsr_block *block)
{
	switch (block->size) {
	case 1:
		return transpose_sized(to, from, block, 1);
	case 2:
		return transpose_sized(to, from, block, 2);
	case 4:
		return transpose_sized(to, from, block, 4);
	case 8:
		return transpose_sized(to, from, block, 8);
	default:
		return transpose_sized(to, from, block, 16);
	}
}

/* Zips a vector's worth of each row. Three rows are left to the compiler's vectoriser. */
INLINE void zip_vectors(char *restrict to, const char *restrict from, int64_t pitch, int count,
			int size)
{
	vector rows[MAX_ZIP_ROWS];

	if (count == 3) {
		for (int64_t i = 0; i < VECTOR_SIZE; i += size) {
			UNROLL
			for (int64_t k = 0; k < count; k++)
				memcpy(to + i * count + k * size, from + k * pitch + i, size);
		}
		return;
	}
	UNROLL
	for (int k = 0; k < count; k++)
		rows[k] = load(from + k * pitch);
	shuffle(rows, count, count, size);
	store_lanes(to, TSR_LANE, rows, count);
}

INLINE void unzip_vectors(char *restrict to, const char *restrict from, int count, int size)
{
	vector rows[MAX_ZIP_ROWS];

	if (count == 3) {
		for (int64_t i = 0; i < VECTOR_SIZE; i += size) {
			UNROLL
			for (int64_t k = 0; k < count; k++)
				memcpy(to + k * ZIP_BYTES + i, from + i * count + k * size, size);
		}
		return;
	}
	UNROLL
	for (int64_t k = 0; k < count; k++)
		rows[k] = load_lanes(from + k * TSR_LANE, (int64_t)count * TSR_LANE);
	shuffle(rows, count, TSR_LANE / size, size);
	UNROLL
	for (int64_t k = 0; k < count; k++)
		store(to + k * ZIP_BYTES, rows[k]);
}

INLINE void zip_sized(char *to, const char *from, const struct tsr_plane *plane, bool zipping,
		      int count, int size)
{
	char buffer[MAX_ZIP_ROWS * ZIP_BYTES] LINE_ALIGNED;
	const int64_t total = plane->inner.count * size;

	for (int64_t done = 0; done < total; done += ZIP_BYTES) {
		int64_t at = min(done, total - VECTOR_SIZE);
		int64_t length = min(ZIP_BYTES, total - at);

		for (int64_t next = 0; next < length; next += VECTOR_SIZE) {
			int64_t i = min(next, length - VECTOR_SIZE);

			if (zipping)
				zip_vectors(buffer + i * count, from + at + i, plane->outer.from,
					    count, size);
			else
				unzip_vectors(buffer + i, from + (at + i) * count, count, size);
		}
		if (zipping) {
			write_vectors(to + at * count, buffer, length * count, plane->stream);
			continue;
		}
		if (plane->ahead && !done)
			prefetch(from, plane->ahead, length * count);
		for (int64_t k = 0; k < count; k++)
			write_vectors(to + k * plane->outer.to + at, buffer + k * ZIP_BYTES, length,
				      plane->stream);
	}
}

INLINE void zip_counted(char *to, const char *from, const struct tsr_plane *plane, bool zipping,
			int count)
{
	if (plane->size == 1)
		zip_sized(to, from, plane, zipping, count, 1);
	else if (plane->size == 2)
		zip_sized(to, from, plane, zipping, count, 2);
	else
		zip_sized(to, from, plane, zipping, count, 4);
}

INLINE void zip_either_way(char *to, const char *from, const struct tsr_plane *plane, bool zipping)
{
	switch (plane->outer.count) {
	case 2:
		return zip_counted(to, from, plane, zipping, 2);
	case 3:
		return zip_counted(to, from, plane, zipping, 3);
	case 4:
		return zip_counted(to, from, plane, zipping, 4);
	default:
		return zip_counted(to, from, plane, zipping, 8);
	}
}

static void zip(char *to, const char *from, const struct tsr_plane *plane)
{
	zip_either_way(to, from, plane, true);
}

static void unzip(char *to, const char *from, const struct tsr_plane *plane)
{
	zip_either_way(to, from, plane, false);
}

static void split_nibbles(uint8_t *restrict wide, const uint8_t *restrict packed, int64_t count)
{
	for (int64_t i = 0; i < count; i++) {
		wide[2 * i] = packed[i] & 0xf;
		wide[2 * i + 1] = packed[i] >> 4;
	}
}

static void join_nibbles(uint8_t *restrict packed, const uint8_t *restrict wide, int64_t count)
{
	for (int64_t i = 0; i < count; i++)
		packed[i] = (wide[2 * i] & 0xf) | (wide[2 * i + 1] << 4);
}

const struct tsr_kernels KERNELS = {
	.name = KERNELS_NAME,
	.vector_size = VECTOR_SIZE,
	.stream = stream,
	.copy_plane = copy_plane,
	.transpose = transpose,
	.zip = zip,
	.unzip = unzip,
	.split_nibbles = split_nibbles,
	.join_nibbles = join_nibbles,
};
