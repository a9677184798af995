// SPDX-License-Identifier: MIT
/*
 * The verifier with the interpreter. Code that loads must stay inside its bindings, and what it
 * writes must not depend on what the scratch memory held.
 */
#include <stdlib.h>
#include <string.h>

#include "core/interpreter.h"
#include "../whole_program.h"
#include "engines/types.h"
#include "fuzz.h"

/* Larger programs are loaded, but run only in part or not at all. */
#define MAX_BINDINGS 64
#define MAX_MEMORY (4 << 20)
#define MAX_STEPS 64
#define MAX_NS 1000000

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned int seed);

static void *zeroed(struct tsr_fw_heap *heap, size_t size)
{
	void *memory = NULL;

	if (posix_memalign(&memory, TSR_ISA_BINDING_ALIGN, size))
		abort();
	return memset(memory, 0, size);
}

static void release(struct tsr_fw_heap *heap, void *memory)
{
	free(memory);
}

static struct tsr_fw_heap heap = { zeroed, release };

/* Mostly small words, so that some indices are in range. */
static char *noise(size_t size)
{
	char *memory = zeroed(&heap, size);

	for (size_t i = 0; i < size && i < 4096; i += i % 64 < 48 ? 4 : 1)
		memory[i] = (char)(i * i / 48 % (i % 64 < 48 ? 7 : 256));
	return memory;
}

/* Stands in for a channel, which touches the whole of each operand. */
static void transfer(struct tsr_fw_run *run, const struct tsr_isa_instr *instr)
{
	tsr_fw_program_locate(run->program, instr, run->bindings, run->operands);
	for (int i = 0; i < instr->num_inputs + instr->num_outputs; i++)
		memset(run->operands[i], 1,
		       tsr_fw_program_view_size(run->program, instr->first_view + i));
	run->pc++;
}

/* The slices at the ends are the ones with edges. Returns what they cost. */
static int64_t sample_phase(struct tsr_fw_run *run, char *scratch)
{
	uint32_t count = tsr_job_slices(run->job, run->phase);

	tsr_fw_run_slice(run, 0, scratch, false);
	if (count > 2)
		tsr_fw_run_slice(run, count / 2, scratch, true);
	tsr_fw_run_slice(run, count - 1, scratch, true);
	run->phase++;
	return 3 * (int64_t)run->job->cost;
}

static void launch(struct tsr_fw_run *run, char *scratch)
{
	const struct tsr_fw_program *program = run->program;
	int64_t spent = 0;

	for (uint32_t i = 0; i < program->code.header->num_bindings; i++)
		run->bindings[i] = noise(program->code.bindings[i].size);
	run->workspace = noise(program->workspace_size);
	for (int i = 0;
	     i < MAX_STEPS && spent < MAX_NS && run->pc < program->code.header->num_instrs; i++) {
		const struct tsr_isa_instr *instr = &program->code.instrs[run->pc];
		/* So little that it does one thing, and never reaches a channel by itself. */
		struct tsr_fw_budget budget = { .left = !run->located, .scratch = scratch };

		if (instr->op >= TSR_ISA_RECEIVE && instr->op <= TSR_ISA_EXCHANGE) {
			transfer(run, instr);
		} else if (run->located && run->phase < run->job->num_phases) {
			if (i % 16 == 15)
				run->phase = run->job->num_phases - 1;
			spent += sample_phase(run, scratch);
		} else {
			tsr_fw_interpret(run, &budget);
		}
	}
}

