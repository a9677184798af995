# SPDX-License-Identifier: MIT
"""mpirun -n 2 tessera run."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import two_hosts
from collective_programs import all_reduce, feed_sums

LENGTH = 1 << 20
VALUES = np.random.default_rng(0).integers(1000, size=(4, LENGTH)).astype("f4")


@pytest.fixture
def run(build_folder):
    """The line goes through a shell on each host, where $HOST is its number."""

    def on_both(line, **options):
        script = f'HOST=$OMPI_COMM_WORLD_RANK; exec "$0" run p.mlir {line}'
        return two_hosts.run("sh", "-c", script, build_folder / "tools/tessera/tessera", **options)

    return on_both


def expect(name, array):
    np.testing.assert_array_equal(np.load(f"{name}.npy"), array, strict=True)


def test_two_hosts_of_two_reduce_over_the_wire(run):
    Path("p.mlir").write_text(all_reduce(f"{LENGTH}xf32", 4))
    np.save("x.npy", VALUES)
    outcome = run("--devices 2 --arg x.npy --parts --out out")
    assert (outcome.status, outcome.outputs) == (0, ["", ""]), outcome
    for part in range(4):
        expect(f"out/result0.part{part}", VALUES.sum(0))
        expect(f"out/result2.part{part}", np.uint32(part))
    # A ring of four has one link each way between the hosts, which carries 2 * 3/4 of the tensor.
    for sent in outcome.sent:
        assert 1.5 * VALUES[0].nbytes < sent < 2 * VALUES[0].nbytes


def test_each_process_has_one_device_and_host_0_gathers(run):
    Path("p.mlir").write_text(all_reduce("4x50xf32", 2))
    np.save("x.npy", VALUES[:, :100])
    outcome = run("--arg x.npy --split-arg 1 --gather 0=none --gather 1=1 --out out$HOST")
    assert outcome.status == 0, outcome
    expect("out0/result0", VALUES[:, :50] + VALUES[:, 50:100])
    expect("out0/result1", VALUES[:, :100])
    expect("out0/result2", np.arange(2, dtype="u4"))
    assert not os.listdir("out1")


@pytest.mark.parametrize("assignment", ["2,0,1", "2,1"])
def test_hosts_may_differ_in_their_devices_and_parts(run, assignment):
    count = len(assignment.split(","))
    Path("p.mlir").write_text(feed_sums("5xf32", count))
    items = VALUES[:, : 5 * count].reshape(4, count, 5)
    np.save("items.npy", items)
    np.save("n.npy", np.int32(4))
    line = "--devices $((HOST + 1)) --arg n.npy --infeed items.npy --out out"
    outcome = run(f"{line} --assign {assignment}")
    assert outcome.status == 0, outcome
    expect("out/result0", np.full(count, 4, "i4"))
    for part in range(count):
        expect(f"out/outfeed0.part{part}", items[:, part])
        expect(f"out/outfeed1.part{part}", items.sum(1))


@pytest.mark.parametrize(
    ("items", "alone", "cause"),
    [
        (None, False, "items1.npy"),
        (2, False, "ran dry"),
        (2, True, "ran dry"),
    ],
    ids=["before the launch", "in a collective", "where the other needs nothing of it"],
)
def test_when_one_host_fails_the_other_says_so_and_neither_writes(run, items, alone, cause):
    Path("p.mlir").write_text(feed_sums("5xf32", 2, alone))
    np.save("n.npy", np.int32(4))
    np.save("items0.npy", VALUES[:, :5])
    if items:
        np.save("items1.npy", VALUES[:items, :5])
    outcome = run("--arg n.npy --infeed items$HOST.npy --parts --out out$HOST", survive=True)
    assert cause in outcome.outputs[1], outcome
    assert "host 1" in outcome.outputs[0], outcome
    assert not list(Path().glob("out*"))


@pytest.fixture
def copied(build_folder):
    """The command and the library, away from the build and its module."""
    Path("lib/tessera").mkdir(parents=True)
    shutil.copy(build_folder / "userspace/libtessera.so.0", "lib")
    Path("p.mlir").write_text(all_reduce("f32", 2))
    np.save("x.npy", VALUES[:2, 0])
    return {"LD_LIBRARY_PATH": str(Path("lib").resolve())}


def test_a_missing_module_names_the_fix_and_an_installed_one_is_found(run, copied, build_folder):
    outcome = run("--arg x.npy --out out", env=copied)
    assert outcome.status == 1
    assert "install the package tessera-mpi" in "".join(outcome.outputs), outcome
    shutil.copy(build_folder / "userspace/libtessera_mpi.so", "lib/tessera")
    outcome = run("--arg x.npy --out out", env=copied)
    assert outcome.status == 0, outcome
    expect("out/result1", VALUES[:2, 0])


def test_a_job_of_one_process_needs_no_module(copied, build_folder):
    command = [build_folder / "tools/tessera/tessera", "run", "p.mlir", "--devices", "2"]
    env = os.environ | copied | {"OMPI_COMM_WORLD_SIZE": "1"}
    subprocess.run([*command, "--arg", "x.npy", "--out", "out"], env=env, check=True, timeout=120)
    expect("out/result0", np.full(2, VALUES[:2, 0].sum()))
