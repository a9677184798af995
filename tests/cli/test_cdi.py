# SPDX-License-Identifier: MIT
"""tessera cdi."""

import json
import re

from guest import WITHOUT_CARDS, apart

NAME = r"[a-zA-Z]([\w-]*[a-zA-Z0-9])?"


def test_the_file_keeps_to_version_0_3_of_the_specification(guest):
    spec = json.loads(guest.run("tessera cdi"))
    assert spec.keys() == {"cdiVersion", "kind", "devices"}
    assert spec["cdiVersion"] == "0.3.0"
    assert re.fullmatch(f"{NAME}/{NAME}", spec["kind"])
    paths = {}
    for device in spec["devices"]:
        assert device.keys() == {"name", "containerEdits"}
        assert device["containerEdits"].keys() == {"deviceNodes"}
        paths[device["name"]] = [node["path"] for node in device["containerEdits"]["deviceNodes"]]
    first, second = ["/dev/accel/accel0"], ["/dev/accel/accel1"]
    assert paths == {"accel0": first, "accel1": second, "all": first + second}


def test_a_device_s_edits_are_all_that_a_container_needs(guest):
    edits = json.loads(guest.run("tessera cdi"))["devices"][1]["containerEdits"]
    (path,) = [node["path"] for node in edits["deviceNodes"]]
    enter = [f"cp -a {path} node", "mount -t tmpfs none /dev/accel", f"mv node {path}"]
    guest.run("echo 'func.func @main() { return }' >empty.mlir")
    guest.run(apart(*enter, "tessera run empty.mlir --out results", "tessera doctor"))
    devices = json.loads(guest.run(apart(*enter, "tessera list --json")))["devices"]
    assert [(d["name"], d["default"]) for d in devices] == [("accel1", True), ("embedded", False)]


def test_a_container_that_was_given_no_card_is_told_so(guest):
    said = guest.run(apart("mount -t tmpfs none /dev/accel", "tessera list"), status=1)
    assert "pass it in with --device" in said


def test_the_file_is_replaced_in_one_step_or_left_alone(guest):
    guest.run("mkdir cdi; echo old >cdi/tessera.json; ln cdi/tessera.json held")
    write = "tessera cdi -o cdi/tessera.json"
    assert "no card" in guest.run(apart(WITHOUT_CARDS, write), status=1)
    guest.run(f"ulimit -f 0; {write}", status=1)
    assert guest.run("cat cdi/tessera.json") == "old\n"
    assert guest.run(write) == ""
    assert guest.run("cat cdi/tessera.json") == guest.run("tessera cdi")
    assert guest.run("cat held; ls -A cdi") == "old\ntessera.json\n"
