# SPDX-License-Identifier: MIT
"""A fuzzer learns nothing from device code of another version, which is refused at once."""

import re
from pathlib import Path

TOP = Path(__file__).parents[2]


def test_seeds_with_device_code_have_the_current_version():
    current = re.search(r"TSR_ISA_VERSION (\d+)", (TOP / "uapi/tessera/isa.h").read_text())
    header = b"TISA" + int(current[1]).to_bytes(4, "little")
    seeds = [*TOP.glob("tests/fuzz/seeds/verifier/*"), *TOP.glob("tests/fuzz/seeds/tsr/*")]
    assert [seed.name for seed in seeds if header not in seed.read_bytes()] == ["recompiled.tsr"]
