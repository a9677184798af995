// SPDX-License-Identifier: MIT
/* Any bytes that begin as a zip archive does must give an error, or tensors that can be read. */
#include "files/npz.h"
#include "tensor_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	return tsr_npz_detect((const char *)data, size) ? read_tensor_file(data, size) : 0;
}
