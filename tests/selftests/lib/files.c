// SPDX-License-Identifier: MIT
/* The kernel's small text files: sysfs, procfs and the log. */
#include "files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "check.h"

void discard_dump(void)
{
	struct stat link;

	file_try_write(DUMP, "1");
	/* The link goes after what it points to, and until then the next dump would get none. */
	AWAIT(lstat(CARD_SYSFS "devcoredump", &link));
}

bool file_exists(const char *path)
{
	return !access(path, F_OK);
}

const char *file_text(const char *path)
{
	static char text[1 << 20];
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	size_t length = 0;
	ssize_t count;

	if (fd < 0)
		FAIL("cannot open %s", path);
	while ((count = read(fd, text + length, sizeof(text) - 1 - length)) > 0)
		length += count;
	if (count < 0)
		FAIL("cannot read %s", path);
	close(fd);
	if (length && text[length - 1] == '\n')
		length--;
	text[length] = '\0';
	return text;
}

uint64_t file_number(const char *path)
{
	const char *text = file_text(path);
	char *end;
	uint64_t value = strtoull(text, &end, 10);

	if (end == text || *end)
		FAIL("%s holds '%s', not a number", path, text);
	return value;
}

static uint64_t field_of(const char *text, const char *key)
{
	const char *at = strstr(text, key);
	uint64_t value;
	char *end;

	while (at && at != text && at[-1] != '\n')
		at = strstr(at + 1, key);
	if (!at)
		FAIL("no line starts with '%s'", key);
	value = strtoull(at + strlen(key), &end, 10);
	if (!strncmp(end, " KiB", 4) || !strncmp(end, " kB", 3))
		return value * KIB;
	return strncmp(end, " MiB", 4) ? value : value * MIB;
}

uint64_t file_field(const char *path, const char *key)
{
	return field_of(file_text(path), key);
}

uint64_t fdinfo_field(int fd, const char *key)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", fd);
	return file_field(path, key);
}

int file_try_write(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	int result;

	if (fd < 0)
		return -errno;
	result = write(fd, text, strlen(text)) < 0 ? -errno : 0;
	close(fd);
	return result;
}

void file_write(const char *path, const char *text)
{
	int result = file_try_write(path, text);

	if (result)
		FAIL("cannot write '%s' to %s: %s", text, path, strerror(-result));
}

void file_write_number(const char *path, uint64_t value)
{
	char text[32];

	snprintf(text, sizeof(text), "%" PRIu64, value);
	file_write(path, text);
}

int64_t pinned_pages(void)
{
	const char *text;

	/* Each CPU holds back some of its counts. */
	file_write("/proc/sys/vm/stat_refresh", "1");
	text = file_text("/proc/vmstat");
	return field_of(text, "nr_foll_pin_acquired") - field_of(text, "nr_foll_pin_released");
}

int log_open(void)
{
	int log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	CHECK(log >= 0 && lseek(log, 0, SEEK_END) >= 0);
	return log;
}

const char *log_find(int log, const char *text)
{
	static char record[8192];
	ssize_t length;

	/* EPIPE says that older records have been overwritten. */
	while ((length = read(log, record, sizeof(record) - 1)) > 0 || errno == EPIPE) {
		const char *line;

		record[length > 0 ? length : 0] = '\0';
		record[strcspn(record, "\n")] = '\0';
		line = strchr(record, ';');
		if (line && strstr(line, text))
			return line + 1;
	}
	return NULL;
}

bool log_says(int log, const char *text)
{
	return log_find(log, text);
}

bool contains(const char *text, const char *part)
{
	return strstr(text, part);
}
