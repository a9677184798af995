// SPDX-License-Identifier: MIT
/* Editing a .tsr file in memory. The library has just written it, so it is sound. */
#include "sections.h"

#include <stdlib.h>
#include <string.h>

#include <tessera/isa.h>
#include <xxhash.h>

#include "../fault.h"

#define SECTION_ALIGN 64

struct header {
	char magic[16]; /* with the format */
	uint64_t checksum; /* of all that follows it */
	uint64_t size;
	uint32_t isa_version;
	uint32_t count;
	struct entry {
		uint64_t kind, offset, size;
	} entries[];
};

struct tsr_error *sections_open(struct sections *sections, const struct tsr_program *program)
{
	const struct header *header;
	size_t size;
	void *file;

	TRY(tsr_program_serialize(program, &file, &size));
	header = file;
	sections->file = file;
	if (header->isa_version != TSR_ISA_VERSION)
		return tsr_error_create(
			TSR_UNSUPPORTED,
			"libtessera has instruction set %u, and this tool %d: install both from one release",
			header->isa_version, TSR_ISA_VERSION);
	for (uint32_t i = 0; i < header->count; i++) {
		const struct entry *entry = &header->entries[i];

		if (entry->kind == SECTION_BLOB)
			sections->blob_count++;
		else if (entry->kind < SECTION_KINDS)
			sections->old[entry->kind] =
				(struct section){ sections->file + entry->offset, entry->size };
	}
	for (int kind = 0; kind < SECTION_KINDS; kind++) {
		sections->new[kind] =
			open_memstream(&sections->new_data[kind], &sections->new_sizes[kind]);
		if (!sections->new[kind])
			return fault_no_memory();
	}
	return NULL;
}

/* Returns the size of the new file, and fills @to unless it is NULL. */
static uint64_t lay_out(const struct sections *sections, struct header *to)
{
	const struct header *old = (const void *)sections->file;
	uint64_t end = sizeof(*old) + (old->count + 1) * sizeof(struct entry);

	for (uint32_t i = 0; i <= old->count; i++) {
		struct entry entry =
			i < old->count ? old->entries[i] : (struct entry){ .kind = SECTION_BLOB };
		const char *data = sections->file + entry.offset;

		if (i == old->count || (entry.kind != SECTION_BLOB && entry.kind < SECTION_KINDS &&
					sections->new_sizes[entry.kind])) {
			data = sections->new_data[entry.kind];
			entry.size = sections->new_sizes[entry.kind];
		}
		entry.offset = end + -end % SECTION_ALIGN;
		end = entry.offset + entry.size;
		if (to) {
			to->entries[i] = entry;
			memcpy((char *)to + entry.offset, data, entry.size);
		}
	}
	return end;
}

struct tsr_error *sections_join(struct sections *sections, struct tsr_program **program)
{
	struct tsr_error *error;
	struct header *file;
	uint64_t size;

	for (int kind = 0; kind < SECTION_KINDS; kind++) {
		if (fflush(sections->new[kind]) || ferror(sections->new[kind]))
			return fault_no_memory();
	}
	size = lay_out(sections, NULL);
	file = calloc(1, size);
	if (!file)
		return fault_no_memory();
	memcpy(file, sections->file, sizeof(*file));
	file->size = lay_out(sections, file);
	file->count++;
	file->checksum = XXH3_64bits(&file->size, size - offsetof(struct header, size));
	error = tsr_program_compile(file, size, NULL, program);
	free(file);
	return error;
}

void sections_close(struct sections *sections)
{
	for (int kind = 0; kind < SECTION_KINDS; kind++) {
		if (sections->new[kind])
			fclose(sections->new[kind]);
		free(sections->new_data[kind]);
	}
	free(sections->file);
}
