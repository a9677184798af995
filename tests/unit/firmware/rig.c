// SPDX-License-Identifier: MIT
/* The firmware's core on a port with no threads and a clock that the test moves. */
#include "rig.h"

#include <stdlib.h>
#include <string.h>

#include "core/list.h"

#define SEGMENT_AT 64
#define USAGE_AT 128
#define MAX_STEPS 100000

static struct rig *rig_of(struct tsr_fw_port *port)
{
	return TSR_CONTAINER(port, struct rig, port);
}

static void *zeroed(size_t size)
{
	void *memory = NULL;

	if (posix_memalign(&memory, TSR_FW_CACHE_LINE, size))
		abort();
	return memset(memory, 0, size);
}

static void *heap_alloc(struct tsr_fw_heap *heap, size_t size)
{
	struct rig *rig = TSR_CONTAINER(heap, struct rig, port.heap);

	return rig->allocations_left-- ? zeroed(size) : NULL;
}

static void heap_free(struct tsr_fw_heap *heap, void *memory)
{
	free(memory);
}

static void lock(struct tsr_fw_port *port)
{
	assert_false(rig_of(port)->locked);
	rig_of(port)->locked = true;
}

static void unlock(struct tsr_fw_port *port)
{
	assert_true(rig_of(port)->locked);
	rig_of(port)->locked = false;
}

static void wake(struct tsr_fw_port *port, uint32_t count)
{
	assert_false(rig_of(port)->locked);
}

static void signal_host(struct tsr_fw_port *port)
{
	assert_false(rig_of(port)->locked);
}

static uint64_t read_clock(struct tsr_fw_port *port)
{
	return rig_of(port)->clock += rig_of(port)->tick;
}

static void *map_host(struct tsr_fw_port *port, uint64_t address, uint64_t length)
{
	bool fits = address <= RIG_HOST_SIZE && length <= RIG_HOST_SIZE - address;

	return fits ? rig_of(port)->host + address : NULL;
}

static void *map_device(struct tsr_fw_port *port, uint64_t address, uint64_t length)
{
	bool fits = address <= RIG_DEVICE_SIZE && length <= RIG_DEVICE_SIZE - address;

	return fits ? rig_of(port)->device + address : NULL;
}

int rig_setup(void **state)
{
	struct rig *rig = zeroed(sizeof(*rig));

	rig->port = (struct tsr_fw_port){
		.heap = { heap_alloc, heap_free },
		.engines = tsr_engines_stock(NULL),
		.max_contexts = RIG_CONTEXTS,
		.max_queues = RIG_QUEUES,
		.users_heap = RIG_USERS_HEAP,
		.lock = lock,
		.unlock = unlock,
		.now = read_clock,
		.map_host = map_host,
		.map_device = map_device,
		.wake = wake,
		.signal = signal_host,
	};
	rig->allocations_left = -1;
	rig->tick = 1;
	rig->host = zeroed(RIG_HOST_SIZE);
	rig->device = zeroed(RIG_DEVICE_SIZE);
	rig->host_used = RIG_PAGE;
	rig->fw = tsr_fw_create(&rig->port);
	/* No program here has an instruction that needs scratch memory. */
	rig->workers[0] = (struct tsr_fw_worker){ .fw = rig->fw };
	rig->workers[1] = (struct tsr_fw_worker){ .fw = rig->fw, .from_end = true };
	rig_context(rig, 0, 0);
	rig_queue(rig, 0, TSR_HW_PRIORITY_NORMAL, 0);
	*state = rig;
	return 0;
}

int rig_teardown(void **state)
{
	struct rig *rig = *state;

	tsr_fw_leave(&rig->workers[1]);
	tsr_fw_destroy(rig->fw, &rig->workers[0]);
	free(rig->host);
	free(rig->device);
	free(rig);
	return 0;
}

static void collect(struct rig *rig)
{
	struct tsr_hw_completion completion;

	while (tsr_fw_collect(rig->fw, &completion, 1)) {
		if (completion.type == TSR_HW_PROGRESS) {
			rig->timelines[completion.queue] = completion.timeline;
		} else if (completion.type == TSR_HW_NOTIFY) {
			rig->notifications++;
		} else {
			rig->replied = completion.tag;
			rig->reply = completion.timeline.fault;
		}
	}
}

