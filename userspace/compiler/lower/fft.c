// SPDX-License-Identifier: MIT
/* The four kinds of fft, in up to three dimensions, from the one instruction. */
#include "compiler/lower/fft.h"

enum {
	REAL,
	IMAGINARY
};

/* The inverse is the same transform with the parts swapped. It is not scaled. */
static void transform(struct tsr_lowering *l, struct tsr_view parts[2], int dim, bool inverse)
{
	struct tsr_step *step = tsr_plan_add(l->plan, TSR_ISA_FFT);
	int64_t sizes[TSR_VIEW_MAX_RANK];

	step->roles[dim] = TSR_ROLE_ROW;
	tsr_view_sizes(&parts[REAL], sizes);
	for (int i = 0; i < 2; i++) {
		struct tsr_view *part = &parts[i ^ inverse];

		tsr_step_add_input(l->plan, step, *part, NULL);
		*part = tsr_plan_tensor(l->plan, part->type, part->rank, sizes, NULL);
		tsr_step_add_output(l->plan, step, *part, NULL);
	}
}

static void divide(struct tsr_lowering *l, struct tsr_view to, struct tsr_view from, double divisor)
{
	struct tsr_step *step = tsr_plan_add(l->plan, TSR_ISA_LOOP);
	struct tsr_node *node = tsr_step_read(l->plan, step, from);

	node = tsr_scalar_binary(l->plan, TSR_VOP_DIV, node,
				 tsr_scalar_real(l->plan, node->type, divisor));
	tsr_step_add_output(l->plan, step, to, node);
}

/* The whole spectrum of a real signal, of which @parts is the first half along the last dimension. */
static void mirror(struct tsr_lowering *l, struct tsr_view parts[2], const struct tsr_ir_type *type)
{
	int dim = type->rank - 1;
	int64_t given = parts[REAL].dims[dim].size, rest = type->dims[dim] - given;

	for (int i = 0; i < 2; i++) {
		struct tsr_view whole = tsr_lower_tensor(l, type, NULL);

		tsr_plan_copy(l->plan, tsr_view_slice(l->module, whole, dim, 0, given, 1),
			      parts[i]);
		if (rest)
			divide(l, tsr_view_slice(l->module, whole, dim, given, rest, 1),
			       tsr_view_slice(l->module, parts[i], dim, rest, rest, -1),
			       i == REAL ? 1 : -1);
		parts[i] = whole;
	}
}

static void read_parts(struct tsr_lowering *l, const struct tsr_value *value,
		       struct tsr_view parts[2])
{
	const struct tsr_held *held = &l->held[value->id];
	const struct tsr_ir_type *type = value->type;

	parts[REAL] = held->view;
	parts[IMAGINARY] = held->imaginary ? *held->imaginary :
					     tsr_lower_zeros(l, tsr_memory_type(type->element),
							     type->rank, type->dims);
	for (int i = 0; i < 2; i++)
		parts[i] = tsr_lower_exact(l, parts[i], type->element);
}

void tsr_lower_fft(struct tsr_lowering *l, const struct tsr_op *op)
{
	enum tsr_transform kind = tsr_attr_int(op, TSR_ATTR_FFT_TYPE);
	bool inverse = kind == TSR_XFORM_IFFT || kind == TSR_XFORM_IRFFT;
	const struct tsr_ir_type *type = op->results[0].type;
	int count = tsr_attr_ints(op, TSR_ATTR_FFT_LENGTH).count, last = type->rank - 1;
	struct tsr_view parts[2];
	double scale = 1;

	if (!op->operands[0]->type->count) {
		parts[REAL] =
			tsr_lower_zeros(l, tsr_memory_type(type->element), type->rank, type->dims);
		tsr_lower_bind_complex(l, &op->results[0], parts[REAL], parts[REAL]);
		return;
	}
	read_parts(l, op->operands[0], parts);

	/* Only half of the last dimension is kept for a real signal, so it is first in and last out. */
	for (int i = 0; i < count; i++) {
		int dim = inverse ? type->rank - count + i : last - i;

		if (kind == TSR_XFORM_IRFFT && dim == last)
			mirror(l, parts, type);
		transform(l, parts, dim, inverse);
		scale *= (double)type->dims[dim];
		for (int j = 0; j < 2; j++)
			parts[j] = tsr_view_slice(l->module, parts[j], dim, 0, type->dims[dim], 1);
	}
	for (int i = 0; inverse && i < 2; i++) {
		struct tsr_view scaled = tsr_lower_tensor(l, type, NULL);

		divide(l, scaled, parts[i], scale);
		parts[i] = scaled;
	}
	if (kind == TSR_XFORM_IRFFT)
		tsr_lower_bind(l, &op->results[0], parts[REAL]);
	else
		tsr_lower_bind_complex(l, &op->results[0], parts[REAL], parts[IMAGINARY]);
}
