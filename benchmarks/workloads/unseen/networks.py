# SPDX-License-Identifier: MIT
"""Neural networks that are not transformers."""

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import lax

from workloads.case import Array, Case, Data, Tree, workload
from workloads.unseen.parts import convolve, layers, mlp, training


@workload
def lstm_forecast_train(data: Data) -> Case:
    def loss(params: Tree, series: Array, target: Array) -> Array:
        def cell(state: Tree, x: Array) -> Tree:
            h, c = state
            i, f, g, o = jnp.split(mlp(params["cell"], jnp.concatenate([x, h], 1)), 4, 1)
            c = jax.nn.sigmoid(f + 1) * c + jax.nn.sigmoid(i) * jnp.tanh(g)
            return (jax.nn.sigmoid(o) * jnp.tanh(c), c), None

        (h, _), _ = lax.scan(cell, (jnp.zeros((32, 96)),) * 2, series)
        return optax.huber_loss(mlp(params["head"], h), target).mean()

    params = {"cell": layers(data, 104, 384), "head": layers(data, 96, 12)}
    return training(loss, params, data.normal(48, 32, 8), data.normal(32, 12))


@workload
def resnet_classify(data: Data) -> Case:
    def unit(size: int, a: int, b: int) -> Tree:
        return data.weights(size, size, a, b), data.normal(b, scale=0.1), 0.5 + data.uniform(b)

    def normed(x: Array, p: Tree, stride: int = 1) -> Array:
        return (convolve(x, p[0], stride) - p[1]) * lax.rsqrt(p[2] + 1e-5)

    def classify(stem: Tree, blocks: Tree, head: Tree, images: Array) -> Array:
        x = jax.nn.relu(normed(images / 127.5 - 1, stem))
        for stride, (first, second, skip) in zip((1, 2, 2), blocks, strict=True):
            y = normed(jax.nn.relu(normed(x, first, stride)), second)
            x = jax.nn.relu(y + normed(x, skip, stride))
        return jax.nn.log_softmax(mlp(head, x.mean((1, 2))))

    widths = (16, 16), (16, 32), (32, 64)
    blocks = [(unit(3, a, b), unit(3, b, b), unit(1, a, b)) for a, b in widths]
    images = data.below(256, 16, 32, 32, 3, dtype=np.uint8)
    return Case(classify, (unit(3, 3, 16), blocks, layers(data, 64, 10), images))


@workload
def coupling_flow_train(data: Data) -> Case:
    def loss(couplings: Tree, x: Array) -> Array:
        volume = 0
        for params in couplings:
            kept, moved = jnp.split(x, 2, 1)
            shift, raw = jnp.split(mlp(params, kept, jax.nn.elu), 2, 1)
            x = jnp.concatenate([moved * jnp.exp(jnp.tanh(raw)) + shift, kept], 1)
            volume += jnp.tanh(raw).sum(1)
        return -jnp.mean(jax.scipy.stats.norm.logpdf(x).sum(1) + volume)

    return training(loss, [layers(data, 8, 128, 128, 16) for _ in range(4)], data.normal(512, 16))


@workload
def skip_gram_train(data: Data) -> Case:
    def loss(tables: Tree, word: Array, context: Array) -> Array:
        scores = jnp.einsum("bd,bkd->bk", tables[0][word], tables[1][context])
        negatives = jax.nn.log_sigmoid(-scores[:, 1:]).sum(1)
        return -jnp.mean(jax.nn.log_sigmoid(scores[:, 0]) + negatives)

    tables = tuple(data.normal(2, 8000, 100, scale=0.1))
    return training(loss, tables, data.below(8000, 2048), data.below(8000, 2048, 6))


@workload
def dqn_update(data: Data) -> Case:
    def values(params: Tree, seen: Array) -> Array:
        out = mlp(params, seen, jax.nn.silu)
        return out[:, :1] + out[:, 1:] - out[:, 1:].mean(1, keepdims=True)

    def loss(params: Tree, frozen: Tree, replay: Tree, seed: Array) -> Array:
        rows = jax.random.randint(jax.random.key(seed), (512,), 0, 20000)
        seen, action, reward, done, after = (column[rows] for column in replay)
        target = reward + 0.99 * jnp.where(done, 0, values(frozen, after).max(1))
        return optax.huber_loss(values(params, seen)[jnp.arange(512), action], target).mean()

    seen, after = data.normal(2, 20000, 24)
    replay = seen, data.below(6, 20000), data.normal(20000), data.uniform(20000) < 0.02, after
    params, frozen = (layers(data, 24, 256, 256, 7) for _ in range(2))
    return training(loss, params, frozen, replay, np.uint32(8))


@workload
def graph_attention(data: Data) -> Case:
    def infer(params: Tree, x: Array, sender: Array, receiver: Array) -> Array:
        for w, left, right in params:
            h = (x @ w).reshape(len(x), 4, -1)
            score = jax.nn.leaky_relu((h * left).sum(-1)[sender] + (h * right).sum(-1)[receiver])
            weight = jnp.exp(score - jax.ops.segment_max(score, receiver, len(x))[receiver])
            weight /= jax.ops.segment_sum(weight, receiver, len(x))[receiver]
            mixed = jax.ops.segment_sum(weight[..., None] * h[sender], receiver, len(x))
            x = jax.nn.elu(mixed.reshape(len(x), -1))
        return x

    params = [(data.weights(n, 64), *data.normal(2, 4, 16, scale=0.3)) for n in (128, 64)]
    return Case(infer, (params, data.normal(3000, 128), *data.below(3000, 2, 20000)))
