/* SPDX-License-Identifier: MIT */
/*
 * The firmware as threads in the caller's process. It takes a card's commands by call instead of
 * by ring, and both DMA and device addresses are pointers. Times are of CLOCK_MONOTONIC.
 */
#ifndef TSR_PORTS_HOST_EMBEDDED_H
#define TSR_PORTS_HOST_EMBEDDED_H

#include <stdbool.h>
#include <stdint.h>

#include <tessera/hw.h>

#include "ports/host/options.h"

#define TSR_EMBEDDED_FOREVER UINT64_MAX
#define TSR_EMBEDDED_MAX_CONTEXTS 512
#define TSR_EMBEDDED_MAX_QUEUES 16384

struct tsr_embedded;

/*
 * Host code that runs in a queue's order, in slices that any threads take, with plain access to
 * device memory. It must stay valid until its command has finished.
 */
struct tsr_embedded_hook {
	void (*run)(const struct tsr_embedded_hook *hook, uint32_t slice);
	uint32_t slices; /* at least one */
	uint32_t cost; /* roughly the nanoseconds for one */
};

static inline void tsr_embedded_set_hook(struct tsr_hw_command *command,
					 const struct tsr_embedded_hook *hook)
{
	command->op = TSR_HW_OP_PORT;
	command->words[0] = (uintptr_t)hook;
}

/* Returns 0 or an errno value: ENOTSUP for the instruction set, EINVAL for the CPUs. */
int tsr_embedded_create(const struct tsr_host_options *options, struct tsr_embedded **device);

/* Stops whatever still runs. No other call may be in progress. */
void tsr_embedded_destroy(struct tsr_embedded *device);

unsigned int tsr_embedded_threads(const struct tsr_embedded *device);

/* Makes a request and waits for its reply. The tag is chosen here. */
struct tsr_hw_fault tsr_embedded_request(struct tsr_embedded *device,
					 const struct tsr_hw_command *request);

/*
 * Queues commands of one queue. The caller serialises those calls, and keeps within the queue's
 * depth. With @run_here they start in this thread if the queue is idle, and go to a worker if they
 * turn out not to be short. It also takes one request with a tag of zero, such as KICK.
 */
void tsr_embedded_submit(struct tsr_embedded *device, const struct tsr_hw_command *commands,
			 unsigned int count, bool run_here);

/*
 * Waits until @done returns true, and returns false if @deadline comes first. @done must be quick,
 * and may turn true only with a command's end, a channel's signal or tsr_embedded_wake(). With
 * @work, this thread takes a worker's place meanwhile, and spins a little before it sleeps.
 */
bool tsr_embedded_wait(struct tsr_embedded *device, bool (*done)(void *arg), void *arg,
		       uint64_t deadline, bool work);

/* Has every waiter ask its question again. */
void tsr_embedded_wake(struct tsr_embedded *device);

#endif
