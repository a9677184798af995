/* SPDX-License-Identifier: MIT */
/* The firmware's core on a port with no threads and a clock that the test moves. */
#ifndef TESTS_FIRMWARE_RIG_H
#define TESTS_FIRMWARE_RIG_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <tessera/isa.h>

#include "core/firmware.h"

#define RIG_CONTEXTS 8
#define RIG_QUEUES 32
#define RIG_PAGE 4096
#define RIG_USERS_HEAP (64 << 20)
/* DMA addresses are offsets in @host. Those below RIG_PAGE are the rig's own. */
#define RIG_HOST_SIZE (4 << 20)
#define RIG_DEVICE_SIZE (4 << 20)

struct rig {
	struct tsr_fw_port port;
	struct tsr_fw *fw;
	struct tsr_fw_worker workers[2];
	unsigned char *host;
	unsigned char *device;
	uint64_t host_used;
	uint64_t device_used;
	uint32_t last_id;
	uint64_t last_tag;
	uint16_t context; /* the one that the helpers use */

	uint64_t clock;
	uint64_t tick; /* added at each reading */
	bool locked;
	long allocations_left; /* negative for no limit */

	/* What the completions have said so far. */
	uint64_t submitted[RIG_QUEUES];
	struct tsr_hw_timeline timelines[RIG_QUEUES];
	unsigned int notifications;
	uint64_t replied; /* the last tag */
	struct tsr_hw_fault reply;
};

struct rig_buffer {
	uint32_t id;
	unsigned char *bytes;
	uint64_t size;
};

struct rig_channel {
	struct rig_buffer buffer;
	struct tsr_hw_channel *header;
	unsigned char *data;
	uint64_t capacity;
};

/* Fixtures: a rig that has context 0 and its queue 0. */
int rig_setup(void **state);
int rig_teardown(void **state);
#define RIG_TEST(name) cmocka_unit_test_setup_teardown(name, rig_setup, rig_teardown)

/* Steps both workers in turn, @steps times at most, and collects. Returns whether they ran dry. */
bool rig_step(struct rig *rig, unsigned int steps);
/* Runs dry, and has the workers leave as threads that go to sleep do. */
void rig_settle(struct rig *rig);

/* Returns the tag. */
uint64_t rig_post(struct rig *rig, struct tsr_hw_command request);
struct tsr_hw_fault rig_request(struct rig *rig, struct tsr_hw_command request);
void rig_submit(struct rig *rig, uint32_t queue, struct tsr_hw_command command);
/* On a queue of its own; returns how it ended. */
struct tsr_hw_fault rig_run(struct rig *rig, struct tsr_hw_command command);

/* Makes it the rig's current context. Its usage is counted at rig_usage(). */
void rig_context(struct rig *rig, uint16_t number, uint32_t user);
uint64_t rig_usage(const struct rig *rig, uint16_t context);
void rig_queue(struct rig *rig, uint32_t number, uint32_t priority, uint8_t flags);
struct rig_buffer rig_host_buffer(struct rig *rig, uint64_t size, uint8_t flags);
struct rig_buffer rig_device_buffer(struct rig *rig, uint64_t size);
struct rig_channel rig_channel(struct rig *rig, uint64_t capacity);
struct tsr_hw_command rig_transfer(uint8_t op, struct rig_channel channel,
				   struct rig_buffer buffer);

/* Each returns a program's id. This one jumps to itself, and has no bindings. */
uint32_t rig_endless_program(struct rig *rig);
/* Sends back items of @size bytes until the input ends. Bindings: input, output, memory. */
uint32_t rig_echo_program(struct rig *rig, uint32_t size);
#define RIG_ECHO_INSTRS 5
#define RIG_ECHO_RECEIVE 2
struct tsr_hw_command rig_launch(struct rig *rig, uint32_t program,
				 const struct tsr_hw_binding *table, uint32_t count);

static inline struct tsr_hw_binding rig_binding(struct rig_buffer buffer)
{
	return (struct tsr_hw_binding){ .buffer = buffer.id, .length = buffer.size };
}

#endif
