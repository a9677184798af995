// SPDX-License-Identifier: MIT
/* Collectives on embedded devices, against the specification's definitions written as plain loops. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tessera/group.h>

#include "rig.h"

#define DEVICES 11
#define NONE (-1)

/* Elements: one for each schedule, the last with several blocks and a rest that needs padding. */
static const int counts[] = { 1, 37, 9001, 2 * DEVICES * 32768 + 20011 };

static struct tsr_device *devices[DEVICES];
static struct tsr_group *group;

#define ADD                                \
	"({ ^b(%a: T<ui32>, %b: T<ui32>):" \
	"   %c = $add %a, %b : T<ui32> $return %c : T<ui32> })"

/* Composes two maps x * high + low of 16-bit numbers, which associates and does not commute. */
#define COMPOSE                                                                \
	"({ ^b(%a: T<ui32>, %b: T<ui32>): %n = $constant dense<16> : T<ui32>"  \
	"   %m = $constant dense<65535> : T<ui32>"                             \
	"   %f = $shift_right_logical %b, %n : T<ui32>"                        \
	"   %l = $and %a, %m : T<ui32> %h = $subtract %a, %l : T<ui32>"        \
	"   %hf = $multiply %h, %f : T<ui32> %lf = $multiply %l, %f : T<ui32>" \
	"   %s = $add %lf, %b : T<ui32> %t = $and %s, %m : T<ui32>"            \
	"   %c = $or %hf, %t : T<ui32> $return %c : T<ui32> })"

#define ALL "replica_groups = dense<> : T<0x0xi64>"
#define CHANNEL "channel_handle = #$channel_handle<handle = 1, type = 1>"

static uint32_t compose(uint32_t a, uint32_t b)
{
	return (a & 0xffff0000) * (b >> 16) | (((a & 0xffff) * (b >> 16) + b) & 0xffff);
}

/* Element @i of participant @p's argument. Its high half is odd, so that no product loses it. */
static uint32_t given(int p, int64_t i)
{
	return (uint32_t)((i * 31 + p + 1) * UINT64_C(0x9e3779b97f4a7c15) >> 32) | 0x10000;
}

static uint32_t reduced(int size, int64_t i, bool commutes)
{
	uint32_t total = given(0, i);

	for (int p = 1; p < size; p++)
		total = commutes ? total + given(p, i) : compose(total, given(p, i));
	return total;
}

/* What the last run gave, by participant. */
static uint32_t *got[DEVICES];
static int64_t got_count;
static uint64_t flags;

static struct tsr_tensor tensor_of(const struct tsr_shape *shape, void *data)
{
	return (struct tsr_tensor){ data, shape->type, shape->rank, shape->dims, NULL };
}

static struct tsr_buffer *make_argument(int p, const struct tsr_shape *shape)
{
	uint32_t *data = calloc(tsr_shape_elements(shape) + 1, sizeof(*data));
	struct tsr_tensor tensor = tensor_of(shape, data);
	struct tsr_buffer *buffer;

	for (uint64_t i = 0; i < tsr_shape_elements(shape); i++)
		data[i] = given(p, (int64_t)i);
	assert_ok(tsr_buffer_from_tensor(devices[p], &tensor, &buffer));
	free(data);
	return buffer;
}

/* Runs a program of one argument and one result of 32 bits, and releases it. Gives the first error. */
static struct tsr_error *try_program(struct tsr_program *program)
{
	struct tsr_buffer *args[DEVICES] = { NULL }, *results[DEVICES] = { NULL };
	int size = (int)(program->info.replicas * program->info.partitions);
	struct tsr_executable *executables[DEVICES];
	struct tsr_error *first = NULL;

