/* SPDX-License-Identifier: MIT */
/*
 * A context, and the objects that it names by id. An object outlives its id for as long as a
 * running command holds it, and only then is the host told that it is gone.
 *
 * All functions need the device's lock.
 */
#ifndef TSR_CORE_CONTEXT_H
#define TSR_CORE_CONTEXT_H

#include "core/device.h"
#include "core/teamwork.h"

struct tsr_fw_table {
	struct tsr_fw_object **slots;
	uint32_t size;
};

struct tsr_fw_context {
	struct tsr_fw *fw;
	struct tsr_fw_heap *heap; /* its user's */
	struct tsr_fw_share share;
	struct tsr_fw_table buffers;
	struct tsr_fw_table programs;
	struct tsr_list queues;
	struct tsr_list blocked; /* queues that wait for a channel */
	struct tsr_fw_notice *notify;
	struct tsr_fw_notice *reply; /* to the request that destroyed it */
	uint32_t holds; /* its number, and each object and queue */
	uint64_t busy_ns;
	_Atomic uint64_t *usage; /* in host memory, or NULL */
};

/* The head of a buffer or a loaded program. */
struct tsr_fw_object {
	struct tsr_fw_context *context;
	struct tsr_fw_table *table; /* NULL once revoked */
	struct tsr_fw_notice *reply; /* to the request that revoked it */
	struct tsr_fw_program *program; /* NULL for a buffer */
	struct tsr_fw_teamwork teamwork; /* of a program; needs no lock */
	uint32_t id;
	uint32_t holds; /* its id, and each command or queue that uses it */
	bool ready; /* no command may use it before it has been cleared, or verified */
};

/* With one hold, for its number; or NULL. */
struct tsr_fw_context *tsr_fw_context_create(struct tsr_fw *fw, struct tsr_fw_user *user,
					     uint16_t number);
void tsr_fw_context_release(struct tsr_fw_context *context);
void tsr_fw_context_revoke_all(struct tsr_fw_context *context);
void tsr_fw_context_add_usage(struct tsr_fw_context *context, uint64_t nanoseconds);

/* Charges the context's user, until tsr_fw_free(). Needs no lock. */
static inline void *tsr_fw_context_alloc(struct tsr_fw_context *context, size_t size)
{
	return context->heap->alloc(context->heap, size);
}

/* Takes @object, which came from the heap, and frees it on failure. */
struct tsr_hw_fault tsr_fw_object_add(struct tsr_fw_context *context, struct tsr_fw_table *table,
				      struct tsr_fw_object *object, uint32_t id);

/* Ready or not. */
static inline struct tsr_fw_object *tsr_fw_object_find(const struct tsr_fw_table *table,
						       uint32_t id)
{
	uint32_t slot = id & TSR_HW_ID_SLOT_MASK;
	struct tsr_fw_object *object = slot < table->size ? table->slots[slot] : NULL;

	return object && object->id == id ? object : NULL;
}

void tsr_fw_object_release(struct tsr_fw_object *object);

/* Does nothing if it is already revoked. */
void tsr_fw_object_revoke(struct tsr_fw_object *object);

#endif
