# SPDX-License-Identifier: MIT
"""Follow a running guest to its end, and judge the run."""

import base64
import queue
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial

from . import streams
from .kernel_log import KernelLog
from .machine import Machine
from .messages import EXIT_TIMEOUT, VmError

Task = Callable[[], None]


@dataclass
class Outcome:
    log: KernelLog = field(default_factory=KernelLog)
    status: int | None = None
    timed_out: bool = False
    leaks: list[str] = field(default_factory=list)
    coverage: dict[str, bytes] = field(default_factory=dict)

    def read_console(self, lines: Iterable[str], verbose: bool) -> None:
        for line in lines:
            if verbose:
                streams.write_all([f"{line}\n".encode()], sys.stderr.fileno())
            self.log.add(line)
            if self.log.finished:
                return

    def read_report(self, lines: Iterable[str]) -> None:
        """Take in what init.sh says about the run: a keyword and a value on each line."""
        for line in lines:
            keyword, _, value = line.partition(" ")
            if keyword == "status":
                self.status = int(value)
            elif keyword == "tainted":
                self.log.add_taint(int(value))
            elif keyword == "leak":
                self.leaks.append(value)
            elif keyword == "coverage":
                name, _, counts = value.partition(" ")
                self.coverage[name] = base64.b64decode(counts)

    def exit_status(self) -> int:
        """Return the command's status, unless something went wrong around it."""
        if self.log.report:
            raise VmError("\n".join(["the guest's kernel reported a bug:", *self.log.report]))
        if self.leaks:
            raise VmError("\n".join(["the guest's kernel leaked memory:", *self.leaks]))
        if self.timed_out:
            message = "the guest ran out of time (raise --timeout)"
            raise VmError("\n".join([message, *self.log.recent]), EXIT_TIMEOUT)
        if self.status is None or not self.log.finished:
            message = "the guest stopped early (--verbose shows its whole log)"
            raise VmError("\n".join([message, *self.log.recent]))
        return self.status


def watch_card(index: int, card: subprocess.Popen[bytes]) -> None:
    """QEMU would wait for ever for a card that fails to start."""
    if (status := card.wait()) != 0:
        how = f"signal {-status}" if status < 0 else f"status {status}"
        raise VmError(f"the tessera-device of card {index} ended with {how}")


def wait_for(tasks: list[Task], watchers: list[Task], timeout: float | None) -> bool:
    """Run all side by side. Raise the first failure, or return whether the tasks ended in time."""
    ended: queue.SimpleQueue[Exception | None] = queue.SimpleQueue()

    def attempt(task: Task) -> None:
        try:
            task()
        except Exception as error:
            ended.put(error)
        else:
            if task in tasks:
                ended.put(None)

    for task in tasks + watchers:
        streams.in_background(partial(attempt, task))
    deadline = None if timeout is None else time.monotonic() + timeout
    for _ in tasks:
        try:
            error = ended.get(timeout=deadline and max(0, deadline - time.monotonic()))
        except queue.Empty:
            return False
        if error is not None:
            raise error
    return True


def follow(
    machine: Machine, end_mark: bytes, terminal: bool, verbose: bool, timeout: float | None
) -> Outcome:
    outcome = Outcome()
    stdout, stderr, report = (
        streams.until_mark(streams.chunks(machine.streams[name]), end_mark)
        for name in ("stdout", "stderr", "report")
    )
    console = streams.lines(streams.chunks(machine.streams["console"]))

    streams.in_background(partial(streams.send_all, 0, machine.streams["stdin"]))
    tasks: list[Task] = [
        partial(streams.write_all, streams.read_ahead(stdout) if terminal else stdout, 1),
        partial(streams.write_all, stderr, 2),
        partial(outcome.read_report, streams.lines(report)),
        partial(outcome.read_console, console, verbose),
    ]
    watchers: list[Task] = [partial(watch_card, *card) for card in enumerate(machine.cards)]
    outcome.timed_out = not wait_for(tasks, watchers, timeout)
    return outcome
