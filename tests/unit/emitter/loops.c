// SPDX-License-Identifier: MIT
/* Long loops on a few numbers: the work that is done ahead of them, and their routines. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../whole_program.h"
#include "core/interpreter.h"
#include "rig.h"

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): this is the text of a program */
#define COUNTED(from, to, body) TEXT(                                               \
	func.func @main(%xs: T<2x12xi32>) -> T<2xi32> {                                         \
		%first = $constant dense<from> : T<i32> %limit = $constant dense<to> : T<i32> \
		%zero = $constant dense<0> : T<i32> %one = $constant dense<1> : T<i32>          \
		%start = $constant dense<0> : T<2xi32> %three = $constant dense<3> : T<2xi32>)  \
	" " TEXT(                                                                               \
		%n, %r = $while(%i = %first, %s = %start) : T<i32>, T<2xi32>                    \
		cond { %go = $compare LT, %i, %limit : (T<i32>, T<i32>) -> T<i1> $return %go : T<i1> } \
		do {) " " body " " TEXT(                                                        \
			%grown = $multiply %s, %three : T<2xi32> %t = $add %grown, %y : T<2xi32> \
			%j = $add %i, %one : T<i32> $return %j, %t : T<i32>, T<2xi32> }         \
		return %r : T<2xi32> })
/* NOLINTEND(bugprone-macro-parentheses) */

/* Scrambles column %at of %xs, and the counter. Nothing else in these programs counts bits. */
#define MIXED TEXT(                                                                             \
	%column = $dynamic_slice %xs, %zero, %at, sizes = [2, 1]                                \
		: (T<2x12xi32>, T<i32>, T<i32>) -> T<2x1xi32>                                   \
	%x = $reshape %column : (T<2x1xi32>) -> T<2xi32>                                        \
	%is = $broadcast_in_dim %i, dims = [] : (T<i32>) -> T<2xi32>                            \
	%a = $multiply %x, %x : T<2xi32> %b = $xor %a, %is : T<2xi32>                           \
	%low = $slice %b [0:1] : (T<2xi32>) -> T<1xi32> %high = $slice %b [1:2] : (T<2xi32>) -> T<1xi32> \
	%c = $concatenate %high, %low, dim = 0 : (T<1xi32>, T<1xi32>) -> T<2xi32>               \
	%d = $subtract %c, %x : T<2xi32> %e = $popcnt %d : T<2xi32> %y = $add %e, %a : T<2xi32>)

static const struct {
	const char *text;
	bool ahead;
} scans[] = {
	{ COUNTED(0, 12, "%at = $add %i, %zero : T<i32> " MIXED), true },
	{ COUNTED(3, 12, "%at = $subtract %i, %one : T<i32> " MIXED), true },
	{ COUNTED(1, 12, "%at = $subtract %limit, %i : T<i32> " MIXED), true },
	{ COUNTED(0, 12, TEXT(
		%below = $compare LT, %i, %zero : (T<i32>, T<i32>) -> T<i1>
		%end = $add %i, %limit : T<i32> %at = $select %below, %end, %i : T<i1>, T<i32>) " " MIXED),
	  true },
	/* An index that is wrapped or clamped in some trips. */
	{ COUNTED(-2, 10, TEXT(
		%below = $compare LT, %i, %zero : (T<i32>, T<i32>) -> T<i1>
		%end = $add %i, %limit : T<i32> %at = $select %below, %end, %i : T<i1>, T<i32>) " " MIXED),
	  false },
	{ COUNTED(0, 12, "%at = $add %i, %one : T<i32> " MIXED), false },
	{ COUNTED(0, 12, "%at = $subtract %limit, %i : T<i32> " MIXED), false },
	{ COUNTED(0, 12, "%at = $subtract %i, %one : T<i32> " MIXED), false },
};

