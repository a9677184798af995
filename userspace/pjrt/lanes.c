// SPDX-License-Identifier: MIT
/* Which queue a launch takes, and which launches are unfinished. */
#include "lanes.h"

#include <pthread.h>
#include <stdlib.h>

#include "error.h"

/* Threads come and go unseen, so a device's idle lanes beyond this many are dropped. */
#define KEPT_LANES 8

struct launch {
	struct launch *next;
	struct pjrt_event *event;
};

struct pjrt_lane {
	struct pjrt_lane *next;
	struct tsr_device *device;
	struct tsr_queue *queue;
	pthread_t thread;
	unsigned int era;
	bool alone;
	bool entered;
	bool closed;
	struct launch *oldest;
	struct launch *newest;
	struct launch *spare; /* so that leaving cannot fail */
};

/* Protects the list, newest first, and every lane in it. Nothing blocks under it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct pjrt_lane *lanes;
/* Lanes of an earlier era are abandoned. */
static atomic_uint era;
static _Atomic int64_t closing_patience_ns = TSR_NO_WAIT;

static bool is_abandoned(const struct pjrt_lane *lane)
{
	return lane->closed || lane->era != atomic_load(&era);
}

static void forget_finished(struct pjrt_lane *lane)
{
	while (lane->oldest && tsr_event_is_done(lane->oldest->event->event)) {
		struct launch *launch = lane->oldest;

		lane->oldest = launch->next;
		pjrt_event_release(launch->event);
		free(launch);
	}
}

static unsigned int count_newer(const struct pjrt_lane *lane)
{
	unsigned int count = 0;

	for (const struct pjrt_lane *other = lanes; other != lane; other = other->next)
		count += other->device == lane->device;
	return count;
}

/* Drops the lock. Destroying a queue may wait for the device, so that happens outside it. */
static void unlock_and_sweep(void)
{
	struct pjrt_lane *dropped = NULL;

	for (struct pjrt_lane **link = &lanes, *lane; (lane = *link);) {
		forget_finished(lane);
		if (!lane->entered && !lane->oldest &&
		    (lane->alone || is_abandoned(lane) || count_newer(lane) >= KEPT_LANES)) {
			*link = lane->next;
			lane->next = dropped;
			dropped = lane;
		} else {
			link = &lane->next;
		}
	}
	pthread_mutex_unlock(&lock);
	for (struct pjrt_lane *next; dropped; dropped = next) {
		next = dropped->next;
		tsr_queue_destroy(dropped->queue);
		free(dropped->spare);
		free(dropped);
	}
}

static struct tsr_error *add_lane(struct tsr_device *device, bool alone, struct pjrt_lane **added)
{
	struct pjrt_lane *lane = malloc(sizeof(*lane));
	struct tsr_error *error;

	if (!lane)
		return pjrt_no_memory();
	*lane = (struct pjrt_lane){ .device = device, .thread = pthread_self(), .entered = true };
	lane->alone = alone;
	lane->era = atomic_load(&era);
	error = tsr_queue_create(device, NULL, &lane->queue);
	if (error) {
		free(lane);
		return error;
	}
	pthread_mutex_lock(&lock);
	lane->next = lanes;
	lanes = lane;
	unlock_and_sweep();
	*added = lane;
	return NULL;
}

struct tsr_error *pjrt_lane_enter(struct tsr_device *device, bool alone, struct pjrt_lane **entered,
				  struct tsr_queue **queue)
{
	struct pjrt_lane *lane;

	pthread_mutex_lock(&lock);
	for (lane = alone ? NULL : lanes; lane; lane = lane->next) {
		if (lane->device == device && !lane->alone &&
		    pthread_equal(lane->thread, pthread_self()) && !is_abandoned(lane)) {
			lane->entered = true;
			break;
		}
	}
	pthread_mutex_unlock(&lock);
	if (!lane)
		PJRT_TRY(add_lane(device, alone, &lane));
	if (!lane->spare)
		lane->spare = malloc(sizeof(*lane->spare));
	if (!lane->spare) {
		pjrt_lane_leave(lane, NULL);
		return pjrt_no_memory();
	}
	*entered = lane;
	*queue = lane->queue;
	return NULL;
}

bool pjrt_lane_leave(struct pjrt_lane *lane, struct pjrt_event *launch)
{
	bool unfinished = launch && !tsr_event_is_done(launch->event);

	pthread_mutex_lock(&lock);
	forget_finished(lane);
	if (unfinished) {
		*lane->spare = (struct launch){ .event = pjrt_event_retain(launch) };
		*(lane->oldest ? &lane->newest->next : &lane->oldest) = lane->spare;
		lane->newest = lane->spare;
		lane->spare = NULL;
	}
	lane->entered = false;
	pthread_mutex_unlock(&lock);
	return unfinished;
}

void pjrt_lanes_abandon(void)
{
	atomic_fetch_add(&era, 1);
}

/* The oldest unfinished launch of some abandoned lane, retained; or NULL. */
static struct pjrt_event *find_abandoned_launch(bool closed_only)
{
	struct pjrt_event *event = NULL;

	pthread_mutex_lock(&lock);
	for (struct pjrt_lane *lane = lanes; lane && !event; lane = lane->next) {
		forget_finished(lane);
		if (lane->oldest && (closed_only ? lane->closed : is_abandoned(lane)))
			event = pjrt_event_retain(lane->oldest->event);
	}
	unlock_and_sweep();
	return event;
}

static void drain(bool closed_only, int64_t patience_ns)
{
	struct pjrt_event *launch;

	while ((launch = find_abandoned_launch(closed_only))) {
		tsr_error_destroy(tsr_event_wait(launch->event, patience_ns));
		if (!tsr_event_is_done(launch->event)) {
			tsr_event_cancel(launch->event);
			tsr_error_destroy(tsr_event_wait(launch->event, TSR_FOREVER));
		}
		pjrt_event_release(launch);
	}
}

void pjrt_lanes_cancel_stuck(int64_t patience_ns)
{
	drain(false, patience_ns);
}

void pjrt_lanes_finish_on_close(void)
{
	atomic_store(&closing_patience_ns, TSR_FOREVER);
}

void pjrt_lanes_close(const struct tsr_device *device)
{
	pthread_mutex_lock(&lock);
	for (struct pjrt_lane *lane = lanes; lane; lane = lane->next)
		lane->closed |= !device || lane->device == device;
	pthread_mutex_unlock(&lock);
	drain(true, atomic_load(&closing_patience_ns));
}
