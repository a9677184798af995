// SPDX-License-Identifier: MIT
/*
 * The stock engine for FFT, which works in doubles on a few rows side by side.
 *
 * A length with only small factors is transformed as it is. Any other becomes Bluestein's
 * convolution with a chirp, at a longer length; the chirp is transformed as one more row.
 *
 * The work is a list of stages, each of which can be done in pieces. For a short length a slice
 * does them all in scratch memory. For a long one each is a phase, in the workspace.
 */
#include <math.h>
#include <string.h>

#include "engines/matrix.h"
#include "engines/stock.h"

#define MAX_LENGTH ((int64_t)1 << 31) /* so that the square of a position fits */
#define MAX_PASSES 32
#define SCRATCH_POINTS 32768 /* of all the rows in a slice */
#define CACHE_POINTS 8192
#define PIECE_POINTS 8192
#define MAX_WIDTH 16
#define ROOT_RUN 64 /* roots from one sine and cosine, where F32 is all that is asked */
#define PI 3.14159265358979323846

struct fft_plan {
	const struct tsr_simd *simd;
	const struct tsr_matrix *operands; /* [position] by [row] */
	int64_t rows;
	int64_t length;
	int64_t size; /* at which it is transformed */
	int64_t group; /* rows side by side */
	int64_t slice_groups;
	int64_t piece; /* positions */
	uint32_t stages;
	uint32_t passes;
	uint8_t radices[MAX_PASSES];
	bool chirp;
};

struct scratch {
	float stage[PIECE_POINTS];
	double arrays[8 * SCRATCH_POINTS];
};

_Static_assert(sizeof(struct scratch) <= TSR_ENGINE_SCRATCH_SIZE, "too little scratch memory");

struct transform {
	const struct fft_plan *plan;
	const struct tsr_slice *slice;
	struct tsr_complexes roots;
	struct tsr_complexes chirp;
	double *data; /* two sets of real and imaginary parts, between which passes alternate */
	int64_t row;
	int64_t rows;
	int64_t width; /* with the chirp, which comes last */
};

static struct tsr_complexes take(double **memory, int64_t count)
{
	struct tsr_complexes taken = { *memory, *memory + count };

	*memory += 2 * count;
	return taken;
}

static struct transform start(const struct fft_plan *plan, const struct tsr_slice *slice,
			      double *memory, int64_t group)
{
	struct transform transform = { .plan = plan, .slice = slice, .row = group * plan->group };

	transform.rows = tsr_least(plan->group, plan->rows - transform.row);
	transform.width = transform.rows + plan->chirp;
	transform.roots = take(&memory, plan->size);
	transform.chirp = take(&memory, plan->size);
	transform.data = memory;
	return transform;
}

static struct tsr_complexes data_after(const struct transform *transform, uint32_t passes)
{
	int64_t count = transform->plan->size * transform->width;
	double *memory = transform->data + (passes % 2 ? 2 * count : 0);

	return take(&memory, count);
}

/* Turns @part of @whole clockwise. Folding into the first octant makes right angles exact. */
static void turn(int64_t part, int64_t whole, double *re, double *im)
{
	int64_t quarter = (8 * part + whole) / (2 * whole);
	double angle = PI / 2 * ((double)(4 * part - quarter * whole) / (double)whole);
	double c = cos(angle), s = sin(angle);

	*re = (quarter % 2 ? -s : c) * (quarter & 2 ? -1 : 1);
	*im = (quarter % 2 ? c : s) * (quarter & 2 ? 1 : -1);
}

