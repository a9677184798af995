// SPDX-License-Identifier: MIT
/*
 * The cheap path for a LOOP on single elements. The commonest operations are done on scalars, and
 * the others by the vector code, so that each gives the bits that it would in a larger loop.
 */
#include "engines/single.h"

#include "engines/scalar.h"
#include "engines/vop.h"

#define MAP_NS 10

union value {
	int32_t s32;
	uint32_t u32;
	int64_t s64;
	uint64_t u64;
	float f32;
	double f64;
};

/* X(code, the operands' type, its name, the result's, expression) */
#define FLOAT_FORMS(X, T, t)     \
	X(ADD, T, t, t, (a + b)) \
	X(SUB, T, t, t, (a - b)) \
	X(MUL, T, t, t, (a * b)) \
	X(DIV, T, t, t, (a / b)) \
	X(NEG, T, t, t, (-a))    \
	COMPARING_FORMS(X, T, t)
#define INTEGER_FORMS(X, T, t, u)                         \
	X(ADD, T, u, u, (a + b))                          \
	X(SUB, T, u, u, (a - b))                          \
	X(MUL, T, u, u, (a * b))                          \
	X(AND, T, u, u, (a & b))                          \
	X(OR, T, u, u, (a | b))                           \
	X(XOR, T, u, u, (a ^ b))                          \
	X(SHL, T, u, u, (b < 8 * sizeof(a) ? a << b : 0)) \
	X(SHR, T, u, u, (b < 8 * sizeof(a) ? a >> b : 0)) \
	X(MIN, T, t, t, (a < b ? a : b))                  \
	X(MAX, T, t, t, (a > b ? a : b))                  \
	COMPARING_FORMS(X, T, t)
#define COMPARING_FORMS(X, T, t)   \
	X(EQ, T, t, u32, (a == b)) \
	X(NE, T, t, u32, (a != b)) \
	X(LT, T, t, u32, (a < b))  \
	X(LE, T, t, u32, (a <= b))
#define FORMS(X)                        \
	FLOAT_FORMS(X, F32, f32)        \
	FLOAT_FORMS(X, F64, f64)        \
	INTEGER_FORMS(X, S32, s32, u32) \
	INTEGER_FORMS(X, U32, u32, u32) \
	INTEGER_FORMS(X, S64, s64, u64) \
	INTEGER_FORMS(X, U64, u64, u64)

/* Values are read with the width that they were written with, or the processor stalls. */
enum form {
	MAP,
	SELECT_32,
	SELECT_64,
#define NAME(code, T, t, result, expression) code##_##T,
	FORMS(NAME)
};

static const uint8_t forms[TSR_VOP_NUM_CODES][TSR_NUM_VECTOR_TYPES] = {
#define ENTRY(code, T, t, result, expression) [TSR_VOP_##code][TSR_ISA_##T] = code##_##T,
	FORMS(ENTRY)
};

/* Its operands number values. */
struct action {
	uint16_t form;
	uint16_t a;
	uint16_t b;
	uint16_t c; /* for a map, its number */
};

struct single_map {
	tsr_map_fn *map;
	tsr_move_fn *spread;
	bool wide; /* its result */
};

/* The values are the inputs, the constants, and then one for each action. */
struct single_plan {
	struct action *actions;
	struct single_map *maps;
	union value *constants;
	struct single_operand {
		uint16_t size;
		uint16_t value; /* of an output */
	} * operands;
	uint32_t num_inputs;
	uint32_t num_operands;
	uint32_t num_constants;
	uint32_t num_actions;
	uint32_t num_maps;
};

static void run_map(const struct single_map *map, union value *result, union value *a,
		    union value *b)
{
	_Alignas(64) union value chunks[3][TSR_CHUNK];
	struct tsr_grid out = { .at = (char *)chunks[0] };
	struct tsr_grid x = { .at = (char *)chunks[1] }, y = x;

