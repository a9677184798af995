/* SPDX-License-Identifier: MIT */
/* The state that tests share: noted before each, and put back and checked for leaks after it. */
#ifndef SELFTESTS_STATE_H
#define SELFTESTS_STATE_H

#include <stdint.h>

#define NUM_SETTINGS 11

struct state {
	uint64_t settings[NUM_SETTINGS];
	int64_t pinned_pages;
	uint64_t module_users;
};

/* Makes sure of a working card, whatever the last test left. */
void state_save(struct state *state);
/* Once the test's processes have ended, nothing that they made may remain. */
void state_restore(const struct state *state);

#endif
