// SPDX-License-Identifier: MIT
/* Simplifying a nest of copying loops, and choosing its order and its innermost kernel. */
#include "layout/strided.h"

#include <stdlib.h>
#include <string.h>

#define LARGE_SIZE ((int64_t)128 << 10)
#define LONG_RUN 2048 /* bytes that are worth streaming even if both ends are parts of lines */
#define PLANES_AHEAD 3
#define GATHER_ROWS 16 /* source rows that a plain loop reads across at a time */

/* Loops, the innermost first. */
struct nest {
	int depth;
	struct tsr_loop loops[TSR_MAX_LOOPS];
};

struct job {
	char *to;
	const char *from;
	int64_t size;
	bool stream;
	bool large; /* so the source is unlikely to be in the cache */
	struct nest nest;
};

/* A point in a nest, and its offsets. */
struct cursor {
	int64_t to, from;
	int64_t counters[TSR_MAX_LOOPS];
};

typedef void plane_fn(char *to, const char *from, const struct tsr_plane *plane);

static int64_t min(int64_t a, int64_t b)
{
	return a < b ? a : b;
}

static void cursor_start(struct cursor *cursor, const struct nest *nest)
{
	cursor->to = 0;
	cursor->from = 0;
	for (int i = 0; i < nest->depth; i++)
		cursor->counters[i] = 0;
}

/* After the last point it returns false, and is at the first again. */
static inline bool cursor_next(struct cursor *cursor, const struct nest *nest)
{
	for (int i = 0; i < nest->depth; i++) {
		const struct tsr_loop *loop = &nest->loops[i];

		if (++cursor->counters[i] < loop->count) {
			cursor->to += loop->to;
			cursor->from += loop->from;
			return true;
		}
		cursor->counters[i] = 0;
		cursor->to -= (loop->count - 1) * loop->to;
		cursor->from -= (loop->count - 1) * loop->from;
	}
	return false;
}

/* Takes a loop out of the nest. Past its depth, every loop runs once. */
static struct tsr_loop take(struct nest *nest, int index)
{
	struct tsr_loop loop = { .count = 1 };

	if (index < nest->depth) {
		loop = nest->loops[index];
		nest->depth--;
		for (int i = index; i < nest->depth; i++)
			nest->loops[i] = nest->loops[i + 1];
	}
	return loop;
}

static int64_t distance(const struct tsr_loop *loop, bool in_source)
{
	return labs(in_source ? loop->from : loop->to);
}

static void sort(struct nest *nest, bool by_source)
{
	for (int i = 1; i < nest->depth; i++) {
		struct tsr_loop loop = nest->loops[i];
		int j = i;

		for (; j && distance(&nest->loops[j - 1], by_source) > distance(&loop, by_source);
		     j--)
			nest->loops[j] = nest->loops[j - 1];
		nest->loops[j] = loop;
	}
}

static void reverse(struct job *job, struct tsr_loop *loop)
{
	job->to += (loop->count - 1) * loop->to;
	job->from += (loop->count - 1) * loop->from;
	loop->to = -loop->to;
	loop->from = -loop->from;
}

/* Puts the loops in the target's order, and joins those that continue one another. */
static void simplify(struct job *job, const struct tsr_loop *loops, int depth)
{
	struct nest *nest = &job->nest;

	for (nest->depth = 0; nest->depth < depth; nest->depth++) {
		struct tsr_loop *loop = &nest->loops[nest->depth];

		*loop = loops[depth - 1 - nest->depth];
		if (loop->to < 0)
			reverse(job, loop);
	}
	sort(nest, false);
	for (int i = nest->depth - 1; i > 0; i--) {
		struct tsr_loop *inner = &nest->loops[i - 1], *outer = &nest->loops[i];

		if (outer->to == inner->count * inner->to &&
		    outer->from == inner->count * inner->from)
			inner->count *= take(nest, i).count;
	}
}

