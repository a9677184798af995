#!/bin/sh
# SPDX-License-Identifier: MIT
# Run a command, then say what the driver has counted for the first card since it was loaded.
set -eu

"$@"
cd /sys/class/accel/accel0/device/counters
echo "Commands through io_uring: $(cat commands_uring)" \
	"(by ioctl: $(cat commands_ioctl), doorbells: $(cat doorbells), interrupts: $(cat interrupts))"
