/* SPDX-License-Identifier: MIT */
/* Processes that are using the card, each waiting in another way, when something happens to it. */
#ifndef SELFTESTS_BYSTANDERS_H
#define SELFTESTS_BYSTANDERS_H

#include <sys/types.h>

#define NUM_BYSTANDERS 4

struct bystanders {
	pid_t pids[NUM_BYSTANDERS];
};

/* Returns once all have work queued and memory mapped. They expect the errno value @error. */
struct bystanders bystanders_start(int error);
/* Each must have had the error from its wait and from later calls, and kept its mappings. */
void bystanders_join(const struct bystanders *bystanders);

#endif
