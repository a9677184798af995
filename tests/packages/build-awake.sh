#!/bin/sh
# SPDX-License-Identifier: MIT
# Build FOLDER/awake.ko, which leaves the guest's serial ports out of a suspend.
#
# The virtio_console of Linux 7.3 drops its own request for the ports' state as it resumes, and
# they stay closed. The suspend kselftest needs them, for its output and to reach the card.
#
# usage: build-awake.sh HEADERS FOLDER
set -eu

mkdir -p "$2"
echo 'obj-m := awake.o' >"$2/Kbuild"
cat >"$2/awake.c" <<'END'
#include <linux/module.h>
#include <linux/pci.h>

#define TRANSITIONAL_CONSOLE 0x1003

static int __init awake_init(void)
{
	struct pci_dev *pdev =
		pci_get_device(PCI_VENDOR_ID_REDHAT_QUMRANET, TRANSITIONAL_CONSOLE, NULL);

	if (!pdev)
		return -ENODEV;
	dev_pm_syscore_device(&pdev->dev, true);
	pci_dev_put(pdev);
	return 0;
}
module_init(awake_init);

MODULE_DESCRIPTION("Keeps virtio's serial ports running through a suspend");
MODULE_LICENSE("Dual MIT/GPL");
END
make -s -C "$1" M="$2" CONFIG_DEBUG_INFO_BTF_MODULES= modules
