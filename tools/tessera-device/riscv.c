// SPDX-License-Identifier: MIT
/*
 * A RISC-V processor for the board: QEMU, as the firmware's process. A reset kills it as it would
 * any firmware, so nothing in it has to work for its DMA to end.
 */
#include "riscv.h"

#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ports/riscv/board.h"

#include "ivshmem.h"

#define QEMU "qemu-system-riscv64"
#define MAX_OWN_ARGS 40
#define PAGE_FILE_SIZE 4096
#define HIGH_START (4ULL << 30)

_Static_assert(sizeof(struct tsr_riscv_board) <= PAGE_FILE_SIZE, "the registers fit their page");

struct command_line {
	const char *words[MAX_OWN_ARGS + TSR_RISCV_MAX_QEMU_ARGS];
	size_t count;
};

static uint64_t size_of(int fd)
{
	struct stat status;

	return fstat(fd, &status) ? 0 : (uint64_t)status.st_size;
}

static bool fits_windows(const struct tsr_riscv *riscv)
{
	uint64_t ram = size_of(riscv->ram_file);

	if (size_of(riscv->card_file) > TSR_RISCV_WINDOW_SIZE)
		warnx("a RISC-V card has at most %lluM of memory: lower --memory",
		      (TSR_RISCV_WINDOW_SIZE - TSR_HW_MEMORY_OFFSET) >> 20);
	else if (ram > TSR_RISCV_WINDOW_SIZE)
		warnx("a RISC-V card reaches at most %lluG of RAM: give the guest less",
		      TSR_RISCV_WINDOW_SIZE >> 30);
	else if (ram & (ram - 1))
		warnx("a RISC-V card needs the size of the RAM's file to be a power of two: "
		      "lengthen it, and give the RAM's own size with --guest-ram-size");
	else
		return true;
	return false;
}

static void describe_memory(const struct tsr_riscv *riscv, const struct tsr_dma *dma)
{
	const char *high = tsr_dma_map(dma, HIGH_START, 1);
	uint64_t low_size = high ? (uint64_t)(high - dma->ram) : dma->size;

	riscv->page->host[0] = (struct tsr_riscv_range){ 0, 0, low_size };
	riscv->page->host[1] =
		(struct tsr_riscv_range){ HIGH_START, low_size, dma->size - low_size };
	riscv->page->memory_size = riscv->card->memory_size;
}

static bool make_page(struct tsr_riscv *riscv)
{
	void *page;

	riscv->page_file = memfd_create("tessera-board", MFD_CLOEXEC);
	if (riscv->page_file < 0 || ftruncate(riscv->page_file, PAGE_FILE_SIZE))
		return false;
	page = mmap(NULL, PAGE_FILE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, riscv->page_file, 0);
	riscv->page = page == MAP_FAILED ? NULL : page;
	return riscv->page;
}

bool tsr_riscv_open(struct tsr_riscv *riscv, const struct tsr_riscv_options *options,
		    const struct tsr_card_board *card, int bar, const struct tsr_dma *dma,
		    const char *guest_ram)
{
	*riscv = (struct tsr_riscv){
		.options = options,
		.card = card,
		.page_file = -1,
		.card_file = bar,
		.ram_file = open(guest_ram, O_RDWR | O_CLOEXEC),
		.calls = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
	};
	if (riscv->ram_file < 0 || riscv->calls < 0 || !make_page(riscv)) {
		warn("cannot make a RISC-V card");
	} else if (access(options->rom, R_OK)) {
		warn("cannot read the boot ROM, %s", options->rom);
	} else if (fits_windows(riscv)) {
		describe_memory(riscv, dma);
		return true;
	}
	tsr_riscv_close(riscv);
	return false;
}

