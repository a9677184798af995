// SPDX-License-Identifier: MIT
/* Submitting to a card: by a queue's own io_uring, or by ioctl. */
#include "runtime/card/queue.h"

#include <errno.h>
#include <liburing.h>
#include <string.h>

#include "runtime/card/region.h"

#define RING_ENTRIES 256

/* The driver's command is the firmware's, with a deadline for a time-out. */
_Static_assert(sizeof(struct drm_tessera_command) == sizeof(struct tsr_hw_command), "one layout");
_Static_assert(offsetof(struct drm_tessera_command, deadline_ns) ==
		       offsetof(struct tsr_hw_command, timeout_ns),
	       "one layout");

struct queue {
	struct tsr_backend_queue base;
	struct tsr_region timeline;
	bool has_ring;
	struct io_uring ring;
};

/*
 * Returns 0 or an errno value. A filter of system calls may let a ring be made and yet forbid its
 * use, so that is tried too.
 */
static int start_ring(struct io_uring *ring)
{
	int result = io_uring_queue_init(RING_ENTRIES, ring, IORING_SETUP_SQE128);

	if (result < 0)
		return -result;
	result = io_uring_enter(ring->ring_fd, 0, 0, 0, NULL);
	if (result >= 0)
		return 0;
	io_uring_queue_exit(ring);
	return -result;
}

static struct tsr_error *no_ring_error(int errnum)
{
	return tsr_error_from_errno(
		errnum,
		"TESSERA_SUBMIT is io_uring, which is not available (unset it to fall back)");
}

struct tsr_error *tsr_card_choose_submit(struct tsr_card *card)
{
	const char *choice = getenv("TESSERA_SUBMIT");
	struct io_uring ring;
	int status;

	card->backend.info.submit = "ioctl";
	if (choice && strcmp(choice, "ioctl") == 0)
		return NULL;
	card->needs_uring = choice && *choice;
	if (card->needs_uring && strcmp(choice, "io_uring") != 0)
		return tsr_error_create(TSR_INVALID,
					"TESSERA_SUBMIT is \"%s\": give io_uring or ioctl", choice);
	status = start_ring(&ring);
	if (status)
		return card->needs_uring ? no_ring_error(status) : NULL;
	io_uring_queue_exit(&ring);
	card->uses_uring = true;
	card->backend.info.submit = "io_uring";
	return NULL;
}

static struct tsr_error *start_queue(struct tsr_card *card, struct queue *queue,
				     const struct tsr_queue_options *options)
{
	struct drm_tessera_usage adds = { .queues.held = 1, .commands.held = TSR_QUEUE_DEPTH };
	struct drm_tessera_queue_create create = {
		.flags = options->flags & TSR_QUEUE_BOUNDED ? DRM_TESSERA_QUEUE_BOUNDED : 0,
		.depth = TSR_QUEUE_DEPTH,
		.priority = options->priority,
		.timeline = queue->timeline.id,
	};
	int status;

	if (card->backend.timed)
		create.flags |= DRM_TESSERA_QUEUE_TIMED;
	if (card->uses_uring && !(options->flags & TSR_QUEUE_EXTERNAL)) {
		status = start_ring(&queue->ring);
		if (status && card->needs_uring)
			return no_ring_error(status);
		queue->has_ring = !status;
	}
	status = tsr_card_ioctl(card, DRM_IOCTL_TESSERA_QUEUE_CREATE, &create);
	if (status == EACCES)
		return tsr_error_create(
			TSR_DENIED,
			"a queue of high priority needs CAP_SYS_NICE: get that, or ask for a normal one");
	if (status)
		return tsr_card_error(card, status, "create a queue", &adds);
	queue->base.id = create.id;
	queue->base.timeline = (void *)queue->timeline.data;
	return NULL;
}

static void free_queue(struct tsr_backend *backend, struct queue *queue)
{
	if (queue->has_ring)
		io_uring_queue_exit(&queue->ring);
	if (queue->timeline.id)
		tsr_card_destroy_region(backend, &queue->timeline);
	free(queue);
}

struct tsr_error *tsr_card_create_queue(struct tsr_backend *backend,
					const struct tsr_queue_options *options,
					struct tsr_backend_queue **new_queue)
{
	struct queue *queue = calloc(1, sizeof(*queue));
	struct tsr_error *error;

	if (!queue)
		return tsr_error_no_memory();
	queue->timeline.size = TSR_HW_TIMELINE_SIZE + (backend->timed ? TSR_TIMES_SIZE : 0);
	error = tsr_card_create_region(backend, &queue->timeline);
	if (!error)
		error = start_queue(tsr_card_of(backend), queue, options);
	if (error)
		free_queue(backend, queue);
	else
		*new_queue = &queue->base;
	return error;
}

void tsr_card_destroy_queue(struct tsr_backend *backend, struct tsr_backend_queue *backend_queue)
{
	struct drm_tessera_queue_destroy destroy = { .id = backend_queue->id };

	tsr_card_ioctl(tsr_card_of(backend), DRM_IOCTL_TESSERA_QUEUE_DESTROY, &destroy);
	free_queue(backend, TSR_CONTAINER_OF(backend_queue, struct queue, base));
}

