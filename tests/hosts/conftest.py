# SPDX-License-Identifier: MIT
"""Each test has a folder that both hosts see."""

import pytest


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch, build_folder):
    module = build_folder / "userspace/libtessera_mpi.so"
    assert module.exists(), f"install libopenmpi-dev, and then remove {build_folder}"
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TESSERA_CACHE_DIR", "")
    monkeypatch.setenv("TESSERA_DEVICE", "embedded")
    # Longer than a run may take, so an error that comes at all did not come from the limit.
    monkeypatch.setenv("TESSERA_GROUP_TIMEOUT", "3600")
    monkeypatch.delenv("TESSERA_EMBEDDED_DEVICES", raising=False)
