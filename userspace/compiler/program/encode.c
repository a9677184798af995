// SPDX-License-Identifier: MIT
/* The contents of each section. decode.c reads them. */
#include "compiler/program/encode.h"

#include <stdlib.h>
#include <string.h>

#include "compiler/ir/element.h"
#include "compiler/ir/print.h"
#include "compiler/program/store.h"

/* Up to this many bytes of constants are copied, so that the module's memory can be freed. */
#define WORTH_A_MODULE ((size_t)16 << 20)

struct blob {
	const void *data;
	size_t size, number;
};

/* Nothing may raise between opening one of these and closing it. */
struct writer {
	FILE *out;
	char *data;
	size_t size;
};

struct string {
	const char *text;
	uint32_t offset;
};

struct strings {
	struct tsr_table offsets; /* by the address of the text */
	int count;
	const char **texts;
	size_t size;
};

static void open_writer(struct tsr_encoder *e, struct writer *w)
{
	w->out = open_memstream(&w->data, &w->size);
	if (!w->out)
		tsr_raise(e->module, tsr_error_no_memory());
}

static void close_writer(struct tsr_encoder *e, struct writer *w, enum tsr_section_kind kind,
			 struct tsr_error *error)
{
	bool failed = ferror(w->out);

	failed |= fclose(w->out) != 0;
	e->image->sections[kind] = (struct tsr_section){ w->data, w->size, w->data };
	if (error || failed || !w->data)
		tsr_raise(e->module, error ? error : tsr_error_no_memory());
}

static void put_number(struct writer *w, uint64_t number, size_t size)
{
	fwrite(&number, size, 1, w->out);
}

static void put_string(struct writer *w, const char *text)
{
	put_number(w, strlen(text), 4);
	fwrite(text, strlen(text) + 1, 1, w->out);
}

static bool is_blob(const void *item, const void *key)
{
	const struct blob *a = item, *b = key;

	return a->data == b->data && a->size == b->size;
}

static const struct blob *find_blob(const struct tsr_encoder *e, const void *data, size_t size)
{
	return tsr_table_find(&e->blobs, tsr_hash(&data, sizeof(data), 0), is_blob,
			      &(struct blob){ data, size, 0 });
}

static struct tsr_section *append_blob(struct tsr_encoder *e, const void *data, size_t size)
{
	struct tsr_image *image = e->image;

	if (image->blob_count == e->blob_capacity) {
		void *larger =
			reallocarray(image->blobs, 2 * e->blob_capacity + 1, sizeof(*image->blobs));

		if (!larger)
			tsr_raise(e->module, tsr_error_no_memory());
		image->blobs = larger;
		e->blob_capacity = 2 * e->blob_capacity + 1;
	}
	image->blobs[image->blob_count] = (struct tsr_section){ data, size, NULL };
	return &image->blobs[image->blob_count++];
}

static size_t intern_blob(struct tsr_encoder *e, const void *data, size_t size)
{
	const struct blob *found = find_blob(e, data, size);
	struct blob *blob;

	if (found)
		return found->number;
	blob = TSR_NEW(e->module, struct blob, 1);
	*blob = (struct blob){ data, size, e->image->blob_count };
	append_blob(e, data, size);
	e->blobs.lasting = true;
	tsr_table_add(e->module, &e->blobs, tsr_hash(&data, sizeof(data), 0), blob);
	return blob->number;
}

static void own(struct tsr_encoder *e, struct tsr_section *section, bool mapped)
{
	section->owned =
		tsr_bytes_copy(&(struct tsr_bytes){ section->data, section->size, mapped });
	if (!section->owned)
		tsr_raise(e->module, tsr_error_no_memory());
	section->data = section->owned;
}

static void intern_constants(struct tsr_encoder *e, const struct tsr_region *region)
{
	tsr_for_each_op(op, region) {
		const struct tsr_attr *value = tsr_attr_find(op, TSR_ATTR_VALUE);

		if (value && tsr_literal_size(value->literal) >= TSR_LARGE_CONSTANT)
			intern_blob(e, value->literal->data, tsr_literal_size(value->literal));
		for (int i = 0; i < op->region_count; i++)
			intern_constants(e, &op->regions[i]);
	}
}

