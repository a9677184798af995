// SPDX-License-Identifier: MIT
/* Fuzzes the reader of StableHLO text, and the rest of the compiler. */
#include <string.h>

#include "compiled.h"
#include "front.h"
#include "fuzz.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned int seed);

static bool is_digit(uint8_t c)
{
	return c >= '0' && c <= '9';
}

/* Changes one digit, or that digit wherever it stands alone, so that types still agree. */
static void change_digit(uint8_t *data, size_t size, size_t at, unsigned int seed)
{
	uint8_t from, to = '0' + seed % 10;

	while (at < size && !is_digit(data[at]))
		at++;
	if (at == size)
		return;
	from = data[at];
	data[at] = to;
	for (size_t i = 1; seed / 10 % 2 && i + 1 < size; i++)
		if (data[i] == from && !is_digit(data[i + 1]) && strchr("<x[ ", data[i - 1]))
			data[i] = to;
}

/* Changes every mention of one element type to another. */
static void change_type(uint8_t *data, size_t size, unsigned int seed)
{
	static const char types[][4] = { "f16", "f32", "f64", "i16", "i32", "i64" };

	for (size_t i = 0; i + 3 <= size; i++)
		if (!memcmp(data + i, types[seed % 6], 3))
			memcpy(data + i, types[seed / 6 % 6], 3);
}

/* Random bytes seldom leave a program well typed, and only such a one reaches the passes. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned int seed)
{
	if (!size || seed % 8 < 4)
		return LLVMFuzzerMutate(data, size, max_size);
	if (seed % 8 < 7)
		change_digit(data, size, seed / 256 % size, seed / 8);
	else
		change_type(data, size, seed / 8);
	return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_front(data, size);
	fuzz_compiler(data, size);
	return 0;
}
