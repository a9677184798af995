// SPDX-License-Identifier: MIT
/* A benchmark: how long a short launch takes alone, and beside another user's endless programs. */
#include <stdio.h>
#include <stdlib.h>

#include "lib/card.h"
#include "lib/check.h"
#include "lib/process.h"
#include "lib/program.h"

#define SAMPLES 1000
#define LIMIT (5 * MILLISECOND)

struct probe {
	int fd;
	uint32_t queue;
	struct launch launch;
	const volatile struct tsr_hw_timeline *timeline;
};

static struct probe probe_prepare(int fd)
{
	struct buffer data = device_buffer(fd, PAGE), page = host_buffer(fd, PAGE);
	struct drm_tessera_queue_create queue = { 0, 64, DRM_TESSERA_PRIORITY_NORMAL, page.id };
	struct probe probe = { .fd = fd, .timeline = page.data };

	probe.launch =
		launch_prepare(fd, code_increment(PAGE / 4), (struct buffer[]){ data, data });
	CHECK_EQ(0, try_queue(fd, queue, &probe.queue));
	return probe;
}

/* Until the card writes the timeline, which leaves out the interrupt and the wake-up. */
static int64_t time_a_launch(const struct probe *probe)
{
	uint64_t point = submit(probe->fd, probe->queue, probe->launch.command);
	int64_t start = now(), deadline = patience(), end;

	do {
		end = now();
		CHECK(end < deadline);
	} while (probe->timeline->finished < point);
	CHECK_EQ(TSR_HW_OK, outcome(probe->fd, probe->queue, point));
	return end - start;
}

static int compare(const void *left, const void *right)
{
	int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;

	return (a > b) - (a < b);
}

static void measure(const char *title, const struct probe *probe)
{
	const int percentile_99 = SAMPLES * 99 / 100, median = SAMPLES / 2;
	int64_t times[SAMPLES];

	for (int i = 0; i < SAMPLES; i++) {
		sleep_for(MILLISECOND);
		times[i] = time_a_launch(probe);
	}
	qsort(times, SAMPLES, sizeof(times[0]), compare);
	printf("%-26s median %7.3f ms, 99%% %7.3f ms (%.2f of the %lld ms limit), most %7.3f ms\n",
	       title, (double)times[median] / MILLISECOND,
	       (double)times[percentile_99] / MILLISECOND, (double)times[percentile_99] / LIMIT,
	       LIMIT / MILLISECOND, (double)times[SAMPLES - 1] / MILLISECOND);
}

int main(void)
{
	struct probe probe = probe_prepare(card_open_as(ALICE));
	int other = card_open_as(BOB);
	struct spinner spinner = spinner_prepare(other);

	measure("alone", &probe);
	spinner_start(other, queue_create(other), &spinner);
	measure("beside an endless program", &probe);
	for (uint32_t core = 1; core < card_query(other).num_cores; core++)
		spinner_start(other, queue_create(other), &spinner);
	measure("beside one on every core", &probe);
	return 0;
}
