// SPDX-License-Identifier: MIT
/* Requests: the commands that make and destroy things, and belong to no queue. */
#include <string.h>

#include "core/queue.h"

#define MAX_LOOPBACK 4096

struct request {
	struct tsr_fw *fw;
	const struct tsr_hw_command *command;
	struct tsr_fw_context *context;
	struct tsr_fw_queue *queue;
	struct tsr_fw_buffer *buffer; /* made for a BIND, before the lock was taken */
	struct tsr_fw_notice *reply; /* a handler that answers later takes it */
};

static struct tsr_fw_notice *take_reply(struct request *request)
{
	struct tsr_fw_notice *reply = request->reply;

	request->reply = NULL;
	return reply;
}

static struct tsr_hw_fault create_context(struct request *request)
{
	const struct tsr_hw_command *command = request->command;
	uint64_t address = command->create_context.usage;
	struct tsr_fw *fw = request->fw;
	struct tsr_fw_context *context;
	void *usage = NULL;

	if (command->context >= fw->port->max_contexts || fw->contexts[command->context])
		return tsr_fw_fault(TSR_HW_BAD_ID, command->context);
	if (command->create_context.user >= fw->port->max_contexts)
		return tsr_fw_fault(TSR_HW_BAD_COMMAND, 0);
	if (address) {
		usage = fw->port->map_host(fw->port, address, sizeof(uint64_t));
		if (!usage || (uintptr_t)usage % sizeof(uint64_t))
			return tsr_fw_fault(TSR_HW_BAD_ADDRESS, address);
	}
	context = tsr_fw_context_create(fw, &fw->users[command->create_context.user],
					command->context);
	if (!context)
		return tsr_fw_fault(TSR_HW_NO_MEMORY, 0);
	context->usage = usage;
	fw->contexts[command->context] = context;
	return TSR_FW_OK;
}

static void stop_queue(struct tsr_fw_queue *queue)
{
	if (!queue->serves_request && !atomic_load(&queue->closing))
		atomic_store(&queue->fw->queues[queue->progress->completion.queue], NULL);
	tsr_fw_queue_cancel(queue, 0, TSR_HW_CANCELLED);
	tsr_fw_queue_close(queue);
}

static struct tsr_hw_fault destroy_context(struct request *request)
{
	struct tsr_fw_context *context = request->context;

	request->fw->contexts[request->command->context] = NULL;
	context->reply = take_reply(request);
	tsr_list_for_each(link, &context->queues)
		stop_queue(TSR_CONTAINER(link, struct tsr_fw_queue, context_link));
	tsr_fw_context_revoke_all(context);
	tsr_fw_context_release(context);
	return TSR_FW_OK;
}

/*
 * Work that takes long runs as the one command of a queue of its own, so that it is sliced, charged
 * and cancelled like any other. The queue makes @object ready, or revokes it.
 */
static struct tsr_hw_fault prepare_later(struct request *request, struct tsr_fw_object *object)
{
	struct tsr_fw_queue *queue = tsr_fw_queue_create(request->context, 1);
	struct tsr_hw_command command = *request->command;

	if (!queue) {
		tsr_fw_object_revoke(object);
		return tsr_fw_fault(TSR_HW_NO_MEMORY, 0);
	}
	object->holds++;
	queue->serves_request = true;
	queue->held = object;
	queue->reply = take_reply(request);
	command.point = 1;
	command.timeout_ns = 0;
	tsr_fw_queue_push(queue, &command, 1);
	tsr_fw_queue_wake(queue);
	tsr_fw_queue_close(queue);
	return TSR_FW_OK;
}

static struct tsr_hw_fault bind(struct request *request)
{
	struct tsr_fw_object *object = &request->buffer->object;

	request->buffer = NULL;
	TSR_FW_TRY(tsr_fw_object_add(request->context, &request->context->buffers, object,
				     request->command->bind.id));
	if (request->command->flags & TSR_HW_BIND_CLEAR)
		return prepare_later(request, object);
	object->ready = true;
	return TSR_FW_OK;
}

static struct tsr_hw_fault load(struct request *request)
{
	struct tsr_fw_object *object = tsr_fw_context_alloc(request->context, sizeof(*object));

	if (!object)
		return tsr_fw_fault(TSR_HW_NO_MEMORY, 0);
	TSR_FW_TRY(tsr_fw_object_add(request->context, &request->context->programs, object,
				     request->command->load.id));
	return prepare_later(request, object);
}

