// SPDX-License-Identifier: MIT
/* Loading a program with its constants, and putting its faults into words. */
#include "runtime/executable.h"

#include <inttypes.h>
#include <string.h>

#include "runtime/buffer.h"

/* Constants that lie within so many bytes go to the device in one copy. */
#define GATHER_SIZE ((uint64_t)256 << 10)
#define LOCATION_SIZE 512

static struct tsr_error *locate(struct tsr_error *error, const struct tsr_program *program,
				uint32_t instruction)
{
	char location[LOCATION_SIZE];

	if (!tsr_program_instruction_location(program, instruction, location, sizeof(location)))
		return tsr_error_wrap(error, "%s", program->info.name);
	return tsr_error_wrap(error, "%s", location);
}

static struct tsr_error *describe_end_of_stream(const struct tsr_program *program, uint64_t binding)
{
	uint64_t index = binding - tsr_program_channel_binding(program, 0);

	if (index < program->info.channel_count &&
	    program->channels[index].info.kind == TSR_CHANNEL_OUTFEED)
		return tsr_error_create(
			TSR_END_OF_STREAM,
			"the outfeed was closed while the program had more to write");
	return tsr_error_create(
		TSR_END_OF_STREAM,
		"the infeed ran dry: it was closed while the program wanted more, so push more items or run fewer steps");
}

static struct tsr_error *describe_peer(const struct tsr_role *role,
				       const struct tsr_hw_fault *fault)
{
	size_t device;

	if (!role || fault->detail >= role->count)
		return tsr_fault_error(fault);
	device = role->devices[fault->detail];
	if (fault->status == TSR_HW_PEER_FAILED)
		return tsr_error_create(TSR_PEER_FAILED, "device %zu of the group has failed",
					device);
	if (fault->status == TSR_HW_PEER_TIMED_OUT)
		return tsr_error_create(
			TSR_TIMED_OUT,
			"device %zu of the group made no progress in this collective for %.3g s (if it is only slow, raise TESSERA_GROUP_TIMEOUT or tsr_group_options.timeout_ns)",
			device, (double)role->timeout_ns / TSR_NS_PER_SECOND);
	return tsr_error_create(
		TSR_INVALID,
		"device %zu of the group disagrees on this collective's operation, type, shape or groups: all must run the same collectives in the same order",
		device);
}

static struct tsr_error *describe(const struct tsr_job *job, const struct tsr_hw_fault *fault)
{
	const struct tsr_executable *executable = job->subject;
	const struct tsr_program *program = executable->program;

	switch (fault->status) {
	case TSR_HW_PEER_FAILED:
	case TSR_HW_PEER_TIMED_OUT:
	case TSR_HW_PEER_MISMATCH:
		return locate(describe_peer(executable->role, fault), program, fault->where);
	case TSR_HW_END_OF_STREAM:
		return locate(describe_end_of_stream(program, fault->detail), program,
			      fault->where);
	case TSR_HW_BAD_ID:
	case TSR_HW_BAD_RANGE:
	case TSR_HW_BAD_ACCESS:
	case TSR_HW_BAD_TABLE:
		return tsr_error_wrap(tsr_fault_error(fault), "%s, binding %" PRIu32,
				      program->info.name, fault->where);
	default:
		return locate(tsr_fault_error(fault), program, fault->where);
	}
}

void tsr_executable_put(struct tsr_executable *executable)
{
	struct tsr_device *device = executable->device;

	if (--executable->refs)
		return;
	if (executable->id)
		device->backend->ops->unload(device->backend, executable->id);
	tsr_block_disown(device, executable->constants);
	tsr_block_disown(device, executable->participant);
	tsr_program_release(executable->program);
	free(executable->role);
	free(executable);
}

static void release(struct tsr_job *job, void *executable)
{
	tsr_executable_put(executable);
}

void tsr_job_keep_executable(struct tsr_job *job, struct tsr_executable *executable)
{
	executable->refs++;
	job->describe = describe;
	job->subject = executable;
	tsr_job_keep(job, release, executable);
}

/* With the device's lock. */
static struct tsr_error *load_code(struct tsr_executable *executable)
{
	const struct tsr_program *program = executable->program;
	struct tsr_device *device = executable->device;
	struct tsr_hw_fault fault = { 0 };
	struct tsr_extent *code;
	struct tsr_error *error;

	tsr_device_reap(device);
	TSR_TRY(tsr_allocate(device, &device->host_memory, program->info.code_size, &code));
	memcpy(tsr_extent_data(code), program->code, program->info.code_size);
	error = device->backend->ops->load(device->backend, code->region, code->offset,
					   program->info.code_size, &executable->id, &fault);
	tsr_heap_give(&device->host_memory, code);
	if (error)
		return error;
	if (fault.status)
		return locate(tsr_fault_error(&fault), program, fault.where);
	executable->workspace_size = fault.detail;
	return NULL;
}

