/* SPDX-License-Identifier: MIT */
/*
 * The actions that a routine is made of. They work on registers, which are bytes of the thread's
 * own memory, and are named by their offsets. A register holds a scalar, a pointer, or lines of
 * whole chunks. What pads a line to that is computed on, but never reaches a binding.
 */
#ifndef TSR_ENGINES_ROUTINE_ACTION_H
#define TSR_ENGINES_ROUTINE_ACTION_H

#include "engines/engine.h"
#include "engines/simd.h"

/* The bytes in the widest vector. Actions read and write registers in such steps. */
#define TSR_WIDEST_VECTOR 64

/* The registers below this serve one instruction after another. The first is never used. */
#define TSR_FIRST_KEPT ((uint32_t)TSR_ROUTINE_REGISTERS / 4)

/* A kind that is marked with a star has a pointer in register a, and one with two, in @to. */
enum tsr_action_kind {
	/* On scalars: @to is computed from a, b, c and d. */
	TSR_ACT_TERM_F32, /* the form is a TSR_TERM() */
	TSR_ACT_TERM_F64,
	TSR_ACT_WORD, /* the form is an enum tsr_word_form */
	TSR_ACT_SCALAR, /* or an enum tsr_scalar_form */

	/*
	 * These add d bytes to a pointer for each step of an index: the one in register b, brought
	 * within 0..c, if they have an @index_type. GET and PUT move @bytes, a power of two.
	 */
	TSR_ACT_GET, /* * */
	TSR_ACT_PUT, /* ** */
	TSR_ACT_AIM, /* * gives the pointer itself */

	/* To instruction b, which is c actions on, or else elsewhere. That is charged d nanoseconds. */
	TSR_ACT_JUMP,
	TSR_ACT_BRANCH, /* unless the byte in register a is set */
	/* Each of these does the work of the next too. The form is the size of their integers. */
	TSR_ACT_TEST, /* a signed "less than", before a BRANCH on its result */
	TSR_ACT_COUNT, /* a sum, before a JUMP to a TEST */

	/* On @bytes of vectors. An operand repeats, as its offset is ANDed with its entry in @masks. */
	TSR_ACT_TERMS_F32,
	TSR_ACT_TERMS_F64,
	TSR_ACT_PLAIN, /* the form is an enum tsr_plain_form */
	TSR_ACT_GET_LINE, /* * as GET, and then zeros up to masks[1] */
	TSR_ACT_PUT_LINE, /* ** as PUT */
	TSR_ACT_CALL, /* a struct tsr_call, at a in the data */
	TSR_ACT_SPREAD, /* a chunk of copies of the @bytes in register a */

	/* On b lines, which are c bytes apart at the pointer, and d in the register. */
	TSR_ACT_READ, /* * @bytes of each */
	TSR_ACT_WRITE, /* ** the same, with masks[0] */
	TSR_ACT_SPREAD_LINES, /* * */

	/* By b entries of a table, at c in the data. */
	TSR_ACT_PICK, /* * elements of @bytes, by their offsets as int32_t */
	TSR_ACT_PLACE, /* ** the same, by struct tsr_placing */
	TSR_ACT_SHUFFLE, /* by struct tsr_shuffle */

	/* These start and end a routine. In a binding, a is its number and @wide the offset. */
	TSR_ACT_SET, /* to @wide */
	TSR_ACT_INITIALIZE, /* b bytes, from c in the data */
	TSR_ACT_POINT, /* into a binding */
	TSR_ACT_POINT_WITHIN, /* at register a */
	TSR_ACT_IMPORT, /* b bytes of a binding, and then zeros up to c */
	TSR_ACT_EXPORT, /* b bytes, from register @to */
};

#define TSR_NO_INDEX TSR_NUM_VECTOR_TYPES

struct tsr_action {
	uint8_t kind;
	union {
		uint8_t form;
		uint8_t index_type;
	};
	uint16_t bytes;
	uint32_t to;
	uint32_t a;
	uint32_t b;
	int32_t c;
	int32_t d;
	union {
		uint16_t masks[4];
		uint64_t wide;
	};
};

/* The operands of a map, the result first. */
struct tsr_call {
	tsr_map_fn *map;
	int32_t lines;
	int32_t lanes;
	struct tsr_call_grid {
		uint32_t at;
		uint16_t line;
		uint16_t lane;
	} grids[4];
};

struct tsr_placing {
	int32_t to; /* from the pointer */
	uint32_t from; /* a register */
};

#define TSR_SHUFFLE_WINDOW (4 * TSR_WIDEST_VECTOR)

/* Makes the words of one widest vector, from those in the window of registers at @from. */
struct tsr_shuffle {
	uint32_t from;
	uint8_t words[TSR_WIDEST_VECTOR / 4];
};

/*
 * A term is (a @left b) @join (c @right d), rounded at each step. A side with no operation is just
 * its first operand.
 */
enum tsr_term_operation {
	TSR_TERM_NONE,
	TSR_TERM_MUL,
	TSR_TERM_ADD,
	TSR_TERM_SUB,
};

#define TSR_TERM(left, join, right) ((join) << 4 | (left) << 2 | (right))

enum tsr_plain_form {
	TSR_PLAIN_SELECT, /* of 32 bits */
	TSR_PLAIN_ROTATE, /* left by c bits, which is from 1 to 31 */
	TSR_PLAIN_ROTATE_XOR, /* the same, and then XOR with b */
	TSR_PLAIN_LINK, /* and up: the links of struct tsr_simd */
};

/*
 * The operations that have a form on scalars, which gives the bits that the vector code would.
 *
 * X(code, the type of its last operand, the type of a and b, that of the result, expression)
 */
