#!/bin/sh
# SPDX-License-Identifier: MIT
# What needs no kernel: the packages work with only their dependencies, and leave no file behind.
#
# usage: chroot.sh CACHE RELEASE
# shellcheck disable=SC2154 # root.sh sets $root
set -eu
# shellcheck source=/dev/null
. "$(dirname "$0")/root.sh"
# shellcheck source=/dev/null
. "$(dirname "$0")/tap.sh"

# dpkg keeps a copy of its last state, and the locks of the triggers that it has run.
files() { (cd "$root" && find . -xdev ! -path './var/lib/dpkg/*-old' ! -path './tmp/*' | sort); }

an_example_builds() {
	# shellcheck disable=SC2016 # for the shell inside
	inside sh -ec 'cd /tmp
		cc /usr/share/tessera/examples/epoll-server/server.c $(pkg-config --cflags --libs tessera)
		ldd a.out | grep "libtessera.so.0 => /"'
}

the_plugin_finds_the_library() {
	inside sh -c 'ldd /usr/lib/*/libtessera0/libtessera_pjrt.so' | grep 'libtessera.so.0 => /'
}

the_tools_start() {
	version=$(inside dpkg-query --show --showformat="\${Version}" tessera-tools)
	for tool in tessera tessera-device tessera-vm; do
		[ "$(inside $tool --version)" = "$tool $version" ]
		[ -s "$root/usr/share/man/man1/$tool.1.gz" ]
		[ -s "$root/usr/share/bash-completion/completions/$tool" ]
	done
	inside tessera list | grep embedded
}

leaves_no_file() { files | diff "$root/tmp/before" -; }

new_root "$2"
# shellcheck disable=SC2046 # one word for each package
set -- $(our_packages)
install_prerequisites "$@"
files >"$root/tmp/before"

check 'the packages install' inside dpkg --install "$@"
check 'each tool starts, and has its manual page and completion' the_tools_start
check 'the PJRT plugin finds the library' the_plugin_finds_the_library
check 'installing them again works' inside dpkg --install "$@"
check 'removing them works' inside dpkg --remove tessera-dkms tessera-firmware tessera-tools \
	libtessera-dev libtessera0
check 'that leaves no file' leaves_no_file

apt_inside install gcc libc6-dev pkgconf "$@"
check 'an example builds with pkg-config' an_example_builds
plan
