// SPDX-License-Identifier: MIT
/* dot_general and convolution, as MATMUL. */
#include "compiler/lower/product.h"

#include "compiler/lower/movement.h"

/* In multiplications: too few to pay for packing, in each entry of a batch or in all. */
#define TINY_ENTRY 64
#define TINY_PRODUCT 512

/* Two factors, as strides over one domain. */
struct product {
	struct tsr_view factors[2];
	enum tsr_type element; /* of the factors */
	int rank;
	uint8_t roles[TSR_VIEW_MAX_RANK];
	struct tsr_isa_dim *dims[2];
};

static void bind_zeros(struct tsr_lowering *l, const struct tsr_value *value)
{
	const struct tsr_ir_type *type = value->type;

	tsr_lower_bind(l, value,
		       tsr_lower_zeros(l, tsr_memory_type(type->element), type->rank, type->dims));
}

/* The sum is formed in the factors' vector type, so a result that needs more has them converted. */
static enum tsr_type factor_type(enum tsr_type from, enum tsr_type to)
{
	bool floats = tsr_types[from].kind == TSR_KIND_FLOAT;

	if (floats != (tsr_types[to].kind == TSR_KIND_FLOAT))
		return floats ? from : to;
	if (tsr_types[to].bits == 64 && tsr_types[from].bits < 64)
		return to;
	if (tsr_types[from].bits == 4)
		return from == TSR_S4 ? TSR_S8 : TSR_U8;
	return from;
}

static void start_product(struct tsr_lowering *l, const struct tsr_op *op, struct product *p)
{
	enum tsr_type from = op->operands[0]->type->element;

	*p = (struct product){ .element = factor_type(from, op->results[0].type->element) };
	for (int i = 0; i < 2; i++) {
		p->factors[i] =
			tsr_lower_converted(l, tsr_operand_view(l, op, i), from, p->element);
		p->dims[i] = TSR_SCRATCH(l->module, struct tsr_isa_dim, TSR_VIEW_MAX_RANK);
	}
}

static void add_dim(struct product *p, enum tsr_role role, int64_t size, int64_t left,
		    int64_t right)
{
	p->dims[0][p->rank] = (struct tsr_isa_dim){ size, size > 1 ? left : 0 };
	p->dims[1][p->rank] = (struct tsr_isa_dim){ size, size > 1 ? right : 0 };
	p->roles[p->rank++] = role;
}

/* As a double, since the domain of a product can have more than 2^63 points. */
static double extent(const struct product *p, enum tsr_role role)
{
	double count = 1;

	for (int d = 0; d < p->rank; d++)
		if (p->roles[d] == role)
			count *= (double)p->dims[0][d].size;
	return count;
}

static bool has_role(const struct product *p, enum tsr_role role)
{
	return extent(p, role) > 1;
}

static bool batch_is_contiguous(const struct product *p)
{
	for (int d = 0; d < p->rank; d++)
		if (p->roles[d] == TSR_ROLE_OUTER &&
		    (p->dims[0][d].stride == 1 || p->dims[1][d].stride == 1))
			return true;
	return false;
}

/* Where there is no tile to keep in registers, a LOOP does better: it can vectorise the batch. */
static bool suits_a_loop(const struct product *p)
{
	double m = extent(p, TSR_ROLE_M), n = extent(p, TSR_ROLE_N), k = extent(p, TSR_ROLE_ROW);

	if (k == 1 || m * n == 1 || ((m == 1 || n == 1) && batch_is_contiguous(p)))
		return true;
	return m * n * k <= TINY_ENTRY || m * n * k * extent(p, TSR_ROLE_OUTER) <= TINY_PRODUCT;
}

static struct tsr_node *add_loop(struct tsr_lowering *l, const struct product *p)
{
	struct tsr_step *step = tsr_plan_add(l->plan, TSR_ISA_LOOP);
	struct tsr_node *a = tsr_step_read(l->plan, step, p->factors[0]);
	struct tsr_node *b = tsr_step_read(l->plan, step, p->factors[1]);
	struct tsr_node *node = tsr_scalar_binary(l->plan, TSR_VOP_MUL, a, b);

