# SPDX-License-Identifier: MIT
"""Data-parallel training gives one device's losses: embedded, on cards, and on two hosts."""

import os
import re
import subprocess

import pytest
import two_hosts


@pytest.fixture(scope="module")
def parallel(checkout, build_folder):
    folder = "examples/fashion-mnist"
    return lambda count: [build_folder / folder / "parallel", str(count), checkout / folder]


def check(output, heading):
    assert heading in output
    losses = [(float(a), float(b)) for a, b in re.findall(r"Step +\d+ +(\S+) +(\S+)", output)]
    assert len(losses) == 5
    assert all(abs(together - alone) <= 1e-4 for together, alone in losses)
    assert losses[-1][0] < 0.75 * losses[0][0]
    assert float(re.search(r"Largest difference: (\S+)", output)[1]) <= 1e-4


def embedded(count):
    names = ",".join(f"embedded{index}" for index in range(count))
    return {"TESSERA_EMBEDDED_DEVICES": str(count), "TESSERA_VISIBLE_DEVICES": names}


@pytest.mark.parametrize("count", [4, 8])
def test_embedded_devices(parallel, count):
    output = subprocess.check_output(parallel(count), env=os.environ | embedded(count), text=True)
    check(output, f"from embedded0 on: loss on {count} devices")


def test_four_cards(parallel, tessera_vm):
    command = [tessera_vm, "--devices=4", "--", *parallel(4)]
    output = subprocess.check_output(command, stdin=subprocess.DEVNULL, text=True)
    check(output, "from accel0 on: loss on 4 devices")


def test_two_hosts_of_two(parallel):
    outcome = two_hosts.run(*parallel(2), env=embedded(2))
    assert outcome.status == 0, str(outcome)
    for host, output in enumerate(outcome.outputs):
        check(output, f"Host {host} of 2, from embedded0 on: loss on 4 devices")
