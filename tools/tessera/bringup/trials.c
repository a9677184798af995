// SPDX-License-Identifier: MIT
/*
 * A small program for each engine, and what it must give, worked out in plain C. The sizes fill no
 * vector or tile evenly, and whole numbers make most results exact in any order of summing.
 */
#include "bringup/trials.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"

/* The programs spell these out. */
#define ROWS 67
#define COLUMNS 93
#define DEPTH 41
#define MATRIX "tensor<67x93xf32>"
#define WORDS "tensor<67x93xi32>"
#define ROW_NUMBERS "tensor<41x1xi32>"
#define SOME_ROWS "tensor<41x93xf32>"

#define EACH(i, count) for (int i = 0; i < (count); i++) /* NOLINT(bugprone-macro-parentheses) */

static const char transpose_text[] =
	"func.func @main(%a: " WORDS ") -> tensor<93x67xi32> {\n"
	"  %t = stablehlo.transpose %a, dims = [1, 0] : (" WORDS ") -> tensor<93x67xi32>\n"
	"  return %t : tensor<93x67xi32>\n"
	"}";

static void transpose(const struct trial_values *v)
{
	EACH(r, ROWS)
	EACH(c, COLUMNS)
	v->results[0][c * ROWS + r] = v->args[0][r * COLUMNS + c];
}

#define ARITHMETIC(type)                                              \
	"func.func @main(%a: " type ", %b: " type ") -> " type " {\n" \
	"  %p = stablehlo.multiply %a, %b : " type "\n"               \
	"  %m = stablehlo.maximum %a, %b : " type "\n"                \
	"  %d = stablehlo.subtract %p, %m : " type "\n"               \
	"  return %d : " type "\n"                                    \
	"}"

static void arithmetic(const struct trial_values *v)
{
	EACH(i, ROWS * COLUMNS)
	v->results[0][i] = v->args[0][i] * v->args[1][i] - fmax(v->args[0][i], v->args[1][i]);
}

static const char sine_text[] = "func.func @main(%a: " MATRIX ") -> " MATRIX " {\n"
				"  %s = stablehlo.sine %a : " MATRIX "\n"
				"  return %s : " MATRIX "\n"
				"}";

static void sine(const struct trial_values *v)
{
	EACH(i, ROWS * COLUMNS)
	v->results[0][i] = sin(v->args[0][i]);
}

/* A sum would be fused into a loop. x + y + 2xy is associative too, and forgets no term. */
static const char fold_text[] =
	"func.func @main(%a: " WORDS ") -> tensor<67xi32> {\n"
	"  %zero = stablehlo.constant dense<0> : tensor<i32>\n"
	"  %r = \"stablehlo.reduce\"(%a, %zero) ({\n"
	"  ^bb0(%x: tensor<i32>, %y: tensor<i32>):\n"
	"    %s = stablehlo.add %x, %y : tensor<i32>\n"
	"    %p = stablehlo.multiply %x, %y : tensor<i32>\n"
	"    %q = stablehlo.add %p, %p : tensor<i32>\n"
	"    %t = stablehlo.add %s, %q : tensor<i32>\n"
	"    stablehlo.return %t : tensor<i32>\n"
	"  }) {dimensions = array<i64: 1>} : (" WORDS ", tensor<i32>) -> tensor<67xi32>\n"
	"  return %r : tensor<67xi32>\n"
	"}";

static void fold(const struct trial_values *v)
{
	EACH(r, ROWS)
	{
		uint32_t total = 0;

		EACH(c, COLUMNS)
		total += (2 * total + 1) * (uint32_t)(int32_t)v->args[0][r * COLUMNS + c];
		v->results[0][r] = (int32_t)total;
	}
}

static const char running_sum_text[] =
	"func.func @main(%a: " MATRIX ") -> " MATRIX " {\n"
	"  %zero = stablehlo.constant dense<0.0> : tensor<f32>\n"
	"  %r = \"stablehlo.reduce_window\"(%a, %zero) ({\n"
	"  ^bb0(%x: tensor<f32>, %y: tensor<f32>):\n"
	"    %s = stablehlo.add %x, %y : tensor<f32>\n"
	"    stablehlo.return %s : tensor<f32>\n"
	"  }) {window_dimensions = array<i64: 1, 93>,\n"
	"      padding = dense<[[0, 0], [92, 0]]> : tensor<2x2xi64>}\n"
	"    : (" MATRIX ", tensor<f32>) -> " MATRIX "\n"
	"  return %r : " MATRIX "\n"
	"}";

static void running_sum(const struct trial_values *v)
{
	EACH(i, ROWS * COLUMNS)
	v->results[0][i] = v->args[0][i] + (i % COLUMNS ? v->results[0][i - 1] : 0);
}

