// SPDX-License-Identifier: MIT
/* Other processes, other users and signals. */
#include "process.h"

#include <errno.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"
#include "files.h"

static volatile sig_atomic_t signals_seen;

pid_t spawn(void)
{
	pid_t child = fork();

	CHECK(child >= 0);
	if (!child)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	return child;
}

static int status_of(pid_t child)
{
	int status;

	while (waitpid(child, &status, 0) < 0)
		CHECK_EQ(EINTR, errno);
	return status;
}

void join(pid_t child)
{
	CHECK_EQ(0, status_of(child));
}

void kill_and_join(pid_t child)
{
	CHECK_EQ(0, kill(child, SIGKILL));
	CHECK_EQ(SIGKILL, status_of(child));
}

void await_asleep_in(pid_t process, unsigned long request)
{
	char path[64], argument[32];

	snprintf(path, sizeof(path), "/proc/%d/syscall", process);
	snprintf(argument, sizeof(argument), " %#lx ", request);
	AWAIT(strstr(file_text(path), argument));
}

void *shared_memory(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	CHECK(memory != MAP_FAILED);
	return memory;
}

void *guarded_memory(size_t size)
{
	char *memory = mmap(NULL, size + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(memory != MAP_FAILED);
	CHECK_EQ(0, mprotect(memory + PAGE, size, PROT_READ | PROT_WRITE));
	return memory + PAGE;
}

void act_as(uid_t user)
{
	/* The saved user stays root, which is the way back. */
	CHECK_EQ(0, setresuid(0, 0, 0));
	CHECK_EQ(0, setresuid(user, user, 0));
	/* A change of user clears both of these. */
	prctl(PR_SET_DUMPABLE, 1);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
}

void drop_capability(int capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	CHECK_EQ(0, syscall(SYS_capget, &header, sets));
	sets[CAP_TO_INDEX(capability)].effective &= ~CAP_TO_MASK(capability);
	CHECK_EQ(0, syscall(SYS_capset, &header, sets));
}

static void count_signal(int number)
{
	signals_seen++;
}

void start_signals(void)
{
	const struct itimerval period = { { 0, 5000 }, { 0, 5000 } };
	const struct sigaction action = { .sa_handler = count_signal };

	signals_seen = 0;
	CHECK_EQ(0, sigaction(SIGALRM, &action, NULL));
	CHECK_EQ(0, setitimer(ITIMER_REAL, &period, NULL));
}

int stop_signals(void)
{
	const struct itimerval never = {};

	CHECK_EQ(0, setitimer(ITIMER_REAL, &never, NULL));
	return signals_seen;
}
