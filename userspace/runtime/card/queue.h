/* SPDX-License-Identifier: MIT */
/* The card's operations on queues. */
#ifndef TSR_RUNTIME_CARD_QUEUE_H
#define TSR_RUNTIME_CARD_QUEUE_H

#include "runtime/card/context.h"

/* Decides between io_uring and the ioctl, by TESSERA_SUBMIT and by what the kernel allows. */
struct tsr_error *tsr_card_choose_submit(struct tsr_card *card);

struct tsr_error *tsr_card_create_queue(struct tsr_backend *backend,
					const struct tsr_queue_options *options,
					struct tsr_backend_queue **queue);
void tsr_card_destroy_queue(struct tsr_backend *backend, struct tsr_backend_queue *queue);
struct tsr_error *tsr_card_submit(struct tsr_backend *backend, struct tsr_backend_queue *queue,
				  struct tsr_hw_command *commands, size_t *count, bool run_here);
void tsr_card_fill_sqe(struct tsr_backend *backend, const struct tsr_hw_command *command,
		       struct io_uring_sqe *sqe);
void tsr_card_cancel(struct tsr_backend *backend, struct tsr_point from);
void tsr_card_abandon(struct tsr_backend *backend, struct tsr_point last);

#endif
