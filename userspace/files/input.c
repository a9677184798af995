// SPDX-License-Identifier: MIT
/* Mapping an input file, or reading one that cannot be mapped. */
#include "files/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "error/error.h"

#define FIRST_SIZE ((size_t)64 << 10)

static bool map_file(struct tsr_input *input, int fd, size_t size)
{
	void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);

	if (data == MAP_FAILED)
		return false;
	*input = (struct tsr_input){ data, size, size };
	return true;
}

static struct tsr_error *grow(struct tsr_input *input, const char *path)
{
	/* An endless source, such as /dev/zero, must not wake the out-of-memory killer. */
	size_t limit = (size_t)sysconf(_SC_PHYS_PAGES) / 4 * (size_t)sysconf(_SC_PAGESIZE);
	size_t size = input->mapped ? 2 * input->mapped : FIRST_SIZE;
	void *data;

	if (input->mapped >= limit)
		return tsr_error_create(
			TSR_LIMIT,
			"cannot read %s: a stream may fill a quarter of memory, %zu bytes: save it to a file first",
			path, limit);
	size = size < limit ? size : limit;
	if (input->mapped)
		data = mremap((void *)input->data, input->mapped, size, MREMAP_MAYMOVE);
	else
		data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (data == MAP_FAILED)
		return tsr_error_from_errno(errno, "cannot hold %zu bytes of %s", size, path);
	input->data = data;
	input->mapped = size;
	return NULL;
}

static struct tsr_error *read_stream(struct tsr_input *input, int fd, const char *path)
{
	for (;;) {
		ssize_t got;

		if (input->size == input->mapped)
			TSR_TRY(grow(input, path));
		got = read(fd, (char *)input->data + input->size, input->mapped - input->size);
		if (!got)
			return NULL;
		if (got > 0)
			input->size += got;
		else if (errno != EINTR)
			return tsr_error_from_errno(errno, "cannot read %s", path);
	}
}

struct tsr_error *tsr_input_open(struct tsr_input *input, const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	struct tsr_error *error = NULL;
	struct stat status;

	*input = (struct tsr_input){ 0 };
	if (fd < 0)
		return tsr_error_from_errno(errno, "cannot open %s", path);
	if (fstat(fd, &status) || !S_ISREG(status.st_mode) || !map_file(input, fd, status.st_size))
		error = read_stream(input, fd, path);
	close(fd);
	if (error)
		tsr_input_close(input);
	return error;
}

void tsr_input_close(struct tsr_input *input)
{
	if (input->mapped)
		munmap((void *)input->data, input->mapped);
	*input = (struct tsr_input){ 0 };
}
