/* SPDX-License-Identifier: MIT */
/* The files that a run is writing. None appears until all are whole. */
#ifndef TOOL_OUTPUTS_H
#define TOOL_OUTPUTS_H

#include <tessera/file.h>

#define WHOLE SIZE_MAX /* in place of a part */

/* Makes @folder, and any parents that it lacks, for up to @count files. */
struct tsr_error *outputs_start(const char *folder, size_t count);

/* Starts FOLDER/<stem><number>[.part<part>].npy, as tsr_npy_create() does. The set keeps @npy. */
struct tsr_error *outputs_add(const char *stem, size_t number, size_t part,
			      const struct tsr_shape *shape, struct tsr_npy **npy);

struct tsr_error *outputs_append(struct tsr_npy *npy, const struct tsr_tensor *rows);
struct tsr_error *outputs_flush(void);
struct tsr_error *outputs_commit(void);

/* Ends the set. Unless it was committed, that removes its drafts and the folders made for it. */
void outputs_close(void);

/* The same from another thread, as the process is about to end. No later call here returns. */
void outputs_abandon(void);

/* Around any other writing of a file, so that the process does not end in the middle of it. */
void outputs_lock(void);
void outputs_unlock(void);

#endif
