/* SPDX-License-Identifier: MIT */
/* Weights: the named tensors of a file, kept on a device once for all programs that use them. */
#ifndef TESSERA_WEIGHTS_H
#define TESSERA_WEIGHTS_H

#include <tessera/executable.h>

#ifdef __cplusplus
extern "C" {
#endif

struct tsr_weights;

/* Opens a safetensors or .npz file. A tensor goes to the device when it is first bound. */
TSR_API TSR_MUST_CHECK struct tsr_error *
tsr_weights_open(struct tsr_device *device, const char *path, struct tsr_weights **weights);

/* Destroys its buffers too. */
TSR_API void tsr_weights_close(struct tsr_weights *weights);

/*
 * Sets each NULL in @args whose argument has the name of a tensor in the file, to a buffer in the
 * layout that @executable wants. Those buffers belong to @weights, and a launch never takes their
 * memory. Others stay NULL, for the caller to fill. It is an error if no name matches.
 */
TSR_API TSR_MUST_CHECK struct tsr_error *tsr_weights_bind(struct tsr_weights *weights,
							  const struct tsr_executable *executable,
							  struct tsr_buffer **args,
							  size_t arg_count);

#ifdef __cplusplus
}
#endif

#endif
