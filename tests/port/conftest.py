# SPDX-License-Identifier: MIT
"""Runs programs with the library of examples/port in the place of the stock one."""

import collections
import os
import subprocess

import pytest


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TESSERA_CACHE_DIR", "")
    monkeypatch.setenv("TESSERA_DEVICE", "embedded")
    monkeypatch.setenv("MXU_TRACE", str(tmp_path / "trace"))


@pytest.fixture
def ported(build_folder):
    return os.environ | {"LD_LIBRARY_PATH": str(build_folder / "examples/port")}


@pytest.fixture
def commands(tmp_path):
    """Counts the commands that the unit has run since the last call."""

    def count():
        trace = tmp_path / "trace"
        lines = trace.read_text().splitlines()
        trace.unlink()
        return collections.Counter(line.split()[0] for line in lines)

    return count


@pytest.fixture
def run(build_folder, ported):
    """`tessera run`, with the unit's multiplication number `fault` spoiled."""

    def tessera(*words, status=0, fault=0, **options):
        done = subprocess.run(
            [build_folder / "tools/tessera/tessera", "run", *words],
            env=ported | {"MXU_FAULT": str(fault)},
            capture_output=True,
            timeout=120,
            **options,
        )
        assert done.returncode == status, done.stderr.decode()
        return (done.stderr if status else done.stdout).decode()

    return tessera
