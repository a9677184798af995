# SPDX-License-Identifier: MIT
"""The parts of tessera-vm that need no guest."""

import sys
import threading
import time
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tools/tessera-vm"))

from tessera_vm import cache, modules, streams
from tessera_vm.kernel_log import KernelLog
from tessera_vm.messages import VmError
from tessera_vm.session import Outcome


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TESSERA_VM_CACHE_DIR", str(tmp_path))


@pytest.mark.parametrize("size", range(1, 8))
def test_end_mark_is_found_however_the_stream_is_cut(size):
    data = b"a\xffEN\xff\xffEND after"
    pieces = [data[i : i + size] for i in range(0, len(data), size)]
    assert b"".join(streams.until_mark(pieces, b"\xffEND")) == b"a\xffEN\xff"


def test_output_is_kept_when_the_mark_never_comes():
    assert b"".join(streams.until_mark([b"a\xffE"], b"\xffEND")) == b"a\xffE"


@pytest.mark.parametrize(
    ("text", "is_bug"),
    [
        ("BUG: KASAN: slab-use-after-free in f+0x1/0x2", True),
        ("WARNING: possible circular locking dependency detected", True),
        ("BUG: sleeping function called from invalid context at a.c:1", True),
        ("Oops: general protection fault", True),
        ("INFO: task a:1 blocked for more than 120 seconds.", True),
        ("tessera 0000:01:00.0: the firmware stopped", False),
        ("FAULT_INJECTION: forcing a failure.", False),
        ("RETBleed: WARNING: Spectre v2 mitigation leaves CPU vulnerable", False),
    ],
)
def test_only_kernel_bugs_are_reports(text, is_bug):
    log = KernelLog()
    log.add(f"[   12.345678] {text}")
    assert bool(log.report) == is_bug


@pytest.mark.parametrize(
    ("line", "message"),
    [("tainted 12800", "a warning"), ("leak unreferenced object 0x1", "unreferenced object")],
)
def test_taint_or_leak_fails_a_run_with_a_quiet_console(line, message):
    outcome = Outcome()
    outcome.read_console(["tessera-vm: done"], verbose=False)
    outcome.read_report(["status 0", "tainted 12288"])
    assert outcome.exit_status() == 0
    outcome.read_report([line])
    with pytest.raises(VmError, match=message):
        outcome.exit_status()


def test_concurrent_runs_fill_an_entry_once(empty_cache):
    fills, found = [], []

    def fill(folder):
        fills.append(folder)
        time.sleep(0.1)
        (folder / "file").write_text("whole")

    def use():
        found.append((cache.entry("entry", fill) / "file").read_text())

    threads = [threading.Thread(target=use) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (len(fills), found) == (1, ["whole"] * 4)


def test_entry_that_a_killed_run_left_is_filled_afresh(empty_cache):
    (cache.root() / "entry/half").mkdir(parents=True)
    assert not (cache.entry("entry", lambda folder: None) / "half").exists()


def test_trimming_keeps_the_latest_and_those_in_use(empty_cache):
    entries = []
    for name in "abcd":
        entries.append(cache.entry(f"kind/{name}", lambda folder: None))
        time.sleep(0.02)
    with cache.locked(entries[2]):
        cache.trim(entries[0], keep=2)
    assert [path.exists() for path in entries] == [True, False, True, True]


def test_mirror_touches_only_what_changed(tmp_path):
    kbuild, same, gone = Path("Kbuild"), Path("driver/same.c"), Path("driver/gone.h")
    modules.mirror({kbuild: b"1", same: b"2", gone: b"3"}, tmp_path)
    before = (tmp_path / same).stat().st_mtime_ns
    time.sleep(0.02)
    modules.mirror({kbuild: b"new", same: b"2"}, tmp_path)
    assert modules.read_sources(tmp_path) == {kbuild: b"new", same: b"2"}
    assert (tmp_path / same).stat().st_mtime_ns == before
