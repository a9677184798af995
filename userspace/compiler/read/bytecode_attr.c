// SPDX-License-Identifier: MIT
/* Types and attributes in bytecode: VHLO's, and the builtin ones of locations and the module. */
#include "compiler/ir/check.h"
#include "compiler/ir/element.h"
#include "compiler/read/bytecode.h"
#include "compiler/read/bytes.h"
#include "compiler/read/names.h"

enum vhlo_type {
	VHLO_COMPLEX = 1,
	VHLO_FUNCTION = 8,
	VHLO_TENSOR = 20,
	VHLO_BOUNDED_TENSOR = 21,
	VHLO_TOKEN = 22,
	VHLO_TUPLE = 23,
	VHLO_QUANTIZED = 24,
	VHLO_UNRANKED_TENSOR = 25,
	VHLO_QUANTIZED_BY_AXIS = 30,
};

/* The other types, by their number. Those that Tessera lacks are here to be named in the refusal. */
static const char *const vhlo_elements[] = {
	[0] = "i1",	     [2] = "bf16",	  [3] = "f16",
	[4] = "f32",	     [5] = "f64",	  [6] = "f8E4M3FN",
	[7] = "f8E5M2",	     [9] = "index",	  [10] = "i4",
	[11] = "i8",	     [12] = "i16",	  [13] = "i32",
	[14] = "i64",	     [15] = "ui4",	  [16] = "ui8",
	[17] = "ui16",	     [18] = "ui32",	  [19] = "ui64",
	[27] = "f8E4M3FNUZ", [28] = "f8E5M2FNUZ", [29] = "f8E4M3B11FNUZ",
	[31] = "i2",	     [32] = "ui2",	  [34] = "tf32",
	[35] = "f8E4M3",     [36] = "f8E3M4",	  [37] = "f4E2M1FN",
	[38] = "f6E2M3FN",   [39] = "f6E3M2FN",	  [40] = "f8E8M0FNU",
};

enum vhlo_attr {
	VHLO_ARRAY = 1,
	VHLO_BOOLEAN = 2,
	VHLO_DIRECTION = 3,
	VHLO_ORDERING = 4,
	VHLO_DICTIONARY = 6,
	VHLO_FFT_TYPE = 7,
	VHLO_FLOAT = 8,
	VHLO_INTEGER = 9,
	VHLO_RNG_ALGORITHM = 12,
	VHLO_DISTRIBUTION = 13,
	VHLO_STRING = 14,
	VHLO_ELEMENTS = 15,
	VHLO_TRANSPOSE = 16,
	VHLO_TYPE = 17,
};

enum builtin_attr {
	BUILTIN_DICTIONARY = 1,
	BUILTIN_STRING = 2,
	BUILTIN_INTEGER = 8,
	BUILTIN_CALL_SITE = 10,
	BUILTIN_FILE_PLACE = 11,
	BUILTIN_FUSED = 12,
	BUILTIN_FUSED_WITH_DATA = 13,
	BUILTIN_NAMED_PLACE = 14,
	BUILTIN_FILE_RANGE = 22,
};

#define BUILTIN_INTEGER_TYPE 0

static const struct tsr_node other = { .kind = TSR_NODE_OTHER };

static struct tsr_encoded *type_entry(struct tsr_bytecode *file, const struct tsr_stream *s,
				      uint64_t index)
{
	TSR_STREAM_REQUIRE(s, index < (uint64_t)file->type_count, "a type is missing");
	return &file->types[index];
}

/* The limit on depth also ends a cycle. */
static void enter(struct tsr_bytecode *file)
{
	if (++file->depth > TSR_IR_MAX_DEPTH)
		tsr_raise_at(
			file->module, &file->module->cursor, TSR_LIMIT,
			"a type or an attribute is nested more than %d deep, which is the limit",
			TSR_IR_MAX_DEPTH);
}

static _Noreturn void refuse(struct tsr_bytecode *file, const char *why)
{
	tsr_raise_at(file->module, &file->module->cursor, TSR_UNSUPPORTED, "%s", why);
}

