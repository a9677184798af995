/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The instruction set: what the compiler emits and the firmware runs.
 *
 * It is private to a release. Any change raises TSR_ISA_VERSION, and a program file of another
 * version is compiled again when it is opened. All fields are little-endian, and unused ones zero.
 *
 * Code is a header followed by its tables, back to back, in the order of the header's counts.
 * Instructions work on whole tensors, which they name by views of the launch's bindings. The only
 * state between two instructions is the program counter; running past the last one ends a launch.
 */
#ifndef TESSERA_ISA_H
#define TESSERA_ISA_H

#include <stdint.h>

#define TSR_ISA_MAGIC 0x41534954u /* "TISA" */
#define TSR_ISA_VERSION 4

#define TSR_ISA_MAX_CODE_SIZE (64u << 20)
#define TSR_ISA_MAX_BINDINGS 65000
#define TSR_ISA_MAX_RANK 32
#define TSR_ISA_MAX_OPERANDS 128
#define TSR_ISA_MAX_KERNEL_OPS 2048
#define TSR_ISA_MAX_REDUCE_DEPTH 12 /* a chain of TSR_VOP_REDUCE, each using the one before */
#define TSR_ISA_MAX_EXTENT ((int64_t)1 << 48) /* bytes in a binding, and elements in a view */

/*
 * Instructions may share views, dimensions and kernels. With a copy of them for each instruction,
 * code of @size bytes may grow to this and no more, which keeps the cost of loading it linear.
 */
#define TSR_ISA_MAX_UNSHARED_SIZE(size) (8 * (uint64_t)(size) + (1u << 20))

struct tsr_isa_header {
	uint32_t magic;
	uint32_t version;
	uint32_t num_bindings;
	uint32_t num_instrs;
	uint32_t num_views;
	uint32_t num_dims;
	uint32_t num_indices;
	uint32_t num_vops;
};

/*
 * Element types. Those up to F64 are also the types of vector values, where a predicate is a U32
 * of 0 or 1. The others exist only in memory: reading one widens it exactly to S32, U32 or F32,
 * and writing one narrows that as TSR_VOP_NARROW does.
 *
 * The compiler keeps a complex tensor as two views, and a 4-bit integer in a byte.
 */
enum tsr_isa_type {
	TSR_ISA_S32,
	TSR_ISA_U32,
	TSR_ISA_S64,
	TSR_ISA_U64,
	TSR_ISA_F32,
	TSR_ISA_F64,
	TSR_ISA_PRED, /* a byte; any but zero reads as 1 */
	TSR_ISA_S8,
	TSR_ISA_U8,
	TSR_ISA_S16,
	TSR_ISA_U16,
	TSR_ISA_F8E4M3FN,
	TSR_ISA_F8E5M2,
	TSR_ISA_F16,
	TSR_ISA_BF16,
	TSR_ISA_NUM_TYPES,
};

/* Device memory is bound at a multiple of this. */
#define TSR_ISA_BINDING_ALIGN 64

enum tsr_isa_binding_kind {
	TSR_ISA_BIND_READ, /* device memory that is only read */
	TSR_ISA_BIND_WRITE, /* device memory that is read and written */
	TSR_ISA_BIND_RECEIVE, /* a channel that the program reads */
	TSR_ISA_BIND_SEND, /* a channel that the program writes */
	/* Channels for EXCHANGE, which a launch may leave empty. */
	TSR_ISA_BIND_TO_PEER,
	TSR_ISA_BIND_FROM_PEER,
	TSR_ISA_NUM_BINDING_KINDS,
};

/* What the launch's table must supply at the same position. */
struct tsr_isa_binding {
	uint64_t size; /* the least number of bytes; zero for a channel */
	uint32_t kind;
	uint32_t pad;
};

/*
 * The binding of a view with no memory, whose elements are their own positions: an iota. It may be
 * any input but that of BRANCH, SEND, EXCHANGE, GATHER, FFT or FACTOR.
 */
#define TSR_ISA_IOTA 0xffffffffu

/*
 * Element (i0, i1, ...) of a view is at this position, in elements from the binding's start:
 *
 *	offset + sum of i * dim.stride + sum of clamp(index, 0, index.limit) * index.stride
 *
 * Strides may be zero or negative, and may overlap, which is how broadcasts, reversals and sliding
 * windows cost nothing. No dimension is empty: the compiler drops work on empty tensors.
 */
struct tsr_isa_view {
	uint32_t binding;
	uint8_t type; /* of an iota: S32, U32, S64 or U64 */
	uint8_t rank;
	uint16_t num_indices; /* at most TSR_ISA_MAX_RANK; none for an iota */
	uint32_t first_dim;
	uint32_t first_index;
	int64_t offset;
};

