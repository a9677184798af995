# SPDX-License-Identifier: MIT
"""tessera doctor. Each fault is caused in a guest, or else mounted over what the kernel shows."""

import json
import lzma
import re
import struct
import subprocess
import zlib
from pathlib import Path

import pytest
from guest import CARD, DUMP, LOAD_MODULE, NOBODY, OTHER_CARD, PCI, WITHOUT_CARDS, apart

SECURE_BOOT = "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
UNLOAD_MODULE = "/run/tessera-vm/busybox rmmod tessera"
NODE = "/dev/accel/accel0"
DOCTOR = "tessera doctor --json 2>/dev/null"


class Findings:
    def __init__(self, guest, *commands):
        status, output = guest.attempt(apart(*commands) if len(commands) > 1 else commands[0])
        report = json.loads(output)
        self.checks = report["checks"]
        self.faults = [check["name"] for check in self.checks if check["status"] == "fault"]
        assert (status, report["ok"]) == ((1, False) if self.faults else (0, True))

    def expect(self, name, status, detail, fix=""):
        check = next(check for check in self.checks if check["name"] == name)
        assert check["status"] == status, check
        assert detail in check["detail"], check
        assert fix in check.get("fix", ""), check
        return check.get("fix")


def showing(path, content):
    return f"printf '{content}' >shown$$; mount --bind shown$$ {path}; rm shown$$"


def hiding(folder, path, content):
    return f"mount -t tmpfs none {folder}; mkdir -p $(dirname {path}); printf '{content}' >{path}"


def installing(guest, *files):
    """Commands after which /lib has no module or firmware but these (path, content) pairs."""
    commands = ["mount -t tmpfs none /mnt", "mkdir -p /mnt/modules /mnt/firmware /mnt/modprobe.d"]
    commands.append("mount -t overlay -o lowerdir=/mnt:/usr/lib overlay /usr/lib")
    commands += [
        f"mount -t tmpfs none /lib/{name}" for name in ("modules", "firmware", "modprobe.d")
    ]
    for path, content in files:
        name = f"file{zlib.crc32(content)}"
        (guest.folder / name).write_bytes(content)
        commands.append(f"install -D {guest.folder / name} /lib/{path}")
    return "\n".join([*commands, "! test -d /lib/modules/$(uname -r) || depmod 2>/dev/null"])


@pytest.fixture(scope="module")
def signed_module(tessera_vm):
    """Any module of the guest's kernel will do, since it is only looked at."""
    headers = subprocess.check_output([tessera_vm, "--print-path", "headers"], text=True)
    stock = Path(headers.strip()).parents[2]
    return lzma.decompress(next(stock.glob("**/pci-stub.ko.xz")).read_bytes())


def module_file(content):
    return "modules/$(uname -r)/updates/dkms/tessera.ko", content


def image_file(version=0x10000, damage=bytes):
    rest = struct.pack("<II32s16x", 64 + 4, version, b"7.7") + b"code"
    return "firmware/tessera/rv64.bin", damage(b"TSFW" + struct.pack("<I", zlib.crc32(rest)) + rest)


def follow(guest, fix):
    guest.run(fix.replace("sudo ", ""))


def test_a_healthy_machine_has_no_fault_and_no_warning(guest):
    found = Findings(guest, installing(guest), DOCTOR)
    assert {check["status"] for check in found.checks} <= {"ok", "note"}
    found.expect("cards", "ok", "2 on the PCI bus")
    for name in "kernel", "module", "iommu", "driver", "permissions", "io_uring", "locked_memory":
        found.expect(name, "ok", "")


def test_having_no_card_is_no_fault_whatever_the_kernel(guest):
    found = Findings(guest, WITHOUT_CARDS, f"ulimit -l 64; {NOBODY} setarch --uname-2.6 {DOCTOR}")
    assert {check["status"] for check in found.checks} == {"ok", "note"}
    found.expect("embedded", "ok", "it starts")
    found.expect("cards", "note", "embedded device", "tessera-vm")
    found.expect("kernel", "note", "too old", "6.12")
    text = guest.run(apart(WITHOUT_CARDS, "tessera doctor"))
    assert text.endswith("Programs can run on the embedded device.\n")


def test_a_fault_is_coloured_only_on_a_terminal(guest):
    command = "TERM=linux TESSERA_DEVICE=tpu tessera doctor"
    text = guest.run(command, status=1)
    assert re.search(r'^fault +default_device .*"tpu".*\n +fix: unset it', text, re.MULTILINE)
    assert text.endswith("tessera: found 1 fault\n")
    assert "\x1b" not in text
    assert "\x1b[1;31mfault" in guest.run(f"script -qec '{command}' /dev/null", status=1)


