/* SPDX-License-Identifier: MIT */
/* A compiled program, and its signature as PJRT counts it: with the tokens. */
#ifndef TSR_PJRT_PROGRAM_H
#define TSR_PJRT_PROGRAM_H

#include "buffer.h"
#include "options.h"

/* The arguments, or the results. Each array has an entry for each. */
struct pjrt_signature {
	size_t count;
	struct pjrt_buffer **models; /* with no device or contents */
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
	struct pjrt_options options; /* the message follows this struct */
};

extern const struct pjrt_entry pjrt_program_entries[];

struct tsr_error *pjrt_program_compile(struct pjrt_bytes code, struct pjrt_bytes options,
				       struct pjrt_program **created);
struct tsr_error *pjrt_program_deserialize(struct pjrt_bytes saved, struct pjrt_program **created);
struct pjrt_program *pjrt_program_retain(struct pjrt_program *program);
void pjrt_program_release(struct pjrt_program *program);

#endif
