// SPDX-License-Identifier: MIT
/* Feeder threads, which make items at once and push them in order. */
#include <tessera/coordinator.h>

#include "runtime/feed.h"
#include "runtime/item.h"

#define MAX_FEEDERS 1024

/* The feeders of one feed. */
struct team {
	LIST_ENTRY(team) link;
	struct tsr_coordinator *coordinator;
	struct tsr_feed *feed;
	tsr_feeder_fn *fn;
	void *context;

	/* Under the coordinator's lock. */
	uint64_t claimed, pushed; /* items */
	uint64_t end; /* the number of the first item that will not be pushed */
	unsigned int running, started;
	pthread_t threads[];
};

struct tsr_coordinator {
	unsigned int forks;
	atomic_bool stopping; /* set under @lock */

	pthread_mutex_t lock; /* protects the rest */
	pthread_cond_t changed;
	LIST_HEAD(, team) teams;
	size_t running;
	struct tsr_error *error; /* the first */
};

struct tsr_error *tsr_coordinator_create(struct tsr_coordinator **new_coordinator)
{
	struct tsr_coordinator *coordinator = calloc(1, sizeof(*coordinator));

	if (!coordinator)
		return tsr_error_no_memory();
	tsr_forks_watch();
	coordinator->forks = tsr_forks;
	pthread_mutex_init(&coordinator->lock, NULL);
	pthread_cond_init(&coordinator->changed, NULL);
	*new_coordinator = coordinator;
	return NULL;
}

static void stop_locked(struct tsr_coordinator *coordinator, struct tsr_error *error)
{
	struct team *team;

	if (coordinator->error)
		tsr_error_destroy(error);
	else
		coordinator->error = error;
	coordinator->stopping = true;
	LIST_FOREACH(team, &coordinator->teams, link) {
		team->end = 0;
		tsr_feed_close(team->feed);
	}
	pthread_cond_broadcast(&coordinator->changed);
}

void tsr_coordinator_stop(struct tsr_coordinator *coordinator, struct tsr_error *error)
{
	if (coordinator->forks != tsr_forks) {
		tsr_error_destroy(error);
		return;
	}
	pthread_mutex_lock(&coordinator->lock);
	stop_locked(coordinator, error);
	pthread_mutex_unlock(&coordinator->lock);
}

bool tsr_coordinator_is_stopping(const struct tsr_coordinator *coordinator)
{
	return coordinator->stopping;
}

/* With the lock: acts on the failure to make or to push an item. */
static void give_up(struct team *team, uint64_t index, struct tsr_error *error)
{
	if (tsr_error_code(error) != TSR_END_OF_STREAM &&
	    (index < team->end || team->coordinator->stopping)) {
		stop_locked(team->coordinator, error);
		return;
	}
	tsr_error_destroy(error);
	if (index < team->end)
		team->end = index;
	pthread_cond_broadcast(&team->coordinator->changed);
}

/* Is called with the lock, and drops it while it works. */
static struct tsr_error *feed_item(struct team *team, uint64_t index, const struct tsr_tensor *item)
{
	struct tsr_coordinator *coordinator = team->coordinator;
	size_t count = tsr_feed_tensor_count(team->feed);
	struct tsr_error *error;

	pthread_mutex_unlock(&coordinator->lock);
	error = team->fn(team->context, index, item, count);
	pthread_mutex_lock(&coordinator->lock);
	while (!error && team->pushed < index && index < team->end)
		pthread_cond_wait(&coordinator->changed, &coordinator->lock);
	if (error || index >= team->end)
		return error;
	pthread_mutex_unlock(&coordinator->lock);
	error = tsr_feed_push(team->feed, item, count, TSR_FOREVER);
	pthread_mutex_lock(&coordinator->lock);
	if (error)
		return error;
	team->pushed++;
	if (team->running > 1)
		pthread_cond_broadcast(&coordinator->changed);
	return NULL;
}

