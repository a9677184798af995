# SPDX-License-Identifier: MIT
"""The tools on a machine with two cards, whose firmware the driver must load."""

import re

FIRMWARE_PATH = "/sys/module/firmware_class/parameters/path"


def details(report):
    return {rung["name"]: f"{rung['status']}: {rung['detail']}" for rung in report["rungs"]}


def test_a_rom_that_waits_is_healthy_and_its_memory_is_tested(rom_guest):
    rom_guest.unload()
    rungs = details(rom_guest.json("tessera selftest --device 02:00.0", status=1))
    assert rungs["heartbeat"].startswith("passed: the boot ROM runs")
    assert re.match(r'passed: .*"rom"', rungs["reset"])
    assert re.match(r"passed: .* 16 MiB", rungs["memory"])
    assert rungs["driver"] == "failed: the module is not loaded"
    assert "waiting for an image" in rom_guest.run("tessera regs --log --device 01:00.0").out


def test_the_log_can_be_followed_while_the_driver_loads_the_firmware(rom_guest):
    rom_guest.unload()
    rom_guest.run(f"tessera regs --log --watch --device {rom_guest.address} >/run/log & watch=$!")
    rom_guest.run("until [ -s /run/log ]; do usleep 100000; done")
    links = int(rom_guest.run("grep 'link up' /run/log | wc -l").out)
    rom_guest.load()
    rom_guest.run(f"until [ $(grep -c 'link up' /run/log) -gt {links} ]; do usleep 100000; done")
    rom_guest.run("kill $watch")


def test_a_name_that_no_card_has_is_not_guessed_at(rom_guest):
    rom_guest.unload()
    assert "tessera pci" in rom_guest.run("tessera selftest --device accel0", status=1).errors


def test_a_missing_image_stops_at_driver(rom_guest):
    rom_guest.unload()
    path = rom_guest.run(f"cat {FIRMWARE_PATH}").out.strip()
    rom_guest.run(f"mount -t tmpfs tmpfs {path}/tessera")
    rom_guest.load()
    rom_guest.run(f"umount {path}/tessera")
    rungs = details(rom_guest.json(f"tessera selftest --device {rom_guest.address}", status=1))
    assert re.match(r"failed: .*cannot read the firmware", rungs["driver"])
    rom_guest.unload()


def test_the_loaded_firmware_climbs_to_the_top(rom_guest):
    rom_guest.load()
    report = rom_guest.json("tessera selftest --device accel1 --wait 120")
    assert report["location"] == "0000:02:00.0"
    assert details(report)["doorbell"].startswith("passed")
    assert details(report)["fft"].startswith("passed")


def test_pci_shows_each_card_and_its_iommu_group(rom_guest):
    cards = rom_guest.json("tessera pci")["cards"]
    assert [card["location"] for card in cards] == ["0000:01:00.0", "0000:02:00.0"]
    link = rom_guest.run(f"readlink {rom_guest.sysfs}/iommu_group").out
    assert link.endswith(f"/{cards[0]['iommu_group']}\n")
    assert cards[0]["iommu_type"] == "identity"


def test_a_forced_write_reaches_a_card_that_has_a_driver(rom_guest):
    rom_guest.load()
    assert "--force" in rom_guest.run("tessera regs 0x7fc=9", status=1).errors
    assert rom_guest.inject("get 0x7fc") == 0
    rom_guest.run("tessera regs 0x7fc=9 --force")
    assert rom_guest.inject("get 0x7fc") == 9
