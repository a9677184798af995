/* SPDX-License-Identifier: MIT */
/* Which devices there are, and what a name stands for. */
#ifndef TSR_RUNTIME_NAMES_H
#define TSR_RUNTIME_NAMES_H

#include "runtime/card/node.h"

enum tsr_device_kind {
	TSR_KIND_CARD,
	TSR_KIND_EMBEDDED,
	TSR_KIND_STOCK, /* embedded, without the engines that a port adds */
};

struct tsr_named {
	enum tsr_device_kind kind;
	struct tsr_node node; /* of an embedded device, just the name */
};

/* Takes @name as tsr_device_open() does. */
struct tsr_error *tsr_name_resolve(const char *name, struct tsr_named *named);

#endif
