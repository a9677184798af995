// SPDX-License-Identifier: MIT
/* Products of int8, and composites: the work that a port is likeliest to take over. */
#include <stdio.h>

#include "fixture.h"

#define TEXT_SIZE 4096

/* x[batch, m, k] times w[batch, k, n], or times the transpose of w[batch, n, k]. */
struct product {
	int64_t batch, m, n, k;
	bool transposed;
};

static const struct product products[] = {
	{ 1, 16, 16, 16, false },  { 1, 33, 47, 65, false }, { 1, 33, 47, 65, true },
	{ 3, 20, 40, 24, false },  { 1, 1, 100, 64, false }, { 1, 100, 1, 64, false },
	{ 1, 9, 18, 5000, false },
};

struct tensor {
	void *data;
	struct tsr_buffer *buffer;
};

static struct tensor noise(int rank, const int64_t *dims)
{
	static uint32_t state = 1;
	struct tensor tensor;
	size_t count = 1;

	for (int d = 0; d < rank; d++)
		count *= dims[d];
	tensor.data = allocate(count);
	for (size_t i = 0; i < count; i++) {
		state = state * 1664525 + 1013904223;
		((uint8_t *)tensor.data)[i] = state >> 24;
	}
	OK(tsr_buffer_from_tensor(device,
				  &(struct tsr_tensor){ tensor.data, TSR_S8, rank, dims, NULL },
				  &tensor.buffer));
	own_buffer(tensor.buffer);
	return tensor;
}

static void expect_result(const char *text, struct tensor x, struct tensor w, const void *wanted)
{
	struct tsr_buffer *args[] = { x.buffer, w.buffer }, *result = NULL;
	const struct tsr_shape *shape;
	void *got;

	OK(tsr_executable_launch(load(text), args, 2, &result, 1, NULL, NULL));
	shape = tsr_buffer_shape(own_buffer(result));
	got = allocate(tsr_shape_size(shape));
	OK(tsr_buffer_read(result,
			   &(struct tsr_tensor){ got, tsr_shape_type(shape), tsr_shape_rank(shape),
						 tsr_shape_dims(shape), NULL },
			   NULL, NULL));
	assert_memory_equal(got, wanted, tsr_shape_size(shape));
}

static int32_t *multiply(const struct product *p, const int8_t *x, const int8_t *w)
{
	int32_t *sums = allocate(p->batch * p->m * p->n * sizeof(*sums));

	for (int64_t row = 0; row < p->batch * p->m; row++) {
		const int8_t *matrix = w + row / p->m * p->k * p->n;

		for (int64_t j = 0; j < p->n; j++) {
			for (int64_t k = 0; k < p->k; k++)
				sums[row * p->n + j] +=
					x[row * p->k + k] *
					matrix[p->transposed ? j * p->k + k : k * p->n + j];
		}
	}
	return sums;
}

static void check_product(const struct product *p, bool epilogue)
{
	int64_t rows = p->transposed ? p->n : p->k, columns = p->transposed ? p->k : p->n;
	struct tensor x = noise(3, DIMS(p->batch, p->m, p->k));
	struct tensor w = noise(3, DIMS(p->batch, rows, columns));
	int32_t *wanted = multiply(p, x.data, w.data);
	char text[TEXT_SIZE];

	for (int64_t i = 0; epilogue && i < p->batch * p->m * p->n; i++)
		wanted[i] = (wanted[i] > 0 ? wanted[i] : 0) + (int32_t)(i % p->n);
	snprintf(text, sizeof(text),
		 "!x = tensor<%dx%dx%dxi8> !w = tensor<%dx%dx%dxi8> !y = tensor<%dx%dx%dxi32>\n"
		 "func.func @main(%%x: !x, %%w: !w) -> !y {\n"
		 "  %%sums = stablehlo.dot_general %%x, %%w, batching_dims = [0] x [0],\n"
		 "    contracting_dims = [2] x [%d] : (!x, !w) -> !y\n"
		 "  %%zero = stablehlo.constant dense<0> : !y\n"
		 "  %%column = stablehlo.iota dim = 2 : !y\n"
		 "  %%positive = stablehlo.maximum %%sums, %%zero : !y\n"
		 "  %%more = stablehlo.add %%positive, %%column : !y\n"
		 "  return %%%s : !y\n"
		 "}\n",
		 (int)p->batch, (int)p->m, (int)p->k, (int)p->batch, (int)rows, (int)columns,
		 (int)p->batch, (int)p->m, (int)p->n, p->transposed ? 2 : 1,
		 epilogue ? "more" : "sums");
	expect_result(text, x, w, wanted);
}

