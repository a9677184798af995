# SPDX-License-Identifier: MIT
"""Neural networks: training steps, inference, and the layers and optimizers in them."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import optax
from jax import lax

from workloads.case import Array, Case, Data, Tree, workload

WIDTH, HEADS, DEPTH, WORDS, LENGTH = 256, 4, 4, 2048, 256


def training(loss: Callable[..., Array], weights: Tree, *batch: Tree) -> Case:
    """A step with momentum. Adam's first step is a sign, which rounding can turn over."""

    def step(weights: Tree, speeds: Tree, *batch: Tree) -> Tree:
        value, slopes = jax.value_and_grad(loss)(weights, *batch)
        speeds = jax.tree.map(lambda speed, slope: 0.8 * speed + slope, speeds, slopes)
        return jax.tree.map(lambda w, speed: w - 0.01 * speed, weights, speeds), speeds, value

    return Case(step, (weights, jax.tree.map(jnp.zeros_like, weights), *batch), state=2)


def surprise(scores: Array, answers: Array) -> Array:
    return -jnp.take_along_axis(jax.nn.log_softmax(scores), answers[..., None], -1).mean()


def rms_norm(x: Array) -> Array:
    return x * lax.rsqrt(jnp.mean(x * x, -1, keepdims=True) + 1e-6)


@workload
def empty_launch(data: Data) -> Case:
    return Case(jnp.negative, (data.normal(4),))


@workload
def dense_train(data: Data) -> Case:
    def loss(layers: Tree, x: Array, answers: Array, key: Array) -> Array:
        for (w, bias), part in zip(layers[:-1], jax.random.split(key), strict=True):
            x = jax.nn.gelu(x @ w + bias)
            x *= jax.random.bernoulli(part, 0.8, x.shape) / 0.8
        return surprise(x @ layers[-1][0] + layers[-1][1], answers)

    shapes = (600, 400), (400, 400), (400, 20)
    layers = [(data.weights(*shape), data.normal(shape[1])) for shape in shapes]
    return training(loss, layers, data.normal(200, 600), data.below(20, 200), jax.random.PRNGKey(1))


