// SPDX-License-Identifier: MIT
/* Translating vector bytecode to steps, and finding along what each one varies. */
#include "engines/kernel_steps.h"

#include <string.h>

#include "engines/scalar.h"
#include "engines/vop.h"

enum cost {
	COST_FUSED = -1, /* the two steps that it replaces have been counted */
	COST_PLAIN = 1,
	COST_MEMORY = 3,
	COST_DIVIDE = 4,
	COST_LOOKUP = 8,
	COST_FUNCTION = 12,
	COST_STRIDED = 12,
	COST_WIDE = 20,
	COST_SCALAR = 40,
	COST_LIBRARY = 400,
};

static uint16_t append(struct tsr_kernel *kernel, struct tsr_step step, enum cost cost)
{
	if (step.size > kernel->widest)
		kernel->widest = step.size;
	if (step.varies)
		kernel->cost += step.size > 4 && cost <= COST_DIVIDE ? 2 * cost : cost;
	kernel->steps[kernel->num_steps] = step;
	return kernel->num_steps++;
}

static uint16_t append_map(struct tsr_kernel *kernel, tsr_map_fn *map, enum tsr_isa_type type,
			   const uint16_t *from, enum cost cost)
{
	struct tsr_step step = {
		.kind = TSR_STEP_MAP,
		.map = map,
		.size = tsr_elements[type].size,
		.operand = TSR_NO_OPERAND,
	};

	for (int i = 0; i < 3; i++) {
		step.from[i] = from[i];
		step.varies |= kernel->steps[from[i]].varies;
		step.level = tsr_most(step.level, kernel->steps[from[i]].level);
	}
	return append(kernel, step, cost);
}

/* A conversion with no @map leaves the bits alone. */
static uint16_t convert(struct tsr_kernel *kernel, tsr_map_fn *map, enum tsr_isa_type type,
			uint16_t value, enum cost cost)
{
	return map ? append_map(kernel, map, type, (uint16_t[]){ value, value, value }, cost) :
		     value;
}

static uint16_t widen(struct tsr_kernel *kernel, enum tsr_isa_type type, uint16_t value)
{
	return convert(kernel, kernel->simd->converts->widen[type], tsr_elements[type].wide, value,
		       COST_PLAIN);
}

/* What was widened from a type is already narrow, except that a predicate may be any byte. */
static uint16_t narrow(struct tsr_kernel *kernel, enum tsr_isa_type type, uint16_t value)
{
	const struct tsr_step *step = &kernel->steps[value];

	if (step->kind == TSR_STEP_MAP && step->map == kernel->simd->converts->widen[type] &&
	    type != TSR_ISA_PRED)
		return step->from[0];
	if (step->kind == TSR_STEP_MAP && step->map == kernel->simd->converts->round_bf16 &&
	    type == TSR_ISA_BF16)
		value = step->from[0];
	return convert(kernel, kernel->simd->converts->narrow[type], type, value, COST_DIVIDE);
}

static uint16_t change_type(struct tsr_kernel *kernel, enum tsr_isa_type from, enum tsr_isa_type to,
			    uint16_t value)
{
	return convert(kernel, tsr_converter(kernel->simd, from, to), to, value,
		       tsr_scalar_converts[from][to] ? COST_SCALAR : COST_PLAIN);
}

static uint16_t constant(struct tsr_kernel *kernel, enum tsr_isa_type type, uint64_t bits)
{
	struct tsr_step step = { .kind = TSR_STEP_CONSTANT, .size = tsr_elements[type].size };

	step.bits = bits;
	return append(kernel, step, COST_PLAIN);
}

/* A mask can be a link of a chain, which a change of width cannot. */
static uint16_t wrap(struct tsr_kernel *kernel, enum tsr_isa_type type, uint16_t value)
{
	uint32_t mask = type == TSR_ISA_U8 ? UINT8_MAX : UINT16_MAX;

	if (tsr_elements[type].wide == TSR_ISA_S32)
		return widen(kernel, type, narrow(kernel, type, value));
	return append_map(
		kernel, kernel->simd->arithmetic->of[TSR_VOP_AND][TSR_ISA_U32], TSR_ISA_U32,
		(uint16_t[]){ value, constant(kernel, TSR_ISA_U32, mask), value }, COST_PLAIN);
}