/* The sort is left to its engine, between instructions that the routine does. */
#define SORTING(limit) COUNTED(0, limit, TEXT(                                              \
	%is = $broadcast_in_dim %i, dims = [] : (T<i32>) -> T<2xi32>                            \
	%lanes = $iota dim = 0 : T<2xi32> %a = $xor %s, %is : T<2xi32> %b = $add %a, %lanes : T<2xi32> \
	%y = "$sort"(%b) ({ ^bb0(%p: T<i32>, %q: T<i32>):                                       \
		%less = $compare LT, %p, %q : (T<i32>, T<i32>) -> T<i1> $return %less : T<i1> }) \
		{dimension = 0 : i64} : (T<2xi32>) -> T<2xi32>))
#define SUMMING(limit) \
	COUNTED(0, limit, "%y = $broadcast_in_dim %i, dims = [] : (T<i32>) -> T<2xi32>")
/* clang-format on */

static const int32_t xs[24] = { 7,   -3, 90,  14, 5, 1000, -77, 8,  31,	 2,  650, 19,
				-41, 6,	 333, 12, 9, -8,   54,	70, 801, 23, 4,	  -5 };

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

static struct tsr_fw_heap heap = { heap_alloc, heap_free };

static struct tsr_fw_program *load(const struct tsr_program *program)
{
	size_t size = program->info.code_size;
	struct tsr_hw_fault fault;
	struct tsr_fw_program *loaded =
		load_whole(&heap, tsr_engines_stock(NULL),
			   memcpy(heap_alloc(&heap, size), program->code, size), size, &fault);

	assert_non_null(loaded);
	return loaded;
}

/* Both elements of the result, with no routine. */
static uint64_t plain_result(const char *text, uint64_t flags)
{
	struct tsr_program *program =
		compile_with(text, (struct tsr_compile_options){ .flags = flags });
	struct launch launch;
	uint64_t result;

	launch_init(&launch, program);
	launch_set_arg(&launch, 0, xs);
	launch_run(&launch);
	memcpy(&result, launch.memory[tsr_program_result_binding(program, 0)], sizeof(result));
	launch_release(&launch);
	tsr_program_release(program);
	return result;
}

static bool loop_counts_bits(const char *text)
{
	struct tsr_program *program = compile(text);
	struct tsr_fw_program *loaded = load(program);
	const struct tsr_isa_tables *code = &loaded->code;
	bool inside = false, found = false;

	for (uint32_t i = 0; i < code->header->num_instrs; i++) {
		if (code->instrs[i].op <= TSR_ISA_BRANCH)
			inside = code->instrs[i].op == TSR_ISA_BRANCH;
		for (uint32_t j = 0; inside && j < code->instrs[i].num_vops; j++)
			found |= code->vops[code->instrs[i].first_vop + j].code == TSR_VOP_POPCOUNT;
	}
	tsr_fw_program_free(&heap, loaded);
	tsr_program_release(program);
	return found;
}

static void work_that_needs_no_state_is_done_ahead(void **state)
{
	for (size_t i = 0; i < COUNT(scans); i++) {
		assert_int_equal(loop_counts_bits(scans[i].text), !scans[i].ahead);
		assert_int_equal(plain_result(scans[i].text, 0),
				 plain_result(scans[i].text, TSR_COMPILE_NO_OPTIMIZE));
	}
}

