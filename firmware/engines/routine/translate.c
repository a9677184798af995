// SPDX-License-Identifier: MIT
/*
 * Turning one instruction into actions. An operand that is held in registers is used where it is,
 * and a result is made where it belongs, unless that would destroy a value that is still needed.
 */
#include "engines/routine/translate.h"

#include "engines/axes.h"
#include "engines/routine/graph.h"

#define MOST_SCATTERED 512 /* elements: with more, an engine's moves are quicker than a table */
#define SPARE_SLOTS 64
#define CALL_NS 8
#define ELEMENTS_IN_NS 4
#define SLOW_ELEMENT_NS 25

struct translation {
	struct tsr_draft *draft;
	struct tsr_domain domain;
	struct tsr_graph graph;
	struct tsr_routine_operand operands[TSR_ISA_MAX_OPERANDS];
	uint32_t num_inputs;
	uint32_t num_operands;
	uint16_t store_before[TSR_ISA_MAX_OPERANDS]; /* a node, by operand */
	uint8_t next_store[TSR_ISA_MAX_OPERANDS]; /* as @first_store of a node */

	/* Registers that any of its vectors fits. The latest to be freed is still in the cache. */
	int64_t slot_size;
	uint32_t spare_slots[SPARE_SLOTS];
	uint32_t num_spare;
};

static bool find_domain(struct tsr_domain *domain, const struct tsr_task *task)
{
	const struct tsr_isa_dim *dims = tsr_task_dims(task, task->operands);
	struct tsr_group all = tsr_group_range(0, task->operands->rank);
	int64_t elements = tsr_group_size(&all, dims);
	struct tsr_axes axes = { .row = TSR_ALONG_LANES };

	if (elements > TSR_ROUTINE_ELEMENTS)
		return false;
	/* With the axes of the engine for LOOP, sums have its order too. */
	if (elements > 1)
		axes = tsr_axes_choose(task);
	*domain = (struct tsr_domain){ { axes.lines, axes.lanes },
				       (int32_t)tsr_group_size(&axes.lines, dims),
				       (int32_t)tsr_group_size(&axes.lanes, dims),
				       .row = axes.row };
	domain->pitch = (int32_t)tsr_whole(domain->lanes, TSR_CHUNK);
	return domain->lines * domain->pitch <= TSR_ROUTINE_ELEMENTS;
}

bool tsr_can_translate(const struct tsr_task *task)
{
	struct tsr_routine_operand operand;
	struct tsr_domain domain;

	if (!find_domain(&domain, task))
		return false;
	for (uint32_t i = 0; i < task->instr->num_vops; i++) {
		if (task->kernel[i].code > TSR_VOP_REDUCE)
			return false;
	}
	for (int i = 0; i < task->instr->num_inputs + task->instr->num_outputs; i++) {
		if (!tsr_operand_init(&operand, task, &domain, &task->operands[i]))
			return false;
		if (!tsr_operand_is_plain(&operand) && operand.view->binding != TSR_ISA_IOTA &&
		    tsr_height(&domain, operand.varies) * tsr_width(&domain, operand.varies) >
			    MOST_SCATTERED)
			return false;
	}
	return true;
}

size_t tsr_translation_room(const struct tsr_isa_instr *instr)
{
	return (TSR_MOST_NODES(instr) + 2) * sizeof(struct tsr_node);
}

static uint16_t result_of(const struct translation *t, uint32_t operand)
{
	return t->graph.results[operand - t->num_inputs];
}

static bool overlaps(const struct tsr_routine_operand *operand, uint32_t low, uint32_t high)
{
	return operand->low < high && low < operand->high;
}

/* An input that is passed on is copied first, if a store might overwrite it. */
static bool must_be_copied(const struct translation *t, uint32_t input)
{
	bool passed = false, overwritten = false;

	for (uint32_t i = t->num_inputs; i < t->num_operands; i++) {
		passed |= result_of(t, i) == input;
		overwritten |=
			overlaps(&t->operands[input], t->operands[i].low, t->operands[i].high);
	}
	return passed && overwritten;
}

/* The last node for which the old value of @output is needed. */
static uint16_t needed_until(const struct translation *t, const struct tsr_routine_operand *output)
{
	uint16_t last = 0;

	for (uint32_t i = 0; output->at && i < t->num_operands; i++) {
		const struct tsr_routine_operand *other = &t->operands[i];

		if (other->index && overlaps(output, other->index, other->index + 8))
			last = tsr_most(last, t->store_before[i]);
		else if (i < t->num_inputs && t->graph.nodes[i].at &&
			 overlaps(output, other->low, other->high))
			last = tsr_most(last, t->graph.nodes[i].last_use);
	}
	return last;
}

