// SPDX-License-Identifier: MIT
/* Faults in what the firmware sends to the host. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "tamper.h"

static void just_so_many_interrupts_are_lost(void **state)
{
	struct tsr_tamper tamper = { .interrupts_to_lose = 2 };

	assert_true(tsr_tamper_loses_interrupt(&tamper));
	assert_true(tsr_tamper_loses_interrupt(&tamper));
	assert_false(tsr_tamper_loses_interrupt(&tamper));
	assert_int_equal(tamper.strikes, 2);
}

static uint32_t status_after(struct tsr_tamper *tamper, uint32_t status)
{
	struct tsr_hw_completion completion = { .timeline.fault.status = status };

	tsr_tamper_with_completion(tamper, &completion);
	return completion.timeline.fault.status;
}

static void only_the_chosen_status_changes(void **state)
{
	struct tsr_tamper tamper = { .old_status = 5, .new_status = 99, .statuses_to_change = 1 };

	assert_int_equal(status_after(&tamper, 4), 4);
	assert_int_equal(status_after(&tamper, 5), 99);
	assert_int_equal(status_after(&tamper, 5), 5);
}

static void forging_changes_one_field(void **state)
{
	struct tsr_hw_completion completion = {}, expected = { .context = 0xffff };
	struct tsr_tamper tamper = { .completions_to_forge = 1, .forged_value = UINT64_MAX };

	assert_int_equal(tsr_tamper_find_field("colour"), -1);
	tamper.forged_field = tsr_tamper_find_field("context");
	tsr_tamper_with_completion(&tamper, &completion);
	assert_memory_equal(&completion, &expected, sizeof(expected));
}

static struct tsr_hw_completion garbled(uint64_t seed)
{
	struct tsr_tamper tamper = { .completions_to_garble = 1, .garble_seed = seed };
	struct tsr_hw_completion completion = {};

	tsr_tamper_with_completion(&tamper, &completion);
	return completion;
}

static void garbling_depends_on_the_seed_alone(void **state)
{
	struct tsr_hw_completion first = garbled(1), again = garbled(1), other = garbled(2);

	assert_memory_equal(&first, &again, sizeof(first));
	assert_memory_not_equal(&first, &other, sizeof(first));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(just_so_many_interrupts_are_lost),
		cmocka_unit_test(only_the_chosen_status_changes),
		cmocka_unit_test(forging_changes_one_field),
		cmocka_unit_test(garbling_depends_on_the_seed_alone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
