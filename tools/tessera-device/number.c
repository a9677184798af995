// SPDX-License-Identifier: MIT
/* Numbers in options and in fault commands. */
#include "number.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

bool tsr_number_parse(const char *text, uint64_t most, uint64_t *value)
{
	static const char units[] = "KMGT";
	unsigned int shift = 0;
	uint64_t number;
	char *end;

	if (!isdigit((unsigned char)text[0]))
		return false;
	errno = 0;
	number = strtoull(text, &end, strncmp(text, "0x", 2) ? 10 : 16);
	if (errno)
		return false;
	if (*end) {
		const char *unit = strchr(units, toupper((unsigned char)*end));

		if (!unit || end[1])
			return false;
		shift = 10 * (unsigned int)(unit - units + 1);
	}
	if (number > most >> shift)
		return false;
	*value = number << shift;
	return true;
}
