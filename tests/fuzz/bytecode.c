// SPDX-License-Identifier: MIT
/* Fuzzes the reader of VHLO bytecode, and the passes. */
#include "front.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_front(data, size);
	return 0;
}
