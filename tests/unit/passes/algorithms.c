// SPDX-License-Identifier: MIT
/* The expansions that are algorithms: pooling gradients, normalisation, linear algebra, random numbers. */
#include <complex.h>
#include <math.h>

#include <tessera/isa_factor.h>

#include "running.h"

#define SIDE 70 /* several panels, and not a multiple of one */

static void expect_pooling(int size, int window, int stride, int low)
{
	int64_t count = size, windows = (low + size - window) / stride + 1;
	char *text = format(
		TYPES
		"!x = tensor<%dxf32> !s = tensor<%dxf32> func.func @main(%%x: !x, %%s: !s) -> !x {"
		" %%z = stablehlo.constant dense<0.0> : !f %%0 = \"stablehlo.select_and_scatter\"(%%x, %%s, %%z) ({"
		" ^bb0(%%a: !f, %%b: !f): %%1 = stablehlo.compare GE, %%a, %%b : (!f, !f) -> !p stablehlo.return %%1 : !p }, {"
		" ^bb0(%%a: !f, %%b: !f): %%1 = stablehlo.add %%a, %%b : !f stablehlo.return %%1 : !f })"
		" {window_dimensions = [%d], window_strides = [%d], padding = [[%d, 0]]} : (!x, !s, !f) -> !x return %%0 : !x }",
		size, (int)windows, window, stride, low);
	float x[SIDE + 32], source[SIDE + 32];
	const struct tsr_tensor args[] = { { x, TSR_F32, 1, &count, NULL },
					   { source, TSR_F32, 1, &windows, NULL } };
	double wanted[COUNT(x)] = { 0 }, found[COUNT(x)];

	/* All are below the padding's zero, and many are equal. */
	for (size_t i = 0; i < COUNT(x); i++) {
		x[i] = -1 - (float)(i * 7 % 5);
		source[i] = 1 + (float)i;
	}
	for (int w = 0; w < windows; w++) {
		int best = -1;

		for (int i = w * stride - low; i < w * stride - low + window; i++)
			if (i >= 0 && (best < 0 || x[i] > x[best]))
				best = i;
		if (best >= 0)
			wanted[best] += source[w];
	}
	for (int optimize = 0; optimize < 2; optimize++) {
		assert_int_equal(run(text, optimize, args, 2, found, COUNT(found)), size);
		assert_memory_equal(found, wanted, size * sizeof(*found));
	}
	free(text);
}

static void select_and_scatter_picks_the_first_maximum_and_never_padding(void **state)
{
	expect_pooling(11, 2, 2, 0);
	expect_pooling(11, 2, 3, 4);
	expect_pooling(11, 3, 2, 3);
	expect_pooling(11, 3, 3, -2);
	expect_pooling(100, 40, 40, 5);
	expect_pooling(100, 40, 7, 0);
}

static void batch_normalisation_and_its_gradient_have_their_known_values(void **state)
{
	expect_numbers(
		"!x = tensor<4x1xf32> !c = tensor<1xf32> func.func @main() -> (!x, !c, !c, !x, !c, !c) {"
		" %x = stablehlo.constant dense<[[1.0], [3.0], [1.0], [3.0]]> : !x %k = stablehlo.constant dense<4.0> : !c"
		" %dy = stablehlo.constant dense<[[4.0], [0.0], [0.0], [0.0]]> : !x"
		" %0:3 = \"stablehlo.batch_norm_training\"(%x, %k, %k) {epsilon = 3.0 : f32, feature_index = 1} : (!x, !c, !c) -> (!x, !c, !c)"
		" %1:3 = \"stablehlo.batch_norm_grad\"(%x, %k, %0#1, %0#2, %dy) {epsilon = 3.0 : f32, feature_index = 1} : (!x, !c, !c, !c, !x) -> (!x, !c, !c)"
		" return %0#0, %0#1, %0#2, %1#0, %1#1, %1#2 : !x, !c, !c, !x, !c, !c }",
		"2 6 2 6 2 1 5.5 -1.5 -2.5 -1.5 -2 4");
}

