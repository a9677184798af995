/* SPDX-License-Identifier: MIT */
/* A program taken apart into the sections of its .tsr file (docs/compiler.md), and put together. */
#ifndef TOOL_COMPARE_SECTIONS_H
#define TOOL_COMPARE_SECTIONS_H

#include <stdio.h>

#include <tessera/program.h>

enum section_kind {
	SECTION_BLOB,
	SECTION_OPTIONS,
	SECTION_SIGNATURE,
	SECTION_SOURCE,
	SECTION_CODE,
	SECTION_PIECES,
	SECTION_LOCATIONS,
	SECTION_KINDS,
};

struct section {
	const char *data;
	size_t size;
};

/* Starts zeroed, and must be closed even if opening it fails. */
struct sections {
	char *file;
	struct section old[SECTION_KINDS]; /* but for the blobs */
	uint64_t blob_count;

	/* What is written to one of these replaces that section. For blobs, it is one more. */
	FILE *new[SECTION_KINDS];
	char *new_data[SECTION_KINDS];
	size_t new_sizes[SECTION_KINDS];
};

struct tsr_error *sections_open(struct sections *sections, const struct tsr_program *program);

/* The library checks the new program as it does any file. */
struct tsr_error *sections_join(struct sections *sections, struct tsr_program **program);

void sections_close(struct sections *sections);

#endif
