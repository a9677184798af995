// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Starting and stopping the card, watching it, and recovering it.
 *
 * Whatever the cause, the card is stopped in one way. The link is given up; the card is asked for a
 * reset; every context is lost; and only if the card has answered, or is gone, is memory released.
 */

#include <linux/random.h>
#include <linux/vmalloc.h>

#include <drm/drm_managed.h>

#include "tessera_card.h"
#include "tessera_dump.h"
#include "tessera_health.h"
#include "tessera_request.h"
#include "tessera_timeline.h"
#include "tessera_trace.h"

#define CHECK_MS TSR_HW_HEARTBEAT_MS
#define FIRST_RETRY_MS 1000U
#define LAST_RETRY_MS 60000U

static void set_state(struct tessera_device *tdev, enum tessera_state state)
{
	lockdep_assert_held(&tdev->reset_lock);
	WRITE_ONCE(tdev->state, state);
}

static void check_in(struct tessera_device *tdev, unsigned int ms)
{
	mod_delayed_work(tdev->wq, &tdev->monitor, msecs_to_jiffies(ms));
}

static void give_up_link(struct tessera_device *tdev, const char *reason)
{
	guard(tessera)(tdev);
	tessera_link_fail(tdev, "%s", reason);
}

/* The lock is dropped between objects, since there may be a great many commands to end. */
static void lose_contexts(struct tessera_device *tdev, int error)
{
	for (u32 i = 0; i < tdev->card.max_contexts; i++) {
		guard(tessera)(tdev);
		if (tdev->contexts[i])
			tessera_context_lose(tdev->contexts[i], error);
	}
	for (u32 i = 0; i < tdev->card.max_queues; i++) {
		guard(tessera)(tdev);
		if (tdev->queues[i])
			tessera_timeline_abandon(tdev->queues[i], error);
	}
	scoped_guard(tessera, tdev)
		tessera_request_fail_calls(tdev);
}

static void release_memory(struct tessera_device *tdev)
{
	scoped_guard(tessera, tdev)
		WRITE_ONCE(tdev->link.state, TESSERA_LINK_QUIET);

	for (u32 i = 0; i < tdev->card.max_contexts; i++) {
		guard(tessera)(tdev);
		if (tdev->contexts[i])
			tessera_request_end_releases(tdev->contexts[i]);
	}
}

/*
 * Returns what tessera_card_reset() did. Waiters are told only after that, so that an error means
 * that the card has stopped writing to their memory, if anything can make it.
 */
static int stop(struct tessera_device *tdev, enum tessera_state state)
{
	bool cookie = dma_fence_begin_signalling();
	int ret;

	set_state(tdev, state);
	give_up_link(tdev, "it is being stopped");
	ret = tessera_card_reset(tdev);
	lose_contexts(tdev, ret == -ENODEV || state == TESSERA_REMOVED ? -ENODEV : -EIO);
	if (ret != -ETIMEDOUT)
		release_memory(tdev);

	dma_fence_end_signalling(cookie);
	return ret;
}

static int test_dma(struct tessera_device *tdev)
{
	struct tessera_link *link = &tdev->link;
	u8 *from = link->shared->loopback[0], *to = link->shared->loopback[1];
	u8 pattern[sizeof(link->shared->loopback[0])];
	struct tsr_hw_command loopback = {
		.op = TSR_HW_OP_LOOPBACK,
		.loopback.src = tessera_link_address(link, from),
		.loopback.dst = tessera_link_address(link, to),
		.loopback.length = cpu_to_le64(sizeof(pattern)),
	};
	int ret;

	get_random_bytes(pattern, sizeof(pattern));
	memcpy(from, pattern, sizeof(pattern));
	ret = tessera_call_card(tdev, &loopback);
	if (!ret && !memcmp(to, pattern, sizeof(pattern)))
		return 0;

	tessera_card_blame_dma(tdev, ret ? "a loopback copy failed" : "a loopback copy was wrong");
	return -EIO;
}

