// SPDX-License-Identifier: MIT
/* The card's board: its memory, its doorbells, and the life of the firmware's process. */
#include "board.h"

#include <endian.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spoiler.h"

/* The host reads the control page in the opposite order to these stores, with its own barriers. */
#define PUBLISH(field, value) __atomic_store_n(&(field), htole32(value), __ATOMIC_RELEASE)

static const struct tsr_board *board_of(const struct tsr_card_board *card)
{
	return (const void *)((const char *)card - offsetof(struct tsr_board, card));
}

static void *map_host(const struct tsr_card_board *card, uint64_t address, uint64_t length)
{
	return tsr_dma_map(board_of(card)->dma, address, length);
}

void tsr_board_interrupt(const struct tsr_board *board)
{
	eventfd_write(board->events[TSR_IVSHMEM_GUEST], 1);
}

static void interrupt(const struct tsr_card_board *card)
{
	const struct tsr_board *board = board_of(card);

	if (!tsr_tamper_loses_interrupt(board->tamper))
		tsr_board_interrupt(board);
}

static void fetched(const struct tsr_card_board *card, struct tsr_hw_command *command)
{
	tsr_tamper_with_command(board_of(card)->tamper, command);
	tsr_tamper_with_memory(board_of(card)->tamper, card->memory);
}

static const struct tsr_engines *engines(const struct tsr_card_board *card,
					 const struct tsr_engines *next)
{
	return tsr_spoiler_engines(board_of(card)->tamper, next);
}

static void posting(const struct tsr_card_board *card, struct tsr_hw_completion *completion)
{
	tsr_tamper_with_completion(board_of(card)->tamper, completion);
}

static void *map_shared(int fd, uint64_t size)
{
	int flags = fd < 0 ? MAP_SHARED | MAP_ANONYMOUS : MAP_SHARED;
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, 0);

	return memory == MAP_FAILED ? NULL : memory;
}

static bool make_memory(struct tsr_board *board)
{
	/* The size of a BAR is a power of two. The file is sparse, so the excess costs nothing. */
	board->bar_size = TSR_HW_MEMORY_OFFSET;
	while (board->bar_size < TSR_HW_MEMORY_OFFSET + board->card.memory_size)
		board->bar_size *= 2;

	board->bar = memfd_create("tessera-card", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (board->bar < 0 || ftruncate(board->bar, (off_t)board->bar_size) ||
	    fcntl(board->bar, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW))
		return false;
	board->card.control = map_shared(board->bar, board->bar_size);
	if (!board->card.control)
		return false;
	board->card.memory = (char *)board->card.control + TSR_HW_MEMORY_OFFSET;
	madvise(board->card.memory, board->card.memory_size, MADV_HUGEPAGE);
	madvise(board->card.control, board->bar_size, MADV_DONTDUMP);

	board->tamper = map_shared(-1, sizeof(*board->tamper));
	return board->tamper;
}

static bool make_events(struct tsr_board *board)
{
	for (int peer = 0; peer < TSR_IVSHMEM_NUM_PEERS; peer++) {
		/* QEMU would make them non-blocking anyway, for every process that has them. */
		board->events[peer] = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
		if (board->events[peer] < 0)
			return false;
	}
	board->card.doorbell = board->events[TSR_IVSHMEM_FIRMWARE];
	return true;
}

bool tsr_board_open(struct tsr_board *board, const struct tsr_dma *dma, uint64_t memory_size,
		    const struct tsr_host_options *options)
{
	*board = (struct tsr_board){
		.card.memory_size = memory_size,
		.card.map_host = map_host,
		.card.interrupt = interrupt,
		.card.fetched = fetched,
		.card.posting = posting,
		.card.engines = engines,
		.options = *options,
		.dma = dma,
		.bar = -1,
		.events = { -1, -1, -1 },
	};
	if (!make_memory(board) || !make_events(board)) {
		warn("cannot make a card with %" PRIu64 " MiB of memory", memory_size >> 20);
		tsr_board_close(board);
		return false;
	}
	tsr_board_identify(board);
	PUBLISH(board->card.control->state, TSR_HW_STATE_BOOTING);
	return true;
}

void tsr_board_close(struct tsr_board *board)
{
	tsr_board_halt(board);
	for (int peer = 0; peer < TSR_IVSHMEM_NUM_PEERS; peer++) {
		if (board->events[peer] >= 0)
			close(board->events[peer]);
	}
	if (board->tamper)
		munmap(board->tamper, sizeof(*board->tamper));
	if (board->card.control)
		munmap(board->card.control, board->bar_size);
	if (board->bar >= 0)
		close(board->bar);
}

void tsr_board_identify(struct tsr_board *board)
{
	struct tsr_hw_control *control = board->card.control;

	PUBLISH(control->version, TSR_HW_MAJOR << 16 | TSR_HW_MINOR);
	PUBLISH(control->doorbell, TSR_IVSHMEM_DOORBELL(TSR_IVSHMEM_FIRMWARE));
	PUBLISH(control->reset_doorbell, TSR_IVSHMEM_DOORBELL(TSR_IVSHMEM_BOARD));
	PUBLISH(control->memory_size_lo, (uint32_t)board->card.memory_size);
	PUBLISH(control->memory_size_hi, board->card.memory_size >> 32);
	PUBLISH(control->magic, TSR_HW_MAGIC);
}

static _Noreturn void run_firmware(const struct tsr_board *board, pid_t supervisor)
{
	sigset_t blocked;
	int error;

	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != supervisor)
		_exit(EXIT_FAILURE);
	prctl(PR_SET_NAME, "tessera-fw");

	/* A terminal signals both processes, and it is for the supervisor to act. */
	sigemptyset(&blocked);
	sigaddset(&blocked, SIGINT);
	sigaddset(&blocked, SIGHUP);
	sigprocmask(SIG_SETMASK, &blocked, NULL);

	if (board->riscv)
		tsr_riscv_run(board->riscv);
	error = tsr_card_run(&board->card, &board->options);
	if (error == ENOTSUP && board->options.isa)
		warnx("this processor has no instruction set '%s': change or unset TESSERA_ISA",
		      board->options.isa);
	else
		warnx("the firmware cannot boot: %s", strerror(error));
	_exit(EXIT_FAILURE);
}

