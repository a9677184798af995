# SPDX-License-Identifier: MIT
"""Linear algebra: products, factorisations, and iterative solvers."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.scipy import linalg
from numpy.typing import DTypeLike

from workloads.case import Array, Case, Data, Tree, workload


def definite(data: Data, *shape: int, dtype: DTypeLike = np.float32) -> Array:
    a = data.normal(*shape, shape[-1], scale=shape[-1] ** -0.5, dtype=dtype)
    return a @ a.swapaxes(-1, -2) + np.eye(shape[-1], dtype=dtype)


@workload
def product(data: Data) -> Case:
    return Case(jnp.dot, (data.normal(800, 1200), data.normal(1200, 1000)))


@workload
def product_bf16(data: Data) -> Case:
    return Case(jnp.dot, tuple(data.normal(2, 900, 900, dtype=jnp.bfloat16)), tolerance=2e-2)


@workload
def product_int8(data: Data) -> Case:
    factors = tuple(data.below(256, 2, 600, 600, dtype=np.int8))
    return Case(lambda a, b: jnp.dot(a, b, preferred_element_type=jnp.int32), factors)


@workload
def small_products(data: Data) -> Case:
    return Case(lambda a, b: a @ b @ a.mT, tuple(data.normal(2, 20000, 4, 4)))


@workload
def cholesky_solve(data: Data) -> Case:
    def solve(a: Array, b: Array) -> Array:
        return linalg.cho_solve(linalg.cho_factor(a, lower=True), b)

    return Case(solve, (definite(data, 300), data.normal(300, 10)))


@workload
def general_solve(data: Data) -> Case:
    return Case(jnp.linalg.solve, (definite(data, 200), data.normal(200)))


@workload
def small_solves(data: Data) -> Case:
    return Case(jnp.linalg.solve, (definite(data, 2000, 6), data.normal(2000, 6, 1)))


@workload
def conjugate_gradients_f64(data: Data) -> Case:
    def solve(b: Array) -> Array:
        def apply(x: Array) -> Array:
            return 2.01 * x - jnp.pad(x[1:], (0, 1)) - jnp.pad(x[:-1], (1, 0))

        return jax.scipy.sparse.linalg.cg(apply, b, maxiter=50)[0]

    return Case(solve, (data.normal(30000, dtype=np.float64),))


@workload
def kalman_filter(data: Data) -> Case:
    def track(motion: Array, sensor: Array, readings: Array) -> Array:
        def step(belief: Tree, reading: Array) -> Tree:
            mean, spread = motion @ belief[0], motion @ belief[1] @ motion.T + 0.1 * jnp.eye(6)
            gain = jnp.linalg.solve(sensor @ spread @ sensor.T + jnp.eye(3), sensor @ spread).T
            mean += gain @ (reading - sensor @ mean)
            return (mean, spread - gain @ sensor @ spread), mean

        return lax.scan(step, (jnp.zeros(6), jnp.eye(6)), readings)[1]

    return Case(track, (data.weights(6, 6) / 2, data.normal(3, 6), data.normal(300, 3)))


@workload
def eigenvalues(data: Data) -> Case:
    return Case(jnp.linalg.eigvalsh, (definite(data, 60),))


@workload
def sparse_products(data: Data) -> Case:
    def power(x: Array, rows: Array, columns: Array, values: Array) -> Array:
        def apply(_: Array, x: Array) -> Array:
            return jax.ops.segment_sum(values * x[columns], rows, len(x), indices_are_sorted=True)

        return lax.fori_loop(0, 10, apply, x)

    rows, columns = data.below(20000, 2, 200000)
    return Case(power, (data.normal(20000), np.sort(rows), columns, data.normal(200000) / 3))


@workload
def tridiagonal_solves(data: Data) -> Case:
    def solve(right: Array) -> Array:
        def eliminate(above: Tree, value: Array) -> Tree:
            factor = 1 / (4 - above[0])
            return ((factor, (value - above[1]) * factor),) * 2

        def substitute(below: Array, row: Tree) -> Tree:
            return (row[1] - row[0] * below,) * 2

        rows = lax.scan(eliminate, (0.0, 0.0), right)[1]
        return lax.scan(substitute, 0.0, rows, reverse=True)[1]

    return Case(jax.vmap(solve), (data.normal(500, 500),))
