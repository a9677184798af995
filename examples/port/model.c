// SPDX-License-Identifier: MIT
/*
 * A model of the MXU, which stands where the silicon will. It is no part of the firmware, and so
 * may use the C library.
 *
 * MXU_TRACE=FILE appends a line for each command. MXU_FAULT=N spoils one accumulator in the Nth
 * multiplication, for trying tessera run --compare.
 */
#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "registers.h"

/* Whoever has set @owned has the rest. */
static atomic_bool owned;
static uint64_t registers[MXU_NUM_REGISTERS];
static int32_t accumulators[MXU_TILE][MXU_TILE];
static uint64_t multiplications;

static int trace = -1;
static uint64_t faulty;

__attribute__((constructor)) static void power_on(void)
{
	const char *path = getenv("MXU_TRACE"), *fault = getenv("MXU_FAULT");

	if (path)
		trace = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
	if (path && trace < 0)
		perror(path);
	if (fault)
		faulty = strtoull(fault, NULL, 10);
}

/* Silicon would do something undefined. */
static void expect(bool holds, const char *rule)
{
	if (holds)
		return;
	fprintf(stderr, "mxu: the firmware broke a rule: %s\n", rule);
	abort();
}

static int8_t *row_of(enum mxu_register base, enum mxu_register pitch, uint64_t row)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the model's bus is the process's memory */
	return (int8_t *)(uintptr_t)(registers[base] + row * registers[pitch]);
}

static void multiply(void)
{
	int64_t step = (int64_t)registers[MXU_B_COLUMN_PITCH];

	memset(accumulators, 0, sizeof(accumulators));
	for (uint64_t i = 0; i < registers[MXU_ROWS]; i++) {
		const int8_t *a = row_of(MXU_A, MXU_A_PITCH, i);

		for (uint64_t k = 0; k < registers[MXU_DEPTH]; k++) {
			const int8_t *b = row_of(MXU_B, MXU_B_PITCH, k);

			for (int64_t j = 0; j < (int64_t)registers[MXU_COLUMNS]; j++)
				accumulators[i][j] += a[k] * b[j * step];
		}
	}
	if (++multiplications == faulty)
		accumulators[1][2] += 1024;
}

static void store_wide(void)
{
	for (uint64_t i = 0; i < registers[MXU_ROWS]; i++)
		memcpy(row_of(MXU_C, MXU_C_PITCH, i), accumulators[i],
		       registers[MXU_COLUMNS] * sizeof(int32_t));
}

static void store_narrow(void)
{
	expect(registers[MXU_SHIFT] <= MXU_MAX_SHIFT, "the shift is in range");
	for (uint64_t i = 0; i < registers[MXU_ROWS]; i++) {
		for (uint64_t j = 0; j < registers[MXU_COLUMNS]; j++) {
			int32_t value = accumulators[i][j] >> registers[MXU_SHIFT];

			value = value < INT8_MIN ? INT8_MIN : value;
			row_of(MXU_C, MXU_C_PITCH, i)[j] =
				(int8_t)(value > INT8_MAX ? INT8_MAX : value);
		}
	}
}

static const struct {
	const char *name;
	void (*run)(void);
} commands[] = {
	[MXU_MULTIPLY] = { "multiply", multiply },
	[MXU_STORE_WIDE] = { "store-wide", store_wide },
	[MXU_STORE_NARROW] = { "store-narrow", store_narrow },
};

static void execute(uint64_t command)
{
	expect(command >= MXU_MULTIPLY && command <= MXU_STORE_NARROW, "the command exists");
	expect(registers[MXU_ROWS] - 1 < MXU_TILE && registers[MXU_COLUMNS] - 1 < MXU_TILE &&
		       registers[MXU_DEPTH] - 1 < MXU_MAX_DEPTH,
	       "the sizes are in range");
	commands[command].run();
	if (trace >= 0)
		dprintf(trace, "%s %dx%dx%d\n", commands[command].name, (int)registers[MXU_ROWS],
			(int)registers[MXU_COLUMNS], (int)registers[MXU_DEPTH]);
}

/* A command takes effect only once it has been polled, so firmware that does not wait goes wrong. */
uint64_t mxu_read(enum mxu_register reg)
{
	uint64_t value;

	if (reg == MXU_OWNER) {
		/* Pairs with the store in mxu_write(). */
		if (!atomic_exchange_explicit(&owned, true, memory_order_acquire))
			return 1;
		sched_yield();
		return 0;
	}
	value = registers[reg];
	if (reg == MXU_STATUS && value & MXU_STATUS_BUSY) {
		execute(registers[MXU_COMMAND]);
		registers[MXU_STATUS] = 0;
	}
	return value;
}

void mxu_write(enum mxu_register reg, uint64_t value)
{
	expect(atomic_load_explicit(&owned, memory_order_relaxed), "only the owner writes");
	expect(!registers[MXU_STATUS], "nothing is written while the unit is busy");
	registers[reg] = value;
	if (reg == MXU_COMMAND)
		registers[MXU_STATUS] = MXU_STATUS_BUSY;
	if (reg == MXU_OWNER)
		atomic_store_explicit(&owned, false, memory_order_release);
}
