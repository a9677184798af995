/* SPDX-License-Identifier: MIT */
/* Finding cards among the accelerator nodes, and opening them. */
#ifndef TSR_RUNTIME_CARD_NODE_H
#define TSR_RUNTIME_CARD_NODE_H

#include <stdbool.h>

#include "error/error.h"

#define TSR_MAX_NODES 256
#define TSR_NODE_NAME_SIZE 16
#define TSR_NODE_LOCATION_SIZE 64

struct tsr_node {
	char name[TSR_NODE_NAME_SIZE]; /* "accel0" */
	char location[TSR_NODE_LOCATION_SIZE]; /* its PCI address */
};

/* Lists those whose driver is ours, in the order of their numbers, and returns how many. */
size_t tsr_nodes_find(struct tsr_node nodes[TSR_MAX_NODES]);

struct tsr_error *tsr_node_open(const struct tsr_node *node, int *fd);

#endif
