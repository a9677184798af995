/* SPDX-License-Identifier: MIT */
/*
 * PJRT lets one thread delete what another is using, and a use can block for long. A guard makes
 * neither wait: the deleter or the last user, whichever comes later, frees the thing.
 */
#ifndef TSR_PJRT_GUARD_H
#define TSR_PJRT_GUARD_H

#include <stdatomic.h>
#include <stdbool.h>

#define PJRT_GUARD_DELETED 1u
#define PJRT_GUARD_USER 2u

struct pjrt_guard {
	atomic_uint state;
};

static inline bool pjrt_guard_is_deleted(const struct pjrt_guard *guard)
{
	return atomic_load(&guard->state) & PJRT_GUARD_DELETED;
}

/* Returns false if it has been deleted. */
static inline bool pjrt_guard_enter(struct pjrt_guard *guard)
{
	unsigned int state = atomic_load(&guard->state);

	while (!(state & PJRT_GUARD_DELETED)) {
		if (atomic_compare_exchange_weak(&guard->state, &state, state + PJRT_GUARD_USER))
			return true;
	}
	return false;
}

/* These return whether the caller must free the thing. */
static inline bool pjrt_guard_leave(struct pjrt_guard *guard)
{
	return atomic_fetch_sub(&guard->state, PJRT_GUARD_USER) ==
	       (PJRT_GUARD_USER | PJRT_GUARD_DELETED);
}

static inline bool pjrt_guard_delete(struct pjrt_guard *guard)
{
	return !atomic_fetch_or(&guard->state, PJRT_GUARD_DELETED);
}

#endif
