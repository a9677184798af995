// SPDX-License-Identifier: MIT
/* The compile cache, in a folder of the test's own. */
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "compiler/program/cache.h"
#include "rig.h"

static char root[32], folder[64];
static struct tsr_cache_stats before;

static struct tsr_cache_stats counters(void)
{
	struct tsr_cache_stats now = { .size = sizeof(now) };

	tsr_cache_stats(&now);
	return now;
}

/* Since the last call. */
static void assert_counted(int memory_hits, int disk_hits, int misses, int failures)
{
	struct tsr_cache_stats now = counters();

	assert_int_equal(now.memory_hits - before.memory_hits, memory_hits);
	assert_int_equal(now.disk_hits - before.disk_hits, disk_hits);
	assert_int_equal(now.misses - before.misses, misses);
	assert_int_equal(now.failures - before.failures, failures);
	assert_int_equal(now.miss_ns > before.miss_ns, misses > 0);
	before = now;
}

static int set_up(void **state)
{
	snprintf(root, sizeof(root), "/tmp/tessera-cache-XXXXXX");
	if (!mkdtemp(root))
		return -1;
	snprintf(folder, sizeof(folder), "%s/new/tessera", root);
	setenv("TESSERA_CACHE_DIR", folder, 1);
	unsetenv("TESSERA_CACHE_SIZE");
	tsr_cache_forget();
	before = counters();
	return 0;
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	return remove(path);
}

