/* SPDX-License-Identifier: MIT */
/* A compiled program, and its signature as PJRT counts it: with the tokens. */
#ifndef TSR_PJRT_PROGRAM_H
#define TSR_PJRT_PROGRAM_H

#include "buffer.h"

/* The arguments, or the results. Each array has an entry for each. */
struct pjrt_signature {
	size_t count;
	struct pjrt_buffer **models; /* with no contents */
	const char **layouts;
	const char **memory_kinds;
	size_t *memory_kind_sizes;
	int *types;
	size_t *ranks;
	int64_t *dims; /* one after another */
};

struct pjrt_program {
	atomic_uint references;
	struct tsr_program *program;
	struct pjrt_signature arguments;
	struct pjrt_signature results;
	bool has_infeed;
	bool has_outfeed;
	char *options; /* as they came: nothing in them changes a program for one device */
	size_t options_size;
};

extern const struct pjrt_entry pjrt_program_entries[];

/* From StableHLO, or from a serialized program. */
struct tsr_error *pjrt_program_create(struct pjrt_device *device, const char *code, size_t size,
				      const char *options, size_t options_size,
				      struct pjrt_program **created);
struct pjrt_program *pjrt_program_retain(struct pjrt_program *program);
void pjrt_program_release(struct pjrt_program *program);

#endif
