// SPDX-License-Identifier: MIT
/* The loop that serves one QEMU for as long as it is connected. */
#include "supervisor.h"

#include <err.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "faults.h"

#define MAX_LINE 128

/* The guest's stores to BAR2 pass by unseen, so a stuck bit is put back this often. */
#define STUCK_BIT_MS 1

enum source {
	SIGNALS,
	LISTENER,
	QEMU,
	PROCESSOR,
	RESET,
	CONTROL,
	NUM_SOURCES
};

enum outcome {
	GO_ON,
	FINISHED,
	FAILED
};

struct supervisor {
	struct tsr_board *board;
	const char *socket_path;
	struct pollfd sources[NUM_SOURCES]; /* poll() passes over those that are -1 */
	char line[MAX_LINE];
	size_t line_length; /* MAX_LINE once the line is too long */
};

static void drop(struct supervisor *supervisor, enum source source)
{
	int *fd = &supervisor->sources[source].fd;

	if (*fd < 0)
		return;
	close(*fd);
	*fd = -1;
	if (source == LISTENER)
		unlink(supervisor->socket_path);
}

static enum outcome attach(struct supervisor *supervisor, int connection)
{
	struct tsr_board *board = supervisor->board;

	supervisor->sources[QEMU].fd = connection;
	if (!tsr_ivshmem_greet(connection, board->bar, board->events)) {
		if (errno == EPIPE || errno == ECONNRESET)
			return FINISHED;
		warn("cannot send the card to QEMU");
		return FAILED;
	}
	tsr_board_boot(board);
	return GO_ON;
}

static enum outcome on_signal(struct supervisor *supervisor, int fd)
{
	struct signalfd_siginfo info;

	if (read(fd, &info, sizeof(info)) != sizeof(info))
		return GO_ON;
	if (info.ssi_signo != SIGCHLD)
		return FINISHED;
	tsr_board_check_firmware(supervisor->board);
	return GO_ON;
}

static enum outcome on_connection(struct supervisor *supervisor, int fd)
{
	int connection = accept4(fd, NULL, NULL, SOCK_CLOEXEC);

	if (connection < 0) {
		warn("cannot accept QEMU's connection");
		return FAILED;
	}
	drop(supervisor, LISTENER);
	return attach(supervisor, connection);
}

/* QEMU never sends anything, so this is the end of the connection. */
static enum outcome on_qemu(struct supervisor *supervisor, int fd)
{
	return FINISHED;
}

static void set_tap(const struct tsr_board *board)
{
	if (board->riscv)
		tsr_riscv_tap(board->riscv, tsr_tamper_awaits_completion(board->tamper));
}

static enum outcome on_processor(struct supervisor *supervisor, int fd)
{
	tsr_riscv_serve(supervisor->board->riscv);
	set_tap(supervisor->board);
	return GO_ON;
}

static enum outcome on_reset(struct supervisor *supervisor, int fd)
{
	tsr_board_answer_reset(supervisor->board);
	return GO_ON;
}

static void end_line(struct supervisor *supervisor, int fd)
{
	char reply[TSR_FAULT_REPLY_SIZE] = "error: the line is too long\n";

	if (supervisor->line_length < MAX_LINE) {
		supervisor->line[supervisor->line_length] = '\0';
		tsr_fault_run(supervisor->board, supervisor->line, reply);
		set_tap(supervisor->board);
	}
	supervisor->line_length = 0;
	/* A peer that does not read its replies loses them, and cannot hold up a reset. */
	send(fd, reply, strlen(reply), MSG_DONTWAIT | MSG_NOSIGNAL);
}

static enum outcome on_control(struct supervisor *supervisor, int fd)
{
	char bytes[MAX_LINE];
	ssize_t count = recv(fd, bytes, sizeof(bytes), MSG_DONTWAIT);

	if (count == 0 || (count < 0 && errno != EAGAIN))
		drop(supervisor, CONTROL);
	for (ssize_t i = 0; i < count; i++) {
		if (bytes[i] == '\n')
			end_line(supervisor, fd);
		else if (supervisor->line_length < MAX_LINE)
			supervisor->line[supervisor->line_length++] = bytes[i];
	}
	return GO_ON;
}

static enum outcome (*const handlers[NUM_SOURCES])(struct supervisor *supervisor, int fd) = {
	[SIGNALS] = on_signal, [LISTENER] = on_connection, [QEMU] = on_qemu,
	[RESET] = on_reset,    [CONTROL] = on_control,	   [PROCESSOR] = on_processor,
};

static enum outcome step(struct supervisor *supervisor)
{
	struct tsr_tamper *tamper = supervisor->board->tamper;
	enum outcome outcome = GO_ON;

	tsr_tamper_with_memory(tamper, supervisor->board->card.memory);
	if (poll(supervisor->sources, NUM_SOURCES, tamper->stuck_mask ? STUCK_BIT_MS : -1) < 0) {
		if (errno == EINTR)
			return GO_ON;
		warn("cannot wait for QEMU");
		return FAILED;
	}
	for (int i = 0; i < NUM_SOURCES && outcome == GO_ON; i++) {
		if (supervisor->sources[i].revents)
			outcome = handlers[i](supervisor, supervisor->sources[i].fd);
	}
	return outcome;
}

static int catch_signals(void)
{
	sigset_t set;

	/* Were SIGCHLD left ignored by the parent, the firmware could not be waited for. */
	if (signal(SIGCHLD, SIG_DFL) == SIG_ERR || signal(SIGPIPE, SIG_IGN) == SIG_ERR)
		return -1;
	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	sigaddset(&set, SIGHUP);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	sigprocmask(SIG_BLOCK, &set, NULL);
	return signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

static enum outcome start(struct supervisor *supervisor, const struct tsr_endpoints *endpoints)
{
	/* Signals come first, so that none can leave the socket's file behind. */
	supervisor->sources[SIGNALS].fd = catch_signals();
	if (supervisor->sources[SIGNALS].fd < 0) {
		warn("cannot catch signals");
		return FAILED;
	}
	if (endpoints->socket_path) {
		supervisor->sources[LISTENER].fd = tsr_ivshmem_listen(endpoints->socket_path);
		if (supervisor->sources[LISTENER].fd < 0)
			return FAILED;
	}
	if (endpoints->ready >= 0 &&
	    (write(endpoints->ready, "\n", 1) != 1 || close(endpoints->ready))) {
		warn("cannot write to descriptor %d (--ready-fd)", endpoints->ready);
		return FAILED;
	}
	return endpoints->socket_path ? GO_ON : attach(supervisor, endpoints->socket);
}

bool tsr_supervise(struct tsr_board *board, const struct tsr_endpoints *endpoints)
{
	struct supervisor supervisor = { .board = board, .socket_path = endpoints->socket_path };
	enum outcome outcome;

	for (int i = 0; i < NUM_SOURCES; i++)
		supervisor.sources[i] = (struct pollfd){ .fd = -1, .events = POLLIN };
	supervisor.sources[RESET].fd = board->events[TSR_IVSHMEM_BOARD];
	supervisor.sources[PROCESSOR].fd = board->riscv ? board->riscv->calls : -1;
	supervisor.sources[CONTROL].fd = endpoints->control;

	outcome = start(&supervisor, endpoints);
	while (outcome == GO_ON)
		outcome = step(&supervisor);

	/* A guest that outlives the card need not wait for the heartbeat to tell it. */
	tsr_board_fail(board);
	drop(&supervisor, LISTENER);
	drop(&supervisor, QEMU);
	drop(&supervisor, SIGNALS);
	return outcome == FINISHED;
}
