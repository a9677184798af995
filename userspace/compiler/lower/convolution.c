// SPDX-License-Identifier: MIT
/*
 * convolution, as MATMUL on a view of sliding windows.
 *
 * A dilated input, which is how the gradient of a strided convolution comes, is mostly holes. The
 * outputs then fall into phases by which taps of the window meet its elements, and each phase is a
 * smaller convolution of the input as it is.
 */
#include "compiler/lower/factors.h"
#include "compiler/lower/movement.h"
#include "compiler/lower/product.h"

#define MAX_PHASES 64

/* Along one dimension. */
struct axis {
	int input, kernel, output; /* its number in each */
	struct tsr_window window;
	struct tsr_padding padding;
	int64_t spacing; /* of the input's elements, if the outputs are in phases; or else 1 */
	int64_t shift; /* of the first element, among the holes, past its place in the padded input */
	int64_t period; /* from one output of a phase to the next */
	int64_t tap_step;
};

struct phase {
	struct tsr_window window; /* with no size if it meets only holes */
	int64_t first_tap;
	int64_t start; /* in the padded input */
};

struct convolution {
	const struct tsr_op *op;
	int spatial_count;
	int batch, feature; /* the input's dimensions */
	int in, out; /* the kernel's */
	int64_t batch_groups, groups;
	int64_t phases;
	struct axis axes[TSR_IR_MAX_RANK];
};

static int64_t common_divisor(int64_t a, int64_t b)
{
	while (b) {
		int64_t rest = a % b;

		a = b;
		b = rest;
	}
	return a;
}

static int64_t phases_of(const struct axis *axis)
{
	return axis->period < axis->window.count ? axis->period : axis->window.count;
}

static struct phase phase_of(const struct axis *axis, int64_t number)
{
	const struct tsr_window *all = &axis->window;
	struct phase phase = { .window = {
				       .count = (all->count - number - 1) / axis->period + 1,
				       .stride = all->stride / (axis->spacing / axis->period),
				       .dilation = all->dilation / (axis->spacing / axis->tap_step),
			       } };

	for (int64_t tap = 0; tap < all->size && tap < axis->tap_step; tap++) {
		int64_t place = number * all->stride + tap * all->dilation - axis->shift;

		if (place % axis->spacing == 0) {
			phase.window.size = (all->size - tap - 1) / axis->tap_step + 1;
			phase.first_tap = tap;
			phase.start = place / axis->spacing;
			break;
		}
	}
	return phase;
}

/* Leaves the holes out of the padded input, which keeps only the places that elements could have. */
static void split_into_phases(struct axis *axis)
{
	int64_t spacing = axis->padding.step;

	axis->spacing = spacing;
	axis->shift = (axis->padding.low % spacing + spacing) % spacing;
	axis->period = spacing / common_divisor(spacing, axis->window.stride);
	axis->tap_step = spacing / common_divisor(spacing, axis->window.dilation);
	axis->padding =
		(struct tsr_padding){ (axis->padding.low - axis->shift) / spacing, 1,
				      (axis->padding.size - 1 - axis->shift) / spacing + 1 };
}

static void read_axis(struct tsr_lowering *l, struct convolution *c, int i)
{
	const struct tsr_op *op = c->op;
	struct axis *axis = &c->axes[i];
	struct tsr_window *window = &axis->window;

	*axis = (struct axis){
		.input = tsr_attr_ints(op, TSR_ATTR_INPUT_SPATIAL_DIMENSIONS).at[i],
		.kernel = tsr_attr_ints(op, TSR_ATTR_KERNEL_SPATIAL_DIMENSIONS).at[i],
		.output = tsr_attr_ints(op, TSR_ATTR_OUTPUT_SPATIAL_DIMENSIONS).at[i],
		.spacing = 1,
		.period = 1,
		.tap_step = 1,
	};
	*window = (struct tsr_window){
		.count = op->results[0].type->dims[axis->output],
		.stride = tsr_attr_ints(op, TSR_ATTR_WINDOW_STRIDES).at[i],
		.size = op->operands[1]->type->dims[axis->kernel],
		.dilation = tsr_attr_ints(op, TSR_ATTR_RHS_DILATION).at[i],
	};
	axis->padding = (struct tsr_padding){
		tsr_attr_ints(op, TSR_ATTR_PADDING).at[2 * i],
		tsr_attr_ints(op, TSR_ATTR_LHS_DILATION).at[i],
		tsr_window_reach(l, window),
	};
	if (l->optimize && axis->padding.step <= MAX_PHASES / c->phases &&
	    axis->padding.low > -TSR_IR_MAX_ELEMENTS)
		split_into_phases(axis);
	c->phases *= phases_of(axis);
}