/* A triangular matrix far from singular. Outside its triangle it has @outside. */
static double complex triangle(int row, int column, bool lower, double outside)
{
	if (row == column)
		return 3 + row % 3;
	return (row > column) == lower ? PARTS(sin(row + 2.0 * column), cos(row * column)) / 8 :
					 outside;
}

static void cholesky_finds_the_factor_from_one_triangle(void **state)
{
	static double complex a[SIDE][SIDE], found[SIDE][SIDE];
	const struct tsr_tensor arg = { a, TSR_C128, 2, (const int64_t[]){ SIDE, SIDE }, NULL };

	for (int lower = 0; lower < 2; lower++) {
		char *text =
			format("!a = tensor<%dx%dxcomplex<f64>> func.func @main(%%a: !a) -> !a {"
			       " %%0 = stablehlo.cholesky %%a, lower = %d : !a return %%0 : !a }",
			       SIDE, SIDE, lower);

		for (int i = 0; i < SIDE * SIDE; i++) {
			int row = i / SIDE, column = i % SIDE;

			a[row][column] = triangle(row, column, lower, NAN) * 0;
			for (int k = 0; k < SIDE; k++)
				a[row][column] +=
					lower ? triangle(row, k, true, 0) *
							conj(triangle(column, k, true, 0)) :
						conj(triangle(k, row, false, 0)) *
							triangle(k, column, false, 0);
		}
		run(text, true, &arg, 1, (double *)found, 2 * SIDE * SIDE);
		for (int i = 0; i < SIDE * SIDE; i++)
			assert_true(cabs(found[i / SIDE][i % SIDE] -
					 triangle(i / SIDE, i % SIDE, lower, 0)) < 1e-12);
		free(text);
	}
}

static void only_the_matrix_that_is_not_positive_definite_gives_nan(void **state)
{
	expect_numbers(
		"!a = tensor<2x2x2xf32> func.func @main() -> !a {"
		" %a = stablehlo.constant dense<[[[4.0, 2.0], [2.0, 10.0]], [[1.0, 2.0], [2.0, 1.0]]]> : !a"
		" %0 = stablehlo.cholesky %a, lower = true : !a return %0 : !a }",
		"2 0 1 3 nan nan nan nan");
}

static void expect_solution(bool left, bool lower, bool unit, int form)
{
	enum {
		SIZE = 35
	};
	static const char *const forms[] = { "NO_TRANSPOSE", "TRANSPOSE", "ADJOINT" };
	double complex a[SIZE][SIZE], b[SIZE] = { 0 }, found[SIZE];
	const int64_t dims[] = { left ? SIZE : 1, left ? 1 : SIZE };
	const struct tsr_tensor args[] = { { a, TSR_C128, 2, (const int64_t[]){ SIZE, SIZE },
					     NULL },
					   { b, TSR_C128, 2, dims, NULL } };
	char *text = format(
		"!a = tensor<%dx%dxcomplex<f64>> !b = tensor<%dx%dxcomplex<f64>> func.func @main(%%a: !a, %%b: !b) -> !b {"
		" %%0 = \"stablehlo.triangular_solve\"(%%a, %%b) {left_side = %d, lower = %d, unit_diagonal = %d,"
		" transpose_a = #stablehlo<transpose %s>} : (!a, !b) -> !b return %%0 : !b }",
		SIZE, SIZE, (int)dims[0], (int)dims[1], left, lower, unit, forms[form]);

	/* Element k of the solution is k + i. */
	for (int i = 0; i < SIZE * SIZE; i++) {
		int row = i / SIZE, column = i % SIZE;
		double complex used = unit && row == column ? 1 : triangle(row, column, lower, 0);
		bool by_rows = left == !form;

		a[row][column] = triangle(row, column, lower, NAN);
		b[by_rows ? row : column] +=
			(form == 2 ? conj(used) : used) * PARTS(by_rows ? column : row, 1);
	}
	run(text, true, args, 2, (double *)found, 2 * SIZE);
	for (int k = 0; k < SIZE; k++)
		assert_true(cabsl(found[k] - PARTS(k, 1)) < 1e-10);
	free(text);
}

static void triangular_solve_handles_every_side_triangle_and_form(void **state)
{
	for (int i = 0; i < 24; i++)
		expect_solution(i & 1, i & 2, i & 4, i / 8);
}