#define PRODUCT(in, out)                                                                     \
	"func.func @main(%a: tensor<67x41x" in ">, %b: tensor<41x93x" in ">) -> " out " {\n" \
	"  %p = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0]\n"                \
	"    : (tensor<67x41x" in ">, tensor<41x93x" in ">) -> " out "\n"                    \
	"  return %p : " out "\n"                                                            \
	"}"

static void product(const struct trial_values *v)
{
	EACH(r, ROWS)
	EACH(k, DEPTH)
	EACH(c, COLUMNS)
	v->results[0][r * COLUMNS + c] += v->args[0][r * DEPTH + k] * v->args[1][k * COLUMNS + c];
}

static const char take_rows_text[] =
	"func.func @main(%a: " MATRIX ", %rows: " ROW_NUMBERS ") -> " SOME_ROWS " {\n"
	"  %g = \"stablehlo.gather\"(%a, %rows) {dimension_numbers = #stablehlo.gather<\n"
	"      offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0],\n"
	"      index_vector_dim = 1>, slice_sizes = array<i64: 1, 93>}\n"
	"    : (" MATRIX ", " ROW_NUMBERS ") -> " SOME_ROWS "\n"
	"  return %g : " SOME_ROWS "\n"
	"}";

static void take_rows(const struct trial_values *v)
{
	EACH(k, DEPTH)
	EACH(c, COLUMNS)
	v->results[0][k * COLUMNS + c] = v->args[0][(int)v->args[1][k] * COLUMNS + c];
}

static const char take_columns_text[] =
	"func.func @main(%a: " MATRIX ", %at: " ROW_NUMBERS ") -> tensor<67x41xf32> {\n"
	"  %g = \"stablehlo.gather\"(%a, %at) {dimension_numbers = #stablehlo.gather<\n"
	"      offset_dims = [0], collapsed_slice_dims = [1], start_index_map = [1],\n"
	"      index_vector_dim = 1>, slice_sizes = array<i64: 67, 1>}\n"
	"    : (" MATRIX ", " ROW_NUMBERS ") -> tensor<67x41xf32>\n"
	"  return %g : tensor<67x41xf32>\n"
	"}";

static void take_columns(const struct trial_values *v)
{
	EACH(r, ROWS)
	EACH(k, DEPTH)
	v->results[0][r * DEPTH + k] = v->args[0][r * COLUMNS + (int)v->args[1][k]];
}

#define INTO_ROWS(operation)                                                                             \
	"func.func @main(%a: " MATRIX ", %rows: " ROW_NUMBERS ", %b: " SOME_ROWS ") -> " MATRIX          \
	" {\n"                                                                                           \
	"  %r = \"stablehlo.scatter\"(%a, %rows, %b) ({\n"                                               \
	"  ^bb0(%x: tensor<f32>, %y: tensor<f32>):\n"                                                    \
	"    %s = stablehlo." operation " %x, %y : tensor<f32>\n"                                        \
	"    stablehlo.return %s : tensor<f32>\n"                                                        \
	"  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1],\n"               \
	"      inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}\n" \
	"    : (" MATRIX ", " ROW_NUMBERS ", " SOME_ROWS ") -> " MATRIX "\n"                             \
	"  return %r : " MATRIX "\n"                                                                     \
	"}"

static void add_rows(const struct trial_values *v)
{
	memcpy(v->results[0], v->args[0], sizeof(double) * ROWS * COLUMNS);
	EACH(k, DEPTH)
	EACH(c, COLUMNS)
	v->results[0][(int)v->args[1][k] * COLUMNS + c] += v->args[2][k * COLUMNS + c];
}

/* A sum would be fused into a loop. */
static void subtract_rows(const struct trial_values *v)
{
	add_rows(v);
	EACH(i, ROWS * COLUMNS)
	v->results[0][i] = 2 * v->args[0][i] - v->results[0][i];
}

static const char sort_rows_text[] =
	"func.func @main(%a: " MATRIX ") -> " MATRIX " {\n"
	"  %r = \"stablehlo.sort\"(%a) ({\n"
	"  ^bb0(%x: tensor<f32>, %y: tensor<f32>):\n"
	"    %less = stablehlo.compare LT, %x, %y : (tensor<f32>, tensor<f32>) -> tensor<i1>\n"
	"    stablehlo.return %less : tensor<i1>\n"
	"  }) {dimension = 1 : i64} : (" MATRIX ") -> " MATRIX "\n"
	"  return %r : " MATRIX "\n"
	"}";

static int ascending(const void *left, const void *right)
{
	double difference = *(const double *)left - *(const double *)right;

	return difference < 0 ? -1 : difference > 0;
}

static void sort_rows(const struct trial_values *v)
{
	memcpy(v->results[0], v->args[0], sizeof(double) * ROWS * COLUMNS);
	EACH(r, ROWS)
	qsort(&v->results[0][(size_t)r * COLUMNS], COLUMNS, sizeof(double), ascending);
}

#define SIGNAL "tensor<93xf32>"
#define COMPLEX "tensor<93xcomplex<f32>>"

