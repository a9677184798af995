// SPDX-License-Identifier: MIT
/* The verifier: an instruction's operands have the shapes and types that its engine assumes. */
#include "core/verify.h"

#include <tessera/isa_factor.h>

#include "engines/types.h"

#define ENDS_WITH_ZERO(string) (!(string)[sizeof(string) - 1])

struct check {
	const struct tsr_isa_tables *code;
	const struct tsr_isa_instr *instr;
	const struct tsr_isa_view *in;
	const struct tsr_isa_view *out;
	unsigned int inputs;
	unsigned int outputs;
	struct tsr_fw_signature signature;
	int flaw; /* the first; a rule stops early only where going on would be unsafe */
};

static bool require(struct check *check, bool holds, enum tsr_isa_flaw flaw)
{
	if (!holds && !check->flaw)
		check->flaw = flaw;
	return holds;
}

static const struct tsr_isa_dim *dims_of(const struct check *check, const struct tsr_isa_view *view)
{
	return check->code->dims + view->first_dim;
}

static void require_sizes(struct check *check, const struct tsr_isa_view *a, unsigned int a_first,
			  const struct tsr_isa_view *b, unsigned int b_first, unsigned int count)
{
	bool same = a_first + count <= a->rank && b_first + count <= b->rank;

	for (unsigned int i = 0; same && i < count; i++)
		same = dims_of(check, a)[a_first + i].size == dims_of(check, b)[b_first + i].size;
	require(check, same, TSR_ISA_FLAW_SHAPE);
}

/* Each of @views has the first @rank dimensions of @model, and no others. */
static void require_shape(struct check *check, const struct tsr_isa_view *views, unsigned int count,
			  const struct tsr_isa_view *model, unsigned int rank)
{
	for (unsigned int i = 0; i < count; i++) {
		require(check, views[i].rank == rank, TSR_ISA_FLAW_SHAPE);
		require_sizes(check, &views[i], 0, model, 0, rank);
	}
}

static void require_one_shape(struct check *check, const struct tsr_isa_view *views,
			      unsigned int count)
{
	require_shape(check, views, count, views, views->rank);
}

static void require_types(struct check *check, const struct tsr_isa_view *a,
			  const struct tsr_isa_view *b, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		require(check, a[i].type == b[i].type, TSR_ISA_FLAW_TYPE);
}

static bool require_counts(struct check *check, unsigned int inputs, unsigned int outputs)
{
	return require(check, check->inputs == inputs && check->outputs == outputs,
		       TSR_ISA_FLAW_INSTR);
}

static void takes(struct check *check, const struct tsr_isa_view *views, unsigned int count)
{
	struct tsr_fw_signature *signature = &check->signature;

	for (unsigned int i = 0; i < count; i++)
		signature->inputs[signature->num_inputs++] = tsr_elements[views[i].type].wide;
}

static void gives_outputs(struct check *check)
{
	check->signature.num_outputs = check->outputs;
	for (unsigned int i = 0; i < check->outputs; i++)
		check->signature.outputs[i] = tsr_elements[check->out[i].type].wide;
}

static void require_channel(struct check *check, enum tsr_isa_binding_kind kind)
{
	uint32_t target = check->instr->target;

	require(check,
		target < check->code->header->num_bindings &&
			check->code->bindings[target].kind == kind,
		TSR_ISA_FLAW_BINDING);
}

static void require_dense(struct check *check)
{
	for (unsigned int i = 0; i < check->inputs + check->outputs; i++) {
		const struct tsr_isa_dim *dims = dims_of(check, &check->in[i]);
		int64_t stride = 1;

		for (unsigned int j = check->in[i].rank; j--; stride *= dims[j].size)
			require(check, dims[j].size == 1 || dims[j].stride == stride,
				TSR_ISA_FLAW_SHAPE);
	}
}

static void require_scalar(struct check *check, const struct tsr_isa_view *view)
{
	for (unsigned int i = 0; i < view->rank; i++)
		require(check, dims_of(check, view)[i].size == 1, TSR_ISA_FLAW_SHAPE);
}

static void require_flag(struct check *check)
{
	require_scalar(check, check->in);
	require(check, check->in->type == TSR_ISA_PRED, TSR_ISA_FLAW_TYPE);
}

static void require_label(struct check *check)
{
	require(check, check->instr->target <= check->code->header->num_instrs, TSR_ISA_FLAW_INSTR);
}

static void check_jump(struct check *check)
{
	require_counts(check, 0, 0);
	require_label(check);
}

static void check_branch(struct check *check)
{
	if (require_counts(check, 1, 0))
		require_flag(check);
	require_label(check);
}

