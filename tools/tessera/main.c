// SPDX-License-Identifier: MIT
/* The table of subcommands, and the exit status. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fault.h"
#include "options.h"

static const struct command *const commands[] = {
	/* For programmers. */
	&run_command,
	&compile_command,
	&inspect_command,
	&layout_command,
	&bench_command,
	/* For operators. */
	&list_command,
	&top_command,
	&metrics_command,
	&doctor_command,
	&reset_command,
	&dump_command,
	&cdi_command,
	/* For bring-up. */
	&pci_command,
	&regs_command,
	&selftest_command,
};

static void print_help(FILE *to)
{
	fputs("Usage: tessera COMMAND [OPTION]...\n\n"
	      "Compiles StableHLO programs, runs them on a Tessera device, and looks after cards.\n\n"
	      "Commands:\n",
	      to);
	for (size_t i = 0; i < COUNT(commands); i++)
		fprintf(to, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
	fputs("\nExample:\n"
	      "  tessera run model.mlir --arg x.npy --out results\n\n"
	      "\"tessera COMMAND --help\" describes a command, and \"tessera --version\" this release.\n"
	      "The exit status is 0 for success, 1 for a failure and 2 for wrong usage.\n",
	      to);
}

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < COUNT(commands); i++) {
		if (strcmp(name, commands[i]->name) == 0)
			return commands[i];
	}
	return NULL;
}

static int run(const struct command *command, int argc, char **argv)
{
	struct settings settings = { 0 };
	int status = EXIT_SUCCESS;
	bool help = false;
	struct tsr_error *error = options_parse(command, argc, argv, &settings, &help);

	if (error) {
		fault_print(error);
		fprintf(stderr, "Try \"tessera %s --help\".\n", command->name);
		status = EXIT_USAGE;
	} else if (help) {
		options_print_help(command);
	} else {
		error = command->run(&settings);
		if (error) {
			fault_print(error);
			status = EXIT_FAILURE;
		}
	}
	options_free(&settings);
	return status;
}

/* How many words a --device option takes up at the start of @words. */
static int device_words(char **words)
{
	if (strcmp(words[0], "--device") == 0)
		return 2;
	return strncmp(words[0], "--device=", strlen("--device=")) == 0;
}

static int dispatch(int argc, char **argv)
{
	const struct command *command;
	const char *name;
	int skip = argc > 1 ? device_words(argv + 1) : 0;

	if (argc < 2 + skip) {
		print_help(stderr);
		return EXIT_USAGE;
	}
	name = argv[1 + skip];
	if (strcmp(name, "--version") == 0) {
		puts("tessera " VERSION);
		return EXIT_SUCCESS;
	}
	if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
		command = argc > 2 + skip ? find_command(argv[2 + skip]) : NULL;
		if (command)
			options_print_help(command);
		else
			print_help(stdout);
		return EXIT_SUCCESS;
	}
	command = find_command(name);
	if (!command) {
		fprintf(stderr, "tessera: there is no command \"%s\"\nTry \"tessera --help\".\n",
			name);
		return EXIT_USAGE;
	}
	/* A --device in front of the command is one of the command's options. */
	memmove(argv + 2, argv + 1, skip * sizeof(*argv));
	return run(command, argc - 1, argv + 1);
}

int main(int argc, char **argv)
{
	int status;

	/* A write past "ulimit -f" then fails like any other, and its draft is removed. */
	signal(SIGXFSZ, SIG_IGN);
	status = dispatch(argc, argv);
	if ((fflush(stdout) || ferror(stdout)) && status == EXIT_SUCCESS) {
		fprintf(stderr, "tessera: cannot write to standard output: %s\n", strerror(errno));
		return EXIT_FAILURE;
	}
	return status;
}
