// SPDX-License-Identifier: MIT
/* Running the rig's program on every engine, and judging what it wrote. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "engines/matrix.h"
#include "engines/routine/routine.h"
#include "reference.h"

#define THREADS 3 /* pretended: each has its own scratch memory */

extern const struct tsr_engines tsr_engines_wide;

static void *heap_alloc(struct tsr_fw_heap *heap, size_t size)
{
	void *memory = NULL;

	assert_int_equal(posix_memalign(&memory, 64, size), 0);
	return memset(memory, 0, size);
}

static void heap_free(struct tsr_fw_heap *heap, void *memory)
{
	free(memory);
}

struct tsr_fw_heap rig_heap = { heap_alloc, heap_free };

void *rig_code(struct rig *rig, uint32_t copies, size_t *size)
{
	const struct tsr_isa_header *header = &rig->header;
	char *text = NULL, *code;
	FILE *out = open_memstream(&text, size);

	rig->header.num_instrs = copies;
	fwrite(header, sizeof(*header), 1, out);
	fwrite(rig->bindings, sizeof(*rig->bindings), header->num_bindings, out);
	for (uint32_t i = 0; i < copies; i++)
		fwrite(&rig->instr, sizeof(rig->instr), 1, out);
	fwrite(rig->views, sizeof(*rig->views), header->num_views, out);
	fwrite(rig->dims, sizeof(*rig->dims), header->num_dims, out);
	fwrite(rig->indices, sizeof(*rig->indices), header->num_indices, out);
	fwrite(rig->vops, sizeof(*rig->vops), header->num_vops, out);
	assert_int_equal(fclose(out), 0);
	code = memcpy(heap_alloc(&rig_heap, *size), text, *size);
	free(text);
	return code;
}

struct tsr_fw_program *rig_load(struct rig *rig, const struct tsr_engines *engines,
				struct tsr_hw_fault *fault)
{
	size_t size;
	void *code = rig_code(rig, 1, &size);

	return load_whole(&rig_heap, engines, code, size, fault);
}

const struct tsr_engines *rig_engines(size_t index)
{
	static const char *const names[] = { "baseline", "avx2", "avx512", "avx512vnni",
					     "avx512bf16" };
	static const struct tsr_engines *found[COUNT(names) + 2];
	static struct tsr_engines wide;
	static struct tsr_simd simd;
	static size_t count;

	if (!count) {
		for (size_t i = 0; i < COUNT(names); i++) {
			found[count] = tsr_engines_stock(names[i]);
			count += found[count] != NULL;
		}
		wide = tsr_engines_wide;
		simd = *(const struct tsr_simd *)wide.data;
		simd.extensions = TSR_SIMD_VNNI | TSR_SIMD_BF16;
		wide.data = &simd;
		found[count++] = &wide;
	}
	return found[index];
}

static void scramble(struct rig *rig, char *memory, size_t size)
{
	for (size_t i = 0; i < size; i++)
		memory[i] = (char)rig_below(rig, 256);
}

static void run_phase(struct rig *rig, const struct tsr_job *job, struct tsr_slice *slice,
		      uint64_t workspace_size, bool shuffled)
{
	static char *scratches[THREADS + 1];
	uint32_t count = tsr_job_slices(job, slice->phase), *order = calloc(count, sizeof(*order));
	bool warm[THREADS + 1] = { false };

	assert_non_null(order);
	for (uint32_t i = 0; i < count; i++) {
		uint32_t other = shuffled ? rig_below(rig, i + 1) : i;

		order[i] = order[other];
		order[other] = i;
	}
	for (uint32_t i = 0; i < count; i++) {
		int64_t thread = shuffled ? 1 + rig_below(rig, THREADS) : 0;

		if (!scratches[thread]) {
			scratches[thread] = heap_alloc(&rig_heap, TSR_ENGINE_SCRATCH_SIZE);
			memset(scratches[thread], 0xff - (int)thread * 0x40,
			       TSR_ENGINE_SCRATCH_SIZE);
		}
		slice->scratch = scratches[thread];
		slice->warm = warm[thread];
		slice->index = order[i];
		job->run(job->plan, slice);
		warm[thread] = true;
	}
	if (rig->churn)
		scramble(rig, slice->workspace, workspace_size);
	free(order);
}

void rig_run(struct rig *rig, const struct tsr_engines *engines, bool shuffled)
{
	struct tsr_hw_fault fault;
	struct tsr_fw_program *program = rig_load(rig, engines, &fault);
	char *operands[TSR_ISA_MAX_OPERANDS];
	struct tsr_slice slice = { .operands = operands, .bindings = rig->memory };

	if (!program) {
		fail_msg("seed %d: refused with flaw %d", (int)rig->seed, (int)fault.detail);
		return;
	}
	slice.workspace = heap_alloc(&rig_heap, program->workspace_size);
	memset(slice.workspace, shuffled ? 0xff : 0x55, program->workspace_size);
	tsr_fw_program_locate(program, program->code.instrs, rig->memory, operands);
	for (; slice.phase < program->jobs->num_phases; slice.phase++)
		run_phase(rig, program->jobs, &slice, program->workspace_size, shuffled);
	free(slice.workspace);
	tsr_fw_program_free(&rig_heap, program);
}

