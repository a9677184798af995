/* SPDX-License-Identifier: MIT */
/*
 * Meshes: the links among some devices, and the jobs that are using them.
 *
 * A link is a bare stream of bytes, so the jobs of each device run in one order, and the first
 * failure breaks the mesh for good. A job that fails before it starts, or with its card, cannot
 * tell its peers. So while any mesh has jobs, one thread looks for those at intervals.
 *
 * A mesh does not keep its devices open. One lock, which is taken before any device's, protects all
 * meshes. Everything here needs it unless it says otherwise.
 */
#ifndef TSR_RUNTIME_MESH_H
#define TSR_RUNTIME_MESH_H

#include "runtime/job.h"
#include "runtime/link.h"

struct tsr_hosts;
struct tsr_mesh;

/* Devices are numbered over all hosts. This host's have the numbers from @first on. */
struct tsr_mesh_plan {
	struct tsr_device *const *devices;
	size_t local_count, first, device_count;
	struct tsr_hosts *hosts; /* if there are others */
	bool for_copies; /* from device 0 to device 1 */
};

void tsr_meshes_lock(void);
void tsr_meshes_unlock(void);

struct tsr_error *tsr_mesh_create(const struct tsr_mesh_plan *plan, struct tsr_mesh **mesh);

/* It goes once its jobs have ended. Those of a mesh with other hosts must have. Accepts NULL. */
void tsr_mesh_release(struct tsr_mesh *mesh);

/* A sound mesh for a copy, which lasts while the lock is held or it has jobs. */
struct tsr_error *tsr_mesh_for_copy(struct tsr_device *from, struct tsr_device *to,
				    struct tsr_mesh **chosen);

/* Looks at its jobs, spreads any failure, and returns whether it can take more. */
bool tsr_mesh_is_sound(struct tsr_mesh *mesh);

/* How device @ours names its link to @peer, or from it. If it is new, it gets @capacity. */
struct tsr_error *tsr_mesh_bind(struct tsr_mesh *mesh, size_t ours, size_t peer, enum tsr_side side,
				uint64_t capacity, struct tsr_hw_binding *binding);

/* Makes sure that tsr_mesh_add() will work, and gives what the next job must follow, or NULL. */
struct tsr_error *tsr_mesh_prepare(struct tsr_mesh *mesh, size_t ours, struct tsr_job **latest);

/* With its device's lock too: takes on a job that is about to be recorded. */
void tsr_mesh_add(struct tsr_mesh *mesh, size_t ours, struct tsr_job *job);

/* Without the lock: waits for its jobs, and from @deadline on cancels them. */
void tsr_mesh_drain(struct tsr_mesh *mesh, uint64_t deadline);

/* Without the lock: takes a device whose work has all ended out of every mesh. */
void tsr_meshes_forget(struct tsr_device *device);

#endif
