// SPDX-License-Identifier: MIT
/* Choosing an action for each operation of a kernel, or one for several. */
#include "engines/routine/graph.h"

#include "engines/scalar.h"
#include "engines/vop.h"

static const uint8_t forms[TSR_VOP_NUM_CODES][TSR_NUM_VECTOR_TYPES] = {
	[TSR_VOP_SELECT] = { TSR_FORM_SELECT_32, TSR_FORM_SELECT_32, TSR_FORM_SELECT_64,
			     TSR_FORM_SELECT_64, TSR_FORM_SELECT_32, TSR_FORM_SELECT_64 },
#define FORM(code, T, t, result, expression) [TSR_VOP_##code][TSR_ISA_##T] = TSR_FORM_##code##_##T,
	TSR_WORD_FORMS(FORM) TSR_SCALAR_FORMS(FORM)
};

static const uint8_t conversions[TSR_NUM_VECTOR_TYPES][TSR_NUM_VECTOR_TYPES] = {
#define CONVERSION(F, T, from, to) [TSR_ISA_##F][TSR_ISA_##T] = TSR_FORM_##F##_TO_##T,
	TSR_CONVERTING_FORMS(CONVERSION)
};

static const uint8_t term_operations[TSR_VOP_NUM_CODES] = {
	[TSR_VOP_MUL] = TSR_TERM_MUL,
	[TSR_VOP_ADD] = TSR_TERM_ADD,
	[TSR_VOP_SUB] = TSR_TERM_SUB,
};

static enum tsr_isa_type without_sign(enum tsr_isa_type type)
{
	return type == TSR_ISA_S32 ? TSR_ISA_U32 : type == TSR_ISA_S64 ? TSR_ISA_U64 : type;
}

int32_t tsr_graph_mask(const struct tsr_graph *graph, const struct tsr_node *node,
		       const struct tsr_node *from)
{
	int32_t width = tsr_width(graph->domain, from->varies), line = width * from->size;

	if (!from->varies)
		return 0;
	if (width != tsr_width(graph->domain, node->varies) || from->size != node->size)
		return -1;
	if (!((node->varies ^ from->varies) & TSR_ALONG_LINES))
		return TSR_MASK_ALL;
	return line & (line - 1) ? -1 : line - 1;
}

/* It starts as a call of its map. */
static struct tsr_node *append(struct tsr_graph *graph, struct tsr_node node)
{
	node.kind = TSR_ACT_CALL;
	node.steady = true;
	for (int i = 0; i < node.arity; i++) {
		node.varies |= graph->nodes[node.from[i]].varies;
		node.steady &= graph->nodes[node.from[i]].steady;
	}
	graph->nodes[graph->count] = node;
	return &graph->nodes[graph->count++];
}

static void use_scalar_form(struct tsr_node *node, uint8_t form)
{
	if (node->varies || !form)
		return;
	node->kind = form < TSR_NUM_WORD_FORMS ? TSR_ACT_WORD : TSR_ACT_SCALAR;
	node->form = form;
}

static uint16_t constant(struct tsr_graph *graph, enum tsr_isa_type type, uint64_t bits)
{
	uint8_t size = tsr_elements[type].size;

	bits = size == 4 ? (uint32_t)bits : bits;
	append(graph,
	       (struct tsr_node){
		       .code = TSR_VOP_CONSTANT, .bits = bits, .size = size, .boolean = bits <= 1 })
		->kind = TSR_ACT_SET;
	return graph->count - 1;
}

/* With no @map the bits stay as they are. */
static uint16_t convert(struct tsr_graph *graph, tsr_map_fn *map, enum tsr_isa_type type,
			uint16_t value, uint8_t form)
{
	if (!map)
		return value;
	use_scalar_form(append(graph, (struct tsr_node){ map, .from = { value }, .arity = 1,
							 .code = TSR_VOP_CONVERT,
							 .size = tsr_elements[type].size }),
			form);
	return graph->count - 1;
}

static uint16_t change_type(struct tsr_graph *graph, enum tsr_isa_type from, enum tsr_isa_type to,
			    uint16_t value)
{
	uint8_t form = conversions[from][without_sign(to)];

	if (from == TSR_ISA_S64 && without_sign(to) == TSR_ISA_U32)
		form = TSR_FORM_U64_TO_U32;
	value = convert(graph, tsr_converter(graph->simd, from, to), to, value, form);
	graph->nodes[value].slow |= tsr_scalar_converts[from][to] != NULL;
	return value;
}

