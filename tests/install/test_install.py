# SPDX-License-Identifier: MIT
"""An installed prefix works by itself, once the checkout that it came from is gone."""

import os
import re
import shutil
import subprocess

import pytest


@pytest.fixture(scope="module")
def prefix(checkout, tmp_path_factory):
    top = tmp_path_factory.mktemp("install")
    copy = top / "checkout"
    shutil.copytree(checkout, copy, ignore=shutil.ignore_patterns("build", ".git"))
    subprocess.run(["make", "install", "PREFIX=../prefix"], cwd=copy, check=True)
    shutil.rmtree(copy)
    return top / "prefix"


@pytest.fixture
def shell(prefix, tmp_path):
    env = os.environ | {
        "PATH": f"{prefix}/bin:/usr/bin:/bin",
        "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig",
        "LD_LIBRARY_PATH": "",
    }
    return lambda script: subprocess.check_output(
        ["sh", "-ec", script], cwd=tmp_path, env=env, stdin=subprocess.DEVNULL, text=True
    )


@pytest.mark.parametrize(
    "name",
    [
        "bin/tessera",
        "bin/tessera-device",
        "bin/tessera-vm",
        "include/tessera/tessera.h",
        "lib/libtessera.so",
        "lib/pkgconfig/tessera.pc",
        "share/bash-completion/completions/tessera",
        "share/bash-completion/completions/tessera-device",
        "share/bash-completion/completions/tessera-vm",
        "share/man/man1/tessera.1",
        "share/man/man1/tessera-device.1",
        "share/man/man1/tessera-vm.1",
    ],
)
def test_promised_file_is_installed(prefix, name):
    assert (prefix / name).is_file()


def test_demo_builds_with_pkg_config_and_learns(prefix, shell, tmp_path):
    shutil.copytree(prefix / "share/tessera/examples/fashion-mnist", tmp_path, dirs_exist_ok=True)
    output = shell("cc demo.c $(pkg-config --cflags --libs tessera zlib) -o demo; ./demo")
    assert float(re.search(r"Test accuracy: ([\d.]+)%", output)[1]) >= 87


def test_guest_lists_its_card(shell):
    assert "accel0" in shell("tessera-vm -- tessera list")


def test_guest_boots_the_installed_riscv_firmware(shell):
    log = shell("tessera-vm --firmware riscv -- cat /sys/kernel/debug/accel/0000:01:00.0/log")
    assert "link up" in log


def test_installed_module_source_is_the_whole_driver(prefix, checkout):
    # tessera-vm takes a cached module if it has one, so the test above may not have compiled it.
    sources = [
        checkout / "Kbuild",
        *checkout.glob("driver/**/*.[ch]"),
        *checkout.glob("uapi/*/*.h"),
    ]
    for source in sources:
        installed = prefix / "share/tessera/module" / source.relative_to(checkout)
        assert installed.read_bytes() == source.read_bytes()
