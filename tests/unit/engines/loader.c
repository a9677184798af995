// SPDX-License-Identifier: MIT
/* The verifier's flaws, and the loader: its limits, its memory and its table of engines. */
#include <string.h>

#include <tessera/isa_factor.h>

#include "engines/table.h"
#include "rig.h"

#define IN RIG_FIRST_OPERAND

static int flaw_of_code(void *code, size_t size)
{
	struct tsr_hw_fault fault = { 0 };

	tsr_fw_program_free(&rig_heap, load_whole(&rig_heap, rig_engines(0), code, size, &fault));
	assert_int_equal(fault.status, fault.detail ? TSR_HW_BAD_PROGRAM : TSR_HW_OK);
	return (int)fault.detail;
}

static int flaw_of(struct rig *rig, uint32_t copies)
{
	size_t size;
	void *code = rig_code(rig, copies, &size);

	return flaw_of_code(code, size);
}

static void add_channel(struct rig *rig, enum tsr_isa_binding_kind kind)
{
	rig->instr.target = rig->header.num_bindings++;
	rig->bindings[rig->instr.target].kind = kind;
}

static struct tsr_isa_composite *composite_of(struct rig *rig)
{
	return (void *)rig->vops;
}

static enum tsr_isa_type type_of(char letter)
{
	if (strchr("pw", letter))
		return letter == 'p' ? TSR_ISA_S32 : TSR_ISA_U64;
	return strchr("fF", letter) ? TSR_ISA_PRED : TSR_ISA_F32;
}

/* A sound instruction on F32 views of 4 by 4, each with its own two dimensions and binding. */
static struct rig *sound(enum tsr_isa_op op)
{
	static const struct {
		/* Lower case for inputs: batch, matrix, row, scalar, flag, peer or word. */
		const char *operands;
		uint8_t ranks[4];
		bool kernel;
	} forms[TSR_ISA_NUM_OPS] = {
		[TSR_ISA_JUMP] = { .operands = "" },
		[TSR_ISA_BRANCH] = { .operands = "f" },
		[TSR_ISA_RECEIVE] = { .operands = "M" },
		[TSR_ISA_SEND] = { .operands = "m" },
		[TSR_ISA_AWAIT] = { .operands = "F" },
		[TSR_ISA_EXCHANGE] = { .operands = "mppwwM" },
		[TSR_ISA_COMPOSITE] = { .operands = "mM" },
		[TSR_ISA_COPY] = { .operands = "mM" },
		[TSR_ISA_LOOP] = { "mmM", { 1 }, true },
		[TSR_ISA_REDUCE] = { "msR", { 1 }, true },
		[TSR_ISA_SCAN] = { "msM", { 1 }, true },
		[TSR_ISA_MATMUL] = { "mmmM", { 0, 1, 1, 1 }, true },
		[TSR_ISA_GATHER] = { "mM", { 1 }, false },
		[TSR_ISA_SCATTER] = { "mmMM", { 1 }, false },
		[TSR_ISA_SORT] = { "mM", { 0 }, true },
		[TSR_ISA_FFT] = { .operands = "mmMM" },
		[TSR_ISA_FACTOR] = { .operands = "bB" },
	};
	struct rig *rig = rig_start(op, 0);
	struct shape shape = { 0, { 4, 4, 4 } };

