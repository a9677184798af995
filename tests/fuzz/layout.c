// SPDX-License-Identifier: MIT
/* Any text that reads as a shape must print as itself, and carry a tensor there and back. */
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "layout/shape.h"

#define MAX_SLOTS 8192

static void require(bool condition)
{
	if (!condition)
		abort();
}

static void round_trip(const struct tsr_shape *shape)
{
	size_t size = tsr_shape_elements(shape) * tsr_type_size(shape->type);
	uint8_t *values = malloc(size ?: 1), *back = malloc(size ?: 1);
	uint8_t *packed = malloc(tsr_shape_size(shape) ?: 1);
	struct tsr_tensor view = { values, shape->type, shape->rank, shape->dims, NULL };

	require(values && back && packed);
	for (size_t i = 0; i < size; i++)
		values[i] = i % (tsr_shape_has_nibbles(shape) ? 13 : 251) + 1;
	require(!tsr_shape_pack(shape, &view, packed));
	view.data = back;
	require(!tsr_shape_unpack(shape, packed, &view));
	require(memcmp(values, back, size) == 0);
	free(packed);
	free(back);
	free(values);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct tsr_shape shape, again;
	struct tsr_error *error = tsr_shape_init_text(&shape, (const char *)data, size);
	char text[TSR_SHAPE_TEXT_SIZE];

	if (error) {
		tsr_error_destroy(error);
		return 0;
	}
	size = tsr_shape_format(&shape, text, sizeof(text));
	require(size < sizeof(text));
	require(!tsr_shape_init_text(&again, text, size) && tsr_shape_equal(&shape, &again));
	if (tsr_shape_slots(&shape) <= MAX_SLOTS)
		round_trip(&shape);
	return 0;
}