static void the_calls_of_factorisations_give_their_results_in_order(void **state)
{
	expect_numbers(
		"!a = tensor<2x2xf32> !v = tensor<2xf32> !p = tensor<2xi32> func.func @main() -> (!a, !p, !p, !p, !v, !v, !v) {"
		" %a = stablehlo.constant dense<[[2.0, 0.0], [4.0, 2.0]]> : !a"
		" %0:3 = stablehlo.custom_call @LuDecomposition(%a) : (!a) -> (!a, !p, !p)"
		" %1 = stablehlo.custom_call @tessera.lu_pivots_to_permutation(%0#1) : (!p) -> !p"
		" %2:2 = stablehlo.custom_call @Eigh(%a) {backend_config = \"1,1,100,1e-6\"} : (!a) -> (!a, !v)"
		" %3:2 = stablehlo.custom_call @Eigh(%a) {backend_config = \"0,1,100,1e-6\"} : (!a) -> (!a, !v)"
		" %4:2 = stablehlo.custom_call @Qr(%0#0) {backend_config = {unused = 1}} : (!a) -> (!a, !v)"
		" %5 = stablehlo.round_nearest_even %4#1 : !v"
		" return %0#0, %0#1, %0#2, %1, %2#1, %3#1, %5 : !a, !p, !p, !p, !v, !v, !v }",
		"4 2 0.5 -1 1 1 1 0 1 0 -2 6 2 2 2 0");
}

static void expect_bad_call(const char *target, const char *from, const char *to,
			    enum tsr_code code, const char *message)
{
	char *text = format(
		"func.func @main(%%a: %s) -> %s {"
		" %%0:2 = stablehlo.custom_call @%s(%%a) : (%s) -> (%s, %s) return %%0#1 : %s }",
		from, to, target, from, from, to, to);

	expect_refusal(text, "custom-calls", code, message);
	free(text);
}

static void a_call_that_is_no_factorisation_is_refused(void **state)
{
	expect_bad_call("LuDecomposition", "tensor<2x2xf32>", "tensor<2xi32>", TSR_INVALID,
			"wrong number of operands or results");
	expect_bad_call("Qr", "tensor<2xf32>", "tensor<2xf32>", TSR_INVALID, "lacks a matrix");
	expect_bad_call("Qr", "tensor<2x0xf32>", "tensor<0xf32>", TSR_UNSUPPORTED,
			"no empty tensor");
	expect_bad_call("Qr", "tensor<2x2xi32>", "tensor<2xi32>", TSR_INVALID,
			"cannot take or give");
	expect_bad_call("Qr", "tensor<2x2xcomplex<f32>>", "tensor<2xf32>", TSR_INVALID,
			"cannot take or give");
	expect_bad_call("Eigh", "tensor<2x3xf32>", "tensor<2xf32>", TSR_INVALID, "do not agree");
	expect_bad_call("Eigh", "tensor<20000x20000xf32>", "tensor<20000xf32>", TSR_INVALID,
			"sides of up to 16384");
}

static void a_matrix_past_the_limit_of_the_instruction_is_halved(void **state)
{
	enum {
		LONG = TSR_ISA_MAX_SIDE + 3
	};
	static double found[LONG];
	char *text = format(
		"!a = tensor<%dx%dxf32> !b = tensor<%dx1xf32> func.func @main() -> !b {"
		" %%a = stablehlo.constant dense<1.0> : !a %%b = stablehlo.iota dim = 0 : !b"
		" %%0 = \"stablehlo.triangular_solve\"(%%a, %%b) {left_side = true, lower = true, unit_diagonal = false,"
		" transpose_a = #stablehlo<transpose NO_TRANSPOSE>} : (!a, !b) -> !b return %%0 : !b }",
		LONG, LONG, LONG);

	assert_int_equal(run(text, true, NULL, 0, found, LONG), LONG);
	for (int i = 0; i < LONG; i++)
		assert_true(found[i] == (i > 0));
	free(text);
}

