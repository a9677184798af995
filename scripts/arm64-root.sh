#!/bin/sh
# SPDX-License-Identifier: MIT
# Unpack Debian's arm64 libraries into a cache outside the checkout, and print its path. It needs no
# root, and leaves the machine's own packages and lists alone. cross.ini there is for meson.
set -eu

libraries=$(awk '$1 == "build" && $2 ~ /-dev$/ { print $2 }' "$(dirname "$0")/packages.txt")
libraries="$libraries libcmocka-dev libgcc-$(cc -dumpversion)-dev"
key=$(echo "$libraries" | cat - "$0" | cksum | cut -d ' ' -f 1)
root=${XDG_CACHE_HOME:-$HOME/.cache}/tessera-tools/arm64-$key

foreign_apt() {
	apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 \
		-o APT::Sandbox::User="$(id -un)" -o Dir::State="$root/apt" \
		-o Dir::State::status="$root/apt/status" -o Dir::Cache="$root/apt" "$@"
}

unpack() {
	rm -rf "$root"
	mkdir -p "$root/apt/lists/partial" "$root/apt/archives/partial"
	touch "$root/apt/status"
	# One unreachable third-party repository fails the update, and need not stop us.
	foreign_apt update || true
	# shellcheck disable=SC2086 # one word for each package
	foreign_apt install --download-only --no-install-recommends $libraries
	# Debian 12's packages name both /lib and /usr/lib, and Debian 13's only the second.
	mkdir -p "$root/usr/lib"
	ln -s usr/lib "$root/lib"
	for package in "$root"/apt/archives/*.deb; do
		dpkg-deb --fsys-tarfile "$package" |
			tar --extract --keep-directory-symlink --no-same-owner --directory "$root"
	done
	rm -r "$root/apt"
	find "$root" -lname '/*' -exec sh -c 'ln -sfn "$0$(readlink "$1")" "$1"' "$root" {} \;
}

describe() {
	cat <<-END
		[binaries]
		c = [$(command -v ccache | sed "s/.*/'&', /")'clang', '--target=aarch64-linux-gnu', '--sysroot=$root']
		ar = 'aarch64-linux-gnu-ar'
		strip = 'aarch64-linux-gnu-strip'
		pkgconfig = 'pkg-config'
		exe_wrapper = ['qemu-aarch64', '-L', '$root']

		[properties]
		sys_root = '$root'
		pkg_config_libdir = '$root/usr/lib/aarch64-linux-gnu/pkgconfig:$root/usr/share/pkgconfig'

		[host_machine]
		system = 'linux'
		cpu_family = 'aarch64'
		cpu = 'aarch64'
		endian = 'little'
	END
}

mkdir -p "${root%/*}"
exec 9>"$root.lock"
flock 9
if [ ! -e "$root/cross.ini" ]; then
	echo "Unpacking Debian's arm64 libraries into $root" >&2
	unpack >&2
	describe >"$root/cross.part"
	mv "$root/cross.part" "$root/cross.ini"
fi
echo "$root"
