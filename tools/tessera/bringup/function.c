// SPDX-License-Identifier: MIT
/* A card as a PCI function: finding it, and what configuration space and sysfs say of it. */
#include "bringup/function.h"

#include <glob.h>
#include <limits.h>
#include <pci/pci.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bringup/naming.h"
#include "fault.h"

#define HEADER_SIZE 64 /* all that the kernel shows of configuration space, except to root */

const char *function_path(const struct function *function, const char *file, char *path)
{
	snprintf(path, FUNCTION_PATH_SIZE, FUNCTIONS_PATH "/%s/%s", function->address, file);
	return path;
}

/* The file's first line, or "". */
static const char *read_line(const struct function *function, const char *file,
			     char line[NAME_SIZE])
{
	FILE *stream = fopen(FUNCTION_PATH(function, file), "re");

	if (!stream || !fgets(line, NAME_SIZE, stream))
		*line = '\0';
	if (stream)
		fclose(stream);
	line[strcspn(line, "\n")] = '\0';
	return line;
}

uint64_t function_number(const struct function *function, const char *file)
{
	char line[NAME_SIZE];

	return strtoull(read_line(function, file, line), NULL, 10);
}

bool function_is_bound(const struct function *function)
{
	return access(FUNCTION_PATH(function, "driver"), F_OK) == 0;
}

static void read_node(struct function *function)
{
	glob_t nodes;

	if (glob(FUNCTION_PATH(function, "accel/accel*"), 0, NULL, &nodes) == 0)
		snprintf(function->node, NAME_SIZE, "%s", basename(nodes.gl_pathv[0]));
	globfree(&nodes);
}

/* Unlike the capability, these files are for anyone to read. */
static void read_link_at(struct function *function, const char *address)
{
	struct pcie_link *link = &function->link;
	struct function end = { 0 };
	char line[NAME_SIZE];

	snprintf(end.address, NAME_SIZE, "%s", address);
	if (!*read_line(&end, "current_link_speed", line))
		return;
	memcpy(link->seen_at, end.address, NAME_SIZE);
	link->speed = strtod(line, NULL);
	link->max_speed = strtod(read_line(&end, "max_link_speed", line), NULL);
	link->width = function_number(&end, "current_link_width");
	link->max_width = function_number(&end, "max_link_width");
}

static void read_link(struct function *function)
{
	char port[PATH_MAX];

	read_link_at(function, function->address);
	if (!*function->link.seen_at && realpath(FUNCTION_PATH(function, ".."), port))
		read_link_at(function, basename(port));
}

static void read_bars(struct function *function, struct pci_dev *dev)
{
	for (int i = 0; i < NUM_BARS; i++) {
		struct bar *bar = &function->bars[i];
		pciaddr_t base = dev->base_addr[i];
		int at = PCI_BASE_ADDRESS_0 + 4 * i;

		bar->size = dev->size[i];
		bar->is_io = base & PCI_BASE_ADDRESS_SPACE_IO;
		bar->address = base & (bar->is_io ? PCI_ADDR_IO_MASK : PCI_ADDR_MEM_MASK);
		bar->is_wide = !bar->is_io && (base & PCI_BASE_ADDRESS_MEM_TYPE_64);
		bar->is_prefetchable = !bar->is_io && (base & PCI_BASE_ADDRESS_MEM_PREFETCH);
		bar->is_programmed = (pci_read_long(dev, at) & PCI_ADDR_MEM_MASK) ||
				     (bar->is_wide && pci_read_long(dev, at + 4));
	}
}

static void read_capabilities(struct function *function, struct pci_dev *dev)
{
	struct pci_cap *msix;
	unsigned int flags, table;
	u8 byte;

	function->shows_capabilities =
		function->answers && pci_read_block(dev, HEADER_SIZE, &byte, 1);
	if (!function->shows_capabilities)
		return;
	function->has_msi = pci_find_cap(dev, PCI_CAP_ID_MSI, PCI_CAP_NORMAL);
	msix = pci_find_cap(dev, PCI_CAP_ID_MSIX, PCI_CAP_NORMAL);
	if (!msix)
		return;
	flags = pci_read_word(dev, (int)msix->addr + PCI_CAP_FLAGS);
	table = pci_read_long(dev, (int)msix->addr + PCI_MSIX_TABLE);
	function->msix = (struct msix){
		.vectors = (flags & PCI_MSIX_TABSIZE) + 1,
		.enabled = flags & PCI_MSIX_ENABLE,
		.masked = flags & PCI_MSIX_MASK,
		.table_bar = table & PCI_MSIX_BIR,
		.table_offset = table & ~PCI_MSIX_BIR,
	};
}

