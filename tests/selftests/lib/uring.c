// SPDX-License-Identifier: MIT
/* io_uring by its system calls alone, so that a static 32-bit build needs no library. */
#include "uring.h"

#include <errno.h>
#include <linux/time_types.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "check.h"

static size_t sqe_size(const struct uring *ring)
{
	return sizeof(struct io_uring_sqe) << !!(ring->params.flags & IORING_SETUP_SQE128);
}

static size_t cqe_size(const struct uring *ring)
{
	return sizeof(struct io_uring_cqe) << !!(ring->params.flags & IORING_SETUP_CQE32);
}

static _Atomic uint32_t *word(const struct uring *ring, uint32_t offset)
{
	return (_Atomic uint32_t *)(ring->rings + offset);
}

static char *map(const struct uring *ring, size_t size, off_t offset)
{
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, offset);

	CHECK(memory != MAP_FAILED);
	return memory;
}

void uring_open(struct uring *ring, uint32_t flags)
{
	struct io_uring_params *params = &ring->params;

	*ring = (struct uring){ .params.flags = flags };
	ring->fd = (int)syscall(SYS_io_uring_setup, URING_ENTRIES, params);
	CHECK(ring->fd >= 0);
	/* One mapping has both rings, and ends with the array of the SQEs' numbers. */
	ring->rings_size = params->sq_off.array + URING_ENTRIES * sizeof(uint32_t);
	ring->rings = map(ring, ring->rings_size, IORING_OFF_SQ_RING);
	ring->sqes = map(ring, URING_ENTRIES * sqe_size(ring), IORING_OFF_SQES);
	for (uint32_t i = 0; i < URING_ENTRIES; i++)
		word(ring, params->sq_off.array)[i] = i;
}

void uring_close(struct uring *ring)
{
	munmap(ring->sqes, URING_ENTRIES * sqe_size(ring));
	munmap(ring->rings, ring->rings_size);
	close(ring->fd);
}

struct io_uring_sqe *uring_add(struct uring *ring, uint8_t opcode, int fd, uint64_t tag)
{
	uint32_t slot = (*word(ring, ring->params.sq_off.tail) + ring->queued++) % URING_ENTRIES;
	struct io_uring_sqe *sqe = (struct io_uring_sqe *)(ring->sqes + slot * sqe_size(ring));

	CHECK(ring->queued <= URING_ENTRIES);
	memset(sqe, 0, sqe_size(ring));
	sqe->opcode = opcode;
	sqe->fd = fd;
	sqe->user_data = tag;
	return sqe;
}

struct drm_tessera_command *sqe_command(struct io_uring_sqe *sqe)
{
	return (struct drm_tessera_command *)((char *)sqe + offsetof(struct io_uring_sqe, cmd));
}

struct io_uring_sqe *uring_add_command(struct uring *ring, int fd, uint32_t queue,
				       struct drm_tessera_command command, uint64_t tag)
{
	struct io_uring_sqe *sqe = uring_add(ring, IORING_OP_URING_CMD, fd, tag);

	sqe->cmd_op = DRM_TESSERA_URING_SUBMIT;
	command.queue = queue;
	*sqe_command(sqe) = command;
	return sqe;
}

int uring_enter(struct uring *ring, uint32_t wait_for_count, int64_t deadline)
{
	int64_t left = deadline - now();
	struct __kernel_timespec timeout = {};
	struct io_uring_getevents_arg arg = { .ts = (uintptr_t)&timeout };
	uint32_t flags = IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG | IORING_ENTER_SQ_WAKEUP;
	uint32_t tail = *word(ring, ring->params.sq_off.tail) + ring->queued;
	uint32_t count = tail - *word(ring, ring->params.sq_off.head);
	long result;

	if (left > 0)
		timeout = (struct __kernel_timespec){ left / SECOND, left % SECOND };
	*word(ring, ring->params.sq_off.tail) = tail;
	ring->queued = 0;
	result = syscall(SYS_io_uring_enter, ring->fd, count, wait_for_count, flags, &arg,
			 sizeof(arg));
	return result < 0 ? -errno : (int)result;
}

void uring_submit(struct uring *ring)
{
	uint32_t count = ring->queued;

	CHECK_EQ(count, uring_enter(ring, 0, 0));
}

bool uring_peek(struct uring *ring, struct completion *completion)
{
	const struct io_cqring_offsets *offsets = &ring->params.cq_off;
	uint32_t head = *word(ring, offsets->head);
	size_t offset = offsets->cqes + head % ring->params.cq_entries * cqe_size(ring);
	const struct io_uring_cqe *cqe = (const struct io_uring_cqe *)(ring->rings + offset);

	if (head == *word(ring, offsets->tail))
		return false;
	*completion = (struct completion){ cqe->user_data, cqe->res };
	if (ring->params.flags & IORING_SETUP_CQE32)
		completion->point = cqe->big_cqe[0];
	*word(ring, offsets->head) = head + 1;
	return true;
}

struct completion uring_next(struct uring *ring)
{
	int64_t deadline = patience();
	struct completion completion;

	if (ring->queued)
		uring_enter(ring, 0, 0);
	while (!uring_peek(ring, &completion)) {
		if (now() > deadline)
			FAIL("gave up waiting for a CQE");
		uring_enter(ring, 1, deadline);
	}
	return completion;
}

bool uring_is_quiet(struct uring *ring)
{
	const struct io_cqring_offsets *offsets = &ring->params.cq_off;

	uring_enter(ring, 1, briefly());
	return *word(ring, offsets->head) == *word(ring, offsets->tail);
}
