# SPDX-License-Identifier: MIT
"""Ordinary JAX programs give the CPU's answers."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from jax import lax
from jax.experimental import checkify

X = np.random.default_rng(0).standard_normal((12, 20)).astype(np.float32)


def collatz(x):
    def step(state):
        n, count = state
        return lax.cond(n % 2 == 0, lambda: n // 2, lambda: 3 * n + 1), count + 1

    starts = jnp.arange(1, len(x) + 1)
    return jax.vmap(lambda n: lax.while_loop(lambda s: s[0] > 1, step, (n, 0))[1])(starts)


def random_numbers(x):
    keys = jax.random.split(jax.random.key(7), 3)
    return (
        jax.random.normal(keys[0], x.shape),
        jax.random.randint(keys[1], (50,), 0, 1000),
        jax.random.permutation(keys[2], 40),
    )


PROGRAMS = {
    "grad": jax.grad(lambda x: jnp.sum(jax.nn.logsumexp(jnp.tanh(x @ x.T), 1))),
    "hessian": lambda x: jax.hessian(lambda v: jnp.prod(jnp.sin(v)))(x[0, :4]),
    "vmap": jax.vmap(lambda row: jnp.convolve(row, row[:3]) + jnp.sort(row)[3]),
    "scan": lambda x: lax.scan(lambda c, row: (0.5 * c + row, c.max()), x[0], x, reverse=True),
    "while and cond": collatz,
    "random": random_numbers,
    "indexing": lambda x: x.at[jnp.array([1, 1, 30]), ::2].add(1)[jnp.argsort(x[:, 0]), -3:],
    "fft": lambda x: (jnp.fft.rfft2(x), jnp.fft.ifft(x + 1j), jnp.fft.irfft(jnp.fft.rfft(x))),
    "approx_max_k": lambda x: (lax.approx_max_k(x, 3), lax.approx_min_k(x, 2, 0)),
    "named vmap": jax.vmap(lambda row: lax.psum(row, "i") * lax.pmax(row, "i"), axis_name="i"),
    "empty": lambda x: (x[:0] @ x.T, x[:0].sum(0)),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_program_agrees_with_the_cpu(agree, name):
    agree(PROGRAMS[name], X, tolerance=1e-4)


def collectives(x):
    return (
        lax.pmean(x, "i") + lax.pmax(x, "i") * lax.pmin(x, "i") + lax.axis_index("i"),
        lax.all_gather(x, "i", axis=1),
        lax.all_gather(x, "i", tiled=True),
        lax.psum_scatter(x[None], "i"),
        lax.ppermute(x, "i", [(0, 0)]),
        jax.grad(lambda x: lax.psum(jnp.sum(x * x), "i"))(x),
    )


def by_pmap(device):
    return jax.pmap(collectives, "i", devices=[device])(X[None])


def by_shard_map(device):
    mesh, spec = jax.sharding.Mesh([device], "i"), jax.P("i")
    return jax.jit(jax.shard_map(collectives, mesh=mesh, in_specs=spec, out_specs=spec))(X)


@pytest.mark.parametrize("mapped", [by_pmap, by_shard_map])
def test_collectives_work_over_one_device(mapped):
    ours, theirs = (mapped(jax.devices(platform)[0]) for platform in ("tessera", "cpu"))
    for result, expected in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(result, expected, rtol=1e-5, atol=1e-5, strict=True)


def test_a_debug_check_counts_only_under_checkify():
    @jax.jit
    def function(x):
        checkify.debug_check(x > 0, "not positive")
        return x + 1

    assert function(-3) == -2
    assert "not positive" in checkify.checkify(function)(-3)[0].get()


def test_64_bit_mode(agree):
    with jax.enable_x64():
        wide = X.astype(np.float64)
        agree(lambda x: (jnp.exp(x) @ x.T, jnp.arange(3) << 40, x * 1j), wide, tolerance=1e-12)


def test_flax_and_optax_step(agree):
    model = nn.Sequential([nn.Conv(4, (3,)), nn.LayerNorm(), nn.MultiHeadAttention(2), nn.Dense(3)])
    optimizer = optax.sgd(0.1, momentum=0.9)

    def step(x):
        params = model.init(jax.random.key(0), x)
        gradients = jax.grad(lambda p: jnp.mean(model.apply(p, x) ** 2))(params)
        return optax.apply_updates(params, optimizer.update(gradients, optimizer.init(params))[0])

    agree(step, X.reshape(2, 6, 20), tolerance=1e-4)


def test_operations_run_eagerly_on_the_default_device():
    result = (jnp.arange(6.0).reshape(2, 3) + 1).sum(0)
    assert result.devices() == {jax.devices("tessera")[0]}
    assert result.tolist() == [5, 7, 9]


@pytest.mark.parametrize("dtype", [jnp.float32, jnp.bfloat16])
def test_a_scatter_that_multiplies_starts_from_its_operand(agree, dtype):
    places = np.random.default_rng(0).integers(10, size=40000, dtype=np.int32)
    agree(lambda x, at: x.at[at].mul(2), np.zeros(10, dtype), places)


def test_slices_of_complex_values(agree):
    agree(lambda z, x: (z[1:3], (z * z)[::2], jnp.fft.rfft(x)[:, 2:5]), X + 1j * X[::-1], X)
