// SPDX-License-Identifier: MIT
/* The loop of a service's thread. With no task it sleeps apart from the device. */
#include "runtime/service.h"

TAILQ_HEAD(tasks, tsr_task);

struct tsr_service {
	struct tsr_device *device;
	pthread_t thread;

	/* Under the device's lock. */
	pthread_cond_t has_work;
	struct tasks incoming;
	bool stopping;

	atomic_bool has_incoming;
	atomic_bool asleep; /* in the back end's wait */

	struct tasks tasks; /* the thread's own */
};

static bool is_needed(void *arg)
{
	struct tsr_service *service = arg;
	struct tsr_task *task;

	if (atomic_load(&service->has_incoming))
		return true;
	TAILQ_FOREACH(task, &service->tasks, link) {
		if (task->ready(task))
			return true;
	}
	return false;
}

static void sleep_until_needed(struct tsr_service *service)
{
	struct tsr_wait wait = { .done = is_needed, .arg = service, .deadline = TSR_NEVER };
	struct tsr_backend *backend = service->device->backend;

	/* Pairs with tsr_service_add(): it sees this, or is_needed() sees has_incoming. */
	atomic_store(&service->asleep, true);
	backend->ops->wait(backend, &wait);
	atomic_store(&service->asleep, false);
}

/* Returns whether any was ready. */
static bool run_tasks(struct tsr_service *service)
{
	struct tasks waiting = TAILQ_HEAD_INITIALIZER(waiting);
	struct tsr_task *task;
	bool ran = false;

	while ((task = TAILQ_FIRST(&service->tasks))) {
		bool ready = task->ready(task);

		TAILQ_REMOVE(&service->tasks, task, link);
		ran |= ready;
		if (!ready || !task->step(task))
			TAILQ_INSERT_TAIL(&waiting, task, link);
	}
	TAILQ_CONCAT(&service->tasks, &waiting, link);
	return ran;
}

/* Returns false when the service is over. */
static bool collect(struct tsr_service *service)
{
	if (!TAILQ_EMPTY(&service->tasks) && !atomic_load(&service->has_incoming))
		return true;
	tsr_device_lock(service->device);
	while (TAILQ_EMPTY(&service->tasks) && TAILQ_EMPTY(&service->incoming) &&
	       !service->stopping)
		pthread_cond_wait(&service->has_work, &service->device->lock);
	TAILQ_CONCAT(&service->tasks, &service->incoming, link);
	atomic_store(&service->has_incoming, false);
	tsr_device_unlock(service->device);
	return !TAILQ_EMPTY(&service->tasks);
}

static void serve(void *arg)
{
	struct tsr_service *service = arg;

	while (collect(service)) {
		if (!run_tasks(service))
			sleep_until_needed(service);
	}
}

struct tsr_error *tsr_service_start(struct tsr_device *device, struct tsr_service **slot)
{
	struct tsr_service *service;
	struct tsr_error *error;

	if (*slot)
		return NULL;
	service = calloc(1, sizeof(*service));
	if (!service)
		return tsr_error_no_memory();
	service->device = device;
	TAILQ_INIT(&service->incoming);
	TAILQ_INIT(&service->tasks);
	pthread_cond_init(&service->has_work, NULL);
	error = tsr_thread_start(&service->thread,
				 slot == &device->notifier ? "tsr-notifier" : "tsr-watcher",
				 &device->cpus, serve, service);
	if (error) {
		pthread_cond_destroy(&service->has_work);
		free(service);
		return error;
	}
	*slot = service;
	return NULL;
}

void tsr_service_add(struct tsr_service *service, struct tsr_task *task)
{
	struct tsr_backend *backend = service->device->backend;

	TAILQ_INSERT_TAIL(&service->incoming, task, link);
	atomic_store(&service->has_incoming, true);
	if (atomic_exchange(&service->asleep, false))
		backend->ops->wake(backend);
	else
		pthread_cond_signal(&service->has_work);
}

void tsr_service_destroy(struct tsr_service *service)
{
	if (!service)
		return;
	tsr_device_lock(service->device);
	service->stopping = true;
	pthread_cond_signal(&service->has_work);
	tsr_device_unlock(service->device);
	pthread_join(service->thread, NULL);
	pthread_cond_destroy(&service->has_work);
	free(service);
}
