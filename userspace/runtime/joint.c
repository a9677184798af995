// SPDX-License-Identifier: MIT
/* Building jobs under the locks of all their devices, and doing any waiting without those. */
#include "runtime/joint.h"

static int compare_devices(const void *a, const void *b)
{
	uintptr_t left = (uintptr_t)((const struct tsr_share *)a)->device;
	uintptr_t right = (uintptr_t)((const struct tsr_share *)b)->device;

	return (left > right) - (left < right);
}

/* Stops at the first share that gets no job, and sets @stuck to that. */
static struct tsr_error *build_all(struct tsr_joint *joint, struct tsr_share **stuck)
{
	for (size_t i = 0; i < joint->count; i++) {
		struct tsr_share *share = &joint->shares[i];
		struct tsr_error *error = tsr_submit_build(share->device, share->work, &share->job);

		if (!share->job) {
			*stuck = share;
			return error;
		}
	}
	return NULL;
}

static struct tsr_error *attempt(struct tsr_joint *joint, struct tsr_share **stuck)
{
	struct tsr_mesh *mesh = NULL;
	struct tsr_error *error;

	if (joint->connect)
		TSR_TRY(joint->connect(joint, &mesh));
	for (size_t i = 0; mesh && i < joint->count; i++)
		TSR_TRY(tsr_mesh_prepare(mesh, joint->shares[i].number,
					 &joint->shares[i].work->follows));
	for (size_t i = 0; i < joint->count; i++) {
		joint->shares[i].job = NULL;
		tsr_device_lock(joint->shares[i].device);
	}
	error = build_all(joint, stuck);
	for (size_t i = 0; i < joint->count; i++) {
		struct tsr_share *share = &joint->shares[i];

		if (*stuck) {
			if (share->job)
				tsr_job_put(share->job);
			tsr_device_unlock(share->device);
			continue;
		}
		if (mesh)
			tsr_mesh_add(mesh, share->number, share->job);
		tsr_submit_built(share->work, share->job, share->done);
	}
	return error;
}

struct tsr_error *tsr_submit_joint(struct tsr_joint *joint)
{
	struct tsr_share *stuck;
	struct tsr_error *error;

	/* The locks of devices are taken in the order of their addresses. */
	qsort(joint->shares, joint->count, sizeof(*joint->shares), compare_devices);
	for (size_t i = 0; i < joint->count; i++) {
		struct tsr_work *work = joint->shares[i].work;

		TSR_TRY(tsr_device_check(joint->shares[i].device));
		work->flags |= TSR_JOINT;
		/* A job that was held back would keep its peers waiting. */
		if (joint->connect)
			work->flags &= ~(uint64_t)TSR_MORE;
	}
	do {
		stuck = NULL;
		if (joint->connect)
			tsr_meshes_lock();
		error = attempt(joint, &stuck);
		if (joint->connect)
			tsr_meshes_unlock();
		if (stuck)
			error = tsr_error_wrap(tsr_submit_await(stuck->device, stuck->work, error),
					       "on %s", stuck->device->backend->info.name);
	} while (stuck && !error);
	return error;
}
