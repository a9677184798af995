// SPDX-License-Identifier: MIT
/* The CPU quota, from copies of what the kernel shows for each version of cgroups. */
#include <ftw.h>
#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

#include "ports/host/quota.h"

#define OTHER_MOUNT "21 1 254:0 / / rw,relatime shared:1 - ext4 /dev/vda rw\n"
#define UNIFIED(root) \
	OTHER_MOUNT "30 21 0:26 " root " all\\040groups rw shared:4 - cgroup2 none rw\n"

static char folder[sizeof("/tmp/quota-XXXXXX")];

static void put(const char *path, const char *text)
{
	FILE *file = fopen(path, "w");

	assert_non_null(file);
	fputs(text, file);
	fclose(file);
}

static int enter_folder(void **state)
{
	snprintf(folder, sizeof(folder), "/tmp/quota-XXXXXX");
	return !mkdtemp(folder) || chdir(folder) || mkdir("all groups", 0700) ||
	       mkdir("all groups/pod", 0700) || mkdir("all groups/pod/job", 0700);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	return remove(path);
}

static int leave_folder(void **state)
{
	return chdir("/") || nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void the_tightest_ancestor_counts_and_is_rounded_up(void **state)
{
	put("mountinfo", UNIFIED("/"));
	put("cgroup", "0::/pod/job\n");
	put("all groups/pod/job/cpu.max", "max 100000\n");
	assert_int_equal(tsr_host_cpu_quota("."), UINT_MAX);
	put("all groups/pod/job/cpu.max", "800000 100000\n");
	assert_int_equal(tsr_host_cpu_quota("."), 8);
	put("all groups/pod/cpu.max", "250000 100000\n");
	assert_int_equal(tsr_host_cpu_quota("."), 3);
	put("all groups/cpu.max", "1000 100000\n");
	assert_int_equal(tsr_host_cpu_quota("."), 1);
}

static void a_container_sees_only_its_own_part_of_the_tree(void **state)
{
	put("mountinfo", UNIFIED("/node/box"));
	put("all groups/pod/cpu.max", "400000 100000\n");
	put("all groups/cpu.max", "600000 100000\n");
	put("cgroup", "0::/node/box/pod\n");
	assert_int_equal(tsr_host_cpu_quota("."), 4);
	put("cgroup", "0::/node/box\n");
	assert_int_equal(tsr_host_cpu_quota("."), 6);
	put("cgroup", "0::/node/box2\n");
	assert_int_equal(tsr_host_cpu_quota("."), UINT_MAX);
}

static void version_1_is_read_from_the_cpu_controller_alone(void **state)
{
	put("mountinfo", "31 21 0:27 / all\\040groups rw - cgroup cgroup rw,cpu,cpuacct\n");
	put("cgroup", "3:cpuset:/pod/job\n2:cpu,cpuacct:/pod\n0::/pod/job\n");
	put("all groups/cpu.cfs_quota_us", "-1\n");
	put("all groups/cpu.cfs_period_us", "100000\n");
	put("all groups/pod/cpu.cfs_quota_us", "100000\n");
	put("all groups/pod/cpu.cfs_period_us", "50000\n");
	put("all groups/pod/job/cpu.cfs_quota_us", "50000\n");
	put("all groups/pod/job/cpu.cfs_period_us", "50000\n");
	assert_int_equal(tsr_host_cpu_quota("."), 2);
	put("mountinfo", "31 21 0:27 / all\\040groups rw - cgroup cgroup rw,cpuset\n");
	assert_int_equal(tsr_host_cpu_quota("."), UINT_MAX);
}

static void what_cannot_be_read_is_no_limit(void **state)
{
	assert_int_equal(tsr_host_cpu_quota("."), UINT_MAX);
	put("mountinfo", "\n1 2 - cgroup2\n1 2 3 / x - cgroup\n" UNIFIED("/"));
	assert_int_equal(tsr_host_cpu_quota("."), UINT_MAX);
	put("cgroup", "\n0:\n0::/pod\n");
	put("all groups/pod/cpu.max", "5 0\n");
	assert_int_equal(tsr_host_cpu_quota("."), UINT_MAX);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, enter_folder, leave_folder)
	const struct CMUnitTest tests[] = {
		TEST(the_tightest_ancestor_counts_and_is_rounded_up),
		TEST(a_container_sees_only_its_own_part_of_the_tree),
		TEST(version_1_is_read_from_the_cpu_controller_alone),
		TEST(what_cannot_be_read_is_no_limit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
