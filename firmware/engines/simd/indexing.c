// SPDX-License-Identifier: MIT
/* Making positions: from indices that are data, and by counting. */
#include "engines/simd/map.h"
#include "engines/simd/order.h"

static bool clamp(int64_t *restrict clamped, bool *restrict outside,
		  const uint32_t *restrict indices, int64_t count, int32_t limit, bool is_signed)
{
	const int64_t whole = (count + TSR_CHUNK - 1) & -TSR_CHUNK;
	vu32 any = { 0 };

	for (int64_t at = 0; at < whole; at += LANES32)
		any |= (vu32)((*(const vu32 *)(indices + at) > (uint32_t)limit) &
			      ((vs32){ EXCHANGED(0) } < (int32_t)(count - at)));
	for (int64_t at = 0; at < whole; at += TSR_CHUNK) {
		for (int i = 0; i < TSR_CHUNK; i++)
			clamped[at + i] = indices[at + i];
	}
	if (!any_lane(any))
		return false;
	for (int64_t i = 0; i < count; i++) {
		int64_t beyond = is_signed && indices[i] > INT32_MAX ? 0 : limit;

		outside[i] |= clamped[i] > limit;
		clamped[i] = clamped[i] > limit ? beyond : clamped[i];
	}
	return true;
}

/* What lies past @count may be anything, so the arithmetic is unsigned. */
static void scale(int64_t *offsets, const int64_t *values, int64_t count, int64_t stride, bool add)
{
	const vu64 kept = SPLAT(vu64, -(uint64_t)add);

	for (int64_t at = 0; at < count; at += LANES64)
		*(vu64 *)(offsets + at) = (*(const vu64 *)(offsets + at) & kept) +
					  *(const vu64 *)(values + at) * (uint64_t)stride;
}

typedef int64_t widened VECTOR(2 * TSR_VECTOR_SIZE);

static bool place(int64_t *offsets, const char *indices, enum tsr_isa_type type, int64_t count,
		  int32_t limit, int32_t stride, bool add)
{
	const vu64 kept = SPLAT(vu64, -(uint64_t)add);
	const vu32 negative = SPLAT(vu32, type == TSR_ISA_S32 || type == TSR_ISA_S64 ? ~0u : 0);
	vu64 *to = (vu64 *)offsets;
	vu32 moved = { 0 };

	for (int64_t i = 0; type <= TSR_ISA_U32 && i < count / LANES32; i++, to += 2) {
		vu32 index = ((const volatile vu32 *)indices)[i];
		vu32 clamped = least_u32(index & ~((vu32)((vs32)index >> 31) & negative),
					 SPLAT(vu32, (uint32_t)limit));
		union {
			widened whole;
			vu64 halves[2];
		} bytes = { __builtin_convertvector((vs32)clamped * stride, widened) };

		moved |= index ^ clamped;
		to[0] = (to[0] & kept) + bytes.halves[0];
		to[1] = (to[1] & kept) + bytes.halves[1];
	}
	for (int64_t i = 0; type > TSR_ISA_U32 && i < count / LANES64; i++) {
		vu64 index = ((const volatile vu64 *)indices)[i];
		vu64 clamped = least_u64(index & ~((vu64)((vs64)index < 0) & (vu64)negative),
					 SPLAT(vu64, (uint64_t)limit));

		moved |= (vu32)(index ^ clamped);
		to[i] = (to[i] & kept) + (vu64)((vs64)clamped * stride);
	}
	return any_lane((vu32)(moved != 0));
}

#define COUNT(type, scalar, numbers)                                                   \
	do {                                                                           \
		const int64_t lanes = sizeof(type) / sizeof(scalar);                   \
		type values = (numbers) * (scalar)step + (scalar)first;                \
                                                                                       \
		for (int64_t i = 0; i * lanes < count || i * lanes % TSR_CHUNK; i++) { \
			((type *)to)[i] = values;                                      \
			values += (scalar)((uint64_t)step * lanes);                    \
		}                                                                      \
	} while (0)

static void count_from(char *to, int64_t first, int64_t step, int64_t count, int size)
{
	static const uint64_t numbers[] = { 0, 1, 2, 3, 4, 5, 6, 7 };

	if (size == sizeof(uint32_t))
		COUNT(vu32, uint32_t, (vu32){ EXCHANGED(0) });
	else
		COUNT(vu64, uint64_t, *(const vu64 *)numbers);
}

const struct tsr_simd_indexing VARIANT(tsr_simd_indexing) = { clamp, scale, place, count_from };
