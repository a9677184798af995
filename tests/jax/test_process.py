# SPDX-License-Identifier: MIT
"""Starting, failing, being interrupted and leaving."""

import inspect
import signal

import jax
import numpy as np
import pytest

ENDLESS = """
    endless = jax.jit(lambda x: jax.lax.while_loop(lambda x: x >= 0, lambda x: x ^ 1, x))
"""


def test_the_default_device_is_unchanged_unless_asked(run):
    script = "print(jnp.ones(1).device.platform, jax.devices('tessera')[0].platform)"
    assert run(script, JAX_PLATFORMS=None) == ("cpu tessera\n", "")


def test_a_missing_card_stops_only_those_who_ask_for_it(run):
    script = """
        try:
            print(jnp.ones(1).device.platform)
            jax.devices("tessera")
        except RuntimeError as error:
            print("accel77" in str(error))
    """
    assert run(script, JAX_PLATFORMS=None, TESSERA_DEVICE="accel77")[0] == "cpu\nTrue\n"
    assert run(script, TESSERA_DEVICE="accel77")[0] == "True\n"


def test_an_untested_jax_gives_one_warning_and_loses_only_what_moved(run):
    output, errors = run(
        """
        from jax._src import debugging
        jax.__version__ = "0.99.0"
        del debugging.debug_print_lowering_rule
        print(jnp.linalg.svd(jnp.eye(2) * 3, compute_uv=False), jnp.ones(1).device.platform)
        """
    )
    assert output == "[3. 3.] tessera\n"
    assert errors.count("Warning") == 1
    assert "this is 0.99.0. These will not work: callbacks. " in errors


def test_an_unsupported_operation_is_named_with_its_line():
    line = inspect.currentframe().f_lineno + 3

    def function(x):
        return jax.ffi.ffi_call("my_kernel", x)(x)

    with pytest.raises(jax.errors.JaxRuntimeError, match="my_kernel") as raised:
        jax.jit(function)(np.ones(3, np.float32))
    assert f"test_process.py:{line}" in str(raised.value)


def test_dispatch_returns_at_once_and_exit_stops_the_work(run):
    script = """
        import itertools, tessera
        print((endless(0) + 1).is_ready())
        forever = lambda: jax.lax.while_loop(lambda _: True, lambda _: tessera.outfeed(1), None)
        unread = tessera.launch(forever)
    """
    assert run(ENDLESS + script.replace("\n    ", "\n")) == ("False\n", "")


def test_prints_in_flight_at_exit_still_appear(run):
    script = """
        @jax.jit
        def slow(x):
            x = jax.lax.fori_loop(0, 300, lambda _, x: x @ x, x)
            jax.debug.print("{}", x[0, 0])
        slow(jnp.eye(200))
    """
    assert run(script) == ("1.0\n", "")


@pytest.mark.parametrize("wait", ["result.block_until_ready()", "np.asarray(result)"])
def test_ctrl_c_stops_an_endless_loop_and_nothing_else(start, wait):
    process = start(
        ENDLESS
        + f"""
    kept = jnp.arange(4)
    result = endless(0)
    try:
        print("waiting", flush=True)
        {wait}
    except KeyboardInterrupt:
        print(kept.sum())
    try:
        result.block_until_ready()
    except jax.errors.JaxRuntimeError as error:
        print(error)
    """
    )
    assert process.stdout.readline() == "waiting\n"
    process.send_signal(signal.SIGINT)
    output, errors = process.communicate(timeout=120)
    assert process.returncode == 0, errors
    assert output.startswith("6\nCANCELLED")