static void check_receive(struct check *check)
{
	require_counts(check, 0, check->outputs);
	require_channel(check, TSR_ISA_BIND_RECEIVE);
	require_dense(check);
}

static void check_send(struct check *check)
{
	require_counts(check, check->inputs, 0);
	require_channel(check, TSR_ISA_BIND_SEND);
	require_dense(check);
}

static void check_await(struct check *check)
{
	if (require_counts(check, 0, 1))
		require_flag(check);
	require_channel(check, TSR_ISA_BIND_RECEIVE);
}

static void check_exchange(struct check *check)
{
	if (!require_counts(check, TSR_ISA_EXCHANGE_RECEIVED, 1))
		return;
	for (int i = TSR_ISA_EXCHANGE_TO; i <= TSR_ISA_EXCHANGE_TIMEOUT; i++) {
		require_scalar(check, &check->in[i]);
		require(check,
			check->in[i].type == (i < TSR_ISA_EXCHANGE_TAG ? TSR_ISA_S32 : TSR_ISA_U64),
			TSR_ISA_FLAW_TYPE);
	}
	require_channel(check, TSR_ISA_BIND_TO_PEER);
	require_dense(check);
}

static bool is_attribute(const struct tsr_isa_attribute *attribute)
{
	return ENDS_WITH_ZERO(attribute->name) && attribute->kind <= TSR_ISA_TEXT &&
	       ENDS_WITH_ZERO(attribute->text);
}

static void check_composite(struct check *check)
{
	const struct tsr_isa_instr *instr = check->instr;
	const struct tsr_isa_composite *composite =
		(const void *)(check->code->vops + instr->first_vop);

	require_label(check);
	require(check, check->outputs && instr->target > instr - check->code->instrs,
		TSR_ISA_FLAW_INSTR);
	require_dense(check);
	if (!require(check,
		     instr->num_vops >= TSR_ISA_COMPOSITE_VOPS(0) &&
			     composite->num_attributes <= TSR_ISA_MAX_ATTRIBUTES &&
			     instr->num_vops == TSR_ISA_COMPOSITE_VOPS(composite->num_attributes),
		     TSR_ISA_FLAW_KERNEL))
		return;
	require(check, ENDS_WITH_ZERO(composite->name), TSR_ISA_FLAW_KERNEL);
	for (uint32_t i = 0; i < composite->num_attributes; i++)
		require(check, is_attribute(&composite->attributes[i]), TSR_ISA_FLAW_KERNEL);
}

static void check_copy(struct check *check)
{
	if (!require_counts(check, 1, 1))
		return;
	require_one_shape(check, check->in, 2);
	require_types(check, check->in, check->out, 1);
	require(check, check->instr->ranks[0] <= check->in->rank, TSR_ISA_FLAW_SHAPE);
}

static void check_loop(struct check *check)
{
	require_one_shape(check, check->in, check->inputs + check->outputs);
	require(check, check->instr->ranks[0] <= check->in->rank, TSR_ISA_FLAW_SHAPE);
	takes(check, check->in, check->inputs);
	gives_outputs(check);
}

/* REDUCE and SCAN. */
static void check_fold(struct check *check)
{
	unsigned int n = check->outputs, rank = check->in->rank, row = check->instr->ranks[0];
	bool scan = check->instr->op == TSR_ISA_SCAN;

	if (!require_counts(check, 2 * n, n) ||
	    !require(check, row <= rank && (!scan || row == 1), TSR_ISA_FLAW_SHAPE))
		return;
	require_one_shape(check, check->in, n);
	require_shape(check, check->out, n, check->in, scan ? rank : rank - row);
	for (unsigned int i = 0; i < n; i++)
		require_scalar(check, &check->in[n + i]);
	require_types(check, check->in, check->in + n, n);
	require_types(check, check->in, check->out, n);
	takes(check, check->in, 2 * n);
	gives_outputs(check);
}