static void read_convolution(struct tsr_lowering *l, struct convolution *c, const struct tsr_op *op)
{
	*c = (struct convolution){
		.op = op,
		.spatial_count = op->results[0].type->rank - 2,
		.batch = tsr_attr_int(op, TSR_ATTR_INPUT_BATCH_DIMENSION),
		.feature = tsr_attr_int(op, TSR_ATTR_INPUT_FEATURE_DIMENSION),
		.in = tsr_attr_int(op, TSR_ATTR_KERNEL_INPUT_FEATURE_DIMENSION),
		.out = tsr_attr_int(op, TSR_ATTR_KERNEL_OUTPUT_FEATURE_DIMENSION),
		.batch_groups = tsr_attr_int(op, TSR_ATTR_BATCH_GROUP_COUNT),
		.phases = 1,
	};
	c->groups = c->batch_groups * tsr_attr_int(op, TSR_ATTR_FEATURE_GROUP_COUNT);
	for (int i = 0; i < c->spatial_count; i++)
		read_axis(l, c, i);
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
		order[1 + i] = c->axes[i].input;
		padding[c->axes[i].input] = c->axes[i].padding;
	}
	return tsr_lower_padded(l, view, tsr_lower_zeros(l, view.type, 0, NULL), padding, order);
}

static struct tsr_view reverse_kernel(struct tsr_lowering *l, const struct convolution *c,
				      struct tsr_view view)
{
	struct tsr_ints reversal = tsr_attr_ints(c->op, TSR_ATTR_WINDOW_REVERSAL);

	for (int i = 0; i < reversal.count; i++)
		if (reversal.at[i])
			view = tsr_view_slice(l->module, view, c->axes[i].kernel,
					      c->axes[i].window.size - 1, c->axes[i].window.size,
					      -1);
	return view;
}

/* From one group to the next, in @input. */
static int64_t group_stride(const struct convolution *c, const struct tsr_view *input)
{
	const struct tsr_isa_dim *dim = &input->dims[c->batch_groups > 1 ? c->batch : c->feature];

	return dim->size / c->groups * dim->stride;
}

/*
 * A depthwise convolution has only its groups for vectors to go along. The engines can do that if
 * groups are adjacent in both factors, and both have the type of the sum.
 */
static void prepare_depthwise(struct tsr_lowering *l, const struct convolution *c,
			      struct tsr_factors *p)
{
	enum tsr_isa_type type = tsr_vector_type(p->element);
	struct tsr_view *kernel = &p->views[1], copy;
	int64_t sizes[TSR_IR_MAX_RANK];
	int order[TSR_IR_MAX_RANK] = { c->in };

	if (p->views[0].type != type)
		p->views[0] = tsr_lower_copy(l, p->views[0], type);
	p->views[0] = pad_input(l, c, p->views[0]);
	if (group_stride(c, &p->views[0]) != 1 ||
	    (kernel->type == type && kernel->dims[c->out].stride == 1))
		return;
	for (int i = 0; i < c->spatial_count; i++)
		order[1 + i] = c->axes[i].kernel;
	order[kernel->rank - 1] = c->out;
	tsr_view_sizes(kernel, sizes);
	copy = tsr_plan_tensor(l->plan, type, kernel->rank, sizes, order);
	tsr_plan_copy(l->plan, copy, *kernel);
	*kernel = copy;
}

