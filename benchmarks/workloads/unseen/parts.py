# SPDX-License-Identifier: MIT
"""Layers, a step of training and an integrator, which several of these programs use."""

from collections.abc import Callable
from itertools import pairwise

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import lax

from workloads.case import Array, Case, Data, Tree


def layers(data: Data, *sizes: int) -> Tree:
    return [(data.weights(m, n), data.normal(n, scale=0.1)) for m, n in pairwise(sizes)]


def mlp(params: Tree, x: Array, activation: Callable[[Array], Array] = jnp.tanh) -> Array:
    for w, b in params[:-1]:
        x = activation(x @ w + b)
    return x @ params[-1][0] + params[-1][1]


def training(loss: Callable[..., Array], params: Tree, *batch: Tree) -> Case:
    """One step of Adam, with an epsilon that keeps tiny gradients from deciding a sign."""
    optimizer = optax.adam(1e-3, eps=1e-4)

    def step(params: Tree, state: Tree, *batch: Tree) -> Tree:
        value, grads = jax.value_and_grad(loss)(params, *batch)
        updates, state = optimizer.update(grads, state, params)
        return optax.apply_updates(params, updates), state, value

    return Case(step, (params, jax.tree.map(np.array, optimizer.init(params)), *batch), state=2)


def convolve(x: Array, w: Array, stride: int = 1) -> Array:
    names = ("NHWC", "HWIO", "NHWC")
    return lax.conv_general_dilated(x, w, (stride, stride), "SAME", dimension_numbers=names)


def rk4(f: Callable[[Array], Array], y: Array, dt: float) -> Array:
    a = f(y)
    b = f(y + dt / 2 * a)
    c = f(y + dt / 2 * b)
    return y + dt / 6 * (a + 2 * b + 2 * c + f(y + dt * c))
