#!/bin/sh
# SPDX-License-Identifier: MIT
# Build the Python package as a wheel in build/wheel, with the libraries that it needs inside.
set -eu
cd "$(dirname "$0")/.."

python=$(scripts/find-tool.sh wheel)
PATH=$PATH:${python%/*}
draft=$(mktemp -d)
trap 'rm -rf "$draft"' EXIT

"$python" -m pip wheel --quiet --no-build-isolation --no-deps --no-index --wheel-dir "$draft" \
	-Cbuild-dir=build/python-wheel .
rm -rf build/wheel
# Open MPI must be the one that mpirun belongs to, so it stays outside.
"$python" -m auditwheel repair --strip --exclude libmpi.so.40 --wheel-dir build/wheel \
	"$draft"/*.whl >"$draft/log" 2>&1 || {
	cat "$draft/log" >&2
	exit 1
}
ls build/wheel/*.whl
