// SPDX-License-Identifier: MIT
/* TESSERA_TRACE. It stays on for the life of a process, so each case traces a child. */
#include <fcntl.h>
#include <json.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fixture.h"

#define PAUSE_US 40000
#define MANY 3000 /* launches: more than a queue or the trace's buffer holds */

#define CASE(name) cmocka_unit_test_setup_teardown(name, make_file, remove_file)

static char path[32];
static json_object *events;

static int make_file(void **state)
{
	snprintf(path, sizeof(path), "/tmp/tessera-trace-XXXXXX");
	return close(mkstemp(path));
}

static int remove_file(void **state)
{
	json_object_put(events);
	events = NULL;
	return unlink(path);
}

/* Returns false unless the file is strictly JSON, in UTF-8. */
static bool parse(void)
{
	struct json_tokener *parser = json_tokener_new();
	FILE *file = fopen(path, "r");
	size_t room = 0;
	char *text = NULL;
	ssize_t length = getdelim(&text, &room, '\0', file);

	json_tokener_set_flags(parser, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
	json_object_put(events);
	events = length > 0 ? json_tokener_parse_ex(parser, text, (int)length) : NULL;
	json_tokener_free(parser);
	free(text);
	fclose(file);
	return events;
}

static pid_t start_child(void (*body)(void))
{
	pid_t child;

	fflush(NULL);
	child = fork();
	if (child)
		return child;
	setenv("CMOCKA_TEST_ABORT", "1", 1);
	setenv("TESSERA_TRACE", path, 1);
	body();
	exit(0);
}

static void await_child(pid_t child, int wanted)
{
	int status;

	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, wanted);
}

static void trace(void (*body)(void))
{
	await_child(start_child(body), 0);
	assert_true(parse());
}

static const char *text_of(json_object *object, const char *key)
{
	return json_object_get_string(json_object_object_get(object, key)) ?: "";
}

static const char *arg_of(json_object *event, const char *key)
{
	return text_of(json_object_object_get(event, "args"), key);
}

static double number_of(json_object *event, const char *key)
{
	return json_object_get_double(json_object_object_get(event, key));
}

static double end_of(json_object *slice)
{
	return number_of(slice, "ts") + number_of(slice, "dur");
}

/* Counts the events of a phase and a name, and gives the last. */
static size_t search(const char *phase, const char *name, json_object **last)
{
	size_t found = 0;

	for (size_t i = 0; i < json_object_array_length(events); i++) {
		json_object *event = json_object_array_get_idx(events, i);

		if (strcmp(text_of(event, "ph"), phase) == 0 &&
		    strcmp(text_of(event, "name"), name) == 0) {
			*last = event;
			found++;
		}
	}
	return found;
}

static size_t count(const char *phase, const char *name)
{
	json_object *last;

	return search(phase, name, &last);
}

static json_object *find(const char *phase, const char *name)
{
	json_object *last = NULL;

	assert_true(search(phase, name, &last));
	return last;
}

static struct tsr_executable *load_named(const char *name)
{
	char text[4096];

	snprintf(text, sizeof(text), "module @\"%s\" { %s }", name, increment_program);
	return load(text);
}

static void launch_named(const char *name, int times)
{
	struct tsr_executable *executable = load_named(name);
	struct tsr_buffer *x = new_scalar(0);

	for (int i = 0; i < times; i++)
		OK(tsr_executable_launch(executable, &x, 1, &x, 1, NULL, NULL));
	assert_int_equal(value_of(x), times);
}

static void queue_behind_a_pause(void)
{
	struct tsr_executable *echo, *behind;
	struct tsr_feed *in, *out;
	struct tsr_buffer *x;
	struct tsr_event *done;

	open_device(NULL);
	echo = load(echo_program);
	behind = load_named("behind");
	in = new_feed(echo, TSR_INFEED, NULL);
	out = new_feed(echo, TSR_OUTFEED, NULL);
	x = new_scalar(0);
	call(echo, x, OPTIONS(launch, .infeed = in, .outfeed = out), NULL);
	call(behind, x, NULL, &done);
	push(in, 1);
	pop(out);
	usleep(PAUSE_US);
	tsr_feed_close(in);
	OK(tsr_event_wait(done, TSR_FOREVER));
	destroy_all(NULL);
}

