// SPDX-License-Identifier: MIT
/* Writing a file that appears whole or not at all. */
#include "files/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "error/error.h"

#define BUFFER_SIZE ((size_t)64 << 10)
#define MAX_LINKS 40

struct tsr_output {
	char *path; /* as the caller gave it, for messages */
	char target[PATH_MAX]; /* with links followed; empty if it is a pipe or a device */
	char temporary[PATH_MAX]; /* the draft's name, if it has one */
	int fd;
	int errnum; /* of the first write that failed */
	uint64_t written;
	size_t buffered;
	char buffer[BUFFER_SIZE];
};

/* Functions here that return an int give 0 or an errno value. */

/* The length of the part of @path that names its folder, with the slash. */
static int folder_length(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? (int)(slash + 1 - path) : 0;
}

static int sibling(char result[PATH_MAX], const char *path, const char *name)
{
	int length = name[0] == '/' ? 0 : folder_length(path);

	return snprintf(result, PATH_MAX, "%.*s%s", length, path, name) < PATH_MAX ? 0 :
										     ENAMETOOLONG;
}

/* Whoever opened such a file would not see one that replaced it. */
static bool is_descriptor(const char *path)
{
	static const char *const folders[] = { "/dev/fd/", "/proc/self/fd/" };

	for (size_t i = 0; i < sizeof(folders) / sizeof(*folders); i++) {
		if (strncmp(path, folders[i], strlen(folders[i])) == 0)
			return true;
	}
	return false;
}

/* Unlike realpath(), this also follows a link to a file that does not exist yet. */
static int follow_links(char target[PATH_MAX], const char *path)
{
	char link[PATH_MAX], next[PATH_MAX];

	if (sibling(target, "", path))
		return ENAMETOOLONG;
	for (int i = 0; i < MAX_LINKS; i++) {
		ssize_t length = readlink(target, link, sizeof(link) - 1);

		if (length < 0 || is_descriptor(target))
			return 0;
		link[length] = '\0';
		if (sibling(next, target, link))
			return ENAMETOOLONG;
		memcpy(target, next, PATH_MAX);
	}
	return ELOOP;
}

static int link_draft(const struct tsr_output *output, const char *name)
{
	char self[32];

	snprintf(self, sizeof(self), "/proc/self/fd/%d", output->fd);
	return linkat(AT_FDCWD, self, AT_FDCWD, name, AT_SYMLINK_FOLLOW) ? errno : 0;
}

/* Gives the draft a hidden name beside its target, creating it if it is not open yet. */
static int name_draft(struct tsr_output *output)
{
	static atomic_uint serial;
	char name[48];
	int errnum;

	do {
		snprintf(name, sizeof(name), ".tessera-%d-%u.tmp", getpid(), serial++);
		errnum = sibling(output->temporary, output->target, name);
		if (errnum)
			break;
		if (output->fd >= 0) {
			errnum = link_draft(output, output->temporary);
		} else {
			output->fd = open(output->temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
					  0666);
			errnum = output->fd < 0 ? errno : 0;
		}
	} while (errnum == EEXIST);
	if (errnum)
		output->temporary[0] = '\0';
	return errnum;
}

static int open_draft(struct tsr_output *output)
{
	struct stat status;
	bool exists = stat(output->path, &status) == 0;
	char folder[PATH_MAX];
	int errnum;

	if (!exists && (errno != ENOENT || !output->path[0]))
		return errno;
	if (exists && S_ISDIR(status.st_mode))
		return EISDIR;
	/* Another process may have removed it since. */
	if (exists && faccessat(AT_FDCWD, output->path, W_OK, AT_EACCESS) && errno != ENOENT)
		return errno;
	errnum = follow_links(output->target, output->path) ?: sibling(folder, output->target, ".");
	if (exists && (!S_ISREG(status.st_mode) || is_descriptor(output->target))) {
		output->target[0] = '\0';
		output->fd = memfd_create("tessera-output", MFD_CLOEXEC);
		return output->fd < 0 ? errno : 0;
	}
	if (errnum)
		return errnum;
	if (access("/proc/self/fd", X_OK) == 0)
		output->fd = open(folder, O_RDWR | O_TMPFILE | O_CLOEXEC, 0666);
	if (output->fd < 0)
		errnum = name_draft(output);
	/* Some file systems have no modes, which is no reason to fail. */
	if (!errnum && exists)
		fchmod(output->fd, status.st_mode & ACCESSPERMS);
	return errnum;
}

