/* SPDX-License-Identifier: MIT */
/* A card's control page, doorbell and memory, reached with no help from its driver. */
#ifndef TOOL_BRINGUP_CONTROL_H
#define TOOL_BRINGUP_CONTROL_H

#include <stdio.h>

#include "bringup/function.h"
#include "bringup/registers.h"

enum control_use {
	CONTROL_LOOK, /* changes nothing, so it fails if memory decoding is off */
	CONTROL_READ, /* turns decoding on, if no driver is bound */
	CONTROL_MAP, /* the same, but the driver's view will not do */
};

struct control {
	const struct function *function;
	volatile uint32_t
		*page; /* NULL if the kernel keeps it for the driver, which then shows it */
	struct tsr_hw_control shown; /* what control_refresh() last had from the driver */
};

/* TSR_DENIED says which right is lacking. @function must outlive @control. */
struct tsr_error *control_open(struct control *control, const struct function *function,
			       enum control_use use);
void control_close(struct control *control);

/* Opens one of the driver's files in debugfs. The caller closes it. */
struct tsr_error *control_open_view(const struct control *control, const char *name, FILE **view);

/* Call it before each round of reads. */
struct tsr_error *control_refresh(struct control *control);

/* Without @page, only a register that has a name can be read, and none can be written. */
#define CONTROL(control, name) control_read(control, OFFSET_OF(name))
uint32_t control_read(const struct control *control, uint32_t offset);
/* With its high half, if it has one. */
uint64_t control_read_wide(const struct control *control, uint32_t offset);
void control_write(const struct control *control, uint32_t offset, uint32_t value);

/* Writes the value of the register at @offset to the doorbell. */
struct tsr_error *control_ring(const struct control *control, uint32_t offset);

/* Maps part of a BAR. @offset is a multiple of the page size. */
struct tsr_error *control_map(const struct function *function, int bar, uint64_t offset,
			      uint64_t size, void **memory);

#endif
