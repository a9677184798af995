// SPDX-License-Identifier: MIT
/* The table of options: reading them, and describing them. */
#include "options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cut.h"
#include "fault.h"

#define MAX_POSITION 1000000
#define MAX_NUMBER 1000000000
#define MAX_SECONDS 1e9
#define FIRST_LONG_CODE 256 /* getopt_long() returns this plus the option's id */
#define OPERAND_CODE 1

enum option_kind {
	FLAG,
	WORD,
	LIST,
	PAIR,
	SECONDS,
	NUMBER,
	BY_POSITION,
	CUTS
};

struct option_row {
	const char *name, *value;
	enum option_kind kind;
	char letter;
	size_t field;
	const char *help;
};

#define FIELD(name) offsetof(struct settings, name)

static const struct option_row rows[OPTION_COUNT] = {
	[OPTION_ARG] = { "arg", "FILE", LIST, 0, FIELD(args),
			 "a .npy, .npz or safetensors file of arguments" },
	[OPTION_INFEED] = { "infeed", "FILE", LIST, 0, FIELD(infeeds),
			    "items for one tensor of the infeed, on its first axis" },
	[OPTION_OUT] = { "out", "DIR", WORD, 0, FIELD(out), "where results go; made if need be" },
	[OPTION_OUTPUT] = { "output", "FILE", WORD, 'o', FIELD(output),
			    "the file to write, which appears whole or not at all" },
	[OPTION_TIMEOUT] = { "timeout", "SECONDS", SECONDS, 0, FIELD(timeout),
			     "fail if the whole run takes longer" },
	[OPTION_PROFILE] = { "profile", NULL, FLAG, 0, FIELD(profile),
			     "print each instruction's time and source location" },
	[OPTION_COMPARE] = { "compare", "DEVICE", WORD, 0, FIELD(compare),
			     "run there too, and name the first instruction that differs" },
	[OPTION_TOLERANCE] = { "tolerance", "FRACTION", WORD, 0, FIELD(tolerance),
			       "let floats differ by this much of a tensor's largest value" },
	[OPTION_DEVICES] = { "devices", "N", NUMBER, 0, FIELD(devices),
			     "run on N devices of each host, from --device on" },
	[OPTION_ASSIGN] = { "assign", "D,D,...", WORD, 0, FIELD(assign),
			    "the device of each participant; 0,1,... by default" },
	[OPTION_SPLIT_ARG] = { "split-arg", "[N=]AXIS", CUTS, 0, FIELD(arg_splits),
			       "cut argument N, or all others, along an axis" },
	[OPTION_SPLIT_INFEED] = { "split-infeed", "[N=]AXIS", CUTS, 0, FIELD(infeed_splits),
				  "the same for each item of infeed tensor N" },
	[OPTION_GATHER] = { "gather", "[N=]AXIS", CUTS, 0, FIELD(gathers),
			    "join the parts of result N, or of all others" },
	[OPTION_PARTS] = { "parts", NULL, FLAG, 0, FIELD(parts),
			   "leave the other results in parts, instead of stacked" },
	[OPTION_REPLICAS] = { "replicas", "N", NUMBER, 0, FIELD(replicas),
			      "compile for N replicas, whatever the module says" },
	[OPTION_PARTITIONS] = { "partitions", "N", NUMBER, 0, FIELD(partitions),
				"compile for N partitions in each replica" },
	[OPTION_PRINT_AFTER] = { "print-after", "PASS", WORD, 0, FIELD(print_after),
				 "print the program after a pass, or after \"all\"" },
	[OPTION_TIME_PASSES] = { "time-passes", NULL, FLAG, 0, FIELD(time_passes),
				 "list the passes, with the time that each takes" },
	[OPTION_FUNCTION] = { "function", "NAME", WORD, 0, FIELD(function),
			      "the public function to enter, instead of main" },
	[OPTION_ARG_LAYOUT] = { "arg-layout", "N=LAYOUT", BY_POSITION, 0, FIELD(arg_layouts),
				"a layout such as {0,1}, or \"auto\", for argument N" },
	[OPTION_RESULT_LAYOUT] = { "result-layout", "N=LAYOUT", BY_POSITION, 0,
				   FIELD(result_layouts), "the same for result N" },
	[OPTION_NO_OPTIMIZE] = { "no-optimize", NULL, FLAG, 0, FIELD(no_optimize),
				 "do not fold, simplify, fuse or reuse memory" },
	[OPTION_PACK] = { "pack", "IN.npy OUT.bin", PAIR, 0, FIELD(pack),
			  "write an array's bytes in the layout" },
	[OPTION_UNPACK] = { "unpack", "IN.bin OUT.npy", PAIR, 0, FIELD(unpack),
			    "read such bytes back into an array" },
	[OPTION_WATCH] = { "watch", NULL, FLAG, 0, FIELD(watch),
			   "go on printing what changes, until Ctrl-C" },
	[OPTION_LOG] = { "log", NULL, FLAG, 0, FIELD(log), "print the firmware's log instead" },
	[OPTION_RING] = { "ring", "REGISTER", WORD, 0, FIELD(ring),
			  "after the writes, ring doorbell or reset_doorbell" },
	[OPTION_FORCE] = { "force", NULL, FLAG, 0, FIELD(force),
			   "write although a driver is bound or the magic is wrong" },
	[OPTION_FULL] = { "full", NULL, FLAG, 0, FIELD(full),
			  "test all of the device memory, not samples" },
	[OPTION_WAIT] = { "wait", "SECONDS", SECONDS, 0, FIELD(wait),
			  "how long the card may take to answer; 10 by default" },
	[OPTION_INTERVAL] = { "interval", "SECONDS", SECONDS, 0, FIELD(interval),
			      "the time that each report covers; 1 by default" },
	[OPTION_REPORTS] = { "count", "N", NUMBER, 0, FIELD(count),
			     "print N reports and end; in JSON, each is one line" },
	[OPTION_DEVICE] = { "device", "NAME", WORD, 0, FIELD(device),
			    "a device, such as accel0, as tessera list names it" },
	[OPTION_JSON] = { "json", NULL, FLAG, 0, FIELD(json), "print one JSON object" },
	[OPTION_HELP] = { "help", NULL, FLAG, 'h', 0, "print this help" },
};

