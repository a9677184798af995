// SPDX-License-Identifier: MIT
/* Putting a SEND after each instruction, and giving the program the channel and constants for it. */
#include "probes.h"

#include <stdlib.h>
#include <string.h>

#include "../fault.h"
#include "element.h"
#include "sections.h"

#define TEXT_OF(number) #number
/* The compiler tiles no feed, so the runtime cannot take this for one of the program's own. */
#define ITEM_SHAPE(size) "u8[" TEXT_OF(size) "]{0:T(" TEXT_OF(size) ")}"
#define FEED_DEPTH 4096

#define LOCATION_SIZE (6 * sizeof(uint32_t))
#define OPERANDS_OF_A_PROBE 3 /* its number, the output, and padding */
#define NONE UINT32_MAX

/* What becomes of an old instruction. */
struct place {
	uint32_t address;
	uint32_t within; /* the innermost COMPOSITE whose decomposition it is part of, or NONE */
	uint32_t probes; /* of a COMPOSITE: their address, where its two paths meet again */
};

struct editor {
	struct probes *probes;
	struct sections sections;
	const struct tsr_isa_header *old;
	const struct tsr_isa_binding *bindings;
	const struct tsr_isa_instr *old_instrs;
	const struct tsr_isa_view *old_views;
	const struct tsr_isa_dim *old_dims;
	const struct tsr_isa_index *indices;
	const struct tsr_isa_vop *vops;

	/* The new channel's binding is where that of the constants was, and moves those on by one. */
	uint32_t channel;
	uint64_t
		zeros; /* the offset of the new constants: an item of zeros, and then the numbers */

	struct tsr_isa_header header;
	struct tsr_isa_instr *instrs;
	struct tsr_isa_view *views;
	struct place *places;
};

static uint64_t round_up(uint64_t size, uint64_t unit)
{
	return (size + unit - 1) / unit * unit;
}

static uint64_t unpadded_size(const struct probe *probe)
{
	return sizeof(uint64_t) +
	       round_up(probe->run.size * element_size(probe->type), TSR_ISA_CHANNEL_ALIGN);
}

uint64_t probe_record_size(const struct probe *probe)
{
	return round_up(unpadded_size(probe), PROBE_ITEM_SIZE);
}

static struct tsr_error *read_code(struct editor *e)
{
	const struct tsr_isa_header *old = (const void *)e->sections.old[SECTION_CODE].data;
	size_t count = 0;

	e->old = old;
	e->bindings = (const void *)(old + 1);
	e->old_instrs = (const void *)(e->bindings + old->num_bindings);
	e->old_views = (const void *)(e->old_instrs + old->num_instrs);
	e->old_dims = (const void *)(e->old_views + old->num_views);
	e->indices = (const void *)(e->old_dims + old->num_dims);
	e->vops = (const void *)(e->indices + old->num_indices);
	e->channel = old->num_bindings - 2;
	e->zeros = round_up(e->bindings[e->channel].size, sizeof(uint64_t));

	for (uint32_t i = 0; i < old->num_instrs; i++)
		count += e->old_instrs[i].num_outputs;
	e->probes->all = calloc(count + 1, sizeof(*e->probes->all));
	e->probes->dims =
		calloc(old->num_dims + OPERANDS_OF_A_PROBE * count + 1, sizeof(*e->old_dims));
	e->instrs = calloc(old->num_instrs + count + 1, sizeof(*e->instrs));
	e->views = calloc(old->num_views + OPERANDS_OF_A_PROBE * count + 1, sizeof(*e->views));
	e->places = calloc(old->num_instrs + 1, sizeof(*e->places));
	if (!e->probes->all || !e->probes->dims || !e->instrs || !e->views || !e->places)
		return fault_no_memory();

	e->header = *old;
	e->header.num_bindings++;
	e->header.num_instrs = 0;
	memcpy(e->probes->dims, e->old_dims, old->num_dims * sizeof(*e->old_dims));
	for (uint32_t i = 0; i < old->num_views; i++) {
		e->views[i] = e->old_views[i];
		if (e->views[i].binding >= e->channel && e->views[i].binding != TSR_ISA_IOTA)
			e->views[i].binding++;
	}
	return NULL;
}

/* It has the source location of the old instruction @from. */
static void add_instr(struct editor *e, struct tsr_isa_instr instr, uint32_t from)
{
	e->instrs[e->header.num_instrs++] = instr;
	fwrite(e->sections.old[SECTION_LOCATIONS].data + from * LOCATION_SIZE, LOCATION_SIZE, 1,
	       e->sections.new[SECTION_LOCATIONS]);
}

static void add_run(struct editor *e, struct tsr_isa_view view, int64_t length)
{
	view.rank = 1;
	view.first_dim = e->header.num_dims;
	e->probes->dims[e->header.num_dims++] = (struct tsr_isa_dim){ length, 1 };
	e->views[e->header.num_views++] = view;
}