/* Each run of roots is the first run, turned by one exact root. */
static void make_roots(const struct transform *transform, int64_t first, int64_t end)
{
	const struct fft_plan *plan = transform->plan;
	struct tsr_complexes roots = transform->roots;
	double re[ROOT_RUN], im[ROOT_RUN], c, s;
	int64_t run = 1;

	while (plan->operands->type == TSR_ISA_F32 && plan->size > 256 && run < ROOT_RUN &&
	       run * run < end - first)
		run *= 2;
	for (int64_t i = 0; i < run; i++)
		turn(i, plan->size, &re[i], &im[i]);
	for (int64_t at = first; at < end; at += run) {
		turn(at, plan->size, &c, &s);
		for (int64_t i = 0; i < run && at + i < end; i++) {
			roots.re[at + i] = re[i] * c - im[i] * s;
			roots.im[at + i] = re[i] * s + im[i] * c;
		}
	}
}

/* Where it can, a piece makes a part of the first quarter of the roots, and of the others from it. */
static void make_tables(const struct transform *transform, int64_t first, int64_t end)
{
	const struct fft_plan *plan = transform->plan;
	struct tsr_complexes roots = transform->roots, chirp = transform->chirp;
	int64_t parts = plan->size % 4 ? 1 : 4, part = plan->size / parts;

	make_roots(transform, first / parts, end / parts);
	for (int64_t at = 0; at + part < plan->size; at += part) {
		for (int64_t i = at + first / parts; i < at + end / parts; i++) {
			roots.re[i + part] = roots.im[i];
			roots.im[i + part] = -roots.re[i];
		}
	}
	for (int64_t i = first; plan->chirp && i < end && i < plan->length; i++)
		turn(i * i % (2 * plan->length), 2 * plan->length, &chirp.re[i], &chirp.im[i]);
}

/* Between F32 and F64. A map would overrun less than a chunk. */
static void convert(const struct fft_plan *plan, void *to, enum tsr_isa_type to_type, void *from,
		    enum tsr_isa_type from_type, int64_t count)
{
	struct tsr_grid out = { to, 0, tsr_elements[to_type].size };
	struct tsr_grid in = { from, 0, tsr_elements[from_type].size };

	if (count >= TSR_CHUNK) {
		plan->simd->converts->between[from_type][to_type](&out, &in, &in, &in, 1, count);
		return;
	}
	for (int64_t i = 0; i < count; i++) {
		if (to_type == TSR_ISA_F32)
			((float *)to)[i] = (float)((double *)from)[i];
		else
			((double *)to)[i] = ((float *)from)[i];
	}
}

/* Copies positions between @operand and @array. */
static void exchange(const struct transform *transform, int operand, double *array, int64_t first,
		     int64_t end)
{
	const struct fft_plan *plan = transform->plan;
	const struct tsr_matrix *matrix = &plan->operands[operand];
	float *stage = ((struct scratch *)transform->slice->scratch)->stage;
	struct tsr_tile tile = { first, transform->row, end - first, transform->rows };
	int64_t width = transform->width, count = tile.lines * width;
	char *base = transform->slice->operands[operand];
	bool staged = matrix->type == TSR_ISA_F32;
	int64_t size = tsr_elements[matrix->type].size;
	struct tsr_grid grid;

	array += first * width;
	grid = (struct tsr_grid){ staged ? (char *)stage : (char *)array, width * size, size };
	if (operand >= 2) {
		if (staged)
			convert(plan, stage, TSR_ISA_F32, array, TSR_ISA_F64, count);
		tsr_matrix_write(plan->simd, matrix, base, &tile, &grid);
		return;
	}
	if (staged && plan->chirp)
		memset(stage, 0, count * sizeof(*stage));
	tsr_matrix_read(plan->simd, matrix, base, &tile, &grid);
	if (staged)
		convert(plan, array, TSR_ISA_F64, stage, TSR_ISA_F32, count);
}

/* Multiplies each row at @position by c + is, after multiplying its imaginary part by @sign. */
static void multiply(const struct transform *transform, struct tsr_complexes data, int64_t position,
		     double sign, double c, double s)
{
	for (int64_t i = 0, at = position * transform->width; i < transform->rows; i++, at++) {
		double re = data.re[at], im = data.im[at] * sign;

		data.re[at] = re * c - im * s;
		data.im[at] = re * s + im * c;
	}
}

