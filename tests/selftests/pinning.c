// SPDX-License-Identifier: MIT
/* Pinned user memory, and the limit on it. */
#include <linux/capability.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "lib/harness.h"

CARD_FIXTURE(pinning);

static int try_pin(int fd, uint64_t address, uint64_t size, uint32_t flags)
{
	struct drm_tessera_buffer_create args = { DRM_TESSERA_BUFFER_PINNED, flags, size, address };

	return try_buffer(fd, args, NULL);
}

static int try_pin_fresh(int fd, uint64_t size)
{
	return try_pin(fd, (uintptr_t)guarded_memory(size), size, 0);
}

static void limit_locked_memory(rlim_t bytes)
{
	CHECK_EQ(0, setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ bytes, bytes }));
}

TEST_F(pinning, the_card_works_on_the_caller_s_own_pages)
{
	char *memory = guarded_memory(MIB);
	int64_t before = pinned_pages();
	struct buffer buffer = pinned_buffer(self->fd, memory, MIB, 0);

	EXPECT_EQ(MIB / PAGE, pinned_pages() - before);
	EXPECT_EQ(MIB, file_field("/proc/self/status", "VmPin:"));
	ASSERT_EQ(TSR_HW_OK, run(self->fd, fill_all(&buffer, 1)));
	EXPECT_TRUE(all_bytes(memory, MIB, 1));
	EXPECT_TRUE(all_bytes(buffer_map(self->fd, &(struct buffer){ buffer.handle, buffer.id, PAGE,
								     buffer.mmap_offset }),
			      PAGE, 1));
}

TEST_F(pinning, closing_unpins)
{
	int64_t before = pinned_pages();
	struct buffer buffer = pinned_buffer(self->fd, guarded_memory(MIB), MIB, 0);

	buffer_close(self->fd, &buffer);
	AWAIT(pinned_pages() == before);
	AWAIT(file_field("/proc/self/status", "VmPin:") == 0);
}

TEST_F(pinning, a_range_must_be_whole_pages_of_ordinary_memory)
{
	const size_t size = 20 * MIB;
	uintptr_t start = (uintptr_t)guarded_memory(size);
	struct buffer host = host_buffer(self->fd, PAGE);
	int64_t before = pinned_pages();

	EXPECT_EQ(-EINVAL, try_pin(self->fd, start + 8, PAGE, 0));
	EXPECT_EQ(-EINVAL, try_pin(self->fd, start, PAGE + 8, 0));
	EXPECT_EQ(-EINVAL, try_pin(self->fd, start, 0, 0));
	for (int bit = 1; bit < 32; bit++)
		EXPECT_EQ(-EINVAL, try_pin(self->fd, start, PAGE, 1u << bit));
	EXPECT_EQ(-EFAULT, try_pin(self->fd, 0, PAGE, 0));
	EXPECT_EQ(-EFAULT, try_pin(self->fd, -PAGE, 2 * PAGE, 0));
	EXPECT_EQ(-EFAULT, try_pin(self->fd, 0xffff888000000000, PAGE, 0));
	EXPECT_EQ(-EFAULT, try_pin(self->fd, (uintptr_t)host.data, PAGE, 0));
	/* This one fails at its last page, with all the others pinned. */
	EXPECT_EQ(-EFAULT, try_pin(self->fd, start, size + PAGE, 0));
	EXPECT_EQ(before, pinned_pages());
}

TEST_F(pinning, read_only_memory_stays_so_by_every_route)
{
	char *memory = guarded_memory(PAGE);
	struct buffer buffer, device = device_buffer(self->fd, PAGE);
	struct drm_prime_handle prime = {};
	void *view;

	memset(memory, 7, PAGE);
	ASSERT_EQ(0, mprotect(memory, PAGE, PROT_READ));
	EXPECT_EQ(-EFAULT, try_pin(self->fd, (uintptr_t)memory, PAGE, 0));
	buffer = pinned_buffer(self->fd, memory, PAGE, DRM_TESSERA_BUFFER_READ_ONLY);
	EXPECT_EQ(TSR_HW_BAD_ACCESS, run(self->fd, fill_all(&buffer, 1)));
	EXPECT_EQ(TSR_HW_BAD_ACCESS, run(self->fd, copy_all(&buffer, &device)));

	prime.handle = buffer.handle;
	EXPECT_EQ(-EACCES, call(self->fd, DRM_IOCTL_PRIME_HANDLE_TO_FD, &prime));
	EXPECT_EQ(MAP_FAILED,
		  mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED, self->fd, buffer.mmap_offset));
	EXPECT_EQ(EACCES, errno);
	view = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, self->fd, buffer.mmap_offset);
	ASSERT_NE(MAP_FAILED, view);
	EXPECT_EQ(-1, mprotect(view, PAGE, PROT_READ | PROT_WRITE));
	EXPECT_TRUE(buffer_holds(self->fd, &buffer, 7));
}

