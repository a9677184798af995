// SPDX-License-Identifier: MIT
/*
 * Entries appear by an atomic rename, and nothing is ever locked, so a process that stops or dies
 * holds up no other. The length of ".tessera-usage" counts the blocks in use: appending to a file
 * is atomic too, and it saves listing the folder at every store.
 */
#include "compiler/program/disk.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "files/input.h"

#define DEFAULT_LIMIT ((uint64_t)1 << 30)
#define BLOCK 4096
#define KEY_DIGITS 32
#define SUFFIX ".tsr"

struct entry {
	char name[KEY_DIGITS + sizeof(SUFFIX)];
	struct timespec used;
	uint64_t blocks;
};

struct listing {
	struct entry *entries;
	size_t count, capacity;
	uint64_t blocks;
};

static struct tsr_error *read_limit(uint64_t *limit)
{
	static const char units[] = "KMGT";
	const char *text = secure_getenv("TESSERA_CACHE_SIZE"), *unit;
	char *end;
	int shift;

	*limit = DEFAULT_LIMIT;
	if (!text || !*text)
		return NULL;
	errno = 0;
	*limit = strtoull(text, &end, 10);
	unit = *end ? strchr(units, *end) : NULL;
	shift = unit ? 10 * (int)(unit - units + 1) : 0;
	if (*text < '0' || *text > '9' || errno || end[unit != NULL] ||
	    *limit > UINT64_MAX >> shift)
		return tsr_error_create(
			TSR_INVALID, "TESSERA_CACHE_SIZE is \"%s\": give a size such as 500M or 2G",
			text);
	*limit <<= shift;
	return NULL;
}

struct tsr_error *tsr_disk_configure(struct tsr_disk *disk, bool *enabled)
{
	const char *stated = secure_getenv("TESSERA_CACHE_DIR");
	const char *base = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
	size_t room = sizeof(disk->folder), length = room;

	*enabled = !stated || *stated;
	if (stated)
		length = snprintf(disk->folder, room, "%s", stated);
	else if (base && *base == '/')
		length = snprintf(disk->folder, room, "%s/tessera", base);
	else if (home && *home == '/')
		length = snprintf(disk->folder, room, "%s/.cache/tessera", home);
	if (length >= room)
		disk->folder[0] = '\0';
	return *enabled ? read_limit(&disk->limit) : NULL;
}

static void entry_path(char path[PATH_MAX], const struct tsr_disk *disk,
		       const struct tsr_fingerprint *key)
{
	snprintf(path, PATH_MAX, "%s/%016" PRIx64 "%016" PRIx64 SUFFIX, disk->folder, key->high,
		 key->low);
}

static struct tsr_error *load(const struct tsr_input *input, struct tsr_program **program)
{
	struct tsr_image image;
	struct tsr_bytes bytes = tsr_bytes_of_input(input);
	struct tsr_error *error = tsr_image_read(&image, &bytes);

	if (!error && image.isa_version != TSR_ISA_VERSION)
		error = tsr_image_damaged("it is for another instruction set");
	if (!error)
		return tsr_program_decode(&image, program);
	tsr_image_release(&image);
	return error;
}

bool tsr_disk_find(const struct tsr_disk *disk, const struct tsr_fingerprint *key,
		   struct tsr_program **program)
{
	struct tsr_error *error;
	struct tsr_input input;
	char path[PATH_MAX];
	struct stat status;
	bool sound;

	entry_path(path, disk, key);
	if (!disk->folder[0] || lstat(path, &status))
		return true;
	if (!S_ISREG(status.st_mode)) {
		unlink(path);
		return false;
	}
	error = tsr_input_open(&input, path);
	if (!error)
		error = load(&input, program);
	tsr_input_close(&input);

	/* The time of an entry is that of its last use. */
	if (!error)
		utimensat(AT_FDCWD, path, NULL, 0);
	sound = !error || tsr_error_code(error) == TSR_NOT_FOUND;
	tsr_error_destroy(error);
	return sound;
}

static uint64_t blocks_of(uint64_t size)
{
	return (size + BLOCK - 1) / BLOCK;
}

