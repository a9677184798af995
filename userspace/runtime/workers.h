/* SPDX-License-Identifier: MIT */
/*
 * The firmware behind the embedded devices. All that are opened with the same options are contexts
 * of one, whose workers go wherever there is work. So any number of them share the cores.
 */
#ifndef TSR_RUNTIME_WORKERS_H
#define TSR_RUNTIME_WORKERS_H

#include "ports/host/embedded.h"
#include "runtime/backend.h"
#include "runtime/stock.h"

/* Slots count from 1. One that is given back comes out again in its next generation. */
struct tsr_ids {
	uint32_t used, limit;
	const char *what;
	TSR_ARRAY(uint32_t) spare;
};

struct tsr_error *tsr_ids_take(struct tsr_ids *ids, uint32_t *id);
void tsr_ids_give(struct tsr_ids *ids, uint32_t id);

struct tsr_workers;

/* Gives the number of a context that is not in use. @cpus are those that @options come to. */
struct tsr_error *tsr_workers_join(const struct tsr_device_options *options, const cpu_set_t *cpus,
				   bool stock_only, struct tsr_workers **workers,
				   uint16_t *context);

/* The last to leave stops them. */
void tsr_workers_leave(struct tsr_workers *workers, uint16_t context);

struct tsr_embedded *tsr_workers_firmware(const struct tsr_workers *workers);

/* Queues have one numbering for all contexts. */
struct tsr_error *tsr_workers_take_queue(struct tsr_workers *workers, uint32_t *queue);
void tsr_workers_give_queue(struct tsr_workers *workers, uint32_t queue);

#endif
