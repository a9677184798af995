# SPDX-License-Identifier: MIT
"""Check that each folder includes only the folders below it (docs/architecture.md)."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

PUBLIC = "userspace/include"
BASE = (PUBLIC, "userspace/error")
HOST_PORT = "firmware/ports/host"

# What each folder may include besides itself. The longest match decides.
ARROWS: dict[str, tuple[str, ...]] = {
    "uapi": (),
    "driver": ("uapi",),
    "firmware/engines": ("uapi",),
    "firmware/core": ("uapi", "firmware/engines"),
    "firmware/ports": ("uapi", "firmware/engines", "firmware/core"),
    PUBLIC: (),
    "userspace/error": (PUBLIC,),
    "userspace/layout": BASE,
    "userspace/files": (*BASE, "userspace/layout"),
    "userspace/trace": BASE,
    "userspace/compiler": (*BASE, "uapi", "userspace/layout", "userspace/files", "userspace/trace"),
    "userspace/mpi": (),
    "userspace/runtime": ("userspace", "uapi", HOST_PORT),
    "userspace/pjrt": (PUBLIC,),
    "tools/tessera": (PUBLIC, "uapi"),
    "tools/tessera-device": ("uapi", "firmware/ports", "firmware/engines"),
    "scripts": BASE,
    "benchmarks": (),
    "examples": (PUBLIC,),
    "examples/port": ("uapi", "firmware/engines"),
    "tests/runtime": (PUBLIC,),
    "tests/selftests": ("uapi", "tools/tessera-device"),
    "tests": ("uapi", "firmware", "userspace", "tools"),
}
SEARCH_PATH = ("uapi", PUBLIC, "userspace", "firmware", "tools", ".")
INCLUDE = re.compile(r'\s*#\s*include\s*([<"])(.+?)[>"]')


def resolve(source: Path, name: str, quoted: bool) -> Path | None:
    """Return the header's path in the tree, or None for one of the system's."""
    folders = [source.parent] * quoted + [Path(folder) for folder in SEARCH_PATH]
    paths = (Path(os.path.normpath(folder / name)) for folder in folders)
    return next((path for path in paths if path.is_file()), None)


def violations(source: Path) -> Iterator[str]:
    home = max((folder for folder in ARROWS if source.is_relative_to(folder)), key=len, default="")
    if not home:
        yield f"{source}: its folder has no row in {Path(__file__).name}"
        return
    allowed = (home, *ARROWS[home])
    for number, line in enumerate(source.read_text().splitlines(), 1):
        match = INCLUDE.match(line)
        header = match and resolve(source, match[2], match[1] == '"')
        if header and not any(header.is_relative_to(folder) for folder in allowed):
            yield f"{source}:{number}: includes {header}, but may use only {', '.join(allowed)}"
