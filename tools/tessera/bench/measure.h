/* SPDX-License-Identifier: MIT */
/* The figures that tessera bench reports, and the functions that measure them. */
#ifndef TOOL_BENCH_MEASURE_H
#define TOOL_BENCH_MEASURE_H

#include <tessera/tessera.h>

#define COPY_SIDE 4096 /* of a square of f32: 64 MiB */
#define COPY_ELEMENTS ((size_t)COPY_SIDE * COPY_SIDE)
#define COPY_SIZE (COPY_ELEMENTS * sizeof(float))

/* Each round trip is followed by its 99th percentile, and then by the pipelined time. */
enum figure {
	LAUNCH_ROUND_TRIP,
	LAUNCH_P99,
	LAUNCH_PIPELINED,
	WORKER_ROUND_TRIP,
	WORKER_P99,
	WORKER_PIPELINED,
	NOP_ROUND_TRIP,
	NOP_P99,
	NOP_PIPELINED,
	MEMCPY,
	COPY_IN,
	COPY_OUT,
	COPY_IN_TILED,
	COPY_OUT_TILED,
	COPY_IN_TRANSPOSED,
	INFEED_LARGE,
	INFEED_SMALL,
	FIGURE_COUNT,
};

/* Each sets its own @figures. @source is COPY_ELEMENTS different values. */
struct tsr_error *measure_launches(struct tsr_device *device, double *figures);
struct tsr_error *measure_copies(struct tsr_device *device, float *source, double *figures);
struct tsr_error *measure_infeeds(struct tsr_device *device, float *source, double *figures);

#endif
