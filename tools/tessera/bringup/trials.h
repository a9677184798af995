/* SPDX-License-Identifier: MIT */
/* A small program for each engine, and what it must give, worked out in plain C. */
#ifndef TOOL_BRINGUP_TRIALS_H
#define TOOL_BRINGUP_TRIALS_H

#include <stddef.h>

#define TRIAL_MAX_TENSORS 3

/* The elements of each argument and result, row-major. The results start as zeros. */
struct trial_values {
	double *args[TRIAL_MAX_TENSORS];
	double *results[TRIAL_MAX_TENSORS];
};

struct trial {
	const char *engine, *name;
	const char *text; /* it needs that engine, and otherwise only those before it here */
	void (*reference)(const struct trial_values *values);
	/* Each argument's elements are whole numbers from @least to @most. */
	struct {
		int least, most;
	} ranges[TRIAL_MAX_TENSORS];
	double tolerance; /* absolute */
};

extern const struct trial trials[];
extern const size_t trial_count;

#endif
