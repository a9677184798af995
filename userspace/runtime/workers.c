// SPDX-License-Identifier: MIT
/* Starting the embedded firmware, and finding one that is already running. */
#include "runtime/workers.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/queue.h>

#include "runtime/thread.h"

#define ISA_NAME_SIZE 32

/* It has no padding, so that it can be compared as bytes. */
struct recipe {
	cpu_set_t cpus;
	int64_t spin_ns;
	uint32_t threads;
	uint32_t stock_only;
	char isa[ISA_NAME_SIZE];
};

struct tsr_workers {
	struct recipe recipe;
	struct tsr_embedded *firmware;

	/* Under the lock. */
	LIST_ENTRY(tsr_workers) link;
	struct tsr_ids contexts, queues;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, tsr_workers) running;

struct tsr_error *tsr_ids_take(struct tsr_ids *ids, uint32_t *id)
{
	if (ids->spare.count) {
		*id = ids->spare.items[--ids->spare.count];
		return NULL;
	}
	if (ids->used == ids->limit)
		return tsr_error_create(TSR_LIMIT,
					"the embedded device has its most %s, %u: destroy some",
					ids->what, ids->limit);
	/* So that giving it back cannot fail. */
	if (!TSR_ARRAY_RESERVE(&ids->spare, ids->used + 1))
		return tsr_error_no_memory();
	*id = ++ids->used;
	return NULL;
}

void tsr_ids_give(struct tsr_ids *ids, uint32_t id)
{
	ids->spare.items[ids->spare.count++] = id + (1u << TSR_HW_ID_SLOT_BITS);
}

static size_t in_use(const struct tsr_ids *ids)
{
	return ids->used - ids->spare.count;
}

static struct tsr_error *count_threads(uint32_t asked, uint32_t *threads)
{
	const char *text = getenv("TESSERA_THREADS");
	unsigned long count;
	char *end;

	*threads = asked;
	if (asked > TSR_HOST_MAX_THREADS)
		return tsr_error_create(TSR_LIMIT, "a device has at most %d threads, not %u",
					TSR_HOST_MAX_THREADS, asked);
	if (asked || !text || !*text)
		return NULL;
	count = strtoul(text, &end, 10);
	if (*end || !count || count > TSR_HOST_MAX_THREADS)
		return tsr_error_create(TSR_INVALID,
					"TESSERA_THREADS is \"%s\": give a number from 1 to %d",
					text, TSR_HOST_MAX_THREADS);
	*threads = count;
	return NULL;
}

static struct tsr_error *start_firmware(struct tsr_workers *workers,
					const struct tsr_device_options *options)
{
	const struct recipe *recipe = &workers->recipe;
	struct tsr_host_options host = {
		.threads = recipe->threads,
		.cpus = options->cpu_count ? options->cpus : NULL,
		.cpu_count = options->cpu_count,
		.spin_ns = recipe->spin_ns,
		.isa = *recipe->isa ? recipe->isa : NULL,
		.stock_only = recipe->stock_only,
	};
	int status = tsr_embedded_create(&host, &workers->firmware);

	if (status == ENOTSUP)
		return tsr_error_create(
			TSR_UNSUPPORTED,
			"TESSERA_ISA is \"%s\", which this processor does not run: unset it, or give avx512bf16, avx512vnni, avx512, avx2 or baseline",
			recipe->isa);
	if (status == EINVAL)
		return tsr_error_create(
			TSR_INVALID,
			"tsr_device_options.cpus names a CPU on which this process may not run");
	return status ? tsr_error_from_errno(status, "cannot start the embedded device") : NULL;
}

static void destroy(struct tsr_workers *workers)
{
	tsr_embedded_destroy(workers->firmware);
	free(workers->contexts.spare.items);
	free(workers->queues.spare.items);
	free(workers);
}

/* With the lock. */
static struct tsr_error *join(const struct recipe *recipe, const struct tsr_device_options *options,
			      struct tsr_workers **joined, uint32_t *context)
{
	struct tsr_workers *workers;
	struct tsr_error *error;

	LIST_FOREACH(workers, &running, link) {
		if (memcmp(&workers->recipe, recipe, sizeof(*recipe)) == 0 &&
		    in_use(&workers->contexts) < workers->contexts.limit) {
			*joined = workers;
			return tsr_ids_take(&workers->contexts, context);
		}
	}
	workers = calloc(1, sizeof(*workers));
	if (!workers)
		return tsr_error_no_memory();
	workers->recipe = *recipe;
	workers->contexts =
		(struct tsr_ids){ .limit = TSR_EMBEDDED_MAX_CONTEXTS - 1, .what = "contexts" };
	workers->queues =
		(struct tsr_ids){ .limit = TSR_EMBEDDED_MAX_QUEUES - 1, .what = "queues" };
	error = start_firmware(workers, options);
	if (!error)
		error = tsr_ids_take(&workers->contexts, context);
	if (error) {
		destroy(workers);
		return error;
	}
	LIST_INSERT_HEAD(&running, workers, link);
	*joined = workers;
	return NULL;
}

/* The child of a fork() has none of the threads. */
static void forget_all(void)
{
	lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	LIST_INIT(&running);
}

static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, forget_all);
}

struct tsr_error *tsr_workers_join(const struct tsr_device_options *options, const cpu_set_t *cpus,
				   bool stock_only, struct tsr_workers **workers, uint16_t *context)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct recipe recipe = { .cpus = *cpus, .stock_only = stock_only };
	const char *isa = getenv("TESSERA_ISA");
	struct tsr_error *error;
	uint32_t id = 0;

	TSR_TRY(count_threads(options->threads, &recipe.threads));
	if (options->spin_ns >= 0)
		recipe.spin_ns = options->spin_ns ? options->spin_ns : TSR_HOST_DEFAULT_SPIN;
	snprintf(recipe.isa, sizeof(recipe.isa), "%s", isa ? isa : "");
	pthread_once(&once, watch_forks);
	pthread_mutex_lock(&lock);
	error = join(&recipe, options, workers, &id);
	pthread_mutex_unlock(&lock);
	*context = id & TSR_HW_ID_SLOT_MASK;
	return error;
}

void tsr_workers_leave(struct tsr_workers *workers, uint16_t context)
{
	bool last;

	pthread_mutex_lock(&lock);
	tsr_ids_give(&workers->contexts, context);
	last = !in_use(&workers->contexts);
	if (last)
		LIST_REMOVE(workers, link);
	pthread_mutex_unlock(&lock);
	if (last)
		destroy(workers);
}

struct tsr_embedded *tsr_workers_firmware(const struct tsr_workers *workers)
{
	return workers->firmware;
}

struct tsr_error *tsr_workers_take_queue(struct tsr_workers *workers, uint32_t *queue)
{
	struct tsr_error *error;

	pthread_mutex_lock(&lock);
	error = tsr_ids_take(&workers->queues, queue);
	pthread_mutex_unlock(&lock);
	*queue &= TSR_HW_ID_SLOT_MASK;
	return error;
}

void tsr_workers_give_queue(struct tsr_workers *workers, uint32_t queue)
{
	pthread_mutex_lock(&lock);
	tsr_ids_give(&workers->queues, queue);
	pthread_mutex_unlock(&lock);
}