@workload
def convolution_train(data: Data) -> Case:
    def loss(weights: Tree, x: Array, answers: Array) -> Array:
        for kernel in weights[:-1]:
            x = lax.conv_general_dilated(
                x, kernel, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC")
            )
            x = jnp.tanh((x - x.mean((0, 1, 2))) * lax.rsqrt(x.var((0, 1, 2)) + 1e-5))
            x = lax.reduce_window(x, -jnp.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID")
        return surprise(x.reshape(len(x), -1) @ weights[-1], answers)

    weights = [data.weights(5, 5, 1, 24), data.weights(3, 3, 24, 48), data.weights(7 * 7 * 48, 10)]
    case = training(loss, weights, data.normal(24, 28, 28, 1), data.below(10, 24))
    return Case(case.function, case.arguments, case.state, tolerance=2e-2)


def language_model(data: Data) -> Tree:
    def block() -> Tree:
        attention = [data.weights(WIDTH, WIDTH) for _ in "qkvo"]
        widening = [data.weights(WIDTH, 3 * WIDTH) for _ in range(2)]
        return *attention, *widening, data.weights(3 * WIDTH, WIDTH)

    return data.normal(WORDS, WIDTH, scale=0.1), [block() for _ in range(DEPTH)]


def predict(model: Tree, words: Array, start: Array, memory: Tree = None) -> Tree:
    """Scores for the next words. With a memory of keys and values, also the memory after these."""
    table, blocks = model
    x, kept = table[words], []
    hidden = jnp.arange(LENGTH) > start + jnp.arange(len(words))[:, None]
    for number, (*projections, out, gate, up, down) in enumerate(blocks):
        normed = rms_norm(x)
        q, *kv = ((normed @ w).reshape(len(words), HEADS, -1) for w in projections)
        if memory is not None:
            pairs = zip(memory[number], kv, strict=True)
            kv = [lax.dynamic_update_slice_in_dim(old, new, start, 0) for old, new in pairs]
            kept.append(kv)
        affinity = jnp.einsum("ihd,jhd->hij", q, kv[0]) * q.shape[-1] ** -0.5
        shares = jax.nn.softmax(jnp.where(hidden, -jnp.inf, affinity))
        x += jnp.einsum("hij,jhd->ihd", shares, kv[1]).reshape(x.shape) @ out
        normed = rms_norm(x)
        x += (jax.nn.silu(normed @ gate) * (normed @ up)) @ down
    return rms_norm(x) @ table.T, kept


@workload
def transformer_train(data: Data) -> Case:
    def loss(model: Tree, words: Array) -> Array:
        return surprise(predict(model, words[:-1], 0)[0], words[1:])

    return training(loss, language_model(data), data.below(WORDS, LENGTH + 1))


@workload
def transformer_prompt(data: Data) -> Case:
    arguments = language_model(data), data.below(WORDS, LENGTH)
    return Case(lambda model, words: predict(model, words, 0)[0], arguments)


@workload
def transformer_decode(data: Data) -> Case:
    def decode(model: Tree, words: Array) -> Array:
        def step(memory: Tree, position: Array) -> Tree:
            scores, memory = predict(model, words[position, None], position, memory)
            return memory, scores

        blank = [[jnp.zeros((LENGTH, HEADS, WIDTH // HEADS))] * 2] * DEPTH
        return lax.scan(step, blank, jnp.arange(len(words)))[1]

    return Case(decode, (language_model(data), data.below(WORDS, 24)))


@workload
def gru_train(data: Data) -> Case:
    def loss(weights: Tree, sequence: Array) -> Array:
        def cell(h: Array, x: Array) -> Tree:
            keep, reset = jnp.split(jax.nn.sigmoid(x @ weights[0] + h @ weights[1]), 2, -1)
            h = keep * h + (1 - keep) * jnp.tanh(x @ weights[2] + (reset * h) @ weights[3])
            return h, h[:, :32]

        guesses = lax.scan(cell, jnp.zeros((16, 96)), sequence[:-1])[1]
        return jnp.mean((guesses - sequence[1:]) ** 2)

    weights = [data.weights(*shape) for shape in ((32, 192), (96, 192), (32, 96), (96, 96))]
    return training(loss, weights, data.normal(100, 16, 32))


@workload
def normalize_rows(data: Data) -> Case:
    def rows(x: Array, gain: Array) -> Array:
        return jax.nn.log_softmax(jax.nn.silu(jax.nn.standardize(x) * gain))

    return Case(rows, (data.normal(3000, 600), data.normal(600)))


@workload
def adam_many_arrays(data: Data) -> Case:
    optimizer = optax.chain(optax.clip_by_global_norm(1), optax.adamw(1e-3))

    def step(weights: Tree, state: Tree, slopes: Tree) -> Tree:
        changes, state = optimizer.update(slopes, state, weights)
        return optax.apply_updates(weights, changes), state

    shapes = [(n, 40) if n % 3 else (n,) for n in range(20, 80)]
    weights, slopes = ([data.normal(*shape) for shape in shapes] for _ in range(2))
    return Case(step, (weights, optimizer.init(weights), slopes), state=2)


@workload
def graph_network(data: Data) -> Case:
    def layer(nodes: Array, w: Array, senders: Array, receivers: Array) -> Array:
        nodes = nodes @ w
        score = jnp.sum(nodes[senders] * nodes[receivers], -1)
        weight = jnp.exp(score - jax.ops.segment_max(score, receivers, len(nodes))[receivers])
        weight /= jax.ops.segment_sum(weight, receivers, len(nodes))[receivers]
        return jax.ops.segment_sum(weight[:, None] * nodes[senders], receivers, len(nodes))

    edges = data.below(5000, 2, 60000)
    return Case(layer, (data.normal(5000, 32), data.weights(32, 32), *edges))
