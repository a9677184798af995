// SPDX-License-Identifier: MIT
/* Building exchanges, and noting in the module which participants they join. */
#include "compiler/expand/routes.h"

static struct tsr_value *look_up(struct tsr_builder *b, const int32_t *table,
				 struct tsr_value *index)
{
	int64_t count = tsr_participant_count(b->module);
	int32_t *kept = memcpy(TSR_NEW(b->module, int32_t, count), table, count * sizeof(*table));
	struct tsr_value *all =
		tsr_build_constant(b, tsr_tensor_type(b->module, TSR_S32, 1, &count), kept, false);

	return tsr_make_reshape(b, tsr_make_dynamic_slice(b, all, &index, &(int64_t){ 1 }), 0,
				NULL);
}

struct tsr_value *tsr_make_own_entry(struct tsr_builder *b, const int32_t *table)
{
	return look_up(b, table,
		       tsr_build(b, TSR_OP_PARTICIPANT,
				 tsr_tensor_type(b->module, TSR_U32, 0, NULL), 0, NULL));
}

struct tsr_value *tsr_make_rank(struct tsr_builder *b, const struct tsr_team *team)
{
	int32_t *ranks = TSR_SCRATCH(b->module, int32_t, team->groups->participants);

	for (int p = 0; p < team->groups->participants; p++)
		ranks[p] = team->groups->seats[p].rank;
	return tsr_make_convert(b, tsr_make_own_entry(b, ranks), TSR_S64);
}

static void note_pair(struct tsr_module *module, int from, int to)
{
	size_t count = (size_t)module->replicas * module->partitions, bit = from * count + to;

	if (!module->sends)
		module->sends = TSR_NEW(module, uint8_t, (count * count + 7) / 8);
	module->sends[bit / 8] |= 1U << bit % 8;
}

struct tsr_route tsr_make_route(struct tsr_builder *b, const int32_t *targets, uint64_t tag)
{
	int count = tsr_participant_count(b->module);
	int32_t *sources = TSR_SCRATCH(b->module, int32_t, count);
	struct tsr_route route = { .to = tsr_make_own_entry(b, targets), .tag = tag };

	for (int p = 0; p < count; p++)
		sources[p] = TSR_NOBODY;
	for (int p = 0; p < count; p++) {
		if (targets[p] == TSR_NOBODY)
			continue;
		sources[targets[p]] = p;
		note_pair(b->module, p, targets[p]);
	}
	route.from = tsr_make_own_entry(b, sources);
	return route;
}

struct tsr_route tsr_make_shift(struct tsr_builder *b, const struct tsr_team *team, int distance,
				int senders)
{
	const struct tsr_groups *groups = team->groups;
	int32_t *targets = TSR_SCRATCH(b->module, int32_t, groups->participants);

	for (int p = 0; p < groups->participants; p++) {
		const struct tsr_seat *seat = &groups->seats[p];

		targets[p] = TSR_NOBODY;
		if (seat->size == team->size && seat->rank < senders)
			targets[p] =
				groups->members[seat->first + (seat->rank + distance) % seat->size];
	}
	return tsr_make_route(b, targets, team->tag);
}

struct tsr_route tsr_make_any_route(struct tsr_builder *b, const struct tsr_team *team,
				    struct tsr_value *to_rank, struct tsr_value *from_rank)
{
	const struct tsr_groups *groups = team->groups;
	int32_t *firsts = TSR_SCRATCH(b->module, int32_t, groups->participants);
	struct tsr_route route = { .tag = team->tag };
	struct tsr_value *first;

	for (int p = 0; p < groups->participants; p++) {
		const struct tsr_seat *seat = &groups->seats[p];

		firsts[p] = seat->first;
		for (int rank = 0; seat->size == team->size && rank < seat->size; rank++)
			if (rank != seat->rank)
				note_pair(b->module, p, groups->members[seat->first + rank]);
	}
	first = tsr_make_convert(b, tsr_make_own_entry(b, firsts), TSR_S64);
	route.to = look_up(b, groups->members, tsr_make_binary(b, TSR_OP_ADD, first, to_rank));
	route.from = look_up(b, groups->members, tsr_make_binary(b, TSR_OP_ADD, first, from_rank));
	return route;
}

struct tsr_value *tsr_make_exchange(struct tsr_builder *b, struct tsr_route route,
				    struct tsr_place source, struct tsr_place into, int64_t size)
{
	struct tsr_value *zero = tsr_make_scalar(b, TSR_S64, 0);
	struct tsr_value *operands[TSR_EXCHANGE_OPERANDS] = {
		[TSR_EXCHANGE_SOURCE] = source.tensor,
		[TSR_EXCHANGE_INTO] = into.tensor,
		[TSR_EXCHANGE_TO] = route.to,
		[TSR_EXCHANGE_FROM] = route.from,
		[TSR_EXCHANGE_SOURCE_START] = source.start ? source.start : zero,
		[TSR_EXCHANGE_INTO_START] = into.start ? into.start : zero,
	};
	struct tsr_value *result =
		tsr_build(b, TSR_OP_EXCHANGE, into.tensor->type, TSR_EXCHANGE_OPERANDS, operands);

	tsr_attr_set_ints(b->module, result->op, TSR_ATTR_SLICE_SIZES, 1, &size);
	tsr_attr_set_int(b->module, result->op, TSR_ATTR_TAG, (int64_t)(route.tag >> 1));
	return result;
}

struct tsr_value *tsr_make_undefined(struct tsr_builder *b, enum tsr_type element, int64_t count)
{
	return tsr_build(b, TSR_OP_UNDEFINED, tsr_tensor_type(b->module, element, 1, &count), 0,
			 NULL);
}
