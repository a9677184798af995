/* SPDX-License-Identifier: MIT */
/* The kernel's small text files: sysfs, procfs and the log. */
#ifndef SELFTESTS_FILES_H
#define SELFTESTS_FILES_H

#include <stdbool.h>
#include <stdint.h>

/* Where tessera-vm puts the first card. Unlike its node, this outlasts the driver. */
#define CARD_SLOT "0000:01:00.0"
#define CARD_SYSFS "/sys/bus/pci/devices/" CARD_SLOT "/"
#define DUMP CARD_SYSFS "devcoredump/data"
#define PARAMETERS "/sys/module/tessera/parameters/"

/* The kernel keeps a device's first dump, until something is written to it. */
void discard_dump(void);

bool file_exists(const char *path);
/* The text without its last newline. It lasts until the next call here that reads. */
const char *file_text(const char *path);
uint64_t file_number(const char *path);
/* The number after @key at the start of a line, in bytes if KiB or MiB follows. */
uint64_t file_field(const char *path, const char *key);
uint64_t fdinfo_field(int fd, const char *key);

/* Returns 0 or a negative errno value. */
int file_try_write(const char *path, const char *text);
void file_write(const char *path, const char *text);
void file_write_number(const char *path, uint64_t value);

/* Pages that are pinned now, in the whole system. */
int64_t pinned_pages(void);

/* Starts to follow the kernel's log from its end. */
int log_open(void);
/* Reads on to the next line that contains @text, which lasts until the next call; or NULL. */
const char *log_find(int log, const char *text);
bool log_says(int log, const char *text);

bool contains(const char *text, const char *part);

#endif
