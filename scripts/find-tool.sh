#!/bin/sh
# SPDX-License-Identifier: MIT
# Print the path of a tool that Debian lacks: the one on PATH, or else one from conda-forge, which
# is kept in a cache outside the checkout.
#
# usage: find-tool.sh ruff | jax | wheel     (the last two are a Python that has what is needed)
set -eu

jax_version=0.10.2
flax_version=0.12.6
alone=

case ${1:-} in
ruff)
	command -v ruff && exit
	program=ruff name=ruff-0.16 by_hand="pipx install ruff"
	set -- 'ruff=0.16'
	;;
jax)
	python3 -c "import flatbuffers, flax, jax, mesonpy, optax, pytest, safetensors, xdist
assert jax.__version__ == '$jax_version'" 2>/dev/null && command -v python3 && exit
	program=python name=jax-$jax_version-flax-$flax_version
	by_hand="pip install jax==$jax_version flatbuffers flax meson-python pytest-xdist safetensors"
	set -- python=3.12 "jax=$jax_version" "jaxlib=$jax_version=cpu*" meson-python optax pip \
		pytest-xdist python-flatbuffers safetensors msgpack-python pyyaml rich treescope
	# Its other dependencies do not solve beside this JAX, and are not needed.
	alone=flax=$flax_version
	;;
wheel)
	python3 -c "import auditwheel, mesonpy" 2>/dev/null && command -v patchelf >/dev/null &&
		command -v python3 && exit
	program=python name=wheel-tools by_hand="pip install auditwheel meson-python patchelf"
	set -- python=3.12 auditwheel meson-python patchelf pip
	;;
*)
	echo "usage: $0 ruff | jax | wheel" >&2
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
	[ -z "$alone" ] || micromamba install --quiet --yes --prefix "$prefix" --override-channels \
		-c conda-forge --no-deps "$alone" >&2
	touch "$prefix/.complete"
fi
echo "$prefix/bin/$program"
