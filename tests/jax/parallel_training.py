# SPDX-License-Identifier: MIT
"""Prints, as JSON, the losses of the demo's model on one device and in parallel on all.

usage: parallel_training.py STEPS [distributed]
"""

import json
import sys
from pathlib import Path

import jax
import numpy as np
import optax
from jax.sharding import Mesh, NamedSharding

sys.path.insert(0, str(Path(__file__).parents[2] / "examples/fashion-mnist"))
import model

P = jax.P
OPTIMIZER = optax.adam(1e-3)


def batches(steps):
    """Each class is a pattern under noise, so that there is something to learn."""
    source = np.random.default_rng(0)
    patterns = source.integers(0, 128, (10, 28, 28))
    for _ in range(steps):
        labels = source.integers(0, 10, model.BATCH)
        images = patterns[labels] + source.integers(0, 128, (model.BATCH, 28, 28))
        yield images.astype(np.uint8), labels.astype(np.uint8)


def step(layers, state, images, labels):
    loss, gradient = jax.value_and_grad(model.loss)(layers, images, labels)
    updates, state = OPTIMIZER.update(gradient, state)
    return optax.apply_updates(layers, updates), state, loss


def train(steps, mesh, weights):
    def start():
        layers = model.initial_layers(0)
        placed = jax.tree.map(lambda spec: NamedSharding(mesh, spec), weights)
        layers = jax.lax.with_sharding_constraint(layers, placed)
        return layers, OPTIMIZER.init(layers)

    def shard(array):
        rows = NamedSharding(mesh, P("batch"))
        return jax.make_array_from_process_local_data(rows, array, array.shape)

    losses, jitted = [], jax.jit(step, donate_argnums=(0, 1))
    with jax.set_mesh(mesh):
        layers, state = jax.jit(start)()
        for batch in batches(steps):
            layers, state, loss = jitted(layers, state, *map(shard, batch))
            losses.append(float(loss))
    first = layers[0][0]
    assert first.sharding.is_equivalent_to(NamedSharding(mesh, weights[0][0]), first.ndim)
    return losses


def main():
    if "distributed" in sys.argv:
        # The CPU back end's own collectives look up the host's name, which the test's hosts cannot.
        jax.config.update("jax_cpu_collectives_implementation", None)
        jax.distributed.initialize()
    steps, devices, axes = int(sys.argv[1]), np.array(jax.devices()), ("batch", "model")
    whole = [(P(), P())] * 3
    cut = [(P(None, "model"), P("model")), (P("model"), P()), (P(), P())]
    report = {
        "kinds": [device.device_kind for device in devices],
        "one": train(steps, Mesh([jax.local_devices()[:1]], axes), whole),
        "data": train(steps, Mesh(devices[:, None], axes), whole),
        "tensor": train(steps, Mesh(devices[None], axes), cut),
    }
    print(json.dumps(report))


if __name__ == "__main__":
    main()
