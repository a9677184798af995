// SPDX-License-Identifier: MIT
/* What the driver says about itself and the card. */
#include "lib/harness.h"

CARD_FIXTURE(query);

TEST_F(query, the_driver_has_its_name_and_features)
{
	struct drm_get_cap timelines = { .capability = DRM_CAP_SYNCOBJ_TIMELINE };
	char name[16] = "";
	struct drm_version version = { .name = name, .name_len = sizeof(name) - 1 };

	ASSERT_EQ(0, call(self->fd, DRM_IOCTL_VERSION, &version));
	EXPECT_STREQ("tessera", name);
	ASSERT_EQ(0, call(self->fd, DRM_IOCTL_GET_CAP, &timelines));
	EXPECT_EQ(1, timelines.value);
}

TEST_F(query, the_card_is_as_its_control_page_says)
{
	struct drm_tessera_card card = card_query(self->fd);

	EXPECT_EQ(TSR_HW_MAJOR << 16 | TSR_HW_MINOR, card.interface_version);
	EXPECT_EQ(TSR_ISA_VERSION, card.isa_version);
	EXPECT_EQ(control_get(capabilities), card.capabilities);
	EXPECT_EQ(control_get(num_cores), card.num_cores);
	EXPECT_EQ(control_get(memory_size_hi) << 32 | control_get(memory_size_lo),
		  card.memory_size);
	EXPECT_EQ(control_get(max_contexts), card.max_contexts);
	EXPECT_EQ(control_get(max_queues), card.max_queues);
	EXPECT_EQ(TSR_HW_MAX_QUEUE_DEPTH, card.max_queue_depth);
	EXPECT_EQ(file_number(PARAMETERS "watchdog_ms"), card.watchdog_ms);
}

TEST_F(query, an_empty_query_gives_the_size)
{
	struct drm_tessera_query card = { DRM_TESSERA_QUERY_CARD };
	struct drm_tessera_query usage = { DRM_TESSERA_QUERY_USAGE };

	ASSERT_EQ(0, call(self->fd, DRM_IOCTL_TESSERA_QUERY, &card));
	EXPECT_EQ(sizeof(struct drm_tessera_card), card.size);
	ASSERT_EQ(0, call(self->fd, DRM_IOCTL_TESSERA_QUERY, &usage));
	EXPECT_EQ(sizeof(struct drm_tessera_usage), usage.size);
}

TEST_F(query, an_answer_is_cut_short_or_padded_with_zeros)
{
	struct drm_tessera_card card = card_query(self->fd);
	char *end = (char *)guarded_memory(PAGE) + PAGE;

	for (size_t size = 1; size <= 3 * sizeof(card); size++) {
		struct drm_tessera_query args = { .size = size,
						  .pointer = (uintptr_t)(end - size) };
		size_t known = size < sizeof(card) ? size : sizeof(card);

		memset(end - size, 0xff, size);
		ASSERT_EQ(0, call(self->fd, DRM_IOCTL_TESSERA_QUERY, &args));
		EXPECT_EQ(sizeof(card), args.size);
		EXPECT_EQ(0, memcmp(end - size, &card, known));
		EXPECT_TRUE(all_bytes(end - size + known, size - known, 0));
	}
}

TEST_F(query, a_bad_pointer_is_refused)
{
	uintptr_t end = (uintptr_t)guarded_memory(PAGE) + PAGE;
	struct drm_tessera_query queries[] = {
		{ .size = 8, .pointer = 0 },
		{ .size = 8, .pointer = end - 4 },
		{ .size = 128, .pointer = end - 64 },
		{ .size = UINT32_MAX, .pointer = end - PAGE },
		{ .size = 8, .pointer = 0xffff888000000000 },
	};

	for (size_t i = 0; i < COUNT_OF(queries); i++)
		EXPECT_EQ(-EFAULT, call(self->fd, DRM_IOCTL_TESSERA_QUERY, &queries[i]));
}

TEST_F(query, an_unknown_type_is_refused)
{
	struct drm_tessera_query next = { DRM_TESSERA_QUERY_USAGE + 1 }, last = { UINT32_MAX };

	EXPECT_EQ(-EINVAL, call(self->fd, DRM_IOCTL_TESSERA_QUERY, &next));
	EXPECT_EQ(-EINVAL, call(self->fd, DRM_IOCTL_TESSERA_QUERY, &last));
}

TEST_F(query, usage_adds_up_the_contexts_of_a_user)
{
	struct code code = code_increment(1);
	struct drm_tessera_program_load load;
	struct drm_tessera_usage usage;
	int other = card_open();

	ASSERT_EQ(0, try_load(other, &code, &load));
	device_buffer(self->fd, 3 * PAGE);
	host_buffer(other, 2 * PAGE);
	queue_create_with(self->fd, 0, 4, DRM_TESSERA_PRIORITY_NORMAL);
	queue_create_with(other, 0, 16, DRM_TESSERA_PRIORITY_NORMAL);

	/* The buffer that the code came in goes a moment after it is closed. */
	AWAIT((usage = card_usage(self->fd)).buffers.held == 2);
	AWAIT((usage = card_usage(self->fd)).host_memory.held == 2 * PAGE);
	EXPECT_EQ(card_query(self->fd).memory_size - 3 * PAGE, usage.memory_free);
	EXPECT_EQ(3 * PAGE, usage.device_memory.held);
	EXPECT_EQ(2, usage.contexts.held);
	EXPECT_EQ(2, usage.queues.held);
	EXPECT_EQ(20, usage.commands.held);
	EXPECT_EQ(1, usage.programs.held);
	EXPECT_EQ(load.length, usage.program_memory.held);
}

TEST_HARNESS_MAIN
