#!/bin/sh
# SPDX-License-Identifier: MIT
# DKMS against each package of headers for Linux 6.1 and 6.12 that a release of Debian offers.
#
# usage: headers.sh CACHE RELEASE
# shellcheck disable=SC2154 # root.sh sets $root
set -eu
# shellcheck source=/dev/null
. "$(dirname "$0")/root.sh"
# shellcheck source=/dev/null
. "$(dirname "$0")/tap.sh"

kernels() {
	inside apt-cache pkgnames linux-headers- | sed -n "s/^linux-headers-\($1\.[0-9].*-amd64\)$/\1/p" |
		sort -V
}

# What installing a kernel or its headers does.
run_hook() { inside /etc/kernel/header_postinst.d/dkms "$1"; }

builds_with_no_warning() {
	said=$(run_hook "$1" 2>&1)
	echo "$said" | fails grep 'tessera needs'
	inside dkms status -k "$1" | grep ': installed'
	log=$(cat "$root"/var/lib/dkms/tessera/*/"$1"/x86_64/log/make.log)
	echo "$log" | grep 'LD.*tessera\.ko'
	echo "$log" | fails grep -i warning
}

says_once() {
	[ "$(echo "$1" | grep -c 'tessera needs')" -eq 1 ]
	echo "$1" | grep "tessera needs $2"
}

is_skipped() {
	said=$(run_hook "$1" 2>&1)
	says_once "$said" "$2"
	inside dkms status -k "$1" | fails grep -E ': (built|installed)'
	# Without DKMS, Kbuild gives the same reason.
	said=$(fails inside make -C "/lib/modules/$1/build" M="/usr/src/$source" 2>&1)
	says_once "$said" "$2"
}

# Of the kernels in the root, the package sees only this one.
installs_beside() {
	mkdir -p "$root/usr/lib/modules/$1"
	ln -s "/usr/src/linux-headers-$1" "$root/usr/lib/modules/$1/build"
	said=$(inside dpkg --install "$package" 2>&1)
	says_once "$said" "$2"
}

new_root "$2"
old=$(kernels '6\.1')
supported=$(kernels '6\.12')
package=$(our_packages | grep dkms)
install_prerequisites "$package"
# shellcheck disable=SC2046,SC2086 # one word for each package
apt_inside install $(printf 'linux-headers-%s\n' $old $supported)

# The package would build for some of the kernels. Hidden from it, each has a check of its own.
mount -t tmpfs tmpfs "$root/usr/lib/modules"
if [ -n "$old" ]; then
	oldest=$(echo "$old" | head -n 1)
	check "the package installs beside $oldest" installs_beside "$oldest" 'Linux 6.12 or later'
else
	inside dpkg --install "$package"
fi
umount "$root/usr/lib/modules"
source=$(basename "$root"/usr/src/tessera-*)

# What Debian 12's DKMS asks depends on which kernels have the module already.
[ -z "$old" ] || check "$oldest is skipped while none has it" is_skipped "$oldest" 'Linux 6.12 or later'

check "$2 offers Linux 6.12" test -n "$supported"
for kernel in $supported; do
	if grep -q '^CONFIG_DRM_ACCEL=y' "$root/usr/src/linux-headers-$kernel/.config"; then
		check "$kernel builds with no warning" builds_with_no_warning "$kernel"
	else
		check "$kernel is skipped for its lack of accel" is_skipped "$kernel" 'a kernel with CONFIG_DRM_ACCEL'
	fi
done
[ "$2" != bookworm ] || check "$2 offers Linux 6.1" test -n "$old"
for kernel in $old; do
	check "$kernel is skipped as too old" is_skipped "$kernel" 'Linux 6.12 or later'
done
plan
