/* SPDX-License-Identifier: MIT */
/* Lowering operations that talk to the host. */
#ifndef TSR_COMPILER_LOWER_CHANNELS_H
#define TSR_COMPILER_LOWER_CHANNELS_H

#include "compiler/lower/values.h"

tsr_lower_fn tsr_lower_receive, tsr_lower_send, tsr_lower_await;

#endif
