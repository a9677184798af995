// SPDX-License-Identifier: MIT
/* Questions about a program. Its code may come from a file, so nothing in that is trusted. */
#include <inttypes.h>
#include <stdlib.h>

#include <tessera/isa_factor.h>

#include "compiler/plan/print.h"
#include "compiler/program/store.h"

#define SHOWN_VOPS 24

const struct tsr_program_info *tsr_program_info(const struct tsr_program *program)
{
	return &program->info;
}

const struct tsr_parameter *tsr_program_arg(const struct tsr_program *program, size_t index)
{
	return index < program->info.arg_count ? &program->args[index] : NULL;
}

const struct tsr_parameter *tsr_program_result(const struct tsr_program *program, size_t index)
{
	return index < program->info.result_count ? &program->results[index] : NULL;
}

const struct tsr_channel_info *tsr_program_channel(const struct tsr_program *program, size_t index)
{
	return index < program->info.channel_count ? &program->channels[index].info : NULL;
}

static bool within(uint64_t first, uint64_t count, uint32_t total)
{
	return first + count <= total;
}

static void print_binding(FILE *out, const struct tsr_program *program, uint32_t binding)
{
	if (binding < program->info.arg_count)
		fprintf(out, " arg%" PRIu32, binding);
	else if (binding < tsr_program_channel_binding(program, 0))
		fprintf(out, " result%zu", binding - tsr_program_result_binding(program, 0));
	else if (binding < tsr_program_participant_binding(program))
		fprintf(out, " channel%zu", binding - tsr_program_channel_binding(program, 0));
	else if (binding < tsr_program_constant_binding(program))
		fputs(" participant", out);
	else if (binding == tsr_program_constant_binding(program))
		fputs(" constants", out);
	else
		fputs(binding == TSR_ISA_IOTA ? " iota" : " scratch", out);
}

static void print_view(FILE *out, const struct tsr_program *program,
		       const struct tsr_isa_view *view)
{
	const struct tsr_isa_tables *code = &program->store->code;

	if (view->type >= TSR_ISA_NUM_TYPES ||
	    !within(view->first_dim, view->rank, code->header->num_dims)) {
		fputs(" ?", out);
		return;
	}
	print_binding(out, program, view->binding);
	if (view->offset)
		fprintf(out, "+%" PRId64, view->offset);
	fputs(view->num_indices ? "+index:" : ":", out);
	tsr_print_dims(out, view->type, view->rank, code->dims + view->first_dim);
}

static const char *vop_name(uint64_t code)
{
	return code < TSR_VOP_NUM_CODES ? tsr_vop_names[code] : "?";
}

static void print_kernel(FILE *out, const struct tsr_isa_vop *vops, uint32_t count)
{
	uint32_t shown = 0;

	for (uint32_t i = 0; i < count; i++) {
		if (vops[i].code <= TSR_VOP_CONSTANT || ++shown > SHOWN_VOPS)
			continue;
		fprintf(out, "%s%s", shown == 1 ? " {" : " ", vop_name(vops[i].code));
		if (vops[i].code == TSR_VOP_REDUCE)
			fprintf(out, ".%s", vop_name(vops[i].imm));
		if (vops[i].code == TSR_VOP_DEPOSIT)
			fprintf(out, ".%s", vop_name(TSR_TABLE_OPERATION(vops[i].imm)));
	}
	if (shown > SHOWN_VOPS)
		fprintf(out, " and %" PRIu32 " more", shown - SHOWN_VOPS);
	if (shown)
		fputc('}', out);
}

static void print_name(FILE *out, const char *name, size_t size)
{
	for (size_t i = 0; i < size && name[i]; i++)
		fputc(name[i] >= ' ' && name[i] <= '~' ? name[i] : '?', out);
}

