/* SPDX-License-Identifier: MIT */
/* What the core needs from the machine that it runs on. */
#ifndef TSR_CORE_PORT_H
#define TSR_CORE_PORT_H

#include <tessera/hw.h>

#include "engines/engine.h"

#define TSR_FW_NEVER UINT64_MAX
#define TSR_FW_CACHE_LINE 64

/* Any thread may call any of these. */
struct tsr_fw_port {
	struct tsr_fw_heap heap;
	const struct tsr_engines *engines;
	uint32_t max_contexts;
	uint32_t max_queues;
	/* How much of @heap all users may hold, and one user half of; zero for no limit. */
	size_t users_heap;

	/* One lock, held for short times. */
	void (*lock)(struct tsr_fw_port *port);
	void (*unlock)(struct tsr_fw_port *port);
	/* Monotonic nanoseconds. */
	uint64_t (*now)(struct tsr_fw_port *port);

	/* Where @length bytes at a DMA or a device address are, or NULL if any is out of reach. */
	void *(*map_host)(struct tsr_fw_port *port, uint64_t address, uint64_t length);
	void *(*map_device)(struct tsr_fw_port *port, uint64_t address, uint64_t length);

	/* There is work for @count more threads. Never called under the lock. */
	void (*wake)(struct tsr_fw_port *port, uint32_t count);
	/* A timeline has moved, or there is a completion to collect. Never called under the lock. */
	void (*signal)(struct tsr_fw_port *port);

	/* Optional: the job that a TSR_HW_OP_PORT command stands for. */
	struct tsr_job (*own_command)(const struct tsr_hw_command *command);
};

#endif