static uint16_t round_trip(struct tsr_kernel *kernel, enum tsr_isa_type from, enum tsr_isa_type to,
			   uint16_t value)
{
	if (to == TSR_ISA_PRED)
		return append_map(
			kernel, kernel->simd->arithmetic->of[TSR_VOP_NE][from], TSR_ISA_U32,
			(uint16_t[]){ value, constant(kernel, from, 0), value }, COST_PLAIN);
	if (to < TSR_NUM_VECTOR_TYPES)
		return change_type(kernel, from, to, value);
	if (!tsr_elements[to].is_float)
		return wrap(kernel, to, change_type(kernel, from, TSR_ISA_U32, value));
	value = convert(kernel, tsr_scalar_to_odd[from], TSR_ISA_F32, value, COST_SCALAR);
	if (to == TSR_ISA_BF16)
		return convert(kernel, kernel->simd->converts->round_bf16, TSR_ISA_F32, value,
			       COST_DIVIDE);
	return widen(kernel, to, narrow(kernel, to, value));
}

static uint8_t varies_of(const struct tsr_matrix *matrix)
{
	return (tsr_axis_varies(&matrix->lines) ? TSR_ALONG_LINES : 0) |
	       (tsr_axis_varies(&matrix->lanes) ? TSR_ALONG_LANES : 0);
}

static uint16_t transfer(struct tsr_kernel *kernel, const struct tsr_kernel_source *source,
			 struct tsr_step step)
{
	const struct tsr_matrix *matrix = &source->matrices[step.operand];
	bool strided;

	step.size = tsr_elements[matrix->type].size;
	step.varies |= varies_of(matrix);
	step.may_repeat = step.varies & TSR_ALONG_LANES && !matrix->lanes.stride;
	strided = matrix->lanes.stride && matrix->lanes.stride != step.size && !matrix->iota;
	return append(kernel, step, strided ? COST_STRIDED : COST_MEMORY);
}

static uint16_t input(struct tsr_kernel *kernel, const struct tsr_kernel_source *source,
		      const struct tsr_isa_vop *vop)
{
	struct tsr_step step = { .kind = TSR_STEP_LOAD, .operand = vop->imm };

	if (source->given && !vop->imm) {
		step.kind = TSR_STEP_GIVEN;
		step.size = tsr_elements[vop->type].size;
		step.varies = TSR_ALONG_BOTH;
		return append(kernel, step, COST_PLAIN);
	}
	return widen(kernel, source->matrices[vop->imm].type, transfer(kernel, source, step));
}

/* The table's own load is left unused, and so is dropped. */
static uint16_t look_up(struct tsr_kernel *kernel, const struct tsr_kernel_source *source,
			const struct tsr_isa_vop *vop, uint16_t position)
{
	const struct tsr_matrix *table = &source->matrices[source->vops[vop->a].imm];
	struct tsr_step step = {
		.kind = TSR_STEP_LOOKUP,
		.bits = vop->imm,
		.from = { position, position, position },
		.size = tsr_elements[table->type].size,
		.varies = kernel->steps[position].varies,
		.level = kernel->steps[position].level,
		.operand = source->vops[vop->a].imm,
	};
	enum cost cost = step.varies & TSR_ALONG_LANES ? COST_LOOKUP : COST_DIVIDE;

	step.varies |= varies_of(table);
	return widen(kernel, table->type, append(kernel, step, cost));
}

static uint16_t reduce(struct tsr_kernel *kernel, const struct tsr_isa_vop *vop, uint16_t value)
{
	struct tsr_step step = {
		.kind = TSR_STEP_REDUCE,
		.map = kernel->simd->arithmetic->of[vop->imm][vop->type],
		.across = (kernel->row == TSR_ALONG_LANES ? kernel->simd->reductions :
							    kernel->simd->columns)
				  ->of[vop->imm][vop->type],
		.from = { value, value, value },
		.size = tsr_elements[vop->type].size,
		.varies = TSR_ALONG_BOTH & ~kernel->row,
		.level = kernel->steps[value].level + 1,
	};

	kernel->num_reductions++;
	kernel->depth = tsr_most(kernel->depth, step.level);
	return append(kernel, step, COST_MEMORY);
}

static uint16_t compute(struct tsr_kernel *kernel, const struct tsr_isa_vop *vop,
			enum tsr_isa_type of, const uint16_t *from)
{
	const struct tsr_simd *simd = kernel->simd;
	tsr_map_fn *map = tsr_operation(simd, vop->code, of);
	enum cost cost =
		tsr_elements[of].is_float || vop->code == TSR_VOP_POW ? COST_LIBRARY : COST_SCALAR;

