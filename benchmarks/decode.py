# SPDX-License-Identifier: MIT
"""Decoding with a bf16 transformer of a billion random parameters

One call makes one token, greedily, and updates the caches of keys and values in place. Each side
runs in a process of its own, whose peak resident size counts, Python and JAX included.
"""

import re
import statistics
import time
from pathlib import Path
from typing import Any

import apart
import jax
import jax.numpy as jnp
import numpy as np
import timing
from workloads.case import Array, Tree

WIDTH, HIDDEN, HEADS, LAYERS, WORDS, CONTEXT = 2048, 5632, 16, 19, 32000, 256
MATRICES = {
    "attend": (WIDTH, 3 * WIDTH),
    "merge": (WIDTH, WIDTH),
    "gate": (WIDTH, HIDDEN),
    "widen": (WIDTH, HIDDEN),
    "narrow": (HIDDEN, WIDTH),
}
SECONDS = 2  # of timed tokens, after the first
LEAST_TOKENS = 2


def random_matrix(
    source: np.random.BitGenerator, shape: tuple[int, int], device: jax.Device
) -> Array:
    """Random signs and mantissas, of sizes from 1/128 to 1/64. Only the device keeps a copy."""
    bits = source.random_raw(shape[0] * shape[1] // 4).view(np.uint16).reshape(shape)
    bits &= 0x807F
    bits |= 0x3C00
    return jax.device_put(bits.view(jnp.bfloat16), device).block_until_ready()


def normalize(x: Array) -> Array:
    wide = x.astype(jnp.float32)
    return (wide * jax.lax.rsqrt(jnp.mean(wide * wide) + 1e-6)).astype(x.dtype)


def next_token(weights: Tree, caches: Tree, token: Array, place: Array) -> Tree:
    x, updated = weights["words"][token], []
    for layer, (keys, values) in zip(weights["layers"], caches, strict=True):
        query, key, value = (normalize(x) @ layer["attend"]).reshape(3, HEADS, -1)
        seen = keys.at[:, place].set(key), values.at[:, place].set(value)
        scores = jnp.einsum("hd,htd->ht", query, seen[0], preferred_element_type=jnp.float32)
        scores = jnp.where(jnp.arange(CONTEXT) <= place, scores * key.shape[1] ** -0.5, -jnp.inf)
        heard = jnp.einsum("ht,htd->hd", jax.nn.softmax(scores).astype(x.dtype), seen[1])
        x += heard.reshape(-1) @ layer["merge"]
        y = normalize(x)
        x += (jax.nn.silu(y @ layer["gate"]) * (y @ layer["widen"])) @ layer["narrow"]
        updated.append(seen)
    logits = weights["words"] @ normalize(x)
    return updated, jnp.argmax(logits), place + 1, logits


def decode_on(platform: str) -> dict[str, Any]:
    device, source = jax.devices(platform)[0], np.random.SFC64(1)
    weights = {
        "words": random_matrix(source, (WORDS, WIDTH), device),
        "layers": [
            {name: random_matrix(source, shape, device) for name, shape in MATRICES.items()}
            for _ in range(LAYERS)
        ],
    }
    shape = HEADS, CONTEXT, WIDTH // HEADS
    caches = [tuple(np.zeros(shape, jnp.bfloat16) for _ in range(2)) for _ in range(LAYERS)]
    step = jax.jit(next_token, donate_argnums=1)
    *state, logits = step(weights, *jax.device_put((caches, np.int32(1), np.int32(0)), device))
    first = np.asarray(logits[:256], np.float32).tolist()
    marks = [time.perf_counter()]
    while len(marks) < CONTEXT and (len(marks) <= LEAST_TOKENS or marks[-1] - marks[0] < SECONDS):
        *state, _ = jax.block_until_ready(step(weights, *state))
        marks.append(time.perf_counter())
    peak = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024
    size = sum(matrix.nbytes for matrix in jax.tree.leaves(weights))
    rate = 1 / statistics.median(np.diff(marks))
    return {"rate": rate, "peak": peak / size, "size": size, "logits": first}


def measure() -> dict[str, float]:
    ours, theirs = (apart.call(__name__, "decode_on", side) for side in ("tessera", "cpu"))
    timing.check(np.array(ours["logits"]), np.array(theirs["logits"]), 0.1)
    return {
        "billions_of_parameters": ours["size"] / 2e9,
        "tokens_a_second": ours["rate"],
        "xla_tokens_a_second": theirs["rate"],
        "speed_up": ours["rate"] / theirs["rate"],
        "weights_read_gb_a_second": ours["rate"] * ours["size"] / 1e9,
        "peak_over_weights": ours["peak"],
        "xla_peak_over_weights": theirs["peak"],
    }
