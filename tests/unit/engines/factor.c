// SPDX-License-Identifier: MIT
/* FACTOR, whose results are judged by how nearly they multiply back to what was given. */
#include <complex.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <tessera/isa_factor.h>

#include "engines/simd.h"
#include "engines/table.h"
#include "rig.h"

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define EVERY(i, count) for (int i = 0; i < (count); i++)
#define EVERY_ELEMENT(a)   \
	EVERY(i, (a).rows) \
		EVERY(j, (a).columns)
/* NOLINTEND(bugprone-macro-parentheses) */
#define AT(a, i, j) (a).at[(size_t)(i) * (a).columns + (j)]

enum family {
	RANDOM,
	GRADED, /* rows and columns fall off over many powers of ten */
	RISING,
	LOW_RANK,
	REPEATED, /* the identity and a matrix of rank one */
	CLOSE_PAIRS, /* Wilkinson's tridiagonal matrix */
	SHIFT, /* ones beside a diagonal of zeros */
	FAINT_BLOCK, /* a one, and far below it a block whose singular values are equal */
	ONES,
	ZERO,
	TINY,
	LARGE,
	NUM_FAMILIES,
};

struct trial {
	enum tsr_isa_factoring kind; /* the one for real matrices */
	int batch, m, n, k; /* k is also "w" */
	enum family family;
	bool wide, is_complex;
};

struct matrix {
	int rows, columns;
	double complex *at;
};

static struct rig *rig;
static struct trial trial;
static void *kept[64];
static int kept_count;

static struct matrix make(int rows, int columns)
{
	double complex *at = calloc((size_t)rows * columns, sizeof(*at));

	assert_true(at && kept_count < (int)COUNT(kept));
	kept[kept_count++] = at;
	return (struct matrix){ rows, columns, at };
}

static void forget(void)
{
	while (kept_count)
		free(kept[--kept_count]);
}

static int code_of_trial(void)
{
	return (int)trial.kind + (trial.is_complex ? TSR_ISA_COMPLEX : 0);
}

static const struct tsr_isa_factor_form *form_of_trial(void)
{
	return tsr_isa_factor_form(code_of_trial());
}

/* Operands are numbered as for real matrices. NULL for an imaginary part that there is not. */
static const struct tsr_isa_view *view_of(int operand, int part)
{
	unsigned int imaginary = form_of_trial()->imaginary, at = 0;

	while (operand--)
		at += 1 + (imaginary >> (at + 1) & 1);
	return !part || imaginary >> (at + 1) & 1 ? &rig->views[RIG_FIRST_OPERAND + at + part] :
						    NULL;
}

static void *place(const struct tsr_isa_view *view, int entry, int row, int column)
{
	const struct tsr_isa_dim *dims = rig->dims + view->first_dim;
	int64_t at = view->offset + entry * dims[0].stride + row * dims[1].stride +
		     column * dims[2].stride;

	return rig->memory[view->binding] + at * tsr_elements[view->type].size;
}

static struct matrix blank(int operand)
{
	struct shape shape = shape_of(rig, view_of(operand, 0));

	return make((int)shape.sizes[1], (int)shape.sizes[2]);
}

static struct matrix get(int operand, int entry)
{
	struct matrix a = blank(operand);

	for (int part = 0; part < 2 && view_of(operand, part); part++) {
		const struct tsr_isa_view *view = view_of(operand, part);

		EVERY_ELEMENT(a) {
			void *at = place(view, entry, i, j);
			double *to = (double *)&AT(a, i, j) + part;

			if (view->type == TSR_ISA_S32)
				*to = *(int32_t *)at;
			else
				*to = view->type == TSR_ISA_F32 ? *(float *)at : *(double *)at;
		}
	}
	return a;
}

static void put(int operand, int entry, int row, int column, double complex value)
{
	for (int part = 0; part < 2 && view_of(operand, part); part++) {
		const struct tsr_isa_view *view = view_of(operand, part);
		double number = part ? cimag(value) : creal(value);
		void *at = place(view, entry, row, column);

		if (view->type == TSR_ISA_S32)
			*(int32_t *)at = (int32_t)number;
		else if (view->type == TSR_ISA_F32)
			*(float *)at = (float)number;
		else
			*(double *)at = number;
	}
}

static struct matrix conjugated(struct matrix a)
{
	EVERY_ELEMENT(a)
		AT(a, i, j) = conj(AT(a, i, j));
	return a;
}

