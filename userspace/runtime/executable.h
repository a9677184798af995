/* SPDX-License-Identifier: MIT */
/* An executable: a program, as one device knows it. */
#ifndef TSR_RUNTIME_EXECUTABLE_H
#define TSR_RUNTIME_EXECUTABLE_H

#include <tessera/executable.h>

#include "compiler/program.h"
#include "runtime/job.h"

struct tsr_executable {
	struct tsr_device *device;
	size_t refs; /* under the device's lock */
	struct tsr_program *program;
	uint32_t id; /* zero until it is loaded */
	uint64_t workspace_size;
	struct tsr_block *constants;
	uint64_t result_sizes[];
};

/* With the device's lock. */
void tsr_executable_put(struct tsr_executable *executable);

/* With that lock: keeps the executable, and has it explain the job's faults. */
void tsr_job_keep_executable(struct tsr_job *job, struct tsr_executable *executable);

#endif
