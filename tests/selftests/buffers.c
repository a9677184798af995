// SPDX-License-Identifier: MIT
/* Creating, mapping and closing host and device buffers. */
#include "lib/harness.h"

CARD_FIXTURE(buffers);

static int try_map(int fd, uint64_t offset, size_t size, int flags)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, (off_t)offset);

	return memory == MAP_FAILED ? -errno : 0;
}

TEST_F(buffers, sizes_are_rounded_up_to_pages)
{
	EXPECT_EQ(PAGE, host_buffer(self->fd, 1).size);
	EXPECT_EQ(PAGE, device_buffer(self->fd, PAGE).size);
	EXPECT_EQ(2 * PAGE, device_buffer(self->fd, PAGE + 1).size);
}

TEST_F(buffers, info_repeats_what_creation_said)
{
	const struct buffer buffers[] = {
		[DRM_TESSERA_BUFFER_HOST] = host_buffer(self->fd, PAGE),
		[DRM_TESSERA_BUFFER_DEVICE] = device_buffer(self->fd, 2 * PAGE),
		[DRM_TESSERA_BUFFER_PINNED] = pinned_buffer(self->fd, guarded_memory(PAGE), PAGE,
							    DRM_TESSERA_BUFFER_READ_ONLY),
	};

	for (uint32_t kind = 0; kind < COUNT_OF(buffers); kind++) {
		struct drm_tessera_buffer_info info = { .handle = buffers[kind].handle };

		ASSERT_EQ(0, call(self->fd, DRM_IOCTL_TESSERA_BUFFER_INFO, &info));
		EXPECT_NE(0, info.id);
		EXPECT_EQ(buffers[kind].id, info.id);
		EXPECT_EQ(kind, info.kind);
		EXPECT_EQ(buffers[kind].size, info.size);
		EXPECT_EQ(buffers[kind].mmap_offset, info.mmap_offset);
		EXPECT_EQ(kind == DRM_TESSERA_BUFFER_PINNED, info.buffer_flags);
	}
	EXPECT_EQ(0, buffers[DRM_TESSERA_BUFFER_DEVICE].mmap_offset);
}

TEST_F(buffers, malformed_requests_are_refused)
{
	const struct drm_tessera_buffer_create requests[] = {
		{ DRM_TESSERA_BUFFER_HOST, .size = 0 },
		{ DRM_TESSERA_BUFFER_DEVICE, .size = 0 },
		{ DRM_TESSERA_BUFFER_HOST, .size = UINT64_MAX },
		{ DRM_TESSERA_BUFFER_DEVICE, .size = UINT64_MAX - PAGE + 2 },
		{ DRM_TESSERA_BUFFER_HOST, .size = PAGE, .address = PAGE },
		{ DRM_TESSERA_BUFFER_DEVICE, .size = PAGE, .address = PAGE },
		{ DRM_TESSERA_BUFFER_DEVICE, DRM_TESSERA_BUFFER_READ_ONLY, PAGE },
		{ DRM_TESSERA_BUFFER_IMPORTED, .size = PAGE },
		{ UINT32_MAX, .size = PAGE },
	};

	for (size_t i = 0; i < COUNT_OF(requests); i++) {
		EXPECT_EQ(-EINVAL, try_buffer(self->fd, requests[i], NULL))
		TH_LOG("request %zu", i);
	}
}

TEST_F(buffers, absurd_sizes_are_refused_with_no_limit_set)
{
	file_write_number(CARD_SYSFS "user_limits/host_memory", UINT64_MAX);
	file_write_number(CARD_SYSFS "user_limits/device_memory", UINT64_MAX);
	for (int shift = 40; shift < 64; shift++) {
		EXPECT_GT(0, try_allocate(self->fd, DRM_TESSERA_BUFFER_HOST, 1ULL << shift));
		EXPECT_GT(0, try_allocate(self->fd, DRM_TESSERA_BUFFER_DEVICE, 1ULL << shift));
	}
}

TEST_F(buffers, a_full_card_says_so)
{
	uint64_t total = card_query(self->fd).memory_size;

	file_write_number(CARD_SYSFS "user_limits/device_memory", 2 * total);
	device_buffer(self->fd, PAGE);
	EXPECT_EQ(-ENOSPC, try_allocate(self->fd, DRM_TESSERA_BUFFER_DEVICE, total));
	EXPECT_EQ(PAGE, card_usage(self->fd).device_memory.held);
}

