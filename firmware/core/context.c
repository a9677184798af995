// SPDX-License-Identifier: MIT
/* Contexts, and the lives of their objects. */
#include "core/context.h"

#include "core/program.h"

#define FIRST_TABLE_SIZE 64

struct tsr_fw_context *tsr_fw_context_create(struct tsr_fw *fw, struct tsr_fw_user *user,
					     uint16_t number)
{
	struct tsr_fw_context *context = tsr_fw_alloc(fw, sizeof(*context));

	if (!context)
		return NULL;
	context->notify = tsr_fw_notice_create(fw, TSR_HW_NOTIFY);
	if (!context->notify) {
		tsr_fw_free(fw, context);
		return NULL;
	}
	context->notify->completion.context = number;
	context->fw = fw;
	context->holds = 1;
	context->heap = &user->account.heap;
	tsr_fw_share_init(&context->share, &user->share);
	tsr_list_init(&context->queues);
	tsr_list_init(&context->blocked);
	return context;
}

void tsr_fw_context_release(struct tsr_fw_context *context)
{
	struct tsr_fw *fw = context->fw;

	if (--context->holds)
		return;
	tsr_fw_reply(fw, context->reply, TSR_FW_OK);
	tsr_fw_notice_release(fw, context->notify);
	tsr_fw_free(fw, context->buffers.slots);
	tsr_fw_free(fw, context->programs.slots);
	tsr_fw_free(fw, context);
}

static void revoke_table(struct tsr_fw_table *table)
{
	for (uint32_t slot = 0; slot < table->size; slot++) {
		if (table->slots[slot])
			tsr_fw_object_revoke(table->slots[slot]);
	}
}

void tsr_fw_context_revoke_all(struct tsr_fw_context *context)
{
	revoke_table(&context->buffers);
	revoke_table(&context->programs);
}

void tsr_fw_context_add_usage(struct tsr_fw_context *context, uint64_t nanoseconds)
{
	context->busy_ns += nanoseconds;
	if (context->usage)
		atomic_store_explicit(context->usage, context->busy_ns, memory_order_relaxed);
}

static bool grow(struct tsr_fw_context *context, struct tsr_fw_table *table, uint32_t slot)
{
	uint32_t size = FIRST_TABLE_SIZE;
	struct tsr_fw_object **slots;

	while (size <= slot)
		size *= 2;
	slots = tsr_fw_context_alloc(context, size * sizeof(void *));
	if (!slots)
		return false;
	for (uint32_t i = 0; i < table->size; i++)
		slots[i] = table->slots[i];
	tsr_fw_free(context->fw, table->slots);
	*table = (struct tsr_fw_table){ slots, size };
	return true;
}

struct tsr_hw_fault tsr_fw_object_add(struct tsr_fw_context *context, struct tsr_fw_table *table,
				      struct tsr_fw_object *object, uint32_t id)
{
	uint32_t slot = id & TSR_HW_ID_SLOT_MASK;
	struct tsr_hw_fault fault = TSR_FW_OK;

	if (slot >= table->size && !grow(context, table, slot))
		fault = tsr_fw_fault(TSR_HW_NO_MEMORY, 0);
	else if (!id || table->slots[slot])
		fault = tsr_fw_fault(TSR_HW_BAD_ID, id);
	if (fault.status) {
		tsr_fw_free(context->fw, object);
		return fault;
	}
	*object =
		(struct tsr_fw_object){ .context = context, .table = table, .id = id, .holds = 1 };
	table->slots[slot] = object;
	context->holds++;
	return fault;
}

void tsr_fw_object_release(struct tsr_fw_object *object)
{
	struct tsr_fw_context *context = object->context;
	struct tsr_fw *fw = context->fw;

	if (--object->holds)
		return;
	tsr_fw_reply(fw, object->reply, TSR_FW_OK);
	if (object->program)
		tsr_fw_program_free(context->heap, object->program);
	tsr_fw_free(fw, object);
	tsr_fw_context_release(context);
}

void tsr_fw_object_revoke(struct tsr_fw_object *object)
{
	if (!object->table)
		return;
	object->table->slots[object->id & TSR_HW_ID_SLOT_MASK] = NULL;
	object->table = NULL;
	tsr_fw_object_release(object);
}
