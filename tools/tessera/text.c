// SPDX-License-Identifier: MIT
/* Values as text, for people. */
#include "text.h"

#include <inttypes.h>
#include <limits.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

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

const char *text_format(char text[TEXT_SIZE], const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(text, TEXT_SIZE, format, args);
	va_end(args);
	return text;
}

struct filter {
	const char *locale_name;
	bool (*keeps)(wchar_t character);
	const char *replacement;
	locale_t locale; /* made on first use */
};

static const char *apply(struct filter *filter, const char *bytes, char text[TEXT_SIZE])
{
	char *to = text;
	locale_t outer;

	if (!filter->locale)
		filter->locale = newlocale(LC_CTYPE_MASK, filter->locale_name, 0) ?:
					 newlocale(LC_CTYPE_MASK, "C", 0);
	outer = uselocale(filter->locale);
	while (*bytes && to + MB_LEN_MAX < text + TEXT_SIZE) {
		wchar_t character;
		size_t length =
			mbrtowc(&character, bytes, strnlen(bytes, MB_LEN_MAX), &(mbstate_t){ 0 });
		bool valid = length && length <= MB_LEN_MAX;

		to = valid && filter->keeps(character) ? mempcpy(to, bytes, length) :
							 stpcpy(to, filter->replacement);
		bytes += valid ? length : 1;
	}
	*to = '\0';
	uselocale(outer);
	return text;
}

/* Those of no width include the marks that turn the rest of a line round. */
static bool takes_room(wchar_t character)
{
	return wcwidth(character) > 0;
}

const char *text_printable(const char *bytes, char text[TEXT_SIZE])
{
	static struct filter filter = { "", takes_room, "?", 0 };

	return apply(&filter, bytes, text);
}

static bool is_harmless(wchar_t character)
{
	return character < 0x7f || (character >= 0xa0 && character <= 0x10ffff);
}

const char *text_as_utf8(const char *bytes, char text[TEXT_SIZE])
{
	static struct filter filter = { "C.UTF-8", is_harmless, "\ufffd", 0 };

	return apply(&filter, bytes, text);
}

bool text_may_colour(void)
{
	const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");

	return isatty(STDOUT_FILENO) && !(refusal && *refusal) && terminal &&
	       strcmp(terminal, "dumb") != 0;
}
