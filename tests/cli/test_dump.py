# SPDX-License-Identifier: MIT
"""tessera dump, on what the driver leaves when a busy card crashes."""

import gzip
import random
import re
import subprocess

import pytest
import samples
from guest import CARD, DUMP, NOBODY


@pytest.fixture(scope="module")
def crash(booted_guest):
    guest = booted_guest
    pid = guest.start_busy(b"a b=\n\x1b[2J")
    guest.inject("crash")
    guest.wait_until(f"test -e {DUMP}")
    seen = {
        "pid": pid,
        "raw": guest.run(f"cat {DUMP}").encode(),
        "text": guest.run("tessera dump --device accel0"),
        "refusal": guest.run(f"{NOBODY} tessera dump --device accel0", status=1),
    }
    guest.end_processes()
    guest.discard_dump()
    return seen


def test_it_names_the_reason_the_process_and_its_command(crash):
    text = crash["text"]
    assert text.startswith(f"The card at {CARD} was reset: the firmware failed: it crashed\n")
    queue = rf"of a b=\?\?\[2J \(pid {crash['pid']}, uid 0, context \d+\): finished 0 of 1\n"
    assert re.search(queue + r" +at point 1: launch program=0x", text)
    assert re.search(r"^  state +0x00000004  failed$", text, re.MULTILINE)
    assert re.search(r"^  memory_size_lo .*  256 MiB$", text, re.MULTILINE)
    assert re.search(r"create-queue depth=1024 priority=1 ", text)
    assert re.search(r"reply to request \d+: ok", text)
    assert "unknown" not in text


def test_it_says_why_it_cannot_have_the_kernel_s_dump(guest, crash):
    assert "use sudo" in crash["refusal"]
    assert "no core dump" in guest.run("tessera dump --device accel1", status=1)


@pytest.mark.parametrize(
    "save",
    [
        bytes,
        gzip.compress,
        bytes.rstrip,
        lambda raw: b"\xef\xbb\xbf" + raw.replace(b"\n", b"\r\n"),
        lambda raw: raw.replace(b"\n[end]", b"\n[future]\nx\n\n[end]").replace(
            b" uid", b" y=z uid"
        ),
    ],
)
def test_a_saved_or_newer_dump_reads_as_the_original(tessera, crash, save):
    assert tessera("dump", "/dev/stdin", input=save(crash["raw"])) == crash["text"]


def test_codes_that_it_does_not_know_are_shown_as_numbers(tessera, crash):
    raw = crash["raw"].replace(b"op=0x1 ", b"op=0x55 ").replace(b"status=0 w", b"status=99 w")
    text = tessera("dump", samples.write("dump", raw))
    assert "unknown operation 0x55 payload=" in text
    assert "unknown status 99" in text


@pytest.mark.parametrize(
    ("enum", "old", "new"),
    [("status", b"status=0 w", b"status=%d w"), ("op", b"op=0x1 ", b"op=%#x ")],
)
def test_every_code_of_the_hardware_has_its_name(tessera, checkout, crash, enum, old, new):
    header = (checkout / "uapi/tessera/hw.h").read_text()
    body = header.partition(f"enum tsr_hw_{enum} {{")[2].partition("};")[0]
    codes = dict(re.findall(r"^\tTSR_HW_(?:OP_)?(\w+) = (\w+),", body, re.MULTILINE))
    codes.pop("PORT", None)  # It never reaches a card.
    assert len(codes) > 10
    for name, code in codes.items():
        text = tessera("dump", "/dev/stdin", input=crash["raw"].replace(old, new % int(code, 0)))
        assert "unknown" not in text, name
        assert ": " + name.lower().replace("_", "-" if enum == "op" else " ") in text


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lambda raw: b"", "is empty"),
        (lambda raw: b"\x7fELF\0\1", "not a core dump of a Tessera card"),
        (lambda raw: raw.replace(b"dump 1", b"dump 2"), "version 2, and this tessera reads 1"),
        (lambda raw: raw[:30], "lack the device or the reason"),
        (lambda raw: raw[:-100], "cut short"),
        (lambda raw: gzip.compress(raw)[:-100], "cut short"),
        (lambda raw: raw[:200] + bytes(9) + raw[209:], "byte 200 is zero"),
        (lambda raw: raw.replace(b"magic: 0x", b"magic: 0y"), "line 6 is damaged"),
        (lambda raw: raw.replace(b"payload=", b"payload=f"), "its payload cannot be read"),
        (lambda raw: raw.replace(b" sent=", b" snt="), "it lacks sent="),
        (lambda raw: raw + bytes(2 << 20), "at most 1 MiB"),
    ],
)
def test_damage_is_named(tessera, crash, damage, complaint):
    path = samples.write("dump", damage(crash["raw"]))
    assert re.match(f"tessera: dump: .*{complaint}", tessera("dump", path, status=1))


def test_a_missing_file_and_a_folder_are_named(tessera):
    assert "none: No such file" in tessera("dump", "none", status=1)
    assert "Is a directory" in tessera("dump", ".", status=1)


def test_no_damage_crashes_it_or_reaches_the_terminal(crash):
    dice = random.Random(1)
    for _ in range(100):
        raw = bytearray(crash["raw"])
        for _ in range(3):
            raw[dice.randrange(len(raw))] = dice.choice(b"\x1b\xff\n []=:9f")
        command = ["tessera", "dump", "/dev/stdin"]
        done = subprocess.run(command, input=raw, capture_output=True, check=False)
        assert done.returncode == bool(done.stderr)
        assert "\x1b" not in (done.stdout + done.stderr).decode()
