// SPDX-License-Identifier: MIT
/*
 * Train the demo's model on several devices, and check its losses against those of one device.
 *
 *     cc parallel.c $(pkg-config --cflags --libs tessera zlib) -lm -o parallel
 *     TESSERA_EMBEDDED_DEVICES=4 ./parallel 4 [FOLDER OF parallel.mlir AND train.mlir]
 *     TESSERA_EMBEDDED_DEVICES=2 mpirun -n 2 ./parallel 2
 *
 * Each replica of parallel.mlir takes its slices of a batch from an infeed of its own. An all_reduce
 * adds up the gradients, so all replicas keep the same weights.
 */
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <tessera/tessera.h>
#include <zlib.h>

/* model.py has the same sizes. */
enum {
	SIDE = 28,
	BATCH = 128,
	SLICES = 8,
	WEIGHTS = 6,
	STEPS = 100
};

static uint8_t images[STEPS * BATCH][SIDE * SIDE], labels[STEPS * BATCH];
static const char *folder;

static void check(struct tsr_error *error)
{
	if (error) {
		fprintf(stderr, "parallel: %s\n", tsr_error_message(error));
		exit(1);
	}
}

static void read_start_of(const char *name, int header_size, void *data, int size)
{
	const char *set = getenv("FASHION_MNIST");
	char path[PATH_MAX];
	gzFile file;

	snprintf(path, sizeof(path), "%s/%s",
		 set && *set ? set : "/usr/share/datasets/fashion-mnist", name);
	file = gzopen(path, "rb");
	if (!file || gzseek(file, header_size, SEEK_SET) < 0 || gzread(file, data, size) != size)
		check(tsr_error_create(
			TSR_NOT_FOUND,
			"cannot read %s (install dataset-fashion-mnist, or set FASHION_MNIST)",
			path));
	gzclose(file);
}

static void push_examples(struct tsr_feed *feed, size_t first, int64_t count)
{
	const int64_t dims[] = { count, SIDE, SIDE };
	const struct tsr_tensor item[] = { { images[first], TSR_U8, 3, dims, NULL },
					   { &labels[first], TSR_U8, 1, dims, NULL } };

	check(tsr_feed_push(feed, item, 2, TSR_FOREVER));
}

/* The program @name takes a batch as @slices items, which the group's devices share out. */
static void train(struct tsr_group *group, const char *name, size_t slices, float *losses)
{
	const struct tsr_group_info *info = tsr_group_info(group);
	struct tsr_compile_options compile = { .size = sizeof(compile),
					       .replicas = info->device_count };
	struct tsr_buffer *args[SLICES * 3], *weights[SLICES * WEIGHTS] = { NULL };
	size_t share = slices / info->device_count, arg_count;
	int32_t values[] = { 1, STEPS, (int32_t)share }; /* the first is the seed */
	const struct tsr_launch_options *each[SLICES];
	struct tsr_launch_options options[SLICES];
	struct tsr_executable *loops[SLICES];
	struct tsr_event *done[SLICES];
	struct tsr_program *program;
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", folder, name);
	check(tsr_program_open(path, &compile, &program));
	check(tsr_group_load(group, program, NULL, loops));
	arg_count = tsr_program_info(program)->arg_count;
	for (size_t i = 0; i < arg_count && i < 3; i++) {
		struct tsr_tensor scalar = { .data = &values[i], .type = i ? TSR_S32 : TSR_U32 };
		struct tsr_buffer *copies[SLICES] = { NULL };

		check(tsr_group_scatter(group, &scalar, TSR_REPLICATED, copies));
		for (size_t d = 0; d < info->local_count; d++)
			args[d * arg_count + i] = copies[d];
	}
	for (size_t d = 0; d < info->local_count; d++) {
		options[d] = (struct tsr_launch_options){ .size = sizeof(options[d]) };
		check(tsr_feed_create(loops[d], TSR_INFEED, NULL, &options[d].infeed));
		check(tsr_feed_create(loops[d], TSR_OUTFEED, NULL, &options[d].outfeed));
		each[d] = &options[d];
	}
	check(tsr_group_launch(group, loops, args, arg_count, weights, WEIGHTS, each, done));

	for (size_t step = 0; step < STEPS; step++) {
		struct tsr_tensor loss = { .data = &losses[step], .type = TSR_F32 };

		for (size_t i = 0; i < info->local_count * share; i++)
			push_examples(options[i / share].infeed,
				      step * BATCH + (info->first * share + i) * (BATCH / slices),
				      BATCH / (int64_t)slices);
		for (size_t d = 0; d < info->local_count; d++)
			check(tsr_feed_pop(options[d].outfeed, &loss, 1, TSR_FOREVER));
	}

	for (size_t d = 0; d < info->local_count; d++) {
		check(tsr_event_wait(done[d], TSR_FOREVER));
		tsr_event_destroy(done[d]);
		tsr_feed_destroy(options[d].infeed);
		tsr_feed_destroy(options[d].outfeed);
		tsr_executable_destroy(loops[d]);
	}
	for (size_t i = 0; i < info->local_count * arg_count; i++)
		tsr_buffer_destroy(args[i]);
	for (size_t i = 0; i < info->local_count * WEIGHTS; i++)
		tsr_buffer_destroy(weights[i]);
	tsr_program_release(program);
}

int main(int argc, char **argv)
{
	struct tsr_group_options options = { .size = sizeof(options),
					     .flags = TSR_GROUP_ALL_HOSTS };
	size_t count = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
	float together[STEPS], alone[STEPS], worst = 0;
	struct tsr_device *devices[SLICES];
	const struct tsr_group_info *info;
	struct tsr_group *all, *one;

	if (!count || count > SLICES) {
		fprintf(stderr, "usage: parallel DEVICES [FOLDER], with 1, 2, 4 or 8 devices\n");
		return 2;
	}
	folder = argc > 2 ? argv[2] : ".";
	read_start_of("train-images-idx3-ubyte.gz", 16, images, sizeof(images));
	read_start_of("train-labels-idx1-ubyte.gz", 8, labels, sizeof(labels));
	for (size_t d = 0; d < count; d++)
		check(tsr_device_open((char[]){ (char)('0' + d), '\0' }, NULL, &devices[d]));
	check(tsr_group_create(devices, count, &options, &all));
	check(tsr_group_create(devices, 1, NULL, &one));
	info = tsr_group_info(all);
	if (SLICES % info->device_count)
		check(tsr_error_create(TSR_INVALID, "use 1, 2, 4 or 8 devices in all, not %zu",
				       info->device_count));

	train(all, "parallel.mlir", SLICES, together);
	train(one, "train.mlir", 1, alone);
	printf("Host %zu of %zu, from %s on: loss on %zu devices, and on one\n", info->host,
	       info->host_count, tsr_device_info(devices[0])->name, info->device_count);
	for (int step = 0; step < STEPS; step++) {
		float difference = fabsf(together[step] - alone[step]);

		if (isnan(difference) || difference > worst)
			worst = difference;
		if (step % 20 == 19)
			printf("Step %3d  %.6f  %.6f\n", step + 1, together[step], alone[step]);
	}
	printf("Largest difference: %.1e\n", worst);

	tsr_group_destroy(one);
	tsr_group_destroy(all);
	for (size_t d = 0; d < count; d++)
		tsr_device_close(devices[d]);
	return worst <= 1e-4f ? 0 : 1;
}
