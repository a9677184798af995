# SPDX-License-Identifier: MIT
"""Run many test programs in one boot of a guest, and tell their outputs apart."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

import results
from programs import Program, capture
from tally import Tally

# This shell is in the guest's memory, so it goes on when a suspend has ended the host's files.
BUSYBOX = "/run/tessera-vm/busybox"
MARK = "@@ tessera-test"
KILLED = 137
BOOT_SECONDS = 3600  # enough to fetch the kernel first, or to build the debug one


def script(programs: Sequence[Program], slowdown: int) -> str:
    lines = []
    for index, program in enumerate(programs):
        limit = ["timeout", "-s", "KILL", str(program.timeout * slowdown)]
        variables = [f"{name}={value}" for name, value in program.env.items()]
        command = shlex.join([BUSYBOX, *limit, "/usr/bin/env", *variables, *program.argv])
        lines.append(f"echo '{MARK} begin {index}'")
        lines.append(f"(cd {shlex.quote(program.cwd)} && exec {command}) 2>&1")
        lines.append(f"printf '\\n{MARK} end %d\\n' $?")
    return "\n".join(lines)


def run(
    tally: Tally, name: str, vm: Sequence[str | Path], programs: Sequence[Program], slowdown: int
) -> None:
    """Run the programs with the tessera-vm command line vm. A clean log counts as one more test."""
    seconds = BOOT_SECONDS + slowdown * sum(program.timeout for program in programs)
    output, status = capture([*vm, "--", BUSYBOX, "sh", "-c", script(programs, slowdown)], seconds)

    pattern = re.compile(rf"{MARK} begin (\d+)\n(.*?)\n{MARK} end (\d+)\n", re.DOTALL)
    ended = {int(index): (text, int(code)) for index, text, code in pattern.findall(output)}
    for index, program in enumerate(programs):
        if index not in ended:
            tally.fail(program.name, "the guest stopped before it ended")
            continue
        text, code = ended[index]
        if code == KILLED:
            text += "\nKilled: it ran out of time, or the guest ran out of memory."
        tally.add(program.name, program.judge(text, code), text)
    tally.add(f"{name}: kernel log", results.from_status(status), pattern.sub("", output))
