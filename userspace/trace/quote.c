// SPDX-License-Identifier: MIT
/* Any bytes as a JSON string. */
#include "trace/quote.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* For the longest form of one character, and the end of the string. */
#define RESERVE sizeof("\\ufffd\"")

/* The length of the well-formed sequence of several bytes at @bytes, or 0. */
static int sequence_length(const unsigned char *bytes)
{
	static const uint32_t least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	int length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	uint32_t code = bytes[0] & (0x7f >> length);

	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
		return 0;
	for (int i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	if (code < least[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return 0;
	return length;
}

const char *tsr_quote(const char *text, char quoted[TSR_QUOTE_SIZE])
{
	const unsigned char *from = (const unsigned char *)text;
	char *to = quoted;

	*to++ = '"';
	while (*from && to + RESERVE <= quoted + TSR_QUOTE_SIZE) {
		int length = *from < 0x80 ? 1 : sequence_length(from);

		if (!length || *from < ' ' || *from == '"' || *from == '\\')
			to += sprintf(to, "\\u%04x", length ? *from : 0xfffd);
		else
			to = mempcpy(to, from, length);
		from += length ? length : 1;
	}
	memcpy(to, "\"", 2);
	return quoted;
}