struct tsr_isa_dim {
	int64_t size;
	int64_t stride;
};

/*
 * An offset that comes from data. @view holds integers in memory, and has no indices of its own.
 * It is a scalar, read once as the instruction starts, except where GATHER and SCATTER say.
 */
struct tsr_isa_index {
	uint32_t view;
	uint32_t pad;
	int64_t limit;
	int64_t stride;
};

/* Each operand of RECEIVE and SEND takes a multiple of this in the channel, padded with zeros. */
#define TSR_ISA_CHANNEL_ALIGN 8

/*
 * An instruction's operands are consecutive views, inputs and then outputs. Below, [a, b] is a
 * shape made of groups of dimensions; ranks[] gives the number in each group that it names, and
 * any group may have none. An output may be the very same view, of the same binding, as an input of
 * COPY, of LOOP or of an epilogue. Any other overlap gives unspecified values, but is safe.
 *
 * In REDUCE, SCAN, SCATTER and SORT, the i-th input, start and output have one type, to which each
 * application of the kernel narrows its i-th result.
 *
 * The order in which floats are combined depends on the instruction alone.
 */
enum tsr_isa_op {
	/* Goes to @target. */
	TSR_ISA_JUMP,
	/* One scalar PRED input. Goes to @target if it is false. */
	TSR_ISA_BRANCH,
	/* Fills its outputs, in order, from the channel bound at @target. They are dense. */
	TSR_ISA_RECEIVE,
	/* Writes its inputs, in order, to the channel bound at @target. They are dense. */
	TSR_ISA_SEND,
	/*
	 * Waits until the channel bound at @target has data or has ended, and writes which to its
	 * one scalar PRED output: true for data.
	 */
	TSR_ISA_AWAIT,
	/*
	 * Sends a message to one peer while it receives one from another. Its operands are those of
	 * enum tsr_isa_exchange_operand. The channel to peer q is bound at @target + 2 * q, and the
	 * one from it is next.
	 */
	TSR_ISA_EXCHANGE,
	/*
	 * Offers a named operation to the engines. If one takes it, that fills the outputs, and the
	 * program goes on at @target, which lies ahead. If none does, the instructions up to there
	 * fill them: they are its decomposition. Operands are dense, and have the dimensions and
	 * types of the source. In the place of a kernel it has a struct tsr_isa_composite.
	 */
	TSR_ISA_COMPOSITE,

	/* One input and one output, of one shape and type. */
	TSR_ISA_COPY,
	/*
	 * A fused loop. Every operand is [outer, row], and ranks = { row }. The kernel maps inputs
	 * to outputs, and may reduce values along the row and go on with the results. An output
	 * whose strides in the row are all zero takes a value that is the same along the row.
	 */
	TSR_ISA_LOOP,
	/*
	 * Inputs are n views of [outer, row] and then n scalars to start from; outputs are n views
	 * of [outer]; ranks = { row }. The kernel takes n earlier and n later values, gives n, and
	 * may be applied in any association.
	 */
	TSR_ISA_REDUCE,
	/* As REDUCE, but the row has one dimension and the outputs keep it, for every prefix. */
	TSR_ISA_SCAN,
	/*
	 * Inputs 0 and 1 are [batch, m, k] and [batch, k, n]; all other operands are [batch, m, n];
	 * ranks = { batch, m, n, k }. Products are formed and summed in @type, a vector type to
	 * which both inputs are converted. The kernel is the epilogue: its input 0 is the sum, and
	 * the next are inputs 2 and up. With no kernel, the sum goes to the one output.
	 *
	 * A convolution is this instruction on a view of sliding windows.
	 */
	TSR_ISA_MATMUL,
	/*
	 * COPY on [batch, window], ranks = { batch }, where the input's indices are views of
	 * [batch]: each window starts at its own clamped offset.
	 */
	TSR_ISA_GATHER,
	/*
	 * n inputs and n outputs of [batch, window], ranks = { batch }, where the outputs' indices
	 * are views of [batch]; all outputs have the same index views and limits. A window with an
	 * index outside 0..limit is skipped. Windows are applied in row-major order of the batch.
	 * The kernel takes n old and n new values and gives n; with none, new replaces old.
	 */
	TSR_ISA_SCATTER,
	/*
	 * A stable sort of n inputs of [outer, length] along the last dimension. The n outputs may
	 * be shorter there, and keep the first elements. The kernel takes a left and a right value
	 * of each input in turn, and gives true if left goes before right.
	 */
	TSR_ISA_SORT,
	/*
	 * The discrete Fourier transform along the last dimension, of any length, not scaled. Two
	 * inputs and two outputs, real and imaginary, of one shape, and all F32 or all F64.
	 * Swapping real and imaginary on both sides gives the inverse.
	 */
	TSR_ISA_FFT,
	/*
	 * A factorisation or a solve: the one that @type names in isa_factor.h. Every operand is
	 * [batch, rows, columns], with one dimension for each. Those that hold reals are all F32 or
	 * all F64.
	 */
	TSR_ISA_FACTOR,
	TSR_ISA_NUM_OPS,
};

