// SPDX-License-Identifier: MIT
/* The rungs that send single commands through the driver. Each uses only what those below proved. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench/timing.h"
#include "bringup/kernel_log.h"
#include "bringup/ladder.h"
#include "bringup/patterns.h"
#include "command.h"
#include "fault.h"

#define DRIVER_PATH "/sys/bus/pci/drivers/" DRIVER_NAME

#define MAX_RINGS 30
#define PROMPT_RINGS 3
#define DOZE_US 10000 /* for the card to fall asleep */

#define DMA_SIZE ((uint64_t)1 << 20)
#define MARK_SIZE 16 /* bytes that are found only once in a pattern */

/* The span of the samples. Creating a buffer clears all of it, which takes a slow card long. */
#define SAMPLED_SIZE ((uint64_t)32 << 20)

/* Many pages first, which says most about a fault. The margins catch what goes astray. */
static const struct range {
	uint64_t offset, length;
} ranges[] = {
	{ DMA_SIZE / 4, DMA_SIZE / 2 },
	{ DMA_SIZE / 4 + 4093, 8199 },
	{ DMA_SIZE / 4 + 61, 7 },
	{ DMA_SIZE / 4 + 1, 1 },
};

static struct tsr_error *explain_unbound(struct ladder *ladder)
{
	const char *address = ladder->function.address, *words;

	if (access(DRIVER_PATH, F_OK)) {
		ladder_look_at(ladder, "the module: load it (sudo modprobe " DRIVER_NAME
				       "), and run this again for the rungs above");
		return BROKEN("the module is not loaded");
	}
	words = kernel_log_last(&ladder->function, TEXT_ROOM);
	ladder_look_at(ladder, "the kernel log; \"echo %s >" DRIVER_PATH "/bind\" tries again",
		       address);
	if (*words)
		return BROKEN("the driver has not taken the card, and said \"%s\"", words);
	return BROKEN("the module is loaded, but not bound to the card");
}

static struct tsr_error *driver(struct ladder *ladder)
{
	const struct function *function = &ladder->function;
	struct tsr_error *error;

	if (!*function->driver)
		return explain_unbound(ladder);
	if (!*function->node) {
		ladder_look_at(ladder, "what uses the card; \"echo %s >%s\" takes it back",
			       function->address, FUNCTION_PATH(function, "driver/unbind"));
		return BROKEN("the driver %s has the card, and gives it no node", function->driver);
	}
	ladder->session.patience_ns = ladder_patience_ns(ladder);
	error = session_open(&ladder->session, function->node);
	if (tsr_error_code(error) == TSR_DENIED)
		ladder_look_at(ladder, "the permissions of the node, or run this as root (sudo)");
	return error ?: ladder_pass(ladder, "%s is open", function->node);
}

/* Sends one command to a card that is idle. It is @prompt if no heartbeat came before it was taken. */
static struct tsr_error *ring_once(struct ladder *ladder, bool *rung, bool *prompt)
{
	struct control *control = &ladder->control;
	uint64_t rings, point;
	uint32_t beat, taken;

	usleep(DOZE_US);
	rings = function_number(&ladder->function, "counters/doorbells");
	TRY(control_refresh(control));
	beat = CONTROL(control, heartbeat);
	taken = CONTROL(control, commands);
	TRY(session_submit(&ladder->session, (struct drm_tessera_command){ 0 }, &point));
	TRY(ladder_await_change(ladder, OFFSET_OF(commands), taken));
	TRY(control_refresh(control));
	*prompt = CONTROL(control, heartbeat) == beat;
	*rung = function_number(&ladder->function, "counters/doorbells") != rings;
	return session_wait(&ladder->session, point);
}

/* A firmware that wakes for its heartbeat finds commands then, so a dead doorbell only delays them. */
static struct tsr_error *doorbell(struct ladder *ladder)
{
	int rings = 0, prompt_rings = 0;

	if (ladder->no_control)
		return ladder_skip(ladder, "%s", tsr_error_message(ladder->no_control));
	for (int i = 0; i < MAX_RINGS && prompt_rings < PROMPT_RINGS; i++) {
		bool rung = false, prompt = false;

		TRY(ring_once(ladder, &rung, &prompt));
		rings += rung;
		prompt_rings += rung && prompt;
	}
	if (prompt_rings == PROMPT_RINGS)
		return ladder_pass(ladder, "it wakes the card between heartbeats");
	if (rings < MAX_RINGS / 2)
		return ladder_skip(ladder,
				   "the card hardly asks for it: it is busy, or never sleeps");
	return BROKEN("the card slept through %d of %d rings, until its next heartbeat",
		      rings - prompt_rings, rings);
}

