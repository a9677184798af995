// SPDX-License-Identifier: MIT
/* The methods of FACTOR for F32. */
#define REAL_BITS 32

#include "engines/factor/methods.h"
