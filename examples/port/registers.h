/* SPDX-License-Identifier: MIT */
/*
 * The MXU: a matrix unit that multiplies int8 into one tile of int32 accumulators. It reads and
 * writes device memory itself. This is what its data sheet would say.
 */
#ifndef MXU_REGISTERS_H
#define MXU_REGISTERS_H

#include <stdint.h>

#define MXU_TILE 16 /* rows and columns of accumulators */
#define MXU_MAX_DEPTH 4096
#define MXU_MAX_SHIFT 31

/* All have 64 bits. A pitch is in bytes, and signed. */
enum mxu_register {
	MXU_OWNER, /* reads as 1 for just one reader, who has the unit until it writes here */
	MXU_STATUS,
	MXU_COMMAND, /* writing starts it */
	MXU_ROWS, /* 1 to MXU_TILE */
	MXU_COLUMNS,
	MXU_DEPTH, /* 1 to MXU_MAX_DEPTH */
	MXU_A, /* rows by depth, each row in one run */
	MXU_A_PITCH,
	MXU_B, /* depth by columns */
	MXU_B_PITCH,
	MXU_B_COLUMN_PITCH,
	MXU_C, /* rows by columns, each row in one run */
	MXU_C_PITCH,
	MXU_SHIFT, /* 0 to MXU_MAX_SHIFT */
	MXU_NUM_REGISTERS,
};

#define MXU_STATUS_BUSY 1

enum mxu_command {
	MXU_MULTIPLY = 1, /* accumulators = A B */
	MXU_STORE_WIDE, /* C = accumulators, as int32 */
	MXU_STORE_NARROW, /* C = accumulators >> shift, saturated to int8 */
};

/* On silicon these are a load and a store, with the barriers that device memory needs. */
uint64_t mxu_read(enum mxu_register reg);
void mxu_write(enum mxu_register reg, uint64_t value);

#endif
