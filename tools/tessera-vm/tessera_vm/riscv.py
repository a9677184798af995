# SPDX-License-Identifier: MIT
"""Cards that run the RISC-V firmware: their files, their serial log, and a way in for gdb."""

import os
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from .messages import VmError
from .processes import find_program

IMAGE_NAME = "tessera/rv64.bin"  # as the driver asks for it
# The driver would take a firmware that stands at a breakpoint for a dead one. An hour is its most.
PATIENT_DRIVER = [
    f"{name}_ms=3600000" for name in ("heartbeat_timeout", "reply_timeout", "watchdog")
]


@dataclass(frozen=True)
class Files:
    rom: Path
    image: Path


@dataclass
class CardExtras:
    """More for the command line of one tessera-device, and the descriptors that it names."""

    argv: list[str] = field(default_factory=list)
    fds: list[int] = field(default_factory=list)

    def add_qemu_args(self, fd: int, *words: str) -> None:
        self.argv += [f"--qemu-arg={word}" for word in words]
        self.fds.append(fd)


def check(files: Files) -> None:
    find_program("qemu-system-riscv64", "qemu-system-misc")
    for path in (files.rom, files.image):
        if not path.is_file():
            raise VmError(
                f"cannot find {os.path.normpath(path)} (install tessera-firmware, or build Tessera"
                " again with gcc-riscv64-unknown-elf and picolibc-riscv64-unknown-elf)"
            )


def of_card(path: Path, index: int) -> str:
    return f"{path}.{index}" if index else str(path)


@contextmanager
def listening(path: str) -> Iterator[int]:
    """A reset starts a new QEMU, and each takes its turn at this one socket."""
    with socket.socket(socket.AF_UNIX) as listener:
        # Whoever connects can read and write the guest's memory.
        mask = os.umask(0o077)
        try:
            listener.bind(path)
        except OSError as error:
            reason = "it exists" if os.path.lexists(path) else error.strerror or error
            raise VmError(f"cannot listen at {path}: {reason} (choose another --gdb)") from error
        finally:
            os.umask(mask)
        try:
            listener.listen(1)
            yield listener.fileno()
        finally:
            Path(path).unlink(missing_ok=True)


def card_extras(
    stack: ExitStack, index: int, files: Files, log: Path | None, gdb: Path | None
) -> CardExtras:
    extras = CardExtras(["--riscv-rom", os.path.normpath(files.rom)])
    if log:
        fd = os.open(of_card(log, index), os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o666)
        stack.callback(os.close, fd)
        device = f"file,id=log,path=/proc/self/fd/{fd},append=on"
        extras.add_qemu_args(fd, "-chardev", device, "-serial", "chardev:log")
    if gdb:
        fd = stack.enter_context(listening(of_card(gdb, index)))
        device = f"socket,id=gdb,fd={fd},server=on,wait=off"
        extras.add_qemu_args(fd, "-chardev", device, "-gdb", "chardev:gdb")
    return extras
