# SPDX-License-Identifier: MIT
"""Infeed and outfeed from JAX."""

import itertools
import threading

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import tessera

SCALAR = jax.ShapeDtypeStruct((), jnp.float32)


def running_sum(total):
    def step(total):
        total += tessera.infeed(SCALAR)
        tessera.outfeed(total)
        return total

    return lax.while_loop(lambda _: tessera.infeed_ready(), step, total)


def test_a_training_loop_is_one_launch():
    like = jax.ShapeDtypeStruct((16, 4), jnp.float32), jax.ShapeDtypeStruct((16,), jnp.float32)
    truth = np.array([1, -2, 3, 0.5])

    def batches():
        for x in np.random.default_rng(0).standard_normal((200, 4, 16)):
            yield [x.T, truth @ x]

    def step(number, w):
        x, y = tessera.infeed(like)
        loss, gradient = jax.value_and_grad(lambda w: jnp.mean((x @ w - y) ** 2))(w)
        tessera.outfeed({"step": number, "loss": loss})
        return w - 0.1 * gradient

    run = tessera.launch(lambda w: lax.fori_loop(0, 200, step, w), jnp.zeros(4), infeed=batches())
    reports = list(run)
    assert [report["step"] for report in reports] == list(range(200))
    assert reports[-1]["loss"] < 1e-6 < reports[0]["loss"]
    np.testing.assert_allclose(run.result(), truth, atol=1e-3)


def test_result_keeps_what_was_not_read():
    run = tessera.launch(running_sum, 0.0, infeed=np.ones(50_000))
    assert (next(run), run.result()) == (1, 50_000)
    assert list(run) == list(range(2, 50_001))


def test_launching_does_not_wait_and_the_iterator_may_use_the_device():
    go = threading.Event()

    def values():
        go.wait()
        yield from (jnp.arange(n + 1.0).sum() for n in range(4))

    run = tessera.launch(running_sum, 0.0, infeed=values())
    go.set()
    assert list(run) == [0, 1, 4, 10]


def test_the_thread_that_drains_a_launch_may_use_the_device():
    with tessera.launch(running_sum, 0.0, infeed=itertools.repeat(1.0)) as run:
        assert [int(jnp.square(total)) for total in itertools.islice(run, 3)] == [1, 4, 9]


def test_an_iterator_that_raises_fails_the_launch_with_its_exception():
    run = tessera.launch(running_sum, 0.0, infeed=(1 / n for n in (2, 1, 0)))
    with pytest.raises(ZeroDivisionError):
        run.result()
    assert tessera.launch(running_sum, 0.0, infeed=[2.0]).result() == 2


@pytest.mark.parametrize(
    ("item", "message"), [([1.0, 2.0], r"float64\[2\]"), (np.int8(1), r"int8\[\]")]
)
def test_a_wrong_item_is_named_by_number(item, message):
    with pytest.raises(TypeError, match=rf"item 1 has {message} .* float32\[\]"):
        list(tessera.launch(running_sum, 0.0, infeed=[1.0, item]))


def test_an_infeed_that_runs_dry_is_an_error():
    def two():
        return tessera.infeed(SCALAR) + tessera.infeed(SCALAR)

    with pytest.raises(jax.errors.JaxRuntimeError, match=r"test_feeds\.py.*infeed"):
        tessera.launch(two, infeed=[1.0]).result()


def test_leaving_the_block_cancels_an_endless_launch():
    with tessera.launch(running_sum, 0.0, infeed=itertools.repeat(1.0)) as run:
        assert list(itertools.islice(run, 3)) == [1, 2, 3]
    with pytest.raises(jax.errors.JaxRuntimeError, match="cancel"):
        run.result()


def test_a_differentiated_function_may_outfeed():
    def loss(x):
        tessera.outfeed(x * x)
        return x * x

    run = tessera.launch(jax.grad(loss), 3.0)
    assert (list(run), run.result()) == ([9], 6)

    def scanned(x):
        return jax.lax.scan(lambda x, _: (loss(x), None), x, length=2)[0]

    run = tessera.launch(jax.grad(scanned), 2.0)
    assert (list(run), run.result()) == ([4, 16], 32)


def test_a_differentiated_scan_takes_an_item_at_each_step():
    def product(x):
        return jax.lax.scan(lambda x, _: (x * tessera.infeed(SCALAR), None), x, length=3)[0]

    assert tessera.launch(jax.grad(product), 1.0, infeed=[2.0, 3.0, 5.0]).result() == 30


def test_feeds_in_a_loop_of_no_steps_are_left_alone():
    def step(total, _):
        return total + tessera.infeed(SCALAR), tessera.outfeed(total)

    run = tessera.launch(lambda x: jax.lax.scan(step, x, length=0)[0], 3.0, infeed=[1.0])
    assert (list(run), run.result()) == ([], 3)


def test_feeds_outside_a_launch_say_what_to_call():
    with pytest.raises(RuntimeError, match=r"tessera\.launch"):
        tessera.infeed(SCALAR)
    with pytest.raises((jax.errors.JaxRuntimeError, ValueError), match=r"tessera\.launch"):
        jax.jit(running_sum)(0.0)
    with pytest.raises(TypeError, match="give launch"):
        tessera.launch(running_sum, 0.0)
    with pytest.raises(TypeError, match="same structure"):
        tessera.launch(lambda: (tessera.outfeed(1), tessera.outfeed(1.0)))
