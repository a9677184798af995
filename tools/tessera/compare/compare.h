/* SPDX-License-Identifier: MIT */
/* Following one program on two devices, record by record, to where they first differ. */
#ifndef TOOL_COMPARE_COMPARE_H
#define TOOL_COMPARE_COMPARE_H

#include "probes.h"

#define COMPARED 2 /* the device, and then the reference */

struct comparison {
	const struct tsr_program *program; /* the original */
	const struct probes *probes;
	double tolerance; /* for floats, as a share of the reference's largest in that output */
	const char *names[COMPARED];
	struct tsr_feed *feeds[COMPARED];

	bool ended[COMPARED]; /* its records ran out, so its launch may have failed */
	uint64_t agreed; /* outputs */
	double worst; /* the largest difference that was let pass, in the terms of @tolerance */
};

/* Reads both feeds until they end, or returns an error that tells of the first difference. */
struct tsr_error *compare_run(struct comparison *comparison);

/* Prints how much was found to agree. */
void compare_print_summary(const struct comparison *comparison);

#endif
