# SPDX-License-Identifier: MIT
"""The command line of tessera-vm."""

import argparse
import math
import re
from collections.abc import Callable
from pathlib import Path

from .machine import MAX_CARDS

MIB = 1 << 20
LEAST_MEMORY = 256 * MIB
MOST_RISCV_MEMORY, MOST_RISCV_DEVICE_MEMORY = 8192 * MIB, 8190 * MIB

DESCRIPTION = """\
Boot a guest with Tessera cards and their driver, and run COMMAND there as root.
The guest sees the host's files and environment, and can write to the current
directory. A kernel warning, oops or sanitizer report fails the run."""

EPILOG = """\
The exit status is the command's, or 124 after --timeout, or 125 if the guest or
its kernel failed.

example:
  tessera-vm --devices 2 -- tessera list"""


def count(least: int, most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not re.fullmatch(r"[0-9]{1,9}", text) or not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"'{text}' is not a number from {least} to {most}")
        return int(text)

    return parse


def size(text: str) -> int:
    match = re.fullmatch(r"([0-9]{1,7})([MG])(?:iB)?", text, re.IGNORECASE)
    if match is None:
        raise argparse.ArgumentTypeError(f"'{text}' is not a size such as 512M or 4G")
    return int(match[1]) * MIB * (1024 if match[2] in "Gg" else 1)


def seconds(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not 0 < value < 1e9:
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive number of seconds")
    return value


def parse(version: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="tessera-vm",
        usage="%(prog)s [OPTION]... -- COMMAND...",
        description=DESCRIPTION,
        epilog=EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    add("--version", action="version", version=f"%(prog)s {version}")
    add("--timeout", type=seconds, metavar="SECONDS", help="stop the guest after this long")
    add("--verbose", action="store_true", help="show the kernel's log as it is written")
    add(
        "--print-path",
        choices=("headers", "source"),
        help="fetch the kernel's headers or source, print their folder and exit",
    )

    add = parser.add_argument_group("the machine").add_argument
    add("--devices", type=count(0, MAX_CARDS), default=1, metavar="N", help="cards (default 1)")
    add("--device-memory", type=size, metavar="SIZE", help="memory of each card")
    add(
        "--device-arg",
        action="append",
        default=[],
        metavar="ARG",
        help="pass ARG to tessera-device, as in --device-arg=--threads=1",
    )
    add("--card-program", type=Path, metavar="PATH", help="run this in place of tessera-device")
    add("--cpus", type=count(1, 16), default=2, metavar="N", help="processors (default 2)")
    add("--memory", type=size, default="2G", metavar="SIZE", help="memory (default 2G)")
    add("--iommu", action="store_true", help="add an Intel IOMMU, with translation on")
    add("--disk", type=Path, metavar="FILE", help="add a raw disk image, as /dev/vda")

    add = parser.add_argument_group("the firmware").add_argument
    add(
        "--firmware",
        choices=("host", "riscv"),
        default="host",
        help="run it on the host (the default), or as an image on an emulated RV64 processor",
    )
    add("--firmware-log", type=Path, metavar="FILE", help="with riscv, write its whole log to FILE")
    add("--gdb", type=Path, metavar="SOCKET", help="with riscv, let gdb attach to it at SOCKET")

    add = parser.add_argument_group("the kernel").add_argument
    add("--kernel", type=Path, metavar="DIR", help="use the Debian kernel that is unpacked in DIR")
    add("--debug-kernel", action="store_true", help="use KASAN, lockdep, kmemleak and more")
    add("--coverage", type=Path, metavar="DIR", help="with --debug-kernel, put gcov's files in DIR")
    for name, metavar, text in (
        ("--append", "OPTION", "add to the kernel's command line"),
        ("--load", "MODULE", "also load one of the kernel's own modules"),
        ("--module-option", "NAME=VALUE", "set a parameter of tessera.ko"),
    ):
        add(name, action="append", default=[], metavar=metavar, help=text)
    add("--no-module", action="store_true", help="neither build nor load tessera.ko")

    options = parser.parse_args()
    if options.command[:1] == ["--"]:
        del options.command[0]
    if not options.command and not options.print_path:
        parser.error("no command (try: tessera-vm -- tessera list)")
    if options.coverage and (options.no_module or not options.debug_kernel):
        parser.error("--coverage needs --debug-kernel and the module")
    if options.kernel and options.debug_kernel:
        parser.error("choose one of --kernel and --debug-kernel")
    if (options.firmware_log or options.gdb) and options.firmware != "riscv":
        parser.error("--firmware-log and --gdb need --firmware riscv")
    if options.firmware == "riscv" and options.memory > MOST_RISCV_MEMORY:
        parser.error(f"--firmware riscv takes at most --memory {MOST_RISCV_MEMORY // MIB}M")
    if options.firmware == "riscv" and (options.device_memory or 0) > MOST_RISCV_DEVICE_MEMORY:
        most = MOST_RISCV_DEVICE_MEMORY // MIB
        parser.error(f"--firmware riscv takes at most --device-memory {most}M")
    if options.memory < LEAST_MEMORY:
        parser.error(f"the guest needs at least --memory {LEAST_MEMORY // MIB}M")
    return options
