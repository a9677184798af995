// SPDX-License-Identifier: MIT
/* The choice of an instruction set for the stock engines. */
#include "engines/stock.h"

#ifdef __x86_64__
#include <cpuid.h>

#define AVX2_BASIC (bit_OSXSAVE | bit_AVX | bit_FMA | bit_POPCNT)
#define AVX2_STATE 0x06 /* in XCR0: the system saves these registers */
#define AVX512_EXTENDED (bit_AVX2 | bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | bit_AVX512VL)
#define AVX512_STATE 0xe6

static bool x86_has(uint32_t extended, uint32_t state)
{
	uint32_t a, b, c, d;

	if (!__get_cpuid(1, &a, &b, &c, &d) || (c & AVX2_BASIC) != AVX2_BASIC)
		return false;
	if (!__get_cpuid_count(7, 0, &a, &b, &c, &d) || (b & extended) != extended)
		return false;
	__asm__("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
	return (a & state) == state;
}

static bool has_avx512(void)
{
	return x86_has(AVX512_EXTENDED, AVX512_STATE);
}

static bool has_avx2(void)
{
	return x86_has(bit_AVX2, AVX2_STATE);
}
#endif

/* Best first. */
static const struct variant {
	const char *name;
	bool (*present)(void);
	const struct tsr_engines *engines;
} variants[] = {
#ifdef __x86_64__
	{ "avx512", has_avx512, &tsr_engines_avx512 },
	{ "avx2", has_avx2, &tsr_engines_avx2 },
#endif
	{ "baseline", NULL, &tsr_engines_baseline },
};

static bool same_name(const char *a, const char *b)
{
	while (*a && *a == *b) {
		a++;
		b++;
	}
	return *a == *b;
}

const struct tsr_engines *tsr_engines_stock(const char *name)
{
	for (size_t i = 0; i < sizeof(variants) / sizeof(variants[0]); i++) {
		const struct variant *variant = &variants[i];

		if (name && !same_name(name, variant->name))
			continue;
		if (!variant->present || variant->present())
			return variant->engines;
	}
	return NULL;
}
