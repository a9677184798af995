// SPDX-License-Identifier: MIT
/* Collectives: each operand is flattened, goes through a schedule, and gets its dimensions back. */
#include <inttypes.h>

#include "compiler/expand/expand.h"
#include "compiler/expand/schedules.h"

static uint64_t mix(uint64_t hash, int64_t word)
{
	return tsr_hash(&word, sizeof(word), hash);
}

static uint64_t mix_type(uint64_t hash, const struct tsr_ir_type *type)
{
	hash = mix(hash, type->element);
	return type->rank ? tsr_hash(type->dims, type->rank * sizeof(*type->dims), hash) : hash;
}

/* What participants must agree on, besides who they are. Nothing in it depends on the process. */
static uint64_t tag_of(const struct tsr_op *op, int index)
{
	uint64_t hash = mix(mix(0, op->code), tsr_attr_int(op, TSR_ATTR_SPLIT_DIMENSION));

	hash = mix_type(mix_type(hash, op->operands[index]->type), op->results[index].type);
	for (int i = 0; i < op->region_count; i++)
		tsr_for_each_op(inner, &op->regions[i])
			hash = mix(hash, inner->code);
	return hash;
}

static struct tsr_value *flatten(struct tsr_builder *b, struct tsr_value *x)
{
	return tsr_make_reshape(b, x, 1, &x->type->count);
}

/* The elements of @x, taken as [@first, @second, the rest], with those two changing places. */
static struct tsr_value *swap_leading(struct tsr_builder *b, struct tsr_value *x, int64_t first,
				      int64_t second)
{
	if (first == 1 || second == 1)
		return x;
	x = tsr_make_reshape(b, x, 3,
			     (int64_t[]){ first, second, x->type->count / first / second });
	return flatten(b, tsr_make_transpose(b, x, (int64_t[]){ 1, 0, 2 }));
}

static int64_t count_before(const struct tsr_ir_type *type, int64_t axis)
{
	int64_t count = 1;

	for (int d = 0; d < axis; d++)
		count *= type->dims[d];
	return count;
}

/* Whether the memory of @x is likely to be free for the result of @op. */
static bool dies_at(struct tsr_module *module, const struct tsr_op *op, const struct tsr_value *x)
{
	const struct tsr_function *entry = module->entry;

	while (x->uses <= 1 && x->op && x->op->code == TSR_OP_RESHAPE)
		x = x->op->operands[0];
	if (x->uses > 1)
		return false;
	if (x->op)
		return x->op->parent == op->parent;
	if (x->index >= op->parent->arg_count || x != &op->parent->args[x->index])
		return false;
	return op->parent != &entry->body || entry->args[x->index].donor ||
	       entry->args[x->index].aliased_result >= 0;
}

static struct tsr_value *within_team(struct tsr_builder *b, const struct tsr_op *op, int index,
				     const struct tsr_team *team)
{
	const struct tsr_ir_type *from = op->operands[index]->type, *to = op->results[index].type;
	struct tsr_value *x = flatten(b, tsr_make_convert(b, op->operands[index], to->element));
	int64_t split = tsr_attr_int(op, TSR_ATTR_SCATTER_DIMENSION) +
			tsr_attr_int(op, TSR_ATTR_SPLIT_DIMENSION);
	int64_t joined = tsr_attr_int(op, TSR_ATTR_ALL_GATHER_DIM) +
			 tsr_attr_int(op, TSR_ATTR_CONCAT_DIMENSION);

	if (team->size <= 1)
		return team->size ? tsr_make_reshape(b, x, to->rank, to->dims) :
				    tsr_make_number(b, to, 0);
	x = swap_leading(b, x, count_before(from, split), team->size);
	if (op->code == TSR_OP_ALL_GATHER)
		x = tsr_schedule_gather(b, team, x);
	else if (op->code == TSR_OP_ALL_TO_ALL)
		x = tsr_schedule_all_to_all(b, team, x);
	else if (op->code == TSR_OP_REDUCE_SCATTER)
		x = tsr_schedule_reduce_scatter(b, team, x);
	else if (op->code == TSR_OP_COLLECTIVE_BROADCAST)
		x = tsr_schedule_broadcast(b, team, x);
	else
		x = tsr_schedule_reduce(b, team, x,
					from != to || dies_at(b->module, op, op->operands[index]));
	x = swap_leading(b, x, team->size, count_before(to, joined));
	return tsr_make_reshape(b, x, to->rank, to->dims);
}

