# SPDX-License-Identifier: MIT
"""Control and search."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from workloads.case import Array, Case, Data, Tree, workload


@workload
def path_integral_control(data: Data) -> Case:
    def improve(seed: Array, plan: Array, obstacles: Array) -> Tree:
        def drive(state: Array, control: Array) -> Tree:
            _, _, heading, speed = state
            turn = speed * jnp.tan(jnp.clip(control[1], -0.6, 0.6)) / 2.5
            rate = jnp.array([speed * jnp.cos(heading), speed * jnp.sin(heading), turn, control[0]])
            state = state + 0.1 * rate
            danger = jnp.exp(-jnp.sum((state[:2] - obstacles) ** 2, 1)).sum()
            return state, danger + 0.05 * jnp.linalg.norm(state[:2] - jnp.array([8, 3]))

        trials = plan + 0.3 * jax.random.normal(jax.random.key(seed), (2000, *plan.shape))
        costs = jax.vmap(lambda u: lax.scan(drive, jnp.array([0, 0, 0, 2.0]), u)[1].sum())(trials)
        return jnp.tensordot(jax.nn.softmax(-costs), trials, 1), costs.min()

    return Case(improve, (np.uint32(7), data.normal(50, 2, scale=0.1), 8 * data.uniform(10, 2)))


@workload
def value_iteration(data: Data) -> Case:
    def solve(successor: Array, chance: Array, reward: Array) -> Array:
        def sweep(state: Tree) -> Tree:
            value = jnp.max(reward + 0.9 * jnp.sum(chance * state[0][successor], -1), 1)
            return value, abs(value - state[0]).max()

        return lax.while_loop(lambda s: s[1] > 1e-3, sweep, (jnp.zeros(len(reward)), jnp.inf))[0]

    chance = data.uniform(4000, 4, 5)
    chance /= chance.sum(-1, keepdims=True)
    return Case(solve, (data.below(4000, 4000, 4, 5), chance, data.uniform(4000, 4)))


@workload
def evolution_strategy(data: Data) -> Case:
    def ackley(x: Array) -> Array:
        bowl = -20 * jnp.exp(-0.2 * jnp.sqrt(jnp.mean(x**2)))
        return bowl - jnp.exp(jnp.cos(2 * jnp.pi * x).mean()) + 20 + jnp.e

    def search(seed: Array, start: Array) -> Tree:
        def generation(mean: Array, key: Array) -> Tree:
            noise = jax.random.normal(key, (128, len(mean)))
            noise = jnp.concatenate([noise, -noise])
            cost = jax.vmap(ackley)(mean + 0.3 * noise)
            fitness = (cost.mean() - cost) / cost.std()
            return mean + 0.1 * fitness @ noise / len(noise), cost.min()

        return lax.scan(generation, start, jax.random.split(jax.random.key(seed), 25))

    return Case(search, (np.uint32(9), data.normal(100, scale=2)))
