// SPDX-License-Identifier: MIT
/*
 * Cholesky and triangular solve. A matrix that is too large for the device's instruction is halved
 * until its blocks fit.
 * Matrices are [batch, rows, columns] and lower triangular; the other triangle is never used.
 */
#include "compiler/expand/expand.h"
#include "compiler/expand/factoring.h"

enum {
	BATCH,
	ROWS,
	COLUMNS
};

#define MAX_BLOCKS 64 /* along a side, which bounds the size of the code */

static int64_t side(const struct tsr_value *matrix)
{
	return matrix->type->dims[ROWS];
}

static bool suits_device(const struct tsr_value *matrix)
{
	return side(matrix) <= TSR_ISA_MAX_SIDE;
}

/* The result has the type of the last operand. */
static struct tsr_value *on_device(struct tsr_builder *b, enum tsr_isa_factoring kind, int count,
				   struct tsr_value *const *operands)
{
	struct tsr_value *x;

	tsr_make_factoring(b, kind, operands, &operands[count - 1]->type, &x);
	return x;
}

static struct tsr_value *transposed(struct tsr_builder *b, struct tsr_value *x)
{
	return tsr_make_transpose(b, x, (const int64_t[]){ BATCH, COLUMNS, ROWS });
}

static struct tsr_value *conjugate(struct tsr_builder *b, struct tsr_value *x)
{
	return tsr_is_complex(x->type) ? tsr_make_unary(b, TSR_OP_CONJ, x) : x;
}

static struct tsr_value *real_part(struct tsr_builder *b, struct tsr_value *x)
{
	return tsr_make_convert(b, x, tsr_types[x->type->element].real);
}

/* Block (@row, @column) of the four into which @half cuts @x. */
static struct tsr_value *quarter(struct tsr_builder *b, struct tsr_value *x, int64_t half, bool row,
				 bool column)
{
	x = tsr_make_range(b, x, ROWS, row ? half : 0, row ? side(x) : half);
	return tsr_make_range(b, x, COLUMNS, column ? half : 0,
			      column ? x->type->dims[COLUMNS] : half);
}

static struct tsr_value *spread(struct tsr_builder *b, struct tsr_value *x,
				const struct tsr_value *like)
{
	return tsr_make_broadcast(b, x, like->type, tsr_first_dims(x->type->rank));
}

struct system {
	struct tsr_value *a, *rhs;
	bool unit_diagonal;
};

/* The x of a x = rhs. */
static struct tsr_value *solve(struct tsr_builder *b, struct system s)
{
	int64_t size = side(s.a), half = size / 2;
	struct system upper = s, lower = s;
	struct tsr_value *x[2], *taken;

	if (suits_device(s.a))
		return on_device(b, s.unit_diagonal ? TSR_ISA_UNIT_SOLVE : TSR_ISA_SOLVE, 2,
				 (struct tsr_value *[]){ s.a, s.rhs });
	upper.a = quarter(b, s.a, half, 0, 0);
	upper.rhs = tsr_make_range(b, s.rhs, ROWS, 0, half);
	x[0] = solve(b, upper);
	taken = tsr_make_dot(b, 1, quarter(b, s.a, half, 1, 0), COLUMNS, x[0], ROWS);
	lower.a = quarter(b, s.a, half, 1, 1);
	lower.rhs =
		tsr_make_binary(b, TSR_OP_SUB, tsr_make_range(b, s.rhs, ROWS, half, size), taken);
	x[1] = solve(b, lower);
	return tsr_make_concatenate(b, ROWS, 2, x);
}

static struct tsr_value *factor(struct tsr_builder *b, struct tsr_value *a)
{
	int64_t size = side(a), half = size / 2;
	struct tsr_value *top[2], *bottom[2], *rows[2], *adjoint, *rest;

