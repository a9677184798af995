/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The PCI device's attributes. */
#ifndef TESSERA_SYSFS_H
#define TESSERA_SYSFS_H

extern const struct attribute_group *tessera_sysfs_groups[];

void tessera_sysfs_init(void);

#endif
