# SPDX-License-Identifier: MIT
"""Unpack Debian's kernel packages into a folder, without installing them."""

import re
import shutil
from pathlib import Path

from .messages import VmError, say
from .processes import run

SERIES = "6.12"
UPDATE = "refresh the package lists with 'sudo apt-get update'"


def dependencies(*packages: str) -> list[str]:
    if shutil.which("apt-cache") is None:
        raise VmError(f"cannot fetch Linux {SERIES} without apt (run this on Debian 12 or 13)")
    listing = run(["apt-cache", "depends", *packages], UPDATE)
    return re.findall(r"^ *\|?Depends: (\S+)$", listing, re.MULTILINE)


def unpack(packages: list[str], folder: Path) -> None:
    say(f"fetching {', '.join(packages)} into {folder}")
    run(["apt-get", "download", *packages], f"check the network, and {UPDATE}", cwd=folder)
    for archive in sorted(folder.glob("*.deb")):
        run(["dpkg-deb", "--extract", archive, folder], "check that the disk has room")
        archive.unlink()


def fetch_binaries(folder: Path) -> None:
    """Unpack the newest image of the series, and what building a module for it needs."""
    # Debian 12 has the series under its own meta-package; in Debian 13 it is the default.
    candidates = dependencies(f"linux-headers-{SERIES}-amd64", "linux-headers-amd64")
    headers = next((p for p in candidates if p.startswith(f"linux-headers-{SERIES}.")), None)
    if headers is None:
        raise VmError(f"apt offers no Linux {SERIES} for amd64 (on Debian 12 or 13, {UPDATE})")
    needed = [p for p in dependencies(headers) if p.startswith(("linux-headers-", "linux-kbuild-"))]
    unpack([headers.replace("headers", "image"), headers, *needed], folder)

    # The headers' Makefile includes the common one by its installed path.
    makefile = folder / "usr/src" / headers / "Makefile"
    makefile.write_text(re.sub(r"/usr/src/(\S+)", r"$(realpath ../\1)", makefile.read_text()))


def fetch_source(folder: Path) -> None:
    unpack([f"linux-source-{SERIES}"], folder)
    # The package and the kernel both have a folder called usr.
    download = (folder / "usr").rename(folder / ".download")
    archive = download / f"src/linux-source-{SERIES}.tar.xz"
    run(
        ["tar", "--extract", "--use-compress-program=xz -T0", "--strip-components=1"]
        + ["--no-same-owner", f"--file={archive}"],
        "check that xz-utils is installed, and that the disk has 2 GiB free",
        cwd=folder,
    )
    shutil.rmtree(download)
