// SPDX-License-Identifier: MIT
/*
 * The composite "mxu.dense", a quantized layer in one pass through the unit. From int8 x[m, k] and
 * w[k, n], and the attribute "shift", it gives int8 clamp((x w) >> shift, -128, 127).
 */
#include "engines/composite.h"
#include "mxu.h"

static bool is_int8_matrix(const struct tsr_isa_view *view)
{
	return view->type == TSR_ISA_S8 && view->rank == 2;
}

/* The verifier knows nothing of a composite's rules, so all of them are checked here. */
enum tsr_verdict mxu_plan_dense(const struct tsr_engines *engines, struct tsr_task *task,
				struct tsr_job *job)
{
	const struct tsr_isa_composite *composite = tsr_task_composite(task);
	const struct tsr_isa_attribute *shift =
		tsr_composite_attribute(composite, "shift", TSR_ISA_INTEGER);
	const struct tsr_isa_view *views = task->operands;
	const struct tsr_isa_dim *x, *w, *y;
	struct mxu_product product;

	/* Another version, or one more attribute, may mean something that this engine does not do. */
	if (!tsr_same_name(composite->name, "mxu.dense") || composite->version != 0 ||
	    composite->num_attributes != 1 || !shift || (uint64_t)shift->integer > MXU_MAX_SHIFT)
		return TSR_DECLINED;
	if (task->instr->num_inputs != 2 || task->instr->num_outputs != 1 ||
	    !is_int8_matrix(&views[0]) || !is_int8_matrix(&views[1]) || !is_int8_matrix(&views[2]))
		return TSR_DECLINED;
	x = tsr_task_dims(task, &views[0]);
	w = tsr_task_dims(task, &views[1]);
	y = tsr_task_dims(task, &views[2]);
	if (x[1].size != w[0].size || y[0].size != x[0].size || y[1].size != w[1].size ||
	    x[1].size > MXU_MAX_DEPTH)
		return TSR_DECLINED;

	product = (struct mxu_product){
		.batch = 1,
		.m = y[0].size,
		.n = y[1].size,
		.k = x[1].size,
		.a = { 0, x[1].size, 1 },
		.b = { 0, w[1].size, 1 },
		.c = { 0, y[1].size, 1 },
		.store = MXU_STORE_NARROW,
		.shift = (uint32_t)shift->integer,
	};
	return mxu_plan_product(&product, task, job);
}
