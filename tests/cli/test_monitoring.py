# SPDX-License-Identifier: MIT
"""tessera list, top, metrics and reset, on real cards in a guest."""

import json
import re

import pyte
import pytest
from guest import CARD, NOBODY, OTHER_CARD, WITHOUT_CARDS, apart
from prometheus_client.parser import text_string_to_metric_families

MIB = 1 << 20
ODD_NAME = b'a"\\\n\x1b[2J\xff\xc2\x9b\xc3\xa9z'


def metrics(text):
    found = {}
    for family in text_string_to_metric_families(text):
        assert family.type in {"gauge", "counter"}
        assert family.documentation
        for sample in family.samples:
            found.setdefault(sample.name, []).append((sample.labels, sample.value))
    return found


def on_terminal(guest, command, keys="true", columns=80, rows=24):
    """Returns what the command writes to a terminal, at which another command types."""
    guest.run("rm -f typescript")
    session = f"stty cols {columns} rows {rows}; {command}"
    return guest.run(f"({keys}) | TERM=linux script -qefc '{session}' typescript")


def after(text, key):
    return f"until grep -qs '{text}' typescript; do sleep 0.1; done; printf {key}"


def last_frame(output, columns=80, rows=24):
    screen = pyte.Screen(columns, rows)
    pyte.Stream(screen).feed(output.rpartition(f"\x1b[{rows};1H")[0])
    return screen


def loaded_cards(guest, command):
    """A report in which accel0 has some load. The host may hold a card up for a whole interval."""
    for _ in range(5):
        cards = guest.json(command)["devices"]
        if all(part["load_percent"] for part in [cards[0], *cards[0]["processes"][:1]]):
            break
    return cards


@pytest.mark.parametrize("command", ["top --interval 1", "list"])
def test_a_busy_process_is_told_from_an_idle_one(guest, command):
    idle, busy = guest.start_idle(), guest.start_busy()
    card, other_card, *_ = loaded_cards(guest, f"tessera {command}")
    first, second = card["processes"]
    assert (card["name"], card["location"], card["state"]) == ("accel0", CARD, "running")
    assert (first["pid"], first["command"], first["user"]) == (busy, "busy", "root")
    assert first["busy_ns"] >= 10**8
    assert 0 < first["load_percent"] <= 100
    assert 0 < card["load_percent"] <= 100
    assert 2 * MIB <= first["device_memory_bytes"] == card["memory_used_bytes"] < 256 * MIB
    assert first["host_memory_bytes"] > 0
    assert (second["pid"], second["busy_ns"], second["load_percent"]) == (idle, 0, 0)
    assert (other_card["load_percent"], other_card["processes"]) == (0, [])

    text = guest.run(f"tessera {command}")
    assert re.search(r"^accel0 .*running .*\d%.* MiB", text, re.MULTILINE)
    assert re.search(rf"^ *{busy} root +accel0 .* busy\n *{idle} .* 0.0% .* sleep$", text, re.M)
    assert "\x1b" not in text


def test_a_context_counts_once_however_many_descriptors_it_has(guest):
    guest.start_idle("3</dev/accel/accel0 4<&3 5</dev/accel/accel0 6</dev/accel/accel1")
    cards = guest.json("tessera top --interval 0.01")["devices"]
    assert [[p["contexts"] for p in card["processes"]] for card in cards] == [[2], [1]]


def test_another_user_sees_the_load_and_is_told_what_is_hidden(guest):
    guest.start_busy()
    card = loaded_cards(guest, f"{NOBODY} tessera top --device accel0")[0]
    assert card["load_percent"] > 0
    assert (card["contexts"], card["processes"]) == (1, [])
    assert "1 context of other users" in guest.run(f"{NOBODY} tessera top --interval 0.01")
    card = guest.json(f"{NOBODY} tessera list", status=1)["devices"][0]
    assert card["state"] == "running"
    assert "permission denied" in card["error"]


@pytest.mark.parametrize("name", ["1", OTHER_CARD, "02:00.0"])
def test_a_card_may_be_named_by_its_index_or_address(guest, name):
    for command in "top --interval 0.01", "list":
        (card,) = guest.json(f"tessera {command} --device {name}")["devices"]
        assert (card["name"], card["state"]) == ("accel1", "running")
    assert OTHER_CARD in guest.run(f"tessera pci --device {name}")


def test_a_series_of_reports_in_json_is_a_line_each(guest):
    lines = guest.run("tessera top --json --count 3 --interval 0.01").splitlines()
    assert [len(json.loads(line)["devices"]) for line in lines] == [2, 2, 2]


