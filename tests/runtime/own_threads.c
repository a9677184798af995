// SPDX-License-Identifier: MIT
/* When a thread ends while /proc/self/task is being listed, the list may lack other threads too. */
#include "own_threads.h"

#include <dirent.h>
#include <stdio.h>
#include <unistd.h>

#include "fixture.h"

int count_threads(void)
{
	static const char key[] = "Threads:";
	FILE *status = fopen("/proc/self/status", "r");
	char line[256];
	int count = 0;

	while (status && fgets(line, sizeof(line), status)) {
		if (strncmp(line, key, strlen(key)) == 0)
			count = (int)strtol(line + strlen(key), NULL, 10);
	}
	if (status)
		fclose(status);
	assert_true(count > 0);
	return count;
}

int count_threads_that(bool (*test)(pid_t thread))
{
	int expected, listed, passed;

	do {
		DIR *tasks = opendir("/proc/self/task");
		const struct dirent *entry;

		assert_non_null(tasks);
		expected = count_threads();
		listed = passed = 0;
		while (tasks && (entry = readdir(tasks))) {
			pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);

			listed += thread != 0;
			passed += thread && thread != gettid() && test(thread);
		}
		if (tasks)
			closedir(tasks);
	} while (listed != expected);
	return passed;
}

void expect_threads_to_fall_to(int count)
{
	for (int waited = 0; waited < PATIENCE_MS && count_threads() > count; waited++)
		usleep(1000);
	assert_in_range(count_threads(), 1, count);
}
