#!/bin/sh
# SPDX-License-Identifier: MIT
# Run a fuzz target on a copy of its seeds: RUNS inputs from a fixed random seed, or, if
# FUZZ_SECONDS is set, for that long from a new one. A failing input is saved beside the target.
#
# usage: run.sh TARGET SEEDS RUNS
set -eu

target=$1 seeds=$2 runs=$3
corpus=$(mktemp -d)
trap 'rm -rf "$corpus"' EXIT
trap 'exit 1' INT TERM
cp "$seeds"/* "$corpus"

if [ -n "${FUZZ_SECONDS:-}" ]; then
	set -- -max_total_time="$FUZZ_SECONDS"
else
	set -- -seed=1 -runs="$runs"
fi
[ -e "$seeds.dict" ] && set -- "$@" -dict="$seeds.dict"
UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1 \
	"$target" "$@" -timeout=60 -artifact_prefix="$target-" "$corpus"
