// SPDX-License-Identifier: MIT
/* The table of functions that a PJRT client loads. */
#include <pthread.h>

#include "callbacks.h"
#include "error.h"
#include "execute.h"
#include "layouts.h"
#include "loaded.h"

TSR_API const struct pjrt_api *GetPjrtApi(void);

/* No entry is ever NULL: a client calls them unchecked. */
#define ENTRY(name)                                                                        \
	static struct tsr_error *lack_##name(void *args)                                   \
	{                                                                                  \
		return tsr_error_create(TSR_UNSUPPORTED, "Tessera has no PJRT_%s", #name); \
	}
#include "entries.def"
#undef ENTRY

static struct pjrt_api api = {
	.head = { sizeof(api), &pjrt_layouts.base },
	.version_head = { sizeof(struct pjrt_head) + 2 * sizeof(int), NULL },
	.major = PJRT_MAJOR,
	.minor = PJRT_MINOR,
	.entries = {
#define ENTRY(name) (pjrt_function *)lack_##name,
#include "entries.def"
#undef ENTRY
	},
};

static void fill_table(void)
{
	static const struct pjrt_entry *const lists[] = {
		pjrt_buffer_entries, pjrt_callback_entries, pjrt_client_entries,
		pjrt_error_entries,  pjrt_event_entries,    pjrt_execute_entries,
		pjrt_loaded_entries, pjrt_program_entries,
	};

	for (size_t i = 0; i < PJRT_COUNT(lists); i++) {
		for (const struct pjrt_entry *entry = lists[i]; entry->function; entry++)
			api.entries[entry->number] = entry->function;
	}
}

const struct pjrt_api *GetPjrtApi(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, fill_table);
	return &api;
}
