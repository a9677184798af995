// SPDX-License-Identifier: MIT
/* DLPack tensors in CPU memory, in and out. */
#include <inttypes.h>
#include <string.h>

#include <dlpack/dlpack.h>

#include "runtime/buffer.h"

/* Debian 12 has DLPack 0.6, in which this was still to come. */
#ifndef DLPACK_MAJOR_VERSION
struct DLManagedTensorVersioned {
	struct {
		uint32_t major, minor;
	} version;
	void *manager_ctx;
	void (*deleter)(struct DLManagedTensorVersioned *self);
	uint64_t flags;
	DLTensor dl_tensor;
};
#endif

/* The first version that has all of our types. */
#define DL_MAJOR 1
#define DL_MINOR 1
#define DL_IS_COPIED (1 << 1)

/* Type codes that are newer than the oldest header that we build with. */
#define DL_BOOL 6
#define DL_FLOAT8_E4M3FN 10
#define DL_FLOAT8_E5M2 12

#define DL_ALIGNMENT 256

static const struct {
	enum tsr_type type;
	uint8_t code, bits;
} types[] = {
	{ TSR_PRED, DL_BOOL, 8 },	   { TSR_S8, kDLInt, 8 },
	{ TSR_S16, kDLInt, 16 },	   { TSR_S32, kDLInt, 32 },
	{ TSR_S64, kDLInt, 64 },	   { TSR_U8, kDLUInt, 8 },
	{ TSR_U16, kDLUInt, 16 },	   { TSR_U32, kDLUInt, 32 },
	{ TSR_U64, kDLUInt, 64 },	   { TSR_F8E4M3FN, DL_FLOAT8_E4M3FN, 8 },
	{ TSR_F8E5M2, DL_FLOAT8_E5M2, 8 }, { TSR_F16, kDLFloat, 16 },
	{ TSR_BF16, kDLBfloat, 16 },	   { TSR_F32, kDLFloat, 32 },
	{ TSR_F64, kDLFloat, 64 },	   { TSR_C64, kDLComplex, 64 },
	{ TSR_C128, kDLComplex, 128 },
};

#define NUM_TYPES (sizeof(types) / sizeof(types[0]))

struct exported {
	struct DLManagedTensorVersioned managed;
	int64_t dims[TSR_MAX_RANK], strides[TSR_MAX_RANK];
};

static struct tsr_error *find_type(DLDataType dtype, enum tsr_type *type)
{
	for (size_t i = 0; i < NUM_TYPES; i++) {
		*type = types[i].type;
		if (dtype.code == types[i].code && dtype.bits == types[i].bits && dtype.lanes == 1)
			return NULL;
	}
	return tsr_error_create(TSR_UNSUPPORTED,
				"no element type is DLPack's code %u with %u bits and %u lanes",
				dtype.code, dtype.bits, dtype.lanes);
}

struct tsr_error *tsr_buffer_from_dlpack(struct tsr_device *device,
					 struct DLManagedTensorVersioned *from,
					 struct tsr_buffer **buffer)
{
	const DLTensor *source = &from->dl_tensor;
	int64_t strides[TSR_MAX_RANK];
	struct tsr_tensor tensor;

	if (from->version.major != DL_MAJOR)
		return tsr_error_create(
			TSR_UNSUPPORTED,
			"the tensor is of DLPack version %" PRIu32
			": ask its maker for a DLManagedTensorVersioned of version %d",
			from->version.major, DL_MAJOR);
	tensor = (struct tsr_tensor){ .rank = source->ndim, .dims = source->shape };
	if (source->device.device_type != kDLCPU && source->device.device_type != kDLCUDAHost &&
	    source->device.device_type != kDLROCMHost)
		return tsr_error_create(
			TSR_UNSUPPORTED,
			"the DLPack tensor is on a device of type %d: move it to the CPU first",
			source->device.device_type);
	TSR_TRY(find_type(source->dtype, &tensor.type));
	for (int d = 0; source->strides && d < source->ndim && d < TSR_MAX_RANK; d++) {
		if (__builtin_mul_overflow(source->strides[d], source->dtype.bits / 8, &strides[d]))
			return tsr_error_create(TSR_INVALID,
						"stride %d of the DLPack tensor, %" PRId64
						", overflows",
						d, source->strides[d]);
		tensor.strides = strides;
	}
	if (source->data)
		tensor.data = (char *)source->data + source->byte_offset;
	TSR_TRY(tsr_buffer_from_tensor(device, &tensor, buffer));
	if (from->deleter)
		from->deleter(from);
	return NULL;
}

static void delete_exported(struct DLManagedTensorVersioned *managed)
{
	free(managed->dl_tensor.data);
	free(managed);
}

struct tsr_error *tsr_buffer_to_dlpack(struct tsr_buffer *buffer,
				       struct DLManagedTensorVersioned **to)
{
	const struct tsr_shape *shape = &buffer->shape;
	struct tsr_tensor tensor = { NULL, shape->type, shape->rank, shape->dims, NULL };
	size_t size = tsr_shape_elements(shape) * tsr_type_size(shape->type), row = 0;
	struct tsr_shape plain = *shape;
	struct exported *exported;
	struct tsr_error *error;

	while (row < NUM_TYPES && types[row].type != shape->type)
		row++;
	if (row == NUM_TYPES)
		return tsr_error_create(TSR_UNSUPPORTED,
					"DLPack packs %s differently: use tsr_buffer_read()",
					tsr_type_name(shape->type));
	exported = calloc(1, sizeof(*exported));
	if (!exported || posix_memalign(&tensor.data, DL_ALIGNMENT, size ? size : 1)) {
		free(exported);
		return tsr_error_no_memory();
	}
	memcpy(exported->dims, shape->dims, sizeof(exported->dims));
	tsr_shape_set_row_major(&plain);
	tsr_shape_strides(&plain, exported->strides);
	exported->managed.version.major = DL_MAJOR;
	exported->managed.version.minor = DL_MINOR;
	exported->managed.flags = DL_IS_COPIED;
	exported->managed.deleter = delete_exported;
	exported->managed.dl_tensor = (DLTensor){
		.data = tensor.data,
		.device = { kDLCPU, 0 },
		.ndim = shape->rank,
		.dtype = { types[row].code, types[row].bits, 1 },
		.shape = exported->dims,
		.strides = exported->strides,
	};
	error = tsr_buffer_read(buffer, &tensor, NULL, NULL);
	if (error)
		delete_exported(&exported->managed);
	else
		*to = &exported->managed;
	return error;
}
