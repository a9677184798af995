// SPDX-License-Identifier: MIT
/* Each collective against what plain C makes of its definition, and the traffic that it causes. */
#include "team.h"

/* What the device at @place in a subgroup of @count, whose inputs are @in, has at index @i. */
struct view {
	const int32_t *in[MAX_TEAM];
	int64_t count, place, length;
};

typedef int32_t reference_fn(const struct view *view, int64_t i);

struct split {
	const char *text;
	int64_t count; /* in each subgroup */
	int members[TEAM];
};

static const struct split splits[] = {
	{ "dense<[[0, 1, 2, 3]]> : tensor<1x4xi64>", 4, { 0, 1, 2, 3 } },
	{ "dense<[[3, 0], [1, 2]]> : tensor<2x2xi64>", 2, { 3, 0, 1, 2 } },
};

/* Less than the devices, uneven among them, and more than a channel holds. */
static const int64_t lengths[] = { 1, 1001, 300007 };

static int32_t *noise(size_t count)
{
	int32_t *values = allocate(count * sizeof(*values));

	for (size_t i = 0; i < count; i++)
		values[i] = (int32_t)((uint32_t)(i * 2654435761u) >> 8);
	return values;
}

static void compare(const char *op, const struct split *split, int64_t in, int64_t out,
		    reference_fn *reference)
{
	struct executables executables = load_op(op, TEAM, in, out);
	int32_t *values = noise(TEAM * in), *expected = allocate(out * sizeof(*expected));
	struct buffers args = deal(values, in);
	struct launched launched = start(&executables, &args, NULL);

	for (int at = 0; at < TEAM; at++) {
		struct view view = { .count = split->count,
				     .place = at % split->count,
				     .length = in };

		for (int i = 0; i < split->count; i++)
			view.in[i] = values + split->members[at - view.place + i] * in;
		for (int64_t i = 0; i < out; i++)
			expected[i] = reference(&view, i);
		assert_int_equal(memcmp(values_of(launched.results.on[split->members[at]], out),
					expected, out * sizeof(*expected)),
				 0);
	}
}

/* @op lacks the value of its last attribute. A part has one of the lengths; a whole, several. */
static void compare_all(const char *op, bool whole_in, bool whole_out, reference_fn *reference)
{
	for (const struct split *split = splits; split < splits + 2; split++) {
		for (size_t i = 0; i < sizeof(lengths) / sizeof(lengths[0]); i++)
			compare(text("%s%s replica_groups = %s}", op,
				     strstr(op, "all_to_all") ?
					     text(" split_count = %d : i64,", (int)split->count) :
					     "",
				     split->text),
				split, lengths[i] * (whole_in ? split->count : 1),
				lengths[i] * (whole_out ? split->count : 1), reference);
	}
}

static int32_t sum(const struct view *view, int64_t i)
{
	int32_t total = 0;

	for (int peer = 0; peer < view->count; peer++)
		total += view->in[peer][i];
	return total;
}

static int32_t gathered(const struct view *view, int64_t i)
{
	return view->in[i / view->length][i % view->length];
}

static int32_t scattered(const struct view *view, int64_t i)
{
	return sum(view, view->place * (view->length / view->count) + i);
}

static int32_t transposed(const struct view *view, int64_t i)
{
	int64_t part = view->length / view->count;

	return view->in[i / part][view->place * part + i % part];
}

static int32_t the_first(const struct view *view, int64_t i)
{
	return view->in[0][i];
}

static int32_t permuted(const struct view *view, int64_t i)
{
	static const int sources[] = { 2, 0, 1, -1 };

	return sources[view->place] < 0 ? 0 : view->in[sources[view->place]][i];
}

static void all_reduce_adds_up(void **state)
{
	compare_all("\"stablehlo.all_reduce\"(%x) " BODY("add") " {", false, false, sum);
}

static void all_gather_joins_the_parts(void **state)
{
	compare_all("\"stablehlo.all_gather\"(%x) {all_gather_dim = 0 : i64,", false, true,
		    gathered);
}

static void reduce_scatter_gives_each_its_part_of_the_sum(void **state)
{
	compare_all(
		"\"stablehlo.reduce_scatter\"(%x) " BODY("add") " {scatter_dimension = 0 : i64,",
		true, false, scattered);
}

