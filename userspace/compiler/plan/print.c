// SPDX-License-Identifier: MIT
/* A plan as text, a step to a line. */
#include "compiler/plan/print.h"

#include <inttypes.h>

const char *const tsr_step_names[TSR_STEP_COUNT] = {
	[TSR_ISA_JUMP] = "jump",	 [TSR_ISA_BRANCH] = "branch",
	[TSR_ISA_RECEIVE] = "receive",	 [TSR_ISA_SEND] = "send",
	[TSR_ISA_AWAIT] = "await",	 [TSR_ISA_COPY] = "copy",
	[TSR_ISA_LOOP] = "loop",	 [TSR_ISA_REDUCE] = "reduce",
	[TSR_ISA_SCAN] = "scan",	 [TSR_ISA_MATMUL] = "matmul",
	[TSR_ISA_GATHER] = "gather",	 [TSR_ISA_SCATTER] = "scatter",
	[TSR_ISA_SORT] = "sort",	 [TSR_ISA_FFT] = "fft",
	[TSR_STEP_MOVE] = "move",	 [TSR_STEP_KEEP] = "keep",
	[TSR_STEP_LABEL] = "label",	 [TSR_ISA_COMPOSITE] = "composite",
	[TSR_ISA_EXCHANGE] = "exchange", [TSR_ISA_FACTOR] = "factor",
};

const char *const tsr_vop_names[TSR_VOP_NUM_CODES] = {
	[TSR_VOP_INPUT] = "input",
	[TSR_VOP_OUTPUT] = "output",
	[TSR_VOP_CONSTANT] = "constant",
	[TSR_VOP_CONVERT] = "convert",
	[TSR_VOP_BITCAST] = "bitcast",
	[TSR_VOP_NARROW] = "narrow",
	[TSR_VOP_TO_BITS] = "to_bits",
	[TSR_VOP_FROM_BITS] = "from_bits",
	[TSR_VOP_SELECT] = "select",
	[TSR_VOP_EQ] = "eq",
	[TSR_VOP_NE] = "ne",
	[TSR_VOP_LT] = "lt",
	[TSR_VOP_LE] = "le",
	[TSR_VOP_ADD] = "add",
	[TSR_VOP_SUB] = "sub",
	[TSR_VOP_MUL] = "mul",
	[TSR_VOP_DIV] = "div",
	[TSR_VOP_REM] = "rem",
	[TSR_VOP_MIN] = "min",
	[TSR_VOP_MAX] = "max",
	[TSR_VOP_POW] = "pow",
	[TSR_VOP_NEG] = "neg",
	[TSR_VOP_ABS] = "abs",
	[TSR_VOP_SIGN] = "sign",
	[TSR_VOP_AND] = "and",
	[TSR_VOP_OR] = "or",
	[TSR_VOP_XOR] = "xor",
	[TSR_VOP_SHL] = "shl",
	[TSR_VOP_SHR] = "shr",
	[TSR_VOP_SAR] = "sar",
	[TSR_VOP_CLZ] = "clz",
	[TSR_VOP_POPCOUNT] = "popcount",
	[TSR_VOP_FLOOR] = "floor",
	[TSR_VOP_CEIL] = "ceil",
	[TSR_VOP_ROUND_EVEN] = "round_even",
	[TSR_VOP_ROUND_AWAY] = "round_away",
	[TSR_VOP_SQRT] = "sqrt",
	[TSR_VOP_RSQRT] = "rsqrt",
	[TSR_VOP_CBRT] = "cbrt",
	[TSR_VOP_EXP] = "exp",
	[TSR_VOP_EXPM1] = "expm1",
	[TSR_VOP_LOG] = "log",
	[TSR_VOP_LOG1P] = "log1p",
	[TSR_VOP_LOGISTIC] = "logistic",
	[TSR_VOP_TANH] = "tanh",
	[TSR_VOP_ERF] = "erf",
	[TSR_VOP_SIN] = "sin",
	[TSR_VOP_COS] = "cos",
	[TSR_VOP_TAN] = "tan",
	[TSR_VOP_ATAN2] = "atan2",
	[TSR_VOP_REDUCE] = "reduce",
	[TSR_VOP_LOOKUP] = "lookup",
	[TSR_VOP_DEPOSIT] = "deposit",
};

void tsr_print_dims(FILE *out, enum tsr_isa_type type, int rank, const struct tsr_isa_dim *dims)
{
	fprintf(out, "%s[", tsr_isa_type_table[type].name);
	for (int d = 0; d < rank; d++)
		fprintf(out, "%s%" PRId64 ":%" PRId64, d ? "," : "", dims[d].size, dims[d].stride);
	fputc(']', out);
}

static void print_view(FILE *out, const struct tsr_view *view)
{
	static const char *const kinds[] = {
		[TSR_ARRAY_SCRATCH] = "t",  [TSR_ARRAY_ARGUMENT] = "arg",
		[TSR_ARRAY_RESULT] = "out", [TSR_ARRAY_CONSTANT] = "const",
		[TSR_ARRAY_IOTA] = "iota",
	};
	const struct tsr_array *array = tsr_array_home(view->array);

	fprintf(out, " %s%" PRIu32, kinds[array->kind], array->id);
	if (view->offset)
		fprintf(out, "+%" PRId64, view->offset);
	tsr_for_each_index(index, view)
		fprintf(out, "+%" PRId64 "*%s%" PRIu32, index->stride,
			kinds[tsr_array_home(index->view.array)->kind],
			tsr_array_home(index->view.array)->id);
	if (view->reach)
		fprintf(out, "+0..%" PRId64, view->reach);
	fputc(':', out);
	tsr_print_dims(out, view->type, view->rank, view->dims);
}

void tsr_plan_print(struct tsr_plan *plan, FILE *out)
{
	tsr_plan_number(plan);
	tsr_for_each_step(step, plan) {
		fprintf(out, "%" PRIu32 ": %s", step->position, tsr_step_names[step->op]);
		for (int i = 0; i < tsr_step_operand_count(step); i++) {
			if (i == step->input_count)
				fputs(" ->", out);
			print_view(out, &tsr_step_operand(step, i)->view);
		}
		if (step->target)
			fprintf(out, " to %" PRIu32, step->target->position);
		fprintf(out, " // %" PRIu32 ":%" PRIu32 "\n", step->location.line,
			step->location.column);
	}
	if (plan->scratch_size)
		fprintf(out, "// %" PRIu64 " bytes of scratch memory\n", plan->scratch_size);
}
