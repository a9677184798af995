/* SPDX-License-Identifier: MIT */
/* Other processes, other users and signals. */
#ifndef SELFTESTS_PROCESS_H
#define SELFTESTS_PROCESS_H

#include <stddef.h>
#include <sys/types.h>

#define ALICE 60001
#define BOB 60002

/* As fork(), but the child dies with its parent. It should end with _exit(0). */
pid_t spawn(void);
/* Waits for a child, which must exit with 0. */
void join(pid_t child);
/* Kills a child, which must have been alive, and waits for it. */
void kill_and_join(pid_t child);
/* Returns once a process sleeps in this ioctl. */
void await_asleep_in(pid_t process, unsigned long request);

/* Zeroed memory that children share. */
void *shared_memory(size_t size);
/* Zeroed private memory, with an inaccessible page on each side. */
void *guarded_memory(size_t size);

/* Becomes an ordinary user. Until it acts as root again, the process has no capability. */
void act_as(uid_t user);
void drop_capability(int capability);

/* From now on, a signal that does not restart system calls keeps arriving. */
void start_signals(void);
/* Returns how many arrived. */
int stop_signals(void);

#endif