static void all_to_all_transposes_the_parts(void **state)
{
	compare_all(
		"\"stablehlo.all_to_all\"(%x) {split_dimension = 0 : i64, concat_dimension = 0 : i64,",
		true, true, transposed);
}

static void collective_broadcast_spreads_the_first(void **state)
{
	compare_all("\"stablehlo.collective_broadcast\"(%x) {", false, false, the_first);
}

static void collective_permute_leaves_zeros_where_nothing_comes(void **state)
{
	for (size_t i = 0; i < sizeof(lengths) / sizeof(lengths[0]); i++)
		compare("\"stablehlo.collective_permute\"(%x) {source_target_pairs = dense<[[0, 1], [1, 2], [2, 0]]> : tensor<3x2xi64>}",
			splits, lengths[i], lengths[i], permuted);
}

static void a_sum_of_floats_has_the_same_bits_on_every_device(void **state)
{
	enum {
		COUNT = 100003
	};
	struct executables executables = load_all(
		text("!x = tensor<100003xf32>\nfunc.func @main(%%x: !x) -> !x {\n"
		     "  %%y = \"stablehlo.all_reduce\"(%%x) ({ ^bb0(%%a: tensor<f32>, %%b: tensor<f32>):\n"
		     "    %%c = stablehlo.add %%a, %%b : tensor<f32>\n"
		     "    stablehlo.return %%c : tensor<f32>\n"
		     "  }) {replica_groups = %s} : (!x) -> !x\n"
		     "  return %%y : !x\n}\n",
		     everyone(TEAM)),
		TEAM, 1, NULL);
	float(*values)[COUNT] = allocate(TEAM * sizeof(*values));
	struct tsr_tensor all = { values, TSR_F32, 1, DIMS((int64_t)TEAM * COUNT), NULL };
	const int32_t *integers = noise((size_t)TEAM * COUNT);
	double *exact = allocate(COUNT * sizeof(*exact));
	struct buffers args = { 0 };
	struct launched launched;

	for (int i = 0; i < TEAM * COUNT; i++) {
		values[i / COUNT][i % COUNT] = (float)integers[i] / 7777777;
		exact[i % COUNT] += values[i / COUNT][i % COUNT];
	}
	OK(tsr_group_scatter(group, &all, 0, args.on));
	launched = start(&executables, &args, NULL);
	OK(tsr_group_gather(group, launched.results.on, 0, &all));
	for (int d = 0; d < TEAM; d++) {
		own_buffer(args.on[d]);
		assert_int_equal(memcmp((void *)values[d], (void *)values[0], sizeof(*values)), 0);
	}
	for (int i = 0; i < COUNT; i++)
		assert_true(values[0][i] > exact[i] - 1e-5 && values[0][i] < exact[i] + 1e-5);
}

/* No algorithm sends less than 2 (n - 1) / n times the tensor, which is always under twice it. */
static void traffic_for_each_device_stays_under_twice_the_tensor(void **state)
{
	const int64_t length = 840 * 256, bytes = length * (int64_t)sizeof(int32_t);

	for (size_t size = 2; size <= MAX_TEAM; size++) {
		uint64_t least = 2 * (size - 1) * bytes / size;
		struct executables executables;
		struct launched launched;
		struct buffers args;

		reopen_team(size, TSR_FOREVER);
		executables = load_sum(length);
		args = deal(counting(size * length), length);
		launched = start(&executables, &args, NULL);
		for (size_t d = 0; d < size; d++) {
			assert_int_equal(values_of(launched.results.on[d], length)[length - 1],
					 length * size * (size + 1) / 2 - size);
			use(d);
			assert_in_range(stats().peer_bytes_sent, least, least + 4 * KIB);
			assert_in_range(stats().peer_bytes_received, least, least + 4 * KIB);
		}
	}
}

TESTS(collectives, TEAM_TEST(all_reduce_adds_up), TEAM_TEST(all_gather_joins_the_parts),
      TEAM_TEST(reduce_scatter_gives_each_its_part_of_the_sum),
      TEAM_TEST(all_to_all_transposes_the_parts), TEAM_TEST(collective_broadcast_spreads_the_first),
      TEAM_TEST(collective_permute_leaves_zeros_where_nothing_comes),
      TEAM_TEST(a_sum_of_floats_has_the_same_bits_on_every_device),
      TEAM_TEST(traffic_for_each_device_stays_under_twice_the_tensor));
