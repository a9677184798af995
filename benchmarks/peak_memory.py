# SPDX-License-Identifier: MIT
"""Peak memory of transformer training

Each side trains in a process of its own, whose peak resident size counts: Python, JAX, the
compiler and the run.
"""

import re
from pathlib import Path

import apart
import timing
from workloads import WORKLOADS

STEPS = 10


def train_on(platform: str) -> float:
    runner = timing.Runner(timing.make_case(WORKLOADS["transformer_train"]), platform)
    for _ in range(STEPS):
        runner.call()
    # Unlike ru_maxrss, this starts afresh at exec.
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def measure() -> dict[str, float]:
    ours, theirs = (apart.call(__name__, "train_on", side) for side in ("tessera", "cpu"))
    return {"peak_mib": ours, "xla_peak_mib": theirs, "share_of_xla": ours / theirs}
