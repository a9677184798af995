// SPDX-License-Identifier: MIT
/* However one device's launch fails, the others get an error, and the group then works again. */
#include "team.h"

static void cancelling_one_device_in_a_collective_fails_the_others(void **state)
{
	for (size_t culprit = 0; culprit < TEAM; culprit += 3) {
		struct launched launched = start_endless_loop();

		tsr_event_cancel(launched.done[culprit]);
		FAILS(tsr_event_wait(launched.done[culprit], TSR_FOREVER), TSR_CANCELLED, "");
		/* This may well be submitted before the others have heard. */
		expect_a_sound_group();
		expect_peer_failures(&launched, culprit);
	}
}

static struct tsr_error *receive(void *refuses, const struct tsr_tensor *tensors, size_t count)
{
	*(int32_t *)tensors->data = 1;
	return refuses ? tsr_error_create(TSR_NOT_FOUND, "nothing to give") : NULL;
}

/* Nobody asks the device at fault, and the others fail well before the next look at all jobs. */
static void every_device_learns_the_cause_whichever_is_asked_first(void **state)
{
	/* clang-format off */
	static const char source[] =
		"!t = !stablehlo.token\n!x = tensor<1xi32>\n"
		"func.func @main(%%x: !x) -> !x {\n"
		"  %%t = stablehlo.after_all : !t\n"
		"  %%r:2 = " RECV("!x", "%%t", 1)
		"  %%y = \"stablehlo.all_reduce\"(%%r#0) %s {replica_groups = %s} : (!x) -> !x\n"
		"  return %%y : !x\n"
		"}\n";
	/* clang-format on */
	static const struct tsr_host_call calls[] = { { 1, receive, NULL }, { 1, receive, "" } };
	struct executables sum = load_all(text(source, BODY("add"), everyone(TEAM)), TEAM, 1, NULL);
	struct buffers args = deal(counting(TEAM), 1);
	struct tsr_launch_options options[2];

	for (int i = 0; i < 2; i++)
		options[i] = *OPTIONS(launch, .host_calls = &calls[i], .host_call_count = 1);
	for (size_t round = 0; round < 3 * TEAM; round++) {
		const struct tsr_launch_options *each[TEAM];
		size_t culprit = round % TEAM, asked = (culprit + 1 + round / TEAM) % TEAM;
		struct launched launched;
		int32_t value;

		for (size_t d = 0; d < TEAM; d++)
			each[d] = &options[d == culprit];
		launched = start(&sum, &args, each);
		FAILS(tsr_buffer_read(launched.results.on[asked], VECTOR(&value, 1), NULL, NULL),
		      TSR_PEER_FAILED, "nothing to give");
		expect_peer_failures(&launched, culprit);
		FAILS(tsr_event_wait(launched.done[culprit], TSR_FOREVER), TSR_NOT_FOUND,
		      "nothing to give");
	}
}

static void a_launch_that_fails_before_it_starts_fails_the_others(void **state)
{
	struct executables sum = load_sum(1);
	struct buffers args = deal(counting(TEAM), 1);
	struct launched launched, behind;
	struct gate gate;

	use(2);
	gate = close_gate(NULL);
	launched = start(&sum, &args, NULL);
	behind = start(&sum, &args, NULL);
	tsr_feed_close(gate.feed);
	FAILS(tsr_event_wait(launched.done[0], TSR_FOREVER), TSR_PEER_FAILED,
	      text("on %s: earlier work", tsr_device_info(device)->name));
	expect_peer_failures(&launched, 2);
	expect_peer_failures(&behind, 2);
	expect_a_sound_group();
}

/* The others have sent their data, which a later launch of the same shape must not be given. */
static void a_launch_on_another_queue_never_gets_the_data_of_a_failed_one(void **state)
{
	struct executables sum = load_sum(1);
	struct buffers stale = deal(counting(TEAM), 1), fresh = deal(counting(20) + 10, 1);
	const struct tsr_launch_options *elsewhere = OPTIONS(launch, .queue = new_queue(0));
	struct gate gate = close_gate(NULL);
	struct launched second;

	start(&sum, &stale, NULL);
	second = start(&sum, &fresh, (const struct tsr_launch_options *[TEAM]){ elsewhere });
	tsr_event_cancel(gate.done);
	FAILS(tsr_event_wait(second.done[0], TSR_FOREVER), TSR_CANCELLED, "cancelled");
	expect_peer_failures(&second, 0);
}

