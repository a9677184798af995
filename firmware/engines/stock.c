// SPDX-License-Identifier: MIT
/* The choice of an instruction set for the stock engines. */
#include "engines/stock.h"

#include "engines/name.h"

#ifdef __x86_64__
#include <cpuid.h>

#define AVX2_BASIC (bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C | bit_POPCNT)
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

static bool has_vnni(void)
{
	uint32_t a, b, c, d;

	return has_avx512() && __get_cpuid_count(7, 0, &a, &b, &c, &d) && c & bit_AVX512VNNI;
}

static bool has_bf16(void)
{
	uint32_t a, b, c, d;

	return has_vnni() && __get_cpuid_count(7, 1, &a, &b, &c, &d) && a & bit_AVX512BF16;
}

/* Only AMD's VDPBF16PS is known to be quicker than the two multiply-adds that it stands for. */
static bool is_amd(void)
{
	uint32_t a, b, c, d;

	return __get_cpuid(0, &a, &b, &c, &d) && b == signature_AMD_ebx;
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
	bool (*pays)(void); /* where it does not, it must be asked for by name */
} variants[] = {
#ifdef __x86_64__
	{ "avx512bf16", has_bf16, &tsr_engines_avx512bf16, is_amd },
	{ "avx512vnni", has_vnni, &tsr_engines_avx512vnni, NULL },
	{ "avx512", has_avx512, &tsr_engines_avx512, NULL },
	{ "avx2", has_avx2, &tsr_engines_avx2, NULL },
#endif
	{ "baseline", NULL, &tsr_engines_baseline, NULL },
};

const struct tsr_engines *tsr_engines_stock(const char *name)
{
	for (size_t i = 0; i < sizeof(variants) / sizeof(variants[0]); i++) {
		const struct variant *variant = &variants[i];

		if (name ? !tsr_same_name(name, variant->name) : variant->pays && !variant->pays())
			continue;
		if (!variant->present || variant->present())
			return variant->engines;
	}
	return NULL;
}
