// SPDX-License-Identifier: MIT
/* What the runtime's tests share. */
#include "fixture.h"

#include <errno.h>
#include <poll.h>
#include <time.h>

#define MAX_OWNED 8192

const char increment_program[] = "func.func @main(%x: tensor<i32>) -> tensor<i32> {\n"
				 "  %one = stablehlo.constant dense<1> : tensor<i32>\n"
				 "  %y = stablehlo.add %x, %one : tensor<i32>\n"
				 "  return %y : tensor<i32>\n"
				 "}\n";

const char endless_program[] =
	"func.func @main(%x: tensor<i32>) -> tensor<i32> {\n"
	"  %zero = stablehlo.constant dense<0> : tensor<i32>\n"
	"  %y = stablehlo.while(%i = %x) : tensor<i32> cond {\n"
	"    %more = stablehlo.compare NE, %i, %zero : (tensor<i32>, tensor<i32>) -> tensor<i1>\n"
	"    stablehlo.return %more : tensor<i1>\n"
	"  } do {\n"
	"    %next = stablehlo.negate %i : tensor<i32>\n"
	"    stablehlo.return %next : tensor<i32>\n"
	"  }\n"
	"  return %y : tensor<i32>\n"
	"}\n";

const char gate_program[] =
	"func.func @main(%x: tensor<i32>) -> tensor<i32> {\n"
	"  %t = stablehlo.after_all : !stablehlo.token\n"
	"  %in:2 = \"stablehlo.infeed\"(%t) : (!stablehlo.token) -> (tensor<i32>, !stablehlo.token)\n"
	"  %y = stablehlo.add %x, %in#0 : tensor<i32>\n"
	"  return %y : tensor<i32>\n"
	"}\n";

const char echo_program[] =
	"!t = !stablehlo.token\n"
	"func.func @main(%x: tensor<i32>) -> tensor<i32> {\n"
	"  %zero = stablehlo.constant dense<0> : tensor<i32>\n"
	"  %one = stablehlo.constant dense<1> : tensor<i32>\n"
	"  %start = stablehlo.after_all : !t\n"
	"  %end:2 = stablehlo.while(%n = %zero, %t = %start) : tensor<i32>, !t cond {\n"
	"    %more:2 = stablehlo.custom_call @tessera.infeed_ready(%t) : (!t) -> (tensor<i1>, !t)\n"
	"    stablehlo.return %more#0 : tensor<i1>\n"
	"  } do {\n"
	"    %in:2 = \"stablehlo.infeed\"(%t) : (!t) -> (tensor<i32>, !t)\n"
	"    %y = stablehlo.add %x, %in#0 : tensor<i32>\n"
	"    %out = \"stablehlo.outfeed\"(%y, %in#1) : (tensor<i32>, !t) -> !t\n"
	"    %next = stablehlo.add %n, %one : tensor<i32>\n"
	"    stablehlo.return %next, %out : tensor<i32>, !t\n"
	"  }\n"
	"  return %end#0 : tensor<i32>\n"
	"}\n";

enum kind {
	BUFFER,
	EVENT,
	MEMORY,
	EXECUTABLE,
	QUEUE,
	FEED,
	BYTES,
};

struct tsr_device *device;

static struct {
	void *object;
	enum kind kind;
} owned[MAX_OWNED];
static size_t num_owned;

void expect_outcome(struct tsr_error *error, enum tsr_code code, const char *words,
		    const char *file, int line)
{
	bool right = tsr_error_code(error) == code && strstr(tsr_error_message(error), words);

	if (!right)
		print_error("%s:%d: expected code %d with \"%s\", got %d: %s\n", file, line, code,
			    words, tsr_error_code(error), tsr_error_message(error));
	tsr_error_destroy(error);
	if (!right) {
		_fail(file, line);
		abort();
	}
}

static void *own(void *object, enum kind kind)
{
	assert_true(object && num_owned < MAX_OWNED);
	owned[num_owned].object = object;
	owned[num_owned++].kind = kind;
	return object;
}

static void destroy_at(size_t index)
{
	void *object = owned[index].object;

	owned[index].object = NULL;
	switch (owned[index].kind) {
	case BUFFER:
		tsr_buffer_destroy(object);
		break;
	case EVENT:
		tsr_event_destroy(object);
		break;
	case MEMORY:
		tsr_memory_destroy(object);
		break;
	case EXECUTABLE:
		tsr_executable_destroy(object);
		break;
	case QUEUE:
		tsr_queue_destroy(object);
		break;
	case FEED:
		tsr_feed_destroy(object);
		break;
	case BYTES:
		free(object);
		break;
	}
}

void destroy(void *object)
{
	size_t index = 0;

	while (index < num_owned && owned[index].object != object)
		index++;
	assert_true(index < num_owned);
	destroy_at(index);
}

