/* SPDX-License-Identifier: MIT */
/* Where the windows of a gather or a scatter start. */
#ifndef TSR_ENGINES_WINDOWS_H
#define TSR_ENGINES_WINDOWS_H

#include "engines/matrix.h"

/* Windows are taken in blocks of at most this many, with this many elements in all. */
#define TSR_WINDOWS_IN_BLOCK 512
#define TSR_WINDOW_ELEMENTS 8192

struct tsr_windows {
	const struct tsr_simd *simd;
	const struct tsr_isa_view *views; /* all of the program's */
	const struct tsr_isa_index *indices;
	const struct tsr_matrix *sources; /* of each index, with the batch as lanes */
	uint32_t num_indices;
	struct tsr_tile all; /* [batch] by [window] */
	int64_t lines; /* of a block; only one, unless it has whole windows */
	int64_t lanes;
	struct tsr_group batch;
	struct tsr_group window;
};

/* A block's indices, in scratch memory, where they cannot change. */
struct tsr_window_block {
	uint64_t raw[TSR_WINDOWS_IN_BLOCK + TSR_CHUNK];
	int64_t values[TSR_ISA_MAX_RANK][TSR_WINDOWS_IN_BLOCK]; /* clamped */
	bool outside[TSR_WINDOWS_IN_BLOCK]; /* some index had to be */
	bool any_outside;
};

/* For the operand @view, in blocks of at most @elements. False if memory ran out. */
bool tsr_windows_init(struct tsr_windows *windows, const struct tsr_simd *simd,
		      const struct tsr_task *task, const struct tsr_isa_view *view,
		      int64_t elements);

void tsr_windows_read(const struct tsr_windows *windows, char *const *bindings,
		      const struct tsr_tile *tile, struct tsr_window_block *block);

/* The bytes that @indices, those of one operand, add to the start of each of @count windows. */
void tsr_windows_place(const struct tsr_windows *windows, const struct tsr_window_block *block,
		       const struct tsr_isa_index *indices, int64_t size, int64_t count,
		       int64_t *offsets);

/*
 * The two above in one pass, for the operand that @windows was made for. False if the indices are
 * not plain runs of memory, or if one is outside and @may_clamp is not set.
 */
bool tsr_windows_place_quickly(const struct tsr_windows *windows, char *const *bindings,
			       const struct tsr_tile *tile, int64_t size, bool may_clamp,
			       int64_t *offsets);

/* Adds the offset of each line of @tile in @matrix, which is then left with only its lanes. */
void tsr_windows_add_lines(const struct tsr_windows *windows, struct tsr_window_block *block,
			   struct tsr_matrix *matrix, const struct tsr_tile *tile,
			   int64_t *offsets);

/* Asks for the start of a window that will soon be used. */
static inline void tsr_window_prefetch(const char *at, int64_t bytes)
{
	for (int64_t i = 0; i < bytes && i < 512; i += 64)
		__builtin_prefetch(at + i);
}

#define TSR_WINDOWS_AHEAD 8

#endif
