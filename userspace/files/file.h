/* SPDX-License-Identifier: MIT */
/* Files of tensors that are already in memory. */
#ifndef TSR_FILES_FILE_H
#define TSR_FILES_FILE_H

#include <tessera/file.h>

/* As tsr_file_open(). @bytes must outlive the file, and @path is only for messages. */
struct tsr_error *tsr_file_open_memory(const char *path, const void *bytes, size_t size,
				       struct tsr_file **file);

#endif