	memcpy(rig->instr.ranks, forms[op].ranks, sizeof(rig->instr.ranks));
	rig->instr.type = op == TSR_ISA_MATMUL ? TSR_ISA_F32 : 0;
	for (const char *letter = forms[op].operands; *letter; letter++) {
		shape.rank = strchr("bB", *letter) ? 3 : strchr("mM", *letter) ? 2 : *letter == 'R';
		(*letter >= 'a' ? rig_input : rig_output)(rig, type_of(*letter), &shape,
							  LAYOUT_DENSE);
	}
	if (op == TSR_ISA_EXCHANGE)
		add_channel(rig, TSR_ISA_BIND_TO_PEER);
	if (op >= TSR_ISA_RECEIVE && op <= TSR_ISA_AWAIT)
		add_channel(rig, op == TSR_ISA_SEND ? TSR_ISA_BIND_SEND : TSR_ISA_BIND_RECEIVE);
	if (op == TSR_ISA_GATHER || op == TSR_ISA_SCATTER) {
		rig_index_view(rig, &(struct shape){ 1, { 4 } }, 2);
		for (int i = op == TSR_ISA_GATHER ? 0 : 2; i < (op == TSR_ISA_GATHER ? 1 : 4); i++)
			rig_index(rig, &rig->views[IN + i], 0, 2, 3);
	}
	if (op == TSR_ISA_COMPOSITE) {
		rig->instr.target = 1;
		rig->instr.num_vops = rig->header.num_vops = TSR_ISA_COMPOSITE_VOPS(1);
		memset(rig->vops, 0, rig->instr.num_vops * sizeof(*rig->vops));
		composite_of(rig)->num_attributes = 1;
	}
	if (forms[op].kernel) {
		rig_take(rig, TSR_ISA_F32, 0);
		rig_take(rig, TSR_ISA_F32, 1);
		rig_give(rig, rig_binary(rig, op == TSR_ISA_SORT ? TSR_VOP_LT : TSR_VOP_ADD, 0, 1),
			 0);
	}
	assert_int_equal(flaw_of(rig, 1), 0);
	return rig;
}

static struct rig *r;

