// SPDX-License-Identifier: MIT
/* System suspend. The host's files are out of reach afterwards, so this needs its own guest. */
#include <linux/magic.h>
#include <sys/sendfile.h>
#include <sys/vfs.h>

#include "lib/harness.h"

FIXTURE(suspend)
{
	struct state state;
};

FIXTURE_SETUP(suspend)
{
	state_save(&self->state);
	/* Everything is suspended and resumed, but the machine does not sleep. */
	file_write("/sys/power/pm_test", "devices");
	file_write("/sys/module/suspend/parameters/pm_test_delay", "0");
}

FIXTURE_TEARDOWN_PARENT(suspend)
{
	state_restore(&self->state);
}

/* Even closing a file of the host's would hang, so the program starts again from memory. */
static __attribute__((constructor)) void leave_the_host_s_files(int argc, char **argv)
{
	int program = open("/proc/self/exe", O_RDONLY | O_CLOEXEC), in_memory;
	struct statfs where;

	CHECK(program >= 0 && !fstatfs(program, &where) && !chdir("/run"));
	if (where.f_type == TMPFS_MAGIC)
		return;
	in_memory = memfd_create("suspend", MFD_CLOEXEC);
	while (sendfile(in_memory, program, NULL, MIB) > 0)
		;
	fexecve(in_memory, argv, environ);
	FAIL("cannot start again from memory");
}

static int try_suspend(void)
{
	return file_try_write("/sys/power/state", "freeze");
}

TEST_F(suspend, a_card_in_use_refuses_and_works_on)
{
	int fd = card_open(), log = log_open();
	struct spinner spinner = spinner_prepare(fd);
	uint32_t queue = queue_create(fd);

	spinner_start(fd, queue, &spinner);
	EXPECT_EQ(-EBUSY, try_suspend());
	EXPECT_TRUE(log_says(log, "refusing to suspend"));
	spinner_release(fd, &spinner);
	EXPECT_EQ(TSR_HW_OK, outcome(fd, queue, 1));
}

TEST_F(suspend, an_idle_card_is_stopped_and_started_again)
{
	int64_t resets = try_inject("resets");

	card_check_works();
	ASSERT_EQ(0, try_suspend());
	EXPECT_STREQ("running", file_text(CARD_SYSFS "state"));
	EXPECT_LT(resets, try_inject("resets"));
	card_check_works();
}

TEST_F(suspend, a_lost_context_does_not_prevent_it)
{
	ASSERT_EQ(0, try_reset(card_open()));
	EXPECT_EQ(0, try_suspend());
	card_check_works();
}

TEST_F(suspend, a_card_that_will_not_stop_refuses)
{
	file_write_number(PARAMETERS "reply_timeout_ms", 300);
	inject("ignore-resets");
	EXPECT_EQ(-EIO, try_suspend());
}

TEST_HARNESS_MAIN
