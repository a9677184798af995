# SPDX-License-Identifier: MIT
"""Keeping compiled programs: serialized, in JAX's cache, and exported for C."""

import os
import subprocess

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import safetensors.numpy
from jax.experimental import serialize_executable

import tessera

PARAMS = {"dense": {"w": np.eye(3, dtype=np.float32)[::-1], "b": 0.5}, "unused": [jnp.ones(2)]}
X = np.arange(3, dtype=np.float32)


def model(params, x):
    return x @ params["dense"]["w"] + params["dense"]["b"]


def tessera_run(*words):
    command = [os.environ["TESSERA"], "run", *words]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_a_serialized_executable_loads_again():
    compiled = jax.jit(model).lower(PARAMS, X).compile()
    saved = serialize_executable.serialize(compiled)
    loaded = serialize_executable.deserialize_and_load(*saved, execution_devices=jax.devices()[:1])
    assert loaded(PARAMS, X).tolist() == [2.5, 1.5, 0.5]


def test_the_persistent_cache_serves_a_second_process(run, tmp_path):
    script = """
        jax.monitoring.register_event_listener(lambda event, **_: print(event))
        print(jax.jit(lambda x: x * 3)(np.float32(5)))
    """
    settings = {
        "JAX_COMPILATION_CACHE_DIR": str(tmp_path / "cache"),
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
    }
    (first, _), (second, errors) = run(script, **settings), run(script, **settings)
    assert ("cache_hits" in first, "cache_hits" in second, errors) == (False, True, "")
    assert second.endswith("15.0\n")


def test_export_names_arguments_by_their_paths(tmp_path):
    spec = jax.ShapeDtypeStruct(X.shape, X.dtype)
    program, weights = tessera.export(model, PARAMS, spec, path=tmp_path / "v1.2")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["v1.2.safetensors", "v1.2.tsr"]
    names = {"params['dense']['w']", "params['dense']['b']", "params['unused'][0]"}
    assert set(safetensors.numpy.load_file(weights)) == names

    np.savez(tmp_path / "input.npz", x=X)
    done = tessera_run(
        program, "--arg", weights, "--arg", tmp_path / "input.npz", "--out", tmp_path
    )
    assert done.returncode == 0, done.stderr
    assert np.load(tmp_path / "result0.npy").tolist() == [2.5, 1.5, 0.5]


def test_a_failed_export_leaves_no_file(tmp_path):
    with pytest.raises(jax.errors.JaxRuntimeError, match="no_such_target"):
        call = jax.ffi.ffi_call("no_such_target", X)
        tessera.export(lambda x: call(x), X, path=tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_a_file_from_jax_export_runs(tmp_path):
    (tmp_path / "model").write_bytes(jax.export.export(jax.jit(jnp.negative))(X).serialize())
    np.save(tmp_path / "x.npy", X)
    done = tessera_run(tmp_path / "model", "--arg", tmp_path / "x.npy", "--out", tmp_path)
    assert done.returncode == 0, done.stderr
    assert np.load(tmp_path / "result0.npy").tolist() == [0, -1, -2]
