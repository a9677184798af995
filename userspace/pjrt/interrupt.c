// SPDX-License-Identifier: MIT
/* Cancelling stuck launches after Ctrl-C. */
#include "interrupt.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>

#include "lanes.h"

/* Long enough for a training step to end, so that the program can still save its state. */
#define DEFAULT_SECONDS 1
#define MAX_SECONDS 1000000
#define SECOND 1000000000L

static _Atomic int64_t patience_ns = DEFAULT_SECONDS * SECOND;
static sem_t interrupts;

/* Protects starting the thread, and installing the handler. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* Set once. Python installs the same function whatever its own handler is. */
static void (*_Atomic programs_handler)(int number);

struct tsr_error *pjrt_interrupt_configure(void)
{
	const char *text = getenv("TESSERA_INTERRUPT_SECONDS");
	char *end;
	long seconds;

	if (!text || !*text)
		return NULL;
	seconds = strtol(text, &end, 10);
	if (*end || seconds < -1 || seconds > MAX_SECONDS)
		return tsr_error_create(
			TSR_INVALID,
			"TESSERA_INTERRUPT_SECONDS is '%s': give whole seconds, or -1 for never",
			text);
	atomic_store(&patience_ns, seconds * SECOND);
	return NULL;
}

static void overhear(int number)
{
	int saved = errno;

	pjrt_lanes_abandon();
	sem_post(&interrupts);
	errno = saved;
	atomic_load (&programs_handler)(number);
}

static void *watch(void *unused)
{
	for (;;) {
		if (!sem_wait(&interrupts))
			pjrt_lanes_cancel_stuck(atomic_load(&patience_ns));
	}
	return NULL;
}

static bool start_watching(void)
{
	pthread_attr_t attributes;
	pthread_t thread;
	sigset_t all;
	bool started;

	if (sem_init(&interrupts, 0, 0) || pthread_attr_init(&attributes))
		return false;
	sigfillset(&all);
	started = !pthread_attr_setsigmask_np(&attributes, &all) &&
		  !pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED) &&
		  !pthread_create(&thread, &attributes, watch, NULL);
	pthread_attr_destroy(&attributes);
	return started;
}

void pjrt_interrupt_listen(void)
{
	struct sigaction action;

	if (atomic_load(&patience_ns) < 0 || sigaction(SIGINT, NULL, &action))
		return;
	if ((action.sa_flags & SA_SIGINFO) || action.sa_handler == overhear ||
	    action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN)
		return;

	pthread_mutex_lock(&lock);
	if (!atomic_load(&programs_handler) && start_watching())
		atomic_store(&programs_handler, action.sa_handler);
	/* Any other handler may itself call ours, so it is left alone. */
	if (action.sa_handler == atomic_load(&programs_handler)) {
		action.sa_handler = overhear;
		sigaction(SIGINT, &action, NULL);
	}
	pthread_mutex_unlock(&lock);
}
