// SPDX-License-Identifier: MIT
/* Writing XLA's notation. */
#include <inttypes.h>
#include <stdio.h>

#include "error/error.h"
#include "layout/shape.h"

struct writer {
	char *text;
	size_t size, length;
};

TSR_PRINTF(2, 3)
static void put(struct writer *w, const char *format, ...)
{
	bool room = w->length < w->size;
	va_list args;

	va_start(args, format);
	w->length += vsnprintf(room ? w->text + w->length : NULL, room ? w->size - w->length : 0,
			       format, args);
	va_end(args);
}

static void put_array(struct writer *w, enum tsr_type type, int rank, const int64_t *dims)
{
	if (tsr_type_is_valid(type))
		put(w, "%s[", tsr_types[type].name);
	else
		put(w, "(type %d)[", (int)type);
	if (rank < 0 || rank > TSR_MAX_RANK || (rank && !dims)) {
		put(w, "rank %d%s]", rank, dims ? "" : ", NULL dims");
		return;
	}
	for (int d = 0; d < rank; d++)
		put(w, "%s%" PRId64, d ? "," : "", dims[d]);
	put(w, "]");
}

static void put_tile(struct writer *w, const struct tsr_tile *tile)
{
	for (int i = 0; i < tile->rank; i++) {
		put(w, i ? "," : "(");
		if (tile->dims[i] == TSR_TILE_MERGE)
			put(w, "*");
		else
			put(w, "%d", tile->dims[i]);
	}
	put(w, ")");
}

static void put_layout(struct writer *w, const struct tsr_shape *shape)
{
	bool attributes = shape->tile_count || shape->tail_multiple || shape->element_bits ||
			  shape->memory_space;
	bool permuted = false;

	for (int i = 0; i < shape->rank; i++)
		permuted |= shape->minor_to_major[i] != shape->rank - 1 - i;
	if (!attributes && !permuted)
		return;

	put(w, "{");
	for (int i = 0; i < shape->rank; i++)
		put(w, "%s%d", i ? "," : "", shape->minor_to_major[i]);
	put(w, "%s%s", attributes ? ":" : "", shape->tile_count ? "T" : "");
	for (int i = 0; i < shape->tile_count; i++)
		put_tile(w, &shape->tiles[i]);
	if (shape->tail_multiple)
		put(w, "L(%d)", shape->tail_multiple);
	if (shape->element_bits)
		put(w, "E(%d)", shape->element_bits);
	if (shape->memory_space)
		put(w, "S(%d)", shape->memory_space);
	put(w, "}");
}

size_t tsr_shape_format(const struct tsr_shape *shape, char *text, size_t size)
{
	struct writer w = { text, size, 0 };

	put_array(&w, shape->type, shape->rank, shape->dims);
	put_layout(&w, shape);
	return w.length;
}

const char *tsr_shape_text(const struct tsr_shape *shape, char text[TSR_SHAPE_TEXT_SIZE])
{
	tsr_shape_format(shape, text, TSR_SHAPE_TEXT_SIZE);
	return text;
}

const char *tsr_tensor_text(const struct tsr_tensor *tensor, char text[TSR_SHAPE_TEXT_SIZE])
{
	struct writer w = { text, TSR_SHAPE_TEXT_SIZE, 0 };

	put_array(&w, tensor->type, tensor->rank, tensor->dims);
	return text;
}
