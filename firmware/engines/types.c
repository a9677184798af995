// SPDX-License-Identifier: MIT
/* What the firmware knows of each element type. */
#include "engines/types.h"

const struct tsr_element tsr_elements[TSR_ISA_NUM_TYPES] = {
	[TSR_ISA_S32] = { 4, 2, TSR_ISA_S32, false, true },
	[TSR_ISA_U32] = { 4, 2, TSR_ISA_U32, false, false },
	[TSR_ISA_S64] = { 8, 3, TSR_ISA_S64, false, true },
	[TSR_ISA_U64] = { 8, 3, TSR_ISA_U64, false, false },
	[TSR_ISA_F32] = { 4, 2, TSR_ISA_F32, true, true },
	[TSR_ISA_F64] = { 8, 3, TSR_ISA_F64, true, true },
	[TSR_ISA_PRED] = { 1, 0, TSR_ISA_U32, false, false },
	[TSR_ISA_S8] = { 1, 0, TSR_ISA_S32, false, true },
	[TSR_ISA_U8] = { 1, 0, TSR_ISA_U32, false, false },
	[TSR_ISA_S16] = { 2, 1, TSR_ISA_S32, false, true },
	[TSR_ISA_U16] = { 2, 1, TSR_ISA_U32, false, false },
	[TSR_ISA_F8E4M3FN] = { 1, 0, TSR_ISA_F32, true, true },
	[TSR_ISA_F8E5M2] = { 1, 0, TSR_ISA_F32, true, true },
	[TSR_ISA_F16] = { 2, 1, TSR_ISA_F32, true, true },
	[TSR_ISA_BF16] = { 2, 1, TSR_ISA_F32, true, true },
};
