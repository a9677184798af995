/* SPDX-License-Identifier: MIT */
/* The cheap path for a LOOP on a few integer scalars, such as the counter and test of a loop. */
#ifndef TSR_ENGINES_COUNTER_H
#define TSR_ENGINES_COUNTER_H

#include "engines/table.h"

/* Declines any other LOOP. */
tsr_planner tsr_engine_counter;

#endif
