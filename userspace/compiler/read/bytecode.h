/* SPDX-License-Identifier: MIT */
/* The parts of the reader of VHLO bytecode. Each uses only those above it. All raise. */
#ifndef TSR_COMPILER_READ_BYTECODE_H
#define TSR_COMPILER_READ_BYTECODE_H

#include "compiler/read/stream.h"

#define TSR_BYTECODE_MAGIC "ML\xefR"

enum tsr_dialect {
	TSR_DIALECT_OTHER,
	TSR_DIALECT_BUILTIN,
	TSR_DIALECT_VHLO
};

/* An attribute or a type. It is decoded when first used, so what is never used cannot fail. */
struct tsr_encoded {
	struct tsr_stream bytes;
	enum tsr_dialect dialect; /* OTHER also for one that is stored as text */
	const void *decoded;
};

struct tsr_op_name {
	enum tsr_dialect dialect;
	struct tsr_span dialect_name, name;
	bool known; /* whether the next two are filled in */
	enum tsr_opcode code;
	int version;
};

struct tsr_bytecode {
	struct tsr_module *module;
	struct tsr_span producer;
	int string_count, op_name_count, attr_count, type_count, property_count;
	struct tsr_span *strings;
	const char **copies; /* of strings, made when first used */
	struct tsr_op_name *op_names;
	struct tsr_encoded *attrs, *types;
	struct tsr_stream *properties;
	struct tsr_stream operations;
	int depth; /* of attributes and types being decoded */
};

/* bytecode_tables.c: reads the header and the indexes of all the tables. */
void tsr_bytecode_open(struct tsr_bytecode *file, struct tsr_module *module, const void *data,
		       size_t size);

/* bytecode_attr.c. @s is where the index was read. */
const struct tsr_node *tsr_bytecode_attr(struct tsr_bytecode *file, const struct tsr_stream *s,
					 uint64_t index);
const struct tsr_ir_type *tsr_bytecode_type(struct tsr_bytecode *file, const struct tsr_stream *s,
					    uint64_t index);

/* Reads the index of a location. NULL if it says nothing. */
const struct tsr_origin *tsr_bytecode_origin(struct tsr_bytecode *file, struct tsr_stream *s);

/* bytecode.c */
void tsr_bytecode_read(struct tsr_module *module, const void *data, size_t size);

#endif
