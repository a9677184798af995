// SPDX-License-Identifier: MIT
/* Any bytes that begin as a .npy file does must give an error, or tensors that can be read. */
#include "files/npy.h"
#include "tensor_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	return tsr_starts_with((const char *)data, size, TSR_NPY_MAGIC) ?
		       read_tensor_file(data, size) :
		       0;
}
