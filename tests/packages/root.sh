# SPDX-License-Identifier: MIT
# Throw-away Debian roots. This needs root, and a mount namespace whose end takes them away.
# shellcheck shell=sh

here=$(realpath "$(dirname "$0")")
debs=$here/../../build/deb
cache=$1

# shellcheck disable=SC2016 # the variable is apt's
mirror() { apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' "Label: $1" | head -n 1; }

inside() {
	chroot "$root" env -i PATH=/usr/sbin:/usr/bin LC_ALL=C DEBIAN_FRONTEND=noninteractive INITRD=No "$@"
}

apt_inside() { inside apt-get -qq --no-install-recommends -o Dpkg::Use-Pty=0 "$@"; }

bootstrap() {
	main=$(mirror Debian)
	security=$(mirror Debian-Security)
	[ -n "$main" ] || { echo "apt knows no Debian mirror (run apt-get update)" >&2 && exit 1; }
	rm -rf "$root"
	debootstrap --variant=minbase "$1" "$root" "$main"
	{
		echo "deb $main $1 main"
		[ -z "$security" ] || echo "deb $security $1-security main"
		[ "$1" = bookworm ] || echo "deb $main $1-backports main"
	} >"$root/etc/apt/sources.list"
	printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$root/usr/sbin/policy-rc.d"
	echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/unsafe-io"
	apt_inside update
	apt_inside install dkms
	touch "$root.complete"
}

# Sets $root to a copy, in memory, of a minimal root of the release $1 that has DKMS. Its package
# lists are today's, and its downloads go to the cache.
new_root() {
	base=$cache/$1
	root=$base
	mkdir -p "$cache/root"
	exec 9>"$base.lock"
	flock 9
	[ -e "$base.complete" ] || bootstrap "$1"
	cp /etc/resolv.conf "$base/etc/"
	apt_inside update

	root=$cache/root
	mount -t tmpfs -o mode=755 tmpfs "$root"
	tar -cC "$base" --exclude='*.deb' . | tar -xC "$root"
	mount --bind "$base/var/cache/apt/archives" "$root/var/cache/apt/archives"
	mount -t proc proc "$root/proc"
	ln -sf /proc/self/fd "$root/dev/"
	mkdir "$root/debs"
	cp "$debs"/*.deb "$root/debs/"
}

# Prints the packages that "apt-get install" would add, given these arguments.
would_install() { apt_inside --simulate install "$@" | sed -n 's/^Inst \([^ ]*\).*/\1/p'; }

# Installs what the given packages of ours depend on, and no more.
install_prerequisites() {
	needed=$(would_install "$@" | grep -v tessera)
	# shellcheck disable=SC2086 # one word for each package
	apt_inside install $needed
}

# But for tessera-mpi, which installs only on the release that built it.
our_packages() { (cd "$root" && printf '/%s\n' debs/*.deb | grep -v tessera-mpi); }
