// SPDX-License-Identifier: MIT
/* Starting threads, and noticing that fork() has left them behind. */
#include "runtime/thread.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>

struct start {
	const char *name;
	void (*run)(void *arg);
	void *arg;
};

unsigned int tsr_forks;

static _Thread_local bool ours;

static void *enter(void *arg)
{
	struct start start = *(struct start *)arg;

	free(arg);
	ours = true;
	pthread_setname_np(pthread_self(), start.name);
	start.run(start.arg);
	return NULL;
}

struct tsr_error *tsr_thread_start(pthread_t *thread, const char *name, const cpu_set_t *cpus,
				   void (*run)(void *arg), void *arg)
{
	struct start *start = malloc(sizeof(*start));
	pthread_attr_t attributes;
	pthread_t detached;
	sigset_t all, old;
	int status;

	if (!start)
		return tsr_error_no_memory();
	*start = (struct start){ name, run, arg };
	pthread_attr_init(&attributes);
	if (!thread)
		pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	status = cpus ? pthread_attr_setaffinity_np(&attributes, sizeof(*cpus), cpus) : 0;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	if (!status)
		status = pthread_create(thread ? thread : &detached, &attributes, enter, start);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	pthread_attr_destroy(&attributes);
	if (!status)
		return NULL;
	free(start);
	return tsr_error_from_errno(status, "cannot start the thread %s", name);
}

bool tsr_thread_is_ours(void)
{
	return ours;
}

bool tsr_cond_wait_until(pthread_cond_t *cond, pthread_mutex_t *mutex, uint64_t deadline)
{
	struct timespec until = tsr_deadline_timespec(deadline);

	if (deadline == TSR_NEVER)
		return !pthread_cond_wait(cond, mutex);
	return pthread_cond_clockwait(cond, mutex, CLOCK_MONOTONIC, &until) != ETIMEDOUT;
}

static void count_fork(void)
{
	tsr_forks++;
}

static void register_handler(void)
{
	pthread_atfork(NULL, NULL, count_fork);
}

void tsr_forks_watch(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, register_handler);
}