	map->spread(&x, &(struct tsr_grid){ .at = (char *)a }, 1, 1);
	if (b != a) {
		y.at = (char *)chunks[2];
		map->spread(&y, &(struct tsr_grid){ .at = (char *)b }, 1, 1);
	}
	map->map(&out, &x, &y, &x, 1, 1);
	if (map->wide)
		result->u64 = chunks[0]->u64;
	else
		result->u32 = chunks[0]->u32;
}

static inline void act(const struct single_plan *plan, const struct action *action,
		       union value *values, union value *to)
{
	union value *x = &values[action->a], *y = &values[action->b];

	/* The forms that are most of any numerical loop are told from the rest first. */
	if (action->form == MUL_F32) {
		to->f32 = x->f32 * y->f32;
		return;
	}
	if (action->form == ADD_F32) {
		to->f32 = x->f32 + y->f32;
		return;
	}
	switch (action->form) {
#define CASE(code, T, t, result, expression)                    \
	case code##_##T: {                                      \
		__typeof__(to->t) a = x->t;                     \
		__typeof__(a) b __attribute__((unused)) = y->t; \
                                                                \
		to->result = expression;                        \
		break;                                          \
	}
		FORMS(CASE)
	case SELECT_32:
		to->u32 = values[x->u32 ? action->b : action->c].u32;
		break;
	case SELECT_64:
		to->u64 = values[x->u32 ? action->b : action->c].u64;
		break;
	default:
		run_map(&plan->maps[action->c], to, x, y);
	}
}

/* Stores come last, since an output may be an input. */
static void run_single(const void *data, const struct tsr_slice *slice)
{
	const struct single_plan plan = *(const struct single_plan *)data;
	char *const *operands = slice->operands;
	union value *values = (void *)slice->scratch, *to = values;

	for (uint32_t i = 0; i < plan.num_inputs; i++, to++) {
		if (plan.operands[i].size == 4)
			to->u32 = *(const uint32_t *)operands[i];
		else if (plan.operands[i].size == 8)
			to->u64 = *(const uint64_t *)operands[i];
		else
			to->u32 = *operands[i] != 0;
	}
	for (uint32_t i = 0; i < plan.num_constants; i++)
		(to++)->u64 = plan.constants[i].u64;
	for (uint32_t i = 0; i < plan.num_actions; i++)
		act(data, &plan.actions[i], values, to++);
	for (uint32_t i = plan.num_inputs; i < plan.num_operands; i++) {
		const union value *value = &values[plan.operands[i].value];

		if (plan.operands[i].size == 4)
			*(uint32_t *)operands[i] = value->u32;
		else if (plan.operands[i].size == 8)
			*(uint64_t *)operands[i] = value->u64;
		else
			*(uint8_t *)operands[i] = value->u32 != 0;
	}
}

static uint16_t append(struct single_plan *plan, enum form form, uint16_t a, uint16_t b, uint16_t c)
{
	plan->actions[plan->num_actions] = (struct action){ form, a, b, c };
	return plan->num_inputs + plan->num_constants + plan->num_actions++;
}

static uint16_t translate(struct single_plan *plan, const struct tsr_simd *simd,
			  const struct tsr_task *task, const struct tsr_isa_vop *vop,
			  const uint16_t *places)
{
	unsigned int arity = tsr_vop_arity(vop->code);
	bool wide = tsr_elements[vop->type].size == 8;
	enum tsr_isa_type of;
	tsr_map_fn *map;
	uint16_t a, b;

	if (vop->code == TSR_VOP_INPUT)
		return vop->imm;
	of = task->kernel[vop->a].type;
	a = places[vop->a];
	b = arity > 1 ? places[vop->b] : a;
	if (vop->code == TSR_VOP_OUTPUT || vop->code == TSR_VOP_BITCAST)
		return a;
	if (vop->code == TSR_VOP_SELECT)
		return append(plan, wide ? SELECT_64 : SELECT_32, a, b, places[vop->c]);
	if (vop->code == TSR_VOP_NARROW)
		return append(plan, forms[TSR_VOP_NE][of], a, plan->num_inputs, 0);
	if (forms[vop->code][of])
		return append(plan, forms[vop->code][of], a, b, 0);
	map = vop->code == TSR_VOP_CONVERT ? tsr_converter(simd, of, vop->type) :
					     tsr_operation(simd, vop->code, of);
	if (!map)
		return a;
	plan->maps[plan->num_maps] =
		(struct single_map){ map, simd->moves->to_chunk[tsr_elements[of].shift], wide };
	return append(plan, MAP, a, b, plan->num_maps++);
}