	if (map == simd->arithmetic->of[vop->code][of])
		cost = vop->code == TSR_VOP_DIV || vop->code >= TSR_VOP_SQRT ? COST_DIVIDE :
									       COST_PLAIN;
	else if (map != tsr_scalar_maps.of[vop->code][of])
		cost = map == simd->functions->of[vop->code][of] ? COST_FUNCTION : COST_WIDE;
	return append_map(kernel, map, vop->type, from, cost);
}

/* The step for operand @i of @vop, if that is @code and has no other use. */
static const struct tsr_step *lone_step(const struct tsr_kernel *kernel,
					const struct tsr_kernel_source *source,
					const struct tsr_isa_vop *vop, const uint16_t *from,
					unsigned int i, enum tsr_isa_vop_code code)
{
	const struct tsr_step *step = &kernel->steps[from[i]];

	return source->vops[tsr_vop_operand(vop, i)].code == code && step->lone ? step : NULL;
}

/* Whether @vop joins two shifts of one value, as a rotation does. Then changes @from to suit. */
static bool joins_shifts(const struct tsr_kernel *kernel, const struct tsr_kernel_source *source,
			 const struct tsr_isa_vop *vop, uint16_t *from)
{
	for (unsigned int i = 0; vop->type <= TSR_ISA_U32 && vop->code == TSR_VOP_OR && i < 2;
	     i++) {
		const struct tsr_step *left = lone_step(kernel, source, vop, from, i, TSR_VOP_SHL);
		const struct tsr_step *right =
			lone_step(kernel, source, vop, from, !i, TSR_VOP_SHR);

		if (left && right && left->from[0] == right->from[0]) {
			memcpy(from, (uint16_t[]){ left->from[0], left->from[1], right->from[1] },
			       sizeof(left->from));
			return true;
		}
	}
	return false;
}

static bool is_zero(const struct tsr_isa_vop *vop)
{
	return vop->code == TSR_VOP_CONSTANT && !vop->imm;
}

/* Whether @vop is x < 0 ? x + n : x, which counts an index from the end. Then changes @from. */
static bool wraps(const struct tsr_kernel_source *source, const uint16_t *values,
		  const struct tsr_isa_vop *vop, uint16_t *from)
{
	const struct tsr_isa_vop *test = &source->vops[vop->a], *sum;

	if (vop->code != TSR_VOP_SELECT || vop->type != TSR_ISA_S32)
		return false;
	sum = &source->vops[vop->b];
	if (test->code != TSR_VOP_LT || sum->code != TSR_VOP_ADD || test->a != vop->c ||
	    sum->a != vop->c || !is_zero(&source->vops[test->b]))
		return false;
	from[1] = values[sum->b];
	from[0] = from[2];
	return true;
}

/* Whether @vop is min(max(x, 0), n). Then changes @from to x and n. */
static bool clamps(const struct tsr_kernel_source *source, const uint16_t *values,
		   const struct tsr_isa_vop *vop, uint16_t *from)
{
	const struct tsr_isa_vop *floor = &source->vops[vop->a];

	if (vop->code != TSR_VOP_MIN || vop->type != TSR_ISA_S32 || floor->code != TSR_VOP_MAX ||
	    !is_zero(&source->vops[floor->b]))
		return false;
	from[0] = from[2] = values[floor->a];
	return true;
}

static void leave_bare(struct tsr_kernel *kernel, const struct tsr_kernel_source *source,
		       const struct tsr_isa_vop *vop, const uint16_t *from, unsigned int i)
{
	if (lone_step(kernel, source, vop, from, i, TSR_VOP_INPUT))
		kernel->steps[from[i]].bare = true;
}

static enum tsr_isa_type bits_type(enum tsr_isa_type small_float)
{
	return tsr_elements[small_float].size == 1 ? TSR_ISA_U8 : TSR_ISA_U16;
}