def test_a_device_that_is_not_listed_may_still_be_the_default(guest):
    found = Findings(guest, f"TESSERA_DEVICE=embedded:stock {DOCTOR}")
    found.expect("default_device", "ok", "embedded:stock")


def test_a_bad_setting_is_named(guest):
    found = Findings(guest, f"TESSERA_THREADS=many TESSERA_SUBMIT=post {DOCTOR}")
    found.expect("embedded", "fault", "does not start", "TESSERA_THREADS")
    found.expect("driver", "fault", "cannot open it", "TESSERA_SUBMIT")


def test_kernel_too_old_or_without_an_option(guest):
    Findings(guest, f"setarch --uname-2.6 {DOCTOR}").expect("kernel", "fault", "2.6.", "6.12")
    config = hiding("/boot", "/boot/config-$(uname -r)", "CONFIG_DRM_ACCEL=y\\n")
    Findings(guest, config, DOCTOR).expect("kernel", "fault", "lacks", "CONFIG_IO_URING=y")


ENFORCING = showing("/sys/module/module/parameters/sig_enforce", "Y\\n")
LOCKED_DOWN = hiding(
    "/sys/kernel/security", "/sys/kernel/security/lockdown", "none [integrity] confidentiality\\n"
)


def test_module_missing_not_loaded_blacklisted_or_refused(guest, signed_module):
    blacklist = "modprobe.d/no.conf", b"blacklist tessera\n"
    module = module_file(signed_module)
    guest.run(UNLOAD_MODULE)
    try:
        missing = Findings(guest, installing(guest), DOCTOR)
        unloaded = Findings(guest, installing(guest, module), DOCTOR)
        unsigned = module_file(signed_module[:-1])
        refused = Findings(guest, installing(guest, unsigned, blacklist), ENFORCING, DOCTOR)
    finally:
        guest.run(LOAD_MODULE)
    missing.expect("module", "fault", "not installed", "apt install tessera-dkms")
    missing.expect("driver", "fault", "no driver", "load the module")
    unloaded.expect("module", "fault", "not loaded", "modprobe tessera")
    refused.expect("module", "fault", "blacklisted", "/etc/modprobe.d")
    refused.expect("module_signing", "fault", "is not signed", "mokutil --import")
    assert refused.faults[0] == "module_signing"


def test_lockdown_and_secure_boot_want_a_key_that_the_kernel_has(guest, signed_module):
    found = Findings(guest, installing(guest, module_file(signed_module)), LOCKED_DOWN, DOCTOR)
    found.expect("secure_boot", "ok", "off")
    found.expect("lockdown", "note", "integrity", "lockdown=")
    found.expect("module_signing", "ok", "signed by")

    foreign = module_file(signed_module.replace(b"Build time", b"Some other"))
    secure = hiding("/sys/firmware", SECURE_BOOT, "\\006\\000\\000\\000\\001")
    found = Findings(guest, installing(guest, foreign), LOCKED_DOWN, secure, DOCTOR)
    found.expect("secure_boot", "note", "on,", "mokutil --import")
    found.expect("lockdown", "note", "integrity", "Secure Boot off")
    found.expect("module_signing", "warning", "Some other", "mokutil --import")


@pytest.mark.parametrize(
    ("image", "status", "detail", "fix"),
    [
        (image_file(), "ok", "release 7.7", ""),
        (image_file(damage=lambda image: image[:-1] + b"!"), "warning", "checksum", "reinstall"),
        (image_file(damage=lambda image: image[:-1]), "warning", "wrong size", "reinstall"),
        (image_file(damage=lambda image: image[1:]), "warning", "no image header", "reinstall"),
        (image_file(0x20001), "warning", "version 2.1, and this release 1.", "one release"),
    ],
    ids=["sound", "changed", "cut", "foreign", "newer"],
)
def test_firmware_image_is_checked(guest, image, status, detail, fix):
    Findings(guest, installing(guest, image), DOCTOR).expect("firmware", status, detail, fix)


def test_firmware_missing_for_a_card_with_a_boot_rom(guest):
    guest.unbind(CARD)
    try:
        guest.inject("stick 5")
        guest.run(apart(installing(guest), f"echo {CARD} >/sys/bus/pci/drivers_probe"))
        found = Findings(guest, installing(guest), DOCTOR)
    finally:
        guest.inject("heal")
        guest.bind(CARD)
    found.expect("firmware", "fault", "waiting for tessera/rv64.bin", "install tessera-firmware")
    assert found.faults == ["firmware", "driver"]


