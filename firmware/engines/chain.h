/* SPDX-License-Identifier: MIT */
/*
 * A chain is a run of a kernel's plain steps, done together on a few vectors at a time. Its values
 * stay in two banks of the processor's registers, and go to memory only if they must.
 */
#ifndef TSR_ENGINES_CHAIN_H
#define TSR_ENGINES_CHAIN_H

#include "engines/simd.h"

/* A place is the number of a step; or from here on, of a spill, which holds just one block. */
#define TSR_SPILLED 0x8000
#define TSR_SPILLS 32
#define TSR_SPILL_SIZE 512

/* In the order in which they happen. The result of the operation replaces the first bank. */
enum tsr_link_flags {
	TSR_LINK_SWAP = 1,
	TSR_LINK_LOAD_FIRST = 2,
	TSR_LINK_LOAD_SECOND = 4,
	TSR_LINK_COPY = 8, /* the first bank to the second */
	TSR_LINK_STORE = 16,
};

/* A selection is named for what its third operand is. The banks have the other two, in order. */
enum {
	TSR_LINK_SELECT_BY,
	TSR_LINK_SELECT_THEN,
	TSR_LINK_SELECT_ELSE,
	TSR_LINK_ROTATE, /* left by @third bits, which is from 1 to 31 */
	TSR_LINK_PLAIN, /* and up: see struct tsr_simd */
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
	uint16_t length; /* links, which is also steps */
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
