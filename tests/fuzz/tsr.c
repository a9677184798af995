// SPDX-License-Identifier: MIT
/* Fuzzes the loader of .tsr files, with a size and a checksum that an attacker would set right. */
#include <string.h>

#include <xxhash.h>

#include "compiled.h"
#include "fuzz.h"

/* Offsets in the header. */
#define CHECKSUM 16
#define SIZE 24
#define ISA_VERSION 32

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	uint8_t *file = malloc(size + 1);
	uint64_t field = size;

	if (!file)
		return 0;
	memcpy(file, data, size);
	if (size >= ISA_VERSION + sizeof(uint32_t)) {
		memcpy(file + SIZE, &field, sizeof(field));
		field = XXH3_64bits(file + SIZE, size - SIZE);
		memcpy(file + CHECKSUM, &field, sizeof(field));
	}
	fuzz_compiler(file, size);
	free(file);
	return 0;
}
