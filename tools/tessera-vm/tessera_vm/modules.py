# SPDX-License-Identifier: MIT
"""Build tessera.ko out of tree, and find the kernel's modules that must be loaded first."""

import lzma
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from . import cache
from .kernels import Kernel
from .messages import VmError, say
from .processes import make

SOURCE_PATTERNS = ("*.[ch]", "*.sh", "Kbuild", "Makefile")
KEPT_MODULES = 64
KEPT_WORK_FOLDERS = 16


def read_sources(top: Path) -> dict[Path, bytes]:
    if not (top / "Kbuild").is_file():
        raise VmError(f"the driver's source is missing from {top} (install Tessera again)")
    paths = {top / "Kbuild"}
    for folder in ("driver", "uapi"):
        for pattern in SOURCE_PATTERNS:
            paths.update((top / folder).rglob(pattern))
    return {
        path.relative_to(top): path.read_bytes()
        for path in sorted(paths)
        if not path.name.endswith(".mod.c")
    }


def mirror(sources: dict[Path, bytes], work: Path) -> None:
    """Make work hold the sources. Files that are unchanged keep their times, for make."""
    old = read_sources(work) if (work / "Kbuild").exists() else {}
    for name in old.keys() - sources.keys():
        (work / name).unlink()
    for name, content in sources.items():
        if old.get(name) != content:
            (work / name).parent.mkdir(parents=True, exist_ok=True)
            (work / name).write_bytes(content)


def build(top: Path, kernel: Kernel, coverage: bool) -> Path:
    """Return a folder with tessera.ko and, for coverage, the notes that gcov needs."""
    sources = read_sources(top)
    # Leaving out the module's BTF saves time, and the need for pahole.
    settings = ["CONFIG_DEBUG_INFO_BTF_MODULES=", *(["GCOV_PROFILE=y"] if coverage else [])]
    target = (kernel.image, kernel.image.stat().st_mtime_ns, settings)

    def compile_into(out: Path) -> None:
        work = cache.root() / "work" / cache.digest(repr((target, top.resolve())).encode())
        with cache.locked(work):
            say("building tessera.ko")
            mirror(sources, work)
            failure = "cannot build tessera.ko"
            if warnings := make(kernel.headers, f"M={work}", *settings, "modules", failure=failure):
                say(warnings)
            for product in (*work.rglob("tessera.ko"), *work.rglob("*.gcno")):
                shutil.copy(product, out)
            cache.trim(work, KEPT_WORK_FOLDERS)

    folder = cache.entry(f"modules/{cache.digest(repr((target, sources)).encode())}", compile_into)
    cache.trim(folder, KEPT_MODULES)
    return folder


def needs(image: bytes) -> list[str]:
    """Return the modules that a module's .modinfo section lists."""
    match = re.search(rb"\0depends=([\w,-]*)\0", image)
    return match[1].decode().split(",") if match and match[1] else []


def in_load_order(kernel: Kernel, names: Iterable[str]) -> dict[str, bytes]:
    """Return the images of the kernel's named modules, each after those that it needs."""
    if kernel.modules is None:
        return {}
    folder = kernel.modules.parent

    def index(listing: str) -> dict[str, str]:
        paths = (folder / listing).read_text().split()
        return {Path(path).stem.replace("-", "_"): path for path in paths}

    loadable, built_in = index("modules.order"), index("modules.builtin")
    images: dict[str, bytes] = {}

    def add(name: str) -> None:
        name = name.replace("-", "_")
        if name in images or name in built_in:
            return
        if name not in loadable:
            raise VmError(f"Linux {folder.name} has no module called '{name}'")
        image = lzma.decompress((folder / f"{loadable[name]}.xz").read_bytes())
        for needed in needs(image):
            add(needed)
        images[name] = image

    for name in names:
        add(name)
    return images
