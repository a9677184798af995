/* SPDX-License-Identifier: MIT */
/*
 * The core as a port sees it. It has no threads: the port hands it commands, calls tsr_fw_step()
 * from as many threads as it likes, and collects the completions.
 */
#ifndef TSR_CORE_FIRMWARE_H
#define TSR_CORE_FIRMWARE_H

#include "core/port.h"

struct tsr_fw;
struct tsr_fw_queue;

/* One thread's place in the firmware. The port zeroes it, and sets the first three fields. */
struct tsr_fw_worker {
	struct tsr_fw *fw;
	char *scratch; /* TSR_THREAD_MEMORY_SIZE bytes */
	bool from_end; /* true for every other worker */

	struct tsr_fw_queue *queue; /* what it is working on; it holds a reference */
	bool owner; /* it alone advances @queue; otherwise it only claims slices */
	bool busy; /* the last step did work, so @now is fresh */
	uint64_t now;
	uint64_t turn_end;
	uint64_t used; /* time not yet charged to @queue */
	uint64_t warm_phase; /* the phase of @queue that last used @scratch */
};

/* NULL if out of memory. */
struct tsr_fw *tsr_fw_create(struct tsr_fw_port *port);

/* Cancels and frees everything, stepping with @worker. All other workers have left. */
void tsr_fw_destroy(struct tsr_fw *fw, struct tsr_fw_worker *worker);

/* Takes a request. Returns false, having done nothing, if there is no memory for its reply. */
bool tsr_fw_request(struct tsr_fw *fw, const struct tsr_hw_command *command);

/*
 * Queues one or more commands of one queue. Calls for that queue, and its destruction, must not
 * overlap. Returns false, having queued only those before it, at a command whose queue is unknown
 * or full, or whose point is not the next.
 */
bool tsr_fw_submit(struct tsr_fw *fw, const struct tsr_hw_command *commands, uint32_t count);

/*
 * As tsr_fw_submit(), but on an idle queue it runs them at once for as long as they are short.
 * @worker has left before, and has left again afterwards.
 */
bool tsr_fw_submit_and_run(struct tsr_fw_worker *worker, const struct tsr_hw_command *commands,
			   uint32_t count);

/* Runs one slice, or some small instructions. Returns false if there was nothing to do. */
bool tsr_fw_step(struct tsr_fw_worker *worker);

/*
 * Whether a step may find work. It takes no lock, so an idle thread can spin on it. Meanwhile the
 * worker keeps watch on the queue that it last ran, whose next command or data needs no signal.
 */
bool tsr_fw_ready(const struct tsr_fw_worker *worker, uint64_t now);

/* Ends that watch, and gives up any work in hand. A thread calls it before it sleeps. */
void tsr_fw_leave(struct tsr_fw_worker *worker);

/* Whether there is work that no thread has. A port that goes to sleep looks at this last. */
bool tsr_fw_has_work(const struct tsr_fw *fw);

/* When a step is next needed although there is no work, or TSR_FW_NEVER. */
uint64_t tsr_fw_next_timer(const struct tsr_fw *fw);

bool tsr_fw_has_completions(const struct tsr_fw *fw);

/* Takes up to @count completions, oldest first, and returns how many. */
uint32_t tsr_fw_collect(struct tsr_fw *fw, struct tsr_hw_completion *completions, uint32_t count);

#endif
