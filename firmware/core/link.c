// SPDX-License-Identifier: MIT
/*
 * The card's side of the control page and the two rings. Every shared index is accessed with
 * sequential consistency, which is the full barrier that hw.h asks for; its partner is the driver's.
 */
#include "core/link.h"

#include <stdatomic.h>
#include <string.h>

#include <tessera/isa.h>

#define LOAD(field) __atomic_load_n(&(field), __ATOMIC_SEQ_CST)
#define STORE(field, value) __atomic_store_n(&(field), value, __ATOMIC_SEQ_CST)
#define COUNT(field, amount)                                                               \
	__atomic_store_n(&(field), __atomic_load_n(&(field), __ATOMIC_RELAXED) + (amount), \
			 __ATOMIC_RELAXED)

#define ENTRY_SIZE 64
#define FETCH_AT_ONCE 256
#define POST_AT_ONCE 32
#define STUCK_POLL_NS 200000

/* Commands this close together are a burst, and its end is worth waiting for, up to a limit. */
#define BURST_GAP_NS 40000
#define MAX_INTERRUPT_DELAY_NS 1000000

_Static_assert(sizeof(struct tsr_hw_command) == ENTRY_SIZE, "a command is a ring entry");
_Static_assert(sizeof(struct tsr_hw_completion) == ENTRY_SIZE, "a completion is a ring entry");

static void set_state(struct tsr_fw_link *link, enum tsr_hw_state state)
{
	link->state = state;
	STORE(link->control->state, state);
}

static void fail(struct tsr_fw_link *link)
{
	STORE(link->control->failure, TSR_HW_FAILURE_LINK);
	set_state(link, TSR_HW_STATE_FAILED);
}

void tsr_fw_link_boot(struct tsr_fw_link *link, uint32_t cores, uint64_t memory_size)
{
	struct tsr_hw_control *control = link->control;

	control->isa_version = TSR_ISA_VERSION;
	control->capabilities = 0;
	control->num_cores = cores;
	control->max_contexts = link->port->max_contexts;
	control->max_queues = link->port->max_queues;
	control->memory_size_lo = (uint32_t)memory_size;
	control->memory_size_hi = (uint32_t)(memory_size >> 32);
	control->commands = 0;
	control->completions = 0;
	control->interrupts = 0;
	control->sleeps = 0;
	set_state(link, TSR_HW_STATE_READY);
}

static void *map(struct tsr_fw_link *link, uint64_t address, uint64_t length)
{
	return address % ENTRY_SIZE ? NULL : link->port->map_host(link->port, address, length);
}

static bool open_ring(struct tsr_fw_link *link, struct tsr_fw_ring *ring,
		      struct tsr_hw_ring *shared)
{
	uint32_t size = LOAD(shared->entries);

	if (!size || (size & (size - 1)) || size > TSR_HW_MAX_RING_ENTRIES)
		return false;
	*ring = (struct tsr_fw_ring){
		.shared = shared,
		.entries = map(link, LOAD(shared->address), (uint64_t)size * ENTRY_SIZE),
		.size = size,
	};
	return ring->entries;
}

static void start(struct tsr_fw_link *link)
{
	uint64_t high = LOAD(link->control->link_hi);
	struct tsr_hw_link *shared =
		map(link, high << 32 | LOAD(link->control->link_lo), sizeof(*shared));

	if (shared && open_ring(link, &link->commands, &shared->commands) &&
	    open_ring(link, &link->completions, &shared->completions))
		set_state(link, TSR_HW_STATE_RUNNING);
	else
		fail(link);
}

static void *next_entry(const struct tsr_fw_ring *ring)
{
	return (char *)ring->entries + (size_t)(ring->index & (ring->size - 1)) * ENTRY_SIZE;
}

