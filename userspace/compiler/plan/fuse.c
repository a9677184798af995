// SPDX-License-Identifier: MIT
/*
 * Fusing producers into consumers, in one walk. A step may move down to its consumer until it is
 * pinned: by another step that needs its result, or that changes or takes what it reads, or by a
 * jump. So no cycle can form, and none is looked for.
 */
#include "compiler/plan/merge.h"
#include "compiler/plan/passes.h"

/* A step has at most this many inputs worth following: the rest are pinned as they are. */
#define MAX_PRODUCERS 16

struct user {
	struct user *next;
	struct tsr_step *step;
};

/* The steps that have used an array, and may not be pinned yet. */
struct users {
	struct user *readers, *writers;
};

struct fusion {
	struct tsr_merger merger;
	struct users *users; /* by array */
	uint32_t block_start; /* the position of the last jump or label */
};

static void add_user(struct fusion *f, struct user **list, struct tsr_step *step)
{
	struct user *user;

	if (!tsr_step_is_fusible(step) || (*list && tsr_step_current((*list)->step) == step))
		return;
	user = TSR_SCRATCH(f->merger.plan->module, struct user, 1);
	*user = (struct user){ *list, step };
	*list = user;
}

static void pin(struct fusion *f, struct user **list, struct tsr_step *by)
{
	bool own = false;

	for (struct user *user = *list; user; user = user->next) {
		struct tsr_step *step = tsr_step_current(user->step);

		if (step == by)
			own = true;
		else
			step->pinned = true;
	}
	*list = NULL;
	if (own)
		add_user(f, list, by);
}

static void note_access(void *context, struct tsr_step *step, const struct tsr_view *view,
			enum tsr_access access)
{
	struct fusion *f = context;
	struct users *users = &f->users[view->array->id];

	/* A reader that moved past a MOVE from its array would keep the two from sharing memory. */
	if (step->op == TSR_STEP_MOVE)
		pin(f, &users->readers, step);
	if (access != TSR_ACCESS_WRITE || view->array->layered)
		pin(f, &users->writers, step);
	add_user(f, access == TSR_ACCESS_WRITE ? &users->writers : &users->readers, step);
}

static int find_producers(struct fusion *f, const struct tsr_step *step, struct tsr_step **found)
{
	int count = 0;

	for (int i = 0; i < step->input_count && count < MAX_PRODUCERS; i++) {
		const struct user *writer = f->users[step->inputs[i].view.array->id].writers;

		if (writer && step->inputs[i].node && !step->inputs[i].view.reach)
			found[count++] = writer->step;
	}
	return count;
}

static void absorb_producers(struct fusion *f, struct tsr_step *step)
{
	struct tsr_step *producers[MAX_PRODUCERS];
	int count = find_producers(f, step, producers);
	bool changed = true;

	/* One merge can give the step the rows that another needs. */
	while (changed) {
		changed = false;
		for (int i = 0; i < count; i++) {
			struct tsr_step *producer = tsr_step_current(producers[i]);

			if (producer != step && !producer->pinned &&
			    producer->position > f->block_start)
				changed |= tsr_merge(&f->merger, producer, step, step);
		}
	}
}

void tsr_plan_fuse(struct tsr_plan *plan)
{
	struct fusion f = { .users = TSR_SCRATCH(plan->module, struct users, plan->array_count) };

	tsr_merger_init(&f.merger, plan);
	tsr_plan_number(plan);
	tsr_for_each_step(step, plan) {
		if (tsr_step_is_control(step))
			f.block_start = step->position;
		if (tsr_step_is_fusible(step))
			absorb_producers(&f, step);
		tsr_step_visit(step, note_access, &f);
	}
}
