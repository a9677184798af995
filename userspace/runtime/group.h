/* SPDX-License-Identifier: MIT */
/* A group: its devices, the other hosts, and the mesh that its launches use at present. */
#ifndef TSR_RUNTIME_GROUP_H
#define TSR_RUNTIME_GROUP_H

#include <tessera/group.h>

#include "runtime/mesh.h"

struct tsr_group {
	struct tsr_group_info info;
	uint64_t serial; /* no other group of this process has had it */
	int64_t timeout_ns;
	struct tsr_hosts *hosts; /* NULL if there is only this one */
	struct tsr_mesh *mesh; /* under the meshes' lock; NULL until it is needed */
	struct tsr_device *devices[];
};

static inline struct tsr_error *tsr_group_check(const struct tsr_group *group)
{
	return tsr_device_check(group->devices[0]);
}

#endif
