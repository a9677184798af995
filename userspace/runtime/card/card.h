/* SPDX-License-Identifier: MIT */
/* The back end for a card. */
#ifndef TSR_RUNTIME_CARD_CARD_H
#define TSR_RUNTIME_CARD_CARD_H

#include "runtime/backend.h"
#include "runtime/card/node.h"

struct tsr_error *tsr_card_backend_open(const struct tsr_node *node, struct tsr_backend **backend);

#endif
