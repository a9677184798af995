// SPDX-License-Identifier: MIT
/* The cheap path for a LOOP on a few integer scalars, such as the counter and test of a loop. */
#include "engines/counter.h"

#include "engines/types.h"

#define MAX_VOPS 64

struct counter_plan {
	const struct tsr_isa_vop *vops;
	const struct tsr_isa_view *views;
	uint32_t num_vops;
	uint32_t num_inputs;
};

/* Values are held extended to 64 bits, as their types say. */
static inline uint64_t extend(uint64_t value, enum tsr_isa_type type)
{
	if (type == TSR_ISA_S32)
		return (int32_t)value;
	return type == TSR_ISA_U32 ? (uint32_t)value : value;
}

static inline bool is_less(uint64_t a, uint64_t b, enum tsr_isa_type type)
{
	return type == TSR_ISA_U64 ? a < b : (int64_t)a < (int64_t)b;
}

static inline uint64_t load(const char *at, enum tsr_isa_type type)
{
	if (type == TSR_ISA_PRED)
		return *at != 0;
	return type <= TSR_ISA_U32 ? *(const uint32_t *)at : *(const uint64_t *)at;
}

static inline void store(char *at, enum tsr_isa_type type, uint64_t value)
{
	if (type == TSR_ISA_PRED)
		*(uint8_t *)at = value != 0;
	else if (type <= TSR_ISA_U32)
		*(uint32_t *)at = value;
	else
		*(uint64_t *)at = value;
}

static inline uint64_t binary(enum tsr_isa_vop_code code, enum tsr_isa_type type, uint64_t a,
			      uint64_t b)
{
	switch (code) {
	case TSR_VOP_EQ:
		return a == b;
	case TSR_VOP_NE:
		return a != b;
	case TSR_VOP_LT:
		return is_less(a, b, type);
	case TSR_VOP_LE:
		return !is_less(b, a, type);
	case TSR_VOP_ADD:
		return a + b;
	case TSR_VOP_SUB:
		return a - b;
	case TSR_VOP_MUL:
		return a * b;
	case TSR_VOP_MIN:
		return is_less(a, b, type) ? a : b;
	case TSR_VOP_MAX:
		return is_less(a, b, type) ? b : a;
	case TSR_VOP_AND:
		return a & b;
	case TSR_VOP_OR:
		return a | b;
	default:
		return a ^ b;
	}
}

static void run_counter(const void *data, const struct tsr_slice *slice)
{
	const struct counter_plan *plan = data;
	uint64_t *values = (uint64_t *)slice->scratch;

	for (uint32_t i = 0; i < plan->num_vops; i++) {
		const struct tsr_isa_vop *vop = &plan->vops[i];
		uint64_t value;

		if (vop->code == TSR_VOP_INPUT)
			value = load(slice->operands[vop->imm], plan->views[vop->imm].type);
		else if (vop->code == TSR_VOP_CONSTANT)
			value = vop->imm;
		else if (vop->code == TSR_VOP_SELECT)
			value = values[values[vop->a] ? vop->b : vop->c];
		else if (vop->code < TSR_VOP_SELECT)
			value = values[vop->a];
		else
			value = binary(vop->code, plan->vops[vop->a].type, values[vop->a],
				       values[vop->b]);
		values[i] = extend(value, vop->type);
	}
	/* Only now, since an output may be an input. */
	for (uint32_t i = 0; i < plan->num_vops; i++) {
		uint64_t operand = plan->num_inputs + plan->vops[i].imm;

		if (plan->vops[i].code == TSR_VOP_OUTPUT)
			store(slice->operands[operand], plan->views[operand].type, values[i]);
	}
}

static bool is_simple(const struct tsr_isa_vop *vop)
{
	switch (vop->code) {
	case TSR_VOP_INPUT ... TSR_VOP_BITCAST:
	case TSR_VOP_SELECT ... TSR_VOP_MUL:
	case TSR_VOP_MIN ... TSR_VOP_MAX:
	case TSR_VOP_AND ... TSR_VOP_XOR:
		return !tsr_elements[vop->type].is_float;
	default:
		return false;
	}
}

static bool is_counter(const struct tsr_task *task)
{
	const struct tsr_isa_instr *instr = task->instr;
	bool simple = instr->num_vops <= MAX_VOPS;

	for (int i = 0; simple && i < task->operands->rank; i++)
		simple = tsr_task_dims(task, task->operands)[i].size == 1;
	for (int i = 0; simple && i < instr->num_inputs + instr->num_outputs; i++)
		simple = task->operands[i].binding != TSR_ISA_IOTA &&
			 task->operands[i].type <= TSR_ISA_PRED;
	for (uint32_t i = 0; simple && i < instr->num_vops; i++)
		simple = is_simple(&task->kernel[i]);
	return simple;
}

enum tsr_verdict tsr_engine_counter(const struct tsr_engines *engines, struct tsr_task *task,
				    struct tsr_job *job)
{
	struct counter_plan *plan;

	if (!is_counter(task))
		return TSR_DECLINED;
	plan = tsr_fw_arena_alloc(task->arena, sizeof(*plan));
	if (!plan)
		return TSR_PLAN_NO_MEMORY;
	*plan = (struct counter_plan){ task->kernel, task->operands, task->instr->num_vops,
				       task->instr->num_inputs };
	job->run = run_counter;
	job->plan = plan;
	return tsr_job_size(job, 1, 1, plan->num_vops);
}