/* The card must have been reset and identified. */
static int start(struct tessera_device *tdev)
{
	int ret;

	tessera_link_open(tdev);
	mod_delayed_work(tdev->wq, &tdev->poll, 0);
	ret = tessera_card_start(tdev) ?: test_dma(tdev);
	if (ret)
		return ret;

	tdev->health.silent_ms = 0;
	tdev->health.stuck_ms = 0;
	tdev->health.retry_ms = FIRST_RETRY_MS;
	set_state(tdev, TESSERA_RUNNING);
	check_in(tdev, CHECK_MS);
	return 0;
}

/* Follows stop(), whose result is @stopped. */
static int restart(struct tessera_device *tdev, int stopped)
{
	struct tessera_health *health = &tdev->health;

	if (!stopped && !tessera_card_identify(tdev) && !start(tdev))
		return 0;

	give_up_link(tdev, "it did not start");
	set_state(tdev, TESSERA_FAILED);
	check_in(tdev, health->retry_ms);
	health->retry_ms = min(2 * health->retry_ms, LAST_RETRY_MS);
	return stopped == -ENODEV ? -ENODEV : -EIO;
}

/* Resets a card whose link has been given up. */
static int reset(struct tessera_device *tdev, bool dump)
{
	size_t length = 0;
	int stopped;

	if (tdev->state == TESSERA_RUNNING) {
		dev_warn(tdev->drm.dev, "resetting the card: %s\n", tdev->link.reason);
		trace_tessera_reset(tdev, tdev->link.reason);
		scoped_guard(tessera, tdev)
			tdev->counters[TESSERA_COUNT_RESETS]++;
		if (dump)
			length = tessera_dump_capture(tdev, tdev->health.dump);
	}

	stopped = stop(tdev, TESSERA_RESETTING);
	if (length && stopped != -ENODEV)
		tessera_dump_publish(tdev, tdev->health.dump, length);
	return restart(tdev, stopped);
}

static void check_firmware(struct tessera_device *tdev)
{
	struct tsr_hw_control __iomem *control = tdev->card.control;
	struct tessera_health *health = &tdev->health;
	u32 heartbeat = readl(&control->heartbeat);
	u32 magic = readl(&control->magic);
	u32 state = readl(&control->state);
	bool present = magic == TSR_HW_MAGIC || tessera_card_present(tdev);

	health->silent_ms = heartbeat == health->heartbeat ? health->silent_ms + CHECK_MS : 0;
	health->heartbeat = heartbeat;

	guard(tessera)(tdev);
	if (!present)
		tessera_link_fail(tdev, "it has left the bus");
	else if (magic != TSR_HW_MAGIC)
		tessera_link_fail(tdev, "its magic number has become %#x", magic);
	else if (state == TSR_HW_STATE_FAILED)
		tessera_link_fail(tdev, "the firmware failed: %s",
				  tessera_card_failure(&tdev->card));
	else if (state != TSR_HW_STATE_RUNNING)
		tessera_link_fail(tdev, "the firmware is in state %u", state);
	else if (health->silent_ms > READ_ONCE(tessera_heartbeat_timeout_ms))
		tessera_link_fail(tdev, "the firmware has had no heartbeat for %u ms",
				  health->silent_ms);
}

static void check_commands(struct tessera_device *tdev)
{
	struct tessera_health *health = &tdev->health;
	bool stuck;

	guard(tessera)(tdev);
	stuck = !tessera_link_drained(tdev) && tdev->link.head == health->head;
	health->head = tdev->link.head;
	health->stuck_ms = stuck ? health->stuck_ms + CHECK_MS : 0;

	if (health->stuck_ms > READ_ONCE(tessera_reply_timeout_ms))
		tessera_link_fail(tdev, "the firmware has taken no command for %u ms",
				  health->stuck_ms);
	else if (health->stuck_ms > CHECK_MS)
		tessera_link_ring(tdev); /* the doorbell may have been lost */
	tessera_timeline_watchdog(tdev);
}