static void a_deadline_on_one_device_fails_the_others(void **state)
{
	struct executables sum = load_sum(1);
	struct buffers args = deal(counting(TEAM), 1);
	const struct tsr_launch_options *late = OPTIONS(launch, .deadline_ns = 1);
	struct launched launched =
		start(&sum, &args, (const struct tsr_launch_options *[TEAM]){ NULL, late });

	FAILS(tsr_event_wait(launched.done[1], TSR_FOREVER), TSR_TIMED_OUT, "deadline");
	expect_peer_failures(&launched, 1);
	expect_a_sound_group();
}

static void a_peer_that_never_comes_is_given_up_on(void **state)
{
	struct executables sum;
	struct launched launched;
	struct buffers args;
	struct gate gate;

	reopen_team(2, 50 * MILLISECOND);
	sum = load_sum(1);
	args = deal(counting(2), 1);
	gate = close_gate(NULL);
	launched = start(&sum, &args, NULL);
	FAILS(tsr_event_wait(launched.done[1], TSR_FOREVER), TSR_TIMED_OUT,
	      "device 0 of the group made no progress in this collective for 0.05 s");
	push(gate.feed, 0);
	expect_peer_failures(&launched, 1);
}

static void replicas_that_disagree_on_a_shape_get_an_error(void **state)
{
	static const char source[] =
		"!x = tensor<8xi32>\n!half = tensor<4xi32>\n"
		"func.func @main(%%x: !x) -> !x {\n"
		"  %%replica = stablehlo.replica_id : tensor<ui32>\n"
		"  %%index = stablehlo.convert %%replica : (tensor<ui32>) -> tensor<i32>\n"
		"  %%y = \"stablehlo.case\"(%%index) ({\n"
		"    %%h = stablehlo.slice %%x [0:4] : (!x) -> !half\n"
		"    %%s = \"stablehlo.all_reduce\"(%%h) %s {replica_groups = %s} : (!half) -> !half\n"
		"    %%w = stablehlo.concatenate %%s, %%s, dim = 0 : (!half, !half) -> !x\n"
		"    stablehlo.return %%w : !x\n"
		"  }, {\n"
		"    %%s = \"stablehlo.all_reduce\"(%%x) %s {replica_groups = %s} : (!x) -> !x\n"
		"    stablehlo.return %%s : !x\n"
		"  }) : (tensor<i32>) -> !x\n"
		"  return %%y : !x\n"
		"}\n";
	struct executables torn =
		load_all(text(source, BODY("add"), everyone(TEAM), BODY("add"), everyone(TEAM)),
			 TEAM, 1, NULL);
	struct buffers args = deal(counting(32), 8);
	struct launched launched = start(&torn, &args, NULL);
	int told = 0;

	for (int d = 0; d < TEAM; d++) {
		struct tsr_error *error = tsr_event_wait(launched.done[d], TSR_FOREVER);
		bool knows = tsr_error_code(error) == TSR_INVALID;

		told += knows;
		FAILS(error, knows ? TSR_INVALID : TSR_PEER_FAILED, "disagrees");
	}
	assert_true(told);
	expect_a_sound_group();
}

static void destroying_everything_stops_an_endless_loop_of_collectives(void **state)
{
	struct launched launched = start_endless_loop();

	assert_false(tsr_event_is_done(launched.done[0]));
	reopen_team(TEAM, TSR_FOREVER);
	expect_a_sound_group();
}

TESTS(failures, TEAM_TEST(cancelling_one_device_in_a_collective_fails_the_others),
      TEAM_TEST(every_device_learns_the_cause_whichever_is_asked_first),
      TEAM_TEST(a_launch_that_fails_before_it_starts_fails_the_others),
      TEAM_TEST(a_launch_on_another_queue_never_gets_the_data_of_a_failed_one),
      TEAM_TEST(a_deadline_on_one_device_fails_the_others),
      TEAM_TEST(a_peer_that_never_comes_is_given_up_on),
      TEAM_TEST(replicas_that_disagree_on_a_shape_get_an_error),
      TEAM_TEST(destroying_everything_stops_an_endless_loop_of_collectives));
