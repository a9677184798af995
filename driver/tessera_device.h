/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The state of one card, which every part of the driver shares. */
#ifndef TESSERA_DEVICE_H
#define TESSERA_DEVICE_H

#include <linux/cleanup.h>
#include <linux/hashtable.h>
#include <linux/idr.h>
#include <linux/mutex.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>

#include <drm/drm_device.h>
#include <drm/drm_mm.h>

#include <drm/tessera_accel.h>
#include <tessera/hw.h>

#define TESSERA_RING_ENTRIES 1024
#define TESSERA_MAX_CONTEXTS 1024
#define TESSERA_MAX_QUEUES 65536

/* The module's parameters. They can change at any time. */
extern unsigned int tessera_watchdog_ms;
extern unsigned int tessera_heartbeat_timeout_ms;
extern unsigned int tessera_reply_timeout_ms;

enum tessera_state {
	TESSERA_RESETTING,
	TESSERA_RUNNING,
	TESSERA_FAILED, /* it did not start, and will be tried again */
	TESSERA_SUSPENDED,
	TESSERA_REMOVED,
};

enum tessera_link_state {
	TESSERA_LINK_QUIET, /* the card makes no DMA */
	TESSERA_LINK_UP,
	TESSERA_LINK_STALE, /* given up, but the card may still reach all that it was shown */
};

enum tessera_resource {
	TESSERA_DEVICE_MEMORY,
	TESSERA_HOST_MEMORY,
	TESSERA_CONTEXTS,
	TESSERA_QUEUES,
	TESSERA_COMMANDS,
	TESSERA_BUFFERS,
	TESSERA_PROGRAMS,
	TESSERA_PROGRAM_MEMORY,
	TESSERA_NUM_RESOURCES,
};

enum tessera_counter {
	TESSERA_COUNT_URING,
	TESSERA_COUNT_IOCTL,
	TESSERA_COUNT_COMPLETIONS,
	TESSERA_COUNT_DOORBELLS,
	TESSERA_COUNT_INTERRUPTS,
	TESSERA_COUNT_RESETS,
	TESSERA_COUNT_MAPPINGS,
	TESSERA_COUNT_BUSY_NS,
	TESSERA_NUM_COUNTERS,
};

/**
 * struct tessera_card - The card's registers, and checked copies of what they said.
 * @control: The control page.
 * @doorbell_register: Where doorbell values go.
 * @doorbell: The value for new commands.
 * @reset_doorbell: The value for a reset request.
 * @version: Of the interface.
 * @isa_version: Of the programs.
 * @capabilities: Passed on to userspace.
 * @num_cores: Passed on to userspace.
 * @max_contexts: Fixed at probe, since it sizes a table.
 * @max_queues: Likewise.
 * @memory_size: Likewise.
 */
struct tessera_card {
	struct tsr_hw_control __iomem *control;
	void __iomem *doorbell_register;
	u32 doorbell;
	u32 reset_doorbell;
	u32 version;
	u32 isa_version;
	u32 capabilities;
	u32 num_cores;
	u32 max_contexts;
	u32 max_queues;
	u64 memory_size;
};

/**
 * struct tessera_firmware - The image for a card's boot ROM, under &tessera_device.reset_lock.
 * @image: A checked copy of the file, or NULL until the card has asked for one.
 * @size: Its bytes.
 * @version: Of the interface that it speaks.
 * @staged: Room for a second copy, which the card can reach.
 * @dma: The card's address for @staged.
 * @shown: Whether the card may be reading @staged.
 * @release: The image's name for itself, in printable characters. Read without the lock.
 */
struct tessera_firmware {
	void *image;
	size_t size;
	u32 version;
	void *staged;
	dma_addr_t dma;
	bool shown;
	char release[sizeof_field(struct tsr_hw_image, release) + 1];
};

/* What the driver shares with the card. No index or address is ever taken from it unchecked. */
struct tessera_shared {
	struct tsr_hw_link link;
	struct tsr_hw_command commands[TESSERA_RING_ENTRIES];
	struct tsr_hw_completion completions[TESSERA_RING_ENTRIES];
	__le64 usage[TESSERA_MAX_CONTEXTS];
	u8 loopback[2][256];
};

/**
 * struct tessera_link - The driver's end of the two rings, under &tessera_device.lock.
 * @shared: Freed at removal: use it only while the link is up, or in drm_dev_enter().
 * @dma: The card's address for @shared.
 * @state: Whether the rings are in use.
 * @tail: Commands written.
 * @head: Commands that the card is known to have taken.
 * @completed: Completions taken.
 * @listeners: How many sleepers, calls and jobs need to hear of completions at once.
 * @dozing: Whether the card has been asked to spare its interrupts. Never so with @listeners.
 * @poll_soon: Whether &tessera_device.poll is due within a tick.
 * @backlog: Each &struct tessera_sender that waits for room, in order.
 * @requests: Each &struct tessera_request that waits for a reply, by tag.
 * @calls: Those of @requests that a thread waits for.
 * @last_tag: The newest request's tag.
 * @reason: Why the link was given up.
 */
