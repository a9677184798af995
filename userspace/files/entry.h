/* SPDX-License-Identifier: MIT */
/* What the reader of each format finds in a file: a list of entries, one for each tensor. */
#ifndef TSR_FILES_ENTRY_H
#define TSR_FILES_ENTRY_H

#include <string.h>

#include "layout/shape.h"

/* A tensor that has been found or decoded. */
struct tsr_array {
	enum tsr_type type; /* 0 for NumPy's V1, which only the caller can name */
	int rank;
	bool column_major;
	int64_t dims[TSR_MAX_RANK];
	int64_t strides[TSR_MAX_RANK]; /* only if @column_major */
	const char *data; /* NULL until it is decoded */
	char *owned; /* memory to free, if @data is not in the file's own bytes */
};

struct tsr_entry {
	char *name;
	const char *bytes; /* as the file stores them */
	uint64_t size;

	/* For a member of a zip archive. */
	uint64_t full_size;
	uint32_t crc;
	uint16_t method, flags;

	/* Why this tensor cannot be read, which does not spoil the file's others. */
	struct tsr_error *error;
	struct tsr_array array;
};

/* A reader that fails leaves here what its caller must free. */
struct tsr_entries {
	struct tsr_entry *items;
	size_t count;
};

static inline uint64_t tsr_little_endian(const char *bytes, int size)
{
	uint64_t value = 0;

	while (size--)
		value = value << 8 | (uint8_t)bytes[size];
	return value;
}

static inline bool tsr_starts_with(const char *bytes, size_t size, const char *magic)
{
	return size >= strlen(magic) && memcmp(bytes, magic, strlen(magic)) == 0;
}

#endif