def test_no_name_breaks_json_metrics_or_the_terminal(guest):
    guest.start_busy(ODD_NAME)
    (process,) = guest.json("tessera top --interval 0.01")["devices"][0]["processes"]
    assert process["command"] == 'a"\\\n\x1b[2J\ufffd\ufffdéz'
    ((labels, _),) = metrics(guest.run("tessera metrics"))["tessera_process_busy_seconds_total"]
    assert labels["command"] == 'a"\\\n?[2J\ufffd\ufffdéz'
    assert guest.run("tessera list").endswith('  a"\\??[2J??éz\n')
    assert guest.run("LC_ALL=C tessera list").endswith('  a"\\??[2J?????z\n')
    screen = last_frame(on_terminal(guest, "tessera top", after("quit", "q"), 90), 90)
    assert screen.display[5].rstrip().endswith('  a"\\??[2J??éz')


def test_top_draws_on_a_terminal_and_obeys_its_keys(guest):
    busy = guest.start_busy()
    keys = f"{after('by memory', 'm')}; {after('load', 'q')}"
    screen = last_frame(on_terminal(guest, "tessera top --interval 100", keys))
    assert screen.display[0].split() == ["CARD", "STATE", "LOAD", "MEMORY", "CMD/S", "RESETS"]
    assert re.match(r"accel0 +running +\[.*\] +[\d.]+% .* / 256 MiB", screen.display[1])
    assert screen.display[5].split()[:3] == [str(busy), "root", "accel0"]
    assert "sort by load" in screen.display[-1]
    assert screen.buffer[0][0].fg == "cyan"


def test_top_fits_a_small_terminal_and_respects_no_color(guest):
    guest.start_idle()
    output = on_terminal(guest, "NO_COLOR=1 tessera top", after("quit", "q"), 50, 4)
    screen = last_frame(output, 50, 4)
    assert [line[:6] for line in screen.display] == ["CARD  ", "accel0", "accel1", "q: qui"]
    assert "3 more below" in screen.display[3]
    assert screen.buffer[0][0].fg == "default"


@pytest.mark.parametrize("terminal", ["dumb", "unheard-of"])
def test_top_prints_a_table_where_it_cannot_draw(guest, terminal):
    output = on_terminal(guest, f"TERM={terminal} tessera top --interval 0.01")
    assert "accel1" in output
    assert "\x1b" not in output


def test_metrics_agree_with_sysfs_and_keep_the_time_of_a_process_that_has_gone(guest):
    busy = guest.start_busy()
    during = metrics(guest.run("tessera metrics"))
    ((labels, seconds),) = during["tessera_process_busy_seconds_total"]
    assert (labels["card"], labels["pid"]) == ("accel0", str(busy))
    assert seconds >= 0.1
    assert during["tessera_cards"] == [({}, 2)]
    assert [labels["state"] for labels, on in during["tessera_card_state"] if on] == ["running"] * 2

    guest.end_processes()
    afterwards = metrics(guest.run("tessera metrics --device accel0"))
    busy_ns = int(guest.run("cat /sys/class/accel/accel0/device/counters/busy_ns"))
    assert afterwards["tessera_card_busy_seconds_total"] == [({"card": "accel0"}, busy_ns / 1e9)]
    assert busy_ns / 1e9 >= seconds
    assert afterwards["tessera_card_memory_free_bytes"][0][1] == 256 * MIB
    assert "tessera_process_busy_seconds_total" not in afterwards


def test_with_no_card_each_command_says_so(guest):
    assert metrics(guest.run(apart(WITHOUT_CARDS, "tessera metrics"))) == {
        "tessera_cards": [({}, 0)]
    }
    top = "tessera top --interval 0.01"
    assert json.loads(guest.run(apart(WITHOUT_CARDS, f"{top} --json"))) == {"devices": []}
    assert "no card" in guest.run(apart(WITHOUT_CARDS, top))
    assert "no card" in guest.run(apart(WITHOUT_CARDS, "tessera reset"), status=1)


def resets(guest):
    return [int(n) for n in guest.run("cat /sys/class/accel/*/device/counters/resets").split()]


def test_reset_fails_the_work_of_one_card_which_then_runs_again(guest):
    busy = guest.start_busy()
    first, second = resets(guest)
    assert "1 open context" in guest.run("tessera reset --device accel0")
    guest.wait_until(f"! ls /proc/{busy}/fd/0")
    assert "accel0 was reset" in guest.run("cat /run/background")
    assert resets(guest) == [first + 1, second]
    guest.start_busy()


def test_reset_refuses_to_guess_and_says_what_it_needs(guest):
    before = resets(guest)
    assert "name one with --device" in guest.run("tessera reset", status=1)
    assert 'no card "accel7"' in guest.run("TESSERA_DEVICE=accel7 tessera reset", status=1)
    assert "name a card" in guest.run("tessera reset --device embedded", status=1)
    assert "name a card" in guest.run("tessera reset --device 2", status=1)
    assert "sudo" in guest.run(f"{NOBODY} tessera reset --device accel0", status=1)
    powerless = "setpriv --bounding-set=-sys_admin tessera reset --device accel0"
    assert "CAP_SYS_ADMIN" in guest.run(powerless, status=1)
    assert resets(guest) == before
