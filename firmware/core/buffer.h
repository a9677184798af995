/* SPDX-License-Identifier: MIT */
/* Buffers, and checked ranges of them: the only way from a command to memory. */
#ifndef TSR_CORE_BUFFER_H
#define TSR_CORE_BUFFER_H

#include "core/context.h"

/* What a buffer is, and what a command needs it to be. */
enum tsr_fw_access {
	TSR_FW_HOST = 1,
	TSR_FW_DEVICE = 2,
	TSR_FW_WRITABLE = 4,
};

struct tsr_fw_extent {
	char *memory;
	uint64_t end; /* the offset in the buffer just past it */
};

/* Only @object changes after it is made, so whoever holds it needs no lock. */
struct tsr_fw_buffer {
	struct tsr_fw_object object;
	uint64_t size;
	uint32_t access;
	uint32_t num_extents;
	struct tsr_fw_extent extents[];
};

struct tsr_fw_range {
	struct tsr_fw_buffer *buffer;
	uint64_t offset;
	uint64_t length;
};

/* The buffer that a BIND request describes, in no table yet. Needs no lock. */
struct tsr_hw_fault tsr_fw_buffer_create(struct tsr_fw *fw, struct tsr_fw_heap *heap,
					 const struct tsr_hw_command *request,
					 struct tsr_fw_buffer **buffer);

/* Under the lock. The range is good until the lock is dropped, unless its buffer is then held. */
struct tsr_hw_fault tsr_fw_range_find(const struct tsr_fw_context *context, uint32_t id,
				      uint64_t offset, uint64_t length, uint32_t access,
				      struct tsr_fw_range *range);

/* Byte @at of the range. Shortens *@length to how many bytes follow it without a gap. */
char *tsr_fw_range_map(const struct tsr_fw_range *range, uint64_t at, uint64_t *length);

/* The first @size bytes, or NULL unless they are in the range, in one piece, and aligned. */
void *tsr_fw_range_map_head(const struct tsr_fw_range *range, uint64_t size, uint64_t alignment);

/* The caller keeps within the range. Writing from NULL writes zeros. */
void tsr_fw_range_read(const struct tsr_fw_range *range, uint64_t at, void *to, uint64_t length);
void tsr_fw_range_write(const struct tsr_fw_range *range, uint64_t at, const void *from,
			uint64_t length);

/* The same, for bytes that another core reads next: where it can, it writes past the caches. */
void tsr_fw_range_stream(const struct tsr_fw_range *range, uint64_t at, const void *from,
			 uint64_t length);

#endif