TEST_F(pinning, memory_that_is_unmapped_stays_the_buffer_s)
{
	char *memory = guarded_memory(MIB);
	struct buffer buffer = pinned_buffer(self->fd, memory, MIB, 0);

	ASSERT_EQ(memory, mmap(memory, MIB, PROT_READ | PROT_WRITE,
			       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_POPULATE, -1, 0));
	ASSERT_EQ(TSR_HW_OK, run(self->fd, fill_all(&buffer, 2)));
	EXPECT_TRUE(all_bytes(memory, MIB, 0));
	EXPECT_TRUE(buffer_holds(self->fd, &buffer, 2));
}

TEST_F(pinning, after_a_fork_the_pages_are_still_the_parent_s)
{
	char *memory = guarded_memory(PAGE);
	struct buffer buffer = pinned_buffer(self->fd, memory, PAGE, 0);
	uint32_t turn = queue_create(self->fd);
	pid_t child = spawn();

	if (!child) {
		wait_for(self->fd, turn, 1);
		CHECK(all_bytes(memory, PAGE, 0));
		_exit(0);
	}
	memset(memory, 3, PAGE);
	EXPECT_TRUE(buffer_holds(self->fd, &buffer, 3));
	submit(self->fd, turn, fill_all(&buffer, 4));
	join(child);
	EXPECT_TRUE(all_bytes(memory, PAGE, 4));
}

TEST_F(pinning, the_limit_counts_all_of_a_user_s_processes)
{
	int fd = card_open_as(ALICE), bob = card_open_as(BOB);
	struct buffer held;
	pid_t child;

	limit_locked_memory(MIB);
	act_as(ALICE);
	EXPECT_EQ(-EPERM, try_pin_fresh(fd, MIB + PAGE));
	/* A pin that fails is not charged. */
	EXPECT_EQ(-EFAULT, try_pin(fd, (uintptr_t)guarded_memory(PAGE), MIB, 0));
	held = pinned_buffer(fd, guarded_memory(MIB), MIB, 0);
	child = spawn();
	if (!child) {
		CHECK_EQ(-EPERM, try_pin_fresh(card_open(), PAGE));
		act_as(BOB);
		CHECK_EQ(0, try_pin_fresh(bob, MIB));
		_exit(0);
	}
	join(child);
	buffer_close(fd, &held);
	EXPECT_EQ(0, try_pin_fresh(fd, MIB));
}

TEST_F(pinning, cap_ipc_lock_lifts_the_limit)
{
	limit_locked_memory(PAGE);
	EXPECT_EQ(0, try_pin_fresh(self->fd, MIB));
	drop_capability(CAP_IPC_LOCK);
	EXPECT_EQ(-EPERM, try_pin_fresh(self->fd, MIB));
}

TEST_F(pinning, host_buffers_and_channels_need_no_locked_memory)
{
	int fd = card_open_as(ALICE);
	struct buffer buffer;

	limit_locked_memory(0);
	act_as(ALICE);
	buffer = host_buffer(fd, 16 * MIB);
	EXPECT_EQ(TSR_HW_OK, run(fd, fill_all(&buffer, 1)));
}

struct slow_pin {
	int fd;
	void *memory;
	int result;
};

static void *pin_a_gibibyte(void *argument)
{
	struct slow_pin *pin = argument;

	pin->result = try_pin(pin->fd, (uintptr_t)pin->memory, GIB, 0);
	return NULL;
}

/* The pin is held at its first page for as long as the test likes, so no time need be measured. */
TEST_F(pinning, a_pin_in_progress_holds_up_nobody)
{
	struct slow_pin pin = { self->fd, guarded_memory(GIB) };
	struct uffdio_register watch = { { (uintptr_t)pin.memory, PAGE },
					 UFFDIO_REGISTER_MODE_MISSING };
	struct pollfd fault = { (int)syscall(SYS_userfaultfd, O_NONBLOCK), POLLIN };
	pthread_t thread;
	pid_t other;

	madvise(pin.memory, GIB, MADV_HUGEPAGE);
	ASSERT_EQ(0, call(fault.fd, UFFDIO_API, &(struct uffdio_api){ .api = UFFD_API }));
	ASSERT_EQ(0, call(fault.fd, UFFDIO_REGISTER, &watch));
	/* A fork would wait for the pin, which holds the lock of this address space. */
	other = spawn();
	if (!other) {
		struct spinner spinner;
		int fd;

		CHECK_EQ(1, poll(&fault, 1, PATIENCE_SECONDS * 1000));
		fd = card_open();
		spinner = spinner_prepare(fd);
		spinner_release(fd, &spinner);
		CHECK_EQ(TSR_HW_OK, run(fd, spinner.launch.command));
		CHECK_EQ(0, try_pin_fresh(fd, MIB));
		CHECK_EQ(0, try_pin_fresh(self->fd, MIB));
		close(fd);
		CHECK_EQ(0,
			 call(fault.fd, UFFDIO_ZEROPAGE, &(struct uffdio_zeropage){ watch.range }));
		_exit(0);
	}
	ASSERT_EQ(0, pthread_create(&thread, NULL, pin_a_gibibyte, &pin));
	join(other);
	ASSERT_EQ(0, pthread_join(thread, NULL));
	EXPECT_EQ(0, pin.result);
}

TEST_HARNESS_MAIN
