/* SPDX-License-Identifier: MIT */
/* The EXCHANGE instruction: a message to one peer, and at the same time a message from another. */
#ifndef TSR_CORE_EXCHANGE_H
#define TSR_CORE_EXCHANGE_H

#include "core/run.h"

/* Goes on with @instr, whose operands have been located. It starts if @run->operand is zero. */
enum tsr_fw_outcome tsr_fw_exchange(struct tsr_fw_run *run, struct tsr_fw_budget *budget,
				    const struct tsr_isa_instr *instr);

#endif