static int tear_down(void **state)
{
	return nftw(root, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

static const char *adder_text(char text[256], int addend)
{
	snprintf(
		text, 256,
		"func.func @main(%%a: T<1x1xi32>) -> T<1x1xi32> { %%c = $constant dense<%d> : T<1x1xi32>"
		" %%r = $add %%a, %%c : T<1x1xi32> return %%r : T<1x1xi32> }",
		addend);
	return text;
}

static void use_with(int addend, struct tsr_compile_options options)
{
	char text[256], sum[16];
	struct tsr_program *program = compile_with(adder_text(text, addend), options);

	snprintf(sum, sizeof(sum), "%d", 1000 + addend);
	assert_computes(program, "1000", sum);
	tsr_program_release(program);
}

static void use(int addend)
{
	use_with(addend, (struct tsr_compile_options){ 0 });
}

/* Returns how many there are, and calls @visit, if given, on each. */
static size_t entries(void (*visit)(const char *path))
{
	char pattern[128];
	glob_t found = { 0 };
	size_t count;

	snprintf(pattern, sizeof(pattern), "%s/*.tsr", folder);
	glob(pattern, 0, NULL, &found);
	count = found.gl_pathc;
	for (size_t i = 0; visit && i < count; i++)
		visit(found.gl_pathv[i]);
	globfree(&found);
	return count;
}

static void a_program_is_found_in_memory_and_then_on_disk(void **state)
{
	use(1);
	assert_counted(0, 0, 1, 0);
	use(1);
	assert_counted(1, 0, 0, 0);
	tsr_cache_forget();
	use(1);
	use(1);
	assert_counted(1, 1, 0, 0);
}

static void the_source_and_every_option_are_in_the_key(void **state)
{
	const char *layout = "{0,1}";

	use(1);
	use(2);
	use_with(1, (struct tsr_compile_options){ .flags = TSR_COMPILE_NO_OPTIMIZE });
	use_with(1, (struct tsr_compile_options){ .source_name = "other" });
	use_with(1, (struct tsr_compile_options){ .function = "main" });
	use_with(1, (struct tsr_compile_options){ .arg_layouts = &layout, .arg_layout_count = 1 });
	use_with(1, (struct tsr_compile_options){ .result_layouts = &layout,
						  .result_layout_count = 1 });
	assert_counted(0, 0, 7, 0);
}

static void cut_short(const char *path)
{
	assert_int_equal(truncate(path, 200), 0);
}

static void replace_with_a_pipe(const char *path)
{
	assert_int_equal(unlink(path) || mkfifo(path, 0600), 0);
}

static void a_damaged_entry_is_compiled_again_and_replaced(void **state)
{
	void (*const damages[])(const char *path) = { cut_short, replace_with_a_pipe };

	use(1);
	before = counters();
	for (size_t i = 0; i < COUNT(damages); i++) {
		assert_int_equal(entries(damages[i]), 1);
		tsr_cache_forget();
		use(1);
		assert_counted(0, 0, 1, 1);
		tsr_cache_forget();
		use(1);
		assert_counted(0, 1, 0, 0);
	}
}

/* A file stands where a folder is needed, which stops root too. */
static void an_unwritable_folder_only_turns_the_disk_off(void **state)
{
	char path[64];

	snprintf(path, sizeof(path), "%s/new", root);
	assert_int_equal(mknod(path, S_IFREG | 0600, 0), 0);
	use(1);
	use(1);
	assert_counted(1, 0, 1, 1);
}

static void it_can_be_turned_off(void **state)
{
	use_with(1, (struct tsr_compile_options){ .flags = TSR_COMPILE_NO_CACHE });
	setenv("TESSERA_CACHE_DIR", "", 1);
	use(1);
	use(1);
	assert_counted(0, 0, 0, 0);
	assert_int_equal(entries(NULL), 0);
}

static void the_default_folder_is_under_xdg_cache_home(void **state)
{
	char base[64];

	snprintf(base, sizeof(base), "%s/new", root);
	setenv("XDG_CACHE_HOME", base, 1);
	unsetenv("TESSERA_CACHE_DIR");
	use(1);
	assert_int_equal(entries(NULL), 1);
}

static void age_by_a_minute(const char *path)
{
	struct stat status;

	assert_int_equal(stat(path, &status), 0);
	status.st_mtim.tv_sec -= 60;
	assert_int_equal(utimensat(AT_FDCWD, path,
				   (struct timespec[2]){ status.st_atim, status.st_mtim }, 0),
			 0);
}

static void the_disk_is_bounded_and_keeps_what_was_used_last(void **state)
{
	char own[128];

	setenv("TESSERA_CACHE_SIZE", "32K", 1);
	use(0);
	snprintf(own, sizeof(own), "%s/notes.txt", folder);
	assert_int_equal(mknod(own, S_IFREG | 0600, 0), 0);
	for (int i = 1; i < 30; i++) {
		use(i);
		assert_in_range(entries(age_by_a_minute), 1, 32 / 4);
		tsr_cache_forget();
		use(0);
	}
	assert_counted(0, 29, 30, 0);
	assert_int_equal(access(own, F_OK), 0);
}

static void memory_is_bounded(void **state)
{
	for (int i = 0; i < 70; i++)
		use(i);
	use(69);
	use(0);
	assert_counted(1, 1, 70, 0);
}

static void a_size_that_makes_no_sense_is_an_error(void **state)
{
	char text[256];

	setenv("TESSERA_CACHE_SIZE", "lots", 1);
	assert_refused(adder_text(text, 1), (struct tsr_compile_options){ 0 }, TSR_INVALID,
		       "TESSERA_CACHE_SIZE is \"lots\"");
}

static _Noreturn void compete(int seed)
{
	for (int i = 0; i < 40; i++) {
		char text[256], *expanded = expand_text(adder_text(text, (i * seed) % 13));
		struct tsr_program *program;

		if (tsr_program_compile(expanded, strlen(expanded), NULL, &program))
			_exit(1);
		tsr_program_release(program);
		free(expanded);
		tsr_cache_forget();
	}
	_exit(counters().failures != before.failures);
}

static void processes_share_a_folder_and_never_see_half_an_entry(void **state)
{
	pid_t children[4];

	setenv("TESSERA_CACHE_SIZE", "32K", 1);
	for (size_t i = 0; i < COUNT(children); i++) {
		children[i] = fork();
		if (!children[i])
			compete(i + 1);
	}
	for (size_t i = 0; i < COUNT(children); i++) {
		int status;

		assert_int_equal(waitpid(children[i], &status, 0), children[i]);
		assert_int_equal(status, 0);
	}
	assert_in_range(entries(NULL), 1, 32 / 4 + COUNT(children));
	for (int i = 0; i < 13; i++)
		use(i);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_program_is_found_in_memory_and_then_on_disk),
		TEST(the_source_and_every_option_are_in_the_key),
		TEST(a_damaged_entry_is_compiled_again_and_replaced),
		TEST(an_unwritable_folder_only_turns_the_disk_off),
		TEST(it_can_be_turned_off),
		TEST(the_default_folder_is_under_xdg_cache_home),
		TEST(the_disk_is_bounded_and_keeps_what_was_used_last),
		TEST(memory_is_bounded),
		TEST(a_size_that_makes_no_sense_is_an_error),
		TEST(processes_share_a_folder_and_never_see_half_an_entry),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
