/* SPDX-License-Identifier: MIT */
/*
 * The compiler's one intermediate form: StableHLO in SSA, with static shapes, held in an arena.
 *
 * A module owns all of its memory, so nothing is freed singly. That lets a failure unwind: code
 * that reads, checks or builds IR runs inside tsr_module_try(), and tsr_raise() returns from there
 * with an error. So tsr_alloc() and the builder never return NULL. A function that returns a
 * struct tsr_error never unwinds; any other that takes a module or a builder may, so its caller
 * must hold nothing but the module's memory.
 */
#ifndef TSR_COMPILER_IR_IR_H
#define TSR_COMPILER_IR_IR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <tessera/shape.h>

#include "compiler/ir/ops.h"
#include "compiler/ir/table.h"
#include "error/error.h"

#define TSR_IR_MAX_RANK 16
#define TSR_IR_MAX_DEPTH 64 /* of regions, tuples and attributes inside one another */
#define TSR_IR_MAX_ELEMENTS (INT64_C(1) << 48) /* in a tensor, counting a size of 0 as 1 */
#define TSR_IR_MAX_TUPLE 65536 /* members of a tuple, and of the tuples in it */
#define TSR_IR_MAX_NAME 4096 /* bytes in the name of a callee, and in any other string attribute */
#define TSR_IR_MAX_ENTRIES 32 /* that are kept of a composite's attributes */
#define TSR_IR_MAX_CALLS 256 /* the depth of calls */
#define TSR_IR_MAX_OPS (1 << 22) /* operations in a function, once inlined and expanded */

enum tsr_ir_kind {
	TSR_IR_TENSOR,
	TSR_IR_TOKEN,
	TSR_IR_TUPLE
};

/* Interned: two types of one module are equal if the pointers are. */
struct tsr_ir_type {
	enum tsr_ir_kind kind;
	enum tsr_type element; /* 0 unless a tensor */
	int rank;
	int64_t count; /* of elements */
	const int64_t *dims;

	int member_count; /* of a tuple */
	int depth; /* of tuples; 0 for other types */
	int leaves; /* the tensors and tokens in it */
	int nodes; /* the leaves and the tuples in it, itself included */
	const struct tsr_ir_type *const *members;
	const int *first_leaves; /* by member: how many leaves come before it */
};

/* Where the user's own source made an operation. */
struct tsr_origin {
	const char *name; /* such as "jit(step)/dot_general", or NULL */
	const char *file; /* such as "train.py", or NULL */
	uint32_t line, column;
};

struct tsr_location {
	uint32_t line, column; /* in the program text; in bytecode, 0 and a byte offset */
	const struct tsr_origin *origin; /* or NULL */
};

struct tsr_ints {
	int count;
	const int64_t *at;
};

/*
 * A constant's elements, row-major and as in host memory: a pred is a byte of 0 or 1, and a 4-bit
 * integer is a byte whose high bits are zero. @data may point into the input, and be unaligned.
 */
struct tsr_literal {
	const struct tsr_ir_type *type;
	const void *data;
	bool splat; /* @data holds one element, which stands for all */
};

/* A number or a string in a dictionary. The elements of a list are entries of one name, in a row. */
struct tsr_entry {
	const char *name;
	enum tsr_attr_kind kind; /* INT, REAL or STRING */
	union {
		int64_t integer;
		double real;
		const char *string;
	};
};

struct tsr_entries {
	int count; /* -1 if the dictionary has more than TSR_IR_MAX_ENTRIES, or anything else */
	const struct tsr_entry *at;
};

struct tsr_attr {
	struct tsr_attr *next;
	enum tsr_attr_key key;
	union {
		int64_t integer;
		double real;
		struct tsr_ints ints;
		const char *string;
		const struct tsr_literal *literal;
		struct tsr_entries entries;
	};
};

struct tsr_value {
	const struct tsr_ir_type *type;
	struct tsr_op *op; /* that defines it; NULL for a region's argument */
	struct tsr_value *replacement; /* see tsr_value_replace() */
	int index; /* among its operation's results, or its region's arguments */
	uint32_t id; /* unique, and below the module's value_count: an index for side tables */
	uint32_t uses; /* as of the last tsr_module_number() */
};

struct tsr_op {
	struct tsr_op *prev, *next;
	struct tsr_region *parent;
	enum tsr_opcode code;
	int operand_count, result_count, region_count;
	struct tsr_value **operands;
	struct tsr_value *results;
	struct tsr_region *regions;
	struct tsr_attr *attrs; /* immutable, so operations may share a list */
	struct tsr_location location;
};

/* One block, whose last operation is a return. It may use the values of the regions around it. */
struct tsr_region {
	struct tsr_op *first, *last;
	struct tsr_op *owner; /* NULL for a function's body */
	int arg_count;
	struct tsr_value *args;
};

/* What a function says of one argument or result, besides its type. */
struct tsr_port {
	const char *name; /* from the argument's location, or jax.result_info; or NULL */
	const char *layout_mode; /* mhlo.layout_mode: "default", "auto", "{0,1}"; or NULL */
	int aliased_result; /* tf.aliasing_output, checked for range and size; or -1 */
	bool donor; /* jax.buffer_donor */
};

struct tsr_function {
	struct tsr_function *next;
	const char *name;
	bool is_public;
	struct tsr_region body;
	struct tsr_port *args; /* body.arg_count of them */
	int result_count;
	struct tsr_port *results;
	const struct tsr_ir_type **result_types;
	struct tsr_location location;
	int index; /* in the module's list, as read */
};

