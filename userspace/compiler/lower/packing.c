// SPDX-License-Identifier: MIT
/* Reading and writing tensors in any layout, a strided box at a time. */
#include "compiler/lower/packing.h"

#include "compiler/lower/elementwise.h"
#include "layout/box.h"

#define MAX_BOXES 4096

/* One part of a tensor, real or imaginary, on its way to or from its slots. */
struct transfer {
	struct tsr_lowering *l;
	const struct tsr_shape *shape;
	struct tsr_view tensor;
	struct tsr_view slots; /* its first slot */
	bool packs;
	int boxes;
};

static int part_count(const struct tsr_shape *shape)
{
	return tsr_types[shape->type].kind == TSR_KIND_COMPLEX ? 2 : 1;
}

static struct tsr_view first_slot(struct tsr_array *array, const struct tsr_shape *shape, int part)
{
	return (struct tsr_view){ .array = array,
				  .type = tsr_memory_type(shape->type),
				  .offset = part };
}

/* The view of one part of a tensor whose layout has no tiles. Returns false if it has. */
static bool strided(struct tsr_lowering *l, struct tsr_view *slots, const struct tsr_shape *shape)
{
	int64_t strides[TSR_MAX_RANK];
	struct tsr_isa_dim *dims;

	if (!tsr_shape_strides(shape, strides))
		return false;
	*slots = tsr_view_splat(l->module, *slots, shape->rank, shape->dims);
	dims = tsr_view_edit(l->module, slots);
	for (int d = 0; d < shape->rank; d++)
		dims[d].stride = dims[d].size > 1 ? strides[d] * part_count(shape) : 0;
	return true;
}

/* This may unwind through tsr_shape_boxes(), which holds nothing that must be freed. */
static struct tsr_error *transfer_box(void *context, const struct tsr_box *box)
{
	struct transfer *t = context;
	struct tsr_lowering *l = t->l;
	struct tsr_view tensor = t->tensor, slots = t->slots;
	struct tsr_isa_dim *tensor_dims, *slot_dims;

	if (box->padding && !t->packs)
		return NULL;
	if (++t->boxes > MAX_BOXES || box->factor_count > TSR_VIEW_MAX_RANK)
		return tsr_error_at(
			l->module, &l->plan->location, TSR_LIMIT,
			"%s is cut into more than %d pieces or %d dimensions: use simpler tiles",
			TSR_SHAPE_TEXT(t->shape), MAX_BOXES, TSR_VIEW_MAX_RANK);
	if (box->padding)
		tensor = tsr_lower_zeros(l, slots.type, 0, NULL);
	for (int d = 0; d < tensor.rank; d++)
		tensor.offset += box->start[d] * tensor.dims[d].stride;
	slots.offset += box->offset * part_count(t->shape);

	tensor_dims = TSR_SCRATCH(l->module, struct tsr_isa_dim, box->factor_count);
	slot_dims = TSR_SCRATCH(l->module, struct tsr_isa_dim, box->factor_count);
	for (int i = 0; i < box->factor_count; i++) {
		const struct tsr_factor *factor = &box->factors[i];

		tensor_dims[i].size = slot_dims[i].size = factor->size;
		slot_dims[i].stride = factor->stride * part_count(t->shape);
		if (!box->padding)
			tensor_dims[i].stride = factor->step * tensor.dims[factor->dim].stride;
	}
	tensor.rank = slots.rank = box->factor_count;
	tensor.dims = tensor_dims;
	slots.dims = slot_dims;
	tsr_plan_copy(l->plan, t->packs ? slots : tensor, t->packs ? tensor : slots);
	return NULL;
}

static void transfer(struct transfer t)
{
	struct tsr_error *error = tsr_shape_boxes(t.shape, NULL, transfer_box, &t);

	if (error)
		tsr_raise(t.l->module, error);
}

void tsr_lower_unpack(struct tsr_lowering *l, const struct tsr_value *value,
		      struct tsr_array *array, const struct tsr_shape *shape)
{
	struct tsr_view parts[2];

	if (!value->type->count) {
		tsr_lower_bind_empty(l, value);
		return;
	}
	if (tsr_shape_has_nibbles(shape))
		array = tsr_lower_split_bits(l, tsr_plan_bytes(l->plan, array), TSR_U8, shape->type)
				.array;
	for (int i = 0; i < part_count(shape); i++) {
		parts[i] = first_slot(array, shape, i);
		if (strided(l, &parts[i], shape))
			continue;
		parts[i] = tsr_lower_tensor(l, value->type, NULL);
		transfer((struct transfer){ .l = l,
					    .shape = shape,
					    .tensor = parts[i],
					    .slots = first_slot(array, shape, i) });
	}
	if (part_count(shape) == 2)
		tsr_lower_bind_complex(l, value, parts[0], parts[1]);
	else
		tsr_lower_bind(l, value, parts[0]);
}

static void close_layout(struct tsr_boundary *boundary, const struct tsr_view *view)
{
	int order[TSR_VIEW_MAX_RANK];

	boundary->open = false;
	if (!tsr_view_is_whole(view))
		return;
	tsr_lower_order_of(view, order);
	for (int i = 0; i < view->rank; i++)
		boundary->shape.minor_to_major[view->rank - 1 - i] = order[i];
}

static bool is_packed(struct tsr_lowering *l, const struct tsr_view *view,
		      const struct tsr_shape *shape)
{
	struct tsr_view wanted = first_slot(view->array, shape, 0);

	return part_count(shape) == 1 && !tsr_shape_has_nibbles(shape) && tsr_view_is_whole(view) &&
	       view->array->size == tsr_shape_size(shape) && strided(l, &wanted, shape) &&
	       tsr_view_is_like(view, &wanted);
}

/* Two slots of a byte each become one byte. */
static struct tsr_array *pack_nibbles(struct tsr_lowering *l, struct tsr_array *slots)
{
	int64_t sizes[2] = { slots->size / 2, 2 };

	return tsr_lower_join_bits(l, tsr_view_dense(l->module, slots, TSR_ISA_U8, 2, sizes, NULL),
				   TSR_U4, TSR_U8)
		.array;
}

struct tsr_array *tsr_lower_pack(struct tsr_lowering *l, const struct tsr_value *value,
				 struct tsr_boundary *boundary)
{
	const struct tsr_held *held = &l->held[value->id];
	const struct tsr_shape *shape = &boundary->shape;
	bool nibbles = tsr_shape_has_nibbles(shape);
	struct tsr_array *array;

	if (boundary->open)
		close_layout(boundary, &held->view);
	if (is_packed(l, &held->view, shape))
		return held->view.array;

	array = tsr_plan_array(l->plan, TSR_ARRAY_SCRATCH, tsr_shape_size(shape) << nibbles);
	if (nibbles) {
		/* No box covers the last nibble if the slots are odd in number. */
		struct tsr_view last = { .array = array,
					 .type = TSR_ISA_U8,
					 .offset = array->size - 1 };

		array->layered = true;
		tsr_plan_copy(l->plan, last, tsr_lower_zeros(l, TSR_ISA_U8, 0, NULL));
	}
	for (int i = 0; i < part_count(shape); i++)
		transfer((struct transfer){ .l = l,
					    .shape = shape,
					    .tensor = i ? *held->imaginary : held->view,
					    .slots = first_slot(array, shape, i),
					    .packs = true });
	return nibbles ? pack_nibbles(l, array) : array;
}
