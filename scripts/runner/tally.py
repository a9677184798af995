# SPDX-License-Identifier: MIT
"""The one count over every stage, and the logs behind it."""

import re
from pathlib import Path

from results import Result

LOGS = Path("build/logs")
LINES_SHOWN = 60
ROUTINE = re.compile(r"ok \d+(?!.*#)|# +(RUN|OK) ")


class Tally:
    def __init__(self) -> None:
        self.passed = 0
        self.failures: list[str] = []

    def add(self, name: str, result: Result, output: str = "") -> None:
        self.passed += result.passed
        self.failures += [f"{name}: {failure}" for failure in result.failures]

        log = LOGS / (re.sub(r"[^\w.=-]+", "-", name) + ".log")
        LOGS.mkdir(parents=True, exist_ok=True)
        log.write_text(output)
        if not result.failures:
            print(f"ok    {name} ({result.passed})", flush=True)
            return
        print(f"FAIL  {name}: {'; '.join(result.failures)}")
        lines = [line for line in output.splitlines() if not ROUTINE.match(line)]
        if len(lines) > LINES_SHOWN:
            half = LINES_SHOWN // 2
            lines[half:-half] = [f"... (all of it is in {log})"]
        print("".join(f"      {line}\n" for line in lines), end="", flush=True)

    def fail(self, name: str, reason: str, output: str = "") -> None:
        self.add(name, Result(failures=[reason]), output)

    def summary(self) -> str:
        lines = [f"failed: {failure}" for failure in self.failures]
        return "\n".join([*lines, f"{self.passed} passed, {len(self.failures)} failed"])
