// SPDX-License-Identifier: MIT
/* A picture of a layout: the slots of its two most minor dimensions, with lines between tiles. */
#include "picture.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fault.h"
#include "text.h"

#define MAX_WHOLE 12 /* indices of a side that is drawn in full */
#define MAX_MARKS 16
#define GAP (-1) /* stands for indices that are left out */

struct side {
	int dim; /* -1 for the one row of a vector */
	int64_t size, tile; /* the tile is 0 if there is none to draw */
	int64_t marks[MAX_MARKS]; /* the indices to draw */
	int count;
};

struct picture {
	const struct tsr_shape *shape;
	int64_t *index;
	struct side rows, columns;
	int width, label_width;
};

/* Reads the two minor dimensions and their tile from the notation, which is canonical. */
static void read_layout(struct side *minor, struct side *major, const struct tsr_shape *shape)
{
	const char *text = SHAPE_TEXT(shape), *layout = strchr(text, '{');
	const char *tile = strstr(text, "T(");
	int rank = tsr_shape_rank(shape);
	char *end;

	minor->dim = rank - 1;
	major->dim = rank - 2;
	if (layout && rank > 1) {
		minor->dim = (int)strtol(layout + 1, &end, 10);
		major->dim = (int)strtol(end + 1, NULL, 10);
	}
	/* Merged dimensions make tiles that are not rectangles of the tensor. */
	if (!tile || memchr(tile, '*', strcspn(tile, ")")))
		return;
	for (tile++; *tile != ')'; tile = end) {
		major->tile = minor->tile;
		minor->tile = strtol(tile + 1, &end, 10);
	}
}

static void mark(struct side *side, int64_t index)
{
	int64_t next = side->count ? side->marks[side->count - 1] + 1 : 0;

	if (index < next)
		return;
	if (index > next)
		side->marks[side->count++] = index == next + 1 ? next : GAP;
	side->marks[side->count++] = index;
}

/* A long side shows its start, the first edge between tiles, and where elements and padding end. */
static void choose_marks(struct side *side)
{
	int64_t tile = side->tile ?: 1, padded = (side->size + tile - 1) / tile * tile;

	for (int64_t i = 0; i < (padded <= MAX_WHOLE ? padded : 3); i++)
		mark(side, i);
	if (tile < side->size) {
		mark(side, tile - 1);
		mark(side, tile);
	}
	mark(side, side->size - 1);
	if (side->size < padded)
		mark(side, side->size);
	mark(side, padded - 1);
}

static bool starts_tile(const struct side *side, int at)
{
	const int64_t *marks = side->marks;

	if (!side->tile || marks[at] == GAP)
		return false;
	return !at || marks[at] / side->tile != marks[at - 1 - (marks[at - 1] == GAP)] / side->tile;
}

static int64_t slot_at(const struct picture *p, int64_t row, int64_t column)
{
	if (p->rows.dim >= 0)
		p->index[p->rows.dim] = row;
	p->index[p->columns.dim] = column;
	return row >= p->rows.size ? -1 : tsr_shape_slot(p->shape, p->index);
}

static int digits(int64_t value)
{
	return snprintf(NULL, 0, "%" PRId64, value);
}

static void print_cell(int width, int64_t value, const char *otherwise)
{
	if (value >= 0)
		printf(" %*" PRId64, width, value);
	else
		printf(" %*s", width, otherwise);
}

static void print_rule(const struct picture *p)
{
	printf(" %*s ", p->label_width, "");
	for (int c = 0; c < p->columns.count; c++) {
		if (starts_tile(&p->columns, c))
			fputs(c ? "-+" : "+", stdout);
		for (int i = 0; i <= p->width; i++)
			putchar('-');
	}
	puts("-+");
}

static void print_heading(const struct picture *p)
{
	printf(" %*s", p->label_width, "");
	for (int c = 0; c < p->columns.count; c++) {
		fputs(starts_tile(&p->columns, c) ? "  " : "", stdout);
		print_cell(p->width, p->columns.marks[c], "~");
	}
	putchar('\n');
}

static void print_row(const struct picture *p, int64_t row)
{
	print_cell(p->label_width, p->rows.dim < 0 ? GAP : row, p->rows.dim < 0 ? "" : "~");
	for (int c = 0; c < p->columns.count; c++) {
		int64_t column = p->columns.marks[c];
		bool gap = row == GAP || column == GAP;

		fputs(starts_tile(&p->columns, c) ? " |" : "", stdout);
		print_cell(p->width, gap ? GAP : slot_at(p, row, column), gap ? "~" : ".");
	}
	puts(p->columns.tile ? " |" : "");
}

static void measure(struct picture *p)
{
	int64_t largest = p->columns.marks[p->columns.count - 1];

	for (int r = 0; r < p->rows.count; r++) {
		for (int c = 0; c < p->columns.count; c++) {
			int64_t slot = slot_at(p, p->rows.marks[r], p->columns.marks[c]);

			largest = slot > largest ? slot : largest;
		}
	}
	p->width = digits(largest);
	p->label_width = digits(p->rows.marks[p->rows.count - 1]);
}

static void print_legend(const struct picture *p)
{
	printf("\nThe slot of each element, with dimension %d across", p->columns.dim);
	if (p->rows.dim >= 0)
		printf(" and %d down", p->rows.dim);
	puts(tsr_shape_rank(p->shape) > 2 ? ", the others at 0." : ".");
	puts(p->columns.tile ? "Boxes are tiles, . is padding, and ~ stands for more.\n" : "");
}

struct tsr_error *picture_print(const struct tsr_shape *shape)
{
	struct picture p = { .shape = shape };
	struct side minor = { 0 }, major = { 0 };

	p.index = calloc(tsr_shape_rank(shape), sizeof(*p.index));
	if (!p.index)
		return fault_no_memory();
	read_layout(&minor, &major, shape);
	minor.size = tsr_shape_dims(shape)[minor.dim];
	major.size = major.dim < 0 ? 1 : tsr_shape_dims(shape)[major.dim];
	if (minor.tile && !major.tile)
		major.tile = 1;
	p.rows = major.dim < minor.dim ? major : minor;
	p.columns = major.dim < minor.dim ? minor : major;
	choose_marks(&p.rows);
	choose_marks(&p.columns);
	measure(&p);

	print_legend(&p);
	print_heading(&p);
	for (int r = 0; r < p.rows.count; r++) {
		if (starts_tile(&p.rows, r))
			print_rule(&p);
		print_row(&p, p.rows.marks[r]);
	}
	if (p.rows.tile)
		print_rule(&p);
	free(p.index);
	return NULL;
}