bool rig_step(struct rig *rig, unsigned int steps)
{
	bool worked = true;

	while (worked && steps--) {
		worked = tsr_fw_step(&rig->workers[0]);
		worked |= tsr_fw_step(&rig->workers[1]) || tsr_fw_has_work(rig->fw);
	}
	collect(rig);
	return !worked;
}

void rig_settle(struct rig *rig)
{
	do {
		assert_true(rig_step(rig, MAX_STEPS));
		tsr_fw_leave(&rig->workers[0]);
		tsr_fw_leave(&rig->workers[1]);
	} while (tsr_fw_has_work(rig->fw));
	collect(rig);
}

uint64_t rig_post(struct rig *rig, struct tsr_hw_command request)
{
	request.context = rig->context;
	request.point = ++rig->last_tag;
	assert_true(tsr_fw_request(rig->fw, &request));
	collect(rig);
	return request.point;
}

struct tsr_hw_fault rig_request(struct rig *rig, struct tsr_hw_command request)
{
	uint64_t tag = rig_post(rig, request);

	for (unsigned int steps = 0; rig->replied != tag; steps++) {
		assert_true(steps < MAX_STEPS);
		rig_step(rig, 1);
		/* Lets the turn of an endless program run out. */
		rig->clock += steps ? 50000 : 0;
	}
	return rig->reply;
}

static void must(struct rig *rig, struct tsr_hw_command request)
{
	assert_int_equal(rig_request(rig, request).status, TSR_HW_OK);
}

void rig_submit(struct rig *rig, uint32_t queue, struct tsr_hw_command command)
{
	command.queue = queue;
	command.point = ++rig->submitted[queue];
	assert_true(tsr_fw_submit(rig->fw, &command, 1));
}

struct tsr_hw_fault rig_run(struct rig *rig, struct tsr_hw_command command)
{
	const uint32_t queue = RIG_QUEUES - 1;

	rig_queue(rig, queue, TSR_HW_PRIORITY_NORMAL, 0);
	rig_submit(rig, queue, command);
	rig_settle(rig);
	assert_int_equal(rig->timelines[queue].finished, 1);
	must(rig, (struct tsr_hw_command){ .op = TSR_HW_OP_DESTROY_QUEUE, .queue = queue });
	return rig->timelines[queue].fault;
}

void rig_context(struct rig *rig, uint16_t number, uint32_t user)
{
	rig->context = number;
	must(rig, (struct tsr_hw_command){
			  .op = TSR_HW_OP_CREATE_CONTEXT,
			  .create_context = { user, 0, USAGE_AT + number * sizeof(uint64_t) } });
}

uint64_t rig_usage(const struct rig *rig, uint16_t context)
{
	uint64_t usage;

	memcpy(&usage, rig->host + USAGE_AT + context * sizeof(usage), sizeof(usage));
	return usage;
}

void rig_queue(struct rig *rig, uint32_t number, uint32_t priority, uint8_t flags)
{
	must(rig, (struct tsr_hw_command){ .op = TSR_HW_OP_CREATE_QUEUE,
					   .flags = flags,
					   .queue = number,
					   .create_queue = { .depth = 8, .priority = priority } });
	rig->submitted[number] = 0;
	rig->timelines[number] = (struct tsr_hw_timeline){ 0 };
}

static uint64_t carve(uint64_t *used, uint64_t size)
{
	uint64_t start = *used;

	*used += size + -size % RIG_PAGE;
	return start;
}

struct rig_buffer rig_host_buffer(struct rig *rig, uint64_t size, uint8_t flags)
{
	struct tsr_hw_segment segment = { carve(&rig->host_used, size), size };

	memcpy(rig->host + SEGMENT_AT, &segment, sizeof(segment));
	must(rig, (struct tsr_hw_command){ .op = TSR_HW_OP_BIND,
					   .flags = flags,
					   .bind = { ++rig->last_id, 1, SEGMENT_AT, size } });
	return (struct rig_buffer){ rig->last_id, rig->host + segment.address, size };
}