enum tsr_isa_exchange_operand {
	TSR_ISA_EXCHANGE_SENT, /* dense */
	TSR_ISA_EXCHANGE_TO, /* a scalar S32: the peer; if it is negative, nothing is sent */
	TSR_ISA_EXCHANGE_FROM, /* the same; if it is negative, the output stays as it is */
	TSR_ISA_EXCHANGE_TAG, /* a scalar U64 */
	TSR_ISA_EXCHANGE_TIMEOUT, /* a scalar U64: nanoseconds with no progress; zero for ever */
	TSR_ISA_EXCHANGE_RECEIVED, /* the one output; dense */
};

/* What goes before the bytes of a message. The receiver fails unless it expects the very same. */
struct tsr_isa_message {
	uint64_t tag;
	uint64_t size;
};

struct tsr_isa_instr {
	uint8_t op;
	uint8_t type;
	uint8_t num_inputs;
	uint8_t num_outputs;
	uint8_t ranks[4];
	uint32_t first_view;
	uint32_t first_vop; /* the kernel */
	uint32_t num_vops;
	uint32_t target; /* an instruction, or one past the last; or a binding */
};

/*
 * A kernel is straight-line vector bytecode in which each operation defines one value, numbered by
 * its position in the kernel. Operands a, b and c are earlier values, of the operation's own type
 * unless it says otherwise. INPUT and OUTPUT have the type to which their view widens, and NARROW
 * that to which imm does. The firmware chooses registers and hoists what does not vary.
 *
 * Floats follow IEEE 754, with subnormals, and operations are never contracted. Integers wrap.
 */
enum tsr_isa_vop_code {
	TSR_VOP_INPUT, /* the kernel's input number imm */
	TSR_VOP_OUTPUT, /* a is the kernel's output number imm; each has exactly one */
	TSR_VOP_CONSTANT, /* the bits of imm */

	/* a has any type. Float to integer truncates and saturates, and NaN gives zero. */
	TSR_VOP_CONVERT,
	TSR_VOP_BITCAST, /* a has another type of the same width */
	/*
	 * The value that a has after a trip through memory type imm: integers wrap, PRED compares
	 * with zero, floats round to nearest even. For a float imm, a may have any type, and is
	 * rounded only once.
	 */
	TSR_VOP_NARROW,
	TSR_VOP_TO_BITS, /* U32: the encoding of F32 a in the small float type imm */
	TSR_VOP_FROM_BITS, /* F32: what U32 a encodes in the small float type imm */
	TSR_VOP_SELECT, /* b where U32 a is not zero, else c */

	/* U32 results, from a and b of any one type. */
	TSR_VOP_EQ,
	TSR_VOP_NE,
	TSR_VOP_LT,
	TSR_VOP_LE,

	/* Any type. */
	TSR_VOP_ADD,
	TSR_VOP_SUB,
	TSR_VOP_MUL,
	TSR_VOP_DIV, /* integers: a / 0 has all bits set, and MIN / -1 is MIN */
	TSR_VOP_REM, /* with the sign of a; integers: a % 0 is a, and MIN % -1 is 0 */
	TSR_VOP_MIN, /* NaN wins, and -0 is less than +0 */
	TSR_VOP_MAX,
	TSR_VOP_POW,
	TSR_VOP_NEG,
	TSR_VOP_ABS,
	TSR_VOP_SIGN,

	/* Integers. A shift's count is unsigned, and may be the width or more. */
	TSR_VOP_AND,
	TSR_VOP_OR,
	TSR_VOP_XOR,
	TSR_VOP_SHL,
	TSR_VOP_SHR, /* fills with zeros */
	TSR_VOP_SAR, /* fills with the top bit */
	TSR_VOP_CLZ,
	TSR_VOP_POPCOUNT,