	if (!has_role(p, TSR_ROLE_ROW))
		return node;
	step->reductions = 1;
	step->scattered_rows = true;
	for (int d = 0; d < p->rank; d++) {
		if (p->roles[d] != TSR_ROLE_ROW)
			continue;
		step->roles[d] = TSR_ROLE_ROW;
		step->scattered_rows &= p->dims[0][d].stride != 1;
	}
	return tsr_plan_node(l->plan, TSR_VOP_REDUCE, node->type, node, NULL, TSR_VOP_ADD);
}

static struct tsr_node *add_matmul(struct tsr_lowering *l, const struct product *p)
{
	struct tsr_step *step = tsr_plan_add(l->plan, TSR_ISA_MATMUL);

	for (int d = 0; d < p->rank; d++)
		step->roles[d] = p->roles[d];
	for (int i = 0; i < 2; i++)
		tsr_step_add_input(l->plan, step, p->factors[i], NULL);
	step->sum =
		tsr_plan_node(l->plan, TSR_VOP_INPUT, tsr_vector_type(p->element), NULL, NULL, 0);
	return step->sum;
}

/* Returns the result, which is row-major in the domain's dimensions, and repeats along k. */
static struct tsr_view finish_product(struct tsr_lowering *l, struct product *p, enum tsr_type to,
				      bool loop)
{
	int64_t sizes[TSR_VIEW_MAX_RANK];
	struct tsr_view result;
	struct tsr_node *node;

	for (int d = 0; d < p->rank; d++)
		sizes[d] = p->roles[d] == TSR_ROLE_ROW ? 1 : p->dims[0][d].size;
	for (int i = 0; i < 2; i++) {
		p->factors[i].rank = p->rank;
		p->factors[i].dims = p->dims[i];
	}
	result = tsr_plan_tensor(l->plan, tsr_memory_type(to), p->rank, sizes, NULL);
	result = tsr_lower_spread(l, result, &p->factors[0]);
	node = l->optimize && (loop || suits_a_loop(p)) ? add_loop(l, p) : add_matmul(l, p);
	node = tsr_scalar_stored(l->plan, tsr_scalar_convert(l->plan, node, to), to);
	tsr_step_add_output(l->plan, l->plan->last, result, node);
	return result;
}

static void add_pairs(struct product *p, enum tsr_role role, struct tsr_ints left,
		      struct tsr_ints right)
{
	for (int i = 0; i < left.count; i++) {
		const struct tsr_isa_dim *a = &p->factors[0].dims[left.at[i]];

		add_dim(p, role, a->size, a->stride, p->factors[1].dims[right.at[i]].stride);
	}
}

static void add_free_dims(struct product *p, int side, struct tsr_ints batch,
			  struct tsr_ints contracted)
{
	const struct tsr_view *view = &p->factors[side];
	unsigned int taken = 0;

	for (int i = 0; i < batch.count; i++)
		taken |= 1u << batch.at[i];
	for (int i = 0; i < contracted.count; i++)
		taken |= 1u << contracted.at[i];
	for (int d = 0; d < view->rank; d++)
		if (!(taken & 1u << d))
			add_dim(p, side ? TSR_ROLE_N : TSR_ROLE_M, view->dims[d].size,
				side ? 0 : view->dims[d].stride, side ? view->dims[d].stride : 0);
}

