// SPDX-License-Identifier: MIT
/* tessera metrics, in version 0.0.4 of Prometheus's text format. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "command.h"
#include "operate/usage.h"
#include "text.h"

#define NS_PER_SECOND 1000000000

struct metric {
	const char *name, *help;
	size_t source; /* an enum card_number, or an offset in struct client */
};

static const struct metric card_metrics[] = {
	{ "memory_bytes", "Device memory.", CARD_MEMORY_TOTAL },
	{ "memory_free_bytes", "Device memory that no buffer holds.", CARD_MEMORY_FREE },
	{ "cores", "Slices of work that the card runs at once.", CARD_CORES },
	{ "contexts", "Open contexts.", CARD_CONTEXTS },
	{ "busy_seconds_total", "Time that the cores have worked, summed over them.",
	  CARD_BUSY_NS },
	{ "io_uring_commands_total", "Commands accepted through io_uring.", CARD_BY_URING },
	{ "ioctl_commands_total", "Commands accepted through the ioctl.", CARD_BY_IOCTL },
	{ "completions_total", "Commands that have ended, in any way.", CARD_COMPLETIONS },
	{ "doorbells_total", "Times that the driver has woken the card.", CARD_DOORBELLS },
	{ "interrupts_total", "Interrupts from the card.", CARD_INTERRUPTS },
	{ "resets_total", "Resets, after a failure or on request.", CARD_RESETS },
};

/* These are for each context, since a sum over a process would fall when it closed one. */
static const struct metric process_metrics[] = {
	{ "busy_seconds_total", "Time that the cores have worked for a context.",
	  offsetof(struct client, busy_ns) },
	{ "device_memory_bytes", "Device memory that a context holds.",
	  offsetof(struct client, device_bytes) },
	{ "host_memory_bytes", "Host memory that a context shares with the card.",
	  offsetof(struct client, host_bytes) },
};

static void describe(const char *subject, const char *name, const char *help)
{
	printf("# HELP tessera_%s_%s %s\n", subject, name, help);
	printf("# TYPE tessera_%s_%s %s\n", subject, name,
	       strstr(name, "_total") ? "counter" : "gauge");
}

static void begin_sample(const char *subject, const char *name, const struct card *card)
{
	printf("tessera_%s_%s{card=\"%s\"", subject, name, card->name);
}

/* The format has only these three escapes, so other control characters cannot be kept. */
static void add_label(const char *name, const char *value)
{
	char text[TEXT_SIZE];

	printf(",%s=\"", name);
	for (const char *c = text_as_utf8(value, text); *c; c++) {
		if (*c == '\\' || *c == '"' || *c == '\n')
			printf("\\%c", *c == '\n' ? 'n' : *c);
		else
			putchar((unsigned char)*c < ' ' ? '?' : *c);
	}
	putchar('"');
}

static void end_sample(const char *name, uint64_t value)
{
	if (strstr(name, "_seconds"))
		printf("} %" PRIu64 ".%09" PRIu64 "\n", value / NS_PER_SECOND,
		       value % NS_PER_SECOND);
	else
		printf("} %" PRIu64 "\n", value);
}

static void print_identities(const struct cards *cards)
{
	static const char *const states[] = { "running", "resetting", "failed", "suspended" };
	const struct card *end = cards->items + cards->count;

	describe("card", "info", "What the card is.");
	for (const struct card *card = cards->items; card < end; card++) {
		begin_sample("card", "info", card);
		add_label("location", card->location);
		add_label("interface", card->interface);
		add_label("firmware", card->firmware);
		end_sample("info", 1);
	}
	describe("card", "state", "1 for the state that the card is in, and 0 for the others.");
	for (const struct card *card = cards->items; card < end; card++) {
		for (size_t i = 0; i < COUNT(states); i++) {
			begin_sample("card", "state", card);
			add_label("state", states[i]);
			end_sample("state", strcmp(card->state, states[i]) == 0);
		}
	}
}

static void print_card_metric(const struct metric *metric, const struct cards *cards)
{
	describe("card", metric->name, metric->help);
	for (size_t i = 0; i < cards->count; i++) {
		begin_sample("card", metric->name, &cards->items[i]);
		end_sample(metric->name, cards->items[i].numbers[metric->source]);
	}
}

static void print_process_metric(const struct metric *metric, const struct usage *usage)
{
	describe("process", metric->name, metric->help);
	for (size_t i = 0; i < usage->clients.count; i++) {
		const struct client *client = &usage->clients.items[i];

		begin_sample("process", metric->name, &usage->cards.items[client->card]);
		printf(",pid=\"%d\",context=\"%" PRIu64 "\"", client->pid, client->id);
		add_label("user", client->user);
		add_label("command", client->command);
		end_sample(metric->name,
			   *(const uint64_t *)((const char *)client + metric->source));
	}
}

static void print_all(const struct usage *usage)
{
	printf("# HELP tessera_cards Cards that the driver has.\n"
	       "# TYPE tessera_cards gauge\n"
	       "tessera_cards %zu\n",
	       usage->cards.count);
	if (!usage->cards.count)
		return;
	print_identities(&usage->cards);
	for (size_t i = 0; i < COUNT(card_metrics); i++)
		print_card_metric(&card_metrics[i], &usage->cards);
	for (size_t i = 0; i < COUNT(process_metrics); i++)
		print_process_metric(&process_metrics[i], usage);
}

static struct tsr_error *metrics(const struct settings *settings)
{
	struct usage usage = { 0 };
	struct tsr_error *error = usage_update(&usage, settings->device);

	if (!error)
		print_all(&usage);
	usage_free(&usage);
	return error;
}

const struct command metrics_command = {
	.name = "metrics",
	.synopsis = "[--device NAME]",
	.summary = "print the cards' counters for Prometheus",
	.description =
		"Prints the state, memory and counters of each card, and the time and memory of\n"
		"each process that uses one, in Prometheus's text format. It opens no card. Only\n"
		"root sees other users' processes.\n",
	.examples = "  tessera metrics\n"
		    "  tessera metrics --device accel0 | grep busy\n",
	.options = TAKES(DEVICE),
	.run = metrics,
};
