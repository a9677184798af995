// SPDX-License-Identifier: MIT
/* Element types and layouts, between PJRT's forms and ours. */
#include "shape.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "error.h"

/* By PJRT's number: our type, or else the name of the one that we lack. */
static const struct {
	enum tsr_type type;
	const char *missing;
} types[] = {
	[1] = { TSR_PRED, NULL },
	[2] = { TSR_S8, NULL },
	[3] = { TSR_S16, NULL },
	[4] = { TSR_S32, NULL },
	[5] = { TSR_S64, NULL },
	[6] = { TSR_U8, NULL },
	[7] = { TSR_U16, NULL },
	[8] = { TSR_U32, NULL },
	[9] = { TSR_U64, NULL },
	[10] = { TSR_F16, NULL },
	[11] = { TSR_F32, NULL },
	[12] = { TSR_F64, NULL },
	[13] = { TSR_BF16, NULL },
	[14] = { TSR_C64, NULL },
	[15] = { TSR_C128, NULL },
	[16] = { TSR_F8E5M2, NULL },
	[17] = { TSR_F8E4M3FN, NULL },
	[18] = { 0, "float8_e4m3b11fnuz" },
	[19] = { 0, "float8_e5m2fnuz" },
	[20] = { 0, "float8_e4m3fnuz" },
	[21] = { TSR_S4, NULL },
	[22] = { TSR_U4, NULL },
	[PJRT_TYPE_TOKEN] = { 0, "token" },
	[24] = { 0, "int2" },
	[25] = { 0, "uint2" },
	[26] = { 0, "float8_e4m3" },
	[27] = { 0, "float8_e3m4" },
	[28] = { 0, "float8_e8m0fnu" },
	[29] = { 0, "float4_e2m1fn" },
	[30] = { 0, "int1" },
	[31] = { 0, "uint1" },
};

int pjrt_type_of(enum tsr_type type)
{
	for (size_t i = 1; i < PJRT_COUNT(types); i++) {
		if (types[i].type == type)
			return (int)i;
	}
	return 0;
}

static void print_list(FILE *text, const int64_t *values, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (values[i] == PJRT_TILE_COMBINE)
			fprintf(text, "%s*", i ? "," : "");
		else
			fprintf(text, "%s%" PRId64, i ? "," : "", values[i]);
	}
}

static struct tsr_error *create_with_layout(enum tsr_type type, const int64_t *dims, size_t rank,
					    const struct pjrt_layout *layout,
					    struct tsr_shape **shape)
{
	const int64_t *tile = layout->tile_dims;
	struct tsr_error *error;
	char *notation = NULL;
	size_t size;
	FILE *text = open_memstream(&notation, &size);

	if (!text)
		return pjrt_no_memory();
	fprintf(text, "%s[", tsr_type_name(type));
	print_list(text, dims, rank);
	fputs("]{", text);
	print_list(text, layout->minor_to_major, layout->rank);
	for (size_t i = 0; i < layout->num_tiles; tile += layout->tile_ranks[i++]) {
		fputs(i ? "(" : ":T(", text);
		print_list(text, tile, layout->tile_ranks[i]);
		fputs(")", text);
	}
	fputs("}", text);
	error = fclose(text) ? pjrt_no_memory() : tsr_shape_parse(notation, shape);
	free(notation);
	return error;
}

struct tsr_error *pjrt_shape_create(int type, const int64_t *dims, size_t rank,
				    const struct pjrt_layout *layout, struct tsr_shape **shape)
{
	if (type <= 0 || (size_t)type >= PJRT_COUNT(types))
		return tsr_error_create(TSR_UNSUPPORTED, "Tessera does not know PJRT's type %d",
					type);
	if (types[type].missing)
		return tsr_error_create(TSR_UNSUPPORTED,
					"Tessera has no type %s: convert the array to a wider one",
					types[type].missing);
	if (!layout)
		return tsr_shape_create(types[type].type, (int)rank, dims, shape);
	if (layout->kind != PJRT_LAYOUT_TILED)
		return tsr_error_create(
			TSR_UNSUPPORTED,
			"a device layout must give an order and tiles, not strides");
	return create_with_layout(types[type].type, dims, rank, layout, shape);
}

size_t pjrt_dense_size(enum tsr_type type, const int64_t *dims, int rank)
{
	size_t size = tsr_type_size(type);

	for (int i = 0; i < rank; i++)
		size *= (size_t)dims[i];
	return size;
}

struct tsr_error *pjrt_strides(const struct tsr_shape *shape, const struct pjrt_layout *layout,
			       int64_t *strides)
{
	uint64_t stride = tsr_type_size(tsr_shape_type(shape)), seen = 0;
	int rank = tsr_shape_rank(shape);

	if (layout->kind != PJRT_LAYOUT_TILED || layout->num_tiles || layout->rank != (size_t)rank)
		return tsr_error_create(TSR_UNSUPPORTED,
					"a host layout must be an order of the %d dimensions",
					rank);
	for (int i = 0; i < rank; i++) {
		int64_t dim = layout->minor_to_major[i];

		if (dim < 0 || dim >= rank || (seen >> dim & 1))
			return tsr_error_create(TSR_INVALID,
						"a host layout must name each dimension once");
		seen |= (uint64_t)1 << dim;
		strides[dim] = (int64_t)stride;
		stride *= (uint64_t)tsr_shape_dims(shape)[dim];
	}
	return NULL;
}

char *pjrt_row_major_layout(size_t rank)
{
	size_t size = sizeof("{}") + rank * sizeof("18446744073709551615");
	char *text = malloc(size);
	size_t at = 1;

	if (!text)
		return NULL;
	text[0] = '{';
	while (rank--)
		at += (size_t)snprintf(text + at, size - at, "%zu%s", rank, rank ? "," : "");
	memcpy(text + at, "}", sizeof("}"));
	return text;
}

char *pjrt_layout_of(const struct tsr_shape *shape)
{
	char *text, *layout;
	size_t size;

	if (!shape)
		return pjrt_row_major_layout(0);
	size = tsr_shape_format(shape, NULL, 0) + 1;
	text = malloc(size);
	if (!text)
		return NULL;
	tsr_shape_format(shape, text, size);
	layout = strchr(text, '{');
	layout = layout ? strdup(layout) : pjrt_row_major_layout((size_t)tsr_shape_rank(shape));
	free(text);
	return layout;
}