	got_count = (int64_t)tsr_shape_elements(program->results->shape);
	assert_ok(tsr_group_load(group, program, NULL, executables));
	for (int p = 0; p < DEVICES; p++)
		args[p] = executables[p] ? make_argument(p, program->args->shape) : NULL;
	assert_ok(tsr_group_launch(group, executables, args, 1, results, 1, NULL, NULL));
	for (int p = 0; p < size; p++) {
		struct tsr_tensor tensor;
		struct tsr_error *error;

		free(got[p]);
		got[p] = calloc(got_count + 1, sizeof(**got));
		tensor = tensor_of(program->results->shape, got[p]);
		error = tsr_buffer_read(results[p], &tensor, NULL, NULL);
		if (!first)
			first = error;
		else
			tsr_error_destroy(error);
	}
	for (int p = 0; p < DEVICES; p++) {
		tsr_buffer_destroy(args[p]);
		tsr_buffer_destroy(results[p]);
		tsr_executable_destroy(executables[p]);
	}
	tsr_program_release(program);
	return first;
}

/* The body makes %r of %x, and "X" and "R" in it stand for their types. */
static const char *text_of(const char *from, const char *to, const char *body)
{
	static char text[8192];
	char *end = text + sprintf(text, "func.func @main(%%x: T<%s>) -> T<%s> { ", from, to);

	for (; *body; body++)
		if (strchr("XR", *body) && strchr(" (", body[-1]))
			end += sprintf(end, "T<%s>", *body == 'X' ? from : to);
		else
			*end++ = *body;
	sprintf(end, " return %%r : T<%s> }", to);
	return text;
}

static struct tsr_program *build(int replicas, int partitions, const char *text)
{
	return compile_with(text, (struct tsr_compile_options){ .flags = flags,
								.replicas = replicas,
								.partitions = partitions });
}

static void run(int replicas, int partitions, const char *from, const char *to, const char *body)
{
	assert_ok(try_program(build(replicas, partitions, text_of(from, to, body))));
}

#define FORMAT(...) format((char[2048]){ 0 }, __VA_ARGS__)

static TSR_PRINTF(2, 3) const char *format(char *text, const char *pattern, ...)
{
	va_list args;

	va_start(args, pattern);
	vsnprintf(text, 2048, pattern, args);
	va_end(args);
	return text;
}

static const char *vector(int64_t count)
{
	static char texts[2][32];
	static int turn;

	turn = !turn;
	sprintf(texts[turn], "%lldxui32", (long long)count);
	return texts[turn];
}

/* Element i of participant p's result is @wanted, for each of the first @size. */
#define EXPECT(size, wanted)                                                                    \
	for (int p = 0; p < (size); p++)                                                        \
		for (int64_t i = 0; i < got_count; i++)                                         \
			if (got[p][i] != (uint32_t)(wanted))                                    \
	fail_msg("participant %d of %d has %u at %lld of %lld, and not %u", p, size, got[p][i], \
		 (long long)i, (long long)got_count, (uint32_t)(wanted))

/* With steps that are written out and with loops, and with more parts than one loop reduces. */
static const int sizes[] = { 1, 2, 3, 5, DEVICES };

#define FOR_EACH_CASE(size, count)                                                     \
	for (int k = 0, size, count;                                                   \
	     k < (int)(COUNT(sizes) * COUNT(counts)) &&                                \
	     ((size) = sizes[k / COUNT(counts)], (count) = counts[k % COUNT(counts)]); \
	     k++)

static void all_reduce_takes_members_in_order_if_that_matters(void **state)
{
	FOR_EACH_CASE(size, count)
	{
		for (int commutes = 0; commutes < 2; commutes++) {
			run(size, 1, vector(count), vector(count),
			    FORMAT("%%r = \"$all_reduce\"(%%x) %s {" ALL "} : (X) -> R",
				   commutes ? ADD : COMPOSE));
			EXPECT(size, reduced(size, i, commutes));
		}
	}
}

static void all_reduce_updates_a_dead_operand_and_spares_a_live_one(void **state)
{
	FOR_EACH_CASE(size, count)
	{
		run(size, 1, vector(count), vector(count),
		    FORMAT("%%n = $not %%x : X %%s = \"$all_reduce\"(%%n) %s {" ALL "} : (X) -> X"
			   "%%t = \"$all_reduce\"(%%s) %s {" ALL "} : (X) -> X"
			   "%%r = $subtract %%t, %%s : R",
			   ADD, ADD));
		EXPECT(size, (-size - reduced(size, i, true)) * (size - 1));
	}
}

