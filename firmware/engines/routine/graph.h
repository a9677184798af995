/* SPDX-License-Identifier: MIT */
/* A kernel as a list of nodes, each of which is to be one action. */
#ifndef TSR_ENGINES_ROUTINE_GRAPH_H
#define TSR_ENGINES_ROUTINE_GRAPH_H

#include "engines/routine/operand.h"

/* The most nodes that an instruction can have. */
#define TSR_MOST_NODES(instr) \
	(4 * (instr)->num_vops + 2 * ((uint32_t)(instr)->num_inputs + (instr)->num_outputs))

struct tsr_node {
	tsr_map_fn *map; /* what does it, unless @kind can */
	uint64_t bits; /* of a constant, or of a rotation */
	uint16_t from[4];
	uint8_t arity;
	uint8_t code; /* an enum tsr_isa_vop_code; CONVERT for any map that is not one */
	uint8_t kind; /* of its action */
	uint8_t form;
	uint8_t size;
	uint8_t varies;
	bool steady;
	bool boolean; /* it is 0 or 1 */
	bool slow; /* its map takes one element at a time */
	uint16_t uses; /* none if another node does its work too */

	/* For translate.c. */
	uint16_t last_use;
	uint32_t at;
	uint32_t chunk; /* for a value that does not vary, a chunk of copies; or zero */
	uint32_t slot; /* the register to give back after its last use, or zero */
	uint8_t first_store; /* of those that come just before it; operands are counted from 1 */
};

struct tsr_graph {
	const struct tsr_simd *simd;
	const struct tsr_domain *domain;
	struct tsr_node *nodes; /* the first are the inputs */
	uint32_t count;
	uint16_t results[TSR_ISA_MAX_OPERANDS]; /* by output */
};

/* Fills in the nodes and results of a LOOP or a COPY. */
void tsr_graph_build(struct tsr_graph *graph, const struct tsr_task *task,
		     const struct tsr_routine_operand *operands);

/* What makes @from repeat through all of @node: see enum tsr_action_kind. Negative if nothing. */
int32_t tsr_graph_mask(const struct tsr_graph *graph, const struct tsr_node *node,
		       const struct tsr_node *from);

#endif