/* clang-format off */
#define TSR_COMPARING_FORMS(X, T, t)                                     \
	X(EQ, T, t, u32, (a == b))                                       \
	X(NE, T, t, u32, (a != b))                                       \
	X(LT, T, t, u32, (a < b))                                        \
	X(LE, T, t, u32, (a <= b))

#define TSR_ORDERING_FORMS(X, T, t)                                      \
	X(LT, T, t, u32, (a < b))                                        \
	X(LE, T, t, u32, (a <= b))                                       \
	X(MIN, T, t, t, (a < b ? a : b))                                 \
	X(MAX, T, t, t, (a > b ? a : b))

/* These serve the signed type too. */
#define TSR_BITS_FORMS(X, U, u, s, width)                                \
	X(ADD, U, u, u, (a + b))                                         \
	X(SUB, U, u, u, (a - b))                                         \
	X(MUL, U, u, u, (a * b))                                         \
	X(NEG, U, u, u, (-a))                                            \
	X(AND, U, u, u, (a & b))                                         \
	X(OR, U, u, u, (a | b))                                          \
	X(XOR, U, u, u, (a ^ b))                                         \
	X(SHL, U, u, u, (b < (width) ? a << b : 0))                      \
	X(SHR, U, u, u, (b < (width) ? a >> b : 0))                      \
	X(SAR, U, u, s, ((s)a >> (b < (width) ? b : (width) - 1)))       \
	X(EQ, U, u, u32, (a == b))                                       \
	X(NE, U, u, u32, (a != b))

#define TSR_DIVIDING_FORMS(X, S, U, s, u)                                \
	X(DIV, U, u, u, (b ? a / b : (u)-1))                             \
	X(REM, U, u, u, (b ? a % b : a))                                 \
	X(DIV, S, s, u, (b == -1 ? -(u)a : (u)(b ? a / b : -1)))         \
	X(REM, S, s, s, (b == -1 ? 0 : (b ? a % b : a)))                 \
	X(ABS, S, s, u, (a < 0 ? -(u)a : (u)a))                          \
	X(SIGN, S, s, s, ((a > 0) - (a < 0)))

#define TSR_REAL_FORMS(X, T, t, suffix)                                  \
	X(DIV, T, t, t, (a / b))                                         \
	X(NEG, T, t, t, (-a))                                            \
	X(ABS, T, t, t, __builtin_fabs##suffix(a))                       \
	X(SQRT, T, t, t, __builtin_sqrt##suffix(a))                      \
	X(RSQRT, T, t, t, (1 / __builtin_sqrt##suffix(a)))               \
	X(FLOOR, T, t, t, __builtin_floor##suffix(a))                    \
	X(MIN, T, t, t, least_##t(SPLAT(v##t, a), SPLAT(v##t, b))[0])    \
	X(MAX, T, t, t, most_##t(SPLAT(v##t, a), SPLAT(v##t, b))[0])     \
	TSR_COMPARING_FORMS(X, T, t)

#define TSR_WORD_FORMS(X)                                                \
	TSR_BITS_FORMS(X, U32, u32, s32, 32)                             \
	TSR_ORDERING_FORMS(X, S32, s32) TSR_ORDERING_FORMS(X, U32, u32)

#define TSR_SCALAR_FORMS(X)                                              \
	TSR_REAL_FORMS(X, F32, f32, f) TSR_REAL_FORMS(X, F64, f64, )     \
	TSR_BITS_FORMS(X, U64, u64, s64, 64)                             \
	TSR_ORDERING_FORMS(X, S64, s64) TSR_ORDERING_FORMS(X, U64, u64)  \
	TSR_DIVIDING_FORMS(X, S32, U32, s32, u32)                        \
	TSR_DIVIDING_FORMS(X, S64, U64, s64, u64)

/* The conversions that are those of C. X(from, to, and the names of those types) */
#define TSR_CONVERTING_FORMS(X)                                          \
	X(S32, U64, s32, u64) X(U32, U64, u32, u64) X(U64, U32, u64, u32) \
	X(S32, F32, s32, f32) X(U32, F32, u32, f32) X(S64, F32, s64, f32) \
	X(S32, F64, s32, f64) X(U32, F64, u32, f64) X(S64, F64, s64, f64) \
	X(F32, F64, f32, f64) X(F64, F32, f64, f32)

#define TSR_FORM_NAME(code, T, t, result, expression) TSR_FORM_##code##_##T,
#define TSR_CONVERSION_NAME(F, T, from, to) TSR_FORM_##F##_TO_##T,

/* No form is zero. */
enum tsr_word_form {
	TSR_FORM_SELECT_32 = 1,
	TSR_FORM_ROTATE, /* as TSR_PLAIN_ROTATE */
	TSR_FORM_ROTATE_XOR,
	TSR_FORM_WRAP, /* a, with b added if it is negative */
	TSR_FORM_MOVE_32,
	TSR_FORM_FLAG, /* whether the byte in register a is set */
	TSR_WORD_FORMS(TSR_FORM_NAME)
	TSR_NUM_WORD_FORMS,
};

enum tsr_scalar_form {
	TSR_FORM_SELECT_64 = TSR_NUM_WORD_FORMS,
	TSR_FORM_MOVE_64,
	TSR_SCALAR_FORMS(TSR_FORM_NAME)
	TSR_CONVERTING_FORMS(TSR_CONVERSION_NAME)
};
/* clang-format on */

/* What actions work on. */
struct tsr_stage {
	char *registers;
	char *const *bindings;
	const char *data;
	int64_t left; /* nanoseconds: when there are none, the next jump leaves */
};

#endif
