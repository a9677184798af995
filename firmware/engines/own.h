/* SPDX-License-Identifier: MIT */
/* Where a chip's own engines go in front of the stock ones. See docs/porting.md. */
#ifndef TSR_ENGINES_OWN_H
#define TSR_ENGINES_OWN_H

#include "engines/table.h"

/* The table that a device runs with. It is called once for each start of the firmware. */
struct tsr_engines tsr_engines_own(const struct tsr_engines *stock);

#endif
