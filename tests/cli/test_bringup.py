# SPDX-License-Identifier: MIT
"""What the bring-up commands do with no card, and that their manual agrees with hw.h."""

import contextlib
import json
import os
import pty
import re
import shlex
import shutil
import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("regs colour", 'no register "colour"'),
        ("regs =1", 'no register ""'),
        ("regs 0x1000", "below 0x1000"),
        ("regs 6", "a multiple of 4"),
        ("regs start=", "32 bits"),
        ("regs start=-1", '"-1"'),
        ("regs start=0x", '"0x"'),
        ("regs start=0x100000000", "32 bits"),
        ("regs start=ready", '"ready"'),
        ("regs --ring state", "doorbell or reset_doorbell"),
        ("regs --watch --json", "neither"),
        ("regs --log state", "no register"),
        ("selftest --wait 0", "above 0"),
        ("pci 01:00.0", "one word too many"),
    ],
)
def test_wrong_usage_is_refused_before_any_card_is_sought(tessera, line, complaint):
    assert complaint in tessera(*shlex.split(line), "--device=nowhere", status=2)


@pytest.mark.parametrize("command", ["pci", "regs", "selftest"])
def test_a_card_that_is_not_there_is_named(tessera, command):
    assert 'no card is called "accel77"' in tessera(command, "--device=accel77", status=1)


def test_selftest_tries_each_engine_of_the_embedded_device(tessera, checkout):
    report = json.loads(tessera("selftest", "--json"))
    assert (report["device"], report["ok"]) == ("embedded", True)
    isa = (checkout / "uapi/tessera/isa.h").read_text()
    operations = re.findall(r"^\tTSR_ISA_(\w+),$", isa, re.MULTILINE)
    engines = operations[operations.index("COPY") : operations.index("NUM_OPS")]
    assert [rung["name"].upper() for rung in report["rungs"]] == ["TENSOR", *engines]
    assert all(rung["status"] == "passed" and rung["detail"] for rung in report["rungs"])


def test_selftest_has_colour_and_progress_only_on_a_terminal(tessera, monkeypatch):
    monkeypatch.setenv("TERM", "linux")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert not re.search("[\r\033]", tessera("selftest"))
    ours, theirs = pty.openpty()
    tessera("selftest", stdout=theirs)
    os.close(theirs)
    shown = b""
    # A terminal passes its bytes on in its own time, and ends with EIO.
    with contextlib.suppress(OSError):
        while more := os.read(ours, 4096):
            shown += more
    os.close(ours)
    assert re.search(rb"tensor +0%\rtensor +\033\[32mpassed", shown)


def rewrite(checkout, header):
    script = checkout / "tools/tessera/bringup/register_table.py"
    page = shutil.copy(checkout / "docs/hardware.md", "page.md")
    done = subprocess.run(
        [sys.executable, "-B", script, header, page], capture_output=True, text=True
    )
    with open(page) as file:
        return file.read(), done.stderr


def test_the_register_reference_is_what_the_header_gives(checkout):
    page = (checkout / "docs/hardware.md").read_text()
    assert rewrite(checkout, checkout / "uapi/tessera/hw.h") == (page, ""), "see the page for how"


@pytest.mark.parametrize(
    ("member", "row", "complaint"),
    [
        ("__le32 degrees; /* of the die */", "| `degrees` | firmware | of the die |", ""),
        ("/* of the\n\t * die */\n\t__le32 degrees;", "| `degrees` | firmware | of the die |", ""),
        ("__le32 degrees;", "", "with its meaning in a comment"),
        ("__le16 degrees; /* of the die */", "", "must be a __le32"),
    ],
)
def test_a_new_register_is_documented_or_refused(checkout, tmp_path, member, row, complaint):
    header = (checkout / "uapi/tessera/hw.h").read_text()
    (tmp_path / "hw.h").write_text(header.replace("__le32 reserved1;", member, 1))
    page, errors = rewrite(checkout, "hw.h")
    assert row in page
    assert complaint in errors
    assert bool(complaint) == bool(errors)


def test_the_layouts_and_codes_in_the_manual_are_the_compilers(checkout):
    page = (checkout / "docs/hardware.md").read_text()
    header = (checkout / "uapi/tessera/hw.h").read_text()
    structs = re.findall(r"^\| `(tsr_hw_\w+)` \| (\d+) \| (.*) \|$", page, re.MULTILINE)
    codes = re.findall(r"^\| `(0x\w\w)` \| `(\w+)`", page, re.MULTILINE)
    declared = set(re.findall(r"^struct (\w+) {", header, re.MULTILINE))
    assert declared - {name for name, _, _ in structs} == {"tsr_hw_control"}
    assert set(re.findall(r"TSR_HW_OP_(\w+) =", header)) - {name for _, name in codes} == {"PORT"}

    claims = [f"TSR_HW_OP_{name} == {code}" for code, name in codes]
    for name, size, fields in structs:
        claims.append(f"sizeof(struct {name}) == {size}")
        for offset, field in re.findall(r"(\d+) `(\w+)`", fields):
            claims.append(f"__builtin_offsetof(struct {name}, {field}) == {offset}")
    source = "".join(f'_Static_assert({claim}, "{claim}");\n' for claim in claims)
    compiler = ["cc", "-fsyntax-only", "-include", checkout / "uapi/tessera/hw.h", "-xc", "-"]
    subprocess.run(compiler, input=source, text=True, check=True)
