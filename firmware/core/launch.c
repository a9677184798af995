// SPDX-License-Identifier: MIT
/* Starting a launch: checking its table against what the program declares. */
#include "core/launch.h"

#include "core/program.h"

#define ENTRIES_AT_ONCE 32

static bool is_channel(const struct tsr_isa_binding *declared)
{
	return declared->kind > TSR_ISA_BIND_WRITE;
}

static struct tsr_hw_fault hold_entry(struct tsr_fw_run *run, const struct tsr_hw_binding *entry,
				      uint64_t needed, uint32_t access, struct tsr_fw_range *range)
{
	TSR_FW_TRY(tsr_fw_run_hold_range(run, entry->buffer, entry->offset, entry->length, access,
					 range));
	return entry->length < needed ? tsr_fw_fault(TSR_HW_BAD_TABLE, needed) : TSR_FW_OK;
}

static struct tsr_hw_fault bind_memory(struct tsr_fw_run *run, const struct tsr_hw_binding *entry,
				       uint64_t needed, bool written, char **memory)
{
	struct tsr_fw_range range;

	*memory = NULL;
	if (!needed && !entry->buffer)
		return TSR_FW_OK;
	TSR_FW_TRY(hold_entry(run, entry, needed, TSR_FW_DEVICE | (written ? TSR_FW_WRITABLE : 0),
			      &range));
	*memory = tsr_fw_range_map_head(&range, needed, TSR_ISA_BINDING_ALIGN);
	return *memory ? TSR_FW_OK : tsr_fw_fault(TSR_HW_BAD_RANGE, entry->buffer);
}

static struct tsr_hw_fault bind_channel(struct tsr_fw_run *run, const struct tsr_hw_binding *entry,
					uint32_t kind, char **channel)
{
	*channel = NULL;
	if (kind >= TSR_ISA_BIND_TO_PEER && !entry->buffer)
		return TSR_FW_OK;
	*channel = (char *)&run->channels[run->num_channels];
	return tsr_fw_run_open_channel(run, entry->buffer, entry->offset, entry->length,
				       kind == TSR_ISA_BIND_SEND || kind == TSR_ISA_BIND_TO_PEER);
}

static struct tsr_hw_fault bind(struct tsr_fw_run *run, uint32_t index,
				const struct tsr_hw_binding *entry)
{
	const struct tsr_fw_program *program = run->program;
	const struct tsr_isa_header *header = program->code.header;

	if (entry->reserved)
		return tsr_fw_fault(TSR_HW_BAD_TABLE, 0);
	if (index < header->num_bindings) {
		const struct tsr_isa_binding *declared = &program->code.bindings[index];

		if (!is_channel(declared))
			return bind_memory(run, entry, declared->size,
					   declared->kind == TSR_ISA_BIND_WRITE,
					   &run->bindings[index]);
		return bind_channel(run, entry, declared->kind, &run->bindings[index]);
	}
	if (index == header->num_bindings && program->workspace_size)
		return bind_memory(run, entry, program->workspace_size, true, &run->workspace);
	run->profile_mark = tsr_fw_now(run->context->fw);
	return hold_entry(run, entry, header->num_instrs * sizeof(uint64_t), TSR_FW_WRITABLE,
			  &run->profile);
}

static struct tsr_hw_fault bind_table(struct tsr_fw_run *run, uint32_t count)
{
	const struct tsr_hw_command *command = run->command;
	struct tsr_hw_binding entries[ENTRIES_AT_ONCE];
	struct tsr_fw_range table;

	TSR_FW_TRY(tsr_fw_range_find(run->context, command->launch.table, command->launch.offset,
				     count * sizeof(entries[0]), TSR_FW_HOST, &table));
	for (uint32_t first = 0; first < count; first += ENTRIES_AT_ONCE) {
		uint32_t n = count - first < ENTRIES_AT_ONCE ? count - first : ENTRIES_AT_ONCE;

		/* The table is the user's to change, so each entry is read once. */
		tsr_fw_range_read(&table, first * sizeof(entries[0]), entries,
				  n * sizeof(entries[0]));
		for (uint32_t i = 0; i < n; i++) {
			struct tsr_hw_fault fault = bind(run, first + i, &entries[i]);

			if (fault.status) {
				fault.where = first + i;
				return fault;
			}
		}
	}
	return TSR_FW_OK;
}

struct tsr_hw_fault tsr_fw_launch_start(struct tsr_fw_run *run, bool bounded)
{
	const struct tsr_hw_command *command = run->command;
	struct tsr_fw_object *object =
		tsr_fw_object_find(&run->context->programs, command->launch.program);
	const struct tsr_fw_program *program;
	uint32_t count, channels = 0;

	if (!object || !object->ready)
		return tsr_fw_fault(TSR_HW_BAD_ID, command->launch.program);
	program = object->program;
	count = program->code.header->num_bindings + !!program->workspace_size +
		!!(command->flags & TSR_HW_LAUNCH_PROFILE);
	if (command->launch.count != count)
		return tsr_fw_fault(TSR_HW_BAD_TABLE, count);
	for (uint32_t i = 0; i < program->code.header->num_bindings; i++)
		channels += is_channel(&program->code.bindings[i]);
	if (channels && bounded)
		return tsr_fw_fault(TSR_HW_UNBOUNDED, 0);

	TSR_FW_TRY(tsr_fw_run_reserve(run, count + 1, channels));
	tsr_fw_run_hold(run, object);
	run->program = program;
	run->teamwork = &object->teamwork;
	run->pc = 0;
	run->located = false;
	run->workspace = NULL;
	run->profile.buffer = NULL;
	return count ? bind_table(run, count) : TSR_FW_OK;
}