static void run_feeder(void *arg)
{
	struct team *team = arg;
	struct tsr_coordinator *coordinator = team->coordinator;
	struct tsr_tensor *item = tsr_item_create(tsr_feed_info(team->feed));

	pthread_mutex_lock(&coordinator->lock);
	if (!item)
		stop_locked(coordinator, tsr_error_no_memory());
	while (team->claimed < team->end) {
		uint64_t index = team->claimed++;
		struct tsr_error *error = feed_item(team, index, item);

		if (error)
			give_up(team, index, error);
	}
	if (!--team->running)
		tsr_feed_close(team->feed);
	if (!--coordinator->running)
		pthread_cond_broadcast(&coordinator->changed);
	pthread_mutex_unlock(&coordinator->lock);
	free(item);
}

/* With the lock. */
static struct tsr_error *start_team(struct team *team, unsigned int threads)
{
	struct tsr_coordinator *coordinator = team->coordinator;

	LIST_INSERT_HEAD(&coordinator->teams, team, link);
	if (coordinator->stopping) {
		tsr_feed_close(team->feed);
		return NULL;
	}
	for (; team->started < threads; team->started++) {
		TSR_TRY(tsr_thread_start(&team->threads[team->started], "tsr-feeder",
					 &tsr_feed_device(team->feed)->cpus, run_feeder, team));
		team->running++;
		coordinator->running++;
	}
	return NULL;
}

struct tsr_error *tsr_coordinator_feed(struct tsr_coordinator *coordinator, struct tsr_feed *feed,
				       unsigned int threads, tsr_feeder_fn *fn, void *context)
{
	struct tsr_error *error;
	struct team *team;

	if (coordinator->forks != tsr_forks)
		return tsr_inherited_error();
	TSR_TRY(tsr_device_check(tsr_feed_device(feed)));
	if (tsr_feed_info(feed)->kind != TSR_CHANNEL_INFEED)
		return tsr_error_create(TSR_INVALID,
					"feeders fill an infeed, and this is an outfeed");
	if (threads > MAX_FEEDERS)
		return tsr_error_create(TSR_LIMIT, "a feed takes at most %d feeders, not %u",
					MAX_FEEDERS, threads);
	threads = threads ? threads : 1;
	team = calloc(1, sizeof(*team) + threads * sizeof(team->threads[0]));
	if (!team)
		return tsr_error_no_memory();
	tsr_feed_retain(feed);
	team->coordinator = coordinator;
	team->feed = feed;
	team->fn = fn;
	team->context = context;
	team->end = UINT64_MAX;
	pthread_mutex_lock(&coordinator->lock);
	error = start_team(team, threads);
	if (error)
		stop_locked(coordinator, tsr_error_clone(error));
	pthread_mutex_unlock(&coordinator->lock);
	return error;
}

struct tsr_error *tsr_coordinator_join(struct tsr_coordinator *coordinator, int64_t timeout_ns)
{
	uint64_t deadline = tsr_deadline(timeout_ns);
	struct tsr_error *error;

	if (coordinator->forks != tsr_forks)
		return tsr_inherited_error();
	pthread_mutex_lock(&coordinator->lock);
	while (coordinator->running &&
	       tsr_cond_wait_until(&coordinator->changed, &coordinator->lock, deadline))
		continue;
	if (coordinator->running)
		error = tsr_error_create(TSR_TIMED_OUT, "%zu feeders are still running",
					 coordinator->running);
	else
		error = tsr_error_clone(coordinator->error);
	pthread_mutex_unlock(&coordinator->lock);
	return error;
}

void tsr_coordinator_destroy(struct tsr_coordinator *coordinator)
{
	struct team *team, *next;

	if (!coordinator || coordinator->forks != tsr_forks)
		return;
	tsr_coordinator_stop(coordinator, NULL);
	tsr_error_destroy(tsr_coordinator_join(coordinator, TSR_FOREVER));
	for (team = LIST_FIRST(&coordinator->teams); team; team = next) {
		next = LIST_NEXT(team, link);
		while (team->started)
			pthread_join(team->threads[--team->started], NULL);
		tsr_feed_drop(team->feed);
		free(team);
	}
	tsr_error_destroy(coordinator->error);
	pthread_cond_destroy(&coordinator->changed);
	pthread_mutex_destroy(&coordinator->lock);
	free(coordinator);
}
