// SPDX-License-Identifier: MIT
/* The rungs that go through libtessera, and so suit the embedded device too. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tessera/tessera.h>

#include "bringup/ladder.h"
#include "bringup/patterns.h"
#include "bringup/trials.h"
#include "fault.h"

/* More than the runtime stages in one piece, so that it goes through a channel. */
#define STREAM_SIZE ((uint64_t)4 << 20)

/* A tensor, on the host and on the device. */
struct pair {
	struct tsr_tensor tensor;
	size_t count;
	struct tsr_buffer *buffer;
};

struct attempt {
	struct tsr_program *program;
	struct tsr_executable *executable;
	struct pair args[TRIAL_MAX_TENSORS], results[TRIAL_MAX_TENSORS];
	struct trial_values values;
};

static struct tsr_error *pair_create(struct ladder *ladder, const struct tsr_shape *shape,
				     struct pair *pair)
{
	pair->tensor = (struct tsr_tensor){ .data = calloc(1, tsr_shape_size(shape)),
					    .type = tsr_shape_type(shape),
					    .rank = tsr_shape_rank(shape),
					    .dims = tsr_shape_dims(shape) };
	pair->count = tsr_shape_slots(shape);
	if (!pair->tensor.data)
		return fault_no_memory();
	return tsr_buffer_create(ladder->device, shape, &pair->buffer);
}

/* A copy that has timed out may still use the host's memory, which is then left to the exit. */
static void pair_destroy(struct pair *pair, const struct tsr_error *error)
{
	tsr_buffer_destroy(pair->buffer);
	if (tsr_error_code(error) != TSR_TIMED_OUT)
		free(pair->tensor.data);
}

static struct tsr_error *finish(struct ladder *ladder, struct tsr_event *done)
{
	struct tsr_error *error = tsr_event_wait(done, ladder_patience_ns(ladder));

	if (error)
		tsr_event_cancel(done);
	tsr_event_destroy(done);
	return error;
}

static struct tsr_error *pair_move(struct ladder *ladder, struct pair *pair, bool to_device)
{
	struct tsr_event *done;

	TRY((to_device ? tsr_buffer_write : tsr_buffer_read)(pair->buffer, &pair->tensor, NULL,
							     &done));
	return finish(ladder, done);
}

static struct tsr_error *there_and_back(struct ladder *ladder, struct pair *pair)
{
	uint64_t *words = pair->tensor.data, expected;

	patterns_fill(words, 0, pair->count * sizeof(*words), 0);
	TRY(pair_move(ladder, pair, true));
	memset(words, 0, pair->count * sizeof(*words));
	TRY(pair_move(ladder, pair, false));
	for (size_t i = 0; i < pair->count; i++) {
		patterns_fill(&expected, i * sizeof(*words), sizeof(expected), 0);
		if (words[i] != expected)
			return BROKEN("a tensor came back changed, from byte %#zx on",
				      i * sizeof(*words));
	}
	return ladder_pass(ladder, "a tensor of %s, in and out",
			   SIZE_TEXT(pair->count * sizeof(*words)));
}

static struct tsr_error *tensor(struct ladder *ladder)
{
	struct tsr_shape *shape;
	struct pair pair = { 0 };
	struct tsr_error *error;
	uint64_t size;
	int64_t count;

	TRY(tsr_device_open(ladder->name, NULL, &ladder->device));
	size = tsr_device_info(ladder->device)->memory_size / 4;
	count = (int64_t)((size < STREAM_SIZE ? size : STREAM_SIZE) / sizeof(uint64_t));
	TRY(tsr_shape_create(TSR_U64, 1, &count, &shape));
	error = pair_create(ladder, shape, &pair) ?: there_and_back(ladder, &pair);
	pair_destroy(&pair, error);
	tsr_shape_destroy(shape);
	return error;
}

static void store(const struct tsr_tensor *tensor, size_t i, int value)
{
	union {
		float number;
		uint32_t bits;
	} single = { (float)value };

	if (tensor->type == TSR_S8)
		((int8_t *)tensor->data)[i] = (int8_t)value;
	else if (tensor->type == TSR_S32)
		((int32_t *)tensor->data)[i] = value;
	else if (tensor->type == TSR_BF16)
		((uint16_t *)tensor->data)[i] = single.bits >> 16;
	else
		((float *)tensor->data)[i] = single.number;
}

static struct tsr_error *make_arg(struct ladder *ladder, const struct trial *trial,
				  struct attempt *attempt, size_t n)
{
	double least = trial->ranges[n].least, span = trial->ranges[n].most - least + 1;
	unsigned short seed[3] = { 1, 2, n };
	struct pair *arg = &attempt->args[n];