	if (suits_device(a))
		return on_device(b, TSR_ISA_CHOLESKY, 1, &a);
	top[0] = factor(b, quarter(b, a, half, 0, 0));
	adjoint = conjugate(b, transposed(b, quarter(b, a, half, 1, 0)));
	adjoint = solve(b, (struct system){ top[0], adjoint, false });
	top[1] = tsr_make_bits(b, adjoint->type, 0);
	bottom[0] = conjugate(b, transposed(b, adjoint));
	rest = tsr_make_dot(b, 1, bottom[0], COLUMNS, adjoint, ROWS);
	bottom[1] = factor(b, tsr_make_binary(b, TSR_OP_SUB, quarter(b, a, half, 1, 1), rest));
	rows[0] = tsr_make_concatenate(b, COLUMNS, 2, top);
	rows[1] = tsr_make_concatenate(b, COLUMNS, 2, bottom);
	return tsr_make_concatenate(b, ROWS, 2, rows);
}

static struct tsr_value *as_matrices(struct tsr_builder *b, struct tsr_value *x)
{
	const int64_t *last = x->type->dims + x->type->rank - 2;
	const int64_t dims[] = { x->type->count / (last[0] * last[1]), last[0], last[1] };

	return tsr_make_reshape(b, tsr_make_convert(b, x, tsr_at_least_f32(x->type->element)), 3,
				dims);
}

/* Like XLA's, the result is all NaN for a matrix that is not positive definite. */
static struct tsr_value *cholesky(struct tsr_builder *b, const struct tsr_op *op)
{
	struct tsr_value *a = as_matrices(b, op->operands[0]), *l, *last, *good;
	bool lower = tsr_attr_int(op, TSR_ATTR_LOWER);

	l = factor(b, lower ? a : transposed(b, a));
	if (!suits_device(a)) {
		last = real_part(b, quarter(b, l, side(l) - 1, 1, 1));
		good = spread(b, tsr_make_compare(b, TSR_DIR_EQ, last, last), l);
		l = tsr_make_select(b, good, l, tsr_make_number(b, l->type, __builtin_nan("")));
	}
	return lower ? l : transposed(b, l);
}

/* Transposing turns x a = b into a left solve, and reversing makes an upper triangle a lower. */
static struct tsr_value *triangular_solve(struct tsr_builder *b, const struct tsr_op *op)
{
	int64_t form = tsr_attr_int(op, TSR_ATTR_TRANSPOSE_A);
	bool left = tsr_attr_int(op, TSR_ATTR_LEFT_SIDE), flip = (form != TSR_SOLVE_PLAIN) == left;
	uint32_t reversed = tsr_attr_int(op, TSR_ATTR_LOWER) == flip ? 1U << ROWS : 0;
	struct system s = { .unit_diagonal = tsr_attr_int(op, TSR_ATTR_UNIT_DIAGONAL) };
	struct tsr_value *x;

	s.a = as_matrices(b, op->operands[0]);
	s.a = form == TSR_SOLVE_ADJOINT ? conjugate(b, s.a) : s.a;
	s.a = tsr_make_reverse(b, flip ? transposed(b, s.a) : s.a, reversed | reversed << 1);
	s.rhs = as_matrices(b, op->operands[1]);
	s.rhs = tsr_make_reverse(b, left ? s.rhs : transposed(b, s.rhs), reversed);
	x = tsr_make_reverse(b, solve(b, s), reversed);
	return left ? x : transposed(b, x);
}

static bool visit(struct tsr_builder *b, struct tsr_op *op, void *context)
{
	const struct tsr_ir_type *type;
	struct tsr_value *x;

	if (op->code != TSR_OP_CHOLESKY && op->code != TSR_OP_TRIANGULAR_SOLVE)
		return false;
	type = op->results->type;
	if (!type->count)
		return tsr_become(op, tsr_make_bits(b, type, 0));
	if (op->operands[0]->type->dims[type->rank - 1] > MAX_BLOCKS * TSR_ISA_MAX_SIDE)
		tsr_raise_at(b->module, &op->location, TSR_LIMIT,
			     "%s takes matrices with sides of up to %d", tsr_op_name(op),
			     MAX_BLOCKS * TSR_ISA_MAX_SIDE);
	x = op->code == TSR_OP_CHOLESKY ? cholesky(b, op) : triangular_solve(b, op);
	return tsr_become(op, tsr_make_convert(b, tsr_make_reshape(b, x, type->rank, type->dims),
					       type->element));
}

void tsr_expand_linalg(struct tsr_module *module)
{
	tsr_rewrite(module, &module->entry->body, visit, NULL);
}
