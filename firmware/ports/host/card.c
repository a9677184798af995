// SPDX-License-Identifier: MIT
/* The firmware as a card's. The calling thread serves the link, and works between its looks. */
#include "ports/host/card.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>

#include "core/link.h"
#include "core/list.h"
#include "ports/host/futex.h"
#include "ports/host/pool.h"

#define MAX_CONTEXTS 1024
#define MAX_QUEUES 16384
#define USERS_HEAP ((size_t)4 << 30)

/*
 * About the time that a host takes to answer an interrupt with new commands. Only the link's thread
 * waits that long, since the others may be keeping a virtual machine from a core.
 */
#define LINGER_NS 250000

struct card {
	struct tsr_pool pool;
	struct tsr_fw_link link;
	const struct tsr_card_board *board;
	int nudge; /* an eventfd by which a worker wakes the link's thread */
	atomic_bool asleep;
};

static struct card *card_of(struct tsr_fw_port *port)
{
	return TSR_CONTAINER(port, struct card, pool.port);
}

static void *map_host(struct tsr_fw_port *port, uint64_t address, uint64_t length)
{
	const struct tsr_card_board *board = card_of(port)->board;

	return board->map_host(board, address, length);
}

static void *map_device(struct tsr_fw_port *port, uint64_t address, uint64_t length)
{
	const struct tsr_card_board *board = card_of(port)->board;

	if (address > board->memory_size || length > board->memory_size - address)
		return NULL;
	return (char *)board->memory + address;
}

static void nudge(struct tsr_fw_port *port)
{
	struct card *card = card_of(port);

	if (atomic_load(&card->asleep) && atomic_exchange(&card->asleep, false))
		eventfd_write(card->nudge, 1);
}

static void interrupt(struct tsr_fw_link *link)
{
	const struct tsr_card_board *board = card_of(link->port)->board;

	board->interrupt(board);
}

static void fetched(struct tsr_fw_link *link, struct tsr_hw_command *command)
{
	const struct tsr_card_board *board = card_of(link->port)->board;

	board->fetched(board, command);
}

static void posting(struct tsr_fw_link *link, struct tsr_hw_completion *completion)
{
	const struct tsr_card_board *board = card_of(link->port)->board;

	board->posting(board, completion);
}

static enum tsr_pool_news serve_link(void *arg, uint64_t now)
{
	return tsr_fw_link_serve(arg, now) ? TSR_POOL_SOMETHING : TSR_POOL_NOTHING;
}

static void sleep_until_needed(struct card *card)
{
	struct pollfd bells[] = {
		{ .fd = card->board->doorbell, .events = POLLIN },
		{ .fd = card->nudge, .events = POLLIN },
	};
	uint64_t now = tsr_host_now(), until;

	/* The core marks a completion and then calls nudge(): one of us sees the other. */
	atomic_store(&card->asleep, true);
	until = tsr_fw_link_sleep(&card->link, now);
	if (until > now) {
		struct timespec timeout = tsr_host_timespec(until - now);
		eventfd_t count;

		ppoll(bells, 2, &timeout, NULL);
		for (int i = 0; i < 2; i++) {
			if (bells[i].revents & POLLIN)
				eventfd_read(bells[i].fd, &count);
		}
	}
	atomic_store(&card->asleep, false);
}

int tsr_card_run(const struct tsr_card_board *board, const struct tsr_host_options *options)
{
	struct card card = {
		.pool.port = {
			.max_contexts = MAX_CONTEXTS,
			.max_queues = MAX_QUEUES,
			.users_heap = USERS_HEAP,
			.map_host = map_host,
			.map_device = map_device,
			.signal = nudge,
		},
		.pool.guests_linger_ns = LINGER_NS,
		.board = board,
		.nudge = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
	};
	int error;

	if (card.nudge < 0)
		return errno;
	error = tsr_pool_start(&card.pool, options);
	if (error) {
		close(card.nudge);
		return error;
	}
	if (board->engines)
		card.pool.port.engines = board->engines(board, card.pool.port.engines);
	card.link = (struct tsr_fw_link){
		.fw = card.pool.fw,
		.port = &card.pool.port,
		.control = board->control,
		.interrupt = interrupt,
		.fetched = board->fetched ? fetched : NULL,
		.posting = board->posting ? posting : NULL,
	};
	tsr_fw_link_boot(&card.link, card.pool.size, board->memory_size);
	for (;;) {
		/* A heartbeat alone is no reason to spin. */
		if (tsr_pool_glance(&card.pool, serve_link, &card.link) != TSR_POOL_NOTHING)
			tsr_pool_help(&card.pool, serve_link, &card.link, TSR_FW_NEVER);
		sleep_until_needed(&card);
	}
}
