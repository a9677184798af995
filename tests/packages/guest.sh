#!/bin/sh
# SPDX-License-Identifier: MIT
# The life of the packages in a Debian 13 guest. Each step is one boot.
#
# usage: guest.sh install | upgraded | remove
set -eu
here=$(realpath "$(dirname "$0")")
# shellcheck source=/dev/null
. "$here/tap.sh"
export DEBIAN_FRONTEND=noninteractive
# tessera-vm brings its own initramfs.
export INITRD=No

newest_kernel() { find /lib/modules -mindepth 1 -maxdepth 1 -printf '%f\n' | sort -V | tail -n 1; }

is_built_for() {
	dkms status -m tessera -k "$1" | grep ': installed'
	fails grep -i warning /var/lib/dkms/tessera/*/"$1"/x86_64/log/make.log
}

is_bound() {
	[ -e /sys/bus/pci/drivers/tessera/0000:01:00.0 ]
	[ "$(stat --format '%U %G %a' /dev/accel/accel0)" = 'root render 660' ]
}

loads_by_its_pci_id() {
	[ ! -e /sys/module/tessera ]
	"$here/coldplug.sh"
	is_bound
}

# Debian 13 has a rule of its own to the same effect, which Debian 12 lacks.
our_rule_matches() { udevadm test /sys/class/accel/accel0 2>&1 | grep 'tessera.*\.rules.*GROUP'; }

write_program() {
	cat >"$1" <<-'END'
		func.func @main() -> tensor<4xi32> {
		  %0 = stablehlo.iota dim = 0 : tensor<4xi32>
		  %1 = stablehlo.multiply %0, %0 : tensor<4xi32>
		  return %1 : tensor<4xi32>
		}
	END
}

run_as() { runuser -u "$1" -- tessera run /tmp/squares.mlir --device accel0 --out "/home/$1/out"; }

a_member_runs_a_program() {
	rm -rf /home/member/out
	write_program /tmp/squares.mlir
	run_as member
	[ "$(tail -c 16 /home/member/out/result0.npy | od -An -td4 | xargs)" = '0 1 4 9' ]
}

an_outsider_is_told_the_group() {
	said=$(fails run_as outsider 2>&1)
	echo "$said" | grep render
}

upgrades() {
	apt-get -qq -o Dpkg::Use-Pty=0 install --no-download --no-install-recommends \
		--target-release trixie-backports linux-image-amd64 linux-headers-amd64
	[ "$(newest_kernel)" != "$(uname -r)" ]
}

runs_the_packaged_firmware() {
	version=$(dpkg-query --show --showformat="\${Version}" tessera-firmware)
	[ "$(cat /sys/class/accel/accel0/device/firmware_version)" = "$version" ]
}

removes() {
	rmmod tessera
	dpkg --remove tessera-dkms tessera-firmware tessera-tools libtessera-dev libtessera0
}

# The programs' cache is the user's own, and the checkout needs a place to be mounted.
leaves_nothing() {
	find / -xdev \( -path /debs -o -path /home \) -prune -o -iname '*tessera*' -print >/tmp/left
	while read -r path; do
		case $here in "$path"/*) ;; *) false ;; esac
	done </tmp/left
	fails grep -l tessera /lib/modules/*/modules.* /etc/ld.so.cache /var/lib/dpkg/status
	"$here/coldplug.sh"
	[ ! -e /sys/module/tessera ]
}

case $1 in
install)
	check 'the packages install' dpkg --install /debs/*.deb
	check "DKMS builds for $(uname -r)" is_built_for "$(uname -r)"
	check 'the module loads by its PCI ID' loads_by_its_pci_id
	check 'our udev rule gives the node its group' our_rule_matches
	check 'a member of render runs a program' a_member_runs_a_program
	check 'another user is told to join render' an_outsider_is_told_the_group
	check 'the kernel of the backports installs' upgrades
	check "DKMS rebuilds for $(newest_kernel)" is_built_for "$(newest_kernel)"
	;;
upgraded)
	check "the guest runs $(newest_kernel)" test "$(uname -r)" = "$(newest_kernel)"
	check 'the module was loaded at boot' is_bound
	check 'the card runs the packaged firmware' runs_the_packaged_firmware
	check 'a member of render runs a program' a_member_runs_a_program
	;;
remove)
	check 'the packages can be removed' removes
	check 'nothing of them is left' leaves_nothing
	;;
esac
plan
