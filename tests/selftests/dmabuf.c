// SPDX-License-Identifier: MIT
/* Sharing buffers by dma-buf: with udmabuf and between processes. */
#include <linux/dma-buf.h>

#include "lib/harness.h"

CARD_FIXTURE(dmabuf);

static uint32_t kind_of(int fd, const struct buffer *buffer)
{
	struct drm_tessera_buffer_info info = { .handle = buffer->handle };

	CHECK_EQ(0, call(fd, DRM_IOCTL_TESSERA_BUFFER_INFO, &info));
	return info.kind;
}

static int try_import(int fd, int dmabuf)
{
	return call(fd, DRM_IOCTL_PRIME_FD_TO_HANDLE, &(struct drm_prime_handle){ .fd = dmabuf });
}

TEST_F(dmabuf, the_card_reads_and_writes_a_udmabuf)
{
	void *memory;
	int dmabuf = udmabuf_create(MIB, &memory);
	struct buffer buffer = buffer_import(self->fd, dmabuf);

	close(dmabuf);
	EXPECT_EQ(DRM_TESSERA_BUFFER_IMPORTED, kind_of(self->fd, &buffer));
	EXPECT_EQ(MIB, buffer.size);
	memset(memory, 1, MIB);
	EXPECT_TRUE(buffer_holds(self->fd, &buffer, 1));
	ASSERT_EQ(TSR_HW_OK, run(self->fd, fill_all(&buffer, 2)));
	EXPECT_TRUE(all_bytes(memory, MIB, 2));
	EXPECT_TRUE(all_bytes(buffer_map(self->fd, &buffer), MIB, 2));
}

TEST_F(dmabuf, an_import_can_be_repeated_and_passed_on)
{
	void *memory;
	int dmabuf = udmabuf_create(PAGE, &memory), other = card_open();
	struct buffer first = buffer_import(self->fd, dmabuf), passed;

	EXPECT_EQ(first.id, buffer_import(self->fd, dmabuf).id);
	passed = buffer_import(other, buffer_export(self->fd, &first));
	close(self->fd);
	ASSERT_EQ(TSR_HW_OK, run(other, fill_all(&passed, 3)));
	EXPECT_TRUE(all_bytes(memory, PAGE, 3));
}

TEST_F(dmabuf, an_import_that_is_closed_in_use_is_kept_until_the_command_ends)
{
	char bytes[PAGE];
	void *memory;
	int dmabuf = udmabuf_create(PAGE, &memory);
	struct buffer buffer = buffer_import(self->fd, dmabuf);
	struct channel channel = channel_create(self->fd, 64);
	uint32_t queue = queue_create(self->fd);

	memset(bytes, 4, PAGE);
	submit(self->fd, queue, transfer(DRM_TESSERA_OP_RECEIVE, &channel, &buffer, PAGE));
	channel_write(&channel, bytes, PAGE / 2);
	close(dmabuf);
	buffer_close(self->fd, &buffer);
	channel_write(&channel, bytes, PAGE / 2);
	EXPECT_EQ(TSR_HW_OK, outcome(self->fd, queue, 1));
	EXPECT_TRUE(all_bytes(memory, PAGE, 4));
}

TEST_F(dmabuf, two_users_share_a_buffer_that_outlives_its_exporter)
{
	int alice = card_open_as(ALICE);
	struct buffer buffer = host_buffer(alice, MIB);
	int dmabuf = buffer_export(alice, &buffer);
	void *view = mmap(NULL, MIB, PROT_READ, MAP_SHARED, dmabuf, 0);
	pid_t child;

	ASSERT_NE(MAP_FAILED, view);
	memset(buffer.data, 5, MIB);
	munmap(buffer.data, MIB);
	close(alice);
	child = spawn();
	if (!child) {
		int bob = card_open_as(BOB);
		struct buffer shared = buffer_import(bob, dmabuf);

		CHECK_EQ(DRM_TESSERA_BUFFER_HOST, kind_of(bob, &shared));
		CHECK_EQ(MIB, card_usage(bob).host_memory.held);
		CHECK(buffer_holds(bob, &shared, 5));
		CHECK_EQ(TSR_HW_OK, run(bob, fill_all(&shared, 6)));
		_exit(0);
	}
	join(child);
	EXPECT_EQ(0, call(dmabuf, DMA_BUF_IOCTL_SYNC, &(struct dma_buf_sync){ DMA_BUF_SYNC_READ }));
	EXPECT_TRUE(all_bytes(view, MIB, 6));
}

