/* SPDX-License-Identifier: MIT */
/* io_uring by its system calls alone, so that a static 32-bit build needs no library. */
#ifndef SELFTESTS_URING_H
#define SELFTESTS_URING_H

#include <linux/io_uring.h>

#include "card.h"

#define URING_ENTRIES 256
#define URING_LARGE (IORING_SETUP_SQE128 | IORING_SETUP_CQE32)

struct uring {
	int fd;
	struct io_uring_params params;
	char *rings;
	size_t rings_size;
	char *sqes;
	uint32_t queued; /* SQEs that are filled in and not yet submitted */
};

struct completion {
	uint64_t tag;
	int result;
	uint64_t point; /* only with IORING_SETUP_CQE32 */
};

void uring_open(struct uring *ring, uint32_t flags);
void uring_close(struct uring *ring);

/* Both return the next SQE, which the caller may still change. */
struct io_uring_sqe *uring_add(struct uring *ring, uint8_t opcode, int fd, uint64_t tag);
struct io_uring_sqe *uring_add_command(struct uring *ring, int fd, uint32_t queue,
				       struct drm_tessera_command command, uint64_t tag);
struct drm_tessera_command *sqe_command(struct io_uring_sqe *sqe);

/* One system call. Returns how many SQEs it took, or a negative errno value. */
int uring_enter(struct uring *ring, uint32_t wait_for_count, int64_t deadline);
/* Submits all that was added. */
void uring_submit(struct uring *ring);
/* Takes a CQE if there is one, with no system call. */
bool uring_peek(struct uring *ring, struct completion *completion);
/* Submits, and waits for the next CQE. */
struct completion uring_next(struct uring *ring);
/* Whether no CQE comes for a moment. */
bool uring_is_quiet(struct uring *ring);

#endif
