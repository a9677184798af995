/* SPDX-License-Identifier: MIT */
/* The self-test's ladder: what a rung is, and what the rungs share. */
#ifndef TOOL_BRINGUP_LADDER_H
#define TOOL_BRINGUP_LADDER_H

#include <tessera/device.h>

#include "bringup/control.h"
#include "bringup/session.h"

struct ladder {
	const char *name; /* for tsr_device_open() */
	struct function function;
	double patience; /* in seconds, for each answer of the card */
	bool full;

	/* A rung opens each of these for those above it. */
	struct control control;
	struct tsr_error *no_control; /* why @control could not be opened */
	struct session session;
	struct tsr_device *device;
	uint64_t resets; /* the driver's count as the climb began */

	/* Of the rung that is being climbed. */
	const struct rung *rung;
	bool skipped;
	char detail[TEXT_SIZE];
	char look_at[TEXT_SIZE];
	bool shows_progress;
};

struct rung {
	const char *name;
	/* Returns what is wrong; or NULL, through ladder_pass() or ladder_skip(). */
	struct tsr_error *(*climb)(struct ladder *ladder);
	const char *look_at; /* unless the rung has something better to say */
};

/* Each ends with a rung that has no name. They are climbed in this order. */
extern const struct rung bare_rungs[], driver_rungs[], runtime_rungs[];

#define LADDER_FORMAT __attribute__((format(printf, 2, 3)))

/* These say what was shown, and why nothing could be. They return NULL. */
struct tsr_error *ladder_pass(struct ladder *ladder, const char *format, ...) LADDER_FORMAT;
struct tsr_error *ladder_skip(struct ladder *ladder, const char *format, ...) LADDER_FORMAT;
void ladder_look_at(struct ladder *ladder, const char *format, ...) LADDER_FORMAT;

#define BROKEN(...) tsr_error_create(TSR_SYSTEM, __VA_ARGS__)

/* On a terminal, shows how far the rung has come. */
void ladder_progress(const struct ladder *ladder, double share);

int64_t ladder_patience_ns(const struct ladder *ladder);

/* Waits until the register at @offset no longer has @value. The error is TSR_TIMED_OUT if it does. */
struct tsr_error *ladder_await_change(struct ladder *ladder, uint32_t offset, uint32_t value);

/* Fails if the driver has reset the card since the climb began. */
struct tsr_error *ladder_check_resets(const struct ladder *ladder);

#endif