/* The loop that moves least in the source, without standing still; 0 if there is none. */
static int finest_in_source(const struct nest *nest)
{
	int finest = 0;

	for (int i = 1; i < nest->depth; i++) {
		int64_t best = labs(nest->loops[finest].from);

		if (nest->loops[i].from && labs(nest->loops[i].from) < best)
			finest = i;
	}
	return finest;
}

static void run_planes(struct job *job, plane_fn *kernel, struct tsr_loop inner,
		       struct tsr_loop outer)
{
	struct tsr_plane plane = { outer, inner, job->size, job->stream, 0 };
	struct cursor at;

	if (job->large && job->nest.depth)
		plane.ahead = PLANES_AHEAD * job->nest.loops[0].from;
	cursor_start(&at, &job->nest);
	do {
		kernel(job->to + at.to, job->from + at.from, &plane);
	} while (cursor_next(&at, &job->nest));
}

static bool steps_by_lines(const struct nest *nest)
{
	int64_t bits = 0;

	for (int i = 0; i < nest->depth; i++)
		bits |= nest->loops[i].to;
	return bits % TSR_CACHE_LINE == 0;
}

/*
 * Streaming whole lines costs the same in any order, so then the source may have its way. Returns
 * whether the lines are whole.
 */
static bool order_for_streaming(struct job *job, int64_t run)
{
	if (!job->stream || ((uintptr_t)job->to | run) % TSR_CACHE_LINE ||
	    !steps_by_lines(&job->nest))
		return false;
	sort(&job->nest, true);
	return true;
}

static void copy_rows(struct job *job)
{
	struct tsr_loop inner;

	order_for_streaming(job, job->size);
	inner = take(&job->nest, 0);
	run_planes(job, tsr_kernels->copy_plane, inner, take(&job->nest, 0));
}

/* The transpose of last resort: an element at a time, in strips that stay in the cache. */
static void copy_strips(struct job *job, int finest)
{
	struct tsr_loop along = take(&job->nest, finest), across = take(&job->nest, 0);
	int64_t rows = along.count < GATHER_ROWS ? GATHER_ROWS * GATHER_ROWS : GATHER_ROWS;
	struct tsr_plane plane = { along, across, job->size, false, 0 };
	struct cursor at;

	cursor_start(&at, &job->nest);
	do {
		for (int64_t i = 0; i < across.count; i += rows) {
			plane.inner.count = min(rows, across.count - i);
			tsr_kernels->copy_plane(job->to + at.to + i * across.to,
						job->from + at.from + i * across.from, &plane);
		}
	} while (cursor_next(&at, &job->nest));
}

/* The widest kernels whose vectors fit in @length bytes, or NULL. */
static const struct tsr_kernels *kernels_for(int64_t length)
{
	if (length >= tsr_kernels->vector_size)
		return tsr_kernels;
	return length >= tsr_kernels_baseline.vector_size ? &tsr_kernels_baseline : NULL;
}

static bool can_zip(int64_t rows, int64_t size, int64_t pitch, int64_t length)
{
	return (rows == 2 || rows == 3 || rows == 4 || rows == 8) && size <= 4 &&
	       pitch == rows * size && length > rows && kernels_for(length * size);
}

static bool try_zip(struct job *job, int finest)
{
	struct tsr_loop target = job->nest.loops[0], source = job->nest.loops[finest];
	int64_t size = job->size, run;
	bool zip = can_zip(target.count, size, source.to, source.count);

	if (!zip && !can_zip(source.count, size, target.from, target.count))
		return false;
	take(&job->nest, finest);
	take(&job->nest, 0);
	run = zip ? target.count * source.count * size : target.count * size;
	if (!order_for_streaming(job, zip ? run : run | source.to) && run < LONG_RUN)
		job->stream = false;
	if (zip)
		run_planes(job, kernels_for(source.count * size)->zip, source, target);
	else
		run_planes(job, kernels_for(target.count * size)->unzip, target, source);
	return true;
}

