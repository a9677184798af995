/* SPDX-License-Identifier: MIT */
/* A program that is loaded on the device. */
#ifndef TSR_PJRT_LOADED_H
#define TSR_PJRT_LOADED_H

#include "program.h"

struct pjrt_loaded {
	struct pjrt_device *device;
	struct pjrt_program *program;
	struct pjrt_guard guard; /* of @executable */
	struct tsr_executable *executable;
};

extern const struct pjrt_entry pjrt_loaded_entries[];

#endif
