# SPDX-License-Identifier: MIT
"""tessera run --compare, between the example port, with and without a fault, and stock engines."""

import pathlib
import re
import subprocess

import numpy as np
import pytest
from pieces import LAYER, TYPES

STREAM = """
func.func @main(%w: !m) -> !i {
  %zero = stablehlo.constant dense<0> : !i
  %one = stablehlo.constant dense<1> : !i
  %count = stablehlo.constant dense<2000> : !i
  %start = stablehlo.after_all : !t
  %end:2 = stablehlo.while(%i = %zero, %token = %start) : !i, !t cond {
    %more = stablehlo.compare LT, %i, %count : (!i, !i) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %in:2 = "stablehlo.infeed"(%token) : (!t) -> (!m, !t)
    %y = stablehlo.dot %in#0, %w : (!m, !m) -> !s loc("train.py":40:9)
    %after = "stablehlo.outfeed"(%y, %in#1) : (!s, !t) -> !t
    %next = stablehlo.add %i, %one : !i
    stablehlo.return %next, %after : !i, !t
  }
  return %end#0 : !i
}
"""
# The sums become floats, pass through a swap of a loop's state, and are written at a moving offset.
FLOATS = """
func.func @main(%x: !m, %w: !m) -> (!f, !f, tensor<3x16x16xf32>) {
  %zero = stablehlo.constant dense<0> : !i
  %one = stablehlo.constant dense<1> : !i
  %count = stablehlo.constant dense<3> : !i
  %none = stablehlo.constant dense<0.0> : tensor<3x16x16xf32>
  %ones = stablehlo.constant dense<1.0> : !f
  %sums = stablehlo.dot %x, %w : (!m, !m) -> !s
  %y = stablehlo.convert %sums : (!s) -> !f
  %end:4 = stablehlo.while(%i = %zero, %a = %y, %b = %ones, %all = %none)
      : !i, !f, !f, tensor<3x16x16xf32> cond {
    %more = stablehlo.compare LT, %i, %count : (!i, !i) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %row = stablehlo.reshape %a : (!f) -> tensor<1x16x16xf32>
    %longer = stablehlo.dynamic_update_slice %all, %row, %i, %zero, %zero
        : (tensor<3x16x16xf32>, tensor<1x16x16xf32>, !i, !i, !i) -> tensor<3x16x16xf32>
    %next = stablehlo.add %i, %one : !i
    stablehlo.return %next, %b, %a, %longer : !i, !f, !f, tensor<3x16x16xf32>
  }
  return %end#1, %end#2, %end#3 : !f, !f, tensor<3x16x16xf32>
}
"""
# Each of the sums, as a float, is added to the bin that %bins names for it.
BINNED = """
func.func @main(%x: !m, %w: !m, %bins: !s) -> (!f, tensor<8xf32>) {
  %sums = stablehlo.dot %x, %w : (!m, !m) -> !s
  %y = stablehlo.convert %sums : (!s) -> !f
  %none = stablehlo.constant dense<0.0> : tensor<8xf32>
  %table = "stablehlo.scatter"(%none, %bins, %y) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %sum = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %sum : tensor<f32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0],
      scatter_dims_to_operand_dims = [0], index_vector_dim = 2>}
      : (tensor<8xf32>, !s, !f) -> tensor<8xf32>
  return %y, %table : !f, tensor<8xf32>
}
"""


def composite(name):
    return f"""
func.func @main(%x: !m, %w: !m) -> !m {{
  %0 = stablehlo.composite "outer.pair" %x, %w {{decomposition = @pair}} : (!m, !m) -> !m
  return %0 : !m
}}
func.func private @pair(%x: !m, %w: !m) -> !m {{
  %0 = stablehlo.composite "{name}" %x, %w
      {{composite_attributes = {{shift = 8}}, decomposition = @layer}} : (!m, !m) -> !m
  %1 = stablehlo.composite "{name}" %0, %w
      {{composite_attributes = {{shift = 8}}, decomposition = @layer}} : (!m, !m) -> !m
  return %1 : !m
}}{LAYER}"""


