// SPDX-License-Identifier: MIT
/* The formulas of real and complex functions, against the C library and known values. */
#include <complex.h>
#include <float.h>
#include <math.h>

#include "compiler/ir/element.h"
#include "running.h"

#define MAX_POINTS 512

/* Whether @found is within a few roundings, in @type, of @wanted; or of @scale, if that is more. */
static bool is_close(double found, long double wanted, long double scale, enum tsr_type type)
{
	bool wide = tsr_types[type].real == TSR_F64;
	double rounded = wide ? (double)wanted : (float)wanted;

	if (!isfinite(rounded))
		return isnan(rounded) ? isnan(found) : found == rounded;
	return fabsl(found - wanted) <=
	       8 * fmaxl(fabsl(wanted), scale) * (wide ? DBL_EPSILON : FLT_EPSILON) +
		       (wide ? DBL_MIN : FLT_MIN);
}

/* Applies @op to @count elements of @type, whose parts @in has, and rounds those to what was used. */
static void apply(const char *op, enum tsr_type type, int64_t count, double *in, double *out)
{
	enum tsr_type part = tsr_types[type].real;
	int parts = (int)count * (part == type ? 1 : 2);
	char *text = format(
		"!t = tensor<%dx%s> func.func @main(%%x: !t) -> !t { %%y = \"%s\"(%%x) : (!t) -> !t return %%y : !t }",
		(int)count, tsr_types[type].mlir_name, op);
	uint64_t data[MAX_POINTS];

	for (int i = 0; i < parts; i++) {
		tsr_element_store(part, data, i, tsr_element_from_real(part, in[i]));
		in[i] = tsr_element_to_real(part, tsr_element_load(part, data, i));
	}
	assert_int_equal(run(text, true, &(struct tsr_tensor){ data, type, 1, &count, NULL }, 1,
			     out, MAX_POINTS),
			 parts);
	free(text);
}

static void real_functions_agree_with_the_c_library(void **state)
{
	static const struct {
		const char *op;
		long double (*reference)(long double);
		double scale;
	} functions[] = {
		{ "chlo.acos", acosl, 0 },     { "chlo.acosh", acoshl, 0 },
		{ "chlo.asin", asinl, 0 },     { "chlo.asinh", asinhl, 0 },
		{ "chlo.atan", atanl, 0 },     { "chlo.atanh", atanhl, 0 },
		{ "chlo.cosh", coshl, 0 },     { "chlo.erfc", erfcl, 0 },
		{ "chlo.lgamma", lgammal, 8 }, { "chlo.sinh", sinhl, 0 },
	};
	static const double sizes[] = { 0,     1e-30, 1e-5, 0.3,      0.5, 0.999, 1,
					1.001, 2,     3.7,  7.9,      9.1, 25.3,  89.1,
					710.1, 1e10,  3e38, INFINITY, NAN };
	double in[2 * COUNT(sizes)], out[MAX_POINTS];

	for (size_t f = 0; f < 2 * COUNT(functions); f++) {
		enum tsr_type type = f % 2 ? TSR_F64 : TSR_F32;

		for (size_t i = 0; i < COUNT(in); i++)
			in[i] = i % 2 ? -sizes[i / 2] : sizes[i / 2];
		apply(functions[f / 2].op, type, COUNT(in), in, out);
		for (size_t i = 0; i < COUNT(in); i++)
			if (!is_close(out[i], functions[f / 2].reference(in[i]),
				      functions[f / 2].scale, type))
				fail_msg("%s(%g) is %.17g in %s", functions[f / 2].op, in[i],
					 out[i], tsr_type_name(type));
	}
}

static long double complex reciprocal_root(long double complex z)
{
	return z == 0 ? PARTS(INFINITY, NAN) : 1 / csqrtl(z);
}

/* Each part is compared by itself, on both sides of the branch cuts and where a step may overflow. */
static void complex_functions_agree_with_the_c_library(void **state)
{
	static const struct {
		const char *op;
		long double complex (*reference)(long double complex);
	} functions[] = {
		{ "chlo.acos", cacosl },       { "chlo.acosh", cacoshl },
		{ "chlo.asin", casinl },       { "chlo.asinh", casinhl },
		{ "chlo.atan", catanl },       { "chlo.atanh", catanhl },
		{ "chlo.cosh", ccoshl },       { "chlo.sinh", csinhl },
		{ "stablehlo.cosine", ccosl }, { "stablehlo.exponential", cexpl },
		{ "stablehlo.log", clogl },    { "stablehlo.rsqrt", reciprocal_root },
		{ "stablehlo.sine", csinl },   { "stablehlo.sqrt", csqrtl },
		{ "stablehlo.tan", ctanl },    { "stablehlo.tanh", ctanhl },
	};
	static const double parts[] = { 0, -0.0, 1e-5, -0.6, 0.8, 1, -1, -2.5, 89, -3e38 };
	double in[2 * COUNT(parts) * COUNT(parts)], out[MAX_POINTS];

	for (size_t f = 0; f < 2 * COUNT(functions); f++) {
		enum tsr_type type = f % 2 ? TSR_C128 : TSR_C64;

		for (size_t i = 0; i < COUNT(in); i++)
			in[i] = parts[i % 2 ? i / 2 % COUNT(parts) : i / 2 / COUNT(parts)];
		apply(functions[f / 2].op, type, COUNT(in) / 2, in, out);
		for (size_t i = 0; i < COUNT(in); i += 2) {
			long double complex wanted =
				functions[f / 2].reference(PARTS(in[i], in[i + 1]));

			if (!is_close(out[i], creall(wanted), 0, type) ||
			    !is_close(out[i + 1], cimagl(wanted), 0, type))
				fail_msg("%s(%g, %g) is (%.17g, %.17g) in %s", functions[f / 2].op,
					 in[i], in[i + 1], out[i], out[i + 1], tsr_type_name(type));
		}
	}
}

