#!/bin/sh
# SPDX-License-Identifier: MIT
# Have udev look at the PCI devices as it does at boot, and wait until it has done.
set -eu

SYSTEMD_LOG_LEVEL=warning /usr/lib/systemd/systemd-udevd --daemon
udevadm trigger --action=add --subsystem-match=pci
udevadm settle --timeout=600
udevadm control --timeout=600 --exit
