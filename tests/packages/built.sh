#!/bin/sh
# SPDX-License-Identifier: MIT
# make deb builds the five packages, lintian finds no error, and the checkout is as it was.
set -eu
cd "$(dirname "$0")/../.."
# shellcheck source=/dev/null
. tests/packages/tap.sh

files() { find . -path ./build -prune -o -name .git -prune -o -type f -printf '%p %T@\n' | sort; }

builds_the_packages() {
	make deb
	names=$(for deb in build/deb/*.deb; do dpkg-deb --field "$deb" Package; done | LC_ALL=C sort | xargs)
	[ "$names" = 'libtessera-dev libtessera0 tessera-dkms tessera-firmware tessera-tools' ]
}

is_unchanged() { files | diff "$before" -; }

before=$(mktemp)
trap 'rm -f "$before"' EXIT
files >"$before"
check 'make deb builds the five packages' builds_the_packages
check 'it leaves the checkout as it was' is_unchanged
check 'lintian reports no error' lintian --allow-root --fail-on error build/deb/*.changes
plan
