// SPDX-License-Identifier: MIT
/* The state that tests share: noted before each, and put back and checked for leaks after it. */
#include "state.h"

#include <stdio.h>
#include <unistd.h>

#include "board.h"
#include "card.h"
#include "check.h"
#include "files.h"

#define MODULE_USERS "/sys/module/tessera/refcnt"
#define MAX_LOG_LINES 10

static const char *const settings[NUM_SETTINGS] = {
	PARAMETERS "watchdog_ms",
	PARAMETERS "heartbeat_timeout_ms",
	PARAMETERS "reply_timeout_ms",
	CARD_SYSFS "user_limits/device_memory",
	CARD_SYSFS "user_limits/host_memory",
	CARD_SYSFS "user_limits/contexts",
	CARD_SYSFS "user_limits/queues",
	CARD_SYSFS "user_limits/commands",
	CARD_SYSFS "user_limits/buffers",
	CARD_SYSFS "user_limits/programs",
	CARD_SYSFS "user_limits/program_memory",
};

static int kernel_log;

/* Before the harness forks, so that each teardown reads on from where the last one stopped. */
static __attribute__((constructor)) void open_log(void)
{
	if (!file_exists(CONTROL_PORT))
		FAIL("there is no " CONTROL_PORT ": run this under tessera-vm");
	kernel_log = log_open();
}

void state_save(struct state *state)
{
	board_restore();
	for (int i = 0; i < NUM_SETTINGS; i++)
		state->settings[i] = file_number(settings[i]);
	/* A busy host must not pass for a dead card. A test that needs a time-out sets its own. */
	file_write_number(PARAMETERS "heartbeat_timeout_ms", PATIENCE_SECONDS * 1000 / 2);
	file_write_number(PARAMETERS "reply_timeout_ms", PATIENCE_SECONDS * 1000 / 2);
	state->pinned_pages = pinned_pages();
	state->module_users = file_number(MODULE_USERS);
}

static void put_back(const struct state *state)
{
	for (int i = 0; i < NUM_SETTINGS; i++) {
		if (file_exists(settings[i]) && file_number(settings[i]) != state->settings[i])
			file_write_number(settings[i], state->settings[i]);
	}
}

static bool holds_only_its_context(struct drm_tessera_usage usage)
{
	return usage.contexts.held == 1 && !usage.device_memory.held && !usage.host_memory.held &&
	       !usage.queues.held && !usage.commands.held && !usage.buffers.held &&
	       !usage.programs.held && !usage.program_memory.held;
}

/* A fault that the driver has yet to notice may still cost it this context. */
static bool card_is_clean(void)
{
	struct drm_tessera_usage usage = {};
	struct drm_tessera_query query = { DRM_TESSERA_QUERY_USAGE, sizeof(usage),
					   (uintptr_t)&usage };
	int fd = try_open();
	bool clean;

	if (fd < 0)
		return false;
	clean = !call(fd, DRM_IOCTL_TESSERA_QUERY, &query) && holds_only_its_context(usage) &&
		usage.memory_free == file_number(CARD_SYSFS "memory_total");
	close(fd);
	return clean;
}

/* The reason for an EIO that a test did not expect is here. */
static void show_log(void)
{
	const char *line;

	for (int i = 0; (line = log_find(kernel_log, "tessera " CARD_SLOT)); i++) {
		if (i < MAX_LOG_LINES)
			fprintf(stderr, "# %s\n", line);
	}
}

void state_restore(const struct state *state)
{
	show_log();
	put_back(state);
	board_restore();
	AWAIT(file_number(MODULE_USERS) <= state->module_users);
	AWAIT(card_is_clean());
	AWAIT(pinned_pages() <= state->pinned_pages);
}