static void reduce_scatter_leaves_each_its_part(void **state)
{
	FOR_EACH_CASE(size, total)
	{
		int count = total / size + 1;

		for (int commutes = 0; commutes < 2; commutes++) {
			run(size, 1, FORMAT("2x%dxui32", count * size), FORMAT("2x%dxui32", count),
			    FORMAT("%%r = \"$reduce_scatter\"(%%x) %s {scatter_dimension = 1, " ALL
				   "} : (X) -> R",
				   commutes ? ADD : COMPOSE));
			EXPECT(size,
			       reduced(size, (i / count * size + p) * count + i % count, commutes));
		}
	}
}

static void all_gather_joins_along_any_dimension(void **state)
{
	FOR_EACH_CASE(size, total)
	{
		int count = total / size + 1;

		run(size, 1, vector(count), vector((int64_t)count * size),
		    "%r = \"$all_gather\"(%x) {all_gather_dim = 0, " ALL "} : (X) -> R");
		EXPECT(size, given(i / count, i % count));
	}
	run(5, 1, "2x3x2xui32", "2x15x2xui32",
	    "%r = \"$all_gather\"(%x) {all_gather_dim = 1, " ALL "} : (X) -> R");
	EXPECT(5, given(i % 30 / 6, i / 30 * 6 + i % 6));
}

static void all_to_all_splits_one_dimension_and_joins_another(void **state)
{
#define ALL_TO_ALL                                                                                        \
	"%%r = \"$all_to_all\"(%%x) {split_dimension = %d, concat_dimension = %d, split_count = %d, " ALL \
	"} : (X) -> R"
	FOR_EACH_CASE(size, total)
	{
		int count = total / size + 1;

		run(size, 1, FORMAT("2x%dxui32", count * size),
		    FORMAT("%dx%dxui32", 2 * size, count), FORMAT(ALL_TO_ALL, 1, 0, size));
		EXPECT(size, given(i / count / 2, (i / count % 2 * size + p) * count + i % count));
	}
	run(3, 1, "6x2xui32", "2x6xui32", FORMAT(ALL_TO_ALL, 0, 1, 3));
	EXPECT(3, given(i % 6 / 2, (2 * p + i / 6) * 2 + i % 2));
	run(3, 1, "2x6xui32", "2x6xui32", FORMAT(ALL_TO_ALL, 1, 1, 3));
	EXPECT(3, given(i % 6 / 2, i / 6 * 6 + 2 * p + i % 2));
}

static void a_broadcast_comes_from_the_first_member_and_others_get_zeros(void **state)
{
	static const int roots[] = { 4, 5, 4, NONE, 4, 5, 6 };

	FOR_EACH_CASE(size, count)
	{
		run(size, 1, vector(count), vector(count),
		    "%r = \"$collective_broadcast\"(%x) {" ALL "} : (X) -> R");
		EXPECT(size, given(0, i));
	}
	run(7, 1, "3xui32", "3xui32",
	    "%r = \"$collective_broadcast\"(%x) {replica_groups ="
	    "dense<[[4, 2, 0], [5, 1, -1], [6, -1, -1]]> : T<3x3xi64>} : (X) -> R");
	EXPECT(7, roots[p] == NONE ? 0 : given(roots[p], i));
}

static void a_permute_gives_zeros_to_whoever_is_no_target(void **state)
{
	static const int sources[] = { 1, 3, 2, NONE, 0 };

	for (size_t k = 0; k < COUNT(counts); k++) {
		run(5, 1, vector(counts[k]), vector(counts[k]),
		    "%r = \"$collective_permute\"(%x) {source_target_pairs ="
		    "dense<[[1, 0], [3, 1], [2, 2], [0, 4]]> : T<4x2xi64>} : (X) -> R");
		EXPECT(5, sources[p] == NONE ? 0 : given(sources[p], i));
	}
}