void tsr_riscv_close(struct tsr_riscv *riscv)
{
	const int fds[] = { riscv->page_file, riscv->ram_file, riscv->calls };

	if (riscv->page)
		munmap(riscv->page, PAGE_FILE_SIZE);
	for (size_t i = 0; i < sizeof(fds) / sizeof(fds[0]); i++) {
		if (fds[i] >= 0)
			close(fds[i]);
	}
}

static _Noreturn void give_up(const char *what)
{
	warn("%s", what);
	_exit(EXIT_FAILURE);
}

static __attribute__((format(printf, 3, 4))) void add(struct command_line *line, const char *option,
						      const char *format, ...)
{
	va_list args;
	char *value;

	va_start(args, format);
	if (vasprintf(&value, format, args) < 0)
		give_up("cannot start the processor");
	va_end(args);
	line->words[line->count++] = option;
	line->words[line->count++] = value;
}

static void add_window(struct command_line *line, enum tsr_riscv_slot slot, int file)
{
	if (fcntl(file, F_SETFD, 0))
		give_up("cannot pass memory to the processor");
	add(line, "-object",
	    "memory-backend-file,id=window%d,share=on,size=%" PRIu64 ",mem-path=/proc/self/fd/%d",
	    slot, size_of(file), file);
	add(line, "-device", "ivshmem-plain,addr=%d,memdev=window%d", slot, slot);
}

/* The greeting waits in the socket, and QEMU inherits both ends so that it never sees one close. */
static void add_board(struct command_line *line, const struct tsr_riscv *riscv)
{
	/* The processor is the guest of this connection, and any other peer is the board. */
	const int events[TSR_IVSHMEM_NUM_PEERS] = { riscv->card->doorbell, riscv->calls,
						    riscv->calls };
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) ||
	    !tsr_ivshmem_greet(ends[0], riscv->page_file, events))
		give_up("cannot connect the processor to the board");
	add(line, "-chardev", "socket,id=board,fd=%d", ends[1]);
	add(line, "-device", "ivshmem-doorbell,addr=%d,chardev=board,vectors=1",
	    TSR_RISCV_SLOT_BOARD);
}

void tsr_riscv_run(const struct tsr_riscv *riscv)
{
	const struct tsr_riscv_options *options = riscv->options;
	struct command_line line = { { QEMU, "-nodefaults", "-no-user-config" }, 3 };

	add(&line, "-display", "none");
	add(&line, "-machine", "virt,aia=aplic-imsic,dump-guest-core=off");
	add(&line, "-m", "%lluM", TSR_RISCV_RAM_SIZE >> 20);
	/* QEMU leaves out fences, and makes atomics plain, in a machine that has room for one hart. */
	add(&line, "-smp", "1,maxcpus=2");
	add(&line, "-accel", "tcg,thread=multi,tb-size=64");
	add(&line, "-bios", "%s", options->rom);
	add_board(&line, riscv);
	add_window(&line, TSR_RISCV_SLOT_CARD, riscv->card_file);
	add_window(&line, TSR_RISCV_SLOT_HOST, riscv->ram_file);
	for (size_t i = 0; i < TSR_RISCV_MAX_QEMU_ARGS && options->qemu_args[i]; i++)
		line.words[line.count++] = options->qemu_args[i];

	execvp(QEMU, (char **)line.words);
	give_up("cannot run " QEMU ", which Debian has in qemu-system-misc");
}

void tsr_riscv_serve(const struct tsr_riscv *riscv)
{
	const struct tsr_card_board *card = riscv->card;
	struct tsr_riscv_board *page = riscv->page;
	eventfd_t calls;

	/* Cleared before the page is read, so that a later call is not lost. */
	eventfd_read(riscv->calls, &calls);
	if (atomic_exchange(&page->interrupt, 0))
		card->interrupt(card);
	if (page->holding) {
		card->posting(card, &page->tapped);
		page->holding = 0;
		eventfd_write(card->doorbell, 1);
	}
}

void tsr_riscv_tap(const struct tsr_riscv *riscv, bool tapping)
{
	riscv->page->tapping = tapping;
}
