/* SPDX-License-Identifier: MIT */
/* Tiny programs for the card, and how to launch them. */
#ifndef SELFTESTS_PROGRAM_H
#define SELFTESTS_PROGRAM_H

#include <tessera/isa.h>

#include "card.h"

#define MAX_ENTRIES 8

/* A program before its tables are put back to back. */
struct code {
	struct tsr_isa_header header;
	struct tsr_isa_binding bindings[MAX_ENTRIES];
	struct tsr_isa_instr instrs[MAX_ENTRIES];
	struct tsr_isa_view views[MAX_ENTRIES];
	struct tsr_isa_dim dims[MAX_ENTRIES];
	struct tsr_isa_index indices[MAX_ENTRIES];
	struct tsr_isa_vop vops[MAX_ENTRIES];
};

/* Binding 1 gets the @count 32-bit words of binding 0, each plus one. */
struct code code_increment(uint32_t count);
/* Copies the first word of binding 0 to the second, then loops while its first byte is not zero. */
struct code code_spin(void);
/* Binding 2 gets the one of binding 0's @count words that binding 1 says. */
struct code code_pick(uint32_t count);
/* Sends each 64-bit word of channel 0, plus one, to channel 1, until the end. 2 is scratch. */
struct code code_echo(void);

/* Returns the size in bytes, which is less than a page. */
size_t code_assemble(const struct code *code, void *memory);

/* @args gets what the driver answers. */
int try_load(int fd, const struct code *code, struct drm_tessera_program_load *args);
int try_unload(int fd, uint32_t program);

struct launch {
	uint32_t program;
	struct buffer table;
	struct tsr_hw_binding *entries; /* in @table */
	struct drm_tessera_command command;
};

/* Loads @code, and makes a table of one whole buffer for each binding, and the workspace. */
struct launch launch_prepare(int fd, struct code code, const struct buffer *buffers);

/* A launch that runs until it is stopped. */
struct spinner {
	struct buffer flags;
	struct launch launch;
};

struct spinner spinner_prepare(int fd);
/* Submits it, and returns its point once it is running. */
uint64_t spinner_start(int fd, uint32_t queue, const struct spinner *spinner);
/* Lets it end with success. */
void spinner_release(int fd, const struct spinner *spinner);

#endif
