// SPDX-License-Identifier: MIT
/* Values as text, for people. */
#include "text.h"

#include <inttypes.h>
#include <stdio.h>

const char *text_of_shape(const struct tsr_shape *shape, char text[TEXT_SIZE])
{
	tsr_shape_format(shape, text, TEXT_SIZE);
	return text;
}

const char *text_of_type(const struct tsr_tensor *tensor, char text[TEXT_SIZE])
{
	int length = snprintf(text, TEXT_SIZE, "%s[", tsr_type_name(tensor->type));

	for (int d = 0; d < tensor->rank && length < TEXT_SIZE; d++)
		length += snprintf(text + length, TEXT_SIZE - length, "%s%" PRId64, d ? "," : "",
				   tensor->dims[d]);
	if (length < TEXT_SIZE)
		snprintf(text + length, TEXT_SIZE - length, "]");
	return text;
}

const char *text_of_size(uint64_t bytes, char text[TEXT_SIZE])
{
	int unit = 0;

	while (bytes >> (10 * unit) >= 1024)
		unit++;
	if (unit)
		snprintf(text, TEXT_SIZE, "%.4g %ciB",
			 (double)bytes / (double)(1ULL << (10 * unit)), "KMGTPE"[unit - 1]);
	else
		snprintf(text, TEXT_SIZE, "%" PRIu64 " B", bytes);
	return text;
}