static void monitor(struct work_struct *work)
{
	struct tessera_device *tdev = container_of(work, struct tessera_device, monitor.work);

	guard(mutex)(&tdev->reset_lock);
	if (tdev->state == TESSERA_RUNNING) {
		/* Leaves alone a check that tessera_link_fail() has just asked for. */
		queue_delayed_work(tdev->wq, &tdev->monitor, msecs_to_jiffies(CHECK_MS));
		check_firmware(tdev);
		check_commands(tdev);
	} else if (tdev->state != TESSERA_FAILED) {
		return;
	}
	if (!tessera_link_up(tdev))
		reset(tdev, true);
}

static void free_dump(struct drm_device *drm, void *dump)
{
	vfree(dump);
}

/* Takes the card from whoever had it. */
int tessera_health_init(struct tessera_device *tdev)
{
	int ret;

	INIT_DELAYED_WORK(&tdev->monitor, monitor);
	tdev->health.dump = vmalloc(TESSERA_DUMP_SIZE);
	if (!tdev->health.dump)
		return -ENOMEM;
	ret = drmm_add_action_or_reset(&tdev->drm, free_dump, tdev->health.dump);
	if (ret)
		return ret;
	return tessera_card_reset(tdev);
}

/* Must be followed by tessera_health_remove(), even if it fails. */
int tessera_health_start(struct tessera_device *tdev)
{
	guard(mutex)(&tdev->reset_lock);
	return start(tdev);
}

/* Returns when the card runs: waits for a recovery in progress, or else attempts one. */
int tessera_health_ensure(struct tessera_device *tdev)
{
	int ret;

	if (READ_ONCE(tdev->state) == TESSERA_RUNNING && tessera_link_up(tdev))
		return 0;

	if (mutex_lock_interruptible(&tdev->reset_lock))
		return -ERESTARTSYS;
	if (tdev->state == TESSERA_REMOVED)
		ret = -ENODEV;
	else if (tdev->state == TESSERA_SUSPENDED)
		ret = -EIO;
	else
		ret = tessera_link_up(tdev) ? 0 : reset(tdev, true);
	mutex_unlock(&tdev->reset_lock);
	return ret;
}

int tessera_reset_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct tessera_device *tdev = to_tessera_device(drm);
	struct drm_tessera_reset *args = data;

	if (args->flags || args->pad)
		return -EINVAL;

	guard(mutex)(&tdev->reset_lock);
	if (tdev->state == TESSERA_REMOVED)
		return -ENODEV;
	if (tdev->state == TESSERA_SUSPENDED)
		return -EIO;
	give_up_link(tdev, "an administrator asked for it");
	return reset(tdev, false);
}

/* Stops the link unless a context would be lost, and returns how many would. */
static unsigned int give_up_idle_link(struct tessera_device *tdev)
{
	unsigned int open = 0;

	guard(tessera)(tdev);
	for (u32 i = 0; i < tdev->card.max_contexts; i++)
		open += tdev->contexts[i] && !tdev->contexts[i]->error;
	if (!open)
		tessera_link_fail(tdev, "it is being suspended");
	return open;
}

/* Device memory and the firmware's state do not survive, so only @force stops a card in use. */
int tessera_health_suspend(struct tessera_device *tdev, bool force)
{
	unsigned int open;

	guard(mutex)(&tdev->reset_lock);
	open = give_up_idle_link(tdev);
	if (open && !force) {
		dev_warn(tdev->drm.dev,
			 "refusing to suspend: the card is in use (open contexts: %u); close them first\n",
			 open);
		return -EBUSY;
	}
	if (stop(tdev, TESSERA_SUSPENDED) == -ETIMEDOUT && !force)
		return restart(tdev, -ETIMEDOUT);
	return 0;
}

/* A card that does not come back is tried again later, like any other that has failed. */
void tessera_health_resume(struct tessera_device *tdev)
{
	guard(mutex)(&tdev->reset_lock);
	restart(tdev, stop(tdev, TESSERA_RESETTING));
}

/* Stops the card for good. Returns false if it may still reach the host's memory. */
bool tessera_health_remove(struct tessera_device *tdev)
{
	scoped_guard(mutex, &tdev->reset_lock)
		stop(tdev, TESSERA_REMOVED);
	cancel_delayed_work_sync(&tdev->monitor);
	cancel_delayed_work_sync(&tdev->poll);
	return tdev->link.state == TESSERA_LINK_QUIET;
}
