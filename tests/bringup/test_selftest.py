# SPDX-License-Identifier: MIT
"""Each rung of the ladder passes on a good card, and is where a fault of its own stops it."""

import re

import pytest

BARE = ["config", "magic", "heartbeat", "reset", "memory"]
DRIVER = ["driver", "doorbell", "interrupt", "dma-write", "dma-read", "buffer"]
ENGINES = ["copy", "loop", "reduce", "scan", "matmul", "gather", "scatter", "sort", "fft", "factor"]
LADDER = [*BARE, *DRIVER, "tensor", *ENGINES]


def having(report, result):
    return [rung["name"] for rung in report["rungs"] if rung["status"] == result]


def stops_at(guest, name, finding, advice, options="", user=""):
    report = guest.json(f"{user} tessera selftest {options}", status=1)
    assert not report["ok"]
    assert having(report, "failed") == [name], report
    assert having(report, "not_reached") == LADDER[LADDER.index(name) + 1 :]
    rung = report["rungs"][LADDER.index(name)]
    assert re.search(finding, rung["detail"])
    assert advice in rung["look_at"]
    return report


def restart_firmware(guest):
    """Follow the advice of the rung, which must then be enough."""
    advice = stops_at(guest, "heartbeat", "", "", "--wait 1")["rungs"][2]["look_at"]
    guest.run(re.search(r'"(tessera regs reset_request.*)"', advice)[1])
    guest.await_register("state", "ready")


def test_with_no_driver_the_bare_rungs_pass_and_the_module_is_asked_for(bare):
    resets = bare.inject("resets")
    assert having(stops_at(bare, "driver", "not loaded", "modprobe tessera"), "passed") == BARE
    assert bare.inject("resets") == resets + 1


def test_without_root_it_says_what_it_needs(bare):
    report = stops_at(bare, "driver", "not loaded", "modprobe", user=bare.as_nobody)
    assert having(report, "skipped") == BARE[1:]
    assert all("needs root" in rung["detail"] for rung in report["rungs"][: len(BARE)])


def test_a_card_without_power_stops_at_config(bare):
    bare.run("setpci -s 00:10.0 6c.w=05c0")
    try:
        stops_at(bare, "config", "no longer gives the ID", "power")
    finally:
        bare.run("setpci -s 00:10.0 6c.w=01c0")
        bare.rescan()


def test_a_bar_that_has_lost_its_address_stops_at_config(bare):
    bare.run(f"setpci -s {bare.address} BASE_ADDRESS_0=0")
    try:
        stops_at(bare, "config", "BAR0 has lost its address", "rescan")
    finally:
        bare.rescan()


def test_memory_decoding_is_turned_on(bare):
    bare.run(f"setpci -s {bare.address} COMMAND=0")
    assert having(stops_at(bare, "driver", "not loaded", ""), "passed") == BARE


@pytest.mark.parametrize(
    ("fault", "finding", "advice"),
    [
        ("set 0 0", "magic number is 0x00000000", "a card at all"),
        ("set 0 0xffffffff", "0xffffffff", "nothing answered"),
        ("set 0 0x54535241", "0x54535241", "little-endian"),
        ("set 4 0x20001", r"version 2\.1, and this program 1\.", "update the older"),
    ],
)
def test_a_wrong_identity_stops_at_magic_with_nothing_written(bare, fault, finding, advice):
    resets = bare.inject("resets")
    bare.inject(fault)
    stops_at(bare, "magic", finding, advice)
    assert bare.inject("resets") == resets


@pytest.mark.parametrize(
    ("fault", "finding"), [("halt", "heartbeat has stayed"), ("crash", "crash")]
)
def test_dead_firmware_stops_at_heartbeat(bare, fault, finding):
    bare.inject(fault)
    stops_at(bare, "heartbeat", finding, "processor", "--wait 1")
    restart_firmware(bare)


def test_an_unanswered_reset_stops_at_reset(bare):
    bare.inject("ignore-resets")
    stops_at(bare, "reset", "reset_done has stayed", "reset_doorbell", "--wait 5")


def test_firmware_that_does_not_come_back_stops_at_reset(bare):
    bare.inject("stick 1")
    stops_at(bare, "reset", "after a reset: state has stayed at booting", "processor", "--wait 5")
    bare.inject("heal")
    restart_firmware(bare)


