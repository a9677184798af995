// SPDX-License-Identifier: MIT
/* A context reaches no other's memory, queues or programs, nor what another left behind. */
#include "lib/harness.h"

#define SECRET 0xa5

CARD_FIXTURE(isolation);

static struct buffer secret_device_buffer(int fd, uint64_t size)
{
	struct buffer buffer = device_buffer(fd, size);

	CHECK_EQ(TSR_HW_OK, run(fd, fill_all(&buffer, SECRET)));
	return buffer;
}

/* Ids are counted for each context, so this puts the victim's beyond any that the other has. */
static int open_victim(void)
{
	int fd = card_open();

	for (int i = 0; i < 16; i++) {
		device_buffer(fd, PAGE);
		queue_create(fd);
		syncobj_create(fd);
	}
	spinner_prepare(fd);
	spinner_prepare(fd);
	return fd;
}

TEST_F(isolation, no_command_reaches_another_s_buffer)
{
	int victim = open_victim(), fd = self->fd;
	const struct buffer secrets[] = { secret_device_buffer(victim, PAGE),
					  host_buffer(victim, PAGE) };
	struct buffer loot = device_buffer(fd, PAGE);
	struct launch launch =
		launch_prepare(fd, code_increment(1), (struct buffer[]){ loot, loot });
	struct channel channel = channel_create(fd, 64);

	memset(secrets[1].data, SECRET, PAGE);
	for (size_t i = 0; i < COUNT_OF(secrets); i++) {
		const struct buffer *secret = &secrets[i];
		const struct channel theirs = { fd, *secret, NULL, 64 };
		struct drm_tessera_command their_table = launch.command;
		const struct drm_tessera_command attempts[] = {
			copy_all(&loot, secret),
			copy_all(secret, &loot),
			fill_all(secret, 0),
			transfer(DRM_TESSERA_OP_SEND, &channel, secret, 8),
			transfer(DRM_TESSERA_OP_RECEIVE, &channel, secret, 8),
			transfer(DRM_TESSERA_OP_SEND, &theirs, &loot, 8),
		};

		for (size_t attempt = 0; attempt < COUNT_OF(attempts); attempt++)
			EXPECT_EQ(TSR_HW_BAD_ID, run(fd, attempts[attempt]));
		their_table.launch.table = secret->id;
		EXPECT_EQ(TSR_HW_BAD_ID, run(fd, their_table));
		for (int entry = 0; entry < 2; entry++) {
			launch.entries[entry].buffer = secret->id;
			EXPECT_EQ(TSR_HW_BAD_ID, run(fd, launch.command));
			launch.entries[entry].buffer = loot.id;
		}
		EXPECT_TRUE(buffer_holds(victim, secret, SECRET));
	}
	EXPECT_TRUE(buffer_holds(fd, &loot, 0));
}

TEST_F(isolation, no_call_reaches_another_s_buffer)
{
	struct buffer secret = host_buffer(open_victim(), PAGE);
	struct drm_tessera_buffer_info info = { .handle = secret.handle };
	struct drm_prime_handle prime = { .handle = secret.handle };
	struct drm_gem_close gem = { .handle = secret.handle };
	struct drm_tessera_program_load load = { .buffer = secret.id, .length = PAGE };
	struct drm_tessera_queue_create timeline = { .depth = 1, .timeline = secret.id };

	EXPECT_EQ(-ENOENT, call(self->fd, DRM_IOCTL_TESSERA_BUFFER_INFO, &info));
	EXPECT_EQ(-ENOENT, call(self->fd, DRM_IOCTL_PRIME_HANDLE_TO_FD, &prime));
	EXPECT_EQ(-EINVAL, call(self->fd, DRM_IOCTL_GEM_CLOSE, &gem));
	EXPECT_EQ(-ESTALE, call(self->fd, DRM_IOCTL_TESSERA_PROGRAM_LOAD, &load));
	EXPECT_EQ(-ESTALE, try_queue(self->fd, timeline, NULL));
	EXPECT_EQ(MAP_FAILED,
		  mmap(NULL, PAGE, PROT_READ, MAP_SHARED, self->fd, secret.mmap_offset));
	EXPECT_EQ(EACCES, errno);
}

TEST_F(isolation, a_buffer_cannot_be_given_a_global_name)
{
	struct drm_gem_flink flink = { .handle = host_buffer(self->fd, PAGE).handle };
	struct drm_gem_open by_name = { .name = 1 };

	/* Any context could guess such a name. */
	EXPECT_GT(0, call(self->fd, DRM_IOCTL_GEM_FLINK, &flink));
	EXPECT_GT(0, call(card_open(), DRM_IOCTL_GEM_OPEN, &by_name));
}

TEST_F(isolation, another_s_queues_programs_and_syncobjs_are_unknown)
{
	int victim = open_victim(), fd = self->fd;
	struct spinner theirs = spinner_prepare(victim), mine = spinner_prepare(fd);
	uint32_t queue = queue_create(victim), syncobj = syncobj_create(victim);
	uint32_t own = queue_create_bounded(fd);
	struct drm_tessera_queue_destroy destroy = { .id = queue };
	struct drm_tessera_cancel cancel = { .queue = queue };

	spinner_start(victim, queue, &theirs);
	EXPECT_EQ(-ENOENT, try_submit(fd, queue, nop(), NULL));
	EXPECT_EQ(-ENOENT, try_submit(fd, own, after(queue, 1), NULL));
	EXPECT_EQ(-ENOENT, try_submit(fd, own, signal_syncobj(syncobj, 1), NULL));
	EXPECT_EQ(-ENOENT, try_wait(fd, queue, 0, 0));
	EXPECT_EQ(-ENOENT, call(fd, DRM_IOCTL_TESSERA_CANCEL, &cancel));
	EXPECT_EQ(-ENOENT, call(fd, DRM_IOCTL_TESSERA_QUEUE_DESTROY, &destroy));
	EXPECT_EQ(-ENOENT, try_unload(fd, theirs.launch.program));
	mine.launch.command.launch.program = theirs.launch.program;
	EXPECT_EQ(TSR_HW_BAD_ID, run(fd, mine.launch.command));

	spinner_release(victim, &theirs);
	EXPECT_EQ(TSR_HW_OK, outcome(victim, queue, 1));
}

