// SPDX-License-Identifier: MIT
/* The compile cache in memory, which stands before the one on disk, and the counters of both. */
#include "compiler/program/cache.h"

#include <pthread.h>
#include <string.h>

#include "compiler/program/disk.h"
#include "compiler/program/pipeline.h"

#define MAX_ENTRIES 64
#define MAX_BYTES ((uint64_t)32 << 20)

struct entry {
	struct tsr_fingerprint key;
	struct tsr_program *program;
	uint64_t size;
};

/* @lock protects the rest, and is never held while compiling or using the disk. */
static struct {
	pthread_mutex_t lock;
	struct entry entries[MAX_ENTRIES]; /* the one used last comes first */
	size_t count;
	uint64_t size;
	struct tsr_cache_stats counters;
} cache = { .lock = PTHREAD_MUTEX_INITIALIZER };

static void lock(void)
{
	pthread_mutex_lock(&cache.lock);
}

static void unlock(void)
{
	pthread_mutex_unlock(&cache.lock);
}

/* A child of fork() must not inherit the lock from a thread that it does not have. */
static void watch_forks(void)
{
	pthread_atfork(lock, unlock, unlock);
}

static void put_first(struct entry entry, size_t displaced)
{
	memmove(&cache.entries[1], &cache.entries[0], displaced * sizeof(entry));
	cache.entries[0] = entry;
}

static struct tsr_program *find_locked(const struct tsr_fingerprint *key)
{
	for (size_t i = 0; i < cache.count; i++) {
		if (cache.entries[i].key.high == key->high &&
		    cache.entries[i].key.low == key->low) {
			put_first(cache.entries[i], i);
			return cache.entries[0].program;
		}
	}
	return NULL;
}

static void drop_last_locked(void)
{
	struct entry *last = &cache.entries[--cache.count];

	cache.size -= last->size;
	tsr_program_release(last->program);
}

static void keep_locked(const struct tsr_fingerprint *key, struct tsr_program *program)
{
	uint64_t size = tsr_image_size(&program->store->image);

	if (size > MAX_BYTES / 4 || find_locked(key))
		return;
	while (cache.count == MAX_ENTRIES || cache.size + size > MAX_BYTES)
		drop_last_locked();
	put_first((struct entry){ *key, tsr_program_retain(program), size }, cache.count++);
	cache.size += size;
}

/* Also runs when the library is unloaded, which would otherwise lose the entries. */
__attribute__((destructor)) void tsr_cache_forget(void)
{
	lock();
	while (cache.count)
		drop_last_locked();
	unlock();
}

static struct tsr_program *find_in_memory(const struct tsr_fingerprint *key, uint64_t start)
{
	struct tsr_program *program;

	lock();
	program = tsr_program_retain(find_locked(key));
	if (program) {
		cache.counters.memory_hits++;
		cache.counters.hit_ns += tsr_pipeline_clock() - start;
	}
	unlock();
	return program;
}

struct tsr_error *tsr_cache_build(tsr_build_fn *build, const struct tsr_bytes *input,
				  const struct tsr_compile_options *options,
				  struct tsr_program **program)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct tsr_cache_stats *counters = &cache.counters;
	uint64_t start = tsr_pipeline_clock(), failures;
	struct tsr_error *error = NULL;
	struct tsr_fingerprint key;
	struct tsr_disk disk;
	bool enabled, hit;

	if (options->flags & TSR_COMPILE_NO_CACHE || options->after_pass)
		return build(input, options, program);
	TSR_TRY(tsr_disk_configure(&disk, &enabled));
	if (!enabled || !tsr_fingerprint(&key, input, options))
		return build(input, options, program);
	pthread_once(&once, watch_forks);
	*program = find_in_memory(&key, start);
	if (*program)
		return NULL;

	failures = !tsr_disk_find(&disk, &key, program);
	hit = *program;
	if (!hit)
		error = build(input, options, program);
	if (!hit && !error)
		failures += !tsr_disk_store(&disk, &key, *program);

	lock();
	if (!error)
		keep_locked(&key, *program);
	counters->failures += failures;
	*(hit ? &counters->disk_hits : &counters->misses) += 1;
	*(hit ? &counters->hit_ns : &counters->miss_ns) += tsr_pipeline_clock() - start;
	unlock();
	return error;
}

void tsr_cache_stats(struct tsr_cache_stats *counters)
{
	struct tsr_cache_stats now;

	if (!counters)
		return;
	lock();
	now = cache.counters;
	unlock();
	now.size = counters->size;
	memset(counters, 0, now.size);
	memcpy(counters, &now, now.size < sizeof(now) ? now.size : sizeof(now));
}
