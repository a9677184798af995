// SPDX-License-Identifier: MIT
/* Running passes in tests, and outlining a function. */
#include "outline.h"

#include <inttypes.h>
#include <stdio.h>

#include "compiler/ir/check.h"
#include "compiler/ir/element.h"
#include "compiler/passes/passes.h"

struct tsr_error *run_passes(struct tsr_module *module, const char *names)
{
	while (*names) {
		size_t length = strcspn(names, " "), i = 0;

		while (i < tsr_front_pass_count &&
		       (strncmp(tsr_front_passes[i].name, names, length) != 0 ||
			tsr_front_passes[i].name[length]))
			i++;
		assert_true(i < tsr_front_pass_count);
		TSR_TRY(tsr_pass_run(&tsr_front_passes[i], module));
		succeed(tsr_module_check(module));
		names += length + (names[length] == ' ');
	}
	return NULL;
}

static void outline_constant(FILE *out, const struct tsr_literal *literal)
{
	enum tsr_type type = literal->type->element;

	for (int i = 0; i < (literal->splat ? 1 : literal->type->count); i++) {
		fputc(i ? ',' : '[', out);
		if (tsr_types[type].kind == TSR_KIND_FLOAT)
			fprintf(out, "%.9g",
				tsr_element_to_real(type, tsr_literal_bits(literal, i)));
		else
			fprintf(out, "%" PRId64, tsr_literal_int(literal, i));
	}
	fputc(']', out);
}

static void outline_region(FILE *out, const struct tsr_region *region)
{
	tsr_for_each_op(op, region) {
		fputs(op->prev ? " " : "", out);
		for (int i = 0; i < op->result_count; i++)
			fprintf(out, "%u%c", op->results[i].id,
				i + 1 < op->result_count ? ',' : '=');
		if (op->code == TSR_OP_CONSTANT) {
			outline_constant(out, tsr_value_literal(op->results));
			continue;
		}
		fprintf(out, "%s(", strchr(tsr_op_name(op), '.') + 1);
		for (int i = 0; i < op->operand_count; i++)
			fprintf(out, "%s%u", i ? "," : "", op->operands[i]->id);
		fputc(')', out);
		for (int i = 0; i < op->region_count; i++) {
			fputc('{', out);
			outline_region(out, &op->regions[i]);
			fputc('}', out);
		}
	}
}

void expect_outline(const char *text, const char *names, const char *outline)
{
	struct tsr_module *module = read_text(text);
	char *found = NULL;
	size_t size;
	FILE *out = open_memstream(&found, &size);

	assert_non_null(out);
	succeed(run_passes(module, names));
	outline_region(out, &module->entry->body);
	assert_int_equal(fclose(out), 0);
	assert_string_equal(found, outline);
	tsr_module_destroy(module);
	free(found);
}

void expect_refusal(const char *text, const char *names, enum tsr_code code, const char *words)
{
	struct tsr_module *module = read_text(text);

	expect_error(run_passes(module, names), code, words);
	tsr_module_destroy(module);
}
