#!/bin/sh
# SPDX-License-Identifier: MIT
# Install build/release into PREFIX, which may be relative or begin with ~/.
#
# usage: install.sh PREFIX
set -eu

case $1 in
'')
	echo "PREFIX is empty (try: make install PREFIX=\$HOME/.local)" >&2
	exit 2
	;;
\~ | \~/*) prefix=$HOME${1#\~} ;;
*) prefix=$1 ;;
esac
prefix=$(realpath --canonicalize-missing --no-symlinks -- "$prefix")

# Checked here because meson would fail half way, or ask for a password.
existing=${DESTDIR:-}$prefix
until [ -e "$existing" ]; do
	existing=$(dirname -- "$existing")
done
if [ ! -d "$existing" ] || [ ! -w "$existing" ]; then
	echo "cannot write to $existing (use sudo, or choose a folder: make install PREFIX=DIR)" >&2
	exit 1
fi

meson configure build/release --prefix "$prefix"
output=$(ninja -C build/release 2>&1 && meson install -C build/release --no-rebuild 2>&1) || {
	echo "$output" >&2
	exit 1
}
echo "Installed Tessera in ${DESTDIR:-}$prefix"