TEST_F(isolation, a_program_that_would_leave_its_bindings_is_refused)
{
	struct code codes[] = {
		code_increment(16), code_increment(16), code_increment(16), code_increment(16),
		code_increment(16), code_increment(16), code_pick(16),	    code_pick(16),
	};

	codes[0].views[0].offset = 1;
	codes[1].views[1].offset = -1;
	codes[2].dims[1].stride = -1;
	codes[3].dims[0].stride = INT64_MAX / 15 + 1;
	codes[4].views[1].binding = 2;
	codes[5].views[1].binding = 0;
	codes[6].indices[0].limit = 16;
	codes[7].indices[0].stride = INT64_MIN;
	for (size_t i = 0; i < COUNT_OF(codes); i++) {
		struct drm_tessera_program_load load;

		EXPECT_EQ(-ENOEXEC, try_load(self->fd, &codes[i], &load))
		TH_LOG("program %zu", i);
	}
}

TEST_F(isolation, an_index_from_data_stays_within_its_binding)
{
	static const int64_t indices[] = { -1, PAGE / 4, INT64_MIN, INT64_MAX, 1LL << 32 };
	int victim = card_open(), fd = self->fd;
	struct buffer host = host_buffer(fd, PAGE), buffers[3];
	struct launch launch;

	for (size_t i = 0; i < COUNT_OF(buffers); i++) {
		secret_device_buffer(victim, PAGE);
		buffers[i] = device_buffer(fd, PAGE);
	}
	launch = launch_prepare(fd, code_pick(PAGE / 4), buffers);
	ASSERT_EQ(TSR_HW_OK, run(fd, fill_all(&buffers[0], 1)));
	for (size_t i = 0; i < COUNT_OF(indices); i++) {
		uint32_t queue = queue_create(fd);

		memcpy(host.data, &indices[i], sizeof(indices[i]));
		submit(fd, queue, copy_all(&buffers[1], &host));
		submit(fd, queue, launch.command);
		ASSERT_EQ(TSR_HW_OK,
			  outcome(fd, queue, submit(fd, queue, copy_all(&host, &buffers[2]))));
		EXPECT_TRUE(all_bytes(host.data, 4, 1));
	}
}

TEST_F(isolation, what_a_context_left_behind_is_cleared)
{
	uint64_t total = card_query(self->fd).memory_size;

	for (int round = 0; round < 3; round++) {
		int victim = card_open();
		struct buffer host = host_buffer(victim, MIB), device;

		secret_device_buffer(victim, MIB);
		memset(host.data, SECRET, MIB);
		munmap(host.data, MIB);
		close(victim);
		AWAIT(card_usage(self->fd).memory_free == total);

		device = device_buffer(self->fd, 2 * MIB);
		EXPECT_TRUE(all_bytes(host_buffer(self->fd, MIB).data, MIB, 0));
		EXPECT_TRUE(buffer_holds(self->fd, &device, 0));
		buffer_close(self->fd, &device);
	}
}

TEST_F(isolation, what_was_there_before_a_reset_is_cleared)
{
	struct buffer buffer;
	int fd;

	secret_device_buffer(self->fd, MIB);
	ASSERT_EQ(0, try_reset(self->fd));
	close(self->fd);
	fd = card_open();
	AWAIT(card_usage(fd).memory_free == card_query(fd).memory_size);
	buffer = device_buffer(fd, 2 * MIB);
	EXPECT_TRUE(buffer_holds(fd, &buffer, 0));
}

TEST_F(isolation, memory_closed_while_in_use_goes_to_nobody_else)
{
	int fd = self->fd, other = card_open();
	struct buffer target = device_buffer(fd, PAGE), others;
	struct channel channel = channel_create(fd, 64);
	uint32_t queue = queue_create(fd);
	char bytes[PAGE];

	memset(bytes, SECRET, PAGE);
	submit(fd, queue, transfer(DRM_TESSERA_OP_RECEIVE, &channel, &target, PAGE));
	channel_write(&channel, bytes, PAGE / 2);
	buffer_close(fd, &target);
	buffer_close(fd, &channel.buffer);
	others = device_buffer(other, PAGE);
	EXPECT_EQ(2 * PAGE, card_usage(fd).device_memory.held);

	channel_write(&channel, bytes, PAGE / 2);
	EXPECT_EQ(TSR_HW_OK, outcome(fd, queue, 1));
	EXPECT_TRUE(buffer_holds(other, &others, 0));
	AWAIT(card_usage(fd).device_memory.held == PAGE);
}

TEST_F(isolation, a_buffer_closed_before_its_command_starts_fails_it)
{
	struct buffer buffer = host_buffer(self->fd, PAGE);
	uint32_t queue = queue_create(self->fd), gate = block(self->fd, queue);
	uint64_t point = submit(self->fd, queue, fill_all(&buffer, 1));

	buffer_close(self->fd, &buffer);
	submit(self->fd, gate, nop());
	EXPECT_EQ(TSR_HW_BAD_ID, outcome(self->fd, queue, point));
	EXPECT_TRUE(all_bytes(buffer.data, PAGE, 0));
}

TEST_HARNESS_MAIN
