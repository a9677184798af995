/* SPDX-License-Identifier: MIT */
/*
 * A group for each test: of embedded devices, or of the four cards of a guest, each opened twice if
 * eight are wanted. It waits for peers for ever, so a failure that does not spread is a hang.
 */
#ifndef TESTS_RUNTIME_GROUP_TEAM_H
#define TESTS_RUNTIME_GROUP_TEAM_H

#include "../fixture.h"

#define TEAM 4
#define MAX_TEAM 8

#define TEAM_TEST(name) cmocka_unit_test_setup_teardown(name, open_team, close_team)
#define TESTS(name, ...)                                                 \
	static const struct CMUnitTest name##_tests[] = { __VA_ARGS__ }; \
	const struct tests name = { name##_tests, sizeof(name##_tests) / sizeof(name##_tests[0]) }

/* The body of a reduction of s32 elements. */
#define BODY(op)                                       \
	"({ ^bb0(%a: tensor<i32>, %b: tensor<i32>):\n" \
	"  %c = stablehlo." op " %a, %b : tensor<i32>\n stablehlo.return %c : tensor<i32>\n})"

struct tests {
	const struct CMUnitTest *items;
	size_t count;
};

/* One thing for each device. They are destroyed after the test. */
struct executables {
	struct tsr_executable *on[MAX_TEAM];
};

struct buffers {
	struct tsr_buffer *on[MAX_TEAM];
};

struct launched {
	struct buffers results;
	struct tsr_event *done[MAX_TEAM];
};

extern const struct tests collectives, launches, copies, failures, embedded_only, cards_only;

extern struct tsr_device *devices[MAX_TEAM];
extern struct tsr_group *group;
extern size_t team_size;

int open_team(void **state);
int close_team(void **state);
void reopen_team(size_t size, int64_t timeout_ns);

/* Makes it the device of the fixture's functions. */
void use(size_t index);

/* Lasts until the test ends. */
__attribute__((format(printf, 1, 2))) const char *text(const char *format, ...);

/* The list of devices, as in "accel0 embedded .", and the name of the one that @name opens. */
const char *listed(void);
const char *name_of(const char *name);

/* "dense<[[0, 1, ...]]> : tensor<1xNxi64>" */
const char *everyone(size_t count);

/* A program of @replicas from s32[@in] to s32[@out], in which "%y = " @op takes %x. */
struct executables load_op(const char *op, size_t replicas, int64_t in, int64_t out);

/* The sum over the whole team. */
struct executables load_sum(int64_t count);
struct executables load_all(const char *source, size_t replicas, size_t partitions,
			    const size_t *assignment);

/* Device d gets the next @count of @values. */
struct buffers deal(const int32_t *values, int64_t count);
int32_t *values_of(struct tsr_buffer *buffer, int64_t count);

/* Of a program with one argument and one result. */
struct launched start(const struct executables *executables, const struct buffers *args,
		      const struct tsr_launch_options *const *options);

/* Checks that the group can still add up. */
void expect_a_sound_group(void);

/* Returns once each device is in an endless loop of collectives. */
struct launched start_endless_loop(void);

/* Of all devices but @culprit, whom each of them must name. */
void expect_peer_failures(const struct launched *launched, size_t culprit);

#endif
