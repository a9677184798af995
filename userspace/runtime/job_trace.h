/* SPDX-License-Identifier: MIT */
/* What a trace shows of a job: its wait in a queue, and its run on the device. */
#ifndef TSR_RUNTIME_JOB_TRACE_H
#define TSR_RUNTIME_JOB_TRACE_H

#include <stdint.h>

struct tsr_job;

struct tsr_job_trace {
	/* Whoever builds the job sets these, traced or not. With no name it is not shown. */
	const char *category, *name;
	uint64_t bytes;

	uint64_t id, submitted;
};

/* These need the device's lock, and a back end that is timed. */
void tsr_job_trace_submitted(struct tsr_job *job);
void tsr_job_trace_ended(struct tsr_job *job);

#endif
