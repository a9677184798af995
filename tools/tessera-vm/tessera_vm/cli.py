# SPDX-License-Identifier: MIT
"""One run of tessera-vm, from its options to its exit status."""

import os
import shutil
import signal
from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path
from types import FrameType
from typing import NoReturn

from . import initramfs, kernels, machine, modules, riscv, session
from .messages import EXIT_FAILURE, VmError, say
from .options import parse

HOST_FILE_MODULES = ("9pnet_virtio", "9p", "overlay")
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@dataclass(frozen=True)
class Installation:
    module_source: Path
    device_program: Path
    riscv_files: riscv.Files
    version: str


class Stopped(BaseException):
    """A signal asked us to stop. Its number is the argument."""


def stop(number: int, _frame: FrameType | None) -> NoReturn:
    # A second signal must not interrupt the clean-up.
    for other in STOP_SIGNALS:
        signal.signal(other, signal.SIG_IGN)
    raise Stopped(number)


def die_of(number: int) -> int:
    """End as the signal would have ended us, which is how a shell knows to stop its script."""
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    return 128 + number


def describe_hardware(options: Namespace, installation: Installation) -> machine.Hardware:
    if options.card_program and not options.card_program.is_file():
        raise VmError(f"cannot find {options.card_program} (--card-program)")
    card = (options.card_program or installation.device_program).absolute()
    if options.devices and not card.is_file():
        raise VmError(f"cannot find {os.path.normpath(card)} (build or install Tessera again)")
    if options.firmware == "riscv":
        riscv.check(installation.riscv_files)
    memory = ["--memory", f"{options.device_memory >> 20}M"] if options.device_memory else []
    return machine.Hardware(
        cpus=options.cpus,
        memory=options.memory,
        cards=options.devices,
        card_command=[os.path.normpath(card), *memory, *options.device_arg],
        riscv_files=installation.riscv_files if options.firmware == "riscv" else None,
        firmware_log=options.firmware_log,
        gdb=options.gdb,
        iommu=options.iommu,
        disk=options.disk,
        terminal=os.isatty(1),
    )


def describe_job(
    options: Namespace, driver: bytes | None, files: riscv.Files | None
) -> initramfs.Job:
    return initramfs.Job(
        command=options.command,
        environment=os.environ | {"TESSERA_DEVICE": "accel0"},
        directory=os.getcwd(),
        driver=driver,
        driver_options=(riscv.PATIENT_DRIVER if options.gdb else []) + options.module_option,
        firmware={riscv.IMAGE_NAME: files.image.read_bytes()} if files else {},
        cards=options.devices,
        terminal=shutil.get_terminal_size() if os.isatty(1) else None,
        coverage=options.coverage is not None,
        # No text ends in 0xff, so a prompt is never held back as the start of the mark.
        end_mark=b"\xff" + os.urandom(16).hex().encode(),
    )


def kernel_options(options: Namespace) -> str:
    # Level 5 passes warnings and worse. Each byte on the emulated serial port is slow.
    words = [f"loglevel={8 if options.verbose else 5}", "printk.devkmsg=on"]
    words.append(f"firmware_class.path=/{initramfs.FIRMWARE}")
    if options.iommu:
        words.append("intel_iommu=on")
    return " ".join(words + options.append)


def save_coverage(folder: Path, built: Path, counts: dict[str, bytes]) -> None:
    for name, content in counts.items():
        (folder / name).write_bytes(content)
    for notes in built.glob("*.gcno"):
        shutil.copy(notes, folder)


def run(options: Namespace, installation: Installation) -> int:
    if options.print_path == "source":
        print(kernels.source())
        return 0
    if options.kernel:
        kernel = kernels.unpacked(options.kernel)
    else:
        kernel = kernels.debug() if options.debug_kernel else kernels.stock()
    if options.print_path == "headers":
        print(kernel.headers)
        return 0

    hardware = describe_hardware(options, installation)
    if options.coverage:
        options.coverage.mkdir(parents=True, exist_ok=True)
    built, driver, needed = None, None, [*HOST_FILE_MODULES, *options.load]
    if options.disk:
        needed.append("virtio_blk")
    if not options.no_module:
        built = modules.build(installation.module_source, kernel, options.coverage is not None)
        driver = (built / "tessera.ko").read_bytes()
        needed += modules.needs(driver)
    job = describe_job(options, driver, hardware.riscv_files)
    archive = initramfs.pack(job, modules.in_load_order(kernel, needed))

    with machine.start(hardware, kernel.image, archive, kernel_options(options)) as guest:
        outcome = session.follow(
            guest, job.end_mark, hardware.terminal, options.verbose, options.timeout
        )
    if options.coverage and built:
        save_coverage(options.coverage, built, outcome.coverage)
    return outcome.exit_status()


def fill_standard_descriptors() -> None:
    """Keep a socket from taking the number of a standard stream that the caller closed."""
    while (fd := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(fd, True)
    os.close(fd)


def main(installation: Installation) -> int:
    fill_standard_descriptors()
    options = parse(installation.version)
    try:
        for number in STOP_SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, stop)
        # In the background, reading the terminal then fails, and the guest sees an end of file.
        signal.signal(signal.SIGTTIN, signal.SIG_IGN)
        return run(options, installation)
    except Stopped as stopped:
        return die_of(stopped.args[0])
    except BrokenPipeError:
        return die_of(signal.SIGPIPE)
    except VmError as error:
        say(str(error))
        return error.status
    except OSError as error:
        say(f"{error.filename}: {error.strerror}" if error.filename else str(error.strerror))
        return EXIT_FAILURE
