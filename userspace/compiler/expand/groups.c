// SPDX-License-Identifier: MIT
/* From the ids that a collective lists to the numbers of participants. */
#include "compiler/expand/groups.h"

#include <inttypes.h>

#include <tessera/program.h>

#include "compiler/ir/element.h"

/*
 * How ids name participants: id * @stride + k * @step, for each k below @copies. Each k has a group
 * of its own, unless they are @joined.
 */
struct naming {
	const char *noun;
	int ids, stride, copies, step;
	bool joined;
};

int tsr_participant_count(struct tsr_module *module)
{
	if (module->replicas > TSR_MAX_PARTICIPANTS / module->partitions)
		tsr_raise_at(module, NULL, TSR_LIMIT,
			     "%d replicas of %d partitions are past the limit of %d devices",
			     module->replicas, module->partitions, TSR_MAX_PARTICIPANTS);
	return module->replicas * module->partitions;
}

static struct naming naming_of(struct tsr_module *module, const struct tsr_op *op)
{
	int replicas = module->replicas, partitions = module->partitions;
	bool channel = tsr_attr_int(op, TSR_ATTR_CHANNEL_ID) > 0;

	if (tsr_attr_int(op, TSR_ATTR_USE_GLOBAL_DEVICE_IDS))
		return (struct naming){ "device", replicas * partitions, 1, 1, 0, false };
	if (channel && op->code != TSR_OP_ALL_GATHER && op->code != TSR_OP_ALL_REDUCE &&
	    op->code != TSR_OP_REDUCE_SCATTER)
		return (struct naming){ "partition", partitions, 1, replicas, partitions, false };
	return (struct naming){ "replica", replicas, partitions, partitions, 1, channel };
}

/* Checks that @id names something, and is not among those @seen, to which it is added. */
static int take_id(struct tsr_module *module, const struct tsr_op *op, const struct naming *naming,
		   int64_t id, bool *seen)
{
	if (id < 0 || id >= naming->ids)
		tsr_raise_at(
			module, &op->location, TSR_INVALID,
			"%s names %s %" PRId64
			", but the program is compiled for %d: set mhlo.num_replicas and mhlo.num_partitions, or give the counts when compiling",
			tsr_op_name(op), naming->noun, id, naming->ids);
	if (seen[id])
		tsr_raise_at(module, &op->location, TSR_INVALID, "%s names %s %" PRId64 " twice",
			     tsr_op_name(op), naming->noun, id);
	seen[id] = true;
	return (int)id;
}

/* Seats the participants that @ids name, after the @seated members, and returns how many there are. */
static int seat(struct tsr_groups *groups, int seated, const struct naming *naming, const int *ids,
		int count)
{
	int size = naming->joined ? count * naming->copies : count;

	for (int i = 0; i < count * naming->copies; i++) {
		int p = ids[i % count] * naming->stride + i / count * naming->step;

		groups->members[seated + i] = p;
		groups->seats[p] = (struct tsr_seat){ size, i % size, seated + i - i % size };
	}
	return seated + count * naming->copies;
}

/* No groups stand for one with everybody, and -1 fills a row that is shorter than the others. */
struct tsr_groups tsr_find_groups(struct tsr_module *module, const struct tsr_op *op)
{
	const struct tsr_literal *table = tsr_attr_find(op, TSR_ATTR_REPLICA_GROUPS)->literal;
	struct tsr_groups groups = { .participants = tsr_participant_count(module) };
	const struct naming naming = naming_of(module, op);
	int64_t total = table->type->count ? table->type->count : naming.ids;
	int64_t width = table->type->count ? table->type->dims[1] : naming.ids;
	bool *seen = TSR_SCRATCH(module, bool, naming.ids);
	int *ids = TSR_SCRATCH(module, int, naming.ids), count = 0, seated = 0;

	if (total > (int64_t)TSR_MAX_PARTICIPANTS * TSR_MAX_PARTICIPANTS)
		tsr_raise_at(module, &op->location, TSR_LIMIT, "%s: replica_groups is too large",
			     tsr_op_name(op));
	groups.seats = TSR_SCRATCH(module, struct tsr_seat, groups.participants);
	groups.members = TSR_SCRATCH(module, int32_t, groups.participants);
	for (int64_t i = 0; i < total; i++) {
		int64_t id = table->type->count ? tsr_literal_int(table, i) : i;

		if (id != TSR_NOBODY) {
			int taken = take_id(module, op, &naming, id, seen);

			ids[count++] = taken;
		}
		if ((i + 1) % width == 0) {
			seated = seat(&groups, seated, &naming, ids, count);
			count = 0;
		}
	}
	for (int id = 0; id < naming.ids && op->code != TSR_OP_COLLECTIVE_BROADCAST; id++)
		if (!seen[id])
			tsr_raise_at(module, &op->location, TSR_INVALID,
				     "%s: %s %d of %d is in none of the replica_groups",
				     tsr_op_name(op), naming.noun, id, naming.ids);
	return groups;
}

int32_t *tsr_find_targets(struct tsr_module *module, const struct tsr_op *op)
{
	const struct tsr_literal *pairs = tsr_attr_find(op, TSR_ATTR_SOURCE_TARGET_PAIRS)->literal;
	int participants = tsr_participant_count(module);
	const struct naming naming = naming_of(module, op);
	int32_t *targets = TSR_SCRATCH(module, int32_t, participants);
	bool *sends = TSR_SCRATCH(module, bool, naming.ids);
	bool *receives = TSR_SCRATCH(module, bool, naming.ids);

	for (int p = 0; p < participants; p++)
		targets[p] = TSR_NOBODY;
	for (int64_t i = 0; i < pairs->type->count; i += 2) {
		int from = take_id(module, op, &naming, tsr_literal_int(pairs, i), sends);
		int to = take_id(module, op, &naming, tsr_literal_int(pairs, i + 1), receives);

		for (int k = 0; k < naming.copies; k++)
			targets[from * naming.stride + k * naming.step] =
				to * naming.stride + k * naming.step;
	}
	return targets;
}
