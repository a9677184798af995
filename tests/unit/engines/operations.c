// SPDX-License-Identifier: MIT
/* Each operation of a kernel on each type: special values, and the error of the functions. */
#include <math.h>
#include <string.h>

#include "engines/vop.h"
#include "reference.h"

static const long double specials[] = {
	0,
	-0.0L,
	1,
	-1,
	2,
	-2,
	3,
	0.5,
	-0.5,
	1.5,
	2.5,
	-2.5,
	0.49999997,
	7,
	31,
	32,
	33,
	63,
	64,
	65,
	127,
	128,
	-128,
	-129,
	255,
	256,
	448,
	464,
	465,
	57344,
	61440,
	65504,
	65520,
	0x1p-9,
	0x1p-10,
	0x1p-17,
	0x1p-25,
	0x1.000002p-25,
	0x1.0100000001p0,
	0x1.01p0,
	0x1.03p0,
	0x1p23 + 1,
	0x1p31 - 1,
	0x1p31,
	-0x1p31,
	-0x1p31 - 1,
	0x1p32 - 1,
	0x1p32,
	0x1.01p62L + 1,
	0x1p63L - 1,
	0x1p63,
	-0x1p63,
	0x1p64L - 1,
	0x1p64,
	0x1p-126,
	0x1p-149,
	-0x1p-140,
	0x1p-1074,
	0x1.fffffep127,
	1e300,
	-1e300,
	88.7,
	88.8,
	-87.4,
	-103.9,
	-104.1,
	INFINITY,
	-INFINITY,
	NAN,
};

#define SPECIALS ((int64_t)COUNT(specials))

static uint64_t special(int type, int64_t i)
{
	struct tsr_isa_vop convert = { .code = TSR_VOP_CONVERT, .type = type };
	long double number = specials[i];

	if (tsr_elements[type].is_float || (number >= -0x1p63L && number < 0x1p64L))
		return value_of(type, number);
	return value_compute(&convert, TSR_ISA_F64, value_of(TSR_ISA_F64, number), 0, 0);
}

/* How many values of a float type lie from @a to @b. */
static uint64_t distance(int type, uint64_t a, uint64_t b)
{
	long double x = value_number(type, a), y = value_number(type, b);

	if (isnan(x) || isnan(y))
		return isnan(x) && isnan(y) ? 0 : UINT64_MAX;
	if (!signbit(x) != !signbit(y) || isinf(x) != isinf(y))
		return UINT64_MAX;
	return a > b ? a - b : b - a;
}

static uint64_t allowed_error(const struct tsr_isa_vop *vop)
{
	switch (vop->code) {
	case TSR_VOP_LOGISTIC:
		return 2;
	case TSR_VOP_POW:
	case TSR_VOP_RSQRT ... TSR_VOP_LOG1P:
	case TSR_VOP_TANH ... TSR_VOP_ATAN2:
		return 1;
	default:
		return 0;
	}
}

static uint64_t element(const struct rig *rig, int binding, int64_t i)
{
	int type = rig->types[binding];

	return value_load(rig->memory[binding] + i * tsr_elements[type].size, type);
}

/* The operation on inputs 0 and 1, which are yet to be filled, goes to binding 2. */
static struct rig *start(struct tsr_isa_vop vop, int of, int64_t count)
{
	struct rig *rig = rig_start(TSR_ISA_LOOP, vop.code);
	struct shape shape = { 1, { count } };

	for (int i = 0; i < 2; i++) {
		rig_input(rig, of, &shape, LAYOUT_DENSE);
		rig_take(rig, of, i);
	}
	rig_output(rig, vop.type, &shape, LAYOUT_DENSE);
	rig_give(rig, rig_vop(rig, vop.code, vop.type, 0, tsr_vop_arity(vop.code) > 1, 0, vop.imm),
		 0);
	return rig;
}

static void judge(struct rig *rig, int64_t count)
{
	const struct tsr_isa_vop *vop = &rig->vops[2];
	int of = rig->vops[0].type;

	for (size_t engine = 0; rig_engines(engine); engine++) {
		rig_run(rig, rig_engines(engine), false);
		for (int64_t i = 0; i < count; i++) {
			uint64_t a = element(rig, 0, i), b = element(rig, 1, i);
			uint64_t got = element(rig, 2, i), want = value_compute(vop, of, a, b, 0);

			if (got != want && (!tsr_elements[vop->type].is_float ||
					    distance(vop->type, got, want) > allowed_error(vop)))
				fail_msg(
					"engine %zu: operation %d.%d of type %d on %La, %La: %La, not %La",
					engine, vop->code, (int)vop->imm, of, value_number(of, a),
					value_number(of, b), value_number(vop->type, got),
					value_number(vop->type, want));
		}
	}
}