/* The domain is [batch, positions, group, outputs of a group, window, inputs of a group]. */
static void add_dims(struct tsr_factors *p, const struct convolution *c, const struct phase *phases)
{
	const struct tsr_isa_dim *input = p->views[0].dims, *kernel = p->views[1].dims;
	struct tsr_isa_dim positions, elements[TSR_IR_MAX_RANK];
	int64_t outputs = kernel[c->out].size / c->groups;

	tsr_factors_add_dim(p, TSR_ROLE_M, input[c->batch].size / c->batch_groups,
			    input[c->batch].stride, 0);
	for (int i = 0; i < c->spatial_count; i++) {
		tsr_window_split(&phases[i].window, input[c->axes[i].input], &positions,
				 &elements[i]);
		tsr_factors_add_dim(p, TSR_ROLE_M, positions.size, positions.stride, 0);
	}
	tsr_factors_add_dim(p, TSR_ROLE_OUTER, c->groups, group_stride(c, &p->views[0]),
			    outputs * kernel[c->out].stride);
	tsr_factors_add_dim(p, TSR_ROLE_N, outputs, 0, kernel[c->out].stride);
	for (int i = 0; i < c->spatial_count; i++) {
		const struct axis *axis = &c->axes[i];

		tsr_factors_add_dim(p, TSR_ROLE_ROW, elements[i].size, elements[i].stride,
				    axis->tap_step * kernel[axis->kernel].stride);
		p->views[0].offset += phases[i].start * input[axis->input].stride;
		p->views[1].offset += phases[i].first_tap * kernel[axis->kernel].stride;
	}
	tsr_factors_add_dim(p, TSR_ROLE_ROW, kernel[c->in].size, input[c->feature].stride,
			    kernel[c->in].stride);
}

/* @result is [batch, positions, group, outputs of a group]. */
static void lower_phase(struct tsr_lowering *l, const struct convolution *c, struct tsr_factors p,
			struct tsr_view result, int64_t number)
{
	struct phase phases[TSR_IR_MAX_RANK];
	int64_t sizes[TSR_VIEW_MAX_RANK];
	bool empty = false;

	for (int i = 0; i < c->spatial_count; i++) {
		const struct axis *axis = &c->axes[i];

		phases[i] = phase_of(axis, number % phases_of(axis));
		result = tsr_view_slice(l->module, result, 1 + i, number % phases_of(axis),
					phases[i].window.count, axis->period);
		empty |= !phases[i].window.size;
		number /= phases_of(axis);
	}
	if (empty) {
		tsr_view_sizes(&result, sizes);
		tsr_plan_copy(l->plan, result, tsr_lower_zeros(l, result.type, result.rank, sizes));
		return;
	}
	add_dims(&p, c, phases);
	tsr_factors_multiply(l, &p, result, c->op->results[0].type->element,
			     tsr_factors_suit_a_loop(&p));
}

void tsr_lower_convolution(struct tsr_lowering *l, const struct tsr_op *op)
{
	const struct tsr_ir_type *type = op->results[0].type;
	int64_t sizes[TSR_VIEW_MAX_RANK];
	int order[TSR_IR_MAX_RANK];
	struct convolution c;
	struct tsr_view result;
	struct tsr_factors p;

	if (!tsr_factors_start(l, op, &p))
		return;
	read_convolution(l, &c, op);
	if (l->optimize && c.groups > 1 && c.groups == p.views[1].dims[c.out].size)
		prepare_depthwise(l, &c, &p);
	else
		p.views[0] = pad_input(l, &c, p.views[0]);
	p.views[1] = reverse_kernel(l, &c, p.views[1]);

	order[0] = tsr_attr_int(op, TSR_ATTR_OUTPUT_BATCH_DIMENSION);
	for (int i = 0; i < c.spatial_count; i++)
		order[1 + i] = c.axes[i].output;
	order[type->rank - 1] = tsr_attr_int(op, TSR_ATTR_OUTPUT_FEATURE_DIMENSION);
	for (int d = 0; d < type->rank; d++)
		sizes[d] = type->dims[order[d]];
	sizes[type->rank] = sizes[type->rank - 1] / c.groups;
	sizes[type->rank - 1] = c.groups;
	result = tsr_plan_tensor(l->plan, tsr_memory_type(type->element), type->rank + 1, sizes,
				 NULL);
	for (int64_t number = 0; number < c.phases; number++)
		lower_phase(l, &c, p, result, number);
	tsr_lower_bind(l, &op->results[0],
		       tsr_view_dense(l->module, result.array, result.type, type->rank, type->dims,
				      order));
}
