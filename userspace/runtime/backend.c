// SPDX-License-Identifier: MIT
/* What is the same for every back end: waiting, mapping a dma-buf, and the words for a fault. */
#include "runtime/backend.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "ports/host/cpu.h"

#define POLLS_PER_CLOCK 16

bool tsr_backend_spin(const struct tsr_backend *backend, const struct tsr_wait *wait)
{
	uint64_t until;

	if (!backend->spin_ns || !wait->deadline || (wait->work && backend->borrows_threads))
		return wait->done(wait->arg);
	until = tsr_now() + backend->spin_ns;
	if (until > wait->deadline)
		until = wait->deadline;
	do {
		for (int i = 0; i < POLLS_PER_CLOCK; i++) {
			if (wait->done(wait->arg))
				return true;
			tsr_cpu_relax();
		}
	} while (tsr_now() < until);
	return false;
}

void tsr_backend_pause(const struct tsr_backend *backend, uint64_t ns)
{
	uint64_t until = tsr_now() + (ns < backend->spin_ns ? ns : backend->spin_ns);

	while (tsr_now() < until)
		tsr_cpu_relax();
}

bool tsr_backend_sleep(struct tsr_backend *backend, const struct tsr_wait *wait)
{
	while (!wait->done(wait->arg)) {
		if (tsr_deadline_passed(wait->deadline))
			return false;
		backend->ops->wait(backend, wait);
	}
	return true;
}

struct tsr_error *tsr_backend_lost_error(const struct tsr_backend *backend)
{
	return tsr_error_create(
		TSR_DEVICE_LOST,
		"%s was reset, has died or was unplugged (the kernel log says which): open it again",
		backend->info.name);
}

struct tsr_error *tsr_region_map_dmabuf(struct tsr_region *region, int fd)
{
	off_t size = lseek(fd, 0, SEEK_END);

	if (size < 0)
		return tsr_error_from_errno(errno, "cannot learn its size");
	region->size = size;
	region->data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (region->data == MAP_FAILED)
		return tsr_error_from_errno(errno, "cannot map its %lld bytes for writing",
					    (long long)size);
	return NULL;
}

static const struct {
	enum tsr_code code;
	const char *text;
} faults[] = {
	[TSR_HW_CANCELLED] = { TSR_CANCELLED, "cancelled" },
	[TSR_HW_TIMED_OUT] = { TSR_TIMED_OUT, "stopped at its deadline" },
	[TSR_HW_NO_MEMORY] = { TSR_NO_MEMORY, "the firmware is out of memory" },
	[TSR_HW_BAD_COMMAND] = { TSR_INTERNAL, "the firmware refused a command" },
	[TSR_HW_BAD_ID] = { TSR_INTERNAL, "the firmware does not know an id" },
	[TSR_HW_BAD_RANGE] = { TSR_INTERNAL, "a range leaves its buffer" },
	[TSR_HW_BAD_ACCESS] = { TSR_INVALID, "a buffer is read-only or of the wrong kind" },
	[TSR_HW_BAD_ADDRESS] = { TSR_SYSTEM, "the device cannot reach an address" },
	[TSR_HW_BAD_PROGRAM] = { TSR_INVALID, "the firmware's verifier refused the program" },
	[TSR_HW_BAD_TABLE] = { TSR_INTERNAL, "the launch does not match its program" },
	[TSR_HW_UNBOUNDED] = { TSR_INVALID, "a bounded queue cannot use a channel" },
	[TSR_HW_BAD_CHANNEL] = { TSR_INVALID, "a channel's counters have been overwritten" },
	[TSR_HW_END_OF_STREAM] = { TSR_END_OF_STREAM, "a channel is closed" },
	[TSR_HW_CHANNEL_FAILED] = { TSR_CANCELLED, "the other end of a channel has failed" },
	[TSR_HW_PEER_FAILED] = { TSR_PEER_FAILED, "a peer has failed" },
	[TSR_HW_PEER_TIMED_OUT] = { TSR_TIMED_OUT, "a peer made no progress" },
	[TSR_HW_PEER_MISMATCH] = { TSR_INVALID, "a peer is in another collective" },
};

struct tsr_error *tsr_fault_error(const struct tsr_hw_fault *fault)
{
	uint32_t status = fault->status;

	if (status >= sizeof(faults) / sizeof(faults[0]) || !faults[status].text)
		return tsr_error_create(TSR_INTERNAL,
					"the firmware reported status %" PRIu32
					", which this libtessera does not know: upgrade it",
					status);
	if (!fault->detail || faults[status].code == TSR_END_OF_STREAM)
		return tsr_error_create(faults[status].code, "%s", faults[status].text);
	return tsr_error_create(faults[status].code, "%s (detail %" PRIu64 ")", faults[status].text,
				(uint64_t)fault->detail);
}
