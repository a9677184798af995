// SPDX-License-Identifier: MIT
/* Pairing the records of two devices, and putting a difference into words. */
#include "compare.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../fault.h"
#include "element.h"

struct stream {
	const struct probe *probe; /* of the record in hand; NULL after the last */
	char *record;
	size_t room;
};

struct follower {
	struct comparison *comparison;
	struct stream streams[COMPARED];
	uint64_t *visits; /* by probe */
	const struct probe *last; /* that agreed */
	bool inexact; /* some floats have passed with different bits */
};

/* A walk over the elements of an output, in which a dimension that repeats counts as one. */
struct cursor {
	int64_t index[TSR_ISA_MAX_RANK];
	int64_t position;
};

/* Why a feed has ended is for its launch to say. */
static bool read_item(struct tsr_feed *feed, char *to)
{
	void *slot;
	struct tsr_error *error = tsr_feed_acquire(feed, &slot, 1, TSR_FOREVER);

	if (error) {
		tsr_error_destroy(error);
		return false;
	}
	memcpy(to, slot, PROBE_ITEM_SIZE);
	tsr_feed_commit(feed);
	return true;
}

static struct tsr_error *garbled(const struct comparison *c, int side)
{
	return tsr_error_create(
		TSR_INVALID,
		"%s did not send what the program told it to: check its memory and DMA with tessera selftest",
		c->names[side]);
}

static struct tsr_error *advance(struct follower *f, int side)
{
	struct comparison *c = f->comparison;
	struct stream *stream = &f->streams[side];
	char first[PROBE_ITEM_SIZE];
	uint64_t number, size;

	stream->probe = NULL;
	c->ended[side] = !read_item(c->feeds[side], first);
	if (c->ended[side])
		return NULL;
	memcpy(&number, first, sizeof(number));
	if (number >= c->probes->count)
		return garbled(c, side);
	size = probe_record_size(&c->probes->all[number]);
	if (size > stream->room) {
		free(stream->record);
		stream->record = malloc(size);
		stream->room = stream->record ? size : 0;
	}
	if (!stream->record)
		return fault_no_memory();
	memcpy(stream->record, first, sizeof(first));
	for (uint64_t done = sizeof(first); done < size; done += PROBE_ITEM_SIZE) {
		c->ended[side] = !read_item(c->feeds[side], stream->record + done);
		if (c->ended[side])
			return garbled(c, side);
	}
	stream->probe = &c->probes->all[number];
	return NULL;
}

static bool is_within(const struct probe *inner, const struct probe *composite)
{
	return inner && composite && inner->instruction > composite->instruction &&
	       inner->instruction < composite->end;
}

/* Where only one device has an engine for a composite, the other's way there is passed over. */
static struct tsr_error *advance_both(struct follower *f)
{
	for (int side = 0; side < COMPARED; side++)
		TRY(advance(f, side));
	for (int side = 0; side < COMPARED; side++) {
		while (is_within(f->streams[side].probe, f->streams[!side].probe))
			TRY(advance(f, side));
	}
	return NULL;
}

static bool step(const struct probe *probe, struct cursor *cursor)
{
	for (int d = probe->rank; d--;) {
		const struct tsr_isa_dim *dim = &probe->dims[d];

		if (dim->stride && cursor->index[d] + 1 < dim->size) {
			cursor->index[d]++;
			cursor->position += dim->stride;
			return true;
		}
		cursor->position -= cursor->index[d] * dim->stride;
		cursor->index[d] = 0;
	}
	return false;
}

static const char *elements_of(const struct follower *f, int side)
{
	return f->streams[side].record + sizeof(uint64_t);
}

static uint64_t bits_at(const struct follower *f, int side, const struct cursor *cursor)
{
	const struct probe *probe = f->streams[side].probe;

	return element_load(probe->type, elements_of(f, side), probe->origin + cursor->position);
}

static double largest_of_reference(const struct follower *f, const struct probe *probe)
{
	struct cursor cursor = { 0 };
	double largest = 0;

	do {
		double value = fabs(element_value(probe->type, bits_at(f, 1, &cursor)));

		if (isfinite(value) && value > largest)
			largest = value;
	} while (step(probe, &cursor));
	return largest;
}

/* Processors disagree on the bits of a NaN that they make, and no program depends on them. */
static bool are_close(struct follower *f, double ours, double theirs, double scale)
{
	struct comparison *c = f->comparison;
	double share = ours == theirs ? 0 : fabs(ours - theirs) / scale;

	if (!isnan(ours) || !isnan(theirs)) {
		if (!(c->tolerance > 0 && share <= c->tolerance))
			return false;
		c->worst = fmax(c->worst, share);
	}
	f->inexact = true;
	return true;
}

static const char *list_text(const struct probe *probe, const int64_t *index, char text[TEXT_SIZE])
{
	int length = 0;

	for (int d = 0; d < probe->rank; d++)
		length += snprintf(text + length, TEXT_SIZE - length, "%s%" PRId64, d ? "," : "",
				   index ? index[d] : probe->dims[d].size);
	return text;
}

