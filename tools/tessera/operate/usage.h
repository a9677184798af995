/* SPDX-License-Identifier: MIT */
/* How busy the cards are, and with whose work: the difference between two looks at them. */
#ifndef TOOL_OPERATE_USAGE_H
#define TOOL_OPERATE_USAGE_H

#include "operate/clients.h"
#include "report.h"

/* A load is a percentage of all the cores of a card, since the look before. */
struct card_usage {
	double load, commands_per_second;
	uint64_t unseen; /* contexts whose process the caller may not look at */
};

struct process_usage {
	struct client sum; /* of its contexts on one card */
	size_t contexts;
	double load;
};

/* It starts zeroed. */
struct usage {
	double time;
	struct cards cards;
	struct clients clients;
	struct card_usage *of_cards;
	struct process_usage *processes; /* the busiest first */
	size_t process_count;
};

/* Looks again at all cards, or at @only. After the first look, every load is zero. */
struct tsr_error *usage_update(struct usage *usage, const char *only);

/* The same, once @seconds have passed since the last look. */
struct tsr_error *usage_update_after(struct usage *usage, const char *only, double seconds);

double usage_age(const struct usage *usage);
void usage_sort(struct usage *usage, bool by_memory);
void usage_free(struct usage *usage);

/* Adds the state, the load and the processes of a card to its @row. */
void usage_report(const struct usage *usage, size_t index, struct report *report, json_object *row);

#endif