static void fill_specials(struct rig *rig, int64_t first, int64_t count)
{
	int of = rig->types[0];

	for (int64_t i = 0; i < count; i++) {
		value_store(rig->memory[0] + i * tsr_elements[of].size, of,
			    special(of, (first + i) % SPECIALS));
		value_store(rig->memory[1] + i * tsr_elements[of].size, of,
			    special(of, (first + i) / SPECIALS));
	}
}

/* A routine on @each elements at a time gives what the engine does on all @count. */
static void check_routine(struct tsr_isa_vop vop, int of, int64_t count, int64_t each)
{
	static uint64_t wanted[SPECIALS * SPECIALS];

	for (size_t engine = 0; rig_engines(engine); engine++) {
		struct rig *rig = start(vop, of, count);
		struct tsr_fw_program *program;

		fill_specials(rig, 0, count);
		rig_run(rig, rig_engines(engine), false);
		for (int64_t i = 0; i < count; i++)
			wanted[i] = element(rig, 2, i);
		rig = start(vop, of, each);
		program = rig_load_routine(rig, rig_engines(engine));
		assert_non_null(program);
		for (int64_t i = 0; i < count; i++) {
			uint64_t got;

			if (i % each == 0) {
				fill_specials(rig, i, each);
				rig_run_routine(rig, program);
			}
			got = element(rig, 2, i % each);
			if (got != wanted[i] && (!tsr_elements[vop.type].is_float ||
						 distance(vop.type, got, wanted[i])))
				fail_msg("engine %zu: operation %d of type %d differs on pair %d",
					 engine, vop.code, of, (int)i);
		}
		tsr_fw_program_free(&rig_heap, program);
	}
}

static void check_specials(int code, int type, int of, uint64_t imm)
{
	int64_t count = tsr_vop_arity(code) > 1 ? SPECIALS * SPECIALS : SPECIALS;
	struct tsr_isa_vop vop = { .code = code, .type = type, .imm = imm };
	struct rig *rig = start(vop, of, count);

	fill_specials(rig, 0, count);
	judge(rig, count);
	check_routine(vop, of, count, 1);
	check_routine(vop, of, count, SPECIALS);
}

static void arithmetic_is_right_on_special_values(void **state)
{
	for (int type = 0; type < TSR_NUM_VECTOR_TYPES; type++) {
		for (int code = TSR_VOP_EQ; code < TSR_VOP_REDUCE; code++) {
			if (code < TSR_VOP_AND ||
			    (code >= TSR_VOP_FLOOR) == tsr_elements[type].is_float)
				check_specials(code, code <= TSR_VOP_LE ? TSR_ISA_U32 : type, type,
					       0);
		}
	}
}

static void conversions_saturate_and_round_once(void **state)
{
	for (int of = 0; of < TSR_NUM_VECTOR_TYPES; of++) {
		for (int to = 0; to < TSR_ISA_NUM_TYPES; to++) {
			if (to < TSR_NUM_VECTOR_TYPES)
				check_specials(TSR_VOP_CONVERT, to, of, 0);
			if (to == TSR_ISA_PRED || tsr_elements[to].is_float ||
			    !tsr_elements[of].is_float)
				check_specials(TSR_VOP_NARROW, tsr_elements[to].wide, of, to);
		}
	}
}

/* NaNs keep their payloads, or a bitcast through a small float would lose bits. */
static void every_small_float_is_decoded_and_encoded_again(void **state)
{
	for (int type = TSR_ISA_F8E4M3FN; type <= TSR_ISA_BF16; type++) {
		struct tsr_isa_vop vop = { .code = TSR_VOP_FROM_BITS,
					   .type = TSR_ISA_F32,
					   .imm = type };
		int64_t count = 1 << 8 * tsr_elements[type].size;
		struct rig *rig = start(vop, TSR_ISA_U32, count);
		static uint32_t decoded[1 << 16];

		for (int64_t i = 0; i < count; i++)
			((uint32_t *)rig->memory[0])[i] = i;
		judge(rig, count);
		memcpy(decoded, rig->memory[2], count * sizeof(*decoded));

		vop = (struct tsr_isa_vop){ .code = TSR_VOP_TO_BITS,
					    .type = TSR_ISA_U32,
					    .imm = type };
		rig = start(vop, TSR_ISA_F32, count);
		memcpy(rig->memory[0], decoded, count * sizeof(*decoded));
		for (size_t engine = 0; rig_engines(engine); engine++) {
			rig_run(rig, rig_engines(engine), false);
			for (int64_t i = 0; i < count; i++)
				assert_int_equal(element(rig, 2, i), i);
		}
	}
}