static uint16_t widen(struct tsr_graph *graph, enum tsr_isa_type type, uint16_t value)
{
	value = convert(graph, graph->simd->converts->widen[type], tsr_elements[type].wide, value,
			type == TSR_ISA_PRED ? TSR_FORM_FLAG : 0);
	graph->nodes[value].boolean |= type == TSR_ISA_PRED;
	return value;
}

static uint16_t narrow(struct tsr_graph *graph, enum tsr_isa_type type, uint16_t value)
{
	return convert(graph, graph->simd->converts->narrow[type], type, value, 0);
}

static bool is_flat(const struct tsr_graph *graph, const struct tsr_node *node)
{
	for (int i = 0; i < node->arity; i++) {
		if (tsr_graph_mask(graph, node, &graph->nodes[node->from[i]]) < 0)
			return false;
	}
	return true;
}

static void choose_action(const struct tsr_graph *graph, struct tsr_node *node,
			  enum tsr_isa_type of)
{
	const struct tsr_simd *simd = graph->simd;
	uint8_t form = forms[node->code][of];

	if (!form && node->map == tsr_operation(simd, node->code, without_sign(of)))
		form = forms[node->code][without_sign(of)];
	use_scalar_form(node, form);
	if (!is_flat(graph, node))
		return;
	if (tsr_elements[of].is_float && term_operations[node->code]) {
		node->kind =
			(node->varies ? TSR_ACT_TERMS_F32 : TSR_ACT_TERM_F32) + (node->size == 8);
		node->form = TSR_TERM(TSR_TERM_NONE, term_operations[node->code], TSR_TERM_NONE);
	} else if (node->varies && form == TSR_FORM_SELECT_32) {
		node->kind = TSR_ACT_PLAIN;
		node->form = TSR_PLAIN_SELECT;
	}
	for (int i = 0; node->kind == TSR_ACT_CALL && node->varies && simd->links[i].map; i++) {
		if (simd->links[i].map == node->map) {
			node->kind = TSR_ACT_PLAIN;
			node->form = TSR_PLAIN_LINK + i;
		}
	}
}

static bool is_word(const struct tsr_node *node, enum tsr_word_form form)
{
	return node->kind == TSR_ACT_WORD && node->form == form;
}

/* The count by which @node shifts, if it is @code and that is a constant from 1 to 31; or zero. */
static uint64_t shift_of(const struct tsr_graph *graph, const struct tsr_node *node, int code)
{
	const struct tsr_node *by = &graph->nodes[node->from[1]];

	return node->code == code && by->code == TSR_VOP_CONSTANT && by->bits < 32 ? by->bits : 0;
}

static void find_rotation(const struct tsr_graph *graph, struct tsr_node *node)
{
	for (int i = 0; i < 2; i++) {
		const struct tsr_node *left = &graph->nodes[node->from[i]];
		const struct tsr_node *right = &graph->nodes[node->from[!i]];
		uint64_t by = shift_of(graph, left, TSR_VOP_SHL);

		if (by + shift_of(graph, right, TSR_VOP_SHR) != 32 ||
		    left->from[0] != right->from[0])
			continue;
		node->kind = node->varies ? TSR_ACT_PLAIN : TSR_ACT_WORD;
		node->form = node->varies ? TSR_PLAIN_ROTATE : TSR_FORM_ROTATE;
		node->from[0] = left->from[0];
		node->arity = 1;
		node->bits = by;
		return;
	}
}

/* A selection that counts a negative index from the end: x < 0 ? x + size : x. */
static void find_wrap(const struct tsr_graph *graph, struct tsr_node *node)
{
	const struct tsr_node *test = &graph->nodes[node->from[0]];
	const struct tsr_node *zero = &graph->nodes[test->from[1]];
	const struct tsr_node *sum = &graph->nodes[node->from[1]];
	uint16_t x = node->from[2];

	if (!is_word(test, TSR_FORM_LT_S32) || !is_word(sum, TSR_FORM_ADD_U32) ||
	    zero->code != TSR_VOP_CONSTANT || zero->bits || test->from[0] != x || sum->from[0] != x)
		return;
	node->form = TSR_FORM_WRAP;
	node->from[0] = x;
	node->from[1] = sum->from[1];
	node->arity = 2;
}

