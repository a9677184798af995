// SPDX-License-Identifier: MIT
/* A trace's file. Each write replaces the closing bracket, and ends with a new one. */
#include "trace/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "trace/quote.h"
#include "trace/trace.h"

/* The first event is padded to this, so that a full disk has room for the news that it is full. */
#define HEAD_SIZE 256
#define TAIL "\n]\n"
#define TAIL_SIZE ((off_t)sizeof(TAIL) - 1)

/* The bytes that are locked. */
enum {
	IN_USE, /* shared, for as long as a process traces */
	WRITING,
};

/* Where the file system has no locks, a process behaves as if it were alone. */
static void lock(int fd, off_t byte, short type)
{
	struct flock range = { .l_type = type, .l_start = byte, .l_len = 1 };

	TEMP_FAILURE_RETRY(fcntl(fd, F_OFD_SETLKW, &range));
}

static bool has_other_users(int fd)
{
	struct flock range = { .l_type = F_WRLCK, .l_start = IN_USE, .l_len = 1 };

	return !fcntl(fd, F_OFD_GETLK, &range) && range.l_type != F_UNLCK;
}

/* These return 0 or an errno value. */

static int write_at(int fd, const char *bytes, size_t length, off_t offset)
{
	struct rlimit limit;

	/* The kernel would answer with a signal that ends the program. */
	if (!getrlimit(RLIMIT_FSIZE, &limit) && offset + length > limit.rlim_cur)
		return EFBIG;
	while (length) {
		ssize_t done = TEMP_FAILURE_RETRY(pwrite(fd, bytes, length, offset));

		if (done <= 0)
			return done ? errno : EIO;
		bytes += done;
		offset += done;
		length -= done;
	}
	return 0;
}

static int write_head(int fd, const char *news, uint64_t now)
{
	char head[HEAD_SIZE];
	int length =
		snprintf(head, sizeof(head),
			 "[{\"ph\":\"i\",\"s\":\"g\",\"cat\":\"trace\",\"name\":%s,\"ts\":" TSR_US
			 ",\"pid\":%d,\"tid\":%d}",
			 TSR_QUOTED(news), TSR_US_OF(now), getpid(), getpid());

	if (length >= HEAD_SIZE)
		return EOVERFLOW;
	memset(head + length, ' ', HEAD_SIZE - length);
	return write_at(fd, head, HEAD_SIZE, 0);
}

static void mark_cut(int fd, off_t end, int errnum, uint64_t now)
{
	char news[HEAD_SIZE / 2];

	/* This is in English, and so it is short and ASCII. */
	snprintf(news, sizeof(news), "the trace is cut short: %s", strerrordesc_np(errnum));
	if (!ftruncate(fd, end + TAIL_SIZE) && !write_at(fd, TAIL, TAIL_SIZE, end))
		write_head(fd, news, now);
}

/* With the file locked for writing. */
static int append(int fd, const char *events, size_t length, uint64_t now)
{
	off_t end = lseek(fd, 0, SEEK_END) - TAIL_SIZE;
	int status = 0;

	if (end < HEAD_SIZE) {
		end = HEAD_SIZE;
		status = write_head(fd, "the trace begins", now);
	}
	if (!status)
		status = write_at(fd, events, length, end);
	if (!status)
		status = write_at(fd, TAIL, TAIL_SIZE, end + (off_t)length);
	if (status)
		mark_cut(fd, end, status, now);
	return status;
}

static int open_file(struct tsr_sink *sink, const char *path)
{
	/* Without O_NONBLOCK, opening a device could wait. */
	int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0666);

	if (fd < 0)
		return errno;
	if (fstat(fd, &sink->identity) || !S_ISREG(sink->identity.st_mode)) {
		close(fd);
		return ESPIPE;
	}
	sink->fd = fd;
	return 0;
}

static int join(struct tsr_sink *sink, const char *path, uint64_t now)
{
	int status;

	sink->path = realpath(path, NULL);
	if (!sink->path)
		return errno;
	lock(sink->fd, WRITING, F_WRLCK);
	status = has_other_users(sink->fd) || !ftruncate(sink->fd, 0) ? 0 : errno;
	if (!status)
		status = append(sink->fd, "", 0, now);
	lock(sink->fd, IN_USE, F_RDLCK);
	lock(sink->fd, WRITING, F_UNLCK);
	return status;
}

struct tsr_error *tsr_sink_open(struct tsr_sink *sink, const char *path, uint64_t now)
{
	int status = open_file(sink, path);

	if (status == ESPIPE)
		return tsr_error_create(
			TSR_INVALID,
			"TESSERA_TRACE is %s, which is not a regular file: name one, or unset it",
			path);
	if (!status) {
		status = join(sink, path, now);
		if (!status)
			return NULL;
		close(sink->fd);
		free(sink->path);
	}
	return tsr_error_from_errno(
		status, "cannot write the trace to %s (change TESSERA_TRACE, or unset it)", path);
}

/* A program may close every descriptor, and use the number again for a file of its own. */
static bool is_still_ours(const struct tsr_sink *sink)
{
	struct stat now;

	return !fstat(sink->fd, &now) && now.st_dev == sink->identity.st_dev &&
	       now.st_ino == sink->identity.st_ino;
}

static bool reopen_if_needed(struct tsr_sink *sink)
{
	int old = is_still_ours(sink) ? sink->fd : -1;

	if (old >= 0 && !sink->inherited)
		return true;
	if (open_file(sink, sink->path))
		return false;
	lock(sink->fd, IN_USE, F_RDLCK);
	if (old >= 0)
		close(old);
	sink->inherited = false;
	return true;
}

bool tsr_sink_append(struct tsr_sink *sink, const char *events, size_t length, uint64_t now)
{
	int status;

	if (!reopen_if_needed(sink))
		return false;
	lock(sink->fd, WRITING, F_WRLCK);
	status = append(sink->fd, events, length, now);
	lock(sink->fd, WRITING, F_UNLCK);
	return !status;
}
