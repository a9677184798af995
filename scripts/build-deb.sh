#!/bin/sh
# SPDX-License-Identifier: MIT
# Build Debian's packages into build/deb. It works on a copy, since debhelper writes in the source.
set -eu
cd "$(dirname "$0")/.."
unset MAKEFLAGS MFLAGS MAKELEVEL
export DEB_BUILD_OPTIONS="noautodbgsym ${DEB_BUILD_OPTIONS:-}"

rm -rf build/deb
mkdir -p build/deb/source
tar --create --exclude=./build --exclude-vcs . | tar --extract --directory=build/deb/source

# debhelper hides the home folder, and with it the cache and its settings.
if command -v ccache >/dev/null; then
	CCACHE_DIR=$(ccache --get-config cache_dir)
	CCACHE_MAXSIZE=$(ccache --get-config max_size)
	export CCACHE_DIR CCACHE_MAXSIZE
fi

(cd build/deb/source && dpkg-buildpackage --build=binary --no-sign) >build/deb/build.log 2>&1 || {
	tail -n 30 build/deb/build.log >&2
	echo "Cannot build the packages. The whole log is build/deb/build.log." >&2
	exit 1
}
rm -rf build/deb/source
ls build/deb/*.deb
