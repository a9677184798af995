/* SPDX-License-Identifier: MIT */
/*
 * The threads that step the firmware: one for each core, and guests. A guest is a thread of the
 * caller's that works in the place of one of ours, which stays parked meanwhile.
 */
#ifndef TSR_PORTS_HOST_POOL_H
#define TSR_PORTS_HOST_POOL_H

#include <pthread.h>
#include <stdatomic.h>

#include "core/firmware.h"
#include "engines/own.h"
#include "ports/host/cpu.h"
#include "ports/host/options.h"

#define TSR_POOL_OWN_LINE __attribute__((aligned(TSR_FW_CACHE_LINE)))

struct tsr_pool_seat {
	struct tsr_fw_worker worker TSR_POOL_OWN_LINE;
	struct tsr_pool *pool;
	uint64_t spin_ns;
	pthread_t thread;
	atomic_bool taken; /* by a guest */
	struct tsr_float_mode float_mode;
};

struct tsr_pool { /* NOLINT(clang-analyzer-optin.performance.Padding) */
	struct tsr_fw_port port;
	struct tsr_fw *fw;
	unsigned int size;
	unsigned int started;
	uint64_t spin_ns;
	uint64_t guests_linger_ns; /* how much longer they spin, if threads spin at all */
	struct tsr_pool_seat *seats; /* @size for our threads, then as many for guests */
	char *scratch;
	atomic_bool stopping;
	struct tsr_engines engines;

	pthread_mutex_t lock TSR_POOL_OWN_LINE; /* the firmware's */

	atomic_uint awake TSR_POOL_OWN_LINE; /* threads and guests; above @size, a thread parks */
	atomic_uint spinning TSR_POOL_OWN_LINE; /* those of them that are looking for work */
	atomic_uint calls; /* wake-ups that are counted in @awake, and that no thread has taken */
	atomic_uint bell; /* parked threads sleep on it */
	_Atomic uint64_t alarm; /* when one of them will wake by itself */
};

enum tsr_pool_news {
	TSR_POOL_NOTHING,
	TSR_POOL_SOMETHING, /* worth spinning on for */
	TSR_POOL_FINISHED,
};

/*
 * @pool is zeroed but for @guests_linger_ns and the port's limits, map_host, map_device, signal and
 * own_command. Returns 0 or an errno value.
 */
int tsr_pool_start(struct tsr_pool *pool, const struct tsr_host_options *options);

/* Stops the threads and the firmware. No guest is left. */
void tsr_pool_stop(struct tsr_pool *pool);

/*
 * Works as a guest, and calls @look between steps. Returns true as soon as that has finished, or
 * false at @deadline, after spinning in vain, or if there is no seat.
 */
bool tsr_pool_help(struct tsr_pool *pool, enum tsr_pool_news (*look)(void *arg, uint64_t now),
		   void *arg, uint64_t deadline);

/*
 * Calls @look once, and wakes no thread for the first work that it brings. If there is news, the
 * caller must go on to tsr_pool_help().
 */
enum tsr_pool_news tsr_pool_glance(struct tsr_pool *pool,
				   enum tsr_pool_news (*look)(void *arg, uint64_t now), void *arg);

/* tsr_fw_submit_and_run() as a guest, or tsr_fw_submit() if there is no seat. */
bool tsr_pool_submit_and_run(struct tsr_pool *pool, const struct tsr_hw_command *commands,
			     uint32_t count);

#endif