static bool fetch(struct tsr_fw_link *link, uint64_t now)
{
	struct tsr_fw_ring *ring = &link->commands;
	uint32_t waiting = LOAD(ring->shared->tail) - ring->index;
	uint32_t taken = 0;

	if (waiting > ring->size) {
		fail(link);
		return false;
	}
	for (; taken < waiting && taken < FETCH_AT_ONCE; taken++, ring->index++) {
		struct tsr_hw_command command;

		memcpy(&command, next_entry(ring), sizeof(command));
		/* The host may change its ring: use only the copy. */
		atomic_signal_fence(memory_order_seq_cst);
		if (link->fetched)
			link->fetched(link, &command);
		if (TSR_HW_OP_IS_REQUEST(command.op)) {
			link->stuck = !tsr_fw_request(link->fw, &command);
			if (link->stuck)
				break;
		} else if (!tsr_fw_submit(link->fw, &command, 1)) {
			fail(link);
			break;
		}
	}
	if (!taken)
		return false;
	STORE(ring->shared->head, ring->index);
	COUNT(link->control->commands, taken);
	link->in_burst = now - link->last_fetch < BURST_GAP_NS;
	link->last_fetch = now;
	return true;
}

static bool post(struct tsr_fw_link *link, uint64_t now)
{
	struct tsr_hw_completion completions[POST_AT_ONCE];
	struct tsr_fw_ring *ring = &link->completions;
	uint32_t before = ring->index, used, room, count;

	if (!tsr_fw_has_completions(link->fw))
		return false;
	used = before - LOAD(ring->shared->head);
	if (used > ring->size) {
		fail(link);
		return false;
	}
	room = ring->size - used;
	link->stuck = !room;
	count = tsr_fw_collect(link->fw, completions, room < POST_AT_ONCE ? room : POST_AT_ONCE);
	if (!count)
		return false;
	for (uint32_t i = 0; i < count; i++, ring->index++) {
		if (link->posting)
			link->posting(link, &completions[i]);
		memcpy(next_entry(ring), &completions[i], ENTRY_SIZE);
	}
	STORE(ring->shared->tail, ring->index);
	COUNT(link->control->completions, count);
	if (LOAD(ring->shared->wake_at) - before < count && !link->interrupt_by)
		link->interrupt_by = now + MAX_INTERRUPT_DELAY_NS;
	return true;
}

static void interrupt(struct tsr_fw_link *link)
{
	link->interrupt_by = 0;
	COUNT(link->control->interrupts, 1);
	link->interrupt(link);
}

static bool burst_goes_on(const struct tsr_fw_link *link, uint64_t now)
{
	return link->in_burst && now - link->last_fetch < BURST_GAP_NS && now < link->interrupt_by;
}

bool tsr_fw_link_serve(struct tsr_fw_link *link, uint64_t now)
{
	bool moved;

	if (now >= link->next_beat) {
		COUNT(link->control->heartbeat, 1);
		link->next_beat = now + (uint64_t)TSR_HW_HEARTBEAT_MS * 1000000;
	}
	if (link->state == TSR_HW_STATE_READY && LOAD(link->control->start))
		start(link);
	if (link->state != TSR_HW_STATE_RUNNING)
		return false;

	link->stuck = false;
	moved = post(link, now);
	if (link->state == TSR_HW_STATE_RUNNING && !link->stuck)
		moved |= fetch(link, now);
	if (link->interrupt_by && !burst_goes_on(link, now))
		interrupt(link);
	return moved;
}

uint64_t tsr_fw_link_sleep(struct tsr_fw_link *link, uint64_t now)
{
	struct tsr_fw_ring *ring = &link->commands;

	if (link->state != TSR_HW_STATE_RUNNING)
		return link->next_beat;
	if (link->interrupt_by)
		interrupt(link);
	if (link->stuck)
		return now + STUCK_POLL_NS;
	STORE(ring->shared->wake_at, ring->index);
	if (LOAD(ring->shared->tail) != ring->index || tsr_fw_has_completions(link->fw))
		return now;
	COUNT(link->control->sleeps, 1);
	return link->next_beat;
}