/* Loops that together walk consecutive elements of one side: a row of the transpose. */
struct chain {
	struct nest nest;
	int64_t length;
	bool in_source;
};

static bool extend(struct chain *chain, struct job *job)
{
	for (int i = 0; i < job->nest.depth; i++) {
		const struct tsr_loop *loop = &job->nest.loops[i];

		if ((chain->in_source ? loop->from : loop->to) == chain->length * job->size) {
			chain->length *= loop->count;
			chain->nest.loops[chain->nest.depth++] = take(&job->nest, i);
			return true;
		}
	}
	return false;
}

/* Grows the shorter chain first, so that neither takes a loop that the other needs more. */
static void find_chains(struct job *job, struct chain *source, struct chain *target)
{
	struct chain *shorter, *longer;

	source->nest.depth = 0;
	source->length = 1;
	source->in_source = true;
	target->nest.depth = 0;
	target->length = 1;
	target->in_source = false;
	do {
		shorter = target->length <= source->length ? target : source;
		longer = shorter == target ? source : target;
	} while (extend(shorter, job) || extend(longer, job));
}

/* Lists the offsets, on the other side, of a chain's next @count points. */
static void list_rows(const struct chain *chain, struct cursor *at, int64_t *rows, int64_t count)
{
	const struct tsr_loop *loop = &chain->nest.loops[0];
	int64_t stride = chain->in_source ? loop->to : loop->from;

	while (count) {
		int64_t run = min(count, loop->count - at->counters[0]);
		int64_t offset = chain->in_source ? at->to : at->from;

		for (int64_t i = 0; i < run; i++)
			*rows++ = offset + i * stride;
		count -= run;
		at->counters[0] += run - 1;
		at->to += (run - 1) * loop->to;
		at->from += (run - 1) * loop->from;
		cursor_next(at, &chain->nest);
	}
}

/* Some source rows, which become a piece of each target row. */
struct band {
	int count;
	int shared; /* how many of them the band before had too */
	int64_t rows[TSR_BLOCK_BYTES];
};

static void transpose_band(char *to, const char *from, const struct job *job,
			   const struct chain *source, const struct band *band,
			   const struct band *next_band)
{
	const struct tsr_kernels *kernels = kernels_for(source->length * job->size);
	int64_t width = kernels->vector_size / job->size;
	/* Enough to read a few lines of each source row, and no more. */
	int64_t rows = job->size < 4 ? TSR_BLOCK_ROWS : TSR_BLOCK_ROWS / 2;
	int64_t to_rows[TSR_BLOCK_ROWS];
	struct tsr_block block = { .from_rows = band->rows,
				   .to_rows = to_rows,
				   .from_count = band->count,
				   .size = (int)job->size,
				   .stream = job->stream,
				   .trim_start = band->shared,
				   .trim_end = next_band->shared };
	struct cursor at;

	cursor_start(&at, &source->nest);
	for (int64_t done = 0; done < source->length; done += rows) {
		int64_t count = min(source->length - done, rows);
		/* A last piece shorter than a vector takes some rows again. */
		int64_t again = count < width ? width - count : 0;
		int64_t next = (done + count) % source->length;

		memmove(to_rows, to_rows + rows - again, again * sizeof(*to_rows));
		list_rows(source, &at, to_rows + again, count);
		block.to_count = (int)(again + count);
		if (job->large) {
			block.next = from + next * job->size;
			block.next_rows = (next ? band : next_band)->rows;
			block.next_count = (next ? band : next_band)->count;
			block.next_bytes = (int)(min(source->length - next, rows) * job->size);
		}
		kernels->transpose(to, from + (done - again) * job->size, &block);
	}
}

/*
 * Streaming wants whole lines. If all target rows start alike within a line, a short first band
 * aligns the others. If not, bands overlap by a line, and each row takes the lines that it fills.
 */