static bool takes(const struct command *command, int id)
{
	return (command->options | TAKES(HELP)) & (UINT64_C(1) << id);
}

static struct tsr_error *set_word(struct words *words, size_t index, const char *word)
{
	if (index >= words->count) {
		const char **items = reallocarray(words->items, index + 1, sizeof(*items));

		if (!items)
			return fault_no_memory();
		words->items = items;
		while (words->count <= index)
			items[words->count++] = NULL;
	}
	words->items[index] = word;
	return NULL;
}

static struct tsr_error *set_seconds(const struct option_row *row, double *seconds,
				     const char *text)
{
	char *end;

	*seconds = strtod(text, &end);
	if (*end || !(*seconds > 0 && *seconds <= MAX_SECONDS))
		return tsr_error_create(
			TSR_INVALID,
			"--%s takes seconds, above 0 and up to %.0f, such as 2.5, not \"%s\"",
			row->name, MAX_SECONDS, text);
	return NULL;
}

static struct tsr_error *set_number(const struct option_row *row, size_t *number, const char *text)
{
	char *end;

	*number = strtoul(text, &end, 10);
	if (*end || !*number || *number > MAX_NUMBER)
		return tsr_error_create(TSR_INVALID, "--%s takes a number from 1 to %d, not \"%s\"",
					row->name, MAX_NUMBER, text);
	return NULL;
}

static struct tsr_error *set_position(const struct option_row *row, struct words *words,
				      const char *text)
{
	char *end;
	unsigned long position = strtoul(text, &end, 10);

	if (end == text || *end != '=' || position > MAX_POSITION)
		return tsr_error_create(
			TSR_INVALID, "--%s takes a position and %s, not \"%s\"", row->name,
			row->kind == CUTS ? "an axis, such as 0=1" : "a layout, such as '0={0,1}'",
			text);
	if (position < words->count && words->items[position])
		return tsr_error_create(TSR_INVALID, "--%s is given twice for position %lu",
					row->name, position);
	return set_word(words, position, end + 1);
}

static struct tsr_error *set_cut(const struct option_row *row, struct cuts *cuts, const char *text)
{
	const char *equals = strchr(text, '=');
	struct cut cut;

	if (!cut_parse(equals ? equals + 1 : text, &cut))
		return tsr_error_create(
			TSR_INVALID,
			"--%s takes an axis, \"none\", or one of those for replicas and one for partitions, as in 0=1 or 0=none,1, not \"%s\"",
			row->name, text);
	if (equals)
		return set_position(row, &cuts->each, text);
	if (cuts->rest)
		return tsr_error_create(TSR_INVALID, "--%s is given twice without a position",
					row->name);
	cuts->rest = text;
	return NULL;
}

static struct tsr_error *set_option(const struct option_row *row, struct settings *settings,
				    int argc, char **argv)
{
	void *field = (char *)settings + row->field;
	struct words *words = field;

	if (row->value && !*optarg)
		return tsr_error_create(TSR_INVALID, "--%s needs %s, but is empty", row->name,
					row->value);
	switch (row->kind) {
	case FLAG:
		*(bool *)field = true;
		return NULL;
	case WORD:
		*(const char **)field = optarg;
		return NULL;
	case LIST:
		return set_word(words, words->count, optarg);
	case PAIR:
		if (optind == argc || strncmp(argv[optind], "--", 2) == 0)
			return tsr_error_create(TSR_INVALID, "--%s needs two files: %s", row->name,
						row->value);
		TRY(set_word(words, 0, optarg));
		return set_word(words, 1, argv[optind++]);
	case SECONDS:
		return set_seconds(row, field, optarg);
	case NUMBER:
		return set_number(row, field, optarg);
	case CUTS:
		return set_cut(row, field, optarg);
	default:
		return set_position(row, words, optarg);
	}
}

