// SPDX-License-Identifier: MIT
/* Tiny programs for the card, and how to launch them. */
#include "program.h"

#include <string.h>
#include <sys/mman.h>

#include "check.h"

static struct code start(void)
{
	return (struct code){ .header = { TSR_ISA_MAGIC, TSR_ISA_VERSION } };
}

static void declare(struct code *code, uint32_t kind, uint64_t size)
{
	code->bindings[code->header.num_bindings++] = (struct tsr_isa_binding){ size, kind };
}

static struct tsr_isa_instr *instr(struct code *code, uint8_t op, uint8_t inputs, uint8_t outputs,
				   uint32_t target)
{
	struct tsr_isa_instr *next = &code->instrs[code->header.num_instrs++];

	*next = (struct tsr_isa_instr){ op, 0, inputs, outputs, .target = target };
	if (inputs || outputs)
		next->first_view = code->header.num_views;
	return next;
}

/* A dense vector, or a scalar if @count is zero. */
static struct tsr_isa_view *view(struct code *code, uint32_t binding, uint8_t type, int64_t offset,
				 uint32_t count)
{
	struct tsr_isa_view *next = &code->views[code->header.num_views++];

	*next = (struct tsr_isa_view){ binding, type, .offset = offset };
	if (count) {
		next->rank = 1;
		next->first_dim = code->header.num_dims++;
		code->dims[next->first_dim] = (struct tsr_isa_dim){ count, 1 };
	}
	return next;
}

/* A loop that adds one. The caller adds its two views. */
static void add_one(struct code *code, uint8_t type)
{
	const struct tsr_isa_vop kernel[] = {
		{ TSR_VOP_INPUT, type },
		{ TSR_VOP_CONSTANT, type, .imm = 1 },
		{ TSR_VOP_ADD, type, .a = 0, .b = 1 },
		{ TSR_VOP_OUTPUT, type, .a = 2 },
	};

	instr(code, TSR_ISA_LOOP, 1, 1, 0)->num_vops = COUNT_OF(kernel);
	memcpy(code->vops, kernel, sizeof(kernel));
	code->header.num_vops = COUNT_OF(kernel);
}

struct code code_increment(uint32_t count)
{
	struct code code = start();

	declare(&code, TSR_ISA_BIND_READ, count * sizeof(uint32_t));
	declare(&code, TSR_ISA_BIND_WRITE, count * sizeof(uint32_t));
	add_one(&code, TSR_ISA_U32);
	view(&code, 0, TSR_ISA_U32, 0, count);
	view(&code, 1, TSR_ISA_U32, 0, count);
	return code;
}

struct code code_spin(void)
{
	struct code code = start();

	declare(&code, TSR_ISA_BIND_WRITE, 2 * sizeof(uint32_t));
	instr(&code, TSR_ISA_COPY, 1, 1, 0);
	view(&code, 0, TSR_ISA_U32, 0, 0);
	view(&code, 0, TSR_ISA_U32, 1, 0);
	instr(&code, TSR_ISA_BRANCH, 1, 0, 3);
	view(&code, 0, TSR_ISA_PRED, 0, 0);
	instr(&code, TSR_ISA_JUMP, 0, 0, 1);
	return code;
}

struct code code_pick(uint32_t count)
{
	struct code code = start();

	declare(&code, TSR_ISA_BIND_READ, count * sizeof(uint32_t));
	declare(&code, TSR_ISA_BIND_READ, sizeof(int64_t));
	declare(&code, TSR_ISA_BIND_WRITE, sizeof(uint32_t));
	view(&code, 1, TSR_ISA_S64, 0, 0);
	code.indices[code.header.num_indices++] =
		(struct tsr_isa_index){ .view = 0, .limit = count - 1, .stride = 1 };
	instr(&code, TSR_ISA_COPY, 1, 1, 0);
	view(&code, 0, TSR_ISA_U32, 0, 0)->num_indices = 1;
	view(&code, 2, TSR_ISA_U32, 0, 0);
	return code;
}

struct code code_echo(void)
{
	struct code code = start();

