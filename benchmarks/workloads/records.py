# SPDX-License-Identifier: MIT
"""Tables, graphs and strings: sorting, searching, counting and dynamic programming."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from workloads.case import Array, Case, Data, Tree, workload


@workload
def sort_column(data: Data) -> Case:
    return Case(jnp.argsort, (data.normal(50000),))


@workload
def sort_two_keys(data: Data) -> Case:
    return Case(lambda *keys: jnp.lexsort(keys), (data.normal(20000), data.below(50, 20000)))


@workload
def nearest_neighbours(data: Data) -> Case:
    def nearest(points: Array, queries: Array) -> Array:
        return lax.top_k(-jnp.abs(queries[:, None] - points).sum(-1), 8)[0]

    return Case(nearest, (data.normal(5000, 8), data.normal(100, 8)))


@workload
def histogram(data: Data) -> Case:
    return Case(lambda x: jnp.histogram(x, 64, (-4, 4))[0], (data.normal(200000),))


@workload
def running_totals(data: Data) -> Case:
    def drawdown(changes: Array) -> Tree:
        level = jnp.cumsum(changes)
        fall = lax.cummax(level) - level
        return fall.max(), fall.argmax()

    return Case(drawdown, (data.below(201, 500000) - 100,))


@workload
def column_statistics(data: Data) -> Case:
    def describe(table: Array) -> Tree:
        return table.mean(0), table.std(0), table.min(0), table.argmax(0), (table > 1).sum(0)

    return Case(describe, (data.normal(100000, 10),))


@workload
def page_rank(data: Data) -> Case:
    def rank(sources: Array, targets: Array) -> Array:
        links = jnp.zeros(20000).at[sources].add(1)

        def spread(_: Array, ranks: Array) -> Array:
            return 0.15 + 0.85 * jnp.zeros(20000).at[targets].add((ranks / links)[sources])

        return lax.fori_loop(0, 10, spread, jnp.ones(20000))

    return Case(rank, tuple(data.below(20000, 2, 100000)))


@workload
def shortest_paths(data: Data) -> Case:
    def close(lengths: Array) -> Array:
        def through(k: Array, d: Array) -> Array:
            return jnp.minimum(d, d[:, k, None] + d[k])

        return lax.fori_loop(0, len(lengths), through, lengths)

    return Case(close, (data.uniform(200, 200),))


@workload
def edit_distance(data: Data) -> Case:
    def distance(a: Array, b: Array) -> Array:
        places = jnp.arange(len(b) + 1)

        def next_row(row: Array, letter: Array) -> Tree:
            best = jnp.minimum(row[:-1] + (b != letter), row[1:] + 1)
            return lax.cummin(jnp.append(row[0] + 1, best) - places) + places, None

        return lax.scan(next_row, places, a)[0][-1]

    return Case(distance, tuple(data.below(4, 2, 500)))


@workload
def hash_keys(data: Data) -> Case:
    def buckets(keys: Array) -> Tree:
        for factor in 0x7FEB352D, 0x446CA68B:
            keys = (keys ^ keys >> 15) * factor
        return keys % 1009, lax.population_count(keys).sum()

    return Case(buckets, (data.below(1 << 31, 500000, dtype=np.uint32),))


@workload
def translate_bytes(data: Data) -> Case:
    text, table = (data.below(256, size, dtype=np.uint8) for size in (2000000, 256))
    return Case(lambda text, table: table[text ^ text >> 3] + text, (text, table))


@workload
def decision_forest(data: Data) -> Case:
    def predict(rows: Array, features: Array, limits: Array) -> Array:
        node = jnp.zeros(len(rows), int)
        for _ in range(6):
            value = jnp.take_along_axis(rows, features[node][:, None], 1)[:, 0]
            node = 2 * node + 1 + (value > limits[node])
        return limits[node]

    arguments = data.normal(2000, 16), data.below(16, 50, 127), data.normal(50, 127)
    return Case(lambda *given: jax.vmap(predict, (None, 0, 0))(*given).sum(0), arguments)