static void check_matmul(struct check *check)
{
	const struct tsr_isa_instr *instr = check->instr;
	const struct tsr_isa_view *a = check->in, *b = a + 1, *c = check->out;
	unsigned int batch = instr->ranks[0], m = instr->ranks[1];
	unsigned int n = instr->ranks[2], k = instr->ranks[3];

	if (!require(check, check->inputs >= 2, TSR_ISA_FLAW_INSTR) ||
	    !require(check, instr->type < TSR_NUM_VECTOR_TYPES, TSR_ISA_FLAW_TYPE))
		return;
	require(check,
		a->rank == batch + m + k && b->rank == batch + k + n && c->rank == batch + m + n,
		TSR_ISA_FLAW_SHAPE);
	require_sizes(check, a, 0, c, 0, batch + m);
	require_sizes(check, b, 0, c, 0, batch);
	require_sizes(check, b, batch, a, batch + m, k);
	require_sizes(check, b, batch + k, c, batch + m, n);
	require_one_shape(check, b + 1, check->inputs + check->outputs - 2);
	if (!instr->num_vops) {
		require_counts(check, 2, 1);
		require(check, tsr_elements[c->type].wide == instr->type, TSR_ISA_FLAW_TYPE);
	}
	check->signature.inputs[check->signature.num_inputs++] = instr->type;
	takes(check, b + 1, check->inputs - 2);
	gives_outputs(check);
}

static void check_scatter(struct check *check)
{
	const struct tsr_isa_index *first = check->code->indices + check->out->first_index;
	unsigned int n = check->outputs;

	if (!require_counts(check, n, n))
		return;
	require_one_shape(check, check->in, 2 * n);
	require_types(check, check->in, check->out, n);
	require(check, check->instr->ranks[0] <= check->in->rank, TSR_ISA_FLAW_SHAPE);
	for (const struct tsr_isa_view *view = check->out + 1; view < check->out + n; view++) {
		const struct tsr_isa_index *own = check->code->indices + view->first_index;
		bool same = view->num_indices == check->out->num_indices;

		for (unsigned int i = 0; same && i < view->num_indices; i++)
			same = own[i].view == first[i].view && own[i].limit == first[i].limit;
		require(check, same, TSR_ISA_FLAW_SHAPE);
	}
	takes(check, check->in, 2 * n);
	gives_outputs(check);
}

static void check_sort(struct check *check)
{
	const struct tsr_isa_view *in = check->in, *out = check->out;
	unsigned int n = check->outputs, last = in->rank - 1;

	if (!require_counts(check, n, n) ||
	    !require(check, in->rank && in->rank == out->rank, TSR_ISA_FLAW_SHAPE))
		return;
	require_one_shape(check, in, n);
	require_one_shape(check, out, n);
	require_sizes(check, in, 0, out, 0, last);
	require(check, dims_of(check, out)[last].size <= dims_of(check, in)[last].size,
		TSR_ISA_FLAW_SHAPE);
	require_types(check, in, out, n);
	for (unsigned int i = 0; i < 2 * n; i++)
		takes(check, &in[i / 2], 1);
	check->signature.outputs[check->signature.num_outputs++] = TSR_ISA_U32;
}

static void check_fft(struct check *check)
{
	uint8_t type = check->in->type;

	if (!require_counts(check, 2, 2))
		return;
	require(check, check->in->rank, TSR_ISA_FLAW_SHAPE);
	require_one_shape(check, check->in, 4);
	require(check, type == TSR_ISA_F32 || type == TSR_ISA_F64, TSR_ISA_FLAW_TYPE);
	require_types(check, check->in, check->in + 1, 3);
}

static void check_factor(struct check *check)
{
	const struct tsr_isa_factor_form *form = tsr_isa_factor_form(check->instr->type);
	struct tsr_isa_matrices operands[TSR_ISA_MAX_FACTOR_OPERANDS] = { 0 };
	int count = (int)(check->inputs + check->outputs);
	uint8_t real;

	if (!require(check, form, TSR_ISA_FLAW_INSTR) ||
	    !require_counts(check, form->inputs,
			    check->outputs < form->outputs ? form->least_outputs : form->outputs))
		return;
	real = check->in->type == TSR_ISA_F64 ? TSR_ISA_F64 : TSR_ISA_F32;
	for (int i = 0; i < count; i++) {
		const struct tsr_isa_dim *dims = dims_of(check, &check->in[i]);

		if (!require(check, check->in[i].rank == 3, TSR_ISA_FLAW_SHAPE))
			return;
		require(check, check->in[i].type == (form->operands[i][2] ? TSR_ISA_S32 : real),
			TSR_ISA_FLAW_TYPE);
		operands[i] =
			(struct tsr_isa_matrices){ dims[0].size, { dims[1].size, dims[2].size } };
	}
	require(check, tsr_isa_factor_agrees(form, operands, count), TSR_ISA_FLAW_SHAPE);
	require(check, tsr_isa_factor_fits(form, operands, count), TSR_ISA_FLAW_TOO_LARGE);
}

enum {
	ENGINE = 1 << 0, /* it has an output, and no target */
	IOTAS = 1 << 1, /* its inputs may be iotas */
	MAY_COMPUTE = 1 << 2, /* it may have a kernel */
	MUST_COMPUTE = 1 << 3,
	COMPUTES = MAY_COMPUTE | MUST_COMPUTE,
};