static void calls_queueing_and_execution_share_a_timeline(void **state)
{
	json_object *launch, *queued, *paused, *behind;

	trace(queue_behind_a_pause);
	launch = find("X", "tsr_executable_launch");
	queued = find("b", "queued");
	paused = find("X", "main");
	behind = find("X", "behind");
	assert_int_equal(count("X", "compile"), 2);
	assert_int_equal(count("X", "tsr_feed_push"), 1);

	/* The program was seen to run before the pause, and could not end until after it. */
	assert_true(number_of(paused, "dur") > PAUSE_US / 2.0);
	assert_true(number_of(paused, "tid") != number_of(launch, "tid"));
	assert_string_equal(arg_of(queued, "work"), "behind");
	assert_true(number_of(launch, "ts") <= number_of(queued, "ts"));
	assert_true(number_of(queued, "ts") <= end_of(launch));
	assert_true(end_of(paused) <= number_of(behind, "ts") + 0.001);
	assert_string_equal(text_of(find("e", "queued"), "id"), text_of(queued, "id"));
	assert_true(number_of(find("e", "queued"), "ts") == number_of(behind, "ts"));
	assert_string_equal(text_of(find("f", "submit"), "id"), text_of(find("s", "submit"), "id"));
}

static void copy_and_cancel(void)
{
	int32_t *values = counting(MIB);
	struct tsr_buffer *buffer;
	struct gate gate;

	open_device(NULL);
	gate = close_gate(NULL);
	tsr_event_cancel(gate.done);
	FAILS(tsr_event_wait(gate.done, TSR_FOREVER), TSR_CANCELLED, "");
	OK(tsr_buffer_from_tensor(device, VECTOR(values, MIB), &buffer));
	OK(tsr_buffer_read(own_buffer(buffer), VECTOR(values, MIB), NULL, NULL));
	destroy_all(NULL);
}

static void copies_have_their_sizes_and_failures_their_reasons(void **state)
{
	trace(copy_and_cancel);
	assert_string_equal(arg_of(find("X", "copy to device"), "bytes"), "4194304");
	assert_string_equal(arg_of(find("X", "copy to host"), "bytes"), "4194304");
	assert_non_null(strstr(arg_of(find("X", "main"), "error"), "cancelled"));
}

static void use_odd_names(void)
{
	char name[2001] = "";

	open_device(NULL);
	launch_named("a\\22b\\5Cc\\0Ad\\C3\\A9\\FF\\ED\\A0\\80\\C0\\80%s", 1);
	for (size_t i = 0; i < sizeof(name) - 1; i += 2)
		snprintf(name + i, 3, "\u00e9");
	launch_named(name, 1);
	destroy_all(NULL);
}

static void any_name_stays_text(void **state)
{
	trace(use_odd_names);
	find("X", "a\"b\\c\nd\u00e9\ufffd\ufffd\ufffd\ufffd\ufffd\ufffd%s");
}

static void launch_many_and_leave(void)
{
	open_device(NULL);
	launch_named("step", MANY);
}

static void nothing_is_lost_to_an_exit_without_clean_up(void **state)
{
	trace(launch_many_and_leave);
	assert_int_equal(count("X", "step"), MANY);
	assert_int_equal(count("b", "queued"), count("e", "queued"));
}

static void hang(void)
{
	struct tsr_event *done;

	open_device(NULL);
	call(load_named("finished"), new_scalar(0), NULL, NULL);
	done = close_gate(NULL).done;
	OK(tsr_event_wait(done, TSR_FOREVER));
}

static void a_hung_program_that_is_killed_leaves_what_it_did(void **state)
{
	pid_t child = start_child(hang);
	int64_t deadline = now_ns() + PATIENCE_MS * MILLISECOND;

	while (now_ns() < deadline && !(parse() && count("X", "finished") &&
					strcmp(arg_of(find("b", "queued"), "work"), "main") == 0))
		usleep(10000);
	kill(child, SIGKILL);
	await_child(child, SIGKILL);
	assert_true(parse());
	assert_int_equal(count("X", "finished"), 1);
	assert_string_equal(arg_of(find("b", "queued"), "work"), "main");
	assert_int_equal(count("X", "main"), 0);
}

