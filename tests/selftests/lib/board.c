// SPDX-License-Identifier: MIT
/* What happens to the card behind the driver's back: faults (see docs/card.md) and unplugging. */
#include "board.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "card.h"
#include "check.h"
#include "files.h"

#define ROOT_PORT "/sys/bus/pci/devices/0000:00:10.0/"

/* The Slot Control register of QEMU's root port. It drops the card when the power goes off. */
#define SLOT_CONTROL 0x6c
#define SLOT_OFF 0x05c0
#define SLOT_ON 0x01c0

static int open_port(void)
{
	int port;

	/* It takes one opener at a time. */
	AWAIT((port = open(CONTROL_PORT, O_RDWR | O_CLOEXEC)) >= 0 || errno != EBUSY);
	CHECK(port >= 0);
	return port;
}

int64_t try_inject(const char *format, ...)
{
	int port = open_port();
	char line[256];
	va_list args;
	int length;

	va_start(args, format);
	length = vsnprintf(line, sizeof(line) - 1, format, args);
	va_end(args);
	line[length++] = '\n';
	CHECK_EQ(length, write(port, line, length));

	for (length = 0; !length || line[length - 1] != '\n';) {
		ssize_t count = read(port, line + length, sizeof(line) - 1 - length);

		CHECK(count > 0 || (count < 0 && errno == EINTR));
		length += count > 0 ? count : 0;
	}
	line[length] = '\0';
	close(port);
	return strncmp(line, "ok", 2) ? -1 : strtoll(line + 2, NULL, 10);
}

static void set_slot(uint16_t value)
{
	int config = open(ROOT_PORT "config", O_WRONLY | O_CLOEXEC);

	CHECK(config >= 0);
	CHECK_EQ(sizeof(value), pwrite(config, &value, sizeof(value), SLOT_CONTROL));
	close(config);
}

void board_power_off(void)
{
	/* The emulated card would go on with its DMA. */
	inject("halt");
	set_slot(SLOT_OFF);
}

void board_pull_out(void)
{
	board_power_off();
	/* QEMU raises no hotplug event for this, so the test stands in for the port's driver. */
	file_write(CARD_SYSFS "remove", "1");
}

void board_plug_in(void)
{
	set_slot(SLOT_ON);
	file_write("/sys/bus/pci/rescan", "1");
	CHECK(file_exists(CARD_SYSFS));
}

void driver_unbind(void)
{
	file_write(DRIVER_SYSFS "unbind", CARD_SLOT);
}

int try_bind(void)
{
	return file_try_write(DRIVER_SYSFS "bind", CARD_SLOT);
}

void board_restore(void)
{
	int fd;

	inject("heal");
	if (!file_exists(CARD_SYSFS))
		board_plug_in();
	if (!card_node())
		CHECK_EQ(0, try_bind());
	/* A reset that was under way when the fault ended may still fail. */
	AWAIT((fd = try_open()) >= 0);
	close(fd);
}
