// SPDX-License-Identifier: MIT
/* The tables of operations and attributes, as data. */
#include "compiler/ir/ops.h"

/* The short names that ops.def uses. As macros they would also replace the operations' ids. */
enum {
	ANY = TSR_ANY_COUNT,
	PRED = TSR_TRAIT_PRED,
	SINT = TSR_TRAIT_SINT,
	INT = TSR_TRAIT_INT,
	REAL = TSR_TRAIT_REAL,
	COMPLEX = TSR_TRAIT_COMPLEX,
	TENSOR = TSR_TRAIT_TENSOR,
	EACH = TSR_TRAIT_EACH,
	COMMUTES = TSR_TRAIT_COMMUTES,
	EFFECT = TSR_TRAIT_EFFECT,
	SCALAR_BODY = TSR_TRAIT_SCALAR_BODY,
	EXPANDED = TSR_TRAIT_EXPANDED,
	BETWEEN = TSR_TRAIT_COLLECTIVE | EFFECT | EXPANDED | TENSOR,
	UNPARTITIONED = TSR_TRAIT_UNPARTITIONED,
	QUANTIZED = TSR_TRAIT_QUANTIZED,
};

/* clang-format off */
#define A(key) { TSR_ATTR_##key, 1, NULL }
#define AS(key, word) { TSR_ATTR_##key, 1, word }
#define SINCE(key, version) { TSR_ATTR_##key, version, NULL }
#define SKIP(version) { TSR_ATTR_NONE, version, NULL }
#define CHANNEL AS(CHANNEL_ID, "handle"), { TSR_ATTR_CHANNEL_TYPE, INT32_MAX, "type" }
#define ATTRS(...) (const struct tsr_op_attr[]){ __VA_ARGS__ __VA_OPT__(,) SKIP(0) }
/* clang-format on */

const struct tsr_op_info tsr_op_table[TSR_OP_COUNT] = {
#define OP(id, name, operands, results, regions, traits, check, ...) \
	[TSR_OP_##id] = { name, operands, results, regions, traits, ATTRS(__VA_ARGS__) },
#include "compiler/ir/ops.def"
#undef OP
};

const struct tsr_attr_info tsr_attr_table[TSR_ATTR_COUNT] = {
	[TSR_ATTR_NONE] = { "", TSR_ATTR_KIND_INT },
#define ATTR(id, name, kind) [TSR_ATTR_##id] = { name, TSR_ATTR_KIND_##kind },
#include "compiler/ir/attrs.def"
#undef ATTR
};

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

static const char *const *const words[TSR_ATTR_COUNT] = {
	[TSR_ATTR_COMPARE_TYPE] = WORDS("NOTYPE", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED"),
	[TSR_ATTR_COMPARISON_DIRECTION] = WORDS("EQ", "NE", "GE", "GT", "LE", "LT"),
	[TSR_ATTR_FFT_TYPE] = WORDS("FFT", "IFFT", "RFFT", "IRFFT"),
	[TSR_ATTR_RNG_ALGORITHM] = WORDS("DEFAULT", "THREE_FRY", "PHILOX"),
	[TSR_ATTR_RNG_DISTRIBUTION] = WORDS("", "UNIFORM", "NORMAL"),
	[TSR_ATTR_TRANSPOSE_A] = WORDS("", "NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"),
};

const char *const *tsr_attr_words(enum tsr_attr_key key)
{
	return words[key];
}
