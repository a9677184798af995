// SPDX-License-Identifier: MIT
/* Between a tensor in host memory and its parts on the devices of a group. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "runtime/buffer.h"
#include "runtime/converter.h"
#include "runtime/group.h"
#include "runtime/hosts.h"

/* How a tensor is cut. */
struct cut {
	const struct tsr_group *group;
	const struct tsr_tensor *whole;
	int axis;
	struct tsr_shape all, part;
	int64_t strides[TSR_MAX_RANK];
};

/* One device's copy. */
struct piece {
	struct tsr_buffer *buffer;
	struct tsr_event *done;
};

static struct tsr_error *plan(struct cut *cut, const struct tsr_group *group,
			      const struct tsr_tensor *whole, int axis)
{
	int64_t count = (int64_t)group->info.device_count;
	int64_t stride = (int64_t)tsr_type_size(whole->type);

	*cut = (struct cut){ .group = group, .whole = whole, .axis = axis };
	TSR_TRY(tsr_group_check(group));
	TSR_TRY(tsr_shape_init(&cut->all, whole->type, whole->rank, whole->dims));
	cut->part = cut->all;
	for (int d = whole->rank - 1; d >= 0; stride *= whole->dims[d--])
		cut->strides[d] = whole->strides ? whole->strides[d] : stride;
	if (axis == TSR_REPLICATED)
		return NULL;
	if (axis < 0 || axis >= whole->rank)
		return tsr_error_create(TSR_INVALID,
					"%s has no axis %d: give one of its %d, or TSR_REPLICATED",
					TSR_SHAPE_TEXT(&cut->all), axis, whole->rank);
	if (whole->dims[axis] % count)
		return tsr_error_create(TSR_INVALID,
					"axis %d of %s does not divide among %" PRId64
					" devices: pad it to a multiple of that",
					axis, TSR_SHAPE_TEXT(&cut->all), count);
	cut->part.dims[axis] /= count;
	return NULL;
}

static struct tsr_tensor view_of(const struct cut *cut, size_t local)
{
	struct tsr_tensor view = { cut->whole->data, cut->part.type, cut->part.rank, cut->part.dims,
				   cut->strides };
	int64_t number = (int64_t)(cut->group->info.first + local);

	if (cut->axis != TSR_REPLICATED && view.data && tsr_shape_elements(&cut->part))
		view.data = (char *)view.data +
			    number * cut->part.dims[cut->axis] * cut->strides[cut->axis];
	return view;
}

static struct tsr_error *check_part(const struct cut *cut, const struct tsr_buffer *part,
				    size_t local)
{
	const struct tsr_device *device = cut->group->devices[local];

	if (!part)
		return tsr_error_create(TSR_INVALID, "part %zu is NULL", local);
	if (part->device != device)
		return tsr_error_create(TSR_INVALID,
					"part %zu is not on device %zu of this host, %s", local,
					local, device->backend->info.name);
	if (!tsr_shape_compatible(&part->shape, &cut->part))
		return tsr_error_create(TSR_INVALID,
					"part %zu is %s, but each device's part of %s is %s", local,
					TSR_SHAPE_TEXT(&part->shape), TSR_SHAPE_TEXT(&cut->all),
					TSR_SHAPE_TEXT(&cut->part));
	return NULL;
}

/* The copies run side by side. All have ended when this returns, with the first error. */
static struct tsr_error *copy_pieces(const struct cut *cut, struct piece *pieces, size_t count,
				     bool to_host)
{
	struct tsr_error *error = NULL;
	size_t started = 0;

	for (; !error && started < count; started++) {
		struct tsr_tensor view = view_of(cut, started);

		error = (to_host ? tsr_buffer_read : tsr_buffer_write)(
			pieces[started].buffer, &view, NULL, &pieces[started].done);
		error = tsr_error_wrap(error, "on %s",
				       cut->group->devices[started]->backend->info.name);
	}
	for (size_t i = 0; i < started && pieces[i].done; i++) {
		struct tsr_error *outcome = tsr_event_wait(pieces[i].done, TSR_FOREVER);

		tsr_event_destroy(pieces[i].done);
		if (error)
			tsr_error_destroy(outcome);
		else
			error = tsr_error_wrap(outcome, "on %s",
					       cut->group->devices[i]->backend->info.name);
	}
	return error;
}

