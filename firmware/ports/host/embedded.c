// SPDX-License-Identifier: MIT
/* The firmware as threads in the caller's process. */
#include "ports/host/embedded.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "core/list.h"
#include "ports/host/futex.h"
#include "ports/host/pool.h"

#define COLLECT_AT_ONCE 16

/* Set in @events by a thread that is about to sleep on it. */
#define SLEEPERS 1u

struct tsr_embedded {
	struct tsr_pool pool;
	atomic_uint events TSR_POOL_OWN_LINE;
	pthread_mutex_t reply_lock; /* collecting completions, and every struct reply */
};

/* A request's tag is the address of one of these. */
struct reply {
	struct tsr_embedded *device;
	struct tsr_hw_fault fault;
	bool arrived;
};

struct question {
	bool (*done)(void *arg);
	void *arg;
};

static void *pointer_of(uint64_t address)
{
	return (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

static void *map(struct tsr_fw_port *port, uint64_t address, uint64_t length)
{
	return length > UINTPTR_MAX - address ? NULL : pointer_of(address);
}

void tsr_embedded_wake(struct tsr_embedded *device)
{
	/* A read-modify-write, to order it after the news; its partner is in sleep_until(). */
	unsigned int events = atomic_fetch_add(&device->events, 0);

	/* If the exchange fails, another thread has just woken them. */
	if ((events & SLEEPERS) &&
	    atomic_compare_exchange_strong(&device->events, &events, events + 1))
		tsr_futex_wake(&device->events, INT_MAX);
}

static void signal_waiters(struct tsr_fw_port *port)
{
	tsr_embedded_wake(TSR_CONTAINER(port, struct tsr_embedded, pool.port));
}

static void run_hook(const void *plan, const struct tsr_slice *slice)
{
	const struct tsr_embedded_hook *hook = plan;

	hook->run(hook, slice->index);
}

static struct tsr_job job_of_hook(const struct tsr_hw_command *command)
{
	const struct tsr_embedded_hook *hook = pointer_of(command->words[0]);

	return (struct tsr_job){
		.run = run_hook,
		.plan = hook,
		.slices = hook->slices,
		.num_phases = 1,
		.cost = hook->cost,
	};
}

int tsr_embedded_create(const struct tsr_host_options *options, struct tsr_embedded **device)
{
	struct tsr_embedded *made = aligned_alloc(_Alignof(struct tsr_embedded), sizeof(*made));
	int error;

	if (!made)
		return ENOMEM;
	memset(made, 0, sizeof(*made));
	made->reply_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	made->pool.port = (struct tsr_fw_port){
		.max_contexts = TSR_EMBEDDED_MAX_CONTEXTS,
		.max_queues = TSR_EMBEDDED_MAX_QUEUES,
		.map_host = map,
		.map_device = map,
		.signal = signal_waiters,
		.own_command = job_of_hook,
	};
	error = tsr_pool_start(&made->pool, options);
	if (error)
		free(made);
	else
		*device = made;
	return error;
}

void tsr_embedded_destroy(struct tsr_embedded *device)
{
	if (!device)
		return;
	tsr_pool_stop(&device->pool);
	pthread_mutex_destroy(&device->reply_lock);
	free(device);
}

unsigned int tsr_embedded_threads(const struct tsr_embedded *device)
{
	return device->pool.size;
}

static enum tsr_pool_news ask(void *arg, uint64_t now)
{
	const struct question *question = arg;

	return question->done(question->arg) ? TSR_POOL_FINISHED : TSR_POOL_NOTHING;
}

static bool sleep_until(struct tsr_embedded *device, const struct question *question,
			uint64_t deadline)
{
	for (;;) {
		unsigned int events;

		if (deadline != TSR_EMBEDDED_FOREVER && tsr_host_now() >= deadline)
			return question->done(question->arg);
		events = atomic_fetch_or(&device->events, SLEEPERS) | SLEEPERS;
		if (question->done(question->arg))
			return true;
		tsr_futex_wait(&device->events, events, deadline);
		if (question->done(question->arg))
			return true;
	}
}

bool tsr_embedded_wait(struct tsr_embedded *device, bool (*done)(void *arg), void *arg,
		       uint64_t deadline, bool work)
{
	struct question question = { done, arg };

	return done(arg) || (work && tsr_pool_help(&device->pool, ask, &question, deadline)) ||
	       sleep_until(device, &question, deadline);
}

/* Whoever asks delivers everyone's replies. Progress is on the timelines, so it is dropped. */
static bool has_arrived(void *arg)
{
	struct tsr_hw_completion completions[COLLECT_AT_ONCE];
	struct reply *ours = arg;
	struct tsr_embedded *device = ours->device;
	bool arrived;

	pthread_mutex_lock(&device->reply_lock);
	while (!ours->arrived) {
		uint32_t count = tsr_fw_collect(device->pool.fw, completions, COLLECT_AT_ONCE);

		for (uint32_t i = 0; i < count; i++) {
			struct reply *reply = pointer_of(completions[i].tag);

			if (completions[i].type != TSR_HW_REPLY)
				continue;
			reply->fault = completions[i].timeline.fault;
			reply->arrived = true;
		}
		if (count < COLLECT_AT_ONCE)
			break;
	}
	arrived = ours->arrived;
	pthread_mutex_unlock(&device->reply_lock);
	return arrived;
}

struct tsr_hw_fault tsr_embedded_request(struct tsr_embedded *device,
					 const struct tsr_hw_command *request)
{
	struct reply reply = { device, { TSR_HW_NO_MEMORY, TSR_HW_NOWHERE, 0 }, false };
	struct tsr_hw_command tagged = *request;

	tagged.point = (uintptr_t)&reply;
	if (tsr_fw_request(device->pool.fw, &tagged))
		tsr_embedded_wait(device, has_arrived, &reply, TSR_EMBEDDED_FOREVER, true);
	return reply.fault;
}

void tsr_embedded_submit(struct tsr_embedded *device, const struct tsr_hw_command *commands,
			 unsigned int count, bool run_here)
{
	if (!count)
		return;
	if (TSR_HW_OP_IS_REQUEST(commands->op))
		tsr_fw_request(device->pool.fw, commands);
	else if (run_here)
		tsr_pool_submit_and_run(&device->pool, commands, count);
	else
		tsr_fw_submit(device->pool.fw, commands, count);
}