static int64_t keep_blob(void *context, const struct tsr_literal *literal)
{
	const struct blob *blob = find_blob(context, literal->data, tsr_literal_size(literal));

	return blob ? (int64_t)blob->number : -1;
}

void tsr_encode_source(struct tsr_encoder *e, const struct tsr_bytes *source, uint64_t flags)
{
	struct tsr_print_options options = { .origins = true,
					     .keep_blob = keep_blob,
					     .context = e };
	struct tsr_section *section = &e->image->sections[TSR_SECTION_SOURCE];
	struct writer w;

	open_writer(e, &w);
	put_number(&w, flags & TSR_COMPILE_NO_OPTIMIZE, 8);
	put_string(&w, e->module->file);
	put_string(&w, e->module->entry->name);
	close_writer(e, &w, TSR_SECTION_OPTIONS, NULL);

	for (const struct tsr_function *f = e->module->functions; f; f = f->next)
		intern_constants(e, &f->body);
	if (e->image->blob_count || e->source_has_blobs) {
		open_writer(e, &w);
		close_writer(e, &w, TSR_SECTION_SOURCE,
			     tsr_module_print(e->module, &options, w.out));
	} else {
		*section = (struct tsr_section){ source->data, source->size, NULL };
		own(e, section, source->mapped);
	}
}

static void put_boundaries(struct writer *w, const struct tsr_boundary *list, int count, int total)
{
	put_number(w, count, 4);
	put_number(w, total - count, 4);
	for (int i = 0; i < count; i++) {
		put_string(w, list[i].name);
		put_string(w, TSR_SHAPE_TEXT(&list[i].shape));
		put_number(w, list[i].alias, 4);
		put_number(w, list[i].index, 4);
	}
}

static void encode_signature(struct tsr_encoder *e, const struct tsr_signature *signature)
{
	const struct tsr_function *entry = e->module->entry;
	struct writer w;

	open_writer(e, &w);
	put_string(&w, e->module->name ? e->module->name : entry->name);
	put_boundaries(&w, signature->args, signature->arg_count, entry->body.arg_count);
	put_boundaries(&w, signature->results, signature->result_count, entry->result_count);
	put_number(&w, signature->channel_count, 4);
	for (int i = 0; i < signature->channel_count; i++) {
		const struct tsr_signature_channel *channel = signature->channels[i];

		put_number(&w, channel->kind, 4);
		put_number(&w, channel->id, 8);
		put_number(&w, channel->tensor_count, 4);
		for (int j = 0; j < channel->tensor_count; j++)
			put_string(&w, TSR_SHAPE_TEXT(&channel->tensors[j].shape));
	}
	put_number(&w, e->module->replicas, 4);
	put_number(&w, e->module->partitions, 4);
	close_writer(e, &w, TSR_SECTION_SIGNATURE, NULL);
}

static void put_table(struct writer *w, const void *items, size_t size, size_t count)
{
	if (count)
		fwrite(items, size, count, w->out);
}

