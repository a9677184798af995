# SPDX-License-Identifier: MIT
"""What `make test` and `make test-long` run (docs/testing.md)."""

import os
import shlex
import shutil
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import guest
import line_coverage
import packages
import results
from programs import Build, Program, build, capture, prepare
from tally import Tally

Stage = Callable[[Tally], None]

NOT_UNDER_ASAN = {
    "runtime-card",
    "chaos-long",
    "runtime-long",
    "runtime-card-long",
    "kselftest",
    "kselftest-long",
}
# How many times longer than on the host a program may take.
STOCK_SLOWDOWN, DEBUG_SLOWDOWN = 2, 12
COVERAGE = Path("build/coverage")
LEAST_COVERAGE = 0.90


def on_host(tally: Tally, made: Build, label: str, chosen: Sequence[Program], **env: str) -> None:
    made.compile([target for program in chosen for target in program.targets])
    programs = [program.on(label, TESSERA_DEVICE="embedded", **env) for program in chosen]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        runs = pool.map(lambda p: capture(p.argv, p.timeout, p.env, p.cwd), programs)
        for program, (output, status) in zip(programs, runs, strict=True):
            tally.add(program.name, program.judge(output, status), output)


def asan(tally: Tally) -> None:
    """Unit tests, and the runtime suite on the embedded device, under ASan and UBSan."""
    made = build("asan")
    made.suite("unit")
    on_host(tally, made, "asan", [p for p in made.programs if not p.suites & NOT_UNDER_ASAN])


def tsan(tally: Tally) -> None:
    """The runtime suite on the embedded device, under ThreadSanitizer."""
    made = build("tsan")
    on_host(tally, made, "tsan", made.suite("runtime", "runtime-embedded", "threads"))


def many_threads(tally: Tally) -> None:
    """The runtime suite and the compiler's programs, on more threads than the machine may have."""
    made = build("test")
    chosen = made.suite("runtime") + [p for p in made.suite("unit") if "emitter/" in p.name]
    on_host(tally, made, "16 threads", chosen, TESSERA_THREADS="16")


def arm64(tally: Tally) -> None:
    """Build everything for arm64, and run the unit tests under qemu-user."""
    made = build("arm64")
    made.compile()
    emulator = ["qemu-aarch64", "-L", prepare("scripts/arm64-root.sh").splitlines()[-1]]
    with tempfile.TemporaryDirectory() as scratch:
        # Without binfmt_misc, the program that a test is given to run must be a script.
        def emulated(path: str) -> str:
            script = Path(scratch, Path(path).name)
            script.write_text(f'#!/bin/sh\nexec {shlex.join([*emulator, path])} "$@"\n')
            script.chmod(0o755)
            return str(script)

        tests = [
            replace(p, argv=tuple(map(emulated, p.argv)), timeout=p.timeout * STOCK_SLOWDOWN)
            for p in made.suite("unit")
        ]
        on_host(tally, made, "arm64", tests)


def fuzz(tally: Tally) -> None:
    """A short run of each libFuzzer target, from a fixed seed."""
    made = build("fuzz")
    on_host(tally, made, "fuzz", made.suite("fuzz"))


def in_guests(
    tally: Tally,
    label: str,
    programs: Sequence[Program],
    debug: bool,
    coverage: bool = False,
    firmware: str = "host",
    last_options: Sequence[str] = (),
) -> None:
    """Run the programs in one guest, but for those that ask for their own."""
    made = build("test")
    made.compile()
    boots = [[program for program in programs if program.vm_options is None]]
    boots += [[program] for program in programs if program.vm_options is not None]
    for number, group in enumerate(filter(None, boots)):
        own = group[0].vm_options
        vm = [str(made.tool("tessera-vm")), f"--firmware={firmware}", *(own or ())]
        if debug:
            vm.append("--debug-kernel")
        if coverage:
            vm.append(f"--coverage={COVERAGE.resolve() / str(number)}")
        vm += last_options
        name = label if own is None else group[0].name
        slowdown = DEBUG_SLOWDOWN if debug else STOCK_SLOWDOWN
        guest.run(tally, name, vm, str(made.folder), group, slowdown)


def runtime_on_card(*suites: str) -> list[Program]:
    suite = build("test").suite(*suites)
    return [p.on(path, TESSERA_SUBMIT=path) for path in ("io_uring", "ioctl") for p in suite]


def kselftests(*more: str) -> list[Program]:
    return [program.on("kselftest") for program in build("test").suite("kselftest", *more)]


def card(tally: Tally) -> None:
    """The runtime suite in a guest, through io_uring and through the ioctl."""
    in_guests(tally, "card", runtime_on_card("runtime", "runtime-card"), debug=False)


def kselftest(tally: Tally) -> None:
    """The driver's kselftests, 64- and 32-bit, in a guest."""
    in_guests(tally, "kselftest", kselftests(), debug=False)


