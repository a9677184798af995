// SPDX-License-Identifier: MIT
/* Gathering a trace's events in a buffer of fixed size, and what fork() and exit() do to it. */
#include "trace/trace.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "trace/quote.h"
#include "trace/sink.h"

#define BUFFER_SIZE (256 << 10)
#define EVENT_SIZE (4 * TSR_QUOTE_SIZE)
#define NAME_SIZE 64
#define FIRST_TRACK (1 << 22) /* above any thread's id */

atomic_bool tsr_trace_is_on;

/* Protects what follows. Nothing is taken under it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool started;
static struct tsr_sink sink;
static char buffer[BUFFER_SIZE];
static size_t buffered;
static int exiting_thread;

static atomic_int process, named_process, tracks;
static _Atomic uint64_t ids;

/* A thread has been named in the trace if its @process is this one. */
static _Thread_local struct {
	int process, id;
	bool has_lock; /* which a signal's handler that calls exit() must not wait for */
} self;

uint64_t tsr_trace_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static bool enter(void)
{
	if (self.has_lock)
		return false;
	self.has_lock = true;
	pthread_mutex_lock(&lock);
	return true;
}

static void leave(void)
{
	pthread_mutex_unlock(&lock);
	self.has_lock = false;
}

static void write_out(void)
{
	int saved_errno = errno, cancel_state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	if (buffered && tsr_tracing() && !tsr_sink_append(&sink, buffer, buffered, tsr_trace_now()))
		tsr_trace_is_on = false;
	buffered = 0;
	pthread_setcancelstate(cancel_state, NULL);
	errno = saved_errno;
}

void tsr_trace_flush(void)
{
	if (!enter())
		return;
	write_out();
	leave();
}

static void record(const char *event, size_t length)
{
	/* exit() could stop any other thread half-way through a write. */
	if (exiting_thread && exiting_thread != gettid())
		return;
	if (buffered + length > BUFFER_SIZE)
		write_out();
	memcpy(buffer + buffered, event, length);
	buffered += length;
	if (exiting_thread)
		write_out();
}

void tsr_trace_event(char phase, int track, uint64_t time, const char *format, ...)
{
	char event[EVENT_SIZE];
	va_list args;
	int length = sprintf(event, ",\n{\"ph\":\"%c\",\"pid\":%d,\"tid\":%d,\"ts\":" TSR_US ",",
			     phase, (int)process, track, TSR_US_OF(time));

	va_start(args, format);
	length += vsnprintf(event + length, EVENT_SIZE - length, format, args);
	va_end(args);
	if (length >= EVENT_SIZE || !enter())
		return;
	event[length++] = '}';
	record(event, length);
	leave();
}

static void give_name(const char *what, int track, const char *name)
{
	tsr_trace_event('M', track, 0, "\"name\":\"%s_name\",\"args\":{\"name\":%s}", what,
			TSR_QUOTED(name));
}

int tsr_trace_thread(void)
{
	char name[NAME_SIZE] = "";

	if (self.process == process)
		return self.id;
	self.process = process;
	self.id = gettid();
	if (atomic_exchange(&named_process, self.process) != self.process)
		give_name("process", self.process, program_invocation_short_name);
	pthread_getname_np(pthread_self(), name, sizeof(name));
	give_name("thread", self.id, name);
	return self.id;
}

int tsr_trace_new_track(const char *name)
{
	char numbered[NAME_SIZE];
	int number = ++tracks;

	snprintf(numbered, sizeof(numbered), "%s %d", name, number);
	give_name("thread", FIRST_TRACK + number, numbered);
	return FIRST_TRACK + number;
}

uint64_t tsr_trace_new_id(void)
{
	return ((uint64_t)process << 40) + ++ids;
}

void tsr_trace_span(const char *name, uint64_t start)
{
	uint64_t duration = tsr_trace_now() - start;

	tsr_trace_event('X', tsr_trace_thread(), start,
			"\"dur\":" TSR_US ",\"cat\":\"host\",\"name\":\"%s\"", TSR_US_OF(duration),
			name);
}

static void at_exit(void)
{
	if (!enter())
		return;
	exiting_thread = gettid();
	write_out();
	leave();
}

/* The parent writes out what is in the buffer, so no state of it matters here. */
static void in_child(void)
{
	pthread_mutex_init(&lock, NULL);
	process = getpid();
	buffered = 0;
	exiting_thread = 0;
	sink.inherited = true;
}

static struct tsr_error *start(const char *path)
{
	TSR_TRY(tsr_sink_open(&sink, path, tsr_trace_now()));
	if (pthread_atfork(NULL, NULL, in_child) || atexit(at_exit))
		return tsr_error_no_memory();
	process = getpid();
	started = true;
	tsr_trace_is_on = true;
	return NULL;
}

struct tsr_error *tsr_trace_start(void)
{
	const char *path = secure_getenv("TESSERA_TRACE");
	struct tsr_error *error;

	if (!path || !*path || !enter())
		return NULL;
	error = started ? NULL : start(path);
	leave();
	return error;
}