static void groups_may_differ_in_size(void **state)
{
	static const int groups[] = { 0, 1, 0, 2, 1, 0 };

	for (size_t k = 0; k < COUNT(counts); k++) {
		run(6, 1, vector(counts[k]), vector(counts[k]),
		    FORMAT("%%r = \"$all_reduce\"(%%x) %s {replica_groups ="
			   "dense<[[5, 0, 2], [4, 1, -1], [3, -1, -1]]> : T<3x3xi64>} : (X) -> R",
			   COMPOSE));
		EXPECT(6, groups[p] == 0 ? compose(compose(given(5, i), given(0, i)), given(2, i)) :
			  groups[p] == 1 ? compose(given(4, i), given(1, i)) :
					   given(3, i));
	}
}

static void ids_name_replicas_partitions_or_devices(void **state)
{
#define GATHER(more, ids) \
	"%r = \"$all_gather\"(%x) {all_gather_dim = 0, " more "replica_groups = " ids "} : (X) -> R"
	static const int joined[] = { 3, 0, 4, 1, 5, 2 }, global[] = { 5, 0, 3, 1, 2, 4 };

	run(2, 3, "1xui32", "2xui32", GATHER("", "dense<[[1, 0]]> : T<1x2xi64>"));
	EXPECT(6, given((1 - i) * 3 + p % 3, 0));
	run(2, 3, "1xui32", "6xui32", GATHER(CHANNEL ",", "dense<[[1, 0]]> : T<1x2xi64>"));
	EXPECT(6, given(joined[i], 0));
	run(2, 3, "1xui32", "3xui32",
	    GATHER(CHANNEL ", use_global_device_ids,",
		   "dense<[[5, 0, 3], [1, 2, 4]]> : T<2x3xi64>"));
	EXPECT(6, given(global[(p == 1 || p == 2 || p == 4) * 3 + i], 0));
	run(2, 3, "1xui32", "1xui32",
	    "%r = \"$collective_permute\"(%x) {" CHANNEL
	    ", source_target_pairs = dense<[[0, 1], [1, 2], [2, 0]]> : T<3x2xi64>} : (X) -> R");
	EXPECT(6, given(p / 3 * 3 + (p + 2) % 3, 0));
	run(2, 3, "ui32", "ui32",
	    "%a = $replica_id : X %b = $partition_id : X %k = $constant dense<10> : X"
	    "%c = $multiply %a, %k : X %r = $add %b, %c : X");
	EXPECT(6, p / 3 * 10 + p % 3);
}

static void every_element_type_is_sent_and_reduced(void **state)
{
	static const char *const types[] = { "i4",   "ui4",	     "i8",	    "ui16",
					     "i64",  "f16",	     "f8E4M3FN",    "f8E5M2",
					     "bf16", "f32",	     "f64",	    "i1",
					     "ui64", "complex<f32>", "complex<f64>" };

	for (size_t k = 0; k < 2 * COUNT(types); k++) {
		const char *type = types[k / 2];
		int count = k % 2 ? 30001 : 3;

		run(3, 1, vector(count), vector(count),
		    FORMAT("%%m = $constant dense<1> : X %%y = $and %%x, %%m : X"
			   "%%t = $convert %%y : (X) -> T<%1$dx%2$s>"
			   "%%u = \"$all_reduce\"(%%t) ({ ^b(%%a: T<%2$s>, %%b: T<%2$s>):"
			   "  %%c = $add %%a, %%b : T<%2$s> $return %%c : T<%2$s> })"
			   "  {" ALL "} : (T<%1$dx%2$s>) -> T<%1$dx%2$s>"
			   "%%v = $multiply %%u, %%t : T<%1$dx%2$s>"
			   "%%w = \"$collective_broadcast\"(%%v) {" ALL
			   "} : (T<%1$dx%2$s>) -> T<%1$dx%2$s>"
			   "%%r = $convert %%w : (T<%1$dx%2$s>) -> R",
			   count, type));
		EXPECT(3, given(0, i) % 2 *
				  (strcmp(type, "i1") ? 1 + given(1, i) % 2 + given(2, i) % 2 : 1));
	}
}