static struct matrix transposed(struct matrix a)
{
	struct matrix t = make(a.columns, a.rows);

	EVERY_ELEMENT(a)
		AT(t, j, i) = AT(a, i, j);
	return t;
}

static struct matrix times(struct matrix a, struct matrix b)
{
	struct matrix c = make(a.rows, b.columns);

	EVERY_ELEMENT(a) {
		EVERY(k, b.columns)
			AT(c, i, k) += AT(a, i, j) * AT(b, j, k);
	}
	return c;
}

/* Of the first @rows and @columns. The diagonal is ones if @unit. */
static struct matrix triangle(struct matrix a, int rows, int columns, bool lower, bool unit)
{
	struct matrix t = make(rows, columns);

	EVERY_ELEMENT(t)
		AT(t, i, j) = i == j	       ? (unit ? 1 : AT(a, i, j)) :
			      (i > j) == lower ? AT(a, i, j) :
						 0;
	return t;
}

static struct matrix symmetric(struct matrix a)
{
	EVERY_ELEMENT(a)
		AT(a, i, j) = i < j ? conj(AT(a, j, i)) : i > j ? AT(a, i, j) : creal(AT(a, i, j));
	return a;
}

static struct matrix identity(int rows, int columns)
{
	return triangle(make(rows, columns), rows, columns, true, true);
}

static double largest(struct matrix a)
{
	double most = 0;

	EVERY_ELEMENT(a)
		most = fmax(most, cabs(AT(a, i, j)));
	return most;
}

/* A few roundings of @scale for each row, as LAPACK's own tests allow. */
static void expect_near(struct matrix got, struct matrix wanted, double scale)
{
	double allowed =
		(8 + 2 * fmax(trial.m, trial.n)) * (trial.wide ? DBL_EPSILON : FLT_EPSILON);

	EVERY_ELEMENT(got) {
		double error = cabs(AT(got, i, j) - AT(wanted, i, j));

		if (!(error <= allowed * scale))
			fail_msg(
				"%s of %d by %d by %d, family %d, wide %d: (%d, %d) is off by %g of %g",
				form_of_trial()->name, trial.batch, trial.m, trial.n, trial.family,
				trial.wide, i, j, error, scale);
	}
}

static double draw_real(void)
{
	return (double)rig_below(rig, 1 << 30) / (1 << 29) - 1;
}

static double complex draw(void)
{
	double re = draw_real();

	return trial.is_complex ? (re + I * draw_real()) * 0.7 : re;
}

/* Multiplying by these leaves the values of a matrix as they are. */
static double complex phase(int i, int j)
{
	return trial.is_complex ? cexp(I * (i * i - j * j)) : 1;
}

/* Of an orthogonal matrix: a reflection, with its rows moved round by one. */
static double orthogonal_element(int i, int j, int n)
{
	double squares = 0;

	i = (i + 1) % n;
	EVERY(k, n)
		squares += sin(k + 1) * sin(k + 1);
	return (i == j) - 2 * sin(i + 1) * sin(j + 1) / squares;
}

static double complex element_of(int i, int j)
{
	double side = fmax(trial.m, trial.n), far = trial.wide ? 1e290 : 1e32;

	switch (trial.family) {
	case GRADED:
		return draw() * pow(far, -(i + j) / side / 2);
	case RISING:
		return draw() * pow(1e10, (i + j) / side - 1);
	case LOW_RANK:
		return sin(i + 1) * sin(j + 1) - cos(3 * i) * cos(3 * j);
	case REPEATED:
		return (i == j) + sin(i + 1) * sin(j + 1);
	case CLOSE_PAIRS:
		return i == j ? fabs(i - (side - 1) / 2) : abs(i - j) == 1;
	case SHIFT:
		return i == j + 1;
	case FAINT_BLOCK:
		return i && j ? 1e-12 * orthogonal_element(i - 1, j - 1, (int)side - 1) : i == j;
	case ONES:
	case ZERO:
		return trial.family == ONES;
	default:
		return draw() * (trial.family == TINY ? 1 / far : trial.family == LARGE ? far : 1);
	}
}

