// SPDX-License-Identifier: MIT
/* A small interpreter around the firmware's loader and engines, and assertions on top of it. */
#include "rig.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/ir/element.h"
#include "compiler/plan/print.h"
#include "../../whole_program.h"

#define JUNK 0xcb

static void *allocate(size_t size, int fill)
{
	void *memory = NULL;

	if (posix_memalign(&memory, TSR_ISA_BINDING_ALIGN, size ? size : 1))
		abort();
	return memset(memory, fill, size);
}

char *expand_text(const char *text)
{
	char *expanded = allocate(strlen("stablehlo.") * strlen(text) + 1, 0), *end = expanded;

	for (; *text; text++) {
		if (*text == '$')
			end = stpcpy(end, "stablehlo.");
		else if (text[0] == 'T' && text[1] == '<')
			end = stpcpy(end, "tensor");
		else
			*end++ = *text;
	}
	return expanded;
}

void assert_ok(struct tsr_error *error)
{
	if (error)
		fail_msg("%s", tsr_error_message(error));
}

void assert_fails(struct tsr_error *error, enum tsr_code code, const char *message_part)
{
	assert_non_null(error);
	if (tsr_error_code(error) != code || !strstr(tsr_error_message(error), message_part))
		fail_msg("expected \"%s\" with code %d, got \"%s\" with code %d", message_part,
			 code, tsr_error_message(error), tsr_error_code(error));
	tsr_error_destroy(error);
}

static struct tsr_error *try_compile(const char *text, struct tsr_compile_options options,
				     struct tsr_program **program)
{
	char *expanded = expand_text(text);
	struct tsr_error *error;

	options.size = sizeof(options);
	error = tsr_program_compile(expanded, strlen(expanded), &options, program);
	free(expanded);
	return error;
}

struct tsr_program *compile_with(const char *text, struct tsr_compile_options options)
{
	struct tsr_program *program;
	struct tsr_isa_tables code;
	uint32_t where = 0;
	char line[1024];
	int flaw;

	assert_ok(try_compile(text, options, &program));
	flaw = verify_whole(&code, program->code, program->info.code_size, &where);
	tsr_program_instruction_text(program, where, line, sizeof(line));
	if (flaw)
		fail_msg("%s has flaw %d, at or after %s", program->store->source_name, flaw, line);
	return program;
}

struct tsr_program *compile(const char *text)
{
	return compile_with(text, (struct tsr_compile_options){ 0 });
}

void assert_refused(const char *text, struct tsr_compile_options options, enum tsr_code code,
		    const char *message_part)
{
	struct tsr_program *program;

	assert_fails(try_compile(text, options, &program), code, message_part);
}

static void assert_names(const struct tsr_program *program, size_t first, size_t end,
			 const char *names)
{
	char *found = allocate(16 * (end - first) + 1, 0), *at = found;

	for (size_t i = first; i < end; i++)
		at += sprintf(at, "%s%s", i > first ? " " : "",
			      tsr_step_names[program->store->code.instrs[i].op]);
	assert_string_equal(found, names);
	free(found);
}

void assert_code(const struct tsr_program *program, const char *names)
{
	assert_names(program, 0, program->info.instruction_count, names);
}

void assert_loop_body(const struct tsr_program *program, const char *names)
{
	const struct tsr_isa_instr *instrs = program->store->code.instrs;
	size_t branch = 0;

	while (branch < program->info.instruction_count && instrs[branch].op != TSR_ISA_BRANCH)
		branch++;
	assert_true(branch < program->info.instruction_count);
	assert_names(program, branch + 1, instrs[branch].target - 1, names);
}

static bool is_aliased_arg(const struct tsr_program *program, size_t binding)
{
	return binding < program->info.arg_count && program->args[binding].alias >= 0;
}

void launch_init(struct launch *launch, const struct tsr_program *program)
{
	size_t count = tsr_program_binding_count(program);

	*launch = (struct launch){ program, allocate(count * sizeof(char *), 0),
				   allocate(count * sizeof(size_t), 0),
				   allocate(count * sizeof(size_t), 0) };
	for (size_t i = count; i-- > 0;) {
		launch->sizes[i] = program->store->code.bindings[i].size;
		if (is_aliased_arg(program, i))
			launch->memory[i] = launch->memory[tsr_program_result_binding(
				program, program->args[i].alias)];
		else
			launch->memory[i] = allocate(launch->sizes[i], JUNK);
	}
	for (size_t i = 0; i < program->piece_count; i++)
		memcpy(launch->memory[tsr_program_constant_binding(program)] +
			       program->pieces[i].offset,
		       program->pieces[i].data, program->pieces[i].size);
}

