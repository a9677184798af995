# SPDX-License-Identifier: MIT
"""The test programs that meson knows of, and the builds that hold them."""

import json
import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import results

DEFAULT_TIMEOUT = 300
VM_OPTIONS = "vm="  # a suite named so gives the program a guest of its own, with those options


class CannotRun(Exception):
    """Something that a stage needs is missing. The arguments are a reason and a tool's output."""


@dataclass(frozen=True)
class Program:
    name: str
    suites: frozenset[str]
    argv: tuple[str, ...]
    env: Mapping[str, str]
    cwd: str
    timeout: int
    speaks_tap: bool
    targets: tuple[str, ...]  # for ninja

    @property
    def vm_options(self) -> tuple[str, ...] | None:
        own = sorted(suite for suite in self.suites if suite.startswith(VM_OPTIONS))
        return tuple(w for s in own for w in s.removeprefix(VM_OPTIONS).split()) if own else None

    def on(self, path: str, **env: str) -> "Program":
        """The same program under another name, with more in its environment."""
        return replace(self, name=f"{path}: {self.name}", env={**env, **self.env})

    def judge(self, output: str, status: int) -> results.Result:
        return results.from_tap(output, status) if self.speaks_tap else results.from_status(status)


def capture(
    argv: Sequence[str | Path],
    timeout: int,
    env: Mapping[str, str] | None = None,
    cwd: str | None = None,
) -> tuple[str, int]:
    """Return a command's output, both kinds together, and its status."""
    # A pipe would keep us waiting for any child that the command left behind.
    with tempfile.TemporaryFile() as output:
        status = subprocess.call(
            ["timeout", "--foreground", "--kill-after=10", str(timeout), *argv],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env={**os.environ, **(env or {})},
            cwd=cwd,
        )
        output.seek(0)
        return output.read().decode(errors="replace"), status


def prepare(*argv: str | Path) -> str:
    output, status = capture(argv, timeout=3 * 3600)
    if status != 0:
        raise CannotRun(f"{Path(argv[0]).name} failed", output)
    return output


class Build:
    def __init__(self, kind: str) -> None:
        self.folder = Path("build", kind).resolve()
        prepare("scripts/configure.sh", kind)
        self.compile(["build.ninja"])

        info = self.folder / "meson-info"
        files = {
            target["id"]: [os.path.relpath(name, self.folder) for name in target["filename"]]
            for target in json.loads((info / "intro-targets.json").read_text())
        }
        self.programs = []
        for test in json.loads((info / "intro-tests.json").read_text()):
            suites = frozenset(suite.partition(":")[2] for suite in test["suite"])
            self.programs.append(
                Program(
                    name=test["name"],
                    suites=suites,
                    argv=tuple(test["cmd"]),
                    env=test["env"],
                    cwd=test["workdir"] or str(self.folder),
                    # meson's own default, 30 s, is too short for a busy machine.
                    timeout=max(test["timeout"] or 0, DEFAULT_TIMEOUT),
                    speaks_tap=test["protocol"] == "tap" or any("kselftest" in s for s in suites),
                    targets=tuple(name for key in test["depends"] for name in files[key]),
                )
            )

    def compile(self, targets: Sequence[str] = ()) -> None:
        """Build the targets, or else everything."""
        prepare("ninja", "--quiet", "-C", self.folder, *targets)

    def tool(self, name: str) -> Path:
        return self.folder / "tools" / name / name

    def suite(self, name: str, *optional: str) -> list[Program]:
        """Return the programs of a suite, which must have some, and of any optional ones."""
        if not any(name in program.suites for program in self.programs):
            raise CannotRun(f"the suite '{name}' has no tests", "")
        return [program for program in self.programs if program.suites & {name, *optional}]


@cache
def build(kind: str) -> Build:
    return Build(kind)