RANDOM = np.random.default_rng(0)
X, W = RANDOM.integers(-40, 40, (2, 16, 16), np.int8)
ITEMS = RANDOM.integers(-128, 128, (2000, 16, 16), np.int8)
SUMS = X.astype(np.int32) @ W
PAIR = ("p.mlir", "--arg", "x.npy", "--arg", "w.npy", "--compare", "embedded")
FED = ("p.mlir", "--arg", "w.npy", "--infeed", "items.npy", "--compare", "embedded")


@pytest.fixture(autouse=True)
def inputs(scratch_folder):
    for name, array in {"x": X, "w": W, "items": ITEMS}.items():
        np.save(name, array)


def program(text):
    pathlib.Path("p.mlir").write_text(TYPES + text)


def line_of(words):
    lines = pathlib.Path("p.mlir").read_text().splitlines()
    return [number for number, line in enumerate(lines, 1) if words in line]


def layer(x):
    return np.clip(x.astype(np.int32) @ W >> 8, -128, 127)


def test_devices_that_agree_give_the_results_of_a_plain_run(run, commands):
    program(STREAM)
    assert "embedded and embedded:stock agree on" in run(*FED, "--out", "out")
    assert np.load("out/result0.npy") == len(ITEMS)
    np.testing.assert_array_equal(np.load("out/outfeed0.npy"), ITEMS.astype(np.int32) @ W)
    assert commands()["multiply"] == len(ITEMS), "the reference must not use the unit"


def expect_fault_in_item(message, number, device):
    right = (ITEMS[number - 1].astype(np.int32) @ W)[1, 2]
    assert f"{device} and embedded:stock first differ in instruction" in message
    assert f"on its run {number}:\n  matmul " in message
    assert f"at p.mlir:{line_of('stablehlo.dot')[0]}:" in message
    assert "(from train.py:40:9)" in message
    assert "s32[16,16], differs in 1 of 256 elements, first in [1,2]" in message
    assert f" {right + 1024} on {device}\n    {right} on embedded:stock" in message


def test_a_fault_late_in_a_fed_loop_is_named_with_its_place_and_values(run):
    program(STREAM)
    expect_fault_in_item(run(*FED, "--out", "out", fault=1500, status=1), 1500, "embedded")
    assert not pathlib.Path("out").exists()


def test_the_number_is_that_of_inspect_in_a_compiled_file_too(run, build_folder):
    program(STREAM)
    tessera = build_folder / "tools/tessera/tessera"
    subprocess.run([tessera, "compile", "p.mlir", "-o", "p.tsr"], check=True)
    listing = subprocess.check_output([tessera, "inspect", "p.tsr"], text=True).splitlines()
    (number,) = (line.split()[0].rstrip(":") for line in listing if " matmul " in line)
    assert f"in instruction {number}," in run("p.tsr", *FED[1:], fault=1, status=1)


def test_items_may_come_from_a_pipe(run):
    program(STREAM)
    words = [word.replace("items.npy", "/dev/stdin") for word in FED]
    assert "agree" in run(*words, input=pathlib.Path("items.npy").read_bytes())


def test_an_infeed_that_runs_dry_is_told_unless_a_difference_comes_first(run):
    program(STREAM)
    np.save("items", ITEMS[:5])
    assert "the infeed ran dry" in run(*FED, status=1)
    expect_fault_in_item(run(*FED, fault=5, status=1), 5, "embedded")


def test_an_engine_for_a_composite_is_held_to_the_decomposition(run, commands):
    program(composite("mxu.dense"))
    assert "agree on 3 outputs" in run(*PAIR, "--out", "out")
    np.testing.assert_array_equal(np.load("out/result0.npy"), layer(layer(X)))
    assert commands() == {"multiply": 2, "store-narrow": 2}

    message = run(*PAIR, fault=2, status=1)
    right = layer(layer(X))[1, 2]
    assert "\n  composite mxu.dense shift=8 " in message
    assert f"at p.mlir:{line_of('mxu.dense')[1]}:" in message
    assert f" {right + 4} on embedded\n    {right} on embedded:stock" in message


