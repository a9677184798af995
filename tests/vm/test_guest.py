# SPDX-License-Identifier: MIT
"""What a command sees in the guest, and what comes back. One boot serves most of these."""

import json
import os
import pty
import random
import subprocess
from types import SimpleNamespace

import pytest

AWKWARD = ["", "two words", "it's", '"$(touch injected)"', "`id`", "a\nb", "\\", "*", "é\udcff"]
PROBE = """
import glob, json, os, subprocess, sys

def can_write(path):
    try:
        open(path, "w").close()
    except OSError:
        return False
    return True

with open("seen.json", "w") as report:
    json.dump({
        "args": sys.argv[1:],
        "env": dict(os.environ),
        "cwd": os.getcwd(),
        "uid": os.getuid(),
        "nodes": sorted(glob.glob("/dev/accel/*")),
        "beside": open("../beside").read(),
        "scratch": can_write("../scratch"),
        "system": can_write(os.environ["READ_ONLY"]),
        "terminal": os.isatty(1),
    }, report)
subprocess.Popen(["sleep", "1000"])
sys.stdout.buffer.write(sys.stdin.buffer.read())
open("/dev/stderr", "w").write("to stderr")
sys.exit(42)
"""


@pytest.fixture(scope="module")
def run(tessera_vm, tmp_path_factory):
    top = tmp_path_factory.mktemp("guest")
    (top / "beside").write_text("a host file")
    cwd = top / "it's a, $folder"
    cwd.mkdir()
    (cwd / "python=3").symlink_to("/usr/bin/python3")
    env = {f"AWKWARD_{i}": text for i, text in enumerate(AWKWARD)}
    env |= {"not-a-shell.name": "kept", "READ_ONLY": "/usr/written-by-the-guest"}
    data = random.Random(1).randbytes(3 << 20) + b"\xff"
    done = subprocess.run(
        [tessera_vm, "--devices", "2", "--", "./python=3", "-c", PROBE, "--help", *AWKWARD],
        input=data,
        capture_output=True,
        cwd=cwd,
        env=os.environ | env,
    )
    assert (cwd / "seen.json").exists(), done.stderr
    seen = json.loads((cwd / "seen.json").read_text())
    return SimpleNamespace(done=done, seen=seen, cwd=cwd, env=env, data=data)


def test_exit_status_comes_back_although_a_child_is_still_running(run):
    assert run.done.returncode == 42


def test_binary_input_comes_back_whole_on_stdout(run):
    assert run.done.stdout == run.data


def test_stderr_is_kept_apart(run):
    assert run.done.stderr.endswith(b"to stderr")


def test_arguments_stay_text(run):
    assert run.seen["args"] == ["--help", *AWKWARD]
    assert not (run.cwd / "injected").exists()


def test_environment_is_inherited_as_text(run):
    assert run.env.items() <= run.seen["env"].items()
    assert run.seen["env"]["PATH"] == os.environ["PATH"]


def test_command_runs_as_root_in_the_current_directory(run):
    assert (run.seen["uid"], run.seen["cwd"]) == (0, str(run.cwd))


def test_each_card_has_a_node_and_the_first_is_chosen(run):
    assert run.seen["nodes"] == ["/dev/accel/accel0", "/dev/accel/accel1"]
    assert run.seen["env"]["TESSERA_DEVICE"] == "accel0"


def test_host_files_are_seen_but_not_changed(run):
    assert run.seen["beside"] == "a host file"
    assert not run.seen["system"]
    assert run.seen["scratch"]
    assert not (run.cwd.parent / "scratch").exists()


def test_a_pipe_is_not_a_terminal(run):
    assert not run.seen["terminal"]


def test_a_terminal_is_one_in_the_guest(tessera_vm):
    ours, theirs = pty.openpty()
    command = [tessera_vm, "--", "sh", "-c", "test -t 1 && printf yes"]
    subprocess.run(command, stdin=subprocess.DEVNULL, stdout=theirs, check=True)
    assert os.read(ours, 100) == b"yes"
