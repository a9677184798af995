// SPDX-License-Identifier: MIT
/* Fetching the parts of a result, and putting each in its place. */
#include "gather.h"

#include <stdlib.h>

#include "fault.h"
#include "outputs.h"
#include "view.h"

struct tsr_error *gather_start(const struct team *team, struct cut cut,
			       const struct tsr_shape *part, size_t number, struct tsr_npy **file)
{
	struct tsr_tensor view = view_of(part, NULL);
	struct tsr_shape *shape;
	struct tsr_error *error;
	struct piece whole;

	TRY(cut_whole(cut, team->grid, &view, &whole));
	TRY(tsr_shape_create(view.type, whole.view.rank, whole.dims, &shape));
	error = team->info->host ? NULL : outputs_add("result", number, WHOLE, shape, file);
	tsr_shape_destroy(shape);
	return error;
}

/* Sets a row-major row of @rows for each device whose part is needed. */
static struct tsr_error *fetch(struct team *team, struct cut cut, struct tsr_tensor part,
			       struct tsr_buffer *const *buffers, char *rows)
{
	size_t size = view_size(&part, 0);

	for (size_t i = 0; i < team->info->local_count; i++) {
		part.data = rows + (team->info->first + i) * size;
		if (buffers[i] && !cut_repeats(cut, team->grid, team_part(team, i)))
			TRY(tsr_buffer_read(buffers[i], &part, NULL, NULL));
	}
	/* Host 0 has device 0, and so all that is needed. */
	if (!cut.stacked && cut.replica_axis == CUT_NONE && cut.partition_axis == CUT_NONE &&
	    team->assignment[0] == 0)
		return NULL;
	return team_share(team, rows, size);
}

/* Copies row-major bytes into the axes of @to from @axis on. Returns what follows them. */
static const char *place(const struct tsr_tensor *to, int axis, char *data, const char *from)
{
	uint64_t size = view_size(to, axis);
	bool dense = true;

	for (int d = axis; d < to->rank; d++)
		dense &= (uint64_t)to->strides[d] == view_size(to, d + 1);
	if (dense) {
		memcpy(data, from, size);
		return from + size;
	}
	for (int64_t i = 0; i < to->dims[axis]; i++)
		from = place(to, axis + 1, data + i * to->strides[axis], from);
	return from;
}

static struct tsr_error *assemble(const struct team *team, struct cut cut,
				  const struct tsr_tensor *part, const char *rows,
				  struct tsr_npy *file)
{
	size_t size = view_size(part, 0);
	struct piece whole, share;
	struct tsr_error *error;

	TRY(cut_whole(cut, team->grid, part, &whole));
	whole.view.data = malloc(view_size(&whole.view, 0) + 1);
	if (!whole.view.data)
		return fault_no_memory();
	for (size_t p = 0; size && p < grid_size(team->grid); p++) {
		if (cut_repeats(cut, team->grid, p))
			continue;
		cut_part(cut, team->grid, p, &whole.view, &share);
		place(&share.view, 0, share.view.data, rows + team->assignment[p] * size);
	}
	error = outputs_append(file, &whole.view);
	free(whole.view.data);
	return error;
}

struct tsr_error *gather_save(struct team *team, struct cut cut, const struct tsr_shape *part,
			      struct tsr_buffer *const *buffers, struct tsr_npy *file)
{
	struct tsr_tensor view = view_of(part, NULL);
	char *rows = calloc(team->info->device_count, view_size(&view, 0) ?: 1);
	struct tsr_error *error;

	if (!rows)
		return fault_no_memory();
	error = fetch(team, cut, view, buffers, rows);
	if (!error && file)
		error = assemble(team, cut, &view, rows, file);
	free(rows);
	return error;
}