/* What must not be read is NaN. */
static void fill(int operand, int entry)
{
	bool lower = trial.kind <= TSR_ISA_UNIT_SOLVE || trial.kind == TSR_ISA_EIGH;
	struct matrix a = blank(operand);
	double size;

	EVERY_ELEMENT(a)
		AT(a, i, j) = operand && trial.kind != TSR_ISA_TRIDIAGONAL ?
				      draw() :
				      element_of(i, j) * phase(i, j);
	size = largest(a);
	EVERY_ELEMENT(a) {
		double complex value = AT(a, i, j);

		if (!operand && trial.kind <= TSR_ISA_SOLVE && i == j)
			value += (trial.n + 1) * size;
		if (!operand && trial.kind == TSR_ISA_UNIT_SOLVE)
			value = i == j ? NAN : draw() / 4;
		if (trial.kind == TSR_ISA_PERMUTE)
			value = (double)rig_below(rig, trial.n + 4) - 2;
		if (trial.kind == TSR_ISA_REFLECT)
			value = operand ? 1 + draw() / 2 : i > j ? draw() / sqrt(trial.m) : NAN;
		if (trial.kind == TSR_ISA_TRIDIAGONAL && operand % 2 == 0)
			value = i == (operand ? trial.m - 1 : 0) ? NAN : value;
		put(operand, entry, i, j, lower && !operand && j > i ? NAN * (1 + I) : value);
	}
	forget();
}

static int size_of(char letter)
{
	if (letter == '1' || letter == 'l')
		return letter == '1' ? 1 : trial.m < trial.n ? trial.m : trial.n;
	return letter == 'n' ? trial.n : strchr("kw", letter) ? trial.k : trial.m;
}

static void prepare(struct trial wanted)
{
	static int seed;
	const struct tsr_isa_factor_form *form;

	trial = wanted;
	trial.is_complex &= trial.kind != TSR_ISA_PERMUTE;
	form = form_of_trial();
	rig = rig_start(TSR_ISA_FACTOR, ++seed);
	rig->instr.type = code_of_trial();
	EVERY(i, form->inputs + form->outputs) {
		const char *letters = form->operands[i];
		struct shape shape = { 3,
				       { trial.batch, size_of(letters[0]), size_of(letters[1]) } };
		int type = letters[2] ? TSR_ISA_S32 : trial.wide ? TSR_ISA_F64 : TSR_ISA_F32;

		(i < form->inputs ? rig_input : rig_output)(
			rig, type, &shape, rig_below(rig, 2) ? LAYOUT_ANY : LAYOUT_DENSE);
	}
	EVERY(i, tsr_isa_factor_form(trial.kind)->inputs) {
		EVERY(entry, trial.batch)
			fill(i, entry);
	}
}

static void judge_cholesky(int entry)
{
	struct matrix a = symmetric(get(0, entry)), l = get(1, entry);

	expect_near(l, triangle(l, trial.n, trial.n, true, false), 0);
	expect_near(times(l, conjugated(transposed(l))), a, largest(a));
}

static void judge_solve(int entry)
{
	struct matrix x = get(2, entry), a = triangle(get(0, entry), trial.n, trial.n, true,
						      trial.kind == TSR_ISA_UNIT_SOLVE);

	expect_near(times(a, x), get(1, entry), largest(a) * largest(x));
}

static void expect_permutation(struct matrix pivots, struct matrix got)
{
	struct matrix order = make(1, got.columns);

	EVERY(i, got.columns)
		order.at[i] = i;
	EVERY(i, pivots.columns) {
		int other = (int)fmax(0, fmin(creal(pivots.at[i]), got.columns - 1));
		double complex moved = order.at[i];

		order.at[i] = order.at[other];
		order.at[other] = moved;
	}
	expect_near(got, order, 0);
}

static void judge_permute(int entry)
{
	expect_permutation(get(0, entry), get(1, entry));
}

static void judge_lu(int entry)
{
	struct matrix a = get(0, entry), both = get(1, entry), order = get(3, entry);
	struct matrix l = triangle(both, trial.m, size_of('l'), true, true), moved = blank(0);
	struct matrix u = triangle(both, size_of('l'), trial.n, false, false);

	expect_permutation(get(2, entry), order);
	EVERY_ELEMENT(a)
		AT(moved, i, j) = AT(a, (int)creal(order.at[i]), j);
	assert_true(largest(l) <= (trial.is_complex ? 1.42 : 1));
	expect_near(times(l, u), moved, largest(u));
}

