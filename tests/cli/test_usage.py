# SPDX-License-Identifier: MIT
"""Help, wrong usage, and the commands that need no program."""

import json
import re
import shlex

import pytest

COMMANDS = ["run", "compile", "inspect", "layout", "list", "bench"]
COMMANDS += ["top", "metrics", "doctor", "reset", "dump", "cdi", "pci", "regs", "selftest"]


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help_and_an_example_that_it_accepts(tessera, command):
    assert re.search(rf"^  {command} ", tessera("--help"), re.MULTILINE)
    text = tessera(command, "--help")
    assert text == tessera("help", command)
    examples = text.split("Examples:\n")[1].splitlines()
    assert examples
    for example in examples:
        assert tessera(*shlex.split(example.split("|")[0])[1:], "--help") == text


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("", "Usage: tessera COMMAND"),
        ("walk", 'no command "walk"'),
        ("run --out d", "needs a PROGRAM"),
        ("run p", "needs --out DIR"),
        ("run p --out", "--out needs DIR"),
        ("run p --out ''", "is empty"),
        ("run p --arg a b --out d", "each file needs its own --arg"),
        ("run p --out d --timeout soon", '"soon"'),
        ("run p --out d --timeout nan", '"nan"'),
        ("run p --out d --timeout -1", '"-1"'),
        ("run p --out d --json", "no option --json"),
        ("run p --out d --arg-layout {0,1}", "a position and a layout"),
        ("run p --ou d", "for --ou, write --out"),
        ("compile p --out=p.tsr", "for --out, write --output"),
        ("run p --out d --parts", "need --devices N"),
        ("run p --out d --devices 0", "a number from 1"),
        ("run p --devices 2 --compare embedded", "follows one device"),
        ("run p --out d --devices 2 --assign 0,,1", "such as 2,3,0,1"),
        ("run p --out d --devices 2 --gather 0=-1", '"0=-1"'),
        ("run p --out d --devices 2 --gather 0,1,2", '"0,1,2"'),
        ("run p --out d --devices 2 --gather x=1", "a position and an axis"),
        ("run p --out d --devices 2 --split-arg 0 --split-arg 1", "given twice"),
        ("compile p", "needs -o FILE.tsr"),
        ("list -x", "no option -x"),
        ("list --json=yes", "takes no value"),
        ("dump a b", "one FILE at most"),
        ("dump a --device accel0", "not both"),
        ("top --count 0", "a number from 1"),
        ("top --count -3", '"-3"'),
        ("top --interval 0", "above 0"),
        ("layout f32[2] --pack a", "two files"),
        ("layout f32[2] --pack a b --unpack b a", "not both"),
    ],
)
def test_wrong_usage_has_status_2_and_says_why(tessera, line, complaint):
    assert complaint in tessera(*shlex.split(line), status=2)


def test_output_that_cannot_be_written_is_a_failure(tessera):
    with open("/dev/full", "wb") as full:
        assert "No space left" in tessera("layout", "f32[2]", stdout=full, status=1)


def test_list_shows_the_embedded_device_as_the_default(tessera):
    assert re.search(r"^embedded .* yes$", tessera("list", "--device=embedded"), re.MULTILINE)
    (device,) = json.loads(tessera("--device", "embedded", "list", "--json"))["devices"]
    assert device["name"] == "embedded"
    assert device["default"] is True
    assert device["memory_bytes"] > 0


def test_an_unknown_device_is_named(tessera, monkeypatch):
    assert "tpu7" in tessera("list", "--device", "tpu7", status=1)
    monkeypatch.setenv("TESSERA_DEVICE", "tpu8")
    assert "tpu8" in tessera("list", status=1)


def test_bench_gives_every_fixed_key_a_number(tessera):
    figures = json.loads(tessera("bench", "--json"))
    for key in [
        "launch_round_trip_ns",
        "launch_pipelined_ns",
        "worker_launch_round_trip_ns",
        "worker_launch_pipelined_ns",
        "memcpy_gbps",
        "copy_in_gbps",
        "copy_out_gbps",
        "copy_in_tiled_gbps",
        "copy_in_transposed_gbps",
        "infeed_gbps",
        "infeed_items_per_s",
    ]:
        assert figures[key] > 0, key
    assert figures["launch_round_trip_p99_ns"] >= figures["launch_round_trip_ns"]
    # It is null where the machine forbids io_uring.
    assert figures["io_uring_nop_pipelined_ns"] is None or figures["io_uring_nop_pipelined_ns"] > 0