@pytest.mark.parametrize(
    ("address", "bit", "value", "options"),
    [(0x1235, 5, 1, ""), ((48 << 20) - 1, 7, 0, ""), (0x1765432, 0, 0, "--full")],
)
def test_a_stuck_bit_stops_at_memory_and_is_named(bare, address, bit, value, options):
    bare.inject(f"stick-bit {address} {bit} {value}")
    finding = f"bit {bit} of the byte at offset {address:#x} is stuck at {value}"
    stops_at(bare, "memory", finding, "memory chip", options)


def test_a_failed_probe_stops_at_driver_with_the_drivers_reason(bare):
    bare.inject("change-status 0 8 1")
    bare.load()
    stops_at(bare, "driver", "DMA does not work", "/bind")


def test_a_doorbell_that_reaches_nothing_stops_at_doorbell(bare):
    bare.inject("set 8 0x90000")
    bare.load()
    try:
        stops_at(bare, "doorbell", "slept through", "doorbell register")
    finally:
        bare.unload()


def test_a_good_card_passes_and_is_not_disturbed(bound):
    resets = bound.inject("resets")
    report = bound.json("tessera selftest --full")
    assert (report["ok"], report["device"], report["location"]) == (
        True,
        "accel0",
        bound.address,
    )
    assert having(report, "skipped") == ["reset", "memory"]
    assert having(report, "passed") == [name for name in LADDER if name not in ("reset", "memory")]
    assert "every word of 48 MiB" in report["rungs"][LADDER.index("buffer")]["detail"]
    assert bound.inject("resets") == resets


def test_a_user_climbs_as_far_as_the_node_allows(bound):
    bound.run("chmod 600 /dev/accel/accel0")
    stops_at(bound, "driver", "render", "sudo", user=bound.as_nobody)
    bound.run("chmod 666 /dev/accel/accel0")
    report = bound.json(f"{bound.as_nobody} tessera selftest")
    assert having(report, "skipped") == [*BARE[1:], "doorbell"]


def test_firmware_that_the_driver_revives_still_stops_at_heartbeat(bound):
    timeout = "/sys/module/tessera/parameters/heartbeat_timeout_ms"
    bound.run(f"echo 3600000 >{timeout}")
    bound.inject("halt")
    # The driver gets impatient once the climb has begun.
    climb = f"tessera selftest --wait 60 | {{ read -r _; read -r _; echo 3000 >{timeout}; cat; }}"
    assert re.search(r"heartbeat +failed .*no heartbeat", bound.run(climb).out)


def test_bus_mastering_that_is_turned_off_stops_at_config(bound):
    bound.run(f"setpci -s {bound.address} COMMAND=0:4")
    try:
        stops_at(bound, "config", "bus mastering is off", "command register")
    finally:
        bound.run(f"setpci -s {bound.address} COMMAND=4:4")


def test_lost_interrupts_stop_at_interrupt(bound):
    bound.inject("lose-interrupts 1000000")
    stops_at(bound, "interrupt", r"raised \d+ interrupts, and none reached", "MSI-X", "--wait 5")


@pytest.mark.parametrize(
    ("fault", "rung", "finding", "advice"),
    [
        ("misdirect-dma write 4096", "dma-write", "0x40000 arrived at 0x41000", "its writes"),
        ("misdirect-dma read 64", "dma-read", "0x40000, and read 0x40040", "its reads"),
        ("stick-bit 0x40003 2 1", "buffer", "bit 2 .* 0x40003 is stuck at 1", "memory chip"),
        ("misdirect-dma stream 64", "tensor", "came back changed|range", "RECEIVE"),
    ],
)
def test_data_that_goes_astray_stops_at_its_rung(bound, fault, rung, finding, advice):
    bound.inject(fault)
    stops_at(bound, rung, finding, advice)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_wrong_result_stops_at_its_engine(bound, engine):
    bound.inject(f"spoil {engine}")
    stops_at(bound, engine, r"1 of \d+ elements .* element 0 is", f"the {engine} engine")


def test_the_text_names_the_rung_and_what_to_look_at(bound):
    bound.inject("misdirect-dma read 8")
    done = bound.run("tessera selftest", status=1)
    assert re.search(
        r"^dma-write +passed .*\ndma-read +failed .*\n\d+ passed", done.out, re.MULTILINE
    )
    assert re.fullmatch(r'tessera: the rung "dma-read" failed: .*\nLook at .*\n', done.errors)
    assert not re.search("[\r\033]", done.out)
