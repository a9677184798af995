/* SPDX-License-Identifier: MIT */
/* Circular intrusive lists. A link that is in no list points to itself. */
#ifndef TSR_CORE_LIST_H
#define TSR_CORE_LIST_H

#include <stdbool.h>
#include <stddef.h>

#define TSR_CONTAINER(pointer, type, member) \
	((type *)(void *)((char *)(pointer)-offsetof(type, member)))

/* The body may remove @link, and no other. */
/* NOLINTBEGIN(bugprone-macro-parentheses): @link is a name being declared */
#define tsr_list_for_each(link, list)                                                         \
	for (struct tsr_list *link = (list)->next, *link##_next = link->next; link != (list); \
	     link = link##_next, link##_next = link->next)
/* NOLINTEND(bugprone-macro-parentheses) */

struct tsr_list {
	struct tsr_list *prev;
	struct tsr_list *next;
};

static inline void tsr_list_init(struct tsr_list *list)
{
	list->prev = list;
	list->next = list;
}

static inline bool tsr_list_empty(const struct tsr_list *list)
{
	return list->next == list;
}

static inline bool tsr_list_linked(const struct tsr_list *link)
{
	return link->next != link;
}

static inline void tsr_list_insert_after(struct tsr_list *place, struct tsr_list *link)
{
	link->prev = place;
	link->next = place->next;
	place->next->prev = link;
	place->next = link;
}

static inline void tsr_list_append(struct tsr_list *list, struct tsr_list *link)
{
	tsr_list_insert_after(list->prev, link);
}

static inline void tsr_list_remove(struct tsr_list *link)
{
	link->prev->next = link->next;
	link->next->prev = link->prev;
	tsr_list_init(link);
}

#endif
