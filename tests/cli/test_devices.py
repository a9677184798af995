# SPDX-License-Identifier: MIT
"""The command line on several devices of one host."""

import json
import os
import shlex

import numpy as np
import pytest
from collective_programs import all_reduce, feed_sums
from samples import identity, write

WHOLE = np.arange(8 * 12, dtype="f4").reshape(8, 12)

WHO = """
module attributes {mhlo.num_replicas = 2 : i32, mhlo.num_partitions = 3 : i32} {
  func.func @main() -> (tensor<ui32>, tensor<ui32>) {
    %replica = stablehlo.replica_id : tensor<ui32>
    %partition = stablehlo.partition_id : tensor<ui32>
    return %replica, %partition : tensor<ui32>, tensor<ui32>
  }
}
"""


@pytest.fixture
def run(tessera, monkeypatch):
    monkeypatch.delenv("TESSERA_EMBEDDED_DEVICES", raising=False)
    np.save("x.npy", WHOLE)
    return lambda line, **more: tessera("run", *shlex.split(line), "--out", "out", **more)


def expect(name, array):
    np.testing.assert_array_equal(np.load(f"out/{name}.npy"), array, strict=True)


def test_there_is_a_replica_for_each_device_and_results_are_stacked(run):
    write("p.mlir", all_reduce("8x12xf32", 3))
    run("p.mlir --devices 3 --arg x.npy")
    expect("result0", np.stack([3 * WHOLE] * 3))
    expect("result2", np.arange(3, dtype="u4"))


def test_a_stacked_argument_gives_each_device_its_own(run):
    write("p.mlir", all_reduce("12xf32", 8))
    run("p.mlir --devices 8 --arg x.npy --gather 0=none")
    expect("result0", WHOLE.sum(0))
    expect("result1", WHOLE)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    ("axes", "tensor", "parts"),
    [
        ("0", "2x12", np.split(WHOLE, 4)),
        ("1", "8x3", np.split(WHOLE, 4, 1)),
        ("0,1", "4x6", [WHOLE[:4, :6], WHOLE[:4, 6:], WHOLE[4:, :6], WHOLE[4:, 6:]]),
        ("1,none", "8x6", [WHOLE[:, :6], WHOLE[:, :6], WHOLE[:, 6:], WHOLE[:, 6:]]),
        ("none,0", "4x12", [WHOLE[:4], WHOLE[4:]] * 2),
        ("none", "8x12", [WHOLE] * 4),
    ],
)
def test_gathering_undoes_splitting(run, axes, tensor, parts, order):
    write("p.mlir", identity(f"{tensor}xf32"))
    np.save("x.npy", np.asarray(WHOLE, order=order))
    line = f"p.mlir --devices 4 --partitions 2 --arg x.npy --split-arg 0={axes}"
    run(f"{line} --parts")
    assert sorted(os.listdir("out")) == [f"result0.part{p}.npy" for p in range(4)]
    for number, part in enumerate(parts):
        expect(f"result0.part{number}", part)
    run(f"{line} --gather {axes}")
    expect("result0", WHOLE)


def test_an_empty_tensor_is_split_and_gathered(run):
    write("p.mlir", identity("0x3xf32"))
    np.save("x.npy", WHOLE[:0])
    run("p.mlir --devices 4 --arg x.npy --split-arg 1 --gather 1")
    expect("result0", WHOLE[:0])


def test_the_counts_of_a_module_are_kept_and_shown(run, tessera):
    write("p.mlir", WHO)
    run("p.mlir --devices 6")
    expect("result0", np.array([0, 0, 0, 1, 1, 1], "u4"))
    expect("result1", np.array([0, 1, 2, 0, 1, 2], "u4"))
    assert "2 replicas of 3 partitions" in tessera("inspect", "p.mlir")
    tessera("compile", "p.mlir", "--replicas", "4", "--partitions", "1", "-o", "p.tsr")
    assert "4 replicas of 1 partition." in tessera("inspect", "p.tsr")
    run("p.tsr --devices 4")
    expect("result0", np.arange(4, dtype="u4"))


def test_a_file_compiled_for_one_device_runs_on_each(run, tessera):
    tessera("compile", write("p.mlir", identity("12xf32")), "-o", "p.tsr")
    run("p.tsr --devices 8 --arg x.npy")
    expect("result0", WHOLE)


