/* SPDX-License-Identifier: MIT */
/* What --device may be, for the commands that find a card without opening it. */
#ifndef TOOL_BRINGUP_NAMING_H
#define TOOL_BRINGUP_NAMING_H

#include <stdbool.h>

#include "text.h"

/* The name that "tessera list" has at the index @given. Anything else, NULL too, comes back. */
const char *naming_resolve(const char *given, char text[TEXT_SIZE]);

/* @name may leave out the first PCI domain. */
bool naming_is_address(const char *name, const char *address);

bool naming_is_embedded(const char *name);

#endif
