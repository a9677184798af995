/* SPDX-License-Identifier: MIT */
/* An executable: a program, as one device knows it. */
#ifndef TSR_RUNTIME_EXECUTABLE_H
#define TSR_RUNTIME_EXECUTABLE_H

#include <tessera/executable.h>

#include "compiler/program.h"
#include "runtime/job.h"

/* What a device is to a program that a group has loaded. */
struct tsr_role {
	uint64_t group, load; /* serial numbers */
	int64_t timeout_ns;
	size_t participant, count;
	size_t devices[]; /* of each participant, by their numbers in the group */
};

static inline size_t tsr_role_size(size_t count)
{
	return sizeof(struct tsr_role) + count * sizeof(size_t);
}

struct tsr_executable {
	struct tsr_device *device;
	size_t refs; /* under the device's lock */
	struct tsr_program *program;
	uint32_t id; /* zero until it is loaded */
	uint64_t workspace_size;
	struct tsr_block *constants;
	/* Both are NULL unless the program has peers and a group has loaded it. */
	struct tsr_role *role;
	struct tsr_block *participant;
	uint64_t result_sizes[];
};

/* As tsr_executable_load(). @role, which may be NULL, is copied. */
struct tsr_error *tsr_executable_load_as(struct tsr_device *device, struct tsr_program *program,
					 const struct tsr_role *role,
					 struct tsr_executable **executable);

/* With the device's lock. */
void tsr_executable_put(struct tsr_executable *executable);

/* With that lock: keeps the executable, and has it explain the job's faults. */
void tsr_job_keep_executable(struct tsr_job *job, struct tsr_executable *executable);

#endif
