// SPDX-License-Identifier: MIT
/*
 * MPI must be finalised by the thread that initialised it, and neither call has a time limit. So a
 * thread of ours makes both, and others wait for it only as long as they like.
 */
#include "runtime/hosts/world.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FINALIZE_NS (5ull * TSR_NS_PER_SECOND)

enum phase {
	UNLOADED,
	STARTING,
	STARTED,
	STOPPING,
	STOPPED,
};

/* Protects all that follows. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static enum phase phase;
static int refusal; /* a status, if MPI cannot be used */
static struct tsr_world the_world;
static LIST_HEAD(, tsr_world_user) users;
static pid_t owner;

bool tsr_world_is_launched(void)
{
	const char *size = getenv("OMPI_COMM_WORLD_SIZE");

	return size && strcmp(size, "1") != 0;
}

struct tsr_error *tsr_world_error(int status)
{
	char text[TSR_MPI_TEXT_SIZE];

	if (!status)
		return NULL;
	if (status == TSR_MPI_FINALIZED)
		return tsr_error_create(
			TSR_INVALID,
			"MPI has been finalised: call MPI_Finalize() after the last use of a group");
	if (status == TSR_MPI_NO_THREADS)
		return tsr_error_create(
			TSR_UNSUPPORTED,
			"MPI was initialised without support for threads: ask MPI_Init_thread() for MPI_THREAD_MULTIPLE");
	the_world.mpi->describe(status, text);
	return tsr_error_create(TSR_SYSTEM, "MPI failed: %s", text);
}

struct tsr_error *tsr_world_late_error(void)
{
	return tsr_error_create(
		TSR_TIMED_OUT,
		"not every host created the group within its time limit: look at their errors, or raise TESSERA_GROUP_TIMEOUT");
}

/* The module is in a folder of its own when installed, and otherwise beside this code's file. */
static struct tsr_error *find_module(char path[PATH_MAX])
{
	static const char *const folders[] = { "", "tessera/" };
	const char *file = "", *slash;
	Dl_info self;

	if (dladdr(&lock, &self))
		file = self.dli_fname;
	slash = strrchr(file, '/');
	for (size_t i = 0; slash && i < sizeof(folders) / sizeof(*folders); i++) {
		snprintf(path, PATH_MAX, "%.*s/%s" TSR_MPI_FILE, (int)(slash - file), file,
			 folders[i]);
		if (access(path, F_OK) == 0)
			return NULL;
	}
	return tsr_error_create(
		TSR_NOT_FOUND,
		"several hosts need " TSR_MPI_FILE
		", which was not installed with %s: install the package tessera-mpi, or install libopenmpi-dev and then build Tessera afresh",
		file);
}

/* It is never unloaded, since Open MPI leaves threads and handlers behind. */
static struct tsr_error *load_module(void)
{
	const struct tsr_mpi_module *mpi;
	char path[PATH_MAX];
	void *handle;

	TSR_TRY(find_module(path));
	handle = dlopen(path, RTLD_NOW | RTLD_NODELETE);
	mpi = handle ? dlsym(handle, TSR_MPI_SYMBOL) : NULL;
	if (!mpi)
		return tsr_error_create(
			TSR_NOT_FOUND,
			"cannot load %s (%s): install the Open MPI that it was built for", path,
			dlerror());
	if (strcmp(mpi->release, TESSERA_RELEASE) != 0)
		return tsr_error_create(TSR_UNSUPPORTED,
					"%s is of release %s, and libtessera of " TESSERA_RELEASE
					": install both from one release",
					path, mpi->release);
	the_world.mpi = mpi;
	return NULL;
}

static void evict_users(void)
{
	struct tsr_world_user *user;

	pthread_mutex_lock(&lock);
	refusal = TSR_MPI_FINALIZED;
	LIST_FOREACH(user, &users, link)
		user->evict(user);
	while (!LIST_EMPTY(&users))
		pthread_cond_wait(&changed, &lock);
	pthread_mutex_unlock(&lock);
}

static void set_phase(enum phase next)
{
	phase = next;
	pthread_cond_broadcast(&changed);
}

static void keep_mpi(void *unused)
{
	int rank = 0, size = 0, status = the_world.mpi->start(evict_users, &rank, &size);

	pthread_mutex_lock(&lock);
	refusal = refusal ?: status;
	the_world.rank = rank;
	the_world.size = size;
	set_phase(STARTED);
	while (phase != STOPPING)
		pthread_cond_wait(&changed, &lock);
	pthread_mutex_unlock(&lock);

	the_world.mpi->stop();

	pthread_mutex_lock(&lock);
	set_phase(STOPPED);
	pthread_mutex_unlock(&lock);
}

/* mpirun takes an exit without MPI_Finalize() for a crash, and ends the other ranks. */
static void at_exit(void)
{
	uint64_t deadline;

	if (getpid() != owner)
		return;
	evict_users();
	deadline = tsr_now() + FINALIZE_NS;
	pthread_mutex_lock(&lock);
	if (phase == STARTED)
		set_phase(STOPPING);
	while (phase == STOPPING && tsr_cond_wait_until(&changed, &lock, deadline))
		;
	pthread_mutex_unlock(&lock);
}

static struct tsr_error *start(uint64_t deadline)
{
	if (phase == UNLOADED) {
		TSR_TRY(load_module());
		TSR_TRY(tsr_thread_start(NULL, "tsr-mpi", NULL, keep_mpi, NULL));
		phase = STARTING;
		owner = getpid();
		atexit(at_exit);
	}
	if (getpid() != owner)
		return tsr_error_create(
			TSR_UNSUPPORTED,
			"MPI does not work in the child of a fork(): create the group in the process that mpirun started");
	while (phase == STARTING) {
		if (!tsr_cond_wait_until(&changed, &lock, deadline))
			return tsr_world_late_error();
	}
	return tsr_world_error(refusal);
}

struct tsr_error *tsr_world_enter(struct tsr_world_user *user, uint64_t deadline,
				  struct tsr_world *world)
{
	struct tsr_error *error;

	pthread_mutex_lock(&lock);
	error = start(deadline);
	if (!error) {
		LIST_INSERT_HEAD(&users, user, link);
		*world = the_world;
	}
	pthread_mutex_unlock(&lock);
	return error;
}

void tsr_world_leave(struct tsr_world_user *user)
{
	pthread_mutex_lock(&lock);
	LIST_REMOVE(user, link);
	pthread_cond_broadcast(&changed);
	pthread_mutex_unlock(&lock);
}
