/* SPDX-License-Identifier: MIT */
/*
 * A chain is a run of a kernel's plain steps, done together on a block of vectors at a time. The
 * processor's registers hold one value, which each link combines with operands in memory.
 */
#ifndef TSR_ENGINES_CHAIN_H
#define TSR_ENGINES_CHAIN_H

#include "engines/simd.h"

/* A place is the number of a step; or from here on, of a spill, which holds just one block. */
#define TSR_SPILLED 0x8000
#define TSR_SPILLS 32
#define TSR_SPILL_SIZE 1024

enum tsr_link_flags {
	TSR_LINK_LOAD = 1, /* @first is held before the operation */
	TSR_LINK_STORE = 2, /* what is held after it goes to @result */
};

/* Of floats, with x held, and b and c the second and third operands. Each is rounded twice. */
enum tsr_link_product {
	TSR_LINK_PLUS_PRODUCT, /* x + b * c */
	TSR_LINK_MINUS_PRODUCT, /* x - b * c */
	TSR_LINK_PRODUCT_MINUS, /* b * c - x */
	TSR_LINK_SQUARE, /* x * x */
	TSR_LINK_PRODUCTS,
};

enum {
	/* A selection is named for what is held. The other two operands keep their order. */
	TSR_LINK_SELECT_BY,
	TSR_LINK_SELECT_THEN,
	TSR_LINK_SELECT_ELSE,
	TSR_LINK_ROTATE, /* left by @third bits, which is from 1 to 31 */
	TSR_LINK_ROUND_BF16,
	TSR_LINK_ADD_ASIDE, /* of U32, straight to the spill @result, so that what is held stays */
	TSR_LINK_F32_PRODUCTS,
	TSR_LINK_F64_PRODUCTS = TSR_LINK_F32_PRODUCTS + TSR_LINK_PRODUCTS,
	TSR_LINK_PLAIN =
		TSR_LINK_F64_PRODUCTS + TSR_LINK_PRODUCTS, /* and up: see struct tsr_simd */
	TSR_LINK_REVERSED = 128, /* added to a TSR_LINK_BINARY whose right operand is held */
};

struct tsr_link {
	uint8_t operation;
	uint8_t flags;
	uint16_t first;
	uint16_t second;
	uint16_t third;
	uint16_t result;
};

struct tsr_chain {
	uint16_t steps;
	uint16_t length;
	struct tsr_link links[];
};

enum tsr_link_form {
	TSR_LINK_UNARY,
	TSR_LINK_BINARY,
	TSR_LINK_COMMUTES,
};

struct tsr_link_operation {
	tsr_map_fn *map;
	enum tsr_link_form form;
};

#endif
