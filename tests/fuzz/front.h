/* SPDX-License-Identifier: MIT */
/*
 * What both readers' targets do with an input. It may be refused, but what is read must stay well
 * typed through every pass, come out in the form that passes.h promises, and print as text that
 * reads back.
 */
#ifndef TESTS_FUZZ_FRONT_H
#define TESTS_FUZZ_FRONT_H

#include <stdio.h>
#include <stdlib.h>

#include "compiler/ir/check.h"
#include "compiler/ir/print.h"
#include "compiler/passes/passes.h"
#include "compiler/read/read.h"

static void insist(bool condition, const char *what, const char *detail)
{
	if (condition)
		return;
	fprintf(stderr, "%s: %s\n", what, detail);
	abort();
}

static void must_pass(struct tsr_error *error, const char *what)
{
	insist(!error, what, error ? tsr_error_message(error) : "");
}

static bool was_refused(struct tsr_error *error)
{
	bool refused = error;

	if (tsr_error_code(error) == TSR_INTERNAL)
		must_pass(error, "an internal error");
	tsr_error_destroy(error);
	return refused;
}

static bool may_take_complex(const struct tsr_op *op, const struct tsr_value *value)
{
	if (!value->op || value->op->code != TSR_OP_COMPLEX)
		return op->code == TSR_OP_REAL || op->code == TSR_OP_IMAG;
	return op->code == TSR_OP_FFT || op->code == TSR_OP_SEND || op->code == TSR_OP_OUTFEED ||
	       (op->code == TSR_OP_RETURN && !op->parent->owner);
}

static bool is_visible(const struct tsr_value *value, const struct tsr_op *user)
{
	for (; user; user = user->parent->owner) {
		const struct tsr_region *region = user->parent;

		if (value->op && value->op->parent == region)
			return (value->op->prev ? value->op->prev->next : region->first) ==
				       value->op &&
			       (!user->result_count || value->id < user->results->id);
		if (value->index < region->arg_count && value == &region->args[value->index])
			return true;
	}
	return false;
}

static void check_form(const struct tsr_region *region)
{
	bool scalar = region->owner && tsr_op_is(region->owner, TSR_TRAIT_SCALAR_BODY);

	tsr_for_each_op(op, region) {
		const char *name = tsr_op_name(op);

		insist(!tsr_op_is(op, TSR_TRAIT_EXPANDED), "not expanded", name);
		for (int i = 0; i < op->operand_count; i++) {
			const struct tsr_ir_type *type = op->operands[i]->type;

			insist(is_visible(op->operands[i], op), "an operand is out of scope", name);
			insist(type->kind != TSR_IR_TUPLE, "a tuple is left", name);
			insist(!scalar || !type->rank, "a reducer has a tensor", name);
			insist(!tsr_op_is(op, TSR_TRAIT_EACH) ||
				       type->rank == op->results->type->rank,
			       "a broadcast is implied", name);
			insist(tsr_element_class(type->element) != TSR_TRAIT_COMPLEX ||
				       may_take_complex(op, op->operands[i]),
			       "a complex value is left", name);
		}
		for (int i = 0; i < op->region_count; i++)
			check_form(&op->regions[i]);
	}
}

static void check_round_trip(struct tsr_module *module)
{
	struct tsr_source source = { .file = "printed", .entry = module->entry->name };
	struct tsr_module *again = NULL;
	char *text = NULL;
	FILE *out = open_memstream(&text, &source.size);
	struct tsr_error *error;

	insist(out, "cannot print", "no memory");
	must_pass(tsr_module_print(module, &(struct tsr_print_options){ .origins = true }, out),
		  "cannot print");
	fclose(out);
	source.data = text;
	error = tsr_module_read(&source, &again);
	/* Expansion can nest a loop inside regions that were already as deep as text may be. */
	if (tsr_error_code(error) != TSR_LIMIT)
		must_pass(error, "cannot read what was printed");
	tsr_error_destroy(error);
	tsr_module_destroy(again);
	free(text);
}

/* The input's size decides whether the optional passes run, so that both ways are tried. */
static void fuzz_front(const uint8_t *data, size_t size)
{
	const struct tsr_source source = { .data = data, .size = size };
	struct tsr_module *module = NULL;
	bool refused = was_refused(tsr_module_read(&source, &module));

	if (!refused)
		check_round_trip(module);
	for (size_t i = 0; !refused && i < tsr_front_pass_count; i++) {
		const struct tsr_pass *pass = &tsr_front_passes[i];

		if (pass->optional && size % 4 == 0)
			continue;
		refused = was_refused(tsr_pass_run(pass, module));
		if (!refused)
			must_pass(tsr_module_check(module), pass->name);
	}
	if (!refused) {
		check_form(&module->entry->body);
		check_round_trip(module);
	}
	tsr_module_destroy(module);
}

#endif
