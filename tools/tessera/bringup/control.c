// SPDX-License-Identifier: MIT
/* A card's control page, doorbell and memory, reached with no help from its driver. */
#include "bringup/control.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fault.h"

#define DOORBELL_END (DOORBELL_OFFSET + sizeof(uint32_t))

/* The kernel takes the mappings of a function away when it is removed, or claimed by a driver. */
static void on_bus_error(int signal)
{
	static const char text[] =
		"tessera: the card has been removed, or a driver has taken it (with iomem=relaxed, the kernel lets both have it)\n";

	(void)!write(STDERR_FILENO, text, sizeof(text) - 1);
	_exit(EXIT_FAILURE);
}

static struct tsr_error *refusal(const struct function *function, const char *path, int errnum)
{
	if (errnum == EACCES || errnum == EROFS)
		return tsr_error_create(TSR_DENIED, "it needs root%s to open %s",
					geteuid() ? " (sudo)" : " outside a container", path);
	if (errnum == EPERM)
		return tsr_error_create(
			TSR_DENIED,
			"the kernel forbids access to %s: it needs CAP_SYS_ADMIN, and no lockdown (which Secure Boot turns on)",
			path);
	/* This is CONFIG_IO_STRICT_DEVMEM. */
	if (errnum == EINVAL && *function->driver)
		return tsr_error_create(
			TSR_UNSUPPORTED,
			"the kernel keeps the card's registers for the driver %s: unbind that (echo %s >%s), or boot with iomem=relaxed",
			function->driver, function->address,
			FUNCTION_PATH(function, "driver/unbind"));
	return tsr_error_create(TSR_SYSTEM, "cannot use %s: %s", path, strerror(errnum));
}

struct tsr_error *control_map(const struct function *function, int bar, uint64_t offset,
			      uint64_t size, void **memory)
{
	char file[NAME_SIZE], path[FUNCTION_PATH_SIZE];
	void *mapped;
	int fd, errnum;

	if (function->bars[bar].is_io || function->bars[bar].size < offset + size)
		return tsr_error_create(TSR_INVALID, "BAR%d of %s is not memory of %s or more", bar,
					function->address, SIZE_TEXT(offset + size));
	snprintf(file, sizeof(file), "resource%d", bar);
	fd = open(function_path(function, file, path), O_RDWR | O_CLOEXEC);
	if (fd < 0)
		return refusal(function, path, errno);
	mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)offset);
	errnum = errno;
	close(fd);
	if (mapped == MAP_FAILED)
		return refusal(function, path, errnum);
	signal(SIGBUS, on_bus_error);
	*memory = mapped;
	return NULL;
}

/* Enabling is counted, and disabling leaves decoding on: so the pair leaves only that behind. */
static struct tsr_error *turn_decoding_on(const struct function *function)
{
	const char *path = FUNCTION_PATH(function, "enable");
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	bool done = fd >= 0 && pwrite(fd, "1", 1, 0) == 1 && pwrite(fd, "0", 1, 0) == 1;
	int errnum = errno;

	if (fd >= 0)
		close(fd);
	return done ? NULL : refusal(function, path, errnum);
}

struct tsr_error *control_open_view(const struct control *control, const char *name, FILE **view)
{
	char path[FUNCTION_PATH_SIZE];

	snprintf(path, sizeof(path), "/sys/kernel/debug/accel/%s/%s", control->function->address,
		 name);
	*view = fopen(path, "re");
	if (*view)
		return NULL;
	if (!function_is_bound(control->function))
		return tsr_error_create(TSR_DEVICE_LOST, "the driver has let go of the card");
	return tsr_error_create(TSR_DENIED,
				"while the driver is bound it needs debugfs, to read %s: %s", path,
				strerror(errno));
}

struct tsr_error *control_refresh(struct control *control)
{
	char line[2 * NAME_SIZE];
	bool failed;
	FILE *view;

	if (control->page)
		return NULL;
	TRY(control_open_view(control, "control", &view));
	while (fgets(line, sizeof(line), view)) {
		size_t length = strcspn(line, ":");
		uint32_t offset, value;

		if (!line[length] || !register_parse_offset(line, length, &offset) ||
		    !register_at(offset))
			continue;
		value = strtoul(line + length + 1, NULL, 16);
		memcpy((char *)&control->shown + offset, &value, sizeof(value));
	}
	failed = ferror(view);
	fclose(view);
	return failed ? tsr_error_create(TSR_DEVICE_LOST, "the driver has let go of the card") :
			NULL;
}

struct tsr_error *control_open(struct control *control, const struct function *function,
			       enum control_use use)
{
	struct tsr_error *error;
	void *page = NULL;

	*control = (struct control){ .function = function };
	if (!function->answers)
		return tsr_error_create(TSR_DEVICE_LOST,
					"%s does not answer in configuration space",
					function->address);
	if (!function->decodes_memory) {
		if (use == CONTROL_LOOK || *function->driver)
			return tsr_error_create(TSR_INVALID, "memory decoding is off");
		TRY(turn_decoding_on(function));
	}
	error = control_map(function, CONTROL_BAR, 0, TSR_HW_CONTROL_SIZE, &page);
	control->page = page;
	if (tsr_error_code(error) != TSR_UNSUPPORTED || use == CONTROL_MAP ||
	    strcmp(function->driver, DRIVER_NAME) != 0)
		return error;
	tsr_error_destroy(error);
	return control_refresh(control);
}

void control_close(struct control *control)
{
	if (control->page)
		munmap((void *)control->page, TSR_HW_CONTROL_SIZE);
	control->page = NULL;
}

uint32_t control_read(const struct control *control, uint32_t offset)
{
	uint32_t value;

	if (control->page)
		return le32toh(control->page[offset / sizeof(value)]);
	memcpy(&value, (const char *)&control->shown + offset, sizeof(value));
	return value;
}

uint64_t control_read_wide(const struct control *control, uint32_t offset)
{
	uint64_t high = register_is_wide(offset) ? control_read(control, offset + 4) : 0;

	return high << 32 | control_read(control, offset);
}

void control_write(const struct control *control, uint32_t offset, uint32_t value)
{
	control->page[offset / sizeof(value)] = htole32(value);
}

struct tsr_error *control_ring(const struct control *control, uint32_t offset)
{
	/* This read also pushes earlier writes out to the card. */
	uint32_t value = control_read(control, offset);
	void *registers = NULL;
	struct tsr_error *error =
		control_map(control->function, DOORBELL_BAR, 0, DOORBELL_END, &registers);

	if (!registers)
		return error;
	((volatile uint32_t *)registers)[DOORBELL_OFFSET / sizeof(value)] = htole32(value);
	munmap(registers, DOORBELL_END);
	return NULL;
}
