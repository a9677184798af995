// SPDX-License-Identifier: MIT
/* The part of XLA's compile options that concerns us. They travel as a protocol buffer. */
#include "options.h"

#include <stdlib.h>
#include <string.h>

#include "error.h"

#define MAX_VARINT 10

enum wire_type {
	VARINT = 0,
	FIXED64 = 1,
	DELIMITED = 2,
	FIXED32 = 5
};

#define TAG(number, type) ((number) << 3 | (type))

enum tag {
	/* CompileOptionsProto */
	BUILD_OPTIONS = TAG(3, DELIMITED),
	OVERRIDE = TAG(7, DELIMITED),
	/* ExecutableBuildOptionsProto */
	REPLICAS = TAG(4, VARINT),
	PARTITIONS = TAG(5, VARINT),
	ASSIGNMENT = TAG(9, DELIMITED),
	/* An entry of a map, and OptionOverrideProto */
	KEY = TAG(1, DELIMITED),
	VALUE = TAG(2, DELIMITED),
	STRING = TAG(1, DELIMITED),
	/* DeviceAssignmentProto, which lists the replicas' devices for each partition */
	REPLICA_COUNT = TAG(1, VARINT),
	PARTITION_COUNT = TAG(2, VARINT),
	PARTITION = TAG(3, DELIMITED),
	DEVICES = TAG(1, DELIMITED),
};

struct field {
	uint64_t tag;
	uint64_t number;
	struct pjrt_bytes bytes;
};

static bool take_varint(struct pjrt_bytes *rest, uint64_t *number)
{
	*number = 0;
	for (unsigned int i = 0; i < MAX_VARINT && rest->size; i++) {
		unsigned char byte = (unsigned char)*rest->data++;

		rest->size--;
		*number |= (uint64_t)(byte & 0x7f) << (7 * i);
		if (byte < 0x80)
			return true;
	}
	return false;
}

/* At the end, or where the message is damaged, it returns false and leaves @rest. */
static bool take_field(struct pjrt_bytes *rest, struct field *field)
{
	struct pjrt_bytes at = *rest;
	uint64_t size = 0;

	if (!take_varint(&at, &field->tag))
		return false;
	switch (field->tag & 7) {
	case VARINT:
		if (!take_varint(&at, &field->number))
			return false;
		break;
	case DELIMITED:
		if (!take_varint(&at, &size))
			return false;
		break;
	case FIXED64:
		size = sizeof(uint64_t);
		break;
	case FIXED32:
		size = sizeof(uint32_t);
		break;
	default:
		return false;
	}
	if (size > at.size)
		return false;
	field->bytes = (struct pjrt_bytes){ at.data, size };
	*rest = (struct pjrt_bytes){ at.data + size, at.size - size };
	return true;
}

static struct field find(struct pjrt_bytes message, enum tag tag)
{
	struct field field = { 0 }, found = { 0 };

	while (take_field(&message, &field)) {
		if (field.tag == tag)
			found = field;
	}
	return found;
}

static bool says(struct pjrt_bytes bytes, const char *text)
{
	return bytes.data && bytes.size == strlen(text) && !memcmp(bytes.data, text, bytes.size);
}

struct tsr_error *pjrt_options_read(struct pjrt_bytes message, struct pjrt_options *options)
{
	struct pjrt_bytes build = find(message, BUILD_OPTIONS).bytes;
	struct field field = { 0 };

	*options = (struct pjrt_options){ .message = message,
					  .replicas = find(build, REPLICAS).number,
					  .partitions = find(build, PARTITIONS).number,
					  .assignment = find(build, ASSIGNMENT).bytes };
	while (take_field(&message, &field)) {
		if (field.tag == OVERRIDE &&
		    says(find(field.bytes, KEY).bytes, PJRT_SHARDINGS_OPTION))
			options->shardings = find(find(field.bytes, VALUE).bytes, STRING).bytes;
	}
	if (message.size)
		return tsr_error_create(TSR_INVALID,
					"the compile options are not a CompileOptionsProto");
	return NULL;
}

struct tsr_error *pjrt_assignment_read(struct pjrt_bytes message, size_t replicas,
				       size_t partitions, size_t *devices)
{
	struct field field = { 0 };
	size_t partition = 0;
	bool fits = true;

	while (fits && take_field(&message, &field)) {
		struct pjrt_bytes list;

		if (field.tag != PARTITION)
			continue;
		list = find(field.bytes, DEVICES).bytes;
		fits = partition < partitions;
		for (size_t replica = 0; fits && replica < replicas; replica++) {
			uint64_t device;

			fits = take_varint(&list, &device);
			devices[replica * partitions + partition] = device;
		}
		fits = fits && !list.size;
		partition++;
	}
	if (fits && partition == partitions)
		return NULL;
	return tsr_error_create(TSR_INVALID,
				"the device assignment is not for %zu replicas of %zu partitions",
				replicas, partitions);
}

static size_t varint_size(uint64_t number)
{
	size_t size = 1;

	while (number >>= 7)
		size++;
	return size;
}

static char *put_varint(char *at, uint64_t number)
{
	for (; number >= 0x80; number >>= 7)
		*at++ = (char)(number | 0x80);
	*at++ = (char)number;
	return at;
}

static char *put_field(char *at, enum tag tag, uint64_t number)
{
	return put_varint(put_varint(at, tag), number);
}

char *pjrt_assignment_write(size_t replicas, size_t partitions, const size_t *devices, size_t *size)
{
	char *message = malloc((2 + partitions * (2 + replicas)) * (1 + MAX_VARINT));
	char *at = message;

	if (!message)
		return NULL;
	at = put_field(put_field(at, REPLICA_COUNT, replicas), PARTITION_COUNT, partitions);
	for (size_t partition = 0; partition < partitions; partition++) {
		size_t length = 0;

		for (size_t replica = 0; replica < replicas; replica++)
			length += varint_size(devices[replica * partitions + partition]);
		at = put_field(at, PARTITION, 1 + varint_size(length) + length);
		at = put_field(at, DEVICES, length);
		for (size_t replica = 0; replica < replicas; replica++)
			at = put_varint(at, devices[replica * partitions + partition]);
	}
	*size = (size_t)(at - message);
	return message;
}
