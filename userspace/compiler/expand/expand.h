/* SPDX-License-Identifier: MIT */
/* The passes that replace what the device lacks with what it has, each in the file of its name. */
#ifndef TSR_COMPILER_EXPAND_EXPAND_H
#define TSR_COMPILER_EXPAND_EXPAND_H

#include "compiler/ir/make.h"

void tsr_expand_spellings(struct tsr_module *module);
void tsr_expand_custom_calls(struct tsr_module *module);
void tsr_expand_dynamic(struct tsr_module *module);
void tsr_expand_einsum(struct tsr_module *module);
void tsr_expand_ragged_dot(struct tsr_module *module);
void tsr_expand_lone_window(struct tsr_module *module);
void tsr_expand_map(struct tsr_module *module);
void tsr_expand_collectives(struct tsr_module *module);
void tsr_expand_select_and_scatter(struct tsr_module *module);
void tsr_expand_batch_norm(struct tsr_module *module);
void tsr_expand_linalg(struct tsr_module *module);
void tsr_expand_rng(struct tsr_module *module);
void tsr_expand_random_bits(struct tsr_module *module);
void tsr_expand_promotions(struct tsr_module *module);
void tsr_expand_chlo(struct tsr_module *module);
void tsr_expand_complex(struct tsr_module *module);
void tsr_expand_unpool(struct tsr_module *module);

/* In map.c: what the scalarized @region gives for each element of @args, which have one shape. */
struct tsr_value *tsr_apply_region(struct tsr_builder *b, struct tsr_region *region,
				   struct tsr_value *const *args);

/* In short_dot.c: the result of @dot as element-wise operations, or NULL if its sums are long. */
struct tsr_value *tsr_write_out_dot(struct tsr_builder *b, const struct tsr_op *dot);

/* In linalg_calls.c: replaces the custom call @op, if it is a factorisation or a solve. */
bool tsr_expand_linalg_call(struct tsr_builder *b, struct tsr_op *op);

static inline bool tsr_is_complex(const struct tsr_ir_type *type)
{
	return tsr_element_class(type->element) == TSR_TRAIT_COMPLEX;
}

/* The type in which a long computation on floating-point or complex @type is done. */
static inline enum tsr_type tsr_at_least_f32(enum tsr_type type)
{
	return tsr_types[type].bits < 32 ? TSR_F32 : type;
}

static inline enum tsr_type tsr_unsigned_of(int bits)
{
	enum tsr_type type = TSR_U4;

	while (tsr_types[type].bits < bits)
		type++;
	return type;
}

#endif