/* Reads the index of a VHLO type, and the number with which that begins; -1 in another dialect. */
static int64_t open_type(struct tsr_bytecode *file, struct tsr_stream *s, struct tsr_stream *body)
{
	const struct tsr_encoded *entry = type_entry(file, s, tsr_stream_number(s));

	*body = entry->bytes;
	return entry->dialect == TSR_DIALECT_VHLO ? (int64_t)(tsr_stream_number(body) & INT64_MAX) :
						    -1;
}

static const char *element_name(int64_t code)
{
	int64_t count = sizeof(vhlo_elements) / sizeof(*vhlo_elements);

	return code >= 0 && code < count && vhlo_elements[code] ? vhlo_elements[code] :
								  "of this tensor";
}

static enum tsr_type element_type(struct tsr_bytecode *file, struct tsr_stream *s)
{
	struct tsr_stream body, part;
	int64_t code = open_type(file, s, &body);
	const char *name = element_name(code);

	if (code == VHLO_QUANTIZED || code == VHLO_QUANTIZED_BY_AXIS)
		refuse(file, TSR_NO_QUANTIZATION);
	if (code == VHLO_COMPLEX) {
		name = element_name(open_type(file, &body, &part));
		if (!strcmp(name, "f32") || !strcmp(name, "f64"))
			return strcmp(name, "f32") ? TSR_C128 : TSR_C64;
		name = "complex";
	}
	return tsr_name_element(file->module, span_of(name));
}

static const struct tsr_ir_type *tensor_type(struct tsr_bytecode *file, struct tsr_stream *s)
{
	int64_t dims[TSR_IR_MAX_RANK + 1];
	int rank = tsr_stream_count(s);

	for (int i = 0; i < rank && i <= TSR_IR_MAX_RANK; i++) {
		dims[i] = tsr_stream_signed(s);
		if (dims[i] == INT64_MIN)
			refuse(file, TSR_NO_DYNAMIC_SHAPES);
	}
	return tsr_tensor_type(file->module,
			       rank > TSR_IR_MAX_RANK ? TSR_PRED : element_type(file, s), rank,
			       dims);
}

static const struct tsr_ir_type **type_list(struct tsr_bytecode *file, struct tsr_stream *s,
					    int *count)
{
	const struct tsr_ir_type **types;

	*count = tsr_stream_count(s);
	types = TSR_SCRATCH(file->module, const struct tsr_ir_type *, *count);
	for (int i = 0; i < *count; i++)
		types[i] = tsr_bytecode_type(file, s, tsr_stream_number(s));
	return types;
}

static const struct tsr_ir_type *decode_type(struct tsr_bytecode *file, struct tsr_encoded entry)
{
	const struct tsr_ir_type **members;
	int count;

	switch (entry.dialect == TSR_DIALECT_VHLO ? tsr_stream_number(&entry.bytes) : 0) {
	case VHLO_TENSOR:
		return tensor_type(file, &entry.bytes);
	case VHLO_TOKEN:
		return tsr_token_type(file->module);
	case VHLO_TUPLE:
		members = type_list(file, &entry.bytes, &count);
		return tsr_tuple_type(file->module, count, members);
	case VHLO_BOUNDED_TENSOR:
	case VHLO_UNRANKED_TENSOR:
		refuse(file, TSR_NO_DYNAMIC_SHAPES);
	default:
		refuse(file,
		       "a value's type is not supported: it should be a tensor, a tuple or a token");
	}
}

const struct tsr_ir_type *tsr_bytecode_type(struct tsr_bytecode *file, const struct tsr_stream *s,
					    uint64_t index)
{
	struct tsr_encoded *entry = type_entry(file, s, index);

	if (!entry->decoded) {
		enter(file);
		entry->decoded = decode_type(file, *entry);
		file->depth--;
	}
	return entry->decoded;
}

static const struct tsr_node *next_attr(struct tsr_bytecode *file, struct tsr_stream *s)
{
	return tsr_bytecode_attr(file, s, tsr_stream_number(s));
}

static const char *next_string(struct tsr_bytecode *file, struct tsr_stream *s)
{
	const struct tsr_node *node = next_attr(file, s);

	TSR_STREAM_REQUIRE(s, node->kind == TSR_NODE_STRING, "a name is not a string");
	return node->string;
}