static void products_of_int8_are_exact(void **state)
{
	for (size_t i = 0; i < sizeof(products) / sizeof(*products); i++)
		check_product(&products[i], false);
}

static void so_is_what_is_fused_after_them(void **state)
{
	for (size_t i = 0; i < sizeof(products) / sizeof(*products); i++)
		check_product(&products[i], true);
}

/* Applies a layer to its own result a number of times, in a loop, and then adds the first input. */
static void check_layers(const char *name, const char *attributes, int shift, int times)
{
	const struct product p = { 1, 21, 40, 40, false };
	struct tensor x = noise(2, DIMS(p.m, p.k)), w = noise(2, DIMS(p.k, p.n));
	int8_t *wanted = memcpy(allocate(p.m * p.n), x.data, p.m * p.n);
	char text[TEXT_SIZE];

	for (int done = 0; done < times; done++) {
		const int32_t *sums = multiply(&p, wanted, w.data);

		for (int64_t i = 0; i < p.m * p.n; i++) {
			int32_t value = sums[i] >> shift;

			wanted[i] = (int8_t)(value < -128 ? -128 : value > 127 ? 127 : value);
		}
	}
	for (int64_t i = 0; i < p.m * p.n; i++)
		wanted[i] = (int8_t)(wanted[i] + ((int8_t *)x.data)[i]);
	snprintf(
		text, sizeof(text),
		"!x = tensor<21x40xi8> !w = tensor<40x40xi8> !s = tensor<21x40xi32> !i = tensor<i32>\n"
		"func.func @main(%%x: !x, %%w: !w) -> !x {\n"
		"  %%zero = stablehlo.constant dense<0> : !i\n"
		"  %%one = stablehlo.constant dense<1> : !i\n"
		"  %%times = stablehlo.constant dense<%d> : !i\n"
		"  %%end:2 = stablehlo.while(%%i = %%zero, %%h = %%x) : !i, !x cond {\n"
		"    %%more = stablehlo.compare LT, %%i, %%times : (!i, !i) -> tensor<i1>\n"
		"    stablehlo.return %%more : tensor<i1>\n"
		"  } do {\n"
		"    %%next = stablehlo.add %%i, %%one : !i\n"
		"    %%y = stablehlo.composite \"%s\" %%h, %%w\n"
		"      {composite_attributes = {%s}, decomposition = @layer} : (!x, !w) -> !x\n"
		"    stablehlo.return %%next, %%y : !i, !x\n"
		"  }\n"
		"  %%sum = stablehlo.add %%end#1, %%x : !x\n"
		"  return %%sum : !x\n"
		"}\n"
		"func.func private @layer(%%x: !x, %%w: !w) -> !x {\n"
		"  %%sums = stablehlo.dot %%x, %%w : (!x, !w) -> !s\n"
		"  %%shift = stablehlo.constant dense<%d> : !s\n"
		"  %%low = stablehlo.constant dense<-128> : !s\n"
		"  %%high = stablehlo.constant dense<127> : !s\n"
		"  %%shifted = stablehlo.shift_right_arithmetic %%sums, %%shift : !s\n"
		"  %%clamped = stablehlo.clamp %%low, %%shifted, %%high : !s\n"
		"  %%y = stablehlo.convert %%clamped : (!s) -> !x\n"
		"  return %%y : !x\n"
		"}\n",
		times, name, attributes, shift);
	expect_result(text, x, w, wanted);
}

/* examples/port has an engine for this one. */
static void a_composite_gives_what_its_decomposition_does(void **state)
{
	check_layers("mxu.dense", "shift = 8 : i64", 8, 1);
	check_layers("mxu.dense", "shift = 9 : i64", 9, 5);
}

/* An engine that went by the shift here, and not by the decomposition, would be wrong. */
static void so_does_one_that_no_engine_knows(void **state)
{
	check_layers("unknown.dense", "shift = 1 : i64", 9, 3);
	check_layers("mxu.dense", "shift = 1 : i64, extra = 8 : i64", 9, 3);
	check_layers("mxu.dense", "shift = [1, 8]", 9, 3);
	check_layers("mxu.dense", "shift = 1 : i64, extra = {shift = 8}", 9, 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(products_of_int8_are_exact),
		TEST(so_is_what_is_fused_after_them),
		TEST(a_composite_gives_what_its_decomposition_does),
		TEST(so_does_one_that_no_engine_knows),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
