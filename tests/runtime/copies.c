// SPDX-License-Identifier: MIT
/* Copies to, from and between buffers. */
#include <dlpack/dlpack.h>
#include <stdio.h>

#include "fixture.h"

#define MATRIX(data, rows, columns, strides) \
	(&(struct tsr_tensor){ data, TSR_S32, 2, DIMS(rows, columns), strides })

static const char *const layouts[] = { "{1,0}", "{0,1}", "{1,0:T(8,128)}", "{0,1:T(4,8)(2,1)}" };

#define NUM_LAYOUTS (sizeof(layouts) / sizeof(layouts[0]))

static struct tsr_buffer *new_matrix(int rows, int columns, const char *layout)
{
	char shape[64];

	snprintf(shape, sizeof(shape), "s32[%d,%d]%s", rows, columns, layout);
	return new_buffer(shape);
}

static int32_t *element(const struct tsr_tensor *view, int64_t row, int64_t column)
{
	if (!view->strides)
		return (int32_t *)view->data + row * view->dims[1] + column;
	return (void *)((char *)view->data + row * view->strides[0] + column * view->strides[1]);
}

static void expect_same(const struct tsr_tensor *a, const struct tsr_tensor *b)
{
	size_t wrong = 0;

	for (int64_t row = 0; row < a->dims[0]; row++) {
		for (int64_t column = 0; column < a->dims[1]; column++)
			wrong += *element(a, row, column) != *element(b, row, column);
	}
	assert_int_equal(wrong, 0);
}

static void expect_contents(struct tsr_buffer *buffer, const struct tsr_tensor *view)
{
	int32_t *copy = allocate(view->dims[0] * view->dims[1] * sizeof(*copy) + 1);

	OK(tsr_buffer_read(buffer, MATRIX(copy, view->dims[0], view->dims[1], NULL), NULL, NULL));
	expect_same(view, MATRIX(copy, view->dims[0], view->dims[1], NULL));
	destroy(copy);
}

static void the_device_holds_the_values_of_any_view(void **state)
{
	int32_t *a = counting(40 * 130);
	const struct tsr_tensor *views[] = {
		MATRIX(a, 40, 130, NULL),
		MATRIX(a, 130, 40, DIMS(4, 520)), /* a.T */
		MATRIX(a + 1, 20, 129, DIMS(1040, 4)), /* a[::2, 1:] */
		MATRIX(a + 40 * 130 - 1, 40, 130, DIMS(-520, -4)), /* a[::-1, ::-1] */
		MATRIX(a, 9, 130, DIMS(0, 4)), /* a broadcast row */
		MATRIX(NULL, 0, 130, NULL),
	};

	for (size_t i = 0; i < NUM_LAYOUTS * sizeof(views) / sizeof(views[0]); i++) {
		const struct tsr_tensor *view = views[i / NUM_LAYOUTS];
		struct tsr_buffer *buffer = new_matrix((int)view->dims[0], (int)view->dims[1],
						       layouts[i % NUM_LAYOUTS]);

		OK(tsr_buffer_write(buffer, view, NULL, NULL));
		expect_contents(buffer, view);
	}
}

static void tensors_larger_than_a_staging_ring_go_in_and_out_at_once(void **state)
{
	enum {
		ROWS = 1100,
		COLUMNS = 1201,
		COUNT = 3
	};
	int32_t *a = counting((size_t)ROWS * COLUMNS + COUNT), *copies[COUNT];
	const int64_t *transposed = DIMS(4, (int64_t)4 * ROWS);
	struct tsr_event *read[COUNT], *written;
	struct tsr_buffer *buffer = new_matrix(ROWS, COLUMNS, "{1,0:T(8,128)}");

	for (int i = 0; i < COUNT; i++) {
		copies[i] = allocate((size_t)ROWS * COLUMNS * sizeof(*a));
		OK(tsr_buffer_write(buffer, MATRIX(a + i, ROWS, COLUMNS, transposed), NULL,
				    &written));
		own_event(written);
		OK(tsr_buffer_read(buffer, MATRIX(copies[i], ROWS, COLUMNS, transposed), NULL,
				   &read[i]));
	}
	for (int i = 0; i < COUNT; i++) {
		OK(tsr_event_wait(own_event(read[i]), TSR_FOREVER));
		assert_true(memcmp(copies[i], a + i, (size_t)ROWS * COLUMNS * sizeof(*a)) == 0);
	}
	OK(tsr_buffer_write(buffer, MATRIX(a, ROWS, COLUMNS, NULL), NULL, NULL));
	expect_contents(buffer, MATRIX(a, ROWS, COLUMNS, NULL));
}

