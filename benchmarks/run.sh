#!/bin/sh
# SPDX-License-Identifier: MIT
# Build the JAX plugin from this checkout, and run the benchmarks on it.
#
# usage: run.sh [--json] [--list] [NAME...]
set -eu
cd "$(dirname "$0")/.."

python=$(scripts/find-tool.sh jax)
site=$PWD/build/benchmarks/site
rm -rf "$site"
PATH=$PATH:$(dirname "$python") "$python" -m pip install --quiet --no-build-isolation --no-deps \
	--no-index --root-user-action=ignore --target "$site" -Cbuild-dir=build/python . >&2
PYTHONPATH=$site exec "$python" -B benchmarks "$@"
