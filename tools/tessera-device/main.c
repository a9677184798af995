// SPDX-License-Identifier: MIT
/* The command line of tessera-device. */
#include <err.h>
#include <fcntl.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "number.h"
#include "supervisor.h"

#define EXIT_USAGE 2
#define MEMORY_UNIT (1ULL << 20)
#define DEFAULT_MEMORY (4ULL << 30)
#define MAX_MEMORY (1ULL << 40)

static const char help[] =
	"Usage: tessera-device --socket PATH --guest-ram FILE [OPTION]...\n"
	"Be a Tessera card for one ivshmem-doorbell device of QEMU, until QEMU exits.\n"
	"To boot a guest that has a card, use tessera-vm, which runs this.\n"
	"\n"
	"  --socket PATH     listen for QEMU here\n"
	"  --socket-fd FD    or use this socket, whose other end QEMU has\n"
	"  --guest-ram FILE  the shared file that backs the RAM of the q35 guest\n"
	"  --memory SIZE     device memory, in whole MiB, such as 512M (default: 4G)\n"
	"  --threads N       the firmware's threads (default: one for each CPU)\n"
	"  --ready-fd FD     write a byte here, and close it, once QEMU may connect\n"
	"  --control-fd FD   take commands that inject faults from this socket\n"
	"  --riscv-rom FILE  run this boot ROM on qemu-system-riscv64, in place of the\n"
	"                    host's firmware; the driver then loads an image\n"
	"  --qemu-arg ARG    pass ARG to that QEMU\n"
	"  --guest-ram-size SIZE\n"
	"                    the size of the RAM, if its file is longer\n"
	"  --help            show this text\n"
	"  --version         show the version\n"
	"\n"
	"TESSERA_ISA chooses the instruction set of the firmware's engines.\n";

struct settings {
	struct tsr_endpoints endpoints;
	struct tsr_host_options host;
	struct tsr_riscv_options riscv;
	const char *guest_ram;
	uint64_t guest_ram_size; /* zero for all of the file */
	uint64_t memory;
};

static int read_fd(const char *option, const char *text)
{
	uint64_t fd;

	if (!tsr_number_parse(text, INT_MAX, &fd) || fcntl((int)fd, F_GETFD) < 0)
		errx(EXIT_USAGE, "%s takes an open descriptor, and '%s' is not one", option, text);
	return (int)fd;
}

static uint64_t read_memory(const char *option, const char *text)
{
	uint64_t size;

	if (!tsr_number_parse(text, MAX_MEMORY, &size) || !size || size % MEMORY_UNIT)
		errx(EXIT_USAGE, "%s takes whole MiB from 1M to 1T, not '%s'", option, text);
	return size;
}

static unsigned int read_threads(const char *text)
{
	uint64_t threads;

	if (!tsr_number_parse(text, TSR_HOST_MAX_THREADS, &threads) || !threads)
		errx(EXIT_USAGE, "--threads takes a number from 1 to %d, not '%s'",
		     TSR_HOST_MAX_THREADS, text);
	return (unsigned int)threads;
}

static void add_qemu_arg(struct tsr_riscv_options *riscv, const char *word)
{
	for (int i = 0; i < TSR_RISCV_MAX_QEMU_ARGS; i++) {
		if (!riscv->qemu_args[i]) {
			riscv->qemu_args[i] = word;
			return;
		}
	}
	errx(EXIT_USAGE, "--qemu-arg can be given at most %d times", TSR_RISCV_MAX_QEMU_ARGS);
}

static _Noreturn void print_and_exit(const char *text)
{
	if (fputs(text, stdout) < 0 || fflush(stdout))
		err(EXIT_FAILURE, "cannot write to standard output");
	exit(EXIT_SUCCESS);
}

