// SPDX-License-Identifier: MIT
/*
 * Puts work for a card on the program's own io_uring, linked to a file read.
 *
 *	linked-read FILE
 *
 * Prints the sum of each record of 1,024 floats. A record takes one system call, which reads it,
 * copies it to the card, launches the sum and copies that back.
 */
#include <errno.h>
#include <fcntl.h>
#include <liburing.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <tessera/tessera.h>

#define LENGTH 1024
#define RING_ENTRIES 16

static const char source[] = "func.func @main(%x: tensor<1024xf32>) -> tensor<f32> {\n"
			     "  %zero = stablehlo.constant dense<0.0> : tensor<f32>\n"
			     "  %sum = stablehlo.reduce(%x init: %zero) applies stablehlo.add\n"
			     "      across dimensions = [0]\n"
			     "      : (tensor<1024xf32>, tensor<f32>) -> tensor<f32>\n"
			     "  return %sum : tensor<f32>\n"
			     "}\n";

/* In registered memory, which the card reads when the copy's turn comes: after the file read. */
struct record {
	float values[LENGTH];
	float sum;
};

static struct io_uring ring;
static struct tsr_queue *queue;
static struct tsr_executable *executable;
static struct tsr_buffer *values, *sum;

static void check(struct tsr_error *error)
{
	if (!error)
		return;
	fprintf(stderr, "linked-read: %s\n", tsr_error_message(error));
	exit(1);
}

static int check_result(int result, const char *what)
{
	if (result < 0)
		check(tsr_error_create(TSR_SYSTEM, "%s: %s", what, strerror(-result)));
	return result;
}

/* On an external queue, these calls only record commands. */
static struct tsr_event *record_work(struct record *record)
{
	static const int64_t dims[] = { LENGTH };
	struct tsr_tensor in = { record->values, TSR_F32, 1, dims, NULL };
	struct tsr_tensor out = { .data = &record->sum, .type = TSR_F32 };
	struct tsr_copy_options copy = { .size = sizeof(copy), .queue = queue };
	struct tsr_launch_options launch = { .size = sizeof(launch), .queue = queue };
	struct tsr_event *event = NULL;

	check(tsr_buffer_write(values, &in, &copy, &event));
	tsr_event_destroy(event);
	check(tsr_executable_launch(executable, &values, 1, &sum, 1, &launch, NULL));
	check(tsr_buffer_read(sum, &out, &copy, &event));
	return event;
}

/* Returns the result of the read. */
static int run_chain(int file, struct record *record, uint64_t offset)
{
	struct io_uring_sqe *sqe = io_uring_get_sqe(&ring);
	unsigned int count = 1 + tsr_queue_pending(queue);
	struct io_uring_cqe *cqe;
	int bytes = 0;

	io_uring_prep_read(sqe, file, record->values, sizeof(record->values), offset);
	io_uring_sqe_set_data(sqe, record);
	while (tsr_queue_pending(queue)) {
		sqe->flags |= IOSQE_IO_LINK;
		sqe = io_uring_get_sqe(&ring);
		check(tsr_queue_take(queue, sqe));
	}
	check_result(io_uring_submit_and_wait(&ring, count), "io_uring_enter");
	while (count--) {
		check_result(io_uring_wait_cqe(&ring, &cqe), "io_uring_enter");
		if (io_uring_cqe_get_data(cqe))
			bytes = cqe->res;
		io_uring_cqe_seen(&ring, cqe);
	}
	return bytes;
}

static void sum_records(const char *path, struct record *record)
{
	int file = open(path, O_RDONLY), bytes;

	check_result(file < 0 ? -errno : 0, path);
	for (uint64_t offset = 0;; offset += bytes) {
		struct tsr_event *done = record_work(record);

		bytes = check_result(run_chain(file, record, offset), path);
		/* A short read breaks the link, so the card never gets the commands. */
		if (bytes < (int)sizeof(record->values)) {
			tsr_event_cancel(done);
			tsr_event_destroy(done);
			break;
		}
		check(tsr_event_wait(done, TSR_NO_WAIT));
		tsr_event_destroy(done);
		printf("%g\n", record->sum);
	}
	close(file);
	if (bytes)
		check(tsr_error_create(TSR_INVALID, "%s ends with %d bytes of a record", path,
				       bytes));
}

int main(int argc, char **argv)
{
	struct tsr_queue_options options = { .size = sizeof(options), .flags = TSR_QUEUE_EXTERNAL };
	struct tsr_program *program = NULL;
	struct tsr_device *device = NULL;
	struct tsr_memory *memory = NULL;

	if (argc != 2) {
		fputs("usage: linked-read FILE\n", stderr);
		return 2;
	}
	check(tsr_device_open(NULL, NULL, &device));
	check(tsr_queue_create(device, &options, &queue));
	check(tsr_program_compile(source, strlen(source), NULL, &program));
	check(tsr_executable_load(device, program, &executable));
	check(tsr_buffer_create(device, tsr_program_arg(program, 0)->shape, &values));
	check(tsr_memory_create(device, sizeof(struct record), &memory));
	check_result(io_uring_queue_init(RING_ENTRIES, &ring, IORING_SETUP_SQE128), "io_uring");

	sum_records(argv[1], tsr_memory_data(memory));

	io_uring_queue_exit(&ring);
	tsr_memory_destroy(memory);
	tsr_buffer_destroy(sum);
	tsr_buffer_destroy(values);
	tsr_executable_destroy(executable);
	tsr_program_release(program);
	tsr_queue_destroy(queue);
	tsr_device_close(device);
	return 0;
}
