// SPDX-License-Identifier: MIT
/* Refilling a lane whenever half of it has drained, in the caller's thread or the watcher's. */
#include "runtime/overflow.h"

#include "runtime/service.h"

#define LOW_WATER (TSR_QUEUE_DEPTH / 2)

struct overflow {
	struct tsr_task task;
	struct tsr_lane *lane;
	uint64_t last;
};

static uint64_t refill_point(const struct tsr_lane *lane)
{
	uint64_t sent = atomic_load(&lane->sent);

	return sent > LOW_WATER ? sent - LOW_WATER : 0;
}

/* Returns true if nothing is left to send, and has then let go of the lane. */
static bool refill(struct tsr_lane *lane, uint64_t last)
{
	struct tsr_device *device = lane->device;

	tsr_lane_flush(lane, last);
	if (atomic_load(&lane->sent) < last && tsr_lane_poll(lane) != TSR_NEVER)
		return false;
	tsr_device_lock(device);
	tsr_lane_put(lane);
	tsr_device_unlock(device);
	return true;
}

static bool has_room(struct tsr_task *task)
{
	struct tsr_lane *lane = TSR_CONTAINER_OF(task, struct overflow, task)->lane;

	return tsr_lane_reached(lane, refill_point(lane));
}

static bool step(struct tsr_task *task)
{
	struct overflow *overflow = TSR_CONTAINER_OF(task, struct overflow, task);

	if (!refill(overflow->lane, overflow->last))
		return false;
	free(overflow);
	return true;
}

static bool hand_to_watcher(struct tsr_lane *lane, uint64_t last)
{
	struct overflow *overflow = malloc(sizeof(*overflow));
	struct tsr_device *device = lane->device;
	struct tsr_error *error;

	if (!overflow)
		return false;
	*overflow = (struct overflow){ { .ready = has_room, .step = step }, lane, last };
	tsr_device_lock(device);
	error = tsr_service_start(device, &device->watcher);
	if (!error)
		tsr_service_add(device->watcher, &overflow->task);
	tsr_device_unlock(device);
	if (!error)
		return true;
	tsr_error_destroy(error);
	free(overflow);
	return false;
}

void tsr_overflow_send(struct tsr_lane *lane, uint64_t last, bool in_background)
{
	if (in_background && hand_to_watcher(lane, last))
		return;
	while (!refill(lane, last))
		tsr_lane_wait(lane, refill_point(lane), TSR_NEVER);
}
