# SPDX-License-Identifier: MIT
"""Transfers, donation, layouts and memory."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.experimental.layout import Format, Layout

A = np.arange(300 * 257, dtype=np.float32).reshape(300, 257)
VIEWS = {
    "transposed": A.T,
    "strided": A[::2, 1:],
    "reversed": A[::-1, ::-3],
    "broadcast": np.broadcast_to(A[0], (5, 257)),
    "fortran": np.asfortranarray(A.reshape(10, 30, 257)),
    "empty": A[:0],
    "scalar": A[3, 4, ...],
}
TYPES = [
    "bool",
    "int4",
    "uint4",
    "int8",
    "uint16",
    "int32",
    "float8_e4m3fn",
    "float8_e5m2",
    "float16",
    "bfloat16",
    "complex64",
]


@pytest.mark.parametrize("name", VIEWS)
def test_the_device_holds_a_views_values(name):
    array = jax.device_put(VIEWS[name])
    np.testing.assert_array_equal(array, VIEWS[name])
    np.testing.assert_array_equal(array + 1, VIEWS[name] + 1)


@pytest.mark.parametrize("name", TYPES)
def test_each_type_goes_there_and_back(name):
    values = np.array([0, 1, 3, 7, -2]).astype(jnp.dtype(name))
    assert np.asarray(jnp.flip(jax.device_put(values))).tolist() == values[::-1].tolist()


def test_a_type_that_we_lack_is_named():
    with pytest.raises(jax.errors.JaxRuntimeError, match="no type float8_e3m4"):
        jax.device_put(np.zeros(3, jnp.float8_e3m4))


def test_arrays_move_between_tessera_and_the_cpu():
    ours, cpu = jax.devices("tessera")[0], jax.devices("cpu")[0]
    moved = jax.device_put(jax.device_put(jnp.asarray(A) * 2, cpu) + 1, ours)
    assert moved.devices() == {ours}
    np.testing.assert_array_equal(jax.device_put(moved, may_alias=False), A * 2 + 1)


def test_a_donated_array_gives_its_memory_to_the_result():
    step = jax.jit(lambda x, y: x + y, donate_argnums=0)
    x, y = jnp.ones(1 << 20), jnp.ones(1 << 20)
    assert step.lower(x, y).compile().memory_analysis().alias_size_in_bytes == x.nbytes
    result = step(x, y)
    assert (x.is_deleted(), y.is_deleted(), float(result[5])) == (True, False, 2)
    with pytest.raises((RuntimeError, ValueError), match="deleted"):
        step(x, y)


@pytest.mark.parametrize("layout", [Layout((1, 0), ()), Layout((0, 1), ((8, 128),))])
def test_stated_layouts_are_kept(layout):
    stated = Format(layout, jax.sharding.SingleDeviceSharding(jax.devices()[0]))
    array = jax.device_put(A, stated)
    doubled = jax.jit(lambda x: x * 2, in_shardings=stated, out_shardings=stated)(array)
    assert doubled.format.layout == layout
    np.testing.assert_array_equal(doubled, A * 2)
    np.testing.assert_array_equal(doubled + jnp.asarray(A), A * 3)


def test_memory_statistics_follow_an_array():
    device = jax.devices()[0]
    array = jnp.zeros(1 << 24).block_until_ready()
    held = device.memory_stats()
    assert array.nbytes <= held["bytes_in_use"] <= held["peak_bytes_in_use"] <= held["bytes_limit"]
    array.delete()
    assert device.memory_stats()["bytes_in_use"] <= held["bytes_in_use"] - array.nbytes


def test_running_out_of_memory_leaves_the_device_usable():
    with pytest.raises(jax.errors.JaxRuntimeError, match=r"RESOURCE_EXHAUSTED.*memory"):
        jnp.arange(1 << 20)[:, None] * jnp.arange(1 << 22)
    assert int(jnp.arange(4).sum()) == 6


def test_memory_stays_flat_over_steps_and_compilations(run):
    output, _ = run(
        """
        import gc
        step = jax.jit(lambda w, x: (w - 0.01 * (w @ x), (w @ x).sum()), donate_argnums=0)
        w, x = jnp.ones((8, 8)), np.eye(8, dtype=np.float32)

        def work(steps, programs):
            global w
            for _ in range(steps):
                w, loss = step(w, x)
            for number in range(programs):
                jax.jit(lambda v: v * number + 1)(w).block_until_ready()
            gc.collect()
            pages = int(open("/proc/self/statm").read().split()[1])
            print(pages * 4096, jax.devices()[0].memory_stats()["bytes_in_use"])

        work(10_000, 300)
        work(100_000, 1000)
        """
    )
    before, after = (np.array(line.split(), int) for line in output.splitlines())
    assert all(after - before < [4 << 20, 64 << 10])
