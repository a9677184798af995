/* SPDX-License-Identifier: MIT */
/* The card's operations on regions, which are GEM buffers. */
#ifndef TSR_RUNTIME_CARD_REGION_H
#define TSR_RUNTIME_CARD_REGION_H

#include "runtime/card/context.h"

struct tsr_error *tsr_card_create_region(struct tsr_backend *backend, struct tsr_region *region);
struct tsr_error *tsr_card_pin_region(struct tsr_backend *backend, struct tsr_region *region);
struct tsr_error *tsr_card_import_region(struct tsr_backend *backend, int fd,
					 struct tsr_region *region);
struct tsr_error *tsr_card_export_region(struct tsr_backend *backend,
					 const struct tsr_region *region, int *fd);
void tsr_card_destroy_region(struct tsr_backend *backend, struct tsr_region *region);

#endif
