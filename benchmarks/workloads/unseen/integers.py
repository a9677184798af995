# SPDX-License-Identifier: MIT
"""Databases and cryptography."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from workloads.case import Array, Case, Data, Tree, workload


@workload
def join_orders(data: Data) -> Case:
    def query(customer: Array, region: Array, buyer: Array, cents: Array) -> Tree:
        order = jnp.argsort(customer)
        row = order[jnp.minimum(jnp.searchsorted(customer[order], buyer), len(order) - 1)]
        paid = jnp.where(customer[row] == buyer, cents, 0)
        spent = jax.ops.segment_sum(paid, row, len(order))
        return jax.ops.segment_sum(paid, region[row], 25), lax.top_k(spent, 100)[0]

    customer = np.int32(np.argsort(data.uniform(30000))[:20000])
    orders = data.below(30000, 150000), data.below(10000, 150000)
    return Case(query, (customer, data.below(25, 20000), *orders))


@workload
def number_theoretic_transform(data: Data) -> Case:
    q = 12289
    roots = np.array([pow(11, (q - 1) // 512 * k, q) for k in range(256)], np.uint32)

    def transform(a: Array) -> Array:
        x = a[None]
        while (n := len(x)) < 512:
            even, odd = jnp.split(x, 2, 1)
            odd = odd * roots[:: 256 // n, None] % q
            x = jnp.concatenate([even + odd, even + q - odd]) % q
        return x[:, 0]

    def encrypt(key: Array, secret: Array, noise: Array) -> Array:
        return (key * transform(secret) + noise) % q

    key, noise = (data.below(q, *s, dtype=np.uint32) for s in [(512,), (400, 512)])
    secrets = data.below(3, 400, 512, dtype=np.uint32)
    return Case(jax.vmap(encrypt, (None, 0, 0)), (key, secrets, noise))
