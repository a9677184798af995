// SPDX-License-Identifier: MIT
/* The butterflies of an FFT, on sequences that lie side by side in the lanes of a vector. */
#include "engines/simd/vector.h"

#ifndef TSR_SANITIZED
#undef UNROLL
#define UNROLL _Pragma("GCC unroll 5") /* the largest radix that has code of its own */
#endif

typedef double f64;
typedef double half VECTOR(TSR_VECTOR_SIZE / 2);

/* Butterflies that have the same twiddle factors, and whose elements are adjacent. */
struct run {
	struct tsr_complexes to;
	struct tsr_complexes from;
	int64_t to_step; /* from one leg to the next */
	int64_t from_step;
	double twiddles[2][TSR_LARGEST_RADIX]; /* real and imaginary */
	double roots[2][TSR_LARGEST_RADIX]; /* of the radix */
};

#define BUTTERFLIES(t)                                                                           \
	INLINE void get_##t(const struct run *run, int64_t at, int radix, t re[], t im[])        \
	{                                                                                        \
		UNROLL                                                                           \
		for (int leg = 0; leg < radix; leg++, at += run->from_step) {                    \
			re[leg] = *(const t *)(run->from.re + at);                               \
			im[leg] = *(const t *)(run->from.im + at);                               \
		}                                                                                \
	}                                                                                        \
	INLINE void put_##t(const struct run *run, int64_t at, int leg, t re, t im)              \
	{                                                                                        \
		double c = run->twiddles[0][leg], s = run->twiddles[1][leg];                     \
                                                                                                 \
		at += leg * run->to_step;                                                        \
		if (leg) {                                                                       \
			t turned = re * c - im * s;                                              \
                                                                                                 \
			im = re * s + im * c;                                                    \
			re = turned;                                                             \
		}                                                                                \
		*(t *)(run->to.re + at) = re;                                                    \
		*(t *)(run->to.im + at) = im;                                                    \
	}                                                                                        \
	INLINE void two_##t(const struct run *run, int64_t at)                                   \
	{                                                                                        \
		t re[2], im[2];                                                                  \
                                                                                                 \
		get_##t(run, at, 2, re, im);                                                     \
		put_##t(run, at, 0, re[0] + re[1], im[0] + im[1]);                               \
		put_##t(run, at, 1, re[0] - re[1], im[0] - im[1]);                               \
	}                                                                                        \
	INLINE void four_##t(const struct run *run, int64_t at)                                  \
	{                                                                                        \
		t re[4], im[4];                                                                  \
                                                                                                 \
		get_##t(run, at, 2, re, im);                                                     \
		get_##t(run, at + 2 * run->from_step, 2, re + 2, im + 2);                        \
		put_##t(run, at, 0, (re[0] + re[2]) + (re[1] + re[3]),                           \
			(im[0] + im[2]) + (im[1] + im[3]));                                      \
		put_##t(run, at, 1, (re[0] - re[2]) + (im[1] - im[3]),                           \
			(im[0] - im[2]) - (re[1] - re[3]));                                      \
		put_##t(run, at, 2, (re[0] + re[2]) - (re[1] + re[3]),                           \
			(im[0] + im[2]) - (im[1] + im[3]));                                      \
		put_##t(run, at, 3, (re[0] - re[2]) - (im[1] - im[3]),                           \
			(im[0] - im[2]) + (re[1] - re[3]));                                      \
	}                                                                                        \
	/* Legs k and radix - k share their cosines, and have opposite sines. */                 \
	INLINE void odd_##t(const struct run *run, int64_t at, int radix)                        \
	{                                                                                        \
		t re[TSR_LARGEST_RADIX], im[TSR_LARGEST_RADIX];                                  \
                                                                                                 \
		get_##t(run, at, radix, re, im);                                                 \
		UNROLL                                                                           \
		for (int k = 0; 2 * k < radix; k++) {                                            \
			t even_re = re[0], even_im = im[0], odd_re = { 0 }, odd_im = { 0 };      \
                                                                                                 \
			UNROLL                                                                   \
			for (int j = 1, root = k; 2 * j < radix; j++, root += k) {               \
				root -= root >= radix ? radix : 0;                               \
				even_re += (re[j] + re[radix - j]) * run->roots[0][root];        \
				even_im += (im[j] + im[radix - j]) * run->roots[0][root];        \
				odd_re += (re[j] - re[radix - j]) * run->roots[1][root];         \
				odd_im += (im[j] - im[radix - j]) * run->roots[1][root];         \
			}                                                                        \
			put_##t(run, at, k, even_re - odd_im, even_im + odd_re);                 \
			if (k)                                                                   \
				put_##t(run, at, radix - k, even_re + odd_im, even_im - odd_re); \
		}                                                                                \
	}                                                                                        \
	INLINE int64_t run_##t(const struct run *run, int64_t at, int64_t end, int radix)        \
	{                                                                                        \
		const int64_t lanes = sizeof(t) / sizeof(double);                                \
                                                                                                 \
		for (; at + lanes <= end; at += lanes) {                                         \
			if (radix == 4)                                                          \
				four_##t(run, at);                                               \
			else if (radix == 2)                                                     \
				two_##t(run, at);                                                \
			else                                                                     \
				odd_##t(run, at, radix);                                         \
		}                                                                                \
		return at;                                                                       \
	}

BUTTERFLIES(vf64)
BUTTERFLIES(half)
BUTTERFLIES(f64)

INLINE void run_pass(const struct tsr_butterflies pass, int64_t first, int64_t end, int radix)
{
	int64_t span = pass.span, width = pass.width, count = pass.length / radix;
	struct run run = { .to_step = span * width, .from_step = count * width };

	UNROLL
	for (int leg = 0; leg < radix; leg++) {
		run.roots[0][leg] = pass.roots.re[leg * count];
		run.roots[1][leg] = pass.roots.im[leg * count];
	}
	for (int64_t start = first - first % span; start < end; start += span) {
		int64_t at = first > start ? (first - start) * width : 0;
		int64_t stop = (end - start < span ? end - start : span) * width;

		UNROLL
		for (int leg = 1; leg < radix; leg++) {
			run.twiddles[0][leg] = pass.roots.re[leg * start];
			run.twiddles[1][leg] = pass.roots.im[leg * start];
		}
		run.from.re = pass.from.re + start * width;
		run.from.im = pass.from.im + start * width;
		run.to.re = pass.to.re + start * radix * width;
		run.to.im = pass.to.im + start * radix * width;
		at = run_vf64(&run, at, stop, radix);
		/* The first passes over a single long row have runs shorter than a vector. */
		if (radix == 4 && LANES64 > 2)
			at = run_half(&run, at, stop, radix);
		run_f64(&run, at, stop, radix);
	}
}

/* With a constant radix, the legs and the twiddle factors stay in registers. */
void VARIANT(tsr_simd_butterflies)(const struct tsr_butterflies *pass, int64_t first, int64_t end)
{
	if (pass->radix == 4)
		run_pass(*pass, first, end, 4);
	else if (pass->radix == 2)
		run_pass(*pass, first, end, 2);
	else if (pass->radix == 3)
		run_pass(*pass, first, end, 3);
	else if (pass->radix == 5)
		run_pass(*pass, first, end, 5);
	else
		run_pass(*pass, first, end, pass->radix);
}
