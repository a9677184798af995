// SPDX-License-Identifier: MIT
/* Building a plan. */
#include "compiler/plan/plan.h"

#include <string.h>

static _Noreturn void too_large(struct tsr_plan *plan)
{
	tsr_raise_at(plan->module, &plan->location, TSR_LIMIT,
		     "this needs a tensor of more than 2^48 bytes, which is the limit");
}

struct tsr_array *tsr_plan_array(struct tsr_plan *plan, enum tsr_array_kind kind, uint64_t size)
{
	struct tsr_array *array = TSR_SCRATCH(plan->module, struct tsr_array, 1);

	if (size > TSR_PLAN_MAX_BYTES)
		too_large(plan);
	*array = (struct tsr_array){ .kind = kind, .id = plan->array_count++, .size = size };
	return array;
}

struct tsr_view tsr_plan_tensor(struct tsr_plan *plan, enum tsr_isa_type type, int rank,
				const int64_t *sizes, const int *order)
{
	struct tsr_view *whole = TSR_SCRATCH(plan->module, struct tsr_view, 1);
	uint64_t size = tsr_isa_type_table[type].size;

	for (int d = 0; d < rank; d++)
		if (__builtin_mul_overflow(size, sizes[d], &size))
			too_large(plan);
	*whole = tsr_view_dense(plan->module, tsr_plan_array(plan, TSR_ARRAY_SCRATCH, size), type,
				rank, sizes, order);
	whole->array->whole = whole;
	return *whole;
}

struct tsr_view tsr_plan_bytes(struct tsr_plan *plan, struct tsr_array *array)
{
	return tsr_view_dense(plan->module, array, TSR_ISA_U8, 1, &(int64_t){ array->size }, NULL);
}

struct tsr_node *tsr_plan_node(struct tsr_plan *plan, int code, enum tsr_isa_type type,
			       struct tsr_node *a, struct tsr_node *b, uint64_t imm)
{
	struct tsr_node *node = TSR_SCRATCH(plan->module, struct tsr_node, 1);

	*node = (struct tsr_node){ .code = code, .type = type, .args = { a, b }, .imm = imm };
	plan->unweighed++;
	return node;
}

struct tsr_step *tsr_step_create(struct tsr_plan *plan, int op)
{
	struct tsr_step *step = TSR_SCRATCH(plan->module, struct tsr_step, 1);

	step->op = op;
	step->location = plan->location;
	return step;
}

struct tsr_step *tsr_plan_append(struct tsr_plan *plan, struct tsr_step *step)
{
	step->prev = plan->last;
	*(plan->last ? &plan->last->next : &plan->first) = step;
	plan->last = step;
	return step;
}

void tsr_plan_insert(struct tsr_plan *plan, struct tsr_step *step, struct tsr_step *before)
{
	step->prev = before->prev;
	step->next = before;
	*(before->prev ? &before->prev->next : &plan->first) = step;
	before->prev = step;
}

void tsr_plan_remove(struct tsr_plan *plan, struct tsr_step *step)
{
	*(step->prev ? &step->prev->next : &plan->first) = step->next;
	*(step->next ? &step->next->prev : &plan->last) = step->prev;
}

uint32_t tsr_plan_number(struct tsr_plan *plan)
{
	uint32_t count = 0;

	tsr_for_each_step(step, plan)
		step->position = ++count;
	return count;
}

/* A list has room for at least the next power of two, even after it has shrunk. */
static void push(struct tsr_plan *plan, struct tsr_operand **list, int *count,
		 struct tsr_operand operand)
{
	if (!(*count & (*count - 1))) {
		struct tsr_operand *larger =
			TSR_SCRATCH(plan->module, struct tsr_operand, *count ? 2 * *count : 1);

		if (*count)
			memcpy(larger, *list, *count * sizeof(*larger));
		*list = larger;
	}
	(*list)[(*count)++] = operand;
}

void tsr_step_add_input(struct tsr_plan *plan, struct tsr_step *step, struct tsr_view view,
			struct tsr_node *node)
{
	push(plan, &step->inputs, &step->input_count, (struct tsr_operand){ view, node });
}

void tsr_step_add_output(struct tsr_plan *plan, struct tsr_step *step, struct tsr_view view,
			 struct tsr_node *node)
{
	push(plan, &step->outputs, &step->output_count, (struct tsr_operand){ view, node });
	step->weight += plan->unweighed + 1;
	plan->unweighed = 0;
}

static struct tsr_node *immediate(struct tsr_plan *plan, const struct tsr_view *view)
{
	const struct tsr_isa_type_info *type = &tsr_isa_type_table[view->type];
	uint64_t bits = 0;

	memcpy(&bits, (const char *)view->array->data + view->offset * type->size, type->size);
	if (view->type == TSR_ISA_PRED) {
		bits = bits != 0;
	} else if (view->type == TSR_ISA_S8 || view->type == TSR_ISA_S16) {
		uint64_t sign = UINT64_C(1) << (8 * type->size - 1);

		bits = (bits ^ sign) - sign;
	} else if (view->type != TSR_ISA_F32 && type->vector == TSR_ISA_F32) {
		return tsr_plan_node(plan, TSR_VOP_FROM_BITS, TSR_ISA_F32,
				     tsr_plan_constant(plan, TSR_ISA_U32, bits), NULL, view->type);
	}
	return tsr_plan_constant(plan, type->vector, bits);
}

struct tsr_node *tsr_step_read(struct tsr_plan *plan, struct tsr_step *step, struct tsr_view view)
{
	struct tsr_node *node;

	if (view.array->kind == TSR_ARRAY_CONSTANT && !view.indices && !view.reach &&
	    tsr_view_distinct(&view) == 1)
		return immediate(plan, &view);
	node = tsr_plan_node(plan, TSR_VOP_INPUT, tsr_isa_type_table[view.type].vector, NULL, NULL,
			     0);
	tsr_step_add_input(plan, step, view, node);
	return node;
}

void tsr_plan_copy(struct tsr_plan *plan, struct tsr_view to, struct tsr_view from)
{
	struct tsr_step *step = tsr_plan_add(plan, TSR_ISA_LOOP);

	tsr_step_add_output(plan, step, to, tsr_step_read(plan, step, from));
}

void tsr_plan_move(struct tsr_plan *plan, struct tsr_array *to, struct tsr_array *from)
{
	struct tsr_step *step = tsr_plan_add(plan, TSR_STEP_MOVE);

	tsr_step_add_input(plan, step, tsr_plan_bytes(plan, from), NULL);
	tsr_step_add_output(plan, step, tsr_plan_bytes(plan, to), NULL);
}

void tsr_plan_keep(struct tsr_plan *plan, struct tsr_array *array)
{
	tsr_step_add_input(plan, tsr_plan_add(plan, TSR_STEP_KEEP), tsr_plan_bytes(plan, array),
			   NULL);
}

void tsr_step_visit(struct tsr_step *step, tsr_access_fn *visit, void *context)
{
	for (int i = 0; i < tsr_step_operand_count(step); i++)
		tsr_for_each_index(index, &tsr_step_operand(step, i)->view)
			visit(context, step, &index->view, TSR_ACCESS_INDEX);
	for (int i = 0; i < step->input_count; i++)
		visit(context, step, &step->inputs[i].view,
		      step->inputs[i].node && !step->inputs[i].view.reach ? TSR_ACCESS_READ :
									    TSR_ACCESS_READ_ANY);
	for (int i = 0; i < step->output_count; i++)
		visit(context, step, &step->outputs[i].view, TSR_ACCESS_WRITE);
}
