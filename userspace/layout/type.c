// SPDX-License-Identifier: MIT
/* The table of element types. */
#include "layout/type.h"

#include <string.h>

const struct tsr_type_info tsr_types[TSR_LAST_TYPE + 1] = {
	[TSR_PRED] = { "pred", "i1", TSR_KIND_PRED, 1, 1, 0, 0, TSR_PRED },
	[TSR_S4] = { "s4", "i4", TSR_KIND_SIGNED, 4, 1, 0, 0, TSR_S4 },
	[TSR_S8] = { "s8", "i8", TSR_KIND_SIGNED, 8, 1, 0, 0, TSR_S8 },
	[TSR_S16] = { "s16", "i16", TSR_KIND_SIGNED, 16, 2, 0, 0, TSR_S16 },
	[TSR_S32] = { "s32", "i32", TSR_KIND_SIGNED, 32, 4, 0, 0, TSR_S32 },
	[TSR_S64] = { "s64", "i64", TSR_KIND_SIGNED, 64, 8, 0, 0, TSR_S64 },
	[TSR_U4] = { "u4", "ui4", TSR_KIND_UNSIGNED, 4, 1, 0, 0, TSR_U4 },
	[TSR_U8] = { "u8", "ui8", TSR_KIND_UNSIGNED, 8, 1, 0, 0, TSR_U8 },
	[TSR_U16] = { "u16", "ui16", TSR_KIND_UNSIGNED, 16, 2, 0, 0, TSR_U16 },
	[TSR_U32] = { "u32", "ui32", TSR_KIND_UNSIGNED, 32, 4, 0, 0, TSR_U32 },
	[TSR_U64] = { "u64", "ui64", TSR_KIND_UNSIGNED, 64, 8, 0, 0, TSR_U64 },
	[TSR_F8E4M3FN] = { "f8e4m3fn", "f8E4M3FN", TSR_KIND_FLOAT, 8, 1, 4, 3, TSR_F8E4M3FN },
	[TSR_F8E5M2] = { "f8e5m2", "f8E5M2", TSR_KIND_FLOAT, 8, 1, 5, 2, TSR_F8E5M2 },
	[TSR_F16] = { "f16", "f16", TSR_KIND_FLOAT, 16, 2, 5, 10, TSR_F16 },
	[TSR_BF16] = { "bf16", "bf16", TSR_KIND_FLOAT, 16, 2, 8, 7, TSR_BF16 },
	[TSR_F32] = { "f32", "f32", TSR_KIND_FLOAT, 32, 4, 8, 23, TSR_F32 },
	[TSR_F64] = { "f64", "f64", TSR_KIND_FLOAT, 64, 8, 11, 52, TSR_F64 },
	[TSR_C64] = { "c64", "complex<f32>", TSR_KIND_COMPLEX, 64, 8, 8, 23, TSR_F32 },
	[TSR_C128] = { "c128", "complex<f64>", TSR_KIND_COMPLEX, 128, 16, 11, 52, TSR_F64 },
};

static enum tsr_type find(const char *name, size_t length, bool mlir)
{
	for (enum tsr_type type = TSR_FIRST_TYPE; type <= TSR_LAST_TYPE; type++) {
		const char *known = mlir ? tsr_types[type].mlir_name : tsr_types[type].name;

		if (strlen(known) == length && memcmp(known, name, length) == 0)
			return type;
	}
	return 0;
}

enum tsr_type tsr_type_from_name(const char *name, size_t length)
{
	return find(name, length, false);
}

enum tsr_type tsr_type_from_mlir_name(const char *name, size_t length)
{
	return find(name, length, true);
}

const char *tsr_type_name(enum tsr_type type)
{
	return tsr_type_is_valid(type) ? tsr_types[type].name : NULL;
}

size_t tsr_type_size(enum tsr_type type)
{
	return tsr_type_is_valid(type) ? tsr_types[type].size : 0;
}
