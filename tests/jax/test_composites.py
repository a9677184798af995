# SPDX-License-Identifier: MIT
"""jax.lax.composite, on a device with no engine for it and on the example port."""

import os
import subprocess
import sys
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np


@partial(jax.lax.composite, name="our.norm", version=2)
def norm(x, scale, *, eps, axes, mode, table):
    size = jnp.sqrt(jnp.mean(x * x, axes, keepdims=True) + eps)
    return {"y": x / size * scale, "size": size}


def test_the_decomposition_runs_whatever_the_attributes(agree):
    def layers(x, scales, table):
        def layer(h, scale):
            out = norm(h.T, scale, eps=1e-3, axes=(1,), mode="rms", table=table)
            return out["y"].T, out["size"]

        return jax.lax.scan(layer, x, scales)

    random = np.random.default_rng(0)
    x, scales = random.standard_normal((8, 5), np.float32), random.random((3, 8), np.float32)
    for table in (np.arange(3, dtype=np.float32), np.eye(2, dtype=np.int32), None):
        agree(partial(layers, table=table), x, scales)


def test_a_model_reaches_both_engines_of_the_example_port(checkout, build_folder, tmp_path):
    subprocess.run([sys.executable, checkout / "examples/port/dense.py", tmp_path], check=True)
    port = {"LD_LIBRARY_PATH": str(build_folder / "examples/port"), "MXU_TRACE": "trace"}
    words = ["run", "model.mlirbc", "--arg", "args.npz", "--compare", "embedded", "--out", "."]
    tessera = build_folder / "tools/tessera/tessera"
    subprocess.run([tessera, *words], cwd=tmp_path, env=os.environ | port, check=True, timeout=120)
    np.testing.assert_array_equal(
        *(np.load(tmp_path / f"{n}.npy") for n in ("result0", "expected"))
    )
    commands = (tmp_path / "trace").read_text().split()
    assert (commands.count("store-narrow"), commands.count("store-wide")) == (2 * 3, 2 * 1)
