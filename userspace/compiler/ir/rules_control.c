// SPDX-License-Identifier: MIT
/* Type rules of calls, loops, branches, tuples, tokens and transfers to and from the host. */
#include <string.h>

#include "compiler/ir/build.h"
#include "compiler/ir/rules.h"

void tsr_check_nothing(struct tsr_check *c)
{
}

void tsr_check_return(struct tsr_check *c)
{
	REQUIRE(c, !c->op->next, "other operations follow it");
}

void tsr_check_identity(struct tsr_check *c)
{
	tsr_expect_count(c, "results", c->op->result_count, c->op->operand_count);
	for (int i = 0; i < c->op->result_count; i++)
		tsr_expect_result(c, i, operand_type(c, i));
}

void tsr_check_call(struct tsr_check *c)
{
	const char *name = tsr_expect_attr(c, TSR_ATTR_CALLEE)->string;
	const struct tsr_function *callee = tsr_function_find(c->module, name);

	REQUIRE(c, callee, "there is no function @%s", name);
	tsr_expect_count(c, "operands", c->op->operand_count, callee->body.arg_count);
	tsr_expect_count(c, "results", c->op->result_count, callee->result_count);
	for (int i = 0; i < c->op->operand_count; i++)
		tsr_expect_operand(c, i, callee->body.args[i].type);
	for (int i = 0; i < c->op->result_count; i++)
		tsr_expect_result(c, i, callee->result_types[i]);
}

static void expect_returns_results(struct tsr_check *c, const struct tsr_region *region)
{
	const struct tsr_op *end = region->last;

	tsr_expect_count(c, "a region's results", end->operand_count, c->op->result_count);
	for (int i = 0; i < end->operand_count; i++)
		tsr_expect_type(c, "a region's result", i, end->operands[i]->type,
				result_type(c, i));
}

/* Once inlined, it has its decomposition as a region, and is printed and read back so. */
void tsr_check_composite(struct tsr_check *c)
{
	if (tsr_attr_find(c->op, TSR_ATTR_CALLEE) || c->op->region_count != 1) {
		tsr_check_call(c);
		return;
	}
	tsr_expect_count(c, "a decomposition's arguments", c->op->regions->arg_count, 0);
	expect_returns_results(c, c->op->regions);
}

void tsr_check_case(struct tsr_check *c)
{
	tsr_expect_operand(c, 0, scalar_type(c, c->op->code == TSR_OP_IF ? TSR_PRED : TSR_S32));
	REQUIRE(c, c->op->region_count, "it has no branches");
	for (int i = 0; i < c->op->region_count; i++) {
		tsr_expect_count(c, "a branch's arguments", c->op->regions[i].arg_count, 0);
		expect_returns_results(c, &c->op->regions[i]);
	}
}

void tsr_check_while(struct tsr_check *c)
{
	const struct tsr_op *op = c->op, *test = op->regions[0].last;

	tsr_check_identity(c);
	for (const struct tsr_region *region = op->regions; region < op->regions + 2; region++) {
		tsr_expect_count(c, "a region's arguments", region->arg_count, op->operand_count);
		for (int i = 0; i < region->arg_count; i++)
			tsr_expect_type(c, "a region's argument", i, region->args[i].type,
					operand_type(c, i));
	}
	tsr_expect_count(c, "the condition's results", test->operand_count, 1);
	tsr_expect_type(c, "the condition's result", 0, test->operands[0]->type,
			scalar_type(c, TSR_PRED));
	expect_returns_results(c, &op->regions[1]);
}

void tsr_check_tuple(struct tsr_check *c)
{
	const struct tsr_ir_type *tuple = result_type(c, 0);

	REQUIRE(c, tuple->kind == TSR_IR_TUPLE, "the result is %s, but should be a tuple",
		type_text(c, tuple));
	tsr_expect_count(c, "operands", c->op->operand_count, tuple->member_count);
	for (int i = 0; i < tuple->member_count; i++)
		tsr_expect_operand(c, i, tuple->members[i]);
}

void tsr_check_get_tuple_element(struct tsr_check *c)
{
	const struct tsr_ir_type *tuple = operand_type(c, 0);

	REQUIRE(c, tuple->kind == TSR_IR_TUPLE, "the operand is %s, but should be a tuple",
		type_text(c, tuple));
	tsr_expect_result(c, 0,
			  tuple->members[tsr_expect_axis(c, TSR_ATTR_INDEX, tuple->member_count)]);
}

void tsr_check_after_all(struct tsr_check *c)
{
	for (int i = 0; i < c->op->operand_count; i++)
		tsr_expect_operand(c, i, tsr_token_type(c->module));
	tsr_expect_result(c, 0, tsr_token_type(c->module));
}

static void expect_host(struct tsr_check *c)
{
	bool channel = c->op->code == TSR_OP_SEND || c->op->code == TSR_OP_RECV;

	if (channel && !tsr_attr_int(c->op, TSR_ATTR_IS_HOST_TRANSFER))
		tsr_raise_at(
			c->module, &c->op->location, TSR_UNSUPPORTED,
			"%s between devices is not supported; for the host, set is_host_transfer = true",
			tsr_op_name(c->op));
}

void tsr_check_receive(struct tsr_check *c)
{
	int last = c->op->result_count - 1;

	REQUIRE(c, last >= 0, "its last result should be a token");
	tsr_expect_operand(c, 0, tsr_token_type(c->module));
	tsr_expect_result(c, last, tsr_token_type(c->module));
	for (int i = 0; i < last; i++)
		REQUIRE(c, result_type(c, i)->kind == TSR_IR_TENSOR,
			"result %d is %s, but should be a tensor", i,
			type_text(c, result_type(c, i)));
	expect_host(c);
}

void tsr_check_send(struct tsr_check *c)
{
	int last = c->op->operand_count - 1;

	REQUIRE(c, last >= 0, "its last operand should be a token");
	tsr_expect_operand(c, last, tsr_token_type(c->module));
	tsr_expect_result(c, 0, tsr_token_type(c->module));
	for (int i = 0; i < last; i++)
		tsr_expect_class(c, i, TSR_TRAIT_TENSOR);
	expect_host(c);
}

void tsr_check_custom_call(struct tsr_check *c)
{
	if (strcmp(tsr_expect_attr(c, TSR_ATTR_CALL_TARGET_NAME)->string, TSR_INFEED_READY) != 0)
		return;
	tsr_expect_count(c, "operands", c->op->operand_count, 1);
	tsr_expect_count(c, "results", c->op->result_count, 2);
	tsr_expect_operand(c, 0, tsr_token_type(c->module));
	tsr_expect_result(c, 0, scalar_type(c, TSR_PRED));
	tsr_expect_result(c, 1, tsr_token_type(c->module));
	/* It waits for the host, whatever the program says. */
	if (!tsr_attr_int(c->op, TSR_ATTR_HAS_SIDE_EFFECT))
		tsr_attr_set_int(c->module, c->op, TSR_ATTR_HAS_SIDE_EFFECT, true);
}
