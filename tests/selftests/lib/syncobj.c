// SPDX-License-Identifier: MIT
/* DRM's syncobjs, and the fences in them. */
#include "syncobj.h"

#include <linux/sync_file.h>
#include <poll.h>
#include <unistd.h>

#include "check.h"

uint32_t syncobj_create(int fd)
{
	struct drm_syncobj_create args = {};

	CHECK_EQ(0, call(fd, DRM_IOCTL_SYNCOBJ_CREATE, &args));
	return args.handle;
}

static int export(int fd, uint32_t syncobj, uint32_t flags)
{
	struct drm_syncobj_handle args = { .handle = syncobj, .flags = flags };

	CHECK_EQ(0, call(fd, DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD, &args));
	return args.fd;
}

uint32_t syncobj_share(int from, uint32_t syncobj, int to)
{
	struct drm_syncobj_handle args = { .fd = export(from, syncobj, 0) };

	CHECK_EQ(0, call(to, DRM_IOCTL_SYNCOBJ_FD_TO_HANDLE, &args));
	close(args.fd);
	return args.handle;
}

int try_syncobj_wait(int fd, uint32_t syncobj, uint64_t point, int64_t deadline)
{
	struct drm_syncobj_timeline_wait args = {
		.handles = (uintptr_t)&syncobj,
		.points = (uintptr_t)&point,
		.timeout_nsec = deadline,
		.count_handles = 1,
	};

	return call(fd, DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT, &args);
}

int syncobj_export_fence(int fd, uint32_t syncobj)
{
	return export(fd, syncobj, DRM_SYNCOBJ_HANDLE_TO_FD_FLAGS_EXPORT_SYNC_FILE);
}

int fence_status(int sync_file)
{
	struct pollfd signalled = { .fd = sync_file, .events = POLLIN };
	struct sync_file_info info = {};

	CHECK_EQ(1, poll(&signalled, 1, PATIENCE_SECONDS * 1000));
	CHECK_EQ(0, call(sync_file, SYNC_IOC_FILE_INFO, &info));
	return info.status;
}
