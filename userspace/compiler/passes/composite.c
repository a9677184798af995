// SPDX-License-Identifier: MIT
/* Which composites are offered to the device. Any other is only a call of its decomposition. */
#include "compiler/passes/composite.h"

#include <string.h>

#include <tessera/isa.h>

#include "compiler/ir/element.h"
#include "compiler/ir/make.h"

/* Passes look through a region once for each that is around it. */
#define MAX_NESTING 8

#define FITS(string, record, field) (strlen(string) < sizeof(((struct record *)NULL)->field))

_Static_assert(TSR_IR_MAX_ENTRIES <= TSR_ISA_MAX_ATTRIBUTES, "an instruction has room for them");

/* Serializing a program wraps ordinary operations under these, and they must go on fusing. */
static bool is_wrapper(const char *name)
{
	static const char *const dialects[] = { "chlo.", "mhlo.", "stablehlo." };

	for (size_t i = 0; i < sizeof(dialects) / sizeof(*dialects); i++)
		if (!strncmp(name, dialects[i], strlen(dialects[i])))
			return true;
	return false;
}

static bool has_plain_attributes(const struct tsr_op *op)
{
	const struct tsr_attr *attr = tsr_attr_find(op, TSR_ATTR_COMPOSITE_ATTRIBUTES);
	int64_t version = tsr_attr_int(op, TSR_ATTR_VERSION);

	for (int i = 0; attr && i < attr->entries.count; i++) {
		const struct tsr_entry *entry = &attr->entries.at[i];

		if (!FITS(entry->name, tsr_isa_attribute, name) ||
		    (entry->kind == TSR_ATTR_KIND_STRING &&
		     !FITS(entry->string, tsr_isa_attribute, text)))
			return false;
	}
	return (!attr || attr->entries.count >= 0) && version == (int32_t)version;
}

/* One view says all of it. A view of a 4-bit integer would pass for one of bytes. */
static bool is_plain_tensor(const struct tsr_ir_type *type)
{
	unsigned int class = tsr_element_class(type->element);

	return type->kind == TSR_IR_TENSOR && type->count && class != TSR_TRAIT_COMPLEX &&
	       (class == TSR_TRAIT_PRED || tsr_types[type->element].bits >= 8);
}

static bool has_plain_operands(const struct tsr_op *op)
{
	bool plain =
		op->result_count && op->operand_count + op->result_count <= TSR_ISA_MAX_OPERANDS;

	for (int i = 0; plain && i < op->operand_count; i++)
		plain = is_plain_tensor(op->operands[i]->type);
	for (int i = 0; plain && i < op->result_count; i++)
		plain = is_plain_tensor(op->results[i].type);
	return plain;
}

/* A reducer or a comparator becomes a kernel, which has no instructions in it. */
static bool can_hold_an_offer(const struct tsr_region *region)
{
	int nesting = 0;

	for (; region->owner; region = region->owner->parent) {
		nesting += region->owner->code == TSR_OP_COMPOSITE;
		if (tsr_op_is(region->owner, TSR_TRAIT_SCALAR_BODY) || nesting == MAX_NESTING)
			return false;
	}
	return true;
}

bool tsr_composite_can_be_offered(const struct tsr_op *op, const struct tsr_region *region)
{
	const char *name = tsr_attr_string(op, TSR_ATTR_NAME);

	/* An engine would not be told of regions that come beside the decomposition. */
	if (op->region_count && tsr_attr_find(op, TSR_ATTR_CALLEE))
		return false;
	return name && FITS(name, tsr_isa_composite, name) && !is_wrapper(name) &&
	       has_plain_attributes(op) && has_plain_operands(op) && can_hold_an_offer(region);
}

void tsr_composite_copy_attrs(struct tsr_module *module, struct tsr_op *offer,
			      const struct tsr_op *op)
{
	for (const struct tsr_attr *attr = op->attrs; attr; attr = attr->next) {
		struct tsr_attr *copy;

		if (attr->key == TSR_ATTR_CALLEE)
			continue;
		copy = TSR_NEW(module, struct tsr_attr, 1);
		*copy = *attr;
		copy->next = offer->attrs;
		offer->attrs = copy;
	}
}

bool tsr_composite_fold(struct tsr_builder *b, struct tsr_op *op)
{
	struct tsr_region *body = op->regions;

	for (int i = 0; i < op->result_count; i++)
		if (!tsr_value_literal(body->last->operands[i]))
			return false;
	while (body->first != body->last)
		tsr_build_move(b, body->first);
	return tsr_become_all(op, body->last->operands);
}
