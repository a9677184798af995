# SPDX-License-Identifier: MIT
"""Data- and tensor-parallel training gives one device's losses: here, on cards, on two hosts."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import two_hosts

SCRIPT = Path(__file__).with_name("parallel_training.py")


def check(output, kind):
    report = json.loads(next(line for line in output.splitlines() if line.startswith("{")))
    assert report["kinds"] == [kind] * 4
    assert report["one"][-1] < 0.95 * report["one"][0]
    for way in ("data", "tensor"):
        np.testing.assert_allclose(report[way], report["one"], rtol=0, atol=1e-4)


def test_on_four_embedded_devices():
    env = os.environ | {"TESSERA_EMBEDDED_DEVICES": "4"}
    output = subprocess.check_output(
        [sys.executable, SCRIPT, "30"], env=env, text=True, timeout=300
    )
    check(output, "Tessera embedded")


def test_on_four_cards(tessera_vm):
    words = tessera_vm, "--devices", "4", "--", sys.executable, SCRIPT, "5"
    output = subprocess.check_output(words, stdin=subprocess.DEVNULL, text=True, timeout=1200)
    check(output, "Tessera card")


def test_on_two_hosts_of_two():
    env = {"TESSERA_EMBEDDED_DEVICES": "2"}
    outcome = two_hosts.run(sys.executable, SCRIPT, "30", "distributed", env=env)
    assert outcome.status == 0, str(outcome)
    for output in outcome.outputs:
        check(output, "Tessera embedded")
    # The gradients of the first layer alone.
    assert min(outcome.sent) > 30 * 784 * 96 * 4
