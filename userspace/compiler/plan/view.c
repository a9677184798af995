// SPDX-License-Identifier: MIT
/* The algebra of views. */
#include "compiler/plan/view.h"

#include <stdlib.h>

const struct tsr_isa_type_info tsr_isa_type_table[TSR_ISA_NUM_TYPES] = {
	[TSR_ISA_S32] = { "s32", 4, TSR_ISA_S32 },
	[TSR_ISA_U32] = { "u32", 4, TSR_ISA_U32 },
	[TSR_ISA_S64] = { "s64", 8, TSR_ISA_S64 },
	[TSR_ISA_U64] = { "u64", 8, TSR_ISA_U64 },
	[TSR_ISA_F32] = { "f32", 4, TSR_ISA_F32 },
	[TSR_ISA_F64] = { "f64", 8, TSR_ISA_F64 },
	[TSR_ISA_PRED] = { "pred", 1, TSR_ISA_U32 },
	[TSR_ISA_S8] = { "s8", 1, TSR_ISA_S32 },
	[TSR_ISA_U8] = { "u8", 1, TSR_ISA_U32 },
	[TSR_ISA_S16] = { "s16", 2, TSR_ISA_S32 },
	[TSR_ISA_U16] = { "u16", 2, TSR_ISA_U32 },
	[TSR_ISA_F8E4M3FN] = { "f8e4m3fn", 1, TSR_ISA_F32 },
	[TSR_ISA_F8E5M2] = { "f8e5m2", 1, TSR_ISA_F32 },
	[TSR_ISA_F16] = { "f16", 2, TSR_ISA_F32 },
	[TSR_ISA_BF16] = { "bf16", 2, TSR_ISA_F32 },
};

struct tsr_array *tsr_array_home(struct tsr_array *array)
{
	while (array->host) {
		if (array->host->host)
			array->host = array->host->host;
		array = array->host;
	}
	return array;
}

static int64_t product(const struct tsr_view *view, bool broadcasts)
{
	int64_t count = 1;

	for (int d = 0; d < view->rank; d++) {
		const struct tsr_isa_dim *dim = &view->dims[d];

		if ((broadcasts || dim->stride) && __builtin_mul_overflow(count, dim->size, &count))
			count = INT64_MAX;
	}
	return count;
}

int64_t tsr_view_count(const struct tsr_view *view)
{
	return product(view, true);
}

int64_t tsr_view_distinct(const struct tsr_view *view)
{
	return product(view, false);
}

void tsr_view_sizes(const struct tsr_view *view, int64_t *sizes)
{
	for (int d = 0; d < view->rank; d++)
		sizes[d] = view->dims[d].size;
}

void tsr_view_order(const struct tsr_view *view, int *order)
{
	for (int d = 0; d < view->rank; d++) {
		int64_t stride = llabs(view->dims[d].stride);
		int at = d;

		for (; at > 0 && llabs(view->dims[order[at - 1]].stride) < stride; at--)
			order[at] = order[at - 1];
		order[at] = d;
	}
}

bool tsr_view_is_whole(const struct tsr_view *view)
{
	int order[TSR_VIEW_MAX_RANK] = { 0 };
	int64_t span = 1;

	if (!view->array || view->array->kind == TSR_ARRAY_IOTA || view->offset || view->indices)
		return false;
	tsr_view_order(view, order);
	for (int i = view->rank - 1; i >= 0; i--) {
		const struct tsr_isa_dim *dim = &view->dims[order[i]];

		if (dim->size > 1 && dim->stride != span)
			return false;
		span *= dim->size;
	}
	return (uint64_t)span * tsr_view_element_size(view) == view->array->size;
}

bool tsr_view_is_like(const struct tsr_view *a, const struct tsr_view *b)
{
	if (a->type != b->type || a->rank != b->rank || a->offset != b->offset ||
	    a->indices != b->indices || a->reach != b->reach)
		return false;
	for (int d = 0; d < a->rank; d++)
		if (a->dims[d].size != b->dims[d].size ||
		    (a->dims[d].size > 1 && a->dims[d].stride != b->dims[d].stride))
			return false;
	return true;
}