def test_an_assignment_places_the_replicas_and_may_leave_devices_out(run):
    write("p.mlir", feed_sums("12xf32", 2))
    line = "p.mlir --devices 4 --assign 3,1 --arg n.npy --infeed x.npy"
    np.save("n.npy", np.array(2, "i4"))
    run(line)
    expect("outfeed1.part1", 2 * WHOLE[:2])
    write("p.mlir", feed_sums("12xf32", 2, alone=True))
    np.save("n.npy", np.array([1, 9], "i4"))
    assert "on embedded1: the infeed ran dry" in run(line, status=1)
    np.save("n.npy", np.array([9, 1], "i4"))
    assert "on embedded3: the infeed ran dry" in run(line, status=1)


def test_each_replica_has_its_own_feeds(run):
    write("p.mlir", feed_sums("3xf32", 4))
    np.save("n.npy", np.array(8, "i4"))
    run("p.mlir --devices 4 --arg n.npy --infeed x.npy --split-infeed 0")
    parts = np.split(WHOLE, 4, 1)
    for number, part in enumerate(parts):
        expect(f"outfeed0.part{number}", part)
        expect(f"outfeed1.part{number}", sum(parts))
    expect("result0", np.full(4, 8, "i4"))


def test_the_cause_of_a_failure_is_told_and_nothing_is_written(run):
    write("p.mlir", feed_sums("12xf32", 3))
    np.save("n.npy", np.array(9, "i4"))
    assert "ran dry" in run("p.mlir --devices 3 --arg n.npy --infeed x.npy", status=1)
    assert not os.path.exists("out")


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("who.mlir", "add --devices 6"),
        ("who.mlir --devices 4", "2 replicas of 3 partitions, but the run has 4 devices"),
        ("who.mlir --devices 6 --assign 0,1", "--assign names 2 devices"),
        ("who.mlir --devices 6 --assign 0,1,2,3,4,4", "device 4"),
        ("who.mlir --devices 6 --assign 0,1,2,3,4,6", "devices are 0 to 5"),
        ("who.mlir --devices 6 --gather 0", "result 0: u32[], which has no axis 0"),
        ("who.mlir --devices 6 --gather 2=none", "names result 2, but the program has 2"),
        ("who.mlir --devices 6 --split-infeed 0=0", "names infeed tensor 0"),
        ("who.mlir --devices 2000", "at most 1024"),
        ("p.mlir --devices 4 --arg x.npy", "f32[4,2,12] with one for each, or cut by --split-arg"),
        ("p.mlir --devices 3 --arg x.npy --split-arg 0", "must be f32[6,12], to give each device"),
        ("p.mlir --devices 4 --arg x.npy --split-arg 2", "has no axis 2"),
        ("p.mlir --devices 4 --arg x.npy --split-arg 1=0", "names argument 1"),
    ],
)
def test_what_does_not_fit_is_explained(run, line, complaint):
    write("who.mlir", WHO)
    write("p.mlir", identity("2x12xf32"))
    assert complaint in run(line, status=1)
    assert not os.path.exists("out")


def test_a_pipe_needs_its_replicas_stated(run):
    text = identity("12xf32").encode()
    assert "add --replicas 8" in run("/dev/stdin --devices 8 --arg x.npy", input=text, status=1)
    run("/dev/stdin --devices 8 --replicas 8 --arg x.npy", input=text)
    expect("result0", WHOLE)


def test_devices_are_taken_from_the_chosen_one_on(run, monkeypatch):
    write("p.mlir", identity("8x12xf32"))
    monkeypatch.setenv("TESSERA_EMBEDDED_DEVICES", "3")
    run("p.mlir --devices 2 --device embedded1 --arg x.npy")
    complaint = run("p.mlir --devices 3 --device embedded1 --arg x.npy", status=1)
    assert "from embedded1 on there are only 2" in complaint


def test_list_numbers_the_visible_devices(tessera, monkeypatch):
    def listed(*words):
        devices = json.loads(tessera("list", "--json", *words))["devices"]
        return [(device["index"], device["name"], device["default"]) for device in devices]

    monkeypatch.setenv("TESSERA_EMBEDDED_DEVICES", "4")
    monkeypatch.setenv("TESSERA_VISIBLE_DEVICES", "embedded1,embedded3")
    monkeypatch.setenv("TESSERA_DEVICE", "1")
    assert listed() == [(0, "embedded1", False), (1, "embedded3", True)]
    assert listed("--device", "0") == [(0, "embedded1", False)]