static struct tsr_error *set_operand(const struct command *command, struct settings *settings,
				     const char *word)
{
	if (command->many_operands)
		return set_word(&settings->operands, settings->operands.count, word);
	if (!command->operand || settings->operand)
		return tsr_error_create(TSR_INVALID, "\"%s\" is one word too many%s", word,
					takes(command, OPTION_ARG) ?
						": each file needs its own --arg or --infeed" :
						"");
	settings->operand = word;
	return NULL;
}

/* The id of the option for which getopt_long() returned @code, or -1. */
static int find_option(int code)
{
	for (int id = 0; id < OPTION_COUNT; id++) {
		if (code == FIRST_LONG_CODE + id || (code && code == rows[id].letter))
			return id;
	}
	return -1;
}

static struct tsr_error *refuse(const struct command *command, int code, const char *word)
{
	int id = find_option(optopt);

	if (id >= 0 && code == ':')
		return tsr_error_create(TSR_INVALID, "%s needs %s", word, rows[id].value);
	if (id >= 0 && optopt >= FIRST_LONG_CODE)
		return tsr_error_create(TSR_INVALID, "--%s takes no value", rows[id].name);
	if (optopt)
		return tsr_error_create(TSR_INVALID, "%s has no option -%c", command->name, optopt);
	return tsr_error_create(TSR_INVALID, "%s has no option %s", command->name, word);
}

/* getopt_long() takes any unique prefix, which a later option could make ambiguous. */
static struct tsr_error *check_spelling(int id, char **argv)
{
	const char *word = argv[optind - (optarg && optarg == argv[optind - 1] ? 2 : 1)];
	int length = (int)strcspn(word, "=");

	if ((size_t)length == strlen("--") + strlen(rows[id].name))
		return NULL;
	return tsr_error_create(TSR_INVALID, "options cannot be shortened: for %.*s, write --%s",
				length, word, rows[id].name);
}

static void describe_for_getopt(const struct command *command, char *letters, struct option *longs)
{
	/* Operands come back in order, and a missing value is told from an unknown option. */
	letters = stpcpy(letters, "-:");
	for (int id = 0; id < OPTION_COUNT; id++) {
		const struct option_row *row = &rows[id];

		if (!takes(command, id))
			continue;
		*longs++ = (struct option){ row->name, row->value ? required_argument : no_argument,
					    NULL, FIRST_LONG_CODE + id };
		if (row->letter)
			letters += sprintf(letters, "%c%s", row->letter, row->value ? ":" : "");
	}
}

struct tsr_error *options_parse(const struct command *command, int argc, char **argv,
				struct settings *settings, bool *help)
{
	struct option longs[OPTION_COUNT + 1] = { 0 };
	char letters[2 * OPTION_COUNT + 3];
	const char *fault;
	int code;

	describe_for_getopt(command, letters, longs);
	while ((code = getopt_long(argc, argv, letters, longs, NULL)) != -1) {
		int id = find_option(code);

		if (code >= FIRST_LONG_CODE)
			TRY(check_spelling(id, argv));
		*help = id == OPTION_HELP;
		if (*help)
			return NULL;
		if (code == OPERAND_CODE)
			TRY(set_operand(command, settings, optarg));
		else if (id >= 0)
			TRY(set_option(&rows[id], settings, argc, argv));
		else
			return refuse(command, code, argv[optind - 1]);
	}
	while (optind < argc)
		TRY(set_operand(command, settings, argv[optind++]));
	if (command->operand && !settings->operand)
		return tsr_error_create(TSR_INVALID, "%s needs a %s", command->name,
					command->operand);
	fault = command->check ? command->check(settings) : NULL;
	return fault ? tsr_error_create(TSR_INVALID, "%s", fault) : NULL;
}

void options_free(struct settings *settings)
{
	free(settings->operands.items);
	for (int id = 0; id < OPTION_COUNT; id++) {
		void *field = (char *)settings + rows[id].field;

		if (rows[id].kind == LIST || rows[id].kind == PAIR || rows[id].kind == BY_POSITION)
			free(((struct words *)field)->items);
		else if (rows[id].kind == CUTS)
			free(((struct cuts *)field)->each.items);
	}
}

void options_print_help(const struct command *command)
{
	printf("Usage: tessera %s %s%s%s\n\n%s\nOptions:\n", command->name, command->operand ?: "",
	       command->operand ? " " : "", command->synopsis, command->description);
	for (int id = 0; id < OPTION_COUNT; id++) {
		const struct option_row *row = &rows[id];
		char letter[] = { '-', row->letter, ',', ' ', '\0' }, form[64];

		if (!takes(command, id))
			continue;
		snprintf(form, sizeof(form), "%s--%s %s", row->letter ? letter : "", row->name,
			 row->value ?: "");
		printf("  %-24s  %s\n", form, row->help);
	}
	printf("\nExamples:\n%s", command->examples);
}
