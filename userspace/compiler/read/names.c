// SPDX-License-Identifier: MIT
/* Looking up names, and refusing those that Tessera does not know. */
#include "compiler/read/names.h"

#include "layout/type.h"

struct known_op {
	struct tsr_span name;
	bool found;
	enum tsr_opcode code;
};

static bool same_span(const void *item, const void *key)
{
	const struct tsr_span *a = item, *b = key;

	return a->length == b->length && !memcmp(a->at, b->at, a->length);
}

void *tsr_name_record(struct tsr_module *module, struct tsr_table *table, struct tsr_span name,
		      size_t size)
{
	uint64_t hash = tsr_hash(name.at, name.length, 0);
	struct tsr_span *record = tsr_table_find(table, hash, same_span, &name);

	if (!record) {
		record = tsr_scratch(module, 1, size);
		*record = name;
		tsr_table_add(module, table, hash, record);
	}
	return record;
}

static const char *spelling(struct tsr_span name)
{
	if (span_is(name, "return") || span_is(name, "func.return"))
		return "stablehlo.return";
	if (span_is(name, "call") || span_is(name, "stablehlo.call"))
		return "func.call";
	if (span_is(name, "unrealized_conversion_cast"))
		return "builtin.unrealized_conversion_cast";
	return NULL;
}

enum tsr_opcode tsr_name_opcode(struct tsr_module *module, struct tsr_table *cache,
				struct tsr_span name, const struct tsr_location *where)
{
	struct known_op *known = tsr_name_record(module, cache, name, sizeof(*known));

	if (known->found)
		return known->code;
	if (spelling(name))
		name = span_of(spelling(name));
	for (known->code = 0; known->code < TSR_OP_COUNT; known->code++) {
		known->found = span_is(name, tsr_op_table[known->code].name);
		if (known->found)
			return known->code;
	}
	tsr_raise_at(module, where, TSR_UNSUPPORTED, "the operation %.*s is not supported%s",
		     SPAN_ARGS(name),
		     name.length > 10 && !memcmp(name.at, "stablehlo.", 10) ?
			     "" :
			     "; lower the program to StableHLO");
}

enum tsr_type tsr_name_element(struct tsr_module *module, struct tsr_span name)
{
	enum tsr_type type = tsr_type_from_mlir_name(name.at, name.length);

	if (span_is(name, "index"))
		return TSR_S64;
	if (!type)
		tsr_raise_at(
			module, &module->cursor, TSR_UNSUPPORTED,
			"the element type %.*s is not supported; use i1, [u]i4 to [u]i64, f8E4M3FN, f8E5M2, f16, bf16, f32, f64, or complex f32 or f64",
			SPAN_ARGS(name));
	return type;
}
