/* SPDX-License-Identifier: MIT */
/* Reading the text that the driver leaves in a devcoredump. */
#ifndef TOOL_OPERATE_CORE_DUMP_H
#define TOOL_OPERATE_CORE_DUMP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <tessera/error.h>
#include <tessera/hw.h>

#define DUMP_COMM_SIZE 16

enum record_kind {
	RECORD_REGISTER,
	RECORD_LOG,
	RECORD_RING,
	RECORD_DRIVER,
	RECORD_COMMAND,
	RECORD_COMPLETION,
	RECORD_QUEUE,
};

/* One line. Its numbers are as the driver wrote them, and may be anything. */
struct record {
	enum record_kind kind;
	const char *text; /* a line of the log, or the name of a register or a ring */
	uint64_t number; /* of a register, its value */
	uint64_t head, tail;
	uint64_t op, flags, type, context, queue, point, timeout_ns;
	uint64_t submitted, sent, finished, failed, status, where, detail;
	uint64_t uid, pid;
	uint8_t payload[sizeof(((struct tsr_hw_command *)0)->words)];
	char comm[DUMP_COMM_SIZE];
};

struct core_dump {
	char *text; /* which the strings point into */
	const char *device, *reason;
	struct record *records;
	size_t count;
	bool whole; /* otherwise it has the lines before the cut */
};

/* The file may be compressed with gzip. Free @dump after an error too. */
struct tsr_error *core_dump_read(struct core_dump *dump, const char *path);
void core_dump_free(struct core_dump *dump);

#endif