static void load(const struct transform *transform, int64_t first, int64_t end)
{
	const struct fft_plan *plan = transform->plan;
	struct tsr_complexes data = data_after(transform, 0), chirp = transform->chirp;

	for (int i = 0; i < 2 && first < plan->length; i++)
		exchange(transform, i, i ? data.im : data.re, first, tsr_least(end, plan->length));
	for (int64_t i = first; plan->chirp && i < end; i++) {
		int64_t at = i * transform->width, distance = tsr_least(i, plan->size - i);

		if (i < plan->length) {
			multiply(transform, data, i, 1, chirp.re[i], chirp.im[i]);
		} else {
			memset(data.re + at, 0, transform->rows * sizeof(double));
			memset(data.im + at, 0, transform->rows * sizeof(double));
		}
		data.re[at + transform->rows] = distance < plan->length ? chirp.re[distance] : 0;
		data.im[at + transform->rows] = distance < plan->length ? -chirp.im[distance] : 0;
	}
}

/* The conjugate of the product, so that a forward transform can stand for the inverse. */
static void convolve(const struct transform *transform, int64_t first, int64_t end)
{
	struct tsr_complexes data = data_after(transform, transform->plan->passes);
	double scale = 1 / (double)transform->plan->size;

	for (int64_t i = first; i < end; i++) {
		int64_t at = i * transform->width + transform->rows;

		multiply(transform, data, i, -1, data.re[at] * scale, -data.im[at] * scale);
	}
}

static void store(const struct transform *transform, int64_t first, int64_t end)
{
	const struct fft_plan *plan = transform->plan;
	struct tsr_complexes data = data_after(transform, plan->chirp ? 0 : plan->passes);

	end = tsr_least(end, plan->length);
	for (int64_t i = first; plan->chirp && i < end; i++)
		multiply(transform, data, i, -1, transform->chirp.re[i], transform->chirp.im[i]);
	for (int i = 0; i < 2 && first < end; i++)
		exchange(transform, 2 + i, i ? data.im : data.re, first, end);
}

static void run_pass(const struct transform *transform, uint32_t done, int64_t first, int64_t end)
{
	const struct fft_plan *plan = transform->plan;
	struct tsr_butterflies pass = {
		.to = data_after(transform, done + 1),
		.from = data_after(transform, done),
		.roots = transform->roots,
		.length = plan->size,
		.width = transform->width,
		.span = 1,
		.radix = plan->radices[done % plan->passes],
	};

	for (uint32_t i = 0; i < done % plan->passes; i++)
		pass.span *= plan->radices[i];
	plan->simd->butterflies(&pass, first / pass.radix, end / pass.radix);
}

/* Tables, load, passes, then for a chirp the product and the passes again, and store. */
static void run_stage(const struct transform *transform, uint32_t stage, int64_t piece)
{
	const struct fft_plan *plan = transform->plan;
	int64_t first = piece * plan->piece, end = tsr_least(first + plan->piece, plan->size);

	if (stage == 0)
		make_tables(transform, first, end);
	else if (stage == 1)
		load(transform, first, end);
	else if (stage == plan->stages - 1)
		store(transform, first, end);
	else if (stage == 2 + plan->passes)
		convolve(transform, first, end);
	else
		run_pass(transform, stage - 2 - (stage > 2 + plan->passes), first, end);
}

static void run_short(const void *data, const struct tsr_slice *slice)
{
	const struct fft_plan *plan = data;
	struct scratch *scratch = (void *)slice->scratch;
	int64_t first = slice->index * plan->slice_groups;
	int64_t end = tsr_least(first + plan->slice_groups, tsr_pieces(plan->rows, plan->group));

	for (int64_t group = first; group < end; group++) {
		struct transform transform = start(plan, slice, scratch->arrays, group);

		for (uint32_t stage = slice->warm || group > first; stage < plan->stages; stage++) {
			for (int64_t piece = 0; piece * plan->piece < plan->size; piece++)
				run_stage(&transform, stage, piece);
		}
	}
}