/* One change to a sound instruction gives this flaw. */
#define REFUSED(op, flaw, ...)                   \
	(r = sound(TSR_ISA_##op), (__VA_ARGS__), \
	 assert_int_equal(flaw_of(r, 1), TSR_ISA_FLAW_##flaw))

static void a_bad_header_is_refused(void **state)
{
	size_t size;

	REFUSED(COPY, HEADER, r->header.magic++);
	REFUSED(COPY, VERSION, r->header.version++);
	for (size_t cut = 1; cut < 200; cut++) {
		void *code = rig_code(sound(TSR_ISA_COPY), 1, &size);

		assert_int_equal(flaw_of_code(code, cut % 2 ? size - cut : cut),
				 TSR_ISA_FLAW_HEADER);
	}
}

static void counts_that_would_wrap_are_refused(void **state)
{
	size_t size;
	struct tsr_isa_header *header = rig_code(sound(TSR_ISA_COPY), 1, &size);

	header->num_dims += 1u << 28;
	assert_int_equal(flaw_of_code(header, size), TSR_ISA_FLAW_HEADER);
}

static void a_bad_binding_is_refused(void **state)
{
	REFUSED(COPY, BINDING, r->bindings[0].kind = TSR_ISA_NUM_BINDING_KINDS);
	REFUSED(COPY, BINDING, r->bindings[0].pad = 1);
	REFUSED(SEND, BINDING, r->bindings[1].size = 8);
	REFUSED(SEND, BINDING, r->bindings[1].kind = TSR_ISA_BIND_RECEIVE);
	REFUSED(RECEIVE, BINDING, r->instr.target = 0);
	REFUSED(AWAIT, BINDING, r->instr.target = 2);
}

static void a_malformed_view_is_refused(void **state)
{
	REFUSED(COPY, VIEW, r->views[IN].binding = 2);
	REFUSED(SEND, VIEW, r->views[IN].binding = 1);
	REFUSED(COPY, VIEW, r->views[IN].type = TSR_ISA_NUM_TYPES);
	REFUSED(COPY, VIEW, r->views[IN].first_dim = UINT32_MAX);
	REFUSED(COPY, VIEW, r->views[IN].num_indices = 1);
	REFUSED(COPY, VIEW, r->dims[0].size = 0);
	REFUSED(COPY, VIEW, r->views[IN].binding = TSR_ISA_IOTA);
	REFUSED(COPY, VIEW, r->views[IN + 1].binding = TSR_ISA_IOTA, r->views[IN + 1].type = 0);
	REFUSED(SEND, VIEW, r->views[IN].binding = TSR_ISA_IOTA, r->views[IN].type = 0);
	REFUSED(GATHER, VIEW, r->indices[0].view = 1);
	REFUSED(GATHER, VIEW, r->indices[0].view = IN);
	REFUSED(GATHER, VIEW, r->indices[0].view = IN + 1);
	REFUSED(GATHER, VIEW, r->indices[0].view = UINT32_MAX);
	REFUSED(GATHER, VIEW, r->indices[0].limit = -1);
}

static void a_view_that_leaves_its_binding_is_refused(void **state)
{
	REFUSED(COPY, BOUNDS, r->bindings[0].size--);
	REFUSED(COPY, BOUNDS, r->views[IN].offset = 1);
	REFUSED(COPY, BOUNDS, r->views[IN].offset = -1);
	REFUSED(COPY, BOUNDS, r->views[IN].offset = INT64_MAX);
	REFUSED(COPY, BOUNDS, r->dims[1].stride = -1);
	REFUSED(COPY, BOUNDS, r->dims[0].stride = INT64_MIN);
	REFUSED(COPY, BOUNDS, r->dims[0] = (struct tsr_isa_dim){ 5, (int64_t)1 << 62 });
	REFUSED(GATHER, BOUNDS, r->indices[0].limit++);
	REFUSED(GATHER, BOUNDS, r->indices[0].stride = -1);
	REFUSED(GATHER, BOUNDS, r->indices[0].limit = 4, r->indices[0].stride = (int64_t)1 << 62);
}

static void writing_to_a_read_only_binding_is_refused(void **state)
{
	REFUSED(COPY, READ_ONLY, r->bindings[1].kind = TSR_ISA_BIND_READ);
	REFUSED(RECEIVE, READ_ONLY, r->bindings[0].kind = TSR_ISA_BIND_READ);
	REFUSED(AWAIT, READ_ONLY, r->bindings[0].kind = TSR_ISA_BIND_READ);
}

static void a_malformed_instruction_is_refused(void **state)
{
	REFUSED(COPY, INSTR, r->instr.op = TSR_ISA_NUM_OPS);
	REFUSED(COPY, INSTR, r->instr.first_view++);
	REFUSED(COPY, INSTR, r->instr.first_view = UINT32_MAX);
	REFUSED(COPY, INSTR, r->instr.ranks[0] = 1);
	REFUSED(COPY, INSTR, r->instr.num_outputs = 0);
	REFUSED(JUMP, INSTR, r->instr.target = 2);
	REFUSED(BRANCH, INSTR, r->instr.target = 2);
	REFUSED(BRANCH, INSTR, r->instr.num_inputs = 0);
	REFUSED(LOOP, INSTR, r->instr.first_vop = 1);
	REFUSED(LOOP, INSTR, r->instr.num_vops = 0);
	REFUSED(MATMUL, INSTR, r->instr.num_vops = 0);
}

static void operands_that_disagree_in_shape_are_refused(void **state)
{
	for (int op = TSR_ISA_COPY; op < TSR_ISA_NUM_OPS; op++) {
		for (uint32_t dim = 0; dim < sound(op)->header.num_dims; dim++) {
			r = sound(op);
			r->dims[dim] = (struct tsr_isa_dim){ dim == 1 ? 3 : 5, 0 };
			/* Nothing else has the length of a row that is reduced. */
			assert_int_equal(flaw_of(r, 1),
					 op == TSR_ISA_REDUCE && dim == 1 ? 0 : TSR_ISA_FLAW_SHAPE);
		}
	}
	REFUSED(LOOP, SHAPE, r->instr.ranks[0] = 3);
	REFUSED(SCAN, SHAPE, r->instr.ranks[0] = 2);
	REFUSED(MATMUL, SHAPE, r->instr.ranks[3] = 255);
	REFUSED(SEND, SHAPE, r->dims[0].stride = 0);
	REFUSED(SCATTER, SHAPE, r->indices[1].limit--);
	REFUSED(GATHER, SHAPE, r->instr.op = TSR_ISA_COPY, r->instr.ranks[0] = 0);
}

static void a_wrong_type_is_refused(void **state)
{
	for (int op = TSR_ISA_COPY; op < TSR_ISA_NUM_OPS; op++) {
		r = sound(op);
		r->views[r->header.num_views - 1].type = TSR_ISA_S32;
		assert_int_equal(flaw_of(r, 1), TSR_ISA_FLAW_TYPE);
	}
	REFUSED(BRANCH, TYPE, r->views[IN].type = TSR_ISA_U8);
	REFUSED(MATMUL, TYPE, r->instr.type = TSR_ISA_BF16);
	REFUSED(LOOP, TYPE, r->vops[0].type = TSR_ISA_F64);
	REFUSED(LOOP, TYPE, r->vops[0].imm = 2);
	REFUSED(LOOP, TYPE, r->vops[2].code = TSR_VOP_AND);
	REFUSED(LOOP, TYPE, r->vops[2].code = TSR_VOP_LT);
	REFUSED(LOOP, TYPE, r->vops[2].code = TSR_VOP_SELECT);
	REFUSED(LOOP, TYPE, r->vops[2].code = TSR_VOP_NARROW, r->vops[2].imm = 1L << 40);
	REFUSED(LOOP, TYPE, r->vops[2].code = TSR_VOP_REDUCE, r->vops[2].imm = TSR_VOP_SUB);
}

static void a_malformed_kernel_is_refused(void **state)
{
	REFUSED(LOOP, KERNEL, r->vops[2].code = TSR_VOP_NUM_CODES);
	REFUSED(LOOP, KERNEL, r->vops[2].type = TSR_ISA_PRED);
	REFUSED(LOOP, KERNEL, r->vops[2].b = 2);
	REFUSED(LOOP, KERNEL, r->vops[3].imm = 1);
	REFUSED(LOOP, KERNEL, r->instr.num_vops--);
	REFUSED(LOOP, KERNEL, rig_give(r, 2, 0));
	REFUSED(SCAN, KERNEL, r->vops[2].code = TSR_VOP_REDUCE, r->vops[2].imm = TSR_VOP_ADD);
}

/* Makes the kernel look its first input up, in a binding with room for 5 more elements. */
static void look_up(struct rig *rig, uint64_t limit)
{
	rig->bindings[rig->views[IN].binding].size += 5 * sizeof(float);
	rig->vops[1] = (struct tsr_isa_vop){ .code = TSR_VOP_CONSTANT, .type = TSR_ISA_S32 };
	rig->vops[2].code = TSR_VOP_LOOKUP;
	rig->vops[2].imm = TSR_TABLE(limit, 1, 0);
}

static void a_lookup_that_could_leave_its_binding_is_refused(void **state)
{
	r = sound(TSR_ISA_LOOP);
	look_up(r, 5);
	assert_int_equal(flaw_of(r, 1), 0);
	REFUSED(LOOP, BOUNDS, look_up(r, 6));
	REFUSED(LOOP, BOUNDS, look_up(r, 5), r->views[IN].offset++);
	REFUSED(LOOP, BOUNDS,
		rig_index(r, &r->views[IN], rig_index_view(r, &(struct shape){ 0 }, 2), 2, 3),
		look_up(r, 6));
	REFUSED(LOOP, BOUNDS, look_up(r, 0), r->vops[2].imm = TSR_TABLE(3, 2, 0));
	REFUSED(LOOP, KERNEL, look_up(r, 0), r->vops[2].imm = TSR_TABLE(3, 0, 0));
	REFUSED(LOOP, KERNEL, look_up(r, UINT64_MAX));
	REFUSED(LOOP, KERNEL, look_up(r, 1), r->vops[0].code = TSR_VOP_CONSTANT);
	REFUSED(LOOP, TYPE, look_up(r, 1), r->vops[1].type = TSR_ISA_S64);
	REFUSED(LOOP, TYPE, look_up(r, 1), r->vops[2].type = TSR_ISA_F64);
	REFUSED(LOOP, VIEW, look_up(r, 1), r->views[IN].binding = TSR_ISA_IOTA,
		r->views[IN].type = r->vops[0].type = r->vops[2].type = TSR_ISA_S32);
	REFUSED(SCAN, KERNEL, look_up(r, 1));
}

/* The same for depositing that input in the output. */
static void deposit(struct rig *rig, uint64_t limit, uint64_t stride, int operation)
{
	look_up(rig, 0);
	rig->instr.ranks[0] = 0;
	rig->bindings[rig->views[IN + 2].binding].size += 5 * sizeof(float);
	rig->vops[2].code = TSR_VOP_DEPOSIT;
	rig->vops[2].imm = TSR_TABLE(limit, stride, operation);
}

static void a_deposit_that_could_leave_its_binding_is_refused(void **state)
{
	r = sound(TSR_ISA_LOOP);
	deposit(r, 5, 1, TSR_VOP_ADD);
	assert_int_equal(flaw_of(r, 1), 0);
	REFUSED(LOOP, BOUNDS, deposit(r, 3, 2, TSR_VOP_ADD));
	REFUSED(LOOP, KERNEL, deposit(r, 1u << 31, 1, TSR_VOP_ADD));
	REFUSED(LOOP, TYPE, deposit(r, 1, 1, TSR_VOP_XOR));
	REFUSED(LOOP, TYPE, deposit(r, 1, 1, TSR_VOP_ADD), r->vops[2].b = 0);
	REFUSED(LOOP, TYPE, deposit(r, 1, 1, TSR_VOP_ADD), r->views[IN + 2].type = TSR_ISA_BF16);
	REFUSED(LOOP, KERNEL, deposit(r, 1, 1, TSR_VOP_ADD), r->instr.ranks[0] = 1);
	REFUSED(LOOP, KERNEL, deposit(r, 1, 1, TSR_VOP_ADD), rig_binary(r, TSR_VOP_ADD, 0, 2));
	REFUSED(LOOP, KERNEL, deposit(r, 1, 1, TSR_VOP_ADD), rig_binary(r, TSR_VOP_ADD, 0, 3));
	REFUSED(LOOP, KERNEL, deposit(r, 1, 1, TSR_VOP_ADD),
		rig_vop(r, TSR_VOP_REDUCE, TSR_ISA_F32, 0, 0, 0, TSR_VOP_ADD));
}

static void a_malformed_composite_is_refused(void **state)
{
	REFUSED(COMPOSITE, INSTR, r->instr.target = 0);
	REFUSED(COMPOSITE, INSTR, r->instr.target = 2);
	REFUSED(COMPOSITE, INSTR, r->instr.num_outputs = 0);
	REFUSED(COMPOSITE, INSTR, r->instr.num_vops = 0);
	REFUSED(COMPOSITE, INSTR, r->instr.first_vop = 1);
	REFUSED(COMPOSITE, SHAPE, r->dims[0].stride = 0);
	REFUSED(COMPOSITE, VIEW, r->views[IN].binding = TSR_ISA_IOTA,
		r->views[IN].type = TSR_ISA_S32);
	REFUSED(COMPOSITE, READ_ONLY,
		r->bindings[r->views[IN + 1].binding].kind = TSR_ISA_BIND_READ);
	REFUSED(COMPOSITE, KERNEL, r->instr.num_vops = r->header.num_vops = 1);
	REFUSED(COMPOSITE, KERNEL, composite_of(r)->num_attributes = 2);
	REFUSED(COMPOSITE, KERNEL, composite_of(r)->num_attributes = (1u << 30) + 1);
	REFUSED(COMPOSITE, KERNEL, composite_of(r)->name[55] = 'x');
	REFUSED(COMPOSITE, KERNEL, composite_of(r)->attributes[0].name[30] = 'x');
	REFUSED(COMPOSITE, KERNEL, composite_of(r)->attributes[0].text[31] = 'x');
	REFUSED(COMPOSITE, KERNEL, composite_of(r)->attributes[0].kind = TSR_ISA_TEXT + 1);
}

static void a_malformed_exchange_is_refused(void **state)
{
	REFUSED(EXCHANGE, INSTR, r->instr.num_outputs = 0);
	REFUSED(EXCHANGE, BINDING, r->instr.target++);
	REFUSED(EXCHANGE, BINDING, r->bindings[r->instr.target].kind = TSR_ISA_BIND_SEND);
	REFUSED(EXCHANGE, BINDING, r->bindings[r->instr.target].size = 8);
	REFUSED(SEND, BINDING, r->bindings[r->instr.target].kind = TSR_ISA_BIND_TO_PEER);
	REFUSED(EXCHANGE, VIEW, r->views[IN].binding = r->instr.target);
	REFUSED(EXCHANGE, VIEW, r->views[IN + TSR_ISA_EXCHANGE_TO].binding = TSR_ISA_IOTA);
	REFUSED(EXCHANGE, TYPE, r->views[IN + TSR_ISA_EXCHANGE_FROM].type = TSR_ISA_S8);
	REFUSED(EXCHANGE, TYPE, r->views[IN + TSR_ISA_EXCHANGE_TIMEOUT].type = TSR_ISA_U32);
	REFUSED(EXCHANGE, SHAPE, r->dims[0].stride = 0);
	REFUSED(EXCHANGE, SHAPE, r->dims[2].stride = 0);
	REFUSED(EXCHANGE, READ_ONLY,
		r->bindings[r->views[IN + TSR_ISA_EXCHANGE_RECEIVED].binding].kind =
			TSR_ISA_BIND_READ);
}

static void lengthen(struct rig *rig, int code, uint32_t count)
{
	for (uint32_t i = 0, value = 2; i < count; i++)
		value = rig_vop(rig, code, TSR_ISA_F32, (int)value, 0, 0, TSR_VOP_ADD);
}

static void broadcast(struct rig *rig, int64_t size)
{
	for (uint32_t i = 0; i < rig->header.num_dims; i++)
		rig->dims[i] = (struct tsr_isa_dim){ size, 0 };
}

static void what_is_past_a_limit_is_refused(void **state)
{
	REFUSED(COPY, TOO_LARGE, r->bindings[0].size = UINT64_MAX);
	REFUSED(COPY, TOO_LARGE, broadcast(r, (int64_t)1 << 32));
	REFUSED(MATMUL, TOO_LARGE, broadcast(r, 1 << 24));
	REFUSED(LOOP, TOO_LARGE, lengthen(r, TSR_VOP_NEG, TSR_ISA_MAX_KERNEL_OPS - 3));
	REFUSED(LOOP, TOO_LARGE, lengthen(r, TSR_VOP_REDUCE, TSR_ISA_MAX_REDUCE_DEPTH + 1));
}

static void a_kernel_cannot_be_shared_without_end(void **state)
{
	r = sound(TSR_ISA_LOOP);
	lengthen(r, TSR_VOP_NEG, 2000);
	assert_int_equal(flaw_of(r, 20), 0);
	assert_int_equal(flaw_of(r, 2000), TSR_ISA_FLAW_TOO_LARGE);
}

static enum tsr_verdict plan_greedily(const struct tsr_engines *engines, struct tsr_task *task,
				      struct tsr_job *job)
{
	if (!tsr_fw_arena_alloc(task->arena, *(const size_t *)engines->data))
		return TSR_PLAN_NO_MEMORY;
	return tsr_job_size(job, 1, 1, 0);
}

static void the_size_of_the_code_bounds_that_of_the_plans(void **state)
{
	for (size_t each = 1 << 10; each <= 2 << 10; each *= 2) {
		const struct tsr_engines greedy = { .plan[TSR_ISA_COPY] = plan_greedily,
						    .data = &each };
		struct tsr_hw_fault fault;
		size_t size;
		void *code = rig_code(sound(TSR_ISA_COPY), 10000, &size);

		tsr_fw_program_free(&rig_heap, load_whole(&rig_heap, &greedy, code, size, &fault));
		assert_int_equal(fault.detail, each > 1 << 10 ? TSR_ISA_FLAW_TOO_LARGE : 0);
	}
}

/* Each copy of this instruction needs a table that is a hundred times its size. */
static void routines_that_would_pass_that_bound_are_left_out(void **state)
{
	const struct shape shape = { 1, { 500 } };
	const uint32_t copies = 5000;
	struct tsr_fw_program *program;
	struct tsr_hw_fault fault;
	size_t size;
	void *code;

	r = rig_start(TSR_ISA_COPY, 0);
	rig_input(r, TSR_ISA_U8, &shape, LAYOUT_DENSE)->offset = shape.sizes[0] - 1;
	r->dims[0].stride = -1;
	rig_output(r, TSR_ISA_U8, &shape, LAYOUT_DENSE);
	code = rig_loop_code(r, copies, &size);
	program = load_whole(&rig_heap, rig_engines(0), code, size, &fault);
	assert_non_null(program);
	assert_non_null(program->routines[copies]);
	assert_null(program->routines[copies / 3]);
	tsr_fw_program_free(&rig_heap, program);
}

static void no_slice_is_long_whatever_the_shapes(void **state)
{
	for (int op = TSR_ISA_COPY; op < TSR_ISA_NUM_OPS; op++) {
		int64_t most = op == TSR_ISA_FACTOR ? TSR_ISA_MAX_SIDE : 100000;

		for (int64_t size = 1; size < most; size *= 5) {
			struct tsr_hw_fault fault;
			struct tsr_fw_program *program;

			broadcast(r = sound(op), size);
			program = rig_load(r, rig_engines(0), &fault);
			assert_non_null(program);
			assert_in_range(program->jobs->cost, 1, 1500000);
			if (size <= 5)
				assert_int_equal(tsr_job_slices(program->jobs, 0) *
							 program->jobs->num_phases,
						 1);
			tsr_fw_program_free(&rig_heap, program);
		}
	}
}

struct meagre_heap {
	struct tsr_fw_heap heap;
	int left;
	int held;
};

static void *meagre_alloc(struct tsr_fw_heap *heap, size_t size)
{
	struct meagre_heap *meagre = (struct meagre_heap *)heap;

	if (!meagre->left--)
		return NULL;
	meagre->held++;
	return rig_heap.alloc(&rig_heap, size);
}

static void meagre_free(struct tsr_fw_heap *heap, void *memory)
{
	((struct meagre_heap *)heap)->held--;
	rig_heap.free(&rig_heap, memory);
}

static void any_allocation_may_fail_and_nothing_leaks(void **state)
{
	for (int op = TSR_ISA_COPY; op < TSR_ISA_NUM_OPS; op++) {
		struct tsr_fw_program *program = NULL;

		for (int allowed = 0; !program; allowed++) {
			struct meagre_heap meagre = { { meagre_alloc, meagre_free }, allowed, 1 };
			struct tsr_hw_fault fault = { 0 };
			size_t size;
			void *code = rig_loop_code(sound(op), 20, &size);

			program = load_whole(&meagre.heap, rig_engines(0), code, size, &fault);
			assert_int_equal(fault.status,
					 meagre.left < 0 ? TSR_HW_NO_MEMORY : TSR_HW_OK);
			tsr_fw_program_free(&meagre.heap, program);
			assert_int_equal(meagre.held, 0);
		}
	}
}

static void run_own(const void *plan, const struct tsr_slice *slice)
{
}

static enum tsr_verdict plan_own(const struct tsr_engines *engines, struct tsr_task *task,
				 struct tsr_job *job)
{
	task->workspace_size = 640;
	job->run = run_own;
	if (task->operands->type != TSR_ISA_F32)
		return TSR_DECLINED;
	return tsr_job_size(job, 1, 1, 0);
}

static void a_port_takes_what_it_wants_and_leaves_the_rest(void **state)
{
	const struct tsr_engines own = { .plan[TSR_ISA_COPY] = plan_own, .next = rig_engines(0) };

	for (int i = 0; i < 3; i++) {
		struct tsr_hw_fault fault;
		struct tsr_fw_program *program;

		r = sound(i == 2 ? TSR_ISA_LOOP : TSR_ISA_COPY);
		if (i == 1)
			r->views[IN].type = r->views[IN + 1].type = TSR_ISA_S32;
		program = rig_load(r, &own, &fault);
		assert_int_equal(program->jobs->run == run_own, i == 0);
		assert_int_equal(program->workspace_size, i == 0 ? 640 : 0);
		tsr_fw_program_free(&rig_heap, program);
	}
}

static void a_composite_that_is_declined_has_no_job(void **state)
{
	const struct tsr_engines own = { .plan[TSR_ISA_COMPOSITE] = plan_own };

	for (int declined = 0; declined < 2; declined++) {
		struct tsr_hw_fault fault;
		struct tsr_fw_program *program;

		r = sound(TSR_ISA_COMPOSITE);
		r->views[IN].type = declined ? TSR_ISA_S32 : TSR_ISA_F32;
		program = rig_load(r, &own, &fault);
		assert_ptr_equal(program->jobs->run, declined ? NULL : run_own);
		assert_int_equal(program->workspace_size, declined ? 0 : 640);
		tsr_fw_program_free(&rig_heap, program);
	}
}

static void instruction_sets_are_found_by_their_whole_names(void **state)
{
	assert_non_null(tsr_engines_stock("baseline"));
	assert_null(tsr_engines_stock("base"));
	assert_null(tsr_engines_stock("baseline2"));
	/* Whether the bf16 instruction is used unasked depends on the processor's maker. */
	if (tsr_engines_stock(NULL) != tsr_engines_stock("avx512bf16"))
		assert_ptr_equal(tsr_engines_stock(NULL), tsr_engines_stock("avx512vnni")     ?:
								  tsr_engines_stock("avx512") ?:
								  tsr_engines_stock("avx2")   ?:
								  tsr_engines_stock("baseline"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_bad_header_is_refused),
		cmocka_unit_test(counts_that_would_wrap_are_refused),
		cmocka_unit_test(a_bad_binding_is_refused),
		cmocka_unit_test(a_malformed_view_is_refused),
		cmocka_unit_test(a_view_that_leaves_its_binding_is_refused),
		cmocka_unit_test(writing_to_a_read_only_binding_is_refused),
		cmocka_unit_test(a_malformed_instruction_is_refused),
		cmocka_unit_test(operands_that_disagree_in_shape_are_refused),
		cmocka_unit_test(a_wrong_type_is_refused),
		cmocka_unit_test(a_malformed_kernel_is_refused),
		cmocka_unit_test(a_malformed_exchange_is_refused),
		cmocka_unit_test(a_lookup_that_could_leave_its_binding_is_refused),
		cmocka_unit_test(a_deposit_that_could_leave_its_binding_is_refused),
		cmocka_unit_test(a_malformed_composite_is_refused),
		cmocka_unit_test(what_is_past_a_limit_is_refused),
		cmocka_unit_test(a_kernel_cannot_be_shared_without_end),
		cmocka_unit_test(the_size_of_the_code_bounds_that_of_the_plans),
		cmocka_unit_test(routines_that_would_pass_that_bound_are_left_out),
		cmocka_unit_test(no_slice_is_long_whatever_the_shapes),
		cmocka_unit_test(any_allocation_may_fail_and_nothing_leaks),
		cmocka_unit_test(a_port_takes_what_it_wants_and_leaves_the_rest),
		cmocka_unit_test(a_composite_that_is_declined_has_no_job),
		cmocka_unit_test(instruction_sets_are_found_by_their_whole_names),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
