// SPDX-License-Identifier: MIT
/* Writing a composite's name and attributes, which fit: it would not be offered otherwise. */
#include "compiler/emit/composite.h"

#include <stdio.h>
#include <string.h>

static void put_attribute(struct tsr_isa_attribute *to, const struct tsr_entry *entry)
{
	snprintf(to->name, sizeof(to->name), "%s", entry->name);
	if (entry->kind == TSR_ATTR_KIND_STRING) {
		to->kind = TSR_ISA_TEXT;
		snprintf(to->text, sizeof(to->text), "%s", entry->string);
	} else if (entry->kind == TSR_ATTR_KIND_REAL) {
		to->kind = TSR_ISA_REAL;
		to->real = entry->real;
	} else {
		to->kind = TSR_ISA_INTEGER;
		to->integer = entry->integer;
	}
}

uint32_t tsr_emit_composite(struct tsr_module *module, const struct tsr_op *op,
			    struct tsr_isa_vop **vops, uint32_t *count)
{
	const struct tsr_attr *attr = tsr_attr_find(op, TSR_ATTR_COMPOSITE_ATTRIBUTES);
	int attributes = attr ? attr->entries.count : 0;
	uint32_t length = TSR_ISA_COMPOSITE_VOPS(attributes);
	struct tsr_isa_composite *composite = tsr_scratch(module, length, sizeof(**vops));

	snprintf(composite->name, sizeof(composite->name), "%s",
		 tsr_attr_string(op, TSR_ATTR_NAME));
	composite->version = (int32_t)tsr_attr_int(op, TSR_ATTR_VERSION);
	composite->num_attributes = attributes;
	for (int i = 0; i < attributes; i++)
		put_attribute(&composite->attributes[i], &attr->entries.at[i]);
	for (uint32_t i = 0; i < length; i++)
		memcpy(TSR_PUSH(module, *vops, *count), (char *)composite + i * sizeof(**vops),
		       sizeof(**vops));
	return length;
}
