// SPDX-License-Identifier: MIT
/* A program's lifetime: decoding it from an image, and freeing it. */
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/program/store.h"

#define LEAST_ITEM 4 /* bytes that anything counted takes in a section */

struct tsr_program_memory {
	struct tsr_program_memory *next;
	alignas(max_align_t) char bytes[];
};

/* After the first error it reads only zeros, so a caller checks once, at the end. */
struct decoder {
	struct tsr_program *program;
	const char *at;
	size_t left;
	const char *part;
	struct tsr_error *error;
};

static void fail(struct decoder *d, struct tsr_error *error)
{
	if (d->error)
		tsr_error_destroy(error);
	else
		d->error = error;
	d->left = 0;
}

static void require(struct decoder *d, bool holds)
{
	if (!holds && !d->error)
		fail(d, tsr_image_damaged(d->part));
}

static void enter(struct decoder *d, enum tsr_section_kind kind, const char *part)
{
	const struct tsr_section *section = &d->program->store->image.sections[kind];

	d->at = section->data;
	d->left = d->error ? 0 : section->size;
	d->part = part;
	require(d, section->data);
}

static const void *take(struct decoder *d, uint64_t size)
{
	const char *start = d->at;

	require(d, size <= d->left);
	if (d->error)
		return NULL;
	d->at += size;
	d->left -= size;
	return start;
}

static uint64_t take_number(struct decoder *d, size_t size)
{
	const void *bytes = take(d, size);
	uint64_t number = 0;

	if (bytes)
		memcpy(&number, bytes, size);
	return number;
}

static const char *take_string(struct decoder *d)
{
	uint64_t length = take_number(d, 4);
	const char *text = take(d, length + 1);

	require(d, text && !text[length]);
	return d->error ? "" : text;
}

/* Zeroed, and freed with the program. */
static void *allocate(struct decoder *d, size_t count, size_t size)
{
	struct tsr_program_store *store = d->program->store;
	struct tsr_program_memory *memory;

	if (d->error)
		return NULL;
	memory = calloc(1, sizeof(*memory) + count * size);
	if (!memory) {
		fail(d, tsr_error_no_memory());
		return NULL;
	}
	memory->next = store->memory;
	store->memory = memory;
	return memory->bytes;
}

static size_t take_count(struct decoder *d)
{
	size_t count = take_number(d, 4);

	require(d, count <= d->left / LEAST_ITEM);
	return d->error ? 0 : count;
}

static const struct tsr_shape *take_shape(struct decoder *d)
{
	const char *text = take_string(d);
	struct tsr_shape *shape = allocate(d, 1, sizeof(*shape));
	struct tsr_error *error;

	if (!shape)
		return NULL;
	error = tsr_shape_init_text(shape, text, strlen(text));
	require(d, !error && tsr_shape_size(shape) <= TSR_ISA_MAX_EXTENT);
	tsr_error_destroy(error);
	return d->error ? NULL : shape;
}

static struct tsr_parameter *take_parameters(struct decoder *d, size_t *count, size_t *tokens)
{
	struct tsr_parameter *list;

	*count = take_count(d);
	*tokens = take_number(d, 4);
	require(d, *count + *tokens <= TSR_ISA_MAX_BINDINGS);
	list = allocate(d, *count, sizeof(*list));
	for (size_t i = 0; i < *count && !d->error; i++) {
		list[i].name = take_string(d);
		list[i].shape = take_shape(d);
		list[i].alias = (int32_t)take_number(d, 4);
		list[i].position = take_number(d, 4);
		require(d, list[i].position < *count + *tokens &&
				   (!i || list[i].position > list[i - 1].position));
	}
	return list;
}

static void check_aliases(struct decoder *d, const struct tsr_parameter *list, size_t count,
			  const struct tsr_parameter *others, size_t other_count)
{
	for (size_t i = 0; i < count && !d->error; i++) {
		uint64_t alias = list[i].alias;

		require(d, list[i].alias == -1 ||
				   (alias < other_count && (uint64_t)others[alias].alias == i &&
				    tsr_shape_size(others[alias].shape) ==
					    tsr_shape_size(list[i].shape)));
	}
}

