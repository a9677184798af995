// SPDX-License-Identifier: MIT
/* The registers of the control page: their names, and their values as text. */
#include "bringup/registers.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"

/* The script works the offsets out for the manual, and the compiler checks them here. */
#define ROW(name, offset, ...) _Static_assert(OFFSET_OF(name) == (offset), #name " is elsewhere");
#include "bringup/register_table.h"
#undef ROW

const struct register_row register_rows[] = {
#define ROW(name, offset, form, ...) { #name, offset, FORM_##form, __VA_ARGS__ },
#include "bringup/register_table.h"
};

const size_t register_count = COUNT(register_rows);

const struct register_row *register_at(uint32_t offset)
{
	for (size_t i = 0; i < register_count; i++) {
		if (register_rows[i].offset == offset)
			return &register_rows[i];
	}
	return NULL;
}

/* Decimal, or hexadecimal with 0x. A leading zero does not mean octal. */
static bool parse_number(const char *text, size_t length, uint32_t *value)
{
	char *end;
	unsigned long long number = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);

	*value = (uint32_t)number;
	return isdigit((unsigned char)*text) && end == text + length && number <= UINT32_MAX;
}

bool register_parse_offset(const char *text, size_t length, uint32_t *offset)
{
	for (size_t i = 0; i < register_count; i++) {
		const char *name = register_rows[i].name;

		*offset = register_rows[i].offset;
		if (strlen(name) == length && !strncasecmp(text, name, length))
			return true;
	}
	return parse_number(text, length, offset) && *offset < TSR_HW_CONTROL_SIZE &&
	       *offset % sizeof(uint32_t) == 0;
}

bool register_parse_value(uint32_t offset, const char *text, uint32_t *value)
{
	const struct register_row *row = register_at(offset);

	for (const struct value_name *known = row ? row->names : NULL; known && known->name;
	     known++) {
		*value = known->value;
		if (!strcasecmp(text, known->name))
			return true;
	}
	return parse_number(text, strlen(text), value);
}

bool register_is_wide(uint32_t offset)
{
	const struct register_row *row = register_at(offset);

	return row && row->form >= FORM_ADDRESS;
}

static const char *name_of(const struct value_name *known, uint64_t value)
{
	while (known->name && known->value != value)
		known++;
	return known->name ?: value ? "unknown" : "none";
}

const char *register_decode(uint32_t offset, uint64_t value, char text[TEXT_SIZE])
{
	const struct register_row *row = register_at(offset);

	switch (row ? row->form : FORM_NUMBER) {
	case FORM_NAMED:
		return name_of(row->names, value);
	case FORM_SIZE:
		return text_of_size(value, text);
	case FORM_VERSION:
		snprintf(text, TEXT_SIZE, "%" PRIu64 ".%" PRIu64, value >> 16, value & 0xffff);
		break;
	case FORM_LETTERS:
		for (int i = 0; i < 4; i++, value >>= 8)
			text[i] = (char)(isgraph(value & 0xff) ? value : '.');
		text[4] = '\0';
		break;
	case FORM_ADDRESS:
		snprintf(text, TEXT_SIZE, "%#" PRIx64, value);
		break;
	default:
		snprintf(text, TEXT_SIZE, "%" PRIu64, value);
	}
	return text;
}
