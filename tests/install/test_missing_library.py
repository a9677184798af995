# SPDX-License-Identifier: MIT
"""A source install that lacks a library says which package has it."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

PACKAGES = {"libdrm": "libdrm-dev", "liburing": "liburing-dev", "json-c": "libjson-c-dev"}


@pytest.mark.parametrize("missing", PACKAGES)
def test_a_missing_library_is_named_by_its_package(checkout, tmp_path, missing):
    for name in {*PACKAGES, "libxxhash"} - {missing}:
        folder = subprocess.check_output(["pkg-config", "--variable=pcfiledir", name], text=True)
        shutil.copy(Path(folder.strip(), f"{name}.pc"), tmp_path)
    only_these = {"PKG_CONFIG_LIBDIR": str(tmp_path), "PKG_CONFIG_PATH": "", "CMAKE": "false"}
    done = subprocess.run(
        ["meson", "setup", "-Dpython=true", tmp_path / "build", checkout],
        env=os.environ | only_these,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode != 0
    assert f"apt install pkgconf {PACKAGES[missing]}" in done.stdout