static void take_channel(struct decoder *d, struct tsr_program_channel *channel)
{
	const uint64_t slack = TSR_ISA_CHANNEL_ALIGN - 1;
	uint64_t kind = take_number(d, 4), *offsets;
	const struct tsr_shape **shapes;
	size_t count;

	require(d, kind >= TSR_CHANNEL_INFEED && kind <= TSR_CHANNEL_RECV);
	channel->info.kind = d->error ? TSR_CHANNEL_INFEED : kind;
	channel->info.id = take_number(d, 8);
	channel->info.tensor_count = count = take_count(d);
	channel->info.shapes = shapes = allocate(d, count, sizeof(*shapes));
	channel->offsets = offsets = allocate(d, count, sizeof(*offsets));
	for (size_t i = 0; i < count && !d->error; i++) {
		shapes[i] = take_shape(d);
		offsets[i] = channel->item_size;
		if (shapes[i])
			channel->item_size += (tsr_shape_size(shapes[i]) + slack) & ~slack;
		require(d, channel->item_size <= TSR_ISA_MAX_EXTENT);
	}
	if (!channel->item_size)
		channel->item_size = TSR_ISA_CHANNEL_ALIGN;
}

static void decode_signature(struct decoder *d)
{
	struct tsr_program *program = d->program;
	struct tsr_program_info *info = &program->info;

	enter(d, TSR_SECTION_SIGNATURE, "in its signature");
	info->name = take_string(d);
	program->args = take_parameters(d, &info->arg_count, &info->token_arg_count);
	program->results = take_parameters(d, &info->result_count, &info->token_result_count);
	check_aliases(d, program->args, info->arg_count, program->results, info->result_count);
	check_aliases(d, program->results, info->result_count, program->args, info->arg_count);

	info->channel_count = take_count(d);
	require(d, tsr_program_binding_count(program) <= TSR_ISA_MAX_BINDINGS);
	program->channels = allocate(d, info->channel_count, sizeof(*program->channels));
	for (size_t i = 0; i < info->channel_count && !d->error; i++)
		take_channel(d, &program->channels[i]);

	info->replicas = d->left ? take_number(d, 4) : 1;
	info->partitions = d->left ? take_number(d, 4) : 1;
	require(d, info->replicas && info->partitions &&
			   info->replicas <= TSR_MAX_PARTICIPANTS / info->partitions);
}

static void decode_options(struct decoder *d)
{
	struct tsr_program_store *store = d->program->store;

	enter(d, TSR_SECTION_OPTIONS, "in its options");
	store->flags = take_number(d, 8);
	store->source_name = take_string(d);
	store->function = take_string(d);
	enter(d, TSR_SECTION_SOURCE, "it has no source");
}

static void decode_peers(struct decoder *d)
{
	struct tsr_program *program = d->program;
	size_t count = program->info.replicas * program->info.partitions;

	enter(d, TSR_SECTION_PEERS, "in its list of peers");
	if (!d->left)
		return;
	program->peer_count = count;
	program->sends = take(d, (count * count + 7) / 8);
	for (size_t i = 0; i < count && !d->error; i++)
		require(d, !tsr_program_sends(program, i, i));
}

static void expect_binding(struct decoder *d, size_t index, uint32_t kind, uint64_t size)
{
	const struct tsr_isa_binding *binding = &d->program->store->code.bindings[index];

	require(d, binding->kind == kind && binding->size == size && size <= TSR_ISA_MAX_EXTENT);
}

/* The firmware holds the code to its bindings, and this holds the bindings to the signature. */
static void check_bindings(struct decoder *d)
{
	struct tsr_program *program = d->program;
	const struct tsr_isa_binding *bindings = program->store->code.bindings;
	struct tsr_program_info *info = &program->info;

	for (size_t i = 0; i < info->arg_count; i++)
		expect_binding(d, i, TSR_ISA_BIND_READ, tsr_shape_size(program->args[i].shape));
	for (size_t i = 0; i < info->result_count; i++)
		expect_binding(d, tsr_program_result_binding(program, i), TSR_ISA_BIND_WRITE,
			       tsr_shape_size(program->results[i].shape));
	for (size_t i = 0; i < info->channel_count; i++)
		expect_binding(d, tsr_program_channel_binding(program, i),
			       tsr_channel_is_to_host(program->channels[i].info.kind) ?
				       TSR_ISA_BIND_SEND :
				       TSR_ISA_BIND_RECEIVE,
			       0);
	if (program->peer_count)
		expect_binding(d, tsr_program_participant_binding(program), TSR_ISA_BIND_READ,
			       sizeof(struct tsr_participant));
	for (size_t i = 0; i < program->peer_count; i++) {
		expect_binding(d, tsr_program_to_peer_binding(program, i), TSR_ISA_BIND_TO_PEER, 0);
		expect_binding(d, tsr_program_from_peer_binding(program, i), TSR_ISA_BIND_FROM_PEER,
			       0);
	}
	info->constant_size = bindings[tsr_program_constant_binding(program)].size;
	info->scratch_size = bindings[tsr_program_scratch_binding(program)].size;
	expect_binding(d, tsr_program_constant_binding(program), TSR_ISA_BIND_READ,
		       info->constant_size);
	expect_binding(d, tsr_program_scratch_binding(program), TSR_ISA_BIND_WRITE,
		       info->scratch_size);
}

