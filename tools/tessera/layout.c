// SPDX-License-Identifier: MIT
/* tessera layout. */
#include <inttypes.h>
#include <stdio.h>

#include <tessera/file.h>

#include "command.h"
#include "fault.h"
#include "outputs.h"
#include "picture.h"
#include "text.h"
#include "view.h"
#include "watchdog.h"

static struct tsr_error *explain(const struct tsr_shape *shape)
{
	struct tsr_tensor view = view_of(shape, NULL);
	uint64_t elements = view_size(&view, 0) / tsr_type_size(view.type);
	uint64_t slots = tsr_shape_slots(shape), size = tsr_shape_size(shape);

	printf("shape     %s\n", SHAPE_TEXT(shape));
	printf("elements  %" PRIu64 "\n", elements);
	printf("slots     %" PRIu64 "\n", slots);
	printf("padding   %" PRIu64 " slot%s (%.1f%%)\n", slots - elements,
	       plural(slots - elements), 100 * (double)(slots - elements) / (double)(slots ?: 1));
	printf("size      %" PRIu64 " byte%s", size, plural(size));
	if (size >= 1024)
		printf(" (%s)", SIZE_TEXT(size));
	putchar('\n');
	return elements && view.rank ? picture_print(shape) : NULL;
}

static struct tsr_error *convert(const struct tsr_shape *shape, struct tsr_file *file,
				 const struct words *paths, bool pack)
{
	struct tsr_tensor wanted = view_of(shape, NULL), got;
	struct tsr_error *error;

	if (tsr_file_count(file) != 1)
		return tsr_error_create(TSR_INVALID, "%s holds %zu tensors: give a file with one",
					paths->items[0], tsr_file_count(file));
	TRY(tsr_file_tensor(file, 0, wanted.type, &got));
	if (!view_same_type(&got, &wanted))
		return tsr_error_create(TSR_INVALID, "the shape is %s, but %s holds %s",
					TYPE_TEXT(&wanted), paths->items[0], TYPE_TEXT(&got));
	watchdog_phase("writing the output");
	outputs_lock();
	error = pack ? tsr_file_save_packed(paths->items[1], shape, &got) :
		       tsr_npy_save(paths->items[1], &got);
	outputs_unlock();
	return error;
}

static struct tsr_error *convert_file(const struct tsr_shape *shape, const struct words *paths,
				      bool pack)
{
	struct tsr_error *error;
	struct tsr_file *file;

	TRY(watchdog_start(0));
	watchdog_phase("reading the input");
	TRY(pack ? tsr_file_open(paths->items[0], &file) :
		   tsr_file_open_packed(paths->items[0], shape, &file));
	error = convert(shape, file, paths, pack);
	tsr_file_close(file);
	return error;
}

static struct tsr_error *layout(const struct settings *settings)
{
	struct tsr_shape *shape;
	struct tsr_error *error;

	TRY(tsr_shape_parse(settings->operand, &shape));
	if (settings->pack.count)
		error = convert_file(shape, &settings->pack, true);
	else if (settings->unpack.count)
		error = convert_file(shape, &settings->unpack, false);
	else
		error = explain(shape);
	tsr_shape_destroy(shape);
	return error;
}

static const char *check(const struct settings *settings)
{
	return settings->pack.count && settings->unpack.count ?
		       "give --pack or --unpack, not both" :
		       NULL;
}

const struct command layout_command = {
	.name = "layout",
	.operand = "SHAPE",
	.synopsis = "[--pack IN.npy OUT.bin | --unpack IN.bin OUT.npy]",
	.summary = "explain a shape's layout, or pack or unpack a file",
	.description =
		"SHAPE is in XLA's notation, which needs quotes in a shell:\n"
		"  type[dims]{minor_to_major:T(tile)...L(multiple)E(bits)S(space)}\n"
		"With no option, it prints the size, the padding and a picture of the tiles.\n",
	.examples = "  tessera layout 'f32[3,5]{1,0:T(2,2)}'\n"
		    "  tessera layout 'bf16[256,512]{1,0:T(8,128)(2,1)}' --pack w.npy w.bin\n",
	.options = TAKES(PACK) | TAKES(UNPACK),
	.check = check,
	.run = layout,
};
