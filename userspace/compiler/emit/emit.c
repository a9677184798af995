// SPDX-License-Identifier: MIT
/* Writing steps as instructions, views and kernels. */
#include "compiler/emit/emit.h"

#include <string.h>

#include "compiler/emit/composite.h"

#define NEAR_VOPS 256 /* how far back to look for an operation, to stay linear */

#define PUSH(e, table) TSR_PUSH((e)->plan->module, (e)->code->table, (e)->code->header.num_##table)

struct emitter {
	struct tsr_plan *plan;
	struct tsr_emitted *code;
	const struct tsr_step *step; /* in hand */
	uint32_t scratch_binding;
	uint32_t first_vop; /* of the kernel in hand */
};

static void emit_bindings(struct emitter *e, const struct tsr_signature *signature)
{
	for (int i = 0; i < signature->arg_count; i++)
		*PUSH(e, bindings) =
			(struct tsr_isa_binding){ .size = tsr_shape_size(&signature->args[i].shape),
						  .kind = TSR_ISA_BIND_READ };
	for (int i = 0; i < signature->result_count; i++)
		*PUSH(e, bindings) = (struct tsr_isa_binding){
			.size = tsr_shape_size(&signature->results[i].shape),
			.kind = TSR_ISA_BIND_WRITE
		};
	for (int i = 0; i < signature->channel_count; i++)
		PUSH(e, bindings)->kind = tsr_channel_is_to_host(signature->channels[i]->kind) ?
						  TSR_ISA_BIND_SEND :
						  TSR_ISA_BIND_RECEIVE;
	if (signature->peer_count)
		*PUSH(e, bindings) =
			(struct tsr_isa_binding){ .size = sizeof(struct tsr_participant),
						  .kind = TSR_ISA_BIND_READ };
	for (int i = 0; i < 2 * signature->peer_count; i++)
		PUSH(e, bindings)->kind = i % 2 ? TSR_ISA_BIND_FROM_PEER : TSR_ISA_BIND_TO_PEER;
	*PUSH(e, bindings) = (struct tsr_isa_binding){ .size = e->code->constants.size,
						       .kind = TSR_ISA_BIND_READ };
	*PUSH(e, bindings) = (struct tsr_isa_binding){ .size = e->plan->scratch_size,
						       .kind = TSR_ISA_BIND_WRITE };
}

static void emit_view(struct emitter *e, const struct tsr_view *view)
{
	const struct tsr_array *home = tsr_array_home(view->array);
	struct tsr_isa_view *out = PUSH(e, views);

	if (tsr_view_count(view) > TSR_ISA_MAX_EXTENT)
		tsr_raise_at(
			e->plan->module, &e->step->location, TSR_LIMIT,
			"this walks more than 2^48 elements of one tensor, which is the limit");
	*out = (struct tsr_isa_view){
		.binding = home->binding,
		.type = view->type,
		.rank = view->rank,
		.first_dim = view->rank ? e->code->header.num_dims : 0,
		.offset = view->offset + (int64_t)home->offset / tsr_view_element_size(view),
	};
	if (home->kind == TSR_ARRAY_SCRATCH)
		out->binding = e->scratch_binding;
	else if (home->kind == TSR_ARRAY_IOTA)
		out->binding = TSR_ISA_IOTA;
	for (int d = 0; d < view->rank; d++)
		*PUSH(e, dims) = view->dims[d];
}

static void emit_indices(struct emitter *e, uint32_t owner, const struct tsr_view *view)
{
	struct tsr_emitted *code = e->code;

	code->views[owner].first_index = code->header.num_indices;
	tsr_for_each_index(index, view) {
		*PUSH(e, indices) = (struct tsr_isa_index){ .view = code->header.num_views,
							    .limit = index->limit,
							    .stride = index->stride };
		emit_view(e, &index->view);
		code->views[owner].num_indices++;
	}
}