static uint32_t interrupts_raised(struct ladder *ladder)
{
	if (ladder->no_control)
		return 0;
	tsr_error_destroy(control_refresh(&ladder->control));
	return CONTROL(&ladder->control, interrupts);
}

/* The driver also polls, so replies come without them: only its count tells. */
static struct tsr_error *interrupt(struct ladder *ladder)
{
	uint64_t before = function_number(&ladder->function, "counters/interrupts");
	int64_t deadline = timing_now_ns() + ladder_patience_ns(ladder);
	uint32_t raised = interrupts_raised(ladder);

	do {
		TRY(session_call(&ladder->session));
		if (function_number(&ladder->function, "counters/interrupts") != before)
			return ladder_pass(ladder, "it reaches the driver");
	} while (timing_now_ns() < deadline);

	raised = interrupts_raised(ladder) - raised;
	if (raised)
		return BROKEN("the card raised %u interrupt%s, and none reached the driver", raised,
			      plural(raised));
	if (!ladder->no_control)
		ladder_look_at(
			ladder,
			"how the firmware reads wake_at in the completion ring: it counts no interrupt");
	return BROKEN("replies come, but no interrupt has in %g s", ladder->patience);
}

struct dma_test {
	struct session *session;
	struct session_buffer from, to;
	unsigned char *expected; /* in @to */
};

/* The first offset at which they differ, or DMA_SIZE. */
static uint64_t first_difference(const unsigned char *a, const unsigned char *b)
{
	uint64_t at = memcmp(a, b, DMA_SIZE) ? 0 : DMA_SIZE;

	while (at < DMA_SIZE && a[at] == b[at])
		at++;
	return at;
}

static struct tsr_error *wrong_byte(const struct dma_test *test, struct range range, uint64_t at)
{
	return BROKEN("after a transfer of %" PRIu64 " byte%s to offset %#" PRIx64
		      ", offset %#" PRIx64 " holds 0x%02x, not 0x%02x",
		      range.length, plural(range.length), range.offset, at, test->to.data[at],
		      test->expected[at]);
}

/* A fill reads nothing of the host's but the command. */
static struct tsr_error *fill_range(struct dma_test *test, struct range range, unsigned char value)
{
	const unsigned char *data = test->to.data, *landed;
	uint64_t at;

	memset(test->to.data, ~value, DMA_SIZE);
	memset(test->expected, ~value, DMA_SIZE);
	memset(test->expected + range.offset, value, range.length);
	TRY(session_run(test->session,
			(struct drm_tessera_command){
				.op = DRM_TESSERA_OP_FILL,
				.fill = { test->to.id, value, range.offset, range.length },
			}));
	at = first_difference(data, test->expected);
	if (at == DMA_SIZE)
		return NULL;
	landed = memchr(data, value, DMA_SIZE);
	if (!landed && data[at] == (unsigned char)~value)
		return BROKEN("%s that the card wrote never arrived in the buffer",
			      SIZE_TEXT(range.length));
	if (landed && landed != data + range.offset)
		return BROKEN("what the card was to write at offset %#" PRIx64 " arrived at %#tx",
			      range.offset, landed - data);
	return wrong_byte(test, range, at);
}

static struct tsr_error *write_range(struct dma_test *test, struct range range)
{
	return fill_range(test, range, 0x5a) ?: fill_range(test, range, 0xa5);
}

static struct tsr_error *read_range(struct dma_test *test, struct range range)
{
	const unsigned char *source = test->from.data, *origin = NULL;
	uint64_t at;

	patterns_fill((uint64_t *)test->from.data, 0, DMA_SIZE, 0);
	patterns_fill((uint64_t *)test->to.data, 0, DMA_SIZE, 1);
	memcpy(test->expected, test->to.data, DMA_SIZE);
	memcpy(test->expected + range.offset, source + range.offset, range.length);
	TRY(session_copy(test->session, &test->to, range.offset, &test->from, range.offset,
			 range.length));
	at = first_difference(test->to.data, test->expected);
	if (at == DMA_SIZE)
		return NULL;
	if (at <= DMA_SIZE - MARK_SIZE)
		origin = memmem(source, DMA_SIZE, test->to.data + at, MARK_SIZE);
	if (origin)
		return BROKEN("the card was to read offset %#" PRIx64 ", and read %#tx", at,
			      origin - source);
	return wrong_byte(test, range, at);
}

