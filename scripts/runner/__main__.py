# SPDX-License-Identifier: MIT
"""Run stages of the tests. The last line is "N passed, N failed"."""

import argparse
import os
import signal
import sys
import time
from functools import partial
from pathlib import Path

import stages
from programs import CannotRun
from tally import Tally

# What the caller's environment says must not change what the tests do.
SETTINGS = {
    "UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1",
    "TSAN_OPTIONS": "halt_on_error=1:second_deadlock_stack=1",
    "TESSERA_CACHE_DIR": "",
}
KEPT = ("TESSERA_VM_CACHE_DIR",)


def clean_environment() -> None:
    for name in list(os.environ):
        if name.startswith(("TESSERA_", "MAKE", "MFLAGS")) and name not in KEPT:
            del os.environ[name]
    os.environ.update(SETTINGS)


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/runner", description=__doc__)
    parser.add_argument("stages", nargs="*", metavar="STAGE", help="by default, all")
    parser.add_argument("--long", action="store_true", help="choose among the slow stages")
    parser.add_argument("--conformance", type=Path, metavar="SCRIPT", help="add this as a stage")
    options = parser.parse_args()

    known = dict(stages.LONG_STAGES if options.long else stages.STAGES)
    if options.conformance and not options.long:
        known["conformance"] = partial(stages.conformance, options.conformance.resolve())
    if unknown := [name for name in options.stages if name not in known]:
        parser.error(f"there is no stage '{unknown[0]}' (choose from: {' '.join(known)})")

    # Ctrl-C reaches the tests by itself, since they are in our process group.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.chdir(Path(__file__).resolve().parents[2])
    clean_environment()
    tally = Tally()
    for name in options.stages or known:
        print(f"== {name}", flush=True)
        start = time.monotonic()
        try:
            known[name](tally)
        except CannotRun as error:
            tally.fail(name, *error.args)
        print(f"   {name} took {time.monotonic() - start:.0f} s\n", flush=True)
    print(tally.summary())
    return 1 if tally.failures else 0


if __name__ == "__main__":
    sys.exit(main())
