// SPDX-License-Identifier: MIT
/*
 * Cholesky and triangular solve. The device has an instruction for real matrices up to a limit. Any
 * other is halved until its blocks suit that, or are small enough to take in a loop, one row or
 * column for each trip; so most of the work is matrix multiplies.
 * Matrices are [batch, rows, columns] and lower triangular; the other triangle is never used.
 */
#include <tessera/isa_factor.h>

#include "compiler/expand/expand.h"

enum {
	BATCH,
	ROWS,
	COLUMNS
};

#define MIN_BLOCK 32
#define MAX_BLOCKS 64 /* along a side, which bounds the size of the code */

static int64_t side(const struct tsr_value *matrix)
{
	return matrix->type->dims[ROWS];
}

static int64_t block_size(const struct tsr_value *matrix)
{
	int64_t size = (side(matrix) + MAX_BLOCKS - 1) / MAX_BLOCKS;

	return size > MIN_BLOCK ? size : MIN_BLOCK;
}

static bool suits_device(const struct tsr_value *matrix)
{
	return !tsr_is_complex(matrix->type) && side(matrix) <= TSR_ISA_MAX_SIDE;
}

/* The result has the type of the last operand. */
static struct tsr_value *on_device(struct tsr_builder *b, enum tsr_isa_factoring kind, int count,
				   struct tsr_value *const *operands)
{
	struct tsr_value *x =
		tsr_build(b, TSR_OP_FACTOR, operands[count - 1]->type, count, operands);

	tsr_attr_set_int(b->module, x->op, TSR_ATTR_FACTORING, kind);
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

/* One row or one column, which keeps its rank. */
static struct tsr_value *line(struct tsr_builder *b, struct tsr_value *x, int axis,
			      struct tsr_value *index)
{
	struct tsr_value *starts[3] = { NULL };
	struct tsr_dims sizes = tsr_dims_of(x->type);

	starts[axis] = index;
	sizes.at[axis] = 1;
	return tsr_make_dynamic_slice(b, x, starts, sizes.at);
}

static struct tsr_value *spread(struct tsr_builder *b, struct tsr_value *x,
				const struct tsr_value *like)
{
	return tsr_make_broadcast(b, x, like->type, tsr_first_dims(x->type->rank));
}

/* Whether each position of @like along @axis compares so with @index. */
static struct tsr_value *position_is(struct tsr_builder *b, const struct tsr_value *like, int axis,
				     enum tsr_comparison direction, struct tsr_value *index)
{
	struct tsr_value *position =
		tsr_make_iota(b, tsr_retype(b->module, like->type, TSR_S64), axis);

	return tsr_make_compare(b, direction, position, spread(b, index, like));
}

static struct tsr_value *zero_unless(struct tsr_builder *b, struct tsr_value *keep,
				     struct tsr_value *x)
{
	return tsr_make_select(b, keep, x, tsr_make_bits(b, x->type, 0));
}

struct system {
	struct tsr_value *a, *rhs;
	bool unit_diagonal;
};

static void solve_row(struct tsr_builder *b, struct tsr_value *index, struct tsr_value **x,
		      void *context)
{
	const struct system *s = context;
	struct tsr_value *row = line(b, s->a, ROWS, index), *result = line(b, s->rhs, ROWS, index);
	struct tsr_value *known =
		zero_unless(b, position_is(b, row, COLUMNS, TSR_DIR_LT, index), row);

	result = tsr_make_binary(b, TSR_OP_SUB, result,
				 tsr_make_dot(b, 1, known, COLUMNS, *x, ROWS));
	if (!s->unit_diagonal)
		result = tsr_make_binary(b, TSR_OP_DIV, result,
					 spread(b, line(b, row, COLUMNS, index), result));
	*x = tsr_make_update(b, *x, result, (struct tsr_value *[]){ NULL, index, NULL });
}

/* The x of a x = rhs. */
static struct tsr_value *solve(struct tsr_builder *b, struct system s, int64_t block)
{
	int64_t size = side(s.a), half = size / 2;
	struct system upper = s, lower = s;
	struct tsr_value *x[2], *taken;