/* Multiplies @x by the product of the reflectors. */
static struct matrix reflected(struct matrix v, struct matrix taus, struct matrix x)
{
	v = triangle(v, v.rows, taus.columns, true, true);
	for (int k = taus.columns; k--;) {
		EVERY(j, x.columns) {
			double complex sum = 0;

			EVERY(i, x.rows)
				sum += conj(AT(v, i, k)) * AT(x, i, j);
			EVERY(i, x.rows)
				AT(x, i, j) -= taus.at[k] * sum * AT(v, i, k);
		}
	}
	return x;
}

static void expect_orthonormal_rows(struct matrix q)
{
	expect_near(times(q, conjugated(transposed(q))), identity(q.rows, q.rows), 1);
}

static void judge_qr(int entry)
{
	struct matrix both = get(1, entry), taus = get(2, entry);
	struct matrix r = triangle(both, trial.m, trial.n, false, false);
	double size = largest(r);

	expect_near(reflected(both, taus, r), get(0, entry), size);
	expect_orthonormal_rows(transposed(reflected(both, taus, identity(trial.m, size_of('l')))));
}

static void judge_reflect(int entry)
{
	expect_near(get(2, entry),
		    reflected(get(0, entry), get(1, entry), identity(trial.m, trial.n)), 1);
}

/* EIGH and SVD. */
static void judge_spectrum(int entry)
{
	bool svd = trial.kind == TSR_ISA_SVD;
	struct matrix values = get(1, entry), left = get(2, entry), right = get(2 + svd, entry);

	EVERY(i, trial.n - 1)
		assert_true(creal(values.at[i + 1] - values.at[i]) * (svd ? -1 : 1) >= 0);
	assert_true(!svd || creal(values.at[trial.n - 1]) >= 0);
	expect_orthonormal_rows(left);
	expect_orthonormal_rows(right);
	EVERY_ELEMENT(right)
		AT(right, i, j) = values.at[i] * (svd ? AT(right, i, j) : conj(AT(right, i, j)));
	expect_near(times(transposed(left), right), svd ? get(0, entry) : symmetric(get(0, entry)),
		    largest(values));
}

static void judge_tridiagonal(int entry)
{
	struct matrix x = get(4, entry), sums = blank(3);
	double size = 0;

	EVERY(d, 3) {
		struct matrix diagonal = get(d, entry);

		EVERY_ELEMENT(x) {
			if (i + d > 0 && i + d <= trial.m)
				AT(sums, i, j) += AT(diagonal, i, j) * AT(x, i + d - 1, j);
		}
		size = fmax(size, largest(diagonal));
	}
	expect_near(sums, get(3, entry), size * largest(x));
}

static void (*const judges[TSR_ISA_NUM_FACTORINGS])(int entry) = {
	[TSR_ISA_CHOLESKY] = judge_cholesky, [TSR_ISA_SOLVE] = judge_solve,
	[TSR_ISA_UNIT_SOLVE] = judge_solve,  [TSR_ISA_LU] = judge_lu,
	[TSR_ISA_PERMUTE] = judge_permute,   [TSR_ISA_QR] = judge_qr,
	[TSR_ISA_REFLECT] = judge_reflect,   [TSR_ISA_EIGH] = judge_spectrum,
	[TSR_ISA_SVD] = judge_spectrum,	     [TSR_ISA_TRIDIAGONAL] = judge_tridiagonal,
};

static void clear_outputs(void)
{
	for (int i = rig->instr.num_inputs; i < rig->instr.num_inputs + rig->instr.num_outputs;
	     i++) {
		uint32_t binding = rig->views[RIG_FIRST_OPERAND + i].binding;

		memset(rig->memory[binding], 0xff, rig->bindings[binding].size);
	}
}

static void judge(int entry)
{
	judges[trial.kind](entry);
	forget();
}

/* The extensions that only a MATMUL uses make no other build. */
static bool is_new_build(size_t engine)
{
	const struct tsr_simd *simd = rig_engines(engine)->data;

	return !engine ||
	       simd->moves != ((const struct tsr_simd *)rig_engines(engine - 1)->data)->moves;
}

static void run_and_judge(void)
{
	for (size_t engine = 0; rig_engines(engine); engine++) {
		if (!is_new_build(engine))
			continue;
		clear_outputs();
		rig_run(rig, rig_engines(engine), true);
		EVERY(entry, trial.batch)
			judge(entry);
	}
}

static void check(struct trial wanted)
{
	prepare(wanted);
	run_and_judge();
}

