/* SPDX-License-Identifier: MIT */
/*
 * An image: the sections of a .tsr file, in memory. The compiler makes one too, so that every
 * program is decoded by the same code. docs/compiler.md gives the format.
 */
#ifndef TSR_COMPILER_PROGRAM_IMAGE_H
#define TSR_COMPILER_PROGRAM_IMAGE_H

#include "compiler/ir/ir.h"
#include "files/input.h"

#define TSR_FILE_FORMAT 1

enum tsr_section_kind {
	TSR_SECTION_BLOB, /* any number, counted from 0; there is one of each other kind */
	TSR_SECTION_OPTIONS,
	TSR_SECTION_SIGNATURE,
	TSR_SECTION_SOURCE,

	/* These belong to one version of the instruction set. */
	TSR_SECTION_CODE,
	TSR_SECTION_PIECES,
	TSR_SECTION_LOCATIONS,
	TSR_SECTION_PEERS,
	TSR_SECTION_KINDS,
};

/* Bytes that the caller holds. */
struct tsr_bytes {
	const void *data;
	size_t size;
	bool mapped; /* from a file, so pages that have been read can be dropped */
};

struct tsr_section {
	const void *data;
	size_t size;
	void *owned; /* to be freed with the image, or NULL */
};

struct tsr_image {
	uint32_t isa_version;
	struct tsr_section sections[TSR_SECTION_KINDS]; /* by kind; that of the blobs is unused */
	size_t blob_count;
	struct tsr_section *blobs;

	/* What sections may point into. */
	struct tsr_bytes file;
	struct tsr_module *module;
};

/* A stream is read into memory that always has room to spare, and a file is mapped exactly. */
static inline struct tsr_bytes tsr_bytes_of_input(const struct tsr_input *input)
{
	return (struct tsr_bytes){ input->data, input->size, input->mapped == input->size };
}

/* Calls @use on @bytes a part at a time, so that a mapped file is never all in memory. */
typedef void tsr_part_of_bytes_fn(void *context, const char *part, size_t offset, size_t size);
void tsr_bytes_stream(const struct tsr_bytes *bytes, tsr_part_of_bytes_fn *use, void *context);

/* A copy for free(), or NULL. */
void *tsr_bytes_copy(const struct tsr_bytes *bytes);

bool tsr_image_recognize(const struct tsr_bytes *bytes);

/* Copies the file, and checks its header and checksum. Release @image whatever the outcome. */
struct tsr_error *tsr_image_read(struct tsr_image *image, const struct tsr_bytes *bytes);

/* The size of its file. */
uint64_t tsr_image_size(const struct tsr_image *image);

typedef struct tsr_error *tsr_sink_fn(void *context, const void *data, size_t size);
struct tsr_error *tsr_image_write(const struct tsr_image *image, tsr_sink_fn *sink, void *context);

void tsr_image_release(struct tsr_image *image);

struct tsr_error *tsr_image_damaged(const char *what) TSR_NONNULL_RESULT;

#endif
