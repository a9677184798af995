// SPDX-License-Identifier: MIT
/* Making positions: from indices that are data, and by counting. */
#include "engines/simd/map.h"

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

const struct tsr_simd_indexing VARIANT(tsr_simd_indexing) = { clamp, scale, count_from };
