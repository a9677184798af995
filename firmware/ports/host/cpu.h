/* SPDX-License-Identifier: MIT */
/* What differs between processors: the floating-point mode, and how to spin politely. */
#ifndef TSR_PORTS_HOST_CPU_H
#define TSR_PORTS_HOST_CPU_H

/*
 * Engines need IEEE 754's defaults: round to nearest, subnormals, no traps. A borrowed thread may
 * have any mode, and gets it back together with its exception flags.
 */
#if defined(__x86_64__)
#include <xmmintrin.h>

#define TSR_MXCSR_DEFAULT 0x1f80u
#define TSR_MXCSR_FLAGS 0x3fu

struct tsr_float_mode {
	unsigned int mxcsr;
};

static inline void tsr_float_mode_enter(struct tsr_float_mode *saved)
{
	saved->mxcsr = _mm_getcsr();
	if ((saved->mxcsr & ~TSR_MXCSR_FLAGS) != TSR_MXCSR_DEFAULT)
		_mm_setcsr(TSR_MXCSR_DEFAULT);
}

static inline void tsr_float_mode_restore(const struct tsr_float_mode *saved)
{
	if (_mm_getcsr() != saved->mxcsr)
		_mm_setcsr(saved->mxcsr);
}
#else
#include <fenv.h>

struct tsr_float_mode {
	fenv_t environment;
};

static inline void tsr_float_mode_enter(struct tsr_float_mode *saved)
{
	fegetenv(&saved->environment);
	fesetenv(FE_DFL_ENV);
}

static inline void tsr_float_mode_restore(const struct tsr_float_mode *saved)
{
	fesetenv(&saved->environment);
}
#endif

static inline void tsr_cpu_relax(void)
{
#if defined(__x86_64__)
	_mm_pause();
#elif defined(__aarch64__)
	__asm__ volatile("yield");
#endif
}

#endif
