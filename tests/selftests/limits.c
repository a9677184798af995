// SPDX-License-Identifier: MIT
/* What one user may hold and do on a host that many share. */
#include <linux/capability.h>
#include <sched.h>
#include <sys/stat.h>

#include "lib/harness.h"

#define GROUP "/sys/fs/cgroup/tessera-selftest/"

/* Each of these takes one unit of a resource, and returns zero or a negative errno value. */

static int take_device_page(int fd)
{
	return try_allocate(fd, DRM_TESSERA_BUFFER_DEVICE, PAGE);
}

static int take_host_page(int fd)
{
	return try_allocate(fd, DRM_TESSERA_BUFFER_HOST, PAGE);
}

static int take_queue(int fd)
{
	return try_queue(fd, (struct drm_tessera_queue_create){ .depth = 8 }, NULL);
}

static int take_program(int fd)
{
	struct drm_tessera_program_load load;
	struct code code = code_spin();

	return try_load(fd, &code, &load);
}

#define SPIN_CODE_SIZE                                                    \
	(sizeof(struct tsr_isa_header) + sizeof(struct tsr_isa_binding) + \
	 3 * sizeof(struct tsr_isa_instr) + 3 * sizeof(struct tsr_isa_view))

FIXTURE_VARIANT(quota)
{
	const char *limit;
	size_t offset; /* in struct drm_tessera_usage */
	uint64_t unit;
	int (*take)(int fd);
};

CARD_FIXTURE(quota);

#define QUOTA(name, unit, take)                                                                  \
	FIXTURE_VARIANT_ADD(quota, name)                                                         \
	{                                                                                        \
		CARD_SYSFS "user_limits/" #name, offsetof(struct drm_tessera_usage, name), unit, \
			take                                                                     \
	}

QUOTA(device_memory, PAGE, take_device_page);
QUOTA(host_memory, PAGE, take_host_page);
QUOTA(buffers, 1, take_device_page);
QUOTA(queues, 1, take_queue);
QUOTA(commands, 8, take_queue);
QUOTA(programs, 1, take_program);
QUOTA(program_memory, SPIN_CODE_SIZE, take_program);

TEST_F(quota, counts_for_each_user_however_often_they_open_the_card)
{
	int first = card_open_as(ALICE), second = card_open_as(ALICE), bob = card_open_as(BOB);
	struct drm_tessera_usage usage;
	const struct drm_tessera_quota *quota = (void *)((char *)&usage + variant->offset);

	file_write_number(variant->limit, 3 * variant->unit);
	act_as(ALICE);
	EXPECT_EQ(0, variant->take(first));
	EXPECT_EQ(0, variant->take(first));
	EXPECT_EQ(0, variant->take(second));
	EXPECT_EQ(-EDQUOT, variant->take(first));
	EXPECT_EQ(-EDQUOT, variant->take(second));
	EXPECT_EQ(-EDQUOT, variant->take(card_open()));
	usage = card_usage(second);
	EXPECT_EQ(3 * variant->unit, quota->held);
	EXPECT_EQ(3 * variant->unit, quota->limit);
	EXPECT_EQ(-EACCES, file_try_write(variant->limit, "1000000"));

	act_as(BOB);
	EXPECT_EQ(0, variant->take(bob));
	act_as(ALICE);
	close(first);
	EXPECT_EQ(0, variant->take(second));
}

CARD_FIXTURE(limits);

TEST_F(limits, contexts_count_for_each_user)
{
	int first;

	file_write_number(CARD_SYSFS "user_limits/contexts", 2);
	first = card_open_as(ALICE);
	card_open_as(ALICE);
	card_open_as(BOB);
	act_as(ALICE);
	EXPECT_EQ(-EDQUOT, try_open());
	close(first);
	EXPECT_LE(0, try_open());

	act_as(0);
	file_write_number(CARD_SYSFS "user_limits/contexts", 0);
	EXPECT_EQ(-EDQUOT, try_open());
}

TEST_F(limits, by_default_no_user_can_take_all_contexts_or_queues)
{
	struct drm_tessera_usage usage = card_usage(self->fd);
	struct drm_tessera_card card = card_query(self->fd);

	EXPECT_LT(usage.contexts.limit, card.max_contexts);
	EXPECT_LT(usage.queues.limit, card.max_queues);
}

TEST_F(limits, what_is_closed_makes_room_at_once)
{
	file_write_number(CARD_SYSFS "user_limits/device_memory", PAGE);
	for (int i = 0; i < 20; i++) {
		struct buffer buffer = device_buffer(self->fd, PAGE);

		buffer_close(self->fd, &buffer);
	}
	EXPECT_EQ(0, card_usage(self->fd).device_memory.held);
}

