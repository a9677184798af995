// SPDX-License-Identifier: MIT
/* Buffers, and checked ranges of them. */
#include "core/buffer.h"

#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <tessera/isa.h>

/* 256 GiB of single pages. */
#define MAX_SEGMENTS (1u << 26)

static struct tsr_hw_fault map_device_memory(struct tsr_fw_port *port, uint64_t address,
					     struct tsr_fw_buffer *buffer)
{
	char *memory = port->map_device(port, address, buffer->size);

	if (!memory || (uintptr_t)memory % TSR_ISA_BINDING_ALIGN)
		return tsr_fw_fault(TSR_HW_BAD_ADDRESS, address);
	buffer->extents[0] = (struct tsr_fw_extent){ memory, buffer->size };
	buffer->num_extents = 1;
	return TSR_FW_OK;
}

/* Takes a copy, since the host may change its list, and moves *@address to the next entry. */
static struct tsr_hw_fault read_segment(struct tsr_fw_port *port, uint64_t *address,
					struct tsr_hw_segment *segment)
{
	const void *entry = port->map_host(port, *address, sizeof(*segment));

	if (!entry)
		return tsr_fw_fault(TSR_HW_BAD_ADDRESS, *address);
	memcpy(segment, entry, sizeof(*segment));
	atomic_signal_fence(memory_order_seq_cst);
	*address = segment->length ? *address + sizeof(*segment) : segment->address;
	return TSR_FW_OK;
}

static struct tsr_hw_fault map_segments(struct tsr_fw_port *port, uint64_t address, uint32_t count,
					struct tsr_fw_buffer *buffer)
{
	struct tsr_hw_segment segment;
	const char *previous_end = NULL;
	uint64_t size = 0;

	for (uint32_t i = 0; i < count; i++) {
		char *memory;

		TSR_FW_TRY(read_segment(port, &address, &segment));
		if (!segment.length)
			TSR_FW_TRY(read_segment(port, &address, &segment));
		if (!segment.length || segment.length > buffer->size - size)
			return tsr_fw_fault(TSR_HW_BAD_COMMAND, 0);
		memory = port->map_host(port, segment.address, segment.length);
		if (!memory)
			return tsr_fw_fault(TSR_HW_BAD_ADDRESS, segment.address);
		if (memory != previous_end)
			buffer->extents[buffer->num_extents++].memory = memory;
		size += segment.length;
		buffer->extents[buffer->num_extents - 1].end = size;
		previous_end = memory + segment.length;
	}
	return size == buffer->size ? TSR_FW_OK : tsr_fw_fault(TSR_HW_BAD_COMMAND, 0);
}

struct tsr_hw_fault tsr_fw_buffer_create(struct tsr_fw *fw, struct tsr_fw_heap *heap,
					 const struct tsr_hw_command *request,
					 struct tsr_fw_buffer **buffer)
{
	bool device = request->flags & TSR_HW_BIND_DEVICE;
	uint32_t allowed = device ? TSR_HW_BIND_DEVICE | TSR_HW_BIND_CLEAR : TSR_HW_BIND_READ_ONLY;
	uint32_t count = device ? 1 : request->bind.num_segments;
	struct tsr_fw_buffer *made;
	struct tsr_hw_fault fault;

	if ((request->flags & ~allowed) || !request->bind.size || !count || count > MAX_SEGMENTS)
		return tsr_fw_fault(TSR_HW_BAD_COMMAND, 0);
	made = heap->alloc(heap, sizeof(*made) + count * sizeof(made->extents[0]));
	if (!made)
		return tsr_fw_fault(TSR_HW_NO_MEMORY, 0);
	made->size = request->bind.size;
	made->access = device ? TSR_FW_DEVICE : TSR_FW_HOST;
	if (!(request->flags & TSR_HW_BIND_READ_ONLY))
		made->access |= TSR_FW_WRITABLE;
	fault = device ? map_device_memory(fw->port, request->bind.address, made) :
			 map_segments(fw->port, request->bind.address, count, made);
	if (fault.status)
		tsr_fw_free(fw, made);
	else
		*buffer = made;
	return fault;
}

