# SPDX-License-Identifier: MIT
"""A JAX model that reaches both of the example port's engines.

usage: dense.py FOLDER

It writes the program, its arguments and the result that JAX computes, for `tessera run`.
"""

import sys
from functools import partial
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np


@partial(jax.lax.composite, name="mxu.dense")
def dense(x: jax.Array, w: jax.Array, *, shift: int) -> jax.Array:
    """Say what the layer means. A device with no engine for it runs this."""
    sums = jnp.matmul(x, w, preferred_element_type=jnp.int32)
    return jnp.clip(sums >> shift, -128, 127).astype(jnp.int8)


def model(x: jax.Array, hidden: jax.Array, last: jax.Array) -> jax.Array:
    features = jnp.maximum(dense(x, hidden, shift=9), 0)
    return jnp.matmul(features, last, preferred_element_type=jnp.int32) / 256


def main(folder: Path) -> None:
    random = np.random.default_rng(0)
    shapes = [(32, 64), (64, 48), (48, 10)]
    args = [random.integers(-128, 128, shape, np.int8) for shape in shapes]
    exported = jax.export.export(jax.jit(model))(*args)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "model.mlirbc").write_bytes(exported.mlir_module_serialized)
    np.savez(folder / "args.npz", *args)
    np.save(folder / "expected.npy", model(*args))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
