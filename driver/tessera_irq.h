/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Takes completions from the card: in its interrupt, on a timer, and for whoever needs them. */
#ifndef TESSERA_IRQ_H
#define TESSERA_IRQ_H

#include "tessera_device.h"

int tessera_irq_init(struct tessera_device *tdev);
void tessera_irq_drain(struct tessera_device *tdev);

#endif
