// SPDX-License-Identifier: MIT
/* Timing a program that does nothing but take items from its infeed. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/measure.h"
#include "bench/timing.h"
#include "fault.h"

#define LARGE_ITEM ((int64_t)1 << 20)
#define SMALL_ITEM 64
#define DURATION (40 * MILLISECOND) /* that a launch must last, for its start not to matter */
#define MAX_ROUNDS 7
#define BUDGET (500 * MILLISECOND) /* for the rounds, so that an emulated machine takes fewer */
#define MAX_ITEMS (1 << 28)

/* Takes as many items as its argument says, and then returns one more. */
#define PROGRAM                                                                   \
	"func.func @main(%%count: tensor<i32>) -> tensor<%1$dxf32> {\n"           \
	"  %%zero = stablehlo.constant dense<0> : tensor<i32>\n"                  \
	"  %%one = stablehlo.constant dense<1> : tensor<i32>\n"                   \
	"  %%start = stablehlo.after_all : !stablehlo.token\n"                    \
	"  %%loop:2 = stablehlo.while(%%i = %%zero, %%token = %%start)\n"         \
	"      : tensor<i32>, !stablehlo.token\n"                                 \
	"  cond {\n"                                                              \
	"    %%more = stablehlo.compare LT, %%i, %%count\n"                       \
	"        : (tensor<i32>, tensor<i32>) -> tensor<i1>\n"                    \
	"    stablehlo.return %%more : tensor<i1>\n"                              \
	"  } do {\n"                                                              \
	"    %%item:2 = \"stablehlo.infeed\"(%%token)\n"                          \
	"        : (!stablehlo.token) -> (tensor<%1$dxf32>, !stablehlo.token)\n"  \
	"    %%next = stablehlo.add %%i, %%one : tensor<i32>\n"                   \
	"    stablehlo.return %%next, %%item#1 : tensor<i32>, !stablehlo.token\n" \
	"  }\n"                                                                   \
	"  %%last:2 = \"stablehlo.infeed\"(%%loop#1)\n"                           \
	"      : (!stablehlo.token) -> (tensor<%1$dxf32>, !stablehlo.token)\n"    \
	"  return %%last#0 : tensor<%1$dxf32>\n"                                  \
	"}\n"

struct feeder {
	struct tsr_device *device;
	float *source;
	int64_t length; /* of an item, in elements */
	struct tsr_executable *executable;
	struct tsr_feed *feed;
	struct tsr_buffer *count, *last;
	float *copy; /* of the last item */
};

static struct tsr_error *load(struct feeder *f)
{
	struct tsr_compile_options options = { .size = sizeof(options),
					       .flags = TSR_COMPILE_NO_CACHE };
	struct tsr_program *program;
	struct tsr_error *error;
	char text[sizeof(PROGRAM) + 64];
	int size = snprintf(text, sizeof(text), PROGRAM, (int)f->length);

	TRY(tsr_program_compile(text, size, &options, &program));
	error = tsr_executable_load(f->device, program, &f->executable);
	if (!error)
		error = tsr_buffer_create(f->device, tsr_program_arg(program, 0)->shape, &f->count);
	tsr_program_release(program);
	return error ?: tsr_feed_create(f->executable, TSR_INFEED, NULL, &f->feed);
}

/* Items come from all over the source, as a data set's do, and not from the cache. */
static struct tsr_error *time_launch(struct feeder *f, int32_t items, int64_t *elapsed)
{
	struct tsr_launch_options options = { .size = sizeof(options), .infeed = f->feed };
	struct tsr_tensor item = { NULL, TSR_F32, 1, &f->length, NULL }, last = item;
	int32_t count = items - 1;
	int64_t start;

	TRY(tsr_buffer_write(f->count, &(struct tsr_tensor){ .data = &count, .type = TSR_S32 },
			     NULL, NULL));
	start = timing_now_ns();
	TRY(tsr_executable_launch(f->executable, &f->count, 1, &f->last, 1, &options, NULL));
	for (int64_t i = 0; i < items; i++) {
		item.data = f->source + i * f->length % COPY_ELEMENTS;
		TRY(tsr_feed_push(f->feed, &item, 1, TSR_FOREVER));
	}
	last.data = f->copy;
	TRY(tsr_buffer_read(f->last, &last, NULL, NULL));
	*elapsed = timing_now_ns() - start;
	if (!item.data || memcmp(last.data, item.data, f->length * sizeof(float)) != 0)
		return tsr_error_create(TSR_INTERNAL, "the infeed delivered the wrong item");
	return NULL;
}

static struct tsr_error *measure(struct feeder *f, double *items_per_ns)
{
	int64_t times[MAX_ROUNDS] = { 0 }, spent = 0;
	int32_t items = 8;
	size_t rounds;

	TRY(load(f));
	do {
		items *= 2;
		TRY(time_launch(f, items, &times[0]));
	} while (times[0] < DURATION && items < MAX_ITEMS);
	for (rounds = 0; rounds < MAX_ROUNDS && spent < BUDGET; rounds++) {
		TRY(time_launch(f, items, &times[rounds]));
		spent += times[rounds];
	}
	*items_per_ns = items / timing_percentile(times, rounds, 50);
	return NULL;
}

static struct tsr_error *measure_size(struct tsr_device *device, float *source, int64_t size,
				      double *items_per_ns)
{
	float *copy = malloc(size);
	struct feeder f = { .device = device,
			    .source = source,
			    .length = size / (int64_t)sizeof(float),
			    .copy = copy };
	struct tsr_error *error = copy ? measure(&f, items_per_ns) : fault_no_memory();

	tsr_feed_destroy(f.feed);
	tsr_buffer_destroy(f.last);
	tsr_buffer_destroy(f.count);
	tsr_executable_destroy(f.executable);
	free(copy);
	return error;
}

struct tsr_error *measure_infeeds(struct tsr_device *device, float *source, double *figures)
{
	double rate = 0;

	TRY(measure_size(device, source, LARGE_ITEM, &rate));
	figures[INFEED_LARGE] = rate * LARGE_ITEM;
	TRY(measure_size(device, source, SMALL_ITEM, &rate));
	figures[INFEED_SMALL] = rate * 1e9;
	return NULL;
}
