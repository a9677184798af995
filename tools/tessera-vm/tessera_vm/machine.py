# SPDX-License-Identifier: MIT
"""Start QEMU and the cards. They share only descriptors, so there is no file to leave behind."""

import os
import re
import socket
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from . import riscv
from .processes import child, find_program

MAX_CARDS = 8  # the functions of the one slot that holds their root ports
STREAMS = ("stdin", "stdout", "stderr", "report")
KERNEL_OPTIONS = "console=ttyS0 panic=-1 oops=panic mitigations=off no_timer_check"
CPUINFO = Path("/proc/cpuinfo")


@dataclass(frozen=True)
class Hardware:
    cpus: int
    memory: int
    cards: int
    card_command: list[str]
    riscv_files: riscv.Files | None  # unless the firmware runs on the host
    firmware_log: Path | None
    gdb: Path | None
    iommu: bool
    disk: Path | None
    terminal: bool  # whether standard output is a terminal in the guest too


@dataclass(frozen=True)
class Machine:
    cards: list[subprocess.Popen[bytes]]
    streams: dict[str, socket.socket]  # our end of each of STREAMS, and of "console"


def accelerator() -> list[str]:
    """Choose the processor. With five-level paging, KASAN can give a false report at boot."""
    # Inside another hypervisor /dev/kvm may exist and not work.
    capable = re.search(r"^flags.*\b(vmx|svm)\b", CPUINFO.read_text(), re.MULTILINE)
    if capable and os.access("/dev/kvm", os.R_OK | os.W_OK):
        return ["-accel", "kvm", "-cpu", "host,la57=off"]
    # QEMU emulates "rep movsb" a byte at a time, so the guest is better off without ERMS.
    return ["-accel", "tcg", "-cpu", "max,la57=off,erms=off"]


def clock_options() -> str:
    """Give the guest the rate of its time-stamp counter, which is the host's.

    On a busy host its own measurement goes wrong. On x86, BogoMIPS is twice the rate in MHz.
    """
    match = re.search(r"^bogomips\s*: ([\d.]+)", CPUINFO.read_text(), re.MULTILINE)
    return f"tsc=reliable tsc_early_khz={float(match[1]) * 500:.0f}" if match else ""


class CommandLine:
    """QEMU's arguments, and the descriptors that they name. The stack closes our copies."""

    def __init__(self, stack: ExitStack) -> None:
        self.stack = stack
        self.argv = [str(find_program("qemu-system-x86_64", "qemu-system-x86"))]
        self.fds: list[int] = []

    def add(self, *arguments: str) -> None:
        self.argv += arguments

    def memory_file(self, name: str, size: int, content: bytes = b"") -> int:
        with open(fd := os.memfd_create(name), "wb", closefd=False) as file:
            self.stack.callback(os.close, fd)
            file.write(content)
            file.truncate(size)
        self.fds.append(fd)
        return fd

    def chardev(self, name: str) -> socket.socket:
        """Add a character device, and return its other end."""
        ours, theirs = socket.socketpair()
        self.fds.append(self.stack.enter_context(theirs).fileno())
        self.add("-chardev", f"socket,id={name},fd={theirs.fileno()}")
        return ours

    def port(self, name: str, kind: str = "virtserialport") -> socket.socket:
        """Add what the guest calls /dev/tessera-NAME, and return its other end."""
        ours = self.chardev(name)
        self.add("-device", f"{kind},chardev={name},name=tessera-{name}")
        return ours


def add_board(line: CommandLine, hardware: Hardware, ram: int) -> None:
    line.add(*accelerator(), "-smp", str(hardware.cpus), "-machine", "q35,memory-backend=ram")
    backend = f"memory-backend-file,id=ram,size={hardware.memory},share=on"
    line.add("-object", f"{backend},mem-path=/proc/self/fd/{ram}")
    line.add("-nodefaults", "-no-user-config", "-no-reboot", "-nic", "none", "-display", "none")
    # With ACPI hotplug off, the kernel drives the root ports itself, as on a server.
    line.add("-global", "ICH9-LPC.acpi-pci-hotplug-with-bridge-support=off")
    if hardware.iommu:
        line.add("-device", "intel-iommu")
    if hardware.disk:
        name = str(hardware.disk.resolve(strict=True)).replace(",", ",,")
        line.add("-drive", f"if=virtio,format=raw,cache=unsafe,file={name}")
    share = "local,security_model=none,multidevs=remap"
    line.add("-virtfs", f"{share},mount_tag=root,path=/,readonly=on")
    line.add("-virtfs", f"{share},mount_tag=cwd,path=.")
    line.add("-device", f"virtio-serial-pci,max_ports={1 + len(STREAMS) + hardware.cards}")


def add_card(line: CommandLine, index: int) -> tuple[socket.socket, socket.socket]:
    """Add a card behind its own root port, and return the card's two sockets."""
    port = f"pcie-root-port,id=port{index},chassis={index + 1},addr=10.{index},multifunction=on"
    line.add("-device", port)
    link = line.chardev(f"card{index}")
    line.add("-device", f"ivshmem-doorbell,bus=port{index},chardev=card{index},vectors=1")
    return link, line.port(f"control{index}")


def ram_file_size(hardware: Hardware) -> int:
    """A RISC-V card sees the file as a BAR, whose size is a power of two. The excess is a hole."""
    return 1 << (hardware.memory - 1).bit_length() if hardware.riscv_files else hardware.memory


def card_extras(stack: ExitStack, hardware: Hardware, index: int) -> riscv.CardExtras:
    if not hardware.riscv_files:
        return riscv.CardExtras()
    extras = riscv.card_extras(
        stack, index, hardware.riscv_files, hardware.firmware_log, hardware.gdb
    )
    extras.argv += ["--guest-ram-size", str(hardware.memory)]
    return extras


@contextmanager
def start(hardware: Hardware, image: Path, initramfs: bytes, options: str) -> Iterator[Machine]:
    with ExitStack() as running:
        with ExitStack() as handed_over:
            line = CommandLine(handed_over)
            ram = line.memory_file("guest-ram", ram_file_size(hardware))
            add_board(line, hardware, ram)
            initrd = line.memory_file("initramfs", len(initramfs), initramfs)
            line.add("-kernel", str(image), "-initrd", f"/proc/self/fd/{initrd}")
            line.add("-append", f"{KERNEL_OPTIONS} {clock_options()} {options}")
            line.add("-serial", "chardev:console")

            streams = {"console": running.enter_context(line.chardev("console"))}
            for name in STREAMS:
                is_terminal = name == "stdout" and hardware.terminal
                stream = line.port(name, "virtconsole" if is_terminal else "virtserialport")
                streams[name] = running.enter_context(stream)

            cards = []
            for index in range(hardware.cards):
                link, control = (
                    handed_over.enter_context(s).fileno() for s in add_card(line, index)
                )
                extras = card_extras(running, hardware, index)
                argv = [*hardware.card_command, *extras.argv, "--guest-ram", f"/proc/self/fd/{ram}"]
                argv += ["--socket-fd", str(link), "--control-fd", str(control)]
                fds = [ram, link, control, *extras.fds]
                cards.append(running.enter_context(child(argv, output=2, fds=fds)))
            running.enter_context(child(line.argv, output=2, fds=line.fds))
        yield Machine(cards, streams)