static const struct rule {
	void (*check)(struct check *check);
	uint8_t traits;
	uint8_t num_ranks;
} rules[TSR_ISA_NUM_OPS] = {
	[TSR_ISA_JUMP] = { check_jump, 0, 0 },
	[TSR_ISA_BRANCH] = { check_branch, 0, 0 },
	[TSR_ISA_RECEIVE] = { check_receive, 0, 0 },
	[TSR_ISA_SEND] = { check_send, 0, 0 },
	[TSR_ISA_AWAIT] = { check_await, 0, 0 },
	[TSR_ISA_EXCHANGE] = { check_exchange, 0, 0 },
	[TSR_ISA_COMPOSITE] = { check_composite, COMPUTES, 0 },
	[TSR_ISA_COPY] = { check_copy, ENGINE | IOTAS, 0 },
	[TSR_ISA_LOOP] = { check_loop, ENGINE | IOTAS | COMPUTES, 1 },
	[TSR_ISA_REDUCE] = { check_fold, ENGINE | IOTAS | COMPUTES, 1 },
	[TSR_ISA_SCAN] = { check_fold, ENGINE | IOTAS | COMPUTES, 1 },
	[TSR_ISA_MATMUL] = { check_matmul, ENGINE | IOTAS | MAY_COMPUTE, 4 },
	[TSR_ISA_GATHER] = { check_copy, ENGINE, 1 },
	[TSR_ISA_SCATTER] = { check_scatter, ENGINE | IOTAS | MAY_COMPUTE, 1 },
	[TSR_ISA_SORT] = { check_sort, ENGINE | IOTAS | COMPUTES, 0 },
	[TSR_ISA_FFT] = { check_fft, ENGINE, 0 },
	[TSR_ISA_FACTOR] = { check_factor, ENGINE, 0 },
};

static bool is_well_formed(const struct tsr_isa_tables *code, const struct tsr_isa_instr *instr)
{
	unsigned int operands = instr->num_inputs + instr->num_outputs;
	const struct rule *rule;

	if (instr->op >= TSR_ISA_NUM_OPS || operands > TSR_ISA_MAX_OPERANDS ||
	    (uint64_t)instr->first_view + operands > code->header->num_views ||
	    (uint64_t)instr->first_vop + instr->num_vops > code->header->num_vops)
		return false;
	rule = &rules[instr->op];
	for (unsigned int i = rule->num_ranks; i < sizeof(instr->ranks); i++) {
		if (instr->ranks[i])
			return false;
	}
	if (rule->traits & ENGINE && (!instr->num_outputs || instr->target))
		return false;
	return instr->num_vops ? rule->traits & MAY_COMPUTE : !(rule->traits & MUST_COMPUTE);
}

static void check_operand(struct check *check, const struct tsr_isa_view *view)
{
	const struct tsr_isa_tables *code = check->code;
	bool output = view >= check->out;
	bool by_batch = check->instr->op == (output ? TSR_ISA_SCATTER : TSR_ISA_GATHER);

	if (view->binding == TSR_ISA_IOTA)
		require(check, !output && rules[check->instr->op].traits & IOTAS,
			TSR_ISA_FLAW_VIEW);
	else if (output)
		require(check, code->bindings[view->binding].kind == TSR_ISA_BIND_WRITE,
			TSR_ISA_FLAW_READ_ONLY);
	for (uint32_t i = 0; i < view->num_indices; i++) {
		uint32_t index = code->indices[view->first_index + i].view;

		if (by_batch)
			require_shape(check, &code->views[index], 1, view, check->instr->ranks[0]);
		else
			require_scalar(check, &code->views[index]);
	}
}

int tsr_fw_verify_instr(const struct tsr_isa_tables *code, const struct tsr_isa_instr *instr)
{
	struct check check = { .code = code, .instr = instr };

	if (!is_well_formed(code, instr))
		return TSR_ISA_FLAW_INSTR;
	check.inputs = instr->num_inputs;
	check.outputs = instr->num_outputs;
	check.in = code->views + instr->first_view;
	check.out = check.in + check.inputs;
	for (unsigned int i = 0; i < check.inputs + check.outputs; i++)
		check_operand(&check, &check.in[i]);
	rules[instr->op].check(&check);
	if (check.flaw || !instr->num_vops || instr->op == TSR_ISA_COMPOSITE)
		return check.flaw;
	return tsr_fw_verify_kernel(code, instr, &check.signature);
}