struct tessera_link {
	struct tessera_shared *shared;
	dma_addr_t dma;
	enum tessera_link_state state;
	u32 tail;
	u32 head;
	u32 completed;
	unsigned int listeners;
	bool dozing;
	bool poll_soon;
	struct list_head backlog;
	DECLARE_HASHTABLE(requests, 10);
	struct list_head calls;
	u64 last_tag;
	char reason[128];
};

/**
 * struct tessera_health - What the monitor remembers, under &tessera_device.reset_lock.
 * @heartbeat: The last value seen.
 * @silent_ms: For how long it has been seen, counted in checks so that a paused host is forgiven.
 * @head: The command ring's head at the last check.
 * @stuck_ms: For how long it has stood still short of the tail.
 * @retry_ms: The pause before a failed card is tried again.
 * @dump: Room for a core dump's text, as nothing may be allocated until the fences have signalled.
 */
struct tessera_health {
	u32 heartbeat;
	unsigned int silent_ms;
	u32 head;
	unsigned int stuck_ms;
	unsigned int retry_ms;
	char *dump;
};

/**
 * struct tessera_device - One card. It outlives its PCI device while a file or dma-buf is open.
 * @drm: The DRM device.
 * @card: The registers. Unmapped at removal.
 * @reset_lock: Serialises starting and stopping the card. Protects @health and changes of @state.
 * @state: Where the card is in its life.
 * @health: The monitor's memory.
 * @firmware: What a boot ROM is given.
 * @lock: Protects @link, @contexts, @queues, @watched, @counters, and what contexts and queues say
 *	it does. Taken in interrupts, and outside the lock of any dma_fence.
 * @link: The rings.
 * @contexts: By the card's number for them.
 * @queues: By the card's number for them.
 * @watched: The bounded queues that have unfinished commands.
 * @counters: For sysfs.
 * @context_numbers: Allocates indices of @contexts.
 * @queue_numbers: Allocates indices of @queues.
 * @user_numbers: Allocates the card's numbers for users.
 * @account_lock: Protects @users, what each holds, @limits, @memory and @memory_free.
 * @users: Each &struct tessera_user with a context.
 * @limits: For each user.
 * @memory: Allocates device memory.
 * @memory_free: Bytes left in @memory.
 * @mapped_lock: Protects @mapped, and the unmapping of its members. Taken outside dma_resv locks.
 * @mapped: Each binding that has a DMA mapping.
 * @wq: Runs what fences depend on. Its work allocates nothing while a fence is pending.
 * @poll: Takes completions that no interrupt has, and retries the backlog.
 * @monitor: Checks the card's health, and recovers it.
 * @release_wq: Frees what the card has let go of. Its work may wait for fences.
 * @releases: How many releases have not yet finished.
 */
struct tessera_device {
	struct drm_device drm;
	struct tessera_card card;

	struct mutex reset_lock; /* starting and stopping */
	enum tessera_state state;
	struct tessera_health health;
	struct tessera_firmware firmware;

	spinlock_t lock; /* the link, contexts and queues */
	struct tessera_link link;
	struct tessera_context **contexts;
	struct tessera_queue **queues;
	struct list_head watched;
	u64 counters[TESSERA_NUM_COUNTERS];

	struct ida context_numbers;
	struct ida queue_numbers;
	struct ida user_numbers;

	struct mutex account_lock; /* users and device memory */
	struct list_head users;
	u64 limits[TESSERA_NUM_RESOURCES];
	struct drm_mm memory;
	u64 memory_free;

	struct mutex mapped_lock; /* DMA mappings */
	struct list_head mapped;

	struct workqueue_struct *wq;
	struct delayed_work poll;
	struct delayed_work monitor;
	struct workqueue_struct *release_wq;
	atomic_t releases;
};

/* sparse sees only the start of a guard, so each half of this one looks balanced to it. */
static inline void tessera_lock(struct tessera_device *tdev)
{
	spin_lock_irq(&tdev->lock);
	__release(&tdev->lock);
}

static inline void tessera_unlock(struct tessera_device *tdev)
{
	__acquire(&tdev->lock);
	spin_unlock_irq(&tdev->lock);
}

/* guard(tessera)(tdev) takes &tessera_device.lock, in process context. */
DEFINE_GUARD(tessera, struct tessera_device *, tessera_lock(_T), tessera_unlock(_T))

static inline struct tessera_device *to_tessera_device(struct drm_device *drm)
{
	return container_of(drm, struct tessera_device, drm);
}

static inline unsigned long tessera_reply_timeout(void)
{
	return msecs_to_jiffies(READ_ONCE(tessera_reply_timeout_ms));
}

#endif
