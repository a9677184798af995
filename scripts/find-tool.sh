#!/bin/sh
# SPDX-License-Identifier: MIT
# Print the path of a tool that Debian lacks: the one on PATH, or else one from conda-forge, which
# is kept in a cache outside the checkout.
#
# usage: find-tool.sh ruff | jax     (for jax, the path is that of a Python that has it)
set -eu

jax_version=0.10.2

case ${1:-} in
ruff)
	command -v ruff && exit
	program=ruff name=ruff-0.16 by_hand="pipx install ruff"
	set -- 'ruff=0.16'
	;;
jax)
	python3 -c "import jax; assert jax.__version__ == '$jax_version'" 2>/dev/null &&
		command -v python3 && exit
	program=python name=jax-$jax_version by_hand="pip install jax==$jax_version"
	set -- python=3.12 "jax=$jax_version" "jaxlib=$jax_version=cpu*"
	;;
*)
	echo "usage: $0 ruff | jax" >&2
	exit 2
	;;
esac

prefix=${XDG_CACHE_HOME:-$HOME/.cache}/tessera-tools/$name
mkdir -p "${prefix%/*}"
exec 9>"$prefix.lock"
flock 9
if [ ! -e "$prefix/.complete" ]; then
	if ! command -v micromamba >/dev/null; then
		echo "cannot find $name (run '$by_hand', or put micromamba on PATH)" >&2
		exit 1
	fi
	echo "Installing from conda-forge into $prefix: $*" >&2
	rm -rf "$prefix"
	micromamba create --quiet --yes --prefix "$prefix" --override-channels -c conda-forge "$@" >&2
	touch "$prefix/.complete"
fi
echo "$prefix/bin/$program"
