# SPDX-License-Identifier: MIT
"""Child processes that cannot outlive tessera-vm, however it ends."""

import ctypes
import os
import shutil
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from .messages import VmError

PR_SET_PDEATHSIG = 1

# A make that started us must not steer the kernel's build.
INHERITED_FROM_MAKE = ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "MAKEOVERRIDES")

Argv = Sequence[str | Path]


def find_program(name: str, package: str) -> Path:
    path = shutil.which(name)
    if path is None:
        raise VmError(f"cannot find {name} (install the Debian package {package})")
    return Path(path)


def tool_environment() -> dict[str, str]:
    kept = {key: value for key, value in os.environ.items() if key not in INHERITED_FROM_MAKE}
    return kept | {"LC_ALL": "C"}


@contextmanager
def child(
    argv: Argv,
    *,
    output: int,
    fds: Sequence[int] = (),
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    orphan_signal: int = signal.SIGKILL,
) -> Iterator[subprocess.Popen[bytes]]:
    """Run argv in a process group that is killed when the block ends.

    If we are killed first, the kernel sends the child orphan_signal. It does so when the thread
    that forked ends, so only the main thread may call this.
    """
    prctl = ctypes.CDLL(None).prctl
    parent = os.getpid()

    def follow_parent() -> None:
        prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(orphan_signal))
        if os.getppid() != parent:
            os._exit(1)

    try:
        process = subprocess.Popen(
            argv,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            pass_fds=fds,
            cwd=cwd,
            env=env,
            process_group=0,
            preexec_fn=follow_parent,
        )
    except OSError as error:
        raise VmError(f"cannot run {argv[0]}: {error.strerror}") from error
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def run(argv: Argv, failure: str, cwd: Path | None = None) -> str:
    """Run a tool and return what it printed. If it fails, raise that followed by failure."""
    with open(os.memfd_create("output"), "rb") as output:
        # SIGTERM lets make stop its own children.
        with child(
            argv,
            output=output.fileno(),
            cwd=cwd,
            env=tool_environment(),
            orphan_signal=signal.SIGTERM,
        ) as process:
            status = process.wait()
        output.seek(0)
        text = output.read().decode(errors="replace").rstrip()
    if status != 0:
        raise VmError(f"{Path(argv[0]).name} failed:\n{text}\n{failure}")
    return text


def make(directory: Path, *arguments: str, failure: str) -> str:
    jobs = len(os.sched_getaffinity(0))
    return run(
        [find_program("make", "make"), "-s", f"-j{jobs}", "-C", directory, *arguments], failure
    )
