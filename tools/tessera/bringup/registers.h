/* SPDX-License-Identifier: MIT */
/* The registers of the control page: their names, and their values as text. */
#ifndef TOOL_BRINGUP_REGISTERS_H
#define TOOL_BRINGUP_REGISTERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <tessera/hw.h>

#include "text.h"

#define OFFSET_OF(name) ((uint32_t)offsetof(struct tsr_hw_control, name))

enum register_form {
	FORM_NUMBER,
	FORM_NAMED,
	FORM_VERSION,
	FORM_LETTERS,
	FORM_ADDRESS, /* this and the next are low halves, which the high one follows */
	FORM_SIZE,
};

struct value_name {
	const char *name;
	uint32_t value;
};

struct register_row {
	const char *name;
	uint32_t offset;
	enum register_form form;
	const char *writer, *meaning;
	const struct value_name *names; /* up to one with no name; NULL unless FORM_NAMED */
};

extern const struct register_row register_rows[];
extern const size_t register_count;

/* NULL if there is none. */
const struct register_row *register_at(uint32_t offset);

/* Reads @length bytes of @text: a register's name, or any aligned offset in the control page. */
bool register_parse_offset(const char *text, size_t length, uint32_t *offset);
/* Reads a number, or one of the names that the register at @offset has for its values. */
bool register_parse_value(uint32_t offset, const char *text, uint32_t *value);

/* Whether its value goes on in the next register. */
bool register_is_wide(uint32_t offset);

/* "running", "1.0", "4 GiB" */
#define DECODED(offset, value) register_decode(offset, value, TEXT_ROOM)
const char *register_decode(uint32_t offset, uint64_t value, char text[TEXT_SIZE]);

#endif