static void a_new_buffer_reads_as_zeros_whatever_its_memory_held(void **state)
{
	struct tsr_buffer *buffer = new_matrix(10, 10, "");
	int32_t zero = 0;

	OK(tsr_buffer_write(buffer, MATRIX(counting(100), 10, 10, NULL), NULL, NULL));
	assert_true(stats().memory_used);
	destroy(buffer);
	expect_contents(new_matrix(10, 10, ""), MATRIX(&zero, 10, 10, DIMS(0, 0)));
	assert_int_equal(value_of(call(load(increment_program), new_buffer("s32[]"), NULL, NULL)),
			 1);
}

static void a_part_is_written_and_read_and_the_rest_is_left(void **state)
{
	const int64_t parts[][4] = { { 3, 0, 5, 140 },
				     { 7, 120, 9, 15 },
				     { 19, 139, 1, 1 },
				     { 0, 5, 20, 1 },
				     { 20, 0, 0, 140 } };
	int32_t *values = counting(20 * 140 + 1) + 1, *copy = allocate(20 * 140 * sizeof(*copy));

	for (size_t i = 0; i < NUM_LAYOUTS; i++) {
		struct tsr_tensor *model =
			MATRIX(allocate(20 * 140 * sizeof(*copy)), 20, 140, NULL);
		struct tsr_buffer *buffer = new_matrix(20, 140, layouts[i]);

		for (size_t p = 0; p < sizeof(parts) / sizeof(parts[0]); p++) {
			const struct tsr_copy_options *at = OPTIONS(copy, .start = parts[p]);
			int64_t rows = parts[p][2], columns = parts[p][3];

			OK(tsr_buffer_write(buffer, MATRIX(values, rows, columns, NULL), at, NULL));
			OK(tsr_buffer_read(buffer, MATRIX(copy, rows, columns, NULL), at, NULL));
			assert_true(memcmp(copy, values, rows * columns * sizeof(*copy)) == 0);
			for (int64_t row = 0; row < rows; row++)
				memcpy(element(model, parts[p][0] + row, parts[p][1]),
				       values + row * columns, columns * sizeof(*copy));
			expect_contents(buffer, model);
		}
	}
}

static void buffers_are_copied_between_any_layouts(void **state)
{
	struct tsr_tensor *values = MATRIX(counting(20 * 140), 20, 140, NULL);

	for (size_t i = 0; i < NUM_LAYOUTS * NUM_LAYOUTS; i++) {
		struct tsr_buffer *from = new_matrix(20, 140, layouts[i / NUM_LAYOUTS]);
		struct tsr_buffer *to = new_matrix(20, 140, layouts[i % NUM_LAYOUTS]);

		OK(tsr_buffer_write(from, values, NULL, NULL));
		OK(tsr_buffer_copy(to, from, NULL, NULL));
		expect_contents(to, values);
	}
}

