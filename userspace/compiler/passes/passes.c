// SPDX-License-Identifier: MIT
/* The order of the passes. Each expansion may build what a later one removes. */
#include "compiler/passes/passes.h"

#include "compiler/expand/expand.h"
#include "compiler/passes/rewrites.h"

const struct tsr_pass tsr_front_passes[] = {
	{ "inline", false, tsr_pass_inline },
	{ "prune", false, tsr_pass_prune },
	{ "custom-calls", false, tsr_expand_custom_calls },
	{ "spellings", false, tsr_expand_spellings },
	{ "dynamic", false, tsr_expand_dynamic },
	{ "einsum", false, tsr_expand_einsum },
	{ "ragged-dot", false, tsr_expand_ragged_dot },
	{ "scalarize", false, tsr_pass_scalarize },
	{ "map", false, tsr_expand_map },
	{ "collectives", false, tsr_expand_collectives },
	{ "select-and-scatter", false, tsr_expand_select_and_scatter },
	{ "batch-norm", false, tsr_expand_batch_norm },
	{ "linalg", false, tsr_expand_linalg },
	{ "rng", false, tsr_expand_rng },
	{ "random-bits", false, tsr_expand_random_bits },
	{ "promotions", false, tsr_expand_promotions },
	{ "lone-window", true, tsr_expand_lone_window },
	{ "chlo", false, tsr_expand_chlo },
	{ "complex", false, tsr_expand_complex },
	{ "extremes", true, tsr_pass_extremes },
	{ "fold", true, tsr_pass_fold },
	{ "unpool", true, tsr_expand_unpool },
	{ "simplify", true, tsr_pass_simplify },
	{ "cse", true, tsr_pass_cse },
	{ "prune", true, tsr_pass_prune },
	{ "narrow", true, tsr_pass_narrow },
	/* The first round frees what loops only pass on, which the second can now see through. */
	{ "simplify", true, tsr_pass_simplify },
	{ "scalarize", false, tsr_pass_scalarize },
	{ "prune", false, tsr_pass_prune },
	{ "hoist", true, tsr_pass_hoist },
	{ "ahead", true, tsr_pass_ahead },
	{ "prune", true, tsr_pass_prune },
	{ "pair", true, tsr_pass_pair },
};

const size_t tsr_front_pass_count = sizeof(tsr_front_passes) / sizeof(*tsr_front_passes);

static void run(struct tsr_module *module, void *pass)
{
	((const struct tsr_pass *)pass)->run(module);
	tsr_module_number(module);
}

struct tsr_error *tsr_pass_run(const struct tsr_pass *pass, struct tsr_module *module)
{
	return tsr_module_try(module, run, (void *)pass);
}
