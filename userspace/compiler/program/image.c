// SPDX-License-Identifier: MIT
/* The container of a .tsr file: its header, its table of sections and its checksum. */
#include "compiler/program/image.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <xxhash.h>

#define SECTION_ALIGN 64
#define STREAM_PART ((size_t)4 << 20)

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the file is written as memory has it");

/* As in PNG, the line ends show whether something has treated the file as text. */
static const char magic[8] = "\x89TSR\r\n\x1a\n";

struct header {
	char magic[8];
	uint32_t format;
	uint32_t zero;
	uint64_t checksum; /* of all that follows it */
	uint64_t size;
	uint32_t isa_version;
	uint32_t section_count;
};

#define SUMMED_FROM offsetof(struct header, size)

struct entry {
	uint32_t kind;
	uint32_t zero;
	uint64_t offset, size;
};

void tsr_bytes_stream(const struct tsr_bytes *bytes, tsr_part_of_bytes_fn *use, void *context)
{
	for (size_t offset = 0; offset < bytes->size; offset += STREAM_PART) {
		size_t size =
			bytes->size - offset < STREAM_PART ? bytes->size - offset : STREAM_PART;
		const char *part = (const char *)bytes->data + offset;

		use(context, part, offset, size);
		if (bytes->mapped && size == STREAM_PART)
			madvise((char *)part - (uintptr_t)part % sysconf(_SC_PAGESIZE), size,
				MADV_DONTNEED);
	}
}

static void copy_part(void *copy, const char *part, size_t offset, size_t size)
{
	memcpy((char *)copy + offset, part, size);
}

void *tsr_bytes_copy(const struct tsr_bytes *bytes)
{
	void *copy = malloc(bytes->size ? bytes->size : 1);

	if (copy)
		tsr_bytes_stream(bytes, copy_part, copy);
	return copy;
}

bool tsr_image_recognize(const struct tsr_bytes *bytes)
{
	return bytes->size >= 4 && !memcmp(bytes->data, magic, 4);
}

struct tsr_error *tsr_image_damaged(const char *what)
{
	return tsr_error_create(TSR_INVALID,
				"the program file is damaged (%s): copy or compile it again", what);
}

static struct tsr_error *read_header(struct header *header, const struct tsr_bytes *bytes)
{
	if (bytes->size < sizeof(*header))
		return tsr_image_damaged("it ends within its header");
	memcpy(header, bytes->data, sizeof(*header));
	if (memcmp(header->magic, magic, sizeof(magic)) != 0)
		return tsr_image_damaged("it has been converted as if it were text");
	if (header->format != TSR_FILE_FORMAT || header->zero)
		return tsr_error_create(
			TSR_UNSUPPORTED,
			"the program file has format %" PRIu64
			", and this release reads format %d: upgrade Tessera, or compile the program again",
			header->format | (uint64_t)header->zero << 32, TSR_FILE_FORMAT);
	if (header->size != bytes->size) {
		char what[80];

		snprintf(what, sizeof(what), "it has %zu bytes and should have %" PRIu64,
			 bytes->size, header->size);
		return tsr_image_damaged(what);
	}
	if (header->section_count > (bytes->size - sizeof(*header)) / sizeof(struct entry))
		return tsr_image_damaged("its table of sections is too long");
	return NULL;
}

/* Sections may not overlap, so a file cannot ask for more memory than its own size. */
static struct tsr_error *read_sections(struct tsr_image *image, const struct header *header)
{
	const char *file = image->file.data;
	const struct entry *entries = (const struct entry *)(file + sizeof(*header));
	uint64_t end = sizeof(*header) + header->section_count * sizeof(*entries);

	image->blobs = calloc((size_t)header->section_count + 1, sizeof(*image->blobs));
	if (!image->blobs)
		return tsr_error_no_memory();
	for (uint32_t i = 0; i < header->section_count; i++) {
		const struct entry *entry = &entries[i];
		struct tsr_section *section;

		if (entry->offset < end || entry->offset % SECTION_ALIGN ||
		    entry->offset > header->size || entry->size > header->size - entry->offset)
			return tsr_image_damaged("a section is out of place");
		end = entry->offset + entry->size;
		if (entry->kind >= TSR_SECTION_KINDS)
			continue;
		section = entry->kind == TSR_SECTION_BLOB ? &image->blobs[image->blob_count++] :
							    &image->sections[entry->kind];
		if (section->data)
			return tsr_image_damaged("a section is there twice");
		*section = (struct tsr_section){ file + entry->offset, entry->size, NULL };
	}
	return NULL;
}

