// SPDX-License-Identifier: MIT
/* Allocating an item. */
#include "runtime/item.h"

#include <stdlib.h>

#include "layout/shape.h"

static size_t aligned(size_t size)
{
	return (size + _Alignof(max_align_t) - 1) & ~(_Alignof(max_align_t) - 1);
}

static size_t room_for(const struct tsr_shape *shape)
{
	return aligned(tsr_shape_elements(shape) * tsr_type_size(shape->type));
}

struct tsr_tensor *tsr_item_create(const struct tsr_channel_info *info)
{
	size_t offset = aligned((info->tensor_count + 1) * sizeof(struct tsr_tensor)),
	       size = offset;
	struct tsr_tensor *item;

	for (size_t i = 0; i < info->tensor_count; i++) {
		if (__builtin_add_overflow(size, room_for(info->shapes[i]), &size))
			return NULL;
	}
	item = calloc(1, size);
	for (size_t i = 0; item && i < info->tensor_count; i++) {
		const struct tsr_shape *shape = info->shapes[i];

		item[i] = (struct tsr_tensor){ (char *)item + offset, shape->type, shape->rank,
					       shape->dims, NULL };
		offset += room_for(shape);
	}
	return item;
}