void launch_release(struct launch *launch)
{
	for (size_t i = 0; i < tsr_program_binding_count(launch->program); i++)
		if (!is_aliased_arg(launch->program, i))
			free(launch->memory[i]);
	free(launch->memory);
	free(launch->sizes);
	free(launch->taken);
}

static size_t padded(size_t size)
{
	return (size + TSR_ISA_CHANNEL_ALIGN - 1) & ~(size_t)(TSR_ISA_CHANNEL_ALIGN - 1);
}

static void append(struct launch *launch, size_t binding, const void *data, size_t size)
{
	size_t old = launch->sizes[binding];
	char *larger = allocate(old + padded(size), 0);

	memcpy(mempcpy(larger, launch->memory[binding], old), data, size);
	free(launch->memory[binding]);
	launch->memory[binding] = larger;
	launch->sizes[binding] += padded(size);
}

void launch_feed(struct launch *launch, size_t channel, const void *data, size_t size)
{
	append(launch, tsr_program_channel_binding(launch->program, channel), data, size);
}

static void use_channel(struct launch *launch, const struct tsr_fw_program *loaded,
			const struct tsr_isa_instr *instr, char **operands)
{
	size_t *taken = &launch->taken[instr->target];

	if (instr->op == TSR_ISA_AWAIT) {
		*operands[0] = (char)(*taken < launch->sizes[instr->target]);
		return;
	}
	for (int i = 0; i < instr->num_inputs + instr->num_outputs; i++) {
		size_t size = tsr_fw_program_view_size(loaded, instr->first_view + i);

		if (instr->op == TSR_ISA_SEND) {
			append(launch, instr->target, operands[i], size);
			continue;
		}
		assert_true(*taken + size <= launch->sizes[instr->target]);
		memcpy(operands[i], launch->memory[instr->target] + *taken, size);
		*taken += padded(size);
	}
}

static void run_job(const struct tsr_job *job, struct tsr_slice slice)
{
	for (slice.phase = 0; slice.phase < job->num_phases; slice.phase++)
		for (slice.index = tsr_job_slices(job, slice.phase); slice.index-- > 0;)
			job->run(job->plan, &slice);
}

static void *heap_alloc(struct tsr_fw_heap *heap, size_t size)
{
	return allocate(size, 0);
}

static void heap_free(struct tsr_fw_heap *heap, void *memory)
{
	free(memory);
}

void launch_run(struct launch *launch)
{
	static _Alignas(64) char scratch[TSR_ENGINE_SCRATCH_SIZE];
	const struct tsr_program *program = launch->program;
	size_t size = program->info.code_size;
	struct tsr_fw_heap heap = { heap_alloc, heap_free };
	char *operands[TSR_ISA_MAX_OPERANDS];
	struct tsr_slice slice = { .operands = operands,
				   .bindings = launch->memory,
				   .scratch = scratch };
	struct tsr_hw_fault fault;
	struct tsr_fw_program *loaded =
		load_whole(&heap, tsr_engines_stock(NULL),
			   memcpy(allocate(size, 0), program->code, size), size, &fault);

	if (!loaded) {
		fail_msg("the firmware refused the program");
		return;
	}
	slice.workspace = allocate(loaded->workspace_size, JUNK);
	for (uint32_t next = 0; next < loaded->code.header->num_instrs;) {
		const struct tsr_isa_instr *instr = &loaded->code.instrs[next];
		const struct tsr_job *job = &loaded->jobs[next++];

		tsr_fw_program_locate(loaded, instr, launch->memory, operands);
		if (instr->op == TSR_ISA_JUMP || (instr->op == TSR_ISA_BRANCH && !*operands[0]))
			next = instr->target;
		else if (instr->op >= TSR_ISA_COPY)
			run_job(job, slice);
		else if (instr->op != TSR_ISA_BRANCH && instr->op != TSR_ISA_COMPOSITE)
			use_channel(launch, loaded, instr, operands);
	}
	free(slice.workspace);
	tsr_fw_program_free(&heap, loaded);
}

static struct tsr_tensor row_major(const struct tsr_shape *shape, const void *data)
{
	return (struct tsr_tensor){ (void *)data, shape->type, shape->rank, shape->dims, NULL };
}

static void *allocate_elements(const struct tsr_shape *shape)
{
	return allocate(tsr_shape_elements(shape) * tsr_type_size(shape->type), 0);
}