static void add_constant_run(struct editor *e, uint64_t offset, uint64_t size)
{
	struct tsr_isa_view bytes = { .binding = e->channel + 1,
				      .type = TSR_ISA_U8,
				      .offset = (int64_t)(e->zeros + offset) };

	add_run(e, bytes, (int64_t)size);
}

static void reach(struct probe *probe, int64_t distance)
{
	probe->run.size += llabs(distance);
	probe->origin += distance < 0 ? -distance : 0;
}

/* How far past its view an output takes deposits, or 0. */
static int64_t deposit_reach(const struct editor *e, const struct tsr_isa_instr *instr,
			     uint32_t output)
{
	const struct tsr_isa_vop *vops = e->vops + instr->first_vop;

	for (uint32_t i = 0; instr->op == TSR_ISA_LOOP && i < instr->num_vops; i++)
		if (vops[i].code == TSR_VOP_OUTPUT && vops[i].imm == output &&
		    vops[vops[i].a].code == TSR_VOP_DEPOSIT)
			return TSR_TABLE_REACH(vops[vops[i].a].imm);
	return 0;
}

static void add_probe(struct editor *e, uint32_t index, uint32_t output)
{
	const struct tsr_isa_instr *instr = &e->old_instrs[index];
	struct tsr_isa_view view = e->views[instr->first_view + instr->num_inputs + output];
	struct tsr_isa_instr send = { .op = TSR_ISA_SEND,
				      .first_view = e->header.num_views,
				      .target = e->channel };
	int64_t deposits = deposit_reach(e, instr, output);
	uint64_t number = e->probes->count++;
	struct probe *probe = &e->probes->all[number];

	*probe = (struct probe){
		.instruction = index,
		.output = output,
		.end = instr->op == TSR_ISA_COMPOSITE ? instr->target : 0,
		.copies_bytes = instr->op == TSR_ISA_COPY && view.type == TSR_ISA_U8,
		.type = view.type,
		.rank = view.rank,
		.dims = e->probes->dims + view.first_dim,
		.run = { 1, 1 },
	};
	for (int d = 0; d < view.rank; d++)
		reach(probe, (probe->dims[d].size - 1) * probe->dims[d].stride);
	for (int i = 0; instr->op == TSR_ISA_SCATTER && i < view.num_indices; i++)
		reach(probe, e->indices[view.first_index + i].limit *
				     e->indices[view.first_index + i].stride);
	reach(probe, deposits);
	view.offset -= probe->origin;

	/* Scalar indices move the run as they moved the output. A scatter's may name any of it. */
	if (instr->op == TSR_ISA_SCATTER || deposits) {
		view.num_indices = 0;
		probe->rank = 1;
		probe->dims = &probe->run;
		probe->origin = 0;
	}

	fwrite(&number, sizeof(number), 1, e->sections.new[SECTION_BLOB]);
	add_constant_run(e, PROBE_ITEM_SIZE + number * sizeof(number), sizeof(number));
	add_run(e, view, probe->run.size);
	if (unpadded_size(probe) < probe_record_size(probe))
		add_constant_run(e, 0, probe_record_size(probe) - unpadded_size(probe));
	send.num_inputs = e->header.num_views - send.first_view;
	add_instr(e, send, index);
}

static void add_probes(struct editor *e, uint32_t index)
{
	e->places[index].probes = e->header.num_instrs;
	for (uint32_t output = 0; output < e->old_instrs[index].num_outputs; output++)
		add_probe(e, index, output);
}

static struct tsr_error *copy_instrs(struct editor *e)
{
	uint32_t open = NONE;

	for (uint32_t i = 0;; i++) {
		const struct tsr_isa_instr *instr = &e->old_instrs[i];

		for (; open != NONE && e->old_instrs[open].target == i;
		     open = e->places[open].within)
			add_probes(e, open);
		e->places[i] = (struct place){ .address = e->header.num_instrs, .within = open };
		if (i == e->old->num_instrs)
			break;
		add_instr(e, *instr, i);
		if (instr->op == TSR_ISA_COMPOSITE)
			open = i;
		else
			add_probes(e, i);
	}
	if (open != NONE)
		return tsr_error_create(TSR_INVALID,
					"its composites overlap: compile it again from its source");
	return NULL;
}

/* Whatever leaves a decomposition by its end must pass the probes of that composite. */
static void move_targets(struct editor *e)
{
	for (uint32_t i = 0; i < e->old->num_instrs; i++) {
		struct tsr_isa_instr *instr = &e->instrs[e->places[i].address];
		uint32_t composite = instr->op == TSR_ISA_COMPOSITE ? i : e->places[i].within;

		if (instr->op != TSR_ISA_JUMP && instr->op != TSR_ISA_BRANCH &&
		    instr->op != TSR_ISA_COMPOSITE)
			continue;
		if (composite != NONE && e->old_instrs[composite].target == instr->target)
			instr->target = e->places[composite].probes;
		else
			instr->target = e->places[instr->target].address;
	}
}

