/* SPDX-License-Identifier: MIT */
/* A card as a PCI function: finding it, and what configuration space and sysfs say of it. */
#ifndef TOOL_BRINGUP_FUNCTION_H
#define TOOL_BRINGUP_FUNCTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <tessera/error.h>

/* A port changes these as it does the driver. */
#define CARD_VENDOR 0x1af4
#define CARD_DEVICE 0x1110
#define CONTROL_BAR 2
#define DOORBELL_BAR 0
#define DOORBELL_OFFSET 12

#define DRIVER_NAME "tessera"
#define FUNCTIONS_PATH "/sys/bus/pci/devices"
#define NUM_BARS 6
#define NAME_SIZE 64

struct bar {
	uint64_t address, size; /* as the kernel has them; the size is zero if there is none */
	bool is_io, is_wide, is_prefetchable;
	bool is_programmed; /* configuration space has an address for it */
};

struct msix {
	unsigned int vectors; /* zero if it lacks the capability */
	bool enabled, masked;
	unsigned int table_bar, table_offset;
};

struct pcie_link {
	char seen_at[NAME_SIZE]; /* the function, or else the port above it; "" with no link */
	double speed, max_speed; /* in GT/s */
	unsigned int width, max_width;
};

/* Strings are "" for none. */
struct function {
	char address[NAME_SIZE]; /* "0000:01:00.0" */
	char driver[NAME_SIZE], node[NAME_SIZE];
	char iommu_group[NAME_SIZE], iommu_type[NAME_SIZE];
	uint16_t vendor, device;
	bool answers; /* configuration space still has that ID */
	bool decodes_memory, is_bus_master;
	bool shows_capabilities; /* which it does only to root */
	bool has_msi;
	struct msix msix;
	struct bar bars[NUM_BARS];
	struct pcie_link link;
};

/* Those with the card's ID or its driver, by address. The caller frees @functions. */
struct tsr_error *functions_find(struct function **functions, size_t *count);

/*
 * The one that @name stands for: a PCI address or a node. With no name, it is the first that has a
 * node, or else the first; and only then can the error be TSR_NOT_FOUND.
 */
struct tsr_error *function_choose(const char *name, struct function *function);

/* --device, or else TESSERA_DEVICE unless that is "embedded", or NULL. */
const char *function_name(const char *option);

#define FUNCTION_PATH(function, file) function_path(function, file, (char[FUNCTION_PATH_SIZE]){ 0 })
#define FUNCTION_PATH_SIZE 256
const char *function_path(const struct function *function, const char *file, char *path);

/* The number in one of its files in sysfs, or zero. */
uint64_t function_number(const struct function *function, const char *file);

/* Whether it has a driver now, whatever it had when it was found. */
bool function_is_bound(const struct function *function);

#endif
