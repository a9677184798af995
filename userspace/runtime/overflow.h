/* SPDX-License-Identifier: MIT */
/* Sending the rest of a job whose commands do not all fit in its lane, as room is made. */
#ifndef TSR_RUNTIME_OVERFLOW_H
#define TSR_RUNTIME_OVERFLOW_H

#include "runtime/lane.h"

/*
 * Sends up to @last, and then drops a reference to @lane. With @in_background the device's watcher
 * does so, unless that cannot be started. No lock may be held.
 */
void tsr_overflow_send(struct tsr_lane *lane, uint64_t last, bool in_background);

#endif
