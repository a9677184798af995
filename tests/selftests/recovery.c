// SPDX-License-Identifier: MIT
/* A card that is reset, stalls, loses interrupts or dies, and comes back or does not. */
#include "lib/harness.h"

CARD_FIXTURE(recovery);

static bool state_is(const char *state)
{
	return !strcmp(file_text(CARD_SYSFS "state"), state);
}

TEST_F(recovery, a_reset_gives_everyone_an_error_and_the_next_open_works)
{
	struct bystanders bystanders = bystanders_start(EIO);
	uint64_t resets = file_number(CARD_SYSFS "counters/resets");

	discard_dump();
	EXPECT_EQ(0, try_reset(self->fd));
	EXPECT_TRUE(state_is("running"));
	card_check_works();
	bystanders_join(&bystanders);
	EXPECT_EQ(-EIO, try_kick(self->fd, 0));
	EXPECT_EQ(resets + 1, file_number(CARD_SYSFS "counters/resets"));
	EXPECT_FALSE(file_exists(DUMP));
}

TEST_F(recovery, a_pci_reset_is_a_reset_like_any_other)
{
	struct bystanders bystanders = bystanders_start(EIO);

	file_write(CARD_SYSFS "reset", "1");
	bystanders_join(&bystanders);
	card_check_works();
}

TEST_F(recovery, a_crash_leaves_a_dump_with_no_user_data)
{
	struct bystanders bystanders = bystanders_start(EIO);
	struct buffer buffer = host_buffer(self->fd, PAGE);
	const char *dump;

	discard_dump();
	memcpy(buffer.data, "private", sizeof("private"));
	inject("crash");
	bystanders_join(&bystanders);
	card_check_works();

	dump = file_text(DUMP);
	EXPECT_EQ(dump, strstr(dump, "tessera core dump 1\n"));
	EXPECT_TRUE(contains(dump, "crashed"));
	EXPECT_TRUE(contains(dump, "submitted=1 sent=1 finished=0"));
	EXPECT_FALSE(contains(dump, "private"));
}

TEST_F(recovery, silent_death_is_found_by_the_heartbeat)
{
	struct bystanders bystanders = bystanders_start(EIO);
	int log = log_open();

	discard_dump();
	inject("halt");
	file_write_number(PARAMETERS "heartbeat_timeout_ms", 500);
	AWAIT(log_find(log, "no heartbeat"));
	file_write_number(PARAMETERS "heartbeat_timeout_ms", PATIENCE_SECONDS * 1000);
	bystanders_join(&bystanders);
	card_check_works();
	EXPECT_TRUE(contains(file_text(DUMP), "heartbeat"));
}

TEST_F(recovery, a_short_stall_loses_nothing)
{
	uint32_t queue = queue_create(self->fd);
	int64_t resets = try_inject("resets");

	inject("stall");
	submit(self->fd, queue, nop());
	EXPECT_EQ(-ETIME, try_wait(self->fd, queue, 1, now() + 400 * MILLISECOND));
	inject("resume");
	EXPECT_EQ(TSR_HW_OK, outcome(self->fd, queue, 1));
	EXPECT_EQ(resets, try_inject("resets"));
}

TEST_F(recovery, a_card_that_takes_no_commands_is_reset)
{
	uint32_t queue = queue_create(self->fd);
	int log = log_open();

	file_write_number(PARAMETERS "heartbeat_timeout_ms", 10 * PATIENCE_SECONDS * 1000);
	file_write_number(PARAMETERS "reply_timeout_ms", 300);
	inject("stall");
	submit(self->fd, queue, nop());
	EXPECT_EQ(-EIO, try_wait(self->fd, queue, 1, patience()));
	EXPECT_TRUE(log_says(log, "taken no command"));
}

TEST_F(recovery, a_request_with_no_reply_ends_in_a_reset)
{
	int log = log_open();

	/* A card that is held up this long before it takes the request fails for that instead. */
	file_write_number(PARAMETERS "reply_timeout_ms", 3000);
	inject("forge type %d", TSR_HW_NOTIFY);
	EXPECT_EQ(-EIO, try_allocate(self->fd, DRM_TESSERA_BUFFER_HOST, PAGE));
	AWAIT(log_find(log, "got no reply"));
}

