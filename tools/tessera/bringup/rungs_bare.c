// SPDX-License-Identifier: MIT
/* The rungs that need no driver. While one is bound they only read. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "bringup/ladder.h"
#include "bringup/patterns.h"
#include "fault.h"

#define BEATS 2

static struct tsr_error *check_bar(struct ladder *ladder, int number, uint64_t least)
{
	const struct bar *bar = &ladder->function.bars[number];

	if (bar->size < least || bar->is_io || !bar->address) {
		ladder_look_at(
			ladder,
			"the BAR's size in the card's PCIe core; and \"dmesg | grep BAR\", since a large one needs 64-bit decoding on in the host's firmware, or pci=realloc");
		return BROKEN("BAR%d is not memory of %s or more with an address", number,
			      SIZE_TEXT(least));
	}
	if (bar->is_programmed)
		return NULL;
	ladder_look_at(
		ladder,
		"whether the card was reset or reprogrammed since the bus was scanned; then echo 1 >%s; echo 1 >/sys/bus/pci/rescan",
		FUNCTION_PATH(&ladder->function, "remove"));
	return BROKEN("BAR%d has lost its address", number);
}

static struct tsr_error *config(struct ladder *ladder)
{
	const struct function *function = &ladder->function;

	if (!function->answers)
		return BROKEN("configuration space no longer gives the ID %04x:%04x",
			      function->vendor, function->device);
	TRY(check_bar(ladder, DOORBELL_BAR, DOORBELL_OFFSET + sizeof(uint32_t)));
	TRY(check_bar(ladder, CONTROL_BAR, TSR_HW_CONTROL_SIZE));
	if (*function->node && !(function->decodes_memory && function->is_bus_master)) {
		ladder_look_at(
			ladder,
			"what has written the command register behind the driver's back; binding the driver again restores it");
		return BROKEN("%s is off",
			      function->decodes_memory ? "bus mastering" : "memory decoding");
	}
	if (function->shows_capabilities && !function->msix.vectors && !function->has_msi) {
		ladder_look_at(ladder, "the list of capabilities in the card's PCIe core");
		return BROKEN("the card has neither MSI-X nor MSI");
	}
	return ladder_pass(ladder, "%04x:%04x, with %s in BAR%d%s", function->vendor,
			   function->device, SIZE_TEXT(function->bars[CONTROL_BAR].size),
			   CONTROL_BAR,
			   !function->shows_capabilities ? "; it needs root (sudo) to see MSI-X" :
			   function->msix.vectors	 ? " and MSI-X" :
							   " and MSI");
}

static struct tsr_error *skip_blind(struct ladder *ladder)
{
	return ladder_skip(ladder, "%s", tsr_error_message(ladder->no_control));
}

static struct tsr_error *magic(struct ladder *ladder)
{
	struct tsr_error *error = control_open(&ladder->control, &ladder->function, CONTROL_READ);
	uint32_t number, version;

	/* A right that we lack says nothing of the card. */
	if (tsr_error_code(error) == TSR_DENIED || tsr_error_code(error) == TSR_UNSUPPORTED) {
		ladder->no_control = error;
		return skip_blind(ladder);
	}
	TRY(error);
	number = CONTROL(&ladder->control, magic);
	version = CONTROL(&ladder->control, version);
	if (number == UINT32_MAX)
		ladder_look_at(
			ladder,
			"the windows of the bridges above the card, and the clock and reset of what is behind BAR%d: all ones is a read that nothing answered",
			CONTROL_BAR);
	if (number == __builtin_bswap32(TSR_HW_MAGIC))
		ladder_look_at(ladder, "the order of the bytes: registers are little-endian");
	if (number != TSR_HW_MAGIC)
		return BROKEN("the magic number is 0x%08x, not 0x%08x", number, TSR_HW_MAGIC);
	if (version >> 16 != TSR_HW_MAJOR) {
		ladder_look_at(ladder,
			       "the releases of the card and of this program: update the older");
		return BROKEN("the card has interface version %s, and this program %d.%d",
			      DECODED(OFFSET_OF(version), version), TSR_HW_MAJOR, TSR_HW_MINOR);
	}
	return ladder_pass(ladder, "%s, interface %s", DECODED(OFFSET_OF(magic), number),
			   DECODED(OFFSET_OF(version), version));
}

/* Waits out a boot, and fails unless it leaves something running on the card. */
static struct tsr_error *await_life(struct ladder *ladder, uint32_t *state)
{
	TRY(ladder_await_change(ladder, OFFSET_OF(state), TSR_HW_STATE_BOOTING));
	*state = CONTROL(&ladder->control, state);
	if (*state == TSR_HW_STATE_FAILED)
		return BROKEN("the card has failed, and gives the cause \"%s\"",
			      DECODED(OFFSET_OF(failure), CONTROL(&ladder->control, failure)));
	if (*state != TSR_HW_STATE_ROM && *state != TSR_HW_STATE_READY &&
	    *state != TSR_HW_STATE_RUNNING)
		return BROKEN("the card is in the unknown state %u", *state);
	return NULL;
}