TEST_F(buffers, two_mappings_and_the_card_see_one_memory)
{
	struct buffer buffer = host_buffer(self->fd, 4 * PAGE);
	void *again = buffer_map(self->fd, &buffer);

	memset(buffer.data, 1, buffer.size);
	EXPECT_TRUE(all_bytes(again, buffer.size, 1));
	EXPECT_TRUE(buffer_holds(self->fd, &buffer, 1));
	ASSERT_EQ(TSR_HW_OK, run(self->fd, fill_all(&buffer, 2)));
	EXPECT_TRUE(all_bytes(again, buffer.size, 2));
}

TEST_F(buffers, a_mapping_must_be_shared_and_within_a_buffer)
{
	struct buffer buffer = host_buffer(self->fd, 2 * PAGE);

	EXPECT_EQ(0, try_map(self->fd, buffer.mmap_offset, PAGE, MAP_SHARED));
	EXPECT_EQ(-EINVAL, try_map(self->fd, buffer.mmap_offset, PAGE, MAP_PRIVATE));
	EXPECT_EQ(-EINVAL, try_map(self->fd, buffer.mmap_offset, 3 * PAGE, MAP_SHARED));
	EXPECT_EQ(-EINVAL, try_map(self->fd, buffer.mmap_offset + 2 * PAGE, PAGE, MAP_SHARED));
	EXPECT_EQ(-EINVAL, try_map(self->fd, PAGE, PAGE, MAP_SHARED));
	EXPECT_EQ(MAP_FAILED, mremap(buffer.data, buffer.size, 2 * buffer.size, MREMAP_MAYMOVE));
}

TEST_F(buffers, a_mapping_can_be_split)
{
	struct buffer buffer = host_buffer(self->fd, 3 * PAGE);
	char *data = buffer.data;

	ASSERT_EQ(0, munmap(data + PAGE, PAGE));
	ASSERT_EQ(TSR_HW_OK, run(self->fd, fill(buffer.id, 2 * PAGE, PAGE, 7)));
	EXPECT_TRUE(all_bytes(data, PAGE, 0));
	EXPECT_TRUE(all_bytes(data + 2 * PAGE, PAGE, 7));
}

TEST_F(buffers, a_mapping_outlives_its_handle_and_context)
{
	struct buffer buffer = host_buffer(self->fd, 4 * PAGE);

	ASSERT_EQ(TSR_HW_OK, run(self->fd, fill_all(&buffer, 3)));
	buffer_close(self->fd, &buffer);
	close(self->fd);
	EXPECT_TRUE(all_bytes(buffer.data, buffer.size, 3));
}

TEST_F(buffers, closing_revokes_the_id_for_good)
{
	struct buffer old = device_buffer(self->fd, PAGE);
	struct drm_tessera_buffer_info info = { .handle = old.handle };

	buffer_close(self->fd, &old);
	EXPECT_EQ(-ENOENT, call(self->fd, DRM_IOCTL_TESSERA_BUFFER_INFO, &info));
	for (int i = 0; i < 20; i++) {
		struct buffer tenant = device_buffer(self->fd, PAGE);

		EXPECT_NE(old.id, tenant.id);
		EXPECT_EQ(TSR_HW_BAD_ID, run(self->fd, fill_all(&old, 1)));
		buffer_close(self->fd, &tenant);
	}
}

TEST_F(buffers, closing_frees_the_memory)
{
	struct buffer buffer = device_buffer(self->fd, MIB);
	uint64_t total = card_query(self->fd).memory_size;

	EXPECT_EQ(total - MIB, card_usage(self->fd).memory_free);
	buffer_close(self->fd, &buffer);
	AWAIT(card_usage(self->fd).memory_free == total);
}

TEST_F(buffers, scattered_pages_keep_their_order)
{
	const size_t size = 8 * MIB;
	char *memory = guarded_memory(size);
	struct buffer device = device_buffer(self->fd, size), back = host_buffer(self->fd, size);
	struct buffer source;

	/* Pages that are first touched out of order are not adjacent, so each is a segment. */
	madvise(memory, size, MADV_NOHUGEPAGE);
	for (size_t page = 0; page < size / PAGE; page++)
		memory[page * 257 % (size / PAGE) * PAGE] = 1;
	write_pattern(memory, size, 1);
	source = pinned_buffer(self->fd, memory, size, 0);
	ASSERT_EQ(TSR_HW_OK, run(self->fd, copy_all(&device, &source)));
	ASSERT_EQ(TSR_HW_OK, run(self->fd, copy_all(&back, &device)));
	EXPECT_EQ(0, memcmp(memory, back.data, size));
}

TEST_HARNESS_MAIN
