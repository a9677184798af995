/* SPDX-License-Identifier: MIT */
/* The card's side of the control page and the two rings. One thread at a time serves a link. */
#ifndef TSR_CORE_LINK_H
#define TSR_CORE_LINK_H

#include "core/firmware.h"

struct tsr_fw_ring {
	struct tsr_hw_ring *shared;
	void *entries;
	uint32_t size;
	uint32_t index; /* the one that is ours; never read back */
};

/* The port zeroes it, and sets the fields up to @posting. */
struct tsr_fw_link {
	struct tsr_fw *fw;
	struct tsr_fw_port *port;
	struct tsr_hw_control *control;
	void (*interrupt)(struct tsr_fw_link *link);
	/* Optional: sees each command before the core does. */
	void (*fetched)(struct tsr_fw_link *link, struct tsr_hw_command *command);
	/* Optional: sees each completion before the host does. */
	void (*posting)(struct tsr_fw_link *link, struct tsr_hw_completion *completion);

	enum tsr_hw_state state;
	struct tsr_fw_ring commands;
	struct tsr_fw_ring completions;
	uint64_t next_beat;
	uint64_t last_fetch;
	uint64_t interrupt_by; /* zero unless an interrupt is owed */
	bool in_burst;
	bool stuck; /* on a full completion ring, or on a request with no memory for its reply */
};

/* Describes the firmware in the control page, and tells the host that it is ready. */
void tsr_fw_link_boot(struct tsr_fw_link *link, uint32_t cores, uint64_t memory_size);

/* Does whatever is due, and returns whether a command or a completion moved. */
bool tsr_fw_link_serve(struct tsr_fw_link *link, uint64_t now);

/*
 * Asks for the doorbell, and returns the time until which the thread may sleep unless that rings
 * or the port is signalled. The time may have passed.
 */
uint64_t tsr_fw_link_sleep(struct tsr_fw_link *link, uint64_t now);

#endif
