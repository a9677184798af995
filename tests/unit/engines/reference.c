// SPDX-License-Identifier: MIT
/* The instructions done plainly. Elements are numbered in row-major order. */
#include "reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct machine {
	struct rig *rig;
	char *const *before;
	const struct tsr_isa_view *in;
	const struct tsr_isa_view *out;
	struct shape shape; /* of the first operand */
	int64_t size;
	int n; /* outputs */
	int64_t first; /* of the row being sorted */
};

static void *allocate(int64_t count, size_t size)
{
	void *memory = calloc(count, size);

	if (!memory)
		abort();
	return memory;
}

static int64_t strided(const struct rig *rig, const struct tsr_isa_view *view, int64_t element)
{
	int64_t position = view->offset;

	for (int i = view->rank; i--; element /= rig->dims[view->first_dim + i].size)
		position += element % rig->dims[view->first_dim + i].size *
			    rig->dims[view->first_dim + i].stride;
	return position;
}

/* Sets @outside if an index had to be clamped. */
static int64_t locate(const struct machine *machine, const struct tsr_isa_view *view,
		      int64_t element, bool *outside)
{
	const struct rig *rig = machine->rig;
	int64_t position = strided(rig, view, element);

	for (int i = 0; i < view->num_indices; i++) {
		const struct tsr_isa_index *index = &rig->indices[view->first_index + i];
		const struct tsr_isa_view *source = &rig->views[index->view];
		struct shape shape = shape_of(rig, view);
		int64_t at = strided(rig, source,
				     element / shape_size(&shape, source->rank, shape.rank));
		const char *memory = machine->before[source->binding];
		long double value = value_number(
			tsr_elements[source->type].wide,
			value_load(memory + at * tsr_elements[source->type].size, source->type));

		*outside |= value < 0 || value > index->limit;
		position += (int64_t)fminl(fmaxl(value, 0), index->limit) * index->stride;
	}
	return position;
}

static uint64_t get(const struct machine *machine, const struct tsr_isa_view *view, int64_t element)
{
	int64_t position = locate(machine, view, element, &(bool){ false });

	if (view->binding == TSR_ISA_IOTA)
		return value_of(view->type, position);
	return value_load(machine->before[view->binding] + position * tsr_elements[view->type].size,
			  view->type);
}

static char *place(const struct machine *machine, int output, int64_t element, bool *outside)
{
	const struct tsr_isa_view *view = &machine->out[output];

	return machine->rig->memory[view->binding] +
	       locate(machine, view, element, outside) * tsr_elements[view->type].size;
}

static void put(const struct machine *machine, int output, int64_t element, uint64_t value)
{
	value_store(place(machine, output, element, &(bool){ false }), machine->out[output].type,
		    value);
}

/* @outputs may be @inputs. */
static void apply(const struct rig *rig, const uint64_t *inputs, uint64_t *outputs)
{
	static uint64_t values[TSR_ISA_MAX_KERNEL_OPS];

	for (uint32_t i = 0; i < rig->instr.num_vops; i++) {
		const struct tsr_isa_vop *vop = &rig->vops[i];

		values[i] = vop->code == TSR_VOP_INPUT ?
				    inputs[vop->imm] :
				    value_compute(vop, rig->vops[vop->a].type, values[vop->a],
						  values[vop->b], values[vop->c]);
	}
	for (uint32_t i = 0; i < rig->instr.num_vops; i++) {
		if (rig->vops[i].code == TSR_VOP_OUTPUT)
			outputs[rig->vops[i].imm] = values[i];
	}
}

static void copy(struct machine *machine)
{
	for (int64_t i = 0; i < machine->size; i++)
		put(machine, 0, i, get(machine, machine->in, i));
}

static int64_t row_length(const struct machine *machine, int rank)
{
	return shape_size(&machine->shape, machine->shape.rank - rank, machine->shape.rank);
}

/* Float sums are formed in more precision than any engine has. */
static void reduce_row(const struct tsr_isa_vop *vop, const uint64_t *row, uint64_t *to,
		       int64_t length)
{
	struct tsr_isa_vop pair = { .code = vop->imm, .type = vop->type };
	long double sum = value_number(vop->type, row[0]);
	uint64_t total = row[0];

	for (int64_t i = 1; i < length; i++) {
		total = value_compute(&pair, vop->type, total, row[i], 0);
		sum += value_number(vop->type, row[i]);
	}
	if (vop->imm == TSR_VOP_ADD && tsr_elements[vop->type].is_float)
		total = value_of(vop->type, sum);
	for (int64_t i = 0; i < length; i++)
		to[i] = total;
}

static uint64_t look_up(const struct machine *machine, const struct tsr_isa_vop *vop,
			int64_t element, int32_t position)
{
	struct tsr_isa_view table = machine->in[machine->rig->vops[vop->a].imm];

	table.offset += (int64_t)fmin(fmax(position, 0), (double)TSR_TABLE_LIMIT(vop->imm)) *
			TSR_TABLE_STRIDE(vop->imm);
	return get(machine, &table, element);
}

