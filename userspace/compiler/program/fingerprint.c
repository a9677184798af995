// SPDX-License-Identifier: MIT
/* Hashing a source, its options, the instruction set and the compiler's own build. */
#include "compiler/program/fingerprint.h"

#include <link.h>
#include <pthread.h>
#include <string.h>

#include <xxhash.h>

/* The linker's hash of the library or program that holds this code. Written once. */
static struct {
	const void *data;
	size_t size;
} build_id;

static size_t padded(size_t size, size_t align)
{
	return (size + align - 1) & ~(align - 1);
}

static void read_notes(const char *notes, size_t size, size_t align)
{
	for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
		const ElfW(Nhdr) *note = (const void *)(notes + at);
		size_t data = padded(at + sizeof(*note) + note->n_namesz, align);

		if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof("GNU") &&
		    !memcmp(note + 1, "GNU", sizeof("GNU"))) {
			build_id.data = notes + data;
			build_id.size = note->n_descsz;
		}
		at = padded(data + note->n_descsz, align);
	}
}

static int visit_object(struct dl_phdr_info *object, size_t size, void *context)
{
	const ElfW(Phdr) *segments = object->dlpi_phdr;
	bool ours = false;

	for (int i = 0; i < object->dlpi_phnum; i++)
		ours |= segments[i].p_type == PT_LOAD &&
			(uintptr_t)&build_id - object->dlpi_addr - segments[i].p_vaddr <
				segments[i].p_memsz;
	for (int i = 0; ours && i < object->dlpi_phnum; i++)
		if (segments[i].p_type == PT_NOTE)
			read_notes((const char *)(object->dlpi_addr + segments[i].p_vaddr),
				   segments[i].p_memsz, segments[i].p_align == 8 ? 8 : 4);
	return ours;
}

static void find_build_id(void)
{
	dl_iterate_phdr(visit_object, NULL);
}

static void add_number(XXH3_state_t *state, uint64_t number)
{
	XXH3_128bits_update(state, &number, sizeof(number));
}

static void add_string(XXH3_state_t *state, const char *text)
{
	add_number(state, text ? strlen(text) : UINT64_MAX);
	if (text)
		XXH3_128bits_update(state, text, strlen(text));
}

static void add_strings(XXH3_state_t *state, const char *const *texts, size_t count)
{
	add_number(state, count);
	for (size_t i = 0; i < count; i++)
		add_string(state, texts[i]);
}

static void add_part(void *state, const char *part, size_t offset, size_t size)
{
	XXH3_128bits_update(state, part, size);
}

bool tsr_fingerprint(struct tsr_fingerprint *key, const struct tsr_bytes *source,
		     const struct tsr_compile_options *options)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	XXH3_state_t *state;
	XXH128_hash_t hash;

	pthread_once(&once, find_build_id);
	state = build_id.size ? XXH3_createState() : NULL;
	if (!state)
		return false;
	XXH3_128bits_reset(state);
	XXH3_128bits_update(state, build_id.data, build_id.size);
	add_number(state, TSR_ISA_VERSION);
	add_number(state, options->flags);
	add_number(state, options->replicas);
	add_number(state, options->partitions);
	add_string(state, options->source_name);
	add_string(state, options->function);
	add_strings(state, options->arg_layouts, options->arg_layout_count);
	add_strings(state, options->result_layouts, options->result_layout_count);
	tsr_bytes_stream(source, add_part, state);
	hash = XXH3_128bits_digest(state);
	XXH3_freeState(state);
	*key = (struct tsr_fingerprint){ hash.high64, hash.low64 };
	return true;
}
