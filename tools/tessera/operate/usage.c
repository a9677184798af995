// SPDX-License-Identifier: MIT
/* Loads from the counters of two looks, and their form in JSON. */
#include "operate/usage.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "fault.h"

#define NS_PER_SECOND 1e9

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / NS_PER_SECOND;
}

double usage_age(const struct usage *usage)
{
	return now() - usage->time;
}

/* A card's counters start again when the driver binds again. */
static double growth(uint64_t value, uint64_t before)
{
	return (double)(value < before ? value : value - before);
}

/* Time is counted when a slice ends, so an interval can be given a little more than it holds. */
static double load_of(const struct card *card, double busy_ns, double seconds)
{
	double cores = fmax((double)card->numbers[CARD_CORES], 1);

	return fmin(100 * busy_ns / NS_PER_SECOND / seconds / cores, 100);
}

static void measure_card(struct usage *usage, size_t index, const struct usage *before)
{
	const struct card *card = &usage->cards.items[index];
	struct card_usage *result = &usage->of_cards[index];
	double seconds = usage->time - before->time;

	result->unseen = card->numbers[CARD_CONTEXTS];
	for (size_t i = 0; i < before->cards.count; i++) {
		const uint64_t *old = before->cards.items[i].numbers;

		if (strcmp(before->cards.items[i].location, card->location) != 0)
			continue;
		result->load = load_of(card, growth(card->numbers[CARD_BUSY_NS], old[CARD_BUSY_NS]),
				       seconds);
		result->commands_per_second =
			growth(card->numbers[CARD_COMPLETIONS], old[CARD_COMPLETIONS]) / seconds;
	}
}

static int by_process(const void *left, const void *right)
{
	const struct client *a = left, *b = right;

	return a->pid != b->pid ? a->pid - b->pid : (a->card > b->card) - (a->card < b->card);
}

static void merge_contexts(struct usage *usage)
{
	struct process_usage *all = usage->processes, *last = NULL;

	qsort(all, usage->clients.count, sizeof(*all), by_process);
	for (const struct process_usage *next = all; next < all + usage->clients.count; next++) {
		if (!last || by_process(last, next)) {
			last = &all[usage->process_count++];
			*last = *next;
			continue;
		}
		last->sum.busy_ns += next->sum.busy_ns;
		last->sum.device_bytes += next->sum.device_bytes;
		last->sum.host_bytes += next->sum.host_bytes;
		last->load = fmin(last->load + next->load, 100);
		last->contexts++;
	}
}

static void measure_processes(struct usage *usage, const struct usage *before)
{
	for (size_t i = 0; i < usage->clients.count; i++) {
		const struct client *client = &usage->clients.items[i];
		const struct client *old = clients_find(&before->clients, client->id);
		uint64_t *unseen = &usage->of_cards[client->card].unseen;

		usage->processes[i] = (struct process_usage){ *client, 1, 0 };
		if (before->of_cards)
			usage->processes[i].load =
				load_of(&usage->cards.items[client->card],
					growth(client->busy_ns, old ? old->busy_ns : 0),
					usage->time - before->time);
		*unseen -= !!*unseen;
	}
	merge_contexts(usage);
	usage_sort(usage, false);
}

static struct tsr_error *look(struct usage *usage, const char *only, const struct usage *before)
{
	TRY(cards_read(&usage->cards, only));
	usage->time = now();
	TRY(clients_read(&usage->clients, &usage->cards));
	usage->of_cards = calloc(usage->cards.count + 1, sizeof(*usage->of_cards));
	usage->processes = calloc(usage->clients.count + 1, sizeof(*usage->processes));
	if (!usage->of_cards || !usage->processes)
		return fault_no_memory();
	for (size_t i = 0; i < usage->cards.count; i++)
		measure_card(usage, i, before);
	measure_processes(usage, before);
	return NULL;
}

struct tsr_error *usage_update(struct usage *usage, const char *only)
{
	struct usage before = *usage;
	struct tsr_error *error;

	*usage = (struct usage){ 0 };
	error = look(usage, only, &before);
	usage_free(&before);
	return error;
}

struct tsr_error *usage_update_after(struct usage *usage, const char *only, double seconds)
{
	double whole, part = modf(usage->time + seconds, &whole);
	struct timespec until = { (time_t)whole, (long)(part * NS_PER_SECOND) };

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
	return usage_update(usage, only);
}

static int by_rank(const void *left, const void *right, void *by_memory)
{
	const struct process_usage *a = left, *b = right;
	int load = (a->load < b->load) - (a->load > b->load);
	int memory = (a->sum.device_bytes < b->sum.device_bytes) -
		     (a->sum.device_bytes > b->sum.device_bytes);

	return (*(bool *)by_memory ? memory ?: load : load ?: memory) ?: by_process(a, b);
}

void usage_sort(struct usage *usage, bool by_memory)
{
	qsort_r(usage->processes, usage->process_count, sizeof(*usage->processes), by_rank,
		&by_memory);
}

void usage_free(struct usage *usage)
{
	free(usage->cards.items);
	free(usage->clients.items);
	free(usage->of_cards);
	free(usage->processes);
}

static void report_process(const struct process_usage *process, struct report *report,
			   json_object *list)
{
	json_object *row = report_add(report, list, NULL, json_object_new_object());
	const struct client *sum = &process->sum;

	report_add_count(report, row, "pid", sum->pid);
	report_add_text(report, row, "command", sum->command);
	report_add_count(report, row, "uid", sum->uid);
	report_add_text(report, row, "user", sum->user);
	report_add_count(report, row, "contexts", process->contexts);
	report_add_number(report, row, "load_percent", process->load, 1);
	report_add_count(report, row, "busy_ns", sum->busy_ns);
	report_add_count(report, row, "device_memory_bytes", sum->device_bytes);
	report_add_count(report, row, "host_memory_bytes", sum->host_bytes);
}

void usage_report(const struct usage *usage, size_t index, struct report *report, json_object *row)
{
	const struct card_usage *measured = &usage->of_cards[index];
	const struct card *card = &usage->cards.items[index];
	json_object *list;

	report_add_text(report, row, "state", card->state);
	report_add_count(report, row, "memory_used_bytes", card_memory_used(card));
	report_add_number(report, row, "load_percent", measured->load, 1);
	report_add_number(report, row, "commands_per_s", measured->commands_per_second, 0);
	report_add_count(report, row, "resets", card->numbers[CARD_RESETS]);
	report_add_count(report, row, "contexts", card->numbers[CARD_CONTEXTS]);
	list = report_add(report, row, "processes", json_object_new_array());
	for (size_t i = 0; i < usage->process_count; i++) {
		if (usage->processes[i].sum.card == index)
			report_process(&usage->processes[i], report, list);
	}
}
