// SPDX-License-Identifier: MIT
/* Constants from raw bytes: all the elements, one that stands for all, or booleans as bits. */
#include "compiler/read/bytes.h"

#include <inttypes.h>

#include "compiler/ir/element.h"

static const void *unpack_bits(struct tsr_module *module, const uint8_t *bits, size_t count)
{
	uint8_t *bytes = tsr_alloc(module, count, 1);

	for (size_t i = 0; i < count; i++)
		bytes[i] = bits[i / 8] >> i % 8 & 1;
	return bytes;
}

/* A type of under eight bits may come with others set. */
static const void *clear_spare_bits(struct tsr_module *module, enum tsr_type type,
				    const uint8_t *given, size_t count)
{
	uint8_t mask = tsr_element_mask(type), all = 0, *clean;

	for (size_t i = 0; i < count; i++)
		all |= given[i];
	if (all <= mask)
		return given;
	clean = tsr_alloc(module, count, 1);
	for (size_t i = 0; i < count; i++)
		clean[i] = type == TSR_PRED ? given[i] != 0 : given[i] & mask;
	return clean;
}

void tsr_literal_from_bytes(struct tsr_module *module, struct tsr_literal *literal,
			    const void *data, size_t size)
{
	const struct tsr_ir_type *type = literal->type;
	size_t each = tsr_types[type->element].size, count = type->count;
	bool all_true = size == 1 && *(const uint8_t *)data == UINT8_MAX;

	if (type->element == TSR_PRED && count > 1 && size == (count + 7) / 8 && !all_true) {
		literal->data = unpack_bits(module, data, count);
		return;
	}
	if (size != each && size != count * each)
		tsr_raise_at(module, &module->cursor, TSR_INVALID,
			     "the constant has %zu bytes, but %s takes %zu", size,
			     tsr_ir_type_text(module, type), count * each);
	literal->splat = size == each;
	literal->data = tsr_types[type->element].bits < 8 ?
				clear_spare_bits(module, type->element, data, size) :
				data;
}
