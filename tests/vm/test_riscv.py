# SPDX-License-Identifier: MIT
"""The RISC-V firmware: a program, its log and gdb, in one boot; and what is refused."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

PROGRAM = """
func.func @main(%a: tensor<37x37xf32>) -> tensor<37x37xf32> {
  %0 = stablehlo.dot_general %a, %a, contracting_dims = [1] x [0]
    : (tensor<37x37xf32>, tensor<37x37xf32>) -> tensor<37x37xf32>
  %1 = stablehlo.tanh %0 : tensor<37x37xf32>
  return %1 : tensor<37x37xf32>
}
"""
# A "read" of standard input waits for gdb. The first reset shows that its socket outlasts one. The
# second, after the crash, is put off until gdb has gone, since it would cut gdb's connection.
SCRIPT = """
card=/sys/class/accel/accel0/device
echo 1 > $card/reset
echo ready; read _
"$0" run program.mlir --arg a.npy --out first
exec 3<> /dev/tessera-control0
echo ignore-resets >&3; read _ <&3
echo ran; read _
echo heal >&3; read _ <&3
until [ -e $card/devcoredump/data ]; do sleep 0.1; done
cat $card/devcoredump/data > dump
"$0" run program.mlir --arg a.npy --out second
cat /sys/kernel/debug/accel/0000:01:00.0/log > log
"""


def run(*argv, **options):
    return subprocess.run(argv, input="", capture_output=True, text=True, timeout=600, **options)


@pytest.fixture(scope="module")
def firmware(build_folder):
    return build_folder / "firmware/ports/riscv"


@pytest.fixture(scope="module")
def boot(tessera_vm, build_folder, firmware, tmp_path_factory):
    cwd = tmp_path_factory.mktemp("riscv")
    (cwd / "program.mlir").write_text(PROGRAM)
    a = np.random.default_rng(1).normal(0, 0.3, (37, 37)).astype(np.float32)
    np.save(cwd / "a.npy", a)
    argv = [tessera_vm, "--firmware=riscv", "--firmware-log=a, log", "--gdb=gdb", "--timeout=900"]
    argv += ["--memory=768M", "--", "sh", "-ec", SCRIPT, build_folder / "tools/tessera/tessera"]

    def gdb(*commands):
        script = [f"--eval-command={command}" for command in ("target remote gdb", *commands)]
        elf, fds = firmware / "rv64.elf", [guest.stdin.fileno()]
        done = run("gdb-multiarch", "-nx", "-batch", *script, elf, cwd=cwd, pass_fds=fds)
        assert done.returncode == 0, done.stderr
        return done.stdout

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(argv, cwd=cwd, text=True, **pipes) as guest:
        try:
            go_on = f"shell echo > /dev/fd/{guest.stdin.fileno()}"
            assert guest.stdout.readline() == "ready\n"
            mode = (cwd / "gdb").stat().st_mode
            look = ("backtrace", "print card.link.state", "detach")
            stopped = gdb("break tsr_engine_matmul", go_on, "continue", *look)
            while guest.stdout.readline() not in ("ran\n", ""):
                pass
            gdb("set $pc = 0x444444", "detach")
            print(file=guest.stdin, flush=True)
            assert guest.wait() == 0
        finally:
            guest.kill()
    return SimpleNamespace(cwd=cwd, a=a, stopped=stopped, mode=mode)


@pytest.mark.parametrize("folder", ["first", "second"])
def test_a_program_runs_before_and_after_a_crash(boot, folder):
    result = np.load(boot.cwd / folder / "result0.npy")
    np.testing.assert_allclose(result, np.tanh(boot.a @ boot.a), atol=1e-5)


def test_gdb_stops_in_an_engine_and_sees_callers_and_variables(boot):
    assert re.search(r"#0 +tsr_engine_matmul \(.* at \S*firmware/engines/\S+\.c:\d+", boot.stopped)
    assert " in main (" in boot.stopped
    assert "= TSR_HW_STATE_RUNNING" in boot.stopped


def test_the_socket_for_gdb_is_private_and_is_removed(boot):
    assert boot.mode & 0o077 == 0
    assert not (boot.cwd / "gdb").exists()


@pytest.mark.parametrize("name", ["dump", "log", "a, log"])
def test_a_crash_is_logged_with_its_cause_and_place(boot, name):
    text = (boot.cwd / name).read_text()
    assert re.search(r"link up.*\n.* crash: instruction access fault: mcause=1 pc=0x444444 ", text)


def test_the_driver_and_the_serial_port_show_the_same_log(boot):
    serial, ring = ((boot.cwd / name).read_text().splitlines() for name in ("a, log", "log"))
    assert serial[-7:] == ring[-7:]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--gdb=socket", "need --firmware riscv"),
        ("--firmware-log=log", "need --firmware riscv"),
        ("--firmware=riscv --memory=9G", "at most --memory 8192M"),
        ("--firmware=riscv --device-memory=8G", "at most --device-memory 8190M"),
    ],
)
def test_wrong_usage_is_refused(tessera_vm, options, words):
    done = run(tessera_vm, *options.split(), "--", "true")
    assert done.returncode == 2
    assert words in done.stderr


def test_a_file_in_the_place_of_the_socket_is_kept(tessera_vm, tmp_path):
    (tmp_path / "taken").write_text("mine")
    done = run(tessera_vm, "--firmware=riscv", "--gdb=taken", "--", "true", cwd=tmp_path)
    assert done.returncode == 125
    assert "taken: it exists" in done.stderr
    assert (tmp_path / "taken").read_text() == "mine"


def test_without_the_cross_compiler_only_the_firmware_is_left_out(checkout, build_folder, tmp_path):
    def installed(folder):
        return {Path(path).name for path in json.loads((folder / listing).read_text()).values()}

    listing = "meson-info/intro-installed.json"
    (tmp_path / "bin").mkdir()
    for program in Path("/usr/bin").iterdir():
        if not program.name.startswith("riscv64-"):
            (tmp_path / "bin" / program.name).symlink_to(program)
    env = os.environ | {"PATH": str(tmp_path / "bin")}
    done = run("meson", "setup", tmp_path / "build", checkout, env=env)
    assert done.returncode == 0, done.stdout
    assert "leaving out the RISC-V firmware" in done.stdout
    missing = installed(build_folder) - installed(tmp_path / "build")
    assert missing == {"rom.bin", "rv64.bin", "rv64.elf"}


def test_a_build_without_the_firmware_names_the_compiler(tessera_vm, tmp_path):
    folder = tmp_path / "tools/tessera-vm"
    folder.mkdir(parents=True)
    shutil.copy(tessera_vm, folder)
    done = run(folder / "tessera-vm", "--firmware=riscv", "--devices=0", "--", "true")
    assert done.returncode == 125
    assert "gcc-riscv64-unknown-elf" in done.stderr


@pytest.mark.parametrize(
    ("ram", "options", "words"),
    [
        (768 << 20, "", "power of two"),
        (16 << 30, "", "at most 8G of RAM"),
        (1 << 30, "--memory=8G", "at most 8190M"),
        (1 << 30, "--guest-ram-size=2G", "shorter than --guest-ram-size"),
        (1 << 30, "--riscv-rom=absent", "cannot read the boot ROM, absent"),
    ],
)
def test_the_card_refuses_what_its_processor_cannot_use(
    build_folder, firmware, tmp_path, ram, options, words
):
    (tmp_path / "ram").touch()
    os.truncate(tmp_path / "ram", ram)
    argv = [build_folder / "tools/tessera-device/tessera-device", "--socket=socket"]
    argv += ["--guest-ram=ram", "--riscv-rom", firmware / "rom.bin", *options.split()]
    done = run(*argv, cwd=tmp_path)
    assert done.returncode == 1
    assert words in done.stderr
