/* SPDX-License-Identifier: MIT */
/* Values as text, for people. Each string lasts to the end of the block that asked for it. */
#ifndef TOOL_TEXT_H
#define TOOL_TEXT_H

#include <stdbool.h>

#include <tessera/shape.h>

#define TEXT_SIZE 768
#define TEXT_ROOM ((char[TEXT_SIZE]){ 0 })

/* "f32[2,3]{0,1}" */
#define SHAPE_TEXT(shape) text_of_shape(shape, TEXT_ROOM)
/* "f32[2,3]" */
#define TYPE_TEXT(tensor) text_of_type(tensor, TEXT_ROOM)
/* "1.5 MiB" */
#define SIZE_TEXT(bytes) text_of_size(bytes, TEXT_ROOM)
/* As by printf(), cut if need be. */
#define FORMATTED(...) text_format(TEXT_ROOM, __VA_ARGS__)
/* Any bytes, with ? for each that a terminal of the user's locale might not show as a letter. */
#define PRINTABLE(bytes) text_printable(bytes, TEXT_ROOM)

const char *text_of_shape(const struct tsr_shape *shape, char text[TEXT_SIZE]);
const char *text_of_type(const struct tsr_tensor *tensor, char text[TEXT_SIZE]);
const char *text_of_size(uint64_t bytes, char text[TEXT_SIZE]);
const char *text_format(char text[TEXT_SIZE], const char *format, ...)
	__attribute__((format(printf, 2, 3)));
const char *text_printable(const char *bytes, char text[TEXT_SIZE]);

/* Any bytes, with U+FFFD for what is not UTF-8 and for control characters that JSON lets through. */
const char *text_as_utf8(const char *bytes, char text[TEXT_SIZE]);

/* Whether standard output is a terminal whose user has nothing against colour. */
bool text_may_colour(void);

static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

#endif
