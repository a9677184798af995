// SPDX-License-Identifier: MIT
/* Several embedded devices: their names, and the workers that they share. */
#include "../own_threads.h"
#include "team.h"

static void the_environment_sets_how_many_there_are(void **state)
{
	struct tsr_device *other;

	setenv("TESSERA_EMBEDDED_DEVICES", "3", 1);
	assert_non_null(strstr(listed(), "embedded0 embedded1 embedded2 ."));
	assert_string_equal(name_of("embedded"), "embedded0");
	FAILS(tsr_device_open("embedded3", NULL, &other), TSR_NOT_FOUND,
	      "embedded2 (TESSERA_EMBEDDED_DEVICES=N");
	unsetenv("TESSERA_EMBEDDED_DEVICES");
	assert_string_equal(name_of("embedded0"), "embedded");
	for (const char *const *bad = (const char *[]){ "0", "257", "-1", "2x", NULL }; *bad;
	     bad++) {
		setenv("TESSERA_EMBEDDED_DEVICES", *bad, 1);
		FAILS(tsr_device_open("embedded", NULL, &other), TSR_INVALID, "from 1 to 256");
	}
}

static void visible_devices_keep_their_names_and_take_new_indices(void **state)
{
	struct tsr_device *other;
	char **names;

	setenv("TESSERA_VISIBLE_DEVICES", "embedded5,embedded2", 1);
	assert_string_equal(listed(), "embedded5 embedded2 .");
	assert_string_equal(name_of("1"), "embedded2");
	assert_string_equal(name_of("embedded"), "embedded5");
	FAILS(tsr_device_open("embedded0", NULL, &other), TSR_NOT_FOUND,
	      "TESSERA_VISIBLE_DEVICES leaves embedded5, embedded2");
	FAILS(tsr_device_open("2", NULL, &other), TSR_NOT_FOUND, "no device \"2\"");
	setenv("TESSERA_VISIBLE_DEVICES", "embedded1,999", 1);
	FAILS(tsr_device_list(&names), TSR_NOT_FOUND, "\"999\", which TESSERA_VISIBLE_DEVICES");
	setenv("TESSERA_VISIBLE_DEVICES", "embedded,embedded0", 1);
	FAILS(tsr_device_list(&names), TSR_INVALID, "embedded0 twice");
}

static void eight_devices_have_no_more_threads_than_one_and_each_can_use_them_all(void **state)
{
	unsigned int threads;
	int before;

	reopen_team(1, TSR_FOREVER);
	threads = tsr_device_info(device)->threads;
	before = count_threads();
	for (; team_size < MAX_TEAM; team_size++) {
		OK(tsr_device_open(text("embedded%zu", team_size), NULL, &devices[team_size]));
		assert_int_equal(tsr_device_info(devices[team_size])->threads, threads);
	}
	assert_true(count_threads() <= before);
}

static void no_thread_outlasts_the_devices(void **state)
{
	int before;

	close_team(state);
	before = count_threads();
	open_team(state);
	start_endless_loop();
	close_team(state);
	expect_threads_to_fall_to(before);
}

static void eight_devices_exchange_data_on_one_thread(void **state)
{
	close_team(state);
	for (; team_size < MAX_TEAM; team_size++)
		OK(tsr_device_open(text("embedded%zu", team_size), OPTIONS(device, .threads = 1),
				   &devices[team_size]));
	OK(tsr_group_create(devices, MAX_TEAM, NULL, &group));
	expect_a_sound_group();
}

TESTS(embedded_only, TEAM_TEST(the_environment_sets_how_many_there_are),
      TEAM_TEST(visible_devices_keep_their_names_and_take_new_indices),
      TEAM_TEST(eight_devices_have_no_more_threads_than_one_and_each_can_use_them_all),
      TEAM_TEST(no_thread_outlasts_the_devices),
      TEAM_TEST(eight_devices_exchange_data_on_one_thread));