static void check_size(struct tsr_module *module, const struct tsr_op *op, int index, int size)
{
	const struct tsr_ir_type *from = op->operands[index]->type, *to = op->results[index].type;
	int64_t gathered = tsr_attr_int(op, TSR_ATTR_ALL_GATHER_DIM);
	int64_t scattered = tsr_attr_int(op, TSR_ATTR_SCATTER_DIMENSION);

	if (op->code == TSR_OP_ALL_TO_ALL && size != tsr_attr_int(op, TSR_ATTR_SPLIT_COUNT))
		tsr_raise_at(module, &op->location, TSR_INVALID,
			     "%s: split_count is %" PRId64 ", but a group has %d members",
			     tsr_op_name(op), tsr_attr_int(op, TSR_ATTR_SPLIT_COUNT), size);
	if ((op->code == TSR_OP_ALL_GATHER && from->dims[gathered] * size != to->dims[gathered]) ||
	    (op->code == TSR_OP_REDUCE_SCATTER &&
	     from->dims[scattered] != to->dims[scattered] * size))
		tsr_raise_at(module, &op->location, TSR_INVALID,
			     "%s: a group of %d members cannot make %s of %s", tsr_op_name(op),
			     size, tsr_ir_type_text(module, to), tsr_ir_type_text(module, from));
}

/* Groups of different sizes need different code, so each size gets a branch. */
static struct tsr_value *within_groups(struct tsr_builder *b, const struct tsr_op *op, int index,
				       const struct tsr_groups *groups)
{
	struct tsr_team team = { groups, 0, tag_of(op, index),
				 op->region_count ? op->regions : NULL };
	int32_t *branches = TSR_SCRATCH(b->module, int32_t, groups->participants);
	int *sizes = TSR_SCRATCH(b->module, int, groups->participants), count = 0;
	struct tsr_value *branch;
	struct tsr_op *choice;

	for (int p = 0; p < groups->participants; p++) {
		while (branches[p] < count && sizes[branches[p]] != groups->seats[p].size)
			branches[p]++;
		if (branches[p] == count)
			sizes[count++] = groups->seats[p].size;
		check_size(b->module, op, index, groups->seats[p].size);
	}
	team.tag = tsr_hash(groups->seats, groups->participants * sizeof(*groups->seats), team.tag);
	team.size = groups->seats->size;
	if (!op->results[index].type->count)
		return tsr_make_number(b, op->results[index].type, 0);
	if (count == 1)
		return within_team(b, op, index, &team);

	branch = tsr_make_own_entry(b, branches);
	choice = tsr_build_op(b, TSR_OP_CASE, 1, 1, count);
	choice->operands[0] = branch;
	choice->results->type = op->results[index].type;
	for (int i = 0; i < count; i++) {
		struct tsr_builder inner = tsr_build_region(b, &choice->regions[i], 0);
		struct tsr_value *result;

		team.size = sizes[i];
		result = within_team(&inner, op, index, &team);
		tsr_build_return(&inner, 1, &result);
	}
	return choice->results;
}

/* A participant that receives nothing gives zeros, or its own operand if it is its own target. */
static struct tsr_value *permute(struct tsr_builder *b, const struct tsr_op *op)
{
	const struct tsr_ir_type *type = op->results->type;
	int count = tsr_participant_count(b->module), senders = 0, keepers = 0;
	int32_t *targets = tsr_find_targets(b->module, op);
	int32_t *keeps = TSR_SCRATCH(b->module, int32_t, count);
	uint64_t tag = tsr_hash(targets, count * sizeof(*targets), tag_of(op, 0));
	struct tsr_value *x = flatten(b, op->operands[0]), *result;

	for (int p = 0; p < count; p++) {
		keeps[p] = targets[p] == p;
		if (keeps[p])
			targets[p] = TSR_NOBODY;
		keepers += keeps[p];
		senders += targets[p] != TSR_NOBODY;
	}
	if (!type->count || keepers == count)
		return op->operands[0];
	result = senders == count ? tsr_make_undefined(b, type->element, type->count) :
				    tsr_make_number(b, x->type, 0);
	if (keepers)
		result = tsr_make_select(
			b, tsr_make_convert(b, tsr_make_own_entry(b, keeps), TSR_PRED), x, result);
	if (senders)
		result = tsr_make_exchange(b, tsr_make_route(b, targets, tag),
					   (struct tsr_place){ x, NULL },
					   (struct tsr_place){ result, NULL }, type->count);
	return tsr_make_reshape(b, result, type->rank, type->dims);
}

static bool visit(struct tsr_builder *b, struct tsr_op *op, void *context)
{
	struct tsr_groups groups;

	if (!tsr_op_is(op, TSR_TRAIT_COLLECTIVE))
		return false;
	if (op->code == TSR_OP_COLLECTIVE_PERMUTE)
		return tsr_become(op, permute(b, op));
	groups = tsr_find_groups(b->module, op);
	for (int i = 0; i < op->result_count; i++)
		tsr_value_replace(&op->results[i], within_groups(b, op, i, &groups));
	return true;
}

void tsr_expand_collectives(struct tsr_module *module)
{
	tsr_participant_count(module);
	tsr_rewrite(module, &module->entry->body, visit, NULL);
}
