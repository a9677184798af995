// SPDX-License-Identifier: MIT
/* Drawing tessera top with ncurses, and its keys. */
#include "operate/screen.h"

#include <curses.h>
#include <locale.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>
#include <wchar.h>

#include "operate/table.h"
#include "text.h"

/* So that the first loads come at once, whatever the interval. */
#define FIRST_SECONDS 0.2
#define LONGEST_SLEEP_SECONDS 60

static attr_t styles[] = {
	[LINE_PLAIN] = A_NORMAL,
	[LINE_HEADING] = A_REVERSE,
	[LINE_BUSY] = A_BOLD,
	[LINE_ALERT] = A_BOLD,
};

static SCREEN *screen;
static int next_row;
static bool by_memory;

static void give_colour(enum line_style style, short colour)
{
	init_pair((short)style, colour, -1);
	styles[style] |= COLOR_PAIR(style);
}

bool screen_open(void)
{
	if (!isatty(STDOUT_FILENO))
		return false;
	setlocale(LC_CTYPE, "");
	screen = newterm(NULL, stdout, stdin);
	if (!screen)
		return false;
	if (!tigetstr("cup")) {
		endwin();
		delscreen(screen);
		return false;
	}
	cbreak();
	noecho();
	nodelay(stdscr, true);
	keypad(stdscr, true);
	curs_set(0);
	if (text_may_colour() && start_color() == OK && use_default_colors() == OK) {
		give_colour(LINE_HEADING, COLOR_CYAN);
		give_colour(LINE_BUSY, COLOR_GREEN);
		give_colour(LINE_ALERT, COLOR_RED);
	}
	return true;
}

/* Cuts the line at the edge, where ncurses would wrap it. */
static void draw_at(int row, enum line_style style, const char *text)
{
	wchar_t wide[TEXT_SIZE];
	size_t length = mbstowcs(wide, text, TEXT_SIZE);
	int fitting = 0, width = 0;

	while (length < TEXT_SIZE && wide[fitting] && (width += wcwidth(wide[fitting])) <= COLS)
		fitting++;
	attrset(styles[style]);
	if (style == LINE_HEADING)
		mvhline(row, 0, ' ' | styles[style], COLS);
	if (fitting)
		mvaddnwstr(row, 0, wide, fitting);
}

static void draw_line(enum line_style style, const char *text)
{
	if (next_row < LINES - 1)
		draw_at(next_row, style, text);
	next_row++;
}

static void draw(struct usage *usage)
{
	char footer[TEXT_SIZE];
	int length;

	erase();
	next_row = 0;
	usage_sort(usage, by_memory);
	table_show(usage, draw_line);
	length = snprintf(footer, sizeof(footer), "q: quit   %s",
			  by_memory ? "l: sort by load" : "m: sort by memory");
	if (next_row >= LINES)
		snprintf(footer + length, sizeof(footer) - length, "   (%d more below)",
			 next_row - LINES + 1);
	draw_at(LINES - 1, LINE_PLAIN, footer);
	refresh();
}

/* Returns false to quit. A new size interrupts the sleep, and ncurses takes it in with the keys. */
static bool await_keys(double seconds)
{
	struct pollfd keys = { isatty(STDIN_FILENO) ? STDIN_FILENO : -1, POLLIN, 0 };
	struct pollfd watched[] = { keys, { STDOUT_FILENO, 0, 0 } };

	poll(watched, 2, (int)ceil(1000 * fmin(seconds, LONGEST_SLEEP_SECONDS)));
	if (watched[1].revents || watched[0].revents & ~POLLIN)
		return false;
	for (int key = getch(); key != ERR; key = keys.fd < 0 ? ERR : getch()) {
		if (key == 'q')
			return false;
		if (key == 'm' || key == 'l')
			by_memory = key == 'm';
	}
	return true;
}

struct tsr_error *screen_run(struct usage *usage, const char *only, double seconds)
{
	struct tsr_error *error = usage_update_after(usage, only, fmin(seconds, FIRST_SECONDS));

	while (!error) {
		draw(usage);
		if (!await_keys(fmax(seconds - usage_age(usage), 0)))
			break;
		if (usage_age(usage) >= seconds)
			error = usage_update(usage, only);
	}
	endwin();
	delscreen(screen);
	return error;
}