/* Two lines, each after a newline. */
static const char *instruction_text(const struct comparison *c, const struct probe *probe,
				    char text[2 * TEXT_SIZE + 16])
{
	char what[TEXT_SIZE], where[TEXT_SIZE];

	tsr_program_instruction_text(c->program, probe->instruction, what, sizeof(what));
	tsr_program_instruction_location(c->program, probe->instruction, where, sizeof(where));
	snprintf(text, 2 * TEXT_SIZE + 16, "\n  %s\n  at %s", what, where);
	return text;
}

#define INSTRUCTION_TEXT(c, probe) instruction_text(c, probe, (char[2 * TEXT_SIZE + 16]){ 0 })

static struct tsr_error *difference(const struct follower *f, const struct cursor *first,
				    uint64_t wrong, uint64_t total)
{
	const struct comparison *c = f->comparison;
	const struct probe *probe = f->streams[0].probe;

	return tsr_error_create(
		TSR_INVALID,
		"%s and %s first differ in instruction %" PRIu32 ", on its run %" PRIu64
		":%s\n  output %" PRIu32 ", %s[%s], differs in %" PRIu64 " of %" PRIu64
		" element%s, first in [%s]:\n    %s on %s\n    %s on %s%s",
		c->names[0], c->names[1], probe->instruction, f->visits[probe - c->probes->all],
		INSTRUCTION_TEXT(c, probe), probe->output, element_type_name(probe->type),
		list_text(probe, NULL, TEXT_ROOM), wrong, total, plural(total),
		list_text(probe, first->index, TEXT_ROOM),
		ELEMENT_TEXT(probe->type, bits_at(f, 0, first)), c->names[0],
		ELEMENT_TEXT(probe->type, bits_at(f, 1, first)), c->names[1],
		element_is_float(probe->type) && !(c->tolerance > 0) ?
			"\n  if that is only rounding, look past it with --tolerance" :
			"");
}

static struct tsr_error *compare_records(struct follower *f, const struct probe *probe)
{
	bool floats = element_is_float(probe->type);
	struct cursor cursor = { 0 }, first = { 0 };
	uint64_t wrong = 0, total = 0;
	double scale;

	if (!memcmp(elements_of(f, 0), elements_of(f, 1),
		    probe->run.size * element_size(probe->type)))
		return NULL;
	/* It may be moving floats that have passed. Whatever reads them next is compared again. */
	if (probe->copies_bytes && f->inexact)
		return NULL;
	scale = floats ? largest_of_reference(f, probe) : 0;
	do {
		uint64_t ours = bits_at(f, 0, &cursor), theirs = bits_at(f, 1, &cursor);

		total++;
		if (ours == theirs ||
		    (floats && are_close(f, element_value(probe->type, ours),
					 element_value(probe->type, theirs), scale)))
			continue;
		if (!wrong++)
			first = cursor;
	} while (step(probe, &cursor));
	return wrong ? difference(f, &first, wrong, total) : NULL;
}

static const char *way_text(const struct probe *probe, char text[TEXT_SIZE])
{
	if (!probe)
		return "stopped";
	snprintf(text, TEXT_SIZE, "went on to instruction %" PRIu32, probe->instruction);
	return text;
}

/* A branch's flag is compared where it is computed, so it has changed in memory, or is an argument. */
static struct tsr_error *parting(const struct follower *f)
{
	const struct comparison *c = f->comparison;

	return tsr_error_create(TSR_INVALID, "%s %s, but %s %s, %s%s", c->names[0],
				way_text(f->streams[0].probe, TEXT_ROOM), c->names[1],
				way_text(f->streams[1].probe, TEXT_ROOM),
				f->last ? "though they agreed up to:" : "from the start",
				f->last ? INSTRUCTION_TEXT(c, f->last) : "");
}

static struct tsr_error *follow(struct follower *f)
{
	for (;;) {
		const struct probe *probe;

		TRY(advance_both(f));
		probe = f->streams[0].probe;
		if (probe != f->streams[1].probe)
			return parting(f);
		if (!probe)
			return NULL;
		f->visits[probe - f->comparison->probes->all]++;
		TRY(compare_records(f, probe));
		f->last = probe;
		f->comparison->agreed++;
	}
}

struct tsr_error *compare_run(struct comparison *comparison)
{
	struct follower f = { .comparison = comparison,
			      .visits = calloc(comparison->probes->count + 1, sizeof(*f.visits)) };
	struct tsr_error *error = f.visits ? follow(&f) : fault_no_memory();

	for (int side = 0; side < COMPARED; side++)
		free(f.streams[side].record);
	free(f.visits);
	return error;
}

void compare_print_summary(const struct comparison *comparison)
{
	printf("%s and %s agree on %" PRIu64 " output%s of instructions", comparison->names[0],
	       comparison->names[1], comparison->agreed, plural(comparison->agreed));
	if (comparison->worst > 0)
		printf(", to within %.3g", comparison->worst);
	putchar('\n');
}