static const char *property(struct pci_dev *dev, int which)
{
	pci_fill_info(dev, which);
	return pci_get_string_property(dev, which) ?: "";
}

static void describe(struct function *function, struct pci_dev *dev)
{
	unsigned int command = pci_read_word(dev, PCI_COMMAND);

	pci_fill_info(dev, PCI_FILL_BASES | PCI_FILL_SIZES);
	*function = (struct function){ .vendor = dev->vendor_id, .device = dev->device_id };
	snprintf(function->address, NAME_SIZE, "%04x:%02x:%02x.%d", dev->domain, dev->bus, dev->dev,
		 dev->func);
	snprintf(function->driver, NAME_SIZE, "%s", property(dev, PCI_FILL_DRIVER));
	snprintf(function->iommu_group, NAME_SIZE, "%s", property(dev, PCI_FILL_IOMMU_GROUP));
	read_line(function, "iommu_group/type", function->iommu_type);
	function->answers = pci_read_word(dev, PCI_VENDOR_ID) == dev->vendor_id &&
			    pci_read_word(dev, PCI_DEVICE_ID) == dev->device_id;
	function->decodes_memory = function->answers && (command & PCI_COMMAND_MEMORY);
	function->is_bus_master = function->answers && (command & PCI_COMMAND_MASTER);
	read_node(function);
	read_link(function);
	read_bars(function, dev);
	read_capabilities(function, dev);
}

static bool is_card(struct pci_dev *dev)
{
	pci_fill_info(dev, PCI_FILL_IDENT);
	return (dev->vendor_id == CARD_VENDOR && dev->device_id == CARD_DEVICE) ||
	       !strcmp(property(dev, PCI_FILL_DRIVER), DRIVER_NAME);
}

/* libpci has no way to return an error. */
__attribute__((noreturn, format(printf, 1, 2))) static void give_up(char *format, ...)
{
	va_list args;

	va_start(args, format);
	fputs("tessera: cannot scan the PCI bus: ", stderr);
	vfprintf(stderr, format, args);
	fputc('\n', stderr);
	va_end(args);
	exit(EXIT_FAILURE);
}

static int by_address(const void *a, const void *b)
{
	return strcmp(((const struct function *)a)->address, ((const struct function *)b)->address);
}

struct tsr_error *functions_find(struct function **functions, size_t *count)
{
	struct pci_access *bus;
	size_t room = 1;

	*functions = NULL;
	*count = 0;
	if (access(FUNCTIONS_PATH, R_OK))
		return NULL;
	bus = pci_alloc();
	bus->method = PCI_ACCESS_SYS_BUS_PCI;
	bus->error = give_up;
	pci_init(bus);
	pci_scan_bus(bus);
	for (struct pci_dev *dev = bus->devices; dev; dev = dev->next)
		room++;
	*functions = calloc(room, sizeof(**functions));
	for (struct pci_dev *dev = bus->devices; dev && *functions; dev = dev->next) {
		if (is_card(dev))
			describe(&(*functions)[(*count)++], dev);
	}
	pci_cleanup(bus);
	if (!*functions)
		return fault_no_memory();
	qsort(*functions, *count, sizeof(**functions), by_address);
	return NULL;
}

static bool is_called(const struct function *function, const char *name)
{
	if (!name)
		return *function->node;
	return !strcmp(name, function->node) || naming_is_address(name, function->address);
}

static const struct function *pick(const char *name, const struct function *all, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (is_called(&all[i], name))
			return &all[i];
	}
	/* The only card keeps its name while it has no driver, which is when it is brought up. */
	if (count == 1 && name && !*all->node && !strcmp(name, "accel0"))
		return all;
	return name || !count ? NULL : all;
}

struct tsr_error *function_choose(const char *name, struct function *function)
{
	const char *wanted = naming_resolve(name ?: "0", TEXT_ROOM);
	const struct function *chosen;
	struct function *all;
	size_t count;

	TRY(functions_find(&all, &count));
	chosen = pick(wanted, all, count);
	if (!chosen && !name)
		chosen = pick(NULL, all, count);
	if (chosen)
		*function = *chosen;
	free(all);
	if (chosen)
		return NULL;
	if (name)
		return tsr_error_create(
			TSR_INVALID,
			"no card is called \"%s\": give --device an address or a node that \"tessera pci\" shows",
			name);
	return tsr_error_create(TSR_NOT_FOUND,
				"there is no card: no PCI function has the ID %04x:%04x",
				CARD_VENDOR, CARD_DEVICE);
}

const char *function_name(const char *option)
{
	const char *name = getenv("TESSERA_DEVICE");

	return option ?: name && *name && !naming_is_embedded(name) ? name : NULL;
}