def pytest(
    folder: str, tally: Tally, python: Sequence[str] = ("/usr/bin/python3",), *options: str
) -> None:
    made = build("test")
    made.compile()
    tessera = made.tool("tessera")
    env = {
        "PATH": f"{tessera.parent}:{os.environ['PATH']}",
        "TESSERA": str(tessera),
        "TESSERA_BUILD": str(made.folder),
        "TESSERA_DEVICE": "embedded",
    }
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "report.xml")
        argv = [*python, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", *options]
        argv += ["--tb=short", f"--junit-xml={report}", f"--basetemp={scratch}/tmp", folder]
        output, status = capture(argv, 1800, env)
        tally.add(folder, results.from_junit(report, status), output)


def jax_python() -> str:
    return prepare("scripts/find-tool.sh", "jax").splitlines()[-1]


def with_plugin() -> list[str]:
    """Install the Python package as a user would, and return a command for a Python that has it."""
    python, site = Path(jax_python()), Path("build/site").resolve()
    shutil.rmtree(site, ignore_errors=True)
    pip = [str(python), "-m", "pip", "install", "--no-build-isolation", "--no-deps", "--no-index"]
    path = f"PATH={os.environ['PATH']}:{python.parent}"
    prepare("env", path, *pip, "--target", site, "-Cbuild-dir=build/python", ".")
    return ["env", f"PYTHONPATH={site}", str(python)]


def jax(tally: Tally) -> None:
    """JAX programs and examples through the plugin, one of them in a guest."""
    pytest("tests/jax", tally, with_plugin(), "--numprocesses=auto", "--maxprocesses=4")


def conformance(script: Path, tally: Tally) -> None:
    made = build("test")
    made.compile()
    command = shlex.join([str(made.tool("tessera")), "run", "--device", "embedded"])
    argv = [jax_python(), "-B", str(script), "--cli", command, str(script.parent / "testdata")]
    forms = {"text": argv, "bytecode": [*argv, "--bytecode"]}
    with ThreadPoolExecutor(len(forms)) as pool:
        runs = pool.map(lambda words: capture(words, 1800), forms.values())
        for form, (output, status) in zip(forms, runs, strict=True):
            tally.add(f"conformance as {form}", results.from_status(status), output)
            print("      " + output.rstrip().rpartition("\n")[2], flush=True)


def debug_card(tally: Tally) -> None:
    """The runtime suite on the debug kernel."""
    in_guests(tally, "card", runtime_on_card("runtime", "runtime-card"), debug=True)


def debug_kselftest(tally: Tally) -> None:
    """The kselftests, long ones too, on the debug kernel, and how much of the driver they run."""
    shutil.rmtree(COVERAGE, ignore_errors=True)
    build("test").suite("kselftest-long")
    in_guests(tally, "kselftest", kselftests("kselftest-long"), debug=True, coverage=True)
    files = line_coverage.read(COVERAGE)
    share = line_coverage.share(files)
    print(f"      {share:.1%} of the lines of driver/ ran")
    short = results.Result(failures=[f"{share:.1%} is under {LEAST_COVERAGE:.0%}"])
    result = results.Result(passed=1) if share >= LEAST_COVERAGE else short
    tally.add("coverage", result, line_coverage.table(files))


def riscv(tally: Tally) -> None:
    """The kselftests and the runtime suite, on cards that run the RISC-V firmware."""
    programs = kselftests() + runtime_on_card("runtime", "runtime-card")
    in_guests(tally, "riscv", [p.on("riscv") for p in programs], debug=False, firmware="riscv")


def debian(tally: Tally) -> None:
    """The packages, and the kselftests on the module that DKMS builds for the newest kernel."""
    made = build("test")
    made.compile()
    packages.check_without_a_guest(tally)
    with packages.upgraded_guest(tally, made.tool("tessera-vm")) as options:
        programs = [program.on("backports") for program in kselftests()]
        in_guests(tally, "backports", programs, debug=False, last_options=options)


def chaos(tally: Tally) -> None:
    """Over a thousand faults. The debug kernel is too slow for that many: it has the short run."""
    programs = [program.on("chaos") for program in build("test").suite("chaos-long")]
    in_guests(tally, "chaos", programs, debug=False)


def large(tally: Tally) -> None:
    """The runtime's cases that take gigabytes."""
    made = build("test")
    on_host(tally, made, "embedded", made.suite("runtime-long"))
    in_guests(tally, "large", runtime_on_card("runtime-card-long"), debug=False)


def model(tally: Tally) -> None:
    """The demo's committed programs are what its JAX script writes."""
    demo = Path("examples/fashion-mnist")
    with tempfile.TemporaryDirectory() as scratch:
        prepare(jax_python(), "-B", demo / "model.py", scratch)
        for committed in sorted(demo.glob("*.mlir")):
            output, status = capture(["diff", committed, Path(scratch, committed.name)], 60)
            tally.add(str(committed), results.from_status(status), output)


STAGES: dict[str, Stage] = {
    "scripts": partial(pytest, "tests/scripts"),
    "asan": asan,
    "tsan": tsan,
    "threads": many_threads,
    "arm64": arm64,
    "fuzz": fuzz,
    "cli": partial(pytest, "tests/cli"),
    "hosts": partial(pytest, "tests/hosts"),
    "abi": partial(pytest, "tests/abi"),
    "card": card,
    "kselftest": kselftest,
    "vm": partial(pytest, "tests/vm"),
    "bringup": partial(pytest, "tests/bringup"),
    "port": partial(pytest, "tests/port"),
    "demo": partial(pytest, "tests/demo"),
    "jax": jax,
    "install": partial(pytest, "tests/install"),
}
LONG_STAGES: dict[str, Stage] = {
    "debug-kselftest": debug_kselftest,
    "debug-card": debug_card,
    "riscv": riscv,
    "chaos": chaos,
    "large": large,
    "model": model,
    "packages": debian,
}
