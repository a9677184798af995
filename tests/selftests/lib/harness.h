/* SPDX-License-Identifier: MIT */
/* The kernel's test harness, with a fixture: an open card, and a check for leaks afterwards. */
#ifndef SELFTESTS_HARNESS_H
#define SELFTESTS_HARNESS_H

#include <fcntl.h>
#include <signal.h>

#include <kselftest_harness.h>

#include "board.h"
#include "bystanders.h"
#include "card.h"
#include "channel.h"
#include "check.h"
#include "files.h"
#include "process.h"
#include "program.h"
#include "state.h"
#include "syncobj.h"
#include "udmabuf.h"
#include "uring.h"

/* Longer than any helper's patience, so that a hang is reported where it happens. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT (5 * PATIENCE_SECONDS)

/*
 * Defines a fixture whose self->fd is a new context. The teardown runs in the parent of the test's
 * process, so it also follows a crash, and sees everything closed.
 */
#define CARD_FIXTURE(name)                   \
	FIXTURE(name)                        \
	{                                    \
		struct state state;          \
		int fd;                      \
	};                                   \
	FIXTURE_SETUP(name)                  \
	{                                    \
		state_save(&self->state);    \
		self->fd = card_open();      \
	}                                    \
	FIXTURE_TEARDOWN_PARENT(name)        \
	{                                    \
		state_restore(&self->state); \
	}                                    \
	struct name##_takes_a_semicolon

#endif
