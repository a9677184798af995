# SPDX-License-Identifier: MIT
"""examples/port is what docs/porting.md says, and passes the runtime suite."""

import json
import os
import re
import subprocess

import pytest

STOCK = {
    "examples/port/libtessera.so.0": "userspace/libtessera.so.0.1.0",
    "examples/port/tessera-device": "tools/tessera-device/tessera-device",
}


def output_of(*words, **options):
    return subprocess.check_output(words, text=True, timeout=600, **options)


@pytest.fixture(scope="module")
def guide(checkout):
    """The guide's table of files for engines, as {a port's file: the example's files}."""
    section = (checkout / "docs/porting.md").read_text().split("## Engines of your own")[1]
    table = re.search(r"(^\|.*\n)+", section, re.MULTILINE)[0]
    rows = [line.split("|") for line in table.splitlines()[2:]]
    return {row[1].strip(" `"): set(re.findall(r"`(.+?)`", row[3])) for row in rows}


def sources_of(checkout, build_folder, target):
    inputs = output_of("ninja", "-C", build_folder, "-t", "inputs", target).splitlines()
    return {os.path.relpath(build_folder / name, checkout) for name in inputs if name[-2:] == ".c"}


@pytest.mark.parametrize("target", STOCK)
def test_it_is_the_stock_build_and_the_files_that_the_guide_names(
    checkout, build_folder, guide, target
):
    stock, port = (sources_of(checkout, build_folder, name) for name in (STOCK[target], target))
    named = {f"examples/port/{name}" for names in guide.values() for name in names}
    assert "firmware/core/interpreter.c" in stock
    assert stock <= port
    assert port - stock == {name for name in named if name.endswith(".c")}
    there = {str(path.relative_to(checkout)) for path in checkout.glob("examples/port/*.[ch]")}
    assert there | {"examples/port/meson.build"} == named


def test_it_replaces_code_only_in_the_file_that_the_guide_names(checkout, build_folder, guide):
    def definitions(archive):
        lines = output_of("nm", "-A", "-g", "--defined-only", archive).splitlines()
        return {line.split()[-1]: os.path.basename(line.split(":")[1]) for line in lines}

    port = definitions(build_folder / "examples/port/libport_engines.a")
    stock = definitions(build_folder / "userspace/libinternal.a")
    assert {name: stock[name] for name in port.keys() & stock.keys()} == {
        "tsr_engines_own": "own.c.o"
    }
    existing = {name for name in guide if (checkout / name).is_file()}
    assert existing == {"firmware/engines/own.c", "firmware/engines/meson.build"}


def test_every_path_in_the_guide_exists(checkout):
    text = (checkout / "docs/porting.md").read_text()
    paths = re.findall(r"`((?:driver|examples|firmware|tools|uapi)/[\w./-]*)`", text)
    assert len(paths) > 10
    assert [path for path in paths if not (checkout / path).exists()] == []


def test_it_passes_the_runtime_suite_with_both_engines_at_work(build_folder, ported, commands):
    tests = json.loads((build_folder / "meson-info/intro-tests.json").read_text())
    suite = [t for t in tests if {"tessera:runtime", "tessera:runtime-embedded"} & {*t["suite"]}]
    assert len(suite) >= 10
    for test in suite:
        setting = {"env": test["env"] | ported, "cwd": build_folder}
        assert "userspace/libtessera" not in output_of("ldd", test["cmd"][0], **setting)
        report = output_of(*test["cmd"], **setting)
        assert re.search(r"^ok 1\b", report, re.MULTILINE), report
        assert not re.search(r"^not ok|# SKIP", report, re.MULTILINE), report
    counts = commands()
    assert counts["store-wide"] > 0
    assert counts["store-narrow"] > 0


def test_the_suite_fails_if_the_unit_is_wrong(build_folder, ported):
    products = build_folder / "tests/runtime/products"
    done = subprocess.run(products, env=ported | {"MXU_FAULT": "1"}, capture_output=True)
    assert done.returncode == 1
