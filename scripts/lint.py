#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Run every linter on the given files and folders, or on the whole tree. Warnings are errors."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import include_arrows

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path("build/test")
JOBS = len(os.sched_getaffinity(0))

# A linter takes files, and yields its complaints.
Linter = Callable[[list[Path]], Iterator[str]]


def output_of(*argv: str | Path) -> str:
    done = subprocess.run(argv, stdout=subprocess.PIPE, text=True)
    if done.returncode != 0:
        sys.exit(f"{done.stdout}lint: {argv[0]} failed")
    return done.stdout.strip()


def complaints(*argv: str | Path, silent: bool = False) -> Iterator[str]:
    """Yield a tool's output if it fails, or if it should be silent and is not."""
    done = subprocess.run(argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode != 0 or (silent and done.stdout):
        yield done.stdout.rstrip() or f"{argv[0]} exited with status {done.returncode}"


@cache
def configure() -> None:
    output_of("scripts/configure.sh", BUILD.name)
    output_of("ninja", "-C", BUILD, "build.ninja")


def kernel(part: str) -> Path:
    configure()
    return Path(output_of(BUILD / "tools/tessera-vm/tessera-vm", "--print-path", part))


def is_c(path: Path) -> bool:
    return path.suffix in (".c", ".h")


def is_kernel_c(path: Path) -> bool:
    # The instruction set is between the compiler and the firmware.
    return is_c(path) and path.parts[0] in ("driver", "uapi") and path.name != "isa.h"


def is_user_unit(path: Path) -> bool:
    return path.suffix == ".c" and not is_kernel_c(path)


def interpreter(path: Path) -> str:
    with path.open("rb") as file:
        line = file.readline(200)
    return line.decode(errors="replace").strip() if line.startswith(b"#!") else ""


def is_shell(path: Path) -> bool:
    return path.suffix == ".sh" or interpreter(path).endswith("sh")


def is_python(path: Path) -> bool:
    return path.suffix == ".py" or "python" in interpreter(path)


def is_python_source(path: Path) -> bool:
    return is_python(path) and path.parts[0] != "tests"


def is_code(path: Path) -> bool:
    return is_c(path) or is_shell(path) or is_python(path) or path.name == "meson.build"


def licence_tags(files: list[Path]) -> Iterator[str]:
    for path in files:
        if not any("SPDX-License-Identifier: " in s for s in path.read_text().splitlines()[:2]):
            yield f"{path}:1: no SPDX-License-Identifier"


def includes(files: list[Path]) -> Iterator[str]:
    for path in files:
        yield from include_arrows.violations(path)


def clang_format(files: list[Path]) -> Iterator[str]:
    yield from complaints("clang-format", "--dry-run", "--Werror", "--ferror-limit=3", *files)


def shellcheck(files: list[Path]) -> Iterator[str]:
    yield from complaints("shellcheck", *files)


def ruff(files: list[Path]) -> Iterator[str]:
    program = output_of("scripts/find-tool.sh", "ruff")
    yield from complaints(program, "check", *files)
    yield from complaints(program, "format", "--diff", *files)


def mypy(files: list[Path]) -> Iterator[str]:
    # Each has a __main__.py, and one run cannot have two modules of a name.
    benchmarks = [path for path in files if path.parts[0] == "benchmarks"]
    for group in (benchmarks, [path for path in files if path not in benchmarks]):
        if group:
            yield from complaints("mypy", *group)


def checkpatch(files: list[Path]) -> Iterator[str]:
    script = kernel("source") / "scripts/checkpatch.pl"
    argv = (script, "--strict", "--no-tree", "--terse", "--show-types", "-f")
    # It knows a header for userspace, which has other rules, by the path include/uapi/.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "include").symlink_to(ROOT)
        Path(folder, "driver").symlink_to(ROOT / "driver")
        names = [Path("include", path) if path.parts[0] == "uapi" else path for path in files]
        for text in complaints("env", f"--chdir={folder}", *argv, *names):
            yield text.replace("include/uapi/", "uapi/")


def sparse_and_warnings(_files: list[Path]) -> Iterator[str]:
    """Build a copy of the whole module with W=1 and sparse, and check its kernel-doc."""
    headers = kernel("headers")
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy("Kbuild", folder)
        for part in ("driver", "uapi"):
            shutil.copytree(part, Path(folder, part), ignore=shutil.ignore_patterns("*.o", ".*"))
        options = ("-s", f"-j{JOBS}", "W=1", "C=1", "CONFIG_DEBUG_INFO_BTF_MODULES=")
        for text in complaints("make", "-C", headers, f"M={folder}", *options, silent=True):
            yield text.replace(f"{folder}/", "")
    documented = sorted(path for part in ("driver", "uapi") for path in Path(part).rglob("*.h"))
    yield from complaints(headers / "scripts/kernel-doc", "-none", *documented, silent=True)


def diagnostics(output: str) -> list[str]:
    """Split clang-tidy's output before each error."""
    output = re.sub(r"\d+ warnings? .*generated\.\n", "", output)
    output = output.replace(f"{ROOT / BUILD}/", "").replace("../../", "")
    return [text.rstrip() for text in re.split(r"^(?=.*: error: )", output, flags=re.M) if text]


def riscv_commands() -> Iterator[dict[str, str]]:
    """meson runs the cross compiler by hand, and so leaves its commands out of the database."""
    flags = "--target=riscv64-unknown-elf -isystem /usr/lib/picolibc/riscv64-unknown-elf/include"
    flags += """ -std=gnu11 -I../../firmware -I../../uapi '-DTSR_RELEASE=""'"""
    for path in Path("firmware/ports/riscv").glob("*.c"):
        name = f"../../{path}"
        yield {"directory": str(ROOT / BUILD), "file": name, "command": f"cc {flags} -c {name}"}


def clang_tidy(files: list[Path]) -> Iterator[str]:
    configure()
    # A file that is built for several instruction sets is checked once.
    commands = {
        Path(entry["directory"], entry["file"]).resolve(): entry
        for entry in [*json.loads((BUILD / "compile_commands.json").read_text()), *riscv_commands()]
    }
    yield from (f"{path}: no meson.build has it" for path in files if ROOT / path not in commands)
    generated = re.findall(r"^build (\S+\.h): CUSTOM", (BUILD / "build.ninja").read_text(), re.M)
    if generated:
        output_of("ninja", "-C", BUILD, *generated)

    # The analyser gets a tenth of its default budget for each function, to keep CI short.
    extra = ["-Wno-unknown-warning-option", "-Wno-ignored-optimization-argument"]
    extra += ["-Xclang", "-analyzer-config", "-Xclang", "max-nodes=20000"]
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(JOBS) as pool:
        Path(folder, "compile_commands.json").write_text(json.dumps(list(commands.values())))
        argv = ["clang-tidy", "--quiet", "-p", folder, *(f"--extra-arg={word}" for word in extra)]

        def check(path: Path) -> str:
            makes_errors = path.parts[0] == "userspace" and path.parts[1] != "error"
            prelude = [f"--extra-arg=-include{ROOT}/scripts/analyser.h"] * makes_errors
            return "".join(complaints(*argv, *prelude, path))

        built = [path for path in files if ROOT / path in commands]
        outputs = pool.map(check, built)
        # A fault in a header is found again in each file that includes it.
        found = (text for output in outputs for text in diagnostics(output))
        yield from {text.partition("\n")[0]: text for text in found}.values()


LINTERS: dict[str, tuple[Callable[[Path], bool], Linter]] = {
    "licence": (is_code, licence_tags),
    "includes": (is_c, includes),
    "clang-format": (lambda path: is_c(path) and not is_kernel_c(path), clang_format),
    "shellcheck": (is_shell, shellcheck),
    "ruff": (is_python, ruff),
    "mypy": (is_python_source, mypy),
    "checkpatch": (is_kernel_c, checkpatch),
    "sparse": (lambda path: path.parts[0] in ("Kbuild", "driver"), sparse_and_warnings),
    "clang-tidy": (is_user_unit, clang_tidy),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=lambda name: Path(name).resolve())
    parser.add_argument("--only", action="append", choices=LINTERS, help="run just this linter")
    options = parser.parse_args()
    os.chdir(ROOT)
    os.environ.pop("MAKEFLAGS", None)

    listing = output_of("git", "ls-files", "-zco", "--exclude-standard", "--", *options.paths)
    files = [Path(name) for name in sorted(set(listing.split("\0"))) if Path(name).is_file()]
    if not files:
        parser.error("there is no such file in the tree")

    failed = []
    for name in options.only or LINTERS:
        wanted, linter = LINTERS[name]
        if chosen := [path for path in files if wanted(path)]:
            print(f"{name}: {len(chosen)} files", flush=True)
            for complaint in linter(chosen):
                print(complaint, flush=True)
                failed.append(name)
    print(f"lint failed: {', '.join(dict.fromkeys(failed))}" if failed else "lint passed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
