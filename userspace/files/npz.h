/* SPDX-License-Identifier: MIT */
/* NumPy's .npz format. */
#ifndef TSR_FILES_NPZ_H
#define TSR_FILES_NPZ_H

#include "files/entry.h"

bool tsr_npz_detect(const char *bytes, size_t size);
struct tsr_error *tsr_npz_list(const char *bytes, size_t size, struct tsr_entries *entries);

/* Inflates the member if need be, verifies its checksum, and fills entry->array. */
struct tsr_error *tsr_npz_decode(struct tsr_entry *entry);

#endif