static uint16_t translate(struct tsr_kernel *kernel, const struct tsr_kernel_source *source,
			  const struct tsr_isa_vop *vop, const uint16_t *values)
{
	unsigned int arity = tsr_vop_arity(vop->code);
	enum tsr_isa_type of;
	uint16_t from[3];

	if (!arity)
		return vop->code == TSR_VOP_INPUT ? input(kernel, source, vop) :
						    constant(kernel, vop->type, vop->imm);
	for (unsigned int i = 0; i < 3; i++)
		from[i] = values[tsr_vop_operand(vop, i < arity ? i : 0)];
	of = source->vops[tsr_vop_operand(vop, arity - 1)].type;

	switch (vop->code) {
	case TSR_VOP_OUTPUT:
	case TSR_VOP_BITCAST:
		return from[0];
	case TSR_VOP_CONVERT:
		return change_type(kernel, of, vop->type, from[0]);
	case TSR_VOP_NARROW:
		return round_trip(kernel, of, vop->imm, from[0]);
	case TSR_VOP_TO_BITS:
		return widen(kernel, bits_type(vop->imm), narrow(kernel, vop->imm, from[0]));
	case TSR_VOP_FROM_BITS:
		return widen(kernel, vop->imm, narrow(kernel, bits_type(vop->imm), from[0]));
	case TSR_VOP_DEPOSIT:
		if (kernel->steps[from[0]].varies & TSR_ALONG_LANES &&
		    !kernel->steps[from[0]].may_repeat)
			leave_bare(kernel, source, vop, from, 0);
		leave_bare(kernel, source, vop, from, 1);
		return from[0];
	case TSR_VOP_LOOKUP:
		leave_bare(kernel, source, vop, from, 1);
		return look_up(kernel, source, vop, from[1]);
	case TSR_VOP_REDUCE:
		return reduce(kernel, vop, from[0]);
	default:
		if (joins_shifts(kernel, source, vop, from))
			return append_map(kernel, kernel->simd->shifts, vop->type, from,
					  COST_FUSED);
		if (wraps(source, values, vop, from))
			return append_map(kernel, kernel->simd->index_maps->wrap, vop->type, from,
					  COST_PLAIN);
		if (clamps(source, values, vop, from))
			return append_map(kernel, kernel->simd->index_maps->clamp, vop->type, from,
					  COST_PLAIN);
		return compute(kernel, vop, of, from);
	}
}

/* Every element counts, even where the values and their positions repeat. */
static void deposit(struct tsr_kernel *kernel, const struct tsr_isa_vop *vop, struct tsr_step store,
		    uint16_t position)
{
	bool single = kernel->steps[position].varies & TSR_ALONG_LANES;

	store.deposit = kernel->simd->deposits->of[TSR_TABLE_OPERATION(vop->imm)][vop->type];
	store.bits = vop->imm;
	store.from[1] = position;
	store.size = tsr_elements[vop->type].size;
	store.varies = TSR_ALONG_BOTH;
	append(kernel, store, single ? COST_STRIDED : COST_DIVIDE);
}

void tsr_kernel_translate(struct tsr_kernel *kernel, const struct tsr_kernel_source *source,
			  uint16_t *values)
{
	uint16_t results[TSR_ISA_MAX_OPERANDS] = { 0 }, givers[TSR_ISA_MAX_OPERANDS] = { 0 };

	/* Until an operation is translated, its entry counts its uses. */
	for (uint32_t i = source->num_vops; i--;) {
		const struct tsr_isa_vop *vop = &source->vops[i];

		values[i] |= vop->code == TSR_VOP_OUTPUT;
		for (unsigned int j = 0; values[i] && j < tsr_vop_arity(vop->code); j++)
			values[tsr_vop_operand(vop, j)]++;
	}
	for (uint32_t i = 0; i < source->num_vops; i++) {
		const struct tsr_isa_vop *vop = &source->vops[i];
		uint32_t made = kernel->num_steps;
		bool lone;

		if (!values[i])
			continue;
		lone = values[i] == 1;
		values[i] = translate(kernel, source, vop, values);
		if (values[i] >= made)
			kernel->steps[values[i]].lone = lone;
		if (vop->code != TSR_VOP_OUTPUT)
			continue;
		givers[vop->imm] = vop->a;
		results[vop->imm] = narrow(
			kernel, source->matrices[source->num_inputs + vop->imm].type, values[i]);
	}
	for (uint32_t i = 0; i < source->num_outputs; i++) {
		const struct tsr_isa_vop *giver = &source->vops[givers[i]];
		struct tsr_step step = {
			.kind = TSR_STEP_STORE,
			.from = { results[i], results[i], results[i] },
			.varies = kernel->steps[results[i]].varies,
			.level = kernel->steps[results[i]].level,
			.operand = source->num_inputs + i,
		};

		if (giver->code == TSR_VOP_DEPOSIT)
			deposit(kernel, giver, step, values[giver->b]);
		else
			transfer(kernel, source, step);
	}
}