static void deposit(const struct machine *machine, const struct tsr_isa_vop *output,
		    int64_t element, uint64_t value, int32_t position)
{
	uint64_t table = machine->rig->vops[output->a].imm;
	struct tsr_isa_vop pair = { .code = TSR_TABLE_OPERATION(table), .type = output->type };
	char *at = place(machine, (int)output->imm, element, &(bool){ false });

	if (position < 0 || position > TSR_TABLE_LIMIT(table))
		return;
	at += position * TSR_TABLE_STRIDE(table) * tsr_elements[pair.type].size;
	value_store(at, pair.type,
		    value_compute(&pair, pair.type, value_load(at, pair.type), value, 0));
}

static void loop(struct machine *machine)
{
	const struct rig *rig = machine->rig;
	int64_t length = row_length(machine, rig->instr.ranks[0]);
	uint64_t *values = allocate(length * rig->instr.num_vops, sizeof(*values));

	for (int64_t first = 0; first < machine->size; first += length) {
		for (uint32_t i = 0; i < rig->instr.num_vops; i++) {
			const struct tsr_isa_vop *vop = &rig->vops[i];
			uint64_t *to = values + i * length, *a = values + vop->a * length;

			if (vop->code == TSR_VOP_REDUCE) {
				reduce_row(vop, a, to, length);
				continue;
			}
			for (int64_t j = 0; j < length; j++) {
				if (vop->code == TSR_VOP_INPUT)
					to[j] = get(machine, &machine->in[vop->imm], first + j);
				else if (vop->code == TSR_VOP_DEPOSIT)
					to[j] = a[j];
				else if (vop->code == TSR_VOP_LOOKUP)
					to[j] = look_up(machine, vop, first + j,
							(int32_t)values[vop->b * length + j]);
				else
					to[j] = value_compute(vop, rig->vops[vop->a].type, a[j],
							      values[vop->b * length + j],
							      values[vop->c * length + j]);
				if (vop->code != TSR_VOP_OUTPUT)
					continue;
				if (rig->vops[vop->a].code == TSR_VOP_DEPOSIT)
					deposit(machine, vop, first + j, to[j],
						(int32_t)values[rig->vops[vop->a].b * length + j]);
				else
					put(machine, (int)vop->imm, first + j, to[j]);
			}
		}
	}
	free(values);
}

static void fold(struct machine *machine)
{
	int64_t length = row_length(machine, machine->rig->instr.ranks[0]);
	bool scan = machine->rig->instr.op == TSR_ISA_SCAN;
	uint64_t values[TSR_ISA_MAX_OPERANDS] = { 0 };

	for (int64_t i = 0; i < machine->size; i++) {
		for (int j = 0; j < machine->n; j++) {
			if (i % length == 0)
				values[j] = get(machine, &machine->in[machine->n + j], 0);
			values[machine->n + j] = get(machine, &machine->in[j], i);
		}
		apply(machine->rig, values, values);
		for (int j = 0; j < machine->n; j++) {
			char *at = place(machine, j, scan ? i : i / length, &(bool){ false });

			value_store(at, machine->out[j].type, values[j]);
			values[j] = value_load(at, machine->out[j].type);
		}
	}
}

/* The elements of a factor as the type of the sum: the integer, or the bits of a double. */
static uint64_t *factor(const struct machine *machine, const struct tsr_isa_view *view)
{
	struct tsr_isa_vop convert = { .code = TSR_VOP_CONVERT, .type = machine->rig->instr.type };
	struct shape shape = shape_of(machine->rig, view);
	int64_t size = shape_size(&shape, 0, shape.rank);
	uint64_t *values = allocate(size, sizeof(*values));

	for (int64_t i = 0; i < size; i++) {
		values[i] = value_compute(&convert, tsr_elements[view->type].wide,
					  get(machine, view, i), 0, 0);
		if (convert.type == TSR_ISA_F32)
			values[i] = value_of(TSR_ISA_F64, value_number(TSR_ISA_F32, values[i]));
	}
	return values;
}

static uint64_t dot(int type, const uint64_t *a, const uint64_t *b, int64_t k, int64_t n)
{
	uint64_t whole = 0;
	double real = 0, x, y;

	for (int64_t i = 0; i < k && !tsr_elements[type].is_float; i++)
		whole += a[i] * b[i * n];
	if (!tsr_elements[type].is_float)
		return tsr_elements[type].size == 4 ? (uint32_t)whole : whole;
	for (int64_t i = 0; i < k; i++) {
		memcpy(&x, &a[i], sizeof(x));
		memcpy(&y, &b[i * n], sizeof(y));
		real += x * y;
	}
	return value_of(type, real);
}

