/* SPDX-License-Identifier: MIT */
/* NumPy's .npy format. */
#ifndef TSR_FILES_NPY_H
#define TSR_FILES_NPY_H

#include "files/entry.h"

#define TSR_NPY_MAGIC "\x93NUMPY"
#define TSR_NPY_HEADER_ROOM 512

/* Fills @array from the whole of a file. If array->owned is set, @bytes are those bytes. */
struct tsr_error *tsr_npy_decode(const char *bytes, size_t size, struct tsr_array *array);

/* Writes a header and returns its size, which does not depend on the first dimension. */
size_t tsr_npy_encode_header(char header[TSR_NPY_HEADER_ROOM], const struct tsr_shape *shape);

#endif
