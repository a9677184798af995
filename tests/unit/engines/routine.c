// SPDX-License-Identifier: MIT
/* What a routine takes on, what it is charged, and what it finds in its registers. */
#include <stdlib.h>
#include <string.h>

#include "core/interpreter.h"
#include "engines/routine/operand.h"
#include "engines/routine/routine.h"
#include "engines/stock.h"
#include "rig.h"

/* Adds 1 to each element of its first binding, which starts at 0. */
static struct rig *counter(int64_t lanes)
{
	const struct shape shape = { 1, { lanes } };
	struct rig *rig = rig_start(TSR_ISA_LOOP, 0);
	struct tsr_isa_view *count = rig_input(rig, TSR_ISA_F32, &shape, LAYOUT_DENSE);
	struct tsr_isa_view *step = rig_input(rig, TSR_ISA_F32, &shape, LAYOUT_DENSE);

	rig_fill(rig, count, 0, 0);
	rig_fill(rig, step, 1, 1);
	rig_in_place(rig, count);
	rig_take(rig, TSR_ISA_F32, 0);
	rig_take(rig, TSR_ISA_F32, 1);
	rig_give(rig, rig_binary(rig, TSR_VOP_ADD, 0, 1), 0);
	return rig;
}

static struct tsr_fw_program *load(const struct tsr_engines *engines, void *code, size_t size)
{
	struct tsr_hw_fault fault;
	struct tsr_fw_program *program = load_whole(&rig_heap, engines, code, size, &fault);

	assert_non_null(program);
	return program;
}

/* The loop is the first two instructions. The @others are in its routine, but never reached. */
static float trips_in_a_turn(uint32_t others)
{
	struct rig *rig = counter(16);
	struct tsr_fw_budget budget = { .left = 1000 };
	struct tsr_fw_run run = { .bindings = rig->memory };
	struct tsr_fw_program *program;
	struct tsr_isa_tables tables;
	size_t size;
	void *code = rig_loop_code(rig, others + 2, &size);
	uint32_t where;

	assert_int_equal(verify_whole(&tables, code, size, &where), 0);
	((struct tsr_isa_instr *)tables.instrs)[1] = (struct tsr_isa_instr){ .op = TSR_ISA_JUMP };
	run.program = program = load(rig_engines(0), code, size);
	assert_non_null(program->routines[0]);
	assert_ptr_equal(program->routines[0], program->routines[others + 2]);

	budget.scratch = rig_heap.alloc(&rig_heap, TSR_THREAD_MEMORY_SIZE);
	assert_int_equal(tsr_fw_interpret(&run, &budget), TSR_FW_YIELDED);
	free(budget.scratch);
	tsr_fw_program_free(&rig_heap, program);
	return *(float *)rig->memory[0];
}

static void only_the_actions_that_run_are_charged(void **state)
{
	float alone = trips_in_a_turn(0);

	assert_true(alone > 10);
	assert_true(trips_in_a_turn(500) == alone);
}

/* A byte that has both patterns after both runs is one that the routine left alone. */
static void what_a_routine_writes_owes_nothing_to_old_registers(void **state)
{
	static const int patterns[2] = { 0x3c, 0x45 };

	for (int64_t lanes = 3; lanes < 80; lanes += 19) {
		char *registers[2];

		for (int i = 0; i < 2; i++) {
			struct rig *rig = counter(lanes);
			struct tsr_fw_program *program = rig_load_routine(rig, rig_engines(0));
			const struct tsr_routine *routine = program->routines[0];
			struct tsr_stage stage = { .bindings = rig->memory };

			registers[i] = rig_heap.alloc(&rig_heap, TSR_ROUTINE_REGISTERS);
			stage.registers = memset(registers[i], patterns[i], TSR_ROUTINE_REGISTERS);
			tsr_routine_enter(routine, &stage);
			tsr_routine_run(routine, &stage, 0);
			tsr_routine_leave(routine, &stage);
			assert_memory_equal(registers[i], &(uint64_t){ 0 }, sizeof(uint64_t));
			tsr_fw_program_free(&rig_heap, program);
		}
		for (size_t at = 0; at < TSR_ROUTINE_REGISTERS; at++) {
			if (registers[0][at] != patterns[0] || registers[1][at] != patterns[1])
				assert_int_equal(registers[0][at], registers[1][at]);
		}
		free(registers[0]);
		free(registers[1]);
	}
}

/* Makes @count of the largest vectors that a routine takes, and only then finds their least. */
static struct rig *hoarder(int count)
{
	const struct shape shape = { 1, { TSR_ROUTINE_ELEMENTS } };
	struct rig *rig = rig_start(TSR_ISA_LOOP, 0);
	int value = 0;

	rig_in_place(rig, rig_input(rig, TSR_ISA_F32, &shape, LAYOUT_DENSE));
	rig_take(rig, TSR_ISA_F32, 0);
	for (int i = 0; i < count; i++)
		value = rig_binary(rig, TSR_VOP_ADD, value, 0);
	for (int i = count - 1; i > 0; i--)
		value = rig_binary(rig, TSR_VOP_MIN, value, i);
	rig_give(rig, value, 0);
	return rig;
}

static void an_instruction_with_too_many_values_is_left_to_its_engine(void **state)
{
	for (int count = 8; count <= 40; count += 32) {
		size_t size;
		void *code = rig_loop_code(hoarder(count), 1, &size);
		struct tsr_fw_program *program = load(rig_engines(0), code, size);

		assert_int_equal(program->routines[0] != NULL, count == 8);
		assert_non_null(program->routines[1]);
		tsr_fw_program_free(&rig_heap, program);
	}
}

static enum tsr_verdict plan_from_stock(const struct tsr_engines *engines, struct tsr_task *task,
					struct tsr_job *job)
{
	return tsr_engine_loop(engines->next, task, job);
}

static void a_job_of_a_port_is_never_translated(void **state)
{
	const struct tsr_engines own = { .plan[TSR_ISA_LOOP] = plan_from_stock,
					 .next = rig_engines(0) };
	struct tsr_fw_program *stock = rig_load_routine(counter(16), own.next);

	assert_non_null(stock);
	assert_null(rig_load_routine(counter(16), &own));
	tsr_fw_program_free(&rig_heap, stock);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_the_actions_that_run_are_charged),
		cmocka_unit_test(what_a_routine_writes_owes_nothing_to_old_registers),
		cmocka_unit_test(an_instruction_with_too_many_values_is_left_to_its_engine),
		cmocka_unit_test(a_job_of_a_port_is_never_translated),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
