// SPDX-License-Identifier: MIT
/* Faults that strike inside the firmware's process, on what it takes, keeps and sends. */
#include "tamper.h"

#include <endian.h>
#include <stdatomic.h>
#include <string.h>

#define FIELD(name, member)                                                \
	{                                                                  \
		name, offsetof(struct tsr_hw_completion, member),          \
			sizeof(((struct tsr_hw_completion *)NULL)->member) \
	}

static const struct {
	const char *name;
	size_t offset;
	size_t size;
} fields[] = {
	FIELD("type", type),
	FIELD("context", context),
	FIELD("queue", queue),
	FIELD("tag", tag),
	FIELD("finished", timeline.finished),
	FIELD("failed", timeline.failed),
	FIELD("status", timeline.fault.status),
	FIELD("where", timeline.fault.where),
	FIELD("detail", timeline.fault.detail),
};

#define NUM_FIELDS (sizeof(fields) / sizeof(fields[0]))

int tsr_tamper_find_field(const char *name)
{
	for (size_t i = 0; i < NUM_FIELDS; i++) {
		if (!strcmp(name, fields[i].name))
			return (int)i;
	}
	return -1;
}

int tsr_tamper_find_way(const char *name)
{
	static const char *const ways[TSR_TAMPER_NUM_WAYS] = { "write", "read", "stream" };

	for (int way = 0; way < TSR_TAMPER_NUM_WAYS; way++) {
		if (!strcmp(name, ways[way]))
			return way;
	}
	return -1;
}

/* The output function of SplitMix64, so that neighbouring seeds give unrelated noise. */
static uint64_t noise(uint64_t seed, uint64_t index)
{
	uint64_t bits = seed + (index + 1) * 0x9e3779b97f4a7c15;

	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
	return bits ^ bits >> 31;
}

void tsr_tamper_scribble(void *memory, size_t size, uint64_t seed)
{
	uint8_t *bytes = memory;

	for (size_t i = 0; i < size; i++)
		bytes[i] = (uint8_t)noise(seed, i);
}

void tsr_tamper_disarm(struct tsr_tamper *tamper)
{
	tamper->interrupts_to_lose = 0;
	tamper->statuses_to_change = 0;
	tamper->completions_to_forge = 0;
	tamper->completions_to_garble = 0;
	for (int way = 0; way < TSR_TAMPER_NUM_WAYS; way++)
		tamper->misdirections[way] = 0;
	tamper->engines_to_spoil = 0;
	tamper->stuck_mask = 0;
}

/* Takes one from @count if it has any, and returns what it had. */
static uint64_t spend(struct tsr_tamper *tamper, _Atomic uint64_t *count)
{
	uint64_t left = *count;

	while (left && !atomic_compare_exchange_weak(count, &left, left - 1))
		;
	if (left)
		tamper->strikes++;
	return left;
}

bool tsr_tamper_loses_interrupt(struct tsr_tamper *tamper)
{
	return spend(tamper, &tamper->interrupts_to_lose);
}

static void misdirect(struct tsr_tamper *tamper, enum tsr_tamper_way way, __le64 *offset)
{
	uint64_t bytes = tamper->misdirections[way];

	if (!bytes)
		return;
	*offset = htole64(le64toh(*offset) + bytes);
	tamper->strikes++;
}

/* The firmware checks the new offset, so the wrong address is never outside the command's buffer. */
void tsr_tamper_with_command(struct tsr_tamper *tamper, struct tsr_hw_command *command)
{
	switch (command->op) {
	case TSR_HW_OP_FILL:
		misdirect(tamper, TSR_TAMPER_WRITE, &command->fill.offset);
		break;
	case TSR_HW_OP_COPY:
		misdirect(tamper, TSR_TAMPER_WRITE, &command->copy.dst_offset);
		misdirect(tamper, TSR_TAMPER_READ, &command->copy.src_offset);
		break;
	case TSR_HW_OP_RECEIVE:
		misdirect(tamper, TSR_TAMPER_STREAM, &command->transfer.offset);
		break;
	default:
		break;
	}
}

void tsr_tamper_with_memory(struct tsr_tamper *tamper, void *memory)
{
	uint8_t mask = tamper->stuck_mask, wanted = tamper->stuck_high ? mask : 0;
	_Atomic uint8_t *byte = (_Atomic uint8_t *)memory + tamper->stuck_address;

	if (!mask || (*byte & mask) == wanted)
		return;
	if (wanted)
		*byte |= mask;
	else
		*byte &= ~mask;
	tamper->strikes++;
}

static void set_field(struct tsr_hw_completion *completion, size_t field, uint64_t value)
{
	uint64_t wire = htole64(value);

	memcpy((char *)completion + fields[field].offset, &wire, fields[field].size);
}

bool tsr_tamper_awaits_completion(const struct tsr_tamper *tamper)
{
	return tamper->statuses_to_change || tamper->completions_to_forge ||
	       tamper->completions_to_garble;
}

void tsr_tamper_with_completion(struct tsr_tamper *tamper, struct tsr_hw_completion *completion)
{
	struct tsr_hw_fault *fault = &completion->timeline.fault;
	uint64_t turn;

	if (le32toh(fault->status) == tamper->old_status &&
	    spend(tamper, &tamper->statuses_to_change))
		fault->status = htole32(tamper->new_status);

	if (spend(tamper, &tamper->completions_to_forge))
		set_field(completion, tamper->forged_field, tamper->forged_value);

	turn = spend(tamper, &tamper->completions_to_garble);
	if (turn)
		set_field(completion, noise(tamper->garble_seed, 2 * turn) % NUM_FIELDS,
			  noise(tamper->garble_seed, 2 * turn + 1));
}
