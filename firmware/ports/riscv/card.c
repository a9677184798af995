// SPDX-License-Identifier: MIT
/* The firmware on one RV64 hart with no operating system. It serves the link between its steps. */
#include <inttypes.h>

#include <tessera/isa.h>

#include "core/link.h"
#include "engines/own.h"
#include "ports/riscv/heap.h"
#include "ports/riscv/machine.h"
#include "ports/riscv/report.h"

#define MAX_CONTEXTS 1024
#define MAX_QUEUES 16384

#define HEAP_ORDER 24 /* the gigabyte that memory.ld gives it */
/* Rounding to powers of two may double it, and a quarter of the heap is still left. */
#define USERS_HEAP ((size_t)384 << 20)
/* About what a sleep and a doorbell cost. */
#define SPIN_NS 50000

/* Too large to clear at each boot. */
#define UNCLEARED __attribute__((section(".noinit"), aligned(TSR_FW_CACHE_LINE)))

/* seal.py fills in the size and the checksum. */
static const struct tsr_hw_image header __attribute__((section(".header"), used)) = {
	.magic = TSR_HW_IMAGE_MAGIC,
	.version = TSR_HW_MAJOR << 16 | TSR_HW_MINOR,
	.release = TSR_RELEASE,
};

extern char tsr_heap_start[];
static uint8_t heap_marks[1 << HEAP_ORDER] UNCLEARED;
static char scratch[TSR_THREAD_MEMORY_SIZE] UNCLEARED;

/* At a fixed place, for a debugger. */
static struct card {
	struct tsr_fw_port port;
	struct tsr_engines engines;
	struct tsr_fw_link link;
	struct tsr_fw_worker worker;
	struct tsr_buddy heap;
	bool short_of_memory; /* the last allocation failed, and the log has said so */
} card;

static void *heap_alloc(struct tsr_fw_heap *heap, size_t size)
{
	void *memory = tsr_buddy_alloc(&card.heap, size);

	if (!memory && !card.short_of_memory)
		tsr_log("out of memory for %zu bytes", size);
	card.short_of_memory = !memory;
	return memory;
}

static void heap_free(struct tsr_fw_heap *heap, void *memory)
{
	tsr_buddy_free(&card.heap, memory);
}

/* With one hart and no interrupts, there is nobody to lock out, to signal or to wake. */
static void alone(struct tsr_fw_port *port)
{
}

static void wake(struct tsr_fw_port *port, uint32_t count)
{
}

static uint64_t read_clock(struct tsr_fw_port *port)
{
	return tsr_machine_now();
}

static void *map_host(struct tsr_fw_port *port, uint64_t address, uint64_t length)
{
	return tsr_machine_map_host(address, length);
}

static void *map_device(struct tsr_fw_port *port, uint64_t address, uint64_t length)
{
	return tsr_machine_map_device(address, length);
}

static void interrupt(struct tsr_fw_link *link)
{
	tsr_machine_interrupt();
}

static void posting(struct tsr_fw_link *link, struct tsr_hw_completion *completion)
{
	tsr_machine_tap(completion);
}

static void boot(void)
{
	struct tsr_fw *fw;

	tsr_log("firmware %s: interface %d.%d, instruction set %d, %" PRIu64
		" MiB of device memory",
		TSR_RELEASE, TSR_HW_MAJOR, TSR_HW_MINOR, TSR_ISA_VERSION,
		tsr_machine_memory_size() >> 20);
	tsr_buddy_init(&card.heap, tsr_heap_start, heap_marks, HEAP_ORDER);
	card.engines = tsr_engines_own(tsr_engines_stock(NULL));
	card.port = (struct tsr_fw_port){
		.heap = { heap_alloc, heap_free },
		.engines = &card.engines,
		.max_contexts = MAX_CONTEXTS,
		.max_queues = MAX_QUEUES,
		.users_heap = USERS_HEAP,
		.lock = alone,
		.unlock = alone,
		.now = read_clock,
		.map_host = map_host,
		.map_device = map_device,
		.wake = wake,
		.signal = alone,
	};
	fw = tsr_fw_create(&card.port);
	if (!fw)
		tsr_report_failure(TSR_HW_FAILURE_NO_MEMORY);
	card.worker = (struct tsr_fw_worker){ .fw = fw, .scratch = scratch };
	card.link = (struct tsr_fw_link){
		.fw = fw,
		.port = &card.port,
		.control = tsr_machine_control(),
		.interrupt = interrupt,
		.posting = posting,
	};
	tsr_fw_link_boot(&card.link, 1, tsr_machine_memory_size());
}

static bool serve_link(uint64_t now)
{
	enum tsr_hw_state before = card.link.state;
	bool moved = tsr_fw_link_serve(&card.link, now);

	if (card.link.state == before)
		return moved;
	if (card.link.state == TSR_HW_STATE_RUNNING)
		tsr_log("link up, with rings of %" PRIu32 " and %" PRIu32 " entries",
			card.link.commands.size, card.link.completions.size);
	else
		tsr_log("link failed, after %" PRIu32 " commands", card.link.commands.index);
	return moved;
}

static void sleep_until_needed(void)
{
	uint64_t now = tsr_machine_now(), until, timer;

	tsr_fw_leave(&card.worker);
	if (tsr_fw_has_work(card.link.fw))
		return;
	until = tsr_fw_link_sleep(&card.link, now);
	timer = tsr_fw_next_timer(card.link.fw);
	if (timer < until)
		until = timer;
	if (until > now)
		tsr_machine_sleep(until);
}

int main(void)
{
	uint64_t last_work = 0;

	boot();
	for (;;) {
		uint64_t now = tsr_machine_now();

		if (serve_link(now))
			last_work = now;
		if (tsr_fw_step(&card.worker))
			last_work = card.worker.now;
		else if (now - last_work >= SPIN_NS)
			sleep_until_needed();
	}
}
