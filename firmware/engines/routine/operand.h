/* SPDX-License-Identifier: MIT */
/* The actions that move an instruction's operands between their views and registers. */
#ifndef TSR_ENGINES_ROUTINE_OPERAND_H
#define TSR_ENGINES_ROUTINE_OPERAND_H

#include "engines/routine/draft.h"

/* The most elements, with padding, in an instruction that a routine does. */
#define TSR_ROUTINE_ELEMENTS 1024

struct tsr_routine_operand {
	const struct tsr_task *task;
	const struct tsr_domain *domain;
	const struct tsr_isa_view *view;
	int32_t strides[2]; /* bytes between lines, and between lanes, if those are @even */
	bool even;
	uint8_t size;
	uint8_t varies;

	/* The rest is set by tsr_operand_place(). */
	bool steady;
	bool whole; /* it is all of its cell, so what follows it is padding */
	uint32_t at; /* its first element's register, if its cell is held; before any index */
	uint32_t low; /* the registers that it can reach */
	uint32_t high;
	uint32_t pointer; /* the register that tsr_operand_aim() set */
	uint32_t index; /* one that a store has yet to read, or zero */
};

/* Returns whether a routine can reach @view. */
bool tsr_operand_init(struct tsr_routine_operand *operand, const struct tsr_task *task,
		      const struct tsr_domain *domain, const struct tsr_isa_view *view);
void tsr_operand_place(struct tsr_routine_operand *operand, const struct tsr_draft *draft);

/* Whether its lanes are adjacent or all the same, so that it moves without a table. */
static inline bool tsr_operand_is_plain(const struct tsr_routine_operand *operand)
{
	return operand->even && (!operand->strides[1] || operand->strides[1] == operand->size);
}

/* Whether it lies in its cell as a value does in registers, and so can be read there; or written. */
bool tsr_operand_is_register(const struct tsr_routine_operand *operand, bool written);

void tsr_operand_load(const struct tsr_routine_operand *operand, struct tsr_draft *draft,
		      uint32_t to);

/* Reads an output's indices, which must come before any store; or else sets its @index. */
void tsr_operand_aim(struct tsr_routine_operand *operand, struct tsr_draft *draft);

/* A value that does not vary must be a chunk of copies, unless the output does not either. */
void tsr_operand_store(const struct tsr_routine_operand *operand, struct tsr_draft *draft,
		       uint32_t from, uint8_t varies);

#endif
