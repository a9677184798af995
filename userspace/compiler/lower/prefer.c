// SPDX-License-Identifier: MIT
/* Carrying wishes about layout backwards, from the operations that have them. */
#include "compiler/lower/prefer.h"

/* Lists dimensions in groups, and puts those of no group where the gap is. */
struct listing {
	int count, gap;
	uint8_t at[TSR_IR_MAX_RANK];
	unsigned int listed;
};

static void list(struct listing *listing, struct tsr_ints dims)
{
	for (int i = 0; i < dims.count; i++) {
		listing->at[listing->count++] = dims.at[i];
		listing->listed |= 1u << dims.at[i];
	}
}

static struct tsr_preference close_listing(const struct listing *listing, int rank)
{
	struct tsr_preference wish = { .stated = true };
	int count = 0;

	for (int i = 0; i < listing->gap; i++)
		wish.major_to_minor[count++] = listing->at[i];
	for (int d = 0; d < rank; d++)
		if (!(listing->listed & 1u << d))
			wish.major_to_minor[count++] = d;
	for (int i = listing->gap; i < listing->count; i++)
		wish.major_to_minor[count++] = listing->at[i];
	return wish;
}

static void list_attr(struct listing *listing, const struct tsr_op *op, enum tsr_attr_key key)
{
	list(listing, (struct tsr_ints){ 1, &(int64_t){ tsr_attr_int(op, key) } });
}

/* A product wants [batch, m, k] and [batch, k, n]; a convolution wants its features last. */
static struct tsr_preference own_wish(const struct tsr_op *op, int operand)
{
	struct listing listing = { 0 };

	if (op->code == TSR_OP_DOT_GENERAL && operand == 0) {
		list(&listing, tsr_attr_ints(op, TSR_ATTR_LHS_BATCHING_DIMENSIONS));
		listing.gap = listing.count;
		list(&listing, tsr_attr_ints(op, TSR_ATTR_LHS_CONTRACTING_DIMENSIONS));
	} else if (op->code == TSR_OP_DOT_GENERAL) {
		list(&listing, tsr_attr_ints(op, TSR_ATTR_RHS_BATCHING_DIMENSIONS));
		list(&listing, tsr_attr_ints(op, TSR_ATTR_RHS_CONTRACTING_DIMENSIONS));
		listing.gap = listing.count;
	} else if (op->code == TSR_OP_CONVOLUTION && operand == 0) {
		list_attr(&listing, op, TSR_ATTR_INPUT_FEATURE_DIMENSION);
	} else if (op->code == TSR_OP_CONVOLUTION) {
		list_attr(&listing, op, TSR_ATTR_KERNEL_INPUT_FEATURE_DIMENSION);
		list_attr(&listing, op, TSR_ATTR_KERNEL_OUTPUT_FEATURE_DIMENSION);
	}
	return close_listing(&listing, op->operands[operand]->type->rank);
}

static struct tsr_preference wish_of(const struct tsr_op *op, int operand,
				     const struct tsr_preference *table)
{
	struct tsr_preference wish = { 0 };

	switch (op->code) {
	case TSR_OP_OUTFEED:
		return wish;
	case TSR_OP_TRANSPOSE:
		wish = table[op->results[0].id];
		for (int i = 0; wish.stated && i < op->results[0].type->rank; i++)
			wish.major_to_minor[i] =
				tsr_attr_ints(op, TSR_ATTR_PERMUTATION).at[wish.major_to_minor[i]];
		return wish;
	case TSR_OP_CONCATENATE:
	case TSR_OP_DYNAMIC_SLICE:
	case TSR_OP_PAD:
	case TSR_OP_REVERSE:
	case TSR_OP_SLICE:
		return table[op->results[0].id];
	default:
		return tsr_op_is(op, TSR_TRAIT_EACH) ? table[op->results[0].id] :
						       own_wish(op, operand);
	}
}

static void walk(const struct tsr_region *region, struct tsr_preference *table)
{
	for (const struct tsr_op *op = region->last; op; op = op->prev) {
		for (int i = 0; i < op->region_count; i++)
			walk(&op->regions[i], table);
		for (int i = 0; i < op->operand_count; i++) {
			struct tsr_preference wish;

			if (op->operands[i]->type->rank < 2)
				continue;
			wish = wish_of(op, i, table);
			if (wish.stated)
				table[op->operands[i]->id] = wish;
		}
	}
}

struct tsr_preference *tsr_find_preferences(struct tsr_module *module)
{
	struct tsr_preference *table =
		TSR_SCRATCH(module, struct tsr_preference, module->value_count);

	walk(&module->entry->body, table);
	return table;
}
