#!/bin/sh
# SPDX-License-Identifier: MIT
# In a guest of tessera-vm, make the disk the root of the whole system, the kernel's own searches
# for firmware and modules included. Find drivers as a boot does, and run the command.
#
# usage: enter.sh [MODULE] -- COMMAND...
set -eu
checkout=$(realpath "$(dirname "$0")/../..")
busybox=/run/tessera-vm/busybox
disk=/var/tmp/disk

[ "$1" = -- ] || { $busybox insmod "$1" && shift; }
shift

mkdir -p $disk
$busybox mount -t ext4 /dev/vda $disk
mkdir -p "$disk/mnt" "$disk$checkout"
for folder in /dev /proc /sys /run "$checkout"; do
	$busybox mount --rbind "$folder" "$disk$folder"
done
$busybox pivot_root $disk $disk/mnt
hash -r
export PATH=/usr/sbin:/usr/bin LC_ALL=C HOME=/root TMPDIR=/tmp
"$checkout/tests/packages/coldplug.sh"

# The shell must have let go of this file, and of all the host's, before a command that suspends.
# shellcheck disable=SC2016 # for that shell
exec $busybox sh -c '"$@"; status=$?; /usr/bin/sync --file-system /; exit $status' sh "$@"