	if (suits_device(s.a))
		return on_device(b, s.unit_diagonal ? TSR_ISA_UNIT_SOLVE : TSR_ISA_SOLVE, 2,
				 (struct tsr_value *[]){ s.a, s.rhs });
	if (size <= block) {
		x[0] = tsr_make_bits(b, s.rhs->type, 0);
		tsr_make_loop(b, size, 1, x, solve_row, &s);
		return x[0];
	}
	upper.a = quarter(b, s.a, half, 0, 0);
	upper.rhs = tsr_make_range(b, s.rhs, ROWS, 0, half);
	x[0] = solve(b, upper, block);
	taken = tsr_make_dot(b, 1, quarter(b, s.a, half, 1, 0), COLUMNS, x[0], ROWS);
	lower.a = quarter(b, s.a, half, 1, 1);
	lower.rhs =
		tsr_make_binary(b, TSR_OP_SUB, tsr_make_range(b, s.rhs, ROWS, half, size), taken);
	x[1] = solve(b, lower, block);
	return tsr_make_concatenate(b, ROWS, 2, x);
}

/* A pivot that is not positive gives NaN, which then reaches every later one. */
static void factor_column(struct tsr_builder *b, struct tsr_value *index, struct tsr_value **l,
			  void *a)
{
	struct tsr_value *row = conjugate(b, line(b, *l, ROWS, index));
	struct tsr_value *column = line(b, a, COLUMNS, index), *pivot, *root;

	column = tsr_make_binary(b, TSR_OP_SUB, column,
				 tsr_make_dot(b, 1, *l, COLUMNS, row, COLUMNS));
	pivot = real_part(b, line(b, column, ROWS, index));
	root = tsr_make_unary(b, TSR_OP_SQRT, pivot);
	pivot = tsr_make_compare(b, TSR_DIR_GT, pivot, tsr_make_bits(b, root->type, 0));
	root = tsr_make_select(b, pivot, root, tsr_make_number(b, root->type, __builtin_nan("")));
	root = spread(b, tsr_make_convert(b, root, column->type->element), column);

	column = tsr_make_binary(b, TSR_OP_DIV, column, root);
	column = zero_unless(b, position_is(b, column, ROWS, TSR_DIR_GT, index), column);
	column = tsr_make_select(b, position_is(b, column, ROWS, TSR_DIR_EQ, index), root, column);
	*l = tsr_make_update(b, *l, column, (struct tsr_value *[]){ NULL, NULL, index });
}

static struct tsr_value *factor(struct tsr_builder *b, struct tsr_value *a, int64_t block)
{
	int64_t size = side(a), half = size / 2;
	struct tsr_value *top[2], *bottom[2], *rows[2], *adjoint, *rest;

	if (suits_device(a))
		return on_device(b, TSR_ISA_CHOLESKY, 1, &a);
	if (size <= block) {
		rest = tsr_make_bits(b, a->type, 0);
		tsr_make_loop(b, size, 1, &rest, factor_column, a);
		return rest;
	}
	top[0] = factor(b, quarter(b, a, half, 0, 0), block);
	adjoint = conjugate(b, transposed(b, quarter(b, a, half, 1, 0)));
	adjoint = solve(b, (struct system){ top[0], adjoint, false }, block);
	top[1] = tsr_make_bits(b, adjoint->type, 0);
	bottom[0] = conjugate(b, transposed(b, adjoint));
	rest = tsr_make_dot(b, 1, bottom[0], COLUMNS, adjoint, ROWS);
	bottom[1] =
		factor(b, tsr_make_binary(b, TSR_OP_SUB, quarter(b, a, half, 1, 1), rest), block);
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

	l = factor(b, lower ? a : transposed(b, a), block_size(a));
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
	x = tsr_make_reverse(b, solve(b, s, block_size(s.a)), reversed);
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
	x = op->code == TSR_OP_CHOLESKY ? cholesky(b, op) : triangular_solve(b, op);
	return tsr_become(op, tsr_make_convert(b, tsr_make_reshape(b, x, type->rank, type->dims),
					       type->element));
}

void tsr_expand_linalg(struct tsr_module *module)
{
	tsr_rewrite(module, &module->entry->body, visit, NULL);
}
