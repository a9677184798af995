// SPDX-License-Identifier: MIT
/* Choosing the instructions of each routine, and joining their actions. */
#include "engines/routine/routine.h"

#include "engines/routine/translate.h"

/* These bound the time to make a routine, and that between two looks at its budget. */
#define MOST_ITEMS 8192 /* instructions, operands, indices and operations */
#define MOST_NS 200000 /* of the jobs that it does */

#define MOST_PHASES 64 /* of a job that runs while a routine stays entered */
#define MOST_REENTERED 256 /* elements of an instruction, in a routine that is left on every trip */

enum role {
	BARRIER, /* no routine goes past it */
	GUEST, /* its engine does it */
	TRANSLATED,
};

struct range {
	struct tsr_routine_maker *maker;
	uint32_t first;
	uint32_t end;
	uint32_t items;
	size_t node_room;
	bool *translated; /* from @first */
	uint32_t *starts; /* the same, and one more */
	uint32_t *costs; /* the same */
	uint32_t temporary_size;
	bool crowded; /* an instruction ran out of registers, and is now a guest */
	struct tsr_draft draft;
};

static struct tsr_task task_at(const struct tsr_isa_tables *code, uint32_t pc)
{
	const struct tsr_isa_instr *instr = &code->instrs[pc];

	return (struct tsr_task){ .instr = instr,
				  .operands = code->views + instr->first_view,
				  .kernel = code->vops + instr->first_vop,
				  .views = code->views,
				  .dims = code->dims,
				  .indices = code->indices };
}

static bool jumps(const struct tsr_isa_instr *instr)
{
	return instr->op == TSR_ISA_JUMP || instr->op == TSR_ISA_BRANCH;
}

static enum role role_of(const struct tsr_routine_maker *maker, uint32_t pc)
{
	struct tsr_task task = task_at(maker->code, pc);
	const struct tsr_job *job = &maker->jobs[pc];

	if (jumps(task.instr))
		return !task.instr->num_inputs || tsr_can_translate(&task) ? TRANSLATED : BARRIER;
	if (task.instr->op <= TSR_ISA_COMPOSITE || job->num_phases > MOST_PHASES)
		return BARRIER;
	for (uint32_t i = 0; i < job->num_phases; i++) {
		if (tsr_job_slices(job, i) > 1)
			return BARRIER;
	}
	return job->simd && tsr_can_translate(&task) ? TRANSLATED : GUEST;
}

static uint32_t count_items(const struct tsr_isa_tables *code, const struct tsr_isa_instr *instr)
{
	uint32_t items = 1 + instr->num_vops;

	for (int i = 0; i < instr->num_inputs + instr->num_outputs; i++)
		items += 1 + code->views[instr->first_view + i].num_indices;
	return items;
}

/* Takes instructions for as long as they are in a loop. One that is not, or a barrier, is passed. */
static void find_range(struct range *range)
{
	struct tsr_routine_maker *maker = range->maker;
	int64_t cost = 0;

	range->first = range->end = maker->left;
	while (maker->left && range->items < MOST_ITEMS && cost < MOST_NS) {
		uint32_t pc = --maker->left;
		const struct tsr_isa_instr *instr = &maker->code->instrs[pc];
		enum role role;

		if (jumps(instr))
			maker->earliest = tsr_least(maker->earliest, instr->target);
		role = maker->earliest <= pc ? role_of(maker, pc) : BARRIER;
		if (role == BARRIER)
			return;
		range->first = pc;
		range->items += count_items(maker->code, instr);
		if (role == GUEST)
			continue;
		cost += maker->jobs[pc].cost;
		range->node_room = tsr_most(range->node_room, tsr_translation_room(instr));
		range->draft.simd = range->draft.simd ?: maker->jobs[pc].simd;
	}
}

static void add_exit(struct tsr_draft *draft, bool steady, uint32_t pc)
{
	tsr_draft_add(draft, steady, (struct tsr_action){ TSR_ACT_JUMP, .b = pc }, 0);
}

