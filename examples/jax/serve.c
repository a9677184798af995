// SPDX-License-Identifier: MIT
/*
 * Runs the model that cnn.py exports on Fashion-MNIST's test images, with no Python.
 *
 *	cc serve.c $(pkg-config --cflags --libs tessera zlib) -o serve
 *	./serve cnn.tsr cnn.safetensors
 */
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

#include <tessera/tessera.h>

#define BATCH 100
#define IMAGES 10000
#define MAX_ARGS 16

static void check(struct tsr_error *error)
{
	if (error) {
		fprintf(stderr, "serve: %s\n", tsr_error_message(error));
		exit(1);
	}
}

static void read_data(const char *name, long header, void *data, unsigned int size)
{
	const char *folder = getenv("FASHION_MNIST");
	char path[4096];
	gzFile file;

	snprintf(path, sizeof(path), "%s/%s", folder ? folder : "/usr/share/datasets/fashion-mnist",
		 name);
	file = gzopen(path, "rb");
	if (!file || gzseek(file, header, SEEK_SET) < 0 || gzread(file, data, size) != (int)size)
		check(tsr_error_create(TSR_NOT_FOUND, "cannot read %s: install %s", path,
				       "dataset-fashion-mnist, or set FASHION_MNIST"));
	gzclose(file);
}

int main(int argc, char **argv)
{
	static unsigned char images[IMAGES][28][28], labels[IMAGES];
	const int64_t dims[] = { BATCH, 28, 28 };
	struct tsr_buffer *args[MAX_ARGS] = { 0 }, *classes = NULL;
	struct tsr_executable *model;
	struct tsr_program *program;
	struct tsr_weights *weights;
	struct tsr_device *device;
	size_t count, right = 0;

	if (argc != 3) {
		fprintf(stderr, "usage: %s MODEL.tsr MODEL.safetensors\n", argv[0]);
		return 2;
	}
	read_data("t10k-images-idx3-ubyte.gz", 16, images, sizeof(images));
	read_data("t10k-labels-idx1-ubyte.gz", 8, labels, sizeof(labels));

	check(tsr_device_open(NULL, NULL, &device));
	check(tsr_program_open(argv[1], NULL, &program));
	check(tsr_executable_load(device, program, &model));
	count = tsr_program_info(program)->arg_count;
	if (!count || count > MAX_ARGS)
		check(tsr_error_create(TSR_INVALID, "%s is not what cnn.py exports", argv[1]));

	/* The weights find their arguments by name. The last argument is the images. */
	check(tsr_weights_open(device, argv[2], &weights));
	check(tsr_weights_bind(weights, model, args, count));
	check(tsr_buffer_create(device, tsr_program_arg(program, count - 1)->shape,
				&args[count - 1]));

	for (size_t first = 0; first < IMAGES; first += BATCH) {
		unsigned char guesses[BATCH];
		const struct tsr_tensor in = { images[first], TSR_U8, 3, dims, NULL };
		const struct tsr_tensor out = { guesses, TSR_U8, 1, dims, NULL };

		check(tsr_buffer_write(args[count - 1], &in, NULL, NULL));
		check(tsr_executable_launch(model, args, count, &classes, 1, NULL, NULL));
		check(tsr_buffer_read(classes, &out, NULL, NULL));
		for (size_t i = 0; i < BATCH; i++)
			right += guesses[i] == labels[first + i];
	}
	printf("Test accuracy: %.2f%%\n", 100.0 * (double)right / IMAGES);

	tsr_buffer_destroy(classes);
	tsr_buffer_destroy(args[count - 1]);
	tsr_weights_close(weights);
	tsr_executable_destroy(model);
	tsr_program_release(program);
	tsr_device_close(device);
	return 0;
}
