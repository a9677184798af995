# SPDX-License-Identifier: MIT
"""Statistics: Monte Carlo, Markov models, clustering, and special functions."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.scipy import special

from workloads.case import Array, Case, Data, Tree, workload


@workload
def option_paths(data: Data) -> Case:
    def price(key: Array) -> Array:
        paths = jnp.exp(jnp.cumsum(0.02 * jax.random.normal(key, (5000, 100)), 1))
        return jnp.maximum(paths.mean(1) - 1, 0).mean()

    return Case(price, (jax.random.PRNGKey(2),))


@workload
def option_formula_f64(data: Data) -> Case:
    def price(spot: Array, years: Array) -> Array:
        spread = 0.3 * jnp.sqrt(years)
        high = (jnp.log(spot) + 0.05 * years) / spread + spread / 2
        return spot * special.ndtr(high) - jnp.exp(-0.05 * years) * special.ndtr(high - spread)

    return Case(price, tuple(0.5 + data.uniform(2, 100000, dtype=np.float64)))


@workload
def langevin_chain(data: Data) -> Case:
    def walk(key: Array, start: Array) -> Array:
        def step(state: Tree, _: None) -> Tree:
            key, x = state
            key, kick = jax.random.split(key)
            x += 0.01 * (x - x**3) + 0.1 * jax.random.normal(kick, x.shape)
            return (key, x), x.mean()

        return lax.scan(step, (key, start), length=300)[1]

    return Case(walk, (jax.random.PRNGKey(3), data.normal(50)))


@workload
def ising_sweeps(data: Data) -> Case:
    def sweeps(key: Array, spins: Array) -> Array:
        colour = jnp.indices(spins.shape).sum(0) % 2

        def half(number: Array, spins: Array) -> Array:
            field = sum(jnp.roll(spins, by, axis) for axis in (0, 1) for by in (-1, 1))
            luck = jax.random.uniform(jax.random.fold_in(key, number), spins.shape)
            flips = (luck < jnp.exp(-0.8 * spins * field)) & (colour == number % 2)
            return jnp.where(flips, -spins, spins)

        return jnp.abs(lax.fori_loop(0, 10, half, spins)).sum(0)

    return Case(sweeps, (jax.random.PRNGKey(4), jnp.sign(data.normal(200, 200))))


@workload
def particle_filter(data: Data) -> Case:
    def track(particles: Array, sightings: Array) -> Array:
        def step(particles: Array, seen: Array) -> Tree:
            shares = jax.nn.softmax(-((particles - seen) ** 2) / 20)
            marks = (jnp.arange(len(shares)) + 0.5) / len(shares)
            particles = particles[jnp.searchsorted(jnp.cumsum(shares), marks)]
            return particles + 0.1 * jnp.sin(particles), particles.mean()

        return lax.scan(step, particles, sightings)[1]

    return Case(track, (jnp.sort(data.normal(4000)), 1 + data.normal(10)), tolerance=1e-2)


@workload
def viterbi(data: Data) -> Case:
    def likeliest(moves: Array, emissions: Array, seen: Array) -> Tree:
        def forward(best: Array, symbol: Array) -> Tree:
            routes = best[:, None] + moves
            return routes.max(0) + emissions[symbol], routes.argmax(0)

        best, origins = lax.scan(forward, jnp.zeros(len(moves)), seen)
        return lax.scan(lambda at, row: (row[at], at), best.argmax(), origins, reverse=True)

    return Case(likeliest, (data.normal(48, 48), data.normal(20, 48), data.below(20, 500)))


@workload
def hidden_markov(data: Data) -> Case:
    def likelihood(moves: Array, evidence: Array) -> Array:
        def step(belief: Array, now: Array) -> Tree:
            return special.logsumexp(belief[:, None] + moves, 0) + now, None

        return special.logsumexp(lax.scan(step, evidence[0], evidence[1:])[0])

    arguments = data.normal(12, 12), data.normal(32, 200, 12)
    return Case(jax.vmap(likelihood, (None, 0)), arguments)


@workload
def k_means(data: Data) -> Case:
    def improve(points: Array, centres: Array) -> Array:
        nearest = jnp.sum((points[:, None] - centres) ** 2, -1).argmin(1)
        counts = jnp.bincount(nearest, length=len(centres))
        return jax.ops.segment_sum(points, nearest, len(centres)) / jnp.maximum(counts, 1)[:, None]

    return Case(improve, (data.normal(20000, 12), data.normal(20, 12)), tolerance=1e-2)


@workload
def kernel_density(data: Data) -> Case:
    def density(samples: Array, at: Array) -> Array:
        return jnp.exp(-8 * (at[:, None] - samples) ** 2).mean(1)

    return Case(density, (data.normal(4000), data.normal(500)))


@workload
def special_functions(data: Data) -> Case:
    def mixture(x: Array, y: Array) -> Tree:
        return special.gammaln(x), x**y, jnp.arctan2(y, x), jnp.cbrt(y), jnp.cos(x) * jnp.sinh(y)

    return Case(mixture, (0.1 + 5 * data.uniform(100000), data.normal(100000)))


@workload
def logistic_fit_f64(data: Data) -> Case:
    def fit(x: Array, signs: Array) -> Array:
        slope = jax.grad(lambda w: jnp.logaddexp(0, -signs * (x @ w)).mean())
        return lax.fori_loop(0, 20, lambda _, w: w - slope(w), jnp.zeros(x.shape[1]))

    x = data.normal(5000, 20, dtype=np.float64)
    return Case(fit, (x, np.sign(x[:, 0] + data.normal(5000))))
