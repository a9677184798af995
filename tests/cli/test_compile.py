# SPDX-License-Identifier: MIT
"""tessera compile and tessera inspect."""

import os
import re

import numpy as np
import pytest
from samples import SUBTRACT, echo, read, write


@pytest.fixture(autouse=True)
def program(scratch_folder):
    write("p.mlir", SUBTRACT)
    np.save("a.npy", np.arange(6, dtype="f4").reshape(2, 3))


def test_a_compiled_program_runs_under_any_name_without_its_source(tessera):
    tessera("compile", "p.mlir", "--function", "negate", "-o", "p.tsr")
    os.replace("p.tsr", "p.mlir")
    tessera("run", "p.mlir", "--arg", "a.npy", "--out", "out")
    np.testing.assert_array_equal(np.load("out/result0.npy"), -np.load("a.npy"))


@pytest.mark.parametrize("operation", ["stablehlo.subtract %a, , %b", "stablehlo.juggle %a, %b"])
def test_a_bad_program_gives_file_line_and_column_and_keeps_the_old_output(tessera, operation):
    write("p.mlir", SUBTRACT.replace("stablehlo.subtract %a, %b", operation))
    write("p.tsr", "old")
    assert re.search(r"p\.mlir:5:\d+", tessera("compile", "p.mlir", "-o", "p.tsr", status=1))
    assert read("p.tsr") == b"old"


def test_the_source_is_never_overwritten(tessera):
    assert "would be lost" in tessera("compile", "p.mlir", "-o", "./p.mlir", status=2)
    assert read("p.mlir") == SUBTRACT.encode()


def test_each_timed_pass_can_be_printed_after(tessera):
    *passes, total = re.findall(
        r"// (\S+) +[\d.]+ ms", tessera("compile", "p.mlir", "--time-passes")
    )
    assert total == "total" and len(passes) > 3
    for name in passes:
        assert len(tessera("compile", "p.mlir", "--print-after", name).splitlines()) > 1, name
    assert passes[0] in tessera("compile", "p.mlir", "--print-after", "lunch", status=1)


def test_what_is_printed_after_a_pass_compiles_again(tessera):
    write("again.mlir", tessera("compile", "p.mlir", "--function=negate", "--print-after=inline"))
    tessera("run", "again.mlir", "--arg", "a.npy", "--out", "out")
    np.testing.assert_array_equal(np.load("out/result0.npy"), -np.load("a.npy"))


def test_inspect_shows_names_layouts_memory_and_instructions(tessera):
    tessera("compile", "p.mlir", "--arg-layout", "1={0,1:T(2,2)}", "-o", "p.tsr")
    text = tessera("inspect", "p.tsr")
    assert "Program difference" in text
    assert re.search(r"0 +left +f32\[2,3\] +24 B", text)
    assert re.search(r"1 +right +f32\[2,3\]\{0,1:T\(2,2\)\} +32 B", text)
    assert re.search(r"arguments +56 B", text)
    assert "p.mlir:5:" in text.split("Instructions:")[1]


def test_inspect_shows_the_feeds(tessera):
    text = tessera("inspect", write("echo.mlir", echo("3x5xf32")))
    assert re.search(r"infeed \(f32\[3,5\]\S*, s32\[\]\)", text)
    assert re.search(r"outfeed \(s32\[\], f32\[3,5\]\S*\)", text)
