#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""The demo's model. Running this writes its .mlir programs, beside it or into a folder.

It needs JAX 0.10, but no Tessera: the programs are traced and printed, and never run here.
"""

import itertools
import math
import sys
from collections.abc import Callable
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, ShapeDtypeStruct
from jax._src import effects
from jax.core import ShapedArray
from jax.extend.core import Effect, Primitive
from jax.interpreters import mlir
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo

WIDTHS = (28 * 28, 96, 64, 10)
BATCH = 128
SLICES = 8  # of a batch, for several devices to share out
TEST_IMAGES = 10_000
PIXEL_MEAN, PIXEL_DEVIATION = 73.0, 90.0  # of the training images
PEAK_RATE, WARM_UP_STEPS = 3e-3, 100

Layers = list[tuple[Array, Array]]
State = tuple[Layers, Layers, Layers]  # the weights, and Adam's two moments
Slope = tuple[Array, Layers]  # a loss and its gradient


# JAX no longer has infeed and outfeed, but StableHLO does.
class FeedEffect(Effect):
    """It is ordered, so JAX threads through the program the token that a feed takes."""


FEED = FeedEffect()
effects.lowerable_effects.add_type(FeedEffect)
effects.control_flow_allowed_effects.add_type(FeedEffect)
effects.ordered_effects.add_type(FeedEffect)


def lower_infeed(context: mlir.LoweringRuleContext, **_: object) -> list[mlir.Value]:
    types = [mlir.aval_to_ir_type(context.module_context, aval) for aval in context.avals_out]
    before = context.tokens_in.get(FEED)
    *item, after = stablehlo.InfeedOp([*types, before.type], before).results
    context.set_tokens_out(mlir.TokenSet({FEED: after}))
    return list(item)


def lower_outfeed(context: mlir.LoweringRuleContext, *item: mlir.Value) -> list[mlir.Value]:
    after = stablehlo.OutfeedOp(item, context.tokens_in.get(FEED)).result
    context.set_tokens_out(mlir.TokenSet({FEED: after}))
    return []


infeed, outfeed = Primitive("infeed"), Primitive("outfeed")
infeed.multiple_results = outfeed.multiple_results = True
infeed.def_effectful_abstract_eval(lambda *, item: (item, {FEED}))
outfeed.def_effectful_abstract_eval(lambda *item: ((), {FEED}))
mlir.register_lowering(infeed, lower_infeed)
mlir.register_lowering(outfeed, lower_outfeed)


# Unlike jax.lax.psum, this leaves the number of replicas open until the program is compiled.
def lower_total(_: mlir.LoweringRuleContext, x: mlir.Value) -> list[mlir.Value]:
    everyone = ir.DenseIntElementsAttr.get(np.zeros((0, 0), np.int64))
    op = stablehlo.AllReduceOp([x.type], [x], everyone)
    scalar = ir.RankedTensorType.get([], ir.F32Type.get())
    body = op.computation.blocks.append(scalar, scalar)
    with ir.InsertionPoint(body):
        stablehlo.return_([stablehlo.add(*body.arguments)])
    return list(op.results)


total = Primitive("total")
total.def_abstract_eval(lambda x: x)
mlir.register_lowering(total, lower_total)


def examples(count: int) -> tuple[ShapedArray, ShapedArray]:
    """The types of some images and of their labels."""
    return ShapedArray((count, 28, 28), jnp.uint8), ShapedArray((count,), jnp.uint8)


def initial_layers(seed: Array) -> Layers:
    shapes = list(itertools.pairwise(WIDTHS))
    sizes = [math.prod(shape) for shape in shapes]
    # One draw for all the layers keeps the program's text short.
    noise = jax.random.uniform(jax.random.key(seed), (sum(sizes),), minval=-1)
    parts = jnp.split(noise, list(itertools.accumulate(sizes[:-1])))
    return [
        (part.reshape(inputs, outputs) / math.sqrt(inputs), jnp.zeros(outputs))
        for part, (inputs, outputs) in zip(parts, shapes, strict=True)
    ]


def logits(layers: Layers, images: Array) -> Array:
    x = (images.reshape(len(images), -1).astype(jnp.float32) - PIXEL_MEAN) / PIXEL_DEVIATION
    for weights, bias in layers[:-1]:
        x = jax.nn.relu(x @ weights + bias)
    weights, bias = layers[-1]
    return x @ weights + bias


def loss(layers: Layers, images: Array, labels: Array) -> Array:
    chosen = jax.nn.log_softmax(logits(layers, images)) * jax.nn.one_hot(labels, WIDTHS[-1])
    return -chosen.sum() / len(labels)


def slope(layers: Layers, count: int) -> Slope:
    """Of the next item of the infeed, which has `count` examples."""
    images, labels = infeed.bind(item=examples(count))
    value, gradient = jax.value_and_grad(loss)(layers, images, labels)
    return value, gradient


def adam(seed: Array, steps: Array, next_slope: Callable[[Layers], Slope]) -> Layers:
    """Run Adam over `steps` batches, and outfeed the loss of each."""

    def step(index: Array, state: State) -> State:
        layers, mean, square = state
        value, gradient = next_slope(layers)
        outfeed.bind(value)

        # The warm-up does the work of Adam's bias correction.
        rate = PEAK_RATE * jnp.minimum((index + 1) / WARM_UP_STEPS, 1 - index / steps)
        mean = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, mean, gradient)
        square = jax.tree.map(lambda s, g: 0.99 * s + 0.01 * g * g, square, gradient)
        layers = jax.tree.map(
            lambda w, m, s: w - rate * m / (jnp.sqrt(s) + 1e-8), layers, mean, square
        )
        return layers, mean, square

    layers = initial_layers(seed)
    zeros = jax.tree.map(jnp.zeros_like, layers)
    layers, *_ = jax.lax.fori_loop(0, steps, step, (layers, zeros, zeros))
    return layers


def train(seed: Array, steps: Array) -> Layers:
    return adam(seed, steps, lambda layers: slope(layers, BATCH))


def parallel(seed: Array, steps: Array, share: Array) -> Layers:
    """One replica's part in train(): it is fed `share` slices of each batch."""

    def next_slope(layers: Layers) -> Slope:
        def add_slice(_: Array, sums: Slope) -> Slope:
            value, gradient = jax.tree.map(jnp.add, sums, slope(layers, BATCH // SLICES))
            return value, gradient

        zeros = jax.tree.map(jnp.zeros_like, (0.0, layers))
        sums = jax.lax.fori_loop(0, share, add_slice, zeros)
        value, gradient = jax.tree.map(lambda x: total.bind(x) / SLICES, sums)
        return value, gradient

    return adam(seed, steps, next_slope)


def score(layers: Layers, images: Array, labels: Array) -> Array:
    """Count the images that the model labels correctly."""
    return (logits(layers, images).argmax(axis=1) == labels).sum()


def main() -> None:
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
    seed, steps = ShapeDtypeStruct((), jnp.uint32), ShapeDtypeStruct((), jnp.int32)
    layers = jax.eval_shape(initial_layers, seed)
    programs = {
        "train.mlir": jax.jit(train).lower(seed, steps),
        "parallel.mlir": jax.jit(parallel).lower(seed, steps, steps),
        "score.mlir": jax.jit(score).lower(layers, *examples(TEST_IMAGES)),
    }
    for name, program in programs.items():
        heading = "// SPDX-License-Identifier: MIT\n// Written by model.py.\n"
        (folder / name).write_text(heading + program.as_text())


if __name__ == "__main__":
    main()
