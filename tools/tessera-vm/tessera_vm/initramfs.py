# SPDX-License-Identifier: MIT
"""The guest's first file system: busybox, init.sh, the modules, and the job to run."""

import os
import shlex
import stat
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from .messages import VmError
from .processes import find_program

INIT = Path(__file__).with_name("init.sh")
HOME = "run/tessera-vm"
FIRMWARE = f"{HOME}/firmware"


@dataclass(frozen=True)
class Job:
    command: list[str]
    environment: Mapping[str, str]
    directory: str
    driver: bytes | None
    driver_options: list[str]
    firmware: Mapping[str, bytes]  # images, by the names that the driver asks for
    cards: int
    terminal: os.terminal_size | None  # of standard output, if it is one
    coverage: bool
    end_mark: bytes  # what the guest writes after the last byte of each output


def cpio_member(number: int, name: str, mode: int, content: bytes = b"") -> bytes:
    """Encode a file in the "newc" format (the kernel's early-userspace/buffer-format.rst)."""
    path = name.encode() + b"\0"
    fields = (number, mode, 0, 0, 1, 0, len(content), 0, 0, 0, 0, len(path), 0)
    header = b"070701" + b"".join(b"%08x" % field for field in fields) + path
    return header + bytes(-len(header) % 4) + content + bytes(-len(content) % 4)


def static_busybox() -> bytes:
    image = find_program("busybox", "busybox-static").read_bytes()
    if b"ld-linux" in image[:4096]:
        raise VmError("busybox is not linked statically (install the package busybox-static)")
    return image


def job_script(job: Job, modules: list[str]) -> bytes:
    """Write the job as shell assignments, with the command line as the positional parameters."""
    settings = {
        "directory": job.directory,
        "temporary": os.path.realpath(job.environment.get("TMPDIR") or "/tmp"),
        "modules": " ".join(modules),
        "driver_options": " ".join(job.driver_options),
        "cards": str(job.cards),
        "terminal": f"cols {job.terminal.columns} rows {job.terminal.lines}"
        if job.terminal
        else "",
        "coverage": "yes" if job.coverage else "",
    }
    variables = [f"{name}={value}" for name, value in job.environment.items()]
    # env would take a program with "=" in its name for one more variable.
    shield = ["/usr/bin/nice", "-n0", "--"] if "=" in job.command[0] else []
    lines = [f"{name}={shlex.quote(value)}" for name, value in settings.items()]
    lines.append(shlex.join(["set", "--", *variables, *shield, *job.command]))
    return os.fsencode("\n".join(lines) + "\n")


def pack(job: Job, modules: Mapping[str, bytes]) -> bytes:
    files = {
        "init": INIT.read_bytes(),
        f"{HOME}/busybox": static_busybox(),
        f"{HOME}/job": job_script(job, list(modules)),
        f"{HOME}/end-mark": job.end_mark,
        **{f"modules/{name}.ko": image for name, image in modules.items()},
        **{f"{FIRMWARE}/{name}": image for name, image in job.firmware.items()},
    }
    if job.driver is not None:
        files[f"{HOME}/tessera.ko"] = job.driver

    folders = (
        "dev",
        "proc",
        "sys",
        "host",
        "modules",
        "run",
        HOME,
        FIRMWARE,
        f"{FIRMWARE}/tessera",
    )
    members = [(name, stat.S_IFDIR | 0o755, b"") for name in folders]
    members += [(name, stat.S_IFREG | 0o755, content) for name, content in files.items()]
    members.append(("TRAILER!!!", 0, b""))
    return b"".join(cpio_member(number, *member) for number, member in enumerate(members, 1))
