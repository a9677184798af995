// SPDX-License-Identifier: MIT
/*
 * The stock engine for FACTOR, which hands out the work of a method in one of three ways. Tiny
 * matrices go side by side in the lanes of vectors. Small ones are each done whole by a slice, in
 * scratch memory. For large ones each step is a phase, and a few are in the workspace at a time.
 */
#include "engines/count.h"
#include "engines/factor/method.h"
#include "engines/stock.h"

#define LEAST_SLICE 8000 /* nanoseconds that pay for handing one out */
#define USUAL_SLICE 20000
#define LONGEST_SLICE 1000000
#define WORTH_SHARING 80000 /* for one matrix */
#define MAX_GROUP 16
#define GROUP_MEMORY (16 << 20)

struct factor_plan {
	const struct tsr_method *method;
	const struct tsr_simd_moves *moves;
	struct tsr_problem problem;
	int operands;
	uint8_t places[TSR_ISA_MAX_FACTOR_OPERANDS]; /* in struct tsr_work */
	int first_cut; /* the operands from this one on are cut into parts */
	ptrdiff_t strides[3]
			 [TSR_ISA_MAX_FACTOR_OPERANDS]; /* of batch, rows and columns, in bytes */
	int64_t width; /* of all parts */
	int64_t parts;
	int64_t entries; /* the parts of all matrices */
	int64_t group; /* entries in a slice, or in the workspace */
	int64_t lanes;
	int64_t memory; /* for an entry */
	int64_t steps[TSR_MAX_STAGES];
	int64_t all_steps;
};

static void start(struct tsr_work *work, const struct factor_plan *plan,
		  const struct tsr_slice *slice, int64_t entry, char *memory)
{
	int64_t column = 0;

	work->problem = plan->problem;
	work->next = plan->strides[0];
	work->moves = plan->moves;
	work->memory = memory;
	if (plan->parts > 1) {
		column = entry % plan->parts * plan->problem.width;
		entry /= plan->parts;
		work->problem.width = tsr_least(plan->problem.width, plan->width - column);
	}
	for (int i = 0; i < plan->operands; i++) {
		char *at = slice->operands[i] + entry * plan->strides[0][i];

		at += i < plan->first_cut ? 0 : column * plan->strides[2][i];
		work->operands[plan->places[i]] =
			(struct tsr_grid){ at, plan->strides[1][i], plan->strides[2][i] };
	}
}

static void run_in_lanes(const void *data, const struct tsr_slice *slice)
{
	const struct factor_plan *plan = data;
	int64_t first = slice->index * plan->group;
	int64_t end = tsr_least(first + plan->group, plan->entries);
	struct tsr_work work;

	for (int64_t entry = first; entry < end; entry += plan->lanes) {
		start(&work, plan, slice, entry, slice->scratch);
		work.count = tsr_least(plan->lanes, end - entry);
		plan->method->in_lanes(&work);
	}
}

static void run_whole(const void *data, const struct tsr_slice *slice)
{
	const struct factor_plan *plan = data;
	int64_t first = slice->index * plan->group;
	struct tsr_work work;

	for (int64_t entry = first; entry < first + plan->group && entry < plan->entries; entry++) {
		start(&work, plan, slice, entry, slice->scratch);
		for (int i = 0; i < TSR_MAX_STAGES; i++) {
			const struct tsr_stage *stage = &plan->method->stages[i];

			for (int64_t step = 0; step < plan->steps[i]; step++) {
				int64_t pieces = stage->size(&plan->problem, step).pieces;

				for (int64_t piece = 0; piece < pieces; piece++)
					stage->run(&work, step, piece);
			}
		}
	}
}

struct phase {
	const struct tsr_stage *stage;
	int64_t step;
	int64_t first; /* entry */
	int64_t entries;
	int64_t pieces;
	int64_t slices; /* for each entry */
	bool together; /* one slice does all the entries */
};

static struct phase find_phase(const struct factor_plan *plan, uint32_t number)
{
	struct phase phase = { .stage = plan->method->stages,
			       .step = number % plan->all_steps,
			       .first = number / plan->all_steps * plan->group };
	struct tsr_stage_size size;

	for (const int64_t *steps = plan->steps; phase.step >= *steps; phase.stage++)
		phase.step -= *steps++;
	size = phase.stage->size(&plan->problem, phase.step);
	phase.entries = tsr_least(plan->group, plan->entries - phase.first);
	phase.pieces = size.pieces;
	phase.slices = size.cost >= size.pieces * (LEAST_SLICE / 2) ?
			       size.pieces :
			       tsr_most(size.cost / LEAST_SLICE, 1);
	phase.together = size.cost * phase.entries < LEAST_SLICE;
	return phase;
}

static uint32_t count_slices(const void *plan, uint32_t number)
{
	struct phase phase = find_phase(plan, number);

	return phase.together ? 1 : phase.entries * phase.slices;
}

static void run_step(const void *data, const struct tsr_slice *slice)
{
	const struct factor_plan *plan = data;
	struct phase phase = find_phase(plan, slice->phase);
	int64_t first = 0, end = phase.pieces, entry = 0, last = phase.entries - 1;
	struct tsr_work work;

	if (!phase.together) {
		int64_t share = slice->index % phase.slices;

		entry = last = slice->index / phase.slices;
		first = share * phase.pieces / phase.slices;
		end = (share + 1) * phase.pieces / phase.slices;
	}
	for (; entry <= last; entry++) {
		start(&work, plan, slice, phase.first + entry,
		      slice->workspace + entry * plan->memory);
		for (int64_t piece = first; piece < end; piece++)
			phase.stage->run(&work, phase.step, piece);
	}
}