static void add_transfers(struct tsr_draft *draft, enum tsr_action_kind kind)
{
	for (uint32_t i = 0; i < draft->cells.count; i++) {
		const struct tsr_cell *cell = &draft->cells.list[i];
		struct tsr_action action = { kind,
					     .to = cell->at,
					     .a = cell->binding,
					     .b = cell->end - cell->start,
					     .c = (int32_t)cell->room,
					     .wide = cell->start };

		if (cell->at && (kind == TSR_ACT_IMPORT || cell->written))
			tsr_draft_add(draft, kind == TSR_ACT_IMPORT, action,
				      action.b / TSR_WIDEST_VECTOR);
	}
}

static void add_instr(struct range *range, uint32_t pc)
{
	struct tsr_task task = task_at(range->maker->code, pc);
	struct tsr_action action = { TSR_ACT_JUMP, .b = task.instr->target };
	struct tsr_draft *draft = &range->draft;

	draft->strands[false].next_register = TSR_WIDEST_VECTOR;
	if (!range->translated[pc - range->first]) {
		add_exit(draft, false, pc);
	} else if (jumps(task.instr)) {
		if (task.instr->op == TSR_ISA_BRANCH) {
			action.kind = TSR_ACT_BRANCH;
			action.a = tsr_translate_condition(draft, &task);
		}
		tsr_draft_add(draft, false, action, 0);
	} else {
		tsr_translate(draft, &task);
	}
	range->temporary_size =
		tsr_most(range->temporary_size, draft->strands[false].next_register);
	if (draft->full && !jumps(task.instr)) {
		range->translated[pc - range->first] = draft->full = false;
		range->crowded = true;
	}
}

/* The steady actions are the first @steady_count. Returns the first of those that leave. */
static uint32_t write_actions(struct range *range, uint32_t first_register, uint32_t steady_count)
{
	struct tsr_draft *draft = &range->draft;
	struct tsr_strand *body = &draft->strands[false];
	uint32_t count = range->end - range->first, leaving;

	draft->data_size = 0;
	draft->strands[true] = (struct tsr_strand){ .next_register = first_register };
	*body = (struct tsr_strand){ .next_action = steady_count };
	add_transfers(draft, TSR_ACT_IMPORT);
	for (uint32_t i = 0; i <= count; i++) {
		range->starts[i] = body->next_action;
		range->costs[i] = body->cost;
		if (i < count)
			add_instr(range, range->first + i);
	}
	add_exit(draft, true, 0);
	tsr_draft_add(draft, false,
		      (struct tsr_action){ TSR_ACT_JUMP, .b = range->end,
					   .d = (int32_t)range->costs[count] },
		      0);
	leaving = body->next_action;
	add_transfers(draft, TSR_ACT_EXPORT);
	add_exit(draft, false, 0);
	return leaving;
}

/* Makes @action a @kind if it has one of the two forms, for 32 and for 64 bits. */
static void promote(struct tsr_action *action, uint8_t narrow, uint8_t wide, uint8_t kind)
{
	if ((action->kind == TSR_ACT_WORD && action->form == narrow) ||
	    (action->kind == TSR_ACT_SCALAR && action->form == wide)) {
		action->form = action->kind == TSR_ACT_WORD ? 4 : 8;
		action->kind = kind;
	}
}

static void link_jumps(const struct range *range)
{
	struct tsr_action *actions = range->draft.actions;

	for (uint32_t i = 0; i < range->end - range->first; i++) {
		const struct tsr_isa_instr *instr = &range->maker->code->instrs[range->first + i];
		struct tsr_action *jump = &actions[range->starts[i + 1] - 1];
		uint32_t target = instr->target - range->first;

		if (!jumps(instr))
			continue;
		if (jump->kind == TSR_ACT_BRANCH && jump[-1].to == jump->a)
			promote(jump - 1, TSR_FORM_LT_S32, TSR_FORM_LT_S64, TSR_ACT_TEST);
		jump->d = (int32_t)range->costs[i + 1];
		if (instr->target < range->first || instr->target >= range->end)
			continue;
		jump->c = (int32_t)(&actions[range->starts[target]] - jump);
		jump->d -= (int32_t)range->costs[target];
		if (jump->kind == TSR_ACT_JUMP && jump[jump->c].kind == TSR_ACT_TEST)
			promote(jump - 1, TSR_FORM_ADD_U32, TSR_FORM_ADD_U64, TSR_ACT_COUNT);
	}
}