/* The outputs of a SCATTER must name the very same views as their indices. */
static void share_index_views(struct emitter *e, uint32_t first, uint32_t owner,
			      const struct tsr_view *view)
{
	struct tsr_emitted *code = e->code;
	uint32_t model = code->views[first].first_index;

	code->views[owner].first_index = code->header.num_indices;
	tsr_for_each_index(index, view) {
		struct tsr_isa_index shared = code->indices[model++];

		shared.stride = index->stride;
		*PUSH(e, indices) = shared;
		code->views[owner].num_indices++;
	}
}

static void emit_operands(struct emitter *e, const struct tsr_step *step,
			  struct tsr_isa_instr *instr)
{
	int count = tsr_step_operand_count(step);
	uint32_t first = e->code->header.num_views;

	instr->first_view = count ? first : 0;
	instr->num_inputs = step->input_count;
	instr->num_outputs = step->output_count;
	for (int i = 0; i < count; i++)
		emit_view(e, &tsr_step_operand(step, i)->view);
	for (int i = 0; i < count; i++) {
		const struct tsr_view *view = &tsr_step_operand(step, i)->view;

		if (!view->indices)
			continue;
		if (step->op == TSR_ISA_SCATTER && i > step->input_count)
			share_index_views(e, first + step->input_count, first + i, view);
		else
			emit_indices(e, first + i, view);
	}
}

/* Lowering makes some values again and again, such as the terms of a position. */
static uint16_t add_vop(struct emitter *e, struct tsr_isa_vop vop)
{
	const struct tsr_emitted *code = e->code;
	uint32_t first = e->first_vop;

	if (vop.code != TSR_VOP_CONSTANT && code->header.num_vops - first > NEAR_VOPS)
		first = code->header.num_vops - NEAR_VOPS;
	for (uint32_t i = first; i < code->header.num_vops; i++)
		if (!memcmp(&code->vops[i], &vop, sizeof(vop)))
			return i - e->first_vop;
	*PUSH(e, vops) = vop;
	return code->header.num_vops - 1 - e->first_vop;
}

/* The depth is bounded by the weight of a step, and not by the length of the program. */
static uint16_t emit_node(struct emitter *e, struct tsr_node *node)
{
	uint16_t args[3] = { 0 };

	node = tsr_node_resolve(node);
	if (node->emitted)
		return node->number;
	for (int i = 0; i < 3 && node->args[i]; i++)
		args[i] = emit_node(e, node->args[i]);
	node->number = add_vop(e, (struct tsr_isa_vop){ node->code, node->type, args[0], args[1],
							args[2], node->imm });
	node->emitted = true;
	return node->number;
}

/* What an output writes, without a narrowing that the write does anyway. */
static struct tsr_node *value_of(const struct tsr_step *step, const struct tsr_operand *output)
{
	struct tsr_node *node = tsr_node_resolve(output->node);

	if (node->code == TSR_VOP_NARROW && node->imm == output->view.type &&
	    node->args[0]->type == node->type && step->op != TSR_ISA_SORT)
		return tsr_node_resolve(node->args[0]);
	return node;
}

static void emit_kernel(struct emitter *e, const struct tsr_step *step, struct tsr_isa_instr *instr)
{
	int skipped = step->op == TSR_ISA_MATMUL; /* its two factors are one input: their sum */

	e->first_vop = e->code->header.num_vops;
	for (int i = 0; i < step->input_count; i++)
		if (step->inputs[i].node)
			step->inputs[i].node->imm = i - skipped;
	for (int i = 0; i < step->output_count && step->outputs[i].node; i++)
		emit_node(e, value_of(step, &step->outputs[i]));
	for (int i = 0; i < step->output_count && step->outputs[i].node; i++) {
		const struct tsr_node *node = value_of(step, &step->outputs[i]);

		add_vop(e, (struct tsr_isa_vop){ .code = TSR_VOP_OUTPUT,
						 .type = node->type,
						 .a = node->number,
						 .imm = i });
	}
	instr->num_vops = e->code->header.num_vops - e->first_vop;
	instr->first_vop = instr->num_vops ? e->first_vop : 0;
}

