// SPDX-License-Identifier: MIT
/* The documented limits, and the memory that a large constant takes. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "reading.h"

/* Reads @before, @open @times over, @middle, as many of @close, and @after. */
static struct tsr_error *nested(const char *before, const char *open, const char *middle,
				const char *close, const char *after, int times)
{
	char *opens = repeat(open, times), *closes = repeat(close, times);
	char *text = format("%s%s%s%s%s", before, opens, middle, closes, after);
	struct tsr_error *error = error_in(text);

	free(opens);
	free(closes);
	free(text);
	return error;
}

static struct tsr_error *argument(const char *before, const char *open, const char *middle,
				  const char *close, int times)
{
	char *start = format("func.func @main(%%x: %s", before);
	struct tsr_error *error = nested(start, open, middle, close, ") { return }", times);

	free(start);
	return error;
}

static void rank_and_size_stop_at_their_limits(void **state)
{
	succeed(argument("tensor<", "8x", "f32>", "", 16));
	expect_error(argument("tensor<", "1x", "f32>", "", 17), TSR_LIMIT,
		     "more than 16 dimensions");
	expect_error(argument("tensor<0x", "65537x", "f32>", "", 3), TSR_LIMIT, "2^48 elements");
	expect_error(argument("tensor<", "9", "xf32>", "", 40), TSR_LIMIT, "2^48 elements");
}

static void nesting_stops_at_its_limit(void **state)
{
	static const char head[] = "func.func @main(%i: tensor<i32>) {", tail[] = " return }";
	static const char open[] = "\"stablehlo.case\"(%i) ({";
	static const char close[] = " stablehlo.return }) : (tensor<i32>) -> ()";

	succeed(nested(head, open, "", close, tail, 63));
	expect_error(nested(head, open, "", close, tail, 64), TSR_LIMIT, "nested more than 64");
	succeed(argument("", "tuple<", "", ">", 64));
	expect_error(argument("", "tuple<", "", ">", 100000), TSR_LIMIT, "nested more than 64");
	expect_error(nested("#a = ", "[", "", "]", "", 100000), TSR_LIMIT, "nested more than 64");
	expect_error(nested("#a = loc(", "\"n\"(", "", ")", "", 100000), TSR_LIMIT,
		     "nested more than 64");
}

static void aliases_cannot_make_a_huge_tuple(void **state)
{
	char text[2048] = "!t0 = tuple<>";

	for (int i = 1; i < 40; i++)
		snprintf(text + strlen(text), 48, " !t%d = tuple<!t%d, !t%d>", i, i - 1, i - 1);
	expect_error(error_in(text), TSR_LIMIT, "limit of 65536 members");
}

/* The kibibytes of the mapping at @start that are in this process's memory. */
static long resident(const void *start)
{
	FILE *maps = fopen("/proc/self/smaps", "r");
	bool ours = false;
	char line[512];
	long size = -1;

	assert_non_null(maps);
	while (size < 0 && fgets(line, sizeof(line), maps)) {
		ours |= strtoul(line, NULL, 16) == (uintptr_t)start;
		if (ours && !strncmp(line, "Rss:", 4))
			size = strtol(line + 4, NULL, 10);
	}
	fclose(maps);
	return size;
}

static void the_text_of_a_large_constant_does_not_stay_in_memory(void **state)
{
	enum {
		SIZE = 24 << 20
	};
	char *digits = repeat("A5", 1 << 20);
	struct tsr_source source = { .mapped = true };
	int file = memfd_create("program", 0);
	struct tsr_module *module = NULL;
	const uint8_t *bytes;

	assert_true(file >= 0);
	dprintf(file, "func.func @main() { %%0 = stablehlo.constant dense<\"0x");
	for (int i = 0; i < SIZE >> 20; i++)
		assert_int_equal(write(file, digits, 2 << 20), 2 << 20);
	dprintf(file, "\"> : tensor<%dxi8> return }", SIZE);
	source.size = lseek(file, 0, SEEK_CUR);
	source.data = mmap(NULL, source.size, PROT_READ, MAP_PRIVATE, file, 0);
	assert_ptr_not_equal(source.data, MAP_FAILED);

	succeed(tsr_module_read(&source, &module));
	assert_in_range(resident(source.data), 0, SIZE / 2 / 1024);
	bytes = tsr_value_literal(module->entry->body.first->results)->data;
	assert_int_equal(bytes[0], 0xa5);
	assert_memory_equal(bytes, bytes + 1, SIZE - 1);
	tsr_module_destroy(module);
	munmap((void *)source.data, source.size);
	close(file);
	free(digits);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rank_and_size_stop_at_their_limits),
		cmocka_unit_test(nesting_stops_at_its_limit),
		cmocka_unit_test(aliases_cannot_make_a_huge_tuple),
		cmocka_unit_test(the_text_of_a_large_constant_does_not_stay_in_memory),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
