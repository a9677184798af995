// SPDX-License-Identifier: MIT
/* Putting a job on the trace's timeline, from the times that the device has noted. */
#include "runtime/job_trace.h"

#include <stdio.h>

#include "runtime/job.h"
#include "trace/quote.h"
#include "trace/trace.h"

#define TRACK_NAME_SIZE 48

#define WAITING "\"cat\":\"queue\",\"name\":\"queued\",\"id\":\"%#" PRIx64 "\""
#define ARROW "\"cat\":\"flow\",\"name\":\"submit\",\"id\":\"%#" PRIx64 "\""

void tsr_job_trace_submitted(struct tsr_job *job)
{
	struct tsr_job_trace *trace = &job->trace;
	int thread;

	trace->submitted = tsr_now();
	if (!trace->name)
		return;
	thread = tsr_trace_thread();
	trace->id = tsr_trace_new_id();
	tsr_trace_event('b', thread, trace->submitted, WAITING ",\"args\":{\"work\":%s}", trace->id,
			TSR_QUOTED(trace->name));
	tsr_trace_event('s', thread, trace->submitted, ARROW, trace->id);
}

/* Returns false if the device never ended the job, or has since written over its times. */
static bool read_times(const struct tsr_job *job, struct tsr_hw_times *run)
{
	const struct tsr_hw_timeline *timeline = job->lane->queue->timeline;
	const struct tsr_hw_times *times =
		(const void *)((const char *)timeline + TSR_HW_TIMELINE_SIZE);
	uint64_t finished = __atomic_load_n(&timeline->finished, __ATOMIC_ACQUIRE);
	uint64_t oldest = finished + 2 > TSR_QUEUE_DEPTH ? finished + 2 - TSR_QUEUE_DEPTH : 1;
	uint64_t first = job->last + 1 - job->commands.count; /* after its waits */

	if (finished < job->last || job->last < oldest)
		return false;
	run->start_ns = times[(first < oldest ? oldest : first) % TSR_QUEUE_DEPTH].start_ns;
	run->end_ns = times[job->last % TSR_QUEUE_DEPTH].end_ns;
	return true;
}

static uint64_t clamp(uint64_t value, uint64_t least, uint64_t most)
{
	if (value > most)
		value = most;
	return value < least ? least : value;
}

/*
 * A card has a clock of its own. No job starts before it is submitted or ends after it is reaped, so
 * the offset between the clocks is moved as little as makes that true, which also follows drift.
 */
static void to_host_clock(struct tsr_job *job, struct tsr_hw_times *run, uint64_t now)
{
	uint64_t *offset = &job->device->clock_offset, submitted = job->trace.submitted;
	struct tsr_lane *lane = job->lane;

	if ((int64_t)(run->end_ns + *offset - now) > 0)
		*offset = now - run->end_ns;
	if ((int64_t)(run->start_ns + *offset - submitted) < 0)
		*offset = submitted - run->start_ns;

	/* Slices of one track must not overlap, and an arrow cannot end in an empty one. */
	run->start_ns = clamp(run->start_ns + *offset, lane->traced_until, now);
	run->end_ns = clamp(run->end_ns + *offset, run->start_ns + 1, now);
	lane->traced_until = run->end_ns;
}

static int track_of(struct tsr_lane *lane)
{
	char name[TRACK_NAME_SIZE];

	if (!lane->track) {
		snprintf(name, sizeof(name), "%s queue", lane->device->backend->info.name);
		lane->track = tsr_trace_new_track(name);
	}
	return lane->track;
}

void tsr_job_trace_ended(struct tsr_job *job)
{
	const struct tsr_job_trace *trace = &job->trace;
	char args[TSR_QUOTE_SIZE + 64] = "";
	struct tsr_hw_times run;
	bool ran = read_times(job, &run);
	uint64_t now = tsr_now();
	int track, length = 0;

	if (ran)
		to_host_clock(job, &run, now);
	if (!trace->name)
		return;
	if (trace->bytes)
		length = sprintf(args, "\"bytes\":%" PRIu64, trace->bytes);
	if (job->error)
		sprintf(args + length, "%s\"error\":%s", length ? "," : "",
			TSR_QUOTED(tsr_error_message(job->error)));

	track = track_of(job->lane);
	tsr_trace_event('e', track, ran ? run.start_ns : now, WAITING ",\"args\":{%s}", trace->id,
			ran ? "" : args);
	if (!ran)
		return;
	tsr_trace_event('X', track, run.start_ns,
			"\"dur\":" TSR_US ",\"cat\":\"%s\",\"name\":%s,\"args\":{%s}",
			TSR_US_OF(run.end_ns - run.start_ns), trace->category,
			TSR_QUOTED(trace->name), args);
	tsr_trace_event('f', track, run.start_ns, ARROW ",\"bp\":\"e\"", trace->id);
}
