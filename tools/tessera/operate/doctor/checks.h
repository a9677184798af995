/* SPDX-License-Identifier: MIT */
/* The checks of tessera doctor. None changes anything. */
#ifndef TOOL_DOCTOR_CHECKS_H
#define TOOL_DOCTOR_CHECKS_H

#include "operate/doctor/exam.h"

typedef void check_fn(struct exam *exam);

/* kernel.c */
check_fn check_kernel, check_module, check_secure_boot, check_lockdown, check_signing;
bool module_is_loaded(void);

/* image.c */
#define IMAGE_NAME "tessera/rv64.bin"
check_fn check_firmware;

/* card.c, for exam->card but for the first. */
check_fn check_bus, check_iommu, check_driver, check_permissions;

/* Whether it is sure that the card's boot ROM has not been given an image. */
bool card_lacks_image(const struct function *card);

/* process.c */
check_fn check_embedded, check_default_device, check_locked_memory, check_io_uring;

#endif
