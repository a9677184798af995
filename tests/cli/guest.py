# SPDX-License-Identifier: MIT
"""A guest with two cards that takes one shell command after another, so tests share a boot."""

import base64
import json
import shlex
import subprocess
import time

import samples

CARD, OTHER_CARD = "0000:01:00.0", "0000:02:00.0"
PCI = "/sys/bus/pci/devices"
DUMP = f"{PCI}/{CARD}/devcoredump/data"
WITHOUT_CARDS = f"mount -t tmpfs none /sys/class/accel; mount -t tmpfs none {PCI}"
NOBODY = "setpriv --reuid=65534 --regid=65534 --clear-groups"
LOAD_MODULE = "/run/tessera-vm/busybox insmod /run/tessera-vm/tessera.ko"
PATIENCE_SECONDS = 120

ENDLESS = """
func.func @main() -> tensor<512x1024xf32> {
  %start = stablehlo.iota dim = 0 : tensor<512x1024xf32>
  %end = stablehlo.while(%x = %start) : tensor<512x1024xf32>
  cond {
    %true = stablehlo.constant dense<true> : tensor<i1>
    stablehlo.return %true : tensor<i1>
  } do {
    %y = stablehlo.negate %x : tensor<512x1024xf32>
    stablehlo.return %y : tensor<512x1024xf32>
  }
  return %end : tensor<512x1024xf32>
}
"""


def quote(name):
    """A word of the shell's for any bytes."""
    return '"$(printf "' + "".join(f"\\{byte:03o}" for byte in name) + '")"'


def apart(*commands):
    """One command that runs these with mounts of their own."""
    return "unshare -m sh -ec " + shlex.quote("\n".join(commands))


class Guest:
    def __init__(self, build, folder):
        samples.write(folder / "endless.mlir", ENDLESS)
        vm = [build / "tools/tessera-vm/tessera-vm", "--devices=2", "--iommu", "--timeout=1500"]
        vm += ["--device-memory=256M", "--device-arg=--threads=1", "--load=pci-stub"]
        pipe = subprocess.PIPE
        self.shell = subprocess.Popen([*vm, "--", "sh"], stdin=pipe, stdout=pipe, cwd=folder)
        self.folder = folder
        self.started = []
        # Other users may have no way into the build folder.
        files = [build / "tools/tessera/tessera", build / "userspace/libtessera.so.0"]
        self.send("export PATH=/run/bin:$PATH:/usr/sbin LD_LIBRARY_PATH=/run/bin LC_ALL=C.UTF-8")
        self.send("export TESSERA_CACHE_DIR=; unset TESSERA_DEVICE NO_COLOR")
        self.run(f"mkdir -m 777 /run/bin; cp {shlex.join(map(str, files))} endless.mlir /run/bin")
        self.send("cd /run/bin")
        for card in CARD, OTHER_CARD:
            self.bind(card)

    def close(self):
        self.shell.communicate(timeout=PATIENCE_SECONDS)
        assert self.shell.returncode == 0

    def send(self, line):
        self.shell.stdin.write(line.encode() + b"\n")
        self.shell.stdin.flush()

    def attempt(self, command):
        """Returns the exit status, and both outputs as one."""
        self.send(f"({command}\n) </dev/null >/run/out 2>&1; echo $? $(base64 -w0 /run/out)")
        status, *output = self.shell.stdout.readline().split()
        self.send("rm /run/out")
        return int(status), base64.b64decode(b"".join(output))

    def run(self, command, status=0):
        """Checks the exit status, and that the output is UTF-8."""
        actual, output = self.attempt(command)
        assert actual == status, output
        return output.decode()

    def json(self, command, status=0):
        return json.loads(self.run(f"{command} --json 2>/dev/null", status))

    def wait_until(self, command):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.attempt(command)[0]:
            assert time.monotonic() < deadline, command
            time.sleep(0.1)

    def bind(self, card, group="identity"):
        self.run(f"echo {group} >{PCI}/{card}/iommu_group/type")
        self.run(f"echo {card} >/sys/bus/pci/drivers_probe")

    def unbind(self, card):
        self.run(f"echo {card} >{PCI}/{card}/driver/unbind")

    def discard_dump(self):
        self.wait_until(f"echo 1 >{DUMP}; ! test -L {PCI}/{CARD}/devcoredump")

    def inject(self, fault, card=0):
        reply = self.run(f"exec 3<>/dev/tessera-control{card}; echo {fault} >&3; head -1 <&3")
        assert reply == "ok\n"

    def start(self, command):
        pid = int(self.run(f"{command} >>/run/background 2>&1 & echo $!"))
        self.started.append(pid)
        return pid

    def start_busy(self, name=b"busy"):
        self.run(f"ln -sf tessera {quote(name)}")
        pid = self.start(f"./{quote(name)} run endless.mlir --out never")
        # Loading the program takes far less than 0.1 s of the card's time, unless the host holds
        # the card up meanwhile. Only the launch goes on after that.
        used = f"cat /proc/{pid}/fdinfo/* | grep -E 'engine-compute:.[0-9]{{9}}'"
        self.wait_until(f'a=$({used}) && sleep 0.1 && test "$a" != "$({used})"')
        return pid

    def start_idle(self, redirections="3</dev/accel/accel0"):
        pid = self.start(f"sleep 1000 {redirections}")
        self.wait_until(f"grep -x sleep /proc/{pid}/comm")
        return pid

    def end_processes(self):
        while self.started:
            pid = self.started.pop()
            self.wait_until(f"kill {pid}; ! ls /proc/{pid}/fd/0")
        self.wait_until("! grep -vx 0 /sys/class/accel/*/device/contexts")