static void expect_values(const char *op, const char *type, const char *x, const char *y,
			  const char *expected)
{
	char *text = format(
		"!t = tensor<%s> func.func @main() -> !t { %%x = stablehlo.constant dense<%s> : !t"
		" %%y = stablehlo.constant dense<%s> : !t %%z = %s %%x%s : !t return %%z : !t }",
		type, x, y ? y : x, op, y ? ", %y" : "");

	expect_numbers(text, expected);
	free(text);
}

static void special_functions_have_their_known_values(void **state)
{
	expect_values("chlo.erf_inv", "4xf32", "[0.5, -0.999, 1.0, 2.0]", NULL,
		      "0.476936276 -2.32675689 inf nan");
	expect_values("chlo.erf_inv", "3xf64", "[0.5, 0.9999, 0.9999999999]", NULL,
		      "0.476936276 2.75106391 4.57282496");
	expect_values("chlo.digamma", "4xf32", "[1.0, -0.5, 100.0, -2.0]", NULL,
		      "-0.577215665 0.036489974 4.60016185 nan");
	expect_values("chlo.bessel_i1e", "3xf32", "[1.0, -8.0, 50.0]", NULL,
		      "0.207910415 -0.134142493 0.0559931239");
	expect_values("chlo.zeta", "3xf32", "[2.0, 4.0, 1.0]", "[1.0, 2.0, 1.0]",
		      "1.64493407 0.0823232337 inf");
	expect_values("chlo.polygamma", "3xf32", "[0.0, 1.0, 2.0]", "1.0",
		      "-0.577215665 1.64493407 -2.40411381");
	expect_values("chlo.next_after", "5xf8E5M2", "[1.0, 1.0, -1.0, 2.0, 0x7C]",
		      "[2.0, -2.0, -2.0, 2.0, 0.0]", "1.25 0.875 -1.25 2 57344");
	expect_values("chlo.mulhi", "3xi8", "[-128, 127, -1]", "[-128, -128, 1]", "64 -64 -1");
	expect_values("chlo.mulhi", "ui32", "4294967295", "4294967295", "4294967294");
	expect_values("chlo.square", "i8", "-11", NULL, "121");
}

static void complex_arithmetic_has_its_known_values(void **state)
{
	const char *one = "complex<f32>", *two = "2xcomplex<f32>";

	expect_values("stablehlo.divide", "3xcomplex<f32>",
		      "[(1.0, 2.0), (3.0e38, 0.0), (1.0, -1.0)]",
		      "[(3.0, 4.0), (3.0e38, 3.0e37), (0.0, 0.0)]",
		      "0.44 0.08 0.990099 -0.0990099 inf -inf");
	expect_values("stablehlo.power", "3xcomplex<f32>", "[(0.0, 1.0), (0.0, 0.0), (0.0, 0.0)]",
		      "[(0.0, 1.0), (0.0, 0.0), (2.0, 0.0)]", "0.207879576 0 1 0 0 0");
	expect_values("stablehlo.maximum", two, "[(1.0, 9.0), (1.0, 2.0)]",
		      "[(2.0, 0.0), (1.0, 1.0)]", "2 0 1 2");
	expect_values("stablehlo.minimum", two, "[(1.0, 9.0), (1.0, 2.0)]",
		      "[(2.0, 0.0), (1.0, 1.0)]", "1 9 1 1");
	expect_values("stablehlo.atan2", one, "(1.0, 1.0)", "(1.0, 0.0)", "1.01722197 0.402359478");
	expect_values("stablehlo.sign", two, "[(3.0, -4.0), (0.0, 0.0)]", NULL, "0.6 -0.8 0 0");
	expect_values("stablehlo.cbrt", one, "(0.0, 8.0)", NULL, "1.73205081 1");
	expect_values("stablehlo.exponential_minus_one", one, "(0.5, 1.0)", NULL,
		      "-0.109192096 1.38735111");
	expect_values("stablehlo.log_plus_one", one, "(0.0, 1.0)", NULL, "0.34657359 0.785398163");
	expect_values("stablehlo.logistic", two, "[(0.0, 1.0), (-200.0, 1.0)]", NULL,
		      "0.5 0.273151245 0 0");
	expect_values("chlo.cosh", two, "[(0x7F800000, 0x7F800000), (0x7F800000, 0.0)]", NULL,
		      "inf nan inf 0");
	expect_values("stablehlo.tanh", two, "[(0x7F800000, 0x7F800000), (50.0, 0x7F800000)]", NULL,
		      "1 0 nan nan");
	expect_values("chlo.square", one, "(2.0, 3.0)", NULL, "-5 12");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(real_functions_agree_with_the_c_library),
		cmocka_unit_test(complex_functions_agree_with_the_c_library),
		cmocka_unit_test(special_functions_have_their_known_values),
		cmocka_unit_test(complex_arithmetic_has_its_known_values),
	};

	return cmocka_run_group_tests(tests, open_device, close_device);
}
