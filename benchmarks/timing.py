# SPDX-License-Identifier: MIT
"""One workload on Tessera and on XLA's CPU back end: its answers, compile times and run times."""

import dataclasses
import statistics
import time

import jax
import numpy as np
from workloads import Case, Data, Workload
from workloads.case import Tree

TURNS = 5
TURN_SECONDS = 0.04
SETTLE_SECONDS = 0.01  # for the threads of the other side to stop spinning


class WrongAnswerError(Exception):
    pass


@dataclasses.dataclass(frozen=True)
class Timing:
    field: str
    run_ms: float
    xla_run_ms: float
    speed_up: float
    compile_ms: float
    xla_compile_ms: float


class Runner:
    """A case that is compiled for one platform, with arguments of its own there."""

    def __init__(self, case: Case, platform: str) -> None:
        copies = jax.tree.map(np.array, case.arguments)
        self._arguments = jax.device_put(copies, jax.devices(platform)[0])
        self._state = case.state
        jitted = jax.jit(case.function, donate_argnums=tuple(range(case.state)))
        lowered = jitted.lower(*self._arguments)
        began = time.perf_counter()
        self._compiled = lowered.compile()
        self.compile_ms = 1000 * (time.perf_counter() - began)

    def call(self) -> Tree:
        results = jax.block_until_ready(self._compiled(*self._arguments))
        if self._state:
            self._arguments = *results[: self._state], *self._arguments[self._state :]
        return results

    def take_turn(self) -> float:
        """The median of the milliseconds that a call takes."""
        time.sleep(SETTLE_SECONDS)
        marks = [time.perf_counter()]
        while len(marks) < 3 or marks[-1] - marks[0] < TURN_SECONDS:
            self.call()
            marks.append(time.perf_counter())
        return 1000 * float(np.median(np.diff(marks[1:])))


def make_case(workload: Workload) -> Case:
    with jax.default_device(jax.devices("cpu")[0]):
        return workload.make(Data(workload.name))


def check(ours: Tree, theirs: Tree, tolerance: float) -> None:
    """Integers must be equal, and other results near."""
    pairs = zip(jax.tree.leaves(ours), jax.tree.leaves(theirs), strict=True)
    for number, pair in enumerate(pairs):
        got, expected = (np.asarray(result).astype(np.complex128) for result in pair)
        exact = not jax.numpy.issubdtype(pair[1].dtype, np.inexact)
        allowed = 0 if exact else tolerance * np.abs(expected).max()
        error = np.abs(got - expected).max()
        if not error <= allowed:
            raise WrongAnswerError(f"result {number} is off by {error:.3g}, past {allowed:.3g}")


def measure(workload: Workload) -> Timing:
    """The two sides take turns, so that a machine whose speed drifts moves both alike."""
    with jax.enable_x64(workload.wide):
        case = make_case(workload)
        tessera, xla = Runner(case, "tessera"), Runner(case, "cpu")
        check(tessera.call(), xla.call(), case.tolerance)
        turns = [(tessera.take_turn(), xla.take_turn()) for _ in range(TURNS)]
    return Timing(
        field=workload.field,
        run_ms=statistics.median(ours for ours, _ in turns),
        xla_run_ms=statistics.median(theirs for _, theirs in turns),
        speed_up=statistics.median(theirs / ours for ours, theirs in turns),
        compile_ms=tessera.compile_ms,
        xla_compile_ms=xla.compile_ms,
    )