static void both_parts_of_a_complex_number_reach_the_reducer(void **state)
{
	run(4, 1, "9001xui32", "9001xui32",
	    "%k = $constant dense<(0.0, 1.0)> : T<9001xcomplex<f32>>"
	    "%u = \"$all_reduce\"(%k) ({ ^b(%a: T<complex<f32>>, %b: T<complex<f32>>):"
	    "  %c = $multiply %a, %b : T<complex<f32>> $return %c : T<complex<f32>> })"
	    "  {" ALL "} : (T<9001xcomplex<f32>>) -> T<9001xcomplex<f32>>"
	    "%r = $convert %u : (T<9001xcomplex<f32>>) -> R");
	EXPECT(4, 1);
}

static void operands_are_promoted_and_may_be_many_or_empty(void **state)
{
	run(3, 1, "5xui32", "5xui32",
	    "%n = $convert %x : (X) -> T<5xui8> %e = $slice %x [0:0] : (X) -> T<0xui32>"
	    "%s:3 = \"$all_reduce\"(%n, %e, %x) " ADD " {" ALL "}"
	    "  : (T<5xui8>, T<0xui32>, X) -> (X, T<0xui32>, X)"
	    "%g:2 = \"$all_gather\"(%s#1, %e) {all_gather_dim = 0, " ALL "}"
	    "  : (T<0xui32>, T<0xui32>) -> (T<0xui32>, T<0xui32>)"
	    "%r = $xor %s#0, %s#2 : R");
	EXPECT(3,
	       (given(0, i) % 256 + given(1, i) % 256 + given(2, i) % 256) ^ reduced(3, i, true));
}

static void floats_get_the_same_bits_everywhere(void **state)
{
	FOR_EACH_CASE(size, count)
	{
		run(size, 1, vector(count), FORMAT("%dxf32", count),
		    "%f = $convert %x : (X) -> R %r = \"$cross-replica-sum\"(%f) {" ALL
		    "} : (R) -> R");
		EXPECT(size, got[0][i]);
	}
}

static void a_collective_runs_in_each_trip_of_a_loop(void **state)
{
	FOR_EACH_CASE(size, count)
	{
		run(size, 1, vector(count), vector(count),
		    "%z = $constant dense<0> : T<i32> %one = $constant dense<1> : T<i32>"
		    "%w:2 = $while(%i = %z, %v = %x) : T<i32>, X cond {"
		    "  %three = $constant dense<3> : T<i32>"
		    "  %more = $compare LT, %i, %three : (T<i32>, T<i32>) -> T<i1> $return %more : T<i1>"
		    "} do { %j = $add %i, %one : T<i32>"
		    "  %s = \"$all_reduce\"(%v) " ADD " {" ALL "} : (X) -> X"
		    "  %t = \"$all_reduce\"(%x) " ADD " {" ALL "} : (X) -> X"
		    "  %u = $add %s, %t : X $return %j, %u : T<i32>, X }"
		    "%r = $add %w#1, %x : R");
		EXPECT(size, reduced(size, i, true) * (2 * size * size + size + 1) + given(p, i));
	}
}

/* Replica 0 takes the first branch, and does not use what it reduces there. */
#define BRANCHES                                                                          \
	"%%id = $replica_id : T<ui32> %%k = $convert %%id : (T<ui32>) -> T<i32>"          \
	"%%r = \"$case\"(%%k) ({ %%y = $reshape %%x : (X) -> T<%s>"                       \
	"  %%s = \"$all_reduce\"(%%y) %s {" ALL "} : (T<%s>) -> T<%s> $return %%x : X }," \
	"{ %%s = \"$all_reduce\"(%%x) %s {" ALL "} : (X) -> X $return %%s : X }) : (T<i32>) -> R"

static struct tsr_error *try_branches(const char *type, const char *reducer)
{
	return try_program(build(
		3, 1,
		text_of("2x3xui32", "2x3xui32", FORMAT(BRANCHES, type, reducer, type, type, ADD))));
}

