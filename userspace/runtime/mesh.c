// SPDX-License-Identifier: MIT
/* The life of a mesh, and the thread that spreads the failures which no device can. */
#include "runtime/mesh.h"

#include <string.h>

#include "runtime/hosts.h"
#include "runtime/peers.h"

/* docs/devices.md states the time in which a failure spreads, which follows from this. */
#define REVIEW_NS 10000000
/* The thread stays for this many idle reviews, so that launch after launch needs only one. */
#define IDLE_REVIEWS 20
/* Copies between two devices that can be under way without one waiting for another. */
#define PARALLEL_COPIES 4

struct member {
	struct tsr_device *device; /* NULL once it has gone */
	/* In order. Of several in a row on one lane, only the last is here. */
	TSR_ARRAY(struct tsr_job *) jobs;
	struct tsr_link **links; /* at 2 * peer + side; or NULL */
};

struct tsr_mesh {
	struct tsr_peers peers;
	struct tsr_mesh_plan plan; /* without its devices */
	TAILQ_ENTRY(tsr_mesh) link;
	bool broken;
	bool wanted; /* by its group, or for the next copy */
	struct member members[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static TAILQ_HEAD(, tsr_mesh) meshes = TAILQ_HEAD_INITIALIZER(meshes);
static struct {
	pthread_t thread;
	bool started; /* and not yet joined */
	bool running;
	unsigned int idle_reviews;
	pthread_cond_t dismissed;
} watcher = { .dismissed = PTHREAD_COND_INITIALIZER };

/* In the child of a fork(), no device of a mesh is of any use. */
static void forget_all(void)
{
	lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	TAILQ_INIT(&meshes);
	watcher.started = false;
	watcher.running = false;
	watcher.dismissed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
}

static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, forget_all);
}

void tsr_meshes_lock(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, watch_forks);
	pthread_mutex_lock(&lock);
}

void tsr_meshes_unlock(void)
{
	pthread_mutex_unlock(&lock);
}

static struct member *member_of(struct tsr_mesh *mesh, size_t number)
{
	size_t index = number - mesh->plan.first;

	return index < mesh->plan.local_count ? &mesh->members[index] : NULL;
}

static struct tsr_error *find_cause(struct tsr_mesh *mesh)
{
	struct tsr_error *here = tsr_peers_cause(&mesh->peers), *elsewhere = NULL;

	/* A job that was queued behind one which another host failed is not at fault. */
	if (mesh->plan.hosts && (!here || tsr_error_code(here) == TSR_PEER_FAILED))
		elsewhere = tsr_hosts_error(mesh->plan.hosts);
	if (!elsewhere)
		return here;
	tsr_error_destroy(here);
	return elsewhere;
}

static struct tsr_error *explain(struct tsr_peers *peers, struct tsr_error *error)
{
	struct tsr_mesh *mesh = TSR_CONTAINER_OF(peers, struct tsr_mesh, peers);
	struct tsr_error *cause = find_cause(mesh), *both;

	if (!cause)
		return error;
	/* A copy fails as its source did, just as it does within one device. */
	if (mesh->plan.for_copies) {
		tsr_error_destroy(error);
		return cause;
	}
	both = tsr_error_create(tsr_error_code(error), "%s: %s", tsr_error_message(error),
				tsr_error_message(cause));
	tsr_error_destroy(error);
	tsr_error_destroy(cause);
	return both;
}

struct tsr_error *tsr_mesh_create(const struct tsr_mesh_plan *plan, struct tsr_mesh **new_mesh)
{
	size_t row = 2 * plan->device_count;
	struct tsr_mesh *mesh =
		calloc(1, sizeof(*mesh) + plan->local_count * sizeof(struct member) +
				  plan->local_count * row * sizeof(void *));
	struct tsr_link **links;

	if (!mesh)
		return tsr_error_no_memory();
	links = (void *)(mesh->members + plan->local_count);
	tsr_peers_init(&mesh->peers);
	mesh->peers.echo = plan->for_copies ? TSR_HW_CHANNEL_FAILED : TSR_HW_PEER_FAILED;
	mesh->peers.explain = explain;
	mesh->plan = *plan;
	mesh->plan.devices = NULL;
	mesh->wanted = true;
	for (size_t i = 0; i < plan->local_count; i++) {
		mesh->members[i].device = plan->devices[i];
		mesh->members[i].links = links + i * row;
		atomic_store(&plan->devices[i]->meshed, true);
	}
	TAILQ_INSERT_TAIL(&meshes, mesh, link);
	*new_mesh = mesh;
	return NULL;
}

static void leave(struct tsr_mesh *mesh, struct member *member)
{
	for (size_t i = 0; i < 2 * mesh->plan.device_count; i++) {
		if (member->links[i])
			tsr_link_leave(member->links[i], i % 2);
		member->links[i] = NULL;
	}
	member->device = NULL;
}

static bool has_jobs(const struct tsr_mesh *mesh)
{
	for (size_t i = 0; i < mesh->plan.local_count; i++) {
		if (mesh->members[i].jobs.count)
			return true;
	}
	return false;
}