static void launch_twice(const struct tsr_fw_program *program)
{
	static char *scratch;
	char *bindings[2][MAX_BINDINGS];
	struct tsr_fw_run runs[2];
	uint32_t count = program->code.header->num_bindings;
	uint64_t memory = program->workspace_size;

	for (uint32_t i = 0; i < count; i++)
		memory += program->code.bindings[i].size;
	if (count > MAX_BINDINGS || memory > MAX_MEMORY)
		return;
	if (!scratch)
		scratch = zeroed(&heap, TSR_THREAD_MEMORY_SIZE);
	for (int i = 0; i < 2; i++) {
		runs[i] = (struct tsr_fw_run){ .program = program, .bindings = bindings[i] };
		launch(&runs[i], scratch);
		if (!i)
			memset(scratch, 0x4b, TSR_THREAD_MEMORY_SIZE);
	}
	if (memcmp(runs[0].workspace, runs[1].workspace, program->workspace_size) != 0)
		abort();
	for (uint32_t i = 0; i < count; i++) {
		if (memcmp(bindings[0][i], bindings[1][i], program->code.bindings[i].size) != 0)
			abort();
		free(bindings[0][i]);
		free(bindings[1][i]);
	}
	free(runs[0].workspace);
	free(runs[1].workspace);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct tsr_engines *engines[2];
	struct tsr_hw_fault fault;
	struct tsr_fw_program *program;

	if (!engines[0]) {
		engines[0] = tsr_engines_stock(NULL);
		engines[1] = tsr_engines_stock("baseline");
	}
	program = load_whole(&heap, engines[size / 8 % 2], memcpy(zeroed(&heap, size), data, size),
			     size, &fault);
	if (program)
		launch_twice(program);
	tsr_fw_program_free(&heap, program);
	return 0;
}

/* Gives each binding exactly the size that its views need, as far as that can be worked out. */
static void fit_bindings(const struct tsr_isa_tables *code)
{
	struct tsr_isa_binding *bindings = (void *)code->bindings;

	for (uint32_t i = 0; i < code->header->num_bindings; i++)
		bindings[i].size = 0;
	for (uint32_t i = 0; i < code->header->num_views; i++) {
		struct tsr_isa_view *view = (void *)&code->views[i];
		uint64_t reach[2] = { 0, 0 }, size; /* forwards and backwards */

		for (uint32_t j = 0; j < view->rank; j++) {
			const struct tsr_isa_dim *dim = &code->dims[view->first_dim + j];

			reach[dim->stride < 0] += (dim->size - 1) * (uint64_t)dim->stride;
		}
		for (uint32_t j = 0; j < view->num_indices; j++) {
			const struct tsr_isa_index *index = &code->indices[view->first_index + j];

			reach[index->stride < 0] += index->limit * (uint64_t)index->stride;
		}
		view->offset = (int64_t)-reach[1];
		size = (reach[0] - reach[1] + 1) * tsr_elements[view->type].size;
		if (view->binding != TSR_ISA_IOTA && size > bindings[view->binding].size)
			bindings[view->binding].size = size;
	}
}

/* Operands must agree in shape, which changing bytes one at a time would hardly ever keep. */
static void reshape(const struct tsr_isa_tables *code, unsigned int *seed)
{
	struct tsr_isa_dim *dims = (void *)code->dims;
	struct tsr_isa_dim *chosen = &dims[rand_r(seed) % code->header->num_dims];
	int64_t from = chosen->size, to = (int64_t)1 << rand_r(seed) % (rand_r(seed) % 8 ? 13 : 48);
	bool broadcast = to > 4096 && rand_r(seed) % 2;

	if (rand_r(seed) % 4 == 0) {
		chosen->stride = rand_r(seed) % 2 ? rand_r(seed) % 4 - 1 : to;
	} else {
		to -= rand_r(seed) % 2 ? 0 : rand_r(seed) % to;
		for (uint32_t i = 0; i < code->header->num_dims; i++) {
			if (dims[i].size == from)
				dims[i] =
					(struct tsr_isa_dim){ to, broadcast ? 0 : dims[i].stride };
		}
	}
	fit_bindings(code);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned int seed)
{
	struct tsr_isa_tables code;
	uint32_t where;

	if (rand_r(&seed) % 4 == 0 && !verify_whole(&code, data, size, &where) &&
	    code.header->num_dims) {
		reshape(&code, &seed);
		return size;
	}
	/* The size must match the header, so it is seldom worth changing. */
	return LLVMFuzzerMutate(data, size, size && rand_r(&seed) % 16 ? size : max_size);
}