void tsr_lower_dot_general(struct tsr_lowering *l, const struct tsr_op *op)
{
	struct tsr_ints left_batch = tsr_attr_ints(op, TSR_ATTR_LHS_BATCHING_DIMENSIONS);
	struct tsr_ints right_batch = tsr_attr_ints(op, TSR_ATTR_RHS_BATCHING_DIMENSIONS);
	struct tsr_ints left_k = tsr_attr_ints(op, TSR_ATTR_LHS_CONTRACTING_DIMENSIONS);
	struct tsr_ints right_k = tsr_attr_ints(op, TSR_ATTR_RHS_CONTRACTING_DIMENSIONS);
	const struct tsr_ir_type *type = op->results[0].type;
	struct tsr_view result;
	struct product p;

	if (!op->operands[0]->type->count) {
		bind_zeros(l, &op->results[0]);
		return;
	}
	start_product(l, op, &p);
	add_pairs(&p, TSR_ROLE_OUTER, left_batch, right_batch);
	add_free_dims(&p, 0, left_batch, left_k);
	add_free_dims(&p, 1, right_batch, right_k);
	add_pairs(&p, TSR_ROLE_ROW, left_k, right_k);
	result = finish_product(l, &p, type->element, false);
	result.rank = type->rank;
	tsr_lower_bind(l, &op->results[0], result);
}

struct convolution {
	const struct tsr_op *op;
	int spatial_count;
	int batch, feature; /* the input's dimensions */
	struct tsr_ints input_dims, kernel_dims, output_dims; /* the spatial ones */
	struct tsr_window windows[TSR_IR_MAX_RANK];
};

static void read_convolution(struct convolution *c, const struct tsr_op *op)
{
	*c = (struct convolution){
		.op = op,
		.spatial_count = op->results[0].type->rank - 2,
		.batch = tsr_attr_int(op, TSR_ATTR_INPUT_BATCH_DIMENSION),
		.feature = tsr_attr_int(op, TSR_ATTR_INPUT_FEATURE_DIMENSION),
		.input_dims = tsr_attr_ints(op, TSR_ATTR_INPUT_SPATIAL_DIMENSIONS),
		.kernel_dims = tsr_attr_ints(op, TSR_ATTR_KERNEL_SPATIAL_DIMENSIONS),
		.output_dims = tsr_attr_ints(op, TSR_ATTR_OUTPUT_SPATIAL_DIMENSIONS),
	};
	for (int i = 0; i < c->spatial_count; i++)
		c->windows[i] = (struct tsr_window){
			.count = op->results[0].type->dims[c->output_dims.at[i]],
			.stride = tsr_attr_ints(op, TSR_ATTR_WINDOW_STRIDES).at[i],
			.size = op->operands[1]->type->dims[c->kernel_dims.at[i]],
			.dilation = tsr_attr_ints(op, TSR_ATTR_RHS_DILATION).at[i],
		};
}

/* Of the batch and the features, the one that was the faster in memory goes last. */
static struct tsr_view pad_input(struct tsr_lowering *l, const struct convolution *c,
				 struct tsr_view view)
{
	struct tsr_padding padding[TSR_IR_MAX_RANK];
	bool features_last = view.dims[c->batch].size == 1 ||
			     view.dims[c->feature].stride < view.dims[c->batch].stride;
	int order[TSR_IR_MAX_RANK];

	order[0] = features_last ? c->batch : c->feature;
	order[view.rank - 1] = features_last ? c->feature : c->batch;
	for (int d = 0; d < view.rank; d++)
		padding[d] = (struct tsr_padding){ 0, 1, view.dims[d].size };
	for (int i = 0; i < c->spatial_count; i++) {
		order[1 + i] = c->input_dims.at[i];
		padding[c->input_dims.at[i]] = (struct tsr_padding){
			tsr_attr_ints(c->op, TSR_ATTR_PADDING).at[2 * i],
			tsr_attr_ints(c->op, TSR_ATTR_LHS_DILATION).at[i],
			tsr_window_reach(l, &c->windows[i]),
		};
	}
	return tsr_lower_padded(l, view, tsr_lower_zeros(l, view.type, 0, NULL), padding, order);
}

