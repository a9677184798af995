/* SPDX-License-Identifier: MIT */
/* Numbers in options and in fault commands. */
#ifndef TSR_DEVICE_NUMBER_H
#define TSR_DEVICE_NUMBER_H

#include <stdbool.h>
#include <stdint.h>

/* Reads all of @text: decimal or 0x hexadecimal, times K, M, G or T, and no more than @most. */
bool tsr_number_parse(const char *text, uint64_t most, uint64_t *value);

#endif
