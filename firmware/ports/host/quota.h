/* SPDX-License-Identifier: MIT */
/* How many CPUs' worth of time the process's cgroups allow. */
#ifndef TSR_PORTS_HOST_QUOTA_H
#define TSR_PORTS_HOST_QUOTA_H

/*
 * The tightest quota on the way to the root, in either version of cgroups, rounded up; or UINT_MAX
 * if none can be read. @process is a folder like /proc/self.
 */
unsigned int tsr_host_cpu_quota(const char *process);

#endif