static bool only_passes(const struct tsr_step *step, int inputs, const struct tsr_node *input)
{
	return step->input_count == inputs && step->output_count == 1 &&
	       value_of(step, &step->outputs[0]) == input;
}

static bool is_copy(const struct tsr_step *step)
{
	return step->op == TSR_STEP_MOVE ||
	       (step->op == TSR_ISA_LOOP && step->input_count &&
		only_passes(step, 1, step->inputs[0].node) &&
		step->inputs[0].view.type == step->outputs[0].view.type);
}

static bool does_nothing(const struct tsr_step *step)
{
	if (step->op == TSR_STEP_KEEP || step->op == TSR_STEP_LABEL)
		return true;
	return is_copy(step) && tsr_view_is_like(&step->inputs[0].view, &step->outputs[0].view) &&
	       tsr_array_home(step->inputs[0].view.array) ==
		       tsr_array_home(step->outputs[0].view.array);
}

static struct tsr_isa_instr emit_step(struct emitter *e, const struct tsr_step *step)
{
	struct tsr_isa_instr instr = { .op = is_copy(step) ? TSR_ISA_COPY : step->op,
				       .target = step->channel };

	emit_operands(e, step, &instr);
	switch (instr.op) {
	case TSR_ISA_MATMUL:
		instr.type = step->sum->type;
		for (int role = 0; role < TSR_ROLE_COUNT; role++)
			instr.ranks[role] = step->ranks[role];
		if (only_passes(step, 2, step->sum))
			return instr;
		break;
	case TSR_ISA_LOOP:
	case TSR_ISA_REDUCE:
	case TSR_ISA_SCAN:
		instr.ranks[0] = step->ranks[TSR_ROLE_ROW];
		break;
	case TSR_ISA_GATHER:
	case TSR_ISA_SCATTER:
		instr.ranks[0] = step->ranks[TSR_ROLE_OUTER];
		break;
	case TSR_ISA_SORT:
		break;
	case TSR_ISA_FACTOR:
		instr.type = step->factoring;
		return instr;
	case TSR_ISA_COMPOSITE:
		instr.first_vop = e->code->header.num_vops;
		instr.num_vops = tsr_emit_composite(e->plan->module, step->composite,
						    &e->code->vops, &e->code->header.num_vops);
		return instr;
	default:
		return instr;
	}
	emit_kernel(e, step, &instr);
	return instr;
}

void tsr_emit(struct tsr_emitted *code, struct tsr_plan *plan,
	      const struct tsr_signature *signature)
{
	uint32_t constant_binding = tsr_signature_constant_binding(signature);
	struct emitter e = { .plan = plan, .code = code, .scratch_binding = constant_binding + 1 };
	uint32_t step_count = tsr_plan_number(plan);
	uint32_t *addresses = TSR_SCRATCH(plan->module, uint32_t, step_count + 1); /* by position */

	*code = (struct tsr_emitted){
		.header = { .magic = TSR_ISA_MAGIC, .version = TSR_ISA_VERSION },
		.instrs = TSR_SCRATCH(plan->module, struct tsr_isa_instr, step_count),
		.locations = TSR_SCRATCH(plan->module, struct tsr_location, step_count),
	};
	tsr_place_constants(&code->constants, plan, constant_binding);
	emit_bindings(&e, signature);
	tsr_for_each_step(step, plan) {
		addresses[step->position] = code->header.num_instrs;
		if (does_nothing(step))
			continue;
		e.step = step;
		code->locations[code->header.num_instrs] = step->location;
		code->instrs[code->header.num_instrs++] = emit_step(&e, step);
		if (tsr_code_size(&code->header) > TSR_ISA_MAX_CODE_SIZE)
			tsr_raise_at(
				plan->module, &step->location, TSR_LIMIT,
				"the device code passes its limit of %u MiB here: use a loop, and do not unroll it",
				TSR_ISA_MAX_CODE_SIZE >> 20);
	}
	tsr_for_each_step(step, plan)
		if (step->target)
			code->instrs[addresses[step->position]].target =
				addresses[step->target->position];
}
