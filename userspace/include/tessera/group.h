/* SPDX-License-Identifier: MIT */
/*
 * Groups: devices that run one program together, on one host or on several.
 *
 * A group numbers its devices from 0, host by host. The arrays that these calls take have an entry
 * for each device of this host, in the order in which tsr_group_create() got them. On several
 * hosts, each must create, launch and gather in the same order.
 */
#ifndef TESSERA_GROUP_H
#define TESSERA_GROUP_H

#include <tessera/executable.h>

#ifdef __cplusplus
extern "C" {
#endif

struct tsr_group;

/* In place of an axis: each device has the whole tensor. */
#define TSR_REPLICATED (-1)

enum tsr_group_flags {
	/* Join the devices of all processes that mpirun started. Without mpirun there is one. */
	TSR_GROUP_ALL_HOSTS = 1 << 0,
};

struct tsr_group_options {
	size_t size;
	uint64_t flags; /* enum tsr_group_flags */
	/*
	 * How long a collective waits for a peer that makes no progress, or TSR_FOREVER. By default
	 * the seconds in TESSERA_GROUP_TIMEOUT, or else 60.
	 */
	int64_t timeout_ns;
};

/* Later releases may add fields at the end. */
struct tsr_group_info {
	size_t device_count; /* on all hosts */
	size_t local_count; /* on this one */
	size_t first; /* the number of this host's first device */
	size_t host; /* this host's number, which is its MPI rank */
	size_t host_count;
};

/*
 * The devices are all cards or all embedded. They stay the caller's, who may close them at any
 * time, and may be in other groups too.
 */
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_group_create(struct tsr_device *const *devices,
							  size_t count,
							  const struct tsr_group_options *options,
							  struct tsr_group **group);

/* Launches in flight go on. On several hosts it waits for them, up to the time-out. */
TSR_API void tsr_group_destroy(struct tsr_group *group);

/* It lives as long as @group. */
TSR_API const struct tsr_group_info *tsr_group_info(const struct tsr_group *group);

/*
 * Loads a program that was compiled for R replicas of P partitions. @assignment gives the number of
 * the device that runs each of them, at [replica * P + partition]; NULL means 0, 1, 2 and so on.
 * A program for one device, with no @assignment, is loaded on all of them.
 *
 * The caller destroys @executables, which are NULL for devices with no part to play. Each takes
 * feeds and weights as any executable does.
 */
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_group_load(struct tsr_group *group,
							struct tsr_program *program,
							const size_t *assignment,
							struct tsr_executable **executables);

/*
 * As tsr_executable_launch(), for all that one tsr_group_load() gave. Device d has the arguments
 * from args[d * arg_count] on, and likewise its results. @options may be NULL, as may its entries,
 * and so may @done. The entries of a device with no executable are ignored, but its @done is NULL.
 *
 * If the call fails, no device runs the program, unless a result could not be converted to the
 * layout of its buffer: then other results may have been set. If the launch fails on one device, it
 * fails on all that still need data from there. On one host, the group works again at its next launch.
 */
TSR_API TSR_MUST_CHECK struct tsr_error *
tsr_group_launch(struct tsr_group *group, struct tsr_executable *const *executables,
		 struct tsr_buffer *const *args, size_t arg_count, struct tsr_buffer **results,
		 size_t result_count, const struct tsr_launch_options *const *options,
		 struct tsr_event **done);

/*
 * Cuts @from along @axis into an equal part for each device of the group, and copies this host's
 * parts to their devices. Each of @parts is either a buffer to overwrite, or NULL, and is then set
 * to a new row-major buffer that the caller destroys. Returns when the copies have ended.
 */
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_group_scatter(struct tsr_group *group,
							   const struct tsr_tensor *from, int axis,
							   struct tsr_buffer **parts);

/* The reverse. Every host gets the whole tensor. With TSR_REPLICATED, it reads the first part. */
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_group_gather(struct tsr_group *group,
							  struct tsr_buffer *const *parts, int axis,
							  const struct tsr_tensor *to);

#ifdef __cplusplus
}
#endif

#endif
