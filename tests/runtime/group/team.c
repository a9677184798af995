// SPDX-License-Identifier: MIT
/* What the tests of groups share, and the program that runs them all, in one guest. */
#include "team.h"

#include <inttypes.h>
#include <stdio.h>

#define TEXT_SIZE 4096
#define MAX_TESTS 64

struct tsr_device *devices[MAX_TEAM];
struct tsr_group *group;
size_t team_size;

static bool with_cards;

static void open_devices(size_t size, int64_t timeout_ns)
{
	for (team_size = 0; team_size < size; team_size++)
		OK(tsr_device_open(with_cards ? text("accel%zu", team_size % TEAM) :
						text("embedded%zu", team_size),
				   NULL, &devices[team_size]));
	OK(tsr_group_create(devices, size, OPTIONS(group, .timeout_ns = timeout_ns), &group));
	use(0);
}

int open_team(void **state)
{
	setenv("TESSERA_EMBEDDED_DEVICES", "8", 1);
	unsetenv("TESSERA_VISIBLE_DEVICES");
	unsetenv("TESSERA_GROUP_TIMEOUT");
	open_devices(TEAM, TSR_FOREVER);
	return 0;
}

int close_team(void **state)
{
	while (team_size)
		tsr_device_close(devices[--team_size]);
	tsr_group_destroy(group);
	group = NULL;
	device = NULL;
	return destroy_all(state);
}

void reopen_team(size_t size, int64_t timeout_ns)
{
	close_team(NULL);
	open_devices(size, timeout_ns);
}

void use(size_t index)
{
	device = devices[index];
}

const char *text(const char *format, ...)
{
	char *made = allocate(TEXT_SIZE);
	va_list args;

	va_start(args, format);
	assert_true(vsnprintf(made, TEXT_SIZE, format, args) < TEXT_SIZE);
	va_end(args);
	return made;
}

const char *listed(void)
{
	const char *list = "";
	char **names;

	OK(tsr_device_list(&names));
	for (char **name = names; *name; name++)
		list = text("%s%s ", list, *name);
	free(names);
	return text("%s.", list);
}

const char *name_of(const char *name)
{
	struct tsr_device *opened;

	OK(tsr_device_open(name, NULL, &opened));
	name = text("%s", tsr_device_info(opened)->name);
	tsr_device_close(opened);
	return name;
}

const char *everyone(size_t count)
{
	const char *list = "0";

	for (size_t i = 1; i < count; i++)
		list = text("%s, %zu", list, i);
	return text("dense<[[%s]]> : tensor<1x%zuxi64>", list, count);
}

struct executables load_all(const char *source, size_t replicas, size_t partitions,
			    const size_t *assignment)
{
	struct executables loaded = { 0 };
	struct tsr_program *program;

	OK(tsr_program_compile(source, strlen(source),
			       OPTIONS(compile, .replicas = replicas, .partitions = partitions),
			       &program));
	OK(tsr_group_load(group, program, assignment, loaded.on));
	tsr_program_release(program);
	for (size_t i = 0; i < team_size; i++) {
		if (loaded.on[i])
			own_executable(loaded.on[i]);
	}
	return loaded;
}

struct executables load_op(const char *op, size_t replicas, int64_t in, int64_t out)
{
	return load_all(text("!in = tensor<%" PRId64 "xi32>\n!out = tensor<%" PRId64 "xi32>\n"
			     "func.func @main(%%x: !in) -> !out {\n"
			     "  %%y = %s : (!in) -> !out\n"
			     "  return %%y : !out\n"
			     "}\n",
			     in, out, op),
			replicas, 1, NULL);
}

struct executables load_sum(int64_t count)
{
	return load_op(text("\"stablehlo.all_reduce\"(%%x) %s {replica_groups = %s}", BODY("add"),
			    everyone(team_size)),
		       team_size, count, count);
}

struct buffers deal(const int32_t *values, int64_t count)
{
	struct buffers parts = { 0 };

	OK(tsr_group_scatter(group, VECTOR((void *)values, count * (int64_t)team_size), 0,
			     parts.on));
	for (size_t i = 0; i < team_size; i++)
		own_buffer(parts.on[i]);
	return parts;
}

int32_t *values_of(struct tsr_buffer *buffer, int64_t count)
{
	int32_t *values = allocate((count + 1) * sizeof(*values));

	OK(tsr_buffer_read(buffer, VECTOR(values, count), NULL, NULL));
	return values;
}