/* @code may be that of a complex kind. */
static struct trial square(int code, int batch, int n, int family, bool wide)
{
	return (struct trial){ code % TSR_ISA_COMPLEX, batch, n, n, n, family, wide,
			       code >= TSR_ISA_COMPLEX };
}

static void every_small_size_is_factored_alone_and_side_by_side(void **state)
{
	EVERY(kind, TSR_ISA_NUM_FACTORINGS) {
		for (int n = 1; n <= 19; n++) {
			check(square(kind, 1 + n % 2, n, RANDOM, n % 3 == 0));
			check(square(kind, n < 14 && kind < TSR_ISA_COMPLEX ? 18 + n : 1, n, RANDOM,
				     n % 3 != 0));
		}
	}
}

static void large_matrices_are_factored_in_steps(void **state)
{
	EVERY(kind, TSR_ISA_NUM_FACTORINGS) {
		check(square(kind, 1, 64, RANDOM, kind % 2));
		check(square(kind, 1, kind < TSR_ISA_QR ? 199 : 133, RANDOM, false));
		check(square(kind, 1, kind < TSR_ISA_COMPLEX ? 129 : 81, RANDOM, true));
	}
}

static void matrices_may_be_tall_or_wide(void **state)
{
	static const int sizes[][4] = {
		{ 21, 7, 3, 2 },    { 21, 2, 9, 1 },	{ 1, 40, 1, 1 },
		{ 1, 1, 70, 1 },    { 2, 150, 37, 30 }, { 1, 37, 150, 5 },
		{ 1, 96, 200, 70 }, { 19, 700, 5, 5 },	{ 1, 9000, 18, 17 }
	};

	EVERY(i, 2 * (int)COUNT(sizes)) {
		const int *s = sizes[i / 2];
		struct trial t = { TSR_ISA_LU, s[0], s[1], s[2], s[3], RANDOM, i % 3 == 0, i % 2 };

		check(t);
		t.kind = TSR_ISA_QR;
		check(t);
		t.kind = t.m >= t.n ? TSR_ISA_REFLECT : TSR_ISA_PERMUTE;
		check(t);
		t.kind = TSR_ISA_TRIDIAGONAL;
		check(t);
		check((struct trial){ TSR_ISA_SOLVE, s[0], s[2], s[2], s[1], RANDOM, t.wide,
				      t.is_complex });
	}
}

/* Gives the parts of the matrix one of four layouts, as transposing and reversing it would. */
static void lay_out_matrix(bool transpose, bool reverse)
{
	int64_t n = trial.n, way = reverse ? -1 : 1;

	EVERY(part, 1 + trial.is_complex) {
		struct tsr_isa_view *view = &rig->views[RIG_FIRST_OPERAND + part];

		view->offset = reverse ? n * n - 1 : 0;
		rig->dims[view->first_dim + 1 + transpose].stride = way * n;
		rig->dims[view->first_dim + 2 - transpose].stride = way;
	}
	fill(0, 0);
}

static void a_few_right_sides_are_solved_whichever_way_the_matrix_lies(void **state)
{
	static const int sizes[] = { 16, 19, 47, 99, 203 };

	EVERY(i, 16 * (int)COUNT(sizes)) {
		int kind = i % 3 ? TSR_ISA_SOLVE : TSR_ISA_UNIT_SOLVE, n = sizes[i / 16];

		prepare((struct trial){ kind, 1, n, n, i % 5 ? 1 : 2, RANDOM, i & 4, i & 8 });
		lay_out_matrix(i & 1, i & 2);
		run_and_judge();
	}
}

static void hard_matrices_lose_no_accuracy(void **state)
{
	static const int kinds[] = { TSR_ISA_LU, TSR_ISA_QR, TSR_ISA_EIGH, TSR_ISA_SVD };

	for (int family = GRADED; family < NUM_FAMILIES; family++) {
		EVERY(i, 2 * (int)COUNT(kinds)) {
			check(square(kinds[i / 2], 17, 2 + family % 2, family, i % 2));
			check(square(kinds[i / 2], 17, 6, family, i % 2));
			check(square(kinds[i / 2], 1, 21, family, i % 2));
			check(square(kinds[i / 2], 1, 66, family, i % 2));
			check(square(kinds[i / 2] + TSR_ISA_COMPLEX, 1, 2 + family % 2, family,
				     i % 2));
			check(square(kinds[i / 2] + TSR_ISA_COMPLEX, 1, 35, family, i % 2));
		}
	}
	for (int family = TINY; family <= LARGE; family++) {
		EVERY(i, 8) {
			int more = i / 4 * TSR_ISA_COMPLEX, n = i & 2 ? 4 : 40;

			check(square(TSR_ISA_CHOLESKY + more, 9, n, family, i % 2));
			check(square(TSR_ISA_SOLVE + more, 9, n, family, i % 2));
			check(square(TSR_ISA_TRIDIAGONAL + more, 1, n, family, i % 2));
		}
	}
}