static struct tsr_error *count_beats(struct ladder *ladder, uint32_t *state)
{
	TRY(await_life(ladder, state));
	for (int i = 0; i < BEATS; i++)
		TRY(ladder_await_change(ladder, OFFSET_OF(heartbeat),
					CONTROL(&ladder->control, heartbeat)));
	/* A driver would have cured a dead firmware meanwhile. */
	return ladder_check_resets(ladder);
}

static struct tsr_error *heartbeat(struct ladder *ladder)
{
	uint32_t state = 0;

	if (ladder->no_control)
		return skip_blind(ladder);
	if (!*ladder->function.driver)
		ladder_look_at(
			ladder,
			"%s; \"tessera regs reset_request=%u --ring reset_doorbell\" starts it again",
			ladder->rung->look_at, CONTROL(&ladder->control, reset_done) + 1);
	TRY(count_beats(ladder, &state));
	if (state == TSR_HW_STATE_ROM)
		return ladder_pass(ladder,
				   "the boot ROM runs, and waits for the driver to load firmware");
	return ladder_pass(ladder, "the firmware runs, in the state \"%s\"",
			   DECODED(OFFSET_OF(state), state));
}

/* Skips the rung unless the card is ours to write to. */
static bool may_write(struct ladder *ladder)
{
	if (*ladder->function.driver)
		ladder_skip(ladder, "it runs only while no driver is bound");
	else if (ladder->no_control)
		skip_blind(ladder);
	return !ladder->skipped;
}

static struct tsr_error *reset(struct ladder *ladder)
{
	struct control *control = &ladder->control;
	uint32_t done, token, state = 0;

	if (!may_write(ladder))
		return NULL;
	done = CONTROL(control, reset_done);
	token = done + 1;
	control_write(control, OFFSET_OF(reset_request), token);
	if (CONTROL(control, reset_request) != token) {
		ladder_look_at(ladder, "the path of writes to BAR%d", CONTROL_BAR);
		return BROKEN("reset_request reads %u after %u was written",
			      CONTROL(control, reset_request), token);
	}
	TRY(control_ring(control, OFFSET_OF(reset_doorbell)));
	TRY(ladder_await_change(ladder, OFFSET_OF(reset_done), done));
	if (CONTROL(control, reset_done) != token)
		return BROKEN("the card answered the request %u with %u", token,
			      CONTROL(control, reset_done));

	ladder_look_at(
		ladder,
		"what starts the card's processor after a reset, and its log (tessera regs --log)");
	TRY(fault_explain(count_beats(ladder, &state), "after a reset"));
	if (state == TSR_HW_STATE_RUNNING)
		return BROKEN("after a reset the card still has its link");
	return ladder_pass(ladder, "answered, and the card came back in the state \"%s\"",
			   DECODED(OFFSET_OF(state), state));
}

struct bar_window {
	const struct function *function;
	volatile uint64_t *memory;
};

static struct tsr_error *move_through_bar(struct window *window, uint64_t offset, uint64_t length,
					  bool to_card)
{
	const struct bar_window *bar = window->context;
	volatile uint64_t *memory = bar->memory + offset / sizeof(*memory);

	if (function_is_bound(bar->function))
		return BROKEN("a driver has taken the card in the middle of the test");
	for (uint64_t i = 0; i < length / sizeof(*memory); i++) {
		if (to_card)
			memory[i] = window->block[i];
		else
			window->block[i] = memory[i];
	}
	return NULL;
}

static struct tsr_error *memory(struct ladder *ladder)
{
	uint64_t bar_size = ladder->function.bars[CONTROL_BAR].size;
	struct bar_window bar = { .function = &ladder->function };
	struct window window = { .move = move_through_bar, .context = &bar };
	struct tsr_error *error;
	void *mapped = NULL;

	if (!may_write(ladder))
		return NULL;
	if (bar_size <= TSR_HW_MEMORY_OFFSET)
		return ladder_skip(ladder, "BAR%d shows no device memory", CONTROL_BAR);
	window.size = control_read_wide(&ladder->control, OFFSET_OF(memory_size_lo)) & ~7ULL;
	if (window.size > bar_size - TSR_HW_MEMORY_OFFSET)
		window.size = bar_size - TSR_HW_MEMORY_OFFSET;
	if (!window.size) {
		ladder_look_at(ladder, "what writes memory_size_lo and memory_size_hi");
		return BROKEN("the card says that it has no memory");
	}
	TRY(control_map(&ladder->function, CONTROL_BAR, TSR_HW_MEMORY_OFFSET, window.size,
			&mapped));
	bar.memory = mapped;
	window.block = malloc(PATTERN_BLOCK_SIZE);
	error = window.block ? patterns_test(ladder, &window) : fault_no_memory();
	free(window.block);
	munmap(mapped, window.size);
	return error;
}

const struct rung bare_rungs[] = {
	{ "config", config,
	  "the slot's power, PERST#, the reference clock, and the link (tessera pci)" },
	{ "magic", magic,
	  "whether this is a card at all, since other devices share its ID; then what decodes the start of the BAR" },
	{ "heartbeat", heartbeat,
	  "the clock, reset and timer of the card's processor, and its log (tessera regs --log)" },
	{ "reset", reset,
	  "the doorbell register, the value in reset_doorbell, and the logic that answers resets" },
	{ "memory", memory, "the memory controller: its training, timing and refresh" },
	{ 0 },
};
