#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""An all_reduce of 64 MiB on 2 embedded devices, and on 2 of XLA's CPU devices

The two sides take turns, and each call waits for its sum. Run by itself, this takes other sizes and
numbers of devices.
"""

import argparse
import os
import statistics

import jax
import numpy as np
import timing
from jax.sharding import Mesh, NamedSharding
from workloads.case import Array

TURNS = 9


class Sum(timing.Runner):
    def __init__(self, parts: Array, platform: str) -> None:
        mesh = Mesh(np.array(jax.devices(platform)[: len(parts)]), "i")
        mapped = jax.shard_map(
            lambda x: jax.lax.psum(x, "i"), mesh=mesh, in_specs=jax.P("i"), out_specs=jax.P()
        )
        self._arguments = (jax.device_put(parts, NamedSharding(mesh, jax.P("i"))),)
        self._state = 0
        self._compiled = jax.jit(mapped).lower(*self._arguments).compile()


def start(devices: int) -> None:
    os.environ.update(TESSERA_DEVICE="embedded", TESSERA_EMBEDDED_DEVICES=str(devices))
    jax.config.update("jax_platforms", "tessera,cpu")
    jax.config.update("jax_num_cpu_devices", devices)


def compare(devices: int, mebibytes: float) -> dict[str, float]:
    shape = devices, max(1, int(mebibytes * 2**20) // 4)
    parts = np.random.default_rng(0).random(shape, np.float32)
    tessera, xla = Sum(parts, "tessera"), Sum(parts, "cpu")
    for side in (tessera, xla):
        for shard in side.call().addressable_shards:
            np.testing.assert_allclose(np.asarray(shard.data)[0], parts.sum(0), rtol=1e-5)
    turns = [(tessera.take_turn(), xla.take_turn()) for _ in range(TURNS)]
    ours, theirs = (statistics.median(side) for side in zip(*turns, strict=True))
    speed_up = statistics.median(b / a for a, b in turns)
    return {"run_ms": ours, "xla_run_ms": theirs, "speed_up": speed_up}


def measure() -> dict[str, float]:
    start(2)
    return compare(2, 64)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--devices", type=int, nargs="+", default=[2], metavar="N")
    parser.add_argument("--mib", type=float, nargs="+", default=[64], help="on each device")
    options = parser.parse_args()
    if min(options.devices) < 1 or min(options.mib) <= 0:
        parser.error("--devices and --mib take positive numbers")
    start(max(options.devices))
    print("devices       MiB  Tessera ms    XLA ms speed-up")
    for devices in options.devices:
        for mebibytes in options.mib:
            ours, theirs, speed_up = compare(devices, mebibytes).values()
            print(f"{devices:7} {mebibytes:9g} {ours:11.3f} {theirs:9.3f} {speed_up:8.2f}")


if __name__ == "__main__":
    main()
