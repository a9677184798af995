// SPDX-License-Identifier: MIT
/* The tensors of a file on a device: one buffer for each layout in which one is wanted. */
#include <tessera/weights.h>

#include <string.h>

#include <tessera/file.h>

#include "runtime/buffer.h"
#include "runtime/executable.h"

struct copies {
	TSR_ARRAY(struct tsr_buffer *) buffers;
};

struct tsr_weights {
	struct tsr_device *device;
	struct tsr_file *file;
	char *path;
	pthread_mutex_t lock; /* protects @tensors and @file */
	struct copies tensors[];
};

struct tsr_error *tsr_weights_open(struct tsr_device *device, const char *path,
				   struct tsr_weights **new_weights)
{
	struct tsr_weights *weights;
	struct tsr_file *file;

	TSR_TRY(tsr_device_check(device));
	TSR_TRY(tsr_file_open(path, &file));
	weights = calloc(1, sizeof(*weights) + tsr_file_count(file) * sizeof(weights->tensors[0]));
	if (weights)
		weights->path = strdup(path);
	if (!weights || !weights->path) {
		free(weights);
		tsr_file_close(file);
		return tsr_error_no_memory();
	}
	weights->device = device;
	weights->file = file;
	pthread_mutex_init(&weights->lock, NULL);
	tsr_device_lock(device);
	device->users++;
	tsr_device_unlock(device);
	*new_weights = weights;
	return NULL;
}

void tsr_weights_close(struct tsr_weights *weights)
{
	if (!weights || tsr_device_is_inherited(weights->device))
		return;
	for (size_t i = 0; i < tsr_file_count(weights->file); i++) {
		struct copies *copies = &weights->tensors[i];

		while (copies->buffers.count)
			tsr_buffer_destroy(copies->buffers.items[--copies->buffers.count]);
		free(copies->buffers.items);
	}
	tsr_file_close(weights->file);
	tsr_device_lock(weights->device);
	tsr_device_leave(weights->device);
	pthread_mutex_destroy(&weights->lock);
	free(weights->path);
	free(weights);
}

static struct tsr_buffer *find_copy(const struct copies *copies, const struct tsr_shape *shape)
{
	for (size_t i = 0; i < copies->buffers.count; i++) {
		if (tsr_shapes_agree(&copies->buffers.items[i]->shape, shape))
			return copies->buffers.items[i];
	}
	return NULL;
}

static struct tsr_error *upload(struct tsr_weights *weights, size_t index,
				const struct tsr_shape *shape)
{
	struct copies *copies = &weights->tensors[index];
	struct tsr_tensor tensor;
	struct tsr_buffer *buffer;
	struct tsr_error *error;

	TSR_TRY(tsr_file_tensor(weights->file, index, shape->type, &tensor));
	if (!tsr_shape_matches(shape, &tensor))
		return tsr_error_create(TSR_INVALID, "%s has %s, but the program expects %s",
					weights->path, TSR_TENSOR_TEXT(&tensor),
					TSR_SHAPE_TEXT(shape));
	if (!TSR_ARRAY_RESERVE(&copies->buffers, 1))
		return tsr_error_no_memory();
	TSR_TRY(tsr_buffer_create(weights->device, shape, &buffer));
	error = tsr_buffer_write(buffer, &tensor, NULL, NULL);
	if (error) {
		tsr_buffer_destroy(buffer);
		return error;
	}
	buffer->shared = true;
	copies->buffers.items[copies->buffers.count++] = buffer;
	return NULL;
}

static struct tsr_error *upload_all(struct tsr_weights *weights, const struct tsr_program *program,
				    struct tsr_buffer *const *args)
{
	size_t matches = 0;

	for (size_t i = 0; i < program->info.arg_count; i++) {
		const struct tsr_parameter *arg = &program->args[i];
		int64_t index = tsr_file_find(weights->file, arg->name);

		matches += index >= 0;
		if (index >= 0 && !args[i] && !find_copy(&weights->tensors[index], arg->shape))
			TSR_TRY(tsr_error_wrap(upload(weights, index, arg->shape),
					       "argument %zu (%s)", i, arg->name));
	}
	if (matches)
		return NULL;
	return tsr_error_create(
		TSR_NOT_FOUND,
		"no tensor in %s has the name of an argument of %s (tessera inspect lists them)",
		weights->path, program->info.name);
}

struct tsr_error *tsr_weights_bind(struct tsr_weights *weights,
				   const struct tsr_executable *executable,
				   struct tsr_buffer **args, size_t arg_count)
{
	TSR_TRACE_CALL();
	const struct tsr_program *program = executable->program;
	struct tsr_error *error;

	TSR_TRY(tsr_device_check(weights->device));
	if (executable->device != weights->device)
		return tsr_foreign_error("the executable");
	if (arg_count != program->info.arg_count)
		return tsr_error_create(TSR_INVALID, "%s takes %zu arguments, not %zu",
					program->info.name, program->info.arg_count, arg_count);
	pthread_mutex_lock(&weights->lock);
	error = upload_all(weights, program, args);
	for (size_t i = 0; i < arg_count && !error; i++) {
		int64_t index = tsr_file_find(weights->file, program->args[i].name);

		if (index >= 0 && !args[i])
			args[i] = find_copy(&weights->tensors[index], program->args[i].shape);
	}
	pthread_mutex_unlock(&weights->lock);
	return error;
}