static void destroy_if_done(struct tsr_mesh *mesh)
{
	if (mesh->wanted || has_jobs(mesh))
		return;
	TAILQ_REMOVE(&meshes, mesh, link);
	for (size_t i = 0; i < mesh->plan.local_count; i++) {
		leave(mesh, &mesh->members[i]);
		free(mesh->members[i].jobs.items);
	}
	tsr_peers_fini(&mesh->peers);
	free(mesh);
}

/* Consumes @error, with which a job of @member has ended after all that came before it. */
static void spread(struct tsr_mesh *mesh, const struct member *member, struct tsr_error *error)
{
	error = tsr_error_wrap(error, "on %s", member->device->backend->info.name);
	if (mesh->plan.hosts)
		tsr_hosts_fail(mesh->plan.hosts, error);
	tsr_error_destroy(error);
	for (size_t i = 0; i < 2 * mesh->plan.device_count; i++) {
		if (member->links[i])
			tsr_link_fail(member->links[i], i % 2);
	}
}

/* Reaps the jobs that have ended, after which they no longer refer to the mesh. */
static void review_member(struct tsr_mesh *mesh, struct member *member)
{
	struct tsr_job **jobs = member->jobs.items;
	struct tsr_error *error = NULL;
	size_t ended = 0;

	while (ended < member->jobs.count && tsr_job_is_reached(jobs[ended]))
		ended++;
	for (size_t i = 0; i < member->jobs.count; i++)
		mesh->broken |= !tsr_job_went_well(jobs[i]);
	if (!ended)
		return;
	tsr_device_lock(member->device);
	for (size_t i = 0; i < ended; i++) {
		if (!error && !tsr_job_went_well(jobs[i]))
			error = tsr_job_outcome(jobs[i]);
		tsr_lane_reap(jobs[i]->lane, jobs[i]->last);
		tsr_job_put(jobs[i]);
	}
	tsr_device_unlock(member->device);
	member->jobs.count -= ended;
	memmove(jobs, jobs + ended, member->jobs.count * sizeof(struct tsr_job *));
	if (error)
		spread(mesh, member, error);
}

static void review(struct tsr_mesh *mesh)
{
	for (size_t i = 0; i < mesh->plan.local_count; i++)
		review_member(mesh, &mesh->members[i]);
	if (mesh->broken && mesh->plan.for_copies)
		mesh->wanted = false;
}

/* Later work must not be queued behind jobs that are about to fail. */
static void close_lanes(const struct member *member)
{
	if (!member->jobs.count)
		return;
	tsr_device_lock(member->device);
	for (size_t i = 0; i < member->jobs.count; i++) {
		struct tsr_job *job = member->jobs.items[i];

		if (!(job->lane->flags & TSR_QUEUE_EXTERNAL))
			job->lane->doomed = true;
	}
	tsr_device_unlock(member->device);
}

bool tsr_mesh_is_sound(struct tsr_mesh *mesh)
{
	review(mesh);
	for (size_t i = 0; mesh->broken && i < mesh->plan.local_count; i++)
		close_lanes(&mesh->members[i]);
	return !mesh->broken;
}

void tsr_mesh_release(struct tsr_mesh *mesh)
{
	if (!mesh)
		return;
	mesh->wanted = false;
	review(mesh);
	destroy_if_done(mesh);
}

struct tsr_error *tsr_mesh_for_copy(struct tsr_device *from, struct tsr_device *to,
				    struct tsr_mesh **chosen)
{
	struct tsr_mesh_plan plan = { .devices = (struct tsr_device *[]){ from, to },
				      .local_count = 2,
				      .device_count = 2,
				      .for_copies = true };
	struct tsr_mesh *mesh, *next, *best = NULL;
	int busy = 0;

	for (mesh = TAILQ_FIRST(&meshes); mesh; mesh = next) {
		next = TAILQ_NEXT(mesh, link);
		if (!mesh->plan.for_copies || mesh->members[0].device != from ||
		    mesh->members[1].device != to)
			continue;
		if (!tsr_mesh_is_sound(mesh)) {
			destroy_if_done(mesh);
		} else if (!has_jobs(mesh)) {
			*chosen = mesh;
			return NULL;
		} else if (!busy++) {
			best = mesh;
		}
	}
	if (busy < PARALLEL_COPIES)
		return tsr_mesh_create(&plan, chosen);
	/* They take turns. */
	TAILQ_REMOVE(&meshes, best, link);
	TAILQ_INSERT_TAIL(&meshes, best, link);
	*chosen = best;
	return NULL;
}

static struct tsr_error *connect(struct tsr_mesh *mesh, size_t from, size_t to, uint64_t capacity)
{
	struct member *writer = member_of(mesh, from), *reader = member_of(mesh, to);
	enum tsr_side here = writer ? TSR_WRITER : TSR_READER;
	struct tsr_error *error = NULL;
	struct tsr_link *link;

