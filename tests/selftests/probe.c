// SPDX-License-Identifier: MIT
/* Binding to a card, or leaving it alone, and saying why. */
#include "lib/harness.h"

CARD_FIXTURE(probe);

TEST_F(probe, a_device_without_the_magic_is_left_alone)
{
	int64_t request;
	int log;

	driver_unbind();
	control_set(magic, 0);
	request = control_get(reset_request);
	log = log_open();
	EXPECT_EQ(-ENODEV, try_bind());
	EXPECT_EQ(request, control_get(reset_request));
	EXPECT_FALSE(log_says(log, "tessera"));
}

TEST_F(probe, another_major_version_is_refused_by_both_names)
{
	char theirs[32], ours[32];
	int log = log_open();
	const char *line;

	snprintf(theirs, sizeof(theirs), "version %d.7", TSR_HW_MAJOR + 1);
	snprintf(ours, sizeof(ours), "driver %d.%d", TSR_HW_MAJOR, TSR_HW_MINOR);
	driver_unbind();
	control_set(version, (TSR_HW_MAJOR + 1) << 16 | 7);
	EXPECT_EQ(-EPROTONOSUPPORT, try_bind());
	line = log_find(log, theirs);
	ASSERT_NE(NULL, line);
	EXPECT_TRUE(contains(line, ours));
}

TEST_F(probe, another_major_version_after_a_reset_is_refused)
{
	int log = log_open();

	control_set(version, (TSR_HW_MAJOR + 1) << 16);
	EXPECT_EQ(-EIO, try_reset(self->fd));
	EXPECT_TRUE(log_says(log, "interface version"));
}

TEST_F(probe, a_newer_minor_version_works)
{
	/* A firmware that the driver loads states its own version. */
	int minor =
		strcmp(file_text(CARD_SYSFS "firmware_version"), "built-in") ? TSR_HW_MINOR : 999;

	driver_unbind();
	control_set(version, TSR_HW_MAJOR << 16 | 999);
	ASSERT_EQ(0, try_bind());
	EXPECT_EQ(minor, card_query(card_open()).interface_version & 0xffff);
	card_check_works();

	inject("heal");
	EXPECT_EQ(0, try_reset(card_open()));
}

static void expect_failure(const char *words)
{
	int log = log_open();

	CHECK(try_bind() < 0);
	CHECK(!card_node());
	if (!log_find(log, words))
		FAIL("the log does not say '%s'", words);
	inject("heal");
}

TEST_F(probe, a_card_that_does_not_boot_fails_with_a_reason)
{
	driver_unbind();
	inject("stick %d", TSR_HW_STATE_FAILED);
	expect_failure("did not boot");

	inject("stick %d", TSR_HW_STATE_READY);
	control_set(max_queues, 0);
	expect_failure("0 queues");

	file_write_number(PARAMETERS "reply_timeout_ms", 300);
	inject("ignore-resets");
	expect_failure("did not answer a reset");
}

TEST_F(probe, a_card_that_does_not_start_fails_with_a_reason)
{
	driver_unbind();
	file_write_number(PARAMETERS "reply_timeout_ms", 2000);
	inject("stick %d", TSR_HW_STATE_READY);
	/* The driver must not size its tables by these alone. */
	control_set(max_contexts, UINT32_MAX);
	control_set(max_queues, UINT32_MAX);
	expect_failure("did not start");
}

TEST_F(probe, a_failed_loopback_is_blamed_on_dma)
{
	driver_unbind();
	inject("change-status 0 %d 1", TSR_HW_BAD_ADDRESS);
	expect_failure("DMA does not work");
}

TEST_HARNESS_MAIN
