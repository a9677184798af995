// SPDX-License-Identifier: MIT
/* Building a program of one instruction on random views. */
#include "rig.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "reference.h"

struct rig *rig_start(enum tsr_isa_op op, uint64_t seed)
{
	static struct rig rig;

	for (uint32_t i = 0; i < rig.header.num_bindings; i++)
		free(rig.memory[i]);
	memset(&rig, 0, sizeof(rig));
	rig.header = (struct tsr_isa_header){ .magic = TSR_ISA_MAGIC,
					      .version = TSR_ISA_VERSION,
					      .num_views = RIG_FIRST_OPERAND };
	for (int i = 0; i < RIG_FIRST_OPERAND; i++)
		rig.views[i].binding = TSR_ISA_IOTA;
	rig.instr = (struct tsr_isa_instr){ .op = op, .first_view = RIG_FIRST_OPERAND };
	rig.seed = seed;
	rig.random = seed * 1000 + op;
	return &rig;
}

int64_t rig_below(struct rig *rig, int64_t limit)
{
	uint64_t bits = rig->random += 0x9e3779b97f4a7c15;

	bits = (bits ^ bits >> 31) * 0xd6e8feb86659fd93;
	bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
	return (int64_t)((bits ^ bits >> 32) % limit);
}

void rig_grow(struct rig *rig, struct shape *shape, int rank, int64_t elements)
{
	for (; rank; rank--) {
		double share = rank == 1 ? 1 : (double)rig_below(rig, 100) / 100;
		int64_t size = (int64_t)pow((double)elements, share);

		size -= rig_below(rig, size / 2 + 1);
		if (size >= 16 && rig_below(rig, 2))
			size -= size % 16;
		size = size < 1 ? 1 : size;
		shape->sizes[shape->rank++] = size;
		elements /= size;
	}
}

struct shape shape_join(struct shape a, const struct shape *b)
{
	for (int i = 0; i < b->rank; i++)
		a.sizes[a.rank++] = b->sizes[i];
	return a;
}

struct shape shape_of(const struct rig *rig, const struct tsr_isa_view *view)
{
	struct shape shape = { .rank = view->rank };

	for (int i = 0; i < view->rank; i++)
		shape.sizes[i] = rig->dims[view->first_dim + i].size;
	return shape;
}

int64_t shape_size(const struct shape *shape, int first, int end)
{
	int64_t size = 1;

	for (int i = first; i < end; i++)
		size *= shape->sizes[i];
	return size;
}

void rig_fill(struct rig *rig, const struct tsr_isa_view *view, double low, double high)
{
	size_t size = tsr_elements[view->type].size;

	if (view->binding == TSR_ISA_IOTA)
		return;
	for (size_t at = 0; at < rig->bindings[view->binding].size; at += size) {
		double number = low + (high - low) * (double)rig_below(rig, 1L << 52) * 0x1p-52;

		value_store(rig->memory[view->binding] + at, view->type,
			    value_of(tsr_elements[view->type].wide, number));
	}
}

static void allocate(struct rig *rig, const struct tsr_isa_view *view, uint64_t bytes)
{
	size_t size = tsr_elements[view->type].size;
	char **memory = &rig->memory[view->binding], samples[8][8];
	int low = tsr_elements[view->type].is_signed ? -3 : 0;

	free(*memory);
	assert_int_equal(posix_memalign((void **)memory, TSR_ISA_BINDING_ALIGN, bytes), 0);
	rig->bindings[view->binding].size = bytes;
	for (int i = 0; i < 8; i++)
		value_store(samples[i], view->type,
			    value_of(tsr_elements[view->type].wide, low + i));
	for (size_t at = 0; at < bytes; at += size)
		memcpy(*memory + at, samples[rig_below(rig, 8)], size);
}

void rig_resize(struct rig *rig, const struct tsr_isa_view *view, int64_t elements)
{
	allocate(rig, view, elements * tsr_elements[view->type].size);
}

/* Returns the elements from the first position to the last. */
static int64_t lay_out(struct rig *rig, struct tsr_isa_view *view, enum layout how)
{
	struct tsr_isa_dim *dims = rig->dims + view->first_dim;
	bool plain = how == LAYOUT_DENSE || rig_below(rig, 3) == 0;
	int64_t stride = !plain && rig_below(rig, 6) == 0 ? 2 + rig_below(rig, 3) : 1, extent = 1;
	int order[RIG_RANK];

	for (int i = 0; i < view->rank; i++) {
		int other = !plain && rig_below(rig, 3) == 0 ? (int)rig_below(rig, i + 1) : i;

		order[i] = view->rank - 1 - i;
		order[i] = order[other];
		order[other] = view->rank - 1 - i;
	}
	for (int i = 0; i < view->rank; i++) {
		struct tsr_isa_dim *dim = &dims[order[i]];
		int64_t twist = plain ? -1 : rig_below(rig, 12);

		if (how >= LAYOUT_INPUT && (twist == 0 || twist == 1))
			continue;
		dim->stride = twist == 2 ? -stride : stride;
		view->offset += twist == 2 ? (dim->size - 1) * stride : 0;
		extent += (dim->size - 1) * stride;
		if (how < LAYOUT_INPUT || twist != 3)
			stride = stride * dim->size + (twist == 4 ? 3 : 0);
	}
	return extent;
}