TEST_F(recovery, lost_and_spurious_interrupts_only_delay)
{
	int64_t resets = try_inject("resets"), strikes = try_inject("strikes");
	uint32_t queue = queue_create(self->fd);
	struct uring ring;

	uring_open(&ring, URING_LARGE);
	inject("interrupt");
	inject("lose-interrupts 1000000");
	while (try_inject("strikes") < strikes + 3) {
		uring_add_command(&ring, self->fd, queue, nop(), 0);
		ASSERT_EQ(0, uring_next(&ring).result);
	}
	EXPECT_EQ(0, try_allocate(self->fd, DRM_TESSERA_BUFFER_DEVICE, PAGE));
	EXPECT_EQ(resets, try_inject("resets"));
}

TEST_F(recovery, a_dead_card_comes_back_with_no_reload)
{
	struct bystanders bystanders = bystanders_start(EIO);

	file_write_number(PARAMETERS "reply_timeout_ms", 200);
	inject("ignore-resets");
	inject("crash");
	bystanders_join(&bystanders);
	AWAIT(state_is("failed"));
	EXPECT_EQ(-EIO, try_open());
	EXPECT_EQ(-EIO, try_reset(self->fd));

	file_write_number(PARAMETERS "reply_timeout_ms", PATIENCE_SECONDS * 1000);
	inject("heal");
	AWAIT(state_is("running"));
	card_check_works();
}

TEST_F(recovery, firmware_that_does_not_boot_is_tried_again_at_the_next_open)
{
	inject("stick %d", TSR_HW_STATE_FAILED);
	EXPECT_EQ(-EIO, try_reset(self->fd));
	EXPECT_EQ(-EIO, try_open());
	inject("heal");
	card_check_works();
}

TEST_F(recovery, no_page_is_freed_until_the_card_answers_a_reset)
{
	int64_t before = pinned_pages();

	pinned_buffer(self->fd, guarded_memory(MIB), MIB, 0);
	file_write_number(PARAMETERS "reply_timeout_ms", 200);
	inject("ignore-resets");
	EXPECT_EQ(-EIO, try_reset(self->fd));
	close(self->fd);
	sleep_for(100 * MILLISECOND);
	EXPECT_EQ(MIB / PAGE, pinned_pages() - before);

	file_write_number(PARAMETERS "reply_timeout_ms", PATIENCE_SECONDS * 1000);
	inject("heal");
	AWAIT(pinned_pages() == before);
}

TEST_F(recovery, an_open_hides_a_death_that_nobody_has_noticed)
{
	file_write_number(PARAMETERS "heartbeat_timeout_ms", 1000);
	inject("halt");
	card_check_works();
}

TEST_F(recovery, a_signal_interrupts_an_open_that_waits_for_a_recovery)
{
	int log = log_open();

	file_write_number(PARAMETERS "reply_timeout_ms", PATIENCE_SECONDS * 1000);
	inject("ignore-resets");
	inject("crash");
	AWAIT(log_find(log, "resetting the card"));
	EXPECT_TRUE(state_is("resetting"));
	start_signals();
	EXPECT_EQ(-EINTR, try_open());
	stop_signals();
	inject("heal");
	card_check_works();
}

TEST_F(recovery, closing_a_lost_context_does_not_touch_a_new_one)
{
	struct spinner old = spinner_prepare(self->fd), spinner;
	uint32_t queue = queue_create(self->fd), new_queue;
	int fd;

	spinner_start(self->fd, queue, &old);
	ASSERT_EQ(0, try_reset(self->fd));
	fd = card_open();
	spinner = spinner_prepare(fd);
	new_queue = queue_create(fd);
	spinner_start(fd, new_queue, &spinner);

	buffer_close(self->fd, &old.flags);
	queue_destroy(self->fd, queue);
	munmap(old.launch.table.data, PAGE);
	close(self->fd);
	spinner_release(fd, &spinner);
	EXPECT_EQ(TSR_HW_OK, outcome(fd, new_queue, 1));
}

TEST_HARNESS_MAIN