static void a_change_of_layout_keeps_the_bits_of_every_type(void **state)
{
	uint8_t *bytes = allocate(5 * 9 * 16), *copy = allocate(5 * 9 * 16);
	unsigned int seed = 2;

	for (enum tsr_type type = TSR_PRED; tsr_type_name(type); type++) {
		bool nibbles = type == TSR_S4 || type == TSR_U4;
		uint8_t mask = type == TSR_PRED ? 1 : nibbles ? 7 : 255;
		struct tsr_tensor tensor = { bytes, type, 2, DIMS(5, 9), NULL };
		size_t size = tsr_type_size(type) * 5 * 9;
		struct tsr_buffer *from, *to;
		char shape[64];

		for (size_t i = 0; i < size; i++)
			bytes[i] = (rand_r(&seed) % 2 ? 255 : rand_r(&seed)) & mask;
		snprintf(shape, sizeof(shape), "%s[5,9]{0,1:T(2,4)%s}", tsr_type_name(type),
			 nibbles ? "E(4)" : "");
		to = new_buffer(shape);
		OK(tsr_buffer_from_tensor(device, &tensor, &from));
		OK(tsr_buffer_copy(to, own_buffer(from), NULL, NULL));
		tensor.data = copy;
		OK(tsr_buffer_read(to, &tensor, NULL, NULL));
		assert_memory_equal(copy, bytes, size);
	}
}

static void a_box_is_copied_between_buffers_or_within_one(void **state)
{
	const int64_t moves[][6] = { { 1, 0, 4, 0, 2, 6 },
				     { 1, 0, 0, 0, 4, 6 },
				     { 2, 3, 1, 1, 3, 2 } };

	for (size_t i = 0; i < 2 * NUM_LAYOUTS * 3; i++) {
		struct tsr_buffer *from = new_matrix(6, 6, layouts[i / 6]);
		struct tsr_buffer *to = i % 2 ? from : new_matrix(6, 6, "");
		struct tsr_tensor *before = MATRIX(counting(36), 6, 6, NULL);
		struct tsr_tensor *after = MATRIX(counting(36), 6, 6, NULL);
		const int64_t *move = moves[i / 2 % 3];

		OK(tsr_buffer_write(from, before, NULL, NULL));
		OK(tsr_buffer_write(to, before, NULL, NULL));
		OK(tsr_buffer_copy(
			to, from,
			OPTIONS(copy, .start = move, .from_start = move + 2, .from_dims = move + 4),
			NULL));
		for (int64_t row = 0; row < move[4]; row++)
			memcpy(element(after, move[0] + row, move[1]),
			       element(before, move[2] + row, move[3]), move[5] * sizeof(int32_t));
		expect_contents(to, after);
	}
}

static void a_copy_that_does_not_fit_is_refused(void **state)
{
	struct tsr_buffer *buffer = new_matrix(4, 4, "");
	int32_t *values = counting(20);

	FAILS(tsr_buffer_write(buffer, MATRIX(values, 5, 4, NULL), NULL, NULL), TSR_INVALID,
	      "s32[5,4]");
	FAILS(tsr_buffer_read(buffer, MATRIX(values, 2, 2, NULL),
			      OPTIONS(copy, .start = DIMS(3, 0)), NULL),
	      TSR_INVALID, "cannot read");
	FAILS(tsr_buffer_copy(buffer, new_buffer("f32[4,4]"), NULL, NULL), TSR_INVALID,
	      "cannot copy f32[4,4] to s32[4,4]");
	FAILS(tsr_buffer_copy(buffer, buffer, OPTIONS(copy, .start = DIMS(0, 1)), NULL),
	      TSR_INVALID, "4 indices from 1 do not fit dimension 1 of the destination");
	FAILS(tsr_buffer_copy(buffer, buffer, OPTIONS(copy, .flags = TSR_NONBLOCK), NULL),
	      TSR_INVALID, "ask for its event");
}

