# SPDX-License-Identifier: MIT
"""Train a Flax CNN on Fashion-MNIST, and export it for serve.c.

    JAX_PLATFORMS=tessera,cpu python cnn.py --out cnn

Only the last step knows about Tessera: the rest runs on any of JAX's platforms.
"""

import argparse
import functools
import gzip
import os
import time
from pathlib import Path
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax

import tessera

DATA = Path(os.environ.get("FASHION_MNIST", "/usr/share/datasets/fashion-mnist"))
BATCH = 100


class Net(nn.Module):
    @nn.compact
    def __call__(self, images: jax.Array) -> jax.Array:
        x = images[..., None].astype(jnp.float32) / 255
        for features in (16, 32):
            x = nn.max_pool(nn.relu(nn.Conv(features, (3, 3))(x)), (2, 2), (2, 2))
        x = nn.relu(nn.Dense(128)(x.reshape(len(x), -1)))
        return nn.Dense(10)(x)


def load(part: str) -> tuple[np.ndarray[Any, Any], np.ndarray[Any, Any]]:
    images = gzip.decompress((DATA / f"{part}-images-idx3-ubyte.gz").read_bytes())
    labels = gzip.decompress((DATA / f"{part}-labels-idx1-ubyte.gz").read_bytes())
    return (
        np.frombuffer(images, np.uint8, offset=16).reshape(-1, 28, 28),
        np.frombuffer(labels, np.uint8, offset=8).astype(np.int32),
    )


def classify(params: Any, images: jax.Array) -> jax.Array:
    return jnp.argmax(Net().apply(params, images), -1).astype(jnp.uint8)


def train(steps: int) -> Any:
    images, labels = load("train")
    optimizer = optax.adam(optax.cosine_decay_schedule(4e-3, steps))

    def loss_of(params: Any, images: jax.Array, labels: jax.Array) -> Any:
        logits = Net().apply(params, images)
        return optax.softmax_cross_entropy_with_integer_labels(logits, labels).mean()

    @functools.partial(jax.jit, donate_argnums=(0, 1))
    def step(params: Any, state: Any, images: jax.Array, labels: jax.Array) -> tuple[Any, Any, Any]:
        loss, gradients = jax.value_and_grad(loss_of)(params, images, labels)
        updates, state = optimizer.update(gradients, state)
        return optax.apply_updates(params, updates), state, loss

    params = Net().init(jax.random.key(0), images[:1])
    state = optimizer.init(params)
    random = np.random.default_rng(0)
    for number in range(1, steps + 1):
        batch = random.integers(len(images), size=BATCH)
        params, state, loss = step(params, state, images[batch], labels[batch])
        if number % 300 == 0 or number == steps:
            print(f"step {number}: loss {loss:.3f}", flush=True)
    return params


def main() -> None:
    parser = argparse.ArgumentParser(description="Train a Flax CNN on Fashion-MNIST.")
    parser.add_argument("--steps", type=int, default=2400)
    parser.add_argument("--out", default="cnn", help="write OUT.tsr and OUT.safetensors")
    options = parser.parse_args()

    start = time.perf_counter()
    params = train(options.steps)
    print(f"Trained in {time.perf_counter() - start:.0f} s on {jax.devices()[0].device_kind}")

    images, labels = load("t10k")
    guesses = [jax.jit(classify)(params, batch) for batch in images.reshape(-1, BATCH, 28, 28)]
    print(f"Test accuracy: {np.mean(np.concatenate(guesses) == labels):.2%}")

    batch = jax.ShapeDtypeStruct((BATCH, 28, 28), jnp.uint8)
    print("Wrote", *tessera.export(classify, params, batch, path=options.out))


if __name__ == "__main__":
    main()
