// SPDX-License-Identifier: MIT
/* The cards that the driver has, as sysfs shows them. */
#include "operate/cards.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

#include <tessera/device.h>

#include "bringup/naming.h"
#include "fault.h"
#include "operate/pseudo_file.h"

static const char *const number_files[CARD_NUMBERS] = {
	[CARD_MEMORY_TOTAL] = "memory_total",
	[CARD_MEMORY_FREE] = "memory_free",
	[CARD_CORES] = "cores",
	[CARD_CONTEXTS] = "contexts",
	[CARD_BUSY_NS] = "counters/busy_ns",
	[CARD_BY_URING] = "counters/commands_uring",
	[CARD_BY_IOCTL] = "counters/commands_ioctl",
	[CARD_COMPLETIONS] = "counters/completions",
	[CARD_DOORBELLS] = "counters/doorbells",
	[CARD_INTERRUPTS] = "counters/interrupts",
	[CARD_RESETS] = "counters/resets",
};

static bool read_word(const struct card *card, const char *file, char word[CARD_WORD_SIZE])
{
	return pseudo_file_read(word, CARD_WORD_SIZE, CARD_FOLDER "/%s", card->name, file);
}

/* Returns false if the card has gone meanwhile. */
static bool read_card(struct card *card, const char *name)
{
	char word[CARD_WORD_SIZE], folder[PATH_MAX], target[PATH_MAX], *minor;
	unsigned int major;

	snprintf(card->name, sizeof(card->name), "%s", name);
	snprintf(folder, sizeof(folder), CARD_FOLDER, name);
	if (!realpath(folder, target) ||
	    !pseudo_file_read(word, sizeof(word), "/sys/class/accel/%s/dev", name))
		return false;
	snprintf(card->location, sizeof(card->location), "%s", basename(target));
	major = strtoul(word, &minor, 10);
	card->node = makedev(major, *minor ? strtoul(minor + 1, NULL, 10) : 0);
	for (int i = 0; i < CARD_NUMBERS; i++) {
		read_word(card, number_files[i], word);
		card->numbers[i] = strtoull(word, NULL, 10);
	}
	read_word(card, "interface_version", card->interface);
	read_word(card, "firmware_version", card->firmware);
	return read_word(card, "state", card->state);
}

struct tsr_error *cards_read(struct cards *cards, const char *given)
{
	const char *only = naming_resolve(given, TEXT_ROOM);
	size_t most = 1;
	char **names;

	*cards = (struct cards){ 0 };
	TRY(tsr_device_list(&names));
	for (char **name = names; *name; name++)
		most++;
	cards->items = calloc(most, sizeof(*cards->items));
	for (char **name = names; cards->items && *name; name++) {
		struct card *card = &cards->items[cards->count];

		if (!naming_is_embedded(*name) && read_card(card, *name))
			cards->count += !only || strcmp(*name, only) == 0 ||
					naming_is_address(only, card->location);
	}
	free(names);
	if (!cards->items)
		return fault_no_memory();
	if (!only || cards->count)
		return NULL;
	if (naming_is_embedded(only))
		return tsr_error_create(
			TSR_UNSUPPORTED,
			"the embedded device is part of each process that uses it: name a card with --device");
	return tsr_error_create(TSR_NOT_FOUND, "there is no card \"%s\": see \"tessera list\"",
				only);
}

struct tsr_error *cards_choose(const char *option, struct card *card)
{
	const char *name = option ?: getenv("TESSERA_DEVICE");
	struct cards cards;
	struct tsr_error *error = cards_read(&cards, name && *name ? name : NULL);

	if (!error && cards.count == 1)
		*card = cards.items[0];
	else if (!error && cards.count)
		error = tsr_error_create(TSR_INVALID, "there are %zu cards: name one with --device",
					 cards.count);
	else if (!error)
		error = tsr_error_create(TSR_NOT_FOUND, NO_CARD);
	free(cards.items);
	return error;
}

bool card_is_running(const struct card *card)
{
	return strcmp(card->state, "running") == 0;
}
