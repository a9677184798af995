// SPDX-License-Identifier: MIT
/* The limit for fma_share.py: multiply-adds on registers alone, in the widest vectors there are. */
#include <pthread.h>
#include <sched.h>
#include <time.h>

#define CHAINS 12 /* enough to hide the latency of two units, in the 16 registers of AVX2 */
#define TURNS 3000000 /* about as long as the product that it is compared with */

/* Returns the operations that it did. The volatile keeps the compiler from knowing or dropping any. */
#define FMA_LOOP(name, bytes)                                                                \
	static double name(void)                                                             \
	{                                                                                    \
		typedef float vector __attribute__((vector_size(bytes)));                    \
		volatile vector unknown = (vector){ 0 } + 0.5f;                              \
		vector sums[CHAINS], factor = unknown;                                       \
                                                                                             \
		_Pragma("GCC unroll 12") for (int i = 0; i < CHAINS; i++) sums[i] = unknown; \
		for (int turn = 0; turn < TURNS; turn++) {                                   \
			_Pragma("GCC unroll 12") for (int i = 0; i < CHAINS; i++) sums[i] =  \
				sums[i] * factor + factor;                                   \
		}                                                                            \
		_Pragma("GCC unroll 12") for (int i = 0; i < CHAINS; i++) unknown = sums[i]; \
		return 2.0 * TURNS * CHAINS * (bytes) / sizeof(float);                       \
	}

FMA_LOOP(loop_baseline, 16)
#ifdef __x86_64__
__attribute__((target("avx2,fma"))) FMA_LOOP(loop_avx2, 32) __attribute__((target("avx512f")))
FMA_LOOP(loop_avx512, 64)
#endif

	static double widest_loop(void)
{
#ifdef __x86_64__
	if (__builtin_cpu_supports("avx512f"))
		return loop_avx512();
	if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
		return loop_avx2();
#endif
	return loop_baseline();
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

struct core {
	pthread_t thread;
	int number;
	double rate;
};

static void *run_core(void *argument)
{
	struct core *core = argument;
	double began, operations;
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(core->number, &only);
	if (sched_setaffinity(0, sizeof(only), &only))
		return NULL;
	began = now();
	operations = widest_loop();
	core->rate = operations / (now() - began);
	return NULL;
}

/* Operations a second, with the loop on every CPU that the process may use at once; or zero. */
__attribute__((visibility("default"))) double fma_rate(void);

double fma_rate(void)
{
	static struct core cores[CPU_SETSIZE];
	int started = 0, measured = 0;
	cpu_set_t allowed;
	double total = 0;

	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return 0;
	for (int number = 0; number < CPU_SETSIZE; number++) {
		cores[started] = (struct core){ .number = number };
		if (CPU_ISSET(number, &allowed))
			started += !pthread_create(&cores[started].thread, NULL, run_core,
						   &cores[started]);
	}
	for (int i = 0; i < started; i++) {
		pthread_join(cores[i].thread, NULL);
		total += cores[i].rate;
		measured += cores[i].rate > 0;
	}
	return measured == CPU_COUNT(&allowed) ? total : 0;
}
