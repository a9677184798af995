// SPDX-License-Identifier: MIT
/* Copying from one layout to another. */
#include <stdlib.h>
#include <string.h>

#include "error/error.h"
#include "layout/copy.h"

#define BLOCK_SIZE ((int64_t)256 << 10) /* stays in the second-level cache */

struct job {
	const struct tsr_shape *to_shape, *from_shape;
	char *to;
	const char *from;
	unsigned int flags;
};

/* Describes an untiled packed form as a view, whose strides go in @strides. */
static bool as_view(const struct tsr_shape *shape, const void *data, int64_t *strides,
		    struct tsr_tensor *view)
{
	if (tsr_shape_has_nibbles(shape) || shape->tail_multiple ||
	    !tsr_shape_strides(shape, strides))
		return false;
	for (int d = 0; d < shape->rank; d++)
		strides[d] *= tsr_types[shape->type].size;
	*view = (struct tsr_tensor){ (void *)data, shape->type, shape->rank, shape->dims, strides };
	return true;
}

static struct tsr_error *pack(const struct job *job, const struct tsr_tensor *view,
			      const int64_t *start)
{
	struct tsr_copy copy;

	TSR_TRY(tsr_copy_plan(&copy, job->to_shape, view, start));
	tsr_copy_pack(&copy, job->to, 0, copy.end, job->flags);
	return NULL;
}

static struct tsr_error *unpack(const struct job *job, const struct tsr_tensor *view,
				const int64_t *start, unsigned int flags)
{
	struct tsr_copy copy;

	TSR_TRY(tsr_copy_plan(&copy, job->from_shape, view, start));
	tsr_copy_unpack(&copy, job->from, 0, copy.end, flags);
	return NULL;
}

/* Cuts the longest side to a power of two, which keeps to the usual tiles, until it all fits. */
static int64_t choose_block(const struct tsr_shape *shape, int64_t limit, int64_t *block)
{
	int64_t size = (int64_t)tsr_shape_elements(shape) * tsr_types[shape->type].size;

	memcpy(block, shape->dims, sizeof(shape->dims));
	while (size > limit) {
		int longest = 0;

		for (int d = 1; d < shape->rank; d++)
			longest = block[d] > block[longest] ? d : longest;
		size /= block[longest];
		block[longest] = (int64_t)1 << (63 - __builtin_clzll(block[longest] - 1));
		size *= block[longest];
	}
	return size;
}

static struct tsr_error *copy_blocks(const struct job *job, const int64_t *block, void *buffer)
{
	const struct tsr_shape *shape = job->to_shape;
	int64_t start[TSR_MAX_RANK] = { 0 }, dims[TSR_MAX_RANK];
	struct tsr_tensor view = { buffer, shape->type, shape->rank, dims, NULL };
	int d;

	do {
		for (d = 0; d < shape->rank; d++) {
			int64_t rest = shape->dims[d] - start[d];

			dims[d] = rest < block[d] ? rest : block[d];
		}
		TSR_TRY(unpack(job, &view, start, 0));
		TSR_TRY(pack(job, &view, start));
		for (d = shape->rank - 1; d >= 0; d--) {
			start[d] += block[d];
			if (start[d] < shape->dims[d])
				break;
			start[d] = 0;
		}
	} while (d >= 0);
	return NULL;
}

static struct tsr_error *copy_through_buffer(const struct job *job)
{
	const struct tsr_shape *shape = job->to_shape;
	/* A part of an E(4) layout costs its whole span, so many parts would be quadratic. */
	bool at_once = tsr_shape_has_nibbles(shape) || tsr_shape_has_nibbles(job->from_shape);
	int64_t block[TSR_MAX_RANK];
	void *buffer = malloc(choose_block(shape, at_once ? INT64_MAX : BLOCK_SIZE, block));
	struct tsr_error *error;

	if (!buffer)
		return tsr_error_no_memory();
	if (tsr_shape_slots(shape) != tsr_shape_elements(shape))
		memset(job->to, 0, tsr_shape_size(shape));
	error = copy_blocks(job, block, buffer);
	free(buffer);
	return error;
}

struct tsr_error *tsr_copy_relayout(const struct tsr_shape *to_shape, void *to,
				    const struct tsr_shape *from_shape, const void *from,
				    unsigned int flags)
{
	struct job job = { to_shape, from_shape, to, from, flags };
	int64_t strides[TSR_MAX_RANK];
	struct tsr_tensor view;

	if (!tsr_shape_compatible(to_shape, from_shape))
		return tsr_error_create(TSR_INVALID,
					"cannot copy %s to %s: only the layouts may differ",
					TSR_SHAPE_TEXT(from_shape), TSR_SHAPE_TEXT(to_shape));
	if (tsr_shape_equal(to_shape, from_shape) || !tsr_shape_elements(to_shape)) {
		tsr_copy_bytes(to, from, tsr_shape_size(to_shape), flags);
		return NULL;
	}
	if (as_view(from_shape, from, strides, &view))
		return pack(&job, &view, NULL);
	if (as_view(to_shape, to, strides, &view))
		return unpack(&job, &view, NULL, flags);
	return copy_through_buffer(&job);
}