static uint16_t compute(struct tsr_graph *graph, enum tsr_isa_vop_code code, enum tsr_isa_type of,
			const uint16_t *from)
{
	bool compares = code >= TSR_VOP_EQ && code <= TSR_VOP_LE;
	struct tsr_node *node = append(graph, (struct tsr_node){
						      .map = tsr_operation(graph->simd, code, of),
						      .from = { from[0], from[1], from[2] },
						      .arity = tsr_vop_arity(code),
						      .code = code,
						      .size = compares ? 4 : tsr_elements[of].size,
					      });

	node->slow = node->map == tsr_scalar_maps.of[code][of];
	node->boolean =
		compares || (code >= TSR_VOP_AND && code <= TSR_VOP_XOR &&
			     graph->nodes[from[0]].boolean && graph->nodes[from[1]].boolean);
	choose_action(graph, node, of);
	if (code == TSR_VOP_OR && node->size == 4)
		find_rotation(graph, node);
	if (is_word(node, TSR_FORM_SELECT_32))
		find_wrap(graph, node);
	return graph->count - 1;
}

static uint16_t truth_of(struct tsr_graph *graph, enum tsr_isa_type type, uint16_t value)
{
	if (graph->nodes[value].boolean && type <= TSR_ISA_U32)
		return value;
	return compute(graph, TSR_VOP_NE, type, (uint16_t[]){ value, constant(graph, type, 0), 0 });
}

static uint16_t round_trip(struct tsr_graph *graph, enum tsr_isa_type from, enum tsr_isa_type to,
			   uint16_t value)
{
	if (to == TSR_ISA_PRED)
		return truth_of(graph, from, value);
	if (to < TSR_NUM_VECTOR_TYPES)
		return change_type(graph, from, to, value);
	if (tsr_elements[to].is_float)
		value = convert(graph, tsr_scalar_to_odd[from], TSR_ISA_F32, value, 0);
	else
		value = change_type(graph, from, TSR_ISA_U32, value);
	return widen(graph, to, narrow(graph, to, value));
}

static uint16_t reduce(struct tsr_graph *graph, const struct tsr_isa_vop *vop, uint16_t value)
{
	const struct tsr_simd *simd = graph->simd;
	uint8_t row = graph->domain->row;
	struct tsr_node *node = append(
		graph, (struct tsr_node){
			       .map = (row == TSR_ALONG_LANES ? simd->reductions : simd->columns)
					      ->of[vop->imm][vop->type],
			       .from = { value },
			       .arity = 1,
			       .code = TSR_VOP_REDUCE,
			       .size = tsr_elements[vop->type].size,
		       });

	node->varies &= ~row;
	return graph->count - 1;
}

static enum tsr_isa_type bits_type(enum tsr_isa_type small_float)
{
	return tsr_elements[small_float].size == 1 ? TSR_ISA_U8 : TSR_ISA_U16;
}

static uint16_t translate(struct tsr_graph *graph, const struct tsr_task *task,
			  const struct tsr_isa_vop *vop, const uint16_t *values)
{
	unsigned int arity = tsr_vop_arity(vop->code);
	uint16_t from[3] = { 0 };
	enum tsr_isa_type of;

	if (vop->code == TSR_VOP_INPUT)
		return widen(graph, task->operands[vop->imm].type, vop->imm);
	if (vop->code == TSR_VOP_CONSTANT)
		return constant(graph, vop->type, vop->imm);
	for (unsigned int i = 0; i < arity; i++)
		from[i] = values[tsr_vop_operand(vop, i)];
	of = task->kernel[tsr_vop_operand(vop, arity - 1)].type;

	switch (vop->code) {
	case TSR_VOP_OUTPUT:
	case TSR_VOP_BITCAST:
		return from[0];
	case TSR_VOP_CONVERT:
		return change_type(graph, of, vop->type, from[0]);
	case TSR_VOP_NARROW:
		return round_trip(graph, of, vop->imm, from[0]);
	case TSR_VOP_TO_BITS:
		return widen(graph, bits_type(vop->imm), narrow(graph, vop->imm, from[0]));
	case TSR_VOP_FROM_BITS:
		return widen(graph, vop->imm, narrow(graph, bits_type(vop->imm), from[0]));
	case TSR_VOP_REDUCE:
		return reduce(graph, vop, from[0]);
	default:
		return compute(graph, vop->code, of, from);
	}
}