TEST_F(dmabuf, a_pinned_buffer_can_be_exported)
{
	struct buffer pinned = pinned_buffer(self->fd, guarded_memory(PAGE), PAGE, 0);
	int other = card_open();
	struct buffer shared = buffer_import(other, buffer_export(self->fd, &pinned));

	buffer_close(self->fd, &pinned);
	ASSERT_EQ(TSR_HW_OK, run(other, fill_all(&shared, 7)));
	EXPECT_TRUE(all_bytes(pinned.data, PAGE, 7));
}

TEST_F(dmabuf, a_buffer_comes_back_to_its_context)
{
	struct buffer buffer = host_buffer(self->fd, PAGE), again;
	int dmabuf = buffer_export(self->fd, &buffer);

	EXPECT_EQ(buffer.id, buffer_import(self->fd, dmabuf).id);
	buffer_close(self->fd, &buffer);
	again = buffer_import(self->fd, dmabuf);
	EXPECT_NE(buffer.id, again.id);
	ASSERT_EQ(TSR_HW_OK, run(self->fd, fill_all(&again, 8)));
	EXPECT_TRUE(all_bytes(buffer.data, PAGE, 8));
}

TEST_F(dmabuf, a_read_only_export_cannot_be_mapped_for_writing)
{
	struct drm_prime_handle args = { .handle = host_buffer(self->fd, PAGE).handle };

	ASSERT_EQ(0, call(self->fd, DRM_IOCTL_PRIME_HANDLE_TO_FD, &args));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED, args.fd, 0));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, 2 * PAGE, PROT_READ, MAP_SHARED, args.fd, 0));
}

TEST_F(dmabuf, a_mapping_at_an_offset_shows_those_pages)
{
	struct buffer buffer = host_buffer(self->fd, 40 * PAGE);
	int dmabuf = buffer_export(self->fd, &buffer);
	void *view = mmap(NULL, 3 * PAGE, PROT_READ, MAP_SHARED, dmabuf, 37 * PAGE);

	ASSERT_NE(MAP_FAILED, view);
	write_pattern(buffer.data, buffer.size, 9);
	EXPECT_EQ(0, memcmp(view, (char *)buffer.data + 37 * PAGE, 3 * PAGE));
}

TEST_F(dmabuf, device_memory_is_not_exported)
{
	struct drm_prime_handle args = { .handle = device_buffer(self->fd, PAGE).handle };

	EXPECT_EQ(-EOPNOTSUPP, call(self->fd, DRM_IOCTL_PRIME_HANDLE_TO_FD, &args));
}

TEST_F(dmabuf, only_a_dma_buf_within_the_limit_is_imported)
{
	void *memory;
	int dmabuf = udmabuf_create(MIB, &memory);

	EXPECT_EQ(-EBADF, try_import(self->fd, -1));
	EXPECT_EQ(-EINVAL, try_import(self->fd, self->fd));
	file_write_number(CARD_SYSFS "user_limits/host_memory", MIB - PAGE);
	EXPECT_EQ(-EDQUOT, try_import(self->fd, dmabuf));
	file_write_number(CARD_SYSFS "user_limits/host_memory", MIB);
	EXPECT_EQ(0, try_import(self->fd, dmabuf));
}

TEST_F(dmabuf, an_export_outlives_a_reset_and_the_driver_s_unbinding)
{
	void *memory;
	struct buffer buffer = host_buffer(self->fd, PAGE), shared;
	int dmabuf = buffer_export(self->fd, &buffer), fd;

	buffer_import(self->fd, udmabuf_create(PAGE, &memory));
	ASSERT_EQ(0, try_reset(self->fd));
	fd = card_open();
	shared = buffer_import(fd, dmabuf);
	ASSERT_EQ(TSR_HW_OK, run(fd, fill_all(&shared, 10)));

	driver_unbind();
	ASSERT_EQ(0, try_bind());
	fd = card_open();
	shared = buffer_import(fd, dmabuf);
	EXPECT_TRUE(buffer_holds(fd, &shared, 10));
}

TEST_HARNESS_MAIN
