/* SPDX-License-Identifier: MIT */
/* The stock engine for a LOOP that deposits. */
#ifndef TSR_ENGINES_DEPOSIT_H
#define TSR_ENGINES_DEPOSIT_H

#include "engines/table.h"

/* Declines any other LOOP. */
tsr_planner tsr_engine_deposit;

#endif