def test_iommu_translation_and_its_fix(guest):
    guest.unbind(CARD)
    guest.bind(CARD, "DMA")
    found = Findings(guest, DOCTOR)
    fix = found.expect("iommu", "fault", "translates", "iommu=pt")
    found.expect("driver", "fault", "DMA does not work")
    follow(guest, fix.partition("for now: ")[2])
    assert not Findings(guest, DOCTOR).faults


def test_another_driver_and_its_fix(guest):
    guest.unbind(CARD)
    guest.run(f"echo pci-stub >{PCI}/{CARD}/driver_override")
    guest.bind(CARD)
    follow(guest, Findings(guest, DOCTOR).expect("driver", "fault", "pci-stub has it"))
    assert not Findings(guest, DOCTOR).faults


def test_shared_memory_with_the_same_pci_id_is_not_taken_for_a_card(guest):
    guest.unbind(OTHER_CARD)
    try:
        guest.inject("set 0 0", card=1)
        found = Findings(guest, DOCTOR)
    finally:
        guest.inject("heal", card=1)
        guest.bind(OTHER_CARD)
    found.expect("cards", "ok", "1 on the PCI bus")
    assert not found.faults


def test_a_failed_card_and_its_fix(guest):
    guest.inject("stick 4")
    try:
        guest.inject("crash")
        guest.wait_until(f"grep -x failed {PCI}/{CARD}/state && test -e {DUMP}")
        found = Findings(guest, DOCTOR)
        # Now and then it is "resetting", as the driver tries again.
        guest.wait_until("tessera top --interval 0.01 >shown && grep -E 'accel0 +failed' shown")
        assert "does not come back" in guest.run("tessera reset --device accel0", status=1)
    finally:
        guest.inject("heal")
    follow(guest, found.expect("driver", "fault", "did not boot", "tessera reset").split(";")[0])
    Findings(guest, DOCTOR).expect("driver", "warning", "recent failure", "tessera dump")
    guest.discard_dump()


def test_permissions_and_their_fixes(guest):
    own_node = [f"cp -a {NODE} node", "mount -t tmpfs none /dev/accel", f"mv node {NODE}"]
    doctor = f"{NOBODY} {DOCTOR}"
    found = Findings(guest, doctor)
    found.expect("permissions", "fault", f"{NODE} (mode 0600", "udev rule")
    assert set(found.faults) == {"permissions"}

    shared = [*own_node, f"chgrp 4242 {NODE}; chmod 660 {NODE}"]
    outside = Findings(guest, *shared, showing("/etc/group", "render:x:4242:\\n"), doctor)
    outside.expect("permissions", "fault", "group render", "usermod -aG render")
    joined = Findings(guest, *shared, showing("/etc/group", "render:x:4242:nobody\\n"), doctor)
    joined.expect("permissions", "fault", "group render", "this session began before")
    member = Findings(guest, *shared, doctor.replace("--clear-groups", "--groups=4242"))
    member.expect("permissions", "ok", "may open")
    contained = Findings(guest, "mount -t tmpfs none /dev/accel", DOCTOR)
    contained.expect("permissions", "fault", "No such file", f"--device {NODE}")


def test_locked_memory_limit(guest):
    low = Findings(guest, f"ulimit -l 64; {NOBODY} {DOCTOR}")
    low.expect("locked_memory", "warning", "64 KiB", "ulimit -l")
    Findings(guest, f"ulimit -l 8192; {NOBODY} {DOCTOR}").expect("locked_memory", "note", "8 MiB")


def test_io_uring_forbidden_and_its_fix(guest):
    guest.run("echo 2 >/proc/sys/kernel/io_uring_disabled")
    try:
        falling_back = Findings(guest, DOCTOR)
        demanded = Findings(guest, f"TESSERA_SUBMIT=io_uring {DOCTOR}")
        guest.run("echo 1 >/proc/sys/kernel/io_uring_disabled")
        for_a_group = Findings(guest, f"{NOBODY} {DOCTOR}")
    finally:
        guest.run("echo 0 >/proc/sys/kernel/io_uring_disabled")
    falling_back.expect("io_uring", "warning", "by ioctl", "kernel.io_uring_disabled=0")
    demanded.expect("io_uring", "fault", "demands it", "kernel.io_uring_disabled=0")
    for_a_group.expect("io_uring", "warning", "by ioctl", "kernel.io_uring_group")
