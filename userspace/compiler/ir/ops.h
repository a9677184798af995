/* SPDX-License-Identifier: MIT */
/* What is known of each operation and attribute: the tables of ops.def and attrs.def. */
#ifndef TSR_COMPILER_IR_OPS_H
#define TSR_COMPILER_IR_OPS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum tsr_opcode {
#define OP(id, ...) TSR_OP_##id,
#include "compiler/ir/ops.def"
#undef OP
	TSR_OP_COUNT
};

enum tsr_attr_key {
	TSR_ATTR_NONE,
#define ATTR(id, ...) TSR_ATTR_##id,
#include "compiler/ir/attrs.def"
#undef ATTR
	TSR_ATTR_COUNT
};

enum tsr_attr_kind {
	TSR_ATTR_KIND_INT,
	TSR_ATTR_KIND_BOOL, /* an integer, 0 or 1 */
	TSR_ATTR_KIND_ENUM, /* an integer, from one of the enumerations below */
	TSR_ATTR_KIND_INTS,
	TSR_ATTR_KIND_REAL,
	TSR_ATTR_KIND_STRING,
	TSR_ATTR_KIND_LITERAL,
	TSR_ATTR_KIND_ENTRIES,
};

/* These have VHLO's numbers. */
enum tsr_comparison {
	TSR_DIR_EQ,
	TSR_DIR_NE,
	TSR_DIR_GE,
	TSR_DIR_GT,
	TSR_DIR_LE,
	TSR_DIR_LT
};
enum tsr_ordering {
	TSR_ORDER_NOTYPE,
	TSR_ORDER_FLOAT,
	TSR_ORDER_TOTAL,
	TSR_ORDER_SIGNED,
	TSR_ORDER_UNSIGNED,
};
enum tsr_transform {
	TSR_XFORM_FFT,
	TSR_XFORM_IFFT,
	TSR_XFORM_RFFT,
	TSR_XFORM_IRFFT
};
enum tsr_rng_algorithm {
	TSR_RNG_DEFAULT,
	TSR_RNG_THREE_FRY,
	TSR_RNG_PHILOX
};
enum tsr_distribution {
	TSR_RNG_UNIFORM = 1,
	TSR_RNG_NORMAL
};
enum tsr_solve_form {
	TSR_SOLVE_PLAIN = 1,
	TSR_SOLVE_TRANSPOSE,
	TSR_SOLVE_ADJOINT
};

enum tsr_trait {
	/* Classes of element type */
	TSR_TRAIT_PRED = 1 << 0,
	TSR_TRAIT_SINT = 1 << 1,
	TSR_TRAIT_UINT = 1 << 2,
	TSR_TRAIT_REAL = 1 << 3,
	TSR_TRAIT_COMPLEX = 1 << 4,
	TSR_TRAIT_INT = TSR_TRAIT_SINT | TSR_TRAIT_UINT,
	TSR_TRAIT_TENSOR = (1 << 5) - 1,

	TSR_TRAIT_EACH = 1 << 5, /* element-wise */
	TSR_TRAIT_COMMUTES = 1 << 6,
	TSR_TRAIT_EFFECT = 1 << 7, /* never removed, merged or reordered with another such */
	TSR_TRAIT_SCALAR_BODY = 1 << 8, /* its regions compute on single elements */
	TSR_TRAIT_EXPANDED = 1 << 9, /* gone once the front passes have run */
	TSR_TRAIT_COLLECTIVE = 1 << 10,
	TSR_TRAIT_QUANTIZED = 1 << 11,
	TSR_TRAIT_UNPARTITIONED = 1 << 12,
};

/*
 * The operands of tessera.exchange. It sends a slice of the first to a peer, and gives the second
 * with a slice replaced by what another peer sent. Both have rank 1, and the starts are clamped.
 */
enum tsr_exchange_operand {
	TSR_EXCHANGE_SOURCE,
	TSR_EXCHANGE_INTO,
	TSR_EXCHANGE_TO,
	TSR_EXCHANGE_FROM,
	TSR_EXCHANGE_SOURCE_START,
	TSR_EXCHANGE_INTO_START,
	TSR_EXCHANGE_OPERANDS,
};

#define TSR_ANY_COUNT (-1)

/* The custom call that waits for the infeed: token -> (tensor<i1>, token), false at its end. */
#define TSR_INFEED_READY "tessera.infeed_ready"

struct tsr_op_attr {
	enum tsr_attr_key key; /* TSR_ATTR_NONE for one that is skipped */
	int since; /* the first version of the VHLO operation that has it; 0 ends a list */
	const char *word; /* in the pretty form, or NULL */
};

struct tsr_op_info {
	const char *name;
	int operands, results, regions;
	unsigned int traits;
	const struct tsr_op_attr *attrs;
};

struct tsr_attr_info {
	const char *name;
	enum tsr_attr_kind kind;
};

extern const struct tsr_op_info tsr_op_table[TSR_OP_COUNT];
extern const struct tsr_attr_info tsr_attr_table[TSR_ATTR_COUNT];

/* The words of an enumerated attribute, by value, ending with NULL. */
const char *const *tsr_attr_words(enum tsr_attr_key key);

#endif