static struct tsr_isa_dim *new_dims(struct tsr_module *module, struct tsr_view *view, int rank)
{
	struct tsr_isa_dim *dims = TSR_SCRATCH(module, struct tsr_isa_dim, rank);

	view->rank = rank;
	view->dims = dims;
	return dims;
}

struct tsr_isa_dim *tsr_view_edit(struct tsr_module *module, struct tsr_view *view)
{
	const struct tsr_isa_dim *old = view->dims;
	struct tsr_isa_dim *dims = new_dims(module, view, view->rank);

	for (int d = 0; d < view->rank; d++)
		dims[d] = old[d];
	return dims;
}

struct tsr_view tsr_view_dense(struct tsr_module *module, struct tsr_array *array,
			       enum tsr_isa_type type, int rank, const int64_t *sizes,
			       const int *order)
{
	struct tsr_view view = { .array = array, .type = type };
	struct tsr_isa_dim *dims = new_dims(module, &view, rank);
	int64_t span = 1;

	for (int i = rank - 1; i >= 0; i--) {
		int d = order ? order[i] : i;

		dims[d] = (struct tsr_isa_dim){ sizes[d], sizes[d] > 1 ? span : 0 };
		span *= sizes[d];
	}
	return view;
}

struct tsr_view tsr_view_arrange(struct tsr_module *module, struct tsr_view view, int rank,
				 const int *from, const int64_t *sizes)
{
	const struct tsr_isa_dim *old = view.dims;
	struct tsr_isa_dim *dims = new_dims(module, &view, rank);

	for (int d = 0; d < rank; d++)
		dims[d] =
			from[d] == TSR_NEW_DIM ? (struct tsr_isa_dim){ sizes[d], 0 } : old[from[d]];
	return view;
}

struct tsr_view tsr_view_splat(struct tsr_module *module, struct tsr_view view, int rank,
			       const int64_t *sizes)
{
	struct tsr_isa_dim *dims = new_dims(module, &view, rank);

	for (int d = 0; d < rank; d++)
		dims[d].size = sizes[d];
	return view;
}

struct tsr_view tsr_view_slice(struct tsr_module *module, struct tsr_view view, int dim,
			       int64_t start, int64_t count, int64_t step)
{
	struct tsr_isa_dim *at = &tsr_view_edit(module, &view)[dim];

	view.offset += start * at->stride;
	at->size = count;
	at->stride = count > 1 ? at->stride * step : 0;
	return view;
}

/* From the fastest dimension up, each new one is cut from a run of old ones that walk evenly. */
bool tsr_view_reshape(struct tsr_module *module, struct tsr_view *view, int rank,
		      const int64_t *sizes)
{
	int64_t strides[TSR_VIEW_MAX_RANK], left = 1, stride = 0;
	struct tsr_isa_dim *dims;
	int next = view->rank;

	for (int d = rank - 1; d >= 0; d--) {
		while (left % sizes[d]) {
			const struct tsr_isa_dim *old = &view->dims[--next];

			if (left == 1)
				stride = old->stride;
			else if (old->size > 1 && old->stride != stride * left)
				return false;
			left *= old->size;
		}
		strides[d] = sizes[d] > 1 ? stride : 0;
		stride *= sizes[d];
		left /= sizes[d];
	}
	dims = new_dims(module, view, rank);
	for (int d = 0; d < rank; d++)
		dims[d] = (struct tsr_isa_dim){ sizes[d], strides[d] };
	return true;
}

void tsr_view_add_index(struct tsr_module *module, struct tsr_view *view, struct tsr_view index,
			int64_t limit, int64_t stride)
{
	struct tsr_index *added = TSR_SCRATCH(module, struct tsr_index, 1);

	*added = (struct tsr_index){ view->indices, index, limit, stride };
	view->indices = added;
}