static struct tsr_hw_fault revoke(struct request *request)
{
	const struct tsr_hw_command *command = request->command;
	struct tsr_fw_context *context = request->context;
	struct tsr_fw_object *object = tsr_fw_object_find(
		command->op == TSR_HW_OP_UNBIND ? &context->buffers : &context->programs,
		command->revoke.id);

	if (!object)
		return tsr_fw_fault(TSR_HW_BAD_ID, command->revoke.id);
	object->reply = take_reply(request);
	tsr_fw_object_revoke(object);
	return TSR_FW_OK;
}

static struct tsr_hw_fault find_timeline(const struct request *request, struct tsr_fw_range *range,
					 struct tsr_hw_timeline **timeline)
{
	const struct tsr_hw_command *command = request->command;
	uint32_t id = command->create_queue.timeline;
	uint64_t size = TSR_HW_TIMELINE_SIZE;

	if (command->flags & TSR_HW_QUEUE_TIMED)
		size += command->create_queue.depth * sizeof(struct tsr_hw_times);
	TSR_FW_TRY(tsr_fw_range_find(request->context, id, command->create_queue.offset, size,
				     TSR_FW_HOST | TSR_FW_WRITABLE, range));
	*timeline = tsr_fw_range_map_head(range, sizeof(**timeline), sizeof(uint64_t));
	return *timeline ? TSR_FW_OK : tsr_fw_fault(TSR_HW_BAD_RANGE, id);
}

static struct tsr_hw_fault create_queue(struct request *request)
{
	const struct tsr_hw_command *command = request->command;
	bool timed = command->flags & TSR_HW_QUEUE_TIMED;
	uint32_t depth = command->create_queue.depth;
	struct tsr_hw_timeline *timeline = NULL;
	struct tsr_fw *fw = request->fw;
	struct tsr_fw_notice *progress;
	struct tsr_fw_queue *queue;
	struct tsr_fw_range range;

	if (command->queue >= fw->port->max_queues || atomic_load(&fw->queues[command->queue]))
		return tsr_fw_fault(TSR_HW_BAD_ID, command->queue);
	if (!depth || (depth & (depth - 1)) || depth > TSR_HW_MAX_QUEUE_DEPTH ||
	    command->create_queue.priority > TSR_HW_PRIORITY_HIGH)
		return tsr_fw_fault(TSR_HW_BAD_COMMAND, 0);
	if (command->create_queue.timeline || timed)
		TSR_FW_TRY(find_timeline(request, &range, &timeline));

	progress = tsr_fw_notice_create(fw, TSR_HW_PROGRESS);
	queue = progress ? tsr_fw_queue_create(request->context, depth) : NULL;
	if (!queue) {
		tsr_fw_notice_release(fw, progress);
		return tsr_fw_fault(TSR_HW_NO_MEMORY, 0);
	}
	progress->completion.context = command->context;
	progress->completion.queue = command->queue;
	queue->progress = progress;
	queue->priority = command->create_queue.priority;
	queue->bounded = command->flags & TSR_HW_QUEUE_BOUNDED;
	if (timeline) {
		*timeline = queue->timeline;
		queue->shown = timeline;
		queue->held = &range.buffer->object;
		queue->held->holds++;
	}
	if (timed)
		queue->times = range;
	atomic_store(&fw->queues[command->queue], queue);
	return TSR_FW_OK;
}

static struct tsr_hw_fault destroy_queue(struct request *request)
{
	request->queue->reply = take_reply(request);
	stop_queue(request->queue);
	return TSR_FW_OK;
}

static struct tsr_hw_fault cancel(struct request *request)
{
	uint32_t status = request->command->cancel.status;

	if (status != TSR_HW_CANCELLED && status != TSR_HW_TIMED_OUT)
		return tsr_fw_fault(TSR_HW_BAD_COMMAND, 0);
	tsr_fw_queue_cancel(request->queue, request->command->cancel.point, status);
	return TSR_FW_OK;
}

static struct tsr_hw_fault kick(struct request *request)
{
	tsr_list_for_each(link, &request->context->blocked) {
		struct tsr_fw_queue *queue = TSR_CONTAINER(link, struct tsr_fw_queue, blocked_link);

		if (tsr_fw_run_can_go_on(&queue->run))
			tsr_fw_queue_wake(queue);
	}
	return TSR_FW_OK;
}

static struct tsr_hw_fault loopback(struct request *request)
{
	const struct tsr_hw_command *command = request->command;
	struct tsr_fw_port *port = request->fw->port;
	uint64_t length = command->loopback.length;
	void *from, *to;

