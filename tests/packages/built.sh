#!/bin/sh
# SPDX-License-Identifier: MIT
# make deb builds the packages, lintian finds no error, and the checkout is as it was.
set -eu
cd "$(dirname "$0")/../.."
# shellcheck source=/dev/null
. tests/packages/tap.sh

files() { find . -path ./build -prune -o -name .git -prune -o -type f -printf '%p %T@\n' | sort; }

builds_the_packages() {
	make deb
	names=$(for deb in build/deb/*.deb; do dpkg-deb --field "$deb" Package; done | LC_ALL=C sort | xargs)
	[ "$names" = 'libtessera-dev libtessera0 tessera-dkms tessera-firmware tessera-mpi tessera-tools' ]
}

needs_no_mpi() {
	for package in libtessera0 tessera-tools; do
		needs=$(dpkg-deb --field build/deb/"$package"_*.deb Depends Recommends)
		echo "$needs" | fails grep -i mpi
	done
}

is_unchanged() { files | diff "$before" -; }

before=$(mktemp)
trap 'rm -f "$before"' EXIT
files >"$before"
check 'make deb builds the six packages' builds_the_packages
check 'it leaves the checkout as it was' is_unchanged
check 'the library and the tools do not need MPI' needs_no_mpi
check 'lintian reports no error' lintian --allow-root --fail-on error build/deb/*.changes
plan