static struct tsr_error *test_dma(struct ladder *ladder, const char *direction,
				  struct tsr_error *(*move)(struct dma_test *, struct range))
{
	const struct function *function = &ladder->function;
	struct dma_test test = { .session = &ladder->session, .expected = malloc(DMA_SIZE) };
	struct tsr_error *error;

	if (!test.expected)
		return fault_no_memory();
	if (*function->iommu_group && strcmp(function->iommu_type, "identity") != 0)
		ladder_look_at(
			ladder,
			"faults of the IOMMU in the kernel log, as group %s translates; then %s",
			function->iommu_group, ladder->rung->look_at);
	error = session_buffer_create(test.session, DRM_TESSERA_BUFFER_HOST, DMA_SIZE, &test.from);
	if (!error)
		error = session_buffer_create(test.session, DRM_TESSERA_BUFFER_HOST, DMA_SIZE,
					      &test.to);
	for (size_t i = 0; !error && i < COUNT(ranges); i++)
		error = move(&test, ranges[i]);
	session_buffer_destroy(test.session, &test.to);
	session_buffer_destroy(test.session, &test.from);
	free(test.expected);
	return error ?:
		       ladder_pass(ladder, "%s host memory, from 1 byte to %s", direction,
				   SIZE_TEXT(ranges[0].length));
}

static struct tsr_error *dma_write(struct ladder *ladder)
{
	return test_dma(ladder, "to", write_range);
}

static struct tsr_error *dma_read(struct ladder *ladder)
{
	return test_dma(ladder, "from", read_range);
}

struct buffer_window {
	struct session *session;
	struct session_buffer host, device;
};

static struct tsr_error *move_by_dma(struct window *window, uint64_t offset, uint64_t length,
				     bool to_card)
{
	struct buffer_window *pair = window->context;

	if (to_card)
		return session_copy(pair->session, &pair->device, offset, &pair->host, 0, length);
	/* Or else a copy that did nothing could pass. */
	memset(window->block, 0, length);
	return session_copy(pair->session, &pair->host, 0, &pair->device, offset, length);
}

/* As much of @size as is free in one piece, and as this user may have. */
static struct tsr_error *take_memory(struct buffer_window *pair, uint64_t size)
{
	for (;; size -= size / 8) {
		uint64_t blocks = size > PATTERN_BLOCK_SIZE ? size / PATTERN_BLOCK_SIZE : 1;
		struct tsr_error *error =
			session_buffer_create(pair->session, DRM_TESSERA_BUFFER_DEVICE,
					      blocks * PATTERN_BLOCK_SIZE, &pair->device);

		if (tsr_error_code(error) != TSR_NO_MEMORY || blocks == 1)
			return error;
		tsr_error_destroy(error);
	}
}

static struct tsr_error *buffer(struct ladder *ladder)
{
	uint64_t size = function_number(&ladder->function, "memory_free");
	struct buffer_window pair = { .session = &ladder->session };
	struct window window = { .move = move_by_dma, .context = &pair };
	struct tsr_error *error;

	error = take_memory(&pair, ladder->full || size < SAMPLED_SIZE ? size : SAMPLED_SIZE);
	if (tsr_error_code(error) == TSR_NO_MEMORY)
		ladder_look_at(ladder, "what holds the card's memory, and user_limits in sysfs");
	if (!error)
		error = session_buffer_create(pair.session, DRM_TESSERA_BUFFER_HOST,
					      PATTERN_BLOCK_SIZE, &pair.host);
	window.size = pair.device.size;
	window.block = (uint64_t *)pair.host.data;
	if (!error)
		error = patterns_test(ladder, &window);
	session_buffer_destroy(pair.session, &pair.host);
	session_buffer_destroy(pair.session, &pair.device);
	return error;
}

const struct rung driver_rungs[] = {
	{ "driver", driver, "the kernel log, and \"tessera doctor\"" },
	{ "doorbell", doorbell,
	  "the value in the register \"doorbell\", and the path from the doorbell register to the card's processor" },
	{ "interrupt", interrupt,
	  "the MSI-X table and its masks (tessera pci), what makes the card send the message, and interrupt remapping" },
	{ "dma-write", dma_write,
	  "how the card forms the addresses and byte enables of its writes, and walks a list of segments" },
	{ "dma-read", dma_read,
	  "how the card forms the addresses of its reads, and puts their completions in order" },
	{ "buffer", buffer,
	  "the path between the DMA engine and device memory; with the driver unbound, the rung \"memory\" tests the memory alone" },
	{ 0 },
};