struct tsr_error *tsr_image_read(struct tsr_image *image, const struct tsr_bytes *bytes)
{
	struct header header;

	*image = (struct tsr_image){ 0 };
	TSR_TRY(read_header(&header, bytes));
	image->isa_version = header.isa_version;
	image->file = (struct tsr_bytes){ tsr_bytes_copy(bytes), bytes->size, false };
	if (!image->file.data)
		return tsr_error_no_memory();
	if (XXH3_64bits((const char *)image->file.data + SUMMED_FROM, bytes->size - SUMMED_FROM) !=
	    header.checksum)
		return tsr_image_damaged("its checksum is wrong");
	return read_sections(image, &header);
}

/* The sections in the order of the file: one of each kind, and then the blobs. */
static size_t section_count(const struct tsr_image *image)
{
	return TSR_SECTION_KINDS - 1 + image->blob_count;
}

static const struct tsr_section *section_at(const struct tsr_image *image, size_t index)
{
	return index + 1 < TSR_SECTION_KINDS ? &image->sections[index + 1] :
					       &image->blobs[index + 1 - TSR_SECTION_KINDS];
}

static uint64_t table_end(const struct tsr_image *image)
{
	return sizeof(struct header) + section_count(image) * sizeof(struct entry);
}

static uint64_t aligned(uint64_t offset)
{
	return (offset + SECTION_ALIGN - 1) / SECTION_ALIGN * SECTION_ALIGN;
}

uint64_t tsr_image_size(const struct tsr_image *image)
{
	uint64_t end = table_end(image);

	for (size_t i = 0; i < section_count(image); i++)
		end = aligned(end) + section_at(image, i)->size;
	return end;
}

static struct tsr_error *write_body(const struct tsr_image *image, tsr_sink_fn *sink, void *context)
{
	static const char zeros[SECTION_ALIGN];
	uint64_t end = table_end(image);

	for (size_t i = 0; i < section_count(image); i++) {
		struct entry entry = { .kind = i + 1 < TSR_SECTION_KINDS ? i + 1 : TSR_SECTION_BLOB,
				       .offset = aligned(end),
				       .size = section_at(image, i)->size };

		TSR_TRY(sink(context, &entry, sizeof(entry)));
		end = entry.offset + entry.size;
	}
	end = table_end(image);
	for (size_t i = 0; i < section_count(image); i++) {
		const struct tsr_section *section = section_at(image, i);

		TSR_TRY(sink(context, zeros, aligned(end) - end));
		if (section->size)
			TSR_TRY(sink(context, section->data, section->size));
		end = aligned(end) + section->size;
	}
	return NULL;
}

static struct tsr_error *add_to_sum(void *state, const void *data, size_t size)
{
	XXH3_64bits_update(state, data, size);
	return NULL;
}

struct tsr_error *tsr_image_write(const struct tsr_image *image, tsr_sink_fn *sink, void *context)
{
	struct header header = {
		.format = TSR_FILE_FORMAT,
		.size = tsr_image_size(image),
		.isa_version = image->isa_version,
		.section_count = section_count(image),
	};
	XXH3_state_t *state = XXH3_createState();

	if (!state)
		return tsr_error_no_memory();
	memcpy(header.magic, magic, sizeof(magic));
	XXH3_64bits_reset(state);
	add_to_sum(state, (char *)&header + SUMMED_FROM, sizeof(header) - SUMMED_FROM);
	write_body(image, add_to_sum, state);
	header.checksum = XXH3_64bits_digest(state);
	XXH3_freeState(state);

	TSR_TRY(sink(context, &header, sizeof(header)));
	return write_body(image, sink, context);
}

void tsr_image_release(struct tsr_image *image)
{
	for (size_t i = 0; i < section_count(image); i++)
		free(section_at(image, i)->owned);
	free(image->blobs);
	free((void *)image->file.data);
	tsr_module_destroy(image->module);
	*image = (struct tsr_image){ 0 };
}
