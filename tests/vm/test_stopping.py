# SPDX-License-Identifier: MIT
"""However tessera-vm is stopped, it leaves no process and no file."""

import os
import select
import signal
import subprocess
from pathlib import Path

import pytest


def descendants(pid):
    """Those of main threads. QEMU's other threads come and go."""
    children = [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
    return children + [other for child in children for other in descendants(child)]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_signal_leaves_nothing(tessera_vm, tmp_path, number):
    process = subprocess.Popen(
        [tessera_vm, "--", "sh", "-c", "echo up; exec sleep 1000"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert process.stdout.readline() == b"up\n"
    pids = descendants(process.pid)
    names = [Path(f"/proc/{pid}/exe").resolve().name for pid in pids]
    assert sorted(names) == ["qemu-system-x86_64", "tessera-device", "tessera-device"]
    handles = [os.pidfd_open(pid) for pid in pids]

    process.send_signal(number)
    assert process.wait() == -number
    for name, handle in zip(names, handles, strict=True):
        assert select.select([handle], [], [], 60)[0], f"{name} is still running"
    assert b"Traceback" not in process.stderr.read()
    assert list(tmp_path.iterdir()) == []


def test_closed_output_stops_the_guest(tessera_vm):
    process = subprocess.Popen(
        [tessera_vm, "--", "yes"], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
    )
    assert process.stdout.readline() == b"y\n"
    process.stdout.close()
    assert process.wait() == -signal.SIGPIPE
