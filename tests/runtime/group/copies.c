// SPDX-License-Identifier: MIT
/* Copies between devices. */
#include "team.h"

static struct tsr_buffer *buffer_on(size_t index, const char *shape)
{
	use(index);
	return new_buffer(shape);
}

static void a_tensor_passes_from_device_to_device_and_is_counted(void **state)
{
	const int64_t count = 777777, bytes = count * (int64_t)sizeof(int32_t);
	struct tsr_buffer *from = buffer_on(0, "s32[777777]");
	int32_t *values = counting(count);
	struct tsr_device *embedded;

	OK(tsr_buffer_write(from, VECTOR(values, count), NULL, NULL));
	/* Among cards, this one is of another kind. Otherwise it has a firmware to itself. */
	OK(tsr_device_open("embedded", OPTIONS(device, .threads = 3), &embedded));
	for (int hop = 1; hop <= TEAM + 1; hop++) {
		struct tsr_event *done;
		struct tsr_buffer *to;

		device = hop == TEAM ? embedded : devices[hop % (TEAM + 1)];
		to = new_buffer("s32[777777]");
		OK(tsr_buffer_copy(to, from, NULL, &done));
		own_event(done);
		from = to;
	}
	tsr_device_close(embedded);
	assert_int_equal(memcmp(values_of(from, count), values, bytes), 0);
	use(1);
	assert_int_equal(stats().peer_bytes_sent, bytes);
	assert_int_equal(stats().peer_bytes_received, bytes);
}

static void layouts_and_parts_cross_as_they_do_on_one_device(void **state)
{
	static const char *const layouts[] = { "s32[6,10]", "s32[6,10]{0,1:T(4,4)}" };
	const struct tsr_copy_options *boxes[] = {
		NULL,
		OPTIONS(copy, .start = DIMS(3, 0), .from_start = DIMS(1, 0),
			.from_dims = DIMS(2, 10)),
		OPTIONS(copy, .start = DIMS(1, 5), .from_start = DIMS(2, 3),
			.from_dims = DIMS(4, 5)),
		OPTIONS(copy, .from_dims = DIMS(0, 5)),
	};
	int32_t *values = counting(120), found[2][60];
	struct tsr_tensor view = { NULL, TSR_S32, 2, DIMS(6, 10), NULL };

	for (int i = 0; i < 16; i++) {
		struct tsr_buffer *from = buffer_on(0, layouts[i % 2]);

		view.data = values;
		OK(tsr_buffer_write(from, &view, NULL, NULL));
		for (int d = 0; d < 2; d++) {
			struct tsr_buffer *to = buffer_on(d, layouts[i / 2 % 2]);

			view.data = values + 60;
			OK(tsr_buffer_write(to, &view, NULL, NULL));
			OK(tsr_buffer_copy(to, from, boxes[i / 4], NULL));
			view.data = found[d];
			OK(tsr_buffer_read(to, &view, NULL, NULL));
		}
		assert_memory_equal(found[1], found[0], sizeof(found[0]));
	}
}

static void a_copy_waits_for_its_source_and_holds_up_no_other(void **state)
{
	struct tsr_buffer *late = buffer_on(1, "s32[]"), *early = new_buffer("s32[]");
	struct tsr_event *done;
	struct gate gate;

	use(0);
	gate = close_gate(NULL);
	OK(tsr_buffer_copy(late, gate.result, NULL, &done));
	OK(tsr_buffer_copy(early, new_scalar(5), NULL, NULL));
	assert_int_equal(value_of(early), 5);
	assert_false(tsr_event_is_done(own_event(done)));
	push(gate.feed, 7);
	assert_int_equal(value_of(late), 7);
}

static void hundreds_of_copies_can_be_in_flight(void **state)
{
	struct tsr_buffer *to[300];
	struct gate gate = close_gate(NULL);

	for (int i = 0; i < 300; i++) {
		struct tsr_event *done;

		to[i] = buffer_on(1, "s32[]");
		use(0);
		OK(tsr_buffer_copy(to[i], i < 8 ? gate.result : new_scalar(i), NULL, &done));
		own_event(done);
	}
	push(gate.feed, -1);
	for (int i = 0; i < 300; i++)
		assert_int_equal(value_of(to[i]), i < 8 ? -1 : i);
}

static void a_copy_fails_as_its_source_does_and_the_next_works(void **state)
{
	struct tsr_buffer *to = buffer_on(1, "s32[]");
	struct tsr_event *done;
	struct gate gate;

	use(0);
	gate = close_gate(NULL);
	OK(tsr_buffer_copy(to, gate.result, NULL, &done));
	tsr_feed_close(gate.feed);
	FAILS(tsr_event_wait(own_event(done), TSR_FOREVER), TSR_END_OF_STREAM, "ran dry");
	FAILS(tsr_buffer_copy(to, gate.result, NULL, NULL), TSR_END_OF_STREAM, "ran dry");
	OK(tsr_buffer_copy(to, new_scalar(3), NULL, NULL));
	assert_int_equal(value_of(to), 3);
}

static void cancelling_a_copy_frees_its_source(void **state)
{
	struct tsr_buffer *from = buffer_on(0, "s32[1000000]"), *to = buffer_on(1, "s32[1000000]");
	struct tsr_queue *queue = new_queue(0);
	struct gate gate = close_gate(queue);
	struct tsr_event *done;

	OK(tsr_buffer_copy(to, from, OPTIONS(copy, .queue = queue), &done));
	tsr_event_cancel(own_event(done));
	push(gate.feed, 0);
	FAILS(tsr_event_wait(done, TSR_FOREVER), TSR_CANCELLED, "cancelled");
	OK(tsr_buffer_write(from, VECTOR(counting(1000000), 1000000), NULL, NULL));
	OK(tsr_buffer_copy(to, from, NULL, NULL));
	assert_int_equal(values_of(to, 1000000)[999999], 999999);

	use(2);
	FAILS(tsr_buffer_copy(to, from, OPTIONS(copy, .queue = new_queue(0)), NULL), TSR_INVALID,
	      "the queue belongs to another");
}

TESTS(copies, TEAM_TEST(a_tensor_passes_from_device_to_device_and_is_counted),
      TEAM_TEST(layouts_and_parts_cross_as_they_do_on_one_device),
      TEAM_TEST(a_copy_waits_for_its_source_and_holds_up_no_other),
      TEAM_TEST(hundreds_of_copies_can_be_in_flight),
      TEAM_TEST(a_copy_fails_as_its_source_does_and_the_next_works),
      TEAM_TEST(cancelling_a_copy_frees_its_source));
