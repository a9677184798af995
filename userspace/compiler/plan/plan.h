/* SPDX-License-Identifier: MIT */
/*
 * A plan: the program as a list of steps on arrays, between the IR and device code. A step is an
 * instruction whose arrays have no address yet, and whose kernel is a graph. A plan lives in the
 * module's scratch memory, so it is made and used within one tsr_module_try().
 */
#ifndef TSR_COMPILER_PLAN_PLAN_H
#define TSR_COMPILER_PLAN_PLAN_H

#include "compiler/plan/view.h"

#define TSR_PLAN_MAX_BYTES \
	((uint64_t)TSR_ISA_MAX_EXTENT) /* in an array, and in all scratch memory */

/* These keep a kernel's streams and registers in the cache, and are within the ISA's limits. */
#define TSR_STEP_MAX_OPERANDS 48
#define TSR_STEP_MAX_WEIGHT 1536

/* Steps that are not instructions follow those of enum tsr_isa_op. */
enum {
	/* Copies one whole array to another, and vanishes if the two come to share memory. */
	TSR_STEP_MOVE = TSR_ISA_NUM_OPS,
	/* Reads an array and does nothing, so that its value must last until here. */
	TSR_STEP_KEEP,
	/* The target of a JUMP or a BRANCH. */
	TSR_STEP_LABEL,
	TSR_STEP_COUNT,
};

/* A node that stands for args[0]: an input that fusion has joined to its producer. */
#define TSR_NODE_SAME TSR_VOP_NUM_CODES

/* As struct tsr_isa_vop. */
struct tsr_node {
	uint8_t code, type;
	bool emitted;
	uint16_t number; /* in its kernel, once emitted */
	struct tsr_node *args[3];
	struct tsr_node *copy; /* the latest, if its kernel is being copied */
	uint64_t imm;
};

/* Which of an instruction's groups of dimensions a dimension is in. */
enum tsr_role {
	TSR_ROLE_OUTER, /* also a batch */
	TSR_ROLE_M,
	TSR_ROLE_N,
	TSR_ROLE_ROW, /* also a window, and the k of a product */
	TSR_ROLE_COUNT,
};

struct tsr_operand {
	struct tsr_view view;
	struct tsr_node *node; /* an INPUT that reads it, or the value written; may be NULL */
};

/*
 * Until tsr_plan_arrange(), all operands of a step that computes have the same dimensions, the
 * step's domain, with a stride of zero in those that the instruction does not give them.
 */
struct tsr_step {
	struct tsr_step *prev, *next;
	int op;
	int input_count, output_count;
	struct tsr_operand *inputs, *outputs;
	uint8_t roles[TSR_VIEW_MAX_RANK];
	uint8_t ranks[TSR_ROLE_COUNT]; /* once arranged: the dimensions in each role */

	struct tsr_node *sum; /* of a MATMUL: the epilogue's first input */
	struct tsr_step *target; /* of a JUMP, a BRANCH or a COMPOSITE */
	const struct tsr_op *composite; /* whose name and attributes a COMPOSITE has */
	struct tsr_step *loop_end; /* of a loop's first LABEL: the JUMP back to it */
	uint8_t factoring; /* of a FACTOR */
	uint32_t channel; /* a binding */
	struct tsr_location location;

	size_t weight; /* at least the length of its kernel */
	int reductions;
	int64_t parts; /* of a LOOP that deposits: about how many threads can share it */
	bool scattered_rows; /* a row is not a run of memory */
	bool pinned; /* by fusion: a later step depends on it */
	struct tsr_step *merged; /* by fusion, into this one */
	uint32_t position; /* as of the last tsr_plan_number() */
};

