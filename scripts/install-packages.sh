#!/bin/sh
# SPDX-License-Identifier: MIT
# Install what is missing from the given groups of packages.txt, or say how to.
#
# usage: install-packages.sh GROUP...
# shellcheck disable=SC2317 # the list calls the probes
set -eu

list=$(dirname "$0")/packages.txt
groups=" $* "

program() { command -v "$1"; }
header() { echo "#include <$1>" | cc -E -; }
library() { pkg-config --exists "$1"; }
module() { /usr/bin/python3 -c "import $1"; }
debian() { dpkg-query --show --showformat='${db:Status-Status}' "$package" | grep -x installed; }

find_missing() {
	while read -r group package probe; do
		case $groups in
		*" $group "*) eval "$probe" </dev/null >/dev/null 2>&1 || printf ' %s' "$package" ;;
		esac
	done <"$list"
}

give_up() {
	printf '%s\n' "$@" >&2
	exit 1
}

missing=$(find_missing)
[ -n "$missing" ] || exit 0

if ! program apt-get >/dev/null; then
	give_up "Some packages are missing. Install your distribution's equivalents of these Debian" \
		"packages, then try again:" "" "   $missing" ""
fi

as_root=
by_hand="    apt-get update && apt-get install$missing"
if [ "$(id -u)" -ne 0 ]; then
	as_root=sudo
	program sudo >/dev/null ||
		give_up "Some packages are missing, and there is no sudo. Run this as root, then try again:" \
			"" "$by_hand" ""
fi

echo "Installing${as_root:+ with sudo}:$missing"
# One unreachable third-party repository fails the update, and need not stop us.
# shellcheck disable=SC2086 # one word for each package
$as_root env DEBIAN_FRONTEND=noninteractive sh -c \
	'apt-get -qq update; apt-get -qq -o Dpkg::Use-Pty=0 -o DPkg::Lock::Timeout=300 \
		install --no-install-recommends "$@" >/dev/null' \
	sh $missing ||
	give_up "" "Cannot install the packages. Run this as root, then try again:" "" "$by_hand" ""

missing=$(find_missing)
[ -z "$missing" ] || give_up "Installed, but still not found (check PATH and PKG_CONFIG_PATH):$missing"
