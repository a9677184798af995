/* SPDX-License-Identifier: MIT */
/* How the host port uses the machine. */
#ifndef TSR_PORTS_HOST_OPTIONS_H
#define TSR_PORTS_HOST_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

#define TSR_HOST_MAX_THREADS 1024
#define TSR_HOST_DEFAULT_SPIN (-1)

struct tsr_host_options {
	unsigned int threads; /* 0 for one on each CPU that affinity and quota allow */
	const int *cpus; /* where workers may run; NULL for wherever the creating thread may */
	unsigned int cpu_count;
	int64_t spin_ns; /* how long an idle thread polls before it sleeps */
	const char *isa; /* as for tsr_engines_stock() */
	bool stock_only; /* leave out the engines of tsr_engines_own() */
};

#endif
