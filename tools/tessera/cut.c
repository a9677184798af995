// SPDX-License-Identifier: MIT
/* Parts as views of the whole. Where both axes are one, a replica's partitions lie together. */
#include "cut.h"

#include <ctype.h>
#include <stdlib.h>

#include "fault.h"
#include "text.h"
#include "view.h"

static const struct cut uncut = { CUT_NONE, CUT_NONE, false };

/* Returns what follows it, or NULL. */
static const char *parse_axis(const char *text, int *axis)
{
	unsigned long number;
	char *end;

	*axis = CUT_NONE;
	if (strncmp(text, "none", strlen("none")) == 0)
		return text + strlen("none");
	number = strtoul(text, &end, 10);
	*axis = (int)number;
	return isdigit((unsigned char)*text) && number < CUT_MAX_RANK ? end : NULL;
}

bool cut_parse(const char *text, struct cut *cut)
{
	*cut = uncut;
	text = parse_axis(text, &cut->replica_axis);
	cut->partition_axis = cut->replica_axis;
	if (text && *text == ',')
		text = parse_axis(text + 1, &cut->partition_axis);
	return text && !*text;
}

struct cut cut_at(const struct cuts *cuts, size_t index)
{
	const char *text = index < cuts->each.count ? cuts->each.items[index] : NULL;
	struct cut cut = { CUT_NONE, CUT_NONE, true };

	if (text || cuts->rest)
		cut_parse(text ?: cuts->rest, &cut);
	return cut;
}

struct tsr_error *cuts_check(const struct cuts *cuts, const char *option, size_t count,
			     const char *what)
{
	if (cuts->each.count <= count)
		return NULL;
	return tsr_error_create(TSR_INVALID,
				"--%s names %s %zu, but the program has %zu, numbered from 0",
				option, what, cuts->each.count - 1, count);
}

static struct tsr_error *widen(struct piece *whole, const struct tsr_tensor *part, int axis,
			       size_t count)
{
	if (axis == CUT_NONE)
		return NULL;
	if (axis >= part->rank)
		return tsr_error_create(TSR_INVALID, "%s, which has no axis %d", TYPE_TEXT(part),
					axis);
	if (__builtin_mul_overflow(whole->dims[axis], count, &whole->dims[axis]))
		return tsr_error_create(TSR_LIMIT, "%s, of which %zu are too large",
					TYPE_TEXT(part), count);
	return NULL;
}

struct tsr_error *cut_whole(struct cut cut, struct grid grid, const struct tsr_tensor *part,
			    struct piece *whole)
{
	if (part->rank >= CUT_MAX_RANK)
		return tsr_error_create(TSR_LIMIT, "%s, which has too many axes", TYPE_TEXT(part));
	whole->view = (struct tsr_tensor){ NULL, part->type, part->rank + cut.stacked, whole->dims,
					   NULL };
	whole->dims[0] = (int64_t)grid_size(grid);
	for (int d = 0; d < part->rank; d++)
		whole->dims[d + cut.stacked] = part->dims[d];
	TRY(widen(whole, part, cut.replica_axis, grid.replicas));
	return widen(whole, part, cut.partition_axis, grid.partitions);
}

struct tsr_error *cut_fit(struct cut *cut, struct grid grid, const struct tsr_tensor *part,
			  const struct tsr_tensor *given, const char *option)
{
	struct piece whole = { .view.dims = whole.dims };

	if (cut->stacked && view_same_type(given, part)) {
		*cut = uncut;
		return NULL;
	}
	if (!grid_size(grid))
		return tsr_error_create(TSR_INVALID, "%s", TYPE_TEXT(part));
	TRY(cut_whole(*cut, grid, part, &whole));
	if (view_same_type(given, &whole.view))
		return NULL;
	if (cut->stacked)
		return tsr_error_create(TSR_INVALID,
					"%s for all devices, %s with one for each, or cut by --%s",
					TYPE_TEXT(part), TYPE_TEXT(&whole.view), option);
	return tsr_error_create(TSR_INVALID, "%s, to give each device %s", TYPE_TEXT(&whole.view),
				TYPE_TEXT(part));
}

/* Keeps share @index of @count. Returns the bytes before it. */
static int64_t narrow(struct piece *part, int axis, size_t index, size_t count)
{
	if (axis == CUT_NONE || count < 2)
		return 0;
	part->dims[axis] /= (int64_t)count;
	return (int64_t)index * part->dims[axis] * part->strides[axis];
}

void cut_part(struct cut cut, struct grid grid, size_t participant, const struct tsr_tensor *whole,
	      struct piece *part)
{
	size_t partitions = grid.partitions ?: 1;
	uint64_t stride = tsr_type_size(whole->type);
	int64_t offset;

	for (int d = whole->rank - 1; d >= 0; d--) {
		part->dims[d] = whole->dims[d];
		part->strides[d] = whole->strides ? whole->strides[d] : (int64_t)stride;
		stride *= whole->dims[d];
	}
	offset = narrow(part, cut.stacked ? 0 : CUT_NONE, participant, grid_size(grid));
	offset += narrow(part, cut.replica_axis, participant / partitions, grid.replicas);
	offset += narrow(part, cut.partition_axis, participant % partitions, partitions);
	part->view = (struct tsr_tensor){ stride ? (char *)whole->data + offset : whole->data,
					  whole->type, whole->rank - cut.stacked,
					  part->dims + cut.stacked, part->strides + cut.stacked };
}

bool cut_repeats(struct cut cut, struct grid grid, size_t participant)
{
	return !cut.stacked && ((cut.replica_axis == CUT_NONE && participant / grid.partitions) ||
				(cut.partition_axis == CUT_NONE && participant % grid.partitions));
}
