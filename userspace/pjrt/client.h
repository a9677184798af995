/* SPDX-License-Identifier: MIT */
/* What PJRT asks about the plugin, the client and its devices. */
#ifndef TSR_PJRT_CLIENT_H
#define TSR_PJRT_CLIENT_H

#include "devices.h"

#define PJRT_MEMORY_KIND "device"

extern const struct pjrt_entry pjrt_client_entries[];

/* For the many entries that give a list, or a string. */
struct tsr_error *pjrt_give_list(struct pjrt_list_args *args, const void *items, size_t count);
struct tsr_error *pjrt_give_text(struct pjrt_list_args *args, const char *text);

#endif
