// SPDX-License-Identifier: MIT
/*
 * A server with one thread and one epoll loop, which never blocks on the device.
 *
 *	epoll-server SOCKET
 *
 * A client sends 256 floats and gets them back divided by their sum, as often as it likes. Each
 * client has a queue of its own. A second program, launched once, is fed the number of replies and
 * feeds back the total, which the server prints. SIGINT or SIGTERM ends it.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* for accept4() */
#endif
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <tessera/tessera.h>

#define LENGTH 256
#define MAX_CLIENTS 64

static const char normalise_source[] =
	"!v = tensor<256xf32>\n"
	"func.func @main(%x: !v) -> !v {\n"
	"  %zero = stablehlo.constant dense<0.0> : tensor<f32>\n"
	"  %sum = stablehlo.reduce(%x init: %zero) applies stablehlo.add\n"
	"      across dimensions = [0] : (!v, tensor<f32>) -> tensor<f32>\n"
	"  %sums = stablehlo.broadcast_in_dim %sum, dims = [] : (tensor<f32>) -> !v\n"
	"  %y = stablehlo.divide %x, %sums : !v\n"
	"  return %y : !v\n"
	"}\n";

static const char meter_source[] =
	"!t = !stablehlo.token\n"
	"func.func @main() {\n"
	"  %zero = stablehlo.constant dense<0> : tensor<i64>\n"
	"  %start = stablehlo.after_all : !t\n"
	"  %end:2 = stablehlo.while(%total = %zero, %t = %start) : tensor<i64>, !t cond {\n"
	"    %more:2 = stablehlo.custom_call @tessera.infeed_ready(%t) : (!t) -> (tensor<i1>, !t)\n"
	"    stablehlo.return %more#0 : tensor<i1>\n"
	"  } do {\n"
	"    %in:2 = \"stablehlo.infeed\"(%t) : (!t) -> (tensor<i64>, !t)\n"
	"    %next = stablehlo.add %total, %in#0 : tensor<i64>\n"
	"    %out = \"stablehlo.outfeed\"(%next, %in#1) : (tensor<i64>, !t) -> !t\n"
	"    stablehlo.return %next, %out : tensor<i64>, !t\n"
	"  }\n"
	"  return\n"
	"}\n";

/* What epoll reports. A client is its index, and has one descriptor armed at a time. */
enum {
	LISTENER = MAX_CLIENTS,
	SIGNALS,
	INFEED,
	OUTFEED
};

struct client {
	struct tsr_queue *queue; /* NULL while the slot is free */
	struct tsr_buffer *buffer;
	struct tsr_event *done; /* while the device has the request */
	int socket;
	bool replying;
	size_t moved; /* bytes of the request, or of the reply */
	float request[LENGTH], reply[LENGTH];
};

static struct client clients[MAX_CLIENTS];
static struct tsr_device *device;
static struct tsr_executable *normalise;
static struct tsr_feed *infeed, *outfeed;
static int64_t unreported;
static int epoll;

static void check(struct tsr_error *error)
{
	if (!error)
		return;
	fprintf(stderr, "epoll-server: %s\n", tsr_error_message(error));
	exit(1);
}

static int check_system(int result, const char *call)
{
	if (result < 0)
		check(tsr_error_create(TSR_SYSTEM, "%s: %s", call, strerror(errno)));
	return result;
}

static bool would_block(struct tsr_error *error)
{
	if (tsr_error_code(error) != TSR_TIMED_OUT) {
		check(error);
		return false;
	}
	tsr_error_destroy(error);
	return true;
}

/* Asks for one report. */
static void arm(int fd, uint32_t events, uint32_t tag)
{
	struct epoll_event event = { events | EPOLLONESHOT, { .u32 = tag } };

	if (epoll_ctl(epoll, EPOLL_CTL_MOD, fd, &event))
		check_system(epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event), "epoll_ctl");
}

static void arm_feed(struct tsr_feed *feed, uint32_t tag)
{
	int fd = -1;

	check(tsr_feed_fd(feed, &fd));
	arm(fd, EPOLLIN, tag);
}

static void report_replies(void)
{
	struct tsr_tensor item = { .data = &unreported, .type = TSR_S64 };

	if (unreported && would_block(tsr_feed_push(infeed, &item, 1, TSR_NO_WAIT)))
		arm_feed(infeed, INFEED);
	else
		unreported = 0;
}

static void print_totals(void)
{
	int64_t total = 0;
	struct tsr_tensor item = { .data = &total, .type = TSR_S64 };

	while (!would_block(tsr_feed_pop(outfeed, &item, 1, TSR_NO_WAIT)))
		printf("served %lld\n", (long long)total);
	arm_feed(outfeed, OUTFEED);
}

/* The client has one request at a time, so its queue is never full. */
static void start_request(struct client *client)
{
	static const int64_t dims[] = { LENGTH };
	struct tsr_tensor tensor = { client->request, TSR_F32, 1, dims, NULL };
	struct tsr_copy_options copy = { .size = sizeof(copy), .queue = client->queue };
	struct tsr_launch_options launch = { .size = sizeof(launch), .queue = client->queue };
	struct tsr_event *written = NULL;
	int fd = -1;

	copy.flags = TSR_NONBLOCK | TSR_MORE;
	launch.flags = TSR_NONBLOCK | TSR_MORE;
	check(tsr_buffer_write(client->buffer, &tensor, &copy, &written));
	tsr_event_destroy(written);
	check(tsr_executable_launch(normalise, &client->buffer, 1, &client->buffer, 1, &launch,
				    NULL));
	copy.flags = TSR_NONBLOCK;
	tensor.data = client->reply;
	check(tsr_buffer_read(client->buffer, &tensor, &copy, &client->done));
	check(tsr_event_fd(client->done, &fd));
	arm(fd, EPOLLIN, client - clients);
}