struct tsr_hw_fault tsr_fw_range_find(const struct tsr_fw_context *context, uint32_t id,
				      uint64_t offset, uint64_t length, uint32_t access,
				      struct tsr_fw_range *range)
{
	struct tsr_fw_object *object = tsr_fw_object_find(&context->buffers, id);
	struct tsr_fw_buffer *buffer;

	if (!object || !object->ready)
		return tsr_fw_fault(TSR_HW_BAD_ID, id);
	buffer = TSR_CONTAINER(object, struct tsr_fw_buffer, object);
	if (access & ~buffer->access)
		return tsr_fw_fault(TSR_HW_BAD_ACCESS, id);
	if (offset > buffer->size || length > buffer->size - offset)
		return tsr_fw_fault(TSR_HW_BAD_RANGE, id);
	*range = (struct tsr_fw_range){ buffer, offset, length };
	return TSR_FW_OK;
}

char *tsr_fw_range_map(const struct tsr_fw_range *range, uint64_t at, uint64_t *length)
{
	const struct tsr_fw_extent *extents = range->buffer->extents;
	uint32_t low = 0, high = range->buffer->num_extents - 1;

	at += range->offset;
	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (extents[middle].end > at)
			high = middle;
		else
			low = middle + 1;
	}
	if (*length > extents[low].end - at)
		*length = extents[low].end - at;
	return extents[low].memory + (at - (low ? extents[low - 1].end : 0));
}

void *tsr_fw_range_map_head(const struct tsr_fw_range *range, uint64_t size, uint64_t alignment)
{
	uint64_t length = range->length;
	char *memory = tsr_fw_range_map(range, 0, &length);

	return length >= size && !((uintptr_t)memory & (alignment - 1)) ? memory : NULL;
}

void tsr_fw_range_read(const struct tsr_fw_range *range, uint64_t at, void *to, uint64_t length)
{
	for (uint64_t done = 0, piece; done < length; done += piece) {
		const char *memory;

		piece = length - done;
		memory = tsr_fw_range_map(range, at + done, &piece);
		memmove((char *)to + done, memory, piece);
	}
}

void tsr_fw_range_write(const struct tsr_fw_range *range, uint64_t at, const void *from,
			uint64_t length)
{
	for (uint64_t done = 0, piece; done < length; done += piece) {
		char *memory;

		piece = length - done;
		memory = tsr_fw_range_map(range, at + done, &piece);
		if (from)
			memmove(memory, (const char *)from + done, piece);
		else
			memset(memory, 0, piece);
	}
}

/* Where cores share no cache, taking a line from another's is several times slower than memory. */
static void stream(char *to, const char *from, uint64_t length)
{
	uint64_t done = 0;

#ifdef __SSE2__
	done = -(uintptr_t)to % TSR_FW_CACHE_LINE;
	done = done < length ? done : length;
	memmove(to, from, done);
	for (; length - done >= TSR_FW_CACHE_LINE; done += TSR_FW_CACHE_LINE) {
		for (size_t i = 0; i < TSR_FW_CACHE_LINE / sizeof(__m128i); i++)
			_mm_stream_si128((__m128i *)(to + done) + i,
					 _mm_loadu_si128((const __m128i *)(from + done) + i));
	}
	/* Orders those stores before the caller's next, which tells the reader. */
	_mm_sfence();
#endif
	memmove(to + done, from + done, length - done);
}

void tsr_fw_range_stream(const struct tsr_fw_range *range, uint64_t at, const void *from,
			 uint64_t length)
{
	for (uint64_t done = 0, piece; done < length; done += piece) {
		char *memory;

		piece = length - done;
		memory = tsr_fw_range_map(range, at + done, &piece);
		stream(memory, (const char *)from + done, piece);
	}
}
