// SPDX-License-Identifier: MIT
/* einsum and unary_einsum, as sums, a dot_general and a transpose. */
#include "compiler/expand/expand.h"
#include "compiler/ir/check.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* A tensor, with a letter for each dimension. */
struct term {
	struct tsr_value *value;
	char labels[2 * TSR_IR_MAX_RANK + 1];
};

static _Noreturn void refuse(struct tsr_builder *b, const struct tsr_op *op)
{
	tsr_raise_at(
		b->module, &op->location, TSR_INVALID,
		"%s: \"%.100s\" does not fit the operands and the result; give each dimension of each a letter of its own, as in \"ij,jk->ik\"",
		tsr_op_name(op), tsr_attr_string(op, TSR_ATTR_EINSUM_CONFIG));
}

static int position(const struct term *term, char label)
{
	const char *found = strchr(term->labels, label);

	return found ? (int)(found - term->labels) : -1;
}

static void append(struct term *term, char label)
{
	term->labels[strlen(term->labels)] = label;
}

/* Reads the labels of @value and then @end, or returns NULL. */
static const char *parse(const char *text, struct term *term, struct tsr_value *value,
			 const char *end)
{
	if (!text || strspn(text, LETTERS) != (size_t)value->type->rank)
		return NULL;
	term->value = value;
	for (int i = 0; i < value->type->rank; i++, text++) {
		if (position(term, *text) >= 0)
			return NULL;
		append(term, *text);
	}
	return strncmp(text, end, strlen(end)) ? NULL : text + strlen(end);
}

/* Sums away the dimensions that nothing else has. */
static struct term sum_unshared(struct tsr_builder *b, const struct term *term,
				const struct term *other, const struct term *out)
{
	struct term kept = { 0 };
	uint32_t axes = 0;

	for (int i = 0; term->labels[i]; i++) {
		if (position(other, term->labels[i]) < 0 && position(out, term->labels[i]) < 0)
			axes |= 1U << i;
		else
			append(&kept, term->labels[i]);
	}
	kept.value = tsr_make_sum(b, term->value, axes);
	return kept;
}

static struct term contract(struct tsr_builder *b, const struct term in[2], const struct term *out)
{
	struct tsr_dims batch[2] = { 0 }, summed[2] = { 0 }, dims = { 0 };
	struct term result = { 0 };
	struct tsr_op *dot;

	for (int i = 0; in[0].labels[i]; i++) {
		int other = position(&in[1], in[0].labels[i]);
		bool kept = position(out, in[0].labels[i]) >= 0;

		if (other < 0)
			continue;
		tsr_dims_add(kept ? &batch[0] : &summed[0], i);
		tsr_dims_add(kept ? &batch[1] : &summed[1], other);
		if (kept) {
			append(&result, in[0].labels[i]);
			tsr_dims_add(&dims, in[0].value->type->dims[i]);
		}
	}
	for (int side = 0; side < 2; side++) {
		for (int i = 0; in[side].labels[i]; i++) {
			if (position(&in[!side], in[side].labels[i]) < 0) {
				append(&result, in[side].labels[i]);
				tsr_dims_add(&dims, in[side].value->type->dims[i]);
			}
		}
	}
	result.value =
		tsr_build(b, TSR_OP_DOT_GENERAL, tsr_make_type(b, out->value->type->element, &dims),
			  2, (struct tsr_value *[]){ in[0].value, in[1].value });
	dot = result.value->op;
	tsr_make_attr(b, dot, TSR_ATTR_LHS_BATCHING_DIMENSIONS, &batch[0]);
	tsr_make_attr(b, dot, TSR_ATTR_RHS_BATCHING_DIMENSIONS, &batch[1]);
	tsr_make_attr(b, dot, TSR_ATTR_LHS_CONTRACTING_DIMENSIONS, &summed[0]);
	tsr_make_attr(b, dot, TSR_ATTR_RHS_CONTRACTING_DIMENSIONS, &summed[1]);
	tsr_op_check(b->module, dot);
	return result;
}

static bool visit(struct tsr_builder *b, struct tsr_op *op, void *context)
{
	struct term given[2] = { 0 }, in[2] = { 0 }, out = { 0 }, result;
	int64_t order[TSR_IR_MAX_RANK];
	const char *text;

	if (op->code != TSR_OP_EINSUM && op->code != TSR_OP_UNARY_EINSUM)
		return false;
	text = tsr_attr_string(op, TSR_ATTR_EINSUM_CONFIG);
	for (int i = 0; i < op->operand_count; i++)
		text = parse(text, &given[i], op->operands[i],
			     i + 1 < op->operand_count ? "," : "->");
	text = parse(text, &out, op->results, "");
	if (!text || *text)
		refuse(b, op);

	for (int i = 0; i < op->operand_count; i++)
		in[i] = sum_unshared(b, &given[i], &given[!i], &out);
	result = op->operand_count == 2 ? contract(b, in, &out) : in[0];
	for (int i = 0; out.labels[i]; i++) {
		order[i] = position(&result, out.labels[i]);
		if (order[i] < 0)
			refuse(b, op);
	}
	result.value = tsr_make_transpose(b, result.value, order);
	if (result.value->type != op->results->type)
		refuse(b, op);
	return tsr_become(op, result.value);
}

void tsr_expand_einsum(struct tsr_module *module)
{
	tsr_rewrite(module, &module->entry->body, visit, NULL);
}
