# SPDX-License-Identifier: MIT
"""Where the tests of the tools find the checkout and its build."""

import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def checkout():
    return Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def build_folder(checkout):
    return Path(os.environ.get("TESSERA_BUILD", checkout / "build/test"))


@pytest.fixture(scope="session")
def tessera_vm(build_folder):
    return build_folder / "tools/tessera-vm/tessera-vm"
