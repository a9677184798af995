/* SPDX-License-Identifier: MIT */
/* What a subcommand is, and what the command line can tell it. */
#ifndef TOOL_COMMAND_H
#define TOOL_COMMAND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <tessera/error.h>

#define COUNT(array) (sizeof(array) / sizeof(*(array)))
#define EXIT_USAGE 2

struct words {
	const char **items;
	size_t count;
};

/* The axes that an option gives, as text: for some tensors by position, and for the rest. */
struct cuts {
	struct words each;
	const char *rest;
};

struct settings {
	const char *operand;
	struct words operands; /* of a command that takes any number */
	const char *device, *function, *out, *output, *print_after;
	const char *compare, *tolerance;
	struct words args, infeeds;
	struct words arg_layouts, result_layouts; /* by position, with NULL in the gaps */
	struct words pack, unpack; /* the input and then the output, or nothing */
	double timeout; /* in seconds, or 0 */
	bool json, no_optimize, profile, time_passes;

	size_t devices, replicas, partitions; /* or 0 */
	const char *assign;
	struct cuts arg_splits, infeed_splits, gathers;
	bool parts;

	const char *ring;
	double wait; /* in seconds, or 0 */
	bool force, full, log, watch;

	double interval; /* in seconds, or 0 */
	size_t count; /* or 0 */
};

/* In the order in which help lists them. */
enum option_id {
	OPTION_ARG,
	OPTION_INFEED,
	OPTION_OUT,
	OPTION_OUTPUT,
	OPTION_TIMEOUT,
	OPTION_PROFILE,
	OPTION_COMPARE,
	OPTION_TOLERANCE,
	OPTION_DEVICES,
	OPTION_ASSIGN,
	OPTION_SPLIT_ARG,
	OPTION_SPLIT_INFEED,
	OPTION_GATHER,
	OPTION_PARTS,
	OPTION_PRINT_AFTER,
	OPTION_TIME_PASSES,
	OPTION_REPLICAS,
	OPTION_PARTITIONS,
	OPTION_FUNCTION,
	OPTION_ARG_LAYOUT,
	OPTION_RESULT_LAYOUT,
	OPTION_NO_OPTIMIZE,
	OPTION_PACK,
	OPTION_UNPACK,
	OPTION_WATCH,
	OPTION_LOG,
	OPTION_RING,
	OPTION_FORCE,
	OPTION_FULL,
	OPTION_WAIT,
	OPTION_INTERVAL,
	OPTION_REPORTS,
	OPTION_DEVICE,
	OPTION_JSON,
	OPTION_HELP,
	OPTION_COUNT,
};

_Static_assert(OPTION_COUNT <= 64, "each option needs a bit of struct command's");

#define TAKES(name) (UINT64_C(1) << OPTION_##name)

/* What compile_program() reads. */
#define TAKES_COMPILE_OPTIONS                                                        \
	(TAKES(REPLICAS) | TAKES(PARTITIONS) | TAKES(FUNCTION) | TAKES(ARG_LAYOUT) | \
	 TAKES(RESULT_LAYOUT) | TAKES(NO_OPTIMIZE))

struct command {
	const char *name;
	const char *operand; /* what help calls the one that it needs, or NULL */
	const char *synopsis; /* what follows the operand */
	const char *summary, *description, *examples;
	uint64_t options;
	bool many_operands; /* it takes any number, and its synopsis names them */

	/* Says what is wrong with the options taken together, or returns NULL. May be NULL. */
	const char *(*check)(const struct settings *settings);
	struct tsr_error *(*run)(const struct settings *settings);
};

extern const struct command bench_command;
extern const struct command cdi_command;
extern const struct command compile_command;
extern const struct command doctor_command;
extern const struct command dump_command;
extern const struct command inspect_command;
extern const struct command layout_command;
extern const struct command list_command;
extern const struct command metrics_command;
extern const struct command pci_command;
extern const struct command regs_command;
extern const struct command reset_command;
extern const struct command run_command;
extern const struct command selftest_command;
extern const struct command top_command;

#endif