static struct tsr_isa_view *make_view(struct rig *rig, struct tsr_isa_view *view, int type,
				      const struct shape *shape, enum layout how, uint32_t kind)
{
	int64_t extent;

	*view = (struct tsr_isa_view){ .binding = TSR_ISA_IOTA,
				       .type = type,
				       .rank = shape->rank,
				       .first_dim = rig->header.num_dims };
	for (int i = 0; i < shape->rank; i++)
		rig->dims[rig->header.num_dims++].size = shape->sizes[i];
	view->offset = how == LAYOUT_DENSE ? 0 : rig_below(rig, 3);
	extent = view->offset;
	extent += lay_out(rig, view, how);
	if (how == LAYOUT_INPUT && type <= TSR_ISA_U64 && rig_below(rig, 5) == 0)
		return view;
	view->binding = rig->header.num_bindings++;
	rig->bindings[view->binding].kind = kind;
	rig->types[view->binding] = type;
	allocate(rig, view, extent * tsr_elements[type].size);
	return view;
}

struct tsr_isa_view *rig_input(struct rig *rig, int type, const struct shape *shape,
			       enum layout how)
{
	rig->instr.num_inputs++;
	return make_view(rig, &rig->views[rig->header.num_views++], type, shape, how,
			 TSR_ISA_BIND_READ);
}

struct tsr_isa_view *rig_output(struct rig *rig, int type, const struct shape *shape,
				enum layout how)
{
	rig->instr.num_outputs++;
	return make_view(rig, &rig->views[rig->header.num_views++], type, shape, how,
			 TSR_ISA_BIND_WRITE);
}

void rig_in_place(struct rig *rig, const struct tsr_isa_view *input)
{
	rig->instr.num_outputs++;
	rig->views[rig->header.num_views++] = *input;
	rig->bindings[input->binding].kind = TSR_ISA_BIND_WRITE;
}

void rig_index(struct rig *rig, struct tsr_isa_view *view, uint32_t source, int64_t limit,
	       int64_t stride)
{
	if (!view->num_indices++)
		view->first_index = rig->header.num_indices;
	rig->indices[rig->header.num_indices++] =
		(struct tsr_isa_index){ source, 0, limit, stride };
	view->offset += stride < 0 ? limit * -stride : 0;
	allocate(rig, view,
		 rig->bindings[view->binding].size +
			 limit * llabs(stride) * tsr_elements[view->type].size);
}

uint32_t rig_index_view(struct rig *rig, const struct shape *shape, int64_t limit)
{
	static const int types[] = { TSR_ISA_S32, TSR_ISA_S32, TSR_ISA_U32,
				     TSR_ISA_S64, TSR_ISA_U64, TSR_ISA_S8,
				     TSR_ISA_U8,  TSR_ISA_S16, TSR_ISA_U16 };
	struct tsr_isa_view *view = &rig->views[rig->num_index_views];

	make_view(rig, view, types[rig_below(rig, COUNT(types))], shape, LAYOUT_MEMORY,
		  TSR_ISA_BIND_READ);
	rig_fill(rig, view, -2, (double)limit + 3);
	if (shape->rank)
		memset(rig->memory[view->binding] + view->offset * tsr_elements[view->type].size,
		       0x80, tsr_elements[view->type].size);
	return rig->num_index_views++;
}

uint16_t rig_vop(struct rig *rig, int code, int type, int a, int b, int c, uint64_t imm)
{
	rig->vops[rig->header.num_vops++] = (struct tsr_isa_vop){ code, type, a, b, c, imm };
	return rig->instr.num_vops++;
}

uint16_t rig_take(struct rig *rig, int type, int input)
{
	return rig_vop(rig, TSR_VOP_INPUT, tsr_elements[type].wide, 0, 0, 0, input);
}

uint16_t rig_constant(struct rig *rig, int type, double value)
{
	return rig_vop(rig, TSR_VOP_CONSTANT, type, 0, 0, 0, value_of(type, value));
}

uint16_t rig_binary(struct rig *rig, int code, int a, int b)
{
	bool compares = code >= TSR_VOP_EQ && code <= TSR_VOP_LE;

	return rig_vop(rig, code, compares ? TSR_ISA_U32 : rig->vops[a].type, a, b, 0, 0);
}

void rig_give(struct rig *rig, int value, int output)
{
	rig_vop(rig, TSR_VOP_OUTPUT, rig->vops[value].type, value, 0, 0, output);
}
