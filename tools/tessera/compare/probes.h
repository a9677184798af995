/* SPDX-License-Identifier: MIT */
/*
 * A copy of a program that sends the host each output of each instruction, as soon as it is written.
 * That takes only SEND, on one more outfeed, so it asks nothing new of a device and uses no engine.
 *
 * The outfeed carries records: a probe's number as a u64, the run of memory in which its output
 * lies, and padding up to a whole number of items.
 */
#ifndef TOOL_COMPARE_PROBES_H
#define TOOL_COMPARE_PROBES_H

#include <tessera/isa.h>
#include <tessera/tessera.h>

#define PROBE_ITEM_SIZE 256

/* One output of one instruction. */
struct probe {
	uint32_t instruction; /* its number in the original */
	uint32_t output;
	uint32_t end; /* of a COMPOSITE: where its decomposition ends; otherwise 0 */
	bool copies_bytes; /* which may stand for elements of any type */
	enum tsr_isa_type type;
	int rank;
	const struct tsr_isa_dim *dims;
	struct tsr_isa_dim run; /* all that is sent, in elements */
	int64_t origin; /* where in that the output's first element is */
};

/* Starts zeroed, and must be closed even if adding fails. */
struct probes {
	struct tsr_program *program; /* the copy */
	struct probe *all;
	uint32_t count;
	struct tsr_isa_dim *dims;
};

/* Some device must have loaded @program, since nothing else verifies its code. */
struct tsr_error *probes_add(struct probes *probes, const struct tsr_program *program);

/* The outfeed for the records, from an executable of probes->program. */
struct tsr_error *probes_create_feed(const struct probes *probes, struct tsr_executable *executable,
				     struct tsr_feed **feed);

/* With its padding. */
uint64_t probe_record_size(const struct probe *probe);

void probes_close(struct probes *probes);

#endif
