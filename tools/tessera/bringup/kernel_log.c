// SPDX-License-Identifier: MIT
/* What the driver has said of a card in the kernel's log. */
#include "bringup/kernel_log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define RECORD_SIZE 8192 /* a shorter read of /dev/kmsg may be refused */

const char *kernel_log_last(const struct function *function, char text[TEXT_SIZE])
{
	char record[RECORD_SIZE + 1], prefix[2 * NAME_SIZE];
	int log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	int skip = snprintf(prefix, sizeof(prefix), ";" DRIVER_NAME " %s: ", function->address);
	ssize_t length;

	*text = '\0';
	if (log < 0)
		return text;
	/* EPIPE tells of records that were overwritten meanwhile. */
	while ((length = read(log, record, RECORD_SIZE)) > 0 || (length < 0 && errno == EPIPE)) {
		const char *message;

		record[length < 0 ? 0 : length] = '\0';
		record[strcspn(record, "\n")] = '\0';
		message = strstr(record, prefix);
		if (strstr(record, "Initialized " DRIVER_NAME) && strstr(record, function->address))
			*text = '\0';
		/* The driver core follows the driver's reason with only its number. */
		else if (message && !(*text && strstr(message, "probe with driver")))
			snprintf(text, TEXT_SIZE, "%s", message + skip);
	}
	close(log);
	return text;
}
