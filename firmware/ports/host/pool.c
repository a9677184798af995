// SPDX-License-Identifier: MIT
/*
 * The threads that step the firmware.
 *
 * No wake-up is lost because all the counters are sequentially consistent: the core counts new work
 * and then looks at @spinning and @awake, while a thread lowers those and then looks for work.
 */
#include "ports/host/pool.h"

#include <errno.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "core/list.h"
#include "ports/host/futex.h"
#include "ports/host/quota.h"

#define MAX_CPUS 8192
/* Longer than it takes to sleep and be woken, and too short to be noticed as load. */
#define DEFAULT_SPIN_NS 50000

static struct tsr_pool *pool_of(struct tsr_fw_port *port)
{
	return TSR_CONTAINER(port, struct tsr_pool, port);
}

static void *heap_alloc(struct tsr_fw_heap *heap, size_t size)
{
	void *memory;

	if (posix_memalign(&memory, TSR_FW_CACHE_LINE, size ? size : 1))
		return NULL;
	return memset(memory, 0, size);
}

static void heap_free(struct tsr_fw_heap *heap, void *memory)
{
	free(memory);
}

static void lock(struct tsr_fw_port *port)
{
	pthread_mutex_lock(&pool_of(port)->lock);
}

static void unlock(struct tsr_fw_port *port)
{
	pthread_mutex_unlock(&pool_of(port)->lock);
}

static uint64_t read_clock(struct tsr_fw_port *port)
{
	return tsr_host_now();
}

static void ring(struct tsr_pool *pool, int sleepers)
{
	atomic_fetch_add(&pool->bell, 1);
	tsr_futex_wake(&pool->bell, sleepers);
}

/* Counts one more thread as awake, if there is a core for it. */
static bool take_a_core(struct tsr_pool *pool)
{
	unsigned int awake = atomic_load(&pool->awake);

	while (awake < pool->size) {
		if (atomic_compare_exchange_weak(&pool->awake, &awake, awake + 1))
			return true;
	}
	return false;
}

/* Lowers @counter if it is above @floor. */
static bool take_above(atomic_uint *counter, unsigned int floor)
{
	unsigned int value = atomic_load(counter);

	while (value > floor) {
		if (atomic_compare_exchange_weak(counter, &value, value - 1))
			return true;
	}
	return false;
}

static void wake(struct tsr_fw_port *port, uint32_t count)
{
	struct tsr_pool *pool = pool_of(port);
	unsigned int called = 0, spinning;

	if (atomic_load(&pool->awake) >= pool->size)
		return;
	spinning = atomic_load(&pool->spinning);
	while (spinning + called < count && take_a_core(pool))
		called++;
	if (called) {
		atomic_fetch_add(&pool->calls, called);
		ring(pool, (int)called);
	}
}

/* Finishes when the thread should park for a guest, in which case it no longer counts as awake. */
static enum tsr_pool_news look_for_guests(void *arg, uint64_t now)
{
	struct tsr_pool *pool = arg;

	if (atomic_load(&pool->stopping) || take_above(&pool->awake, pool->size))
		return TSR_POOL_FINISHED;
	return TSR_POOL_NOTHING;
}

/*
 * Steps until @look has finished, @deadline has come, or there has been nothing to do for the spin
 * time. Returns whether @look has finished.
 */
static bool serve(struct tsr_pool_seat *seat, enum tsr_pool_news (*look)(void *arg, uint64_t now),
		  void *arg, uint64_t deadline)
{
	struct tsr_fw_worker *worker = &seat->worker;
	struct tsr_pool *pool = seat->pool;
	uint64_t now = tsr_host_now(), last_work = now;
	enum tsr_pool_news news;
	bool spinning = false;

	/* A thread that woke only to poll a channel goes back to sleep if that finds nothing. */
	if (look == look_for_guests && now >= tsr_fw_next_timer(pool->fw))
		last_work = 0;
	while ((news = look(arg, now)) != TSR_POOL_FINISHED && now < deadline) {
		if (news == TSR_POOL_SOMETHING)
			last_work = now;
		if (!spinning || tsr_fw_ready(worker, now)) {
			if (spinning)
				atomic_fetch_sub(&pool->spinning, 1);
			spinning = !tsr_fw_step(worker);
			if (!spinning) {
				now = worker->now;
				last_work = now;
				continue;
			}
			atomic_fetch_add(&pool->spinning, 1);
		}
		if (news == TSR_POOL_NOTHING && now - last_work >= seat->spin_ns)
			break;
		tsr_cpu_relax();
		now = tsr_host_now();
	}
	if (spinning)
		atomic_fetch_sub(&pool->spinning, 1);
	tsr_fw_leave(worker);
	return news == TSR_POOL_FINISHED;
}

