/* SPDX-License-Identifier: MIT */
/* A context on a card: one open file of the driver, and what its refusals mean. */
#ifndef TSR_RUNTIME_CARD_CONTEXT_H
#define TSR_RUNTIME_CARD_CONTEXT_H

#include <xf86drm.h>

#include <drm/tessera_accel.h>

#include "runtime/backend.h"
#include "runtime/card/node.h"
#include "runtime/stock.h"

struct tsr_card {
	struct tsr_backend backend;
	int fd;
	const struct drm_tessera_status *status;
	bool uses_uring;
	bool needs_uring; /* TESSERA_SUBMIT forbids falling back */
	TSR_ARRAY(uint32_t) handles; /* once for each region that is, or may be, imported */
	struct tsr_node node;
};

static inline struct tsr_card *tsr_card_of(struct tsr_backend *backend)
{
	return TSR_CONTAINER_OF(backend, struct tsr_card, backend);
}

/* Returns 0 or an errno value. */
int tsr_card_ioctl(const struct tsr_card *card, unsigned long request, void *argument);
int tsr_card_query(const struct tsr_card *card, uint32_t type, void *answer, size_t size);

/* What @adds names would have grown by it, which tells the limit at fault. It may be NULL. */
struct tsr_error *tsr_card_error(const struct tsr_card *card, int errnum, const char *action,
				 const struct drm_tessera_usage *adds) TSR_NONNULL_RESULT;

#endif
