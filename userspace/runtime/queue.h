/* SPDX-License-Identifier: MIT */
/* Making a queue that the caller does not own. These need the device's lock. */
#ifndef TSR_RUNTIME_QUEUE_H
#define TSR_RUNTIME_QUEUE_H

#include "runtime/submit.h"

struct tsr_error *tsr_queue_make(struct tsr_device *device, const struct tsr_queue_options *options,
				 struct tsr_queue **queue);
void tsr_queue_free(struct tsr_queue *queue);

#endif
