// SPDX-License-Identifier: MIT
/* The custom calls that Tessera knows. Any other is refused. */
#include "compiler/expand/expand.h"
#include "compiler/ir/check.h"

/* Each stands for an operation, with the same operands and results. */
static const struct {
	const char *target;
	enum tsr_opcode code;
} known[] = {
	{ "LayoutConstraint", TSR_OP_BARRIER },
	{ "MoveToDevice", TSR_OP_BARRIER },
	{ "MoveToHost", TSR_OP_BARRIER },
	{ "SPMDFullToShardShape", TSR_OP_BARRIER },
	{ "SPMDShardToFullShape", TSR_OP_BARRIER },
	{ "Sharding", TSR_OP_BARRIER },
	{ "annotate_device_placement", TSR_OP_BARRIER },
	{ "mhlo.erf", TSR_OP_ERF },
	{ "mhlo.tan", TSR_OP_TAN },
	{ "mhlo.topk", TSR_OP_TOP_K },
	{ "xla.sdy.FuncResultSharding", TSR_OP_BARRIER },
};

static const char *advice(const char *target)
{
	if (strstr(target, "callback"))
		return "remove the callback or the debug print, or use send and recv";
	if (strstr(target, "lapack") || strstr(target, "blas") || strstr(target, "solver"))
		return "it calls another device's library, so export the program for a platform that has none, such as tpu";
	return "write it with StableHLO's own operations";
}

static bool visit(struct tsr_builder *b, struct tsr_op *op, void *context)
{
	const char *target = tsr_attr_string(op, TSR_ATTR_CALL_TARGET_NAME);

	if (op->code != TSR_OP_CUSTOM_CALL || !strcmp(target, TSR_INFEED_READY))
		return false;
	if (tsr_expand_linalg_call(b, op))
		return true;
	for (size_t i = 0; i < sizeof(known) / sizeof(*known); i++) {
		const struct tsr_ir_type *first = op->result_count ? op->results->type : NULL;

		if (strcmp(target, known[i].target) != 0)
			continue;
		op->code = known[i].code;
		op->attrs = NULL;
		if (op->code == TSR_OP_TOP_K && first && first->rank)
			tsr_attr_set_int(b->module, op, TSR_ATTR_K, first->dims[first->rank - 1]);
		tsr_op_check(b->module, op);
		return false;
	}
	tsr_raise_at(b->module, &op->location, TSR_UNSUPPORTED,
		     "the custom call @%.200s is not supported; %s", target, advice(target));
}

void tsr_expand_custom_calls(struct tsr_module *module)
{
	tsr_rewrite(module, &module->entry->body, visit, NULL);
}