static struct tsr_error *report(const struct tsr_output *output)
{
	if (!output->errnum)
		return NULL;
	return tsr_error_from_errno(output->errnum, "cannot write %s", output->path);
}

struct tsr_error *tsr_output_create(const char *path, struct tsr_output **output)
{
	struct tsr_output *made = calloc(1, sizeof(*made));
	struct tsr_error *error;

	*output = NULL;
	if (!made)
		return tsr_error_no_memory();
	made->fd = -1;
	made->path = strdup(path);
	if (made->path)
		made->errnum = open_draft(made);
	error = made->path ? report(made) : tsr_error_no_memory();
	if (error)
		tsr_output_destroy(made);
	else
		*output = made;
	return error;
}

/* Writes at @offset, or at the file's position if that is negative. */
static int write_all(int fd, const char *data, size_t size, off_t offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t put = offset < 0 ?
				      write(fd, data + done, size - done) :
				      pwrite(fd, data + done, size - done, offset + (off_t)done);

		if (put < 0 && errno != EINTR)
			return errno;
		done += put < 0 ? 0 : put;
	}
	return 0;
}

static void write_draft(struct tsr_output *output, const void *data, size_t size, uint64_t offset)
{
	if (!output->errnum)
		output->errnum = write_all(output->fd, data, size, (off_t)offset);
}

static void flush(struct tsr_output *output)
{
	write_draft(output, output->buffer, output->buffered, output->written);
	output->written += output->buffered;
	output->buffered = 0;
}

struct tsr_error *tsr_output_append(struct tsr_output *output, const void *data, size_t size)
{
	if (size > BUFFER_SIZE - output->buffered)
		flush(output);
	if (size >= BUFFER_SIZE) {
		write_draft(output, data, size, output->written);
		output->written += size;
	} else if (size) {
		memcpy(output->buffer + output->buffered, data, size);
		output->buffered += size;
	}
	return report(output);
}

struct tsr_error *tsr_output_patch(struct tsr_output *output, uint64_t offset, const void *data,
				   size_t size)
{
	flush(output);
	write_draft(output, data, size, offset);
	return report(output);
}

static int send_draft(struct tsr_output *output)
{
	int fd = open(output->path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
	int errnum = fd < 0 ? errno : 0;

	for (off_t done = 0; !errnum && (uint64_t)done < output->written;) {
		ssize_t got = pread(output->fd, output->buffer, BUFFER_SIZE, done);

		errnum = got > 0 ? write_all(fd, output->buffer, got, -1) : EIO;
		done += got;
	}
	if (fd >= 0)
		close(fd);
	return errnum;
}

static int rename_draft(struct tsr_output *output)
{
	int errnum = 0;

	/* A network file system reports a failed write when any descriptor is closed. */
	if (close(fcntl(output->fd, F_DUPFD_CLOEXEC, 0)) && errno != EBADF)
		return errno;
	if (!output->temporary[0]) {
		errnum = link_draft(output, output->target);
		if (errnum != EEXIST)
			return errnum;
		errnum = name_draft(output);
	}
	if (errnum)
		return errnum;
	if (rename(output->temporary, output->target))
		return errno;
	output->temporary[0] = '\0';
	return 0;
}

struct tsr_error *tsr_output_commit(struct tsr_output *output)
{
	flush(output);
	if (!output->errnum)
		output->errnum = output->target[0] ? rename_draft(output) : send_draft(output);
	return report(output);
}

void tsr_output_destroy(struct tsr_output *output)
{
	if (!output)
		return;
	if (output->temporary[0])
		unlink(output->temporary);
	if (output->fd >= 0)
		close(output->fd);
	free(output->path);
	free(output);
}

struct tsr_error *tsr_output_save(const char *path, const void *data, size_t size)
{
	struct tsr_output *output;
	struct tsr_error *error;

	TSR_TRY(tsr_output_create(path, &output));
	error = tsr_output_append(output, data, size) ?: tsr_output_commit(output);
	tsr_output_destroy(output);
	return error;
}