#define PUT_TABLE(w, code, table) \
	put_table(w, (code)->table, sizeof(*(code)->table), (code)->header.num_##table)

static void encode_code(struct tsr_encoder *e, const struct tsr_emitted *code)
{
	struct writer w;

	open_writer(e, &w);
	put_table(&w, &code->header, sizeof(code->header), 1);
	PUT_TABLE(&w, code, bindings);
	PUT_TABLE(&w, code, instrs);
	PUT_TABLE(&w, code, views);
	PUT_TABLE(&w, code, dims);
	PUT_TABLE(&w, code, indices);
	PUT_TABLE(&w, code, vops);
	close_writer(e, &w, TSR_SECTION_CODE, NULL);
}

static void encode_pieces(struct tsr_encoder *e, const struct tsr_constants *constants)
{
	struct tsr_stored_piece *pieces =
		TSR_SCRATCH(e->module, struct tsr_stored_piece, constants->large_count + 1);
	struct writer w;
	size_t count = 0;

	if (constants->pool.size) {
		pieces[count++] = (struct tsr_stored_piece){ 0, e->image->blob_count };
		own(e, append_blob(e, constants->pool.data, constants->pool.size), false);
	}
	for (int i = 0; i < constants->large_count; i++) {
		const struct tsr_constant_piece *piece = &constants->large[i];

		pieces[count].offset = piece->offset;
		pieces[count++].blob = intern_blob(e, piece->data, piece->size);
	}
	open_writer(e, &w);
	put_table(&w, pieces, sizeof(*pieces), count);
	close_writer(e, &w, TSR_SECTION_PIECES, NULL);
}

static bool is_string(const void *item, const void *text)
{
	return ((const struct string *)item)->text == text;
}

static uint32_t intern_string(struct tsr_encoder *e, struct strings *strings, const char *text)
{
	uint64_t hash = tsr_hash(&text, sizeof(text), 0);
	struct string *string = tsr_table_find(&strings->offsets, hash, is_string, text);

	if (!text || string || strings->size > INT32_MAX)
		return string ? string->offset : 0;
	string = TSR_SCRATCH(e->module, struct string, 1);
	*string = (struct string){ text, strings->size };
	tsr_table_add(e->module, &strings->offsets, hash, string);
	*TSR_PUSH(e->module, strings->texts, strings->count) = text;
	strings->size += strlen(text) + 1;
	return string->offset;
}

static void encode_locations(struct tsr_encoder *e, const struct tsr_emitted *code)
{
	struct tsr_stored_location *stored =
		TSR_SCRATCH(e->module, struct tsr_stored_location, code->header.num_instrs);
	struct strings strings = { 0 };
	struct writer w;

	intern_string(e, &strings, "");
	for (uint32_t i = 0; i < code->header.num_instrs; i++) {
		const struct tsr_origin *origin = code->locations[i].origin;

		stored[i].line = code->locations[i].line;
		stored[i].column = code->locations[i].column;
		if (!origin)
			continue;
		stored[i].origin_line = origin->line;
		stored[i].origin_column = origin->column;
		stored[i].origin_file = intern_string(e, &strings, origin->file);
		stored[i].origin_name = intern_string(e, &strings, origin->name);
	}
	open_writer(e, &w);
	put_table(&w, stored, sizeof(*stored), code->header.num_instrs);
	for (int i = 0; i < strings.count; i++)
		put_table(&w, strings.texts[i], strlen(strings.texts[i]) + 1, 1);
	close_writer(e, &w, TSR_SECTION_LOCATIONS, NULL);
}

static void encode_peers(struct tsr_encoder *e, size_t count)
{
	size_t size = (count * count + 7) / 8;
	const uint8_t *sends =
		e->module->sends ? e->module->sends : TSR_SCRATCH(e->module, uint8_t, size);
	struct writer w;

	open_writer(e, &w);
	put_table(&w, sends, 1, size);
	close_writer(e, &w, TSR_SECTION_PEERS, NULL);
}

void tsr_encode_program(struct tsr_encoder *e, const struct tsr_signature *signature,
			const struct tsr_emitted *code)
{
	e->image->isa_version = TSR_ISA_VERSION;
	encode_signature(e, signature);
	encode_code(e, code);
	encode_pieces(e, &code->constants);
	encode_locations(e, code);
	encode_peers(e, signature->peer_count);
}

bool tsr_encode_finish(struct tsr_encoder *e)
{
	struct tsr_image *image = e->image;
	size_t in_module = 0;

	for (size_t i = 0; i < image->blob_count; i++) {
		struct tsr_section *blob = &image->blobs[i];

		if ((uintptr_t)blob->data - (uintptr_t)e->input.data < e->input.size)
			own(e, blob, e->input.mapped);
		if (!blob->owned)
			in_module += blob->size;
	}
	if (in_module > WORTH_A_MODULE)
		return true;
	for (size_t i = 0; i < image->blob_count; i++)
		if (!image->blobs[i].owned)
			own(e, &image->blobs[i], false);
	return false;
}