#define TAKE_TABLE(d, code, table) \
	((code)->table = take(d, (code)->header->num_##table * (uint64_t)sizeof(*(code)->table)))

static void decode_code(struct decoder *d)
{
	struct tsr_program *program = d->program;
	struct tsr_isa_tables *code = &program->store->code;

	enter(d, TSR_SECTION_CODE, "in its device code");
	program->info.code_size = d->left;
	program->code = code->header = take(d, sizeof(*code->header));
	if (!code->header)
		return;
	TAKE_TABLE(d, code, bindings);
	TAKE_TABLE(d, code, instrs);
	TAKE_TABLE(d, code, views);
	TAKE_TABLE(d, code, dims);
	TAKE_TABLE(d, code, indices);
	TAKE_TABLE(d, code, vops);
	require(d, code->header->magic == TSR_ISA_MAGIC &&
			   code->header->version == TSR_ISA_VERSION &&
			   code->header->num_bindings == tsr_program_binding_count(program) &&
			   !d->left);
	program->info.instruction_count = code->header->num_instrs;
	if (!d->error)
		check_bindings(d);
}

static void decode_pieces(struct decoder *d)
{
	struct tsr_program *program = d->program;
	const struct tsr_image *image = &program->store->image;
	uint64_t end = 0;

	enter(d, TSR_SECTION_PIECES, "in its list of constants");
	program->piece_count = d->left / sizeof(struct tsr_stored_piece);
	require(d, program->piece_count <= image->blob_count);
	program->pieces = allocate(d, program->piece_count, sizeof(*program->pieces));
	for (size_t i = 0; i < program->piece_count && !d->error; i++) {
		uint64_t offset = take_number(d, 8), blob = take_number(d, 8);

		require(d, blob < image->blob_count && offset >= end &&
				   offset - end < TSR_ISA_BINDING_ALIGN);
		if (d->error)
			return;
		program->pieces[i] = (struct tsr_constant_piece){ offset, image->blobs[blob].size,
								  image->blobs[blob].data };
		end = offset + image->blobs[blob].size;
	}
	require(d, end == program->info.constant_size);
}

static void decode_locations(struct decoder *d)
{
	struct tsr_program_store *store = d->program->store;
	size_t count = d->program->info.instruction_count;

	enter(d, TSR_SECTION_LOCATIONS, "in its source locations");
	store->locations = take(d, count * sizeof(*store->locations));
	store->strings = d->at;
	require(d, d->left && !store->strings[d->left - 1]);
	for (size_t i = 0; i < count && !d->error; i++)
		require(d, store->locations[i].origin_file < d->left &&
				   store->locations[i].origin_name < d->left);
}

struct tsr_error *tsr_program_decode(struct tsr_image *image, struct tsr_program **program)
{
	static atomic_uint_least64_t serials;
	struct {
		struct tsr_program program;
		struct tsr_program_store store;
	} *all = calloc(1, sizeof(*all));
	struct decoder d = { 0 };

	if (!all) {
		tsr_image_release(image);
		return tsr_error_no_memory();
	}
	all->store.image = *image;
	*image = (struct tsr_image){ 0 };
	d.program = &all->program;
	d.program->store = &all->store;
	d.program->serial = atomic_fetch_add_explicit(&serials, 1, memory_order_relaxed) + 1;
	atomic_init(&d.program->references, 1);

	decode_options(&d);
	decode_signature(&d);
	if (all->store.image.isa_version == TSR_ISA_VERSION) {
		decode_peers(&d);
		decode_code(&d);
		decode_pieces(&d);
		decode_locations(&d);
	}
	if (d.error)
		tsr_program_release(d.program);
	else
		*program = d.program;
	return d.error;
}

struct tsr_program *tsr_program_retain(struct tsr_program *program)
{
	if (program)
		atomic_fetch_add_explicit(&program->references, 1, memory_order_relaxed);
	return program;
}

void tsr_program_release(struct tsr_program *program)
{
	/* Pairs with itself: whoever frees the program sees every other holder's reads done. */
	if (!program ||
	    atomic_fetch_sub_explicit(&program->references, 1, memory_order_acq_rel) > 1)
		return;
	for (struct tsr_program_memory *memory = program->store->memory, *next; memory;
	     memory = next) {
		next = memory->next;
		free(memory);
	}
	tsr_image_release(&program->store->image);
	free(program);
}
