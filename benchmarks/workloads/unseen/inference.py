# SPDX-License-Identifier: MIT
"""Finance, statistics and classical machine learning."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from workloads.case import Array, Case, Data, Tree, workload
from workloads.unseen.parts import training


@workload
def bond_risk_f64(data: Data) -> Case:
    tenors = np.array([0, 0.5, 1, 2, 3, 5, 7, 10, 15, 20, 30])

    def value(curve: Array, coupon: Array, maturity: Array) -> Array:
        times = maturity[:, None] - 0.5 * jnp.arange(60)
        flows = jnp.where(times > 0, coupon[:, None] / 2, 0).at[:, 0].add(1)
        return jnp.sum(flows * jnp.exp(-jnp.interp(times, tenors, curve) * times))

    coupon, maturity = data.uniform(2, 4000, dtype=np.float64)
    return Case(jax.value_and_grad(value), (0.02 + tenors / 1500, 0.06 * coupon, 30 * maturity))


@workload
def value_at_risk(data: Data) -> Case:
    def risk(seed: Array, history: Array, holdings: Array) -> Tree:
        factor = jnp.linalg.cholesky(jnp.cov(history.T))
        shocks = jax.random.normal(jax.random.key(seed), (8000, 60)) @ factor.T
        losses = -jnp.expm1(shocks) @ holdings
        limit = jnp.quantile(losses, 0.99, axis=0)
        return limit, limit + jnp.maximum(losses - limit, 0).mean(0) / 0.01

    history = data.normal(500, 60, scale=0.02) + data.normal(500, 1, scale=0.01)
    return Case(risk, (np.uint32(4), history, data.uniform(60, 4)))


@workload
def variational_poisson(data: Data) -> Case:
    def loss(guide: Tree, seed: Array, x: Array, counts: Array) -> Array:
        def sample(key: Array) -> Array:
            scale = jax.nn.softplus(guide["scale"])
            beta = guide["mean"] + scale * jax.random.normal(key, scale.shape)
            joint = jax.scipy.stats.poisson.logpmf(counts, jnp.exp(x @ beta)).sum()
            return joint + jax.scipy.stats.t.logpdf(beta, 4).sum() + jnp.log(scale).sum()

        return -jax.vmap(sample)(jax.random.split(jax.random.key(seed), 32)).mean()

    guide = {"mean": data.normal(40, scale=0.3), "scale": data.normal(40, scale=0.1) - 2}
    observed = data.normal(8000, 40, scale=0.2), data.below(6, 8000)
    return training(loss, guide, np.uint32(5), *observed)


@workload
def bootstrap_intervals(data: Data) -> Case:
    def intervals(seed: Array, x: Array, y: Array) -> Tree:
        def replicate(key: Array) -> Array:
            rows = jax.random.randint(key, x.shape, 0, len(x))
            return jnp.array([jnp.corrcoef(x[rows], y[rows])[0, 1], y[rows].std(), y[rows].mean()])

        values = jax.vmap(replicate)(jax.random.split(jax.random.key(seed), 500))
        return jnp.percentile(values, jnp.array([2.5, 50, 97.5]), axis=0), values.std(0)

    x = data.normal(800)
    return Case(intervals, (np.uint32(6), x, x + data.normal(800)))


@workload
def stein_particles(data: Data) -> Case:
    def move(particles: Array, modes: Array) -> Array:
        def density(x: Array) -> Array:
            return jax.nn.logsumexp(-jnp.sum((x - modes) ** 2, 1) / 2)

        def step(_: Array, x: Array) -> Array:
            squares = jnp.sum((x[:, None] - x[None]) ** 2, -1)
            width = squares.mean() / jnp.log(len(x))
            k = jnp.exp(-squares / width)
            repulsion = 2 * (x * k.sum(1, keepdims=True) - k @ x) / width
            return x + (k @ jax.vmap(jax.grad(density))(x) + repulsion) / len(x)

        return lax.fori_loop(0, 15, step, particles)

    return Case(move, (data.normal(300, 10), data.normal(8, 10)))


@workload
def nonnegative_factors(data: Data) -> Case:
    def factorise(v: Array, w: Array, h: Array) -> Tree:
        def step(_: Array, state: Tree) -> Tree:
            w, h = state
            h = h * (w.T @ (v / (w @ h + 1e-6))) / w.sum(0)[:, None]
            return w * ((v / (w @ h + 1e-6)) @ h.T) / h.sum(1), h

        return lax.fori_loop(0, 10, step, (w, h))

    return Case(factorise, (data.uniform(500, 400), data.uniform(500, 20), data.uniform(20, 400)))


@workload
def randomized_pca(data: Data) -> Case:
    def reduce(x: Array, probe: Array) -> Tree:
        x = x - x.mean(0)
        q = jnp.linalg.qr(x @ probe)[0]
        for _ in range(2):
            q = jnp.linalg.qr(x @ (x.T @ q))[0]
        _, values, axes = jnp.linalg.svd(q.T @ x, full_matrices=False)
        return values[:10] ** 2 / len(x), axes[:10].T @ axes[:10]

    x = data.normal(2000, 10) @ data.normal(10, 300, scale=0.3) + data.normal(2000, 300)
    return Case(reduce, (x, data.normal(300, 20)))


@workload
def boosting_splits(data: Data) -> Case:
    def gains(bins: Array, node: Array, margin: Array, y: Array) -> Array:
        p = jax.nn.sigmoid(margin)
        pairs = jnp.stack([p - y, p * (1 - p)], 1)

        def feature(column: Array) -> Array:
            left = jnp.zeros((8, 64, 2)).at[node, column].add(pairs).cumsum(1)
            right = left[:, -1:] - left
            return sum(s[..., 0] ** 2 / (s[..., 1] + 1) for s in (left, right)).max(1)

        return jax.vmap(feature, 1)(bins)

    rows = data.below(8, 30000), data.normal(30000), data.below(2, 30000, dtype=np.float32)
    return Case(gains, (data.below(64, 30000, 20, dtype=np.uint8), *rows))


@workload
def lasso_fista(data: Data) -> Case:
    def solve(a: Array, b: Array) -> Array:
        def step(_: Array, state: Tree) -> Tree:
            x, y, t = state
            z = y - 0.12 * (a.T @ (a @ y - b))
            new = jnp.sign(z) * jnp.maximum(abs(z) - 0.01, 0)
            later = (1 + jnp.sqrt(1 + 4 * t**2)) / 2
            return new, new + (t - 1) / later * (new - x), later

        return lax.fori_loop(0, 60, step, (jnp.zeros(1000), jnp.zeros(1000), 1.0))[0]

    a = data.weights(400, 1000)
    return Case(solve, (a, a @ (data.normal(1000) * (data.uniform(1000) < 0.05))))
