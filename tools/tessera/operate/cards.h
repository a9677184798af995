/* SPDX-License-Identifier: MIT */
/* The cards that the driver has, as sysfs shows them to anyone. None is opened. */
#ifndef TOOL_OPERATE_CARDS_H
#define TOOL_OPERATE_CARDS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include <tessera/error.h>

#define CARD_FOLDER "/sys/class/accel/%s/device"
#define CARD_DUMP CARD_FOLDER "/devcoredump/data"
#define CARD_NODE "/dev/accel/%s"
#define CARD_WORD_SIZE 48

#define NO_CARD "there is no card: \"tessera doctor\" says what one needs"

enum card_number {
	CARD_MEMORY_TOTAL,
	CARD_MEMORY_FREE,
	CARD_CORES,
	CARD_CONTEXTS,
	CARD_BUSY_NS,
	CARD_BY_URING,
	CARD_BY_IOCTL,
	CARD_COMPLETIONS,
	CARD_DOORBELLS,
	CARD_INTERRUPTS,
	CARD_RESETS,
	CARD_NUMBERS,
};

struct card {
	char name[CARD_WORD_SIZE], location[CARD_WORD_SIZE], state[CARD_WORD_SIZE];
	char interface[CARD_WORD_SIZE], firmware[CARD_WORD_SIZE];
	dev_t node;
	uint64_t numbers[CARD_NUMBERS];
};

struct cards {
	struct card *items; /* for the caller to free, even after an error */
	size_t count;
};

/* All of them, or, unless @given is NULL, the one with that name, index or address. */
struct tsr_error *cards_read(struct cards *cards, const char *given);

/* The one that --device or TESSERA_DEVICE names, or else the only one. */
struct tsr_error *cards_choose(const char *option, struct card *card);

static inline uint64_t card_memory_used(const struct card *card)
{
	return card->numbers[CARD_MEMORY_TOTAL] - card->numbers[CARD_MEMORY_FREE];
}

bool card_is_running(const struct card *card);

#endif
