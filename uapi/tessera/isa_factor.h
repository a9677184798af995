/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The part of the instruction set that says what TSR_ISA_FACTOR does, and to which operands. */
#ifndef TESSERA_ISA_FACTOR_H
#define TESSERA_ISA_FACTOR_H

#include <stdbool.h>
#include <stdint.h>

#define TSR_ISA_MAX_SIDE (1 << 14) /* of a matrix */
#define TSR_ISA_MAX_HEIGHT (1 << 18) /* rows for QR and REFLECT */
#define TSR_ISA_MAX_FACTOR_OPERANDS 10

enum tsr_isa_factoring {
	/* From the lower triangle. The upper is zero; all is NaN unless it is positive definite. */
	TSR_ISA_CHOLESKY,
	/* The x of a x = b, from the lower triangle of a. */
	TSR_ISA_SOLVE,
	/* The same, as if the diagonal were ones. */
	TSR_ISA_UNIT_SOLVE,
	/* As LAPACK's getrf: the factors, the pivots counted from 0, and their permutation. */
	TSR_ISA_LU,
	/* As geqrf: R with the reflectors below it, and their factors. */
	TSR_ISA_QR,
	/* As orgqr: the first columns of the product of reflectors. */
	TSR_ISA_REFLECT,
	/*
	 * From the lower triangle: the eigenvalues, rising, and perhaps the eigenvectors, as rows.
	 * All is NaN if an element is not finite.
	 */
	TSR_ISA_EIGH,
	/* Likewise the singular values, falling, and perhaps the left and the right vectors. */
	TSR_ISA_SVD,
	/*
	 * Each column is a system: the diagonals below, on and above the middle, and a right side.
	 * Rows are exchanged as by gtsv, and a singular system gives NaN.
	 */
	TSR_ISA_TRIDIAGONAL,
	/* The permutation that pivots make. They are clamped. */
	TSR_ISA_PERMUTE,
	/* Added to a kind before PERMUTE, for complex matrices. Their values are real. */
	TSR_ISA_COMPLEX,
	TSR_ISA_NUM_FACTORINGS = TSR_ISA_COMPLEX + TSR_ISA_PERMUTE,
};

/*
 * Each operand has a letter for its rows and one for its columns, and then "i" if it is S32. A
 * letter stands for one size throughout, and "l" for the less of the first operand's two.
 */
struct tsr_isa_factor_form {
	const char *name;
	uint8_t inputs;
	uint8_t outputs;
	uint8_t least_outputs; /* it may have these in place of all */
	char operands[TSR_ISA_MAX_FACTOR_OPERANDS][4];
	uint16_t imaginary; /* a bit for each operand that is that part of the one before */
};