static void faint_blocks_leave_the_vectors_orthogonal(void **state)
{
	for (int n = 3; n <= 6; n++) {
		prepare(square(TSR_ISA_SVD, 64, n, FAINT_BLOCK, false));
		EVERY(entry, trial.batch) {
			struct matrix a = get(0, entry);
			double scale = pow(10, -(entry / 32.0));

			EVERY_ELEMENT(a)
				put(0, entry, i, j, AT(a, i, j) * (i ? scale : 1));
			forget();
		}
		run_and_judge();
	}
}

static void values_are_the_same_without_vectors(void **state)
{
	EVERY(i, 16) {
		int code = (i % 2 ? TSR_ISA_SVD : TSR_ISA_EIGH) + i / 8 * TSR_ISA_COMPLEX;
		struct matrix with;

		prepare(square(code, i & 2 ? 20 : 1, i & 2 ? 4 : 90, RANDOM, i & 4));
		rig_run(rig, rig_engines(0), false);
		with = get(1, 0);
		clear_outputs();
		rig->instr.num_outputs = 1;
		rig_run(rig, rig_engines(0), true);
		expect_near(get(1, 0), with, largest(with));
		forget();
	}
}

static void expect_nan(int operand, int entry)
{
	struct matrix a = get(operand, entry);

	EVERY_ELEMENT(a)
		assert_true(isnan(creal(AT(a, i, j))));
	forget();
}

/* The second matrix of three is spoilt. */
static void check_spoilt(int code, int n, double value, bool wide)
{
	struct trial wanted = square(code, 3, n, RANDOM, wide);
	const struct tsr_isa_factor_form *form = tsr_isa_factor_form(wanted.kind);
	int kind = wanted.kind;

	wanted.k = 1;
	prepare(wanted);
	EVERY(i, kind == TSR_ISA_TRIDIAGONAL ? 3 : 1)
		put(i, 1, n / 2, kind == TSR_ISA_TRIDIAGONAL ? 0 : n / 2, value);
	for (size_t engine = 0; rig_engines(engine); engine++) {
		rig_run(rig, rig_engines(engine), true);
		EVERY(i, form->outputs)
			expect_nan(form->inputs + i, 1);
		judge(0);
		judge(2);
	}
}

static void a_matrix_with_no_answer_gives_nan_and_spoils_no_other(void **state)
{
	static const int sizes[] = { 1, 3, 20, 70 };

	EVERY(i, 2 * (int)COUNT(sizes)) {
		int more = i / 4 * TSR_ISA_COMPLEX, n = sizes[i % 4];

		check_spoilt(TSR_ISA_CHOLESKY + more, n, i % 2 ? -1 : 0, i & 2);
		check_spoilt(TSR_ISA_TRIDIAGONAL + more, n, 0, i & 2);
		EVERY(j, 2) {
			check_spoilt(TSR_ISA_EIGH + more, n, j ? NAN : -INFINITY, j != i % 2);
			check_spoilt(TSR_ISA_SVD + more, n, j ? NAN : INFINITY, j == i % 2);
		}
	}
}

static void the_order_of_slices_changes_no_bit(void **state)
{
	EVERY(kind, TSR_ISA_NUM_FACTORINGS) {
		EVERY(i, 2) {
			prepare(square(kind, i ? 300 : 1, i ? 3 : 131, RANDOM, kind % 2 == i));
			rig->unspecified = true;
			rig_check(rig);
		}
	}
}

/* What is asserted is that it ends, and under a sanitizer that it stays within its memory. */
static void nothing_in_the_operands_or_the_workspace_is_trusted(void **state)
{
	EVERY(kind, TSR_ISA_NUM_FACTORINGS) {
		EVERY(i, 3) {
			prepare(square(kind, i ? 1 : 20, 5 + 31 * i * i, RANDOM, kind % 2));
			for (uint64_t at = 0; at < rig->bindings[0].size; at++)
				rig->memory[0][at] = (char)rig_below(rig, 256);
			rig->churn = true;
			rig_run(rig, rig_engines(0), true);
		}
	}
}

