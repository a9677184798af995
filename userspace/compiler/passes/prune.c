// SPDX-License-Identifier: MIT
/*
 * Pruning: removes what neither the results nor the host depend on, and that includes single values
 * of a loop's state and single results of a branch.
 */
#include "compiler/passes/rewrites.h"

struct pruner {
	struct tsr_module *module;
	bool *live; /* by value */
	struct tsr_op **loop_of; /* by value: the loop in one of whose regions it is an argument */
	struct tsr_value **pending;
	size_t pending_count;

	/* By the value of an operation's first result: whether it runs. One with none runs if kept. */
	bool *runs;
};

static void need(struct pruner *p, struct tsr_value *value)
{
	if (p->live[value->id])
		return;
	p->live[value->id] = true;
	p->pending[p->pending_count++] = value;
}

static void need_operands(struct pruner *p, const struct tsr_op *op)
{
	for (int i = 0; i < op->operand_count; i++)
		need(p, op->operands[i]);
}

static void run(struct pruner *p, const struct tsr_op *op)
{
	if (op->result_count) {
		if (p->runs[op->results->id])
			return;
		p->runs[op->results->id] = true;
	}
	if (op->code == TSR_OP_WHILE) {
		need_operands(p, op->regions[0].last);
		return;
	}
	need_operands(p, op);
	for (int i = 0; op->code != TSR_OP_CASE && i < op->region_count; i++)
		need_operands(p, op->regions[i].last);
}

static void propagate(struct pruner *p, const struct tsr_value *value)
{
	struct tsr_op *op = value->op ? value->op : p->loop_of[value->id];
	int index = value->index;

	if (!op)
		return;
	run(p, op);
	if (op->code == TSR_OP_WHILE) {
		need(p, &op->results[index]);
		need(p, op->operands[index]);
		need(p, op->regions[1].last->operands[index]);
	}
	for (int i = 0; op->code == TSR_OP_CASE && i < op->region_count; i++)
		need(p, op->regions[i].last->operands[index]);
}

/* Starts from the operations that have effects, and returns whether there are any. */
static bool find_roots(struct pruner *p, struct tsr_region *region)
{
	bool any = false;

	for (int i = 0;
	     region->owner && region->owner->code == TSR_OP_WHILE && i < region->arg_count; i++)
		p->loop_of[region->args[i].id] = region->owner;
	for (struct tsr_op *op = region->first, *next; op != region->last; op = next) {
		bool effects = tsr_op_is_effect(op);

		next = op->next;
		for (int i = 0; i < op->region_count; i++)
			effects |= find_roots(p, &op->regions[i]);
		if (effects)
			run(p, op);
		else if (!op->result_count)
			tsr_op_remove(op);
		any |= effects;
	}
	return any;
}

static void keep_live_operands(struct pruner *p, struct tsr_op *op, const struct tsr_value *results)
{
	int kept = 0;

	for (int i = 0; i < op->operand_count; i++)
		if (p->live[results[i].id])
			op->operands[kept++] = op->operands[i];
	op->operand_count = kept;
}

/* Makes @to stand for those of @from whose position is that of a live result of @op. */
static void keep_live_values(struct pruner *p, const struct tsr_op *op, struct tsr_value *from,
			     struct tsr_value *to)
{
	for (int i = 0; i < op->result_count; i++) {
		if (p->live[op->results[i].id]) {
			to->type = from[i].type;
			tsr_value_replace(&from[i], to++);
		}
	}
}

static void narrow(struct pruner *p, struct tsr_builder *b, struct tsr_op *op, int kept)
{
	bool loop = op->code == TSR_OP_WHILE;
	struct tsr_op *copy;

	if (loop)
		keep_live_operands(p, op, op->results);
	copy = tsr_build_op(b, op->code, op->operand_count, kept, op->region_count);
	for (int i = 0; i < op->operand_count; i++)
		copy->operands[i] = op->operands[i];
	keep_live_values(p, op, op->results, copy->results);

	for (int i = 0; i < op->region_count; i++) {
		struct tsr_region *region = &copy->regions[i];
		struct tsr_value *args = op->regions[i].args;

		tsr_region_move(region, &op->regions[i]);
		if (!loop || i)
			keep_live_operands(p, region->last, op->results);
		if (loop) {
			tsr_build_region(b, region, kept);
			keep_live_values(p, op, args, region->args);
		}
	}
}

static bool sweep(struct tsr_builder *b, struct tsr_op *op, void *context)
{
	struct pruner *p = context;
	int kept = 0;

	if (!op->result_count)
		return false;
	if (!p->runs[op->results->id])
		return true;
	for (int i = 0; i < op->result_count; i++)
		kept += p->live[op->results[i].id];
	if (kept == op->result_count || (op->code != TSR_OP_WHILE && op->code != TSR_OP_CASE))
		return false;
	narrow(p, b, op, kept);
	return true;
}

void tsr_pass_prune(struct tsr_module *module)
{
	struct tsr_region *body = &module->entry->body;
	struct pruner p = {
		.module = module,
		.live = TSR_SCRATCH(module, bool, module->value_count),
		.runs = TSR_SCRATCH(module, bool, module->value_count),
		.loop_of = TSR_SCRATCH(module, struct tsr_op *, module->value_count),
		.pending = TSR_SCRATCH(module, struct tsr_value *, module->value_count),
	};

	find_roots(&p, body);
	need_operands(&p, body->last);
	while (p.pending_count)
		propagate(&p, p.pending[--p.pending_count]);
	tsr_rewrite(module, body, sweep, &p);
}
