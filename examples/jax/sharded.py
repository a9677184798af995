#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Train an MLP with its batch split along one axis of a mesh, and its weights along the other.

export JAX_PLATFORMS=tessera,cpu
TESSERA_EMBEDDED_DEVICES=4 python sharded.py
TESSERA_EMBEDDED_DEVICES=2 mpirun -n 2 python sharded.py
"""

import os

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.sharding import AxisType, NamedSharding, PartitionSpec

INPUTS, HIDDEN, ROWS_PER_DEVICE, STEPS, RATE = 16, 256, 64, 300, 0.01

Weights = tuple[Array, Array]


def initial_weights() -> Weights:
    first, second = jax.random.split(jax.random.key(0))
    up = jax.random.normal(first, (INPUTS, HIDDEN)) / INPUTS**0.5
    down = jax.random.normal(second, (HIDDEN,)) / HIDDEN
    return (
        jax.lax.with_sharding_constraint(up, PartitionSpec(None, "model")),
        jax.lax.with_sharding_constraint(down, PartitionSpec("model")),
    )


def loss(weights: Weights, x: Array) -> Array:
    up, down = weights
    return jnp.mean((jax.nn.relu(x @ up) @ down - jnp.abs(x[:, 0]) - x[:, 1]) ** 2)


def step(weights: Weights, x: Array) -> tuple[Weights, Array]:
    """Written as for one device. The sums across devices follow from the shardings."""
    value, gradient = jax.value_and_grad(loss)(weights, x)
    return jax.tree.map(lambda w, g: w - RATE * g, weights, gradient), value


def main() -> None:
    if "OMPI_COMM_WORLD_SIZE" in os.environ:
        jax.distributed.initialize()
    model = 2 if jax.local_device_count() % 2 == 0 else 1
    shape = jax.device_count() // model, model
    mesh = jax.make_mesh(shape, ("batch", "model"), (AxisType.Auto, AxisType.Auto))
    rows = NamedSharding(mesh, PartitionSpec("batch"))

    # Each process makes only its own rows of a batch.
    source = np.random.default_rng(jax.process_index())
    own = ROWS_PER_DEVICE * jax.local_device_count(), INPUTS
    with jax.set_mesh(mesh):
        weights = jax.jit(initial_weights)()
        jitted = jax.jit(step, donate_argnums=0)
        for number in range(STEPS + 1):
            x = jax.make_array_from_process_local_data(rows, source.standard_normal(own, "f"))
            weights, value = jitted(weights, x)
            if number % 100 == 0 and jax.process_index() == 0:
                print(f"step {number} on {mesh.size} devices: loss {float(value):.4f}")


if __name__ == "__main__":
    main()
