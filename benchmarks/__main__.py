# SPDX-License-Identifier: MIT
"""Time JAX programs on Tessera and on XLA's CPU back end, and check that they agree."""

import argparse
import ast
import dataclasses
import json
import os
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

import apart
import jax
import timing
from workloads import GROUPS, WORKLOADS

# Modules with a function measure(), which gives named figures. Each runs in a process of its own.
STUDIES = ["peak_memory", "fma_share", "decode", "all_reduce"]
COLUMNS = "{:<24} {:>9} {:>9} {:>8} {:>10} {:>8} {:>8}"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="a workload, a group or a study")
    parser.add_argument("--list", action="store_true", help="list those, and run nothing")
    parser.add_argument("--json", action="store_true", help="print one JSON object, not a table")
    options = parser.parse_args()
    for name in options.names:
        if name not in [*WORKLOADS, *GROUPS, *STUDIES]:
            parser.error(f"nothing is called {name!r}: --list gives the names")
    return options


def list_names() -> None:
    for group, names in GROUPS.items():
        print(f"{group}:", *(names if group != "all" else ["every workload"]))
    print("studies:", *STUDIES)


def row_of(name: str, t: timing.Timing) -> str:
    runs = f"{t.run_ms:.3f}", f"{t.xla_run_ms:.3f}", f"{t.speed_up:.2f}"
    compiles = f"{t.compile_ms:.1f}", f"{t.xla_compile_ms:.0f}"
    return COLUMNS.format(name, *runs, *compiles, f"{t.xla_compile_ms / t.compile_ms:.0f}")


def summarize(timings: dict[str, timing.Timing]) -> dict[str, dict[str, float]]:
    """Only the groups that ran whole, since a part of one has another mean."""
    return {
        group: {
            "mean_speed_up": statistics.geometric_mean(timings[name].speed_up for name in names),
            "worst_speed_up": min(timings[name].speed_up for name in names),
        }
        for group, names in GROUPS.items()
        if timings.keys() >= set(names)
    }


def title_of(study: str) -> str:
    source = Path(__file__).with_name(f"{study}.py").read_text()
    return (ast.get_docstring(ast.parse(source)) or study).splitlines()[0]


def run(names: list[str], table: bool) -> dict[str, Any]:
    def show(line: str) -> None:
        if table:
            print(line, flush=True)

    wanted = {member for name in names or ["all"] for member in GROUPS.get(name, [name])}
    chosen = [workload for workload in WORKLOADS.values() if workload.name in wanted]
    timings, studies, failures = {}, {}, {}
    if chosen:
        show(COLUMNS.format("", "run ms", "XLA's", "speed-up", "compile ms", "XLA's", "speed-up"))
    for workload in chosen:
        try:
            timings[workload.name] = timing.measure(workload)
            show(row_of(workload.name, timings[workload.name]))
        except (timing.WrongAnswerError, jax.errors.JaxRuntimeError) as error:
            failures[workload.name] = str(error)
    summary = summarize(timings)
    for name, group in summary.items():
        mean, worst = group.values()
        show(f"{name + ':':<10} geometric mean {mean:.2f}, worst {worst:.2f}")
    for study in (study for study in STUDIES if not names or study in names):
        try:
            studies[study] = apart.call(study, "measure")
        except subprocess.CalledProcessError as error:
            failures[study] = f"its process ended with status {error.returncode}"
            continue
        show(f"\n{title_of(study)}")
        for key, figure in studies[study].items():
            show(f"  {key:<28} {figure:10.2f}")
    workloads = {name: dataclasses.asdict(t) for name, t in timings.items()}
    return {"workloads": workloads, "summary": summary, "studies": studies, "failures": failures}


def main() -> int:
    options = parse_options()
    if options.list:
        list_names()
        return 0
    # Compile times must be those of compiling, here and in the studies.
    os.environ.update(JAX_PLATFORMS="tessera,cpu", TESSERA_CACHE_DIR="")
    jax.config.update("jax_platforms", os.environ["JAX_PLATFORMS"])
    jax.config.update("jax_enable_compilation_cache", False)
    try:
        jax.devices("tessera")
    except RuntimeError as error:
        sys.exit(f"benchmarks: JAX has no Tessera device ({error}): run make bench")
    report = run(options.names, table=not options.json)
    if options.json:
        print(json.dumps(report, indent=2))
    for name, reason in report["failures"].items():
        print(f"benchmarks: {name} failed: {reason}", file=sys.stderr)
    return 1 if report["failures"] else 0


if __name__ == "__main__":
    sys.exit(main())
