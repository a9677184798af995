/* SPDX-License-Identifier: MIT */
/* A hash table of pointers, in a module's memory. Nothing is ever removed. */
#ifndef TSR_COMPILER_IR_TABLE_H
#define TSR_COMPILER_IR_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct tsr_module;

/* Zeroed, it is empty and lives in scratch memory. */
struct tsr_table {
	struct tsr_table_slot *slots;
	size_t capacity, count;
	bool lasting; /* it lives as long as the module */
};

typedef bool tsr_table_match(const void *item, const void *key);

uint64_t tsr_hash(const void *data, size_t size, uint64_t seed);

void *tsr_table_find(const struct tsr_table *table, uint64_t hash, tsr_table_match *match,
		     const void *key);
void tsr_table_add(struct tsr_module *module, struct tsr_table *table, uint64_t hash, void *item);

#endif
