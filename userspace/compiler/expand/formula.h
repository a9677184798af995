/* SPDX-License-Identifier: MIT */
/*
 * Element-wise mathematics, written as formulas and built as IR. A formula is some assignments and
 * then its results:
 *
 *	"h = hypot(x, y); c, s = unit(y); h == 0 ? 0 : c / h, s / h"
 *
 * It has C's operators (?: | & comparisons + - * / !), calls of other formulas, and these:
 *
 *	abs atan2 cbrt cos erf exp expm1 floor log log1p max min pow round sin sqrt tan
 *	copysign(x, y)
 *	poly(x, a, b, ...)	a polynomial, from the highest power down
 *	NAME(t)			a Chebyshev series, for t from -1 to 1
 *	precision(a, b)		a in f32, and b in f64
 *	inf nan pi ln2 eps huge	the last two are the type's epsilon and its largest number
 *
 * Every number has the type of the first argument, which is a tensor of f32 or f64.
 */
#ifndef TSR_COMPILER_EXPAND_FORMULA_H
#define TSR_COMPILER_EXPAND_FORMULA_H

#include "compiler/ir/make.h"

struct tsr_formula {
	const char *name, *parameters, *body;
};

struct tsr_series {
	const char *name;
	int f32_terms, f64_terms;
	const double *terms; /* from the constant one up */
};

/* Each ends with an entry that has no name. */
extern const struct tsr_formula tsr_real_formulas[], tsr_complex_formulas[];
extern const struct tsr_series tsr_series[];

/* Builds the formula @name on @count values, and writes its one or two results. */
void tsr_formula_build(struct tsr_builder *b, const char *name, int count,
		       struct tsr_value *const *args, struct tsr_value **results);

#endif
