// SPDX-License-Identifier: MIT
/* Learning whether a program's short phases are quicker on one thread. The times are made up. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "core/teamwork.h"

/* How many of @launches go alone. */
static int launch(struct tsr_fw_teamwork *teamwork, int launches, uint64_t together, uint64_t alone)
{
	int count = 0;

	while (launches--) {
		enum tsr_fw_way way = tsr_fw_teamwork_choose(teamwork);

		tsr_fw_teamwork_learn(teamwork, way, way == TSR_FW_ALONE ? alone : together);
		count += way == TSR_FW_ALONE;
	}
	return count;
}

static void the_quicker_way_is_taken_and_the_other_is_still_tried(void **state)
{
	assert_in_range(launch(&(struct tsr_fw_teamwork){ 0 }, 1000, 1000000, 2000000), 10, 30);
	assert_in_range(launch(&(struct tsr_fw_teamwork){ 0 }, 1000, 2000000, 1000000), 970, 990);
}

static void a_change_in_either_way_is_followed(void **state)
{
	struct tsr_fw_teamwork teamwork = { 0 };

	launch(&teamwork, 100, 1000000, 1500000);
	launch(&teamwork, 10, 3000000, 1500000);
	assert_in_range(launch(&teamwork, 100, 3000000, 1500000), 95, 99);
	launch(&teamwork, 50, 1000000, 1500000);
	assert_in_range(launch(&teamwork, 100, 1000000, 1500000), 1, 5);
}

static void one_launch_that_was_held_up_changes_nothing(void **state)
{
	struct tsr_fw_teamwork teamwork = { 0 };

	launch(&teamwork, 4, 1000000, 2000000);
	assert_int_equal(launch(&teamwork, 1, UINT64_MAX, 2000000), 0);
	assert_int_equal(launch(&teamwork, 20, 1000000, 2000000), 0);
}

static void launches_of_many_seconds_stay_together(void **state)
{
	struct tsr_fw_teamwork teamwork = { 0 };

	assert_int_equal(launch(&teamwork, 100, 10000000000, 20000000000), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_quicker_way_is_taken_and_the_other_is_still_tried),
		cmocka_unit_test(a_change_in_either_way_is_followed),
		cmocka_unit_test(one_launch_that_was_held_up_changes_nothing),
		cmocka_unit_test(launches_of_many_seconds_stay_together),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