static const char transform_text[] =
	"func.func @main(%re: " SIGNAL ", %im: " SIGNAL ") -> (" SIGNAL ", " SIGNAL ") {\n"
	"  %z = stablehlo.complex %re, %im : " COMPLEX "\n"
	"  %f = stablehlo.fft %z, type = FFT, length = [93] : (" COMPLEX ") -> " COMPLEX "\n"
	"  %x = stablehlo.real %f : (" COMPLEX ") -> " SIGNAL "\n"
	"  %y = stablehlo.imag %f : (" COMPLEX ") -> " SIGNAL "\n"
	"  return %x, %y : " SIGNAL ", " SIGNAL "\n"
	"}";

static void transform(const struct trial_values *v)
{
	EACH(k, COLUMNS)
	EACH(n, COLUMNS)
	{
		double angle = -2 * M_PI * (k * n % COLUMNS) / COLUMNS;

		v->results[0][k] += v->args[0][n] * cos(angle) - v->args[1][n] * sin(angle);
		v->results[1][k] += v->args[0][n] * sin(angle) + v->args[1][n] * cos(angle);
	}
}

#define SQUARE "tensor<67x67xf32>"

/* Small elements beside a diagonal of ones keep the solution near the right side. */
static const char solve_text[] =
	"func.func @main(%a: " SQUARE ", %b: " MATRIX ") -> " MATRIX " {\n"
	"  %s = stablehlo.constant dense<1024.0> : " SQUARE "\n"
	"  %l = stablehlo.divide %a, %s : " SQUARE "\n"
	"  %x = \"stablehlo.triangular_solve\"(%l, %b) {left_side = true, lower = true,\n"
	"    unit_diagonal = true, transpose_a = #stablehlo<transpose NO_TRANSPOSE>}\n"
	"    : (" SQUARE ", " MATRIX ") -> " MATRIX "\n"
	"  return %x : " MATRIX "\n"
	"}";

static void solve(const struct trial_values *v)
{
	double *x = v->results[0];

	memcpy(x, v->args[1], sizeof(double) * ROWS * COLUMNS);
	EACH(r, ROWS)
	EACH(k, r)
	EACH(c, COLUMNS)
	x[r * COLUMNS + c] -= v->args[0][r * ROWS + k] / 1024 * x[k * COLUMNS + c];
}

#define UP_TO(most)           \
	{                     \
		-(most), most \
	}
#define ANY_ROW             \
	{                   \
		0, ROWS - 1 \
	}
#define WIDE UP_TO(1 << 30)

const struct trial trials[] = {
	{ "copy", "a transpose", transpose_text, transpose, { WIDE }, 0 },
	{ "loop",
	  "f32 arithmetic",
	  ARITHMETIC(MATRIX),
	  arithmetic,
	  { UP_TO(4000), UP_TO(4000) },
	  0 },
	{ "loop",
	  "s32 arithmetic",
	  ARITHMETIC(WORDS),
	  arithmetic,
	  { UP_TO(46000), UP_TO(46000) },
	  0 },
	{ "loop", "a sine", sine_text, sine, { UP_TO(100) }, 1e-6 },
	{ "loop", "lookups", take_columns_text, take_columns, { UP_TO(1 << 23), ANY_ROW }, 0 },
	{ "loop",
	  "deposits",
	  INTO_ROWS("add"),
	  add_rows,
	  { UP_TO(100000), ANY_ROW, UP_TO(100000) },
	  0 },
	{ "reduce", "a reducer of its own", fold_text, fold, { WIDE }, 0 },
	{ "scan", "running sums", running_sum_text, running_sum, { UP_TO(100000) }, 0 },
	{ "matmul",
	  "an f32 product",
	  PRODUCT("f32", MATRIX),
	  product,
	  { UP_TO(600), UP_TO(600) },
	  0 },
	{ "matmul",
	  "a bf16 product",
	  PRODUCT("bf16", MATRIX),
	  product,
	  { UP_TO(255), UP_TO(255) },
	  0 },
	{ "matmul",
	  "an s8 product",
	  PRODUCT("i8", WORDS),
	  product,
	  { { -128, 127 }, { -128, 127 } },
	  0 },
	{ "gather", "taking rows", take_rows_text, take_rows, { UP_TO(1 << 23), ANY_ROW }, 0 },
	{ "scatter",
	  "subtracting from rows",
	  INTO_ROWS("subtract"),
	  subtract_rows,
	  { UP_TO(100000), ANY_ROW, UP_TO(100000) },
	  0 },
	{ "sort", "sorting rows", sort_rows_text, sort_rows, { UP_TO(1000) }, 0 },
	{ "fft",
	  "a transform of length 93",
	  transform_text,
	  transform,
	  { UP_TO(100), UP_TO(100) },
	  1e-2 },
	{ "factor", "a triangular solve", solve_text, solve, { UP_TO(100), UP_TO(100) }, 1e-2 },
};

const size_t trial_count = COUNT(trials);
