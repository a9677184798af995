// SPDX-License-Identifier: MIT
/* Checking a module: what holds for every operation and function, and the dispatch to each rule. */
#include "compiler/ir/check.h"

#include "compiler/ir/rules.h"

static void (*const rules[TSR_OP_COUNT])(struct tsr_check *c) = {
#define OP(id, name, operands, results, regions, traits, rule, ...) \
	[TSR_OP_##id] = tsr_check_##rule,
#include "compiler/ir/ops.def"
#undef OP
};

static void check_tensors(struct tsr_check *c, unsigned int classes)
{
	const struct tsr_op *op = c->op;

	for (int i = 0; i < op->operand_count; i++)
		tsr_expect_class(c, i, i ? TSR_TRAIT_TENSOR : classes);
	for (int i = 0; i < op->result_count; i++)
		REQUIRE(c, result_type(c, i)->kind == TSR_IR_TENSOR,
			"result %d is %s, but should be a tensor", i,
			type_text(c, result_type(c, i)));
	REQUIRE(c, op->operand_count || !tsr_op_table[op->code].operands, "it has no operands");
}

void tsr_op_require_support(struct tsr_module *module, enum tsr_opcode code,
			    const struct tsr_location *where)
{
	const struct tsr_op_info *info = &tsr_op_table[code];

	if (info->traits & TSR_TRAIT_UNPARTITIONED)
		tsr_raise_at(
			module, where, TSR_UNSUPPORTED,
			"%s is not supported: give the program of one device, or run this one through the JAX plugin, which partitions it",
			info->name);
	if (info->traits & TSR_TRAIT_QUANTIZED)
		tsr_raise_at(module, where, TSR_UNSUPPORTED, "%s: " TSR_NO_QUANTIZATION,
			     info->name);
}

void tsr_op_check(struct tsr_module *module, struct tsr_op *op)
{
	const struct tsr_op_info *info = &tsr_op_table[op->code];
	struct tsr_check check = { module, op }, *c = &check;

	module->cursor = op->location;
	tsr_op_require_support(module, op->code, &op->location);
	if (info->operands != TSR_ANY_COUNT)
		tsr_expect_count(c, "operands", op->operand_count, info->operands);
	if (info->results != TSR_ANY_COUNT)
		tsr_expect_count(c, "results", op->result_count, info->results);
	if (info->regions != TSR_ANY_COUNT)
		tsr_expect_count(c, "regions", op->region_count, info->regions);
	for (int i = 0; i < op->region_count; i++)
		REQUIRE(c, op->regions[i].last && op->regions[i].last->code == TSR_OP_RETURN,
			"region %d does not end with stablehlo.return", i);
	if (info->traits & TSR_TRAIT_TENSOR)
		check_tensors(c, info->traits & TSR_TRAIT_TENSOR);
	rules[op->code](c);
}

static void check_region(struct tsr_module *module, struct tsr_region *region)
{
	tsr_for_each_op(op, region) {
		tsr_op_check(module, op);
		for (int i = 0; i < op->region_count; i++)
			check_region(module, &op->regions[i]);
	}
}

static uint64_t bytes_of(const struct tsr_ir_type *type)
{
	return type->kind == TSR_IR_TENSOR ? type->count * tsr_types[type->element].size : 0;
}

static void check_aliases(struct tsr_module *module, const struct tsr_function *function)
{
	bool *taken = TSR_SCRATCH(module, bool, function->result_count);

	for (int i = 0; i < function->body.arg_count; i++) {
		const struct tsr_ir_type *type = function->body.args[i].type, *other;
		int result = function->args[i].aliased_result;

		if (result < 0)
			continue;
		if (result >= function->result_count || taken[result])
			tsr_raise_at(module, &function->location, TSR_INVALID,
				     "argument %d of @%s aliases result %d, which %s", i,
				     function->name, result,
				     result < function->result_count ?
					     "another argument aliases too" :
					     "does not exist");
		taken[result] = true;
		other = function->result_types[result];
		if (other != type && (type->kind != TSR_IR_TENSOR || other->kind != TSR_IR_TENSOR ||
				      bytes_of(type) != bytes_of(other)))
			tsr_raise_at(
				module, &function->location, TSR_INVALID,
				"argument %d of @%s is %s, so it cannot alias result %d, which is %s",
				i, function->name, tsr_ir_type_text(module, type), result,
				tsr_ir_type_text(module, other));
	}
}

static void check_function(struct tsr_module *module, struct tsr_function *function)
{
	struct tsr_check check = { module, function->body.last };

	if (!check.op || check.op->code != TSR_OP_RETURN)
		tsr_raise_at(module, &function->location, TSR_INVALID,
			     "the function @%s does not end with a return", function->name);
	check_region(module, &function->body);
	tsr_expect_count(&check, "operands", check.op->operand_count, function->result_count);
	for (int i = 0; i < function->result_count; i++)
		tsr_expect_operand(&check, i, function->result_types[i]);
	check_aliases(module, function);
}

static void check_module(struct tsr_module *module, void *context)
{
	for (struct tsr_function *function = module->functions; function; function = function->next)
		check_function(module, function);
}

struct tsr_error *tsr_module_check(struct tsr_module *module)
{
	return tsr_module_try(module, check_module, NULL);
}