struct tsr_module {
	const char *file; /* for messages */
	const char *name; /* such as "jit_step", or NULL */
	int replicas, partitions; /* mhlo.num_replicas and mhlo.num_partitions, or 1 */
	uint8_t *sends; /* as in struct tsr_program; NULL until a collective is expanded */
	struct tsr_function *functions;
	int function_count;
	struct tsr_function *entry;
	uint32_t value_count;
	uint32_t ops_built; /* ever, which bounds what expansion may take */
	struct tsr_location cursor; /* what is being worked on: the place for an error in a type */
	struct tsr_table types, symbols;
	struct tsr_module_state *state; /* the arenas, and where an error unwinds to */
};

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares @op */
#define tsr_for_each_op(op, region) for (struct tsr_op *op = (region)->first; op; op = op->next)

/* Modules and their memory */

struct tsr_error *tsr_module_create(const char *file, struct tsr_module **module);
void tsr_module_destroy(struct tsr_module *module);

/* Runs @body, and returns what it raised. After an error the module can only be destroyed. */
struct tsr_error *tsr_module_try(struct tsr_module *module,
				 void (*body)(struct tsr_module *module, void *context),
				 void *context);

/* "file:line:column: message (from train.py:12:4)". @where may be NULL. */
struct tsr_error *tsr_error_at(const struct tsr_module *module, const struct tsr_location *where,
			       enum tsr_code code, const char *format, ...)
	TSR_PRINTF(4, 5) TSR_NONNULL_RESULT;
_Noreturn void tsr_raise(struct tsr_module *module, struct tsr_error *error);
#define tsr_raise_at(module, ...) tsr_raise(module, tsr_error_at(module, __VA_ARGS__))

/* Zeroed memory that lives as long as the module. */
void *tsr_alloc(struct tsr_module *module, size_t count, size_t size) TSR_NONNULL_RESULT;
#define TSR_NEW(module, type, count) ((type *)tsr_alloc(module, count, sizeof(type)))

/* Zeroed memory that lives until the outermost tsr_module_try() returns. */
void *tsr_scratch(struct tsr_module *module, size_t count, size_t size) TSR_NONNULL_RESULT;
#define TSR_SCRATCH(module, type, count) ((type *)tsr_scratch(module, count, sizeof(type)))

char *tsr_alloc_string(struct tsr_module *module, const char *text, size_t length);

/* Makes room for one more item in @items, a scratch array of @count, and returns the array. */
void *tsr_scratch_grow(struct tsr_module *module, void *items, int count, size_t size);
#define TSR_PUSH(module, items, count)                                                 \
	((items) = (__typeof__(items))tsr_scratch_grow(module, (void *)(items), count, \
						       sizeof(__typeof__(*(items)))),  \
	 &(items)[(count)++])

/* Functions */

/* Lists @function, whose name must be new, after @previous; or first, if that is NULL. */
void tsr_function_add(struct tsr_module *module, struct tsr_function *previous,
		      struct tsr_function *function);
struct tsr_function *tsr_function_find(const struct tsr_module *module, const char *name);

/* Types. These raise an error past the limits. */

const struct tsr_ir_type *tsr_tensor_type(struct tsr_module *module, enum tsr_type element,
					  int rank, const int64_t *dims);
const struct tsr_ir_type *tsr_token_type(struct tsr_module *module);
const struct tsr_ir_type *tsr_tuple_type(struct tsr_module *module, int count,
					 const struct tsr_ir_type *const *members);

/* @type's dimensions, with another element type. */
const struct tsr_ir_type *tsr_retype(struct tsr_module *module, const struct tsr_ir_type *type,
				     enum tsr_type element);

/* "tensor<2x3xf32>" */
const char *tsr_ir_type_text(struct tsr_module *module, const struct tsr_ir_type *type);

/* One of TSR_TRAIT_PRED to TSR_TRAIT_COMPLEX; 0 for the element of a token or a tuple. */
unsigned int tsr_element_class(enum tsr_type element);

/* Operations */

static inline const char *tsr_op_name(const struct tsr_op *op)
{
	return tsr_op_table[op->code].name;
}

static inline bool tsr_op_is(const struct tsr_op *op, enum tsr_trait trait)
{
	return tsr_op_table[op->code].traits & trait;
}

/* True if @op, or anything in its regions, talks to the host or to another device. */
bool tsr_op_has_effects(const struct tsr_op *op);
/* The same, without its regions. */
bool tsr_op_is_effect(const struct tsr_op *op);

/* An absent attribute reads as NULL, 0 or an empty list. The checker fills in other defaults. */
const struct tsr_attr *tsr_attr_find(const struct tsr_op *op, enum tsr_attr_key key);
int64_t tsr_attr_int(const struct tsr_op *op, enum tsr_attr_key key);
struct tsr_ints tsr_attr_ints(const struct tsr_op *op, enum tsr_attr_key key);
const char *tsr_attr_string(const struct tsr_op *op, enum tsr_attr_key key);

/* The elements of @value if a constant defines it, else NULL. */
const struct tsr_literal *tsr_value_literal(const struct tsr_value *value);

/*
 * Makes every use of @old a use of @with, in constant time. Operands are brought up to date as a
 * walk reaches them (see tsr_rewrite()), so none is stale once a pass has returned.
 */
void tsr_value_replace(struct tsr_value *old, struct tsr_value *with);

/* What stands for @value now. */
struct tsr_value *tsr_value_current(struct tsr_value *value);

/* Unlinks @op. Its memory and its own links stay valid. */
void tsr_op_remove(struct tsr_op *op);

/* Numbers the values densely, in the order of their definitions, and counts their uses. */
void tsr_module_number(struct tsr_module *module);

#endif
