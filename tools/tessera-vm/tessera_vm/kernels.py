# SPDX-License-Identifier: MIT
"""The guest kernels: Debian's own, and a debug kernel built from Debian's source."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from . import cache, debian
from .messages import VmError, say
from .processes import find_program, make

DEBUG_CONFIG = Path(__file__).with_name("debug.config")


@dataclass(frozen=True)
class Kernel:
    image: Path
    headers: Path  # what `make -C` takes to build a module
    modules: Path | None  # its own modules, unless everything is built in


def source() -> Path:
    return cache.entry("source", debian.fetch_source)


def unpacked(folder: Path) -> Kernel:
    """Return the one kernel whose Debian packages were unpacked in the folder."""
    # Debian 13 moved /lib into /usr, and its backports keep the image beside the modules.
    found = {path.resolve() for top in ("", "usr/") for path in folder.glob(f"{top}lib/modules/*")}
    if len(found) == 1:
        home = found.pop()
        headers = folder.resolve() / f"usr/src/linux-headers-{home.name}"
        for image in (folder / f"boot/vmlinuz-{home.name}", home / "vmlinuz"):
            if image.is_file():
                return Kernel(image, headers, home / "kernel")
    raise VmError(f"{folder} must hold one kernel (unpack its packages there with dpkg-deb -x)")


def stock() -> Kernel:
    return unpacked(cache.entry("stock", debian.fetch_binaries))


def debug() -> Kernel:
    tree = source()
    lines = DEBUG_CONFIG.read_text().splitlines()
    options = [line for line in lines if line.startswith(("CONFIG_", "# CONFIG_"))]
    # The top Makefile holds the version.
    version = hashlib.sha256((tree / "Makefile").read_bytes()).hexdigest()
    key = cache.digest("".join(f"{line}\n" for line in [version, *options]).encode())
    folder = cache.entry(f"debug-{key}", lambda out: build(tree, options, out), resumable=True)
    return Kernel(folder / "arch/x86/boot/bzImage", folder, None)


def build(tree: Path, options: list[str], out: Path) -> None:
    for tool in ("bc", "bison", "flex"):
        find_program(tool, tool)
    say(f"building the debug kernel in {out}; this takes about 20 minutes on two cores, once")
    failure = "cannot build the debug kernel (it needs gcc and libelf-dev)"
    config = out / ".config"

    make(tree, f"O={out}", "tinyconfig", failure=failure)
    config.write_text(config.read_text() + "".join(f"{line}\n" for line in options))
    make(tree, f"O={out}", "olddefconfig", failure=failure)
    kept = set(config.read_text().splitlines())
    if lost := [line for line in options if line.startswith("CONFIG_") and line not in kept]:
        raise VmError(f"Linux dropped {', '.join(lost)} (add what they need to {DEBUG_CONFIG})")
    make(tree, f"O={out}", "bzImage", "modules", failure=failure)