static void collectives_in_different_branches_meet_if_they_agree(void **state)
{
	struct tsr_error *errors[] = { try_branches("3x2xui32", ADD),
				       try_branches("2x3xui32", COMPOSE) };

	for (size_t k = 0; k < COUNT(errors); k++) {
		assert_non_null(errors[k]);
		tsr_error_destroy(errors[k]);
	}
	assert_ok(try_branches("2x3xui32", ADD));
	EXPECT(3, p ? reduced(3, i, true) : given(0, i));
}

static uint64_t bytes_sent(void)
{
	struct tsr_device_stats stats = { .size = sizeof(stats) };

	assert_ok(tsr_device_stats(devices[0], &stats));
	return stats.peer_bytes_sent;
}

static void traffic_stays_below_twice_the_tensor(void **state)
{
	const uint64_t bytes = 1 << 20;

	for (int size = 2; size <= 8; size++) {
		uint64_t before = bytes_sent();

		run(size, 1, vector(bytes / 4), vector(bytes / 4),
		    "%r = \"$all_reduce\"(%x) " ADD " {" ALL "} : (X) -> R");
		assert_in_range(bytes_sent() - before, bytes, 2 * bytes);
	}
}

#define LARGE_SUM                                 \
	text_of("99999744xui32", "99999744xui32", \
		"%r = \"$all_reduce\"(%x) " ADD " {" ALL "} : (X) -> R")

static void a_large_sum_needs_little_code_and_memory_and_one_neighbour(void **state)
{
	for (size_t size = 2; size <= 256; size *= 2) {
		struct tsr_program *program = build((int)size, 1, LARGE_SUM);

		assert_in_range(program->info.instruction_count, 1, 100);
		assert_in_range(program->info.scratch_size, 0, (size + 2) * (256 << 10));
		for (size_t to = 0; to < size; to++)
			assert_int_equal(tsr_program_sends(program, 0, to), to == 1);
		tsr_program_release(program);
	}
}

static void a_file_keeps_its_counts_and_its_peers(void **state)
{
	struct tsr_program *program = build(2, 3, LARGE_SUM), *again;
	size_t size;
	void *file;

	assert_ok(tsr_program_serialize(program, &file, &size));
	assert_ok(tsr_program_compile(file, size, NULL, &again));
	assert_int_equal(again->info.replicas, 2);
	assert_int_equal(again->info.partitions, 3);
	assert_int_equal(again->peer_count, 6);
	assert_memory_equal(again->sends, program->sends, 5);
	tsr_program_release(again);
	assert_fails(
		tsr_program_compile(file, size,
				    &(struct tsr_compile_options){
					    sizeof(struct tsr_compile_options), .replicas = 4 },
				    &again),
		TSR_INVALID, "compiled with replicas = 2 and partitions = 3");
	tsr_program_release(program);
	free(file);

	program = build(1, 1, LARGE_SUM);
	assert_int_equal(program->peer_count, 0);
	tsr_program_release(program);
}