	TRY(pair_create(ladder, tsr_program_arg(attempt->program, n)->shape, arg));
	attempt->values.args[n] = calloc(arg->count, sizeof(double));
	if (!attempt->values.args[n])
		return fault_no_memory();
	for (size_t i = 0; i < arg->count; i++) {
		int value = (int)(least + floor(erand48(seed) * span));

		attempt->values.args[n][i] = value;
		store(&arg->tensor, i, value);
	}
	return pair_move(ladder, arg, true);
}

static struct tsr_error *make_result(struct ladder *ladder, struct attempt *attempt, size_t n)
{
	TRY(pair_create(ladder, tsr_program_result(attempt->program, n)->shape,
			&attempt->results[n]));
	attempt->values.results[n] = calloc(attempt->results[n].count, sizeof(double));
	return attempt->values.results[n] ? NULL : fault_no_memory();
}

static struct tsr_error *check_result(const struct pair *result, const double *expected,
				      double tolerance)
{
	size_t wrong = 0, first = 0;
	double found = 0;

	for (size_t i = result->count; i--;) {
		double value = result->tensor.type == TSR_S32 ?
				       (double)((int32_t *)result->tensor.data)[i] :
				       (double)((float *)result->tensor.data)[i];

		if (fabs(value - expected[i]) <= tolerance)
			continue;
		wrong++;
		first = i;
		found = value;
	}
	if (!wrong)
		return NULL;
	return BROKEN("%zu of %zu elements of %s differ: element %zu is %.10g, not %.10g", wrong,
		      result->count, TYPE_TEXT(&result->tensor), first, found, expected[first]);
}

static struct tsr_error *make_attempt(struct ladder *ladder, const struct trial *trial,
				      struct attempt *attempt)
{
	struct tsr_compile_options options = { .size = sizeof(options),
					       .flags = TSR_COMPILE_NO_CACHE };
	struct tsr_buffer *args[TRIAL_MAX_TENSORS], *results[TRIAL_MAX_TENSORS];
	const struct tsr_program_info *info;
	struct tsr_event *done;

	TRY(tsr_program_compile(trial->text, strlen(trial->text), &options, &attempt->program));
	TRY(tsr_executable_load(ladder->device, attempt->program, &attempt->executable));
	info = tsr_program_info(attempt->program);
	for (size_t n = 0; n < info->arg_count; n++) {
		TRY(make_arg(ladder, trial, attempt, n));
		args[n] = attempt->args[n].buffer;
	}
	for (size_t n = 0; n < info->result_count; n++) {
		TRY(make_result(ladder, attempt, n));
		results[n] = attempt->results[n].buffer;
	}
	TRY(tsr_executable_launch(attempt->executable, args, info->arg_count, results,
				  info->result_count, NULL, &done));
	TRY(finish(ladder, done));

	trial->reference(&attempt->values);
	for (size_t n = 0; n < info->result_count; n++) {
		TRY(pair_move(ladder, &attempt->results[n], false));
		TRY(check_result(&attempt->results[n], attempt->values.results[n],
				 trial->tolerance));
	}
	return NULL;
}

static struct tsr_error *run_trial(struct ladder *ladder, const struct trial *trial)
{
	struct attempt attempt = { 0 };
	struct tsr_error *error = make_attempt(ladder, trial, &attempt);

	for (int n = 0; n < TRIAL_MAX_TENSORS; n++) {
		pair_destroy(&attempt.args[n], error);
		pair_destroy(&attempt.results[n], error);
		free(attempt.values.args[n]);
		free(attempt.values.results[n]);
	}
	tsr_executable_destroy(attempt.executable);
	tsr_program_release(attempt.program);
	return fault_explain(error, "%s", trial->name);
}

static struct tsr_error *engine(struct ladder *ladder)
{
	const char *name = ladder->rung->name;
	char *done = ladder->detail;

	ladder_look_at(ladder, "the %s engine, and the port's own table of engines if it has one%s",
		       name,
		       *ladder->function.node ?
			       "; \"tessera run --compare embedded\" tries a program of yours" :
			       "");
	for (size_t i = 0; i < trial_count; i++) {
		size_t length = strlen(done);

		if (strcmp(trials[i].engine, name) != 0)
			continue;
		TRY(run_trial(ladder, &trials[i]));
		snprintf(done + length, TEXT_SIZE - length, "%s%s", length ? ", " : "",
			 trials[i].name);
	}
	return NULL;
}

const struct rung runtime_rungs[] = {
	{ "tensor", tensor,
	  "the commands RECEIVE and SEND, and the order in which the card writes a channel's data and counts, and a timeline" },
	{ "copy", engine, "" },
	{ "loop", engine, "" },
	{ "reduce", engine, "" },
	{ "scan", engine, "" },
	{ "matmul", engine, "" },
	{ "gather", engine, "" },
	{ "scatter", engine, "" },
	{ "sort", engine, "" },
	{ "fft", engine, "" },
	{ "factor", engine, "" },
	{ 0 },
};
