/* SPDX-License-Identifier: MIT */
/* The table of methods for the type that REAL_BITS names. */
#ifndef TSR_ENGINES_FACTOR_METHODS_H
#define TSR_ENGINES_FACTOR_METHODS_H

#include "engines/factor/cholesky.h"
#include "engines/factor/complex_elimination.h"
#include "engines/factor/eigh.h"
#include "engines/factor/lu.h"
#include "engines/factor/qr.h"
#include "engines/factor/solve.h"
#include "engines/factor/svd.h"
#include "engines/factor/tridiagonal.h"

const struct tsr_methods VARIANT(METHODS) = {
	.of = {
		[TSR_ISA_CHOLESKY] = &cholesky_method,
		[TSR_ISA_SOLVE] = &solve_method,
		[TSR_ISA_UNIT_SOLVE] = &solve_method,
		[TSR_ISA_LU] = &lu_method,
		[TSR_ISA_PERMUTE] = &permute_method,
		[TSR_ISA_QR] = &qr_method,
		[TSR_ISA_REFLECT] = &reflect_method,
		[TSR_ISA_EIGH] = &eigh_method,
		[TSR_ISA_SVD] = &svd_method,
		[TSR_ISA_TRIDIAGONAL] = &tridiagonal_method,
		[TSR_ISA_COMPLEX + TSR_ISA_CHOLESKY] = &complex_cholesky_method,
		[TSR_ISA_COMPLEX + TSR_ISA_SOLVE] = &solve_method,
		[TSR_ISA_COMPLEX + TSR_ISA_UNIT_SOLVE] = &solve_method,
		[TSR_ISA_COMPLEX + TSR_ISA_LU] = &complex_lu_method,
		[TSR_ISA_COMPLEX + TSR_ISA_QR] = &qr_method,
		[TSR_ISA_COMPLEX + TSR_ISA_REFLECT] = &reflect_method,
		[TSR_ISA_COMPLEX + TSR_ISA_EIGH] = &eigh_method,
		[TSR_ISA_COMPLEX + TSR_ISA_SVD] = &svd_method,
		[TSR_ISA_COMPLEX + TSR_ISA_TRIDIAGONAL] = &tridiagonal_method,
	},
	.lanes = LANES,
};

#endif
