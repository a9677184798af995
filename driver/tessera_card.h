/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The control page and the doorbell: all that a port to another PCI function changes. */
#ifndef TESSERA_CARD_H
#define TESSERA_CARD_H

#include "tessera_device.h"

int tessera_card_init(struct tessera_device *tdev);
bool tessera_card_present(struct tessera_device *tdev);
void tessera_card_ring(struct tessera_card *card);
int tessera_card_reset(struct tessera_device *tdev);
int tessera_card_identify(struct tessera_device *tdev);
int tessera_card_start(struct tessera_device *tdev);
void tessera_card_blame_dma(struct tessera_device *tdev, const char *symptom);
const char *tessera_card_failure(struct tessera_card *card);

#endif
