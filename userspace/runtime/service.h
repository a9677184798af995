/* SPDX-License-Identifier: MIT */
/* Services: a thread that waits for many things of one device, and acts on each when it can. */
#ifndef TSR_RUNTIME_SERVICE_H
#define TSR_RUNTIME_SERVICE_H

#include "runtime/device.h"

struct tsr_task {
	TAILQ_ENTRY(tsr_task) link;
	bool (*ready)(struct tsr_task *task); /* as the question of a struct tsr_wait */
	/* Runs without the device's lock. Returns true if the task is over, and then frees it. */
	bool (*step)(struct tsr_task *task);
};

/* With the device's lock: starts *@slot unless it is running. */
struct tsr_error *tsr_service_start(struct tsr_device *device, struct tsr_service **slot);

/* With the device's lock. */
void tsr_service_add(struct tsr_service *service, struct tsr_task *task);

/* Without it: waits until all its tasks are over. Accepts NULL. */
void tsr_service_destroy(struct tsr_service *service);

#endif