static void take_option(struct settings *settings, int option, const char *value)
{
	switch (option) {
	case 's':
		settings->endpoints.socket_path = value;
		break;
	case 'S':
		settings->endpoints.socket = read_fd("--socket-fd", value);
		break;
	case 'g':
		settings->guest_ram = value;
		break;
	case 'm':
		settings->memory = read_memory("--memory", value);
		break;
	case 'G':
		settings->guest_ram_size = read_memory("--guest-ram-size", value);
		break;
	case 'R':
		settings->riscv.rom = value;
		break;
	case 'q':
		add_qemu_arg(&settings->riscv, value);
		break;
	case 't':
		settings->host.threads = read_threads(value);
		break;
	case 'r':
		settings->endpoints.ready = read_fd("--ready-fd", value);
		break;
	case 'c':
		settings->endpoints.control = read_fd("--control-fd", value);
		break;
	case 'h':
		print_and_exit(help);
	case 'V':
		print_and_exit("tessera-device " TSR_DEVICE_VERSION "\n");
	default:
		errx(EXIT_USAGE, "see tessera-device --help");
	}
}

static void read_settings(struct settings *settings, int argc, char **argv)
{
	static const struct option options[] = {
		{ "socket", required_argument, NULL, 's' },
		{ "socket-fd", required_argument, NULL, 'S' },
		{ "guest-ram", required_argument, NULL, 'g' },
		{ "memory", required_argument, NULL, 'm' },
		{ "threads", required_argument, NULL, 't' },
		{ "ready-fd", required_argument, NULL, 'r' },
		{ "control-fd", required_argument, NULL, 'c' },
		{ "guest-ram-size", required_argument, NULL, 'G' },
		{ "riscv-rom", required_argument, NULL, 'R' },
		{ "qemu-arg", required_argument, NULL, 'q' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'V' },
		{},
	};
	const char *isa = getenv("TESSERA_ISA");
	int option;

	*settings = (struct settings){
		.endpoints = { .socket = -1, .ready = -1, .control = -1 },
		.host = { .spin_ns = TSR_HOST_DEFAULT_SPIN, .isa = isa && *isa ? isa : NULL },
		.memory = DEFAULT_MEMORY,
	};
	while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1)
		take_option(settings, option, optarg);
	if (optind < argc)
		errx(EXIT_USAGE, "'%s' is not an option: see tessera-device --help", argv[optind]);
	if (!settings->endpoints.socket_path == (settings->endpoints.socket < 0))
		errx(EXIT_USAGE, "give one of --socket and --socket-fd: see tessera-device --help");
	if (!settings->guest_ram)
		errx(EXIT_USAGE, "--guest-ram is missing: see tessera-device --help");
	if (settings->riscv.qemu_args[0] && !settings->riscv.rom)
		errx(EXIT_USAGE, "--qemu-arg needs --riscv-rom: see tessera-device --help");
}

static bool serve(struct tsr_board *board, const struct settings *settings)
{
	struct tsr_riscv riscv;
	bool served;

	if (!settings->riscv.rom)
		return tsr_supervise(board, &settings->endpoints);
	if (!tsr_riscv_open(&riscv, &settings->riscv, &board->card, board->bar, board->dma,
			    settings->guest_ram))
		return false;
	board->riscv = &riscv;
	served = tsr_supervise(board, &settings->endpoints);
	board->riscv = NULL;
	tsr_riscv_close(&riscv);
	return served;
}

int main(int argc, char **argv)
{
	struct settings settings;
	struct tsr_board board;
	struct tsr_dma dma;
	bool served = false;

	read_settings(&settings, argc, argv);
	if (!tsr_dma_open(&dma, settings.guest_ram))
		return EXIT_FAILURE;
	if (tsr_dma_shorten(&dma, settings.guest_ram_size ?: dma.size) &&
	    tsr_board_open(&board, &dma, settings.memory, &settings.host)) {
		served = serve(&board, &settings);
		tsr_board_close(&board);
	}
	tsr_dma_close(&dma);
	return served ? EXIT_SUCCESS : EXIT_FAILURE;
}
