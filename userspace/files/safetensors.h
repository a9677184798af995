/* SPDX-License-Identifier: MIT */
/* The safetensors format. */
#ifndef TSR_FILES_SAFETENSORS_H
#define TSR_FILES_SAFETENSORS_H

#include "files/entry.h"

bool tsr_safetensors_detect(const char *bytes, size_t size);

/* Takes only what was detected. Each entry comes with its array or its error. */
struct tsr_error *tsr_safetensors_list(const char *bytes, size_t size, struct tsr_entries *entries);

#endif