/* Finds the cells, and the size of the rest. Returns the first register after the cells. */
static uint32_t measure(struct range *range)
{
	struct tsr_draft *draft = &range->draft;
	uint32_t first_register;

	draft->cells.count = 0;
	for (uint32_t pc = range->first; pc < range->end; pc++) {
		struct tsr_task task = task_at(range->maker->code, pc);

		tsr_cells_add(&draft->cells, &task, !range->translated[pc - range->first]);
	}
	first_register = tsr_cells_settle(&draft->cells, TSR_FIRST_KEPT);
	range->crowded = draft->full = false;
	range->temporary_size = 0;
	write_actions(range, first_register, 0);
	return first_register;
}

static void write_routine(struct range *range)
{
	struct tsr_routine_maker *maker = range->maker;
	struct tsr_draft *draft = &range->draft;
	uint32_t first_register = measure(range), steady, leaving;
	size_t count = range->end - range->first, actions, size;
	struct tsr_routine *routine;

	if (range->crowded)
		first_register = measure(range);
	steady = draft->strands[true].next_action;
	actions = steady + draft->strands[false].next_action;
	size = sizeof(*routine) + actions * sizeof(*draft->actions) + draft->data_size +
	       2 * (count + 1) * sizeof(uint32_t);
	if (draft->full || range->crowded ||
	    tsr_fw_arena_total_after(maker->arena, size) > maker->arena_limit)
		return;
	routine = tsr_fw_arena_alloc(maker->arena, size);
	if (!routine)
		return;
	draft->actions = (void *)(routine + 1);
	draft->data = (void *)(draft->actions + actions);
	range->starts = (void *)(draft->data + draft->data_size);
	range->costs = range->starts + count + 1;
	leaving = write_actions(range, first_register, steady);
	link_jumps(range);
	*routine = (struct tsr_routine){
		.simd = draft->simd,
		.actions = draft->actions,
		.leaving = draft->actions + leaving,
		.starts = range->starts,
		.costs = range->costs,
		.data = draft->data,
		.first = range->first,
		.end = range->end,
		.overhead = draft->strands[true].cost + draft->strands[false].cost -
			    range->costs[count],
		.temporary_size = range->temporary_size + TSR_SHUFFLE_WINDOW,
		.kept_size =
			draft->strands[true].next_register + TSR_SHUFFLE_WINDOW - TSR_FIRST_KEPT,
	};
	for (size_t i = 0; i < count; i++)
		maker->routines[range->first + i] = range->translated[i] ? routine : NULL;
}

static bool holds_a_loop(const struct range *range)
{
	for (uint32_t pc = range->first; pc < range->end; pc++) {
		const struct tsr_isa_instr *instr = &range->maker->code->instrs[pc];

		if (jumps(instr) && instr->target >= range->first && instr->target <= pc)
			return true;
	}
	return false;
}

/* Copying a larger one's operands to the registers and back costs more than its engine's start. */
static bool repays_entry(const struct tsr_isa_tables *code, uint32_t pc)
{
	struct tsr_task task = task_at(code, pc);
	struct tsr_group all;

	if (jumps(task.instr))
		return true;
	all = tsr_group_range(0, task.operands->rank);
	return tsr_group_size(&all, tsr_task_dims(&task, task.operands)) <= MOST_REENTERED;
}

uint32_t tsr_routine_make_next(struct tsr_routine_maker *maker)
{
	struct tsr_fw_heap *heap = maker->arena->heap;
	struct range range = { .maker = maker };
	struct tsr_draft *draft = &range.draft;
	size_t count;
	bool stays;

	find_range(&range);
	if (!draft->simd)
		return range.items + 1;
	count = range.end - range.first + 1;
	draft->nodes = heap->alloc(heap, range.node_room + range.items * sizeof(struct tsr_cell) +
						 count * (2 * sizeof(uint32_t) + 1));
	if (!draft->nodes) {
		maker->arena->failed = true;
		return 0;
	}
	draft->cells.list = (void *)((char *)draft->nodes + range.node_room);
	range.costs = (void *)(draft->cells.list + range.items);
	range.starts = (void *)(range.costs + count);
	range.translated = (void *)(range.starts + count);
	stays = holds_a_loop(&range);
	for (uint32_t pc = range.first; pc < range.end; pc++)
		range.translated[pc - range.first] = role_of(maker, pc) == TRANSLATED &&
						     (stays || repays_entry(maker->code, pc));
	write_routine(&range);
	heap->free(heap, draft->nodes);
	return range.items;
}