	TSR_TRY(tsr_link_create(writer ? writer->device : NULL, reader ? reader->device : NULL,
				capacity, &link));
	if (!writer || !reader)
		error = tsr_hosts_join(mesh->plan.hosts, from, to, link->ends[here].device,
				       tsr_link_channel(link, here), capacity);
	if (error) {
		tsr_link_leave(link, here);
		return error;
	}
	if (writer)
		writer->links[2 * to + TSR_WRITER] = link;
	if (reader)
		reader->links[2 * from + TSR_READER] = link;
	return NULL;
}

struct tsr_error *tsr_mesh_bind(struct tsr_mesh *mesh, size_t ours, size_t peer, enum tsr_side side,
				uint64_t capacity, struct tsr_hw_binding *binding)
{
	struct tsr_link **link = &member_of(mesh, ours)->links[2 * peer + side];

	if (!*link)
		TSR_TRY(side == TSR_WRITER ? connect(mesh, ours, peer, capacity) :
					     connect(mesh, peer, ours, capacity));
	*binding = tsr_link_binding(*link, side);
	return NULL;
}

static bool is_on_watch(void)
{
	return watcher.running && pthread_equal(watcher.thread, pthread_self());
}

static void watch(void *unused)
{
	tsr_meshes_lock();
	while (is_on_watch()) {
		struct tsr_mesh *mesh, *next;

		if (tsr_cond_wait_until(&watcher.dismissed, &lock, tsr_deadline(REVIEW_NS)) ||
		    !is_on_watch())
			continue;
		for (mesh = TAILQ_FIRST(&meshes); mesh; mesh = next) {
			next = TAILQ_NEXT(mesh, link);
			review(mesh);
			if (has_jobs(mesh))
				watcher.idle_reviews = 0;
			destroy_if_done(mesh);
		}
		watcher.running = watcher.idle_reviews++ < IDLE_REVIEWS;
	}
	tsr_meshes_unlock();
}

static struct tsr_error *keep_watch(const cpu_set_t *cpus)
{
	watcher.idle_reviews = 0;
	if (watcher.running)
		return NULL;
	/* One that has retired by itself has dropped the lock for the last time. */
	if (watcher.started)
		pthread_join(watcher.thread, NULL);
	watcher.started = false;
	TSR_TRY(tsr_thread_start(&watcher.thread, "tsr-peers", cpus, watch, NULL));
	watcher.started = true;
	watcher.running = true;
	return NULL;
}

/* Unlocks. Once the last mesh has gone, so must the thread: the library may be unloaded next. */
static void end_watch_if_idle(void)
{
	bool ends = watcher.started && TAILQ_EMPTY(&meshes);
	pthread_t thread = watcher.thread;

	if (ends) {
		watcher.started = false;
		watcher.running = false;
		pthread_cond_broadcast(&watcher.dismissed);
	}
	tsr_meshes_unlock();
	if (ends)
		pthread_join(thread, NULL);
}

struct tsr_error *tsr_mesh_prepare(struct tsr_mesh *mesh, size_t ours, struct tsr_job **latest)
{
	struct member *member = member_of(mesh, ours);

	if (!TSR_ARRAY_RESERVE(&member->jobs, 1))
		return tsr_error_no_memory();
	TSR_TRY(keep_watch(&member->device->cpus));
	*latest = member->jobs.count ? member->jobs.items[member->jobs.count - 1] : NULL;
	return NULL;
}

void tsr_mesh_add(struct tsr_mesh *mesh, size_t ours, struct tsr_job *job)
{
	struct member *member = member_of(mesh, ours);
	size_t count = member->jobs.count;

	if (count && member->jobs.items[count - 1]->lane == job->lane)
		tsr_job_put(member->jobs.items[--member->jobs.count]);
	member->jobs.items[member->jobs.count++] = job;
	job->refs++;
	job->peers = &mesh->peers;
}

static void cancel(const struct member *member)
{
	tsr_device_lock(member->device);
	for (size_t i = 0; i < member->jobs.count; i++)
		tsr_lane_cancel(member->jobs.items[i]->lane, 1);
	tsr_device_unlock(member->device);
}

void tsr_mesh_drain(struct tsr_mesh *mesh, uint64_t deadline)
{
	for (bool busy = true; busy;) {
		tsr_meshes_lock();
		review(mesh);
		busy = has_jobs(mesh);
		for (size_t i = 0; i < mesh->plan.local_count && tsr_deadline_passed(deadline); i++)
			cancel(&mesh->members[i]);
		tsr_meshes_unlock();
		if (busy)
			nanosleep(&(struct timespec){ .tv_nsec = REVIEW_NS / 10 }, NULL);
	}
}

void tsr_meshes_forget(struct tsr_device *device)
{
	struct tsr_mesh *mesh, *next;

	if (!atomic_load(&device->meshed))
		return;
	tsr_meshes_lock();
	for (mesh = TAILQ_FIRST(&meshes); mesh; mesh = next) {
		next = TAILQ_NEXT(mesh, link);
		for (size_t i = 0; i < mesh->plan.local_count; i++) {
			if (mesh->members[i].device != device)
				continue;
			review(mesh);
			leave(mesh, &mesh->members[i]);
			mesh->wanted = false;
		}
		destroy_if_done(mesh);
	}
	end_watch_if_idle();
}
