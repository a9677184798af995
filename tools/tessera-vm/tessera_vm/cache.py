# SPDX-License-Identifier: MIT
"""The folder of kernels and modules, which many runs may share at once.

An entry is a folder, which is valid once it holds STAMP. The lock file beside it is held by
whoever fills or removes it.
"""

import fcntl
import hashlib
import os
import platform
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .messages import VmError, say

STAMP = ".complete"
ADVICE = "set TESSERA_VM_CACHE_DIR to another folder"


def root() -> Path:
    """Return the cache of this release of the distribution, whose compiler its kernels need."""
    if chosen := os.environ.get("TESSERA_VM_CACHE_DIR"):
        top = Path(chosen)
    else:
        top = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tessera-vm"
    release = platform.freedesktop_os_release()
    path = top.resolve() / f"{release['ID']}-{release.get('VERSION_ID', 'rolling')}"
    if not re.fullmatch(r"[\w/.+@-]+", str(path)):
        raise VmError(f"Linux cannot be built in '{top}', whose name has punctuation ({ADVICE})")
    return path


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]


@contextmanager
def locked(path: Path, wait: bool = True) -> Iterator[None]:
    """Hold the lock of the entry at path. Without wait, raise BlockingIOError if it is taken."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        lock = path.with_name(path.name + ".lock").open("w")
    except OSError as error:
        raise VmError(f"cannot write to {path.parent}: {error.strerror} ({ADVICE})") from error
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if not wait:
                raise
            say(f"waiting for another run to finish {path}")
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def entry(name: str, fill: Callable[[Path], None], resumable: bool = False) -> Path:
    """Return the entry, first calling fill on its folder if no run has done so.

    What an interrupted fill leaves is removed, unless it is resumable.
    """
    path = root() / name
    if (path / STAMP).exists():
        return path
    with locked(path):
        if (path / STAMP).exists():
            return path
        if not resumable:
            shutil.rmtree(path, ignore_errors=True)
        path.mkdir(exist_ok=True)
        try:
            fill(path)
        except BaseException:
            if not resumable:
                shutil.rmtree(path, ignore_errors=True)
            raise
        (path / STAMP).touch()
    return path


def trim(used: Path, keep: int) -> None:
    """Mark an entry as just used, and remove all but the latest of those in its folder."""
    # Trimming is optional: the cache may be read-only, or another run may be trimming it too.
    with suppress(OSError):
        used.touch()
        entries = [path for path in used.parent.iterdir() if path.is_dir()]
        for path in sorted(entries, key=lambda path: path.stat().st_mtime)[:-keep]:
            with suppress(BlockingIOError), locked(path, wait=False):
                (path / STAMP).unlink(missing_ok=True)
                shutil.rmtree(path)