	declare(&code, TSR_ISA_BIND_RECEIVE, 0);
	declare(&code, TSR_ISA_BIND_SEND, 0);
	declare(&code, TSR_ISA_BIND_WRITE, 2 * sizeof(uint64_t));
	instr(&code, TSR_ISA_AWAIT, 0, 1, 0);
	view(&code, 2, TSR_ISA_PRED, 0, 0);
	instr(&code, TSR_ISA_BRANCH, 1, 0, 6);
	view(&code, 2, TSR_ISA_PRED, 0, 0);
	instr(&code, TSR_ISA_RECEIVE, 0, 1, 0);
	view(&code, 2, TSR_ISA_U64, 1, 0);
	add_one(&code, TSR_ISA_U64);
	view(&code, 2, TSR_ISA_U64, 1, 0);
	view(&code, 2, TSR_ISA_U64, 1, 0);
	instr(&code, TSR_ISA_SEND, 1, 0, 1);
	view(&code, 2, TSR_ISA_U64, 1, 0);
	instr(&code, TSR_ISA_JUMP, 0, 0, 0);
	return code;
}

size_t code_assemble(const struct code *code, void *memory)
{
	const struct tsr_isa_header *header = &code->header;
	char *end = mempcpy(memory, header, sizeof(*header));

	end = mempcpy(end, code->bindings, header->num_bindings * sizeof(code->bindings[0]));
	end = mempcpy(end, code->instrs, header->num_instrs * sizeof(code->instrs[0]));
	end = mempcpy(end, code->views, header->num_views * sizeof(code->views[0]));
	end = mempcpy(end, code->dims, header->num_dims * sizeof(code->dims[0]));
	end = mempcpy(end, code->indices, header->num_indices * sizeof(code->indices[0]));
	end = mempcpy(end, code->vops, header->num_vops * sizeof(code->vops[0]));
	return end - (char *)memory;
}

int try_load(int fd, const struct code *code, struct drm_tessera_program_load *args)
{
	struct buffer buffer = host_buffer(fd, PAGE);
	int result;

	*args = (struct drm_tessera_program_load){ .buffer = buffer.id };
	args->length = code_assemble(code, buffer.data);
	result = call(fd, DRM_IOCTL_TESSERA_PROGRAM_LOAD, args);
	munmap(buffer.data, buffer.size);
	buffer_close(fd, &buffer);
	return result;
}

int try_unload(int fd, uint32_t program)
{
	struct drm_tessera_program_unload args = { .id = program };

	return call(fd, DRM_IOCTL_TESSERA_PROGRAM_UNLOAD, &args);
}

static void bind_whole(struct launch *launch, const struct buffer *buffer)
{
	launch->entries[launch->command.launch.count++] =
		(struct tsr_hw_binding){ .buffer = buffer->id, .length = buffer->size };
}

struct launch launch_prepare(int fd, struct code code, const struct buffer *buffers)
{
	struct launch launch = { .table = host_buffer(fd, PAGE), .command = nop() };
	struct drm_tessera_program_load load;
	int result = try_load(fd, &code, &load);

	if (result)
		FAIL("cannot load: %s; instruction %u, flaw %llu", strerror(-result),
		     load.fault.where, (unsigned long long)load.fault.detail);
	launch.program = load.id;
	launch.entries = launch.table.data;
	launch.command.op = DRM_TESSERA_OP_LAUNCH;
	launch.command.launch.program = load.id;
	launch.command.launch.table = launch.table.id;
	for (uint32_t i = 0; i < code.header.num_bindings; i++)
		bind_whole(&launch, &buffers[i]);
	if (load.workspace_size) {
		struct buffer workspace = device_buffer(fd, load.workspace_size);

		bind_whole(&launch, &workspace);
	}
	return launch;
}

struct spinner spinner_prepare(int fd)
{
	struct spinner spinner = { .flags = device_buffer(fd, PAGE) };

	CHECK_EQ(TSR_HW_OK, run(fd, fill(spinner.flags.id, 0, 1, 1)));
	spinner.launch = launch_prepare(fd, code_spin(), &spinner.flags);
	return spinner;
}

uint64_t spinner_start(int fd, uint32_t queue, const struct spinner *spinner)
{
	const struct buffer *table = &spinner->launch.table;
	const volatile uint32_t *started = (uint32_t *)((char *)table->data + PAGE) - 1;
	uint64_t point;

	CHECK_EQ(TSR_HW_OK, run(fd, fill(spinner->flags.id, 4, 4, 0)));
	point = submit(fd, queue, spinner->launch.command);
	/* The table's last word is spare. */
	AWAIT(run(fd, copy(table->id, PAGE - 4, spinner->flags.id, 4, 4)) == TSR_HW_OK && *started);
	return point;
}

void spinner_release(int fd, const struct spinner *spinner)
{
	CHECK_EQ(TSR_HW_OK, run(fd, fill(spinner->flags.id, 0, 1, 0)));
}
