/* SPDX-License-Identifier: MIT */
/* Joint work: a job on each of several devices, which are all submitted or none. */
#ifndef TSR_RUNTIME_JOINT_H
#define TSR_RUNTIME_JOINT_H

#include "runtime/mesh.h"
#include "runtime/submit.h"

struct tsr_share {
	struct tsr_device *device;
	size_t number; /* in the mesh */
	struct tsr_work *work;
	struct tsr_event **done; /* or NULL */
	struct tsr_job *job; /* for tsr_submit_joint() itself */
};

struct tsr_joint {
	struct tsr_share *shares; /* each on a device of its own; they are left in another order */
	size_t count;

	/*
	 * NULL if the jobs use no links. Otherwise, with the meshes' lock, it chooses a sound mesh
	 * and has the work bind its links. It may be called several times.
	 */
	struct tsr_error *(*connect)(struct tsr_joint *joint, struct tsr_mesh **mesh);
};

/* Any two calls that have devices in common take the same order on each of them. */
struct tsr_error *tsr_submit_joint(struct tsr_joint *joint);

#endif
