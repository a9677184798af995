/* SPDX-License-Identifier: MIT */
/*
 * The parts of the stock engine for SORT. What is sorted is a list of items, each a position in the
 * row with a key. Where the kernel compares one function of the left and of the right values, that
 * is the key, and the kernel never runs; where it starts that way, it runs only for equal keys.
 */
#ifndef TSR_ENGINES_SORT_H
#define TSR_ENGINES_SORT_H

#include "engines/kernel.h"

#define TSR_SORT_MAX_VALUES (TSR_ISA_MAX_OPERANDS / 2)

struct tsr_sort_item {
	uint64_t key;
	int64_t position;
};

/* A kernel that gives the key of the left values: unsigned, and ascending. */
struct tsr_sort_key {
	uint32_t num_vops; /* zero if there is no key */
	uint8_t type;
	bool decides; /* items with equal keys are equal */
};

#define TSR_SORT_KEY_EXTRA_VOPS 32

/* What finding a key needs for each operation of the kernel. */
struct tsr_sort_trace {
	uint64_t form; /* a hash of how the value is computed, the same for left and right */
	uint8_t sides;
};

/* @vops has room for the kernel and TSR_SORT_KEY_EXTRA_VOPS more. */
struct tsr_sort_key tsr_sort_find_key(const struct tsr_task *task, struct tsr_sort_trace *traces,
				      struct tsr_isa_vop *vops);

/* How to order items with equal keys. Any answers are safe. */
struct tsr_sort_order {
	bool (*before)(const struct tsr_sort_order *order, int64_t left,
		       int64_t right); /* or NULL */
};

/* A stable sort, which returns whichever of @items and @spare it ends in. */
struct tsr_sort_item *tsr_sort_items(const struct tsr_sort_order *order,
				     struct tsr_sort_item *items, struct tsr_sort_item *spare,
				     int64_t count);

struct tsr_sort_run {
	const struct tsr_sort_item *items;
	int64_t count;
};

/* Writes @count items of the merge of @a and @b, from number @first. */
void tsr_sort_merge(const struct tsr_sort_order *order, struct tsr_sort_run a,
		    struct tsr_sort_run b, int64_t first, int64_t count, struct tsr_sort_item *to);

#endif
