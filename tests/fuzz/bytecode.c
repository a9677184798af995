// SPDX-License-Identifier: MIT
/* Fuzzes the reader of VHLO bytecode, and the rest of the compiler. */
#include "compiled.h"
#include "front.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_front(data, size);
	fuzz_compiler(data, size);
	return 0;
}
