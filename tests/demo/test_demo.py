# SPDX-License-Identifier: MIT
"""The demo learns, and learns the same on the embedded device and on a card."""

import gzip
import os
import re
import subprocess

import pytest


@pytest.fixture(scope="module")
def demo(checkout, build_folder):
    return [build_folder / "examples/fashion-mnist/demo", checkout / "examples/fashion-mnist"]


def output_of(command):
    return subprocess.check_output(command, stdin=subprocess.DEVNULL).decode()


@pytest.fixture(scope="module")
def embedded(demo):
    return output_of(["env", "TESSERA_DEVICE=embedded", *demo])


@pytest.fixture(scope="module")
def on_card(demo, tessera_vm):
    return output_of([tessera_vm, "--", demo[1] / "count-commands.sh", *demo])


def scores(output):
    return re.findall(r"(?:loss|accuracy:) ([\d.]+)", output)


def test_accuracy_is_at_least_87_percent(embedded):
    assert 87 <= float(re.search(r"Test accuracy: ([\d.]+)%", embedded)[1]) < 95


def test_no_progress_bar_goes_into_a_pipe(embedded):
    assert "\r" not in embedded
    assert embedded.count("Epoch") == 4


def test_card_gives_the_same_losses_and_accuracy(embedded, on_card):
    assert "on device accel0" in on_card
    assert scores(on_card) == scores(embedded)


def test_commands_go_through_io_uring(on_card):
    assert re.search(r"Commands through io_uring: [1-9]\d* \(by ioctl: 0,", on_card)


@pytest.mark.parametrize(
    ("content", "advice"),
    [(None, "install dataset-fashion-mnist"), (b"\0\0\x08\x03" + bytes(99), "is damaged")],
)
def test_bad_data_set_is_explained(demo, tmp_path, content, advice):
    if content:
        (tmp_path / "train-images-idx3-ubyte.gz").write_bytes(gzip.compress(content))
    env = os.environ | {"FASHION_MNIST": str(tmp_path), "TESSERA_DEVICE": "embedded"}
    done = subprocess.run(demo, env=env, capture_output=True, text=True)
    assert done.returncode == 1
    assert advice in done.stderr