TEST_F(limits, pages_that_only_a_mapping_or_a_dma_buf_keeps_still_count)
{
	int fd = card_open_as(ALICE);
	struct buffer mapped = host_buffer(fd, PAGE), exported = host_buffer(fd, PAGE);
	int dmabuf = buffer_export(fd, &exported);

	file_write_number(CARD_SYSFS "user_limits/host_memory", 2 * PAGE);
	munmap(exported.data, PAGE);
	buffer_close(fd, &exported);
	buffer_close(fd, &mapped);
	EXPECT_EQ(-EDQUOT, take_host_page(fd));
	munmap(mapped.data, PAGE);
	close(fd);

	fd = card_open_as(ALICE);
	EXPECT_EQ(0, take_host_page(fd));
	EXPECT_EQ(-EDQUOT, take_host_page(fd));
	close(dmabuf);
	EXPECT_EQ(0, take_host_page(fd));
}

TEST_F(limits, a_lowered_limit_takes_nothing_away)
{
	struct buffer buffer = device_buffer(self->fd, MIB);

	file_write_number(CARD_SYSFS "user_limits/device_memory", PAGE);
	EXPECT_EQ(-EDQUOT, take_device_page(self->fd));
	EXPECT_TRUE(buffer_holds(self->fd, &buffer, 0));
}

TEST_F(limits, settings_take_only_numbers)
{
	EXPECT_EQ(-EINVAL, file_try_write(CARD_SYSFS "user_limits/queues", "many"));
	EXPECT_EQ(-EINVAL, file_try_write(CARD_SYSFS "user_limits/queues", "-1"));
	EXPECT_EQ(-ERANGE, file_try_write(CARD_SYSFS "user_limits/queues", "99999999999999999999"));
	EXPECT_EQ(-EINVAL, file_try_write(PARAMETERS "watchdog_ms", "0"));
}

TEST_F(limits, a_high_priority_needs_cap_sys_nice)
{
	struct drm_tessera_queue_create args = { .depth = 1,
						 .priority = DRM_TESSERA_PRIORITY_HIGH };

	EXPECT_EQ(0, try_queue(self->fd, args, NULL));
	drop_capability(CAP_SYS_NICE);
	EXPECT_EQ(-EACCES, try_queue(self->fd, args, NULL));
	args.priority = DRM_TESSERA_PRIORITY_NORMAL;
	EXPECT_EQ(0, try_queue(self->fd, args, NULL));
}

TEST_F(limits, a_reset_needs_cap_sys_admin)
{
	drop_capability(CAP_SYS_ADMIN);
	EXPECT_EQ(-EACCES, try_reset(self->fd));
	EXPECT_EQ(0, try_kick(self->fd, 0));
}

TEST_F(limits, a_user_namespace_grants_no_privilege)
{
	struct drm_tessera_queue_create args = { .depth = 1,
						 .priority = DRM_TESSERA_PRIORITY_HIGH };
	int fd = card_open_as(ALICE);

	file_write_number(CARD_SYSFS "user_limits/contexts", 1);
	act_as(ALICE);
	ASSERT_EQ(0, unshare(CLONE_NEWUSER));
	EXPECT_EQ(-EACCES, try_queue(fd, args, NULL));
	EXPECT_EQ(-EACCES, try_reset(fd));
	EXPECT_EQ(-EDQUOT, try_open());
}

TEST_F(limits, host_buffers_are_charged_to_the_caller_s_memory_cgroup)
{
	struct buffer buffer;
	uint64_t before;

	file_write("/sys/fs/cgroup/cgroup.subtree_control", "+memory");
	ASSERT_TRUE(!mkdir(GROUP, 0755) || errno == EEXIST);
	file_write_number(GROUP "memory.max", 32 * MIB);
	file_write(GROUP "cgroup.procs", "0");

	before = file_number(GROUP "memory.current");
	buffer = host_buffer(self->fd, 16 * MIB);
	EXPECT_LE(before + 15 * MIB, file_number(GROUP "memory.current"));
	/* It is an error, and nobody is killed for it. */
	EXPECT_EQ(-ENOMEM, try_allocate(self->fd, DRM_TESSERA_BUFFER_HOST, 32 * MIB));
	EXPECT_EQ(0, file_field(GROUP "memory.events", "oom_kill"));

	munmap(buffer.data, buffer.size);
	buffer_close(self->fd, &buffer);
	AWAIT(file_number(GROUP "memory.current") < before + 8 * MIB);
	file_write("/sys/fs/cgroup/cgroup.procs", "0");
	EXPECT_EQ(0, rmdir(GROUP));
}

TEST_HARNESS_MAIN