	/* Floats. */
	TSR_VOP_FLOOR,
	TSR_VOP_CEIL,
	TSR_VOP_ROUND_EVEN,
	TSR_VOP_ROUND_AWAY,
	TSR_VOP_SQRT,
	TSR_VOP_RSQRT,
	TSR_VOP_CBRT,
	TSR_VOP_EXP,
	TSR_VOP_EXPM1,
	TSR_VOP_LOG,
	TSR_VOP_LOG1P,
	TSR_VOP_LOGISTIC,
	TSR_VOP_TANH,
	TSR_VOP_ERF,
	TSR_VOP_SIN,
	TSR_VOP_COS,
	TSR_VOP_TAN,
	TSR_VOP_ATAN2,

	/* LOOP only: a, combined along the row by imm: ADD, MUL, MIN, MAX, AND, OR or XOR. */
	TSR_VOP_REDUCE,
	/*
	 * LOOP only: the element that lies clamp(b, 0, limit) * stride positions past the one that a
	 * reads. a is an INPUT in memory, b is S32, and imm is a TSR_TABLE(). No output may overlap
	 * what it can reach.
	 */
	TSR_VOP_LOOKUP,
	/*
	 * Only in a LOOP with no row, and only as what an OUTPUT of a vector type gives: combines a
	 * into the element that lies b * stride positions past the one in hand, unless S32 b is
	 * outside 0..limit. imm is a TSR_TABLE(), with an operation as for REDUCE. Nothing may use
	 * that OUTPUT.
	 */
	TSR_VOP_DEPOSIT,
	TSR_VOP_NUM_CODES,
};

/* limit * stride is less than 2^31, and the operand must fit in its binding when moved that far. */
#define TSR_TABLE(limit, stride, operation) \
	((uint64_t)(limit) | (uint64_t)(stride) << 32 | (uint64_t)(operation) << 56)
#define TSR_TABLE_MAX_STRIDE 0xffffff /* and at least 1 */
#define TSR_TABLE_LIMIT(imm) ((int64_t)(uint32_t)(imm))
#define TSR_TABLE_STRIDE(imm) ((int64_t)((imm) >> 32 & TSR_TABLE_MAX_STRIDE))
#define TSR_TABLE_OPERATION(imm) ((imm) >> 56)
#define TSR_TABLE_REACH(imm) (TSR_TABLE_LIMIT(imm) * TSR_TABLE_STRIDE(imm))

struct tsr_isa_vop {
	uint8_t code;
	uint8_t type;
	uint16_t a;
	uint16_t b;
	uint16_t c;
	uint64_t imm;
};

#define TSR_ISA_MAX_ATTRIBUTES 32

enum tsr_isa_attribute_kind {
	TSR_ISA_INTEGER, /* a boolean too */
	TSR_ISA_REAL,
	TSR_ISA_TEXT,
};

/* The elements of a list are consecutive attributes of one name. */
struct tsr_isa_attribute {
	char name[31];
	uint8_t kind;
	union {
		int64_t integer;
		double real;
		char text[32];
	};
};

/* It fills a whole number of vops. The last byte of each string is zero. */
struct tsr_isa_composite {
	char name[56];
	int32_t version;
	uint32_t num_attributes;
	struct tsr_isa_attribute attributes[];
};

#define TSR_ISA_COMPOSITE_VOPS(num_attributes)                   \
	((sizeof(struct tsr_isa_composite) +                     \
	  (num_attributes) * sizeof(struct tsr_isa_attribute)) / \
	 sizeof(struct tsr_isa_vop))

/* Where the tables of some code are, for whoever reads it. This is no part of the code. */
struct tsr_isa_tables {
	const struct tsr_isa_header *header;
	const struct tsr_isa_binding *bindings;
	const struct tsr_isa_instr *instrs;
	const struct tsr_isa_view *views;
	const struct tsr_isa_dim *dims;
	const struct tsr_isa_index *indices;
	const struct tsr_isa_vop *vops;
};

/* Why the verifier refused code. */
enum tsr_isa_flaw {
	TSR_ISA_FLAW_HEADER = 1, /* the magic number, or counts that do not match the size */
	TSR_ISA_FLAW_VERSION,
	TSR_ISA_FLAW_BINDING,
	TSR_ISA_FLAW_VIEW, /* malformed */
	TSR_ISA_FLAW_BOUNDS, /* a view reaches outside its binding */
	TSR_ISA_FLAW_READ_ONLY,
	TSR_ISA_FLAW_INSTR, /* an unknown operation, or a field out of range */
	TSR_ISA_FLAW_SHAPE,
	TSR_ISA_FLAW_TYPE,
	TSR_ISA_FLAW_KERNEL,
	TSR_ISA_FLAW_TOO_LARGE, /* past a limit of the engines */
};

#endif
