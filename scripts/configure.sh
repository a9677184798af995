#!/bin/sh
# SPDX-License-Identifier: MIT
# Set up build/KIND with meson, unless that has been done.
#
# usage: configure.sh KIND
set -eu
cd "$(dirname "$0")/.."

kind=$1
checked="-Dtests=true -Dwerror=true"
sanitized="$checked -Db_lundef=false -Doptimization=1"
case $kind in
release) options= ;;
test) options=$checked ;;
asan) options="$sanitized -Db_sanitize=address,undefined" ;;
tsan) options="$sanitized -Db_sanitize=thread" ;;
fuzz)
	options="$sanitized -Db_sanitize=address,undefined -Dfuzz=true -Dc_args=-fsanitize=fuzzer-no-link"
	CC="$(command -v ccache || true) clang"
	export CC
	;;
arm64) options="$checked -Ddebug=false --cross-file $(scripts/arm64-root.sh)/cross.ini" ;;
*)
	echo "usage: $0 release | test | asan | tsan | fuzz | arm64" >&2
	exit 2
	;;
esac

[ -e "build/$kind/build.ninja" ] && exit
# shellcheck disable=SC2086 # one word for each option
output=$(meson setup "build/$kind" $options 2>&1) || {
	echo "$output" >&2
	exit 1
}
