/* SPDX-License-Identifier: MIT */
/* Values as text, for people. Each string lasts to the end of the block that asked for it. */
#ifndef TOOL_TEXT_H
#define TOOL_TEXT_H

#include <tessera/shape.h>

#define TEXT_SIZE 768
#define TEXT_ROOM ((char[TEXT_SIZE]){ 0 })

/* "f32[2,3]{0,1}" */
#define SHAPE_TEXT(shape) text_of_shape(shape, TEXT_ROOM)
/* "f32[2,3]" */
#define TYPE_TEXT(tensor) text_of_type(tensor, TEXT_ROOM)
/* "1.5 MiB" */
#define SIZE_TEXT(bytes) text_of_size(bytes, TEXT_ROOM)

const char *text_of_shape(const struct tsr_shape *shape, char text[TEXT_SIZE]);
const char *text_of_type(const struct tsr_tensor *tensor, char text[TEXT_SIZE]);
const char *text_of_size(uint64_t bytes, char text[TEXT_SIZE]);

static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

#endif
