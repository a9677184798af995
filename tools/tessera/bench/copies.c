// SPDX-License-Identifier: MIT
/* Timing copies to and from the device, taking turns with memcpy() so that drift affects all. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/measure.h"
#include "bench/timing.h"
#include "command.h"
#include "fault.h"

#define MAX_ROUNDS 31
#define DURATION (1000 * MILLISECOND)

static const int64_t dims[] = { COPY_SIDE, COPY_SIDE };
static const int64_t transposed[] = { sizeof(float), COPY_SIDE * sizeof(float) };

static const struct step {
	enum figure figure;
	bool out, tiled;
	const int64_t *strides;
} steps[] = {
	{ MEMCPY, false, false, NULL },	      { COPY_IN, false, false, NULL },
	{ COPY_OUT, true, false, NULL },      { COPY_IN_TILED, false, true, NULL },
	{ COPY_OUT_TILED, true, true, NULL }, { COPY_IN_TRANSPOSED, false, true, transposed },
};

struct copier {
	float *source, *target;
	struct tsr_buffer *buffers[2]; /* row-major, and tiled */
};

static struct tsr_error *take_step(const struct copier *c, const struct step *step)
{
	struct tsr_tensor view = { step->out ? c->target : c->source, TSR_F32, 2, dims,
				   step->strides };
	struct tsr_buffer *buffer = c->buffers[step->tiled];

	if (step->figure == MEMCPY) {
		memcpy(c->target, c->source, COPY_SIZE);
		return NULL;
	}
	return step->out ? tsr_buffer_read(buffer, &view, NULL, NULL) :
			   tsr_buffer_write(buffer, &view, NULL, NULL);
}

/* A figure counts only if the copy is right: what went in must come back through the same view. */
static struct tsr_error *verify(const struct copier *c, const struct step *step)
{
	struct step back = *step;

	back.out = true;
	TRY(take_step(c, step));
	memset(c->target, 0, COPY_SIZE);
	TRY(take_step(c, &back));
	if (memcmp((char *)c->target, (char *)c->source, COPY_SIZE) != 0)
		return tsr_error_create(TSR_INTERNAL, "a tensor came back changed from the device");
	return NULL;
}

static struct tsr_error *measure(const struct copier *c, double *figures)
{
	int64_t times[COUNT(steps)][MAX_ROUNDS], end;
	size_t rounds = 0;

	/* This also faults in every page. */
	for (size_t i = 0; i < COUNT(steps); i++) {
		if (!steps[i].out && steps[i].figure != MEMCPY)
			TRY(verify(c, &steps[i]));
	}
	end = timing_now_ns() + DURATION;
	do {
		for (size_t i = 0; i < COUNT(steps); i++) {
			int64_t start = timing_now_ns();

			TRY(take_step(c, &steps[i]));
			times[i][rounds] = timing_now_ns() - start;
		}
	} while (++rounds < MAX_ROUNDS && timing_now_ns() < end);
	for (size_t i = 0; i < COUNT(steps); i++)
		figures[steps[i].figure] = COPY_SIZE / timing_percentile(times[i], rounds, 50);
	return NULL;
}

static struct tsr_error *create_buffer(struct tsr_device *device, const char *layout,
				       struct tsr_buffer **buffer)
{
	struct tsr_shape *shape;
	struct tsr_error *error;
	char text[64];

	snprintf(text, sizeof(text), "f32[%d,%d]%s", COPY_SIDE, COPY_SIDE, layout);
	TRY(tsr_shape_parse(text, &shape));
	error = tsr_buffer_create(device, shape, buffer);
	tsr_shape_destroy(shape);
	return error;
}

struct tsr_error *measure_copies(struct tsr_device *device, float *source, double *figures)
{
	float *target = malloc(COPY_SIZE);
	struct copier c = { .source = source, .target = target };
	struct tsr_error *error =
		target ? create_buffer(device, "", &c.buffers[0]) : fault_no_memory();

	if (!error)
		error = create_buffer(device, "{1,0:T(8,128)}", &c.buffers[1]);
	if (!error)
		error = measure(&c, figures);
	tsr_buffer_destroy(c.buffers[1]);
	tsr_buffer_destroy(c.buffers[0]);
	free(target);
	return error;
}
