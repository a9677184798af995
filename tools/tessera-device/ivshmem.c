// SPDX-License-Identifier: MIT
/* The server's side of QEMU's ivshmem protocol (docs/specs/ivshmem-spec in its source). */
#include "ivshmem.h"

#include <endian.h>
#include <err.h>
#include <errno.h>
#include <stdint.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define PROTOCOL_VERSION 0
#define SHARED_MEMORY (-1)
#define NO_FD (-1)

static bool bind_and_listen(int fd, const struct sockaddr_un *address)
{
	/* Whoever connects can make the card read and write the guest's memory. */
	mode_t mask = umask(S_IRWXG | S_IRWXO);
	int failed = bind(fd, (const struct sockaddr *)address, sizeof(*address));

	umask(mask);
	if (failed && errno == EADDRINUSE) {
		warnx("%s exists: remove it, or choose another socket", address->sun_path);
		return false;
	}
	if (failed || listen(fd, 1)) {
		warn("cannot listen at %s", address->sun_path);
		if (!failed)
			unlink(address->sun_path);
		return false;
	}
	return true;
}

int tsr_ivshmem_listen(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	size_t length = strlen(path);
	int fd;

	if (!length || length >= sizeof(address.sun_path)) {
		warnx("a socket's path must have 1 to %zu bytes, and '%s' has %zu",
		      sizeof(address.sun_path) - 1, path, length);
		return -1;
	}
	memcpy(address.sun_path, path, length + 1);
	fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (fd < 0) {
		warn("cannot make a socket");
		return -1;
	}
	if (!bind_and_listen(fd, &address)) {
		close(fd);
		return -1;
	}
	return fd;
}

static bool send_message(int connection, int64_t value, int fd)
{
	uint64_t wire = htole64((uint64_t)value);
	struct iovec data = { .iov_base = &wire, .iov_len = sizeof(wire) };
	struct msghdr message = { .msg_iov = &data, .msg_iovlen = 1 };
	union {
		char space[CMSG_SPACE(sizeof(fd))];
		struct cmsghdr header;
	} rights = {};

	if (fd != NO_FD) {
		rights.header.cmsg_level = SOL_SOCKET;
		rights.header.cmsg_type = SCM_RIGHTS;
		rights.header.cmsg_len = CMSG_LEN(sizeof(fd));
		memcpy(CMSG_DATA(&rights.header), &fd, sizeof(fd));
		message.msg_control = &rights;
		message.msg_controllen = sizeof(rights);
	}
	return sendmsg(connection, &message, MSG_NOSIGNAL) == sizeof(wire);
}

bool tsr_ivshmem_greet(int connection, int bar, const int events[TSR_IVSHMEM_NUM_PEERS])
{
	return send_message(connection, PROTOCOL_VERSION, NO_FD) &&
	       send_message(connection, TSR_IVSHMEM_GUEST, NO_FD) &&
	       send_message(connection, SHARED_MEMORY, bar) &&
	       send_message(connection, TSR_IVSHMEM_FIRMWARE, events[TSR_IVSHMEM_FIRMWARE]) &&
	       send_message(connection, TSR_IVSHMEM_BOARD, events[TSR_IVSHMEM_BOARD]) &&
	       send_message(connection, TSR_IVSHMEM_GUEST, events[TSR_IVSHMEM_GUEST]);
}