static bool can_make_in_place(const struct tsr_node *node, const struct tsr_routine_operand *output)
{
	if (node->at || node->steady || node->code == TSR_VOP_INPUT ||
	    node->varies != output->varies || !tsr_operand_is_register(output, true))
		return false;
	return node->varies ||
	       (node->kind != TSR_ACT_CALL && (node->size == output->size || output->whole));
}

/* Each store comes as soon as it can, so that its index and its value are soon done with. */
static void schedule(struct translation *t)
{
	struct tsr_node *nodes = t->graph.nodes;

	nodes[t->graph.count] = (struct tsr_node){ 0 };
	nodes[t->graph.count + 1] = (struct tsr_node){ 0 };
	for (uint32_t i = 0; i < t->graph.count; i++) {
		for (int j = 0; nodes[i].uses && j < nodes[i].arity; j++)
			nodes[nodes[i].from[j]].last_use = i;
		if (i < t->num_inputs && tsr_operand_is_register(&t->operands[i], false) &&
		    !must_be_copied(t, i))
			nodes[i].at = t->operands[i].at;
	}
	for (uint32_t i = t->num_inputs; i < t->num_operands; i++)
		t->store_before[i] = tsr_most(result_of(t, i) + 1, t->num_inputs);
	for (uint32_t i = t->num_operands; i-- > t->num_inputs;) {
		uint16_t last = needed_until(t, &t->operands[i]), before;
		struct tsr_node *node = &nodes[result_of(t, i)];

		if (last <= result_of(t, i) && can_make_in_place(node, &t->operands[i])) {
			node->at = t->operands[i].at;
			continue;
		}
		before = t->operands[i].at ? tsr_most(t->store_before[i], last + 1) :
					     t->store_before[i];
		t->next_store[i] = nodes[before].first_store;
		nodes[before].first_store = i + 1;
		node->last_use = tsr_most(node->last_use, before);
	}
}

/* A register for the vectors of @node. Those of narrow elements are written past their end. */
static uint32_t take_vectors(struct translation *t, struct tsr_node *node)
{
	int64_t bytes = (int64_t)tsr_height(&t->domain, node->varies) *
			tsr_width(&t->domain, node->varies) * node->size;

	if (node->steady)
		return tsr_draft_register(t->draft, true,
					  bytes + (node->size < 4 ? TSR_WIDEST_VECTOR : 0));
	node->slot = t->num_spare ? t->spare_slots[--t->num_spare] :
				    tsr_draft_register(t->draft, false, t->slot_size);
	return node->slot;
}

static void release(struct translation *t, struct tsr_node *node, uint32_t now)
{
	if (!node->slot || node->last_use > now || t->num_spare == SPARE_SLOTS)
		return;
	t->spare_slots[t->num_spare++] = node->slot;
	node->slot = 0;
}

/* Where @node is, in whole chunks. */
static uint32_t vectors_of(struct translation *t, struct tsr_node *node)
{
	if (node->varies)
		return node->at;
	if (!node->chunk) {
		node->chunk = take_vectors(t, node);
		tsr_draft_add(t->draft, node->steady,
			      (struct tsr_action){ TSR_ACT_SPREAD, .bytes = node->size, node->chunk,
						   node->at },
			      0);
	}
	return node->chunk;
}

static struct tsr_call_grid grid_of(struct translation *t, struct tsr_node *node)
{
	int32_t line = tsr_width(&t->domain, node->varies) * node->size;

	return (struct tsr_call_grid){ vectors_of(t, node),
				       node->varies & TSR_ALONG_LINES ? line : 0,
				       node->varies & TSR_ALONG_LANES ? node->size : 0 };
}

static void add_call(struct translation *t, struct tsr_node *node)
{
	const struct tsr_domain *domain = &t->domain;
	struct tsr_call call = { node->map, tsr_height(domain, node->varies), .lanes = 1 }, *data;
	int64_t elements;
	int32_t at;

	if (node->varies & TSR_ALONG_LANES)
		call.lanes = node->slow ? domain->lanes : domain->pitch;
	if (node->code == TSR_VOP_REDUCE && domain->row == TSR_ALONG_LANES)
		call.lanes = domain->lanes;
	else if (node->code == TSR_VOP_REDUCE)
		call.lines = domain->lines;
	elements = (int64_t)call.lines * call.lanes;
	call.grids[0] = grid_of(t, node);
	for (int i = 0; i < 3; i++)
		call.grids[i + 1] =
			grid_of(t, &t->graph.nodes[node->from[i < node->arity ? i : 0]]);
	data = tsr_draft_data(t->draft, sizeof(call), &at);
	if (data)
		*data = call;
	tsr_draft_add(
		t->draft, node->steady, (struct tsr_action){ TSR_ACT_CALL, .a = at },
		CALL_NS + (node->slow ? elements * SLOW_ELEMENT_NS : elements / ELEMENTS_IN_NS));
}

