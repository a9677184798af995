# SPDX-License-Identifier: MIT
# Reports a script's checks as TAP. One that ends before its plan has failed.
# shellcheck shell=sh

checks=0

# check NAME COMMAND...: the first failing command of a function fails the check.
check() {
	checks=$((checks + 1))
	name=$1
	shift
	set +e
	output=$(
		exec 2>&1
		set -ex
		"$@"
	)
	status=$?
	set -e
	printf '%s\n' "$output" | sed 's/^/# /'
	[ $status -eq 0 ] || printf 'not '
	echo "ok $checks $name"
}

# Unlike "!", this counts under set -e.
fails() { ! "$@"; }

plan() { echo "1..$checks"; }