/* One parked thread is enough to mind the firmware's timers. Returns when this one should wake. */
static uint64_t set_alarm(struct tsr_pool *pool, uint64_t timer)
{
	uint64_t alarm = atomic_load(&pool->alarm);

	while (timer < alarm) {
		if (atomic_compare_exchange_weak(&pool->alarm, &alarm, timer))
			return timer;
	}
	return TSR_FW_NEVER;
}

/* Returns false if the pool is stopping, or else true with this thread counted as awake. */
static bool park(struct tsr_pool *pool)
{
	for (;;) {
		unsigned int bell = atomic_load(&pool->bell);
		uint64_t timer = tsr_fw_next_timer(pool->fw), until;
		bool due = timer != TSR_FW_NEVER && timer <= tsr_host_now();

		if (atomic_load(&pool->stopping))
			return false;
		if (take_above(&pool->calls, 0))
			return true;
		if ((due || tsr_fw_has_work(pool->fw)) && take_a_core(pool))
			return true;
		/* If a timer is due and there is no core for us, those that are awake see to it. */
		until = due ? TSR_FW_NEVER : set_alarm(pool, timer);
		tsr_futex_wait(&pool->bell, bell, until);
		if (until != TSR_FW_NEVER)
			atomic_compare_exchange_strong(&pool->alarm, &until, TSR_FW_NEVER);
	}
}

static void *run_thread(void *arg)
{
	struct tsr_pool_seat *seat = arg;
	struct tsr_pool *pool = seat->pool;

	pthread_setname_np(pthread_self(), "tessera-worker");
	tsr_float_mode_enter(&seat->float_mode);
	while (park(pool)) {
		if (!serve(seat, look_for_guests, pool, TSR_FW_NEVER))
			atomic_fetch_sub(&pool->awake, 1);
	}
	return NULL;
}

static struct tsr_pool_seat *sit_down(struct tsr_pool *pool)
{
	/* From the last, so that a lone guest and the first thread claim from opposite ends. */
	for (unsigned int i = 2 * pool->size; i-- > pool->size;) {
		struct tsr_pool_seat *seat = &pool->seats[i];

		if (!atomic_load_explicit(&seat->taken, memory_order_relaxed) &&
		    !atomic_exchange_explicit(&seat->taken, true, memory_order_acquire)) {
			tsr_float_mode_enter(&seat->float_mode);
			return seat;
		}
	}
	return NULL;
}

static void get_up(struct tsr_pool_seat *seat)
{
	struct tsr_pool *pool = seat->pool;

	tsr_float_mode_restore(&seat->float_mode);
	/* Hands the seat to the next sit_down(). */
	atomic_store_explicit(&seat->taken, false, memory_order_release);
	if (tsr_fw_next_timer(pool->fw) < atomic_load(&pool->alarm))
		ring(pool, 1);
}

bool tsr_pool_help(struct tsr_pool *pool, enum tsr_pool_news (*look)(void *arg, uint64_t now),
		   void *arg, uint64_t deadline)
{
	struct tsr_pool_seat *seat = sit_down(pool);
	bool finished;

	if (!seat)
		return false;
	atomic_fetch_add(&pool->awake, 1);
	finished = serve(seat, look, arg, deadline);
	atomic_fetch_sub(&pool->awake, 1);
	if (tsr_fw_has_work(pool->fw))
		wake(&pool->port, 1);
	get_up(seat);
	return finished;
}

enum tsr_pool_news tsr_pool_glance(struct tsr_pool *pool,
				   enum tsr_pool_news (*look)(void *arg, uint64_t now), void *arg)
{
	enum tsr_pool_news news;

	atomic_fetch_add(&pool->spinning, 1);
	news = look(arg, tsr_host_now());
	atomic_fetch_sub(&pool->spinning, 1);
	if (news == TSR_POOL_NOTHING && tsr_fw_has_work(pool->fw))
		wake(&pool->port, 1);
	return news;
}

bool tsr_pool_submit_and_run(struct tsr_pool *pool, const struct tsr_hw_command *commands,
			     uint32_t count)
{
	struct tsr_pool_seat *seat = sit_down(pool);
	bool accepted;

	if (!seat)
		return tsr_fw_submit(pool->fw, commands, count);
	accepted = tsr_fw_submit_and_run(&seat->worker, commands, count);
	get_up(seat);
	return accepted;
}

static size_t scratch_size(const struct tsr_pool *pool)
{
	return TSR_THREAD_MEMORY_SIZE * 2 * pool->size;
}