static void add_arithmetic(struct translation *t, const struct tsr_node *node)
{
	struct tsr_action action = { node->kind, { node->form }, .to = node->at };
	uint32_t from[4] = { 0 };

	for (int i = 0; i < node->arity; i++) {
		struct tsr_node *operand = &t->graph.nodes[node->from[i]];

		from[i] = node->varies ? vectors_of(t, operand) : operand->at;
		action.masks[i] = tsr_graph_mask(&t->graph, node, operand);
	}
	action.a = from[0];
	action.b = from[node->arity > 1];
	action.c = (int32_t)(node->arity > 2 ? from[2] : node->bits);
	action.d = (int32_t)from[3];
	if (node->varies)
		action.bytes = tsr_height(&t->domain, node->varies) *
			       tsr_width(&t->domain, node->varies) * node->size;
	tsr_draft_add(t->draft, node->steady, action, action.bytes / TSR_WIDEST_VECTOR);
}

static void add_node(struct translation *t, uint32_t number)
{
	struct tsr_node *node = &t->graph.nodes[number];
	bool placed = node->at;

	if (!placed && (node->varies || node->kind == TSR_ACT_CALL))
		node->at = node->chunk = take_vectors(t, node);
	else if (!placed)
		node->at = tsr_draft_register(t->draft, node->steady, sizeof(uint64_t));

	if (node->kind == TSR_ACT_SET)
		tsr_draft_add(
			t->draft, true,
			(struct tsr_action){ TSR_ACT_SET, .to = node->at, .wide = node->bits }, 0);
	else if (node->kind == TSR_ACT_CALL)
		add_call(t, node);
	else if (node->code != TSR_VOP_INPUT)
		add_arithmetic(t, node);
	else if (!placed)
		tsr_operand_load(&t->operands[number], t->draft, node->at);
	for (int i = 0; i < node->arity; i++)
		release(t, &t->graph.nodes[node->from[i]], number);
}

static void add_stores(struct translation *t, uint32_t before)
{
	uint8_t first = t->graph.nodes[before].first_store;

	for (uint8_t i = first; i; i = t->next_store[i - 1]) {
		const struct tsr_routine_operand *output = &t->operands[i - 1];
		struct tsr_node *node = &t->graph.nodes[result_of(t, i - 1)];

		tsr_operand_store(output, t->draft, output->varies ? vectors_of(t, node) : node->at,
				  node->varies);
	}
}

/* A COPY of a few adjacent bytes moves them as one element. */
static void join_bytes(struct translation *t)
{
	int32_t bytes = t->domain.lanes * t->operands->size;

	if (t->domain.lines > 1 || (bytes != 4 && bytes != 8))
		return;
	for (int i = 0; i < 2; i++) {
		if (!tsr_operand_is_register(&t->operands[i], false) || !t->operands[i].varies)
			return;
	}
	for (int i = 0; i < 2; i++) {
		t->operands[i].size = bytes;
		t->operands[i].varies = 0;
	}
}

void tsr_translate(struct tsr_draft *draft, const struct tsr_task *task)
{
	struct translation state = { .draft = draft }, *t = &state;
	int64_t widest = 4;

	t->num_inputs = task->instr->num_inputs;
	t->num_operands = t->num_inputs + task->instr->num_outputs;
	find_domain(&t->domain, task);
	for (uint32_t i = 0; i < t->num_operands; i++) {
		tsr_operand_init(&t->operands[i], task, &t->domain, &task->operands[i]);
		tsr_operand_place(&t->operands[i], draft);
		if (i >= t->num_inputs)
			tsr_operand_aim(&t->operands[i], draft);
	}
	if (task->instr->op == TSR_ISA_COPY)
		join_bytes(t);
	t->graph = (struct tsr_graph){ draft->simd, &t->domain, .nodes = draft->nodes };
	tsr_graph_build(&t->graph, task, t->operands);
	for (uint32_t i = 0; i < t->graph.count; i++)
		widest = tsr_most(widest, draft->nodes[i].size);
	t->slot_size = widest * t->domain.lines * t->domain.pitch + TSR_WIDEST_VECTOR;
	schedule(t);
	for (uint32_t i = 0; i <= t->graph.count + 1; i++) {
		add_stores(t, i);
		if (draft->nodes[i].uses)
			add_node(t, i);
	}
}

uint32_t tsr_translate_condition(struct tsr_draft *draft, const struct tsr_task *task)
{
	struct tsr_routine_operand operand;
	struct tsr_domain domain;
	uint32_t at;

	find_domain(&domain, task);
	tsr_operand_init(&operand, task, &domain, task->operands);
	tsr_operand_place(&operand, draft);
	if (tsr_operand_is_register(&operand, false))
		return operand.at;
	at = tsr_draft_register(draft, operand.steady, 1);
	tsr_operand_load(&operand, draft, at);
	return at;
}
