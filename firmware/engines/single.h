/* SPDX-License-Identifier: MIT */
/* The cheap path for a LOOP on single elements, such as the body of a loop over scalars. */
#ifndef TSR_ENGINES_SINGLE_H
#define TSR_ENGINES_SINGLE_H

#include "engines/table.h"

/* Declines any other LOOP. */
tsr_planner tsr_engine_single;

#endif
