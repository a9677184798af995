// SPDX-License-Identifier: MIT
/* The examples do what their first comments say. Usage: examples server|linked-read PATH */
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fixture.h"

#define CLIENTS 4
#define ROUNDS 5
#define REQUEST 256
#define RECORD 1024

static const char *example;

/* Returns its output and its errors, as one stream. */
static FILE *start(const char *program, const char *argument, pid_t *child)
{
	int ends[2];

	assert_int_equal(pipe(ends), 0);
	*child = fork();
	if (!*child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		dup2(ends[1], STDOUT_FILENO);
		dup2(ends[1], STDERR_FILENO);
		execl(program, program, argument, NULL);
		_exit(127);
	}
	close(ends[1]);
	return fdopen(ends[0], "r");
}

static int finish(FILE *output, pid_t child)
{
	int status;

	assert_int_equal(waitpid(child, &status, 0), child);
	fclose(output);
	return status;
}

static void send_request(int client, float first)
{
	float values[REQUEST] = { first, 64 - first };

	assert_int_equal(write(client, values, 10), 10);
	assert_int_equal(write(client, (char *)values + 10, sizeof(values) - 10),
			 sizeof(values) - 10);
}

static void the_server_answers_several_clients_and_meters_them(void **state)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	char folder[] = "/tmp/tessera-server-XXXXXX", line[256] = "";
	float reply[REQUEST];
	int clients[CLIENTS];
	FILE *output;
	pid_t server;

	assert_non_null(mkdtemp(folder));
	snprintf(address.sun_path, sizeof(address.sun_path), "%s/socket", folder);
	output = start(example, address.sun_path, &server);
	assert_non_null(fgets(line, sizeof(line), output));
	assert_string_equal(line, "listening\n");
	for (int i = 0; i < CLIENTS; i++) {
		clients[i] = socket(AF_UNIX, SOCK_STREAM, 0);
		assert_int_equal(connect(clients[i], (void *)&address, sizeof(address)), 0);
	}
	for (int round = 0; round < ROUNDS; round++) {
		for (int i = 0; i < CLIENTS; i++)
			send_request(clients[i], (float)(round * CLIENTS + i));
		for (int i = CLIENTS - 1; i >= 0; i--) {
			assert_int_equal(recv(clients[i], reply, sizeof(reply), MSG_WAITALL),
					 sizeof(reply));
			assert_true(reply[0] * 64 == (float)(round * CLIENTS + i));
		}
	}
	while (strcmp(line, "served 20\n") != 0)
		assert_non_null(fgets(line, sizeof(line), output));
	send_request(clients[0], 1);
	for (int i = 0; i < CLIENTS; i++)
		close(clients[i]);
	kill(server, SIGTERM);
	assert_int_equal(finish(output, server), 0);
	assert_int_equal(rmdir(folder), 0);
}

static void expect_sums(const char *path, const char *wanted, int code)
{
	char text[256] = "";
	pid_t child;
	FILE *output = start(example, path, &child);

	assert_true(fread(text, 1, sizeof(text) - 1, output) > 0);
	assert_non_null(strstr(text, wanted));
	assert_int_equal(finish(output, child), W_EXITCODE(code, 0));
}

static void the_linked_read_sums_each_record(void **state)
{
	char path[] = "/tmp/tessera-records-XXXXXX";
	int file = mkstemp(path);

	for (int i = 1; i <= 3; i++) {
		float record[RECORD] = { (float)i, [RECORD - 1] = 0.5f };

		assert_int_equal(write(file, record, sizeof(record)), sizeof(record));
	}
	expect_sums(path, "1.5\n2.5\n3.5\n", 0);
	assert_int_equal(write(file, "end", 3), 3);
	expect_sums(path, "ends with 3 bytes", 1);
	close(file);
	unlink(path);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest anywhere[] = {
		cmocka_unit_test(the_server_answers_several_clients_and_meters_them),
	};
	const struct CMUnitTest with_a_card[] = {
		cmocka_unit_test(the_linked_read_sums_each_record),
	};

	if (argc != 3)
		return 2;
	example = argv[2];
	if (strcmp(argv[1], "server") == 0)
		return cmocka_run_group_tests(anywhere, NULL, NULL);
	return cmocka_run_group_tests(with_a_card, NULL, NULL);
}
