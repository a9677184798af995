// SPDX-License-Identifier: MIT
/* Indices, PCI addresses and the names of embedded devices, as libtessera takes them. */
#include "bringup/naming.h"

#include <stdlib.h>
#include <string.h>

#include <tessera/device.h>

#define EMBEDDED "embedded"
#define FIRST_DOMAIN "0000:"

const char *naming_resolve(const char *given, char text[TEXT_SIZE])
{
	const char *name = given;
	char **names = NULL;
	size_t index;

	if (!given || !*given || given[strspn(given, "0123456789")])
		return given;
	index = strtoul(given, NULL, 10);
	tsr_error_destroy(tsr_device_list(&names));
	for (size_t i = 0; names && names[i]; i++) {
		if (i == index)
			name = text_format(text, "%s", names[i]);
	}
	free(names);
	return name;
}

bool naming_is_address(const char *name, const char *address)
{
	size_t skip =
		strncmp(address, FIRST_DOMAIN, strlen(FIRST_DOMAIN)) ? 0 : strlen(FIRST_DOMAIN);

	return strcasecmp(name, address) == 0 || strcasecmp(name, address + skip) == 0;
}

bool naming_is_embedded(const char *name)
{
	return strncmp(name, EMBEDDED, strlen(EMBEDDED)) == 0;
}
