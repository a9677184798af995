// SPDX-License-Identifier: MIT
/* The verifier: a kernel uses only earlier values, of the right types, and gives each output. */
#include "core/verify.h"

#include "engines/types.h"
#include "engines/vop.h"

static bool is_small_float(uint64_t type)
{
	return type >= TSR_NUM_VECTOR_TYPES && type < TSR_ISA_NUM_TYPES &&
	       tsr_elements[type].is_float;
}

static bool can_narrow(const struct tsr_isa_vop *vop, uint8_t from)
{
	if (vop->imm >= TSR_ISA_NUM_TYPES || vop->type != tsr_elements[vop->imm].wide)
		return false;
	return vop->imm == TSR_ISA_PRED || tsr_elements[vop->imm].is_float ||
	       !tsr_elements[from].is_float;
}

static bool can_reduce(uint64_t code, uint8_t type)
{
	switch (code) {
	case TSR_VOP_ADD:
	case TSR_VOP_MUL:
	case TSR_VOP_MIN:
	case TSR_VOP_MAX:
		return true;
	case TSR_VOP_AND ... TSR_VOP_XOR:
		return !tsr_elements[type].is_float;
	default:
		return false;
	}
}

/* @of has the types of its operands; one that it lacks repeats the one before. */
static bool is_well_typed(const struct tsr_isa_vop *vop, const uint8_t *of,
			  const struct tsr_fw_signature *signature)
{
	uint8_t type = vop->type;
	bool same = of[0] == type && of[1] == type;

	switch (vop->code) {
	case TSR_VOP_INPUT:
		return vop->imm < signature->num_inputs && type == signature->inputs[vop->imm];
	case TSR_VOP_OUTPUT:
		return same && type == signature->outputs[vop->imm];
	case TSR_VOP_CONSTANT:
	case TSR_VOP_CONVERT:
		return true;
	case TSR_VOP_BITCAST:
		return tsr_elements[of[0]].size == tsr_elements[type].size;
	case TSR_VOP_NARROW:
		return can_narrow(vop, of[0]);
	case TSR_VOP_TO_BITS:
		return type == TSR_ISA_U32 && of[0] == TSR_ISA_F32 && is_small_float(vop->imm);
	case TSR_VOP_FROM_BITS:
		return type == TSR_ISA_F32 && of[0] == TSR_ISA_U32 && is_small_float(vop->imm);
	case TSR_VOP_SELECT:
		return of[0] == TSR_ISA_U32 && of[1] == type && of[2] == type;
	case TSR_VOP_EQ ... TSR_VOP_LE:
		return type == TSR_ISA_U32 && of[0] == of[1];
	case TSR_VOP_ADD ... TSR_VOP_SIGN:
		return same;
	case TSR_VOP_AND ... TSR_VOP_POPCOUNT:
		return same && !tsr_elements[type].is_float;
	case TSR_VOP_LOOKUP:
		return of[0] == type && of[1] == TSR_ISA_S32;
	case TSR_VOP_REDUCE:
		return same && can_reduce(vop->imm, type);
	case TSR_VOP_DEPOSIT:
		return of[0] == type && of[1] == TSR_ISA_S32 &&
		       can_reduce(TSR_TABLE_OPERATION(vop->imm), type);
	default:
		return same && tsr_elements[type].is_float;
	}
}

/* A table has passed where it is, so it is inside everywhere if it is at the furthest position. */
static int verify_table(const struct tsr_isa_tables *code, struct tsr_isa_view table, uint64_t imm)
{
	if (!TSR_TABLE_STRIDE(imm) || TSR_TABLE_REACH(imm) > INT32_MAX)
		return TSR_ISA_FLAW_KERNEL;
	if (table.binding == TSR_ISA_IOTA)
		return TSR_ISA_FLAW_VIEW;
	table.offset += TSR_TABLE_REACH(imm);
	return tsr_fw_verify_view(code, &table);
}

