// SPDX-License-Identifier: MIT
/*
 * Ending the process on a signal or a time-out. Nothing is cancelled first: a device stops the work
 * of a process that has gone, and this way a long compile or a silent pipe is no obstacle.
 */
#include "watchdog.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "outputs.h"

static _Atomic(const char *) current_phase = "starting";
static sigset_t signals;
static double limit;

static void die_of(int number)
{
	sigset_t one;

	/* A shell stops its script only if the child died of the signal itself. */
	signal(number, SIG_DFL);
	sigemptyset(&one);
	sigaddset(&one, number);
	pthread_sigmask(SIG_UNBLOCK, &one, NULL);
	raise(number);
}

static void *watch(void *unused)
{
	const char *phase;
	int number;

	do {
		sigwait(&signals, &number);
		phase = atomic_load(&current_phase);
	} while (number == SIGALRM && !phase);

	outputs_abandon();
	if (number == SIGALRM) {
		dprintf(STDERR_FILENO,
			"tessera: timed out after %g s, while %s: raise --timeout if it needs longer\n",
			limit, phase);
	} else {
		dprintf(STDERR_FILENO, "tessera: interrupted by SIG%s while %s\n",
			sigabbrev_np(number), phase ?: "finishing");
		die_of(number);
	}
	_exit(EXIT_FAILURE);
}

struct tsr_error *watchdog_start(double seconds)
{
	long microseconds = (long)(seconds * 1e6) ?: 1;
	struct itimerval timer = { .it_value = { microseconds / 1000000, microseconds % 1000000 } };
	struct sigaction hangup;
	pthread_t thread;
	int errnum;

	limit = seconds;
	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	if (seconds > 0)
		sigaddset(&signals, SIGALRM);
	/* Under nohup it is ignored, and must stay so. */
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
		sigaddset(&signals, SIGHUP);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);

	errnum = pthread_create(&thread, NULL, watch, NULL);
	if (errnum)
		return tsr_error_create(TSR_SYSTEM, "cannot start a thread: %s", strerror(errnum));
	pthread_detach(thread);
	if (seconds > 0)
		setitimer(ITIMER_REAL, &timer, NULL);
	return NULL;
}

void watchdog_phase(const char *phase)
{
	atomic_store(&current_phase, phase);
}
