// SPDX-License-Identifier: MIT
/* Any bytes that begin as safetensors do must give an error, or tensors that can be read. */
#include "files/safetensors.h"
#include "tensor_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	return tsr_safetensors_detect((const char *)data, size) ? read_tensor_file(data, size) : 0;
}