def test_a_decomposition_that_both_run_is_looked_into(run, commands):
    program(composite("other.dense"))
    assert "\n  matmul " in run(*PAIR, fault=2, status=1)
    assert commands() == {"multiply": 2, "store-wide": 2}


def test_floats_may_differ_by_the_tolerance_and_no_more(run):
    program(FLOATS)
    share = 1024 / np.abs(SUMS).max()
    assert "to within" not in run(*PAIR, "--tolerance", "0.5")
    message = run(*PAIR, fault=1, status=1)
    assert f" {SUMS[1, 2]} (0x{np.float32(SUMS[1, 2]).view(np.uint32):08x}) on " in message
    assert "--tolerance" in message
    assert "first differ" in run(*PAIR, "--tolerance", str(0.99 * share), fault=1, status=1)
    assert f"to within {share:.3g}" in run(*PAIR, "--tolerance", str(1.01 * share), fault=1)


@pytest.mark.parametrize("element", ["f16", "bf16", "f64", "f8E4M3FN", "f8E5M2"])
def test_a_float_of_any_type_is_shown_with_its_value(run, element):
    program(f"""
func.func @main(%x: !m, %w: !m) -> tensor<16x16x{element}> {{
  %sums = stablehlo.dot %x, %w : (!m, !m) -> !s
  %wide = stablehlo.convert %sums : (!s) -> !f
  %scale = stablehlo.constant dense<-0.375> : !f
  %scaled = stablehlo.multiply %wide, %scale : !f
  %y = stablehlo.convert %scaled : (!f) -> tensor<16x16x{element}>
  return %y : tensor<16x16x{element}>
}}""")
    np.save("x", np.zeros_like(X))
    assert re.search(r" -384 \(0x\w+\) on embedded\n +-0 \(0x80+\)", run(*PAIR, fault=1, status=1))


def test_all_of_a_table_that_takes_deposits_is_compared(run):
    """The fault is within the tolerance beside the largest sum, but not alone in its bin."""
    program(BINNED)
    bins = np.full((16, 16), -1, np.int32)
    bins[1, 2] = 7
    np.save("bins", bins)
    words = (*PAIR, "--arg", "bins.npy", "--tolerance", str(1.01 * 1024 / np.abs(SUMS).max()))
    assert "agree" in run(*words)
    message = run(*words, fault=1, status=1)
    assert "\n  loop " in message
    assert "differs in 1 of " in message and "first in [7]" in message


def test_integers_get_no_tolerance(run):
    program(STREAM)
    assert "first differ" in run(*FED, "--tolerance", "1", fault=1, status=1)


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (("--compare", "accel99"), 1, '--compare: there is no device "accel99"'),
        (("--compare", "embedded", "--profile"), 2, "a run of its own"),
        (("--compare", "embedded", "--tolerance", "1%"), 2, "a fraction from 0 to 1"),
        (("--compare", "embedded", "--tolerance", "-1"), 2, "a fraction from 0 to 1"),
        (("--out", "out", "--tolerance", "0.1"), 2, "--tolerance needs --compare"),
    ],
)
def test_wrong_usage_is_refused(run, words, status, message):
    program(FLOATS)
    assert message in run(*PAIR[:-2], *words, status=status)


def test_the_port_runs_on_a_card_and_is_compared_with_the_embedded_device(
    build_folder, tessera_vm, commands, monkeypatch
):
    program(STREAM)
    tessera = f"{build_folder}/tools/tessera/tessera run {' '.join(FED)}"
    script = f"""
        {tessera} 2>wrong; echo $? >status
        {tessera} >right && {build_folder}/tests/runtime/products
    """
    monkeypatch.setenv("MXU_FAULT", "700")
    card = f"--card-program={build_folder}/examples/port/tessera-device"
    subprocess.run([tessera_vm, card, "--", "sh", "-c", script], check=True, timeout=900)
    assert pathlib.Path("status").read_text() == "1\n"
    expect_fault_in_item(pathlib.Path("wrong").read_text(), 700, "accel0")
    assert "accel0 and embedded:stock agree" in pathlib.Path("right").read_text()
    assert commands()["store-narrow"] > 0
