# SPDX-License-Identifier: MIT
"""Runs the tessera on PATH, in a folder of the test's own."""

import subprocess

import pytest
from guest import Guest


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TESSERA_CACHE_DIR", "")
    monkeypatch.setenv("TESSERA_DEVICE", "embedded")


@pytest.fixture
def tessera():
    """Checks the exit status, and returns standard output for 0, or else standard error."""

    def run(*words, status=0, **options):
        options.setdefault("stdout", subprocess.PIPE)
        done = subprocess.run(["tessera", *words], stderr=subprocess.PIPE, timeout=120, **options)
        errors = done.stderr.decode(errors="replace")
        assert done.returncode == status, errors
        return errors if status else (done.stdout or b"").decode()

    return run


@pytest.fixture(scope="session")
def booted_guest(build_folder, tmp_path_factory):
    booted = Guest(build_folder.resolve(), tmp_path_factory.mktemp("guest"))
    yield booted
    booted.close()


@pytest.fixture
def guest(booted_guest):
    yield booted_guest
    if booted_guest.started:
        booted_guest.end_processes()