struct tsr_error *tsr_group_scatter(struct tsr_group *group, const struct tsr_tensor *from,
				    int axis, struct tsr_buffer **parts)
{
	TSR_TRACE_CALL();
	size_t count = group->info.local_count;
	struct tsr_error *error = NULL;
	struct piece *pieces;
	struct cut cut;

	TSR_TRY(plan(&cut, group, from, axis));
	pieces = calloc(count, sizeof(*pieces));
	if (!pieces)
		return tsr_error_no_memory();
	for (size_t i = 0; !error && i < count; i++) {
		pieces[i].buffer = parts[i];
		error = parts[i] ?
				check_part(&cut, parts[i], i) :
				tsr_buffer_create(group->devices[i], &cut.part, &pieces[i].buffer);
	}
	if (!error)
		error = copy_pieces(&cut, pieces, count, false);
	for (size_t i = 0; i < count; i++) {
		if (!error)
			parts[i] = pieces[i].buffer;
		else if (!parts[i])
			tsr_buffer_destroy(pieces[i].buffer);
	}
	free(pieces);
	return error;
}

static struct tsr_error *compile_all_gather(const struct cut *cut, struct tsr_program **program)
{
	size_t count = cut->group->info.device_count, size;
	struct tsr_compile_options options = { .size = sizeof(options),
					       .source_name = "tsr_group_gather",
					       .replicas = count };
	struct tsr_error *error;
	char *source = NULL;
	FILE *out = open_memstream(&source, &size);
	bool failed;

	if (!out)
		return tsr_error_no_memory();
	tsr_print_tensor_type(out, "module @gather {\nfunc.func public @main(%part: ", &cut->part,
			      cut->part.dims);
	tsr_print_tensor_type(out, ") -> ", &cut->all, cut->all.dims);
	fprintf(out,
		" {\n%%all = \"stablehlo.all_gather\"(%%part) {all_gather_dim = %d : i64, replica_groups = dense<[[0",
		cut->axis);
	for (size_t i = 1; i < count; i++)
		fprintf(out, ", %zu", i);
	fprintf(out, "]]> : tensor<1x%zuxi64>}", count);
	tsr_print_tensor_type(out, " : (", &cut->part, cut->part.dims);
	tsr_print_tensor_type(out, ") -> ", &cut->all, cut->all.dims);
	tsr_print_tensor_type(out, "\nreturn %all : ", &cut->all, cut->all.dims);
	fputs("\n}\n}\n", out);
	failed = ferror(out);
	error = fclose(out) || failed ? tsr_error_no_memory() :
					tsr_program_compile(source, size, &options, program);
	free(source);
	return error;
}

/* Only devices can reach other hosts, so they do the gathering. */
static struct tsr_error *gather_from_hosts(struct tsr_group *group, const struct cut *cut,
					   struct tsr_buffer *const *parts)
{
	size_t count = group->info.local_count;
	struct tsr_executable **executables = calloc(count, sizeof(struct tsr_executable *));
	struct tsr_buffer **wholes = calloc(count, sizeof(struct tsr_buffer *));
	struct tsr_program *program = NULL;
	struct tsr_error *error;

	error = executables && wholes ? compile_all_gather(cut, &program) : tsr_error_no_memory();
	if (!error)
		error = tsr_group_load(group, program, NULL, executables);
	if (!error)
		error = tsr_group_launch(group, executables, parts, 1, wholes, 1, NULL, NULL);
	if (!error)
		error = tsr_buffer_read(wholes[0], cut->whole, NULL, NULL);
	for (size_t i = 0; program && i < count; i++) {
		tsr_buffer_destroy(wholes[i]);
		tsr_executable_destroy(executables[i]);
	}
	tsr_program_release(program);
	free(wholes);
	free(executables);
	return error;
}

struct tsr_error *tsr_group_gather(struct tsr_group *group, struct tsr_buffer *const *parts,
				   int axis, const struct tsr_tensor *to)
{
	TSR_TRACE_CALL();
	size_t count = axis == TSR_REPLICATED ? 1 : group->info.local_count;
	struct tsr_error *error;
	struct piece *pieces;
	struct cut cut;

	error = plan(&cut, group, to, axis);
	for (size_t i = 0; !error && i < count; i++)
		error = check_part(&cut, parts[i], i);
	if (group->hosts && axis != TSR_REPLICATED) {
		error = error ?: gather_from_hosts(group, &cut, parts);
		/* The others would pair this gather with our next. */
		if (error)
			tsr_hosts_fail(group->hosts, error);
		return error;
	}
	TSR_TRY(error);
	if (axis == TSR_REPLICATED)
		return tsr_buffer_read(parts[0], to, NULL, NULL);
	pieces = calloc(count, sizeof(*pieces));
	if (!pieces)
		return tsr_error_no_memory();
	for (size_t i = 0; i < count; i++)
		pieces[i].buffer = parts[i];
	error = copy_pieces(&cut, pieces, count, true);
	free(pieces);
	return error;
}