/* The first constant is zero. */
static void compile(struct single_plan *plan, const struct tsr_simd *simd,
		    const struct tsr_task *task)
{
	const struct tsr_isa_instr *instr = task->instr;
	uint16_t places[TSR_ISA_MAX_KERNEL_OPS];
	union value *constant = plan->constants + 1;

	for (uint32_t i = 0; i < instr->num_vops; i++) {
		const struct tsr_isa_vop *vop = &task->kernel[i];

		if (vop->code != TSR_VOP_CONSTANT) {
			places[i] = translate(plan, simd, task, vop, places);
			continue;
		}
		if (tsr_elements[vop->type].size == 8)
			constant->u64 = vop->imm;
		else
			constant->u32 = vop->imm;
		places[i] = plan->num_inputs + (constant++ - plan->constants);
	}
	for (uint32_t i = 0; i < plan->num_operands; i++)
		plan->operands[i].size = tsr_elements[task->operands[i].type].size;
	for (uint32_t i = 0; i < instr->num_vops; i++) {
		if (task->kernel[i].code == TSR_VOP_OUTPUT)
			plan->operands[plan->num_inputs + task->kernel[i].imm].value = places[i];
	}
}

static bool is_single(const struct tsr_task *task)
{
	const struct tsr_isa_instr *instr = task->instr;
	bool single = true;

	for (int i = 0; single && i < task->operands->rank; i++)
		single = tsr_task_dims(task, task->operands)[i].size == 1;
	for (int i = 0; single && i < instr->num_inputs + instr->num_outputs; i++)
		single = task->operands[i].binding != TSR_ISA_IOTA &&
			 task->operands[i].type <= TSR_ISA_PRED;
	for (uint32_t i = 0; single && i < instr->num_vops; i++) {
		const struct tsr_isa_vop *vop = &task->kernel[i];

		single = vop->code != TSR_VOP_TO_BITS && vop->code != TSR_VOP_FROM_BITS &&
			 vop->code < TSR_VOP_REDUCE &&
			 (vop->code != TSR_VOP_NARROW || vop->imm == TSR_ISA_PRED);
	}
	return single;
}

enum tsr_verdict tsr_engine_single(const struct tsr_engines *engines, struct tsr_task *task,
				   struct tsr_job *job)
{
	size_t count = task->instr->num_vops, constants = 1, maps = 0;
	size_t operands = (size_t)task->instr->num_inputs + task->instr->num_outputs;
	struct single_plan *plan;

	if (!is_single(task))
		return TSR_DECLINED;
	for (size_t i = 0; i < count; i++) {
		const struct tsr_isa_vop *vop = &task->kernel[i];

		constants += vop->code == TSR_VOP_CONSTANT;
		maps += vop->code >= TSR_VOP_CONVERT &&
			!forms[vop->code][task->kernel[vop->a].type];
	}
	plan = tsr_fw_arena_alloc(task->arena, sizeof(*plan) + constants * sizeof(union value) +
						       maps * sizeof(struct single_map) +
						       count * sizeof(struct action) +
						       operands * sizeof(struct single_operand));
	if (!plan)
		return TSR_PLAN_NO_MEMORY;
	plan->constants = (void *)(plan + 1);
	plan->maps = (void *)(plan->constants + constants);
	plan->actions = (void *)(plan->maps + maps);
	plan->operands = (void *)(plan->actions + count);
	plan->num_inputs = task->instr->num_inputs;
	plan->num_operands = operands;
	plan->num_constants = constants;
	compile(plan, engines->data, task);
	job->run = run_single;
	job->plan = plan;
	return tsr_job_size(job, 1, 1,
			    plan->num_actions + plan->num_operands +
				    MAP_NS * (int64_t)plan->num_maps);
}
