// SPDX-License-Identifier: MIT
/*
 * Train a classifier on Fashion-MNIST with a single launch, then score it.
 *
 *     cc demo.c $(pkg-config --cflags --libs tessera zlib) -o demo
 *     ./demo [FOLDER OF train.mlir AND score.mlir]
 *
 * The loop of train.mlir runs on the device. A feeder thread keeps its infeed full of batches, and
 * the main thread shows the losses from its outfeed. The weights never leave the device.
 */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <tessera/tessera.h>
#include <zlib.h>

#define DATA_FOLDER "/usr/share/datasets/fashion-mnist"

/* model.py has the same sizes. */
enum {
	SIDE = 28,
	BATCH = 128,
	TRAIN_IMAGES = 60000,
	TEST_IMAGES = 10000,
	WEIGHTS = 6
};
enum {
	EPOCHS = 4,
	EPOCH_STEPS = TRAIN_IMAGES / BATCH,
	STEPS = EPOCHS * EPOCH_STEPS
};

struct examples {
	uint8_t images[TRAIN_IMAGES][SIDE * SIDE];
	uint8_t labels[TRAIN_IMAGES];
	int order[TRAIN_IMAGES]; /* of this epoch */
};

static void check(struct tsr_error *error)
{
	if (error) {
		fprintf(stderr, "demo: %s\n", tsr_error_message(error));
		exit(1);
	}
}

static double seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

/* An IDX file of bytes is 0, 0, 8 and its rank, then four bytes for each dimension, then data. */
static struct tsr_error *read_idx(const char *set, const char *kind, int rank, void *data, int size)
{
	const char *folder = getenv("FASHION_MNIST");
	uint8_t header[16], magic[] = { 0, 0, 8, rank };
	char path[PATH_MAX];
	gzFile file;
	bool good;

	snprintf(path, sizeof(path), "%s/%s-%s-idx%d-ubyte.gz",
		 folder && *folder ? folder : DATA_FOLDER, set, kind, rank);
	file = gzopen(path, "rb");
	if (!file)
		return tsr_error_create(
			TSR_NOT_FOUND,
			"cannot open %s: %s (install dataset-fashion-mnist, or set FASHION_MNIST)",
			path, strerror(errno));
	good = gzread(file, header, 4 + 4 * rank) == 4 + 4 * rank && !memcmp(header, magic, 4) &&
	       gzread(file, data, size) == size && gzread(file, header, 1) == 0;
	if (gzclose(file) != Z_OK || !good)
		return tsr_error_create(TSR_INVALID, "%s is damaged (install it again)", path);
	return NULL;
}

static void read_examples(const char *set, int count, struct examples *examples)
{
	check(read_idx(set, "images", 3, examples->images, count * SIDE * SIDE));
	check(read_idx(set, "labels", 1, examples->labels, count));
}

static struct tsr_executable *load(struct tsr_device *device, const char *folder, const char *name)
{
	struct tsr_executable *executable;
	struct tsr_program *program;
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", folder, name);
	check(tsr_program_open(path, NULL, &program));
	check(tsr_executable_load(device, program, &executable));
	tsr_program_release(program);
	return executable;
}

static struct tsr_buffer *upload(struct tsr_device *device, struct tsr_tensor tensor)
{
	struct tsr_buffer *buffer;

	check(tsr_buffer_from_tensor(device, &tensor, &buffer));
	return buffer;
}

static struct tsr_tensor scalar(enum tsr_type type, void *value)
{
	return (struct tsr_tensor){ .data = value, .type = type };
}

static void shuffle(int *order, unsigned int seed)
{
	for (int i = 0; i < TRAIN_IMAGES; i++) {
		int j = rand_r(&seed) % (i + 1);

		order[i] = order[j];
		order[j] = i;
	}
}

/* Runs on the feeder thread. @item is a batch of images and their labels. */
static struct tsr_error *make_batch(void *context, uint64_t step, const struct tsr_tensor *item,
				    size_t count)
{
	uint8_t(*images)[SIDE * SIDE] = item[0].data, *labels = item[1].data;
	struct examples *examples = context;
	const int *chosen = &examples->order[step % EPOCH_STEPS * BATCH];

	if (step >= STEPS)
		return tsr_error_create(TSR_END_OF_STREAM, "there are no more batches");
	if (step % EPOCH_STEPS == 0)
		shuffle(examples->order, step);
	for (int i = 0; i < BATCH; i++) {
		memcpy(images[i], examples->images[chosen[i]], sizeof(images[i]));
		labels[i] = examples->labels[chosen[i]];
	}
	return NULL;
}

