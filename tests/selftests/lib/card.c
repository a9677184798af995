// SPDX-License-Identifier: MIT
/* The driver's ioctls. */
#include "card.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "check.h"
#include "files.h"
#include "process.h"

int call(int fd, unsigned long request, void *argument)
{
	return ioctl(fd, request, argument) ? -errno : 0;
}

const char *card_node(void)
{
	static char path[300];
	DIR *folder = opendir(CARD_SYSFS "accel");
	struct dirent *entry;

	if (!folder)
		return NULL;
	while ((entry = readdir(folder)) && entry->d_name[0] == '.')
		;
	if (entry)
		snprintf(path, sizeof(path), "/dev/accel/%s", entry->d_name);
	closedir(folder);
	return entry ? path : NULL;
}

int try_open(void)
{
	const char *node = card_node();
	int fd;

	if (!node)
		return -ENOENT;
	fd = open(node, O_RDWR | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

int card_open(void)
{
	int fd = try_open();

	if (fd < 0)
		FAIL("cannot open the card: %s (run this under tessera-vm)", strerror(-fd));
	return fd;
}

int card_open_as(unsigned int user)
{
	const char *node = card_node();
	int fd;

	CHECK(node && !chmod(node, 0666));
	act_as(user);
	fd = card_open();
	act_as(0);
	return fd;
}

static void query(int fd, uint32_t type, void *answer, uint32_t size)
{
	struct drm_tessera_query args = { type, size, (uintptr_t)answer };

	CHECK_EQ(0, call(fd, DRM_IOCTL_TESSERA_QUERY, &args));
}

struct drm_tessera_card card_query(int fd)
{
	struct drm_tessera_card card = {};

	query(fd, DRM_TESSERA_QUERY_CARD, &card, sizeof(card));
	return card;
}

struct drm_tessera_usage card_usage(int fd)
{
	struct drm_tessera_usage usage = {};

	query(fd, DRM_TESSERA_QUERY_USAGE, &usage, sizeof(usage));
	return usage;
}

int try_reset(int fd)
{
	return call(fd, DRM_IOCTL_TESSERA_RESET, &(struct drm_tessera_reset){});
}

int try_kick(int fd, uint32_t flags)
{
	return call(fd, DRM_IOCTL_TESSERA_KICK, &(struct drm_tessera_kick){ .flags = flags });
}

void card_check_works(void)
{
	int fd = card_open();
	struct buffer buffer = device_buffer(fd, PAGE);

	CHECK_EQ(TSR_HW_OK, run(fd, fill_all(&buffer, 0x5a)));
	CHECK(buffer_holds(fd, &buffer, 0x5a));
	close(fd);
}

int try_buffer(int fd, struct drm_tessera_buffer_create args, struct buffer *buffer)
{
	int result = call(fd, DRM_IOCTL_TESSERA_BUFFER_CREATE, &args);

	if (buffer)
		*buffer = (struct buffer){ args.handle, args.id, args.size, args.mmap_offset };
	return result;
}

int try_allocate(int fd, uint32_t kind, uint64_t size)
{
	return try_buffer(fd, (struct drm_tessera_buffer_create){ .kind = kind, .size = size },
			  NULL);
}

static struct buffer make_buffer(int fd, uint32_t kind, uint32_t flags, uint64_t size, void *memory)
{
	struct drm_tessera_buffer_create args = { kind, flags, size, (uintptr_t)memory };
	struct buffer buffer;

	CHECK_EQ(0, try_buffer(fd, args, &buffer));
	buffer.data = memory;
	return buffer;
}

void *buffer_map(int fd, const struct buffer *buffer)
{
	void *data = mmap(NULL, buffer->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
			  (off_t)buffer->mmap_offset);

	CHECK(data != MAP_FAILED);
	return data;
}

struct buffer host_buffer(int fd, uint64_t size)
{
	struct buffer buffer = make_buffer(fd, DRM_TESSERA_BUFFER_HOST, 0, size, NULL);

	buffer.data = buffer_map(fd, &buffer);
	return buffer;
}

struct buffer device_buffer(int fd, uint64_t size)
{
	return make_buffer(fd, DRM_TESSERA_BUFFER_DEVICE, 0, size, NULL);
}

struct buffer pinned_buffer(int fd, void *memory, uint64_t size, uint32_t flags)
{
	return make_buffer(fd, DRM_TESSERA_BUFFER_PINNED, flags, size, memory);
}

void buffer_close(int fd, const struct buffer *buffer)
{
	struct drm_gem_close args = { .handle = buffer->handle };

	CHECK_EQ(0, call(fd, DRM_IOCTL_GEM_CLOSE, &args));
}

int buffer_export(int fd, const struct buffer *buffer)
{
	struct drm_prime_handle args = { .handle = buffer->handle, .flags = DRM_RDWR };

	CHECK_EQ(0, call(fd, DRM_IOCTL_PRIME_HANDLE_TO_FD, &args));
	return args.fd;
}

struct buffer buffer_import(int fd, int dmabuf)
{
	struct drm_prime_handle args = { .fd = dmabuf };
	struct drm_tessera_buffer_info info = {};

	CHECK_EQ(0, call(fd, DRM_IOCTL_PRIME_FD_TO_HANDLE, &args));
	info.handle = args.handle;
	CHECK_EQ(0, call(fd, DRM_IOCTL_TESSERA_BUFFER_INFO, &info));
	return (struct buffer){ info.handle, info.id, info.size, info.mmap_offset };
}

int try_queue(int fd, struct drm_tessera_queue_create args, uint32_t *queue)
{
	int result = call(fd, DRM_IOCTL_TESSERA_QUEUE_CREATE, &args);

	if (queue)
		*queue = args.id;
	return result;
}

uint32_t queue_create_with(int fd, uint32_t flags, uint32_t depth, int32_t priority)
{
	struct drm_tessera_queue_create args = { flags, depth, priority };
	uint32_t queue;

	CHECK_EQ(0, try_queue(fd, args, &queue));
	return queue;
}

uint32_t queue_create(int fd)
{
	return queue_create_with(fd, 0, DEFAULT_DEPTH, DRM_TESSERA_PRIORITY_NORMAL);
}

uint32_t queue_create_bounded(int fd)
{
	return queue_create_with(fd, DRM_TESSERA_QUEUE_BOUNDED, DEFAULT_DEPTH,
				 DRM_TESSERA_PRIORITY_NORMAL);
}

void queue_destroy(int fd, uint32_t queue)
{
	struct drm_tessera_queue_destroy args = { .id = queue };

	CHECK_EQ(0, call(fd, DRM_IOCTL_TESSERA_QUEUE_DESTROY, &args));
}

void queue_cancel(int fd, uint32_t queue, uint64_t point)
{
	struct drm_tessera_cancel args = { .queue = queue, .point = point };

	CHECK_EQ(0, call(fd, DRM_IOCTL_TESSERA_CANCEL, &args));
}

int try_submit(int fd, uint32_t queue, struct drm_tessera_command command, uint64_t *point)
{
	struct drm_tessera_submit args = { (uintptr_t)&command, (uintptr_t)point, .count = 1 };

	command.queue = queue;
	return call(fd, DRM_IOCTL_TESSERA_SUBMIT, &args);
}

uint64_t submit(int fd, uint32_t queue, struct drm_tessera_command command)
{
	uint64_t point = 0;

	CHECK_EQ(0, try_submit(fd, queue, command, &point));
	return point;
}

int try_wait(int fd, uint32_t queue, uint64_t point, int64_t deadline)
{
	struct drm_tessera_wait args = { .queue = queue, .point = point, .deadline_ns = deadline };

	return call(fd, DRM_IOCTL_TESSERA_WAIT, &args);
}

struct drm_tessera_wait wait_for(int fd, uint32_t queue, uint64_t point)
{
	struct drm_tessera_wait args = { .queue = queue,
					 .point = point,
					 .deadline_ns = patience() };
	int result;

	do
		result = call(fd, DRM_IOCTL_TESSERA_WAIT, &args);
	while (result == -EINTR);
	CHECK_EQ(0, result);
	return args;
}

uint32_t outcome(int fd, uint32_t queue, uint64_t point)
{
	return wait_for(fd, queue, point).fault.status;
}

bool is_pending(int fd, uint32_t queue, uint64_t point)
{
	return try_wait(fd, queue, point, briefly()) == -ETIME;
}

struct drm_tessera_fault run_for_fault(int fd, struct drm_tessera_command command)
{
	uint32_t queue = queue_create_with(fd, 0, 1, DRM_TESSERA_PRIORITY_NORMAL);
	struct drm_tessera_wait wait = wait_for(fd, queue, submit(fd, queue, command));

	queue_destroy(fd, queue);
	return wait.fault;
}

uint32_t run(int fd, struct drm_tessera_command command)
{
	return run_for_fault(fd, command).status;
}

uint32_t block(int fd, uint32_t queue)
{
	uint32_t gate = queue_create(fd);

	submit(fd, queue, after(gate, 1));
	return gate;
}

bool all_bytes(const void *memory, size_t size, uint8_t value)
{
	const uint8_t *bytes = memory;

	return !size || (bytes[0] == value && !memcmp(bytes, bytes + 1, size - 1));
}

bool buffer_holds(int fd, const struct buffer *buffer, uint8_t value)
{
	struct buffer window = host_buffer(fd, buffer->size);
	bool holds;

	memset(window.data, ~value, window.size);
	CHECK_EQ(TSR_HW_OK, run(fd, copy_all(&window, buffer)));
	holds = all_bytes(window.data, window.size, value);
	munmap(window.data, window.size);
	buffer_close(fd, &window);
	return holds;
}

void write_pattern(void *memory, size_t size, uint32_t seed)
{
	uint32_t *words = memory;

	for (size_t i = 0; i < size / sizeof(*words); i++)
		words[i] = (seed + (uint32_t)i) * 2654435761u;
}
