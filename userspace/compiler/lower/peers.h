/* SPDX-License-Identifier: MIT */
/* Lowering the operations that collectives become. */
#ifndef TSR_COMPILER_LOWER_PEERS_H
#define TSR_COMPILER_LOWER_PEERS_H

#include "compiler/lower/values.h"

tsr_lower_fn tsr_lower_exchange, tsr_lower_participant, tsr_lower_undefined;

#endif
