/* SPDX-License-Identifier: MIT */
/* The innermost loops of copies, built once for each instruction set. */
#ifndef TSR_LAYOUT_KERNELS_H
#define TSR_LAYOUT_KERNELS_H

#include <stdbool.h>
#include <stdint.h>

#define TSR_CACHE_LINE 64
#define TSR_LANE 16 /* bytes that every instruction set can shuffle cheaply */

/* The largest block to transpose: bytes of each row written, and the number of those rows. */
#define TSR_BLOCK_BYTES 256
#define TSR_BLOCK_ROWS 128

/* Strides are in bytes. */
struct tsr_loop {
	int64_t count, to, from;
};

/* Two loops around a copy of @size bytes. */
struct tsr_plane {
	struct tsr_loop outer, inner;
	int64_t size;
	bool stream;
	int64_t ahead; /* from the source to that of a later call, if it is worth prefetching */
};

/* Element j of source row i becomes element i of target row j. Rows are given by their offsets. */
struct tsr_block {
	const int64_t *from_rows, *to_rows;
	int from_count, to_count;
	int size; /* of an element: 1, 2, 4, 8 or 16 */
	bool stream;
	/* With @stream: whether part of a line at either end of a target row is left out. */
	bool trim_start, trim_end;

	/* The source rows of the next block, to prefetch. */
	const char *next;
	const int64_t *next_rows;
	int next_count, next_bytes;
};

struct tsr_kernels {
	const char *name;
	int vector_size;

	/* memcpy() around the cache. */
	void (*stream)(char *to, const char *from, int64_t length);

	void (*copy_plane)(char *to, const char *from, const struct tsr_plane *plane);

	/* A source row must be at least a vector long. */
	void (*transpose)(char *to, const char *from, const struct tsr_block *block);

	/*
	 * Between a few rows (the outer loop: 2, 3, 4 or 8), each at least a vector long, and one
	 * run in which their elements, of 1, 2 or 4 bytes, take turns.
	 */
	void (*zip)(char *to, const char *from, const struct tsr_plane *plane);
	void (*unzip)(char *to, const char *from, const struct tsr_plane *plane);

	/* Between @count bytes and twice as many that hold one nibble each, the low one first. */
	void (*split_nibbles)(uint8_t *wide, const uint8_t *packed, int64_t count);
	void (*join_nibbles)(uint8_t *packed, const uint8_t *wide, int64_t count);
};

extern const struct tsr_kernels tsr_kernels_avx512, tsr_kernels_avx2, tsr_kernels_baseline;

/* The widest that the processor runs and TESSERA_ISA allows, chosen as the library loads. */
extern const struct tsr_kernels *tsr_kernels;

/* Switches to the kernels called @name (NULL: the widest), if they can run. Not while copying. */
bool tsr_kernels_select(const char *name);

/* Orders streaming stores before later ones, such as the release store that publishes them. */
static inline void tsr_stream_fence(void)
{
#ifdef __x86_64__
	__builtin_ia32_sfence();
#endif
}

#endif
