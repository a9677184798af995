// SPDX-License-Identifier: MIT
/* The files that a run is writing. None appears until all are whole. */
#include "outputs.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fault.h"
#include "text.h"

#define PATIENCE_SECONDS 2 /* for a write that may be stuck, as on a pipe with no reader */

/* Protects @set, and is held during each write. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool abandoned;

static struct {
	char *folder;
	size_t first_made; /* the length of the shortest prefix of @folder that was made, or 0 */
	struct tsr_npy **files;
	size_t count;
} set;

void outputs_lock(void)
{
	/* A busy writer would otherwise win the lock back from outputs_abandon() every time. */
	while (atomic_load(&abandoned))
		pause();
	pthread_mutex_lock(&lock);
}

void outputs_unlock(void)
{
	pthread_mutex_unlock(&lock);
}

static bool ends_a_name(const char *path, size_t length)
{
	return path[length] == '/' || !path[length];
}

static struct tsr_error *make_folder(size_t length)
{
	struct tsr_error *error = NULL;
	char kept = set.folder[length];
	struct stat status;
	int errnum;

	set.folder[length] = '\0';
	errnum = mkdir(set.folder, ACCESSPERMS) ? errno : 0;
	if (!errnum && !set.first_made)
		set.first_made = length;
	if (errnum && (stat(set.folder, &status) || !S_ISDIR(status.st_mode)))
		error = tsr_error_create(TSR_SYSTEM, "cannot make the folder %s: %s", set.folder,
					 errnum == EEXIST ? "a file has that name" :
							    strerror(errnum));
	set.folder[length] = kept;
	return error;
}

static struct tsr_error *start(const char *folder, size_t count)
{
	struct rlimit limit;

	/* Each draft holds a descriptor, and a training step can have thousands of results. */
	if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
	set.folder = strdup(folder);
	set.files = calloc(count + 1, sizeof(struct tsr_npy *));
	if (!set.folder || !set.files)
		return fault_no_memory();
	for (size_t length = 1; folder[length - 1]; length++) {
		if (ends_a_name(folder, length))
			TRY(make_folder(length));
	}
	return NULL;
}

struct tsr_error *outputs_start(const char *folder, size_t count)
{
	struct tsr_error *error;

	outputs_lock();
	error = start(folder, count);
	outputs_unlock();
	return error;
}

static struct tsr_error *add(const char *stem, size_t number, size_t part,
			     const struct tsr_shape *shape, struct tsr_npy **npy)
{
	struct tsr_error *error;
	char *path;

	if (asprintf(&path, "%s/%s%zu%s.npy", set.folder, stem, number,
		     part == WHOLE ? "" : FORMATTED(".part%zu", part)) < 0)
		return fault_no_memory();
	error = tsr_npy_create(path, shape, npy);
	if (!error)
		set.files[set.count++] = *npy;
	free(path);
	return error;
}

struct tsr_error *outputs_add(const char *stem, size_t number, size_t part,
			      const struct tsr_shape *shape, struct tsr_npy **npy)
{
	struct tsr_error *error;

	outputs_lock();
	error = add(stem, number, part, shape, npy);
	outputs_unlock();
	return error;
}

struct tsr_error *outputs_append(struct tsr_npy *npy, const struct tsr_tensor *rows)
{
	struct tsr_error *error;

	outputs_lock();
	error = tsr_npy_append(npy, rows);
	outputs_unlock();
	return error;
}

struct tsr_error *outputs_flush(void)
{
	struct tsr_error *error = NULL;

	outputs_lock();
	for (size_t i = 0; i < set.count && !error; i++)
		error = tsr_npy_flush(set.files[i]);
	outputs_unlock();
	return error;
}

struct tsr_error *outputs_commit(void)
{
	struct tsr_error *error = NULL;

	outputs_lock();
	for (size_t i = 0; i < set.count && !error; i++)
		error = tsr_npy_commit(set.files[i]);
	if (!error)
		set.first_made = 0;
	outputs_unlock();
	return error;
}

static void discard(void)
{
	for (size_t i = 0; i < set.count; i++)
		tsr_npy_destroy(set.files[i]);
	for (size_t length = set.first_made ? strlen(set.folder) : 0;
	     length && length >= set.first_made; length--) {
		if (ends_a_name(set.folder, length)) {
			set.folder[length] = '\0';
			rmdir(set.folder);
		}
	}
	free(set.files);
	free(set.folder);
	memset(&set, 0, sizeof(set));
}

void outputs_close(void)
{
	outputs_lock();
	discard();
	outputs_unlock();
}

void outputs_abandon(void)
{
	struct timespec deadline;

	atomic_store(&abandoned, true);
	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += PATIENCE_SECONDS;
	if (pthread_mutex_timedlock(&lock, &deadline) == 0)
		discard();
}
