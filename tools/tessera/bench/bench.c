// SPDX-License-Identifier: MIT
/* tessera bench. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/measure.h"
#include "command.h"
#include "fault.h"
#include "report.h"

enum unit {
	NANOSECONDS,
	GIGABYTES,
	ITEMS
};

static const struct {
	const char *name;
	int decimals;
} units[] = {
	[NANOSECONDS] = { "ns", 1 },
	[GIGABYTES] = { "GB/s", 3 },
	[ITEMS] = { "items/s", 0 },
};

static const struct {
	const char *key, *label;
	enum unit unit;
} rows[FIGURE_COUNT] = {
	[LAUNCH_ROUND_TRIP] = { "launch_round_trip_ns", "launch and wait", NANOSECONDS },
	[LAUNCH_P99] = { "launch_round_trip_p99_ns", "  99th percentile", NANOSECONDS },
	[LAUNCH_PIPELINED] = { "launch_pipelined_ns", "  each of 64 in flight", NANOSECONDS },
	[WORKER_ROUND_TRIP] = { "worker_launch_round_trip_ns", "launch on a worker and wait",
				NANOSECONDS },
	[WORKER_P99] = { "worker_launch_round_trip_p99_ns", "  99th percentile", NANOSECONDS },
	[WORKER_PIPELINED] = { "worker_launch_pipelined_ns", "  each of 64 in flight",
			       NANOSECONDS },
	[NOP_ROUND_TRIP] = { "io_uring_nop_round_trip_ns", "io_uring NOP and wait", NANOSECONDS },
	[NOP_P99] = { "io_uring_nop_round_trip_p99_ns", "  99th percentile", NANOSECONDS },
	[NOP_PIPELINED] = { "io_uring_nop_pipelined_ns", "  each of 64 in flight", NANOSECONDS },
	[MEMCPY] = { "memcpy_gbps", "memcpy of 64 MiB", GIGABYTES },
	[COPY_IN] = { "copy_in_gbps", "copy in", GIGABYTES },
	[COPY_OUT] = { "copy_out_gbps", "copy out", GIGABYTES },
	[COPY_IN_TILED] = { "copy_in_tiled_gbps", "copy into T(8,128)", GIGABYTES },
	[COPY_OUT_TILED] = { "copy_out_tiled_gbps", "copy out of T(8,128)", GIGABYTES },
	[COPY_IN_TRANSPOSED] = { "copy_in_transposed_gbps", "copy into T(8,128), transposed",
				 GIGABYTES },
	[INFEED_LARGE] = { "infeed_gbps", "infeed of 1 MiB items", GIGABYTES },
	[INFEED_SMALL] = { "infeed_items_per_s", "infeed of 64-byte items", ITEMS },
};

/* Copies and feeds are measured with one thread on each side, to compare with memcpy(). */
static struct tsr_error *measure_transfers(const char *name, double *figures)
{
	struct tsr_device_options options = { .size = sizeof(options), .threads = 1 };
	struct tsr_device *device;
	struct tsr_error *error;
	float *source;

	TRY(tsr_device_open(name, &options, &device));
	source = malloc(COPY_SIZE);
	for (size_t i = 0; source && i < COPY_ELEMENTS; i++)
		source[i] = (float)i;
	error = source ? measure_copies(device, source, figures) : fault_no_memory();
	if (!error)
		error = measure_infeeds(device, source, figures);
	tsr_device_close(device);
	free(source);
	return error;
}

static void print_table(const struct tsr_device_info *info, const double *figures)
{
	printf("Device %s, with %u thread%s; submission by %s\n\n", info->name, info->threads,
	       info->threads == 1 ? "" : "s", info->submit);
	for (int i = 0; i < FIGURE_COUNT; i++) {
		if (isnan(figures[i]))
			continue;
		printf("%-31s %12.*f %s", rows[i].label, units[rows[i].unit].decimals, figures[i],
		       units[rows[i].unit].name);
		if (rows[i].unit == GIGABYTES && i != MEMCPY)
			printf("  %5.2f of memcpy", figures[i] / figures[MEMCPY]);
		putchar('\n');
	}
}

static struct tsr_error *print_json(const struct tsr_device_info *info, const double *figures)
{
	struct report report;

	report_start(&report);
	report_add(&report, report.root, "device", json_object_new_string(info->name));
	report_add(&report, report.root, "submit", json_object_new_string(info->submit));
	for (int i = 0; i < FIGURE_COUNT; i++)
		report_add_number(&report, report.root, rows[i].key, figures[i],
				  units[rows[i].unit].decimals);
	return report_finish(&report);
}

static struct tsr_error *bench_device(struct tsr_device *device, bool json)
{
	const struct tsr_device_info *info = tsr_device_info(device);
	double figures[FIGURE_COUNT];

	for (int i = 0; i < FIGURE_COUNT; i++)
		figures[i] = NAN;
	TRY(measure_launches(device, figures));
	TRY(measure_transfers(info->name, figures));
	if (json)
		return print_json(info, figures);
	print_table(info, figures);
	return NULL;
}

static struct tsr_error *bench(const struct settings *settings)
{
	struct tsr_device *device;
	struct tsr_error *error;

	TRY(tsr_device_open(settings->device, NULL, &device));
	error = bench_device(device, settings->json);
	tsr_device_close(device);
	return error;
}

const struct command bench_command = {
	.name = "bench",
	.synopsis = "[--json] [--device NAME]",
	.summary = "measure launches, copies and feeds",
	.description =
		"Measures a device for a few seconds, with memcpy and io_uring's NOP in the same\n"
		"run to compare it with. Figures are medians, and mean little on a busy machine.\n",
	.examples = "  tessera bench\n"
		    "  tessera bench --json | jq '.copy_in_gbps / .memcpy_gbps'\n",
	.options = TAKES(JSON) | TAKES(DEVICE),
	.run = bench,
};
