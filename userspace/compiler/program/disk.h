/* SPDX-License-Identifier: MIT */
/* The compile cache on disk: a folder of .tsr files, which any number of processes may share. */
#ifndef TSR_COMPILER_PROGRAM_DISK_H
#define TSR_COMPILER_PROGRAM_DISK_H

#include <limits.h>

#include "compiler/program/fingerprint.h"

struct tsr_disk {
	char folder[PATH_MAX - 64]; /* empty if there is nowhere to keep one */
	uint64_t limit; /* bytes */
};

/* Reads the environment. @enabled is false if the user has turned the whole cache off. */
struct tsr_error *tsr_disk_configure(struct tsr_disk *disk, bool *enabled);

/* Each returns false on a failure. Finding no entry is not one, and leaves *@program alone. */
bool tsr_disk_find(const struct tsr_disk *disk, const struct tsr_fingerprint *key,
		   struct tsr_program **program);
bool tsr_disk_store(const struct tsr_disk *disk, const struct tsr_fingerprint *key,
		    const struct tsr_program *program);

#endif