struct launched start(const struct executables *executables, const struct buffers *args,
		      const struct tsr_launch_options *const *options)
{
	struct launched launched = { 0 };

	OK(tsr_group_launch(group, executables->on, args->on, 1, launched.results.on, 1, options,
			    launched.done));
	for (size_t i = 0; i < team_size; i++) {
		assert_int_equal(!launched.done[i], !executables->on[i]);
		if (!executables->on[i])
			continue;
		own_buffer(launched.results.on[i]);
		own_event(launched.done[i]);
	}
	return launched;
}

void expect_a_sound_group(void)
{
	struct executables sum = load_sum(1);
	struct buffers args = deal(counting(team_size), 1);
	struct launched launched = start(&sum, &args, NULL);

	for (size_t i = 0; i < team_size; i++)
		assert_int_equal(*values_of(launched.results.on[i], 1),
				 team_size * (team_size - 1) / 2);
}

struct launched start_endless_loop(void)
{
	static const char source[] =
		"!t = !stablehlo.token\n!x = tensor<300000xi32>\n"
		"func.func @main(%%x: !x) -> !x {\n"
		"  %%yes = stablehlo.constant dense<true> : tensor<i1>\n"
		"  %%first = \"stablehlo.all_reduce\"(%%x) %s {replica_groups = %s} : (!x) -> !x\n"
		"  %%part = stablehlo.slice %%first [0:1] : (!x) -> tensor<1xi32>\n"
		"  %%news = stablehlo.reshape %%part : (tensor<1xi32>) -> tensor<i32>\n"
		"  %%t = stablehlo.after_all : !t\n"
		"  %%told = \"stablehlo.outfeed\"(%%news, %%t) : (tensor<i32>, !t) -> !t\n"
		"  %%y:2 = stablehlo.while(%%v = %%first, %%u = %%told) : !x, !t cond {\n"
		"    stablehlo.return %%yes : tensor<i1>\n"
		"  } do {\n"
		"    %%w = \"stablehlo.all_reduce\"(%%v) %s {replica_groups = %s} : (!x) -> !x\n"
		"    stablehlo.return %%w, %%u : !x, !t\n"
		"  }\n"
		"  return %%y#0 : !x\n"
		"}\n";
	const char *all = everyone(team_size);
	struct executables loop =
		load_all(text(source, BODY("add"), all, BODY("add"), all), team_size, 1, NULL);
	struct buffers args = deal(counting(300000 * team_size), 300000);
	const struct tsr_launch_options *pointers[MAX_TEAM];
	struct tsr_launch_options options[MAX_TEAM];
	struct launched launched;

	for (size_t i = 0; i < team_size; i++) {
		options[i] = *OPTIONS(launch, .outfeed = new_feed(loop.on[i], TSR_OUTFEED, NULL));
		pointers[i] = &options[i];
	}
	launched = start(&loop, &args, pointers);
	for (size_t i = 0; i < team_size; i++)
		pop(options[i].outfeed);
	return launched;
}

void expect_peer_failures(const struct launched *launched, size_t culprit)
{
	const char *cause =
		text("of the group has failed: on %s: ", tsr_device_info(devices[culprit])->name);

	for (size_t i = 0; i < team_size; i++) {
		if (i != culprit)
			FAILS(tsr_event_wait(launched->done[i], PATIENCE_MS * MILLISECOND),
			      TSR_PEER_FAILED, cause);
	}
}

int main(int argc, char **argv)
{
	const struct tests *files[] = { &collectives, &launches, &copies, &failures,
					&embedded_only };
	static struct CMUnitTest all[MAX_TESTS];
	size_t count = 0;

	with_cards = argc > 1 && strcmp(argv[1], "cards") == 0;
	if (with_cards)
		files[4] = &cards_only;
	if (argc > 2)
		cmocka_set_test_filter(argv[2]);
	for (size_t i = 0; i < sizeof(files) / sizeof(files[0]); i++) {
		if (count + files[i]->count > MAX_TESTS)
			return 1;
		memcpy(all + count, files[i]->items, files[i]->count * sizeof(*all));
		count += files[i]->count;
	}
	return _cmocka_run_group_tests("group", all, count, NULL, NULL);
}