static struct tsr_view reverse_kernel(struct tsr_lowering *l, const struct convolution *c,
				      struct tsr_view view)
{
	struct tsr_ints reversal = tsr_attr_ints(c->op, TSR_ATTR_WINDOW_REVERSAL);

	for (int i = 0; i < reversal.count; i++)
		if (reversal.at[i])
			view = tsr_view_slice(l->module, view, c->kernel_dims.at[i],
					      c->windows[i].size - 1, c->windows[i].size, -1);
	return view;
}

/* The domain is [batch, positions, group, outputs of a group, window, inputs of a group]. */
static void add_convolution_dims(struct product *p, const struct convolution *c, int64_t groups)
{
	const struct tsr_isa_dim *input = p->factors[0].dims, *kernel = p->factors[1].dims;
	struct tsr_isa_dim in =
		kernel[tsr_attr_int(c->op, TSR_ATTR_KERNEL_INPUT_FEATURE_DIMENSION)];
	struct tsr_isa_dim out =
		kernel[tsr_attr_int(c->op, TSR_ATTR_KERNEL_OUTPUT_FEATURE_DIMENSION)];
	int64_t batch_groups = tsr_attr_int(c->op, TSR_ATTR_BATCH_GROUP_COUNT);
	int64_t batch = input[c->batch].size / batch_groups;
	struct tsr_isa_dim positions, elements[TSR_IR_MAX_RANK];

	add_dim(p, TSR_ROLE_M, batch, input[c->batch].stride, 0);
	for (int i = 0; i < c->spatial_count; i++) {
		tsr_window_split(&c->windows[i], input[c->input_dims.at[i]], &positions,
				 &elements[i]);
		add_dim(p, TSR_ROLE_M, positions.size, positions.stride, 0);
	}
	add_dim(p, TSR_ROLE_OUTER, groups,
		batch_groups > 1 ? batch * input[c->batch].stride :
				   in.size * input[c->feature].stride,
		out.size / groups * out.stride);
	add_dim(p, TSR_ROLE_N, out.size / groups, 0, out.stride);
	for (int i = 0; i < c->spatial_count; i++)
		add_dim(p, TSR_ROLE_ROW, elements[i].size, elements[i].stride,
			kernel[c->kernel_dims.at[i]].stride);
	add_dim(p, TSR_ROLE_ROW, in.size, input[c->feature].stride, in.stride);
}

void tsr_lower_convolution(struct tsr_lowering *l, const struct tsr_op *op)
{
	int64_t groups = tsr_attr_int(op, TSR_ATTR_BATCH_GROUP_COUNT) *
			 tsr_attr_int(op, TSR_ATTR_FEATURE_GROUP_COUNT);
	const struct tsr_ir_type *type = op->results[0].type;
	int order[TSR_IR_MAX_RANK];
	struct convolution c;
	struct tsr_view result;
	struct product p;

	if (!op->operands[0]->type->count || !op->operands[1]->type->count) {
		bind_zeros(l, &op->results[0]);
		return;
	}
	read_convolution(&c, op);
	start_product(l, op, &p);
	p.factors[0] = pad_input(l, &c, p.factors[0]);
	p.factors[1] = reverse_kernel(l, &c, p.factors[1]);
	add_convolution_dims(&p, &c, groups);

	/* A depthwise convolution has no n and a short k, however its input is laid out. */
	result = finish_product(l, &p, type->element, groups > 1 && !has_role(&p, TSR_ROLE_N));

	order[0] = tsr_attr_int(op, TSR_ATTR_OUTPUT_BATCH_DIMENSION);
	for (int i = 0; i < c.spatial_count; i++)
		order[1 + i] = c.output_dims.at[i];
	order[type->rank - 1] = tsr_attr_int(op, TSR_ATTR_OUTPUT_FEATURE_DIMENSION);
	tsr_lower_bind(l, &op->results[0],
		       tsr_view_dense(l->module, result.array, result.type, type->rank, type->dims,
				      order));
}