static void matmul(struct machine *machine)
{
	const struct tsr_isa_instr *instr = &machine->rig->instr;
	struct shape out = shape_of(machine->rig, machine->out);
	int64_t m = shape_size(&out, instr->ranks[0], instr->ranks[0] + instr->ranks[1]);
	int64_t n = shape_size(&out, out.rank - instr->ranks[2], out.rank);
	int64_t k = row_length(machine, instr->ranks[3]), size = shape_size(&out, 0, out.rank);
	uint64_t *a = factor(machine, machine->in), *b = factor(machine, machine->in + 1);
	uint64_t values[TSR_ISA_MAX_OPERANDS] = { 0 };

	for (int64_t i = 0; i < size; i++) {
		values[0] = dot(instr->type, a + i / n * k, b + i / n / m * k * n + i % n, k, n);
		for (int j = 2; j < instr->num_inputs; j++)
			values[j - 1] = get(machine, &machine->in[j], i);
		apply(machine->rig, values, values);
		for (int j = 0; j < machine->n; j++)
			put(machine, j, i, values[j]);
	}
	free(a);
	free(b);
}

static void scatter(struct machine *machine)
{
	uint64_t values[TSR_ISA_MAX_OPERANDS] = { 0 };

	for (int64_t i = 0; i < machine->size; i++) {
		bool outside = false;

		for (int j = 0; j < machine->n; j++) {
			values[j] =
				value_load(place(machine, j, i, &outside), machine->out[j].type);
			values[machine->n + j] = get(machine, &machine->in[j], i);
		}
		apply(machine->rig, values, values);
		for (int j = 0; j < machine->n && !outside; j++)
			put(machine, j, i,
			    values[machine->rig->instr.num_vops ? j : machine->n + j]);
	}
}

static bool goes_before(const struct machine *machine, int64_t left, int64_t right)
{
	uint64_t values[TSR_ISA_MAX_OPERANDS] = { 0 };

	for (int i = 0; i < 2 * machine->n; i++)
		values[i] =
			get(machine, &machine->in[i / 2], machine->first + (i % 2 ? right : left));
	apply(machine->rig, values, values);
	return values[0];
}

static int compare_positions(const void *a, const void *b, void *machine)
{
	int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;

	if (left < right)
		return goes_before(machine, right, left) ? 1 : -1;
	return goes_before(machine, left, right) ? -1 : 1;
}

static void sort(struct machine *machine)
{
	int64_t length = row_length(machine, 1), *order = allocate(length, sizeof(*order));
	int64_t kept = shape_of(machine->rig, machine->out).sizes[machine->shape.rank - 1];

	for (machine->first = 0; machine->first < machine->size; machine->first += length) {
		for (int64_t i = 0; i < length; i++)
			order[i] = i;
		qsort_r(order, length, sizeof(*order), compare_positions, machine);
		for (int64_t i = 0; i < kept; i++) {
			for (int j = 0; j < machine->n; j++)
				put(machine, j, machine->first / length * kept + i,
				    get(machine, &machine->in[j], machine->first + order[i]));
		}
	}
	free(order);
}

struct point {
	long double re;
	long double im;
};

/* The definition, skipping the terms that are zero, so that a long sparse row is quick. */
static void fft(struct machine *machine)
{
	int64_t length = row_length(machine, 1);
	struct point *roots = allocate(2 * length, sizeof(*roots)), *sums = roots + length;
	int type = machine->in->type;

	for (int64_t i = 0; i < length; i++)
		roots[i] = (struct point){ cosl(2 * M_PIl * i / length),
					   -sinl(2 * M_PIl * i / length) };
	for (int64_t first = 0; first < machine->size; first += length) {
		memset(sums, 0, length * sizeof(*sums));
		for (int64_t j = 0; j < length; j++) {
			long double re = value_number(type, get(machine, machine->in, first + j));
			long double im =
				value_number(type, get(machine, machine->in + 1, first + j));

			for (int64_t i = 0; (re != 0 || im != 0) && i < length; i++) {
				const struct point *root = &roots[i * j % length];

				sums[i].re += re * root->re - im * root->im;
				sums[i].im += re * root->im + im * root->re;
			}
		}
		for (int64_t i = 0; i < length; i++) {
			put(machine, 0, first + i, value_of(type, sums[i].re));
			put(machine, 1, first + i, value_of(type, sums[i].im));
		}
	}
	free(roots);
}

void reference_run(struct rig *rig, char *const *before)
{
	static void (*const runs[TSR_ISA_NUM_OPS])(struct machine *) = {
		[TSR_ISA_COPY] = copy,	     [TSR_ISA_LOOP] = loop,	[TSR_ISA_REDUCE] = fold,
		[TSR_ISA_SCAN] = fold,	     [TSR_ISA_MATMUL] = matmul, [TSR_ISA_GATHER] = copy,
		[TSR_ISA_SCATTER] = scatter, [TSR_ISA_SORT] = sort,	[TSR_ISA_FFT] = fft,
	};
	struct machine machine = { .rig = rig, .before = before, .n = rig->instr.num_outputs };

	machine.in = rig->views + RIG_FIRST_OPERAND;
	machine.out = machine.in + rig->instr.num_inputs;
	machine.shape = shape_of(rig, machine.in);
	machine.size = shape_size(&machine.shape, 0, machine.shape.rank);
	runs[rig->instr.op](&machine);
}
