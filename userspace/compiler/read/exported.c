// SPDX-License-Identifier: MIT
/* Finding the bytecode in a FlatBuffer. It is known by its magic, so JAX's schema does not matter. */
#include "compiler/read/exported.h"

#include "compiler/read/bytecode.h"

/* A little-endian number of @size bytes; 0 outside the file. */
static uint32_t number_at(struct tsr_span file, int64_t at, size_t size)
{
	uint32_t number = 0;

	if (at >= 0 && (uint64_t)at + size <= file.length)
		memcpy(&number, file.at + at, size);
	return number;
}

struct tsr_span tsr_exported_bytecode(struct tsr_span file)
{
	const size_t magic = strlen(TSR_BYTECODE_MAGIC);
	int64_t root = number_at(file, 0, 4), fields = root - (int32_t)number_at(file, root, 4);

	/* Text would have a large offset here, and the root table is always near the start. */
	if (root > UINT16_MAX)
		return (struct tsr_span){ 0 };
	for (uint32_t i = 4; i < number_at(file, fields, 2); i += 2) {
		int64_t field = root + number_at(file, fields + i, 2);
		int64_t vector = field + number_at(file, field, 4);
		size_t length = number_at(file, vector, 4);

		if (length >= magic && vector + 4 + length <= file.length &&
		    !memcmp(file.at + vector + 4, TSR_BYTECODE_MAGIC, magic))
			return (struct tsr_span){ file.at + vector + 4, length };
	}
	return (struct tsr_span){ 0 };
}
