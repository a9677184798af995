// SPDX-License-Identifier: MIT
/* Types in text. */
#include "compiler/ir/check.h"
#include "compiler/read/names.h"
#include "compiler/read/text.h"
#include "layout/type.h"

struct tsr_alias *tsr_text_alias(struct tsr_scanner *s, struct tsr_span name)
{
	return tsr_name_record(s->module, &s->aliases, name, sizeof(struct tsr_alias));
}

static _Noreturn void refuse(struct tsr_scanner *s, const char *why)
{
	struct tsr_location where = tsr_scan_location(s);

	tsr_raise_at(s->module, &where, TSR_UNSUPPORTED, "%s", why);
}

static void refuse_quantized(struct tsr_scanner *s)
{
	if (tsr_scan_peek(s) == '!' && s->end - s->place.at > 7 &&
	    !memcmp(s->place.at, "!quant.", 7))
		refuse(s, TSR_NO_QUANTIZATION);
}

static enum tsr_type element_type(struct tsr_scanner *s)
{
	struct tsr_span name;

	refuse_quantized(s);
	if (!tsr_scan_at_word(s))
		tsr_scan_expected(s, "a dimension or an element type");
	s->module->cursor = tsr_scan_location(s);
	name = tsr_scan_word(s);
	if (span_is(name, "complex")) {
		struct tsr_span part;

		tsr_scan_expect(s, "<");
		part = tsr_scan_word(s);
		tsr_scan_expect(s, ">");
		if (span_is(part, "f32") || span_is(part, "f64"))
			return span_is(part, "f32") ? TSR_C64 : TSR_C128;
		name.length = s->place.at - name.at;
	}
	return tsr_name_element(s->module, name);
}

static const struct tsr_ir_type *tensor_type(struct tsr_scanner *s, struct tsr_location where)
{
	int64_t dims[TSR_IR_MAX_RANK + 1];
	enum tsr_type element = TSR_PRED;
	int rank = 0;

	tsr_scan_expect(s, "<");
	while (rank <= TSR_IR_MAX_RANK) {
		char c = tsr_scan_peek(s);

		if (c == '?' || c == '*')
			refuse(s, TSR_NO_DYNAMIC_SHAPES);
		if (c < '0' || c > '9')
			break;
		dims[rank++] = tsr_scan_digits(s);
		tsr_scan_expect(s, "x");
	}
	if (rank <= TSR_IR_MAX_RANK) {
		element = element_type(s);
		if (tsr_scan_peek(s) == ',')
			refuse(s,
			       "a tensor with an encoding is not supported; make it dense, with a static shape");
		tsr_scan_expect(s, ">");
	}
	s->module->cursor = where;
	return tsr_tensor_type(s->module, element, rank, dims);
}

static void types_until(struct tsr_scanner *s, const char *close, const struct tsr_ir_type ***types,
			int *count)
{
	if (tsr_scan_take(s, close))
		return;
	tsr_text_types(s, types, count);
	tsr_scan_expect(s, close);
}

static const struct tsr_ir_type *tuple_type(struct tsr_scanner *s, struct tsr_location where)
{
	const struct tsr_ir_type **members = NULL;
	int count = 0;

	tsr_scan_enter(s);
	tsr_scan_expect(s, "<");
	types_until(s, ">", &members, &count);
	tsr_scan_leave(s);
	s->module->cursor = where;
	return tsr_tuple_type(s->module, count, members);
}

const struct tsr_ir_type *tsr_text_type(struct tsr_scanner *s)
{
	struct tsr_location where = tsr_scan_location(s);
	const struct tsr_alias *alias;

	if (tsr_scan_take(s, "tensor"))
		return tensor_type(s, where);
	if (tsr_scan_take(s, "tuple"))
		return tuple_type(s, where);
	if (tsr_scan_take(s, "!stablehlo.token"))
		return tsr_token_type(s->module);
	refuse_quantized(s);
	if (tsr_scan_peek(s) != '!')
		tsr_scan_expected(s, "a tensor, tuple or token type");
	alias = tsr_text_alias(s, tsr_scan_word(s));
	if (!alias->type)
		tsr_raise_at(s->module, &where, TSR_UNSUPPORTED,
			     "the type %.*s is neither defined above nor supported",
			     SPAN_ARGS(alias->name));
	return alias->type;
}

void tsr_text_types(struct tsr_scanner *s, const struct tsr_ir_type ***types, int *count)
{
	do {
		const struct tsr_ir_type *type = tsr_text_type(s);

		*TSR_PUSH(s->module, *types, *count) = type;
	} while (tsr_scan_take(s, ","));
}

void tsr_text_result_types(struct tsr_scanner *s, const struct tsr_ir_type ***types, int *count)
{
	const struct tsr_ir_type *type;

	if (tsr_scan_take(s, "(")) {
		types_until(s, ")", types, count);
		return;
	}
	type = tsr_text_type(s);
	*TSR_PUSH(s->module, *types, *count) = type;
}

struct tsr_signature tsr_text_signature(struct tsr_scanner *s)
{
	struct tsr_signature signature = { 0 };

	tsr_scan_expect(s, "(");
	types_until(s, ")", &signature.inputs, &signature.input_count);
	tsr_scan_expect(s, "->");
	tsr_text_result_types(s, &signature.outputs, &signature.output_count);
	return signature;
}
