# SPDX-License-Identifier: MIT
"""The dependency script, on a PATH of stand-ins for id, sudo and apt-get."""

import shutil
import subprocess

import pytest

APT_GET = 'echo "apt-get $*" >> calls; case $* in *install*) : > installed; esac'
SUDO = 'echo sudo >> calls; exec "$@"'


@pytest.fixture
def run(checkout, tmp_path):
    script = shutil.copy(checkout / "scripts/install-packages.sh", tmp_path)
    (tmp_path / "packages.txt").write_text(
        "a\tpresent\tprogram sh\na\twanted\ttest -e installed\nb\tother\tfalse\n"
    )
    folder = tmp_path / "bin"
    folder.mkdir()
    for name in ("dirname", "env", "sh"):
        (folder / name).symlink_to(shutil.which(name))

    def run_with(uid, **programs):
        for name, body in {"id": f"echo {uid}", **programs}.items():
            path = folder / name.replace("_", "-")
            path.write_text(f"#!/bin/sh\n{body}\n")
            path.chmod(0o755)
        (tmp_path / "calls").write_text("")
        done = subprocess.run(
            [script, "a"], env={"PATH": str(folder)}, cwd=tmp_path, capture_output=True, text=True
        )
        return done.returncode, done.stdout + done.stderr, (tmp_path / "calls").read_text()

    return run_with


def test_root_installs_only_what_is_missing_and_says_so(run):
    status, output, calls = run(0, apt_get=APT_GET, sudo=SUDO)
    assert (status, output) == (0, "Installing: wanted\n")
    assert calls.endswith("install --no-install-recommends wanted\n")
    assert "sudo" not in calls
    assert run(0) == (0, "", "")


def test_ordinary_user_goes_through_sudo(run):
    status, output, calls = run(1000, apt_get=APT_GET, sudo=SUDO)
    assert (status, output) == (0, "Installing with sudo: wanted\n")
    assert calls.startswith("sudo\n")


@pytest.mark.parametrize("programs", [{}, {"sudo": "exit 1"}])
def test_without_sudo_the_command_is_printed(run, programs):
    status, output, calls = run(1000, apt_get=APT_GET, **programs)
    assert (status, calls) == (1, "")
    assert "apt-get install wanted\n" in output


def test_another_distribution_gets_the_list(run):
    status, output, _ = run(0)
    assert status == 1
    assert "equivalents" in output
    assert " wanted\n" in output