static void be_the_child(void)
{
	open_device(NULL);
	launch_named("child", MANY);
	destroy_all(NULL);
}

static void fork_with_events_in_hand(void)
{
	struct tsr_program *program;
	pid_t child;

	OK(tsr_program_compile(gate_program, strlen(gate_program), NULL, &program));
	tsr_program_release(program);
	child = start_child(be_the_child);
	open_device(NULL);
	launch_named("parent", MANY);
	destroy_all(NULL);
	await_child(child, 0);
}

static void a_forked_child_joins_the_trace_and_repeats_nothing(void **state)
{
	trace(fork_with_events_in_hand);
	assert_int_equal(count("X", "compile"), 3);
	assert_int_equal(count("X", "parent"), MANY);
	assert_int_equal(count("X", "child"), MANY);
	assert_int_equal(count("M", "process_name"), 2);
	assert_true(number_of(find("X", "parent"), "pid") != number_of(find("X", "child"), "pid"));
}

static void a_file_is_shared_while_in_use_and_otherwise_replaced(void **state)
{
	int64_t deadline = now_ns() + PATIENCE_MS * MILLISECOND;
	pid_t first = start_child(hang);

	while (now_ns() < deadline && !(parse() && count("X", "finished")))
		usleep(10000);
	await_child(start_child(use_odd_names), 0);
	kill(first, SIGKILL);
	await_child(first, SIGKILL);
	assert_true(parse());
	assert_int_equal(count("M", "process_name"), 2);

	trace(use_odd_names);
	assert_int_equal(count("M", "process_name"), 1);
}

static void run_out_of_room(void)
{
	open_device(NULL);
	launch_named("early", 1);
	destroy_all(NULL);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 64 * KIB, 64 * KIB });
	be_the_child();
}

static void a_full_file_stays_whole_and_the_program_goes_on(void **state)
{
	trace(run_out_of_room);
	assert_int_equal(count("X", "early"), 1);
	find("i", "the trace is cut short: File too large");
}

static void reuse_the_descriptor(void)
{
	struct stat status;

	open_device(NULL);
	destroy_all(NULL);
	close_range(STDERR_FILENO + 1, ~0U, 0);
	assert_true(open("/tmp", O_TMPFILE | O_RDWR, 0600) > STDERR_FILENO);
	use_odd_names();
	assert_int_equal(fstat(STDERR_FILENO + 1, &status), 0);
	assert_int_equal(status.st_size, 0);
}

static void a_program_that_closes_every_descriptor_keeps_its_own_files(void **state)
{
	trace(reuse_the_descriptor);
	assert_int_equal(count("X", "tsr_device_open"), 2);
}

static void open_with_bad_paths(void)
{
	setenv("TESSERA_TRACE", "/no/such/folder/trace.json", 1);
	FAILS(tsr_device_open(NULL, NULL, &device), TSR_NOT_FOUND, "/no/such/folder/trace.json");
	setenv("TESSERA_TRACE", "/dev/null", 1);
	FAILS(tsr_device_open(NULL, NULL, &device), TSR_INVALID, "TESSERA_TRACE is /dev/null");
	setenv("TESSERA_TRACE", "", 1);
	use_odd_names();
}

static void a_path_that_cannot_be_written_is_named(void **state)
{
	await_child(start_child(open_with_bad_paths), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(calls_queueing_and_execution_share_a_timeline),
		CASE(copies_have_their_sizes_and_failures_their_reasons),
		CASE(any_name_stays_text),
		CASE(nothing_is_lost_to_an_exit_without_clean_up),
		CASE(a_hung_program_that_is_killed_leaves_what_it_did),
		CASE(a_forked_child_joins_the_trace_and_repeats_nothing),
		CASE(a_file_is_shared_while_in_use_and_otherwise_replaced),
		CASE(a_full_file_stays_whole_and_the_program_goes_on),
		CASE(a_program_that_closes_every_descriptor_keeps_its_own_files),
		CASE(a_path_that_cannot_be_written_is_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