/* A single predicate stays a word, since its first byte is what is stored. */
static uint16_t stored(struct tsr_graph *graph, const struct tsr_routine_operand *output,
		       uint16_t value)
{
	if (output->view->type == TSR_ISA_PRED && !output->varies)
		return truth_of(graph, TSR_ISA_U32, value);
	return narrow(graph, output->view->type, value);
}

static bool is_term(const struct tsr_node *node)
{
	return node->kind <= TSR_ACT_TERM_F64 || node->kind == TSR_ACT_TERMS_F32 ||
	       node->kind == TSR_ACT_TERMS_F64;
}

static bool can_take_over(const struct tsr_node *node, const struct tsr_node *side)
{
	return side->kind == node->kind && side->uses == 1 && side->varies == node->varies &&
	       side->steady == node->steady;
}

/* Gives a term its four operands, taking over those of its sides that nothing else uses. */
static void complete_term(struct tsr_graph *graph, struct tsr_node *node)
{
	for (size_t i = 2; i--;) {
		struct tsr_node *side = &graph->nodes[node->from[i]];
		bool taken = can_take_over(node, side);
		uint16_t first = taken ? side->from[0] : node->from[i];

		node->from[2 * i + 1] = taken ? side->from[1] : first;
		node->from[2 * i] = first;
		if (taken) {
			node->form |= term_operations[side->code] << (i ? 0 : 2);
			side->uses = 0;
		}
	}
	node->arity = 4;
}

static bool is_rotation(const struct tsr_node *node)
{
	return node->varies ? node->kind == TSR_ACT_PLAIN && node->form == TSR_PLAIN_ROTATE :
			      is_word(node, TSR_FORM_ROTATE);
}

/* Ciphers, hashes and generators of random numbers are mostly this, and sums. */
static void join_rotation(struct tsr_graph *graph, struct tsr_node *node)
{
	for (int i = 0; i < 2; i++) {
		struct tsr_node *side = &graph->nodes[node->from[i]];

		if (!is_rotation(side) || !can_take_over(node, side))
			continue;
		node->form = node->varies ? TSR_PLAIN_ROTATE_XOR : TSR_FORM_ROTATE_XOR;
		node->from[1] = node->from[!i];
		node->from[0] = side->from[0];
		node->bits = side->bits;
		side->uses = 0;
		return;
	}
}

static void join_nodes(struct tsr_graph *graph, uint32_t num_outputs)
{
	for (uint32_t i = 0; i < num_outputs; i++)
		graph->nodes[graph->results[i]].uses++;
	for (uint32_t i = graph->count; i--;) {
		const struct tsr_node *node = &graph->nodes[i];

		for (int j = 0; node->uses && j < node->arity; j++)
			graph->nodes[node->from[j]].uses++;
	}
	for (uint32_t i = graph->count; i--;) {
		struct tsr_node *node = &graph->nodes[i];

		if (node->uses && is_term(node))
			complete_term(graph, node);
		else if (node->uses && node->code == TSR_VOP_XOR)
			join_rotation(graph, node);
	}
}

void tsr_graph_build(struct tsr_graph *graph, const struct tsr_task *task,
		     const struct tsr_routine_operand *operands)
{
	const struct tsr_isa_instr *instr = task->instr;
	uint16_t values[TSR_ISA_MAX_KERNEL_OPS];

	for (graph->count = 0; graph->count < instr->num_inputs; graph->count++) {
		const struct tsr_routine_operand *input = &operands[graph->count];

		graph->nodes[graph->count] = (struct tsr_node){ .code = TSR_VOP_INPUT,
								.kind = TSR_ACT_READ,
								.size = input->size,
								.varies = input->varies,
								.steady = input->steady };
	}
	graph->results[0] = 0; /* that of a COPY */
	for (uint32_t i = 0; i < instr->num_vops; i++) {
		const struct tsr_isa_vop *vop = &task->kernel[i];

		values[i] = translate(graph, task, vop, values);
		if (vop->code == TSR_VOP_OUTPUT)
			graph->results[vop->imm] =
				stored(graph, &operands[instr->num_inputs + vop->imm], values[i]);
	}
	join_nodes(graph, instr->num_outputs);
}
