/* SPDX-License-Identifier: MIT */
/*
 * For an interpreter, which is one huge function once all is inlined. A sanitizer would take many
 * minutes over that, so under one, what is defined after this header stays out of line.
 */
#ifndef TSR_ENGINES_SIMD_OUTLINED_H
#define TSR_ENGINES_SIMD_OUTLINED_H

#include "engines/simd/vector.h"

#ifdef TSR_SANITIZED
#undef INLINE
#define INLINE static __attribute__((noinline, unused))
#endif

#endif
