/* SPDX-License-Identifier: MIT */
/* Devices: a card, or the embedded device, which is the same firmware on threads of the process. */
#ifndef TESSERA_DEVICE_H
#define TESSERA_DEVICE_H

#include <stddef.h>
#include <stdint.h>

#include <tessera/error.h>

#ifdef __cplusplus
extern "C" {
#endif

struct tsr_device;

#define TSR_NO_SPIN (-1)

struct tsr_device_options {
	size_t size;
	uint64_t memory_limit; /* bytes of device memory; by default all that there is */
	int64_t spin_ns; /* how long a thread polls before it sleeps, or TSR_NO_SPIN */
	const int *cpus; /* where our threads may run; by default where the opening thread may */
	uint32_t cpu_count;
	/*
	 * Embedded workers; by default TESSERA_THREADS, or one for each CPU. Embedded devices that
	 * agree on this, @cpus and @spin_ns all share the same ones.
	 */
	uint32_t threads;
};

/* Later releases may add fields at the end. */
struct tsr_device_info {
	const char *name; /* "accel0"; "embedded", or "embedded0" if there are several */
	const char *kind; /* "embedded" or "card" */
	const char *submit; /* how commands reach it: "call", "io_uring" or "ioctl" */
	const char *location; /* a card's PCI address, or "" */
	uint64_t memory_size;
	uint32_t threads; /* that compute */
	uint16_t interface_major, interface_minor; /* of the firmware */
};

/* For this open device alone. Later releases may add fields at the end. */
struct tsr_device_stats {
	size_t size;
	uint64_t memory_limit;
	uint64_t memory_used; /* by buffers, executables and launches */
	uint64_t memory_peak; /* the most that memory_used has been */
	uint64_t memory_reserved; /* from the device: memory_used, and what is kept for reuse */
	uint64_t allocations; /* calls that took memory from the device or the kernel */
	uint64_t commands; /* submitted */
	uint64_t submit_calls; /* system calls that carried them */
	uint64_t staged_bytes; /* copied through a staging channel */
	uint64_t peer_bytes_sent; /* to other devices, by collectives and copies */
	uint64_t peer_bytes_received;
};

/*
 * The names of the cards and then of the embedded devices, or of those in TESSERA_VISIBLE_DEVICES in
 * its order, and then NULL. Release the whole with one free().
 */
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_device_list(char ***names);

/*
 * @name is one from that list, an index into it such as "2", or a card's PCI address; "embedded" is
 * the first embedded device. With no @name: the device in TESSERA_DEVICE, or else the first of the
 * list. Each call gives a context of its own, which shares no object with others.
 */
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_device_open(const char *name,
							 const struct tsr_device_options *options,
							 struct tsr_device **device);

/* The device's other objects go on working. Once the last is destroyed, what still runs is stopped. */
TSR_API void tsr_device_close(struct tsr_device *device);

/* It lives as long as @device. */
TSR_API const struct tsr_device_info *tsr_device_info(const struct tsr_device *device);

/* The caller sets stats->size, and gets back in it how many bytes were filled. */
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_device_stats(struct tsr_device *device,
							  struct tsr_device_stats *stats);

/*
 * Restarts a card's firmware, which needs CAP_SYS_ADMIN. Every context of the card, this one too,
 * fails with TSR_DEVICE_LOST from then on, and must be opened again.
 */
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_device_reset(struct tsr_device *device);

#ifdef __cplusplus
}
#endif

#endif
