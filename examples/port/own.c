// SPDX-License-Identifier: MIT
/* The example chip's engines. This takes the place of firmware/engines/own.c. */
#include "engines/own.h"

#include "mxu.h"

struct tsr_engines tsr_engines_own(const struct tsr_engines *stock)
{
	return (struct tsr_engines){
		.plan[TSR_ISA_MATMUL] = mxu_plan_matmul,
		.plan[TSR_ISA_COMPOSITE] = mxu_plan_dense,
		.next = stock,
	};
}
