// SPDX-License-Identifier: MIT
/* The commands that move bytes. */
#include "core/dma.h"

#include <string.h>

static uint64_t slice_end(const struct tsr_fw_run *run, uint64_t start)
{
	return run->to.length - start < TSR_FW_COPY_SLICE ? run->to.length :
							    start + TSR_FW_COPY_SLICE;
}

/* Copies from @from, or with no buffer there, fills. */
static void write_slice(const void *plan, const struct tsr_slice *slice)
{
	const struct tsr_fw_run *run = plan;
	uint64_t at = slice->index * TSR_FW_COPY_SLICE;

	for (uint64_t end = slice_end(run, at), piece; at < end; at += piece) {
		char *to;

		piece = end - at;
		to = tsr_fw_range_map(&run->to, at, &piece);
		if (run->from.buffer)
			tsr_fw_range_read(&run->from, at, to, piece);
		else
			memset(to, run->fill, piece);
	}
}

static struct tsr_hw_fault plan_writing(struct tsr_fw_run *run)
{
	uint64_t length = run->to.length;
	uint64_t slices = length / TSR_FW_COPY_SLICE + !!(length % TSR_FW_COPY_SLICE);

	if (slices > INT32_MAX)
		return tsr_fw_fault(TSR_HW_BAD_RANGE, run->to.buffer->object.id);
	run->own_job = (struct tsr_job){
		.run = write_slice,
		.plan = run,
		.slices = (uint32_t)slices,
		.num_phases = slices ? 1 : 0,
		.cost = (uint32_t)(slice_end(run, 0) / TSR_FW_COPY_RATE),
	};
	return TSR_FW_OK;
}

struct tsr_hw_fault tsr_fw_copy_start(struct tsr_fw_run *run)
{
	const struct tsr_hw_command *command = run->command;

	TSR_FW_TRY(tsr_fw_run_reserve(run, 2, 0));
	TSR_FW_TRY(tsr_fw_run_hold_range(run, command->copy.src, command->copy.src_offset,
					 command->copy.length, 0, &run->from));
	TSR_FW_TRY(tsr_fw_run_hold_range(run, command->copy.dst, command->copy.dst_offset,
					 command->copy.length, TSR_FW_WRITABLE, &run->to));
	return plan_writing(run);
}

struct tsr_hw_fault tsr_fw_fill_start(struct tsr_fw_run *run)
{
	const struct tsr_hw_command *command = run->command;

	if (command->fill.value > UINT8_MAX)
		return tsr_fw_fault(TSR_HW_BAD_COMMAND, 0);
	TSR_FW_TRY(tsr_fw_run_reserve(run, 1, 0));
	TSR_FW_TRY(tsr_fw_run_hold_range(run, command->fill.buffer, command->fill.offset,
					 command->fill.length, TSR_FW_WRITABLE, &run->to));
	run->from.buffer = NULL;
	run->fill = (uint8_t)command->fill.value;
	return plan_writing(run);
}

struct tsr_hw_fault tsr_fw_clear_start(struct tsr_fw_run *run, struct tsr_fw_buffer *buffer)
{
	run->to = (struct tsr_fw_range){ buffer, 0, buffer->size };
	run->from.buffer = NULL;
	run->fill = 0;
	return plan_writing(run);
}

struct tsr_hw_fault tsr_fw_stream_start(struct tsr_fw_run *run)
{
	const struct tsr_hw_command *command = run->command;
	bool sends = command->op == TSR_HW_OP_SEND;

	run->moved = 0;
	TSR_FW_TRY(tsr_fw_run_reserve(run, 2, 1));
	/* The channel comes first, so that its other end learns of a bad buffer. */
	TSR_FW_TRY(tsr_fw_run_open_channel(run, command->transfer.channel,
					   command->transfer.channel_offset,
					   command->transfer.channel_length, sends));
	return tsr_fw_run_hold_range(run, command->transfer.buffer, command->transfer.offset,
				     command->transfer.length, sends ? 0 : TSR_FW_WRITABLE,
				     sends ? &run->from : &run->to);
}

enum tsr_fw_outcome tsr_fw_stream_advance(struct tsr_fw_run *run, struct tsr_fw_budget *budget)
{
	const struct tsr_fw_range *range = run->channels->sends ? &run->from : &run->to;
	enum tsr_fw_outcome outcome = TSR_FW_DONE;

	while (outcome == TSR_FW_DONE && run->moved < range->length) {
		uint64_t piece = range->length - run->moved;
		char *data = tsr_fw_range_map(range, run->moved, &piece);

		outcome = tsr_fw_run_transfer(run, budget, run->channels, data, run->moved + piece);
	}
	return outcome;
}
