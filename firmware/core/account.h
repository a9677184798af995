/* SPDX-License-Identifier: MIT */
/*
 * How much of the firmware's heap each user holds. Replies come from the part that no user can
 * take, so a request that frees memory can always be served.
 */
#ifndef TSR_CORE_ACCOUNT_H
#define TSR_CORE_ACCOUNT_H

#include <stdatomic.h>

#include "core/port.h"

/* It needs no lock. */
struct tsr_fw_account {
	struct tsr_fw_heap heap; /* that of any account frees what came from any other */
	struct tsr_fw_heap *source;
	struct tsr_fw_account *parent; /* which is charged too; or NULL */
	size_t limit;
	atomic_size_t held;
};

/* A @limit of zero is none. */
void tsr_fw_account_init(struct tsr_fw_account *account, struct tsr_fw_heap *source,
			 struct tsr_fw_account *parent, size_t limit);

#endif