static const struct tsr_node *string(struct tsr_bytecode *file, struct tsr_stream *s)
{
	struct tsr_node *node = tsr_node_create(file->module, TSR_NODE_STRING);
	int index = tsr_stream_index(s, file->string_count);

	if (!file->copies[index])
		file->copies[index] = tsr_alloc_string(file->module, file->strings[index].at,
						       file->strings[index].length);
	node->string = file->copies[index];
	return node;
}

static const struct tsr_node *collection(struct tsr_bytecode *file, struct tsr_stream *s,
					 enum tsr_node_kind kind)
{
	struct tsr_node *node = tsr_node_create(file->module, kind);

	for (int count = tsr_stream_count(s); count--;) {
		const char *name = kind == TSR_NODE_DICTIONARY ? next_string(file, s) : "";

		tsr_node_append(file->module, node,
				(struct tsr_span){ name, strnlen(name, TSR_IR_MAX_NAME) },
				next_attr(file, s));
	}
	return node;
}

static const struct tsr_node *integer(struct tsr_bytecode *file, int64_t value)
{
	struct tsr_node *node = tsr_node_create(file->module, TSR_NODE_INT);

	node->integer = value;
	return node;
}

/* Up to eight bits take a byte. */
static const struct tsr_node *number(struct tsr_bytecode *file, struct tsr_stream *s,
				     enum tsr_type type)
{
	struct tsr_node *node;
	uint64_t bits;

	if (!type)
		return &other;
	bits = tsr_types[type].bits <= 8 ? tsr_stream_byte(s) : (uint64_t)tsr_stream_signed(s);
	bits &= tsr_element_mask(type);
	if (tsr_types[type].kind != TSR_KIND_FLOAT)
		return integer(file, tsr_element_to_int(type, bits));
	node = tsr_node_create(file->module, TSR_NODE_REAL);
	node->real = tsr_element_to_real(type, bits);
	return node;
}

static const struct tsr_node *vhlo_number(struct tsr_bytecode *file, struct tsr_stream *s)
{
	struct tsr_stream body;
	const char *name = element_name(open_type(file, s, &body));

	return number(file, s, tsr_type_from_mlir_name(name, strlen(name)));
}

static const struct tsr_node *elements(struct tsr_bytecode *file, struct tsr_stream *s)
{
	struct tsr_node *node = tsr_node_create(file->module, TSR_NODE_LITERAL);
	struct tsr_literal *literal = TSR_NEW(file->module, struct tsr_literal, 1);
	struct tsr_stream bytes;

	literal->type = tsr_bytecode_type(file, s, tsr_stream_number(s));
	TSR_STREAM_REQUIRE(s, literal->type->kind == TSR_IR_TENSOR, "a constant is not a tensor");
	bytes = tsr_stream_take(s, tsr_stream_number(s));
	tsr_literal_from_bytes(file->module, literal, bytes.at, tsr_stream_left(&bytes));
	node->literal = literal;
	return node;
}

static const struct tsr_node *signature(struct tsr_bytecode *file, struct tsr_stream *s)
{
	struct tsr_signature *types;
	struct tsr_stream body;
	struct tsr_node *node;

	if (open_type(file, s, &body) != VHLO_FUNCTION)
		return &other;
	types = TSR_SCRATCH(file->module, struct tsr_signature, 1);
	types->inputs = type_list(file, &body, &types->input_count);
	types->outputs = type_list(file, &body, &types->output_count);
	node = tsr_node_create(file->module, TSR_NODE_SIGNATURE);
	node->signature = types;
	return node;
}

static const struct tsr_node *vhlo_attr(struct tsr_bytecode *file, struct tsr_stream *s)
{
	switch (tsr_stream_number(s)) {
	case VHLO_ARRAY:
		return collection(file, s, TSR_NODE_LIST);
	case VHLO_DICTIONARY:
		return collection(file, s, TSR_NODE_DICTIONARY);
	case VHLO_BOOLEAN:
	case VHLO_DIRECTION:
	case VHLO_DISTRIBUTION:
	case VHLO_FFT_TYPE:
	case VHLO_ORDERING:
	case VHLO_RNG_ALGORITHM:
	case VHLO_TRANSPOSE:
		return integer(file, (int64_t)tsr_stream_number(s));
	case VHLO_FLOAT:
	case VHLO_INTEGER:
		return vhlo_number(file, s);
	case VHLO_STRING:
		return string(file, s);
	case VHLO_ELEMENTS:
		return elements(file, s);
	case VHLO_TYPE:
		return signature(file, s);
	default:
		return &other;
	}
}

