/* SPDX-License-Identifier: MIT */
/*
 * Peers: jobs on several devices that exchange data, and which of them failed first.
 *
 * A job's error is fixed when it is reaped, under the lock of its own device alone. The job at
 * fault may not have been reaped by then, but its timeline already shows the fault: a card writes
 * that before it marks any channel.
 */
#ifndef TSR_RUNTIME_PEERS_H
#define TSR_RUNTIME_PEERS_H

#include "runtime/job.h"

struct tsr_peers {
	/* The status of a job that fails only because another did. */
	enum tsr_hw_status echo;
	/* Consumes the error of such a job, and returns it with what is known of why. */
	struct tsr_error *(*explain)(struct tsr_peers *peers, struct tsr_error *error);

	/* Protects the rest. No other lock is taken under it. */
	pthread_mutex_t lock;
	TAILQ_HEAD(, tsr_job) jobs; /* recorded, and not yet reaped */
	struct tsr_error *cause;
};

/* The caller sets @echo and @explain. */
void tsr_peers_init(struct tsr_peers *peers);
void tsr_peers_fini(struct tsr_peers *peers);

/* With its device's lock: a job joins job->peers once it is recorded, and leaves with its error. */
void tsr_peers_join(struct tsr_job *job);
void tsr_peers_leave(struct tsr_job *job);

/* A copy of the error of the job at fault, with its device's name; or NULL if none is here. */
struct tsr_error *tsr_peers_cause(struct tsr_peers *peers);

#endif