/* A key that is scrambled in each trip, perhaps with the sum, and much work that depends on it. */
static char *keyed_loop(bool with_sum)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	/* clang-format off */
	fputs(TEXT(func.func @main(%xs: T<2x12xi32>) -> T<2xi32> {
		%first = $constant dense<2> : T<i32> %limit = $constant dense<17> : T<i32>
		%one = $constant dense<1> : T<i32> %start = $constant dense<[5, 11]> : T<2xi32>
		%n, %last, %r = $while(%i = %first, %w0 = %start, %s = %start) : T<i32>, T<2xi32>, T<2xi32>
		cond { %go = $compare LT, %i, %limit : (T<i32>, T<i32>) -> T<i1> $return %go : T<i1> }
		do { %is = $broadcast_in_dim %i, dims = [] : (T<i32>) -> T<2xi32>
			%square = $multiply %w0, %w0 : T<2xi32>), out);
	fprintf(out, " %%key = $add %%square, %s : T<2xi32>", with_sum ? "%s" : "%is");
	for (int i = 0; i < 40; i++)
		fprintf(out, " %%w%d = $%s %%w%d, %%square : T<2xi32>", i + 1, i % 2 ? "xor" : "add", i);
	fputs(" " TEXT(%y = $popcnt %w40 : T<2xi32> %twice = $add %s, %s : T<2xi32>
			%t = $add %twice, %y : T<2xi32> %j = $add %i, %one : T<i32>
			$return %j, %key, %t : T<i32>, T<2xi32>, T<2xi32> }
		%both = $xor %r, %last : T<2xi32> return %both : T<2xi32> }), out);
/* clang-format on */
assert_int_equal(fclose(out), 0);
return text;
}

static void state_that_needs_no_other_is_followed_ahead(void **state)
{
	for (int with_sum = 0; with_sum < 2; with_sum++) {
		char *text = keyed_loop(with_sum);

		assert_int_equal(loop_counts_bits(text), with_sum);
		assert_int_equal(plain_result(text, 0),
				 plain_result(text, TSR_COMPILE_NO_OPTIMIZE));
		free(text);
	}
}

/* Each turn is on a thread whose memory is junk. Returns how many it took, up to @most. */
static int run_in_turns(const char *text, int64_t nanoseconds, int most, uint64_t *result)
{
	struct tsr_program *program = compile(text);
	struct tsr_fw_program *loaded = load(program);
	struct tsr_fw_run run = { .program = loaded };
	struct tsr_fw_budget budget = { .scratch = heap_alloc(&heap, TSR_THREAD_MEMORY_SIZE) };
	enum tsr_fw_outcome outcome = TSR_FW_YIELDED;
	struct launch launch;
	int turns = 0;

	/* The last is the jump back. */
	assert_non_null(loaded->routines[loaded->code.header->num_instrs - 1]);
	launch_init(&launch, program);
	run.bindings = launch.memory;
	run.workspace = heap_alloc(&heap, loaded->workspace_size);
	for (; outcome == TSR_FW_YIELDED && turns < most; turns++) {
		memset(budget.scratch + TSR_ENGINE_SCRATCH_SIZE, turns, TSR_ROUTINE_REGISTERS);
		budget.left = nanoseconds;
		outcome = tsr_fw_interpret(&run, &budget);
	}
	memcpy(result, launch.memory[tsr_program_result_binding(program, 0)], sizeof(*result));
	launch_release(&launch);
	free(run.workspace);
	free(budget.scratch);
	tsr_fw_program_free(&heap, loaded);
	tsr_program_release(program);
	return turns;
}

static void a_routine_stops_and_goes_on_anywhere(void **state)
{
	static const char *const texts[] = { SUMMING(40), SORTING(40) };

	for (size_t i = 0; i < COUNT(texts); i++) {
		uint64_t wanted = plain_result(texts[i], 0), got;

		for (int64_t nanoseconds = 1; nanoseconds < 200; nanoseconds += 33) {
			assert_in_range(run_in_turns(texts[i], nanoseconds, 1000, &got), 2, 999);
			assert_int_equal(got, wanted);
		}
	}
}

static void a_long_routine_keeps_to_its_budget(void **state)
{
	uint64_t result;

	assert_int_equal(run_in_turns(SUMMING(1000000), 50000, 20, &result), 20);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(work_that_needs_no_state_is_done_ahead),
		cmocka_unit_test(state_that_needs_no_other_is_followed_ahead),
		cmocka_unit_test(a_routine_stops_and_goes_on_anywhere),
		cmocka_unit_test(a_long_routine_keeps_to_its_budget),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
