# SPDX-License-Identifier: MIT
"""From a JAX function to files that a C program can run."""

import ctypes
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from tessera._library import c, check


def _stored(leaf: Any) -> Any:
    """The leaf as the program takes it."""
    dtype = jax.typeof(leaf).dtype
    if jnp.issubdtype(dtype, jax.dtypes.prng_key):
        return np.asarray(jax.random.key_data(leaf), order="C")
    return np.asarray(leaf, dtype, order="C")


def export(
    function: Callable[..., Any], /, *args: Any, path: str | os.PathLike[str]
) -> tuple[Path, Path]:
    """Write `function` as PATH.tsr and its weights as PATH.safetensors, and return both paths.

    Each leaf of `args` is an argument of the program, named by its place, as in
    "params['dense']['kernel']". Arrays are saved as weights under those names. Pass a
    `jax.ShapeDtypeStruct` for what the C program will supply.
    """
    import safetensors.numpy

    stem = os.fspath(path).removesuffix(".tsr")
    program_path, weights_path = Path(f"{stem}.tsr"), Path(f"{stem}.safetensors")

    # Starts the plugins, and with them the rules for lowering to ours.
    jax.devices()
    traced = jax.jit(function, keep_unused=True).trace(*args)
    lowered = traced.lower(lowering_platforms=("tessera",))
    module: Any = lowered.compiler_ir()
    if (devices := module.operation.attributes["mhlo.num_partitions"].value) > 1:
        raise ValueError(
            f"export() writes a program for one device, but this is sharded over {devices}: "
            "pass its arguments through jax.device_get(), and use no mesh"
        )
    text = lowered.as_text(debug_info=True).encode()
    program = ctypes.c_void_p()
    check(c().tsr_program_compile(text, len(text), None, ctypes.byref(program)))
    try:
        weights = {
            c().tsr_program_arg(program, index).contents.name.decode(): _stored(leaf)
            for index, leaf in enumerate(jax.tree.leaves(args))
            if not isinstance(leaf, jax.ShapeDtypeStruct)
        }
        # Neither file replaces an older one until both have been written.
        with tempfile.TemporaryDirectory(dir=program_path.parent, prefix=".tessera") as folder:
            drafts = {final: Path(folder, final.name) for final in (weights_path, program_path)}
            safetensors.numpy.save_file(weights, drafts[weights_path])
            check(c().tsr_program_save(program, os.fsencode(drafts[program_path])))
            for final, draft in drafts.items():
                draft.replace(final)
    finally:
        c().tsr_program_release(program)
    return program_path, weights_path