static int flaw_of_rig(void)
{
	struct tsr_hw_fault fault = { 0 };

	tsr_fw_program_free(&rig_heap, rig_load(rig, rig_engines(0), &fault));
	return (int)fault.detail;
}

/* With every element in one place, so that any size fits. */
static void resize(int64_t rows, int64_t columns)
{
	const struct tsr_isa_factor_form *form = form_of_trial();

	trial.m = (int)rows;
	trial.n = trial.k = (int)columns;
	EVERY(i, 2 * (form->inputs + form->outputs))
		rig->dims[rig->views[RIG_FIRST_OPERAND + i / 2].first_dim + 1 + i % 2] =
			(struct tsr_isa_dim){ size_of(form->operands[i / 2][i % 2]), 0 };
}

static void operands_that_do_not_suit_are_refused(void **state)
{
	EVERY(kind, TSR_ISA_NUM_FACTORINGS) {
		prepare(square(kind, 2, 4, RANDOM, false));
		EVERY(i, rig->instr.num_inputs + rig->instr.num_outputs) {
			struct tsr_isa_view *view = &rig->views[RIG_FIRST_OPERAND + i],
					    good = *view;
			struct tsr_isa_dim *dims = rig->dims + view->first_dim;

			EVERY(d, 3) {
				struct tsr_isa_dim before = dims[d];
				bool grows = kind != TSR_ISA_PERMUTE || !i || d < 2;

				dims[d] = (struct tsr_isa_dim){ grows ? 5 : 3, 0 };
				assert_int_equal(flaw_of_rig(), TSR_ISA_FLAW_SHAPE);
				dims[d] = before;
			}
			view->rank = 2;
			assert_int_equal(flaw_of_rig(), TSR_ISA_FLAW_SHAPE);
			*view = good;
			view->type = TSR_ISA_U32;
			assert_int_equal(flaw_of_rig(), TSR_ISA_FLAW_TYPE);
			*view = good;
		}
		resize(TSR_ISA_MAX_SIDE, TSR_ISA_MAX_SIDE);
		assert_int_equal(flaw_of_rig(), 0);
		resize(TSR_ISA_MAX_SIDE + 1, TSR_ISA_MAX_SIDE + 1);
		assert_int_equal(flaw_of_rig(),
				 trial.kind == TSR_ISA_TRIDIAGONAL ? 0 : TSR_ISA_FLAW_TOO_LARGE);
		rig->instr.num_outputs--;
		assert_int_equal(flaw_of_rig(), kind == TSR_ISA_EIGH ? TSR_ISA_FLAW_TOO_LARGE :
								       TSR_ISA_FLAW_INSTR);
	}
	prepare(square(TSR_ISA_REFLECT, 1, 4, RANDOM, false));
	resize(3, 4);
	assert_int_equal(flaw_of_rig(), TSR_ISA_FLAW_SHAPE);
	resize(TSR_ISA_MAX_HEIGHT + 1, 4);
	assert_int_equal(flaw_of_rig(), TSR_ISA_FLAW_TOO_LARGE);
	rig->instr.type = TSR_ISA_NUM_FACTORINGS;
	assert_int_equal(flaw_of_rig(), TSR_ISA_FLAW_INSTR);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_small_size_is_factored_alone_and_side_by_side),
		cmocka_unit_test(large_matrices_are_factored_in_steps),
		cmocka_unit_test(matrices_may_be_tall_or_wide),
		cmocka_unit_test(a_few_right_sides_are_solved_whichever_way_the_matrix_lies),
		cmocka_unit_test(hard_matrices_lose_no_accuracy),
		cmocka_unit_test(faint_blocks_leave_the_vectors_orthogonal),
		cmocka_unit_test(values_are_the_same_without_vectors),
		cmocka_unit_test(a_matrix_with_no_answer_gives_nan_and_spoils_no_other),
		cmocka_unit_test(the_order_of_slices_changes_no_bit),
		cmocka_unit_test(nothing_in_the_operands_or_the_workspace_is_trusted),
		cmocka_unit_test(operands_that_do_not_suit_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
