/* SPDX-License-Identifier: MIT */
/* Programs that copy a box of one tensor into another, whatever their layouts. */
#ifndef TSR_RUNTIME_CONVERTER_H
#define TSR_RUNTIME_CONVERTER_H

#include <stdio.h>

#include "runtime/executable.h"

struct tsr_conversion {
	const struct tsr_shape *to, *from;
	int64_t to_start[TSR_MAX_RANK], from_start[TSR_MAX_RANK], dims[TSR_MAX_RANK];
	bool whole; /* the box fills @to */
};

/*
 * Gives an executable, for tsr_executable_destroy(), whose result is the destination. Its first
 * argument is the source, and unless the box is whole its second is the destination.
 */
struct tsr_error *tsr_converter_get(struct tsr_device *device,
				    const struct tsr_conversion *conversion,
				    struct tsr_executable **executable);

/* With the device's lock: unloads all but the @keep that were used last. */
void tsr_converters_trim(struct tsr_device *device, size_t keep);

/* Writes @before, and then the MLIR type with the elements and rank of @shape, and with @dims. */
void tsr_print_tensor_type(FILE *out, const char *before, const struct tsr_shape *shape,
			   const int64_t *dims);

#endif