/* Only what the cache itself has written is ever removed. */
static bool is_entry_name(const char *name)
{
	return strspn(name, "0123456789abcdef") == KEY_DIGITS && !strcmp(name + KEY_DIGITS, SUFFIX);
}

static void list_entries(DIR *folder, struct listing *list)
{
	for (const struct dirent *file; (file = readdir(folder));) {
		struct entry *entry;
		struct stat status;

		if (!is_entry_name(file->d_name) ||
		    fstatat(dirfd(folder), file->d_name, &status, AT_SYMLINK_NOFOLLOW))
			continue;
		if (list->count == list->capacity) {
			entry = reallocarray(list->entries, 2 * list->count + 64, sizeof(*entry));
			if (!entry)
				return;
			list->entries = entry;
			list->capacity = 2 * list->count + 64;
		}
		entry = &list->entries[list->count++];
		memcpy(entry->name, file->d_name, sizeof(entry->name));
		entry->used = status.st_mtim;
		entry->blocks = blocks_of(status.st_size);
		list->blocks += entry->blocks;
	}
}

static int by_age(const void *left, const void *right)
{
	const struct timespec *a = &((const struct entry *)left)->used;
	const struct timespec *b = &((const struct entry *)right)->used;

	if (a->tv_sec != b->tv_sec)
		return a->tv_sec < b->tv_sec ? -1 : 1;
	return (a->tv_nsec > b->tv_nsec) - (a->tv_nsec < b->tv_nsec);
}

/* Removes the entries that were used longest ago, and returns the blocks that are left. */
static uint64_t evict(const struct tsr_disk *disk, uint64_t goal)
{
	DIR *folder = opendir(disk->folder);
	struct listing list = { 0 };

	if (!folder)
		return 0;
	list_entries(folder, &list);
	if (list.count)
		qsort(list.entries, list.count, sizeof(*list.entries), by_age);
	for (size_t i = 0; i < list.count && list.blocks > goal; i++)
		if (!unlinkat(dirfd(folder), list.entries[i].name, 0) || errno == ENOENT)
			list.blocks -= list.entries[i].blocks;
	free(list.entries);
	closedir(folder);
	return list.blocks;
}

static bool count_blocks(int usage, uint64_t blocks)
{
	static const char marks[BLOCK];

	while (blocks) {
		ssize_t written = write(usage, marks, blocks < BLOCK ? blocks : BLOCK);

		if (written <= 0)
			return false;
		blocks -= written;
	}
	return true;
}

/*
 * The count is cleared before the folder is listed, so an entry that another process adds in the
 * meantime may be counted twice, but is not missed. A count that has just begun is not believed.
 */
static bool account(const struct tsr_disk *disk, int usage, uint64_t blocks)
{
	uint64_t limit = disk->limit / BLOCK;
	struct stat status;

	if (!count_blocks(usage, blocks) || fstat(usage, &status))
		return false;
	if ((uint64_t)status.st_size <= limit && (uint64_t)status.st_size > blocks)
		return true;
	return !ftruncate(usage, 0) && count_blocks(usage, evict(disk, limit - limit / 4));
}

static void make_folders(char *path)
{
	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}
}

static int open_usage(const struct tsr_disk *disk)
{
	const int flags = O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
	char path[PATH_MAX];
	int usage;

	snprintf(path, sizeof(path), "%s/.tessera-usage", disk->folder);
	usage = open(path, flags, 0666);
	if (usage >= 0 || errno != ENOENT)
		return usage;
	make_folders(path);
	return open(path, flags, 0666);
}

bool tsr_disk_store(const struct tsr_disk *disk, const struct tsr_fingerprint *key,
		    const struct tsr_program *program)
{
	uint64_t blocks = blocks_of(tsr_image_size(&program->store->image));
	struct tsr_error *error;
	char path[PATH_MAX];
	bool stored;
	int usage;

	/* One entry may not push out most of the others. */
	if (!disk->folder[0] || blocks > disk->limit / BLOCK / 4)
		return true;
	usage = open_usage(disk);
	if (usage < 0)
		return false;
	entry_path(path, disk, key);
	error = tsr_program_save(program, path);
	stored = !error && account(disk, usage, blocks);
	tsr_error_destroy(error);
	close(usage);
	return stored;
}
