// SPDX-License-Identifier: MIT
/* Finding the job at fault among peers, without the lock of its device. */
#include "runtime/peers.h"

void tsr_peers_init(struct tsr_peers *peers)
{
	pthread_mutex_init(&peers->lock, NULL);
	TAILQ_INIT(&peers->jobs);
	peers->cause = NULL;
}

void tsr_peers_fini(struct tsr_peers *peers)
{
	pthread_mutex_destroy(&peers->lock);
	tsr_error_destroy(peers->cause);
}

void tsr_peers_join(struct tsr_job *job)
{
	struct tsr_peers *peers = job->peers;

	pthread_mutex_lock(&peers->lock);
	TAILQ_INSERT_TAIL(&peers->jobs, job, peer_link);
	pthread_mutex_unlock(&peers->lock);
}

/* The fault of one of the job's own commands, as opposed to a wait or earlier work; or NULL. */
static const struct tsr_hw_fault *own_fault(const struct tsr_job *job)
{
	const struct tsr_hw_timeline *timeline = job->lane->queue->timeline;
	/* Pairs with the firmware's release, after the fault. */
	uint64_t point = __atomic_load_n(&timeline->failed, __ATOMIC_ACQUIRE);

	return point >= job->first + job->dependencies.count && point <= job->last ?
		       &timeline->fault :
		       NULL;
}

/* Consumes @error. */
static void blame(struct tsr_peers *peers, const struct tsr_job *job, struct tsr_error *error)
{
	peers->cause = tsr_error_wrap(error, "on %s", job->device->backend->info.name);
}

void tsr_peers_leave(struct tsr_job *job)
{
	const struct tsr_hw_fault *fault = own_fault(job);
	struct tsr_peers *peers = job->peers;
	bool is_echo = fault && fault->status == peers->echo;

	pthread_mutex_lock(&peers->lock);
	TAILQ_REMOVE(&peers->jobs, job, peer_link);
	if (job->error && !is_echo && !peers->cause)
		blame(peers, job, tsr_error_clone(job->error));
	pthread_mutex_unlock(&peers->lock);
}

struct tsr_error *tsr_peers_cause(struct tsr_peers *peers)
{
	struct tsr_error *cause;

	pthread_mutex_lock(&peers->lock);
	for (struct tsr_job *job = TAILQ_FIRST(&peers->jobs); job && !peers->cause;
	     job = TAILQ_NEXT(job, peer_link)) {
		const struct tsr_hw_fault *fault = own_fault(job);

		if (fault && fault->status != peers->echo)
			blame(peers, job, tsr_job_describe(job, fault));
	}
	cause = tsr_error_clone(peers->cause);
	pthread_mutex_unlock(&peers->lock);
	return cause;
}