struct rig_buffer rig_device_buffer(struct rig *rig, uint64_t size)
{
	uint64_t address = carve(&rig->device_used, size);

	must(rig, (struct tsr_hw_command){ .op = TSR_HW_OP_BIND,
					   .flags = TSR_HW_BIND_DEVICE | TSR_HW_BIND_CLEAR,
					   .bind = { ++rig->last_id, 0, address, size } });
	return (struct rig_buffer){ rig->last_id, rig->device + address, size };
}

struct rig_channel rig_channel(struct rig *rig, uint64_t capacity)
{
	struct rig_buffer buffer =
		rig_host_buffer(rig, sizeof(struct tsr_hw_channel) + capacity, 0);
	struct tsr_hw_channel *header = (void *)buffer.bytes;

	return (struct rig_channel){ buffer, header, (unsigned char *)(header + 1), capacity };
}

struct tsr_hw_command rig_transfer(uint8_t op, struct rig_channel channel, struct rig_buffer buffer)
{
	return (struct tsr_hw_command){
		.op = op,
		.transfer = { channel.buffer.id, buffer.id, 0, channel.buffer.size, 0,
			      buffer.size },
	};
}

static uint32_t load(struct rig *rig, const void *code, size_t size)
{
	struct rig_buffer buffer = rig_host_buffer(rig, size, 0);

	memcpy(buffer.bytes, code, size);
	must(rig, (struct tsr_hw_command){ .op = TSR_HW_OP_LOAD,
					   .load = { ++rig->last_id, buffer.id, 0, size } });
	return rig->last_id;
}

uint32_t rig_endless_program(struct rig *rig)
{
	const struct {
		struct tsr_isa_header header;
		struct tsr_isa_instr jump;
	} code = { { TSR_ISA_MAGIC, TSR_ISA_VERSION, .num_instrs = 1 }, { .op = TSR_ISA_JUMP } };

	return load(rig, &code, sizeof(code));
}

uint32_t rig_echo_program(struct rig *rig, uint32_t size)
{
	const struct {
		struct tsr_isa_header header;
		struct tsr_isa_binding bindings[3];
		struct tsr_isa_instr instrs[RIG_ECHO_INSTRS];
		struct tsr_isa_view views[2];
		struct tsr_isa_dim dims[1];
	} code = {
		{ TSR_ISA_MAGIC, TSR_ISA_VERSION, 3, RIG_ECHO_INSTRS, 2, 1, 0, 0 },
		{
			{ .kind = TSR_ISA_BIND_RECEIVE },
			{ .kind = TSR_ISA_BIND_SEND },
			{ .size = size + 1, .kind = TSR_ISA_BIND_WRITE },
		},
		{
			{ .op = TSR_ISA_AWAIT, .num_outputs = 1 },
			{ .op = TSR_ISA_BRANCH, .num_inputs = 1, .target = RIG_ECHO_INSTRS },
			{ .op = TSR_ISA_RECEIVE, .num_outputs = 1, .first_view = 1 },
			{ .op = TSR_ISA_SEND, .num_inputs = 1, .first_view = 1, .target = 1 },
			{ .op = TSR_ISA_JUMP },
		},
		{
			{ .binding = 2, .type = TSR_ISA_PRED, .offset = size },
			{ .binding = 2, .type = TSR_ISA_U8, .rank = 1 },
		},
		{ { size, 1 } },
	};

	return load(rig, &code, sizeof(code));
}

struct tsr_hw_command rig_launch(struct rig *rig, uint32_t program,
				 const struct tsr_hw_binding *table, uint32_t count)
{
	struct rig_buffer buffer = rig_host_buffer(rig, RIG_PAGE, 0);

	if (count)
		memcpy(buffer.bytes, table, count * sizeof(*table));
	return (struct tsr_hw_command){ .op = TSR_HW_OP_LAUNCH,
					.launch = { program, buffer.id, 0, count } };
}
