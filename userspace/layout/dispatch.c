// SPDX-License-Identifier: MIT
/* Choosing the copy kernels for this processor. */
#include <stdlib.h>
#include <string.h>

#include "layout/kernels.h"

const struct tsr_kernels *tsr_kernels = &tsr_kernels_baseline;

/* Lists those that the processor runs, the widest first. */
static int list_usable(const struct tsr_kernels *usable[3])
{
	int count = 0;

#ifdef __x86_64__
	__builtin_cpu_init();
	if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
	    __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
		usable[count++] = &tsr_kernels_avx512;
	if (__builtin_cpu_supports("avx2"))
		usable[count++] = &tsr_kernels_avx2;
#endif
	usable[count++] = &tsr_kernels_baseline;
	return count;
}

bool tsr_kernels_select(const char *name)
{
	const struct tsr_kernels *usable[3];
	int count = list_usable(usable);

	for (int i = 0; i < count; i++) {
		if (!name || strcmp(name, usable[i]->name) == 0) {
			tsr_kernels = usable[i];
			return true;
		}
	}
	return false;
}

__attribute__((constructor)) static void choose_kernels(void)
{
	if (!tsr_kernels_select(secure_getenv("TESSERA_ISA")))
		tsr_kernels_select(NULL);
}
