// SPDX-License-Identifier: MIT
/* Replacing files, and the .npy writer. The formats are tested against NumPy in tests/cli. */
#include <dirent.h>
#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cmocka.h>

#include <tessera/file.h>

#include "files/input.h"
#include "files/output.h"

static void succeed(struct tsr_error *error)
{
	if (error)
		fail_msg("%s", tsr_error_message(error));
}

static void refuse(struct tsr_error *error, const char *words)
{
	if (!strstr(tsr_error_message(error), words))
		fail_msg("\"%s\" lacks \"%s\"", tsr_error_message(error), words);
	tsr_error_destroy(error);
}

static int count_files(bool remove)
{
	DIR *folder = opendir(".");
	int count = 0;

	for (struct dirent *entry; folder && (entry = readdir(folder));) {
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			count += !remove || unlink(entry->d_name) == 0;
	}
	return folder && closedir(folder) == 0 ? count : -1;
}

static int enter_folder(void **state)
{
	char *path;

	if (asprintf(&path, "%s/tessera-files-XXXXXX", getenv("TMPDIR") ?: "/tmp") < 0)
		return -1;
	*state = path;
	return mkdtemp(path) ? chdir(path) : -1;
}

static int leave_folder(void **state)
{
	int status = count_files(true) < 0 || chdir("..") || rmdir(*state);

	free(*state);
	return status;
}

static void expect_content(const char *path, const char *text)
{
	struct tsr_input input;

	succeed(tsr_input_open(&input, path));
	assert_int_equal(input.size, strlen(text));
	assert_memory_equal(input.data, text, input.size);
	tsr_input_close(&input);
}

static void an_output_appears_only_on_commit(void **state)
{
	struct tsr_output *output;

	succeed(tsr_output_save("file", "old", 3));
	succeed(tsr_output_create("file", &output));
	succeed(tsr_output_append(output, "few words", 9));
	succeed(tsr_output_patch(output, 0, "n", 1));
	expect_content("file", "old");
	succeed(tsr_output_commit(output));
	tsr_output_destroy(output);
	expect_content("file", "new words");
	assert_int_equal(count_files(false), 1);
}

static void a_discarded_output_leaves_nothing(void **state)
{
	struct tsr_output *output;

	succeed(tsr_output_create("file", &output));
	succeed(tsr_output_append(output, "draft", 5));
	tsr_output_destroy(output);
	assert_int_equal(count_files(false), 0);
}

static bool removes_next;

/* Takes the place of the C library's, so that a file can go between two looks at it. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int faccessat(int folder, const char *path, int mode, int flags)
{
	if (removes_next)
		removes_next = unlink(path) != 0;
	return (int)syscall(SYS_faccessat, folder, path, mode);
}

static void a_file_that_is_removed_meanwhile_is_made_anew(void **state)
{
	succeed(tsr_output_save("file", "old", 3));
	removes_next = true;
	succeed(tsr_output_save("file", "new", 3));
	assert_false(removes_next);
	expect_content("file", "new");
}

static void links_and_modes_survive_replacement(void **state)
{
	struct stat status;

	assert_int_equal(symlink("target", "link"), 0);
	succeed(tsr_output_save("link", "", 0));
	expect_content("target", "");
	assert_int_equal(chmod("target", 0604), 0);
	succeed(tsr_output_save("link", "new", 3));
	expect_content("target", "new");
	assert_int_equal(stat("target", &status), 0);
	assert_int_equal(status.st_mode & ACCESSPERMS, 0604);
}

static void a_file_that_is_named_by_its_descriptor_is_added_to(void **state)
{
	int fd = open("log", O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
	char path[32];

	assert_int_equal(write(fd, "one ", 4), 4);
	snprintf(path, sizeof(path), "/dev/fd/%d", fd);
	succeed(tsr_output_save(path, "two", 3));
	close(fd);
	expect_content("log", "one two");
}

static void a_path_that_cannot_be_written_fails_at_the_start(void **state)
{
	struct tsr_output *output;

	refuse(tsr_output_create("absent/file", &output), "absent/file: No such file");
	refuse(tsr_output_create(".", &output), "Is a directory");
	assert_int_equal(symlink("loop", "loop"), 0);
	refuse(tsr_output_create("loop", &output), "Too many levels");
}

static void appended_views_stack_and_a_refused_one_does_no_harm(void **state)
{
	int16_t values[] = { 1, 2, 3, 4 }, stacked[] = { 1, 2, 4, 3, 2, 1 };
	const int64_t one[] = { 1, 2 }, two[] = { 2, 2 }, wide[] = { 1, 4 }, back[] = { -4, -2 };
	struct tsr_tensor tensor;
	struct tsr_shape *shape;
	struct tsr_file *file;
	struct tsr_npy *npy;

	succeed(tsr_shape_parse("s16[9,2]{0,1:T(8)}", &shape));
	succeed(tsr_npy_create("a.npy", shape, &npy));
	tsr_shape_destroy(shape);
	succeed(tsr_npy_append(npy, &(struct tsr_tensor){ values, TSR_S16, 2, one, NULL }));
	refuse(tsr_npy_append(npy, &(struct tsr_tensor){ values, TSR_S16, 2, wide, NULL }),
	       "expected s16[1,2], but the host tensor is s16[1,4]");
	succeed(tsr_npy_append(npy, &(struct tsr_tensor){ values + 3, TSR_S16, 2, two, back }));
	succeed(tsr_npy_commit(npy));
	refuse(tsr_npy_append(npy, &(struct tsr_tensor){ values, TSR_S16, 2, one, NULL }),
	       "committed");
	tsr_npy_destroy(npy);

	succeed(tsr_file_open("a.npy", &file));
	assert_null(tsr_file_name(file, 0));
	assert_int_equal(tsr_file_find(file, "a"), -1);
	refuse(tsr_file_tensor(file, 1, 0, &tensor), "no number 1");
	succeed(tsr_file_tensor(file, 0, 0, &tensor));
	assert_int_equal(tensor.dims[0], 3);
	assert_memory_equal(tensor.data, stacked, sizeof(stacked));
	tsr_file_close(file);
}

static void a_scalar_takes_exactly_one_append(void **state)
{
	struct tsr_tensor scalar = { .data = &(float){ 1 }, .type = TSR_F32 };
	struct tsr_shape *shape;
	struct tsr_npy *npy;

	succeed(tsr_shape_parse("f32[]", &shape));
	succeed(tsr_npy_create("a.npy", shape, &npy));
	refuse(tsr_npy_commit(npy), "needs one append");
	succeed(tsr_npy_append(npy, &scalar));
	refuse(tsr_npy_append(npy, &scalar), "only one append");
	tsr_npy_destroy(npy);
	tsr_shape_destroy(shape);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, enter_folder, leave_folder)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(an_output_appears_only_on_commit),
		TEST(a_discarded_output_leaves_nothing),
		TEST(a_file_that_is_removed_meanwhile_is_made_anew),
		TEST(links_and_modes_survive_replacement),
		TEST(a_file_that_is_named_by_its_descriptor_is_added_to),
		TEST(a_path_that_cannot_be_written_fails_at_the_start),
		TEST(appended_views_stack_and_a_refused_one_does_no_harm),
		TEST(a_scalar_takes_exactly_one_append),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
