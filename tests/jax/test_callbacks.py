# SPDX-License-Identifier: MIT
"""Python in the middle of a program."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax.experimental import io_callback

SCALAR = jax.ShapeDtypeStruct((), jnp.float32)


@pytest.mark.parametrize("ordered", [False, True])
def test_debug_print_in_a_loop(capsys, ordered):
    @jax.jit
    def count(n):
        lax.fori_loop(0, n, lambda i, _: jax.debug.print("{} of {}", i, n, ordered=ordered), None)

    count(2)
    count(1)
    jax.effects_barrier()
    assert capsys.readouterr().out == "0 of 2\n1 of 2\n0 of 1\n"


def test_pure_callback_takes_and_gives_several_arrays():
    def host(matrix, flags, nothing):
        return np.asarray(matrix).T[::-1], np.asarray(flags).sum(dtype=np.int32), nothing

    def function(x):
        results = x.T, jax.ShapeDtypeStruct((), jnp.int32), x[:0]
        return jax.pure_callback(host, results, x + 1, x > 2, x[:0])

    x = np.arange(700 * 900, dtype=np.float32).reshape(700, 900)
    matrix, count, nothing = jax.jit(function)(x)
    np.testing.assert_array_equal(matrix, (x + 1).T[::-1])
    assert (int(count), nothing.shape) == (x.size - 3, (0, 900))


def test_io_callbacks_keep_their_order_and_run_only_when_reached():
    seen = []

    def note(x):
        seen.append(float(x))
        return np.float32(len(seen))

    @jax.jit
    def function(x):
        first = io_callback(note, SCALAR, x, ordered=True)
        return lax.cond(x > 0, lambda: io_callback(note, SCALAR, -x, ordered=True), lambda: first)

    assert [float(function(x)) for x in (5.0, -7.0)] == [2, 3]
    assert seen == [5, -5, -7]


def test_a_callback_may_use_the_device():
    def host(x):
        return np.asarray(jax.device_put(x, jax.devices("tessera")[0]) * 2)

    assert float(jax.jit(lambda x: jax.pure_callback(host, SCALAR, x) + 1)(4.0)) == 9


@pytest.mark.parametrize("failure", [ValueError, KeyboardInterrupt])
def test_a_callback_that_raises_leaves_the_device_usable(failure):
    def host(x):
        if x < 0:
            raise failure("below zero")
        return x

    function = jax.jit(lambda x: jax.pure_callback(host, SCALAR, x) + 1)
    with pytest.raises(jax.errors.JaxRuntimeError, match="below zero"):
        (function(-1.0) * 2).block_until_ready()
    assert float(function(1.0)) == 2


def test_what_uses_a_known_failure_fails_only_when_it_is_awaited():
    def host(x):
        if x < 0:
            raise ValueError("below zero")
        return x

    function = jax.jit(lambda x: jax.pure_callback(host, SCALAR, x) + 1)
    double = jax.jit(lambda x: x * 2, donate_argnums=0)
    assert float(double(function(function(1.0)))) == 6
    failed = function(-1.0)
    with pytest.raises(jax.errors.JaxRuntimeError, match="below zero"):
        failed.block_until_ready()
    later = [failed * 2, function(failed), double(failed * 2)]
    double(failed)
    assert failed.is_deleted()
    for result in later:
        for use in (jax.block_until_ready, np.asarray):
            with pytest.raises(jax.errors.JaxRuntimeError, match="below zero"):
                use(result)
    assert float(function(1.0)) == 2


def test_ordered_callbacks_go_on_after_one_has_raised():
    seen = []

    def host(x):
        if x < 0:
            raise ValueError("below zero")
        seen.append(int(x))

    function = jax.jit(lambda x: (io_callback(host, None, x, ordered=True), x + 1)[1])
    function(1)
    with pytest.raises(jax.errors.JaxRuntimeError, match="below zero"):
        function(-1).block_until_ready()
    assert [int(function(x)) for x in (2, 3)] == [3, 4]
    jax.effects_barrier()
    assert seen == [1, 2, 3]