/* Sends commands from *@sent on, which it moves. Returns 0 or the errno value of a refusal. */
static int submit_by_ioctl(struct tsr_card *card, const struct tsr_hw_command *commands,
			   size_t count, size_t *sent)
{
	while (*sent < count) {
		struct drm_tessera_submit submit = { .commands = (uintptr_t)(commands + *sent),
						     .count = count - *sent };
		int status = tsr_card_ioctl(card, DRM_IOCTL_TESSERA_SUBMIT, &submit);

		card->backend.submit_calls++;
		*sent += submit.submitted;
		/* The timeline showed room before the driver had heard of it. */
		if (status == EBUSY) {
			struct drm_tessera_wait wait = {
				.queue = commands[*sent].queue,
				.point = commands[*sent].point - TSR_QUEUE_DEPTH,
				.deadline_ns = DRM_TESSERA_FOREVER,
			};

			status = tsr_card_ioctl(card, DRM_IOCTL_TESSERA_WAIT, &wait);
		}
		if (status)
			return status;
	}
	return 0;
}

void tsr_card_fill_sqe(struct tsr_backend *backend, const struct tsr_hw_command *command,
		       struct io_uring_sqe *sqe)
{
	sqe[0] = (struct io_uring_sqe){ .opcode = IORING_OP_URING_CMD,
					.fd = tsr_card_of(backend)->fd };
	sqe[1] = (struct io_uring_sqe){ 0 };
	sqe->cmd_op = DRM_TESSERA_URING_SUBMIT;
	memcpy((char *)sqe + offsetof(struct io_uring_sqe, cmd), command, sizeof(*command));
}

/* Only refusals leave a CQE. Returns the first refused point, or TSR_NEVER. */
static uint64_t reap(struct io_uring *ring)
{
	uint64_t refused = TSR_NEVER;
	struct io_uring_cqe *cqe;

	while (io_uring_cq_ready(ring) && !io_uring_peek_cqe(ring, &cqe)) {
		if (cqe->user_data < refused)
			refused = cqe->user_data;
		io_uring_cqe_seen(ring, cqe);
	}
	return refused;
}

/* Returns how many the driver took. A refusal is complete when io_uring_enter() returns. */
static size_t submit_by_ring(struct tsr_card *card, struct queue *queue,
			     const struct tsr_hw_command *commands, size_t count)
{
	struct io_uring_sqe *sqe;
	size_t filled = 0, taken;
	uint64_t refused;
	int result;

	for (; filled < count && (sqe = io_uring_get_sqe(&queue->ring)); filled++) {
		tsr_card_fill_sqe(&card->backend, &commands[filled], sqe);
		sqe->cmd_op = DRM_TESSERA_URING_POST;
		sqe->flags = IOSQE_CQE_SKIP_SUCCESS;
		sqe->user_data = commands[filled].point;
	}
	result = io_uring_submit(&queue->ring);
	card->backend.submit_calls++;
	taken = result < 0 ? 0 : result;
	refused = reap(&queue->ring);
	/* The SQEs that are left cannot be taken back, so this ring has served its time. */
	if (taken < filled) {
		io_uring_queue_exit(&queue->ring);
		queue->has_ring = !start_ring(&queue->ring);
	}
	return refused - commands->point < taken ? refused - commands->point : taken;
}

/* What the ring will not take goes by ioctl, which waits out a full queue and gives the reason. */
struct tsr_error *tsr_card_submit(struct tsr_backend *backend,
				  struct tsr_backend_queue *backend_queue,
				  struct tsr_hw_command *commands, size_t *count, bool run_here)
{
	struct queue *queue = TSR_CONTAINER_OF(backend_queue, struct queue, base);
	struct tsr_card *card = tsr_card_of(backend);
	size_t sent = 0;
	int status;

	while (queue->has_ring && sent < *count) {
		size_t taken = submit_by_ring(card, queue, commands + sent, *count - sent);

		sent += taken;
		if (taken < RING_ENTRIES)
			break;
	}
	status = submit_by_ioctl(card, commands, *count, &sent);
	*count = sent;
	return status ? tsr_card_error(card, status, "submit a command", NULL) : NULL;
}

void tsr_card_cancel(struct tsr_backend *backend, struct tsr_point from)
{
	struct drm_tessera_cancel cancel = { .queue = from.queue->id, .point = from.value };

	tsr_card_ioctl(tsr_card_of(backend), DRM_IOCTL_TESSERA_CANCEL, &cancel);
}

/* Each point that is still to come gets a command that must fail. The driver refuses the others. */
void tsr_card_abandon(struct tsr_backend *backend, struct tsr_point last)
{
	struct tsr_hw_command command = { .op = TSR_HW_OP_FILL,
					  .queue = last.queue->id,
					  .fill.length = 1 };

	command.point = __atomic_load_n(&last.queue->timeline->finished, __ATOMIC_ACQUIRE);
	tsr_card_cancel(backend, (struct tsr_point){ last.queue, 0 });
	while (++command.point <= last.value) {
		size_t sent = 0;

		submit_by_ioctl(tsr_card_of(backend), &command, 1, &sent);
	}
	tsr_card_cancel(backend, (struct tsr_point){ last.queue, 0 });
}
