// SPDX-License-Identifier: MIT
/* The interpreter of formulas: recursive descent that builds operations as it goes. */
#include "compiler/expand/formula.h"

#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>

#define MAX_VARIABLES 24
#define MAX_VALUES 24 /* in the longest list, which is a polynomial's */
#define COUNT(array) ((int)(sizeof(array) / sizeof(*(array))))

struct name {
	const char *at;
	size_t length;
};

struct frame {
	struct tsr_builder *b;
	const struct tsr_ir_type *type;
	const char *at;
	int variable_count;
	struct name names[MAX_VARIABLES];
	struct tsr_value *variables[MAX_VARIABLES];
};

struct values {
	int count;
	struct tsr_value *at[MAX_VALUES];
};

static const struct {
	const char *name;
	enum tsr_opcode code;
} functions[] = {
	{ "abs", TSR_OP_ABS },	   { "atan2", TSR_OP_ATAN2 },	   { "cbrt", TSR_OP_CBRT },
	{ "cos", TSR_OP_COS },	   { "erf", TSR_OP_ERF },	   { "exp", TSR_OP_EXP },
	{ "expm1", TSR_OP_EXPM1 }, { "floor", TSR_OP_FLOOR },	   { "log", TSR_OP_LOG },
	{ "log1p", TSR_OP_LOG1P }, { "max", TSR_OP_MAX },	   { "min", TSR_OP_MIN },
	{ "pow", TSR_OP_POW },	   { "round", TSR_OP_ROUND_EVEN }, { "sin", TSR_OP_SIN },
	{ "sqrt", TSR_OP_SQRT },   { "tan", TSR_OP_TAN },
};

static const struct {
	const char *name;
	double f32, f64;
} constants[] = {
	{ "eps", FLT_EPSILON, DBL_EPSILON },
	{ "huge", FLT_MAX, DBL_MAX },
	{ "inf", INFINITY, INFINITY },
	{ "ln2", M_LN2, M_LN2 },
	{ "nan", NAN, NAN },
	{ "pi", M_PI, M_PI },
};

/* A token comes before any that it begins with. */
static const struct {
	const char *token;
	int level;
	enum tsr_opcode code;
	enum tsr_comparison direction;
} operators[] = {
	{ "|", 0, TSR_OP_OR, 0 },
	{ "&", 1, TSR_OP_AND, 0 },
	{ "==", 2, TSR_OP_COMPARE, TSR_DIR_EQ },
	{ "!=", 2, TSR_OP_COMPARE, TSR_DIR_NE },
	{ "<=", 2, TSR_OP_COMPARE, TSR_DIR_LE },
	{ ">=", 2, TSR_OP_COMPARE, TSR_DIR_GE },
	{ "<", 2, TSR_OP_COMPARE, TSR_DIR_LT },
	{ ">", 2, TSR_OP_COMPARE, TSR_DIR_GT },
	{ "+", 3, TSR_OP_ADD, 0 },
	{ "-", 3, TSR_OP_SUB, 0 },
	{ "*", 4, TSR_OP_MUL, 0 },
	{ "/", 4, TSR_OP_DIV, 0 },
};

static void require(const struct frame *f, bool condition)
{
	if (!condition)
		tsr_raise_at(f->b->module, &f->b->location, TSR_INTERNAL,
			     "a built-in formula is malformed at \"%.40s\"", f->at);
}

static bool is(struct name name, const char *text)
{
	return !strncmp(text, name.at, name.length) && !text[name.length];
}

static bool take(struct frame *f, const char *token)
{
	while (*f->at == ' ')
		f->at++;
	if (*f->at != *token || (token[1] && f->at[1] != token[1]))
		return false;
	f->at += token[1] ? 2 : 1;
	return true;
}

static struct name take_name(struct frame *f)
{
	struct name name = { f->at + strspn(f->at, " "), 0 };

	name.length = strspn(name.at, "abcdefghijklmnopqrstuvwxyz_0123456789");
	f->at = name.at + name.length;
	return name;
}

static struct tsr_value *number(struct frame *f, double value)
{
	return tsr_make_number(f->b, f->type, value);
}