static void transpose(char *to, const char *from, const struct job *job, const struct chain *source,
		      const struct chain *target)
{
	int64_t room = TSR_BLOCK_BYTES / job->size, skew = 0, overlap = 0, done = 0;
	struct band bands[2];
	struct cursor at;

	if (job->stream && target->length > room) {
		if (steps_by_lines(&source->nest))
			skew = (int64_t)((uintptr_t)to % TSR_CACHE_LINE) / job->size;
		else
			overlap = TSR_CACHE_LINE / job->size;
	}
	cursor_start(&at, &target->nest);
	bands[0].count = (int)min(target->length, room - skew);
	bands[0].shared = 0;
	list_rows(target, &at, bands[0].rows, bands[0].count);
	for (int now = 0; bands[now].count; now = !now) {
		struct band *band = &bands[now], *next = &bands[!now];
		int64_t fresh = min(target->length - done - band->count, room - overlap);

		next->shared = fresh ? (int)overlap : 0;
		next->count = next->shared + (int)fresh;
		memcpy(next->rows, band->rows + band->count - next->shared,
		       next->shared * sizeof(*next->rows));
		list_rows(target, &at, next->rows + next->shared, fresh);
		transpose_band(to + done * job->size, from, job, source, band, next);
		done += band->count - next->shared;
	}
}

static bool try_transpose(struct job *job)
{
	struct chain source, target;
	struct cursor at;

	find_chains(job, &source, &target);
	if (!source.nest.depth || !kernels_for(source.length * job->size)) {
		while (source.nest.depth)
			job->nest.loops[job->nest.depth++] = take(&source.nest, 0);
		while (target.nest.depth)
			job->nest.loops[job->nest.depth++] = take(&target.nest, 0);
		sort(&job->nest, false);
		return false;
	}
	cursor_start(&at, &job->nest);
	do {
		transpose(job->to + at.to, job->from + at.from, job, &source, &target);
	} while (cursor_next(&at, &job->nest));
	return true;
}

/* Whether the elements suit the vector kernels, and are consecutive along a loop on each side. */
static bool is_transpose(struct job *job, int finest)
{
	struct tsr_loop *loop = &job->nest.loops[finest];

	if (job->size > TSR_LANE || (job->size & (job->size - 1)) ||
	    job->nest.loops[0].to != job->size || labs(loop->from) != job->size)
		return false;
	if (loop->from < 0)
		reverse(job, loop);
	return true;
}

void tsr_strided_copy(char *to, const char *from, const struct tsr_loop *loops, int depth,
		      int64_t size, bool stream)
{
	int64_t total = size;
	struct job job;
	int finest;

	for (int i = 0; i < depth; i++)
		total *= loops[i].count;
	job.large = total >= LARGE_SIZE;
	job.to = to;
	job.from = from;
	job.size = size;
	job.stream = stream;
	simplify(&job, loops, depth);
	if (job.nest.depth && job.nest.loops[0].to == size && job.nest.loops[0].from == size)
		job.size *= take(&job.nest, 0).count;

	finest = finest_in_source(&job.nest);
	if (!finest || job.size >= TSR_CACHE_LINE)
		copy_rows(&job);
	else if (!is_transpose(&job, finest) || !(try_zip(&job, finest) || try_transpose(&job)))
		copy_strips(&job, finest_in_source(&job.nest));
}

void tsr_strided_zero(char *to, const struct tsr_loop *loops, int depth, int64_t size)
{
	struct cursor at;
	struct job job;

	job.to = to;
	job.from = to;
	simplify(&job, loops, depth);
	if (job.nest.depth && job.nest.loops[0].to == size)
		size *= take(&job.nest, 0).count;
	cursor_start(&at, &job.nest);
	do {
		memset(job.to + at.to, 0, size);
	} while (cursor_next(&at, &job.nest));
}
