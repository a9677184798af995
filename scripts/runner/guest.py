# SPDX-License-Identifier: MIT
"""Run many test programs in one boot of a guest, and tell their outputs apart."""

import os
import re
import shlex
from collections.abc import Sequence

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
        lines.append(f"echo '{MARK} begin {index}'")
        path, *arguments = program.argv
        if program.vm_options == ():
            # It may suspend the guest, and would then hang as it let go of its own file.
            lines.append(shlex.join([BUSYBOX, "cp", path, "/dev/shm/"]))
            path = f"/dev/shm/{os.path.basename(path)}"
        command = shlex.join([BUSYBOX, *limit, "/usr/bin/env", *variables, path, *arguments])
        lines.append(f"(cd {shlex.quote(program.cwd)} && exec {command}) 2>&1")
        lines.append(f"printf '\\n{MARK} end %d\\n' $?")
    return "\n".join(lines)


def run(
    tally: Tally, name: str, vm: list[str], folder: str, programs: list[Program], slowdown: int
) -> None:
    """Run the programs with the command line vm, from folder. A clean log is one more test."""
    seconds = BOOT_SECONDS + slowdown * sum(program.timeout for program in programs)
    argv = [*vm, "--", BUSYBOX, "sh", "-c", script(programs, slowdown)]
    # After a suspend, leaving any folder but the one that tessera-vm started in would hang.
    output, status = capture(argv, seconds, cwd=folder)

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