void tsr_board_halt(struct tsr_board *board)
{
	if (!board->firmware)
		return;
	kill(board->firmware, SIGKILL);
	/* A process can be reaped only when all of its threads have ended. */
	while (waitpid(board->firmware, NULL, 0) < 0 && errno == EINTR)
		;
	board->firmware = 0;
}

void tsr_board_fail(struct tsr_board *board)
{
	struct tsr_hw_control *control = board->card.control;

	tsr_board_halt(board);
	/* The firmware may have given a better reason. */
	if (le32toh(control->state) != TSR_HW_STATE_FAILED) {
		PUBLISH(control->failure, TSR_HW_FAILURE_CRASH);
		PUBLISH(control->state, TSR_HW_STATE_FAILED);
	}
	tsr_board_interrupt(board);
}

void tsr_board_boot(struct tsr_board *board)
{
	pid_t supervisor = getpid();
	pid_t child = fork();

	if (child == 0)
		run_firmware(board, supervisor);
	if (child > 0) {
		board->firmware = child;
		return;
	}
	warn("cannot start the firmware");
	tsr_board_fail(board);
}

void tsr_board_check_firmware(struct tsr_board *board)
{
	int status;

	if (!board->firmware || waitpid(board->firmware, &status, WNOHANG) <= 0)
		return;
	board->firmware = 0;
	if (WIFSIGNALED(status))
		warnx("the firmware died (%s); the card waits for a reset",
		      strsignal(WTERMSIG(status)));
	tsr_board_fail(board);
}

void tsr_board_answer_reset(struct tsr_board *board)
{
	struct tsr_hw_control *control = board->card.control;
	eventfd_t rings;
	uint32_t request;

	/* Cleared before the request is read, so that a later one rings again. */
	eventfd_read(board->events[TSR_IVSHMEM_BOARD], &rings);
	request = le32toh(__atomic_load_n(&control->reset_request, __ATOMIC_ACQUIRE));
	if (board->ignores_resets || request == le32toh(control->reset_done))
		return;

	tsr_board_halt(board);
	eventfd_read(board->events[TSR_IVSHMEM_FIRMWARE], &rings);
	PUBLISH(control->start, 0);
	PUBLISH(control->failure, 0);
	PUBLISH(control->commands, 0);
	PUBLISH(control->completions, 0);
	PUBLISH(control->interrupts, 0);
	PUBLISH(control->sleeps, 0);
	PUBLISH(control->state, board->stuck_state ?: TSR_HW_STATE_BOOTING);
	PUBLISH(control->reset_done, request);
	board->resets++;
	if (!board->stuck_state)
		tsr_board_boot(board);
}