static int way_of(const struct tsr_task *task, int planes)
{
	const struct tsr_isa_dim *re = tsr_task_dims(task, task->operands);
	const struct tsr_isa_dim *im = tsr_task_dims(task, &task->operands[planes - 1]);

	if (re[1].stride != im[1].stride || re[2].stride != im[2].stride)
		return 0;
	for (int d = 2; d; d--) {
		if (re[d].stride == 1 || re[d].stride == -1)
			return (int)re[d].stride;
	}
	return 0;
}

static struct tsr_needs describe(struct factor_plan *plan, const struct tsr_task *task)
{
	const struct tsr_isa_factor_form *form = tsr_isa_factor_form(task->instr->type);
	const struct tsr_isa_dim *first = tsr_task_dims(task, task->operands);
	int planes = form->imaginary ? 2 : 1;
	struct tsr_needs needs;

	plan->operands = task->instr->num_inputs + task->instr->num_outputs;
	plan->first_cut = form->operands[0][1] == 'w' ? 0 : planes;
	for (int i = 0, place = 0; i < plan->operands; i++) {
		const struct tsr_isa_dim *dims = tsr_task_dims(task, &task->operands[i]);

		plan->places[i] = form->imaginary >> i & 1 ? place - 1 + TSR_IMAGINARY : place++;
		/* The stride of a dimension with one element may be any number. */
		for (int d = 0; d < 3; d++)
			plan->strides[d][i] = (dims[d].size > 1 ? dims[d].stride : 1) *
					      tsr_elements[task->operands[i].type].size;
	}
	plan->width = tsr_task_dims(task, &task->operands[planes])[2].size;
	plan->problem =
		(struct tsr_problem){ .rows = first[1].size,
				      .columns = first[2].size,
				      .width = plan->width,
				      .planes = planes,
				      .way = way_of(task, planes),
				      .unit = task->instr->type % TSR_ISA_COMPLEX ==
					      TSR_ISA_UNIT_SOLVE,
				      .vectors = task->instr->num_outputs == form->outputs };
	needs = plan->method->measure(&plan->problem);
	plan->parts = tsr_pieces(plan->width, plan->problem.width);
	plan->entries = first[0].size * plan->parts;
	plan->memory = tsr_whole(needs.memory, TSR_ISA_BINDING_ALIGN);
	for (int i = 0; i < TSR_MAX_STAGES && plan->method->stages[i].run; i++) {
		plan->steps[i] = plan->method->stages[i].size(&plan->problem, 0).steps;
		plan->all_steps += plan->steps[i];
	}
	return needs;
}

static bool suits_lanes(const struct factor_plan *plan, const struct tsr_needs *needs)
{
	return plan->method->in_lanes && plan->parts == 1 && plan->problem.planes == 1 &&
	       plan->problem.rows <= TSR_MAX_LANES_SIDE &&
	       plan->problem.columns <= TSR_MAX_LANES_SIDE && plan->width <= TSR_MAX_LANES_SIDE &&
	       needs->lanes_cost <= LONGEST_SLICE &&
	       needs->lanes_cost < needs->cost * tsr_least(plan->entries, plan->lanes);
}

/* One phase, in which @unit entries take @cost. */
static enum tsr_verdict size_batch(struct factor_plan *plan, struct tsr_job *job, int64_t unit,
				   int64_t cost)
{
	plan->group = tsr_even_piece(plan->entries, USUAL_SLICE / (cost + 1) * unit, unit);
	return tsr_job_size(job, 1, tsr_pieces(plan->entries, plan->group),
			    plan->group / unit * cost);
}

enum tsr_verdict tsr_engine_factor(const struct tsr_engines *engines, struct tsr_task *task,
				   struct tsr_job *job)
{
	const struct tsr_simd *simd = engines->data;
	const struct tsr_methods *methods = simd->factorings[task->operands->type == TSR_ISA_F64];
	struct factor_plan *plan = tsr_fw_arena_alloc(task->arena, sizeof(*plan));
	struct tsr_needs needs;

	if (!plan)
		return TSR_PLAN_NO_MEMORY;
	plan->method = methods->of[task->instr->type];
	plan->lanes = methods->lanes;
	plan->moves = simd->moves;
	needs = describe(plan, task);
	job->plan = plan;
	if (suits_lanes(plan, &needs)) {
		job->run = run_in_lanes;
		return size_batch(plan, job, plan->lanes, needs.lanes_cost);
	}
	if (plan->memory <= (int64_t)TSR_ENGINE_SCRATCH_SIZE &&
	    needs.cost <= (plan->entries > 1 ? LONGEST_SLICE : WORTH_SHARING)) {
		job->run = run_whole;
		return size_batch(plan, job, 1, needs.cost);
	}
	plan->group =
		tsr_even_piece(plan->entries, tsr_least(GROUP_MEMORY / plan->memory, MAX_GROUP), 1);
	task->workspace_size = plan->group * plan->memory;
	job->run = run_step;
	job->count = count_slices;
	return tsr_job_size(job, tsr_times(tsr_pieces(plan->entries, plan->group), plan->all_steps),
			    1, tsr_least(needs.cost / plan->all_steps, LONGEST_SLICE));
}