struct tsr_plan {
	struct tsr_module *module;
	struct tsr_step *first, *last;
	uint32_t array_count;
	size_t unweighed; /* nodes made since a step last took an output */
	struct tsr_location location; /* given to each new step */
	uint64_t scratch_size;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares @step */
#define tsr_for_each_step(step, plan) \
	for (struct tsr_step *step = (plan)->first; step; step = step->next)
/* NOLINTEND(bugprone-macro-parentheses) */

struct tsr_array *tsr_plan_array(struct tsr_plan *plan, enum tsr_array_kind kind, uint64_t size);

/* A view of all of a new scratch array. See tsr_view_dense(). */
struct tsr_view tsr_plan_tensor(struct tsr_plan *plan, enum tsr_isa_type type, int rank,
				const int64_t *sizes, const int *order);

/* All of @array, as bytes. */
struct tsr_view tsr_plan_bytes(struct tsr_plan *plan, struct tsr_array *array);

struct tsr_node *tsr_plan_node(struct tsr_plan *plan, int code, enum tsr_isa_type type,
			       struct tsr_node *a, struct tsr_node *b, uint64_t imm);

static inline struct tsr_node *tsr_plan_constant(struct tsr_plan *plan, enum tsr_isa_type type,
						 uint64_t bits)
{
	bool wide = tsr_isa_type_table[type].size == 8;

	return tsr_plan_node(plan, TSR_VOP_CONSTANT, type, NULL, NULL,
			     wide ? bits : (uint32_t)bits);
}

/* Makes a step that is in no list yet. */
struct tsr_step *tsr_step_create(struct tsr_plan *plan, int op);
struct tsr_step *tsr_plan_append(struct tsr_plan *plan, struct tsr_step *step);
void tsr_plan_insert(struct tsr_plan *plan, struct tsr_step *step, struct tsr_step *before);
void tsr_plan_remove(struct tsr_plan *plan, struct tsr_step *step);

static inline struct tsr_step *tsr_plan_add(struct tsr_plan *plan, int op)
{
	return tsr_plan_append(plan, tsr_step_create(plan, op));
}

/* Numbers the steps from 1, and returns how many there are. */
uint32_t tsr_plan_number(struct tsr_plan *plan);

void tsr_step_add_input(struct tsr_plan *plan, struct tsr_step *step, struct tsr_view view,
			struct tsr_node *node);
void tsr_step_add_output(struct tsr_plan *plan, struct tsr_step *step, struct tsr_view view,
			 struct tsr_node *node);

/* The elements of @view in the kernel of a LOOP or a MATMUL: an input, or else a constant. */
struct tsr_node *tsr_step_read(struct tsr_plan *plan, struct tsr_step *step, struct tsr_view view);

/* A LOOP that copies, and so can be fused. */
void tsr_plan_copy(struct tsr_plan *plan, struct tsr_view to, struct tsr_view from);
void tsr_plan_move(struct tsr_plan *plan, struct tsr_array *to, struct tsr_array *from);
void tsr_plan_keep(struct tsr_plan *plan, struct tsr_array *array);

/* Inputs, and then outputs. */
static inline struct tsr_operand *tsr_step_operand(const struct tsr_step *step, int index)
{
	return index < step->input_count ? &step->inputs[index] :
					   &step->outputs[index - step->input_count];
}

static inline int tsr_step_operand_count(const struct tsr_step *step)
{
	return step->input_count + step->output_count;
}

static inline bool tsr_step_is_fusible(const struct tsr_step *step)
{
	return step->op == TSR_ISA_LOOP || step->op == TSR_ISA_MATMUL;
}

static inline bool tsr_step_is_control(const struct tsr_step *step)
{
	return step->op == TSR_ISA_JUMP || step->op == TSR_ISA_BRANCH ||
	       step->op == TSR_ISA_COMPOSITE || step->op == TSR_STEP_LABEL;
}

/* Whether an array may hold another value after @step, or the steps after it may not run. */
static inline bool tsr_step_ends_block(const struct tsr_step *step)
{
	return tsr_step_is_control(step) ||
	       (step->op == TSR_STEP_MOVE && !step->outputs[0].view.array->layered);
}

static inline struct tsr_node *tsr_node_resolve(struct tsr_node *node)
{
	while (node->code == TSR_NODE_SAME)
		node = node->args[0];
	return node;
}

enum tsr_access {
	TSR_ACCESS_READ, /* by the kernel, element by element */
	TSR_ACCESS_READ_ANY, /* in some other order, as a table or a factor of a product is */
	TSR_ACCESS_INDEX, /* a LOOP or a MATMUL reads it before all else */
	TSR_ACCESS_WRITE,
};

/* Visits each view that @step reads, indices included, and then each that it writes. */
typedef void tsr_access_fn(void *context, struct tsr_step *step, const struct tsr_view *view,
			   enum tsr_access access);
void tsr_step_visit(struct tsr_step *step, tsr_access_fn *visit, void *context);

#endif
