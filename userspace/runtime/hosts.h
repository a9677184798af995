/* SPDX-License-Identifier: MIT */
/*
 * The other processes of a group, and the thread that joins its channels to theirs.
 *
 * Devices are numbered over all hosts, host 0's first. A failure between hosts is for good: it
 * reaches every host, and marks the thread's end of every joined channel as failed.
 */
#ifndef TSR_RUNTIME_HOSTS_H
#define TSR_RUNTIME_HOSTS_H

#include "runtime/device.h"

struct tsr_hosts;

struct tsr_hosts_info {
	uint32_t host, host_count;
	uint32_t first; /* the number of this host's first device */
	uint32_t device_count; /* over all hosts */
};

/*
 * Every process that mpirun started calls this, in the same order, and waits up to @timeout_ns
 * (negative: for ever) for the others. A process that no launcher started is host 0 of 1.
 */
struct tsr_error *tsr_hosts_open(uint32_t local_count, int64_t timeout_ns,
				 struct tsr_hosts **opened, struct tsr_hosts_info *info);

/*
 * Delivers what the devices have written, unless that stalls for the time limit, and tells the
 * others that this host has left. Only then may the channels and devices go. Accepts NULL.
 */
void tsr_hosts_close(struct tsr_hosts *hosts);

/*
 * Makes the thread the far end of the zeroed @channel, which carries bytes from device @from to
 * device @to. One of the two is @device, and the other is on another host, which joins the same
 * pair when it likes, with any capacity. A pair is joined once. The thread kicks @device, so the
 * channel is not SILENT.
 */
struct tsr_error *tsr_hosts_join(struct tsr_hosts *hosts, uint32_t from, uint32_t to,
				 struct tsr_device *device, struct tsr_hw_channel *channel,
				 uint64_t capacity);

/* Call it with each launch: the thread polls less and less often while nothing moves. */
void tsr_hosts_wake(struct tsr_hosts *hosts);

/*
 * Fails the group on all hosts, with a copy of @cause. For a launch that ends without marking its
 * channels, as when it was refused or its card is gone; the thread sees marked ones itself. Any
 * thread may call it, with any lock, and it does not wait.
 */
void tsr_hosts_fail(struct tsr_hosts *hosts, const struct tsr_error *cause);

/*
 * NULL, or why the group has failed: "host 1 failed: ...", "host 1 has left ...". It is set before
 * any channel is marked. Ask before a launch, and to explain one that a peer made fail.
 */
struct tsr_error *tsr_hosts_error(struct tsr_hosts *hosts);

#endif
