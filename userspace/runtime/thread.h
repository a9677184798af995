/* SPDX-License-Identifier: MIT */
/* The runtime's own threads, which block every signal. */
#ifndef TSR_RUNTIME_THREAD_H
#define TSR_RUNTIME_THREAD_H

#include <pthread.h>
#include <sched.h>

#include "error/error.h"
#include "runtime/clock.h"

/* With a NULL @thread it is detached. @name has at most 15 characters. */
struct tsr_error *tsr_thread_start(pthread_t *thread, const char *name, const cpu_set_t *cpus,
				   void (*run)(void *arg), void *arg);

/* Whether the caller is such a thread. */
bool tsr_thread_is_ours(void);

/* Returns false if the deadline passed. */
bool tsr_cond_wait_until(pthread_cond_t *cond, pthread_mutex_t *mutex, uint64_t deadline);

/* How often this process, or one that it descends from, has been the child of a fork(). */
extern unsigned int tsr_forks;

/* Starts counting them. */
void tsr_forks_watch(void);

#endif
