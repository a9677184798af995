/* SPDX-License-Identifier: MIT */
/* Lowering Fourier transforms. */
#ifndef TSR_COMPILER_LOWER_FFT_H
#define TSR_COMPILER_LOWER_FFT_H

#include "compiler/lower/values.h"

tsr_lower_fn tsr_lower_fft;

#endif
