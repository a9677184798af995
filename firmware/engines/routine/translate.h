/* SPDX-License-Identifier: MIT */
/* Turning one instruction into actions. */
#ifndef TSR_ENGINES_ROUTINE_TRANSLATE_H
#define TSR_ENGINES_ROUTINE_TRANSLATE_H

#include "engines/routine/draft.h"

/* Whether a LOOP, a COPY or a BRANCH is small and near enough to be translated. */
bool tsr_can_translate(const struct tsr_task *task);

/* The bytes that a draft's nodes need for @instr. */
size_t tsr_translation_room(const struct tsr_isa_instr *instr);

/* A LOOP or a COPY. */
void tsr_translate(struct tsr_draft *draft, const struct tsr_task *task);

/* The register whose first byte is the predicate of a BRANCH. */
uint32_t tsr_translate_condition(struct tsr_draft *draft, const struct tsr_task *task);

#endif