static struct tsr_value *written_number(struct frame *f)
{
	locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
	double value;
	char *end;

	if (!plain)
		tsr_raise(f->b->module, tsr_error_no_memory());
	value = strtod_l(f->at, &end, plain);
	freelocale(plain);
	f->at = end;
	return number(f, value);
}

static struct tsr_value *multiply_add(struct frame *f, struct tsr_value *x, struct tsr_value *y,
				      struct tsr_value *z)
{
	return tsr_make_binary(f->b, TSR_OP_ADD, tsr_make_binary(f->b, TSR_OP_MUL, x, y), z);
}

/* Clenshaw's recurrence. */
static struct tsr_value *sum_series(struct frame *f, const struct tsr_series *series,
				    struct tsr_value *t)
{
	int count = f->type->element == TSR_F64 ? series->f64_terms : series->f32_terms;
	struct tsr_value *twice = tsr_make_binary(f->b, TSR_OP_ADD, t, t);
	struct tsr_value *later = number(f, 0), *sum = number(f, series->terms[count - 1]);

	for (int i = count - 2; i >= 0; i--) {
		struct tsr_value *rest =
			tsr_make_binary(f->b, TSR_OP_SUB, number(f, series->terms[i]), later);

		later = sum;
		sum = multiply_add(f, i ? twice : t, sum, rest);
	}
	return sum;
}

static struct tsr_value *copy_sign(struct frame *f, struct tsr_value *x, struct tsr_value *y)
{
	enum tsr_type real = f->type->element, word = real == TSR_F64 ? TSR_U64 : TSR_U32;
	struct tsr_value *size = tsr_make_bitcast(f->b, tsr_make_unary(f->b, TSR_OP_ABS, x), word);
	struct tsr_value *mask =
		tsr_make_bits(f->b, size->type, UINT64_C(1) << (tsr_types[word].bits - 1));
	struct tsr_value *sign =
		tsr_make_binary(f->b, TSR_OP_AND, tsr_make_bitcast(f->b, y, word), mask);

	return tsr_make_bitcast(f->b, tsr_make_binary(f->b, TSR_OP_OR, size, sign), real);
}

static struct tsr_value *built_in(struct frame *f, struct name name, const struct values *args)
{
	struct tsr_value *sum;

	for (int i = 0; i < COUNT(functions); i++)
		if (is(name, functions[i].name))
			return tsr_build(f->b, functions[i].code, f->type, args->count, args->at);
	for (const struct tsr_series *series = tsr_series; series->name; series++)
		if (is(name, series->name))
			return sum_series(f, series, args->at[0]);
	if (args->count < 2)
		return NULL;
	if (is(name, "copysign"))
		return copy_sign(f, args->at[0], args->at[1]);
	if (is(name, "precision"))
		return args->at[f->type->element == TSR_F64];
	if (!is(name, "poly"))
		return NULL;
	sum = args->at[1];
	for (int i = 2; i < args->count; i++)
		sum = multiply_add(f, sum, args->at[0], args->at[i]);
	return sum;
}

static const struct tsr_formula *find_formula(struct name name)
{
	const struct tsr_formula *const tables[] = { tsr_real_formulas, tsr_complex_formulas };

	for (int i = 0; i < COUNT(tables); i++)
		for (const struct tsr_formula *formula = tables[i]; formula->name; formula++)
			if (is(name, formula->name))
				return formula;
	return NULL;
}

static struct values list(struct frame *f);

/* Reads "a, b", and gives those names @values. */
static void assign(struct frame *f, const struct values *values)
{
	for (int i = 0; i < values->count; i++) {
		require(f, f->variable_count < MAX_VARIABLES && (!i || take(f, ",")));
		f->names[f->variable_count] = take_name(f);
		f->variables[f->variable_count++] = values->at[i];
	}
	require(f, !take(f, ","));
}

static struct values call(const struct frame *caller, struct name name, const struct values *args)
{
	const struct tsr_formula *formula = find_formula(name);
	struct frame frame = { .b = caller->b, .type = caller->type }, *f = &frame;
	struct values values;