/* The tables are made once, and then the other stages run for each group of rows in turn. */
static void run_long(const void *data, const struct tsr_slice *slice)
{
	const struct fft_plan *plan = data;
	uint32_t later = slice->phase ? slice->phase - 1 : 0, each = plan->stages - 1;
	struct transform transform = start(plan, slice, (double *)slice->workspace, later / each);

	run_stage(&transform, slice->phase ? 1 + later % each : 0, slice->index);
}

/* False if @size has a large prime factor. */
static bool factorise(struct fft_plan *plan, int64_t size)
{
	static const uint8_t radices[] = { 4, 2, 3, 5, 7, 11, TSR_LARGEST_RADIX };

	plan->size = size;
	plan->passes = 0;
	for (size_t i = 0; i < sizeof(radices); i++) {
		for (; size % radices[i] == 0; size /= radices[i])
			plan->radices[plan->passes++] = radices[i];
	}
	return size == 1;
}

/* The least power of two, or three quarters of one, that is no less than @least. */
static int64_t smooth_size(int64_t least)
{
	int64_t size = 4;

	while (size < least)
		size *= 2;
	return size / 4 * 3 >= least ? size / 4 * 3 : size;
}

enum tsr_verdict tsr_engine_fft(const struct tsr_engines *engines, struct tsr_task *task,
				struct tsr_job *job)
{
	const struct tsr_isa_dim *dims = tsr_task_dims(task, task->operands);
	struct fft_plan *plan = tsr_fw_arena_alloc(task->arena, sizeof(*plan));
	unsigned int last = task->operands->rank - 1;
	struct tsr_group outer = tsr_group_range(0, last), row = tsr_group_range(last, 1);
	int64_t width, groups;

	if (!plan)
		return TSR_PLAN_NO_MEMORY;
	tsr_group_sort(&outer, dims);
	plan->simd = engines->data;
	plan->operands = tsr_matrices(task, task->operands, 4, &row, &outer);
	plan->rows = tsr_group_size(&outer, dims);
	plan->length = dims[last].size;
	if (!plan->operands)
		return TSR_PLAN_NO_MEMORY;
	if (plan->length > MAX_LENGTH)
		return TSR_PLAN_TOO_LARGE;
	plan->chirp = !factorise(plan, plan->length);
	if (plan->chirp)
		factorise(plan, smooth_size(2 * plan->length - 1));
	plan->stages = 3 + plan->passes + (plan->chirp ? 1 + plan->passes : 0);

	width = plan->size * MAX_WIDTH <= CACHE_POINTS ? MAX_WIDTH : MAX_WIDTH / 2;
	while (width > 1 + plan->chirp && plan->size * width > SCRATCH_POINTS)
		width /= 2;
	plan->group = tsr_least(width - plan->chirp, plan->rows);
	width = plan->group + plan->chirp;
	groups = tsr_pieces(plan->rows, plan->group);
	plan->piece = tsr_least(PIECE_POINTS / width, plan->size);
	job->plan = plan;
	if (plan->size * width <= SCRATCH_POINTS) {
		plan->slice_groups = tsr_even_piece(groups, CACHE_POINTS / (plan->size * width), 1);
		job->run = run_short;
		return tsr_job_size(job, 1, tsr_pieces(groups, plan->slice_groups),
				    plan->slice_groups * plan->size * width * plan->stages);
	}
	job->run = run_long;
	task->workspace_size = 4 * plan->size * (1 + width) * sizeof(double);
	return tsr_job_size(job, 1 + groups * (plan->stages - 1),
			    tsr_pieces(plan->size, plan->piece), 2 * (int64_t)PIECE_POINTS);
}