static inline const struct tsr_isa_factor_form *tsr_isa_factor_form(uint64_t kind)
{
	/* clang-format off */
	static const struct tsr_isa_factor_form forms[TSR_ISA_NUM_FACTORINGS] = {
		[TSR_ISA_CHOLESKY] = { "cholesky", 1, 1, 1, { "nn", "nn" }, 0 },
		[TSR_ISA_SOLVE] = { "solve", 2, 1, 1, { "nn", "nw", "nw" }, 0 },
		[TSR_ISA_UNIT_SOLVE] = { "unit_solve", 2, 1, 1, { "nn", "nw", "nw" }, 0 },
		[TSR_ISA_LU] = { "lu", 1, 3, 3, { "mn", "mn", "1li", "1mi" }, 0 },
		[TSR_ISA_QR] = { "qr", 1, 2, 2, { "hn", "hn", "1l" }, 0 },
		[TSR_ISA_REFLECT] = { "reflect", 2, 1, 1, { "hn", "1k", "hn" }, 0 },
		[TSR_ISA_EIGH] = { "eigh", 1, 2, 1, { "nn", "1n", "nn" }, 0 },
		[TSR_ISA_SVD] = { "svd", 1, 3, 1, { "nn", "1n", "nn", "nn" }, 0 },
		[TSR_ISA_TRIDIAGONAL] = { "tridiagonal", 4, 1, 1,
			{ "vw", "vw", "vw", "vw", "vw" }, 0 },
		[TSR_ISA_PERMUTE] = { "permute", 1, 1, 1, { "1ki", "1ni" }, 0 },
		[TSR_ISA_COMPLEX + TSR_ISA_CHOLESKY] = { "complex_cholesky", 2, 2, 2,
			{ "nn", "nn", "nn", "nn" }, 0xa },
		[TSR_ISA_COMPLEX + TSR_ISA_SOLVE] = { "complex_solve", 4, 2, 2,
			{ "nn", "nn", "nw", "nw", "nw", "nw" }, 0x2a },
		[TSR_ISA_COMPLEX + TSR_ISA_UNIT_SOLVE] = { "complex_unit_solve", 4, 2, 2,
			{ "nn", "nn", "nw", "nw", "nw", "nw" }, 0x2a },
		[TSR_ISA_COMPLEX + TSR_ISA_LU] = { "complex_lu", 2, 4, 4,
			{ "mn", "mn", "mn", "mn", "1li", "1mi" }, 0xa },
		[TSR_ISA_COMPLEX + TSR_ISA_QR] = { "complex_qr", 2, 4, 4,
			{ "hn", "hn", "hn", "hn", "1l", "1l" }, 0x2a },
		[TSR_ISA_COMPLEX + TSR_ISA_REFLECT] = { "complex_reflect", 4, 2, 2,
			{ "hn", "hn", "1k", "1k", "hn", "hn" }, 0x2a },
		[TSR_ISA_COMPLEX + TSR_ISA_EIGH] = { "complex_eigh", 2, 3, 1,
			{ "nn", "nn", "1n", "nn", "nn" }, 0x12 },
		[TSR_ISA_COMPLEX + TSR_ISA_SVD] = { "complex_svd", 2, 5, 1,
			{ "nn", "nn", "1n", "nn", "nn", "nn", "nn" }, 0x52 },
		[TSR_ISA_COMPLEX + TSR_ISA_TRIDIAGONAL] = { "complex_tridiagonal", 8, 2, 2,
			{ "vw", "vw", "vw", "vw", "vw", "vw", "vw", "vw", "vw", "vw" }, 0x2aa },
	};
	/* clang-format on */

	return kind < TSR_ISA_NUM_FACTORINGS ? &forms[kind] : 0;
}

/* The most that a letter may stand for. */
static inline int64_t tsr_isa_factor_limit(char letter)
{
	if (letter == 'v' || letter == 'w')
		return INT64_MAX;
	return letter == 'h' ? TSR_ISA_MAX_HEIGHT : TSR_ISA_MAX_SIDE;
}

/* The sizes of an operand. */
struct tsr_isa_matrices {
	int64_t batch;
	int64_t sides[2];
};

/* Whether @count operands agree with @form. Also k <= n, and for REFLECT n <= h. */
static inline bool tsr_isa_factor_agrees(const struct tsr_isa_factor_form *form,
					 const struct tsr_isa_matrices *operands, int count)
{
	const int64_t *first = operands->sides;
	int64_t sizes['z'] = { ['1'] = 1, ['l'] = first[first[1] < first[0]] };

	for (int i = 0; i < 2 * count; i++) {
		int64_t *size = &sizes[(uint8_t)form->operands[i / 2][i % 2]];

		*size = *size ? *size : operands[i / 2].sides[i % 2];
		if (*size != operands[i / 2].sides[i % 2] ||
		    operands[i / 2].batch != operands->batch)
			return false;
	}
	return sizes['k'] <= sizes['n'] && !(sizes['k'] && sizes['h'] && sizes['h'] < sizes['n']);
}

static inline bool tsr_isa_factor_fits(const struct tsr_isa_factor_form *form,
				       const struct tsr_isa_matrices *operands, int count)
{
	for (int i = 0; i < 2 * count; i++) {
		if (operands[i / 2].sides[i % 2] >
		    tsr_isa_factor_limit(form->operands[i / 2][i % 2]))
			return false;
	}
	return true;
}

#endif