static int make_seats(struct tsr_pool *pool)
{
	/* Only the pages that an engine touches are ever backed. */
	void *scratch = mmap(NULL, scratch_size(pool), PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (scratch == MAP_FAILED)
		return ENOMEM;
	madvise(scratch, scratch_size(pool), MADV_HUGEPAGE);
	pool->scratch = scratch;
	pool->seats = heap_alloc(NULL, sizeof(*pool->seats) * 2 * pool->size);
	pool->fw = pool->seats ? tsr_fw_create(&pool->port) : NULL;
	if (!pool->fw)
		return ENOMEM;
	for (unsigned int i = 0; i < 2 * pool->size; i++) {
		struct tsr_pool_seat *seat = &pool->seats[i];

		seat->pool = pool;
		seat->spin_ns = pool->spin_ns;
		if (i >= pool->size && pool->spin_ns)
			seat->spin_ns += pool->guests_linger_ns;
		seat->worker.fw = pool->fw;
		seat->worker.scratch = pool->scratch + i * TSR_THREAD_MEMORY_SIZE;
		seat->worker.from_end = i % 2;
	}
	return 0;
}

static int start_threads(struct tsr_pool *pool, const cpu_set_t *cpus, size_t cpus_size)
{
	pthread_attr_t attributes;
	sigset_t all;
	int error = pthread_attr_init(&attributes);

	if (error)
		return error;
	sigfillset(&all);
	error = pthread_attr_setsigmask_np(&attributes, &all);
	if (!error && cpus)
		error = pthread_attr_setaffinity_np(&attributes, cpus_size, cpus);
	while (!error && pool->started < pool->size) {
		struct tsr_pool_seat *seat = &pool->seats[pool->started];

		error = pthread_create(&seat->thread, &attributes, run_thread, seat);
		pool->started += !error;
	}
	pthread_attr_destroy(&attributes);
	return error;
}

static int choose_cpus(const struct tsr_host_options *options, cpu_set_t *cpus, size_t size)
{
	if (!options->cpus)
		return sched_getaffinity(0, size, cpus) ? errno : 0;
	CPU_ZERO_S(size, cpus);
	for (unsigned int i = 0; i < options->cpu_count; i++) {
		if (options->cpus[i] < 0 || options->cpus[i] >= MAX_CPUS)
			return EINVAL;
		CPU_SET_S((size_t)options->cpus[i], size, cpus);
	}
	return options->cpu_count ? 0 : EINVAL;
}

int tsr_pool_start(struct tsr_pool *pool, const struct tsr_host_options *options)
{
	cpu_set_t cpus[MAX_CPUS / CPU_SETSIZE];
	int error = choose_cpus(options, cpus, sizeof(cpus));
	unsigned int cores, quota = tsr_host_cpu_quota("/proc/self");

	if (error || options->threads > TSR_HOST_MAX_THREADS)
		return error ? error : EINVAL;
	pool->port.engines = tsr_engines_stock(options->isa);
	if (!pool->port.engines)
		return ENOTSUP;
	if (!options->stock_only) {
		pool->engines = tsr_engines_own(pool->port.engines);
		pool->port.engines = &pool->engines;
	}
	cores = (unsigned int)CPU_COUNT_S(sizeof(cpus), cpus);
	/* More threads than the quota pays for would all be stopped for the rest of each period. */
	if (cores > quota)
		cores = quota;
	pool->size = options->threads ? options->threads : cores;
	if (pool->size > TSR_HOST_MAX_THREADS)
		pool->size = TSR_HOST_MAX_THREADS;
	/* A thread that spins without a core to itself only delays the one that it waits for. */
	if (options->spin_ns >= 0)
		pool->spin_ns = (uint64_t)options->spin_ns;
	else if (cores > 1 && cores >= pool->size)
		pool->spin_ns = DEFAULT_SPIN_NS;

	pool->port.heap = (struct tsr_fw_heap){ heap_alloc, heap_free };
	pool->port.lock = lock;
	pool->port.unlock = unlock;
	pool->port.now = read_clock;
	pool->port.wake = wake;
	pool->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
	atomic_init(&pool->alarm, TSR_FW_NEVER);

	error = make_seats(pool);
	if (!error)
		error = start_threads(pool, options->cpus ? cpus : NULL, sizeof(cpus));
	if (error)
		tsr_pool_stop(pool);
	return error;
}

void tsr_pool_stop(struct tsr_pool *pool)
{
	atomic_store(&pool->stopping, true);
	ring(pool, INT_MAX);
	for (unsigned int i = 0; i < pool->started; i++)
		pthread_join(pool->seats[i].thread, NULL);
	if (pool->fw)
		tsr_fw_destroy(pool->fw, &pool->seats[0].worker);
	if (pool->scratch)
		munmap(pool->scratch, scratch_size(pool));
	free(pool->seats);
	pthread_mutex_destroy(&pool->lock);
}