static void print_composite(FILE *out, const struct tsr_isa_vop *vops, uint32_t count)
{
	const struct tsr_isa_composite *composite = (const void *)vops;

	if (count < TSR_ISA_COMPOSITE_VOPS(0))
		return;
	fputc(' ', out);
	print_name(out, composite->name, sizeof(composite->name));
	if (composite->version)
		fprintf(out, " version %" PRId32, composite->version);
	for (uint32_t i = 0; TSR_ISA_COMPOSITE_VOPS(i + 1) <= count; i++) {
		const struct tsr_isa_attribute *attribute = &composite->attributes[i];

		fputc(' ', out);
		print_name(out, attribute->name, sizeof(attribute->name));
		fputc('=', out);
		if (attribute->kind == TSR_ISA_INTEGER)
			fprintf(out, "%" PRId64, attribute->integer);
		else if (attribute->kind == TSR_ISA_REAL)
			fprintf(out, "%g", attribute->real);
		else
			print_name(out, attribute->text, sizeof(attribute->text));
	}
}

static void print_instruction(FILE *out, const struct tsr_program *program,
			      const struct tsr_isa_instr *instr)
{
	const struct tsr_isa_tables *code = &program->store->code;
	unsigned int count = instr->num_inputs + instr->num_outputs;

	if (instr->op >= TSR_ISA_NUM_OPS ||
	    !within(instr->first_view, count, code->header->num_views) ||
	    instr->num_vops > TSR_ISA_MAX_KERNEL_OPS ||
	    !within(instr->first_vop, instr->num_vops, code->header->num_vops)) {
		fputs("malformed", out);
		return;
	}
	fputs(tsr_step_names[instr->op], out);
	if (instr->op >= TSR_ISA_RECEIVE && instr->op <= TSR_ISA_AWAIT)
		print_binding(out, program, instr->target);
	if (instr->op == TSR_ISA_FACTOR && tsr_isa_factor_form(instr->type))
		fprintf(out, " %s", tsr_isa_factor_form(instr->type)->name);
	if (instr->op == TSR_ISA_COMPOSITE)
		print_composite(out, code->vops + instr->first_vop, instr->num_vops);
	for (unsigned int i = 0; i < count; i++) {
		if (i == instr->num_inputs)
			fputs(" ->", out);
		print_view(out, program, &code->views[instr->first_view + i]);
	}
	if (instr->op == TSR_ISA_JUMP || instr->op == TSR_ISA_BRANCH)
		fprintf(out, "%s to %" PRIu32, count ? ", if false" : "", instr->target);
	if (instr->op == TSR_ISA_COMPOSITE)
		fprintf(out, ", if taken to %" PRIu32, instr->target);
	else
		print_kernel(out, code->vops + instr->first_vop, instr->num_vops);
}

size_t tsr_program_instruction_text(const struct tsr_program *program, size_t index, char *text,
				    size_t size)
{
	char *line = NULL;
	size_t length;
	FILE *out = index < program->info.instruction_count ? open_memstream(&line, &length) : NULL;

	if (out) {
		print_instruction(out, program, &program->store->code.instrs[index]);
		fclose(out);
	}
	length = snprintf(text, size, "%s", line ? line : "");
	free(line);
	return length;
}

size_t tsr_program_instruction_location(const struct tsr_program *program, size_t index, char *text,
					size_t size)
{
	const struct tsr_program_store *store = program->store;
	const struct tsr_stored_location *where;
	const char *file, *name;
	char place[32] = "";

	if (index >= program->info.instruction_count)
		return snprintf(text, size, "%s", "");
	where = &store->locations[index];
	file = store->strings + where->origin_file;
	name = store->strings + where->origin_name;
	if (where->line)
		snprintf(place, sizeof(place), ":%" PRIu32 ":%" PRIu32, where->line, where->column);
	if (*file)
		return snprintf(text, size, "%s%s (from %s:%" PRIu32 ":%" PRIu32 ")",
				store->source_name, place, file, where->origin_line,
				where->origin_column);
	if (*name)
		return snprintf(text, size, "%s%s (from %s)", store->source_name, place, name);
	return snprintf(text, size, "%s%s", store->source_name, place);
}
