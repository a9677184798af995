// SPDX-License-Identifier: MIT
/* The list of devices, as the environment widens and narrows it, and finding one in it. */
#include "runtime/names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tessera/device.h>

#define EMBEDDED "embedded"
#define STOCK EMBEDDED ":stock"
#define MAX_EMBEDDED 256
#define MAX_DEVICES (TSR_MAX_NODES + MAX_EMBEDDED)
#define PCI_DOMAIN "0000:"
#define NAMES_SHOWN 16

struct list {
	size_t count;
	struct tsr_named items[MAX_DEVICES];
};

struct census {
	struct list all, visible;
	struct tsr_node nodes[TSR_MAX_NODES];
};

static const char *setting(const char *variable)
{
	const char *text = getenv(variable);

	return text && *text ? text : NULL;
}

/* SIZE_MAX for anything but digits. */
static size_t number_in(const char *text)
{
	return *text && !text[strspn(text, "0123456789")] ? strtoul(text, NULL, 10) : SIZE_MAX;
}

static bool answers_to(const struct tsr_named *device, const char *name)
{
	const char *location = device->node.location;

	if (strcmp(name, device->node.name) == 0)
		return true;
	if (device->kind == TSR_KIND_EMBEDDED)
		return strcmp(name, EMBEDDED) == 0 || (strcmp(name, EMBEDDED "0") == 0 &&
						       strcmp(device->node.name, EMBEDDED) == 0);
	if (strncmp(location, PCI_DOMAIN, strlen(PCI_DOMAIN)) == 0 &&
	    strcasecmp(name, location + strlen(PCI_DOMAIN)) == 0)
		return true;
	return *location && strcasecmp(name, location) == 0;
}

static const struct tsr_named *find(const struct list *list, const char *name)
{
	size_t index = number_in(name);

	for (size_t i = 0; i < list->count; i++) {
		if (i == index || answers_to(&list->items[i], name))
			return &list->items[i];
	}
	return NULL;
}

static struct tsr_error *unknown_error(const char *name, const char *variable,
				       const struct list *list, bool narrowed)
{
	char known[NAMES_SHOWN * (TSR_NODE_NAME_SIZE + 2) + sizeof(", ...")] = "";
	const char *hint = "";
	size_t length = 0;

	for (size_t i = 0; i < list->count && i <= NAMES_SHOWN; i++)
		length += snprintf(known + length, sizeof(known) - length, "%s%s", i ? ", " : "",
				   i < NAMES_SHOWN ? list->items[i].node.name : "...");
	if (!narrowed &&
	    (number_in(name) != SIZE_MAX || strncmp(name, EMBEDDED, strlen(EMBEDDED)) == 0))
		hint = " (TESSERA_EMBEDDED_DEVICES=N makes N embedded devices)";
	else if (!narrowed && list->items[0].kind != TSR_KIND_CARD)
		hint = " (a card needs the tessera module loaded)";
	return tsr_error_create(
		TSR_NOT_FOUND, "there is no device \"%s\"%s%s%s: %s %s%s", name,
		variable ? ", which " : "", variable ? variable : "", variable ? " names" : "",
		narrowed ? "TESSERA_VISIBLE_DEVICES leaves" : "this machine has", known, hint);
}

static struct tsr_error *list_all(struct census *census)
{
	const char *text = setting("TESSERA_EMBEDDED_DEVICES");
	size_t embedded = text ? number_in(text) : 1, cards = tsr_nodes_find(census->nodes);
	struct list *all = &census->all;

	if (!embedded || embedded > MAX_EMBEDDED)
		return tsr_error_create(
			TSR_INVALID,
			"TESSERA_EMBEDDED_DEVICES is \"%s\": give a number from 1 to %d", text,
			MAX_EMBEDDED);
	for (size_t i = 0; i < cards; i++)
		all->items[all->count++] = (struct tsr_named){ TSR_KIND_CARD, census->nodes[i] };
	for (size_t i = 0; i < embedded; i++) {
		struct tsr_named *device = &all->items[all->count++];

		*device = (struct tsr_named){ TSR_KIND_EMBEDDED, { .name = EMBEDDED } };
		if (embedded > 1)
			snprintf(device->node.name, TSR_NODE_NAME_SIZE, EMBEDDED "%u", (uint8_t)i);
	}
	return NULL;
}

static struct tsr_error *show(struct census *census, const char *name)
{
	const struct tsr_named *device = find(&census->all, name);
	struct list *visible = &census->visible;

	if (!device)
		return unknown_error(name, "TESSERA_VISIBLE_DEVICES", &census->all, false);
	if (find(visible, device->node.name))
		return tsr_error_create(TSR_INVALID,
					"TESSERA_VISIBLE_DEVICES names %s twice: name each once",
					device->node.name);
	visible->items[visible->count++] = *device;
	return NULL;
}

/* Sets @list to the devices that the process may use, of which there is at least one. */
static struct tsr_error *take_census(struct census *census, const struct list **list)
{
	const char *text = setting("TESSERA_VISIBLE_DEVICES");
	struct tsr_error *error = NULL;
	char *copy, *rest;

	census->all.count = 0;
	census->visible.count = 0;
	*list = text ? &census->visible : &census->all;
	TSR_TRY(list_all(census));
	if (!text)
		return NULL;
	copy = strdup(text);
	if (!copy)
		return tsr_error_no_memory();
	for (rest = copy; rest && !error;)
		error = show(census, strsep(&rest, ","));
	free(copy);
	return error;
}

static struct tsr_error *copy_names(const struct list *list, char ***names)
{
	char **copy = malloc((list->count + 1) * sizeof(*copy) + list->count * TSR_NODE_NAME_SIZE);
	char *text;

	if (!copy)
		return tsr_error_no_memory();
	text = (char *)(copy + list->count + 1);
	for (size_t i = 0; i < list->count; i++, text += TSR_NODE_NAME_SIZE)
		copy[i] = memcpy(text, list->items[i].node.name, TSR_NODE_NAME_SIZE);
	copy[list->count] = NULL;
	*names = copy;
	return NULL;
}

struct tsr_error *tsr_device_list(char ***names)
{
	struct census *census = malloc(sizeof(*census));
	const struct list *list;
	struct tsr_error *error;

	if (!census)
		return tsr_error_no_memory();
	error = take_census(census, &list);
	if (!error)
		error = copy_names(list, names);
	free(census);
	return error;
}

static struct tsr_error *resolve(struct census *census, const char *name, const char *variable,
				 struct tsr_named *named)
{
	const struct tsr_named *device;
	const struct list *list;

	TSR_TRY(take_census(census, &list));
	device = name ? find(list, name) : list->items;
	if (!device)
		return unknown_error(name, variable, list, list == &census->visible);
	*named = *device;
	return NULL;
}

struct tsr_error *tsr_name_resolve(const char *name, struct tsr_named *named)
{
	const char *variable = name && *name ? NULL : "TESSERA_DEVICE";
	struct tsr_error *error;
	struct census *census;

	if (variable)
		name = setting(variable);
	if (name && strcmp(name, STOCK) == 0) {
		*named = (struct tsr_named){ TSR_KIND_STOCK, { .name = STOCK } };
		return NULL;
	}
	census = malloc(sizeof(*census));
	if (!census)
		return tsr_error_no_memory();
	error = resolve(census, name, variable, named);
	free(census);
	return error;
}
