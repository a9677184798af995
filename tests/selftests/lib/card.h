/* SPDX-License-Identifier: MIT */
/*
 * The driver's ioctls. A function named try_*, and call(), returns zero or a negative errno value.
 * Every other must succeed, or it ends the process.
 */
#ifndef SELFTESTS_CARD_H
#define SELFTESTS_CARD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <drm/tessera_accel.h>
#include <tessera/hw.h>

#define DEFAULT_DEPTH 128

struct buffer {
	uint32_t handle;
	uint32_t id;
	uint64_t size;
	uint64_t mmap_offset;
	void *data; /* where the process sees it, if it does */
};

int call(int fd, unsigned long request, void *argument);

/* The first card's node, which lasts until the next call; or NULL while it has no driver. */
const char *card_node(void);
/* Returns the descriptor, or a negative errno value. */
int try_open(void);
int card_open(void);
/* Opens the card as an ordinary user, and is root again on return. */
int card_open_as(unsigned int user);
struct drm_tessera_card card_query(int fd);
struct drm_tessera_usage card_usage(int fd);
int try_reset(int fd);
/* With no flags, tells whether the context is lost. */
int try_kick(int fd, uint32_t flags);
/* Copies through device memory in a new context, and checks the result. */
void card_check_works(void);

int try_buffer(int fd, struct drm_tessera_buffer_create args, struct buffer *buffer);
int try_allocate(int fd, uint32_t kind, uint64_t size);
/* It comes mapped. */
struct buffer host_buffer(int fd, uint64_t size);
struct buffer device_buffer(int fd, uint64_t size);
struct buffer pinned_buffer(int fd, void *memory, uint64_t size, uint32_t flags);
void *buffer_map(int fd, const struct buffer *buffer);
/* Leaves any mapping in place. */
void buffer_close(int fd, const struct buffer *buffer);
/* Returns a dma-buf. */
int buffer_export(int fd, const struct buffer *buffer);
struct buffer buffer_import(int fd, int dmabuf);

int try_queue(int fd, struct drm_tessera_queue_create args, uint32_t *queue);
uint32_t queue_create_with(int fd, uint32_t flags, uint32_t depth, int32_t priority);
uint32_t queue_create(int fd);
uint32_t queue_create_bounded(int fd);
void queue_destroy(int fd, uint32_t queue);
void queue_cancel(int fd, uint32_t queue, uint64_t point);

/* @point may be NULL. */
int try_submit(int fd, uint32_t queue, struct drm_tessera_command command, uint64_t *point);
/* Returns the command's point. */
uint64_t submit(int fd, uint32_t queue, struct drm_tessera_command command);
int try_wait(int fd, uint32_t queue, uint64_t point, int64_t deadline);
struct drm_tessera_wait wait_for(int fd, uint32_t queue, uint64_t point);
/* Waits, and returns the enum tsr_hw_status. */
uint32_t outcome(int fd, uint32_t queue, uint64_t point);
/* Whether the command is still unfinished after a moment. */
bool is_pending(int fd, uint32_t queue, uint64_t point);
/* Runs one command on a queue of its own, and returns its fault, or only its status. */
struct drm_tessera_fault run_for_fault(int fd, struct drm_tessera_command command);
uint32_t run(int fd, struct drm_tessera_command command);

/* Holds up @queue with a command, until a NOP is submitted to the queue that it returns. */
uint32_t block(int fd, uint32_t queue);

/* Whether every byte is @value: in memory, or in a buffer as the card sees it. */
bool all_bytes(const void *memory, size_t size, uint8_t value);
bool buffer_holds(int fd, const struct buffer *buffer, uint8_t value);
void write_pattern(void *memory, size_t size, uint32_t seed);

static inline struct drm_tessera_command nop(void)
{
	return (struct drm_tessera_command){ .words = {} };
}

static inline struct drm_tessera_command copy(uint32_t dst, uint64_t dst_offset, uint32_t src,
					      uint64_t src_offset, uint64_t length)
{
	struct drm_tessera_command command = nop();

	command.op = DRM_TESSERA_OP_COPY;
	command.copy = (struct drm_tessera_copy){ src, dst, src_offset, dst_offset, length };
	return command;
}

static inline struct drm_tessera_command copy_all(const struct buffer *dst,
						  const struct buffer *src)
{
	return copy(dst->id, 0, src->id, 0, src->size);
}

static inline struct drm_tessera_command fill(uint32_t buffer, uint64_t offset, uint64_t length,
					      uint32_t value)
{
	struct drm_tessera_command command = nop();

	command.op = DRM_TESSERA_OP_FILL;
	command.fill = (struct drm_tessera_fill){ buffer, value, offset, length };
	return command;
}

static inline struct drm_tessera_command fill_all(const struct buffer *buffer, uint32_t value)
{
	return fill(buffer->id, 0, buffer->size, value);
}

static inline struct drm_tessera_command at_point(uint8_t op, uint32_t id, uint64_t point)
{
	struct drm_tessera_command command = nop();

	command.op = op;
	command.wait = (struct drm_tessera_point){ .id = id, .point = point };
	return command;
}

static inline struct drm_tessera_command after(uint32_t queue, uint64_t point)
{
	return at_point(DRM_TESSERA_OP_WAIT, queue, point);
}

/* An id that no test's context gets far enough to have. */
#define NO_SUCH_ID 0x7777777

/* The driver takes it, and the card fails it with TSR_HW_BAD_ID. */
static inline struct drm_tessera_command doomed(void)
{
	return fill(NO_SUCH_ID, 0, 1, 0);
}

#endif
