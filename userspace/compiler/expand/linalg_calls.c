// SPDX-License-Identifier: MIT
/* The custom calls that are factorisations or solves, in the forms that the device takes. */
#include "compiler/expand/expand.h"
#include "compiler/expand/factoring.h"

#define MAX_VALUES TSR_ISA_MAX_FACTOR_OPERANDS

/*
 * A letter for each operand and then each result of the instruction: a matrix, one that the
 * instruction has transposed, a vector that it has as a row, or one that it has as a column.
 */
static const struct call {
	const char *target;
	enum tsr_isa_factoring kind;
	const char *forms;
	uint8_t results[3]; /* of the call, in the order of the instruction's */
} calls[] = {
	{ "Eigh", TSR_ISA_EIGH, "mrt", { 1, 0 } },
	{ "LuDecomposition", TSR_ISA_LU, "mmrr", { 0, 1, 2 } },
	{ "ProductOfElementaryHouseholderReflectors", TSR_ISA_REFLECT, "mrm", { 0 } },
	{ "Qr", TSR_ISA_QR, "mmr", { 0, 1 } },
	{ "tessera.lu_pivots_to_permutation", TSR_ISA_PERMUTE, "rr", { 0 } },
	{ "tessera.svd", TSR_ISA_SVD, "mrtm", { 0, 1, 2 } },
	{ "tessera.tridiagonal_solve", TSR_ISA_TRIDIAGONAL, "cccmm", { 0 } },
};

static const int64_t transposed[] = { 0, 2, 1 }, batch_last[] = { 2, 1, 0 };

static _Noreturn void refuse(struct tsr_builder *b, const struct tsr_op *op, enum tsr_code code,
			     const char *why)
{
	tsr_raise_at(b->module, &op->location, code, "the custom call @%s %s",
		     tsr_attr_string(op, TSR_ATTR_CALL_TARGET_NAME), why);
}

/* [batch, rows, columns], before any transposition. */
static struct tsr_dims as_matrices(struct tsr_builder *b, const struct tsr_op *op,
				   const struct tsr_ir_type *type, char form)
{
	int own = strchr("mt", form) ? 2 : 1;
	struct tsr_dims dims = { 3, { 1, 1, 1 } };

	if (type->kind != TSR_IR_TENSOR || type->rank < own)
		refuse(b, op, TSR_INVALID, "lacks a matrix or a vector where it needs one");
	if (!type->count)
		refuse(b, op, TSR_UNSUPPORTED,
		       "takes no empty tensor; export the program for the platform tessera");
	dims.at[form == 'c' ? 1 : 2] = type->dims[type->rank - 1];
	if (own == 2)
		dims.at[1] = type->dims[type->rank - 2];
	dims.at[0] = type->count / dims.at[1] / dims.at[2];
	return dims;
}

/* Its configuration begins with 1 for the lower triangle, or 0 for the upper. */
static bool reads_upper_triangle(const struct tsr_op *op)
{
	const struct tsr_attr *config = tsr_attr_find(op, TSR_ATTR_BACKEND_CONFIG);

	return config && *config->string == '0';
}

/* Gives each right side its own diagonals. Returns whether the batch should fill vectors instead. */
static bool spread_diagonals(struct tsr_builder *b, const struct tsr_op *op, struct tsr_value **in)
{
	const struct tsr_ir_type *sides = in[3]->type;
	bool turn = sides->dims[0] > sides->dims[2];

	for (int i = 0; i < 3; i++) {
		if (in[i]->type->dims[0] != sides->dims[0] ||
		    in[i]->type->dims[1] != sides->dims[1])
			refuse(b, op, TSR_INVALID, "needs diagonals as long as the right side");
		in[i] = tsr_make_broadcast(b, in[i], sides, tsr_first_dims(3));
	}
	for (int i = 0; turn && i < 4; i++)
		in[i] = tsr_make_transpose(b, in[i], batch_last);
	return turn;
}

static enum tsr_type working_type(const struct tsr_ir_type *type)
{
	return tsr_element_class(type->element) == TSR_TRAIT_REAL ?
		       tsr_at_least_f32(type->element) :
		       type->element;
}

static void expand(struct tsr_builder *b, struct tsr_op *op, const struct call *call)
{
	const struct tsr_isa_factor_form *form = tsr_isa_factor_form(call->kind);
	const char *forms = call->forms + form->inputs;
	struct tsr_value **in = TSR_SCRATCH(b->module, struct tsr_value *, form->inputs);
	struct tsr_value *made[MAX_VALUES], *out[MAX_VALUES];
	const struct tsr_ir_type *types[MAX_VALUES];
	bool turn;

	if (op->operand_count != form->inputs || op->result_count != form->outputs)
		refuse(b, op, TSR_INVALID, "has the wrong number of operands or results");
	for (int i = 0; i < form->inputs; i++) {
		struct tsr_value *x = op->operands[i];
		struct tsr_dims dims = as_matrices(b, op, x->type, call->forms[i]);

		in[i] = tsr_make_reshape(b, tsr_make_convert(b, x, working_type(x->type)), 3,
					 dims.at);
	}
	if (call->kind == TSR_ISA_EIGH && reads_upper_triangle(op)) {
		in[0] = tsr_make_transpose(b, in[0], transposed);
		in[0] = tsr_is_complex(in[0]->type) ? tsr_make_unary(b, TSR_OP_CONJ, in[0]) : in[0];
	}
	turn = call->kind == TSR_ISA_TRIDIAGONAL && spread_diagonals(b, op, in);

	for (int i = 0; i < form->outputs; i++) {
		const struct tsr_ir_type *type = op->results[call->results[i]].type;
		struct tsr_dims dims = as_matrices(b, op, type, forms[i]);

		if (turn)
			dims = (struct tsr_dims){ 3, { dims.at[2], dims.at[1], dims.at[0] } };
		types[i] = tsr_make_type(b, working_type(type), &dims);
	}
	tsr_make_factoring(b, call->kind, in, types, made);
	for (int i = 0; i < form->outputs; i++) {
		const struct tsr_ir_type *type = op->results[call->results[i]].type;
		struct tsr_value *x = made[i];

		if (turn || forms[i] == 't')
			x = tsr_make_transpose(b, x, turn ? batch_last : transposed);
		x = tsr_make_reshape(b, x, type->rank, type->dims);
		out[call->results[i]] = tsr_make_convert(b, x, type->element);
	}
	tsr_become_all(op, out);
}

bool tsr_expand_linalg_call(struct tsr_builder *b, struct tsr_op *op)
{
	for (size_t i = 0; i < sizeof(calls) / sizeof(*calls); i++) {
		if (!strcmp(tsr_attr_string(op, TSR_ATTR_CALL_TARGET_NAME), calls[i].target)) {
			expand(b, op, &calls[i]);
			return true;
		}
	}
	return false;
}