/* The type holds the width above two bits of signedness. Only counts of devices matter here. */
static const struct tsr_node *builtin_integer(struct tsr_bytecode *file, struct tsr_stream *s)
{
	struct tsr_encoded type = *type_entry(file, s, tsr_stream_number(s));
	uint64_t width;

	if (type.dialect != TSR_DIALECT_BUILTIN ||
	    tsr_stream_number(&type.bytes) != BUILTIN_INTEGER_TYPE)
		return &other;
	width = tsr_stream_number(&type.bytes) >> 2;
	return width == 32 || width == 64 ? number(file, s, width == 32 ? TSR_S32 : TSR_S64) :
					    &other;
}

static void merge_next(struct tsr_bytecode *file, struct tsr_stream *s, struct tsr_origin *into)
{
	const struct tsr_origin *part = tsr_bytecode_origin(file, s);

	if (part)
		tsr_origin_merge(into, part);
}

static const struct tsr_node *location(struct tsr_bytecode *file, struct tsr_stream *s,
				       uint64_t code)
{
	struct tsr_node *node = tsr_node_create(file->module, TSR_NODE_ORIGIN);
	struct tsr_origin *origin = TSR_NEW(file->module, struct tsr_origin, 1);
	int count;

	node->origin = origin;
	if (code == BUILTIN_FILE_PLACE || code == BUILTIN_FILE_RANGE) {
		origin->file = next_string(file, s);
		count = code == BUILTIN_FILE_RANGE ? tsr_stream_count(s) : 2;
		origin->line = count > 0 ? tsr_stream_number(s) : 0;
		origin->column = count > 1 ? tsr_stream_number(s) : 0;
		return node;
	}
	if (code == BUILTIN_NAMED_PLACE) {
		const char *name = next_string(file, s);

		origin->name = *name ? name : NULL;
	}
	/* Of a call site only the callee is read: the callers are a chain as long as Python's stack. */
	count = code == BUILTIN_FUSED || code == BUILTIN_FUSED_WITH_DATA ? tsr_stream_count(s) : 1;
	while (count--)
		merge_next(file, s, origin);
	return node;
}

static const struct tsr_node *builtin_attr(struct tsr_bytecode *file, struct tsr_stream *s)
{
	uint64_t code = tsr_stream_number(s);

	switch (code) {
	case BUILTIN_DICTIONARY:
		return collection(file, s, TSR_NODE_DICTIONARY);
	case BUILTIN_STRING:
		return string(file, s);
	case BUILTIN_INTEGER:
		return builtin_integer(file, s);
	case BUILTIN_CALL_SITE:
	case BUILTIN_FILE_PLACE:
	case BUILTIN_FILE_RANGE:
	case BUILTIN_FUSED:
	case BUILTIN_FUSED_WITH_DATA:
	case BUILTIN_NAMED_PLACE:
		return location(file, s, code);
	default:
		return &other;
	}
}

const struct tsr_node *tsr_bytecode_attr(struct tsr_bytecode *file, const struct tsr_stream *s,
					 uint64_t index)
{
	struct tsr_encoded *entry;
	struct tsr_stream bytes;

	TSR_STREAM_REQUIRE(s, index < (uint64_t)file->attr_count, "an attribute is missing");
	entry = &file->attrs[index];
	if (entry->dialect == TSR_DIALECT_OTHER)
		return &other;
	if (!entry->decoded) {
		bytes = entry->bytes;
		enter(file);
		entry->decoded = (entry->dialect == TSR_DIALECT_VHLO ? vhlo_attr :
								       builtin_attr)(file, &bytes);
		file->depth--;
	}
	return entry->decoded;
}

const struct tsr_origin *tsr_bytecode_origin(struct tsr_bytecode *file, struct tsr_stream *s)
{
	const struct tsr_node *node = next_attr(file, s);

	return node->kind == TSR_NODE_ORIGIN ? node->origin : NULL;
}
