# SPDX-License-Identifier: MIT
"""Debian's packages, from their building to their removal. The steps are in tests/packages/."""

import os
import platform
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import results
from programs import CannotRun, capture, prepare
from tally import Tally

STEPS = Path(__file__).resolve().parents[2] / "tests/packages"
RELEASES = ("bookworm", "trixie")
STEP_SECONDS = 3 * 3600


def step(tally: Tally, name: str, argv: Sequence[str | Path]) -> bool:
    output, status = capture(argv, STEP_SECONDS)
    result = results.from_tap(output, status)
    tally.add(f"packages: {name}", result, output)
    return not result.failures


def with_roots(script: str, argument: str | Path) -> list[str | Path]:
    """Return the command for a script that uses root.sh."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "tessera-packages")
    sudo = ["sudo"] if os.geteuid() else []
    return [*sudo, "unshare", "--mount", STEPS / script, cache, argument]


def boot_options(folder: Path, kernel: str) -> list[str]:
    """Return the end of a command line of tessera-vm, up to the "--" before a command."""
    # In Linux 6.12, ext4 asks for this module by name, and nothing is there yet to load it.
    checksum = ["--load=crc32c_generic"] * any((folder / kernel).rglob("crc32c_generic.ko*"))
    options = [f"--kernel={folder / kernel}", f"--disk={folder}/disk.img", "--no-module"]
    options += [*checksum, "--load=ext4", "--", str(STEPS / "enter.sh")]
    return options + [str(module) for module in (folder / kernel).glob("*.ko")]


def check_without_a_guest(tally: Tally) -> None:
    if not step(tally, "make deb", [STEPS / "built.sh"]):
        raise CannotRun("the packages are not fit to install", "")
    for release in RELEASES:
        step(tally, f"headers of {release}", with_roots("headers.sh", release))
    step(tally, "in a chroot", with_roots("chroot.sh", RELEASES[-1]))
    own_release = platform.freedesktop_os_release()["VERSION_CODENAME"]
    step(tally, "MPI", with_roots("mpi.sh", own_release))


@contextmanager
def upgraded_guest(tally: Tally, vm: Path) -> Iterator[list[str]]:
    """Install the packages, upgrade the kernel, and yield what boots it. Then remove them."""
    with tempfile.TemporaryDirectory(dir=Path("build").resolve()) as name:
        folder = Path(name)

        def boot(what: str, kernel: str, *options: str) -> bool:
            command = [*boot_options(folder, kernel), "--", str(STEPS / "guest.sh"), what]
            return step(tally, what, [vm, *options, *command])

        prepare(*with_roots("image.sh", folder))
        if not boot("install", "stable"):
            raise CannotRun("the guest is not fit to go on", "")
        # The image that tessera-vm offers is put out of reach, so the package's is loaded.
        boot("upgraded", "backports", "--firmware=riscv", "--append=firmware_class.path=/nowhere")
        yield boot_options(folder, "backports")
        boot("remove", "backports")