static void impossible_groups_are_refused(void **state)
{
#define OVER(ids) \
	"%r = \"$all_gather\"(%x) {all_gather_dim = 0, replica_groups = " ids "} : (X) -> R"
	static const char *const cases[][2] = {
		{ OVER("dense<[[0, 1], [2, 4]]> : T<2x2xi64>"),
		  "names replica 4, but the program" },
		{ OVER("dense<[[0, 1], [2, -2]]> : T<2x2xi64>"), "names replica -2" },
		{ OVER("dense<[[0, 1], [1, 2]]> : T<2x2xi64>"), "names replica 1 twice" },
		{ OVER("dense<[[0, 1]]> : T<1x2xi64>"), "replica 2 of 4 is in none" },
		{ OVER("dense<[0, 1, 2, 3]> : T<4xi64>"), "should be a matrix of integers" },
		{ OVER("dense<[[0, 1, 2, 3]]> : T<1x4xi64>"), "a group of 4 members cannot make" },
		{ OVER("dense<0> : T<1x1xi64>, use_global_device_ids"), "needs a channel_handle" },
		{ "%r = \"$all_gather\"(%x) {all_gather_dim = 0} : (X) -> R",
		  "replica_groups is missing" },
		{ "%r = \"$all_gather\"(%x) {all_gather_dim = 1, " ALL "} : (X) -> R",
		  "all_gather_dim is 1" },
		{ "%r = \"$reduce_scatter\"(%x) " ADD " {scatter_dimension = 0, " ALL
		  "} : (X) -> R",
		  "a group of 4 members cannot make" },
		{ "%s = \"$all_to_all\"(%x) {split_dimension = 0, concat_dimension = 0, split_count = 2, " ALL
		  "} : (X) -> X %r = $constant dense<0> : R",
		  "split_count is 2, but a group has 4" },
		{ "%s = \"$collective_permute\"(%x) {source_target_pairs = dense<[[0, 1], [2, 1]]>"
		  ": T<2x2xi64>} : (X) -> X %r = $constant dense<0> : R",
		  "names replica 1 twice" },
	};

	for (size_t k = 0; k < COUNT(cases); k++)
		assert_refused(text_of("2xui32", "4xui32", cases[k][0]),
			       (struct tsr_compile_options){ .replicas = 4 }, TSR_INVALID,
			       cases[k][1]);
	assert_refused(LARGE_SUM, (struct tsr_compile_options){ .replicas = 33, .partitions = 32 },
		       TSR_LIMIT, "past the limit of 1024 devices");
	assert_refused(LARGE_SUM, (struct tsr_compile_options){ .replicas = SIZE_MAX }, TSR_LIMIT,
		       "past the limit of 1024 devices");
}

static void they_also_work_without_optimisation(void **state)
{
	flags = TSR_COMPILE_NO_OPTIMIZE;
	groups_may_differ_in_size(state);
	ids_name_replicas_partitions_or_devices(state);
	all_to_all_splits_one_dimension_and_joins_another(state);
	a_permute_gives_zeros_to_whoever_is_no_target(state);
	collectives_in_different_branches_meet_if_they_agree(state);
	flags = 0;
}

static int open_devices(void **state)
{
	setenv("TESSERA_EMBEDDED_DEVICES", FORMAT("%d", DEVICES), 1);
	for (int p = 0; p < DEVICES; p++)
		assert_ok(tsr_device_open(FORMAT("embedded%d", p), NULL, &devices[p]));
	assert_ok(tsr_group_create(devices, DEVICES, NULL, &group));
	return 0;
}

static int close_devices(void **state)
{
	tsr_group_destroy(group);
	for (int p = 0; p < DEVICES; p++) {
		tsr_device_close(devices[p]);
		free(got[p]);
	}
	return 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(all_reduce_takes_members_in_order_if_that_matters),
		cmocka_unit_test(all_reduce_updates_a_dead_operand_and_spares_a_live_one),
		cmocka_unit_test(reduce_scatter_leaves_each_its_part),
		cmocka_unit_test(all_gather_joins_along_any_dimension),
		cmocka_unit_test(all_to_all_splits_one_dimension_and_joins_another),
		cmocka_unit_test(a_broadcast_comes_from_the_first_member_and_others_get_zeros),
		cmocka_unit_test(a_permute_gives_zeros_to_whoever_is_no_target),
		cmocka_unit_test(groups_may_differ_in_size),
		cmocka_unit_test(ids_name_replicas_partitions_or_devices),
		cmocka_unit_test(every_element_type_is_sent_and_reduced),
		cmocka_unit_test(both_parts_of_a_complex_number_reach_the_reducer),
		cmocka_unit_test(operands_are_promoted_and_may_be_many_or_empty),
		cmocka_unit_test(floats_get_the_same_bits_everywhere),
		cmocka_unit_test(a_collective_runs_in_each_trip_of_a_loop),
		cmocka_unit_test(collectives_in_different_branches_meet_if_they_agree),
		cmocka_unit_test(traffic_stays_below_twice_the_tensor),
		cmocka_unit_test(a_large_sum_needs_little_code_and_memory_and_one_neighbour),
		cmocka_unit_test(a_file_keeps_its_counts_and_its_peers),
		cmocka_unit_test(impossible_groups_are_refused),
		cmocka_unit_test(they_also_work_without_optimisation),
	};

	return cmocka_run_group_tests(tests, open_devices, close_devices);
}
