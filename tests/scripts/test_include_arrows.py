# SPDX-License-Identifier: MIT
"""An include against the arrows is found, however it is spelled."""

import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))

import include_arrows


@pytest.mark.parametrize(
    ("source", "name", "allowed"),
    [
        ("userspace/runtime/a.c", '"compiler/b.h"', True),
        ("userspace/layout/a.c", "<stdio.h>", True),
        ("userspace/layout/a.c", '"compiler/b.h"', False),
        ("userspace/layout/a.c", '"../compiler/b.h"', False),
        ("tools/tessera/a.c", "<compiler/b.h>", False),
        ("elsewhere/a.c", "<stdio.h>", False),
    ],
)
def test_arrows_point_one_way(tmp_path, monkeypatch, source, name, allowed):
    monkeypatch.chdir(tmp_path)
    for path in (Path(source), Path("userspace/compiler/b.h")):
        path.parent.mkdir(parents=True)
        path.write_text(f"#include {name}\n")
    assert (not list(include_arrows.violations(Path(source)))) == allowed