int open_device(void **state)
{
	OK(tsr_device_open(NULL, NULL, &device));
	return 0;
}

/* Host memory goes last, since copies may be using it until the device has gone. */
int destroy_all(void **state)
{
	tsr_device_close(device);
	device = NULL;
	for (size_t i = 0; i < num_owned; i++) {
		if (owned[i].kind != BYTES)
			destroy_at(i);
	}
	while (num_owned)
		destroy_at(--num_owned);
	return 0;
}

void reopen_device(const struct tsr_device_options *options)
{
	destroy_all(NULL);
	OK(tsr_device_open(NULL, options, &device));
}

bool on_card(void)
{
	return strcmp(tsr_device_info(device)->kind, "card") == 0;
}

struct tsr_device_stats stats(void)
{
	struct tsr_device_stats answer = { .size = sizeof(answer) };

	OK(tsr_device_stats(device, &answer));
	return answer;
}

int64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 * MILLISECOND + now.tv_nsec;
}

bool is_readable(int fd, int timeout_ms)
{
	struct pollfd request = { .fd = fd, .events = POLLIN };
	int count;

	do
		count = poll(&request, 1, timeout_ms);
	while (count < 0 && errno == EINTR);
	return count == 1 && request.revents == POLLIN;
}

struct tsr_buffer *own_buffer(struct tsr_buffer *buffer)
{
	return own(buffer, BUFFER);
}

struct tsr_event *own_event(struct tsr_event *event)
{
	return own(event, EVENT);
}

struct tsr_executable *own_executable(struct tsr_executable *executable)
{
	return own(executable, EXECUTABLE);
}

struct tsr_memory *own_memory(struct tsr_memory *memory)
{
	return own(memory, MEMORY);
}

void *allocate(size_t size)
{
	return own(calloc(1, size), BYTES);
}

int32_t *counting(size_t count)
{
	int32_t *values = allocate(count * sizeof(*values));

	for (size_t i = 0; i < count; i++)
		values[i] = (int32_t)i;
	return values;
}

struct tsr_executable *load_with(const char *text, const struct tsr_compile_options *options)
{
	struct tsr_executable *executable;
	struct tsr_program *program;

	OK(tsr_program_compile(text, strlen(text), options, &program));
	OK(tsr_executable_load(device, program, &executable));
	tsr_program_release(program);
	return own(executable, EXECUTABLE);
}

struct tsr_executable *load(const char *text)
{
	return load_with(text, NULL);
}

struct tsr_queue *new_queue(uint32_t flags)
{
	struct tsr_queue *queue;

	OK(tsr_queue_create(device, OPTIONS(queue, .flags = flags), &queue));
	return own(queue, QUEUE);
}

struct tsr_feed *new_feed(struct tsr_executable *executable, enum tsr_direction direction,
			  const struct tsr_feed_options *options)
{
	struct tsr_feed *feed;

	OK(tsr_feed_create(executable, direction, options, &feed));
	return own(feed, FEED);
}

struct tsr_buffer *new_buffer(const char *text)
{
	struct tsr_buffer *buffer;
	struct tsr_shape *shape;

	OK(tsr_shape_parse(text, &shape));
	OK(tsr_buffer_create(device, shape, &buffer));
	tsr_shape_destroy(shape);
	return own_buffer(buffer);
}

struct tsr_buffer *new_scalar(int32_t value)
{
	struct tsr_buffer *buffer;

	OK(tsr_buffer_from_tensor(device, SCALAR(&value), &buffer));
	return own_buffer(buffer);
}

struct tsr_buffer *call(struct tsr_executable *executable, struct tsr_buffer *arg,
			const struct tsr_launch_options *options, struct tsr_event **done)
{
	struct tsr_buffer *result = NULL;

	OK(tsr_executable_launch(executable, &arg, 1, &result, 1, options, done));
	if (done)
		own_event(*done);
	return own_buffer(result);
}

int32_t value_of(struct tsr_buffer *scalar)
{
	int32_t value = -1;

	OK(tsr_buffer_read(scalar, SCALAR(&value), NULL, NULL));
	return value;
}

void push(struct tsr_feed *feed, int32_t value)
{
	OK(tsr_feed_push(feed, SCALAR(&value), 1, TSR_FOREVER));
}

int32_t pop(struct tsr_feed *feed)
{
	int32_t value = -1;

	OK(tsr_feed_pop(feed, SCALAR(&value), 1, TSR_FOREVER));
	return value;
}

struct gate close_gate(struct tsr_queue *queue)
{
	struct tsr_executable *executable = load(gate_program);
	struct gate gate = { .feed = new_feed(executable, TSR_INFEED, NULL) };

	gate.result = call(executable, new_scalar(0),
			   OPTIONS(launch, .queue = queue, .infeed = gate.feed), &gate.done);
	return gate;
}