static struct tsr_error *write_bytes(struct tsr_buffer *buffer, uint64_t offset, const void *data,
				     uint64_t size)
{
	int64_t start = (int64_t)offset, length = (int64_t)size;
	struct tsr_copy_options options = { .size = sizeof(options), .start = &start };
	struct tsr_tensor from = { (void *)data, TSR_U8, 1, &length, NULL };

	return tsr_buffer_write(buffer, &from, &options, NULL);
}

/* Writes the pieces from @first up to @end, and whatever lies between them. */
static struct tsr_error *write_pieces(struct tsr_buffer *buffer,
				      const struct tsr_constant_piece *first,
				      const struct tsr_constant_piece *end)
{
	uint64_t size = end[-1].offset + end[-1].size - first->offset;
	struct tsr_error *error;
	char *bytes;

	if (end == first + 1 || !size)
		return write_bytes(buffer, first->offset, first->data, first->size);
	bytes = calloc(1, size);
	if (!bytes)
		return tsr_error_no_memory();
	for (const struct tsr_constant_piece *piece = first; piece < end; piece++) {
		if (piece->size)
			memcpy(bytes + (piece->offset - first->offset), piece->data, piece->size);
	}
	error = write_bytes(buffer, first->offset, bytes, size);
	free(bytes);
	return error;
}

static struct tsr_error *load_constants(struct tsr_executable *executable)
{
	const struct tsr_program *program = executable->program;
	const struct tsr_constant_piece *pieces = program->pieces;
	int64_t size = (int64_t)program->info.constant_size;
	struct tsr_error *error = NULL;
	struct tsr_buffer *buffer;
	struct tsr_shape shape;

	TSR_TRY(tsr_shape_init(&shape, TSR_U8, 1, &size));
	TSR_TRY(tsr_buffer_create(executable->device, &shape, &buffer));
	buffer->block->blank = false;
	for (size_t first = 0, end; first < program->piece_count && !error; first = end) {
		for (end = first + 1; end < program->piece_count; end++) {
			if (pieces[end].offset + pieces[end].size - pieces[first].offset >
			    GATHER_SIZE)
				break;
		}
		error = write_pieces(buffer, pieces + first, pieces + end);
	}
	executable->constants = buffer->block;
	buffer->block = NULL;
	tsr_buffer_destroy(buffer);
	return error;
}

static struct tsr_error *load_role(struct tsr_executable *executable, const struct tsr_role *role)
{
	struct tsr_participant participant = {
		.number = role->participant,
		.timeout_ns = role->timeout_ns < 0 ? 0 : role->timeout_ns,
	};
	struct tsr_tensor bytes = { &participant, TSR_U8, 1, &(int64_t){ sizeof(participant) },
				    NULL };
	struct tsr_buffer *buffer;

	executable->role = malloc(tsr_role_size(role->count));
	if (!executable->role)
		return tsr_error_no_memory();
	memcpy(executable->role, role, tsr_role_size(role->count));
	TSR_TRY(tsr_buffer_from_tensor(executable->device, &bytes, &buffer));
	executable->participant = buffer->block;
	buffer->block = NULL;
	tsr_buffer_destroy(buffer);
	return NULL;
}

struct tsr_error *tsr_executable_load_as(struct tsr_device *device, struct tsr_program *program,
					 const struct tsr_role *role,
					 struct tsr_executable **new_executable)
{
	struct tsr_executable *executable;
	struct tsr_error *error;

	TSR_TRY(tsr_device_check(device));
	executable = calloc(1, sizeof(*executable) + program->info.result_count * sizeof(uint64_t));
	if (!executable)
		return tsr_error_no_memory();
	executable->device = device;
	executable->refs = 1;
	executable->program = tsr_program_retain(program);
	for (size_t i = 0; i < program->info.result_count; i++)
		executable->result_sizes[i] = tsr_shape_size(program->results[i].shape);
	error = load_constants(executable);
	if (!error && role && program->peer_count)
		error = load_role(executable, role);
	tsr_device_lock(device);
	if (!error)
		error = load_code(executable);
	if (error) {
		tsr_executable_put(executable);
	} else {
		device->users++;
		*new_executable = executable;
	}
	tsr_device_unlock(device);
	return tsr_error_wrap(error, "cannot load %s", program->info.name);
}

struct tsr_error *tsr_executable_load(struct tsr_device *device, struct tsr_program *program,
				      struct tsr_executable **executable)
{
	TSR_TRACE_CALL();

	return tsr_executable_load_as(device, program, NULL, executable);
}

void tsr_executable_destroy(struct tsr_executable *executable)
{
	struct tsr_device *device;

	if (!executable || tsr_device_is_inherited(executable->device))
		return;
	device = executable->device;
	tsr_device_lock(device);
	tsr_device_reap(device);
	tsr_executable_put(executable);
	tsr_device_leave(device);
}

const struct tsr_program *tsr_executable_program(const struct tsr_executable *executable)
{
	return executable->program;
}
