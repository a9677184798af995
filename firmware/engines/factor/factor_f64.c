// SPDX-License-Identifier: MIT
/* The methods of FACTOR for F64. */
#define REAL_BITS 64

#include "engines/factor/methods.h"
