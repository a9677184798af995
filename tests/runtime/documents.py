# SPDX-License-Identifier: MIT
"""The guide's code builds and prints what the guide says, and the manual names every function.

Usage: documents.py LIBRARY SANITIZERS C_COMPILER...
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
INCLUDE = ROOT / "userspace/include"


def blocks(language):
    guide = (ROOT / "docs/guide.md").read_text()
    return "\n".join(re.findall(rf"^```{language}\n(.*?)^```", guide, re.DOTALL | re.MULTILINE))


def guide_runs(compiler, library, sanitizers):
    flags = ["-Wall", "-Werror", f"-I{INCLUDE}", f"-Wl,-rpath,{library.parent}"]
    if sanitizers != "none":
        flags.append(f"-fsanitize={sanitizers}")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "guide.c").write_text(blocks("c"))
        Path(folder, "accumulate.mlir").write_text(blocks("mlir"))
        command = [*compiler, *flags, "guide.c", "-x", "none", library, "-o", "guide"]
        subprocess.run(command, cwd=folder, check=True)
        return subprocess.check_output("./guide", cwd=folder, text=True) == blocks("text")


def manual_is_complete():
    headers = "".join(path.read_text() for path in INCLUDE.glob("tessera/*.h"))
    declared = set(re.findall(r"^TSR_API\b[^;(]*?(tsr_\w+)\(", headers, re.MULTILINE))
    described = set(re.findall(r"\*(tsr_\w+)\*\(\)", (ROOT / "docs/libtessera.3.scd").read_text()))
    for name in sorted(declared ^ described):
        print(f"# {name} is only in the {'headers' if name in declared else 'manual'}")
    return "tsr_device_open" in declared and declared == described


def main():
    library, sanitizers, *c_compiler = sys.argv[1:]
    build = Path(library).resolve(), sanitizers
    cases = {
        "the guide runs as C": guide_runs([*c_compiler, "-std=c11", "-pedantic"], *build),
        "the guide runs as C++": guide_runs(["c++", "-std=c++20", "-x", "c++"], *build),
        "the manual names every function": manual_is_complete(),
    }
    print(f"1..{len(cases)}")
    for number, (name, passed) in enumerate(cases.items(), 1):
        print(f"{'ok' if passed else 'not ok'} {number} - {name}")


main()
