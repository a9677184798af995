# SPDX-License-Identifier: MIT
"""Guests that stay up for many tests, each with a shell that takes one command at a time."""

import json
import re
import shlex
import shutil
import subprocess
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

MARK = "@@ end"


class Guest:
    """The first card is the one that tests break."""

    address = "0000:01:00.0"
    sysfs = f"/sys/bus/pci/devices/{address}"
    as_nobody = "/usr/bin/setpriv --reuid=65534 --regid=65534 --clear-groups"

    def __init__(self, shell):
        self.shell = shell

    def read_part(self):
        text = ""
        while MARK not in text:
            line = self.shell.stdout.readline()
            assert line, "the guest has stopped"
            text += line
        return text.rsplit(MARK, 1)

    def run(self, command, status=0):
        script = f"{{ {command}\n}} </dev/null 2>/run/errors; echo {MARK} $?"
        script += f"; [ ! -s /run/errors ] || cat /run/errors; echo {MARK}"
        print(script, file=self.shell.stdin, flush=True)
        (out, code), (errors, _) = self.read_part(), self.read_part()
        assert int(code) == status, out + errors
        return SimpleNamespace(out=out, errors=errors)

    def json(self, command, status=0):
        return json.loads(self.run(f"{command} --json", status).out)

    def inject(self, line):
        reply = self.run(f"echo {shlex.quote(line)} >&7; read -r reply <&7; echo $reply").out
        assert reply.startswith("ok"), reply
        return int(reply[2:].strip() or "0")

    def await_register(self, name, decoded):
        """Return once the register reads so. The watch prints on as the heartbeat goes."""
        self.run(
            f"timeout 60 tessera regs {name} heartbeat --watch | grep -q '{name} .* {decoded}$'"
        )

    def load(self):
        self.run("[ -e /sys/module/tessera ] || insmod /run/tessera-vm/tessera.ko")

    def unload(self):
        self.run("[ ! -e /sys/module/tessera ] || rmmod tessera")

    def rescan(self):
        self.run(f"echo 1 >{self.sysfs}/remove; echo 1 >/sys/bus/pci/rescan")


@contextmanager
def boot(build_folder, *options):
    vm = [build_folder / "tools/tessera-vm/tessera-vm", "--timeout=1500", *options]
    files = [str(build_folder / "tools/tessera/tessera"), shutil.which("setpci")]
    files += re.findall(r"=> (/.*) \(", subprocess.check_output(["ldd", files[0]], text=True))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*vm, "--", "/run/tessera-vm/bin/sh"], **pipes) as shell:
        guest = Guest(shell)
        # From the guest's own memory it starts sooner, and any user may run it.
        guest.run(shlex.join(["cp", *files, "/dev/shm"]))
        guest.run("export LD_LIBRARY_PATH=/dev/shm PATH=/dev/shm:/run/tessera-vm/bin")
        guest.run("exec 7<>/dev/tessera-control0; cd /")
        yield guest
    assert shell.returncode == 0, "the guest's kernel had something to report"


@pytest.fixture(scope="session")
def plain_guest(build_folder):
    with boot(build_folder, "--device-memory=48M") as guest:
        yield guest


@pytest.fixture
def bare(plain_guest):
    """A healthy card with no driver."""
    plain_guest.unload()
    yield plain_guest
    plain_guest.inject("heal")


@pytest.fixture
def bound(plain_guest):
    plain_guest.load()
    yield plain_guest
    plain_guest.inject("heal")


@pytest.fixture(scope="module")
def rom_guest(build_folder):
    """Two cards with boot ROMs, an IOMMU, and a kernel that lets root map what a driver has."""
    options = ["--firmware=riscv", "--devices=2", "--device-memory=16M", "--iommu"]
    with boot(build_folder, *options, "--append=iommu=pt", "--append=iomem=relaxed") as guest:
        yield guest