void launch_set_arg(struct launch *launch, size_t index, const void *data)
{
	const struct tsr_shape *shape = launch->program->args[index].shape;
	struct tsr_tensor tensor = row_major(shape, data);

	assert_ok(tsr_shape_pack(shape, &tensor, launch->memory[index]));
}

void *launch_get_result(const struct launch *launch, size_t index)
{
	const struct tsr_shape *shape = launch->program->results[index].shape;
	struct tsr_tensor tensor = row_major(shape, allocate_elements(shape));

	assert_ok(tsr_shape_unpack(
		shape, launch->memory[tsr_program_result_binding(launch->program, index)],
		&tensor));
	return tensor.data;
}

/* A complex element is two numbers. */
static uint64_t number_count(const struct tsr_shape *shape)
{
	return tsr_shape_elements(shape) << (tsr_types[shape->type].kind == TSR_KIND_COMPLEX);
}

static uint64_t parse_number(const char **text, enum tsr_type type)
{
	const char *start = *text;
	uint64_t bits;
	char *end;

	if (tsr_types[type].kind == TSR_KIND_FLOAT)
		bits = tsr_element_from_real(type, strtod(start, &end));
	else
		bits = strtoull(start, &end, 0) & tsr_element_mask(type);
	if (end == start)
		fail_msg("a number is missing at \"%s\"", start);
	*text = end + strspn(end, " ");
	return bits;
}

static void end_tensor(const char **text)
{
	*text += strspn(*text, " ");
	if (**text && *(*text)++ != ';')
		fail_msg("there are too many numbers at \"%s\"", *text - 1);
	*text += strspn(*text, " ");
}

static void assert_number(const char **text, enum tsr_type type, uint64_t got, size_t result,
			  uint64_t index)
{
	bool roughly = **text == '~';
	uint64_t want;
	double a, b;

	*text += roughly;
	want = parse_number(text, type);
	if (got == want)
		return;
	if (tsr_types[type].kind != TSR_KIND_FLOAT)
		fail_msg("result %zu has %lld at %llu, and not %lld", result,
			 (long long)tsr_element_to_int(type, got), (unsigned long long)index,
			 (long long)tsr_element_to_int(type, want));
	a = tsr_element_to_real(type, got);
	b = tsr_element_to_real(type, want);
	if (!(isnan(a) && isnan(b)) && !(roughly && fabs(a - b) <= 1e-4 * fmax(1, fabs(b))))
		fail_msg("result %zu has %.9g at %llu, and not %.9g", result, a,
			 (unsigned long long)index, b);
}

void assert_computes(const struct tsr_program *program, const char *args, const char *results)
{
	struct launch launch;

	launch_init(&launch, program);
	for (size_t i = 0; i < program->info.arg_count; i++) {
		const struct tsr_shape *shape = program->args[i].shape;
		enum tsr_type type = tsr_types[shape->type].real;
		void *data = allocate_elements(shape);

		for (uint64_t j = 0; j < number_count(shape); j++)
			tsr_element_store(type, data, j, parse_number(&args, type));
		end_tensor(&args);
		launch_set_arg(&launch, i, data);
		free(data);
	}
	launch_run(&launch);
	for (size_t i = 0; i < program->info.result_count; i++) {
		const struct tsr_shape *shape = program->results[i].shape;
		enum tsr_type type = tsr_types[shape->type].real;
		void *data = launch_get_result(&launch, i);

		for (uint64_t j = 0; j < number_count(shape); j++)
			assert_number(&results, type,
				      tsr_element_load(type, data, j) & tsr_element_mask(type), i,
				      j);
		end_tensor(&results);
		free(data);
	}
	assert_string_equal(args, "");
	assert_string_equal(results, "");
	launch_release(&launch);
}

void assert_text_computes(const char *text, const char *args, const char *results)
{
	for (int plain = 0; plain < 2; plain++) {
		struct tsr_program *program =
			compile_with(text, (struct tsr_compile_options){
						   .flags = plain ? TSR_COMPILE_NO_OPTIMIZE : 0 });

		assert_computes(program, args, results);
		tsr_program_release(program);
	}
}

static void run_example(void **state)
{
	const struct example *example = *state;

	assert_text_computes(example->text, example->args, example->results);
}

int run_examples(const struct example *examples, size_t count)
{
	struct CMUnitTest *tests = allocate(count * sizeof(*tests), 0);
	int failed;

	for (size_t i = 0; i < count; i++)
		tests[i] = (struct CMUnitTest){ .name = examples[i].name,
						.test_func = run_example,
						.initial_state = (void *)&examples[i] };
	failed = _cmocka_run_group_tests("examples", tests, count, NULL, NULL);
	free(tests);
	return failed;
}