static void drop_client(struct client *client)
{
	close(client->socket);
	tsr_event_destroy(client->done);
	tsr_buffer_destroy(client->buffer);
	tsr_queue_destroy(client->queue);
	client->queue = NULL;
}

static void serve_client(struct client *client)
{
	size_t left = sizeof(client->request) - client->moved;
	char *bytes = (char *)(client->replying ? client->reply : client->request) + client->moved;
	ssize_t count;

	if (client->done) {
		check(tsr_event_wait(client->done, TSR_NO_WAIT));
		tsr_event_destroy(client->done);
		client->done = NULL;
		unreported++;
		report_replies();
	}
	count = client->replying ? send(client->socket, bytes, left, MSG_NOSIGNAL) :
				   recv(client->socket, bytes, left, 0);
	if (!count || (count < 0 && errno != EAGAIN)) {
		drop_client(client);
		return;
	}
	client->moved += count < 0 ? 0 : count;
	if (client->moved == sizeof(client->request)) {
		client->moved = 0;
		client->replying = !client->replying;
		if (client->replying) {
			start_request(client);
			return;
		}
	}
	arm(client->socket, client->replying ? EPOLLOUT : EPOLLIN, client - clients);
}

static void accept_client(int listener)
{
	const struct tsr_program *program = tsr_executable_program(normalise);
	int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK), slot = 0;

	arm(listener, EPOLLIN, LISTENER);
	while (slot < MAX_CLIENTS && clients[slot].queue)
		slot++;
	if (fd < 0)
		return;
	if (slot == MAX_CLIENTS) {
		close(fd);
		return;
	}
	clients[slot] = (struct client){ .socket = fd };
	check(tsr_queue_create(device, NULL, &clients[slot].queue));
	check(tsr_buffer_create(device, tsr_program_arg(program, 0)->shape, &clients[slot].buffer));
	arm(fd, EPOLLIN, slot);
}

static struct tsr_executable *load(const char *source)
{
	struct tsr_executable *executable = NULL;
	struct tsr_program *program = NULL;

	check(tsr_program_compile(source, strlen(source), NULL, &program));
	check(tsr_executable_load(device, program, &executable));
	tsr_program_release(program);
	return executable;
}

static void start_device(void)
{
	struct tsr_device_options options = { .size = sizeof(options), .spin_ns = TSR_NO_SPIN };
	struct tsr_launch_options launch = { .size = sizeof(launch), .flags = TSR_NONBLOCK };
	struct tsr_executable *meter;

	check(tsr_device_open(NULL, &options, &device));
	normalise = load(normalise_source);
	meter = load(meter_source);
	check(tsr_feed_create(meter, TSR_INFEED, NULL, &infeed));
	check(tsr_feed_create(meter, TSR_OUTFEED, NULL, &outfeed));
	launch.infeed = infeed;
	launch.outfeed = outfeed;
	check(tsr_executable_launch(meter, NULL, 0, NULL, 0, &launch, NULL));
	tsr_executable_destroy(meter);
	arm_feed(outfeed, OUTFEED);
}

static void stop_device(void)
{
	for (int i = 0; i < MAX_CLIENTS; i++) {
		if (clients[i].queue)
			drop_client(&clients[i]);
	}
	tsr_feed_destroy(infeed);
	tsr_feed_destroy(outfeed);
	tsr_executable_destroy(normalise);
	tsr_device_close(device);
}

/* The library's threads block all signals, so blocking them here is enough for a signalfd. */
static void catch_signals(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	arm(check_system(signalfd(-1, &signals, 0), "signalfd"), EPOLLIN, SIGNALS);
}

int main(int argc, char **argv)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	struct epoll_event event = { 0 };
	int listener;

	if (argc != 2 || strlen(argv[1]) >= sizeof(address.sun_path)) {
		fputs("usage: epoll-server SOCKET\n", stderr);
		return 2;
	}
	setlinebuf(stdout);
	memcpy(address.sun_path, argv[1], strlen(argv[1]) + 1);
	epoll = check_system(epoll_create1(0), "epoll_create1");
	start_device();
	catch_signals();
	listener = check_system(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0), "socket");
	check_system(bind(listener, (struct sockaddr *)&address, sizeof(address)), argv[1]);
	check_system(listen(listener, MAX_CLIENTS), "listen");
	arm(listener, EPOLLIN, LISTENER);
	puts("listening");

	while (event.data.u32 != SIGNALS) {
		/* An io_uring completion interrupts the wait of the thread that submitted. */
		if (epoll_wait(epoll, &event, 1, -1) < 1)
			continue;
		if (event.data.u32 == LISTENER)
			accept_client(listener);
		else if (event.data.u32 == INFEED)
			report_replies();
		else if (event.data.u32 == OUTFEED)
			print_totals();
		else if (event.data.u32 < MAX_CLIENTS)
			serve_client(&clients[event.data.u32]);
	}
	unlink(argv[1]);
	stop_device();
	return 0;
}