	require(caller, formula);
	f->at = formula->parameters;
	assign(f, args);
	for (f->at = formula->body; strchr(f->at, ';');) {
		const char *names = f->at, *next;

		f->at += strcspn(f->at, "=");
		require(f, take(f, "="));
		values = list(f);
		require(f, take(f, ";"));
		next = f->at;
		f->at = names;
		assign(f, &values);
		f->at = next;
	}
	values = list(f);
	require(f, !*f->at);
	return values;
}

static struct tsr_value *named_value(struct frame *f, struct name name)
{
	int i = 0;

	for (int j = f->variable_count; j--;)
		if (f->names[j].length == name.length &&
		    !memcmp(f->names[j].at, name.at, name.length))
			return f->variables[j];
	while (i < COUNT(constants) && !is(name, constants[i].name))
		i++;
	require(f, i < COUNT(constants));
	return number(f, f->type->element == TSR_F64 ? constants[i].f64 : constants[i].f32);
}

/*
 * Each level of the grammar returns one value. A call that gives two is a whole item of a list, and
 * leaves its second in @extra.
 */
static struct tsr_value *choice(struct frame *f, struct tsr_value **extra);

static struct tsr_value *primary(struct frame *f, struct tsr_value **extra)
{
	struct tsr_value *value;
	struct values args;
	struct name name;

	if (take(f, "-"))
		return tsr_make_unary(f->b, TSR_OP_NEG, primary(f, NULL));
	if (take(f, "!"))
		return tsr_make_unary(f->b, TSR_OP_NOT, primary(f, NULL));
	if (take(f, "(")) {
		value = choice(f, NULL);
		require(f, take(f, ")"));
		return value;
	}
	if (*f->at >= '0' && *f->at <= '9')
		return written_number(f);
	name = take_name(f);
	if (!take(f, "("))
		return named_value(f, name);
	args = list(f);
	require(f, take(f, ")"));
	value = built_in(f, name, &args);
	if (value)
		return value;
	args = call(f, name, &args);
	require(f, args.count == 1 || (args.count == 2 && extra));
	if (args.count == 2)
		*extra = args.at[1];
	return args.at[0];
}

/* Takes the next operator, if it binds at least as tightly as @level; or returns -1. */
static int take_operator(struct frame *f, int level)
{
	for (int i = 0; i < COUNT(operators); i++)
		if (operators[i].level >= level && take(f, operators[i].token))
			return i;
	return -1;
}

static struct tsr_value *binary(struct frame *f, int level, struct tsr_value **extra)
{
	struct tsr_value *left = primary(f, extra), *right;

	for (int i; (i = take_operator(f, level)) >= 0;) {
		right = binary(f, operators[i].level + 1, NULL);
		if (operators[i].code == TSR_OP_COMPARE)
			left = tsr_make_compare(f->b, operators[i].direction, left, right);
		else
			left = tsr_make_binary(f->b, operators[i].code, left, right);
	}
	return left;
}

static struct tsr_value *choice(struct frame *f, struct tsr_value **extra)
{
	struct tsr_value *condition = binary(f, 0, extra), *chosen;

	if (!take(f, "?"))
		return condition;
	chosen = choice(f, NULL);
	require(f, take(f, ":"));
	return tsr_make_select(f->b, condition, chosen, choice(f, NULL));
}

static struct values list(struct frame *f)
{
	struct values values = { 0 };

	do {
		struct tsr_value *extra = NULL, *value = choice(f, &extra);

		require(f, values.count + (extra != NULL) < MAX_VALUES);
		values.at[values.count++] = value;
		if (extra)
			values.at[values.count++] = extra;
	} while (take(f, ","));
	return values;
}

void tsr_formula_build(struct tsr_builder *b, const char *name, int count,
		       struct tsr_value *const *args, struct tsr_value **results)
{
	const struct frame outermost = { .b = b, .type = args[0]->type, .at = name };
	struct values values = { .count = count };

	for (int i = 0; i < count; i++)
		values.at[i] = args[i];
	values = call(&outermost, (struct name){ name, strlen(name) }, &values);
	for (int i = 0; i < values.count; i++)
		results[i] = values.at[i];
}
