// SPDX-License-Identifier: MIT
/* The container of MLIR bytecode: its header, its sections, and the tables that they hold. */
#include <inttypes.h>

#include "compiler/read/bytecode.h"

#define FORMAT_VERSION 6 /* that of every release of StableHLO from 0.15 */

enum section {
	STRINGS = 0,
	DIALECTS = 1,
	ENCODINGS = 2,
	ENCODING_SIZES = 3,
	OPERATIONS = 4,
	PROPERTIES = 8,
	SECTION_COUNT,
};

struct dialects {
	int count;
	struct tsr_span *names;
};

/* The lengths come last first, and include a NUL. */
static void read_strings(struct tsr_bytecode *file, struct tsr_stream s)
{
	file->string_count = tsr_stream_count(&s);
	file->strings = TSR_SCRATCH(file->module, struct tsr_span, file->string_count);
	file->copies = TSR_SCRATCH(file->module, const char *, file->string_count);
	for (int i = file->string_count; i--;) {
		uint64_t size = tsr_stream_number(&s);

		TSR_STREAM_REQUIRE(&s, size && size <= tsr_stream_left(&s), "a string is cut off");
		s.end -= size;
		file->strings[i] = (struct tsr_span){ (const char *)s.end, size - 1 };
	}
}

static struct tsr_span flagged_string(struct tsr_bytecode *file, struct tsr_stream *s, bool *flag)
{
	uint64_t index = tsr_stream_flagged(s, flag);

	TSR_STREAM_REQUIRE(s, index < (uint64_t)file->string_count, "a name is missing");
	return file->strings[index];
}

static enum tsr_dialect dialect_named(struct tsr_span name)
{
	if (span_is(name, "builtin"))
		return TSR_DIALECT_BUILTIN;
	return span_is(name, "vhlo") ? TSR_DIALECT_VHLO : TSR_DIALECT_OTHER;
}

static struct dialects read_names(struct tsr_bytecode *file, struct tsr_stream s)
{
	struct dialects dialects = { .count = tsr_stream_count(&s) };
	bool flag;
	int id;

	dialects.names = TSR_SCRATCH(file->module, struct tsr_span, dialects.count);
	for (int i = 0; i < dialects.count; i++) {
		dialects.names[i] = flagged_string(file, &s, &flag);
		if (flag)
			tsr_stream_section(&s, &id); /* the dialect's own version */
	}
	tsr_stream_number(&s); /* how many names of operations follow */
	while (tsr_stream_left(&s)) {
		struct tsr_span dialect = dialects.names[tsr_stream_index(&s, dialects.count)];

		for (int count = tsr_stream_count(&s); count--;)
			*TSR_PUSH(file->module, file->op_names, file->op_name_count) =
				(struct tsr_op_name){ .dialect = dialect_named(dialect),
						      .dialect_name = dialect,
						      .name = flagged_string(file, &s, &flag) };
	}
	return dialects;
}

/* The attributes and then the types, in groups by dialect. */
static void read_encodings(struct tsr_bytecode *file, const struct dialects *dialects,
			   struct tsr_stream sizes, struct tsr_stream bytes)
{
	struct tsr_encoded *next, *end;

	file->attr_count = tsr_stream_count(&sizes);
	file->type_count = tsr_stream_count(&sizes);
	file->attrs =
		TSR_SCRATCH(file->module, struct tsr_encoded, file->attr_count + file->type_count);
	file->types = file->attrs + file->attr_count;
	end = file->types + file->type_count;
	for (next = file->attrs; next < end;) {
		enum tsr_dialect dialect =
			dialect_named(dialects->names[tsr_stream_index(&sizes, dialects->count)]);

		for (int count = tsr_stream_index(&sizes, (int)(end - next) + 1); count--; next++) {
			bool binary;

			next->bytes = tsr_stream_take(&bytes, tsr_stream_flagged(&sizes, &binary));
			next->dialect = binary ? dialect : TSR_DIALECT_OTHER;
		}
	}
}

static void read_properties(struct tsr_bytecode *file, struct tsr_stream s)
{
	file->property_count = tsr_stream_left(&s) ? tsr_stream_count(&s) : 0;
	file->properties = TSR_SCRATCH(file->module, struct tsr_stream, file->property_count);
	for (int i = 0; i < file->property_count; i++)
		file->properties[i] = tsr_stream_take(&s, tsr_stream_number(&s));
}

static void read_header(struct tsr_bytecode *file, struct tsr_stream *s)
{
	uint64_t version;

	tsr_stream_take(s, strlen(TSR_BYTECODE_MAGIC));
	version = tsr_stream_number(s);
	file->producer.at = (const char *)s->at;
	while (tsr_stream_byte(s))
		file->producer.length++;
	if (version != FORMAT_VERSION)
		tsr_raise_at(
			file->module, NULL, TSR_UNSUPPORTED,
			"%.*s wrote version %" PRIu64
			" of MLIR's bytecode, and Tessera reads version %d; serialize the program for StableHLO 1.0 to 1.17",
			SPAN_ARGS(file->producer), version, FORMAT_VERSION);
}

void tsr_bytecode_open(struct tsr_bytecode *file, struct tsr_module *module, const void *data,
		       size_t size)
{
	struct tsr_stream s = { module, data, data, (const uint8_t *)data + size };
	struct tsr_stream sections[SECTION_COUNT];
	struct dialects dialects;

	*file = (struct tsr_bytecode){ .module = module };
	read_header(file, &s);
	/* A missing section is empty, and the file then ends too soon. */
	for (int i = 0; i < SECTION_COUNT; i++)
		sections[i] = (struct tsr_stream){ module, s.file, s.end, s.end };
	while (tsr_stream_left(&s)) {
		int id;
		struct tsr_stream section = tsr_stream_section(&s, &id);

		TSR_STREAM_REQUIRE(&section, id < SECTION_COUNT, "a section is of no known kind");
		sections[id] = section;
	}
	read_strings(file, sections[STRINGS]);
	dialects = read_names(file, sections[DIALECTS]);
	read_encodings(file, &dialects, sections[ENCODING_SIZES], sections[ENCODINGS]);
	read_properties(file, sections[PROPERTIES]);
	file->operations = sections[OPERATIONS];
}