static void registered_memory_is_not_staged_and_outlives_its_handle(void **state)
{
	struct tsr_buffer *buffer = new_buffer("s32[262144]");
	int32_t *values = counting(MIB / 4 + 1) + 1;
	struct tsr_memory *made, *pinned;
	struct tsr_event *written;
	struct gate gate = close_gate(NULL);
	struct tsr_queue *queue = new_queue(0);

	OK(tsr_memory_create(device, MIB + 8, &made));
	OK(tsr_memory_pin(device, values, MIB, &pinned));
	assert_ptr_equal(tsr_memory_data(own_memory(pinned)), values);
	assert_int_equal(tsr_memory_size(made), MIB + 8);
	memset(tsr_memory_data(made), 7, MIB + 8);
	OK(tsr_queue_after(queue, gate.done));
	OK(tsr_buffer_write(buffer, VECTOR((char *)tsr_memory_data(made) + 8, MIB / 4),
			    OPTIONS(copy, .queue = queue), &written));
	own_event(written);
	tsr_memory_destroy(made);
	push(gate.feed, 0);
	OK(tsr_buffer_read(buffer, VECTOR(values, MIB / 4), NULL, NULL));
	assert_int_equal(values[-1], 0);
	assert_int_equal(values[0], 0x07070707);
	assert_int_equal(values[MIB / 4 - 1], 0x07070707);
	assert_int_equal(stats().staged_bytes, 0);
	OK(tsr_buffer_write(buffer, VECTOR(counting(MIB / 4), MIB / 4), NULL, NULL));
	assert_int_equal(stats().staged_bytes, on_card() ? MIB : 0);
}

/* Debian 12 has DLPack 0.6, in which this was still to come. */
#ifndef DLPACK_MAJOR_VERSION
struct DLManagedTensorVersioned {
	struct {
		uint32_t major, minor;
	} version;
	void *manager_ctx;
	void (*deleter)(struct DLManagedTensorVersioned *self);
	uint64_t flags;
	DLTensor dl_tensor;
};
#endif

static void count_deletion(struct DLManagedTensorVersioned *tensor)
{
	++*(int *)tensor->manager_ctx;
}

static void dlpack_tensors_go_in_and_out(void **state)
{
	int32_t *values = counting(13);
	struct tsr_buffer *buffer;
	int deletions = 0;
	struct DLManagedTensorVersioned *out, in = {
		.version = { 1, 0 },
		.dl_tensor = { values,
			       { kDLCPU, 0 },
			       2,
			       { kDLInt, 32, 1 },
			       (int64_t[]){ 3, 4 },
			       (int64_t[]){ 1, 3 },
			       sizeof(*values) },
		.manager_ctx = &deletions,
		.deleter = count_deletion,
	};

	OK(tsr_buffer_from_dlpack(device, &in, &buffer));
	OK(tsr_buffer_to_dlpack(own_buffer(buffer), &out));
	assert_int_equal(out->dl_tensor.ndim, 2);
	assert_memory_equal(out->dl_tensor.shape, in.dl_tensor.shape, 2 * sizeof(int64_t));
	assert_memory_equal(&out->dl_tensor.dtype, &in.dl_tensor.dtype, sizeof(DLDataType));
	expect_same(MATRIX(out->dl_tensor.data, 3, 4, NULL), MATRIX(values + 1, 3, 4, DIMS(4, 12)));
	assert_memory_equal(out->dl_tensor.strides, DIMS(4, 1), 2 * sizeof(int64_t));
	assert_int_equal(out->version.major, 1);
	out->deleter(out);
	in.dl_tensor.dtype.lanes = 4;
	FAILS(tsr_buffer_from_dlpack(device, &in, &buffer), TSR_UNSUPPORTED, "4 lanes");
	in.dl_tensor.device.device_type = kDLCUDA;
	FAILS(tsr_buffer_from_dlpack(device, &in, &buffer), TSR_UNSUPPORTED, "to the CPU");
	in.version.major = 2;
	FAILS(tsr_buffer_from_dlpack(device, &in, &buffer), TSR_UNSUPPORTED, "version 2");
	assert_int_equal(deletions, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_device_holds_the_values_of_any_view),
		TEST(tensors_larger_than_a_staging_ring_go_in_and_out_at_once),
		TEST(a_new_buffer_reads_as_zeros_whatever_its_memory_held),
		TEST(a_part_is_written_and_read_and_the_rest_is_left),
		TEST(buffers_are_copied_between_any_layouts),
		TEST(a_change_of_layout_keeps_the_bits_of_every_type),
		TEST(a_box_is_copied_between_buffers_or_within_one),
		TEST(a_copy_that_does_not_fit_is_refused),
		TEST(registered_memory_is_not_staged_and_outlives_its_handle),
		TEST(dlpack_tensors_go_in_and_out),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
