/* SPDX-License-Identifier: MIT */
/* A picture of where a layout puts a tensor's elements. */
#ifndef TOOL_PICTURE_H
#define TOOL_PICTURE_H

#include <tessera/shape.h>

/* @shape must have at least one dimension and one element. */
struct tsr_error *picture_print(const struct tsr_shape *shape);

#endif