/* Half of the arguments are any bits at all, and half are where the functions bend. */
static void check_sweep(struct tsr_isa_vop vop, int of, int64_t count, double reach)
{
	struct rig *rig = start(vop, of, count);

	for (int input = 0; input < 2; input++) {
		uint32_t *words = (uint32_t *)rig->memory[input];
		int64_t each = tsr_elements[of].size / 4;

		rig_fill(rig, &rig->views[RIG_FIRST_OPERAND + input],
			 tsr_elements[of].is_signed ? -reach : 0, reach);
		for (int64_t i = 0; i < count * each; i++) {
			if (i / each >> input & 1)
				words[i] = rig_below(rig, 1L << 32);
		}
	}
	judge(rig, count);
}

static void check_function(int code, int type, int64_t count, double reach)
{
	check_sweep((struct tsr_isa_vop){ .code = code, .type = type }, type, count, reach);
}

static void functions_of_f32_stay_within_their_error(void **state)
{
	for (int code = TSR_VOP_FLOOR; code <= TSR_VOP_ATAN2; code++)
		check_function(code, TSR_ISA_F32, 40000, 5);
	check_function(TSR_VOP_POW, TSR_ISA_F32, 40000, 30);
	check_function(TSR_VOP_REM, TSR_ISA_F32, 40000, 30);
}

static void functions_of_f64_stay_within_their_error(void **state)
{
	static const int codes[] = { TSR_VOP_EXP,      TSR_VOP_EXPM1, TSR_VOP_LOG, TSR_VOP_LOG1P,
				     TSR_VOP_LOGISTIC, TSR_VOP_TANH,  TSR_VOP_SIN, TSR_VOP_COS };

	for (size_t i = 0; i < COUNT(codes); i++) {
		check_function(codes[i], TSR_ISA_F64, 40000, 2);
		check_function(codes[i], TSR_ISA_F64, 10000, 800);
	}
}

/* Quotients are most easily wrong at the largest multiples of the divisor, and just beside them. */
static void check_division_by(int code, int type, uint32_t divisor)
{
	struct rig *rig = rig_start(TSR_ISA_LOOP, (int)(divisor % 1000));
	struct shape shape = { 1, { 1200 } };
	uint64_t step = type == TSR_ISA_S32 && divisor >> 31 ? -divisor : divisor;
	uint64_t top = step ? (type == TSR_ISA_S32 ? INT32_MAX : UINT32_MAX) / step : 0;

	rig_input(rig, type, &shape, LAYOUT_DENSE);
	rig->dims[rig_input(rig, type, &shape, LAYOUT_DENSE)->first_dim].stride = 0;
	rig_output(rig, type, &shape, LAYOUT_DENSE);
	*(uint32_t *)rig->memory[1] = divisor;
	for (uint32_t i = 0; i < shape.sizes[0]; i++) {
		uint32_t value = (uint32_t)((top - i / 6) * step) + i % 3 - 1;

		((uint32_t *)rig->memory[0])[i] = i % 2 ? -value : value;
	}
	rig_take(rig, type, 0);
	rig_take(rig, type, 1);
	rig_give(rig, rig_binary(rig, code, 0, 1), 0);
	rig_check(rig);
}

static void a_divisor_that_repeats_divides_exactly(void **state)
{
	static const uint32_t divisors[] = { 0, 1, 2, 3, 7, 49, 1009, 65537, INT32_MAX, 1u << 31 };

	for (int type = TSR_ISA_S32; type <= TSR_ISA_U32; type++) {
		for (size_t i = 0; i < 2 * COUNT(divisors); i++) {
			uint32_t divisor = i % 2 ? -divisors[i / 2] : divisors[i / 2];

			check_division_by(TSR_VOP_DIV, type, divisor);
			check_division_by(TSR_VOP_REM, type, divisor);
		}
	}
}

static void integers_are_divided_and_counted_exactly(void **state)
{
	static const int codes[] = { TSR_VOP_DIV, TSR_VOP_REM, TSR_VOP_CLZ, TSR_VOP_POPCOUNT };

	for (int type = TSR_ISA_S32; type <= TSR_ISA_U64; type++) {
		for (size_t i = 0; i < COUNT(codes); i++)
			check_function(codes[i], type, 4001, 50);
	}
}

static void narrowing_rounds_to_nearest_even(void **state)
{
	for (int type = TSR_ISA_F8E4M3FN; type <= TSR_ISA_BF16; type++)
		check_sweep((struct tsr_isa_vop){ .code = TSR_VOP_NARROW,
						  .type = TSR_ISA_F32,
						  .imm = type },
			    TSR_ISA_F32, 40000, 5);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(arithmetic_is_right_on_special_values),
		cmocka_unit_test(conversions_saturate_and_round_once),
		cmocka_unit_test(every_small_float_is_decoded_and_encoded_again),
		cmocka_unit_test(functions_of_f32_stay_within_their_error),
		cmocka_unit_test(functions_of_f64_stay_within_their_error),
		cmocka_unit_test(a_divisor_that_repeats_divides_exactly),
		cmocka_unit_test(integers_are_divided_and_counted_exactly),
		cmocka_unit_test(narrowing_rounds_to_nearest_even),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
