# SPDX-License-Identifier: MIT
"""These tests need JAX and the installed package: `make test ONLY=jax` sets both up."""

import os
import subprocess
import sys
import textwrap
import unittest.mock

import pytest

os.environ["JAX_PLATFORMS"] = "tessera,cpu"

import jax
import numpy as np

# The tests have four devices of each kind. The scripts that they start must ask for several.
jax.config.update("jax_num_cpu_devices", 4)
with unittest.mock.patch.dict(os.environ, TESSERA_EMBEDDED_DEVICES="4"):
    jax.devices()


@pytest.fixture
def agree():
    """Check that a function gives on Tessera what it gives on the CPU."""

    def check(function, *args, tolerance=1e-5):
        results = []
        for platform in ("tessera", "cpu"):
            device = jax.devices(platform)[0]
            with jax.default_device(device):
                leaves = jax.tree.leaves(jax.jit(function)(*jax.device_put(args, device)))
            assert all(leaf.devices() == {device} for leaf in leaves)
            results.append([np.asarray(leaf) for leaf in leaves])
        assert results[0]
        for ours, theirs in zip(*results, strict=True):
            assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
            if theirs.dtype.kind in "biu":
                np.testing.assert_array_equal(ours, theirs)
            else:
                ours, theirs = ours.astype(complex), theirs.astype(complex)
                np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance)

    return check


@pytest.fixture
def start(tmp_path):
    """Start a script in a Python of its own. A setting of None is removed."""
    processes = []

    def begin(script, **settings):
        path = tmp_path / f"script{len(processes)}.py"
        path.write_text("import jax, jax.numpy as jnp, numpy as np\n" + textwrap.dedent(script))
        env = {key: value for key, value in (os.environ | settings).items() if value is not None}
        pipe = subprocess.PIPE
        processes.append(
            subprocess.Popen([sys.executable, path], env=env, stdout=pipe, stderr=pipe, text=True)
        )
        return processes[-1]

    yield begin
    for process in processes:
        process.kill()
        process.communicate()


@pytest.fixture
def run(start):
    """Run such a script, and return its output and its error output. It must succeed."""

    def finish(script, **settings):
        process = start(script, **settings)
        output, errors = process.communicate(timeout=300)
        assert process.returncode == 0, errors
        return output, errors

    return finish
