// SPDX-License-Identifier: MIT
/* The card or its driver goes away with descriptors open and memory mapped, and comes back. */
#include "lib/harness.h"

FIXTURE_VARIANT(hotplug)
{
	void (*leave)(void);
};

CARD_FIXTURE(hotplug);

static void remove_in_order(void)
{
	file_write(CARD_SYSFS "remove", "1");
}

FIXTURE_VARIANT_ADD(hotplug, surprise){ board_pull_out };
FIXTURE_VARIANT_ADD(hotplug, orderly){ remove_in_order };
FIXTURE_VARIANT_ADD(hotplug, unbind){ driver_unbind };

TEST_F(hotplug, everyone_gets_enodev_and_keeps_their_mappings)
{
	struct bystanders bystanders = bystanders_start(ENODEV);

	variant->leave();
	bystanders_join(&bystanders);
	EXPECT_EQ(-ENOENT, try_open());
	EXPECT_EQ(-ENODEV, try_reset(self->fd));
	board_restore();
	card_check_works();
}

TEST_F(hotplug, closing_an_old_descriptor_does_not_touch_new_work)
{
	struct spinner old = spinner_prepare(self->fd), spinner;
	struct buffer pinned = pinned_buffer(self->fd, guarded_memory(PAGE), PAGE, 0);
	uint32_t queue;
	int fd;

	spinner_start(self->fd, queue_create(self->fd), &old);
	variant->leave();
	board_restore();
	fd = card_open();
	spinner = spinner_prepare(fd);
	queue = queue_create(fd);
	spinner_start(fd, queue, &spinner);

	EXPECT_EQ(-ENODEV, try_submit(self->fd, queue, fill_all(&pinned, 1), NULL));
	munmap(old.launch.table.data, PAGE);
	close(self->fd);
	EXPECT_TRUE(is_pending(fd, queue, 1));
	spinner_release(fd, &spinner);
	EXPECT_EQ(TSR_HW_OK, outcome(fd, queue, 1));
}

TEST_F(hotplug, a_call_that_waits_for_the_card_ends)
{
	pid_t child;

	file_write_number(PARAMETERS "heartbeat_timeout_ms", 10 * PATIENCE_SECONDS * 1000);
	file_write_number(PARAMETERS "reply_timeout_ms", 10 * PATIENCE_SECONDS * 1000);
	inject("stall");
	child = spawn();
	if (!child) {
		CHECK_EQ(-ENODEV, try_allocate(self->fd, DRM_TESSERA_BUFFER_HOST, PAGE));
		_exit(0);
	}
	await_asleep_in(child, DRM_IOCTL_TESSERA_BUFFER_CREATE);
	variant->leave();
	join(child);
}

CARD_FIXTURE(slot);

/* As in a slot that has no hotplug controller. */
TEST_F(slot, a_card_that_vanishes_unannounced_gives_enodev)
{
	struct bystanders bystanders = bystanders_start(ENODEV);

	board_power_off();
	bystanders_join(&bystanders);
	EXPECT_EQ(-ENODEV, try_open());
	file_write(CARD_SYSFS "remove", "1");
}

TEST_HARNESS_MAIN