/* For an operation that is well typed. */
static int verify_access(const struct tsr_isa_tables *code, const struct tsr_isa_instr *instr,
			 const struct tsr_isa_vop *vop)
{
	const struct tsr_isa_view *views = code->views + instr->first_view;
	const struct tsr_isa_vop *vops = code->vops + instr->first_vop;

	if (vop->code == TSR_VOP_LOOKUP)
		return vops[vop->a].code == TSR_VOP_INPUT ?
			       verify_table(code, views[vops[vop->a].imm], vop->imm) :
			       TSR_ISA_FLAW_KERNEL;
	if (vop->code != TSR_VOP_OUTPUT || vops[vop->a].code != TSR_VOP_DEPOSIT)
		return 0;
	views += instr->num_inputs + vop->imm;
	if (views->type != vop->type)
		return TSR_ISA_FLAW_TYPE;
	return verify_table(code, *views, vops[vop->a].imm);
}

/* A deposit is no value: only an output takes it, and nothing takes that output. */
static bool may_use(const struct tsr_isa_vop *vops, const struct tsr_isa_vop *user,
		    const struct tsr_isa_vop *operand)
{
	if (operand->code == TSR_VOP_OUTPUT)
		return vops[operand->a].code != TSR_VOP_DEPOSIT;
	return operand->code != TSR_VOP_DEPOSIT || user->code == TSR_VOP_OUTPUT;
}

int tsr_fw_verify_kernel(const struct tsr_isa_tables *code, const struct tsr_isa_instr *instr,
			 const struct tsr_fw_signature *signature)
{
	const struct tsr_isa_vop *vops = code->vops + instr->first_vop;
	uint8_t depths[TSR_ISA_MAX_KERNEL_OPS];
	bool given[TSR_ISA_MAX_OPERANDS] = { false };
	bool has_row = instr->ranks[0], deposits = false;
	unsigned int outputs = 0;

	if (instr->num_vops > TSR_ISA_MAX_KERNEL_OPS)
		return TSR_ISA_FLAW_TOO_LARGE;
	for (uint32_t i = 0; i < instr->num_vops; i++) {
		const struct tsr_isa_vop *vop = &vops[i];
		uint8_t of[3] = { 0 }, depth = 0;
		int flaw;

		if (vop->code >= TSR_VOP_NUM_CODES || vop->type >= TSR_NUM_VECTOR_TYPES ||
		    (vop->code >= TSR_VOP_REDUCE && instr->op != TSR_ISA_LOOP))
			return TSR_ISA_FLAW_KERNEL;
		for (unsigned int j = 0; j < tsr_vop_arity(vop->code); j++) {
			unsigned int operand = tsr_vop_operand(vop, j);

			if (operand >= i || !may_use(vops, vop, &vops[operand]))
				return TSR_ISA_FLAW_KERNEL;
			for (unsigned int rest = j; rest < sizeof(of); rest++)
				of[rest] = vops[operand].type;
			if (depths[operand] > depth)
				depth = depths[operand];
		}
		if (vop->code == TSR_VOP_OUTPUT) {
			if (vop->imm >= signature->num_outputs || given[vop->imm])
				return TSR_ISA_FLAW_KERNEL;
			given[vop->imm] = true;
			outputs++;
		}
		if (!is_well_typed(vop, of, signature))
			return TSR_ISA_FLAW_TYPE;
		flaw = verify_access(code, instr, vop);
		if (flaw)
			return flaw;
		has_row |= vop->code == TSR_VOP_REDUCE;
		deposits |= vop->code == TSR_VOP_DEPOSIT;
		depths[i] = depth + (vop->code == TSR_VOP_REDUCE);
		if (depths[i] > TSR_ISA_MAX_REDUCE_DEPTH)
			return TSR_ISA_FLAW_TOO_LARGE;
	}
	return outputs == signature->num_outputs && !(deposits && has_row) ? 0 :
									     TSR_ISA_FLAW_KERNEL;
}