static void write_code(struct editor *e)
{
	const struct section *old = &e->sections.old[SECTION_CODE];
	const struct tsr_isa_binding last[] = {
		{ .kind = TSR_ISA_BIND_SEND },
		{ .size = e->zeros + PROBE_ITEM_SIZE + e->probes->count * sizeof(uint64_t),
		  .kind = TSR_ISA_BIND_READ },
		e->bindings[e->channel + 1],
	};
	FILE *out = e->sections.new[SECTION_CODE];

	fwrite(&e->header, sizeof(e->header), 1, out);
	fwrite(e->bindings, sizeof(*e->bindings), e->channel, out);
	fwrite(last, sizeof(last), 1, out);
	fwrite(e->instrs, sizeof(*e->instrs), e->header.num_instrs, out);
	fwrite(e->views, sizeof(*e->views), e->header.num_views, out);
	fwrite(e->probes->dims, sizeof(*e->old_dims), e->header.num_dims, out);
	fwrite(e->indices, 1, old->data + old->size - (const char *)e->indices, out);
}

static uint32_t take_count(const char **at)
{
	uint32_t count;

	memcpy(&count, *at, sizeof(count));
	*at += sizeof(count);
	return count;
}

static void skip_strings(const char **at, uint32_t count)
{
	while (count--) {
		uint32_t length = take_count(at);

		*at += length + 1;
	}
}

static void write_signature(struct editor *e)
{
	static const char shape[] = ITEM_SHAPE(PROBE_ITEM_SIZE);
	/* Its kind, the two halves of its id, its one tensor, and the length of that one's shape. */
	const uint32_t channel[] = { TSR_CHANNEL_OUTFEED, 0, 0, 1, sizeof(shape) - 1 };
	const char *start = e->sections.old[SECTION_SIGNATURE].data, *at = start;
	FILE *out = e->sections.new[SECTION_SIGNATURE];
	uint32_t count;

	skip_strings(&at, 1);
	for (int list = 0; list < 2; list++) {
		count = take_count(&at);
		for (at += sizeof(uint32_t); count--; at += 2 * sizeof(uint32_t))
			skip_strings(&at, 2);
	}
	fwrite(start, 1, at - start, out);
	count = take_count(&at);
	fwrite(&(uint32_t){ count + 1 }, sizeof(count), 1, out);
	for (start = at; count--;) {
		at += sizeof(uint32_t) + sizeof(int64_t);
		skip_strings(&at, take_count(&at));
	}
	fwrite(start, 1, at - start, out);
	fwrite(channel, sizeof(channel), 1, out);
	fwrite(shape, sizeof(shape), 1, out);
}

static void keep_from(struct sections *sections, enum section_kind kind, size_t offset)
{
	fwrite(sections->old[kind].data + offset, 1, sections->old[kind].size - offset,
	       sections->new[kind]);
}

static struct tsr_error *edit(struct editor *e, const struct tsr_program *program)
{
	static const char zeros[PROBE_ITEM_SIZE];
	struct sections *sections = &e->sections;

	TRY(sections_open(sections, program));
	TRY(read_code(e));
	fwrite(zeros, sizeof(zeros), 1, sections->new[SECTION_BLOB]);
	TRY(copy_instrs(e));
	move_targets(e);
	write_code(e);
	write_signature(e);
	keep_from(sections, SECTION_LOCATIONS, e->old->num_instrs * LOCATION_SIZE);
	keep_from(sections, SECTION_PIECES, 0);
	fwrite((uint64_t[]){ e->zeros, sections->blob_count }, sizeof(uint64_t), 2,
	       sections->new[SECTION_PIECES]);
	if (ftell(sections->new[SECTION_CODE]) > TSR_ISA_MAX_CODE_SIZE ||
	    e->header.num_bindings > TSR_ISA_MAX_BINDINGS)
		return tsr_error_create(
			TSR_LIMIT,
			"that takes it past %u MiB of code or %d bindings: compare a part of it",
			TSR_ISA_MAX_CODE_SIZE >> 20, TSR_ISA_MAX_BINDINGS);
	return sections_join(sections, &e->probes->program);
}

struct tsr_error *probes_add(struct probes *probes, const struct tsr_program *program)
{
	struct editor e = { .probes = probes };
	struct tsr_error *error = edit(&e, program);

	sections_close(&e.sections);
	free(e.instrs);
	free(e.views);
	free(e.places);
	return fault_explain(error, "cannot make %s send the result of each instruction",
			     tsr_program_info(program)->name);
}

struct tsr_error *probes_create_feed(const struct probes *probes, struct tsr_executable *executable,
				     struct tsr_feed **feed)
{
	struct tsr_feed_options options = { .size = sizeof(options), .depth = FEED_DEPTH };

	for (size_t i = 0; i + 1 < tsr_program_info(probes->program)->channel_count; i++)
		options.index +=
			tsr_program_channel(probes->program, i)->kind == TSR_CHANNEL_OUTFEED;
	return tsr_feed_create(executable, TSR_OUTFEED, &options, feed);
}

void probes_close(struct probes *probes)
{
	tsr_program_release(probes->program);
	free(probes->all);
	free(probes->dims);
}