static void expect_bits(const char *algorithm, const char *seed, const char *type,
			const char *expected)
{
	char *text = format(
		"!s = tensor<2xui64> !o = tensor<%s> func.func @main() -> (!s, !o) { %%s = stablehlo.constant dense<%s> : !s"
		" %%0:2 = stablehlo.rng_bit_generator %%s, algorithm = %s : (!s) -> (!s, !o) return %%0#0, %%0#1 : !s, !o }",
		type, seed, algorithm);

	expect_numbers(text, expected);
	free(text);
}

static void random_bits_match_the_published_vectors(void **state)
{
	expect_bits("THREE_FRY", "0", "2xui32", "0 1 0x6b200159 0x99ba4efe");
	expect_bits("PHILOX", "0", "4xui32", "0 1 0x6627e8d5 0xe169c58d 0xbc57ac4c 0x9b00dbd8");
}

/* The numbers are those of XLA's CPU back end. The counter overflows on the way. */
static void random_bits_are_laid_out_as_in_xla(void **state)
{
	expect_bits("THREE_FRY", "[7, 0xFFFFFFFFFFFFFFFF]", "3x3xui8",
		    "7 5 7 106 47 147 185 208 177 180 108");
	expect_bits("DEFAULT", "[7, 0xFFFFFFFFFFFFFFFF]", "3x3xui8",
		    "7 2 49 15 3 137 206 76 111 20 232");
}

static void rng_has_its_distribution_and_draws_anew_on_each_trip(void **state)
{
	enum {
		SIZE = 4000
	};
	static const char text[] = TYPES
		"!r = tensor<4000xf32> !s = tensor<1xi64> func.func @main() -> (!r, !r, !r) {"
		" %a = stablehlo.constant dense<1.0> : !f %b = stablehlo.constant dense<3.0> : !f %s = stablehlo.constant dense<4000> : !s"
		" %normal = stablehlo.rng %a, %b, %s, distribution = NORMAL : (!f, !f, !s) -> !r"
		" %0:3 = stablehlo.while(%i = %a, %x = %normal, %y = %normal) : !f, !r, !r"
		" cond { %1 = stablehlo.compare LT, %i, %b : (!f, !f) -> !p stablehlo.return %1 : !p } do {"
		" %1 = stablehlo.add %i, %a : !f %2 = stablehlo.rng %a, %b, %s, distribution = UNIFORM : (!f, !f, !s) -> !r"
		" stablehlo.return %1, %y, %2 : !f, !r, !r } return %normal, %0#1, %0#2 : !r, !r, !r }";
	static double found[3][SIZE];
	double mean = 0, variance = 0, covariance = 0, spread = 0;

	run(text, true, NULL, 0, &found[0][0], 3 * SIZE);
	for (int i = 0; i < SIZE; i++) {
		assert_true(found[1][i] >= 1 && found[1][i] < 3);
		mean += found[0][i] / SIZE;
		variance += pow(found[0][i] - 1, 2) / SIZE;
		spread += pow(found[1][i] - 2, 2) / SIZE;
		covariance += (found[1][i] - 2) * (found[2][i] - 2) / SIZE;
	}
	assert_true(fabs(mean - 1) < 0.2 && fabs(variance - 9) < 0.8);
	assert_true(fabs(spread - 1.0 / 3) < 0.03 && fabs(covariance) < 0.03);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(select_and_scatter_picks_the_first_maximum_and_never_padding),
		cmocka_unit_test(batch_normalisation_and_its_gradient_have_their_known_values),
		cmocka_unit_test(cholesky_finds_the_factor_from_one_triangle),
		cmocka_unit_test(only_the_matrix_that_is_not_positive_definite_gives_nan),
		cmocka_unit_test(triangular_solve_handles_every_side_triangle_and_form),
		cmocka_unit_test(the_calls_of_factorisations_give_their_results_in_order),
		cmocka_unit_test(a_call_that_is_no_factorisation_is_refused),
		cmocka_unit_test(a_matrix_past_the_limit_of_the_instruction_is_halved),
		cmocka_unit_test(random_bits_match_the_published_vectors),
		cmocka_unit_test(random_bits_are_laid_out_as_in_xla),
		cmocka_unit_test(rng_has_its_distribution_and_draws_anew_on_each_trip),
	};

	return cmocka_run_group_tests(tests, open_device, close_device);
}
