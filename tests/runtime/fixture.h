/* SPDX-License-Identifier: MIT */
/* What the runtime's tests share: a fresh device for each, small programs, and cleaning up. */
#ifndef TESTS_RUNTIME_FIXTURE_H
#define TESTS_RUNTIME_FIXTURE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>
#include <tessera/tessera.h>

#define MILLISECOND ((int64_t)1000000)
#define KIB ((int64_t)1 << 10)
#define MIB ((int64_t)1 << 20)
#define PATIENCE_MS 60000 /* for what must happen, however busy the machine */

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_device, destroy_all)
#define OK(call) expect_outcome(call, TSR_OK, "", __FILE__, __LINE__)
#define FAILS(call, code, words) expect_outcome(call, code, words, __FILE__, __LINE__)

#define OPTIONS(kind, ...) \
	(&(struct tsr_##kind##_options){ .size = sizeof(struct tsr_##kind##_options), __VA_ARGS__ })
#define DIMS(...) ((const int64_t[]){ __VA_ARGS__ })
#define SCALAR(pointer) (&(struct tsr_tensor){ .data = (pointer), .type = TSR_S32 })
#define VECTOR(pointer, count) (&(struct tsr_tensor){ (pointer), TSR_S32, 1, DIMS(count), NULL })

/* Transfers with the host, for the text of a program in which !t is the type of a token. */
#define SEND(value, type, token, channel)                                                       \
	"\"stablehlo.send\"(" value ", " token ") {is_host_transfer = true, "                   \
	"channel_handle = #stablehlo.channel_handle<handle = " #channel ", type = 2>} : (" type \
	", !t) -> !t\n"
#define RECV(type, token, channel)                                      \
	"\"stablehlo.recv\"(" token ") {is_host_transfer = true, "      \
	"channel_handle = #stablehlo.channel_handle<handle = " #channel \
	", type = 3>} : (!t) -> (" type ", !t)\n"

/* All take and give s32 scalars. */
extern const char increment_program[]; /* x + 1 */
extern const char endless_program[]; /* never returns, unless x is 0 */
extern const char gate_program[]; /* x + one item of the infeed */
extern const char echo_program[]; /* outfeeds x + each item until the stream ends; counts them */

extern struct tsr_device *device;

int open_device(void **state);
int destroy_all(void **state);

/* Consumes @error. Its message must contain @words. */
void expect_outcome(struct tsr_error *error, enum tsr_code code, const char *words,
		    const char *file, int line);

void reopen_device(const struct tsr_device_options *options);
bool on_card(void);
struct tsr_device_stats stats(void);
int64_t now_ns(void);
bool is_readable(int fd, int timeout_ms);

/* What these return is destroyed after the test, the oldest first. */
struct tsr_buffer *own_buffer(struct tsr_buffer *buffer);
struct tsr_event *own_event(struct tsr_event *event);
struct tsr_executable *own_executable(struct tsr_executable *executable);
struct tsr_memory *own_memory(struct tsr_memory *memory);
void *allocate(size_t size); /* zeroed */
int32_t *counting(size_t count); /* 0, 1, 2, ... */
struct tsr_executable *load(const char *text);
struct tsr_executable *load_with(const char *text, const struct tsr_compile_options *options);
struct tsr_queue *new_queue(uint32_t flags);
struct tsr_feed *new_feed(struct tsr_executable *executable, enum tsr_direction direction,
			  const struct tsr_feed_options *options);
struct tsr_buffer *new_buffer(const char *text);
struct tsr_buffer *new_scalar(int32_t value);

/* Launches a program of one argument and one result. @done may be NULL. */
struct tsr_buffer *call(struct tsr_executable *executable, struct tsr_buffer *arg,
			const struct tsr_launch_options *options, struct tsr_event **done);

/* Destroys now one of the objects above. */
void destroy(void *object);

int32_t value_of(struct tsr_buffer *scalar);
void push(struct tsr_feed *feed, int32_t value);
int32_t pop(struct tsr_feed *feed);

/* A launch that waits until an item is pushed to @feed, and gives that as its result. */
struct gate {
	struct tsr_feed *feed;
	struct tsr_buffer *result;
	struct tsr_event *done;
};

struct gate close_gate(struct tsr_queue *queue);

#endif
