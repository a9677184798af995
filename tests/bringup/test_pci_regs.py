# SPDX-License-Identifier: MIT
"""tessera pci and tessera regs, against what sysfs, setpci and the board itself say."""

import re

STATE, LOG_WRITTEN, RESET_DONE, LINK_LO, LOG = 0x14, 0x20, 0x10, 0xC8, 0x800


def test_pci_shows_a_card_with_no_driver(bare):
    (card,) = bare.json("tessera pci")["cards"]
    assert (card["location"], card["driver"], card["name"]) == (bare.address, None, None)
    assert (card["has_magic"], card["iommu_group"]) == (True, None)
    assert card["msix"] == {"vectors": 1, "enabled": False, "masked": False}
    rows = [row.split() for row in bare.run(f"head -6 {bare.sysfs}/resource").out.splitlines()]
    spans = [(n, int(first, 16), int(last, 16)) for n, (first, last, _) in enumerate(rows)]
    assert [(bar["number"], bar["address"], bar["size_bytes"]) for bar in card["bars"]] == [
        (n, first, last + 1 - first) for n, first, last in spans if last
    ]
    link = card["link"]
    width = bare.run(f"cat /sys/bus/pci/devices/{link['seen_at']}/current_link_width").out
    assert (link["seen_at"], link["width"]) == ("0000:00:10.0", int(width))


def test_pci_tells_another_device_with_the_same_id(bare):
    bare.inject("set 0 0x1234")
    assert "not Tessera: its magic number is 0x00001234" in bare.run("tessera pci").out


def test_pci_changes_nothing(bare):
    bare.run(f"setpci -s {bare.address} COMMAND=0")
    assert "memory decoding is off" in bare.run("tessera pci").out
    assert int(bare.run(f"setpci -s {bare.address} COMMAND").out, 16) == 0


def test_without_root_pci_shows_the_rest_and_regs_says_what_it_needs(bare):
    text = bare.run(f"{bare.as_nobody} tessera pci").out
    assert re.search(r"MSI-X +unknown: it needs root", text)
    assert re.search(r"BAR2 +64 MiB of memory at 0x\w+, 64-bit", text)
    assert "needs root" in bare.run(f"{bare.as_nobody} tessera regs", status=1).errors


def test_regs_reads_and_decodes_every_register(bare):
    registers = bare.json("tessera regs")["registers"]
    for name, register in registers.items():
        if name != "heartbeat":
            assert register["value"] == bare.inject(f"get {register['offset']}"), name
    decoded = [registers[name]["decoded"] for name in ("magic", "state", "memory_size_lo")]
    assert decoded == ["TSRA", "ready", "48 MiB"]


def test_regs_writes_by_name_and_by_offset(bare):
    text = bare.run(f"tessera regs link_lo=0x40 {LINK_LO + 4}=010 0x7fc=5").out
    assert re.search(r"link_lo +0x00000040 +0xa00000040 ", text)
    assert [bare.inject(f"get {at}") for at in (LINK_LO, LINK_LO + 4, 0x7FC)] == [0x40, 10, 5]
    bare.run("tessera regs state=failed")
    assert bare.inject(f"get {STATE}") == 4
    bare.run("tessera regs state=READY")


def test_regs_rings_a_doorbell(bare):
    bare.run("tessera regs reset_request=0xabc --ring reset_doorbell")
    bare.await_register("reset_done", 0xABC)
    bare.await_register("state", "ready")
    assert bare.inject(f"get {RESET_DONE}") == 0xABC


def test_regs_watches_only_what_changes(bare):
    lines = bare.run("tessera regs magic heartbeat --watch | head -4").out.splitlines()
    assert [line.split()[2] for line in lines] == ["magic", *["heartbeat"] * 3]
    assert len({line.split()[3] for line in lines}) == 4


def test_a_watch_ends_with_a_reason_when_the_driver_takes_the_card(bare):
    load = "read -r _; insmod /run/tessera-vm/tessera.ko; cat >/dev/null"
    done = bare.run(f"tessera regs heartbeat --watch | {{ {load}; }}")
    assert "a driver has taken it" in done.errors


def test_regs_prints_whole_lines_of_a_log_that_has_wrapped(bare):
    words = {LOG + 2040: b"n\nsa", LOG + 2044: b"ved\033", LOG: b"c!\nt", LOG + 4: b"ttor"}
    for at, word in words.items():
        bare.inject(f"set {at} {int.from_bytes(word, 'little')}")
    bare.inject(f"set {LOG_WRITTEN} {3 * 2048 + 3}")
    assert bare.run("tessera regs --log").out == "saved?c!\n"
    bare.load()
    assert bare.run("tessera regs --log").out == "saved?c!\n"


def test_regs_writes_to_no_other_device_unless_forced(bare):
    bare.inject("set 0 0")
    bare.inject(f"set {LINK_LO} 0")
    assert "--force" in bare.run("tessera regs link_lo=1", status=1).errors
    assert bare.inject(f"get {LINK_LO}") == 0
    bare.run("tessera regs link_lo=1 --force")
    assert bare.inject(f"get {LINK_LO}") == 1


def test_with_a_driver_pci_names_it(bound):
    (card,) = bound.json("tessera pci --device accel0")["cards"]
    assert (card["driver"], card["name"], card["state"]) == ("tessera", "accel0", "running")
    assert card["msix"]["enabled"]
    assert card["bus_mastering"]


def test_the_drivers_view_has_every_register(bound):
    registers = bound.json("tessera regs")["registers"]
    view = bound.run(f"cut -d: -f1 /sys/kernel/debug/accel/{bound.address}/control").out
    assert sorted(view.split()) == sorted(registers)
    assert registers["link_lo"]["value"] == bound.inject(f"get {LINK_LO}")


def test_with_a_driver_regs_refuses_to_write(bound):
    before = bound.inject(f"get {LINK_LO}")
    for words in ("link_lo=1", "--ring doorbell"):
        assert "--force" in bound.run(f"tessera regs {words}", status=1).errors
    assert "iomem=relaxed" in bound.run("tessera regs link_lo=1 --force", status=1).errors
    assert bound.inject(f"get {LINK_LO}") == before
