// SPDX-License-Identifier: MIT
/* The lines that tessera top shows. They fit 80 columns. */
#include "operate/table.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "text.h"

#define CARD_ROW "%-8s %-9s %-23s %21s %8s %6s"
#define PROCESS_ROW "%7s %-10.10s %-8s %6s %10s %10s %10s  %s"
#define BAR_WIDTH 14
#define LEAST_SHOWN_LOAD 0.05

static void show_card(const struct card *card, const struct card_usage *usage, table_line_fn *show)
{
	char bar[BAR_WIDTH + 1] = "";

	memset(bar, '|', lround(usage->load * BAR_WIDTH / 100));
	show(card_is_running(card) ? LINE_PLAIN : LINE_ALERT,
	     FORMATTED(CARD_ROW, card->name, card->state,
		       FORMATTED("[%-*s] %5.1f%%", BAR_WIDTH, bar, usage->load),
		       FORMATTED("%s / %s", SIZE_TEXT(card_memory_used(card)),
				 SIZE_TEXT(card->numbers[CARD_MEMORY_TOTAL])),
		       FORMATTED("%.0f", usage->commands_per_second),
		       FORMATTED("%" PRIu64, card->numbers[CARD_RESETS])));
}

static void show_process(const struct process_usage *process, const struct card *card,
			 table_line_fn *show)
{
	const struct client *sum = &process->sum;
	uint64_t hundredths = sum->busy_ns / 10000000;

	show(process->load >= LEAST_SHOWN_LOAD ? LINE_BUSY : LINE_PLAIN,
	     PRINTABLE(FORMATTED(PROCESS_ROW, FORMATTED("%d", sum->pid), sum->user, card->name,
				 FORMATTED("%.1f%%", process->load),
				 FORMATTED("%" PRIu64 ":%05.2f", hundredths / 6000,
					   (double)(hundredths % 6000) / 100),
				 SIZE_TEXT(sum->device_bytes), SIZE_TEXT(sum->host_bytes),
				 sum->command)));
}

void table_show_processes(const struct usage *usage, table_line_fn *show)
{
	uint64_t unseen = 0;

	for (size_t i = 0; i < usage->cards.count; i++)
		unseen += usage->of_cards[i].unseen;
	if (usage->process_count || unseen)
		show(LINE_PLAIN, "");
	if (usage->process_count)
		show(LINE_HEADING, FORMATTED(PROCESS_ROW, "PID", "USER", "CARD", "LOAD", "TIME",
					     "DEVICE MEM", "HOST MEM", "COMMAND"));
	for (size_t i = 0; i < usage->process_count; i++)
		show_process(&usage->processes[i],
			     &usage->cards.items[usage->processes[i].sum.card], show);
	if (unseen)
		show(LINE_PLAIN, FORMATTED("Not shown: %" PRIu64
					   " context%s of other users or other containers.",
					   unseen, plural(unseen)));
}

void table_show(const struct usage *usage, table_line_fn *show)
{
	show(LINE_HEADING,
	     FORMATTED(CARD_ROW, "CARD", "STATE", "LOAD", "MEMORY", "CMD/S", "RESETS"));
	for (size_t i = 0; i < usage->cards.count; i++)
		show_card(&usage->cards.items[i], &usage->of_cards[i], show);
	if (!usage->cards.count)
		show(LINE_PLAIN, "(" NO_CARD ")");
	table_show_processes(usage, show);
}

void table_print(enum line_style style, const char *text)
{
	puts(text);
}
