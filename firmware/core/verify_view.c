// SPDX-License-Identifier: MIT
/* The verifier: every position that a view can name is inside its binding. */
#include "core/verify.h"

#include "engines/count.h"
#include "engines/types.h"

/* An iota's values stay this near zero, so that engines can step past its ends without overflow. */
#define IOTA_LIMIT ((int64_t)1 << 59)

struct span {
	int64_t low;
	int64_t high;
};

/* Lets @span go @steps of @stride further. False on overflow. */
static bool extend(struct span *span, int64_t steps, int64_t stride)
{
	int64_t *end = stride < 0 ? &span->low : &span->high;
	int64_t reach;

	return !__builtin_mul_overflow(steps, stride, &reach) &&
	       !__builtin_add_overflow(*end, reach, end);
}

static bool is_well_formed(const struct tsr_isa_tables *code, const struct tsr_isa_view *view)
{
	const struct tsr_isa_header *header = code->header;

	if (view->type >= TSR_ISA_NUM_TYPES || view->rank > TSR_ISA_MAX_RANK ||
	    view->num_indices > TSR_ISA_MAX_RANK ||
	    (uint64_t)view->first_dim + view->rank > header->num_dims ||
	    (uint64_t)view->first_index + view->num_indices > header->num_indices)
		return false;
	if (view->binding == TSR_ISA_IOTA)
		return view->type <= TSR_ISA_U64 && !view->num_indices;
	return view->binding < header->num_bindings &&
	       code->bindings[view->binding].kind <= TSR_ISA_BIND_WRITE;
}

/* The index's own view has its turn like any other. */
static bool is_index(const struct tsr_isa_tables *code, const struct tsr_isa_index *index)
{
	const struct tsr_isa_view *view;

	if (index->view >= code->header->num_views || index->pad || index->limit < 0)
		return false;
	view = &code->views[index->view];
	return view->binding != TSR_ISA_IOTA && !view->num_indices &&
	       view->type < TSR_ISA_NUM_TYPES && view->type != TSR_ISA_PRED &&
	       !tsr_elements[view->type].is_float;
}

int tsr_fw_verify_view(const struct tsr_isa_tables *code, const struct tsr_isa_view *view)
{
	struct span span = { view->offset, view->offset }, allowed = { -IOTA_LIMIT, IOTA_LIMIT };
	int64_t elements = 1;

	if (!is_well_formed(code, view))
		return TSR_ISA_FLAW_VIEW;
	for (uint32_t i = 0; i < view->rank; i++) {
		const struct tsr_isa_dim *dim = &code->dims[view->first_dim + i];

		if (dim->size < 1)
			return TSR_ISA_FLAW_VIEW;
		if (!extend(&span, dim->size - 1, dim->stride))
			return TSR_ISA_FLAW_BOUNDS;
		elements = tsr_times(elements, dim->size);
	}
	for (uint32_t i = 0; i < view->num_indices; i++) {
		const struct tsr_isa_index *index = &code->indices[view->first_index + i];

		if (!is_index(code, index))
			return TSR_ISA_FLAW_VIEW;
		if (!extend(&span, index->limit, index->stride))
			return TSR_ISA_FLAW_BOUNDS;
	}
	if (view->binding != TSR_ISA_IOTA) {
		uint64_t size = code->bindings[view->binding].size;

		allowed = (struct span){ 0, (int64_t)(size / tsr_elements[view->type].size) - 1 };
	}
	if (span.low < allowed.low || span.high > allowed.high)
		return TSR_ISA_FLAW_BOUNDS;
	return elements > TSR_ISA_MAX_EXTENT ? TSR_ISA_FLAW_TOO_LARGE : 0;
}
