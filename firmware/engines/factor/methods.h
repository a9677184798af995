/* SPDX-License-Identifier: MIT */
/* The table of methods for the type that REAL_BITS names. */
#ifndef TSR_ENGINES_FACTOR_METHODS_H
#define TSR_ENGINES_FACTOR_METHODS_H

#include "engines/factor/cholesky.h"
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
	},
	.lanes = LANES,
};

#endif