/* A line for each epoch. On a terminal it is a bar that fills. */
static void show_progress(int epoch, int steps, float mean_loss)
{
	enum {
		WIDTH = 36
	};

	if (steps % (EPOCH_STEPS / WIDTH) == 0 && isatty(STDOUT_FILENO)) {
		printf("\rEpoch %d of %d  [", epoch, EPOCHS);
		for (int i = 0; i < WIDTH; i++)
			putchar(i < steps * WIDTH / EPOCH_STEPS ? '#' : '.');
		printf("]  loss %.3f%s", mean_loss, steps == EPOCH_STEPS ? "\n" : "");
	} else if (steps == EPOCH_STEPS) {
		printf("Epoch %d of %d  loss %.3f\n", epoch, EPOCHS, mean_loss);
	}
	fflush(stdout);
}

static void train(struct tsr_device *device, struct tsr_executable *loop, struct examples *examples,
		  struct tsr_buffer **weights)
{
	struct tsr_launch_options options = { .size = sizeof(options) };
	struct tsr_buffer *seed = upload(device, scalar(TSR_U32, &(uint32_t){ 1 }));
	struct tsr_buffer *steps = upload(device, scalar(TSR_S32, &(int32_t){ STEPS }));
	struct tsr_coordinator *feeder;
	struct tsr_event *done;

	check(tsr_feed_create(loop, TSR_INFEED, NULL, &options.infeed));
	check(tsr_feed_create(loop, TSR_OUTFEED, NULL, &options.outfeed));
	check(tsr_coordinator_create(&feeder));
	check(tsr_coordinator_feed(feeder, options.infeed, 1, make_batch, examples));
	check(tsr_executable_launch(loop, (struct tsr_buffer *[]){ seed, steps }, 2, weights,
				    WEIGHTS, &options, &done));

	for (int epoch = 1; epoch <= EPOCHS; epoch++) {
		float loss, total = 0;
		struct tsr_tensor item = scalar(TSR_F32, &loss);

		for (int step = 1; step <= EPOCH_STEPS; step++) {
			check(tsr_feed_pop(options.outfeed, &item, 1, TSR_FOREVER));
			total += loss;
			show_progress(epoch, step, total / step);
		}
	}
	check(tsr_event_wait(done, TSR_FOREVER));
	check(tsr_coordinator_join(feeder, TSR_FOREVER));

	tsr_event_destroy(done);
	tsr_coordinator_destroy(feeder);
	tsr_feed_destroy(options.infeed);
	tsr_feed_destroy(options.outfeed);
	tsr_buffer_destroy(steps);
	tsr_buffer_destroy(seed);
}

/* Returns how many test images the model gets right. */
static int score(struct tsr_device *device, struct tsr_executable *scorer,
		 struct examples *examples, struct tsr_buffer *const *weights)
{
	const int64_t dims[] = { TEST_IMAGES, SIDE, SIDE };
	struct tsr_buffer *args[WEIGHTS + 2], *result = NULL;
	int32_t correct;
	struct tsr_tensor to = scalar(TSR_S32, &correct);

	memcpy(args, weights, WEIGHTS * sizeof(*args));
	args[WEIGHTS] =
		upload(device, (struct tsr_tensor){ examples->images, TSR_U8, 3, dims, NULL });
	args[WEIGHTS + 1] =
		upload(device, (struct tsr_tensor){ examples->labels, TSR_U8, 1, dims, NULL });
	check(tsr_executable_launch(scorer, args, WEIGHTS + 2, &result, 1, NULL, NULL));
	check(tsr_buffer_read(result, &to, NULL, NULL));

	tsr_buffer_destroy(result);
	tsr_buffer_destroy(args[WEIGHTS + 1]);
	tsr_buffer_destroy(args[WEIGHTS]);
	return correct;
}

int main(int argc, char **argv)
{
	static struct examples training, test;
	const char *folder = argc > 1 ? argv[1] : ".";
	struct tsr_buffer *weights[WEIGHTS] = { NULL };
	struct tsr_executable *loop, *scorer;
	struct tsr_device *device;
	double start;

	check(tsr_device_open(NULL, NULL, &device));
	loop = load(device, folder, "train.mlir");
	scorer = load(device, folder, "score.mlir");
	read_examples("train", TRAIN_IMAGES, &training);
	read_examples("t10k", TEST_IMAGES, &test);

	printf("Training on Fashion-MNIST, on device %s: %d steps in one launch\n",
	       tsr_device_info(device)->name, STEPS);
	start = seconds();
	train(device, loop, &training, weights);
	printf("Training time: %.1f s\n", seconds() - start);
	printf("Test accuracy: %.2f%%\n",
	       100.0 * score(device, scorer, &test, weights) / TEST_IMAGES);

	for (int i = 0; i < WEIGHTS; i++)
		tsr_buffer_destroy(weights[i]);
	tsr_executable_destroy(scorer);
	tsr_executable_destroy(loop);
	tsr_device_close(device);
	return 0;
}