	if (length > MAX_LOOPBACK)
		return tsr_fw_fault(TSR_HW_BAD_COMMAND, 0);
	from = port->map_host(port, command->loopback.src, length);
	to = port->map_host(port, command->loopback.dst, length);
	if (!from || !to)
		return tsr_fw_fault(TSR_HW_BAD_ADDRESS,
				    from ? command->loopback.dst : command->loopback.src);
	memmove(to, from, length);
	return TSR_FW_OK;
}

enum subject {
	NOTHING,
	CONTEXT,
	QUEUE
};

#define HANDLER(op) [TSR_HW_OP_##op - TSR_HW_OP_CREATE_CONTEXT]

/* Handlers run under the lock. */
static const struct handler {
	struct tsr_hw_fault (*run)(struct request *request);
	enum subject subject;
	uint8_t flags;
} handlers[] = {
	HANDLER(CREATE_CONTEXT) = { create_context, NOTHING, 0 },
	HANDLER(DESTROY_CONTEXT) = { destroy_context, CONTEXT, 0 },
	HANDLER(BIND) = { bind, CONTEXT,
			  TSR_HW_BIND_DEVICE | TSR_HW_BIND_CLEAR | TSR_HW_BIND_READ_ONLY },
	HANDLER(UNBIND) = { revoke, CONTEXT, 0 },
	HANDLER(CREATE_QUEUE) = { create_queue, CONTEXT,
				  TSR_HW_QUEUE_BOUNDED | TSR_HW_QUEUE_TIMED },
	HANDLER(DESTROY_QUEUE) = { destroy_queue, QUEUE, 0 },
	HANDLER(LOAD) = { load, CONTEXT, 0 },
	HANDLER(UNLOAD) = { revoke, CONTEXT, 0 },
	HANDLER(CANCEL) = { cancel, QUEUE, 0 },
	HANDLER(KICK) = { kick, CONTEXT, 0 },
	HANDLER(LOOPBACK) = { loopback, NOTHING, 0 },
};

static struct tsr_hw_fault dispatch(struct request *request)
{
	const struct tsr_hw_command *command = request->command;
	size_t index = (size_t)command->op - TSR_HW_OP_CREATE_CONTEXT;
	struct tsr_fw *fw = request->fw;
	const struct handler *handler;

	if (index >= sizeof(handlers) / sizeof(handlers[0]))
		return tsr_fw_fault(TSR_HW_BAD_COMMAND, 0);
	handler = &handlers[index];
	if (command->flags & ~handler->flags)
		return tsr_fw_fault(TSR_HW_BAD_COMMAND, 0);
	if (handler->subject == CONTEXT) {
		if (command->context >= fw->port->max_contexts || !fw->contexts[command->context])
			return tsr_fw_fault(TSR_HW_BAD_ID, command->context);
		request->context = fw->contexts[command->context];
	} else if (handler->subject == QUEUE) {
		if (command->queue < fw->port->max_queues)
			request->queue = atomic_load(&fw->queues[command->queue]);
		if (!request->queue)
			return tsr_fw_fault(TSR_HW_BAD_ID, command->queue);
	}
	return handler->run(request);
}

/* A list of segments may be long, so it is read without the lock. */
static struct tsr_hw_fault make_buffer(struct request *request)
{
	uint16_t number = request->command->context;
	struct tsr_fw *fw = request->fw;
	struct tsr_fw_heap *heap = NULL;

	tsr_fw_lock(fw);
	if (number < fw->port->max_contexts && fw->contexts[number])
		heap = fw->contexts[number]->heap;
	tsr_fw_unlock(fw);
	if (!heap)
		return tsr_fw_fault(TSR_HW_BAD_ID, number);
	return tsr_fw_buffer_create(fw, heap, request->command, &request->buffer);
}

bool tsr_fw_request(struct tsr_fw *fw, const struct tsr_hw_command *command)
{
	struct request request = { .fw = fw, .command = command };
	struct tsr_hw_fault fault = TSR_FW_OK;

	if (command->point) {
		request.reply = tsr_fw_notice_create(fw, TSR_HW_REPLY);
		if (!request.reply)
			return false;
		request.reply->completion.context = command->context;
		request.reply->completion.queue = command->queue;
		request.reply->completion.tag = command->point;
	}
	if (command->op == TSR_HW_OP_BIND)
		fault = make_buffer(&request);

	tsr_fw_lock(fw);
	if (!fault.status)
		fault = dispatch(&request);
	tsr_fw_reply(fw, request.reply, fault);
	tsr_fw_unlock(fw);
	tsr_fw_free(fw, request.buffer);
	return true;
}