void *rig_loop_code(struct rig *rig, uint32_t copies, size_t *size)
{
	char *code = rig_code(rig, copies + 1, size);
	struct tsr_isa_instr *instrs = (void *)(code + sizeof(rig->header) +
						rig->header.num_bindings * sizeof(*rig->bindings));

	instrs[copies] = (struct tsr_isa_instr){ .op = TSR_ISA_JUMP };
	return code;
}

struct tsr_fw_program *rig_load_routine(struct rig *rig, const struct tsr_engines *engines)
{
	size_t size;
	void *code = rig_loop_code(rig, 1, &size);
	struct tsr_fw_program *program;
	struct tsr_hw_fault fault;

	program = load_whole(&rig_heap, engines, code, size, &fault);
	assert_int_equal(fault.status, TSR_HW_OK);
	if (program->routines[0])
		return program;
	tsr_fw_program_free(&rig_heap, program);
	return NULL;
}

void rig_run_routine(struct rig *rig, const struct tsr_fw_program *program)
{
	static char *registers;
	struct tsr_stage stage = { .bindings = rig->memory };

	if (!registers)
		registers = memset(heap_alloc(&rig_heap, TSR_ROUTINE_REGISTERS), 0x5b,
				   TSR_ROUTINE_REGISTERS);
	stage.registers = registers;
	tsr_routine_enter(program->routines[0], &stage);
	assert_int_equal(tsr_routine_run(program->routines[0], &stage, 0), 0);
	tsr_routine_leave(program->routines[0], &stage);
}

static double largest_in(const char *memory, size_t size, int type)
{
	double largest = 0;

	for (size_t at = 0; at < size; at += tsr_elements[type].size)
		largest = fmax(largest, fabs((double)value_number(tsr_elements[type].wide,
								  value_load(memory + at, type))));
	return largest;
}

static void compare(const struct rig *rig, size_t engine, uint32_t binding, const char *expected)
{
	int type = rig->types[binding], wide = tsr_elements[type].wide;
	size_t size = rig->bindings[binding].size;
	double allowed;

	if (!memcmp(rig->memory[binding], expected, size))
		return;
	allowed = rig->tolerance * largest_in(expected, size, type);
	for (size_t at = 0; at < size; at += tsr_elements[type].size) {
		uint64_t got = value_load(rig->memory[binding] + at, type);
		uint64_t want = value_load(expected + at, type);
		double a = (double)value_number(wide, got), b = (double)value_number(wide, want);

		if (got == want || (isnan(a) && isnan(b)) ||
		    (tsr_elements[type].is_float && rig->tolerance > 0 && fabs(a - b) <= allowed))
			continue;
		fail_msg("seed %d, engine %zu: element %zu of binding %u is %.17g, not %.17g",
			 (int)rig->seed, engine, at / tsr_elements[type].size, binding, a, b);
	}
}

struct snapshot {
	char *memory[RIG_VIEWS];
};

static struct snapshot save(const struct rig *rig)
{
	struct snapshot snapshot = { 0 };

	for (uint32_t i = 0; i < rig->header.num_bindings; i++)
		snapshot.memory[i] = memcpy(heap_alloc(&rig_heap, rig->bindings[i].size),
					    rig->memory[i], rig->bindings[i].size);
	return snapshot;
}

static void restore(struct rig *rig, const struct snapshot *snapshot)
{
	for (uint32_t i = 0; i < RIG_VIEWS && snapshot->memory[i]; i++)
		memcpy(rig->memory[i], snapshot->memory[i], rig->bindings[i].size);
}

static void discard(struct snapshot *snapshot)
{
	for (int i = 0; i < RIG_VIEWS; i++)
		free(snapshot->memory[i]);
}

static void check_routine(struct rig *rig, size_t engine, const struct snapshot *before,
			  const struct snapshot *expected)
{
	struct tsr_fw_program *program = rig_load_routine(rig, rig_engines(engine));
	double tolerance = rig->tolerance;

	if (!program)
		return;
	restore(rig, before);
	rig_run_routine(rig, program);
	tsr_fw_program_free(&rig_heap, program);
	rig->by_routine = true;
	rig->tolerance = 0;
	for (uint32_t i = 0; !rig->unspecified && i < RIG_VIEWS && expected->memory[i]; i++)
		compare(rig, engine, i, expected->memory[i]);
	rig->tolerance = tolerance;
}

void rig_check(struct rig *rig)
{
	struct snapshot before = save(rig), expected;

	if (!rig->unspecified)
		reference_run(rig, before.memory);
	expected = save(rig);
	for (size_t engine = 0; rig_engines(engine); engine++) {
		struct snapshot first;

		restore(rig, &before);
		rig_run(rig, rig_engines(engine), false);
		for (uint32_t i = 0; !rig->unspecified && i < RIG_VIEWS && expected.memory[i]; i++)
			compare(rig, engine, i, expected.memory[i]);
		first = save(rig);
		restore(rig, &before);
		rig_run(rig, rig_engines(engine), true);
		for (uint32_t i = 0; i < RIG_VIEWS && first.memory[i]; i++) {
			if (memcmp(first.memory[i], rig->memory[i], rig->bindings[i].size) != 0)
				fail_msg(
					"seed %d, engine %zu: the order of slices changed binding %u",
					(int)rig->seed, engine, i);
		}
		if (rig->instr.op == TSR_ISA_LOOP || rig->instr.op == TSR_ISA_COPY)
			check_routine(rig, engine, &before, &first);
		discard(&first);
	}
	discard(&before);
	discard(&expected);
}
